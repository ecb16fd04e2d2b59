"""When a trial that has not ended counts as one that never will."""

import contextlib
import platform
import signal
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
# futex, epoll_wait and epoll_pwait. The fourth argument of each is its time limit.
_WAITS = {
    "x86_64": {"202": "lock", "232": "events", "281": "events"},
    "aarch64": {"98": "lock", "22": "events"},
}.get(platform.machine(), {})


class Limits:
    def __init__(self, seconds: list[float], collection: float, is_isolated: bool) -> None:
        self.is_isolated = is_isolated
        self._seconds = seconds
        self._slowest = max(seconds, default=0.0)
        self._collection = collection
        self.for_start_up = _WALL_TIME_WHEN_READY * self.for_test(-1)

    def for_test(self, test: int) -> float:
        """Run alone, a test may have to set up a fixture that the slowest test paid for."""
        own = self._seconds[test] if test >= 0 else self._collection
        return _GRACE + _SLOWDOWN * (own + self._slowest + self._collection) + 10 * own

    def for_a_signal(self, test: int) -> float:
        """Only that can wake a process whose threads all wait. A test that counts on one waited for it before, too."""
        return _SLOWDOWN * (self._seconds[test] if test >= 0 else self._collection)

    def watch(self, pid: int, patience: float) -> Watch:
        return Watch(self, pid, patience)


class Watch:
    def __init__(self, limits: Limits, pid: int, patience: float) -> None:
        self._limits = limits
        self._pid = pid
        self._patience = patience
        self._test: int | None = None
        self._since = self._cpu_since = 0.0
        self._sleep: object = None

    def overrun(self, test: int) -> str | None:
        """Call this now and then, with the test that is running."""
        now = time.monotonic()
        if test != self._test:
            self._test, self._since, self._cpu_since, self._sleep = test, now, -1.0, None
            return None
        limit = self._limits.for_test(test) * self._patience
        before, self._sleep = self._sleep, _long_sleep(self._pid, limit, self._limits.is_isolated)
        is_stuck = self._sleep and self._sleep == before and now - self._since > self._limits.for_a_signal(test)
        if now - self._since < _UNWATCHED and not is_stuck:
            return None
        try:
            process = psutil.Process(self._pid)
            family = [process, *process.children(recursive=True)]
            cpu = sum(sum(member.cpu_times()[:4]) for member in family)
            is_ready = any(member.status() == psutil.STATUS_RUNNING for member in family)
        except psutil.Error:
            family, cpu, is_ready = [], self._cpu_since, False
        if self._cpu_since < 0:
            self._cpu_since = cpu
        if is_stuck and len(family) == 1:
            return say("Every thread waits for something that nothing will bring about.")
        if cpu - self._cpu_since > limit or now - self._since > limit * (_WALL_TIME_WHEN_READY if is_ready else 1):
            return say("It was still running after {seconds} seconds.", seconds=round(now - self._since))
        return None


def _long_sleep(pid: int, seconds: float, is_isolated: bool) -> list[str] | None:
    """If Linux shows every thread in a long wait, and no alarm can end it: figures that change when one wakes."""
    with contextlib.suppress(OSError):
        threads = sorted(Path(f"/proc/{pid}/task").iterdir())
        if all(_outlasts((thread / "syscall").read_text().split(), seconds, is_isolated) for thread in threads):
            states = [(thread / "status").read_text() for thread in threads]
            if states and not int(states[0].partition("SigCgt:")[2].split()[0], 16) >> (signal.SIGALRM - 1) & 1:
                return [state.partition("voluntary_ctxt_switches")[2] for state in states]
    return None


def _outlasts(call: list[str], seconds: float, is_isolated: bool) -> bool:
    if not (wait := _WAITS.get(call[0])):
        return False
    limit = int(call[4], 16)
    # To an event loop, no limit is -1. A server elsewhere could wake it.
    return is_isolated and limit & 0xFFFFFFFF > 1000 * seconds if wait == "events" else limit == 0
