"""Tests that can fail, and check little."""

import re
from collections.abc import Iterator

from pytest_assertiva.checks.cases import Case, Flaw, Use
from pytest_assertiva.checks.intent import says_sameness_is_the_point
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.wording import say

_INTEGRATION = re.compile(r"integration|e2e|end_to_end")
_MATCHING = frozenset({"match", "fullmatch", "search", "findall", "exec"})
_BOUNDARY = re.compile(
    r"https?|requests|urlopen|session|client|conn|database|\bdb\b|_db|cursor|engine|socket|smtp|redis|boto|gateway"
    r"|subprocess|repo|api\b|queue|broker|fetch",
    re.IGNORECASE,
)


def pytest_assertiva_findings(suite: Suite) -> Iterator[Finding]:
    originals: dict[tuple[str, str], Case] = {}
    for case in suite.cases:
        sound = [use for use, flaw in suite.judged(case) if flaw is None]
        yield from _shallow(case, sound)
        for use in sound:
            if use.check.broad:
                flaw = Flaw(
                    "any-exception",
                    say("Any exception satisfies this check, also one from a bug."),
                    say("Expect the exact exception, or match its message."),
                )
                yield case.finding(flaw, use.check.line, "weak", path=use.path)
        yield from _sleeps(suite, case)
        yield from _all_mocked(case)
        # A test that is inherited has the same code in another setting.
        original = originals.setdefault((case.name.rpartition("::")[0], case.function.fingerprint), case)
        if (
            case.function.fingerprint
            and original.function is not case.function
            and case.function.checks
            and "request" not in case.function.parameters
        ):
            flaw = Flaw(
                "duplicate-test",
                say("This test has the same code as {name}.", name=original.function.name),
                say("Change it to check what its name says, or remove it."),
            )
            yield case.finding(flaw, level="weak", provenance="inferred")


def _depth(case: Case, use: Use) -> str:
    check = use.check
    if check.mirrored == "repeated" and check.suspicion and not says_sameness_is_the_point(case):
        return "repeated"
    if check.form in ("truth", "exists") and _matches_a_pattern(case, use):
        return "value"
    if check.form == "truth":
        return "truth" if "not-boolean" in use.traits else "value"
    return check.form


def _matches_a_pattern(case: Case, use: Use) -> bool:
    """That a regular expression matches is a fact about the text. The project's own `search` is another matter."""
    name = use.check.subject
    calls = use.function.calls if use.function and use.check.of_call and name in _MATCHING else ()
    methods = (call for call in calls if call.name == name and call.owner)
    return any(not case.traced or case.target(call.end, use.path) != "source" for call in methods)


def _shallow(case: Case, sound: list[Use]) -> Iterator[Finding]:
    depths = {_depth(case, use) for use in sound}
    if not depths or not depths <= {"exists", "truth", "status", "snapshot", "repeated"}:
        return
    fix = say("Compare with the value that you expect.")
    if "repeated" in depths:
        flaw = Flaw("same-subject", say("The expected value comes from the same call as the result."), fix)
    elif "snapshot" in depths:
        message = say("The only check is a snapshot, which accepts whatever was recorded.")
        flaw = Flaw("snapshot-only", message, say("Also assert the values that matter."))
    elif "status" in depths:
        message = say("The test checks that the status means success, and nothing of the result.")
        flaw = Flaw("status-only", message, say("Also assert the values that matter."))
    elif "truth" in depths:
        flaw = Flaw("truthiness-only", say("The test checks only that a value is not empty, zero or None."), fix)
    else:
        flaw = Flaw("existence-only", say("The test checks only that something exists."), fix)
    path, line = next((place for place in sound[0].route if place[0] == case.path), sound[0].route[0])
    yield case.finding(flaw, line, "weak", path=path)


def _sleeps(suite: Suite, case: Case) -> Iterator[Finding]:
    for call in case.function.calls if case.function.sleeps else ():
        is_real = call.name == "sleep" and not case.target(call.end) and "sleep" not in case.patches
        if (
            call.line in case.function.sleeps
            and is_real
            and (not (case.tests and case.traced) or suite.reached(case.path, call.line))
        ):
            flaw = Flaw(
                "sleep",
                say("The test sleeps for a fixed time, so its result depends on the machine's speed."),
                say("Wait for the event itself, or control the clock."),
            )
            yield case.finding(flaw, call.line, "weak")


def _all_mocked(case: Case) -> Iterator[Finding]:
    labels = [case.name, *(marker for test in case.tests[:1] for marker in test.markers)]
    if not case.tests or not _INTEGRATION.search(" ".join(labels).lower()) or case.effects - {"read"}:
        return
    mocking = [line for line in case.text.splitlines() if re.search(r"patch|Mock|mock_", line)]
    if any(map(_BOUNDARY.search, mocking)):
        flaw = Flaw(
            "mocked-integration",
            say("This integration test mocks its boundaries: it reached no server, process or file."),
            say("Let it reach one real dependency, or file it with the unit tests."),
        )
        yield case.finding(flaw, level="weak", provenance="inferred")
