"""Mutation testing without a tool: each edit is written to the copy, and the project's own tests are run on it."""

import time
from pathlib import PurePosixPath

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import DETECTED, MISSED, Mutant, Status
from pytest_assertiva.mutation.advice import missing_test_for
from pytest_assertiva.mutation.foreign.assignment import Assignment
from pytest_assertiva.mutation.foreign.operators import Candidate, candidates
from pytest_assertiva.mutation.foreign.targets import Target
from pytest_assertiva.mutation.foreign.trial import Result, Trial
from pytest_assertiva.source.parsers import language_of
from pytest_assertiva.wording import say

_GRACE = 5.0
_SLOWDOWN = 3
_KILLS_BETWEEN_CONTROLS = 20
_STATUSES: dict[str, Status] = {
    "passed": "survived",
    "failed": "killed",
    "stopped": "timeout",
    "unclear": "inconclusive",
}
_NO_PROGRAM = b"\n#error no program\n)]}\n"


class _OutOfTime(Exception):
    pass


def run(assignment: Assignment) -> None:
    work = [(target, candidate) for target in assignment.targets for candidate in _chosen(assignment, target)]
    if not work:
        return
    session = _Session(assignment, work)
    reason = None
    try:
        session.decide()
    except _OutOfTime:
        reason = say("The time budget ran out. Raise `budget`, or name less code.")
    except KeyboardInterrupt:
        reason = say("The run was interrupted: {reason}", reason="KeyboardInterrupt")
        raise Refusal(reason) from None
    finally:
        unviable = {mutant.id for mutant in assignment.unviable}
        assignment.mutants += [mutant for _, (mutant, _) in work if mutant.id not in unviable]
        for mutant in assignment.mutants:
            if mutant.status == "not-run":
                mutant.reason = reason
            elif mutant.status in MISSED:
                mutant.missing = missing_test_for(mutant)


def _chosen(assignment: Assignment, target: Target) -> list[Candidate]:
    if language_of(target.path) == "kotlin":
        assignment.notes.append(say("Kotlin is mutated only by PIT, so `{path}` was left out.", path=target.path))
        return []
    try:
        return [found for found in candidates(target, assignment.settings) if assignment.is_chosen(found.mutant)]
    except ValueError as error:
        assignment.notes.append(say("`{path}` was left out: {reason}.", path=target.path, reason=error))
        return []


