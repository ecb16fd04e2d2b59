"""Follows each requirement id to its tests, and from those to what they ran, checked and caught."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from pytest_assertiva.checks.gaps import reach_of
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.mutants import Mutant
from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.evidence.requirements import LastRun, Quote, Requirement, Standing, Witness
from pytest_assertiva.evidence.run import Test, name_of
from pytest_assertiva.wording import brief

if TYPE_CHECKING:
    from pytest_assertiva.evidence.history import PastRun

_MARKER = re.compile(r"@?req(?:uirement)?[:=]\s*(\S.*)", re.IGNORECASE)
_IN_TITLE = re.compile(r"@req(?:uirement)?[:=]([\w.-]*\w)", re.IGNORECASE)
_WORST_FIRST: tuple[Standing, ...] = ("failing", "false-green", "not-run", "catching", "passing")
_MOST_CODE_LINES = 60


def requirements_of(suite: Suite, report: Report) -> list[Requirement]:
    marked: dict[str, dict[str, list[Test]]] = {}
    for test in report.tests:
        if test.markers or "@" in test.id:
            ids = [found[1].strip() for found in map(_MARKER.fullmatch, test.markers) if found]
            for name in {*ids, *_IN_TITLE.findall(test.name)}:
                marked.setdefault(name, {}).setdefault(test.name, []).append(test)
    if not marked:
        return []
    evidence = _Evidence(suite, report)
    requirements = []
    for name in sorted(marked, key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(20), name)):
        witnesses = [evidence.witness(tests) for tests in marked[name].values()]
        standing = min((witness.standing for witness in witnesses), key=_WORST_FIRST.index)
        requirements.append(Requirement(id=name, standing=standing, tests=witnesses))
    return requirements


class _Evidence:
    def __init__(self, suite: Suite, report: Report) -> None:
        self._suite = suite
        self._report = report
        self._cases = {case.name: case for case in (*suite.written, *suite.cases)}
        self._findings: dict[str | None, list[Finding]] = {}
        self._mutants: dict[str, list[Mutant]] = {}
        for finding in report.findings:
            if finding.waived is None:
                self._findings.setdefault(finding.test, []).append(finding)
        for mutant in report.mutation.mutants if report.mutation else ():
            for test in [mutant.killed_by] if mutant.killed_by else mutant.tests if mutant.status == "survived" else ():
                self._mutants.setdefault(test, []).append(mutant)

    def witness(self, tests: list[Test]) -> Witness:
        name = tests[0].name
        mutants = {mutant.id: mutant for test in tests for mutant in self._mutants.get(test.id, ())}.values()
        caught = [_change(m.path, m.line, m.original, m.replacement) for m in mutants if m.killed_by]
        for proof in (test.proof for test in tests):
            if proof and proof.verdict == "proven" and proof.path:
                caught.append(_change(proof.path, proof.line or 1, proof.original or "", proof.replacement or ""))
        findings = self._findings.get(name, [])
        return Witness(
            test=name,
            standing=_standing(tests, findings, bool(caught)),
            code=self._code(tests[0]),
            assertions=self._assertions(tests),
            reaches=list(self._reaches(tests)),
            caught=caught,
            missed=[_change(m.path, m.line, m.original, m.replacement) for m in mutants if not m.killed_by],
            findings=[finding.rule for finding in findings],
            last_run=self._last_run(tests),
        )

    def _code(self, test: Test) -> Quote | None:
        case = self._cases.get(test.name)
        if function := case.function if case else self._suite.function_of(test):
            lines = self._suite.store.lines(test.path)[function.line - 1 : function.end_line]
            return Quote(path=test.path, line=function.line, text="\n".join(lines[:_MOST_CODE_LINES]))
        return None

    def _assertions(self, tests: list[Test]) -> list[Quote]:
        attempts = [attempt for test in tests for attempt in test.attempts]
        places = {(seen.path, seen.line) for attempt in attempts for seen in attempt.assertions}
        if not any(attempt.observed for attempt in attempts) and (case := self._cases.get(tests[0].name)):
            places = {(case.path, check.line) for check in case.function.checks}
        lines = self._suite.store.lines
        return [Quote(path=p, line=n, text="".join(lines(p)[n - 1 : n]).strip()) for p, n in sorted(places)]

    def _reaches(self, tests: list[Test]) -> Iterator[Quote]:
        for path, lines in sorted(reach_of(tests).items()):
            if (file := self._suite.run.files.get(path)) and file.role == "source":
                entered = (routine for routine in self._suite.routines.of(path) if lines >> routine.body_line & 1)
                yield from (Quote(path=path, line=routine.line, text=routine.name) for routine in entered)

    def _last_run(self, tests: list[Test]) -> LastRun | None:
        report = self._report
        if outcomes := [test.outcome for test in tests if test.outcome != "not-run"]:
            outcome = min(outcomes, key=["failed", "error", "xfailed", "xpassed", "skipped", "passed"].index)
            commit = report.revision.commit if report.revision else None
            return LastRun(started=report.started, outcome=outcome, commit=commit)
        for run, passed, failed in self._past:
            if tests[0].name in passed or tests[0].name in failed:
                return LastRun(
                    started=datetime.fromtimestamp(run.started, UTC).isoformat(timespec="seconds"),
                    outcome="failed" if tests[0].name in failed else "passed",
                    commit=run.revision or None,
                    earlier=True,
                )
        return None

    @cached_property
    def _past(self) -> list[tuple[PastRun, set[str], set[str]]]:
        """Earlier runs, newest first, each with the names that passed and failed."""
        from pytest_assertiva.evidence.history import History

        return [
            (run, {name_of(test) for test in run.passed}, {name_of(test) for test in run.failed.keys() - run.passed})
            for run in History(self._suite.root).runs
        ]


def _change(path: str, line: int, original: str, replacement: str) -> Quote:
    before, after = brief(original), brief(replacement)
    return Quote(path=path, line=line, text=f"{before} → {after}")


def _standing(tests: list[Test], findings: list[Finding], has_caught: bool) -> Standing:
    outcomes = {test.outcome for test in tests}
    if outcomes & {"failed", "error", "xfailed"}:
        return "failing"
    if outcomes - {"passed", "xpassed"}:
        return "not-run"
    if any(finding.level == "false-green" for finding in findings):
        return "false-green"
    return "catching" if has_caught else "passing"
