"""What the Python runners share: each runs through pytest, with the probe lent to the project's interpreter."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from assertiva_shims.contract import Blocked, Event, Job, Runner
from assertiva_shims.python_declarations import MANIFESTS, holds_tests
from pytest_assertiva.evidence.events import read_events
from pytest_assertiva.evidence.run import Run
from pytest_assertiva.home import digest, project_home
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.copies import relocated
from pytest_assertiva.workspace.interpreters import Interpreter, find_interpreter, lend
from pytest_assertiva.workspace.launch import Launch


def without_test_names(folder: Path, arguments: Sequence[str]) -> list[str]:
    """Left in, the files and modules that narrowed a run would widen its reproducer."""

    def names_tests(before: str, word: str) -> bool:
        path = re.split(r"::|\.(?=[A-Z])", word)[0]
        module = path.strip(".").replace(".", "/")
        is_value = before.startswith("-") and "=" not in before and not re.fullmatch(r"-[qsvx]+", before)
        return not is_value and any(name and os.path.exists(folder / name) for name in (path, module, f"{module}.py"))

    return [word for before, word in zip(["", *arguments], arguments, strict=False) if not names_tests(before, word)]


class PythonRunner(Runner):
    ecosystem = "python"
    keeps_order = True
    manifests = MANIFESTS
    borrows_pytest = False

    def configure(self, launch: Launch, job: Job, interpreter: Interpreter) -> None:
        """Add this runner's arguments and variables."""
        raise NotImplementedError

    def launch(self, job: Job) -> Launch:
        """How to start the whole suite, in this or any other copy. The mutation engine starts its trials with it."""
        folder = job.original / job.root.relative_to(job.top)
        interpreter = find_interpreter(folder, job.original, job.python, job.environment)
        variables = {name: relocated(value, job.top, job.original) for name, value in job.environment.items()}
        launch = Launch(str(job.original), str(folder), [], interpreter.activated(variables))
        launch.python = interpreter.executable
        launch.lent = [str(lend(interpreter, job.shared, with_pytest=self.borrows_pytest))]
        launch.import_paths = interpreter.import_paths(job.original, folder)
        launch.bytecode = interpreter.bytecode_folder(job.original, job.shared.parent)
        self.configure(launch, job, interpreter)
        launch.stamp = digest(str(interpreter.version), *interpreter.installed, *launch.shown)
        return launch

    def covers(self, folder: Path, inner: Path) -> bool:
        """A project among the tests is their sample."""
        return holds_tests(folder, inner) and not (inner / "manage.py").is_file()

    def reproducer(self, folder: Path, tests: Sequence[str], arguments: Sequence[str] = ()) -> str:
        return super().reproducer(folder, tests, without_test_names(folder, arguments))

    def leaves_databases(self, run: Run) -> bool:
        """Whether a trial, which ends at its first failure, can leave one on a server. Listing the tests removes it."""
        return False

    def run(self, job: Job) -> Iterable[Event]:
        return self._visit(job, [f"--maxfail={int(job.request.stop_at_failure)}"])

    def list(self, job: Job) -> Iterable[Event]:
        return self._visit(job, ["--collect-only", "-qq"])

    def _visit(self, job: Job, options: Iterable[str]) -> Iterator[Event]:
        launch, request = self.launch(job), job.request
        orders = {
            "root": str(job.top),
            "original": str(job.original),
            "home": str(project_home(job.original)),
            "events": str(job.events),
            "tests": None if request.tests is None else [*request.tests],
            "helpers": job.settings.helpers,
            "seed": request.seed,
            "collect_all": request.collect_all,
        }
        (job.temp / "orders.json").write_text(json.dumps(orders))
        (temp := job.temp / "tmp").mkdir()
        options = [*options, "--continue-on-collection-errors", "--color=no"]
        variables = launch.variables(job.top, temp) | {"ASSERTIVA_VISIT": str(job.temp / "orders.json")}
        if request.seed is not None:
            variables["PYTHONHASHSEED"] = request.variables.get("PYTHONHASHSEED", str(request.seed % 2**32))
        plugin = f"pytest_assertiva.probe.{'visit' if launch.records else 'glance'}"
        job.spawn(launch.command(job.top, temp, options, plugin), variables)
        for event in read_events(job.events) if job.events.exists() else ():
            if event["event"] == "session":
                event |= {"runner": self.name, "command": launch.shown}
            elif event["event"] == "stray":
                raise Blocked(
                    say(
                        "In a copy of the project, the tests still import the original `{path}`. "
                        "Look for an absolute path to the project in the tests or their settings.",
                        path=event["path"],
                    )
                )
            yield event
