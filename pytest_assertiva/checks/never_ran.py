"""Checks in a green test that did not run in any of its cases."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from pytest_assertiva.checks.cases import Case, Flaw
from pytest_assertiva.checks.intent import names_an_absence
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.report import Finding, Level
from pytest_assertiva.source.facts import Call, Check, Guard, Lines
from pytest_assertiva.wording import say

RULE = "assertion-never-ran"


def pytest_assertiva_findings(suite: Suite) -> Iterator[Finding]:
    # A test that classes inherit is one piece of code, and each class is a case of it.
    sharing: dict[int, list[Case]] = {}
    for case in suite.cases:
        if case.tests:
            sharing.setdefault(id(case.function), []).append(case)
    not_green = {(test.path, test.line) for test in suite.run.tests if test.outcome != "passed"}
    left_out = {name.partition("[")[0].rpartition("::")[2] for name in suite.run.collection.deselected}
    for cases in sharing.values():
        case = cases[0]
        inherited = case.name.partition("::")[2] != case.function.qualified_name
        if not all(each.whole for each in cases) or (case.path, case.tests[0].line) in not_green:
            continue
        if not (inherited and case.function.name in left_out):
            yield from _idle_checks(suite, cases)
            yield from _idle_steps(suite, case)


def _idle_checks(suite: Suite, cases: list[Case]) -> Iterator[Finding]:
    case = cases[0]
    ran = {line for each in cases for use in each.uses for path, line in use.route if path == case.path}
    is_alone = not any(not use.assertion or use.assertion.phase != "setup" for each in cases for use in each.uses)
    helper_calls = [call for call in case.function.calls if call.stands_alone and _is_helper_call(suite, case, call)]
    helper_checks = [Check("helper", call.line, 0, call.end[0], guards=call.guards) for call in helper_calls]
    for check in (*case.function.checks, *helper_checks):
        if check.form == "tripwire" or check.loose_end or not ran.isdisjoint(range(check.line, check.end_line + 1)):
            continue
        # A helper or a mock that is named like a check was called, and checked nothing.
        if check.kind != "assert" and case.traced and _was_evaluated(suite, case, check):
            continue
        if verdict := _verdict(suite, case, check, ran, is_alone):
            yield case.finding(Flaw(RULE, *verdict[1:]), check.line, verdict[0])


def _was_evaluated(suite: Suite, case: Case, check: Check) -> bool:
    if any((case.path, call.end) in case.callees for call in case.function.calls if call.line == check.line):
        return True
    return suite.reached(case.path, check.line) and all(guard.line != check.line for guard in check.guards)


def _is_helper_call(suite: Suite, case: Case, call: Call) -> bool:
    for path, helper in suite.definitions.get(call.name, ()):
        if any(check.form != "tripwire" and not check.guards for check in helper.checks):
            owners = ("self",) if helper.owner else ("", PurePosixPath(path).stem)
            if call.owner in (owners if case.traced else ("",)) and (path == case.path or not helper.owner):
                return True
    return False


def _verdict(suite: Suite, case: Case, check: Check, ran: set[int], is_alone: bool) -> tuple[Level, str, str] | None:
    """`is_alone`: no other check ran either."""
    function = case.function
    if case.traced and not suite.entered(case.path, function):
        if case.has_child_process:
            return None
        if not function.lazy:
            name = next((name for name in function.decorators if name in suite.definitions), None)
            message = say("The body of this test never ran: the decorator {name} did not call it.", name=name)
            fix = say("Call the test from the decorator, or skip it with a reason.")
            return ("false-green", message, fix) if name and is_alone else None
        return (
            "false-green",
            say("The body of this test never ran: it was neither awaited nor iterated."),
            say("Run it with a runner for async tests, or remove the `yield`."),
        )
    suspects = _suspects(suite, case, check)
    guard = suspects[-1] if suspects else None
    if any(_is_checked(other.alternatives, ran) for other in suspects):
        return None
    if any(other.environmental or other.kind == "retry" for other in suspects):
        is_certain = is_alone and case.traced and not case.has_child_process
        # `if has_flaw: assert ...` passes over its check because all is well.
        is_certain = is_certain and not (suspects[-1].kind == "branch" and names_an_absence(case))
        return _under_circumstance(suspects[-1], check) if is_certain else None
    if guard is None or (ran and any(other.kind == "handler" for other in suspects)):
        return None
    level: Level = "false-green"
    if guard.kind == "callback":
        if any(call.discarded and call.name == guard.name for call in function.calls):
            return None  # It was called and not awaited, which is a finding of its own.
        unused = any(scope.unused and scope.name == guard.name for scope in function.scopes)
        if case.has_child_process or (unused and suite.is_test_name(guard.name)):
            return None
        level = "false-green" if unused or not ran else "weak"
    elif guard.kind == "loop" and check.negative:
        level = "weak"
    elif "fork" in case.effects:
        return None
    elif guard.kind == "branch" and ran and any(outer.kind in ("loop", "retry") for outer in check.guards):
        # A search for offenders that found none looks the same.
        level = "weak"
    if len(suspects) > 1:
        message = say(
            "This check never ran: the code from line {line} on kept the test from it.", line=suspects[0].line
        )
        return "weak" if ran else "false-green", message, say("Add a case that reaches it, or remove the condition.")
    return "weak" if ran and check.form == "exists" else level, *_explanation(guard)


def _under_circumstance(guard: Guard, check: Check) -> tuple[Level, str, str] | None:
    """A check may well depend on the platform or on what was logged, as long as the test has another."""
    if guard.kind == "loop" or (guard.name and check.exact):
        return "weak" if check.negative else "false-green", *_explanation(replace(guard, kind="loop"))
    if guard.kind == "retry":
        return None
    return (
        "false-green",
        say("No check ran: the condition at line {line} leaves them all out here.", line=guard.line),
        say("Skip the test with a reason where it does not apply."),
    )


def _suspects(suite: Suite, case: Case, check: Check) -> list[Guard]:
    """The guard that kept a check from running. Without a record of lines, each that may have, outermost first."""
    guards = sorted(check.guards, key=lambda guard: (guard.line, guard.kind != "exit"))
    if case.traced:
        return [guard for guard in guards if suite.reached(case.path, guard.line)][-1:]
    # The runner has checked a count that the test declares.
    is_counted = "assertions" in case.function.mentions
    return [guard for guard in guards if not is_counted and not _is_checked(guard.lines, case.entered)]


def _is_checked(lines: Lines, ran: set[int]) -> bool:
    return not ran.isdisjoint(range(lines[0], lines[1] + 1))


def _explanation(guard: Guard) -> tuple[str, str]:
    line = guard.line
    match guard.kind:
        case "loop":
            return (
                say("This check never ran: the loop at line {line} had no items.", line=line),
                say("Assert first that there are items, and give the test some."),
            )
        case "callback":
            return (
                say("This check never ran: nothing called the function at line {line}.", line=line),
                say("Record the calls, and check the record in the test itself."),
            )
        case "expects":
            return (
                say("This check never ran: the exception expected at line {line} came first.", line=line),
                say("Move the check below the block."),
            )
        case "handler":
            return (
                say("This check never ran: the code at line {line} raised no exception.", line=line),
                say("Use pytest.raises, or fail after the call."),
            )
        case "exit":
            return (
                say("This check never ran: the test left its path at line {line} or soon after.", line=line),
                say("Remove the early exit, or skip the test with a reason."),
            )
    return (
        say("This check never ran: no case took its side of the condition at line {line}.", line=line),
        say("Add a case that reaches it, or remove the condition."),
    )


def _first_of_several(case: Case, line: int) -> Finding:
    flaw = Flaw(
        RULE,
        say("The first value that raises ends this loop, so the others need not raise."),
        say("Give each call that should fail a block of its own."),
    )
    # Calls on one object may add up to its failure.
    called = (callee for (_, end), callees in case.callees.items() if end[0] == line for callee in callees)
    adds_up = any("." in callee.name.removesuffix(".__init__") for callee in called)
    return case.finding(flaw, line, "weak" if adds_up else "false-green")


def _idle_steps(suite: Suite, case: Case) -> Iterator[Finding]:
    """Calls that share a block which expects an exception, and that an earlier one kept from running."""
    for use in case.uses if case.traced else ():
        steps = use.check.steps
        raised = use.assertion.raised if use.assertion else None
        if use.check.tries_each and raised and use.function is case.function:
            yield _first_of_several(case, use.check.tries_each)
        if use.function is not case.function or not raised or len(steps) < 2 or suite.reached(case.path, steps[-1][0]):
            continue
        calls = {call.line: call for call in reversed(case.function.calls) if call.stands_alone}
        failed = next((calls.get(first) for first, last in steps if first <= raised.line <= last), None)
        skipped = calls.get(steps[-1][0])
        if skipped is None or any(check.line == skipped.line for check in case.function.checks):
            continue
        is_second_case = failed is not None and failed.name == skipped.name
        is_own_error = raised.origin == "test" and raised.end is not None and not raised.mistake and failed is None
        flaw = Flaw(
            RULE,
            say("This call never ran: line {line} had already raised the expected exception.", line=raised.line),
            say("Give each call that should fail a block of its own."),
        )
        certain = is_own_error or (is_second_case and not suite.reached(case.path, steps[1][0]))
        yield case.finding(flaw, skipped.line, "false-green" if certain else "weak")
