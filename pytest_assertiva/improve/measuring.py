"""Measures one state of the project: as it is, or with a candidate's edits."""

import contextlib
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_assertiva.audit import breaking, imports
from pytest_assertiva.audit.guard import without_secrets
from pytest_assertiva.audit.joining import audit_in
from pytest_assertiva.audit.state import Audit
from pytest_assertiva.checks.static import survey
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.conclusion import assess
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import Mutation
from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.improve.controls import try_control
from pytest_assertiva.improve.records import Count, Edit, Measure, Stage, Wishes
from pytest_assertiva.improve.strength import expects_error
from pytest_assertiva.improve.workspace import Workspace
from pytest_assertiva.settings import Settings
from pytest_assertiva.verify.change import Change
from pytest_assertiva.verify.outline import Statement
from pytest_assertiva.verify.test_change import Case, TestChange
from pytest_assertiva.workspace.components import find_components
from pytest_assertiva.workspace.janitor import remove
from pytest_assertiva.workspace.lab import Execution, ProjectCopy, Setup, open_lab

_LEAST_SECONDS, _SLOWDOWN = 30, 10


@dataclass(frozen=True)
class Bench:
    workspace: Workspace
    settings: Settings
    wishes: Wishes

    @contextlib.contextmanager
    def open(self, stage: Stage, edits: Sequence[Edit] = (), targets: Sequence[str] | None = None) -> Iterator[Audit]:
        """An audit of the project with these edits, whose tests have not run yet."""
        root, setup = self.workspace.root, Setup(**self.wishes.setup)  # type: ignore[arg-type]
        with open_lab(root, self.settings, setup) as lab:
            for edit in edits:
                _lay_over(self.workspace.folder, lab.snapshot, edit.id)
            if edits:
                lab.components = find_components(lab.snapshot, setup.runner or self.settings.runner)
            given = self.wishes.imports.get(stage, {})
            chosen = [] if "mutation" in given else self.wishes.targets if targets is None else targets
            asked = {"mutate": [str(root / target) for target in chosen], "run_check": self.wishes.checks}
            with audit_in(lab.copy(), imports=list(given.items()), **asked) as audit:
                imports.read_imports(audit)
                if chosen:
                    breaking.check_targets(audit)
                yield audit

    def measure(self, audit: Audit, edits: Sequence[Edit] = (), with_controls: bool = True) -> Measure:
        execution = audit.execution = audit.copy.run()
        tree = self._tree(audit, edits)
        audit.survey = survey(tree, {test.path for test in execution.run.tests}, self.settings, execution.run)

        def deepen(suite: Suite, report: Report) -> list[Finding]:
            audit.report = report
            if audit.options.mutate and execution.run.tests:
                _mutate(audit, {edit.id for edit in edits})
            if audit.imports:
                imports.add_imports(audit)
            return []

        report = without_secrets(assess(audit.survey.suite, deepen), audit.lab.redactor)
        report.project = audit.root.name
        measure = Measure(report=report, blocked=execution.blocked or execution.run.build_failure)
        _count_checks(measure, tree, is_baseline=not edits)
        for control in self.wishes.controls if with_controls and not measure.blocked else ():
            measure.controls[control.id] = try_control(
                control, audit.copy, execution.run, time_limit(audit.copy, execution)
            )
        return measure

    def _tree(self, audit: Audit, edits: Sequence[Edit]) -> Path:
        """Where the state's files can be read. Facts are cached by folder, so a lasting one is better."""
        if not edits:
            return audit.root
        state = self.workspace.load()
        return self.workspace.folder if state and self.workspace.edits(state) == list(edits) else audit.lab.snapshot


def time_limit(copy: ProjectCopy, execution: Execution) -> float:
    return copy.lab.setup.timeout or round(_LEAST_SECONDS + _SLOWDOWN * execution.seconds)


def _lay_over(source: Path, snapshot: Path, path: str) -> None:
    target = snapshot / path
    if not target.parent.resolve().is_relative_to(snapshot):
        raise Refusal(f"{path} lies behind a link that leads out of the project, so it cannot be qualified.")
    remove(str(target))
    if (source / path).is_file():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / path, target)


def _mutate(audit: Audit, edited: set[str]) -> None:
    """A file that the candidate edits no longer has the same mutants, so it is left out."""
    try:
        if edited:
            audit.options.mutate = [
                str(audit.root / target)
                for target in breaking.files_to_mutate(audit)
                if target.partition("::")[0] not in edited
            ]
        if audit.options.mutate:
            breaking.mutate(audit)
    except Refusal as refusal:
        audit.report.mutation = Mutation(targets=[], refusal=str(refusal))


def green_cases(report: Report, tree: Path) -> list[Case]:
    tests = TestChange(Change(tree, "", [], {}, []), tree)
    return tests.cases((test for test in report.tests if test.outcome == "passed"), "new")


def _count_checks(measure: Measure, tree: Path, is_baseline: bool) -> None:
    """A baseline's weak checks do not count, so that replacing several of them with one good one is no fall."""
    levels = ("false-green", "weak") if is_baseline else ("false-green",)
    idle = {finding.test for finding in measure.report.findings if finding.level in levels and finding.rule != "sleep"}
    checks: list[tuple[Statement, int]] = [
        (statement, len(case.tests))
        for case in green_cases(measure.report, tree)
        if case.name not in idle
        for statement in case.statements
        if statement.is_check and statement.line >= case.line
    ]

    def count(some: list[tuple[Statement, int]]) -> Count:
        return Count(written=len({statement for statement, _ in some}), run=sum(times for _, times in some))

    measure.checks, measure.error_checks = count(checks), count([c for c in checks if expects_error(c[0])])
