"""Whether a failure earns a kill: it must be the mutant's doing, and not luck."""

from dataclasses import dataclass, replace

from pytest_assertiva.evidence.mutants import Status
from pytest_assertiva.mutation.controls import Controls
from pytest_assertiva.mutation.recording import Recording
from pytest_assertiva.mutation.trials import Outcome, Trial, Worker
from pytest_assertiva.wording import say

_FAILURES_IN_A_ROW = 4
_PATIENCE_TO_OVERRUN_AGAIN = 0.2


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    killer: str | None = None
    reason: str | None = None
    sequence: tuple[int, ...] | None = None
    """The tests whose run showed the kill. None is the whole suite."""
    wavers: bool = False
    """A sound test fails with the mutant, but not each time."""


class Kills:
    def __init__(self, recording: Recording, controls: Controls) -> None:
        self._recording = recording
        self._controls = controls

    def by_sequence(self, worker: Worker, trial: Trial, has_failed: bool) -> Verdict | None:
        """Its tests end in one that failed in the whole suite. None if they show nothing against this mutant."""
        sequence = trial.tests
        assert sequence
        outcome = worker.run(trial)
        if (outcome.ending == "passed" and not has_failed) or not self._controls.passes(
            worker, outcome.start, sequence
        ):
            return None
        if outcome.ending == "passed":
            verdict = self._only_sometimes(worker, sequence[-1])
        elif outcome.ending == "blocked" or outcome.failures[0].test != sequence[-1]:
            return None
        elif self._controls.of(worker, sequence[-1]).by_chance:
            verdict = self.unless_by_luck(worker, trial, outcome)
        else:
            verdict = kill(outcome, sequence)
        return None if sequence[-1] in self._controls.excused else verdict

    def confirm(self, worker: Worker, ran: Trial, outcome: Outcome) -> Verdict | None:
        """What a failure in some tests says: a kill, doubt, or `survived` for nothing. None if it cannot be told."""
        assert ran.tests
        failure = outcome.failures[0]
        if outcome.ending == "blocked":
            is_the_mutant = self._controls.passes(worker, ran.start, ran.tests)
            return Verdict("inconclusive", reason=failure.message) if is_the_mutant else None
        if failure.test < 0:
            is_the_mutant = any(self._controls.passes(worker, ran.start, tests) for tests in (ran.tests[:1], ran.tests))
            return kill(outcome, ran.tests) if is_the_mutant else None
        control = self._controls.of(worker, failure.test)
        if failure.test in self._controls.excused:
            return Verdict("survived")
        # Waiting out the same time limit again would say no more than this control does.
        sequence = (
            ran.tests if self._has_waited(ran, outcome) and control.sequence == (failure.test,) else control.sequence
        )
        if sequence is None or not self._controls.passes(worker, ran.start, sequence):
            return None
        if sequence != ran.tests:
            ran = replace(ran, tests=sequence)
            outcome = worker.run(ran)
            if outcome.ending == "passed":
                if control.by_chance:
                    self._controls.doubt(worker, failure.test)
                return Verdict("survived")
            if outcome.failures[0].test != failure.test or outcome.ending == "blocked":
                earlier = outcome.failures[0].test
                prefix = sequence[: sequence.index(earlier) + 1] if earlier in sequence else sequence
                return self.confirm(worker, replace(ran, tests=prefix), outcome)
        return self.unless_by_luck(worker, ran, outcome) if control.by_chance else kill(outcome, sequence)

    def _has_waited(self, ran: Trial, outcome: Outcome) -> bool:
        """For our time limit, or for one of the test's own."""
        is_quick_start = outcome.start in ("prepared", "warm")
        return outcome.ending == "timeout" or (is_quick_start and outcome.seconds > 1 + 4 * self._cost(ran))

    def _cost(self, trial: Trial) -> float:
        return self._recording.cost(trial.tests) if trial.tests else self._recording.total_seconds

    def unless_by_luck(self, worker: Worker, ran: Trial, outcome: Outcome) -> Verdict:
        failure = outcome.failures[0]
        is_slow = self._has_waited(ran, outcome) or self._cost(ran) > 0.2
        repeat = replace(ran, patience=_PATIENCE_TO_OVERRUN_AGAIN) if outcome.ending == "timeout" else ran
        for _ in range(1 if is_slow else _FAILURES_IN_A_ROW - 1):
            if [again.test for again in worker.run(repeat).failures[:1]] != [failure.test]:
                return self._only_sometimes(worker, failure.test)
        if not self._controls.still_passes(worker, failure.test):
            return Verdict("survived")
        return kill(outcome, ran.tests)

    def _only_sometimes(self, worker: Worker, test: int) -> Verdict:
        self._controls.doubt(worker, test)
        if test in self._controls.excused:
            return Verdict("survived")
        name = self._recording.names[test]
        return Verdict("inconclusive", reason=say("{test} fails with it only sometimes.", test=name), wavers=True)

    def by_any_of(self, worker: Worker, trial: Trial) -> Verdict | None:
        """A kill if, in run after run, one or another of its tests fails."""
        assert trial.tests is not None
        for _ in range(2 * _FAILURES_IN_A_ROW):
            outcome = worker.run(trial)
            if outcome.ending != "failed" or (failed := outcome.failures[0].test) < 0:
                return None
            if not self._controls.of(worker, failed).by_chance or failed in self._controls.excused:
                return None
        return kill(outcome, trial.tests) if self._controls.passes(worker, outcome.start, trial.tests) else None


def kill(outcome: Outcome, sequence: tuple[int, ...] | None) -> Verdict:
    failure = outcome.failures[0]
    if outcome.ending == "timeout":
        return Verdict("timeout", failure.name, failure.message, sequence)
    return Verdict("killed", failure.name, None, sequence)
