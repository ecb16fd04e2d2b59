"""Shows on standard error how far a long job is."""

import sys
import time
from types import TracebackType

_WIDTH = 24
_SECONDS_BETWEEN_LOG_LINES = 30


class ProgressBar:
    """A bar on a terminal, and a line now and then in a log."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._is_terminal = sys.stderr.isatty()
        self._started = self._shown_at = time.monotonic()
        self._has_shown = False

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if self._is_terminal and self._has_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def show(self, done: int, total: int) -> None:
        now = time.monotonic()
        if not self._is_terminal and now - self._shown_at < _SECONDS_BETWEEN_LOG_LINES:
            return
        count = f"{done:,}/{total:,}, {now - self._started:.0f} s"
        # pytest's own line of dots has not been ended yet.
        start = "" if self._has_shown else "\n"
        if self._is_terminal:
            bar = ("#" * (_WIDTH * done // max(total, 1))).ljust(_WIDTH, "-")
            print(f"{start}\r{self._label} [{bar}] {count}\x1b[K", end="", file=sys.stderr, flush=True)
        else:
            print(f"{start}{self._label}: {count}", file=sys.stderr, flush=True)
        self._shown_at, self._has_shown = now, True
