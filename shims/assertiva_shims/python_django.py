"""Django's `manage.py test`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from assertiva_shims.contract import Blocked
from assertiva_shims.python_declarations import Command, Declarations
from assertiva_shims.python_native import NativeRunner, dotted, shell_line
from pytest_assertiva.evidence.run import Run
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.interpreters import Interpreter


class Django(NativeRunner):
    name = "django"

    def detect(self, folder: Path) -> str | None:
        declared = Declarations(folder)
        is_site = "django" in declared.text("manage.py").lower()
        if not (is_site or declared.command("django")) or not declared.has_tests:
            return None
        if declared.runs_django_with_pytest and (declared.pytest_settings or not declared.command("django")):
            return None
        command = declared.command("django")
        return say("`{file}` runs the tests with Django.", file=command.source if command else "manage.py")

    def covers(self, folder: Path, inner: Path) -> bool:
        command = Declarations(folder).command("django")
        return super().covers(folder, inner) or bool(command and (folder / command.script).parent == inner)

    def native_command(self, declared: Declarations, arguments: Sequence[str], interpreter: Interpreter) -> Command:
        if "django" not in interpreter.modules:
            raise Blocked(
                say(
                    "{python} has no Django. Name the project's interpreter with --python, or try --provision.",
                    python=interpreter.executable,
                )
            )
        command = _command(declared)
        words = [*command.arguments, *arguments]
        serial = ["--parallel=1"] if any(word.startswith("--parallel") for word in words) else []
        start = [] if command.script else ["-m", "django"]
        return replace(command, arguments=[*start, "test", *words, *serial, "--noinput"])

    def leaves_databases(self, run: Run) -> bool:
        return any(effect.startswith("connect:") for effect in run.effects)

    def command(self, tests: Sequence[str]) -> Sequence[str]:
        return ["python", "manage.py", "test", *map(dotted, tests)]

    def reproducer(self, folder: Path, tests: Sequence[str], arguments: Sequence[str] = ()) -> str:
        command = _command(Declarations(folder))
        start = [command.script] if command.script else ["-m", "django"]
        return shell_line(command, [*start, "test"], tests, folder, arguments)


def _command(declared: Declarations) -> Command:
    command = declared.command("django")
    # A site's tests are all found from manage.py. Its CI may run a few at a time, or with settings of its own.
    if command is None or (command.script == "manage.py" and command.source != "tox.ini"):
        return Command("", "manage.py", [])
    return command
