"""When a trial that has not ended counts as one that never will."""

import contextlib
import platform
import time
from pathlib import Path

import psutil

from pytest_assertiva.wording import say

_GRACE = 5.0
_SLOWDOWN = 4
# Listing a process's children reads every process on the machine.
_UNWATCHED = 0.5
# A process that is ready to run may only be waiting for a busy machine.
_WALL_TIME_WHEN_READY = 10
_FUTEX_CALL = {"x86_64": "202", "aarch64": "98"}.get(platform.machine())


class Limits:
    def __init__(self, seconds: list[float], collection: float) -> None:
        self._seconds = seconds
        self._slowest = max(seconds, default=0.0)
        self._collection = collection
        self.for_start_up = _WALL_TIME_WHEN_READY * self.for_test(-1)

    def for_test(self, test: int) -> float:
        """Run alone, a test may have to set up a fixture that the slowest test paid for."""
        own = self._seconds[test] if test >= 0 else self._collection
        return _GRACE + _SLOWDOWN * (own + self._slowest + self._collection) + 10 * own

    def watch(self, pid: int) -> "Watch":
        return Watch(self, pid)


class Watch:
    def __init__(self, limits: Limits, pid: int) -> None:
        self._limits = limits
        self._pid = pid
        self._test: int | None = None
        self._since = self._cpu_since = self._cpu = 0.0
        self._checks_while_stuck = 0

    def overrun(self, test: int) -> str | None:
        """Call this now and then, with the test that is running."""
        now = time.monotonic()
        if test != self._test:
            self._test, self._since, self._cpu_since, self._checks_while_stuck = test, now, -1.0, 0
            return None
        if now - self._since < _UNWATCHED:
            return None
        try:
            process = psutil.Process(self._pid)
            family = [process, *process.children(recursive=True)]
            cpu = sum(sum(member.cpu_times()[:4]) for member in family)
            is_ready = any(member.status() == psutil.STATUS_RUNNING for member in family)
        except psutil.Error:
            family, cpu, is_ready = [], self._cpu, False
        if self._cpu_since < 0:
            self._cpu_since = cpu
        is_stuck = len(family) == 1 and cpu == self._cpu and _waits_for_ever(self._pid)
        self._checks_while_stuck, self._cpu = self._checks_while_stuck + 1 if is_stuck else 0, cpu
        if self._checks_while_stuck >= 3 and now - self._since > self._limits.for_test(test) - _GRACE:
            return say("Every thread waits for a lock that nothing will release.")
        limit = self._limits.for_test(test)
        if cpu - self._cpu_since > limit or now - self._since > limit * (_WALL_TIME_WHEN_READY if is_ready else 1):
            return say("It was still running after {seconds} seconds.", seconds=round(now - self._since))
        return None


def _waits_for_ever(pid: int) -> bool:
    """Whether Linux shows every thread in a wait on a futex, with no time limit."""
    with contextlib.suppress(OSError):
        calls = [file.read_text().split() for file in Path(f"/proc/{pid}/task").glob("*/syscall")]
        return bool(calls) and all(call[0] == _FUTEX_CALL and call[4] == "0x0" for call in calls)
    return False
