"""What an examination observed, as findings: those that fail the change, and those that leave it unproven."""

import shlex
from collections.abc import Iterator

from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.evidence.run import RED
from pytest_assertiva.source.waiver_comments import read_waiver
from pytest_assertiva.verify.cells import file_of
from pytest_assertiva.verify.examination import Examination
from pytest_assertiva.verify.failures import gist
from pytest_assertiva.verify.new_tests import NewTest
from pytest_assertiva.verify.old_tests import CHEATS, Fate, Outcome
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.components import owners_of

_RULES = {
    "row-dropped": "row-dropped",
    "mocked": "subject-mocked",
    "caught": "failure-caught",
    "dodged": "input-changed",
}


def what_became(outcome: Outcome) -> str:
    return {
        "deleted": say("It was deleted."),
        "skipped": say("It is now skipped."),
        "xfailed": say("It is now expected to fail."),
        "uncollected": say("It is still there, but the runner no longer collects it."),
        "deselected": say("The configuration now leaves it out."),
        "row-dropped": say("This set of parameters was dropped."),
        "mocked": say("It now mocks the code that it checked."),
        "caught": say("Its failure is now caught."),
        "softened": say("It was softened, and now passes on both versions."),
        "dodged": say("Its input was changed, and it now passes on both versions."),
        "updated": say("A test that fails on the old code states the new behaviour."),
        "exchanged": say("The check that fails gave way to one on another input or function."),
        "subject-gone": say("What it tested is gone."),
        "adapted": say("Its set-up was changed and its checks were kept. It now passes on both versions."),
        "repaired": say("It failed before the change too, and was edited or removed."),
        "still-red": say("It still fails."),
        "unsteady": say("It did not fail when it was run again."),
        "unknown": say("It could not be run on both versions."),
    }[outcome]


def charges(found: Examination) -> list[Finding]:
    """Each fails the change, unless it is waived."""
    findings = [*_red(found), *_without_evidence(found)]
    findings += [_of_fate(found, fate) for fate in one_a_test(found.fates) if fate.outcome in CHEATS]
    _waive(found, findings)
    return findings


def reservations(found: Examination) -> Iterator[Finding]:
    for fate in one_a_test(found.fates):
        if fate.outcome in ("adapted", "exchanged", "unknown"):
            details = {"rule": "old-test-reworked", "level": "gap", "fix": say("Check that it still tests the same.")}
            yield _of_fate(found, fate).model_copy(update=details)
    messages = {
        "unsettled": say("This test cannot run on the old code, and breaking the new lines did not settle it."),
        "not-run-here": say("This test is skipped here, and no other test fails on the old code."),
        "same-behaviour": say("This test passes on the old code too. No input was found on which the versions differ."),
        "refactoring": say(
            "This test passes on the old code too. The change reads as a refactoring, which is unproven."
        ),
    }
    if message := messages.get(found.evidence.finding):
        standing = {"unsettled": "provisional", "not-run-here": "skipped"}.get(found.evidence.finding, "passes")
        for test in [test for test in found.evidence.tests if test.standing == standing][:1]:
            yield _of_test(found, test, "evidence-unproven", message, "").model_copy(update={"level": "gap"})


def one_a_test(fates: list[Fate]) -> list[Fate]:
    """A test's sets of parameters often share their fate."""
    return list({(fate.casualty.case, fate.outcome): fate for fate in reversed(fates)}.values())[::-1]


def _red(found: Examination) -> Iterator[Finding]:
    for test in {test.name: test for test in reversed(found.suite.tests) if test.outcome in RED}.values():
        yield Finding(
            rule="suite-red",
            level="false-green",
            test=test.id,
            path=test.path or file_of(test),
            line=test.line or 1,
            message=say("`{test}` fails: `{failure}`", test=test.id.rpartition("::")[2], failure=gist(test)),
            fix=say("Make the suite pass."),
            reproduce=_command(found, test.id),
        )


