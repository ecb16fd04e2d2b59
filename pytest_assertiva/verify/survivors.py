"""Mutation testing in a lab that is already open, by the steps of an audit."""

import argparse
import contextlib
from collections.abc import Sequence

from pytest_assertiva.audit import breaking
from pytest_assertiva.audit.state import Audit
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import MISSED
from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.copies import project_files
from pytest_assertiva.workspace.lab import Execution, ProjectCopy


def mutate(
    copy: ProjectCopy, suite: Execution, targets: Sequence[str], report: Report, since: str | None = None
) -> None:
    """Sets `report.mutation`, or says in `report.incomplete` why not."""
    lab = copy.lab
    options = argparse.Namespace(mutate=[str(lab.root / target) for target in targets], changed_since=since)
    vars(options).update(shard=None, replay=None, no_cache=False)
    with contextlib.ExitStack() as cleanup:
        audit = Audit(lab.root, options, lab.settings, lab.setup, lab.consent, sorted(project_files(lab.root)), cleanup)
        audit.lab, audit.copy, audit.execution, audit.report = lab, copy, suite, report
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
                original=" ".join(mutant.original.split())[:80],
                replacement=" ".join(mutant.replacement.split())[:80],
            ),
            fix=mutant.missing or "",
        )
        for mutant in missed.values()
    ]
