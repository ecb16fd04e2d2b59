"""What unittest and Django share: the project's own command runs inside a bare pytest. See `probe/native`."""

import contextlib
import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from assertiva_shims.contract import Blocked, Job
from assertiva_shims.python_base import PythonRunner, without_test_names
from assertiva_shims.python_declarations import Command, Declarations
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.interpreters import Interpreter
from pytest_assertiva.workspace.launch import Launch

# Each of these would change what a test sees or how it ends.
_LEFT_OUT = (
    *("cacheprovider", "stepwise", "doctest", "unittest", "junitxml", "pastebin", "faulthandler"),
    *("logging", "warnings", "unraisableexception", "threadexception"),
)
_TEST_FILES = "test_*.py tests_*.py test[A-Z]*.py test.py *_test.py *_tests.py"


class NativeRunner(PythonRunner):
    borrows_pytest = True

    def native_command(self, declared: Declarations, arguments: Sequence[str], interpreter: Interpreter) -> Command:
        """The project's command, with the user's arguments. With no script, its arguments start with `-m`."""
        raise NotImplementedError

    def configure(self, launch: Launch, job: Job, interpreter: Interpreter) -> None:
        if not interpreter.can_record:
            raise Blocked(
                say("{python} is older than Python 3.11. Name another with --python.", python=interpreter.executable)
            )
        command = self.native_command(Declarations(job.root), job.request.arguments, interpreter)
        words = [*filter(None, [command.script]), *command.arguments]
        settings = job.shared / "bare-pytest.ini"
        with contextlib.suppress(FileExistsError), settings.open("x") as file:
            file.write(f"[pytest]\npython_files = {_TEST_FILES}\n")
        launch.has_cache = False
        launch.environment = command.variables | launch.environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        launch.arguments += [
            *(word for name in _LEFT_OUT for word in ("-p", f"no:{name}")),
            *("-p", "pytest_assertiva.probe.native.host", f"--native={json.dumps(words, ensure_ascii=False)}"),
            *(f"--config-file={settings}", f"--rootdir={launch.cwd}"),
            *("--noconftest", "--assert=plain", "--capture=no", "--tb=short", "--no-header"),
        ]
        launch.shown = ["python", *words]


def shell_line(command: Command, start: Sequence[str], tests: Sequence[str], folder: Path, more: Sequence[str]) -> str:
    """A declared command, narrowed to some tests."""
    variables = [f"{name}={value}" for name, value in command.variables.items()]
    options = without_test_names(folder, [*command.arguments, *more])
    return shlex.join([*variables, "python", *start, *map(dotted, tests), *options])


def dotted(test: str) -> str:
    """A test's id as unittest and Django name it."""
    path, _, name = test.partition("::")
    parts = [*path.removesuffix(".py").split("/"), *name.partition("[")[0].split("::")]
    return ".".join(part for part in parts if part not in ("", "__init__"))
