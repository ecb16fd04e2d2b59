"""The one way to run a project's tests, whatever its runner: in a disposable copy, with a `Run` as the result.

with open_lab(root, settings, Setup()) as lab:
    copy = lab.copy()
    before = copy.run()
    copy.hold({"cart.py": b"..."})
    after = copy.run(Request(tests=["test_cart.py::test_total"]))
"""

import contextlib
import itertools
import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from assertiva_shims.contract import Blocked, Event, Job, Request

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.events import build_run
from pytest_assertiva.evidence.rebase import joined, with_ids_under, with_paths_under
from pytest_assertiva.evidence.run import Run
from pytest_assertiva.probe.bulk import rare_collections
from pytest_assertiva.progress import Stage
from pytest_assertiva.settings import Settings
from pytest_assertiva.wording import say
from pytest_assertiva.workspace import janitor
from pytest_assertiva.workspace.components import Component, find_components, nested_in, owners_of
from pytest_assertiva.workspace.consent import read_consent
from pytest_assertiva.workspace.copies import WorkingCopy, copy_project, relocated
from pytest_assertiva.workspace.processes import gist
from pytest_assertiva.workspace.scratch import marked, scratch_folder
from pytest_assertiva.workspace.secrets import Redactor, scrub

__all__ = ["Blocked", "Execution", "Lab", "Part", "ProjectCopy", "Request", "Setup", "open_lab"]


@dataclass(frozen=True, slots=True)
class Setup:
    """What the user said about every run."""

    python: str | None = None
    runner: str = ""
    arguments: Sequence[str] = ()
    pass_env: Sequence[str] = ()
    timeout: float | None = None
    provision: bool = False


@dataclass(slots=True)
class Part:
    """One component's share of an execution."""

    component: Component
    run: Run
    """Ids and paths are relative to the project, and `root` is the user's own folder."""
    own_run: Run
    """The same, with the ids that the runner itself uses."""
    job: Job
    blocked: str | None = None
    output: str = ""
    status: int | None = None
    timed_out: bool = False


@dataclass(slots=True)
class Execution:
    """A part that was blocked or timed out also makes `run` incomplete, with the reason."""

    run: Run
    parts: list[Part] = field(default_factory=list)
    blocked: str | None = None

    @property
    def output(self) -> str:
        return "\n".join(part.output for part in self.parts)

    @property
    def seconds(self) -> float:
        """With the runners' start-up and builds."""
        return sum(child.seconds for part in self.parts for child in part.job.children)

    @property
    def timed_out(self) -> bool:
        return any(part.timed_out for part in self.parts)


@contextlib.contextmanager
def open_lab(root: Path, settings: Settings, setup: Setup) -> Iterator[Lab]:
    """Every copy, process and server of the lab is gone when it closes, however that happens."""
    with scratch_folder() as scratch, contextlib.ExitStack() as cleanup:
        lab = Lab(root.resolve(), settings, setup, scratch, cleanup)
        if setup.provision or lab.consent.provision:
            from pytest_assertiva.workspace.provision.plan import provision

            provision(lab)
        yield lab


class Lab:
    def __init__(
        self, root: Path, settings: Settings, setup: Setup, scratch: Path, cleanup: contextlib.ExitStack
    ) -> None:
        self.root = root
        self.settings = settings
        self.setup = setup
        self.scratch = scratch
        self.cleanup = cleanup
        self.consent = read_consent(root)
        named = os.environ.get("ASSERTIVA_PASS_ENV", "").replace(",", " ").split()
        self.environment, self.withheld = scrub(os.environ, [*setup.pass_env, *self.consent.env, *named])
        self.environment["ASSERTIVA_HOME"] = str(scratch / "home")
        self.redactor = Redactor.of(root)
        self.components = find_components(root, setup.runner or settings.runner)
        self.pythons: dict[str, str] = {}
        """Provisioned interpreters, by their component's path."""
        self.provisioned: list[str] = []
        self.unprovided: dict[Component, str] = {}
        """Why provisioning failed for a component."""
        self.shared = scratch / "shared"
        self.shared.mkdir()
        self.snapshot = scratch / "snapshot"
        with Stage("Copying the project"):
            copy_project(root, self.snapshot, leave_out=[scratch])
        self._numbers = itertools.count()

    def copy(self) -> ProjectCopy:
        """The project as it was when the lab opened, with its uncommitted work. Copies can run side by side."""
        return ProjectCopy(self, self.scratch / f"copy{next(self._numbers)}")


