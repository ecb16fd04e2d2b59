"""`--fail-on`: the plugin's gates, and one on the tests' results, which pytest has by itself."""

from collections.abc import Sequence

from pytest_assertiva.checks.gates import judge
from pytest_assertiva.evidence.report import Gate, Report
from pytest_assertiva.evidence.run import RED
from pytest_assertiva.wording import say


def gates(report: Report, fail_on: Sequence[str], on_failures: bool) -> list[Gate]:
    return [*judge(report, fail_on), *([_failures(report)] if on_failures else [])]


def _failures(report: Report) -> Gate:
    """Imported results count against it, but only a run here can pass it."""
    red = sum(test.outcome in RED for test in report.tests)
    red += sum(imported.counts.get("failed", 0) for imported in report.imports)
    if red:
        return Gate(on="failures", failed=True, reason=say("Tests that fail: {count}.", count=red))
    if report.selection and report.selection.is_empty and report.complete:
        return Gate(on="failures", failed=False, reason=say("The change affects no test."))
    if report.status != "PASS" or not report.complete:
        return Gate(on="failures", failed=True, reason=say("The whole suite did not run here."))
    return Gate(on="failures", failed=False, reason=say("No test fails."))
