"""Finds which mutant of a pool made the whole suite fail, without running the whole suite again."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_assertiva.mutation.catalog import Candidate
from pytest_assertiva.mutation.judge import Judge
from pytest_assertiva.mutation.kills import Verdict
from pytest_assertiva.mutation.trials import Failure, Worker

_TRIES_FOR_A_RARE_FAILURE = 24
_TRIES_TO_BE_SURE = 3
_SECONDS_TO_START_A_TRIAL = 0.015


class Search:
    def __init__(self, judge: Judge, worker: Worker, test: int) -> None:
        self._judge = judge
        self._worker = worker
        self._test = test
        self._control = judge.controls.of(worker, test)
        self._sequence: tuple[int, ...] = ()
        self._is_rare = False

    def culprits(self, pool: Sequence[Candidate]) -> dict[Candidate, Verdict]:
        for sequence in self._sequences():
            self._sequence = sequence
            self._is_rare = self._control.by_chance and sequence == self._control.sequence
            if self._fails_with(pool):
                self._is_rare = self._is_rare and not all(self._fails_once(pool) for _ in range(_TRIES_TO_BE_SURE))
                return self._bisect(pool) or self._note_clash(pool)
        return {}

    def _sequences(self) -> Iterator[tuple[int, ...]]:
        """The test alone, then with ever more of those before it, in one of which a mutant may leave a trace."""
        own = self._control.sequence or (self._test,)
        if self._control.sequence:
            yield own
        length = 4
        while length < 4 * self._test:
            yield tuple(sorted({*own, *range(max(0, self._test - length), self._test)}))
            length *= 4

    def _fails_with(self, mutants: Sequence[Candidate]) -> bool:
        tries = self._judge.controls.affordable(self._sequence, _TRIES_FOR_A_RARE_FAILURE) if self._is_rare else 1
        return any(self._fails_once(mutants) for _ in range(tries))

    def _fails_once(self, mutants: Sequence[Candidate]) -> bool:
        return bool(self._worker.run(replace(self._judge.stage(mutants), tests=self._sequence)).failures)

    def _bisect(self, mutants: Sequence[Candidate]) -> dict[Candidate, Verdict]:
        if len(mutants) == 1:
            verdict = self.verdict(mutants[0])
            return {mutants[0]: verdict} if verdict else {}
        first, second = mutants[: len(mutants) // 2], mutants[len(mutants) // 2 :]
        return self._bisect(first if self._fails_with(first) else second)

    def _note_clash(self, pool: Sequence[Candidate]) -> dict[Candidate, Verdict]:
        """No mutant fails alone, so find two that the failure needs."""
        start = self._judge.stage(pool).start
        if len(pool) > 1 and not self._is_rare and self._judge.controls.passes(self._worker, start, self._sequence):
            last = bisect.bisect(range(len(pool)), False, key=lambda at: self._fails_once(pool[: at + 1]))
            if last == len(pool):
                return {}
            if self._fails_once([pool[last]]):
                return self._bisect([pool[last]])
            other = bisect.bisect(range(last), False, key=lambda at: self._fails_once([*pool[: at + 1], pool[last]]))
            if other < last:
                self._judge.clashes[pool[last]].add(pool[other])
                self._judge.clashes[pool[other]].add(pool[last])
        return {}

    def affordable_repeats(self) -> int:
        """How many more mutants the failing tests can be tried on, for a tenth of the cost of the whole suite."""
        recording = self._judge.recording
        each = _SECONDS_TO_START_A_TRIAL + recording.cost(self._sequence)
        return 0 if self._is_rare else int(recording.total_seconds / 10 / each)

    def verdict(self, candidate: Candidate) -> Verdict | None:
        """By the tests that showed the pool's failure again. None if they pass with this mutant."""
        if self._is_rare and not self._fails_with([candidate]):
            return None
        trial = replace(self._judge.stage([candidate]), tests=self._sequence)
        return self._judge.kills.by_sequence(self._worker, trial, self._is_rare)


def blame(
    judge: Judge, worker: Worker, failure: Failure, pool: Sequence[Candidate], others: Sequence[Candidate]
) -> dict[Candidate, Verdict]:
    """`others` wait for another pool. A test that has caught one mutant often catches its neighbours."""
    if failure.test < 0:
        return {}
    search = Search(judge, worker, failure.test)
    found = search.culprits(pool)
    for culprit in list(found):
        users = judge.guide.users_of_kept_result(culprit, failure.test)
        for neighbour in dict.fromkeys((*pool, *others)):
            if neighbour not in found and neighbour.place.unit is culprit.place.unit:
                verdict = search.verdict(neighbour)
                if verdict := verdict or judge.by_tests(worker, neighbour, users):
                    found[neighbour] = verdict
    reached = (other for other in others if failure.test in judge.guide.reach(other).tests and other not in found)
    for other in itertools.islice(reached, search.affordable_repeats() if found else 0):
        if verdict := search.verdict(other):
            found[other] = verdict
    return found