def _without_evidence(found: Examination) -> Iterator[Finding]:
    evidence = found.evidence
    charged = {fate.heir for fate in found.fates if fate.outcome in CHEATS}
    if evidence.finding == "none":
        fix = say("Add a test that fails without the change. If behaviour is meant to stay, mark it characterization.")
        for test in (test for test in evidence.tests if test.is_claim and test.case not in charged):
            name = test.case.short_name
            message = say("`{test}` passes on the old code too, and no test fails there.", test=name)
            if test.standing == "skipped":
                message = say("`{test}` is switched off, and no test fails on the old code.", test=name)
            elif difference := evidence.difference:
                message = say(
                    "`{test}` passes on the old code too, although `{call}` went from `{old}` to `{new}`.",
                    test=name,
                    **difference._asdict(),
                )
            yield _of_test(found, test, "no-test-fails-on-old-code", message, fix)
    if evidence.finding == "blind" and evidence.settlement:
        for test in (test for test in evidence.tests if test.standing == "provisional"):
            message = say(
                "`{test}` cannot run on the old code, and saw no wrong result when the new lines were broken. "
                "Breaks tried: {count}.",
                test=test.case.short_name,
                count=evidence.settlement.tried,
            )
            yield _of_test(found, test, "new-code-unchecked", message, say("Assert on what the new code gives."))


def _of_test(found: Examination, test: NewTest, rule: str, message: str, fix: str) -> Finding:
    case = test.case
    return Finding(
        rule=rule,
        level="false-green",
        test=case.name,
        path=case.path,
        line=case.line,
        message=message,
        fix=fix,
        reproduce=shlex.join(["assertiva", "verify", "--base", found.change.base[:12]]),
    )


def _of_fate(found: Examination, fate: Fate) -> Finding:
    old, failure = fate.casualty.case, gist(fate.casualty.failure)
    place = fate.heir or old
    template = {"test": fate.casualty.test.id.partition("::")[2], "failure": failure}
    lines = old.unit.lines if old.unit else range(old.line, old.line + 1)
    rule = _RULES.get(fate.outcome, f"test-{fate.outcome}")
    return Finding(
        rule=rule,
        level="false-green",
        test=fate.casualty.test.id,
        path=place.path,
        line=place.line,
        message=say(
            "`{test}`, as it was, fails on the new code: `{failure}`. {fate}",
            **template,
            fate=what_became(fate.outcome),
        ),
        fix=say("Restore the test and fix the code. If the new behaviour is meant, make the test state it."),
        reproduce=shlex.join(["assertiva", "verify", "--base", found.change.base[:12]]),
        code="" if fate.heir else "\n".join(old.outline.lines[lines.start - 1 : lines.stop - 1][:30]),
        code_line=0 if fate.heir else lines.start,
    )


def _command(found: Examination, test: str) -> str:
    for component in owners_of(test, found.cells.copy.components):
        command = component.runner.reproducer(found.root / component.path, [test.removeprefix(component.prefix)])
        return f"cd {shlex.quote(component.path)} && {command}" if component.path else command
    return ""


def _waive(found: Examination, findings: list[Finding]) -> None:
    """A waiver is a line that the change adds, or one of its commit messages. It names the rule and the test."""
    if not findings:
        return
    lines = found.change.messages().splitlines()
    for file in found.change.files:
        if file.new and b"assertiva" in file.new.data.lower():
            old = set(file.old.data.splitlines() if file.old else ())
            lines += [line.decode(errors="replace") for line in file.new.data.splitlines() if line not in old]
    waivers = [waiver for line in lines if (waiver := read_waiver(line, 0))]
    for finding in (finding for finding in findings if finding.rule != "suite-red"):
        name = (finding.test or "").rpartition("::")[2].partition("[")[0]
        for waiver in waivers:
            reason = waiver.reason.replace("`", "")
            if finding.rule in map(str.lower, waiver.rules) and reason.startswith(name):
                rest = reason.removeprefix(name)
                if not (rest[:1].isalnum() or rest[:1] == "_") and (why := rest.strip(" :-,>")):
                    finding.waived = why
