"""Hooks that a `conftest.py` or a plugin can implement. The built-in rules and reporters use the same ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path

    from assertiva_shims.contract import Runner

    from pytest_assertiva.checks.suite import Suite
    from pytest_assertiva.evidence.report import Finding, Report
    from pytest_assertiva.formats.documents import Document
    from pytest_assertiva.formats.imported import Imported
    from pytest_assertiva.settings import Settings

hookspec = pluggy.HookspecMarker("pytest")
SELECTION_MARKERS = (
    "assertiva_always: run this test whatever changed",
    "assertiva_depends(*globs): run this test when one of these files changes",
    "characterization: this test records what the code does, so it need not fail on the old code",
)


@hookspec(historic=True)
def pytest_assertiva_configure(settings: Settings) -> None:
    """Change the settings, after the settings file is read and before any test runs."""


@hookspec
def pytest_assertiva_findings(suite: Suite) -> Iterable[Finding] | None:
    """A rule: return or yield what is wrong with the recorded run."""


@hookspec
def pytest_assertiva_runners() -> Iterable[Runner] | None:
    """More test runners. Only a package with an `assertiva` entry point is asked."""


@hookspec
def pytest_assertiva_report(report: Report, directory: Path) -> None:
    """A reporter: write the finished report somewhere."""


@hookspec(firstresult=True)
def pytest_assertiva_import(document: Document) -> Imported | None:
    """An importer: read another tool's report, or return None if it is not in your format."""
