"""Visual Studio's TRX, as `dotnet test` writes it."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from pytest_assertiva.evidence.run import RED, Attempt, Outcome, Test
from pytest_assertiva.formats.documents import Document
from pytest_assertiva.formats.imported import Imported, hookimpl, make_test
from pytest_assertiva.wording import say

# Anything else is an error: Aborted, Timeout, NotRunnable, and no outcome at all, which is how Error is written.
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("Passed", "PassedButRunAborted", "Warning", "Completed"), "passed"),
    **dict.fromkeys(("NotExecuted", "Inconclusive"), "skipped"),
    **dict.fromkeys(("Pending", "InProgress"), "not-run"),
    "Failed": "failed",
}


@hookimpl
def pytest_assertiva_import(document: Document) -> Imported | None:
    root = document.root("TestRun")
    if root is None:
        return None
    classes = {
        definition.get("id", ""): method.get("className", "").partition(",")[0]
        for definition in root.iterfind("TestDefinitions/*")
        for method in definition.iterfind("TestMethod")
    }
    found = Imported("tests", "trx")
    found.tests = [test for result in root.iterfind("Results/*") for test in _leaves(result, classes)]
    summary = root.find("ResultSummary")
    ending = "" if summary is None else summary.get("outcome", "")
    if ending not in ("", "Completed", "Passed", "Warning") and not any(test.outcome in RED for test in found.tests):
        found.doubts.append(say("The run ended as {outcome}, although no test failed.", outcome=ending))
    return found


def _leaves(result: Element, classes: dict[str, str]) -> Iterator[Test]:
    """A parent only repeats its rows' verdict, unless it failed and none of them did."""
    rows = [test for inner in result.iterfind("InnerResults/*") for test in _leaves(inner, classes)]
    yield from rows
    outcome = _OUTCOMES.get(result.get("outcome", ""), "error")
    if not rows or (outcome in RED and not any(row.outcome in RED for row in rows)):
        failure = "\n".join(part.text or "" for part in result.iterfind("Output/ErrorInfo/*")).strip() or None
        clock = re.fullmatch(r"(\d+):(\d+):(\d+(?:\.\d+)?)", result.get("duration", ""))
        duration = int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3]) if clock else 0.0
        owner = classes.get(result.get("testId", ""), "")
        name = result.get("testName", "(unnamed)").removeprefix(f"{owner}.")
        yield make_test(owner, name, [Attempt(outcome=outcome, duration=duration, failure=failure)])
