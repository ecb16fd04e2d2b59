"""Green tests in which no check ran."""

import re
from collections.abc import Iterator

from pytest_assertiva.checks.cases import Case, Flaw
from pytest_assertiva.checks.intent import names_an_adversity, names_an_outcome, says_not_raising_is_the_point
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.source.facts import Call
from pytest_assertiva.wording import say

RULE = "no-check"

_VALIDATOR = re.compile(
    r"_*(?:validat|check(?!out|in)|verif|ensure|require|assert|expect|authori[sz]e|authenticate|full_clean|clean$|raise_|parse"
    r"|compile|loads?$|dumps?$|wait_|import_module|reverse$|resolve$)|.*_(?:validate|check|verify|or_raise)$",
    re.IGNORECASE,
)
_TRAP = re.compile(r"side_effect|autospec|spec_set|\bseal\(")
_LOST_CHECK = re.compile(r"\b(?:assert|expect|todo|fixme)", re.IGNORECASE)
_PROTOCOLS = frozenset({"repr", "str", "hash", "list", "iter", "len", "dir", "copy", "deepcopy", "reload"})
_FEW_LINES = 80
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
    in_fixtures = (fixture.mentions for name in function.parameters for _, fixture in case.helpers.get(name, ()))
    if not _WATCHES.isdisjoint(function.mentions.union(function.parameters, markers, *in_fixtures)):
        return True
    if any(check.form == "tripwire" for check in function.checks) or _names_tripwire(suite, case):
        return True
    if not case.tests:
        # Without a run, any helper or fixture of the tests may be the one that checks.
        if any(call.owner == "self" or call.name == function.name for call in function.calls):
            return True
        if case.path.endswith(".py") and any(name.startswith("assert") for name in function.mentions):
            return True
        return any(name in suite.definitions for name in function.mentions) or any(
            fixture.checks for name in function.parameters for _, fixture in suite.definitions.get(name, ())
        )
    if case.traced and not suite.entered(case.path, function) and not function.lazy:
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
    if _helper_stayed_idle(case):
        message = say("No check ran: the helper that this test calls passed over all of its own.")
        return case.finding(Flaw(RULE, message, say("Give the helper something to check.")))
    if _relies_on_raising(case) or (not _meant_to_check(case) and _only_tries(case)):
        message = say("The test checks nothing. It fails only if the code that it calls raises.")
        return case.finding(Flaw(RULE, message, fix), level="weak")
    return case.finding(Flaw(RULE, say("The test checks nothing, so a wrong result would pass."), fix))


def _helper_stayed_idle(case: Case) -> bool:
    calls = (call for call in case.function.calls if case.target(call.end) == "test")
    helpers = () if case.has_child_process else filter(None, map(case.callee, calls))
    return any(check.form != "tripwire" and not check.negative for helper in helpers for check in helper.checks)


def _names_checking_helper(case: Case) -> bool:
    return any(helper.checks for name in case.function.mentions for _, helper in case.helpers.get(name, ()))


def _relies_on_raising(case: Case) -> bool:
    """Whether something in the test is there to raise if things go wrong."""
    function = case.function
    if function.empty:
        # The fixtures may be what is tried.
        return any(fixture.rejects for name in function.parameters for _, fixture in case.helpers.get(name, ()))
    if case.has_child_process or function.probes or not function.calls or _TRAP.search(case.text):
        return True
    if any(call.may_check and call.target != "test" for calls in case.callees.values() for call in calls):
        return True
    if any(fake.raises for name in function.mentions for _, fake in case.helpers.get(name, ())):
        return True
    # A handler that takes the error leaves nothing to fail with.
    if _catches(case):
        return False
    if any(attempt.examples for attempt in case.attempts):
        return True
    return not function.peeks and any(_rejects_by_raising(case, call) for call in _final_calls(case))


def _rejects_by_raising(case: Case, call: Call) -> bool:
    callee = case.callee(call)
    if callee and callee.gives and names_an_outcome(case):
        return False
    return bool(callee and callee.rejects) or bool(_VALIDATOR.match(call.name) and not call.name.endswith("Error"))


def _catches(case: Case) -> bool:
    return any(catcher.action != "asks" for catcher in case.function.catchers)


def _final_calls(case: Case) -> list[Call]:
    last = max(case.function.calls, key=lambda call: call.end)
    return [call for call in case.function.calls if call.end[0] >= last.line]


def _meant_to_check(case: Case) -> bool:
    function = case.function
    if function.empty or function.peeks or _catches(case) or _LOST_CHECK.search(case.remarks):
        return True
    if "AssertionError" in function.mentions or _names_checking_helper(case):
        return True
    return names_an_outcome(case) and not names_an_adversity(case)


def _only_tries(case: Case) -> bool:
    """Whether there is so much that could raise, or so little to look at, that getting through may be the point."""
    final = _final_calls(case)
    if not case.tests and case.path.endswith(".py"):
        return True
    if names_an_adversity(case) or any(call.name in _PROTOCOLS for call in final):
        return True
    last = max(final, key=lambda call: call.end)
    if last.name[:1].isupper() and not last.name.endswith("Error"):
        return True
    if case.tests and case.traced and not any(case.target(call.end) for call in final):
        return True
    reach = case.attempts[0].reach.items() if case.attempts else ()
    return sum(int(lines, 16).bit_count() for path, lines in reach if path != case.path) > _FEW_LINES
