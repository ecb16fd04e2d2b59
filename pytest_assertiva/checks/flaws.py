"""Why a check that ran cannot fail its test."""

import difflib
import re

from pytest_assertiva.checks.cases import Case, Flaw, Use
from pytest_assertiva.checks.intent import (
    names_an_adversity,
    says_equality_is_the_point,
    says_misuse_is_the_point,
    says_sameness_is_the_point,
)
from pytest_assertiva.checks.swallowing import swallowed
from pytest_assertiva.evidence.run import Raised
from pytest_assertiva.source.facts import Call, Certainty
from pytest_assertiva.wording import say

MOCK_CHECK_NAME = re.compile(
    r"(?:^|_)(?:called|awaited)(?:_|$)|^(?:assert|asert|assret|aseert|assrt)|^(?:any_call|has_calls|any_await)$"
    r"|[a-z]Called|^called[A-Z]"
)
_CHANGEABLE = re.compile(r"random|uuid|time|now|today|secret|next|cache|hash|^id$|^set$|read|pop|append", re.IGNORECASE)
_QUESTION = re.compile(r"(?:is|has|can|should|was)(?:_|[A-Z])")


def flaws_of(case: Case) -> list[tuple[Use, Flaw | None]]:
    return [(use, _flaw(case, use)) for use in case.uses]


def _flaw(case: Case, use: Use) -> Flaw | None:
    return (
        _always_true(use)
        or case.own_flaw(use)
        or _mirrored(case, use)
        or _echo(case, use)
        or _wrong_exception(case, use)
        or swallowed(case, use)
    )


def _by_form(certainty: Certainty) -> tuple[str, str]:
    match certainty:
        case "constant":
            return say("This assertion checks a constant."), say("Assert on what the code under test did.")
        case "tuple":
            return (
                say("This assertion checks a tuple or list, which is true whatever it holds."),
                say("Remove the brackets around the condition and its message."),
            )
        case "generator":
            return say("This assertion checks a generator, which is always true."), say("Wrap it in all(...).")
        case "alternative":
            return (
                say("The alternatives in this assertion make it true for every value."),
                say("Compare with the one value that you expect, or use `in`."),
            )
        case "bound":
            return say("Every value satisfies this assertion."), say("Compare with the value that you expect.")
        case "present":
            return (
                say("This assertion checks that a value is there, and this expression always gives one."),
                say("Compare with the value that you expect."),
            )
        case "async":
            return (
                say("An async function never throws: it rejects its promise."),
                say("Use `await expect(promise).resolves`."),
            )
        case "message":
            return (
                say("The expected value stands where the failure message belongs, so it is never compared."),
                say("Compare the two values with == or assertEqual."),
            )


def _always_true(use: Use) -> Flaw | None:
    check, traits = use.check, use.traits
    # A number beside a yes or a no is an error code.
    is_verdict = "not-boolean" not in traits if use.assertion else _QUESTION.match(check.subject)
    if check.always == "message" and check.numbered and is_verdict:
        return None
    if check.always:
        return Flaw("always-true", *_by_form(check.always))
    if "its-message" in traits:
        return Flaw("always-true", *_by_form("message"))
    if check.over_items and use.assertion and "items" not in traits and not check.negative:
        return Flaw(
            "always-true",
            say("There was nothing to check, so this assertion held by default."),
            say("Assert first that there are items, and give the test some."),
        )
    if not traits:
        return None
    if "coroutine" in traits:
        return Flaw(
            "never-evaluated", say("This assertion checks a coroutine that is never awaited."), say("Add `await`.")
        )
    methods = [trait.removeprefix("method:") for trait in traits if trait.startswith("method:")]
    if not check.subject and (name := next(filter(_QUESTION.match, sorted(methods)), "")):
        return _uncalled(name)
    if check.form != "truth" and not (check.negative and check.against_literal):
        return None
    if "iterator" in traits and check.of_call and check.form == "truth":
        return Flaw(
            "always-true",
            say("This assertion checks an iterator, which is true even when it is empty."),
            say("Turn it into a list and compare that."),
        )
    name = check.subject
    if not check.of_call and (f"method:{name}" in traits or (f"function:{name}" in traits and _QUESTION.match(name))):
        return _uncalled(name)
    if "mock" in traits and MOCK_CHECK_NAME.search(name):
        return not_a_mock_assertion(name)
    if traits >= {"mock", "of-mock"} and not _is_handed_over(use):
        return Flaw(
            "always-true",
            say("A mock has every attribute, and each is true."),
            say("Use one of the mock's own assertions, such as assert_called_once_with."),
        )
    return None


