"""JUnit XML. Elements are counted, never headers: producers disagree on what a header counts."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from pytest_assertiva.evidence.run import RED, Attempt, Outcome, Test
from pytest_assertiva.formats.documents import Document
from pytest_assertiva.formats.imported import Imported, hookimpl, make_test
from pytest_assertiva.wording import say

_RETRIES: dict[str, Outcome] = {
    "flakyFailure": "failed",
    "flakyError": "error",
    "rerunFailure": "failed",
    "rerunError": "error",
    "rerun": "failed",
}
# Worst first.
_RESULTS: dict[str, Outcome] = {
    "failure": "failed",
    "error": "error",
    "rerunFailure": "failed",
    "rerunError": "error",
    "skipped": "skipped",
}
_STATUSES: dict[str, Outcome] = {
    **dict.fromkeys(("disabled", "skipped", "skip", "ignored", "notrun", "suppressed", "pending"), "skipped"),
    **dict.fromkeys(("failed", "fail", "failure"), "failed"),
    "error": "error",
}


@hookimpl
def pytest_assertiva_import(document: Document) -> Imported | None:
    root = document.root("testsuites", "testsuite")
    if root is None:
        return None
    found = Imported("tests", "junit")
    for suite in (*root.iter("testsuites"), *root.iter("testsuite")):
        tests = [_test(case, suite) for case in suite.iterfind("testcase")]
        is_pytest = suite.get("name") == "pytest" or root.get("name") == "pytest tests"
        found.tests += _without_repeats(tests, is_pytest)
        if (broken := _attempt(suite)).outcome in RED and (suite.find("error"), suite.find("failure")) != (None,) * 2:
            found.tests.append(make_test("", suite.get("name") or "(suite)", [broken], suite.get("file", "")))
    claimed = max(_number(root.get("failures")), 0) + max(_number(root.get("errors")), 0)
    if claimed and not any(test.flaky or test.outcome in RED for test in found.tests):
        found.doubts.append(say("Its header counts failures that it does not list."))
    return found


def _test(case: Element, suite: Element) -> Test:
    retries = [Attempt(outcome=_RETRIES[child.tag], failure=_text(child)) for child in case if child.tag in _RETRIES]
    return make_test(
        case.get("classname") or case.get("class") or "",
        case.get("name") or "(unnamed)",
        [*retries, _attempt(case)],
        case.get("file") or suite.get("file") or suite.get("filepath") or "",
        int(_number(case.get("line"))) or None,
    )


def _attempt(case: Element) -> Attempt:
    duration = _number(case.get("time"))
    for tag, outcome in _RESULTS.items() if len(case) else ():
        if (result := case.find(tag)) is not None:
            is_expected = tag == "skipped" and result.get("type") == "pytest.xfail"
            return Attempt(outcome="xfailed" if is_expected else outcome, duration=duration, failure=_text(result))
    stated = _STATUSES.get(case.get("status", "").lower()) or _STATUSES.get(case.get("result", "").lower())
    return Attempt(outcome=stated or "passed", duration=duration)


def _without_repeats(tests: list[Test], is_pytest: bool) -> Iterator[Test]:
    """pytest's names are unique, so there a repeat is a retry or a failed teardown. Elsewhere it is another test."""
    seen: dict[str, Test] = {}
    for test in tests:
        first = seen.get(test.id)
        is_teardown = (test.attempts[-1].failure or "").startswith("failed on teardown")
        if first is None or not (is_pytest or is_teardown):
            seen[test.id] = test
            yield test
        elif first.outcome in RED:
            last = first.attempts[-1]
            last.failure = "\n\n".join(filter(None, (last.failure, test.attempts[-1].failure)))
        else:
            if first.outcome == "passed" and not is_teardown:
                # pytest-rerunfailures writes a failed attempt as an empty case.
                first.attempts[-1].outcome = "failed"
            first.attempts += test.attempts
            first.outcome, first.flaky = test.outcome, test.outcome == "passed"


def _text(result: Element) -> str | None:
    message, body = (result.get("message") or "").strip(), (result.text or result.findtext("stackTrace") or "").strip()
    return (body if body.startswith(message) else f"{message}\n{body}".strip()) or None


def _number(text: str | None) -> float:
    """Times and lines only inform, so an odd one is no reason to refuse the report."""
    text = text or "0"
    try:
        value = float(text.replace(",", "" if "." in text else "."))
    except ValueError:
        return 0.0
    return value if math.isfinite(value) else 0.0
