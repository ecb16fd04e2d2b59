"""`--challenge-ui`: runs the green UI tests again under changes to the markup that no user would see."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from assertiva_shims.node_base import bridge_file

from pytest_assertiva.audit.state import Audit
from pytest_assertiva.checks.cases import Flaw
from pytest_assertiva.checks.ui import locate_by_meaning, ui_tests
from pytest_assertiva.checks.ui_facts import UiTest
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.evidence.sections import Block, Cell, Section, Table, Tone
from pytest_assertiva.probe import page_script
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.components import Component
from pytest_assertiva.workspace.lab import Request

_CHANGES = {
    "sibling": say("a hidden element is added before each first child"),
    "wrapper": say("the page's content is wrapped in one more element"),
    "class": say("elements get one more class"),
}
# The runners into which the changes can be brought, and whether their tests drive a browser.
_RUNNERS = {"playwright": True, "pytest": True, "jest": False, "vitest": False}

Verdict = tuple[UiTest, Tone, str]


def challenge(audit: Audit) -> None:
    tests = [test for test in ui_tests(audit.survey.suite) if test.case.tests]
    verdicts: list[Verdict] = []
    for part in audit.execution.parts if audit.execution else ():
        ran = {test.id for test in part.run.tests}
        own = [test for test in tests if test.case.tests[0].id in ran]
        fitting = [test for test in own if _RUNNERS.get(part.component.runner.name) == test.in_browser]
        verdicts += [(test, "unknown", say("Not tried under this runner.")) for test in own if test not in fitting]
        verdicts += _verdicts(audit, part.component, fitting) if fitting else ()
    if not verdicts:
        raise Refusal(say("No green test of Playwright or Testing Library ran, so there is none to challenge."))
    counts = {tone: sum(found == tone for _, found, _ in verdicts) for tone in ("good", "bad", "unknown")}
    rows: list[list[str | Cell]] = [
        [f"`{test.case.name}`", Cell(text=text, tone=tone)] for test, tone, text in verdicts
    ]
    blocks: list[Block] = [Table(columns=[say("Test"), say("Result")], rows=rows)]
    summary = say("UI tests under harmless changes: {good} held, {bad} broke, {unknown} unclear.", **counts)
    tone: Tone = "warn" if counts["bad"] else "unknown" if counts["unknown"] else "good"
    audit.report.sections.append(
        Section(title=say("Markup changes"), summary=summary, tone=tone, blocks=blocks, folded=True)
    )


def _verdicts(audit: Audit, component: Component, tests: Sequence[UiTest]) -> Iterator[Verdict]:
    def broken(some: Sequence[UiTest], changes: Sequence[str]) -> dict[str, Test]:
        return _broken(audit, component, some, changes) if some else {}

    failures = broken(tests, [*_CHANGES])
    suspects = [test for test in tests if test.case.name in failures]
    unsteady = broken(suspects, [])
    steady = [test for test in suspects if test.case.name not in unsteady]
    causes: dict[str, tuple[str, Test]] = {}
    for change in _CHANGES:
        found = broken([test for test in steady if test.case.name not in causes], [change])
        causes |= {name: (change, failed) for name, failed in found.items() if failed.outcome == "failed"}
    for test in tests:
        name = test.case.name
        if name not in failures:
            yield test, "good", say("It held.")
        elif name not in causes:
            yield test, "unknown", say("Its failure could not be tied to a change. It may be flaky.")
        elif not _looks_at_markup(test, causes[name][1]):
            yield test, "unknown", say("It broke, but names no markup. The application may depend on its own.")
        else:
            message = say(
                "This test fails when {change}, which no user would notice.", change=_CHANGES[causes[name][0]]
            )
            path, line, _ = next(iter(test.structural_locators), (None, None, ""))
            audit.findings.append(
                test.case.finding(Flaw("brittle-test", message, locate_by_meaning()), line, "weak", path=path)
            )
            yield test, "bad", message


def _looks_at_markup(test: UiTest, failed: Test) -> bool:
    """Playwright names the locator that it waited for, also one from a page object."""
    failure = failed.attempts[-1].failure or ""
    waited = [line for line in failure.splitlines() if "waiting for " in line]
    if test.in_browser and waited and "class" not in failure.lower():
        return any("locator(" in line for line in waited)
    return test.can_see_markup


def _broken(audit: Audit, component: Component, tests: Sequence[UiTest], changes: Sequence[str]) -> dict[str, Test]:
    """For each test that did not pass, the first of its cases that did not."""
    names = {one.id: test.case.name for test in tests for one in test.case.tests if one.outcome == "passed"}
    request = _with_changes(audit, component, Request(tests=[*names]), changes) if changes else Request(tests=[*names])
    audit.copy.restore()
    execution = audit.copy.run(request, component)
    if execution.blocked or execution.timed_out:
        raise Refusal(" ".join(execution.run.incomplete))
    results = {test.id: test for test in execution.run.tests}
    outcomes = (results.get(test) or Test(id=test) for test in reversed(names))
    return {names[test.id]: test for test in outcomes if test.outcome != "passed"}


def _with_changes(audit: Audit, component: Component, request: Request, changes: Sequence[str]) -> Request:
    if not _RUNNERS[component.runner.name]:
        return replace(request, variables={"ASSERTIVA_DOM_CHANGES": ",".join(changes)})
    script = audit.lab.shared / "dom-changes.js"
    code = bridge_file("dom-changes.cjs").read_text(encoding="utf-8")
    script.write_text(
        f"((module) => {{\n{code}\nkeepChanging(changeDocument, {json.dumps(changes)});\n}})({{}});", "utf-8"
    )
    variables = {page_script.VARIABLE: str(script)}
    if component.runner.name == "pytest":
        return replace(request, variables=variables, arguments=["-p", page_script.__name__])
    preload = f"--require {json.dumps(str(bridge_file('challenge-browser.cjs')))}"
    return replace(
        request, variables=variables | {"NODE_OPTIONS": f"{audit.lab.environment.get('NODE_OPTIONS', '')} {preload}"}
    )
