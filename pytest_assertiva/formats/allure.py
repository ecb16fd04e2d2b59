"""Allure's result files: one for each attempt at a test."""

import json

from pytest_assertiva.evidence.run import Attempt, Outcome
from pytest_assertiva.formats.documents import Document
from pytest_assertiva.formats.imported import Imported, hookimpl, make_test

_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed", "broken": "error", "skipped": "skipped"}
_OF_A_RESULT = ("historyId", "testCaseId", "fullName", "stage", "statusDetails", "labels", "steps")


@hookimpl
def pytest_assertiva_import(document: Document) -> Imported | None:
    result = document.object
    is_named = "name" in result or "fullName" in result
    is_result = any(key in result for key in _OF_A_RESULT) or {"uuid", "status"} <= result.keys()
    is_timed = any(key in result for key in ("uuid", "status", "start", "historyId"))
    if not (is_named and is_result and is_timed) or {"children", "befores", "afters"} & result.keys():
        return None
    details = result.get("statusDetails") or {}
    start, stop = result.get("start") or 0, result.get("stop") or 0
    attempt = Attempt(
        outcome=_OUTCOMES.get((result.get("status") or "").lower(), "not-run"),
        duration=max(stop - start, 0) / 1000 if start else 0,
        failure="\n".join(filter(None, (details.get("message"), details.get("trace")))) or None,
    )
    full_name = result.get("fullName") or ""
    owner = full_name.rpartition("#" if "#" in full_name else ".")[0]
    test = make_test(owner, result.get("name") or full_name, [attempt])
    test.flaky = test.outcome == "passed" and bool(details.get("flaky"))
    by_name = full_name and json.dumps([full_name, result.get("name"), result.get("parameters")])
    identity = result.get("historyId") or by_name or str(document.path)
    return Imported("tests", "allure", tests=[test], attempt=(identity, stop or start))
