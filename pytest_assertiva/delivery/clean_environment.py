"""A new virtual environment that holds a wheel, and only those of the project's packages that are asked for.

They are linked from the project's own environment, so versions are the tested ones and nothing is downloaded.
"""

import contextlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from pytest_assertiva.errors import Unanswered
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.interpreters import Interpreter
from pytest_assertiva.workspace.processes import Finished, run_child

TIME_LIMIT = 900
_WHERE = "import json, sys, sysconfig; print(json.dumps([sysconfig.get_path('purelib'), *filter(None, sys.path)]))"


class CleanEnvironment:
    def __init__(self, base: Interpreter, folder: Path, variables: dict[str, str]) -> None:
        self.folder = folder
        self.python = str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
        self.path = variables.get("PATH", "")
        self._base = base
        self._variables = {name: value for name, value in variables.items() if name != "PYTHONPATH"} | {
            "PYTHONDONTWRITEBYTECODE": "1"
        }
        self._must([base.executable, "-I", "-m", "venv", "--without-pip", str(folder)])
        self.packages = Path(self._paths(self.python)[0])
        found = metadata.distributions(path=self._paths(base.executable)[1:])
        self.available = {canonicalize_name(one.name): one for one in reversed([*found]) if one.metadata and one.name}
        self._linked: set[tuple[str, str]] = set()

    def run(self, command: Sequence[str]) -> Finished:
        return run_child(command, self.folder.parent, self._variables, TIME_LIMIT)

    def _must(self, command: Sequence[str]) -> str:
        finished = self.run(command)
        if finished.status:
            raise Unanswered(
                say("A clean environment could not be made. {output}", output=finished.output[-500:].strip())
            )
        return finished.output

    def _paths(self, python: str) -> list[str]:
        paths: list[str] = json.loads(self._must([python, "-P", "-c", _WHERE]).splitlines()[-1])
        return paths

    def _pip(self, python: str) -> list[str] | None:
        owner = self._base.executable if "pip" in self._base.modules else sys.executable if find_spec("pip") else None
        if owner is None:
            return None
        target = ["--python", python] if python != owner else []
        return [owner, "-P", "-m", "pip", "--disable-pip-version-check", "--no-input", *target]

    def _uv(self) -> str:
        if uv := shutil.which("uv", path=self._variables.get("PATH")):
            return uv
        raise Unanswered(say("Neither pip nor uv is installed, and one of them is needed to build a wheel."))

    def build(self, source: Path, output: Path, needs: Sequence[str]) -> Finished:
        """A build backend that the project's environment lacks is fetched into a temporary one."""
        isolation = ["--no-build-isolation"] if all(map(self._has, needs)) else []
        if pip := self._pip(self._base.executable):
            command = [*pip, "wheel", "--no-deps", "--use-pep517", "--retries=1", "--wheel-dir"]
        else:
            command = [self._uv(), "build", "--wheel", "--python", self._base.executable, "--out-dir"]
        return self.run([*command, str(output), *isolation, str(source)])

    def _has(self, need: str) -> bool:
        with contextlib.suppress(InvalidRequirement):
            wanted = Requirement(need)
            found = self.available.get(canonicalize_name(wanted.name))
            # Older setuptools cannot make a wheel by itself.
            is_whole = (
                wanted.name != "setuptools"
                or "wheel" in self.available
                or bool(found and int(found.version.split(".")[0]) > 70)
            )
            return bool(found and is_whole and wanted.specifier.contains(found.version, prereleases=True))
        return False

    def install(self, wheel: Path) -> metadata.Distribution:
        pip = self._pip(self.python)
        command = [*pip, "install", "--no-compile"] if pip else [self._uv(), "pip", "install", "--python", self.python]
        self._must([*command, "--no-deps", "--no-index", str(wheel)])
        own = next(iter(metadata.distributions(path=[str(self.packages)])))
        self.available.pop(canonicalize_name(own.name), None)
        return own

    def link(self, requirements: Iterable[str], extras: Iterable[str] | None = None) -> None:
        """With all that they need in turn. `extras` None takes those of every extra."""
        for text in requirements:
            with contextlib.suppress(InvalidRequirement):
                need = Requirement(text)
                # Other markers are not judged: what is installed there may be needed there.
                marker = str(need.marker or "")
                if extras is None or "extra" not in marker or any(f'"{extra}"' in marker for extra in extras):
                    self._link(canonicalize_name(need.name), need.extras)

    def _link(self, name: str, extras: set[str]) -> None:
        distribution, wanted = self.available.get(canonicalize_name(name)), {(name, extra) for extra in ("", *extras)}
        if distribution is None or wanted <= self._linked:
            return
        self._linked |= wanted
        for top in {file.parts[0] for file in distribution.files or ()} - {"..", "__pycache__"}:
            link = self.packages / top
            if not os.path.lexists(link):
                link.symlink_to(str(distribution.locate_file(top)))
        self.link(distribution.requires or (), [canonicalize_name(extra) for extra in extras])

    def owners(self, modules: set[str]) -> list[str]:
        """The packages that provide some top-level modules."""
        return [
            name
            for name, one in self.available.items()
            if not modules.isdisjoint(file.parts[0].partition(".")[0] for file in one.files or ())
        ]

    def plugins(self) -> list[str]:
        return [
            name
            for name, one in self.available.items()
            if name != "pytest-assertiva" and one.entry_points.select(group="pytest11")
        ]
