"""Mutation testing without a tool: each edit is written to the copy, and the project's own tests are run on it."""

import contextlib
import os
import threading
import time
from collections import deque
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from itertools import groupby
from pathlib import PurePosixPath

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import DETECTED, MISSED, Mutant, Status
from pytest_assertiva.mutation.advice import missing_test_for
from pytest_assertiva.mutation.foreign.assignment import Assignment
from pytest_assertiva.mutation.foreign.operators import Candidate, candidates
from pytest_assertiva.mutation.foreign.targets import Target
from pytest_assertiva.mutation.foreign.trial import Result, Trial
from pytest_assertiva.settings import Settings
from pytest_assertiva.source.parsers import language_of
from pytest_assertiva.wording import say
from pytest_assertiva.workspace import janitor
from pytest_assertiva.workspace.lab import ProjectCopy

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


class _Stopped(Exception):
    """The command was interrupted, or another worker failed."""


def run(assignment: Assignment) -> None:
    work: list[tuple[Target, Candidate]] = []
    left_out = []
    for target in assignment.targets:
        try:
            work += [(target, found) for found in _chosen(assignment, target)]
        except ValueError as error:
            left_out.append(say("`{path}` was left out: {reason}.", path=target.path, reason=error))
    reason = say("The time budget ran out. Raise `budget`, or name less code.")
    try:
        _share(assignment, work)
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
    if left_out:
        raise Refusal(left_out[0])


def finds_none(target: Target, settings: Settings) -> bool:
    """False for a file that would be left out, which `run` explains."""
    with contextlib.suppress(ValueError):
        return language_of(target.path) != "kotlin" and not candidates(target, settings)
    return False


def _chosen(assignment: Assignment, target: Target) -> list[Candidate]:
    if language_of(target.path) == "kotlin":
        raise ValueError(say("Kotlin is mutated only by PIT, under Maven"))
    return [found for found in candidates(target, assignment.settings) if assignment.is_chosen(found.mutant)]


def _share(assignment: Assignment, work: list[tuple[Target, Candidate]]) -> None:
    """Nothing shows whether these tests share a port or a file, so they run side by side only if the user says so."""
    settings, pending, stop = assignment.settings, deque(work), threading.Event()
    count = min(len(work), (settings.workers or os.cpu_count() or 1) if settings.parallel else 1)
    copies = [assignment.copy, *(assignment.copy.lab.copy() for _ in range(count - 1))][:count]
    sessions = [_Session(assignment, copy, pending, stop) for copy in copies]
    with ThreadPoolExecutor(count or 1) as pool:
        try:
            futures = [pool.submit(session.decide) for session in sessions]
            while (waited := wait(futures, 0.2, FIRST_EXCEPTION)).not_done and not any(
                f.exception() for f in waited.done
            ):
                assignment.progress(sum(mutant.status != "not-run" for _, (mutant, _) in work), len(work))
            for future in waited.done:
                future.result()
        except BaseException:
            stop.set()
            for copy in copies:
                janitor.stop_marked(str(copy.root.parent))
            raise
    for target, own in groupby(work, lambda task: task[0]):
        sessions[0].mark_unreached(target, [mutant for _, (mutant, _) in own])


class _Session:
    """A kill stands once the tests have passed again without a mutant. A survivor has met the whole suite."""

    def __init__(
        self, assignment: Assignment, copy: ProjectCopy, pending: deque[tuple[Target, Candidate]], stop: threading.Event
    ) -> None:
        self._assignment = assignment
        self._pending = pending
        self._stop = stop
        self._is_new_copy = copy is not assignment.copy
        self._trial = Trial(assignment, copy)
        self._usual = 0.0
        self._unconfirmed: list[tuple[Target, Candidate]] = []
        self._test_files = {test.id.partition("::")[0] for test in assignment.baseline.tests if "::" in test.id}
        self._likely_killer: dict[str, str] = {}
        self._is_shortcut: dict[str, bool] = {}

    def decide(self) -> None:
        target = self._assignment.targets[0]
        first = self._control(target)
        if first.kind == "passed" and self._is_new_copy:
            first = self._control(target)
        if first.kind != "passed":
            self._trial.start_afresh()
            first = self._control(target)
        if first.kind != "passed":
            told = first.reason or say("{test} fails.", test=first.killer)
            raise Refusal(say("The tests do not pass a second time without a mutant. {reason}", reason=told))
        try:
            while not self._is_late() and (task := self._next()):
                self._try(*task)
                if len(self._unconfirmed) >= _KILLS_BETWEEN_CONTROLS:
                    self._confirm()
            self._confirm()
        finally:
            for _, (mutant, _) in self._unconfirmed:
                mutant.status, mutant.killed_by = "not-run", None

    def _next(self) -> tuple[Target, Candidate] | None:
        with contextlib.suppress(IndexError):
            return self._pending.popleft()
        return None

    def _is_late(self) -> bool:
        deadline = self._assignment.deadline
        return deadline is not None and time.monotonic() > deadline

    def _run(self, edit: dict[str, bytes], files: list[str] | None = None, limited: bool = True) -> Result:
        # A build that goes by content does less for a control than for a mutant. The baseline's time allows for it.
        limit = _GRACE + self._assignment.baseline.duration + _SLOWDOWN * self._usual
        result = None if self._stop.is_set() else self._trial.run(edit, limit if limited else None, files)
        if result is None or self._stop.is_set():
            raise _Stopped
        return result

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
            alone = self._control(target, [file])
            self._is_shortcut[file] = alone.kind == "passed" and alone.seconds < 0.6 * self._usual
        return file if self._is_shortcut.get(file) else None

    def _confirm(self) -> None:
        """If the tests now fail without a mutant, each of the latest kills is tried again between clean runs."""
        kills = list(self._unconfirmed)
        for target, candidate in kills if kills and self._control(kills[-1][0]).kind != "passed" else ():
            self._trial.start_afresh()
            if self._control(target).kind == "passed":
                self._try(target, candidate)
                if self._control(target).kind == "passed":
                    continue
            mutant = candidate.mutant
            mutant.status, mutant.killed_by = "inconclusive", None
            mutant.reason = say("The tests also failed without a mutant, so their failure proves nothing.")
        self._unconfirmed = []

    def mark_unreached(self, target: Target, mutants: list[Mutant]) -> None:
        """Tells survivors that no test runs from those that no test checks."""
        measured = next((file for file in self._assignment.baseline.coverage if file.path == target.path), None)
        unreached = [m for m in mutants if measured and m.line in measured.missing]
        if not self._is_late() and all(mutant.status == "survived" for mutant in mutants):
            broken = {target.path: _NO_PROGRAM + target.text.encode() + _NO_PROGRAM}
            if self._run(broken).kind == "passed":
                unreached = mutants
                self._assignment.notes.append(
                    say("The tests neither build nor load `{path}`: they pass whatever it holds.", path=target.path)
                )
        for mutant in unreached:
            mutant.status = "no-coverage" if mutant.status == "survived" else mutant.status
