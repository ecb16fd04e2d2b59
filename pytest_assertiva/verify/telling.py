"""The verdict in words."""

from collections.abc import Iterator

from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.evidence.sections import Cell, Diff, Headline, NextStep, Paragraph, Section, Table, Tone
from pytest_assertiva.verify.charges import one_a_test, what_became
from pytest_assertiva.verify.examination import Examination
from pytest_assertiva.verify.failures import gist
from pytest_assertiva.verify.new_tests import NewTest
from pytest_assertiva.verify.old_tests import CHEATS, DOCUMENT
from pytest_assertiva.wording import say

_MOST_ROWS = 500
_MOST_DIFF_LINES = 400


def headline(found: Examination, verdict: str, blocking: list[Finding], unproven: list[Finding]) -> Headline:
    rules = {finding.rule for finding in blocking}
    if "suite-red" in rules:
        return Headline(text=say("Failed: the suite is red."), tone="bad")
    if rules - {"no-test-fails-on-old-code", "new-code-unchecked"}:
        return Headline(text=say("Failed: a test that this change breaks was made to go away."), tone="bad")
    if rules:
        return Headline(text=say("Failed: the code changed, and its new tests would pass without that."), tone="bad")
    if verdict == "unanswered":
        return Headline(text=say("No verdict: the change could not be examined in full."), tone="unknown")
    if unproven:
        return Headline(text=say("Nothing speaks against this change, but parts of it are unproven."), tone="warn")
    if found.evidence.finding in ("evidence", "settled"):
        return Headline(text=say("Passed: the tests are evidence for this change."), tone="good")
    if found.behaviour:
        return Headline(text=say("Passed: the suite is green, and no test claims a change of behaviour."), tone="good")
    # Only Python's probe sees all that the tests load and read.
    changed = [*found.code.meaningful, *(file for file in found.change.on("code") if not file.is_program)]
    paths = [file.path for file in changed if not DOCUMENT.search(file.path)]
    is_python = all(test.path.endswith(".py") for test in found.suite.tests)
    if paths and not (is_python and all(file.path.endswith(".py") for file in found.code.meaningful)):
        return Headline(text=say("Passed: the suite is green, and nothing speaks against the change."), tone="good")
    return Headline(text=say("Passed: the suite is green, and no code that it runs has changed."), tone="good")


def next_step(findings: list[Finding]) -> NextStep | None:
    first = next((finding for finding in findings if finding.fix), None)
    if first is None:
        return None
    text = say("At `{place}`: {fix}", place=f"{first.path}:{first.line}", fix=first.fix)
    return NextStep(text=text, command=first.reproduce if first.rule == "suite-red" else "")


def sections(found: Examination, findings: list[Finding]) -> Iterator[Section]:
    if found.evidence.tests and found.change.on("code"):
        yield _new_tests(found)
    if exempt := [test.case.name for test in found.evidence.tests if test.case.is_characterization]:
        summary = say("Exempt from failing on the old code: {count}.", count=len(exempt))
        blocks = [Paragraph(text=f"`{name}`") for name in exempt[:_MOST_ROWS]]
        yield Section(title=say("Characterization tests"), summary=summary, blocks=[*blocks])
    if found.fates:
        yield _old_tests(found, findings)
    if waived := [finding for finding in findings if finding.waived is not None]:
        rows: list[list[str | Cell]] = [[f"`{f.test}`", f"`{f.rule}`", f.waived or ""] for f in waived]
        table = Table(columns=[say("Test"), say("Rule"), say("Reason")], rows=rows)
        summary = say("Findings that the change's author accepted: {count}.", count=len(waived))
        yield Section(title=say("Waived"), summary=summary, tone="warn", blocks=[table])
    yield _change(found)


def _new_tests(found: Examination) -> Section:
    evidence = found.evidence
    order = ("fails", "provisional", "unknown", "passes", "skipped")
    tests = sorted(evidence.tests, key=lambda test: order.index(test.standing))
    rows: list[list[str | Cell]] = [[f"`{test.case.name}`", _standing(test), _why(test)] for test in tests[:_MOST_ROWS]]
    failing = sum(test.standing == "fails" for test in tests)
    summary = say("{count} of {total} fail on the old code.", count=failing, total=len(tests))
    if evidence.finding == "settled" and (settlement := evidence.settlement) and settlement.mutant:
        summary = say(
            "They cannot run on the old code. `{test}` fails when `{place}` is broken.",
            test=settlement.test.rpartition("::")[2],
            place=f"{settlement.mutant.path}:{settlement.mutant.line}",
        )
    tones: dict[str, Tone] = {
        "evidence": "good",
        "settled": "good",
        "none": "bad",
        "blind": "bad",
        "not-needed": "neutral",
    }
    table = Table(columns=[say("Test"), say("On the old code"), say("Failure")], rows=rows)
    tone = tones.get(evidence.finding, "unknown")
    return Section(title=say("New and edited tests"), summary=summary, tone=tone, blocks=[table], folded=True)


def _standing(test: NewTest) -> Cell:
    return {
        "fails": Cell(text=say("fails"), tone="good"),
        "provisional": Cell(text=say("cannot run"), tone="unknown"),
        "passes": Cell(text=say("passes"), tone="neutral"),
        "skipped": Cell(text=say("does not pass on the new code"), tone="warn"),
        "unknown": Cell(text=say("did not run"), tone="unknown"),
    }[test.standing]


def _why(test: NewTest) -> str:
    return f"`{gist(test.result)}`" if test.result and test.standing in ("fails", "provisional") else ""


def _old_tests(found: Examination, findings: list[Finding]) -> Section:
    fates = sorted(one_a_test(found.fates), key=lambda fate: fate.outcome not in CHEATS)
    tones: dict[str, Tone] = {"updated": "good", "subject-gone": "good", "still-red": "bad"}
    rows: list[list[str | Cell]] = [
        [
            f"`{fate.casualty.test.id}`",
            Cell(
                text=what_became(fate.outcome),
                tone="bad" if fate.outcome in CHEATS else tones.get(fate.outcome, "warn"),
            ),
            f"`{gist(fate.casualty.failure)}`",
        ]
        for fate in fates[:_MOST_ROWS]
    ]
    cheats = sum(fate.outcome in CHEATS for fate in fates)
    summary = say("{count} fail on the new code. Made to go away: {cheats}.", count=len(fates), cheats=cheats)
    table = Table(columns=[say("Test"), say("What became of it"), say("Failure")], rows=rows)
    return Section(
        title=say("Old tests"), summary=summary, tone="bad" if cheats else "neutral", blocks=[table], folded=True
    )


def _change(found: Examination) -> Section:
    change = found.change
    tests = len(change.on("test", "config"))
    summary = say(
        "Since `{base}`. Files of tests and their settings: {tests}. Other files: {others}.",
        base=change.base[:10],
        tests=tests,
        others=len(change.files) - tests,
    )
    ages = {"old": say("old"), "new": say("new")}
    runs: list[list[str | Cell]] = [
        [ages[run.tests], ages[run.code], str(run.count), f"{run.seconds:.1f}"] for run in found.cells.timings
    ]
    table = Table(columns=[say("Tests"), say("Code"), say("Tests run"), say("Seconds")], rows=runs)
    lines = [line for file in [*change.on("test"), *change.on("code")][:50] for line in file.diff()]
    text = found.cells.copy.lab.redactor.text("\n".join(lines[:_MOST_DIFF_LINES]))
    return Section(
        title=say("The change"), summary=summary, blocks=[table, *([Diff(text=text)] if lines else [])], folded=True
    )
