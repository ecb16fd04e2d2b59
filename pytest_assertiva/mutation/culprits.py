"""Finds which mutant of a pool made the whole suite fail, without running the whole suite again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_assertiva.mutation.catalog import Candidate
from pytest_assertiva.mutation.judge import Judge, Verdict
from pytest_assertiva.mutation.trials import Failure, Worker

_TRIES_FOR_A_RARE_FAILURE = 40


class Search:
    def __init__(self, judge: Judge, worker: Worker, test: int) -> None:
        self._judge = judge
        self._worker = worker
        self._test = test
        self._control = judge.controls.of(worker, test)
        self._sequence: tuple[int, ...] = ()

    def culprits(self, pool: Sequence[Candidate]) -> dict[Candidate, Verdict]:
        for sequence in self._sequences():
            self._sequence = sequence
            if self._fails_with(pool):
                return self._bisect(pool)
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
        trial = replace(self._judge.stage(mutants), tests=self._sequence)
        tries = self._judge.controls.affordable(self._sequence, _TRIES_FOR_A_RARE_FAILURE)
        return any(self._worker.run(trial).failures for _ in range(tries if self._control.by_chance else 1))

    def _bisect(self, mutants: Sequence[Candidate]) -> dict[Candidate, Verdict]:
        if len(mutants) == 1:
            verdict = self.verdict(mutants[0])
            return {mutants[0]: verdict} if verdict else {}
        halves = mutants[: len(mutants) // 2], mutants[len(mutants) // 2 :]
        return {mutant: why for half in halves if self._fails_with(half) for mutant, why in self._bisect(half).items()}

    def verdict(self, candidate: Candidate) -> Verdict | None:
        """By the tests that showed the pool's failure again. None if they pass with this mutant."""
        if self._control.by_chance and not self._fails_with([candidate]):
            return None
        return self._judge.by_sequence(self._worker, candidate, self._sequence, self._control.by_chance)


def blame(
    judge: Judge, worker: Worker, failure: Failure, pool: Sequence[Candidate], others: Sequence[Candidate]
) -> dict[Candidate, Verdict]:
    """`others` wait for another pool. A test that has caught one mutant often catches its neighbours."""
    if failure.test < 0:
        return {}
    search = Search(judge, worker, failure.test)
    found = search.culprits(pool)
    units = {candidate.place.unit for candidate in found}
    for neighbour in (*pool, *others):
        if neighbour not in found and neighbour.place.unit in units and (verdict := search.verdict(neighbour)):
            found[neighbour] = verdict
    return found
