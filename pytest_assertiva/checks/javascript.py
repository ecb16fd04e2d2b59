"""The rules that only JavaScript needs: promises that nothing waits for, and a `.only` left behind."""

from collections.abc import Iterator

from pytest_assertiva.checks.cases import Flaw
from pytest_assertiva.checks.javascript_cases import ScriptCase, is_script, tests_by_function, unawaited
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.report import Finding, Provenance
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.source.facts import FileFacts, Function
from pytest_assertiva.wording import say


def pytest_assertiva_findings(suite: Suite) -> Iterator[Finding]:
    for case in suite.cases:
        if isinstance(case, ScriptCase):
            yield from _loose_checks(case)
            yield from _loose_helpers(case)
    for path, facts in suite.test_files.items():
        if facts.focus and is_script(path):
            yield from _focus(path, facts, [test for test in suite.run.tests if test.path == path])


def _loose_checks(case: ScriptCase) -> Iterator[Finding]:
    """Those that did not run, or that may still fail the test. The others are among the flaws of checks that ran."""
    for check in case.function.checks:
        if check.loose_end and check.form != "tripwire":
            did_run = not case.tests or any(use.check is check for use in case.uses)
            if case.runner_awaits(check) or (check.loose_end == "overtaken" and did_run):
                message = say(
                    "Nothing waits for this check. Whether its failure counts depends on timing or the runner."
                )
                yield case.finding(Flaw(unawaited().rule, message, unawaited().fix), check.line, "weak")
            elif not did_run:
                yield case.finding(unawaited(), check.line)


def _loose_helpers(case: ScriptCase) -> Iterator[Finding]:
    function = case.function
    for call in function.calls:
        helpers = case.support.by_name.get(call.name, []) if call.floating and not call.owner else []
        if helpers and all(_checks_late(helper) for _, helper in helpers):
            goes_on = "await" in "".join(case.store.lines(case.path)[call.end[0] : function.end_line])
            yield case.finding(unawaited(), call.line, "weak" if goes_on or function.parameters else "false-green")


def _checks_late(helper: Function) -> bool:
    """An async function gives even an early failure to its promise."""
    return helper.lazy and any(check.kind == "assert" for check in helper.checks)


def _focus(path: str, facts: FileFacts, recorded: list[Test]) -> Iterator[Finding]:
    ran = {function.line: tests for function, tests in tests_by_function(facts, recorded)}
    line = facts.focus[0]
    fix = say("Remove `.only`.")
    silenced = [
        function
        for function in facts.functions
        if function.title and not function.focused and not function.skipped
        if all(test.outcome == "skipped" for test in ran.get(function.line, ()))
    ]
    provenance: Provenance = "observed" if recorded else "inferred"
    for function in silenced:
        yield Finding(
            rule="stray-only",
            level="false-green",
            provenance=provenance,
            test=ran[function.line][0].id if function.line in ran else f"{path}::{function.title}",
            path=path,
            line=function.line,
            message=say("This test does not run: line {line} marks another with `.only`.", line=line),
            fix=fix,
        )
    if not silenced:
        message = say("This `.only` can keep other tests from running.")
        yield Finding(
            rule="stray-only", level="weak", provenance="inferred", path=path, line=line, message=message, fix=fix
        )
