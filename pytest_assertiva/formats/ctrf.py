"""The Common Test Report Format, in and out."""

from collections import Counter
from datetime import datetime
from typing import Any

from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.evidence.run import Attempt, Outcome, Test
from pytest_assertiva.formats.documents import Document, Malformed
from pytest_assertiva.formats.imported import Imported, hookimpl, make_test
from pytest_assertiva.wording import say

_OUTCOMES: dict[str, Outcome] = {
    "passed": "passed",
    "failed": "failed",
    "skipped": "skipped",
    "pending": "not-run",
    "other": "not-run",
}
_STATUSES: dict[Outcome, str] = {
    "passed": "passed",
    "xpassed": "passed",
    "failed": "failed",
    "error": "failed",
    "skipped": "skipped",
    "xfailed": "skipped",
    "not-run": "pending",
}


@hookimpl
def pytest_assertiva_import(document: Document) -> Imported | None:
    results = document.object.get("results")
    is_early_layout = isinstance(results, dict) and "tests" in results and ("tool" in results or "summary" in results)
    if not is_early_layout and document.object.get("reportFormat") != "CTRF":
        return None
    results = document.object["results"]
    found = Imported("tests", "ctrf", tests=[_test(entry) for entry in results["tests"]])
    found.commit = (results.get("environment") or {}).get("commit")
    summary = results.get("summary") or {}
    if summary.get("failed") and not any(test.outcome == "failed" for test in found.tests):
        found.doubts.append(say("Its header counts failures that it does not list."))
    return found


def _test(entry: dict[str, Any]) -> Test:
    retries = [_attempt(attempt) for attempt in entry.get("retryAttempts") or ()]
    # Some producers list the last attempt among the retries.
    earlier = [attempt for attempt in retries if attempt.outcome != "passed"]
    suite = entry.get("suite") or ""
    owner = suite if isinstance(suite, str) else "::".join(suite)
    test = make_test(owner, entry["name"], [*earlier, _attempt(entry)], entry.get("filePath") or "", entry.get("line"))
    test.flaky = bool(entry.get("flaky", test.flaky or (test.outcome == "passed" and entry.get("retries"))))
    return test


def _attempt(entry: dict[str, Any]) -> Attempt:
    if (status := entry["status"].strip().lower()) not in _OUTCOMES:
        raise Malformed(f"has a test with the status {status!r}, which CTRF does not have")
    return Attempt(
        outcome=_OUTCOMES[status],
        duration=float(entry.get("duration") or 0) / 1000,
        failure="\n".join(filter(None, (entry.get("message"), entry.get("trace")))) or None,
    )


def ctrf_report(report: Report) -> dict[str, Any]:
    """A test that was not run is `pending`. If none was, imported results take their place."""
    findings: dict[str, list[Finding]] = {}
    for finding in report.findings:
        if finding.test and finding.waived is None:
            findings.setdefault(finding.test, []).append(finding)
    imported = [test for item in report.imports for test in item.tests]
    is_imported = bool(imported) and all(test.outcome == "not-run" for test in report.tests)
    chosen = imported if is_imported else report.tests
    tests = [_exported(test, findings.get(test.name, [])) for test in chosen]
    about = {"complete": report.complete, "incomplete": report.incomplete, "imported": is_imported}
    counts = Counter(test["status"] for test in tests)
    start = round(datetime.fromisoformat(report.started).timestamp() * 1000)
    environment = {"appName": report.project}
    if report.revision:
        environment["commit"] = report.revision.commit
        environment |= {"branchName": report.revision.branch} if report.revision.branch else {}
    return {
        "reportFormat": "CTRF",
        "specVersion": "1.0.0",
        "generatedBy": "Assertiva",
        "results": {
            "tool": {"name": "Assertiva", "version": report.version},
            "summary": {
                "tests": len(tests),
                **{status: counts[status] for status in ("passed", "failed", "skipped", "pending", "other")},
                "flaky": sum(test.flaky for test in chosen),
                "start": start,
                "stop": start + round(report.duration * 1000),
            },
            "tests": tests,
            "environment": environment,
            "extra": {"assertiva": about},
        },
    }


def _exported(test: Test, findings: list[Finding]) -> dict[str, Any]:
    *earlier, last = test.attempts or [Attempt(outcome=test.outcome)]
    retries = [{"attempt": number, **_result(attempt)} for number, attempt in enumerate(earlier, 1)]
    told = [finding.model_dump(include={"rule", "level", "provenance", "line", "message"}) for finding in findings]
    optional = {
        "filePath": test.path,
        "line": test.line,
        "tags": test.markers,
        "flaky": test.flaky,
        "retries": len(retries),
        "retryAttempts": retries,
        "extra": told and {"assertiva": {"findings": told}},
    }
    own = {"status": _STATUSES[test.outcome], "rawStatus": test.outcome, "duration": round(test.duration * 1000)}
    return {"name": test.id, **_result(last), **own, **{key: value for key, value in optional.items() if value}}


def _result(attempt: Attempt) -> dict[str, Any]:
    result: dict[str, Any] = {"status": _STATUSES[attempt.outcome], "duration": round(attempt.duration * 1000)}
    return result | ({"message": attempt.failure} if attempt.failure else {})
