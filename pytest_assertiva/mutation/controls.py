"""Runs without a mutant. A failure counts against a mutant only where the same run passes without it."""

import threading
from dataclasses import dataclass, replace

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.lines import mask_of
from pytest_assertiva.mutation.recording import Recording
from pytest_assertiva.mutation.trials import STARTS, Start, Trial, Worker
from pytest_assertiva.wording import say

Sequence = tuple[int, ...]
# Ever closer to the user's own run: the start, and the caution of `Trial`.
_WAYS_TO_RUN: tuple[tuple[Start, int], ...] = (("warm", 0), ("cold", 0), ("fresh", 1), ("fresh", 2))
_MOST_PROVIDERS = 6
_SECONDS_FOR_A_DOUBT = 1.5


@dataclass(frozen=True, slots=True)
class Control:
    sequence: Sequence | None
    """The shortest run that ends in the test and stands for the whole suite. None if only the whole suite does."""
    by_chance: bool
    """It reads the clock, draws random numbers, or depends on another thread or process."""
    may_read_the_clock: bool


class Controls:
    def __init__(self, recording: Recording) -> None:
        self.excused: dict[int, str] = {
            number: self._flaky(test.id) for number, test in enumerate(recording.tests) if test.flaky
        }
        self.notes: list[str] = []
        self._recording = recording
        self._controls: dict[int, Control] = {}
        self._passes: dict[tuple[Start, Sequence], bool] = {}
        self._green_suites: set[Start] = set()
        self._doubted: set[int] = set()
        self._way = 0
        self._lock = threading.Lock()

    @staticmethod
    def _flaky(name: str) -> str:
        return say("{test} is flaky, so its failures prove nothing.", test=name)

    def known(self, test: int) -> Control | None:
        return self._controls.get(test)

    def of(self, worker: Worker, test: int) -> Control:
        if test not in self._controls:
            self._controls[test] = self._study(worker, test)
        return self._controls[test]

    def _study(self, worker: Worker, test: int) -> Control:
        recording = self._recording
        outcome = worker.run(Trial("prepared", (test,), witness=True))
        seen = outcome.witness or {"lines": {}, "by_chance": True, "gave_up": True}
        passed = outcome.ending == "passed" and not outcome.lost
        if passed:
            self._passes[outcome.start, (test,)] = True
        by_chance = seen["by_chance"] or recording.touches_the_world(test)
        may_read_the_clock = seen["gave_up"] or seen["reads_the_clock"]
        providers = self._providers(test, seen["lines"])
        same_file = (earlier for earlier in range(test) if recording.files[earlier] == recording.files[test])
        sequences = [(*providers, test)] if len(providers) <= _MOST_PROVIDERS else []
        openers = [first for first in recording.first_in_each_file if first < test]
        for earlier in ([*same_file], openers[:1], openers):
            sequences.append((*sorted({*providers, *earlier}), test))
        for sequence in dict.fromkeys(sequences):
            if self.passes(worker, outcome.start, sequence):
                if by_chance or seen["gave_up"]:
                    self._repeat(worker, sequence, 8 if by_chance else 1)
                return Control(sequence, by_chance or seen["gave_up"], may_read_the_clock)
            if by_chance and any(
                self._is_green(worker, Trial("prepared", sequence)) for _ in range(self.affordable(sequence, 4))
            ):
                self.excused[test] = self._flaky(recording.names[test])
                return Control(sequence, by_chance, may_read_the_clock)
        return Control(None, by_chance, may_read_the_clock)

    def _providers(self, test: int, lines: dict[str, list[int]]) -> list[int]:
        """Alone, a test may fill a cache or set up a fixture. These are the tests that did it first in the suite."""
        recording = self._recording
        providers = set()
        for path, ran in lines.items():
            if (file := recording.run.files.get(path)) and file.role == "source":
                extra = mask_of(ran) & ~recording.marks(test, path).ran & ~recording.outside_tests(path)
                for marks, tests in recording.alike(path).items():
                    if marks.ran & extra and tests[0] < test:
                        providers.add(tests[0])
                        extra &= ~marks.ran
        return sorted(providers)

    def passes(self, worker: Worker, start: Start, sequence: Sequence) -> bool:
        if (start, sequence) not in self._passes:
            self._passes[start, sequence] = self._is_green(worker, Trial(start, sequence))
        return self._passes[start, sequence]

    def _is_green(self, worker: Worker, trial: Trial) -> bool:
        outcome = worker.run(trial)
        return outcome.ending == "passed" and not outcome.lost

    def affordable(self, sequence: Sequence, wanted: int) -> int:
        """Slow tests are repeated less."""
        return min(wanted, max(1 + wanted // 8, int(wanted / 4 / self._recording.cost(sequence))))

    def _repeat(self, worker: Worker, sequence: Sequence, times: int) -> None:
        if not all(
            self._is_green(worker, Trial("prepared", sequence)) for _ in range(self.affordable(sequence, times))
        ):
            self.excused[sequence[-1]] = self._flaky(self._recording.names[sequence[-1]])

    def still_passes(self, worker: Worker, test: int) -> bool:
        """A paused process grows old. A test may compare the clock with a time that was noted before the pause."""
        control = self.of(worker, test)
        if control.sequence and control.may_read_the_clock:
            self._repeat(worker, control.sequence, 1)
        return test not in self.excused

    def doubt(self, worker: Worker, test: int) -> None:
        """The test both failed and passed with one mutant. Look harder for flakiness of its own."""
        if test not in self._doubted and (sequence := self.of(worker, test).sequence):
            self._doubted.add(test)
            self._repeat(worker, sequence, min(48, int(_SECONDS_FOR_A_DOUBT / self._recording.cost(sequence)) + 1))

    def whole_suite(self, trial: Trial) -> Trial:
        """A trial of the whole suite, started in the fastest way that is not known to be red."""
        start, caution = _WAYS_TO_RUN[self._way]
        slower = max(start, trial.start, key=STARTS.index)
        return replace(trial, start=slower, tests=None, caution=caution, excused=tuple(sorted(self.excused)))

    def vouch_for(self, worker: Worker, trial: Trial) -> bool:
        """Whether the whole suite passes as this trial ran it. If not, `whole_suite` has learned a better way."""
        with self._lock:
            if self.whole_suite(trial) != trial:
                return False
            clean = replace(trial, edits={}, swaps=[])
            if trial.start in self._green_suites:
                return True
            outcome = worker.run(clean)
            if outcome.ending == "passed":
                self._green_suites.add(trial.start)
                return True
            self._mend(worker, clean, *outcome.failures[0][:3])
            return False

    def _mend(self, worker: Worker, clean: Trial, test: int, name: str, message: str) -> None:
        def fails_there(trial: Trial) -> bool:
            return [failure.name for failure in worker.run(trial).failures[:1]] == [name]

        if test >= 0 and test not in self.excused:
            tries = 6 if self.of(worker, test).by_chance else 1
            if test in self.excused or not all(fails_there(clean) for _ in range(tries)):
                self.excused[test] = self._flaky(name)
                return
        for way in range(self._way + 1, len(_WAYS_TO_RUN)):
            start, caution = _WAYS_TO_RUN[way]
            if not fails_there(replace(clean, start=start, caution=caution)):
                self._way = way
                self._green_suites.clear()
                if caution == 2:
                    self.notes.append(say("{test} starts a process that writes outside the project.", test=name))
                return
        if test < 0 or test in self.excused:
            raise Refusal(
                f"The suite passes here but not in a copy of the project: {name}: {message} "
                "Look for something that depends on the project's own path."
            )
        self.excused[test] = say("{test} fails in a copy of the project, with no mutant.", test=name)
