"""What an audit concludes, and what it could not find out."""

import argparse
import re
import shlex
import sys
import uuid
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from assertiva_shims.python_declarations import Declarations

from pytest_assertiva.audit.state import Audit
from pytest_assertiva.evidence.report import ComponentResult, Status
from pytest_assertiva.evidence.run import RED, Run
from pytest_assertiva.evidence.sections import Cell, Code, Headline, NextStep, Paragraph, Section, Table, Tone
from pytest_assertiva.extras import install_command
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.components import Component
from pytest_assertiva.workspace.lab import Part

_TONES: dict[Status, Tone] = {"PASS": "good", "FAIL": "bad"}
_MOST_ROWS = 200
_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)'")


def describe(audit: Audit) -> None:
    report = audit.report
    report.run_id = uuid.uuid4().hex[:12]
    report.again = _again(audit.root, audit.options)
    report.command = shlex.join(["assertiva", *sys.argv[1:]])
    report.started = datetime.fromtimestamp(audit.started, UTC).isoformat(timespec="seconds")
    parts = {part.component: part for part in audit.execution.parts} if audit.execution else {}
    report.components = [_result(component, parts.get(component), audit) for component in audit.components]
    report.status = _overall(audit)
    for result, component in zip(report.components, audit.components, strict=True):
        if result.status == "BLOCKED" and not parts[component].blocked:
            audit.leave_open(say("BLOCKED: {component}. {reason}", component=component.label, reason=result.reason))
    if len(report.components) > 1:
        report.sections.insert(0, _components(report.components))
    report.sections += [*_unknowns(audit), *(_output(part) for part in parts.values() if _needs_output(part))]
    if parts and audit.lab.provisioned:
        report.environment["provisioned"] = "; ".join(audit.lab.provisioned)
    if parts and audit.lab.withheld:
        report.environment["variables withheld"] = ", ".join(audit.lab.withheld)
        if report.status != "PASS":
            hint = say("If the tests need one of these variables, add --pass-env NAME.")
            names = Paragraph(text=", ".join(f"`{name}`" for name in audit.lab.withheld))
            report.sections.append(Section(title=say("Withheld"), summary=hint, blocks=[names], folded=True))
    if audit.settings.fail_on and (audit.survey.unread or report.status == "UNKNOWN"):
        audit.leave_open(say("The gate cannot pass, because there are tests that were neither read nor run."))
    elif _gates_on_unrecorded_checks(audit):
        audit.leave_open(say("No check was recorded, so every finding is inferred. Add `inferred` to --fail-on."))


def _gates_on_unrecorded_checks(audit: Audit) -> bool:
    words = set(audit.settings.fail_on) - {"survivors"}
    attempts = [attempt for test in audit.report.tests for attempt in test.attempts]
    return bool(words and attempts) and "inferred" not in words and not any(one.observed for one in attempts)


def _again(root: Path, options: argparse.Namespace) -> str:
    """This command, with the options that say how to run the tests."""
    words = ["assertiva", "audit", *([] if root == Path.cwd().resolve() else [str(options.path)])]
    words += [f"--{name}={value}" for name in ("python", "runner") if (value := getattr(options, name))]
    words += [f"--runner-args={shlex.join(options.runner_args)}"] if options.runner_args else []
    words += [f"--pass-env={name}" for name in options.pass_env]
    return shlex.join([*words, "--provision"] if options.provision else words)


def _result(component: Component, part: Part | None, audit: Audit) -> ComponentResult:
    result = ComponentResult(path=component.path or ".", runner=component.runner.name, detected=component.reason)
    if part is None:
        return result.model_copy(update={"reason": audit.spared.get(component.path)})
    blocked = part.blocked or _lacks_libraries(audit.root / component.path, part.run)
    result.status = "BLOCKED" if blocked else _status_of(part.run)
    result.reason = blocked or next(iter(part.run.incomplete), None)
    result.command, result.environment = shlex.join(part.run.command), part.run.environment
    result.counts = dict(Counter(test.outcome for test in part.run.tests))
    return result


def _lacks_libraries(folder: Path, run: Run) -> str | None:
    """No test ran, and only because what the project declares is not installed. That is no verdict on the project."""
    failures = (test.attempts[-1].failure or "" if test.attempts else "" for test in run.tests)
    missing = [found[1] if (found := _NO_MODULE.search(failure)) else "" for failure in failures]
    if not missing or not all(missing) or any(test.outcome != "error" for test in run.tests):
        return None
    declared = Declarations(folder)
    if not all(declared.needs(rf"(?i:(?:py)?{name.replace('_', '[-_]')})\b(?!\.\w)") for name in set(missing)):
        return None
    names = ", ".join(sorted(set(missing)))
    return say(
        "The tests cannot import {names}. Name the project's interpreter with --python, or try --provision.",
        names=names,
    )


def _status_of(run: Run) -> Status:
    outcomes = {test.outcome for test in run.tests}
    if outcomes & {"failed", "error"}:
        return "FAIL"
    return "INCOMPLETE" if run.incomplete else "PASS" if outcomes - {"skipped", "not-run"} else "NOT RUN"


