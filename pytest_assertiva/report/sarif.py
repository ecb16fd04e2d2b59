"""Findings and missed mutants as SARIF 2.1.0, for code scanning and editors."""

from typing import Any
from urllib.parse import quote

from pytest_assertiva.evidence.mutants import Mutant
from pytest_assertiva.evidence.report import Finding, Level, Report
from pytest_assertiva.report import figures
from pytest_assertiva.report.diffs import small_diff
from pytest_assertiva.report.encoding import encode

SEVERITIES: dict[Level, str] = {"false-green": "error", "weak": "warning", "gap": "warning", "note": "note"}
DIFF_WIDTH = 120


def sarif_log(report: Report, prefix: str = "") -> bytes:
    """`prefix` is the project's folder within its repository, such as `backend/`: code scanning counts from there."""
    missed = figures.missed_mutants(report.mutation) if report.mutation else []
    results = [
        *(_finding(finding, prefix) for finding in report.findings),
        *(_mutant(mutant, report.sources.get(mutant.path), prefix) for mutant in missed),
    ]
    problems = list(report.incomplete)
    if report.mutation and report.mutation.refusal:
        problems.append(report.mutation.refusal)
    rules = [
        {"id": rule, "shortDescription": {"text": rule.replace("-", " ").capitalize()}}
        for rule in sorted({result["ruleId"] for result in results})
    ]
    invocation = {
        "executionSuccessful": report.complete and not problems,
        "toolExecutionNotifications": [{"level": "error", "message": _message(text)} for text in problems],
    }
    run = {
        "tool": {"driver": {"name": "Assertiva", "version": report.version, "rules": rules}},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return encode({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _finding(finding: Finding, prefix: str) -> dict[str, Any]:
    severity = SEVERITIES[finding.level]
    result: dict[str, Any] = {
        "ruleId": finding.rule,
        # An error fails a code-scanning check, which only what was observed may do.
        "level": "warning" if severity == "error" and finding.provenance != "observed" else severity,
        "message": _message(f"{finding.message} {finding.fix}".strip()),
        "locations": [_location(prefix + finding.path, {"startLine": max(finding.line, 1)})],
        "properties": {"level": finding.level, "provenance": finding.provenance, "test": finding.test},
    }
    if finding.fingerprint:
        result["partialFingerprints"] = {"assertiva/v1": finding.fingerprint}
    if finding.waived is not None:
        result["suppressions"] = [{"kind": "inSource", "justification": finding.waived}]
    elif finding.known:
        result["suppressions"] = [{"kind": "external", "justification": "It is in the baseline."}]
    else:  # SARIF wants this list on every result or on none.
        result["suppressions"] = []
    return result


def _mutant(mutant: Mutant, source: str | None, prefix: str) -> dict[str, Any]:
    before, after = small_diff(mutant, source, DIFF_WIDTH)
    region = {
        "startLine": mutant.line,
        "startColumn": mutant.column,
        "endLine": mutant.end_line,
        "endColumn": mutant.end_column,
    }
    return {
        "ruleId": f"mutant-{mutant.status}",
        "level": "warning",
        "message": _message(f"No test fails when `{before}` becomes `{after}`. {mutant.missing or ''}".strip()),
        "locations": [_location(prefix + mutant.path, region)],
        "partialFingerprints": {"assertiva/v1": mutant.id},
        "suppressions": [],
    }


def _location(path: str, region: dict[str, int]) -> dict[str, Any]:
    uri = quote(path, errors="backslashreplace")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _message(text: str) -> dict[str, str]:
    # In SARIF's plain text, "[text](target)" is a link and "{0}" an argument.
    return {"text": text.replace("](", r"\](").replace("{", "{{").replace("}", "}}")}
