"""From a change to its report."""

import importlib
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from pytest_assertiva import __version__
from pytest_assertiva.audit.guard import without_secrets
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.base import Record
from pytest_assertiva.evidence.failures import failure_of
from pytest_assertiva.evidence.report import Finding, Gate, Report
from pytest_assertiva.evidence.revision import revision_of
from pytest_assertiva.evidence.run import RED
from pytest_assertiva.home import digest
from pytest_assertiva.probe.project import Project
from pytest_assertiva.settings import Settings
from pytest_assertiva.source.fact_store import FactStore
from pytest_assertiva.verify import telling
from pytest_assertiva.verify.change import Change
from pytest_assertiva.verify.charges import charges, reservations
from pytest_assertiva.verify.doubts import doubts
from pytest_assertiva.verify.examination import Examination, examine
from pytest_assertiva.verify.failures import GREEN
from pytest_assertiva.verify.new_tests import NOT_THE_PRODUCT
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.fingerprints import Fingerprints
from pytest_assertiva.workspace.lab import Setup, open_lab

Verdict = Literal["passed", "unproven", "failed", "unanswered"]


class ChangedTest(Record):
    id: str
    on_old_code: str = Field(description="fails, provisional, passes, skipped or unknown.")
    characterization: bool


class BrokenTest(Record):
    id: str
    fate: str


class CellRun(Record):
    tests: str
    code: str
    count: int
    seconds: float


class VerifyReport(Report):
    verdict: Verdict = "unanswered"
    base: str = ""
    blocking: list[str] = Field(default_factory=list, description="Fingerprints of the findings that fail the change.")
    changed_tests: list[ChangedTest] = Field(default_factory=list)
    broken_tests: list[BrokenTest] = Field(default_factory=list, description="Old tests that fail on the new code.")
    runs: list[CellRun] = Field(default_factory=list)


@dataclass(frozen=True)
class Demands:
    strict: bool = False
    mutate: bool = False


def verify(change: Change, settings: Settings, setup: Setup, demands: Demands) -> VerifyReport:
    started = time.time()
    if demands.mutate and change.unstaged:
        raise Refusal("--mutate cannot leave out unstaged work. Stage it, or drop --staged.")
    fingerprints = Fingerprints(change.root)
    with open_lab(change.root, settings, setup) as lab:
        # Once the suite has started, this process has nothing else to do.
        (meanwhile := threading.Timer(0.15, _load_the_rest)).start()
        found = examine(lab, change)
        meanwhile.cancel()
        report = _facts(found, started)
        is_machine = _lacks_a_package(found)
        blocking = [] if is_machine else charges(found)
        unproven = [*reservations(found), *doubts(found)]
        if demands.mutate and not blocking and not found.open_questions:
            unproven += _mutate_changed_lines(found, report)
        blamed = {finding.test for finding in blocking}
        unproven = [finding for finding in unproven if not finding.test or finding.test not in blamed]
        report.findings = [*blocking, *unproven]
        _fill_in(report.findings, found.root)
    if changed := fingerprints.changes():
        report.changed_files = changed
        report.incomplete.append(say("Project files changed during the run: {files}", files=", ".join(changed[:20])))
    report.incomplete += _open_questions(found, is_machine)
    report.complete = not report.incomplete
    blocking, unproven = ([f for f in part if f.waived is None and not f.known] for part in (blocking, unproven))
    report.blocking = [finding.fingerprint for finding in [*blocking, *(unproven if demands.strict else ())]]
    report.verdict = (
        "failed" if blocking else "unanswered" if report.incomplete else "unproven" if unproven else "passed"
    )
    if report.blocking:
        reason = say("Findings that count against it: {count}.", count=len(report.blocking))
        report.gates = [Gate(on="verify" if blocking else "--strict", failed=True, reason=reason)]
    report.headline = telling.headline(found, report.verdict, blocking, unproven)
    report.next_step = telling.next_step([*blocking, *unproven])
    report.sections = [*telling.sections(found, report.findings), *report.sections]
    return without_secrets(report, lab.redactor)


def _load_the_rest() -> None:
    for name in ("checks.review", "source.python_facts", "report.files", "report.terminal"):
        importlib.import_module(f"pytest_assertiva.{name}")


def _mutate_changed_lines(found: Examination, report: VerifyReport) -> list[Finding]:
    from pytest_assertiva.verify.survivors import mutate, survivors

    if targets := [path for path in found.code.new_lines if not NOT_THE_PRODUCT.search(path)]:
        found.cells.hold("new", "new")
        mutate(found.cells.copy, found.execution, targets, report, since=found.change.base)
    return survivors(report)


def _facts(found: Examination, started: float) -> VerifyReport:
    change, suite = found.change, found.suite
    return VerifyReport(
        version=__version__,
        project=change.root.name,
        started=datetime.fromtimestamp(started, UTC).isoformat(timespec="seconds"),
        duration=suite.duration,
        command=f"assertiva verify --base {change.base[:12]}",
        environment=suite.environment,
        revision=revision_of(change.root),
        tests=suite.tests,
        base=change.base,
        changed_tests=[
            ChangedTest(id=test.case.name, on_old_code=test.standing, characterization=test.case.is_characterization)
            for test in found.evidence.tests
        ],
        broken_tests=[BrokenTest(id=fate.casualty.test.id, fate=fate.outcome) for fate in found.fates],
        runs=[CellRun(**vars(timing)) for timing in found.cells.timings],
    )


def _lacks_a_package(found: Examination) -> str:
    """The suite is red only for want of something that is not the project's: no verdict on the change."""
    project = Project(found.change.root)
    failures = [failure_of(test, project) for test in found.suite.tests if test.outcome in RED]
    missing = [f.summary for f in failures if f and f.origin == "environment" and "No module named" in f.summary]
    is_own = any(f"'{part}" in summary for summary in missing for part in _removed_modules(found.change))
    return missing[0] if missing and len(missing) == len(failures) and not is_own else ""


def _removed_modules(change: Change) -> set[str]:
    return {part for file in change.files if not file.new for part in file.path.removesuffix(".py").split("/")}


def _open_questions(found: Examination, missing_package: str) -> list[str]:
    questions = list(found.open_questions)
    if missing_package:
        questions.append(
            say(
                "A package that the tests need is missing: `{error}`. Install it, or use --python or --provision.",
                error=missing_package,
            )
        )
    if not questions and not any(test.outcome in (*GREEN, *RED) for test in found.suite.tests):
        questions.append(say("No test ran, so nothing was judged."))
    if found.evidence.finding == "unknown":
        questions.append(say("The new tests did not run on the old code."))
    if found.evidence.finding == "unexamined":
        questions.append(say("The only tests that could be evidence live in the files that they test."))
    return questions


def _fill_in(findings: list[Finding], root: Path) -> None:
    store = FactStore(root)
    for finding in findings:
        identity = finding.test or f"{finding.path} {finding.message}"
        finding.fingerprint = finding.fingerprint or digest(finding.rule, identity)[:16]
        if not finding.code and (lines := store.lines(finding.path)):
            finding.code_line = max(1, finding.line - 2)
            finding.code = "\n".join(line[:300] for line in lines[finding.code_line - 1 : finding.line + 6])
