"""`--mutate`: the mutants of the changed lines."""

from collections.abc import Sequence

from pytest_assertiva.audit import breaking
from pytest_assertiva.audit.joining import audit_in
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import MISSED
from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.wording import brief, say
from pytest_assertiva.workspace.lab import Execution, ProjectCopy


def mutate(copy: ProjectCopy, suite: Execution, paths: Sequence[str], report: Report, since: str) -> None:
    """Sets `report.mutation`, or says in `report.incomplete` why not."""
    with audit_in(copy, mutate=[str(copy.lab.root / path) for path in paths], changed_since=since) as audit:
        audit.execution, audit.report = suite, report
        try:
            breaking.mutate(audit)
        except Refusal as refusal:
            report.incomplete.append(str(refusal))


def survivors(report: Report) -> list[Finding]:
    """One finding a line."""
    mutation = report.mutation
    if mutation is None:
        return []
    if mutation.refusal:
        report.incomplete.append(mutation.refusal)
    elif undecided := mutation.counts()["not-run"] + mutation.counts()["inconclusive"]:
        report.incomplete.append(say("Mutants without a verdict: {count}.", count=undecided))
    missed = {(mutant.path, mutant.line): mutant for mutant in mutation.mutants if mutant.status in MISSED}
    return [
        Finding(
            rule="changed-line-survivor",
            level="gap",
            path=mutant.path,
            line=mutant.line,
            message=say(
                "No test notices if `{original}` becomes `{replacement}`.",
                original=brief(mutant.original),
                replacement=brief(mutant.replacement),
            ),
            fix=mutant.missing or "",
        )
        for mutant in missed.values()
    ]
