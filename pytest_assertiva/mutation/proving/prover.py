"""Runs each break once, for all the tests that want it next."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

from pytest_assertiva.evidence.run import Proof
from pytest_assertiva.mutation.catalog import Candidate
from pytest_assertiva.mutation.crew import Crew
from pytest_assertiva.mutation.judge import Judge
from pytest_assertiva.mutation.proving.breaks import Breaks
from pytest_assertiva.mutation.trials import Failure, Outcome, Start, Trial, Worker

BREAKS_A_TEST = 40
BREAKS_A_SUSPECT = 600
_SECONDS_A_TEST = 20
_REPEATS_AGAINST_LUCK = 3


@dataclass(eq=False)
class Inquiry:
    test: int
    breaks: Iterator[Candidate]
    allowance: int
    proof: Proof = field(default_factory=lambda: Proof(verdict="not-run"))
    unnoticed: int = 0
    """Breaks with which it passed."""
    company: tuple[int, ...] = ()
    """Tests without which it fails."""
    is_open: bool = True


class Prover:
    def __init__(self, judge: Judge, breaks: Breaks, suspects: Collection[str]) -> None:
        self._judge = judge
        self._breaks = breaks
        recording = self._recording = judge.recording
        self._failing_clean: dict[tuple[Start, tuple[int, ...]], set[int]] = {}
        self.inquiries = [
            Inquiry(number, breaks.for_test(number), self._allowance(number, test.name in suspects))
            for number, test in enumerate(recording.tests)
            if test.outcome == "passed" and not test.flaky
        ]

    def _allowance(self, test: int, is_suspect: bool) -> int:
        affordable = max(3, int(_SECONDS_A_TEST / self._recording.seconds[test]))
        return min(affordable, BREAKS_A_SUSPECT if is_suspect else BREAKS_A_TEST)

    def run(self, crew: Crew, progress: Callable[[int, int], None]) -> None:
        def tick() -> None:
            progress(sum(not inquiry.is_open for inquiry in self.inquiries), len(self.inquiries))

        while crew.size and (wanted := self._next_breaks()):
            crew.share(wanted.items(), lambda worker, task: self._try(worker, *task), tick)

    def _next_breaks(self) -> dict[Candidate, list[Inquiry]]:
        wanted: dict[Candidate, list[Inquiry]] = defaultdict(list)
        for inquiry in self.inquiries:
            if inquiry.is_open:
                candidate = next(inquiry.breaks, None)
                inquiry.proof.exhausted = candidate is None and self._runs_only_breakable_code(inquiry.test)
                if candidate and inquiry.proof.tried < inquiry.allowance:
                    wanted[candidate].append(inquiry)
                else:
                    inquiry.is_open = False
                    if inquiry.proof.verdict == "not-run":
                        inquiry.proof.verdict = "unproven"
        return wanted

    def _runs_only_breakable_code(self, test: int) -> bool:
        is_seen = not self._recording.touches_the_world(test)
        return is_seen and not any(self._recording.marks(test, path).ran for path in self._breaks.unbreakable)

    def _try(self, worker: Worker, candidate: Candidate, inquiries: list[Inquiry]) -> None:
        """`inquiries` shrinks, so that another worker can go on if this one is lost."""
        while inquiries:
            tests = tuple(sorted({test for inquiry in inquiries for test in (*inquiry.company, inquiry.test)}))
            trial = replace(self._judge.stage([candidate]), tests=tests, keep_going=True)
            outcome = worker.run(trial)
            failures = {failure.test: failure for failure in reversed(outcome.failures)}
            stopped_at = outcome.failures[-1].test if outcome.failures and not outcome.is_finished else max(tests)
            fails_anyway = self._fail_without_a_break(worker, outcome.start, tests) if failures else set()
            for inquiry in list(inquiries):
                if inquiry.test in fails_anyway:
                    if self._find_company(worker, inquiry):
                        continue
                elif inquiry.test > stopped_at >= 0 and stopped_at not in inquiry.company:
                    continue
                elif inquiry.test > stopped_at or inquiry.test in outcome.lost:
                    inquiry.proof.tried += 1  # The break kept it from running.
                else:
                    self._conclude(worker, inquiry, candidate, trial, failures.get(inquiry.test))
                inquiries.remove(inquiry)

    def _fail_without_a_break(self, worker: Worker, start: Start, tests: tuple[int, ...]) -> set[int]:
        if (start, tests) not in self._failing_clean:
            outcome = worker.run(Trial(start, tests, keep_going=True))
            failed = {*outcome.lost, *(failure.test for failure in outcome.failures)}
            self._failing_clean[start, tests] = set(tests) if min(failed, default=0) < 0 else failed
        return self._failing_clean[start, tests]

    def _find_company(self, worker: Worker, inquiry: Inquiry) -> bool:
        """False if the test cannot be judged apart from the whole suite."""
        sequence = self._judge.controls.of(worker, inquiry.test).sequence
        if inquiry.company or not sequence or inquiry.test in self._judge.controls.excused:
            inquiry.proof, inquiry.is_open = Proof(verdict="not-run"), False
        inquiry.company = sequence or ()
        return inquiry.is_open

    def _conclude(
        self, worker: Worker, inquiry: Inquiry, candidate: Candidate, trial: Trial, failure: Failure | None
    ) -> None:
        proof, mutant = inquiry.proof, candidate.mutant
        proof.tried += 1
        if failure is None:
            inquiry.unnoticed += 1
            return
        if self._is_own_check(failure):
            if not self._is_repeatable(worker, inquiry, trial):
                return
            proof.verdict, inquiry.is_open = "proven", False
        elif proof.verdict == "crash-only":
            return
        else:
            proof.verdict = "crash-only"
        proof.path, proof.line = mutant.path, mutant.line
        proof.original, proof.replacement = mutant.original, mutant.replacement

    def _is_own_check(self, failure: Failure) -> bool:
        """An `assert` in the code under test is a crash like any other."""
        file = self._recording.run.files.get(failure.checked_in or "")
        return failure.checked_in is not None and (file is None or file.role != "source")

    def _is_repeatable(self, worker: Worker, inquiry: Inquiry, trial: Trial) -> bool:
        if not self._recording.touches_the_world(inquiry.test):
            return True

        def fails(outcome: Outcome) -> bool:
            return any(failure.test == inquiry.test for failure in outcome.failures)

        alone = replace(trial, tests=inquiry.company or (inquiry.test,))
        repeats = self._judge.controls.affordable((inquiry.test,), _REPEATS_AGAINST_LUCK)
        return all(fails(worker.run(alone)) for _ in range(repeats))
