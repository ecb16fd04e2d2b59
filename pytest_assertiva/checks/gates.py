"""Decides whether a report passes the gates that the user asked for. What is unknown does not pass."""

from collections.abc import Sequence

from pytest_assertiva.evidence.mutants import MISSED
from pytest_assertiva.evidence.report import LEVELS, Gate, Report
from pytest_assertiva.wording import say


def judge(report: Report, fail_on: Sequence[str]) -> list[Gate]:
    """A level includes those above it. `new` and `inferred` change which findings count."""
    gates = []
    words = [word for word in dict.fromkeys(fail_on) if word != "survivors"]
    if words:
        gates.append(_gate(report, ", ".join(words), *_findings(report, words)))
    if "survivors" in fail_on:
        gates.append(_gate(report, "survivors", *_survivors(report)))
    return gates


def _gate(report: Report, on: str, failed: bool, reason: str) -> Gate:
    if not failed and not report.complete:
        failed, reason = True, say("The report is incomplete.")
    return Gate(on=on, failed=failed, reason=reason)


def _findings(report: Report, words: Sequence[str]) -> tuple[bool, str]:
    default = "gap" if "new" in words else "false-green"
    lowest = max((index for index, level in enumerate(LEVELS) if level in words), default=LEVELS.index(default))
    count = sum(
        LEVELS.index(finding.level) <= lowest
        and finding.waived is None
        and not (finding.known and "new" in words)
        and (finding.provenance != "inferred" or "inferred" in words)
        for finding in report.findings
    )
    if count:
        return True, say("Findings that count against it: {count}.", count=count)
    if report.selection and report.selection.is_empty:
        return False, say("The change affects no test.")
    # Only an audit of the code alone has something to say when no test passed or failed.
    if "inferred" not in words and all(test.outcome in ("skipped", "not-run") for test in report.tests):
        return True, say("No test ran, so nothing was judged.")
    return False, say("No finding counts against it.")


def _survivors(report: Report) -> tuple[bool, str]:
    mutation = report.mutation
    if mutation is None:
        return True, say("No mutation testing was done. Add --assertiva-mutate=PATH.")
    if mutation.refusal:
        return True, say("Mutation testing was refused.")
    counts = mutation.counts()
    if missed := sum(counts[status] for status in MISSED):
        return True, say("Mutants that no test caught: {count}.", count=missed)
    if unknown := counts["not-run"] + counts["inconclusive"]:
        return True, say("Mutants without a verdict: {count}.", count=unknown)
    return False, say("No mutant survived.")
