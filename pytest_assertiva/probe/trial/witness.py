"""Watches a test that runs without a mutant: which lines it needs when alone, and whether luck can decide it."""

import itertools
import math
import sys
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any

_CLOCKS = {f"{clock}{unit}" for clock in ("time", "monotonic", "perf_counter", "process_time") for unit in ("", "_ns")}
_CLOCKS |= {"now", "utcnow", "today", "localtime", "gmtime"}
_BY_CHANCE = _CLOCKS | {"random", "getrandbits", "urandom", "getrandom", "getpid"}
_BY_CHANCE |= {"start_new_thread", "start_joinable_thread", "fork", "fork_exec", "posix_spawn", "system", "connect"}
_NAMESAKES = ("datetime.time", "connect")  # A part of a date, and sqlite3's function.
# These read the clock or draw a name for their own records.
_BYSTANDERS = (
    *("_pytest", "pluggy", "pytest_", "_hypothesis_pytestplugin", "unittest"),
    *("logging", "tempfile", "asyncio.", "django.db.backends"),
)
_PATIENCE = 0.4
_STALL = 0.5
_clock, _now = time.process_time, time.monotonic


class Witness:
    def __init__(self, folder: str) -> None:
        self.lines: dict[str, set[int]] = {}
        self.by_chance = self.reads_the_clock = False
        self.gave_up = False
        self._folder = folder
        self._calls = 0
        self._deadline = self._started = 0.0
        self._shortest_timer = math.inf

    def start(self) -> None:
        if not self.gave_up:
            self._deadline, self._started = _clock() + _PATIENCE, _now()
            sys.settrace(self._enter)
            sys.setprofile(self._notice)

    def stop(self) -> None:
        sys.settrace(None)
        sys.setprofile(None)
        # An event loop reads the clock all the time, but only a timer that may fire makes that matter.
        self.by_chance |= self._shortest_timer < _STALL + 10 * (_now() - self._started)

    def account(self) -> dict[str, object]:
        return {
            "lines": {name.removeprefix(self._folder): list(lines) for name, lines in self.lines.items()},
            "by_chance": self.by_chance,
            "reads_the_clock": self.reads_the_clock,
            "gave_up": self.gave_up,
        }

    def _enter(self, frame: FrameType, event: str, value: object) -> Any:
        if frame.f_code.co_name == "call_at" and type(when := frame.f_locals.get("when")) is float:
            self._shortest_timer = min(self._shortest_timer, when - _now())
        return self._step if frame.f_code.co_filename.startswith(self._folder) else None

    def _step(self, frame: FrameType, event: str, value: object) -> Any:
        # Some of the code that Python adds to an `async for` has no line.
        self.lines.setdefault(frame.f_code.co_filename, set()).add(frame.f_lineno or 0)
        self._count()
        return self._step

    def _notice(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call":
            if function.__name__ in _BY_CHANCE and _decides(frame, function, self._folder):
                self.by_chance = True
                self.reads_the_clock |= function.__name__ in _CLOCKS
            self._count()

    def _count(self) -> None:
        self._calls += 1
        if not self._calls % 1024 and _clock() > self._deadline:
            self.gave_up = True
            self.stop()


class Dice:
    """While it is entered, notes whether the project's own code depends on chance. Libraries alone do not count."""

    def __init__(self, folder: str) -> None:
        self.were_thrown = False
        self._folder = folder

    def __enter__(self) -> None:
        sys.setprofile(self._notice)

    def __exit__(self, *_: object) -> None:
        sys.setprofile(None)

    def _notice(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and function.__name__ in _BY_CHANCE and _decides(frame, function, self._folder):
            self.were_thrown |= any(_is_in(caller, self._folder) for caller in _callers(frame))


def _callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _is_in(frame: FrameType, folder: str) -> bool:
    filename = frame.f_code.co_filename
    return filename.startswith(folder) and "-packages" not in filename[len(folder) :]


def _decides(frame: FrameType, function: Any, folder: str) -> bool:
    """Whether a call to one of `_BY_CHANCE` can decide a test."""
    if function.__qualname__ in _NAMESAKES:
        return False
    # An event loop's `time` reads the clock for whoever asks.
    asking = frame.f_back if frame.f_code.co_qualname == "BaseEventLoop.time" else frame
    modules = (str(caller.f_globals.get("__name__")) for caller in _callers(asking))
    if next((name for name in modules if name != "random"), _BYSTANDERS[0]).startswith(_BYSTANDERS):
        return False
    # A library that is being imported seeds itself, or notes the time.
    libraries = itertools.takewhile(lambda caller: not _is_in(caller, folder), _callers(frame))
    return not any(caller.f_code.co_name == "_find_and_load" for caller in libraries)