def _is_handed_over(use: Use) -> bool:
    """Whether the mock may be something that the code under test returned."""
    calls = use.function.calls if use.function else ()
    return any(not call.stands_alone and call.line < use.check.line and call.name[:1].islower() for call in calls)


def _uncalled(name: str) -> Flaw:
    return Flaw(
        "always-true",
        say("This assertion checks the function {name} itself, not its result.", name=name),
        say("Call it: add the parentheses."),
    )


def not_a_mock_assertion(name: str) -> Flaw:
    return Flaw(
        "never-evaluated",
        say("A mock has no check named {name}. It accepts any name and checks nothing.", name=name),
        say("Use one of the mock's own assertions, such as assert_called_once_with."),
    )


def _mirrored(case: Case, use: Use) -> Flaw | None:
    if _is_against_itself(case, use):
        return Flaw(
            "self-comparison",
            say("This assertion compares a value with itself."),
            say("Compare with the value that you expect."),
        )
    if use.check.mirrored == "saved" and "same-container" in use.traits and not says_sameness_is_the_point(case):
        return Flaw(
            "self-comparison",
            say("Both sides are the same object, so a change to it shows on both."),
            say("Copy the value before the action, or compare with a literal."),
        )
    return None


def _is_against_itself(case: Case, use: Use) -> bool:
    if use.check.of_parameters and "reflexive" in use.traits and len(route := use.route) == 2:
        is_twinned = any(call.twins and call.line == route[1][1] for call in case.function.calls)
        return is_twinned and route[1][0] == case.path and not says_equality_is_the_point(case)
    if use.check.mirrored == "repeated":
        return "reflexive" in use.traits and len(case.uses) == 1 and _repeats_a_formula(case)
    if use.check.mirrored != "itself":
        return False
    if "reflexive" in use.traits:
        return not says_sameness_is_the_point(case)
    # The value's own equality may be what is tested.
    own = [other.check for other in case.uses if other.function is case.function]
    is_tried = any(call.name[:1].isupper() for call in case.function.calls[-1:])
    return own == [use.check] and not is_tried and not says_equality_is_the_point(case)


def _repeats_a_formula(case: Case) -> bool:
    """Whether all that a test calls is one plain function, which has no way to give two answers."""
    calls = case.function.calls
    if len(calls) != 2 or case.remarks or says_equality_is_the_point(case) or names_an_adversity(case):
        return False
    formula = case.callee(calls[0])
    if not formula or not formula.query or formula.owner or formula.decorators:
        return False
    return not any(map(_CHANGEABLE.search, formula.mentions))


def _echo(case: Case, use: Use) -> Flaw | None:
    check, function = use.check, use.function
    if function is None or not (check.suppliers or check.reads_stub or "own-call" in use.traits):
        return None
    calls: list[Call] = []
    if "own-call" in use.traits:
        calls = [call for call in function.calls if case.target(call.end, use.path) == "mock"]
        # That real code made no further call is worth checking.
        since = (call for call in function.calls if calls and calls[-1].end < call.end <= (check.line, 0))
        if any(case.target(call.end, use.path) in ("source", "test") for call in since):
            return None
    elif check.suppliers:
        calls = [call for call in function.calls if call.end in check.suppliers]
        if not calls or not all(_is_stand_in(case, use, call) for call in calls):
            calls = []
    for call in calls:
        if call.name in case.patches:
            return Flaw(
                "subject-patched",
                say("The test replaces {name} and then checks the replacement.", name=call.name),
                say("Patch what the code under test depends on, and call the real code."),
            )
    if calls or check.reads_stub:
        return Flaw(
            "mock-echo",
            say("This assertion checks only what the test itself did to a mock."),
            say("Pass the mock to the code under test, and check what that code returns or does."),
        )
    return None


