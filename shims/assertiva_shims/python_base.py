"""What the Python runners share: each runs through pytest, with the probe lent to the project's interpreter."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from assertiva_shims.contract import Blocked, Event, Job, Runner
from pytest_assertiva.evidence.events import read_events
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.interpreters import Interpreter, find_interpreter, lend
from pytest_assertiva.workspace.launch import Launch


class PythonRunner(Runner):
    ecosystem = "python"
    keeps_order = True
    manifests = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml", "manage.py")
    borrows_pytest = False

    def configure(self, launch: Launch, job: Job, interpreter: Interpreter) -> None:
        """Add this runner's arguments and variables."""
        raise NotImplementedError

    def launch(self, job: Job) -> Launch:
        """How to start the whole suite, in this or any other copy. The mutation engine starts its trials with it."""
        folder = job.original / job.root.relative_to(job.top)
        interpreter = find_interpreter(folder, job.original, job.python, job.environment)
        variables = interpreter.activated(job.environment, job.original, job.shared)
        lent = lend(interpreter, job.shared, with_pytest=self.borrows_pytest)
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(lent), variables.get("PYTHONPATH")]))
        launch = Launch(str(job.original), str(folder), [], variables, python=interpreter.executable)
        launch.import_paths = interpreter.import_paths(job.original, folder)
        self.configure(launch, job, interpreter)
        return launch

    def run(self, job: Job) -> Iterable[Event]:
        return self._visit(job, ["--exitfirst"] if job.request.stop_at_failure else [])

    def list(self, job: Job) -> Iterable[Event]:
        return self._visit(job, ["--collect-only", "-qq"])

    def _visit(self, job: Job, options: Iterable[str]) -> Iterator[Event]:
        launch, request = self.launch(job), job.request
        orders = {
            "root": str(job.top),
            "original": str(job.original),
            "events": str(job.events),
            "tests": None if request.tests is None else [*request.tests],
            "helpers": job.settings.helpers,
            "seed": request.seed,
        }
        (job.temp / "orders.json").write_text(json.dumps(orders))
        (temp := job.temp / "tmp").mkdir()
        options = [*options, "--continue-on-collection-errors", "--color=no"]
        job.environment = launch.variables(job.top, temp) | {"ASSERTIVA_VISIT": str(job.temp / "orders.json")}
        if request.seed is not None:
            job.environment["PYTHONHASHSEED"] = request.variables.get("PYTHONHASHSEED", str(request.seed % 2**32))
        job.spawn(launch.command(job.top, temp, options, plugin="pytest_assertiva.probe.visit"))
        for event in read_events(job.events) if job.events.exists() else ():
            if event["event"] == "session":
                event |= {"runner": self.name, "command": [*self.command(request.tests or ()), *request.arguments]}
            elif event["event"] == "stray":
                raise Blocked(_stray(Path(event["file"]), event["path"], job))
            yield event


def _stray(file: Path, path: str, job: Job) -> str:
    if file.is_relative_to(job.original):
        return say(
            "In a copy of the project, the tests still import the original `{path}`. "
            "Look for an absolute path to the project in the tests or their settings.",
            path=path,
        )
    return say(
        "The tests import `{file}` in place of the project's `{path}`. Uninstall it, or try --provision.",
        file=file,
        path=path,
    )
