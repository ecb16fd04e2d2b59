"""`python -m unittest`, or a project's own script that runs a unittest suite."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from assertiva_shims.python_declarations import Command, Declarations
from assertiva_shims.python_native import NativeRunner, dotted, shell_line
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.interpreters import Interpreter

_NEEDS_PYTEST = re.compile(
    r"^(?:(?:lazy )?(?:import|from) pytest|(?:async )?def test|class Test\w*(?:\(\))?:)", re.MULTILINE
)
_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py")


class Unittest(NativeRunner):
    name = "unittest"

    def detect(self, folder: Path) -> str | None:
        declared = Declarations(folder)
        if declared.pytest_settings or declared.calls_pytest:
            return None
        if command := declared.command("unittest") or _script(declared):
            return say("`{file}` runs the tests with unittest.", file=command.source)
        if not declared.has_conftest and not declared.needs("pytest") and _start_folder(declared):
            return say("Every test is written for unittest, and no other runner is declared.")
        return None

    def native_command(self, declared: Declarations, arguments: Sequence[str], interpreter: Interpreter) -> Command:
        command = declared.command("unittest") or _script(declared)
        if command is None:
            start = _start_folder(declared) or ("tests" if _is_plain_folder(declared.folder / "tests") else ".")
            command = Command("", "", ["discover", "-s", start])
        if command.script:
            return replace(command, arguments=[*command.arguments, *arguments])
        # Options add to the declared command. Names of tests, or `discover`, take its place.
        adds = not arguments or arguments[0].startswith("-")
        return replace(command, arguments=["-m", "unittest", *(command.arguments if adds else ()), *arguments])

    def command(self, tests: Sequence[str]) -> Sequence[str]:
        return ["python", "-m", "unittest", *map(dotted, tests)]

    def reproducer(self, folder: Path, tests: Sequence[str], arguments: Sequence[str] = ()) -> str:
        declared = Declarations(folder)
        script = None if declared.command("unittest") else _script(declared)
        # Django's tests need the settings that such a script gives them, and it takes their names.
        if script and "django" in declared.text(script.script):
            return shell_line(script, [script.script], tests, folder, arguments)
        return super().reproducer(folder, tests, arguments)


def _script(declared: Declarations) -> Command | None:
    present = (Command(name, name, []) for name in _SCRIPTS if (declared.folder / name).is_file())
    command = declared.command("script") or next(present, None)
    text = declared.text(command.script) if command else ""
    return command if re.search("unittest|django", text) and "pytest" not in text else None


def _start_folder(declared: Declarations) -> str | None:
    """The folder from which discovery finds every test, if there is one and they are all unittest's."""
    tops = set()
    for file in declared.test_files():
        if not file.name.startswith("test") or _NEEDS_PYTEST.search(declared.text(file)):
            return None
        folders = (folder for folder in file.parents if folder == declared.folder or _is_plain_folder(folder))
        tops.add(next(folders))
    return tops.pop().relative_to(declared.folder).as_posix() if len(tops) == 1 else None


def _is_plain_folder(folder: Path) -> bool:
    return folder.is_dir() and not (folder / "__init__.py").exists()
