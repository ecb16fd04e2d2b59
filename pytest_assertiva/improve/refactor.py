"""`audit --refactor`: would the tests notice a mistake in this code, and let a right change through?"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pytest_assertiva.audit import breaking
from pytest_assertiva.audit.state import Audit
from pytest_assertiva.evidence.mutants import DETECTED, MISSED, Mutant
from pytest_assertiva.evidence.readiness import FunctionReadiness, Readiness, Refactor
from pytest_assertiva.evidence.run import RED, Test
from pytest_assertiva.evidence.sections import Cell, Headline, NextStep, Paragraph, Section, Table, Tone
from pytest_assertiva.improve.measuring import green_cases, time_limit
from pytest_assertiva.improve.outcomes import no_longer_passing
from pytest_assertiva.selection.stability import Past
from pytest_assertiva.verify.outline import Outline, Unit
from pytest_assertiva.wording import say, some
from pytest_assertiva.workspace.lab import Request

_LEAST_SHARE_CAUGHT = 0.6
_MOST_SHOWN = 200
_TONES: dict[Readiness, Tone] = {"READY": "good", "READY_WITH_GAPS": "warn", "NOT_READY": "bad", "UNKNOWN": "unknown"}


@dataclass
class _Piece:
    """A function, or what a file has outside its functions."""

    outline: Outline
    unit: Unit | None
    mutants: list[Mutant] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    """Those that reach it. If the runner does not say, those that killed one of its mutants."""
    lines_run: int = 0
    lines_missed: list[int] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.outline.path}::{'.'.join(self.unit.key)}" if self.unit else self.outline.path


def aim(audit: Audit) -> None:
    """Before the run: the target's mutants are part of the answer."""
    audit.options.mutate = [*(audit.options.mutate or ()), audit.options.refactor]


def rerun(audit: Audit) -> None:
    """After the mutants: runs the tests that reach the target twice more, and marks those that waver."""
    assert audit.execution
    tests = {test.id: test for piece in _pieces(audit) for test in piece.tests if test.outcome == "passed"}
    past = Past(audit.root)
    unsteady = {name for name, test in tests.items() if test.flaky or past.stability(name).verdict == "flaky"}
    for seed in (1, 2) if tests else ():
        audit.copy.restore()
        again = audit.copy.run(Request(seed=seed, timeout=time_limit(audit.copy, audit.execution), record=False)).run
        fallen = no_longer_passing(audit.report.tests, again.tests)
        unsteady |= tests.keys() & {test.id for test in (*fallen, *(test for test in again.tests if test.flaky))}
    audit.report.refactor = Refactor(target=audit.options.refactor, readiness="UNKNOWN", unsteady=sorted(unsteady))


def conclude(audit: Audit) -> None:
    """At the end, when the false greens are known."""
    report = audit.report
    result = report.refactor = report.refactor or Refactor(target=audit.options.refactor, readiness="UNKNOWN")
    pieces = _pieces(audit)
    judge = _Judge(audit, pieces, set(result.unsteady))
    result.functions = [judge.piece(piece) for piece in pieces]
    result.readiness = judge.verdict(pieces, [gap for function in result.functions for gap in function.gaps])
    gravest_first = sorted(result.functions, key=lambda function: function.readiness != "NOT_READY")
    result.gaps = [*judge.obstacles, *(gap for function in gravest_first for gap in function.gaps)]
    tone = _TONES[result.readiness]
    text = say("Safe to refactor `{target}`? {readiness}", target=result.target, readiness=result.readiness)
    if not report.changed_files:
        report.headline = Headline(text=text, tone=tone)
    if result.gaps:
        command = f"assertiva improve --mutate {result.target}" if not judge.obstacles else ""
        report.next_step = NextStep(text=result.gaps[0], command=command)
    rows: list[list[str | Cell]] = [
        [
            f"`{f.name}`",
            Cell(text=f.readiness, tone=_TONES[f.readiness]),
            str(f.tests),
            str(f.proven_tests),
            f"{f.mutants_caught}/{f.mutants}",
        ]
        for f in gravest_first[:_MOST_SHOWN]
    ]
    columns = [say("Function"), say("Readiness"), say("Tests"), say("Proven tests"), say("Mutants caught")]
    sections = [Section(title=say("Each function"), blocks=[Table(columns=columns, rows=rows)], folded=len(rows) > 8)]
    if result.gaps:
        gaps = [Paragraph(text=gap) for gap in result.gaps[:_MOST_SHOWN]]
        summary = say("Closing these would change the answer: {count}.", count=len(result.gaps))
        sections.append(Section(title=say("Gaps"), summary=summary, tone=tone, blocks=[*gaps]))
    report.sections[:0] = sections


def _pieces(audit: Audit) -> list[_Piece]:
    report, asked = audit.report, audit.options.mutate
    audit.options.mutate = [audit.options.refactor]
    try:
        targets = breaking.files_to_mutate(audit)
    finally:
        audit.options.mutate = asked
    coverage = {file.path: file for file in report.coverage.files} if report.coverage else {}
    by_id = {test.id: test for test in report.tests}
    pieces = []
    for path, _, name in (target.partition("::") for target in targets):
        outline = Outline.of(path, (audit.root / path).read_bytes())
        own = [m for m in (report.mutation.mutants if report.mutation else ()) if m.path == path]
        reach = [(test, int(a.reach[path], 16)) for test in report.tests for a in test.attempts if path in a.reach]
        units = [unit for unit in outline.units if not name or f".{name}." in f".{'.'.join(unit.key)}."]
        for unit in [*units, *([] if name and units else [None])]:
            piece = _Piece(
                outline, unit, [mutant for mutant in own if outline.by_line.get(mutant.line) is unit or not units]
            )
            body = set(range(unit.line + 1, unit.lines.stop) or unit.lines) if unit else set()
            mask = sum(1 << line for line in body)
            killers = (by_id.get(mutant.killed_by or "") for mutant in piece.mutants)
            found = [*(test for test, ran in reach if ran & mask), *filter(None, killers)]
            piece.tests = list({test.id: test for test in found}.values())
            if file := coverage.get(path):
                piece.lines_run, piece.lines_missed = (
                    len(body.intersection(file.executed)),
                    sorted(body.intersection(file.missing)),
                )
            if piece.mutants or piece.lines_missed or piece.tests or (unit and not own):
                pieces.append(piece)
    return pieces


