"""What a runner is given, and what it gives back. docs/runners.md shows how to add one."""

import shlex
import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytest_assertiva.errors import Unanswered
from pytest_assertiva.settings import Settings
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.processes import Finished, run_child

Event = Mapping[str, Any]


class Blocked(Unanswered):
    """The tests cannot be run. The message names the cause and the next step."""


@dataclass(frozen=True, slots=True)
class Request:
    """What to run, and how."""

    tests: Sequence[str] | None = None
    """Test ids, or paths of test files, in the order to run them in. None is the whole suite."""
    whole: Sequence[str] = ()
    """The labels of components that run all their tests, whatever `tests` says."""
    arguments: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None
    seed: int | None = None
    """For whatever the runner lets one seed: hashes, random numbers, generated inputs."""
    stop_at_failure: bool = False
    collect_all: bool = False
    """With `tests`, still load every test file, so that the run knows which tests it left out."""
    record: bool = True
    """False if outcomes are enough, which lets a runner leave out assertions and reach."""


@dataclass(slots=True)
class Job:
    """One run of one component, in a disposable copy."""

    request: Request
    """Its test ids are relative to `root`."""
    root: Path
    """The component's folder in the copy."""
    top: Path
    """The copy itself."""
    original: Path
    """The user's project, of which `top` is a copy. Never write there."""
    temp: Path
    """An empty folder for this run."""
    shared: Path
    """A folder that every run in this and other copies shares, until the command ends."""
    environment: dict[str, str]
    settings: Settings
    nested: Sequence[str] = ()
    """Folders under `root` that are components of their own in the same ecosystem."""
    python: str | None = None
    """The interpreter that the user named, or that was provisioned."""
    started: float = field(default_factory=time.monotonic)
    children: list[Finished] = field(default_factory=list)

    @property
    def events(self) -> Path:
        """Where a bridge can write its events."""
        return self.temp / "events.jsonl"

    def program(self, *names: str) -> str:
        """The first of these programs that is on the tests' PATH."""
        for name in names:
            if found := shutil.which(name, path=self.environment.get("PATH")):
                return found
        raise Blocked(say("`{name}` is not on PATH. Install it, or try --provision.", name=names[0]))

    def spawn(
        self,
        command: Sequence[str | Path],
        variables: Mapping[str, str] | None = None,
        results: Path | None = None,
        mixed: bool = False,
    ) -> Finished:
        """Run a program in `root`, for what is left of the time limit. `results` takes its standard output."""
        limit = self.request.timeout
        left = max(0.0, self.started + limit - time.monotonic()) if limit else None
        finished = run_child(command, self.root, self.environment | dict(variables or {}), left, results, mixed)
        self.children.append(finished)
        return finished


class Runner:
    """Events are those of docs/events.md, with test ids and paths relative to `job.root`.

    If the `session` event's `root` names another folder of the copy, paths (but not ids) are relative to that.
    """

    name = ""
    ecosystem = ""
    """`python`, `javascript`, `jvm`, `go` and so on."""
    exclusive = True
    """Of the exclusive runners of one ecosystem, only the first that is detected in a folder runs there."""
    keeps_order = False
    """Whether it runs `request.tests` in the order given."""
    manifests: Sequence[str] = ()
    """Names of files that can mark a component. `detect` is asked about folders that hold one, and about the top."""

    def detect(self, folder: Path) -> str | None:
        """Why this folder's tests are this runner's, as a sentence, or None. It reads files and runs nothing."""
        raise NotImplementedError

    def covers(self, folder: Path, inner: Path) -> bool:
        """Whether a run in `folder` takes in a component below it, as a build does its modules."""
        return False

    def run(self, job: Job) -> Iterable[Event]:
        """Run `job.request`. Raises `Blocked` if that cannot be done. With no events, the output is the reason."""
        raise NotImplementedError

    def list(self, job: Job) -> Iterable[Event]:
        """The same events without attempts: the tests that would run."""
        raise Blocked(say("{runner} cannot list its tests without running them.", runner=self.name))

    def related(self, job: Job, paths: Sequence[str]) -> Sequence[str] | None:
        """The test files that import these files, directly or not. None if the runner cannot tell."""
        return None

    def command(self, tests: Sequence[str]) -> Sequence[str]:
        """What a user would type in the component's folder to run these tests."""
        return [self.name, *tests]

    def reproducer(self, folder: Path, tests: Sequence[str], arguments: Sequence[str] = ()) -> str:
        """That command as a line for a shell, with the user's own arguments and what the project in `folder` needs."""
        return shlex.join([*self.command(tests), *arguments])