def _is_stand_in(case: Case, use: Use, call: Call) -> bool:
    target = case.target(call.end, use.path)
    if target not in ("mock", "test"):
        return call.stubbed and not case.tests
    delegates = (case.patches if use.function is case.function else {}).get(call.name)
    if delegates is not None:
        return target == "mock" or (target == "test" and not delegates)
    # If real code handed the mock over, that it did so is being checked.
    from_real_code = call.made_by is not None and case.target(call.made_by, use.path) not in ("", "mock")
    is_held_by_other = "." in call.owner.removeprefix("self.") or call.owner == "?"
    return target == "mock" and not from_real_code and not is_held_by_other and use.function is case.function


def _wrong_exception(case: Case, use: Use) -> Flaw | None:
    raised = use.assertion.raised if use.assertion else None
    if raised is None and _is_miscalled(case, use):
        return Flaw(
            "wrong-exception",
            say("The expected exception comes from how the test makes this call, not from the code under test."),
            say("Pass the function itself and its right arguments, and expect the exact exception."),
        )
    if raised is None or raised.origin == "source" or not _is_own_mistake(case, use, raised):
        return None
    return Flaw(
        "wrong-exception",
        say(
            "The expected exception is a {type} from line {line} of the test, not from the code under test.",
            type=raised.type,
            line=raised.line,
        ),
        say("Correct that line, keep only the failing call in the block, and expect the exact exception."),
    )


def _is_miscalled(case: Case, use: Use) -> bool:
    is_wrong = "not-callable" in use.traits or ("wrong-call" in use.traits and use.check.broad)
    return is_wrong and not says_misuse_is_the_point(case)


def _misses_its_aim(case: Case, use: Use, calls: list[Call]) -> bool:
    """Whether a call that Python refused was meant to be refused by the function itself."""
    if use.function is not case.function or len(case.function.checks) > 1 or says_misuse_is_the_point(case):
        return False
    for call in calls:
        if callee := case.callee(call):
            strange = [keyword for keyword in call.keywords if keyword not in callee.parameters]
            is_typo = any(difflib.get_close_matches(keyword, callee.parameters, cutoff=0.7) for keyword in strange)
            if is_typo or (callee.raises & use.check.expected and (strange or len(use.check.expected) > 1)):
                return True
    return False


def _is_own_mistake(case: Case, use: Use, raised: Raised) -> bool:
    check = use.check
    if raised.line == check.raises_itself:
        return True
    block = (check.steps[0][0], check.steps[-1][1]) if check.steps else (0, 0)
    calls = [call for call in use.function.calls if block[0] <= call.end[0] <= block[1]] if use.function else []
    if raised.origin == "mock":
        return bool(calls) and _is_stand_in(case, use, calls[0]) and len(check.steps) == 1
    if raised.origin != "test" or raised.end is None:
        return False
    if check.broad and raised.type == "AssertionError":
        return bool(use.function and any(other.line == raised.line for other in use.function.checks))
    if raised.mistake and raised.type == "TypeError" and _misses_its_aim(case, use, calls):
        return True
    if raised.mistake and check.broad:
        return raised.type in ("NameError", "ReferenceError") or (bool(calls) and not says_misuse_is_the_point(case))
    # The subject was about to be called, and working out its arguments failed.
    return raised.type in ("KeyError", "IndexError", "NameError", "ValueError") and any(
        call.opens < raised.end < call.end and case.target(call.end, use.path) == "source" for call in calls
    )
