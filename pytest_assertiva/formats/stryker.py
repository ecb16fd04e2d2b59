"""Stryker's mutation-testing-report-schema, in and out."""

from typing import Any

from pytest_assertiva.evidence.mutants import Mutant, Status
from pytest_assertiva.evidence.report import Report
from pytest_assertiva.formats.documents import Document
from pytest_assertiva.formats.imported import Imported, hookimpl
from pytest_assertiva.source.parsers import language_of

STATUSES: dict[Status, str] = {
    "killed": "Killed",
    "timeout": "Timeout",
    "survived": "Survived",
    "no-coverage": "NoCoverage",
    "inconclusive": "RuntimeError",
    "not-run": "Pending",
}
_READ_AS: dict[str, Status] = {name: status for status, name in STATUSES.items()} | {"Ignored": "not-run"}


@hookimpl
def pytest_assertiva_import(document: Document) -> Imported | None:
    report = document.object
    files = report.get("files")
    if not isinstance(files, dict):
        return None
    if "schemaVersion" not in report and not any(
        isinstance(file, dict) and "mutants" in file for file in files.values()
    ):
        return None
    names = {
        str(test["id"]): f"{path}::{test['name']}" if path else test["name"]
        for path, file in (report.get("testFiles") or {}).items()
        for test in file["tests"]
    }
    found = Imported("mutation", "stryker")
    for path, file in files.items():
        if file.get("source"):
            found.sources[path] = file["source"]
        lines = (file.get("source") or "").split("\n")
        found.mutants += [_mutant(result, path, lines, names) for result in file["mutants"]]
    return found


def _mutant(result: dict[str, Any], path: str, lines: list[str], names: dict[str, str]) -> Mutant:
    start, end = result["location"]["start"], result["location"]["end"]
    spanned = lines[start["line"] - 1 : end["line"]] or [""]
    spanned[-1] = spanned[-1][: max(end["column"] - 1, 0)]
    status = _READ_AS.get(result["status"], "inconclusive")
    killers, reaching = ([str(test) for test in result.get(key) or ()] for key in ("killedBy", "coveredBy"))
    has_verdict = status not in ("inconclusive", "not-run")
    return Mutant(
        id=str(result["id"]),
        path=path,
        line=start["line"],
        column=start["column"],
        end_line=end["line"],
        end_column=end["column"],
        operator=result.get("mutatorName", ""),
        original="\n".join(spanned)[max(start["column"] - 1, 0) :],
        replacement=result.get("replacement") or "",
        status=status,
        killed_by=names.get(killers[0], killers[0]) if killers else None,
        reason=None if has_verdict else result.get("statusReason") or result["status"],
        reached_by=len(reaching),
        tests=[names.get(test, test) for test in reaching[:20]] if status == "survived" else [],
    )


def stryker_report(report: Report) -> dict[str, Any]:
    mutants = report.mutation.mutants if report.mutation else []
    by_path: dict[str, list[dict[str, Any]]] = {}
    for mutant in mutants:
        by_path.setdefault(mutant.path, []).append(_result(mutant))
    for mutant in report.mutation.unviable if report.mutation else ():
        by_path.setdefault(mutant.path, []).append(_result(mutant) | {"status": "CompileError"})
    return {
        "schemaVersion": "2",
        # The schema requires thresholds. These are Stryker's defaults; only its viewer's colours use them.
        "thresholds": {"high": 80, "low": 60},
        "framework": {"name": "Assertiva", "version": report.version},
        "files": {
            path: {
                "language": (language_of(path) or "python").replace("tsx", "typescript"),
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
