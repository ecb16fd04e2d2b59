"""Ranks lines by how closely running them goes with failing, and by whether they changed."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

from pytest_assertiva.diagnose.model import Suspect
from pytest_assertiva.evidence.failures import Failure, first_failed
from pytest_assertiva.evidence.lines import count_by_line, lines_of
from pytest_assertiva.evidence.run import Attempt, Test
from pytest_assertiva.probe.project import Project

Line = tuple[str, int]
# A line is seen in three ways: it ran, its block was entered, its block was passed over.
_Sighting = tuple[str, int, int]
_RAN = 0
_FOR_A_CHANGE, _FOR_A_FRAME, _FOR_A_REPR = 1.0, 0.05, 0.7


def attempt_of(test: Test) -> Attempt:
    return first_failed(test) or (test.attempts[-1] if test.attempts else Attempt(outcome="not-run"))


def size_of(test: Test) -> int:
    return sum(int(mask, 16).bit_count() for mask in attempt_of(test).reach.values())


class Spectrum:
    def __init__(
        self,
        project: Project,
        passing: Sequence[Test],
        changed: Collection[Line],
        uses: Mapping[str, Line],
        is_repr: Callable[[str, int], bool],
    ) -> None:
        """`uses` gives the changed line that a test depends on without running it."""
        self._project = project
        self.passing = len(passing)
        self._uses = uses
        self._is_repr = is_repr
        self._role_of = cache(project.role_of)
        self.changed = {*changed, *uses.values()}
        self._passes = self._count(passing)

    def _count(self, tests: Sequence[Test]) -> Counter[_Sighting]:
        masks: dict[tuple[str, int], list[str]] = {}
        counts: Counter[_Sighting] = Counter()
        for test in tests:
            attempt = attempt_of(test)
            for path, mask in attempt.reach.items():
                for way, own in enumerate((mask, *attempt.turns.get(path, ()))):
                    masks.setdefault((path, way), []).append(own)
            if (used := self._uses.get(test.id)) and not self.runs(test, used):
                counts[*used, _RAN] += 1
        for (path, way), own_masks in masks.items():
            counts.update({(path, line, way): count for line, count in count_by_line(own_masks).items()})
        return counts

    def runs(self, test: Test, line: Line) -> bool:
        return bool(int(attempt_of(test).reach.get(line[0], "0"), 16) >> line[1] & 1)

    def meets(self, test: Test, line: Line) -> bool:
        return self.runs(test, line) or self._uses.get(test.id) == line

    def rank(self, tests: Sequence[Test], failures: Sequence[Failure], limit: int) -> list[Suspect]:
        """By the Ochiai coefficient of a line, or of one of the ways out of it."""
        fails = self._count(tests)
        frames = {(path, line) for failure in failures for path, line, _ in failure.crash.frames}
        scores: dict[Line, float] = {}
        for (path, number, way), count in fails.items():
            line = (path, number)
            if self._role_of(path) == "source" or line in self.changed:
                score = count / math.sqrt(len(tests) * (count + self._passes[path, number, way]))
                # pytest calls `__repr__` to explain a failure, so failing tests run it whatever the cause.
                score *= _FOR_A_REPR if self._is_repr(path, number) and line not in frames else 1
                score += _FOR_A_CHANGE * count / len(tests) * (line in self.changed) + _FOR_A_FRAME * (line in frames)
                scores[line] = max(scores.get(line, 0.0), score)
        for failure in failures[:1]:
            # With no reach, as in a collection error, the traceback is all there is.
            for depth, (path, number, _) in enumerate(failure.crash.frames, 1):
                if self._role_of(path) == "source" or failure.stage in ("collection", "fixture"):
                    scores.setdefault((path, number), depth / 1000)
        best = sorted(
            scores, key=lambda line: (-scores[line], self._passes[line[0], line[1], _RAN], line[0], -line[1])
        )[:limit]
        return [
            Suspect(
                path=path,
                line=number,
                failing=fails[path, number, _RAN],
                passing=self._passes[path, number, _RAN],
                changed=(path, number) in self.changed,
            )
            for path, number in best
        ]

    def smaller_tests(self, test: Test, suspects: Sequence[Suspect], others: Sequence[Test], limit: int) -> list[Test]:
        """Tests that run the likeliest suspects and far less besides. Those that fail come first."""
        starts_processes = attempt_of(test).starts_processes
        largest = math.inf if starts_processes else size_of(test) / 2
        near = [(suspect.path, suspect.line) for suspect in suspects[:1]]
        if not near and starts_processes:
            near = sorted(self.changed)
        # A suspect that only large tests run still has neighbours in its file.
        files = {path for path, _ in near[:1]}
        ranked = []
        for other in others:
            reach = attempt_of(other).reach
            if other is not test and not files.isdisjoint(reach) and size_of(other) <= largest:
                path, number = near[0]
                distance = min(abs(line - number) for line in lines_of(int(reach[path], 16)) or [0])
                is_near = any(self.runs(other, line) for line in near) or distance <= 3
                ranked += [(other.outcome == "passed", distance, size_of(other), other.id, other)] if is_near else []
        best: dict[str, Test] = {}
        for *_, other in sorted(ranked, key=lambda entry: entry[:-1]):
            best.setdefault(other.name, other)
        return list(best.values())[:limit]
