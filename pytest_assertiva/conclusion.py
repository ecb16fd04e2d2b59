"""From a finished run to its report."""

import contextlib
import shlex
import tokenize
import traceback
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest

from pytest_assertiva import __version__
from pytest_assertiva.checks.baseline import write_baseline
from pytest_assertiva.checks.gates import judge
from pytest_assertiva.checks.review import RULE_MODULES, settle
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.events import build_run, describe_fault
from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.evidence.run import Run
from pytest_assertiva.report import files
from pytest_assertiva.settings import Settings
from pytest_assertiva.wording import say


def conclude(config: pytest.Config, events: Iterable[Mapping[str, Any]], settings: Settings, directory: Path) -> Report:
    run = build_run(events)
    root = Path(run.root)
    report = _report_on(run)
    for module in (*RULE_MODULES, files):
        config.pluginmanager.register(module)
    suite = Suite(root, run, settings)
    findings: list[Finding] = []
    for rule in reversed(config.hook.pytest_assertiva_findings.get_hookimpls()):
        with _contained(report):
            found: Any = rule.function(*[suite for _ in rule.argnames])
            findings += found or ()
    with _contained(report):
        report.findings = settle(suite, findings)
    if config.option.assertiva_write_baseline and report.complete:
        write_baseline(root / settings.baseline, report.findings)
        report.findings = settle(suite, findings)
    with _contained(report):
        report.sources = _sources(root, report)
    report.gates = judge(report, settings.fail_on)
    config.hook.pytest_assertiva_report(report=report, directory=directory)
    return report


def _report_on(run: Run) -> Report:
    return Report(
        version=__version__,
        project=Path(run.root).name,
        started=datetime.fromtimestamp(run.started, UTC).isoformat(timespec="seconds"),
        duration=run.duration,
        command=shlex.join(run.command),
        environment=run.environment,
        complete=not run.incomplete,
        incomplete=run.incomplete,
        tests=run.tests,
    )


@contextlib.contextmanager
def _contained(report: Report) -> Iterator[None]:
    """A step that fails makes the report incomplete, and the other steps go on."""
    try:
        yield
    except Refusal as refusal:
        report.incomplete.append(str(refusal))
    except KeyboardInterrupt:
        report.incomplete.append(say("The run was interrupted: {reason}", reason="KeyboardInterrupt"))
    except Exception:
        report.incomplete.append(describe_fault(traceback.format_exc()))
    report.complete = not report.incomplete


def _sources(root: Path, report: Report) -> dict[str, str]:
    sources = dict(report.sources)
    for file in report.coverage.files if report.coverage else ():
        with contextlib.suppress(OSError, SyntaxError, ValueError), tokenize.open(root / file.path) as text:
            sources.setdefault(file.path, text.read())
    return sources