def _overall(audit: Audit) -> Status:
    if audit.execution is None:
        return "NOT RUN" if audit.report.tests else "UNKNOWN"
    found = {result.status for result in audit.report.components} | ({"BLOCKED"} if audit.execution.blocked else set())
    worst_first: tuple[Status, ...] = ("FAIL", "BLOCKED", "INCOMPLETE", "PASS")
    return next((status for status in worst_first if status in found), "NOT RUN")


def _components(results: list[ComponentResult]) -> Section:
    rows: list[list[str | Cell]] = [
        [
            f"`{result.path}`",
            result.runner,
            Cell(text=result.status, tone=_TONES.get(result.status, "unknown")),
            f"{sum(result.counts.values()):,}" if result.counts else "",
            result.reason or result.detected,
        ]
        for result in results
    ]
    columns = [say("Folder"), say("Runner"), say("Result"), say("Tests"), say("Why")]
    return Section(title=say("Components"), blocks=[Table(columns=columns, rows=rows)])


def _unknowns(audit: Audit) -> list[Section]:
    ran = {test.path for test in audit.execution.run.tests} if audit.execution else set()
    rows: list[list[str | Cell]] = [[f"`{path}`", why] for path, why in audit.survey.unread.items() if path not in ran]
    languages = []
    for language, paths in audit.survey.unknown.items():
        if not any(path in ran for path in paths):
            languages.append(language)
            rows += [[f"`{path}`", say("{language} tests cannot be read.", language=language)] for path in paths]
    if not rows:
        return []
    summary = say("Files that may hold tests, and were neither read nor run: {count}.", count=len(rows))
    table = Table(columns=[say("File"), say("Why")], rows=rows[:_MOST_ROWS])
    title = say("Unknown: {languages}", languages=", ".join(languages)) if languages else say("Unknown")
    return [Section(title=title, summary=summary, tone="unknown", blocks=[table], folded=len(rows) > 3)]


def _needs_output(part: Part) -> bool:
    return bool(part.output.strip() and part.run.incomplete) or _fails_apart_from_its_tests(part)


def _fails_apart_from_its_tests(part: Part) -> bool:
    """As under a coverage threshold."""
    return bool(part.status) and not part.blocked and _status_of(part.run) == "PASS"


def _output(part: Part) -> Section:
    title = say("Output of {name}", name=part.component.label)
    section = Section(title=title, blocks=[Code(text=part.output[-20_000:])], folded=True)
    if _fails_apart_from_its_tests(part):
        section.summary = say("No test failed, yet the runner exited with status {status}.", status=part.status)
        section.tone = "warn"
    return section


def conclude(audit: Audit) -> None:
    """A green run gets the same conclusion as the plugin would draw."""
    report = audit.report
    _point_to_this_command(audit)
    red = [test.id for test in report.tests if test.outcome in RED]
    if report.status == "FAIL":
        ran = sum(test.outcome != "not-run" for test in report.tests)
        report.headline = Headline(
            text=say("FAIL: {count} of {total} tests fail", count=len(red), total=ran), tone="bad"
        )
        command = f"{report.again} --only={shlex.quote(red[0])}"
        report.next_step = NextStep(text=say("Get the suite green first, starting with this test."), command=command)
    elif report.status == "BLOCKED":
        is_all = all(result.status == "BLOCKED" for result in report.components)
        text = say("BLOCKED: the tests could not be run") if is_all else say("BLOCKED: some tests could not be run")
        report.headline = Headline(text=text, tone="unknown")
        reasons = [result.reason for result in report.components if result.status == "BLOCKED" and result.reason]
        report.next_step = NextStep(text=[*reasons, *report.incomplete][0].partition("\n")[0])
    elif audit.execution is None:
        _conclude_reading(audit)


def _conclude_reading(audit: Audit) -> None:
    report = audit.report
    if report.tests:
        text = say("NOT RUN: tests were read, and none was run. What was found is inferred")
    elif report.imports:
        return
    else:
        text = say("UNKNOWN: no tests that can be read were found")
    report.headline = Headline(text=text, tone="unknown")
    parser = install_command("languages")
    if any(reason.endswith(parser) for reason in audit.survey.unread.values()):
        report.next_step = NextStep(text=say("Install the parsers that these tests need."), command=parser)
    elif audit.components:
        step = say("Run the tests in a disposable copy. This runs the project's code.")
        report.next_step = NextStep(text=step, command=f"{report.again} --execute")
    else:
        step = say("No test runner was recognised. Import the results of a run of your own.")
        report.next_step = NextStep(text=step, command=f"{report.again} --test-results FILE")


def _point_to_this_command(audit: Audit) -> None:
    """The rules suggest the plugin's flags, which an audited project does not have."""
    usual = shlex.join(audit.survey.suite.run.command)
    ran = {test.name for test in audit.execution.run.tests} if audit.execution else set()
    for finding in audit.report.findings:
        if finding.reproduce == usual or finding.reproduce.startswith("pytest --assertiva"):
            words = ["--prove"] if "--assertiva-prove" in finding.reproduce else []
            if finding.provenance == "observed":
                is_enough = finding.test in ran and finding.rule not in ("shadowed-test", "duplicate-test")
                words.append(f"--only={shlex.quote(finding.test or '')}" if is_enough else "--execute")
            finding.reproduce = " ".join([audit.report.again or "", *words])
