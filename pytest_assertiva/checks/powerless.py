"""Checks that ran and could not have failed the test, and statements that only look like checks."""

import re
from collections.abc import Iterator

from pytest_assertiva.checks.cases import Case, Flaw, Use
from pytest_assertiva.checks.flaws import MOCK_CHECK_NAME, not_a_mock_assertion
from pytest_assertiva.checks.intent import (
    remarks_on_not_raising,
    says_mocking_is_the_point,
    says_not_raising_is_the_point,
)
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.source.facts import Call, Function, LapseKind
from pytest_assertiva.wording import say

_MOCK_MAKERS = frozenset({"Mock", "MagicMock", "mock", "mock_module"})
_INVENTED_CHECK = re.compile(r"(?:verify|expect|should|was|to)(?:_|[A-Z])|.*_(?:once|times)(?:_with)?$")


def pytest_assertiva_findings(suite: Suite) -> Iterator[Finding]:
    for case in suite.cases:
        judged = suite.judged(case)
        sound = [use for use, flaw in judged if flaw is None]
        for use, flaw in judged:
            if flaw and _stands(case, use, flaw, sound):
                yield case.finding(flaw, use.check.line, path=use.path)
        for path, function in _functions_run(case):
            yield from _lapses(suite, case, path, function)
        yield from _unenforced_exception(case, sound)


def _stands(case: Case, use: Use, flaw: Flaw, sound: list[Use]) -> bool:
    telling = [other for other in sound if not other.assertion or other.assertion.phase == "call"]
    if flaw.rule in ("mock-echo", "subject-patched"):
        # Before a real check, it confirms the set-up.
        later = (other for other in telling if other.route[-1] >= use.route[-1] or other.route[-1][0] != case.path)
        return not any(later) and not says_mocking_is_the_point(case) and not _subject_makes_mocks(case)
    if flaw.rule == "self-comparison" and not telling and says_not_raising_is_the_point(case):
        return False
    if use.check.always in ("constant", "present"):
        # `assert True` marks the way that a test is meant to go.
        return not telling and not says_not_raising_is_the_point(case)
    if flaw.rule == "swallowed-failure" and use.assertion and use.assertion.phase != "call":
        return not telling
    # A shared helper may be given a trivial case by a test that also checks something real.
    return use.function is case.function or not telling or bool(use.check.always) or flaw.rule == "swallowed-failure"


def _subject_makes_mocks(case: Case) -> bool:
    places = {
        call.defined[0] for calls in case.callees.values() for call in calls if call.defined and call.target == "source"
    }
    return any(not _MOCK_MAKERS.isdisjoint(facts.mentions) for path in places if (facts := case.store.facts(path)))


def _functions_run(case: Case) -> list[tuple[str, Function]]:
    """The test, and the helpers among the tests that it calls for their effect."""
    found = [(case.path, case.function)]
    for call in case.function.calls:
        for callee in case.callees.get((case.path, call.end), ()) if call.discarded else ():
            if callee.target == "test" and callee.defined and (facts := case.store.facts(callee.defined[0])):
                helper = facts.function_at(callee.defined[1])
                if helper and helper is not case.function and helper.line == callee.defined[1]:
                    found.append((callee.defined[0], helper))
    return found


def _lapse_flaw(kind: LapseKind) -> Flaw:
    match kind:
        case "comparison":
            message, fix = say("The result of this comparison is thrown away."), say("Put `assert` in front of it.")
        case "returned":
            message, fix = say("This result is returned, and nothing checks it."), say("Assert it instead.")
        case "uncalled":
            message, fix = say("This check is named and never made."), say("Call it, or assert its value.")
        case "unmatched":
            message = say("This `expect` has no matcher, so it checks nothing.")
            fix = say("Add one, as in expect(actual).toBe(expected).")
        case "logged":
            message, fix = say("console.assert prints a failure, and does not fail the test."), say("Use `expect`.")
        case "assigned":
            message, fix = say("This sets the value that it was meant to compare."), say("Assert it instead.")
        case "unentered":
            message = say("This expectation is never entered, so it expects nothing.")
            fix = say("Put the call that should fail in a `with` block under it.")
    return Flaw("never-evaluated", message, fix)


def _lapses(suite: Suite, case: Case, path: str, function: Function) -> Iterator[Finding]:
    for lapse in function.lapses:
        if case.tests and case.traced and not suite.reached(path, lapse.line):
            continue
        if lapse.kind == "returned" and function is not case.function and (function.checks or not function.predicate):
            continue
        # An operator can be written to assert.
        if lapse.kind == "comparison" and any((path, lapse.line) in use.route[1:] for use in case.uses):
            continue
        if lapse.kind != "comparison" or not _only_exercises(case, function, lapse.line):
            yield case.finding(_lapse_flaw(lapse.kind), lapse.line, path=path)
    for call in function.calls:
        if call.discarded and (flaw := _idle_call(case, path, call)):
            yield case.finding(flaw, call.end[0], path=path)


def _only_exercises(case: Case, function: Function, line: int) -> bool:
    """Whether a comparison is made to see that it does not raise, or for a mock to record it."""
    if function is case.function and remarks_on_not_raising(case.store.lines(case.path)[max(line - 2, 0) : line]):
        return True
    recorded = any(check.kind == "mock" and check.line > line for check in function.checks)
    names_operator = any(name in function.mentions for name in ("__eq__", "__contains__", "__lt__", "__ne__"))
    return (recorded and names_operator) or (not function.checks and says_not_raising_is_the_point(case))


def _idle_call(case: Case, path: str, call: Call) -> Flaw | None:
    callees = case.callees.get((path, call.end))
    if not callees:
        return None
    if all(callee.target == "mock" for callee in callees):
        is_closing = path == case.path and all(other.line <= call.end[0] for other in case.function.calls)
        is_closing = is_closing and all(check.line < call.line for check in case.function.checks)
        if MOCK_CHECK_NAME.search(call.name) or (is_closing and _INVENTED_CHECK.match(call.name)):
            return not_a_mock_assertion(call.name)
    if all(callee.lazy and callee.target in ("test", "source") for callee in callees):
        return Flaw(
            "never-evaluated",
            say("The call of {name} runs nothing until it is awaited or iterated, and it never is.", name=call.name),
            say("Add `await`, or iterate over the result."),
        )
    return None


def _unenforced_exception(case: Case, sound: list[Use]) -> Iterator[Finding]:
    """`try: act() / except Error: assert ...`, with nothing to object if there is no error."""
    function = case.function
    if not sound or len(case.tests) > 1 or any(attempt.examples for attempt in case.attempts):
        return
    handlers = {guard for check in function.checks for guard in check.guards[:1] if guard.kind == "handler"}
    if len(handlers) != 1 or any(use.function is not function for use in sound):
        return
    [handler] = handlers
    helps = any(case.target(call.end) == "test" for call in function.calls)
    first = (function.checks[0].line, function.checks[0].column)
    is_certain = bool(function.raises) or not any(call.opens < first for call in function.calls)
    if (
        not helps
        and not is_certain
        and not handler.environmental
        and all(handler in check.guards[:1] for check in function.checks)
    ):
        flaw = Flaw(
            "optional-exception",
            say("Every check is in an exception handler, so the test also passes if nothing is raised."),
            say("Use pytest.raises, or fail after the call."),
        )
        if all(check.form != "tripwire" for check in function.checks):
            yield case.finding(flaw, handler.line)
