"""Why a check that ran cannot fail its test."""

import re

from pytest_assertiva.checks.cases import Case, Flaw, Use
from pytest_assertiva.checks.intent import says_misuse_is_the_point, says_sameness_is_the_point
from pytest_assertiva.checks.swallowing import swallowed
from pytest_assertiva.evidence.run import Raised
from pytest_assertiva.source.facts import Call, Certainty
from pytest_assertiva.wording import say

MOCK_CHECK_NAME = re.compile(
    r"(?:^|_)(?:called|awaited)(?:_|$)|^(?:assert|asert|assret|aseert|assrt)|^(?:any_call|has_calls|any_await)$"
    r"|[a-z]Called|^called[A-Z]"
)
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
    if check.always:
        return Flaw("always-true", *_by_form(check.always))
    if check.over_items and use.assertion and "items" not in traits and not check.negative:
        return Flaw(
            "always-true",
            say("There were no items, so this assertion held without checking any."),
            say("Assert first that there are items, and give the test some."),
        )
    if not traits:
        return None
    if "coroutine" in traits:
        return Flaw(
            "never-evaluated", say("This assertion checks a coroutine that is never awaited."), say("Add `await`.")
        )
    if check.form != "truth" and not check.negative:
        return None
    if "iterator" in traits and check.of_call and check.form == "truth":
        return Flaw(
            "always-true",
            say("This assertion checks an iterator, which is true even when it is empty."),
            say("Turn it into a list and compare that."),
        )
    name = check.subject
    if not check.of_call and (f"method:{name}" in traits or (f"function:{name}" in traits and _QUESTION.match(name))):
        return Flaw(
            "always-true",
            say("This assertion checks the function {name} itself, not its result.", name=name),
            say("Call it: add the parentheses."),
        )
    if "mock" in traits and MOCK_CHECK_NAME.search(name):
        return not_a_mock_assertion(name)
    return None


def not_a_mock_assertion(name: str) -> Flaw:
    return Flaw(
        "never-evaluated",
        say("A mock has no check named {name}. It accepts any name and checks nothing.", name=name),
        say("Use one of the mock's own assertions, such as assert_called_once_with."),
    )


def _mirrored(case: Case, use: Use) -> Flaw | None:
    if use.check.mirrored == "itself" and "reflexive" in use.traits and not says_sameness_is_the_point(case):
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


def _echo(case: Case, use: Use) -> Flaw | None:
    check, function = use.check, use.function
    if function is None:
        return None
    calls: list[Call] = []
    if "own-call" in use.traits:
        calls = [call for call in function.calls if case.target(call.end, use.path) == "mock"]
    elif check.suppliers:
        calls = [call for call in function.calls if call.end in check.suppliers]
        if not calls or not all(_is_stand_in(case, use, call) for call in calls):
            calls = []
    for call in calls:
        if call.name in function.patches:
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
    delegates = use.function.patches.get(call.name) if use.function else None
    if delegates is not None:
        return target == "mock" or (target == "test" and not delegates)
    # If real code handed the mock over, that it did so is being checked.
    from_real_code = call.made_by is not None and case.target(call.made_by, use.path) not in ("", "mock")
    is_held_by_other = "." in call.owner.removeprefix("self.") or call.owner == "?"
    return target == "mock" and not from_real_code and not is_held_by_other and use.function is case.function


def _wrong_exception(case: Case, use: Use) -> Flaw | None:
    raised = use.assertion.raised if use.assertion else None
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
    if raised.mistake and check.broad:
        return raised.type in ("NameError", "ReferenceError") or (bool(calls) and not says_misuse_is_the_point(case))
    # The subject was about to be called, and working out its arguments failed.
    return raised.type in ("KeyError", "IndexError", "NameError", "ValueError") and any(
        call.opens < raised.end < call.end and case.target(call.end, use.path) == "source" for call in calls
    )
