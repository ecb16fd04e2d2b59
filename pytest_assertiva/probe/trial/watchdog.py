"""Stops a test that spins in a loop or fills the memory."""

import ast
import contextlib
import functools
import gc
import operator
import signal
import sys
import threading
import time
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any

from pytest_assertiva.probe.loader import read_source
from pytest_assertiva.probe.trial.progress import Progress
from pytest_assertiva.probe.unpatched import real_os

_SAMPLE_EVERY = 0.004
_SAMPLES_TO_COMPARE = 16
_OBJECTS_TO_COMPARE = 1500
_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
_WAITS_ON_THE_WORLD = ("time", "monotonic", "perf_counter", "now", "clock", "deadline", "random", "poll", "exists")
_FILE_SIZE_LIMIT = 4 << 30
_cpu_time = time.process_time


def limit_memory(allowance: int) -> None:
    if sys.platform == "linux":
        import resource

        with open("/proc/self/statm", "rb") as pages:
            in_use = int(pages.read().split()[5]) * resource.getpagesize()
        for kind, limit in ((resource.RLIMIT_DATA, in_use + allowance), (resource.RLIMIT_FSIZE, _FILE_SIZE_LIMIT)):
            with contextlib.suppress(ValueError):  # The user's own limit is lower.
                resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))


class Watchdog:
    """Samples a test that overruns. Any other slow test is left to the time limit that the engine keeps."""

    def __init__(self, progress: Progress, folder: str) -> None:
        self._progress = progress
        self._folder = folder
        self._states: list[object] = []
        self._first_loops: set[tuple[FrameType, int]] | None = None
        self._give_up_at = self._spinning = 0.0

    def arm(self) -> None:
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGVTALRM, self._sample)

    def allow(self, unwatched: float, spinning: float) -> None:
        """Seconds of CPU time before sampling starts, and that one `while` loop may then go on for."""
        self._states.clear()
        self._first_loops = None
        self._spinning = spinning
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_VIRTUAL, unwatched)

    def _sample(self, number: int, frame: FrameType | None) -> None:
        loops = set(self._loops(frame))
        if self._first_loops is None or not self._first_loops & loops:
            self._first_loops, self._give_up_at = loops, _cpu_time() + self._spinning
        self._first_loops &= loops
        for looping, line in self._first_loops:
            if _cpu_time() > self._give_up_at:
                self._stop("spun", looping, line)
            if len(self._states) < _SAMPLES_TO_COMPARE and _is_on_its_own(looping):
                state = (line, looping.f_lasti, _state_of(looping))
                if state[2] and self._states.count(state) >= 2:
                    self._stop("repeated", looping, line)
                self._states.append(state)
        is_comparing = self._first_loops and len(self._states) < _SAMPLES_TO_COMPARE
        signal.setitimer(signal.ITIMER_VIRTUAL, _SAMPLE_EVERY if is_comparing else 0.05)

    def _loops(self, frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
        while frame:
            if frame.f_code.co_filename.startswith(self._folder):
                for first, last in _while_loops(frame.f_code.co_filename):
                    if frame.f_code.co_firstlineno <= first <= (frame.f_lineno or first) <= last:
                        yield frame, first
            frame = frame.f_back

    def _stop(self, how: str, frame: FrameType, line: int) -> None:
        if self._progress.is_mine:
            self._progress.tell("loop", [how, frame.f_code.co_filename.removeprefix(self._folder), line])
        real_os._exit(1)


@functools.cache
def _while_loops(filename: str) -> list[tuple[int, int]]:
    try:
        tree = ast.parse(read_source(filename))
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return [(node.lineno, node.body[-1].end_lineno or 0) for node in ast.walk(tree) if isinstance(node, ast.While)]


def _is_on_its_own(frame: FrameType) -> bool:
    names = " ".join([*frame.f_code.co_names, *frame.f_code.co_varnames]).lower()
    return threading.active_count() == 1 and not any(word in names for word in _WAITS_ON_THE_WORLD)


def _state_of(frame: FrameType) -> list[object] | None:
    """The values that a frame holds, nearest first, read without running the project's code. None if some hide."""
    space = frame.f_globals
    values: list[Any] = [*frame.f_locals.values(), *(space[name] for name in frame.f_code.co_names if name in space)]
    state: list[object] = [frame.f_code]
    seen: set[int] = set()
    for value in values:
        kind = type(value)
        if kind in _ATOMS:
            state.append(value)
        elif id(value) not in seen and not issubclass(kind, type | ModuleType | FunctionType | CodeType):
            seen.add(id(value))
            if kind.__module__ == "builtins" and hasattr(kind, "__length_hint__"):
                state.append(operator.length_hint(value))
            elif hasattr(kind, "__next__") and kind is not GeneratorType:
                return None
            parts = gc.get_referents(value)
            state.append((kind, len(parts), bytes(value) if kind is bytearray else None))
            values += parts[: _OBJECTS_TO_COMPARE - len(values)] if len(values) < _OBJECTS_TO_COMPARE else ()
    return state
