"""Decides one mutant, or a pool of them. The right verdict is that of the whole suite in a fresh process."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pytest_assertiva.evidence.mutants import DETECTED
from pytest_assertiva.mutation.branches import is_harmless
from pytest_assertiva.mutation.catalog import Candidate
from pytest_assertiva.mutation.controls import Controls
from pytest_assertiva.mutation.guide import Guide
from pytest_assertiva.mutation.kills import Kills, Verdict, kill
from pytest_assertiva.mutation.recording import Recording
from pytest_assertiva.mutation.staging import stage
from pytest_assertiva.mutation.trials import Outcome, Trial, Worker

# A suite this quick is run whole and in order for every mutant, which needs no shortcut to be right.
QUICK_SUITE = 0.04
_CHANCES_TO_PASS = 12
_LIKELY = 25
# Shares of the suite's time.
_MUCH, _MOST = 0.2, 0.6


class Judge:
    def __init__(self, recording: Recording, snapshot: Path) -> None:
        self.recording = recording
        self.guide = Guide(recording, snapshot)
        self.controls = Controls(recording)
        self.kills = Kills(recording, self.controls)
        self.untried: dict[Candidate, set[int]] = {}
        """For a mutant that waits for the whole suite, the tests in which no other mutant may run."""
        self.clashes: dict[Candidate, set[Candidate]] = defaultdict(set)
        """Mutants that make a test fail together, and so share no pool."""
        self.put_off: dict[Candidate, set[int]] = {}
        """Many tests that a mutant has yet to meet. A run of the whole suite that is needed anyway may do for them."""
        self.is_quick = recording.total_seconds < QUICK_SUITE
        self._is_slow_to_start = bool(recording.slow_session_fixtures())

    def stage(self, candidates: Sequence[Candidate]) -> Trial:
        is_cold = any(self.guide.reach(candidate).is_cold for candidate in candidates)
        return stage(candidates, is_cold)

    def is_unreached(self, candidate: Candidate) -> bool:
        reach = self.guide.reach(candidate)
        return not reach.tests and not reach.at_import and not self._may_be_used_unseen(candidate)

    def _may_be_used_unseen(self, candidate: Candidate) -> bool:
        path = candidate.mutant.path
        return bool(self.recording.unseen_users(path)) or self.recording.is_used_unseen_in_collection(path)

    def is_inert(self, candidate: Candidate) -> bool:
        """It changed no value in the recorded run, so the suite would run just as it did."""
        return not self.is_run(candidate) and not self._may_be_used_unseen(candidate)

    def alone(self, worker: Worker, candidate: Candidate, hints: Iterable[int] = ()) -> Verdict | None:
        """None if the tests that reach it all pass, so that the whole suite has the last word."""
        if self.is_quick:
            return self.by_whole_suite(worker, candidate)
        if self.is_inert(candidate):
            return self.survivor(worker, candidate)
        queue, batches = self._scout(worker, candidate, self.guide.queue(candidate, hints))
        if not self._takes_over(_MUCH, queue[_LIKELY:]):
            return self.by_tests(worker, candidate, queue, batches)
        return self._by_some(worker, candidate, queue[:_LIKELY], queue[_LIKELY:], batches)

    def _by_some(
        self, worker: Worker, candidate: Candidate, now: list[int], later: list[int], batches: Sequence[int] = ()
    ) -> Verdict | None:
        verdict = self.by_tests(worker, candidate, now, batches)
        if verdict is None:
            self.put_off[candidate] = set(later)
        elif verdict.status == "inconclusive":
            return self.by_tests(worker, candidate, later) or verdict
        return verdict

    def _scout(self, worker: Worker, candidate: Candidate, queue: list[int]) -> tuple[list[int], Sequence[int]]:
        """The queue and its first batches. A cold trial collects all that it is given, and most die in the first test.

        For a function that also runs at import, a warm trial proves nothing. It is a cheap way to find a killer.
        """
        if not self.guide.reach(candidate).is_cold:
            return queue, ()
        if not (candidate.place.functions and len(queue) > 1 and self.guide.is_run_by_a_test(candidate)):
            return queue, (_LIKELY,) if self._is_slow_to_start else (1, _LIKELY - 1)
        outcome = worker.run(replace(stage([candidate], is_cold=False), tests=tuple(queue[:_LIKELY])))
        if killers := [failure.test for failure in outcome.failures[:1] if failure.test >= 0]:
            return list(dict.fromkeys([*killers, *queue])), (1, _LIKELY - 1)
        return queue, (_LIKELY,)

    def catch_up(self, worker: Worker, candidate: Candidate, tests: set[int]) -> Verdict | None:
        """Tries a mutant with some of the tests that were put off."""
        now = [test for test in self.guide.queue(candidate) if test in tests]
        return self._by_some(worker, candidate, now, sorted(self.put_off[candidate] - tests))

    def by_tests(
        self, worker: Worker, candidate: Candidate, queue: list[int], batches: Sequence[int] = ()
    ) -> Verdict | None:
        trial = self.stage([candidate])
        untried = self.untried.setdefault(candidate, set())
        doubt: Verdict | None = None
        sizes = iter(batches)
        while queue := [test for test in queue if test not in self.controls.excused]:
            batch = self._with_providers(queue[: next(sizes, None)])
            if trial.start == "cold" and len(batch) > _LIKELY and self._takes_over(_MOST, batch):
                return self.by_whole_suite(worker, candidate)
            outcome = worker.run(replace(trial, tests=batch))
            # What they left in the project has not met the tests after them.
            untried.update(batch if outcome.changed_project else outcome.lost)
            done = batch
            if outcome.ending != "passed":
                failed = outcome.failures[0].test
                done = batch[: batch.index(failed) + 1] if failed in batch else batch
                verdict = self.kills.confirm(worker, replace(trial, start=outcome.start, tests=done), outcome)
                if verdict and verdict.status in DETECTED:
                    self._learn(candidate, verdict)
                    return verdict
                if verdict is None:
                    untried.update([failed] if failed in batch else batch)
                elif verdict.status == "inconclusive":
                    doubt = verdict
            finished = set(done) if queue[0] in done else {*done, queue[0]}
            queue = [test for test in queue if test not in finished]
        return doubt

    def _with_providers(self, tests: list[int]) -> tuple[int, ...]:
        """A test that is known to need others gets them."""
        first = self.controls.known(tests[0])
        return tuple(dict.fromkeys([*((first and first.sequence) or ()), *tests]))

    def _takes_over(self, share: float, tests: Sequence[int]) -> bool:
        return self.recording.cost(tests) > share * self.recording.total_seconds

    def by_all_together(self, worker: Worker, candidate: Candidate, verdict: Verdict) -> Verdict:
        """Tests that each catch a mutant only sometimes may, between them, catch it every time."""
        if not verdict.wavers:
            return verdict
        sequence = tuple(test for test in self.guide.reach(candidate).tests if test not in self.controls.excused)
        return self.kills.by_any_of(worker, replace(self.stage([candidate]), tests=sequence)) or verdict

    def only_child_tests_pass(self, worker: Worker, candidates: Sequence[Candidate]) -> bool:
        """Code that nothing runs can still be read as text, but only by a process that a test starts."""
        paths = {candidate.mutant.path for candidate in candidates}
        if any(map(self.is_run, candidates)) or any(map(self.recording.is_used_unseen_in_collection, paths)):
            return False
        tests = tuple(sorted({test for path in paths for test in self.recording.unseen_users(path)}))
        outcome = worker.run(replace(self.stage(candidates), tests=tests))
        return outcome.ending == "passed" and not outcome.lost

    def is_run(self, candidate: Candidate) -> bool:
        """Whether it can make a difference in any process."""
        reach = self.guide.reach(candidate)
        return reach.changes_a_value or (bool(reach.tests or reach.at_import) and not is_harmless(candidate.node))

    def whole_suite(self, worker: Worker, candidates: Sequence[Candidate]) -> tuple[Trial, Outcome]:
        staged = self.stage(candidates)
        is_early = any(self.guide.reach(candidate).at_import for candidate in candidates)
        if is_early or any(map(self.recording.is_used_unseen_in_collection, staged.edits)):
            staged = replace(staged, start="cold")
        trial = self.controls.whole_suite(staged)
        return trial, worker.run(trial)

    def by_whole_suite(self, worker: Worker, candidate: Candidate, ran: tuple[Trial, Outcome] | None = None) -> Verdict:
        doubt: Verdict | None = None
        while True:
            trial, outcome = ran or self.whole_suite(worker, [candidate])
            ran = None
            if outcome.ending == "passed":
                return doubt or self.survivor(worker, candidate)
            failure = outcome.failures[0]
            if outcome.ending == "failed" and (verdict := self._by_one(worker, candidate, failure.test)):
                return verdict
            if not self.controls.vouch_for(worker, trial):
                continue
            if outcome.ending == "blocked":
                return Verdict("inconclusive", reason=failure.message)
            if failure.test in trial.excused:
                return Verdict("inconclusive", reason=self.controls.excused[failure.test])
            verdict = kill(outcome, None)
            if failure.test >= 0 and self.controls.of(worker, failure.test).by_chance:
                if failure.test not in self.controls.excused:
                    verdict = self.kills.unless_by_luck(worker, trial, outcome)
                if failure.test in self.controls.excused:
                    continue
            self._learn(candidate, verdict)
            return verdict

    def _by_one(self, worker: Worker, candidate: Candidate, test: int) -> Verdict | None:
        """A test that also fails apart from the suite spares a run of the suite without the mutant."""
        if test < 0 or not (sequence := self.controls.of(worker, test).sequence):
            return None
        verdict = self.kills.by_sequence(worker, replace(self.stage([candidate]), tests=sequence), has_failed=False)
        if verdict is None or verdict.status not in DETECTED:
            return None
        self._learn(candidate, verdict)
        return verdict

    def survivor(self, worker: Worker, candidate: Candidate) -> Verdict:
        """The suite has passed, apart from excused tests. Each of those that reach the mutant must pass once, too."""
        reach = self.guide.reach(candidate)
        for test, reason in list(self.controls.excused.items()):
            if test in reach.tests or test in reach.unseen:
                sequence = self.controls.of(worker, test).sequence
                trial = replace(self.stage([candidate]), tests=sequence)
                if not sequence or not any(worker.run(trial).ending == "passed" for _ in range(_CHANCES_TO_PASS)):
                    return Verdict("inconclusive", reason=reason)
        return Verdict("survived" if reach.tests or reach.unseen or reach.at_import else "no-coverage")

    def _learn(self, candidate: Candidate, verdict: Verdict) -> None:
        if (killer := self.recording.numbers.get(verdict.killer or "")) is not None:
            self.guide.learn(candidate, killer)
