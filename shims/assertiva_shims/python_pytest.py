"""pytest. Also the runner of Python tests that declare none and are not plain unittest."""

from fnmatch import fnmatchcase
from pathlib import Path

from assertiva_shims.contract import Blocked, Job
from assertiva_shims.python_base import PythonRunner
from assertiva_shims.python_declarations import Declarations
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.interpreters import Interpreter
from pytest_assertiva.workspace.launch import Launch


class Pytest(PythonRunner):
    name = "pytest"

    def detect(self, folder: Path) -> str | None:
        declared = Declarations(folder)
        if declared.pytest_settings:
            # Settings that only the projects inside this one inherit are no suite.
            inner = {file.parent for pattern in ("*/", "*/*/") for file in folder.glob(f"{pattern}pyproject.toml")}
            if not inner or declared.has_tests or any(self.covers(folder, project) for project in inner):
                return say("`{file}` has pytest's settings.", file=declared.pytest_settings)
        if not declared.has_tests:
            return None
        if declared.calls_pytest or declared.needs("pytest"):
            return say("The project's tasks or requirements name pytest.")
        return say("There are Python tests, and no other runner is declared.")

    def covers(self, folder: Path, inner: Path) -> bool:
        outer, own = Declarations(folder), Declarations(inner)
        if super().covers(folder, inner):
            return True
        if not outer.pytest_settings or own.pytest_settings or any(inner.glob("*/pyvenv.cfg")):
            return False
        if (inner / "manage.py").is_file() and not outer.runs_django_with_pytest:
            return False
        parts = inner.relative_to(folder).parts
        paths = (Path(path).parts for path in outer.test_paths or ["."])
        return any(all(map(fnmatchcase, parts, path, strict=False)) for path in paths)

    def configure(self, launch: Launch, job: Job, interpreter: Interpreter) -> None:
        launch.records = interpreter.has_pytest and interpreter.can_record
        if interpreter.pytest_major < 7 or interpreter.version < [3, 8]:
            raise Blocked(
                say(
                    "{python} has no pytest, or one before pytest 7 or Python 3.8. "
                    "Name the project's interpreter with --python, or try --provision.",
                    python=interpreter.executable,
                )
            )
        declared = Declarations(job.root)
        launch.has_cache = "no:cacheprovider" not in " ".join([declared.pytest_text, *job.request.arguments])
        if not declared.pytest_settings and not job.request.arguments:
            # pytest finds these settings only if their folder is named.
            launch.arguments += [file.parent.name for file in job.root.glob("test*/pytest.ini")][:1]
        launch.arguments += [*(f"--ignore={folder}" for folder in job.nested), *job.request.arguments]
        launch.shown = ["pytest", *launch.arguments]
        # Else settings in a folder above would decide what test ids start from.
        launch.arguments += [f"--rootdir={launch.cwd}"]
