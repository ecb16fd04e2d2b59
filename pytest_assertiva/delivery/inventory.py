"""Every pipeline of a repository, with each step followed down to its commands."""

import importlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from pytest_assertiva.delivery.model import Command, Job, Leak, Pipeline, Place, Step, Unreadable, graver
from pytest_assertiva.delivery.repository import Repository
from pytest_assertiva.wording import say

_READERS = {
    "github": r"\.github/workflows/[^/]+\.ya?ml",
    "gitlab": r"\.gitlab-ci\.ya?ml",
    "azure": (
        r"((\.?[\w-]*(azure|pipelines?|ci|eng|build|ado|vsts)[\w-]*)/)?\.?(azure[-_]pipelines?|"
        r"vsts-ci)[\w.-]*\.ya?ml"
    ),
    "jenkins": r"(\.?(ci|jenkins)/)?(Jenkinsfile[\w.-]*|[\w-]+\.[jJ]enkinsfile)",
}
# An Azure pipeline can have any name. Here it is known by keys that a template cannot have.
_MAYBE_AZURE = re.compile(r"\.?(azure[\w-]*|pipelines|ado|vsts|ci)/[\w/.-]+\.ya?ml")
_OTHER_SERVICES = re.compile(
    r"\.circleci/config\.yml|\.travis\.yml|bitbucket-pipelines\.yml|\.drone\.yml|\.?appveyor\.yml|"
    r"\.cirrus\.yml|\.woodpecker(\.ya?ml|/.*)|"
    r"\.buildkite/pipeline.*|cloudbuild\.ya?ml|buildspec\.yml|\.semaphore/semaphore\.yml|\.teamcity/settings\.kts|"
    r"\.(gitea|forgejo)/workflows/.*|\.?zuul(\.yaml|\.d/.*)|\.evergreen/config\.yml|\.taskcluster\.yml"
)


@dataclass(frozen=True, slots=True, eq=False)
class Gate:
    """A command, where it runs."""

    pipeline: Pipeline
    job: Job
    step: Step
    command: Command

    @property
    def id(self) -> str:
        """That of its step."""
        return step_id(self.pipeline, self.job, self.step)


def step_id(pipeline: Pipeline, job: Job, step: Step) -> str:
    file = re.sub(r"^\.github/workflows/|^\.|\.(ya?ml|json|ini|toml|py)$", "", pipeline.path)
    return re.sub(r"[^\w./:-]+", "-", f"{file}/{job.name}/{step.number}")


@dataclass
class Inventory:
    repository: Repository
    pipelines: list[Pipeline] = field(default_factory=list)
    problems: dict[Place, str] = field(default_factory=dict)
    """Files that are broken or too large."""
    elsewhere: list[tuple[Place, str]] = field(default_factory=list)
    """CI files of which nothing is known."""

    @cached_property
    def gates(self) -> list[Gate]:
        """Set-up too."""
        return [
            Gate(pipeline, job, step, _judged(command, job))
            for pipeline in self.pipelines
            for job in pipeline.jobs
            for step, command in job.commands()
        ]

    @cached_property
    def in_ci(self) -> list[Gate]:
        return [gate for gate in self.gates if not gate.pipeline.is_local]

    @property
    def has_ci(self) -> bool:
        return bool(self.elsewhere) or any(not pipeline.is_local for pipeline in self.pipelines)

    @cached_property
    def unresolved(self) -> list[tuple[Place, str]]:
        return sorted({*self.elsewhere, *(entry for pipeline in self.pipelines for entry in pipeline.unresolved)})

    @cached_property
    def blind_spots(self) -> list[Place]:
        """Where CI may run a check that is not seen here."""
        opaque = (gate.command.site.place for gate in self.in_ci if gate.command.is_opaque and gate.job.has_source)
        return sorted({*opaque, *(place for place, _ in self.unresolved)})


def _judged(command: Command, job: Job) -> Command:
    leak = command.leak
    if job.judges_reports and leak and leak.status == "advisory" and leak.is_mask and not leak.of_job:
        reason = say("Its status is dropped, but another step may fail on its report.")
        return replace(command, leak=Leak("unknown", reason, leak.place)) if command.kind == "tests" else command
    return command


def ci_files(repository: Repository) -> Iterator[tuple[str, str]]:
    """Each with the name of its reader, which is empty for a service that is not read."""
    readers = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _READERS.items()))
    for path in sorted(repository.files):
        if found := readers.fullmatch(path):
            yield next(name for name in _READERS if found[name]), path
        elif _OTHER_SERVICES.fullmatch(path):
            yield "", path
        elif _MAYBE_AZURE.fullmatch(path) and re.search(
            rb"(^|[\r\n]|\xef\xbb\xbf)(trigger|pr|schedules):", (repository.root / path).read_bytes()
        ):
            yield "azure", path


def take_inventory(repository: Repository) -> Inventory:
    from pytest_assertiva.delivery.follow import Follower
    from pytest_assertiva.delivery.local import read_local

    follower = Follower(repository)
    inventory = Inventory(repository, problems=follower.problems)
    for reader, path in ci_files(repository):
        try:
            if not reader:
                inventory.elsewhere.append((Place(path), say("The files of this CI service are not read.")))
            elif pipeline := importlib.import_module(f"{__package__}.{reader}").read(repository, path):
                inventory.pipelines.append(pipeline)
        except Unreadable as error:
            inventory.problems[error.place] = str(error)
            inventory.elsewhere.append((error.place, str(error)))
        except OverflowError, RecursionError:
            inventory.problems[Place(path)] = say("It leads to more commands than can be followed.")
            inventory.elsewhere.append((Place(path), inventory.problems[Place(path)]))
    inventory.pipelines += read_local(follower)
    for job in (job for pipeline in inventory.pipelines for job in pipeline.jobs):
        left = None
        followed: dict[object, list[Command]] = {}
        for step in (step for step in job.steps if step.script):
            if step.continues and left:
                step.site = replace(step.site, folder=left.folder, variables=left.variables)
                if step.shell.errexit and not left.errexit:
                    reason = say("The script handles its status in a way that only a run can settle.")
                    step.leak = graver(step.leak, Leak("unknown", reason, step.site.place))
            # Most steps read the same in every combination of a matrix.
            key = (
                step.script,
                step.shell,
                step.site.place,
                step.site.folder,
                step.site.pythons,
                *step.site.variables.items(),
            )
            if key not in followed or step.shell.lasts:
                followed[key], left = follower.step(
                    step.script, step.site, step.shell, left if step.continues else None
                )
            step.commands = followed[key]
    return inventory
