"""Existing UI tests: what each observes, and what makes one weak. All of it is read from the code."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from pytest_assertiva.checks.cases import Flaw
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.checks.ui_facts import AXE, UiTest, ui_test
from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.evidence.sections import Block, Cell, Paragraph, Section, Table
from pytest_assertiva.wording import say

# Held weakly: a record that outlives its report slows every garbage collection up to the end of the process.
_FOUND: WeakKeyDictionary[Suite, list[UiTest]] = WeakKeyDictionary()


def ui_tests(suite: Suite) -> list[UiTest]:
    if suite not in _FOUND:
        _FOUND[suite] = [found for case in suite.cases if (found := ui_test(case))]
    return _FOUND[suite]


def pytest_assertiva_findings(suite: Suite) -> Iterator[Finding]:
    for test in ui_tests(suite):
        for flaw, path, line in _flaws(test):
            yield test.case.finding(flaw, line, "weak", path=path, provenance="inferred")


def _flaws(test: UiTest) -> Iterator[tuple[Flaw, str, int]]:
    if action := test.unchecked_action:
        message = say("Nothing is checked after this `{name}`, so it could do anything or nothing.", name=action.name)
        yield Flaw("unchecked-action", message, say("Check what the action changes.")), test.case.path, action.line
    for path, line in test.fixed_waits:
        message = say("The test sleeps for a fixed time, so its result depends on the machine's speed.")
        yield Flaw("sleep", message, say("Wait for the event itself, or control the clock.")), path, line
    for path, line, selector in test.structural_locators:
        message = say("The locator `{selector}` depends on markup that users cannot see.", selector=selector[:120])
        yield Flaw("structural-locator", message, locate_by_meaning()), path, line


def locate_by_meaning() -> str:
    return say("Find the element by its role and name, its label, or a test id.")


def ui_sections(suite: Suite) -> list[Section]:
    tests = ui_tests(suite)
    if not tests:
        return []
    kinds = list(dict.fromkeys(kind for test in tests for kind in test.observes))
    totals: list[list[str | Cell]] = [[kind, str(sum(kind in test.observes for test in tests))] for kind in kinds]
    rows: list[list[str | Cell]] = [
        [
            f"`{test.case.name}`",
            str(len(test.actions)),
            *(say("yes") if kind in test.observes else "" for kind in kinds),
        ]
        for test in tests
    ]
    blocks: list[Block] = [Table(columns=[say("Observes"), say("Tests")], rows=totals)] if totals else []
    if AXE in kinds:
        text = say(
            "A run of axe that finds nothing does not show that a page is accessible. Most criteria need a person."
        )
        blocks.append(Paragraph(text=text, tone="unknown"))
    if not all(test.in_browser for test in tests):
        text = say("Testing Library's tests mostly run without a browser, where there is no layout to observe.")
        blocks.append(Paragraph(text=text))
    blocks.append(Table(columns=[say("Test"), say("Actions"), *kinds], rows=rows))
    summary = say("What their checks look at, as read from the code. Tests: {count}.", count=len(tests))
    return [Section(title=say("UI tests"), summary=summary, blocks=blocks, folded=True, page_only=True)]
