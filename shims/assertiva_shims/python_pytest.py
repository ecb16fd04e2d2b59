"""pytest."""

from pathlib import Path

from assertiva_shims.contract import Blocked, Job
from assertiva_shims.python_base import PythonRunner
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.interpreters import Interpreter
from pytest_assertiva.workspace.launch import Launch


class Pytest(PythonRunner):
    name = "pytest"

    def detect(self, folder: Path) -> str | None:
        if any(folder.rglob("test_*.py")) or any(folder.rglob("*_test.py")):
            return say("There are Python test files.")
        return None

    def configure(self, launch: Launch, job: Job, interpreter: Interpreter) -> None:
        if not interpreter.has_pytest:
            raise Blocked(
                say(
                    "{python} has no pytest 8 or later. Name the project's interpreter with --python, "
                    "or try --provision.",
                    python=interpreter.executable,
                )
            )
        launch.arguments = [*(f"--ignore={folder}" for folder in job.nested), *job.request.arguments]
