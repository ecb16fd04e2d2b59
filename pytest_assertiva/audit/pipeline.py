"""The steps of an audit, in order."""

import argparse
import contextlib
import pkgutil
from collections.abc import Iterable
from pathlib import Path

from assertiva_shims.registry import plugins

from pytest_assertiva.audit.guard import note_changes, without_secrets
from pytest_assertiva.audit.state import Audit
from pytest_assertiva.checks.static import survey
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.conclusion import assess
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.settings import Settings
from pytest_assertiva.workspace.components import own_files
from pytest_assertiva.workspace.consent import read_consent
from pytest_assertiva.workspace.copies import project_files
from pytest_assertiva.workspace.fingerprints import Fingerprints
from pytest_assertiva.workspace.lab import Setup
from pytest_assertiva.workspace.secrets import Redactor

# A step is the option that asks for it (None for always), and `module:function`, which takes the `Audit`.
Step = tuple[str | None, str]

# These refuse bad input before anything runs, and choose what is to run.
BEFORE_THE_RUN: list[Step] = [
    ("imports", "audit.imports:read_imports"),
    ("run_check", "audit.delivery:authorize_checks"),
    ("only", "audit.execution:narrow"),
    ("refactor", "improve.refactor:aim"),
    ("mutate", "audit.breaking:require_mutants"),
    ("changed_since", "audit.selecting:narrow"),
    ("execute", "audit.execution:execute"),
]
# These add to `audit.report` and `audit.findings`. A refusal here makes the report incomplete.
AFTER_THE_RUN: list[Step] = [
    (None, "audit.overview:describe"),
    ("changed_since", "audit.selecting:account"),
    ("mutate", "audit.breaking:mutate"),
    ("prove", "audit.breaking:prove"),
    ("refactor", "improve.refactor:rerun"),
    ("challenge_ui", "audit.ui_challenge:challenge"),
    ("imports", "audit.imports:add_imports"),
    ("run_check", "audit.delivery:run_checks"),
    ("execute", "audit.delivery:check_artifacts"),
    (None, "audit.delivery:review"),
]
# These see the settled findings.
AT_THE_END: list[Step] = [
    (None, "audit.overview:conclude"),
    ("refactor", "improve.refactor:conclude"),
    ("execute", "audit.execution:keep_history"),
]


def audit_project(root: Path, options: argparse.Namespace, settings: Settings, setup: Setup) -> Audit:
    files = sorted(project_files(root))
    fingerprints = Fingerprints(root, with_packages=options.execute)
    with contextlib.ExitStack() as cleanup:
        audit = Audit(root, options, settings, setup, read_consent(root), files, cleanup)
        for step in _asked(BEFORE_THE_RUN, options):
            _take(step, audit)
        audit.survey = survey(root, _to_read(audit), settings, audit.execution.run if audit.execution else None)

        def deepen(suite: Suite, report: Report) -> list[Finding]:
            audit.report = report
            for step in _asked(AFTER_THE_RUN, options):
                try:
                    _take(step, audit)
                except Refusal as refusal:
                    audit.leave_open(str(refusal))
            return [*audit.findings, *_findings_of_plugins(suite)]

        audit.report = assess(audit.survey.suite, deepen, audit.survey.tests)
    for step in _asked(AT_THE_END, options):
        _take(step, audit)
    audit.report.code_digest = fingerprints.digest()
    note_changes(audit, fingerprints.changes())
    audit.report = without_secrets(audit.report, Redactor.of(root))
    return audit


def _to_read(audit: Audit) -> list[str]:
    """Test files are judged from their code if they did not run, unless only some were to run."""
    is_partial = audit.options.execute and (audit.request.tests is not None or audit.spared)
    return [] if is_partial else own_files(audit.files)


def _findings_of_plugins(suite: Suite) -> list[Finding]:
    answers = plugins().hook.pytest_assertiva_findings(suite=suite)
    return [Finding.model_validate(finding) for answer in answers for finding in answer]


def _asked(steps: Iterable[Step], options: argparse.Namespace) -> list[str]:
    return [name for option, name in steps if option is None or getattr(options, option)]


def _take(step: str, audit: Audit) -> None:
    pkgutil.resolve_name(f"pytest_assertiva.{step}")(audit)