class _Session:
    """A kill stands once the tests have passed again without a mutant. A survivor has met the whole suite."""

    def __init__(self, assignment: Assignment, work: list[tuple[Target, Candidate]]) -> None:
        self._assignment = assignment
        self._work = work
        self._trial = Trial(assignment)
        self._usual = 0.0
        self._unconfirmed: list[tuple[Target, Candidate]] = []
        self._test_files = {test.id.partition("::")[0] for test in assignment.baseline.tests if "::" in test.id}
        self._likely_killer: dict[str, str] = {}
        self._is_shortcut: dict[str, bool] = {}

    def decide(self) -> None:
        first = self._control(self._work[0][0])
        if first.kind != "passed":
            told = first.reason or say("{test} fails.", test=first.killer)
            raise Refusal(say("The tests do not pass a second time without a mutant. {reason}", reason=told))
        try:
            for done, (target, candidate) in enumerate(self._work):
                self._assignment.progress(done, len(self._work))
                self._try(target, candidate)
                if len(self._unconfirmed) >= _KILLS_BETWEEN_CONTROLS:
                    self._confirm()
            for target in self._assignment.targets:
                self._mark_unreached(target)
        except _OutOfTime:
            self._assignment.deadline = None
            self._confirm()
            raise
        self._confirm()

    def _run(self, edit: dict[str, bytes], files: list[str] | None = None, limited: bool = True) -> Result:
        deadline = self._assignment.deadline
        if deadline and time.monotonic() > deadline:
            raise _OutOfTime
        # A build that goes by content does less for a control than for a mutant. The baseline's time allows for it.
        limit = _GRACE + self._assignment.baseline.duration + _SLOWDOWN * self._usual
        return self._trial.run(edit, limit if limited else None, files)

    def _control(self, target: Target, files: list[str] | None = None) -> Result:
        """The file is written anew, so that it is compiled again as for a mutant."""
        result = self._run({target.path: target.text.encode(target.source.encoding)}, files, limited=False)
        if files is None and result.kind == "passed":
            self._usual = result.seconds
        return result

    def _try(self, target: Target, candidate: Candidate) -> None:
        mutant, source = candidate.mutant, target.source
        edit = {target.path: source.edited([candidate.edit]).encode(source.encoding)}
        shortcut = self._shortcut(target)
        result = self._run(edit, [shortcut]) if shortcut else None
        if result is None or result.kind in ("passed", "unclear"):
            result = self._run(edit)
        if result.kind == "stopped":
            # The machine may only have become busier.
            usual = self._usual
            if self._control(target).kind == "passed" and self._usual > 1.5 * usual + 1:
                result = self._run(edit)
        mutant.killed_by, mutant.reason = result.killer, result.reason
        if result.kind == "unbuilt":
            mutant.status = "inconclusive"
            self._assignment.unviable.append(mutant)
            return
        mutant.status = _STATUSES[result.kind]
        if mutant.status in DETECTED:
            self._unconfirmed.append((target, candidate))
        if result.killer and (file := result.killer.partition("::")[0]) in self._test_files:
            self._likely_killer[target.path] = file

    def _shortcut(self, target: Target) -> str | None:
        """The test file to try first, if it passes by itself in much less time than the suite."""
        if len(self._test_files) < 2:
            return None
        if target.path not in self._likely_killer:
            stem = PurePosixPath(target.path).stem.lower()
            namesakes = (file for file in self._test_files if stem in PurePosixPath(file).name.lower())
            self._likely_killer[target.path] = min(namesakes, key=lambda file: (len(file), file), default="")
        file = self._likely_killer[target.path]
        if file and file not in self._is_shortcut:
            if not self._is_shortcut:
                # The first run also built everything.
                self._control(target)
            alone = self._control(target, [file])
            self._is_shortcut[file] = alone.kind == "passed" and alone.seconds < 0.6 * self._usual
        return file if self._is_shortcut.get(file) else None

    def _confirm(self) -> None:
        """If the tests now fail without a mutant, each of the latest kills is tried again between clean runs."""
        kills, self._unconfirmed = self._unconfirmed, []
        deadline, self._assignment.deadline = self._assignment.deadline, None
        for target, candidate in kills if kills and self._control(kills[-1][0]).kind != "passed" else ():
            self._trial.start_afresh()
            if self._control(target).kind == "passed":
                self._try(target, candidate)
                self._trial.start_afresh()
                if self._control(target).kind == "passed":
                    continue
            mutant = candidate.mutant
            mutant.status, mutant.killed_by = "inconclusive", None
            mutant.reason = say("The tests also failed without a mutant, so their failure proves nothing.")
        self._unconfirmed, self._assignment.deadline = [], deadline

    def _mark_unreached(self, target: Target) -> None:
        """Tells survivors that no test runs from those that no test checks."""
        mutants = [candidate.mutant for own, candidate in self._work if own is target]
        measured = next((file for file in self._assignment.baseline.coverage if file.path == target.path), None)
        unreached: list[Mutant] = [m for m in mutants if measured and m.line in measured.missing]
        if mutants and all(mutant.status == "survived" for mutant in mutants):
            broken = {target.path: _NO_PROGRAM + target.text.encode() + _NO_PROGRAM}
            if self._run(broken).kind == "passed":
                unreached = mutants
                self._assignment.notes.append(
                    say("The tests neither build nor load `{path}`: they pass whatever it holds.", path=target.path)
                )
        for mutant in unreached:
            mutant.status = "no-coverage" if mutant.status == "survived" else mutant.status
