"""JUnit XML. Elements are counted, never headers: producers disagree on what a header counts."""

import functools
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
_BLANK = Test.model_construct(id="")


@hookimpl
def pytest_assertiva_import(document: Document) -> Imported | None:
    root = document.root("testsuites", "testsuite")
    if root is None:
        return None
    found = Imported("tests", "junit")
    for suite in (*root.iter("testsuites"), *root.iter("testsuite")):
        file = suite.get("file") or suite.get("filepath") or ""
        tests = [_test(case, file) for case in suite.findall("testcase")]
        is_pytest = suite.get("name") == "pytest" or root.get("name") == "pytest tests"
        found.tests += _without_repeats(tests, is_pytest)
        if (broken := _attempt(suite)).outcome in RED and (suite.find("error"), suite.find("failure")) != (None,) * 2:
            found.tests.append(make_test("", suite.get("name") or "(suite)", [broken], suite.get("file", "")))
    claimed = max(_number(root.get("failures")), 0) + max(_number(root.get("errors")), 0)
    if claimed and not any(test.flaky or test.outcome in RED for test in found.tests):
        found.doubts.append(say("Its header counts failures that it does not list."))
    return found


def _test(case: Element, file: str) -> Test:
    get = case.get
    owner, name, path = get("classname") or get("class"), get("name") or "(unnamed)", get("file") or file
    line = int(_number(get("line"))) or None
    if len(case) and (retries := [child for child in case if child.tag in _RETRIES]):
        earlier = [Attempt(outcome=_RETRIES[retry.tag], failure=_text(retry)) for retry in retries]
        return make_test(owner or "", name, [*earlier, _attempt(case)], path, line)
    # Nothing here needs validating, which would take most of a large report's time.
    last, test_id = _attempt(case), f"{owner}::{name}" if owner else name
    return _BLANK.but(id=test_id, outcome=last.outcome, path=path, line=line, attempts=[last])


def _attempt(case: Element) -> Attempt:
    plain = _plain_attempt(case.get("time"), case.get("status", ""), case.get("result", ""))
    for tag, outcome in _RESULTS.items() if len(case) else ():
        if (result := case.find(tag)) is not None:
            is_expected = tag == "skipped" and result.get("type") == "pytest.xfail"
            return plain.but(outcome="xfailed" if is_expected else outcome, failure=_text(result))
    return plain


@functools.lru_cache(maxsize=4096)
def _plain_attempt(time: str | None, status: str, result: str) -> Attempt:
    """Shared by many tests, and so never changed."""
    stated = _STATUSES.get(status.lower()) or _STATUSES.get(result.lower())
    return Attempt(outcome=stated or "passed", duration=_number(time))


def _without_repeats(tests: list[Test], is_pytest: bool) -> Iterator[Test]:
    """pytest's names are unique, so there a repeat is a retry or a failed teardown. Elsewhere it is another test."""
    seen: dict[str, Test] = {}
    for test in tests:
        first = seen.setdefault(test.id, test)
        is_teardown = first is not test and (test.attempts[-1].failure or "").startswith("failed on teardown")
        if first is test or not (is_pytest or is_teardown):
            seen[test.id] = test
            yield test
        elif first.outcome in RED:
            last = first.attempts.pop()
            first.attempts.append(
                last.but(failure="\n\n".join(filter(None, (last.failure, test.attempts[-1].failure))))
            )
        else:
            if first.outcome == "passed" and not is_teardown:
                # pytest-rerunfailures writes a failed attempt as an empty case.
                first.attempts[-1] = first.attempts[-1].but(outcome="failed")
            first.attempts += test.attempts
            first.outcome, first.flaky = test.outcome, test.outcome == "passed"


def _text(result: Element) -> str | None:
    message, body = (result.get("message") or "").strip(), (result.text or result.findtext("stackTrace") or "").strip()
    return (body if body.startswith(message) else f"{message}\n{body}".strip()) or None


def _number(text: str | None) -> float:
    """Times and lines only inform, so an odd one is no reason to refuse the report."""
    if not text:
        return 0.0
    try:
        value = float(text.replace(",", "" if "." in text else "."))
    except ValueError:
        return 0.0
    return value if math.isfinite(value) else 0.0
