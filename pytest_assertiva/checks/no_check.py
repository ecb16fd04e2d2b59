"""Green tests in which no check ran."""

import re
from collections.abc import Iterator

from pytest_assertiva.checks.cases import Case, Flaw
from pytest_assertiva.checks.intent import says_not_raising_is_the_point
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.source.facts import Call
from pytest_assertiva.wording import say

RULE = "no-check"

_VALIDATOR = re.compile(
    r"_*(?:validat|check|verif|ensure|require|assert|expect|authori[sz]e|authenticate|full_clean|clean$|raise_|parse"
    r"|compile|loads?$|dumps?$|wait_|import_module|reverse$|resolve$)|.*_(?:validate|check|verify|or_raise)$",
    re.IGNORECASE,
)
# Ways in which the runner, or a library's fixture, fails a test without a check in it.
_WATCHES = frozenset(
    {"benchmark", "filterwarnings", "simplefilter", "timeout", "limit_memory", "limit_leaks", "mpl_image_compare"}
    | {"image_comparison", "check_figures_equal", "httpx_mock", "respx_mock", "RequestsMock", "snap_compare"}
    | {"should_receive", "expects", "Stubber"}
)


def pytest_assertiva_findings(suite: Suite) -> Iterator[Finding]:
    for case in suite.cases:
        if case.whole and not _checks_something(suite, case) and not says_not_raising_is_the_point(case):
            yield _finding(case)


def _checks_something(suite: Suite, case: Case) -> bool:
    function = case.function
    # What a fixture checks before the test has acted says nothing of the action.
    acts = any(case.target(call.end) == "source" for call in function.calls) if case.uses else False
    for use in case.uses:
        if not (acts and use.assertion and use.assertion.phase == "setup" and use.check.form != "tripwire"):
            return True
    # Of a test that has checks, the rule about those that never ran has the last word.
    if function.checks and not (
        case.traced and any(case.target(call.end) in ("test", "mock") for call in function.calls)
    ):
        return True
    markers = {marker for test in case.tests for marker in test.markers}
    if not _WATCHES.isdisjoint({*function.mentions, *function.parameters, *markers}):
        return True
    if any(check.form == "tripwire" for check in function.checks) or _names_tripwire(suite, case):
        return True
    if not case.tests:
        # Without a run, any helper or fixture of the tests may be the one that checks.
        return any(name in suite.definitions for name in function.mentions) or any(
            fixture.checks for name in function.parameters for _, fixture in suite.definitions.get(name, ())
        )
    if case.traced and not suite.reached(case.path, function.body_line) and not function.lazy:
        return True
    unseen = (call for calls in case.callees.values() for call in calls if call.may_check)
    return any(call.defined and call.target == "test" and not suite.is_measured(call.defined[0]) for call in unseen)


def _names_tripwire(suite: Suite, case: Case) -> bool:
    """Whether it uses a function or class of the tests that fails when it is called."""
    names = {*case.function.mentions}
    for parameter in case.function.parameters:
        names |= {name for _, fixture in suite.definitions.get(parameter, ()) for name in fixture.mentions}
    helpers = (helper for name in names for _, helper in suite.definitions.get(name, ()))
    return any(check.form == "tripwire" for helper in helpers for check in helper.checks)


def _finding(case: Case) -> Finding:
    fix = say("Assert on the result. If not raising is the point, say so in the test's name.")
    if case.has_child_process or _relies_on_raising(case):
        message = say("No check ran. The test fails only if the code that it calls raises.")
        return case.finding(Flaw(RULE, message, fix), level="weak")
    return case.finding(Flaw(RULE, say("No check ran in this test, so a wrong result would pass."), fix))


def _relies_on_raising(case: Case) -> bool:
    function = case.function
    if any(call.may_check and call.target != "test" for calls in case.callees.values() for call in calls):
        return True
    if not function.calls:
        # The fixtures, an import or an attribute are what is tried.
        return bool({*function.parameters} - {"self"}) or not function.empty
    if any(attempt.examples for attempt in case.attempts) and not function.catchers:
        return True
    last = max(function.calls, key=lambda call: call.end)
    final = [call for call in function.calls if call.end[0] >= last.line]
    # A handler that takes the error leaves nothing to fail with.
    return not function.catchers and any(_rejects_by_raising(case, call) for call in final)


def _rejects_by_raising(case: Case, call: Call) -> bool:
    if _VALIDATOR.match(call.name):
        return True
    for callee in case.callees.get((case.path, call.end), ()):
        facts = case.store.facts(callee.defined[0]) if callee.defined else None
        function = facts.function_at(callee.defined[1]) if facts and callee.defined else None
        if function and function.rejects:
            return True
    return False
