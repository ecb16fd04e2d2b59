"""What is asked of a worker, and what it answers. Both cross process and machine borders as plain data."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

Start = Literal["prepared", "warm", "cold", "fresh"]
STARTS: tuple[Start, ...] = ("prepared", "warm", "cold", "fresh")
"""From the quickest to the closest to the user's own run."""
Ending = Literal["passed", "failed", "timeout", "blocked"]


@dataclass(frozen=True, slots=True)
class Trial:
    """One run of some tests. Tests are numbered in the order of the recorded run."""

    start: Start
    tests: tuple[int, ...] | None = None
    """None is the whole suite."""
    edits: dict[str, bytes] = field(default_factory=dict)
    swaps: list[dict[str, Any]] = field(default_factory=list)
    excused: tuple[int, ...] = ()
    """Tests whose failure does not count."""
    witness: bool = False
    keep_going: bool = False
    show: bool = False
    patience: float = 1
    """The share of the time limits that it gets."""
    tells_lines: bool = False
    """The edits hold `line_teller.SOURCE`."""
    caution: int = 0
    """From 1, assertions are rewritten and reports made as usual. From 2, child processes may write anywhere."""


class Failure(NamedTuple):
    test: int
    name: str
    message: str
    checked_in: str | None = None


@dataclass(slots=True)
class Outcome:
    ending: Ending
    start: Start
    """How it was really run: a worker takes a slower start when a faster one is unsafe."""
    failures: list[Failure] = field(default_factory=list)
    lost: list[int] = field(default_factory=list)
    """Tests that were asked for, and not collected."""
    changed_project: bool = False
    is_finished: bool = False
    """pytest came to its own end."""
    lines: list[tuple[int, str, int]] = field(default_factory=list)
    """Each a test, a path and a line."""
    witness: dict[str, Any] | None = None
    seconds: float = 0
    output: str = ""
    note: str | None = None


class Worker(Protocol):
    def run(self, trial: Trial) -> Outcome: ...

    def stop(self) -> None:
        """May be called from another thread. A trial that is running then raises `WorkerGone`."""

    def close(self) -> None: ...


class WorkerGone(Exception):
    """The worker was stopped, or lost."""