class ProjectCopy:
    def __init__(self, lab: Lab, folder: Path) -> None:
        self.lab = lab
        self.root = folder / lab.root.name
        self.components = lab.components
        self._folder = folder
        self._files = WorkingCopy(lab.snapshot, self.root, builds=True)
        self._edits: dict[str, bytes | None] = {}

    def hold(self, edits: Mapping[str, bytes | None]) -> None:
        """Make these files, and no others, differ from the project. A path may be new; None removes a file."""
        self._edits = dict(edits)
        self._files.hold(self._edits)

    def written(self) -> set[str]:
        return self._files.written()

    def restore(self, spare: Collection[str] = ()) -> None:
        """Undo what runs did to the copy, build output too, but for what `written` gave. The held edits stay."""
        self._files.restore(spare)
        self._files.hold(self._edits)

    def detect(self) -> None:
        """Look for components again, after edits that may have added or removed some."""
        self.components = find_components(self.root, self.lab.setup.runner or self.lab.settings.runner)

    def environment(self, variables: Mapping[str, str] | None = None) -> dict[str, str]:
        """For any other program that is to run in this copy."""
        moved = {name: relocated(value, self.lab.root, self.root) for name, value in self.lab.environment.items()}
        return moved | dict(variables or {}) | marked(self._folder)

    def run(
        self, request: Request | None = None, component: Component | None = None, leave_out: Collection[str] = ()
    ) -> Execution:
        """Each component runs its share of the tests, unless one is named or its path is left out.

        Nothing is restored in between.
        """
        return self._execute(request or Request(), component, listing=False, leave_out=leave_out)

    def list(self, request: Request | None = None, component: Component | None = None) -> Execution:
        """The tests that would run, each as `not-run`. A file that cannot be collected is an `error`."""
        return self._execute(request or Request(), component, listing=True)

    def related(self, component: Component, paths: Sequence[str]) -> Sequence[str] | None:
        """The test files that import some files, if the component's runner can tell."""
        inside = [path.removeprefix(component.prefix) for path in paths]
        with contextlib.suppress(Refusal):
            if (files := component.runner.related(self.job(component, Request()), inside)) is not None:
                return [component.prefix + file for file in files]
        return None

    def _execute(
        self, request: Request, only: Component | None, listing: bool, leave_out: Collection[str] = ()
    ) -> Execution:
        parts = []
        for component in [only] if only else (c for c in self.components if c.path not in leave_out):
            tests = None if component.label in request.whole else request.tests
            if tests is not None:
                own = [test for test in tests if only or component in owners_of(test, self.components)]
                if any(component.prefix.startswith(f"{test}/") for test in tests):
                    tests = None
                elif not (tests := [test.removeprefix(component.prefix) for test in own]):
                    continue
            parts.append(self._part(component, self.job(component, replace(request, tests=tests)), listing))
        if not parts and request.tests != []:
            reason = say("No test runner was recognised. Name one with --runner.")
            return Execution(Run(root=str(self.lab.root), incomplete=[reason]), blocked=reason)
        blocked = " ".join(part.blocked for part in parts if part.blocked)
        return Execution(joined([part.run for part in parts]), parts, blocked or None)

    def job(self, component: Component, request: Request) -> Job:
        lab, temp = self.lab, self._folder / ".run"
        janitor.remove(str(temp))
        temp.mkdir()
        arguments = [*lab.settings.runner_arguments, *lab.setup.arguments, *request.arguments]
        return Job(
            request=replace(request, arguments=arguments, timeout=request.timeout or lab.setup.timeout),
            root=self.root / component.path,
            top=self.root,
            original=lab.root,
            temp=temp,
            shared=lab.shared,
            environment=self.environment({"PWD": str(self.root / component.path), **request.variables}),
            settings=lab.settings,
            nested=nested_in(component, self.components),
            python=lab.pythons.get(component.path) or lab.setup.python,
        )

    def _part(self, component: Component, job: Job, listing: bool) -> Part:
        runner, blocked, started = component.runner, None, time.time()
        run = Run()
        try:
            if component in self.lab.unprovided:
                raise Blocked(self.lab.unprovided[component])
            with rare_collections(), Stage(f"Running {component.label} in a copy"):
                events = [*self._translated(runner.list(job) if listing else runner.run(job), component)]
                run = build_run(events)
        except Refusal as refusal:
            events, blocked = [], self._told(str(refusal))
        last = job.children[-1] if job.children else None
        output = self._told("\n".join(child.output for child in job.children))
        timed_out = any(child.timed_out for child in job.children)
        if timed_out:
            janitor.stop_marked(str(self._folder))
            limit = f"{job.request.timeout:g}"
            run.incomplete = [say("The tests were stopped after {limit} s. Allow more with --timeout.", limit=limit)]
        elif not blocked and not run.tests and (not events or (last and last.status not in (0, 5))):
            cause = run.build_failure or (events and events[-1].get("interrupted")) or gist(output)
            blocked = say("{runner} stopped before it ran a test. {output}", runner=runner.name, output=cause)
        elif listing and run.tests and not (last and last.status > 1):
            run.incomplete = []
        if blocked:
            run.incomplete = [say("BLOCKED: {component}. {reason}", component=component.label, reason=blocked)]
        run.root, run.runner, run.started = str(self.lab.root), run.runner or runner.name, run.started or started
        status = last.status if last else None
        return Part(component, with_ids_under(run, component.prefix), run, job, blocked, output, status, timed_out)

    def _translated(self, events: Iterable[Event], component: Component) -> Iterator[Event]:
        """As if the tests had run in the user's own folder."""
        folder = component.path
        for event in map(dict, events):
            if event.get("event") == "session" and (root := Path(event.get("root", ""))).is_relative_to(self.root):
                folder = "/".join(root.relative_to(self.root).parts)
            for name in event.keys() & {"id", "test", "failure"}:
                if isinstance(event[name], str):
                    event[name] = event[name].replace(str(self.root), str(self.lab.root))
            yield self.lab.redactor.event(with_paths_under(event, folder) if folder else event)

    def _told(self, text: str) -> str:
        return self.lab.redactor.text(text.replace(str(self.root), str(self.lab.root)))
