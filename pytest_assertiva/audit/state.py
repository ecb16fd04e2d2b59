"""What the steps of an audit share."""

import argparse
import contextlib
import os
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_assertiva.checks.static import Survey
from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.evidence.subset import Subset
from pytest_assertiva.formats.imported import Imported
from pytest_assertiva.settings import Settings
from pytest_assertiva.workspace.components import Component, find_components
from pytest_assertiva.workspace.consent import Consent
from pytest_assertiva.workspace.lab import Execution, Lab, ProjectCopy, Request, Setup, open_lab

if TYPE_CHECKING:
    from pytest_assertiva.delivery.replay import Check


@dataclass
class Audit:
    root: Path
    options: argparse.Namespace
    settings: Settings
    setup: Setup
    consent: Consent
    files: list[str]
    """The project's own files, relative to it."""
    cleanup: contextlib.ExitStack
    request: Request = field(default_factory=Request)
    """What `--execute` runs. A step before the run may replace it."""
    spared: dict[str, str] = field(default_factory=dict)
    """The paths of components that need not run, each with the reason."""
    imports: list[tuple[str, Imported]] = field(default_factory=list)
    """Other tools' reports, each with the path that the user gave."""
    checks: list[Check] = field(default_factory=list)
    """The CI steps that `--run-check` may replay."""
    subset: Subset | None = None
    execution: Execution | None = None
    survey: Survey = field(init=False)
    report: Report = field(init=False)
    """Set, like `survey`, for the steps after the run."""
    findings: list[Finding] = field(default_factory=list)
    """A step adds its own here. They get their code, waivers and baseline afterwards."""

    replayed: str = ""
    """The runner's output for `--replay`."""
    started: float = field(default_factory=time.time)

    def project_path(self, written: str) -> str | None:
        """A path as the user typed it, from the current folder or from the project's. None if it is not there."""
        places = (Path(base, os.path.expanduser(written)).resolve() for base in (Path.cwd(), self.root))
        found = next((place for place in places if place.exists() and place.is_relative_to(self.root)), None)
        return found.relative_to(self.root).as_posix() if found else None

    @cached_property
    def components(self) -> list[Component]:
        return find_components(self.root, self.setup.runner or self.settings.runner)

    @cached_property
    def lab(self) -> Lab:
        """Opened on first use, so only a step that the user asked to run code may use it."""
        return self.cleanup.enter_context(open_lab(self.root, self.settings, self.setup))

    @cached_property
    def copy(self) -> ProjectCopy:
        """The copy in which `--execute` runs."""
        return self.lab.copy()

    def leave_open(self, reason: str) -> None:
        """Something that was asked for could not be found out. The command then exits with 4."""
        self.report.incomplete.append(reason)
        self.report.complete = False
