"""Watches a test that runs without a mutant: which lines it needs when alone, and whether luck can decide it."""

import sys
import time
from types import FrameType
from typing import Any

_BY_CHANCE = frozenset(
    {"random", "getrandbits", "urandom", "getrandom", "getpid", "now", "utcnow", "today", "localtime", "gmtime"}
    | {f"{clock}{unit}" for clock in ("time", "monotonic", "perf_counter", "process_time") for unit in ("", "_ns")}
    | {"start_new_thread", "start_joinable_thread", "fork", "fork_exec", "posix_spawn", "system", "connect"}
)
# These read the clock or draw a name for their own records.
_BYSTANDERS = ("_pytest", "pluggy", "logging", "tempfile", "unittest", "pytest_", "_hypothesis_pytestplugin")
_PATIENCE = 0.4
_clock = time.process_time


class Witness:
    def __init__(self, folder: str) -> None:
        self.lines: dict[str, set[int]] = {}
        self.by_chance = False
        self.gave_up = False
        self._folder = folder
        self._calls = 0
        self._deadline = 0.0

    def start(self) -> None:
        if not self.gave_up:
            self._deadline = _clock() + _PATIENCE
            sys.settrace(self._enter)
            sys.setprofile(self._notice)

    def stop(self) -> None:
        sys.settrace(None)
        sys.setprofile(None)

    def _enter(self, frame: FrameType, event: str, value: object) -> Any:
        return self._step if frame.f_code.co_filename.startswith(self._folder) else None

    def _step(self, frame: FrameType, event: str, value: object) -> Any:
        # Some of the code that Python adds to an `async for` has no line.
        self.lines.setdefault(frame.f_code.co_filename, set()).add(frame.f_lineno or 0)
        self._count()
        return self._step

    def _notice(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call":
            if function.__name__ in _BY_CHANCE and not _is_for_a_bystander(frame):
                self.by_chance = True
            self._count()

    def _count(self) -> None:
        self._calls += 1
        if not self._calls % 1024 and _clock() > self._deadline:
            self.gave_up = True
            self.stop()


def _is_for_a_bystander(frame: FrameType | None) -> bool:
    while frame and frame.f_globals.get("__name__") == "random":
        frame = frame.f_back
    return frame is None or str(frame.f_globals.get("__name__")).startswith(_BYSTANDERS)
