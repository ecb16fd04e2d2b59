"""Mutation results in Stryker's mutation-testing-report-schema."""

from pathlib import PurePosixPath
from typing import Any

from pytest_assertiva.evidence.mutants import Mutant, Status
from pytest_assertiva.evidence.report import Report

STATUSES: dict[Status, str] = {
    "killed": "Killed",
    "timeout": "Timeout",
    "survived": "Survived",
    "no-coverage": "NoCoverage",
    "inconclusive": "RuntimeError",
    "not-run": "Pending",
}
LANGUAGES = {".js": "javascript", ".jsx": "javascript", ".ts": "typescript", ".tsx": "typescript", ".java": "java"}


def stryker_report(report: Report) -> dict[str, Any]:
    mutants = report.mutation.mutants if report.mutation else []
    by_path: dict[str, list[dict[str, Any]]] = {}
    for mutant in mutants:
        by_path.setdefault(mutant.path, []).append(_result(mutant))
    return {
        "schemaVersion": "2",
        # The schema requires thresholds. These are Stryker's defaults; only its viewer's colours use them.
        "thresholds": {"high": 80, "low": 60},
        "framework": {"name": "Assertiva", "version": report.version},
        "files": {
            path: {
                "language": LANGUAGES.get(PurePosixPath(path).suffix, "python"),
                "source": report.sources.get(path, ""),
                "mutants": results,
            }
            for path, results in by_path.items()
        },
        "testFiles": _test_files(report, mutants),
    }


def _result(mutant: Mutant) -> dict[str, Any]:
    result: dict[str, Any] = {
        "id": mutant.id,
        "mutatorName": mutant.operator,
        "replacement": mutant.replacement,
        "location": {
            "start": {"line": mutant.line, "column": mutant.column},
            "end": {"line": mutant.end_line, "column": mutant.end_column},
        },
        "status": STATUSES[mutant.status],
    }
    if mutant.killed_by:
        result["killedBy"] = [mutant.killed_by]
    if mutant.tests or mutant.status == "no-coverage":
        result["coveredBy"] = mutant.tests
    if reason := mutant.reason or mutant.missing:
        result["statusReason"] = reason
    return result


def _test_files(report: Report, mutants: list[Mutant]) -> dict[str, Any]:
    """Only the tests that mutants name: a viewer would show any other as covering nothing, which is not known."""
    named = {test_id for mutant in mutants for test_id in (mutant.killed_by, *mutant.tests) if test_id}
    recorded = {test.id: test for test in report.tests}
    files: dict[str, Any] = {}
    for test_id in sorted(named):
        path, _, name = test_id.partition("::")
        definition: dict[str, Any] = {"id": test_id, "name": name or path}
        test = recorded.get(test_id)
        # An inherited test's line is in the file of its base class.
        if test and test.line and test.path == path:
            definition["location"] = {"start": {"line": test.line, "column": 1}}
        files.setdefault(path, {"tests": []})["tests"].append(definition)
    return files
