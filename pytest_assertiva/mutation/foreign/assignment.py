"""What a mutation tool is given, and where it puts its results."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from assertiva_shims.contract import Job, Request

from pytest_assertiva.evidence.mutants import Mutant
from pytest_assertiva.evidence.run import Run
from pytest_assertiva.mutation.foreign.targets import Target
from pytest_assertiva.settings import Settings
from pytest_assertiva.workspace.components import Component
from pytest_assertiva.workspace.lab import ProjectCopy


@dataclass
class Assignment:
    """The targets of one component. Paths and test ids are relative to the project."""

    copy: ProjectCopy
    component: Component
    baseline: Run
    targets: list[Target]
    settings: Settings
    progress: Callable[[int, int], None]
    deadline: float | None = None
    """On the monotonic clock."""
    is_chosen: Callable[[Mutant], bool] = lambda _: True
    """A tool that cannot choose may run every mutant. The others are left out afterwards."""
    mutants: list[Mutant] = field(default_factory=list)
    unviable: list[Mutant] = field(default_factory=list)
    """Those that did not compile."""
    notes: list[str] = field(default_factory=list)

    def job(self) -> Job:
        """For running a tool in the copy, until the deadline."""
        left = self.deadline and max(0.001, self.deadline - time.monotonic())
        job = self.copy.job(self.component, Request(record=False))
        job.request = Request(arguments=job.request.arguments, timeout=left, record=False)
        return job
