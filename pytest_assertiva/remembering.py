"""Saves a run in the project's history, and adds to its report what history says of its failures."""

from collections.abc import Sequence
from pathlib import Path

from pytest_assertiva.evidence.history import History, is_switched_off
from pytest_assertiva.evidence.report import Report
from pytest_assertiva.evidence.run import RED, Run
from pytest_assertiva.evidence.sections import Section
from pytest_assertiva.settings import Settings
from pytest_assertiva.wording import say


def remember(root: Path, runs: Sequence[Run], report: Report, settings: Settings) -> None:
    """`runs` has one for each component."""
    if not settings.history or is_switched_off():
        return
    history = History(root)
    for run in runs:
        history.add(run, report)
    if any(test.flaky or test.outcome in RED for run in runs for test in run.tests):
        from pytest_assertiva.selection.failures import add_failures

        add_failures(root, history, runs, report)
    report.sections += [Section(title=say("History"), summary=note) for note in history.notes]
