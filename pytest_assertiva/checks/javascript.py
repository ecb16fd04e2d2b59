"""The rules that only JavaScript needs: promises that nothing waits for, and a `.only` left behind."""

import re
from collections.abc import Iterator

from pytest_assertiva.checks.cases import Flaw
from pytest_assertiva.checks.javascript_cases import ScriptCase, is_script, tests_by_function, unawaited
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.report import Finding, Provenance
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.source.facts import FileFacts, Function
from pytest_assertiva.source.parsers import grammar, language_of
from pytest_assertiva.wording import say

_ABOUT_AN_ERROR = re.compile(
    r"(?<!not )(?<!n't )(?<!never )\b(?:throw|reject|refus|fail|raise|error|invalid)", re.IGNORECASE
)


def pytest_assertiva_findings(suite: Suite) -> Iterator[Finding]:
    yield from _unread(suite)
    for case in suite.cases:
        if isinstance(case, ScriptCase):
            yield from _loose_checks(case)
            yield from _loose_helpers(case)
            yield from _optional_errors(case)
    for path, facts in suite.test_files.items():
        if facts.focus and is_script(path):
            yield from _focus(path, facts, [test for test in suite.run.tests if test.path == path])


def _unread(suite: Suite) -> Iterator[Finding]:
    """A file that ran and cannot be read must not pass for one without findings."""
    for path in filter(is_script, suite.run.files):
        if suite.store.facts(path) is None and path in suite.store.problems:
            grammar(language_of(path) or "javascript")  # Raises, with what to install.
            yield Finding(
                rule="unread-file",
                level="note",
                provenance="unknown",
                path=path,
                line=1,
                message=say("These tests ran, and were not judged: {reason}.", reason=suite.store.problems[path]),
            )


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


def _optional_errors(case: ScriptCase) -> Iterator[Finding]:
    """A test about an error, whose checks of that error run only if there is one. Others before them do not help."""
    function = case.function
    if not _ABOUT_AN_ERROR.search(function.name) or not function.checks:
        return
    last = max(function.checks, key=lambda check: (check.line, check.column))
    handler = last.guards[0] if last.guards else None
    if not handler or handler.kind != "handler" or any(check.form == "tripwire" for check in function.checks):
        return
    # Whatever else is relied on must come before the attempt, and every case must have taken the handler.
    others = [use for use in case.uses if handler not in use.check.guards]
    is_before = all(use.function is function and use.check.end_line < handler.line for use in others)
    is_taken = all(any(seen.line >= last.line for seen in attempt.assertions) for attempt in case.attempts)
    helps = any(case.target(call.end) == "test" and call.line >= handler.line for call in function.calls)
    if is_before and is_taken and not helps:
        message = say("The error is checked only in its handler, so the test also passes if nothing is thrown.")
        fix = say("Use expect(...).toThrow() or `rejects`, or add expect.assertions(n).")
        yield case.finding(Flaw("optional-exception", message, fix), handler.line)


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
