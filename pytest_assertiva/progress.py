"""Shows on standard error what a long job is doing: one live line on a terminal, and a line now and then in a log."""

import contextlib
import shutil
import sys
import threading
import time
from collections.abc import Iterator

SECONDS_BETWEEN_LOG_LINES = 30.0
_TICK_SECONDS = 1.0
_BAR_WIDTH = 24


class _Display:
    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self.opening = ""
        self.started = self.shown_at = time.monotonic()
        self.is_drawn = False
        self.lock = threading.RLock()

    def draw(self) -> None:
        with self.lock, contextlib.suppress(OSError):
            now, is_terminal = time.monotonic(), sys.stderr.isatty()
            if not self.stages or (not is_terminal and now - self.shown_at < SECONDS_BETWEEN_LOG_LINES):
                return
            # A count or a purpose says more than one of the runs that serve it. The first stage is the whole job.
            stage = next((stage for stage in self.stages if stage.total), self.stages[:2][-1])
            text = f"{stage.text(is_terminal)} {now - self.started:.0f} s"
            start, self.opening = self.opening, ""
            line = f"\r{text[: shutil.get_terminal_size().columns - 1]}\x1b[K" if is_terminal else f"{text}\n"
            print(start + line, end="", file=sys.stderr, flush=True)
            self.shown_at, self.is_drawn = now, is_terminal

    def clear(self) -> None:
        with self.lock, contextlib.suppress(OSError):
            if self.is_drawn:
                self.is_drawn = False
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)


_display = _Display()


class Stage:
    """A part of a job. `show` gives it a count."""

    def __init__(self, label: str) -> None:
        self._label = label
        self.done = self.total = 0

    def __enter__(self) -> Stage:
        with _display.lock:
            if not _display.stages:
                _display.started = _display.shown_at = time.monotonic()
            _display.stages.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        with _display.lock:
            if self in _display.stages:
                _display.stages.remove(self)
            if not _display.stages:
                _display.clear()

    def show(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        _display.draw()

    def text(self, with_bar: bool) -> str:
        if not self.total:
            return f"{self._label}:"
        bar = ("#" * (_BAR_WIDTH * self.done // self.total)).ljust(_BAR_WIDTH, "-")
        return f"{self._label}{f' [{bar}]' if with_bar else ':'} {self.done:,}/{self.total:,},"


@contextlib.contextmanager
def watching(label: str, opening: str = "") -> Iterator[None]:
    """Keeps the line alive while a job waits. `opening` comes first, if there is ever anything to show."""
    has_ended = threading.Event()

    def tick() -> None:
        while not has_ended.wait(_TICK_SECONDS):
            _display.draw()

    try:
        with Stage(label):
            _display.opening = opening
            threading.Thread(target=tick, daemon=True).start()
            yield
    finally:
        has_ended.set()


def tell(text: str) -> None:
    """A line that stays."""
    with _display.lock:
        _display.clear()
        print(text, file=sys.stderr, flush=True)


def finish() -> None:
    """The answer is about to be printed."""
    with _display.lock:
        _display.stages.clear()
        _display.clear()