class _Judge:
    def __init__(self, audit: Audit, pieces: list[_Piece], unsteady: set[str]) -> None:
        report = audit.report
        self._unsteady = unsteady
        self._hollow = {finding.test for finding in report.findings if finding.level == "false-green"}
        self._words = {test.id: case for case in green_cases(report, audit.root) for test in case.tests}
        self._red = [test.id for test in report.tests if test.outcome in RED]
        mutation = report.mutation
        self.obstacles = [say("Make the suite pass first: {tests}", tests=some(self._red))] if self._red else []
        if not self._red and mutation and mutation.refusal:
            self.obstacles.append(mutation.refusal)
        elif not self._red and not any(piece.mutants for piece in pieces):
            self.obstacles += report.incomplete[:1] or [
                say("No mutant could be made of this code, so nothing was tried.")
            ]
        self._private = {piece.outline.path: _private_names(piece.outline) for piece in pieces}

    def _tied(self, test: Test, piece: _Piece) -> set[str]:
        """The private names of this code that a test uses. A right refactoring may well change them."""
        case = self._words.get(test.id)
        tokens = case.unit.words if case and case.unit else frozenset()
        names = {token.removeprefix('"').rpartition(".")[2] for token in tokens}
        # A private function is itself the thing to keep, if it is the target.
        return names & self._private[piece.outline.path] - {piece.unit.name if piece.unit else ""}

    def _proven(self, piece: _Piece) -> list[Test]:
        killers = {mutant.killed_by for mutant in piece.mutants if mutant.status == "killed"}
        tests = (test for test in piece.tests if test.name not in self._hollow and test.id not in self._unsteady)
        return [test for test in tests if test.id in killers or (test.proof and test.proof.verdict == "proven")]

    def piece(self, piece: _Piece) -> FunctionReadiness:
        gaps = [] if self.obstacles else list(self._gaps(piece))
        return FunctionReadiness(
            name=piece.name,
            readiness=self.verdict([piece], gaps),
            tests=len(piece.tests),
            proven_tests=len(self._proven(piece)),
            mutants=len(piece.mutants),
            mutants_caught=sum(mutant.status in DETECTED for mutant in piece.mutants),
            gaps=gaps,
        )

    def _gaps(self, piece: _Piece) -> Iterator[str]:
        name, path = piece.name, piece.outline.path
        missed = sorted({mutant.line for mutant in piece.mutants if mutant.status in MISSED} - set(piece.lines_missed))
        if (
            piece.unit
            and not piece.tests
            and not piece.lines_run
            and all(m.status == "no-coverage" for m in piece.mutants)
        ):
            yield say("No test reaches `{name}`.", name=name)
            return
        if piece.lines_missed:
            yield say("No test runs {places}.", places=some([f"{path}:{line}" for line in piece.lines_missed]))
        if missed:
            yield say("A mistake can go unnoticed at {places}.", places=some([f"{path}:{line}" for line in missed]))
        if undecided := sum(mutant.status not in (*DETECTED, *MISSED) for mutant in piece.mutants):
            yield say("Mutants of `{name}` without a verdict: {count}.", name=name, count=undecided)
        if hollow := sorted({test.name for test in piece.tests if test.name in self._hollow}):
            yield say("Tests of `{name}` that cannot fail: {tests}", name=name, tests=some(hollow))
        if unsteady := [test.id for test in piece.tests if test.id in self._unsteady]:
            yield say("Tests of `{name}` that do not always pass: {tests}", name=name, tests=some(unsteady))
        if tied := sorted(
            {f"{test.name} ({min(names)})" for test in piece.tests if (names := self._tied(test, piece))}
        ):
            yield say("Tests of `{name}` that are tied to private details: {tests}", name=name, tests=some(tied))

    def verdict(self, pieces: list[_Piece], gaps: list[str]) -> Readiness:
        mutants = [mutant for piece in pieces for mutant in piece.mutants]
        caught, missed = (sum(mutant.status in side for mutant in mutants) for side in (DETECTED, MISSED))
        if self._red:
            return "NOT_READY"
        if missed > len(mutants) * (1 - _LEAST_SHARE_CAUGHT):
            return "NOT_READY"
        if self.obstacles or caught < len(mutants) * _LEAST_SHARE_CAUGHT or not mutants:
            return "UNKNOWN"
        sound = (
            t
            for p in pieces
            for t in p.tests
            if t.name not in self._hollow and t.id not in self._unsteady and not self._tied(t, p)
        )
        if any(piece.tests for piece in pieces) and not any(sound):
            return "NOT_READY"
        return "READY_WITH_GAPS" if gaps else "READY"


def _private_names(outline: Outline) -> set[str]:
    words = (word for word in outline.words if word.startswith("_") and not word.endswith("__"))
    return {word for word in words if word.strip("_")}
