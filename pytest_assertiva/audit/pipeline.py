"""The steps of an audit, in order."""

import argparse
import contextlib
import pkgutil
from collections.abc import Iterable
from pathlib import Path

from pytest_assertiva.audit.state import Audit
from pytest_assertiva.checks.static import survey
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.conclusion import assess
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.settings import Settings
from pytest_assertiva.workspace.consent import read_consent
from pytest_assertiva.workspace.copies import project_files
from pytest_assertiva.workspace.lab import Setup

# A step is the option that asks for it (None for always), and `module:function`, which takes the `Audit`.
Step = tuple[str | None, str]

# These refuse bad input before anything runs, and choose what is to run.
BEFORE_THE_RUN: list[Step] = [
    ("imports", "audit.imports:read_imports"),
    ("execute", "audit.execution:execute"),
]
# These add to `audit.report` and `audit.findings`. A refusal here makes the report incomplete.
AFTER_THE_RUN: list[Step] = [
    ("imports", "audit.imports:add_imports"),
]  # fmt: skip
# These see the settled findings and the gates. They are for exports.
AT_THE_END: list[Step] = [
]  # fmt: skip


def audit_project(root: Path, options: argparse.Namespace, settings: Settings, setup: Setup) -> Report:
    with contextlib.ExitStack() as cleanup:
        audit = Audit(root, options, settings, setup, read_consent(root), sorted(project_files(root)), cleanup)
        for step in _asked(BEFORE_THE_RUN, options):
            _take(step, audit)
        audit.survey = survey(root, audit.files, settings, audit.execution.run if audit.execution else None)

        def deepen(suite: Suite, report: Report) -> list[Finding]:
            audit.report = report
            for step in _asked(AFTER_THE_RUN, options):
                try:
                    _take(step, audit)
                except Refusal as refusal:
                    audit.leave_open(str(refusal))
            return audit.findings

        audit.report = assess(audit.survey.suite, deepen, audit.survey.tests)
    for step in _asked(AT_THE_END, options):
        _take(step, audit)
    return audit.report


def _asked(steps: Iterable[Step], options: argparse.Namespace) -> list[str]:
    return [name for option, name in steps if option is None or getattr(options, option)]


def _take(step: str, audit: Audit) -> None:
    pkgutil.resolve_name(f"pytest_assertiva.{step}")(audit)
