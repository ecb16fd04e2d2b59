"""What an importer returns: another tool's evidence, with paths and names as that tool wrote them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import pluggy

from pytest_assertiva.evidence.mutants import Mutant
from pytest_assertiva.evidence.report import FileCoverage
from pytest_assertiva.evidence.run import RED, Attempt, Test

hookimpl = pluggy.HookimplMarker("pytest")

Kind = Literal["tests", "coverage", "mutation", "contract", "accessibility"]

_TEST_COUNTS = {"passed": "passed", "xpassed": "passed", "failed": "failed", "error": "failed"}
_MUTANT_COUNTS = {"killed": "killed", "survived": "survived", "timeout": "timeout", "no-coverage": "no_coverage"}
_ALWAYS_COUNTED: dict[Kind, tuple[str, ...]] = {
    "tests": ("passed", "failed", "skipped", "flaky"),
    "coverage": ("lines_covered", "lines_total"),
    "mutation": ("killed", "survived", "timeout", "no_coverage", "other"),
    "contract": ("interactions",),
    "accessibility": ("violations",),
}


@dataclass(slots=True)
class Lines:
    """The coverage of one file. A line counts once, and is covered if any record of it ran."""

    ran: dict[int, bool] = field(default_factory=dict)
    branches: dict[int, tuple[int, int]] = field(default_factory=dict)
    """For each line with branches, how many were taken and how many there are."""
    surplus: int = 0
    """How many of the lines that ran are no statements, in a report that does not say which."""

    def add(self, line: int, ran: bool) -> None:
        self.ran[line] = ran or self.ran.get(line, False)

    def add_branches(self, line: int, taken: int, total: int) -> None:
        if total:
            self.branches[line] = max((taken, total), self.branches.get(line, (0, 0)))

    def absorb(self, other: Lines) -> None:
        for line, ran in other.ran.items():
            self.add(line, ran)
        for line, (taken, total) in other.branches.items():
            self.add_branches(line, taken, total)
        self.surplus = max(self.surplus, other.surplus)

    def as_file(self, path: str) -> FileCoverage:
        missed = {line: total - taken for line, (taken, total) in self.branches.items() if taken < total}
        return FileCoverage(
            path=path,
            executed=sorted(line for line, ran in self.ran.items() if ran),
            missing=sorted(line for line, ran in self.ran.items() if not ran),
            branches=sum(total for _, total in self.branches.values()),
            branches_missed=sum(missed.values()),
            partial=sorted(line for line in missed if self.ran.get(line)),
        )


@dataclass(frozen=True, slots=True)
class Entry:
    """An interaction of a contract, or an accessibility rule."""

    name: str
    state: Literal["passed", "failed", "pending", "unknown"]
    place: str = ""
    """The two parties, or the page."""
    detail: str = ""


@dataclass(slots=True)
class Imported:
    kind: Kind
    format: str
    tests: list[Test] = field(default_factory=list)
    """Each id is `CLASS::NAME` or `NAME`. `path` is empty unless the report names the file."""
    coverage: dict[str, Lines] = field(default_factory=dict)
    mutants: list[Mutant] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    totals: Counter[str] = field(default_factory=Counter)
    """Counts that the tests, lines and mutants above do not give."""
    sources: dict[str, str] = field(default_factory=dict)
    """The text of files, where the report embeds it."""
    roots: list[str] = field(default_factory=list)
    """Folders from which its paths may count."""
    commit: str | None = None
    doubts: list[str] = field(default_factory=list)
    """Why it must not be read as a pass, whatever the counts say."""
    attempt: tuple[str, float] | None = None
    """For a file that holds one attempt at one test: what all its attempts share, and when this one ended."""
    written: float = 0.0
    """When the oldest of its files was last changed."""

    def lines(self, path: str) -> Lines:
        return self.coverage.get(path) or self.coverage.setdefault(path, Lines())

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(dict.fromkeys(_ALWAYS_COUNTED[self.kind], 0))
        counts.update(self.totals)
        counts.update(_TEST_COUNTS.get(test.outcome, "skipped") for test in self.tests)
        counts.update("flaky" for test in self.tests if test.flaky)
        counts.update(_MUTANT_COUNTS.get(mutant.status, "other") for mutant in self.mutants)
        for lines in self.coverage.values():
            counts["lines_covered"] += sum(lines.ran.values()) - lines.surplus
            counts["lines_total"] += len(lines.ran) - lines.surplus
        return dict(counts)


def make_test(owner: str, name: str, attempts: list[Attempt], path: str = "", line: int | None = None) -> Test:
    outcome = attempts[-1].outcome
    flaky = outcome == "passed" and any(attempt.outcome in RED for attempt in attempts)
    test_id = f"{owner}::{name}" if owner else name
    return Test(id=test_id, outcome=outcome, path=path, line=line, flaky=flaky, attempts=attempts)


def combine(parts: Iterable[Imported]) -> Imported:
    """Several files of one kind as one report. There must be at least one."""
    ordered = sorted(parts, key=lambda part: part.attempt[1] if part.attempt else 0)
    if len(ordered) == 1:
        return ordered[0]
    whole = Imported(ordered[0].kind, ordered[0].format, written=min(part.written for part in ordered))
    retried: dict[str, list[Test]] = {}
    for part in ordered:
        if part.attempt:
            retried.setdefault(part.attempt[0], []).extend(part.tests)
        else:
            whole.tests += part.tests
        for path, lines in part.coverage.items():
            whole.lines(path).absorb(lines)
        whole.mutants += part.mutants
        whole.entries += part.entries
        whole.totals.update(part.totals)
        whole.sources |= part.sources
        whole.roots += part.roots
        whole.doubts += part.doubts
        whole.commit = whole.commit or part.commit
    for *earlier, last in retried.values():
        last.attempts = [attempt for test in (*earlier, last) for attempt in test.attempts]
        last.flaky |= last.outcome == "passed" and any(test.outcome in RED for test in earlier)
        whole.tests.append(last)
    return whole
