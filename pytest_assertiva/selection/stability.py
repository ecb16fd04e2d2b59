"""What earlier runs say about a test: how steady it is on today's code, how long it takes, and its failures' past."""

from __future__ import annotations

import statistics
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from pytest_assertiva.evidence.history import History, PastRun
from pytest_assertiva.evidence.lines import mask_of
from pytest_assertiva.evidence.recording import Recording, state_of
from pytest_assertiva.probe.project import Project
from pytest_assertiva.selection.affected import Affected
from pytest_assertiva.selection.codebase import Library
from pytest_assertiva.selection.edits import compare
from pytest_assertiva.wording import say

if TYPE_CHECKING:
    from pytest_assertiva.evidence.failures import Failure, Origin

PASSES_FOR_STABLE = 3
SAMPLES_FOR_PERCENTILES = 5
Novelty = Literal["new", "recurring", "regression"]


class Stability(NamedTuple):
    verdict: Literal["stable", "flaky", "failing", "unknown"]
    passes: int
    failures: int
    """Both count only the runs in which all that the test uses was as it is today."""

    def __str__(self) -> str:
        counts = {"passes": self.passes, "failures": self.failures}
        return {
            "stable": say("Stable: it passed all {passes} runs on the code that it uses today.", **counts),
            "flaky": say("Flaky: on the code that it uses today, passes: {passes}, failures: {failures}.", **counts),
            "failing": say("It failed all {failures} runs on the code that it uses today.", **counts),
            "unknown": say("Too few runs on the code that it uses today to say how stable it is."),
        }[self.verdict]


class Percentiles(NamedTuple):
    samples: int
    median: float
    p95: float


class Past:
    def __init__(self, root: Path, history: History | None = None, most_versions: int = 25) -> None:
        """Runs further back than `most_versions` versions of the code are not looked at."""
        self.root = root.resolve()
        self.history = history or History(self.root)
        self._project = Project(self.root)
        self._library = Library(self.root, self.history)
        self._most_versions = most_versions
        self._affected: dict[tuple[int, frozenset[tuple[str, str]]], Affected] = {}

    @cached_property
    def _recordings(self) -> list[Recording]:
        return self.history.last_recordings()

    @cached_property
    def _today(self) -> dict[str, str]:
        return {path: state_of(self.root, path) for path in {path for one in self._recordings for path in one.digests}}

    def _state(self, path: str) -> str:
        if path not in self._today:
            self._today[path] = state_of(self.root, path)
        return self._today[path]

    def stability(self, test: str) -> Stability:
        recording = next((one for one in self._recordings if test in one.tests), None)
        passes = failures = 0
        if recording and self._is_unaffected(test, recording, self._today):
            for run in self.history.runs:
                ran = test in run.passed or test in run.failed
                if (
                    ran
                    and run.environment == recording.environment
                    and self._is_unaffected(test, recording, run.digests)
                ):
                    passes, failures = passes + (test in run.passed), failures + (test in run.failed)
        if passes and failures:
            return Stability("flaky", passes, failures)
        if passes >= PASSES_FOR_STABLE:
            return Stability("stable", passes, failures)
        return Stability("failing" if failures > 1 else "unknown", passes, failures)

    def _is_unaffected(self, test: str, recording: Recording, digests: dict[str, str]) -> bool:
        other = frozenset(
            (path, digests[path]) for path, own in recording.digests.items() if digests.get(path, own) != own
        )
        if not other:
            return True
        key = (id(recording), other)
        if key not in self._affected:
            if len(self._affected) >= self._most_versions:
                return False
            self._affected[key] = self._follow(recording, sorted(other))
        affected = self._affected[key]
        return not (affected.spread.everything or affected.spread.hidden or test in affected.tests)

    def _follow(self, recording: Recording, versions: Iterable[tuple[str, str]]) -> Affected:
        affected = Affected(self._library, recording, self._project)
        for path, version in versions:
            if not path or path.endswith("/"):
                affected.add_listing(path, path)
                continue
            affected.add_content(path)
            if self._project.role_of(path) == "source":
                affected.add_children(path)
            if path in recording.outside_tests:
                text = self._library.text(path, version)
                affected.hide(path) if text is None else affected.add_source(path, text)
        affected.conclude()
        return affected

    def percentiles(self, test: str) -> Percentiles | None:
        """Of its passing runs, in seconds. None until there are enough."""
        samples = self.history.durations(test)
        if len(samples) < SAMPLES_FOR_PERCENTILES:
            return None
        cuts = statistics.quantiles(samples, n=20, method="inclusive")
        return Percentiles(len(samples), cuts[9], cuts[18])

    def tests_reaching(self, path: str, lines: Iterable[int]) -> list[str]:
        """The tests that were last recorded running some of a file's lines, as they are numbered today."""
        wanted, seen, found = set(lines), set[str](), list[str]()
        for recording in self._recordings:
            mask = mask_of(wanted)
            if path in recording.outside_tests and self._library.today(path)[0] != recording.digests[path]:
                then = self._library.text(path, recording.digests[path])
                edit = None if then is None else compare(path, then, self._library.today(path)[1], ())
                mask = mask_of(old for old, new in edit.moves.items() if new in wanted) if edit is not None else 0
            reaching = (name for name, test in recording.tests.items() if int(test.reach.get(path, "0"), 16) & mask)
            found += [name for name in reaching if name not in seen]
            seen.update(recording.tests)
        return found

    def last_pass(self, test: str) -> PastRun | None:
        return next((run for run in self.history.runs if test in run.passed), None)

    def novelty(self, test: str, failure: Failure, before: float) -> Novelty:
        """Compared with the runs that started before a time."""
        earlier = [
            run for run in self.history.runs if run.started < before and (test in run.passed or test in run.failed)
        ]
        if earlier and test not in earlier[0].failed:
            return "regression"
        return "recurring" if any(run.failed.get(test) == failure.fingerprint for run in earlier) else "new"

    def origin(self, test: str, failure: Failure, environment: dict[str, str]) -> Origin:
        """What changed since the test last passed says more than the exception does."""
        passing = self.last_pass(test)
        if passing is None or failure.origin == "environment":
            return failure.origin
        changed = [path for path, state in passing.digests.items() if self._state(path) != state]
        if not changed:
            return "environment" if passing.environment != environment else failure.origin
        roles = {self._project.role_of(path) for path in changed}
        return failure.origin if len(roles) > 1 else "test" if roles == {"test"} else "product"
