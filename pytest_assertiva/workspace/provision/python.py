"""A fresh virtual environment with the project and what it declares for its tests."""

import configparser
import os
import re
import sys
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pytest_assertiva.errors import Unanswered
from pytest_assertiva.source.tables import read_ini, table
from pytest_assertiva.workspace.components import Component
from pytest_assertiva.workspace.copies import relocated
from pytest_assertiva.workspace.interpreters import find_interpreter
from pytest_assertiva.workspace.provision.yard import Yard
from pytest_assertiva.workspace.texts import text_of

# What is declared for tests is taken. Only if there is nothing is all that is declared for development.
_PURPOSES = (("test", "tests", "testing"), ("dev", "development", "local"))
_FILE_PATTERNS = ("requirements[-_.]{}.txt", "{}[-_]requirements.txt", "requirements/{}.txt", "{}/requirements.txt")


def provide_python(yard: Yard, component: Component) -> None:
    lab = yard.lab
    folder, named = lab.snapshot / component.path, lab.setup.python
    base = find_interpreter(lab.root, lab.root, named or sys.executable, lab.environment).executable
    yard.begin(f"a virtual environment for {component.label}")
    environment = yard.new_folder("venv")
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    # A Django site often keeps manage.py a folder below its requirements.
    above = (place for place in (folder, *folder.parents) if place.is_relative_to(lab.snapshot))
    home = next((place for place in above if Needs(place).is_declared), folder)
    needs, runner = Needs(home), [component.runner.name] if component.runner.name in ("pytest", "django") else []
    if (home / "uv.lock").is_file() and (uv := yard.which("uv")):
        chosen = [f"--python={base}"] if named else []
        yard.run([uv, "sync", "--frozen", *chosen, *needs.for_uv()], home, {"UV_PROJECT_ENVIRONMENT": str(environment)})
        if runner:
            yard.run([uv, "pip", "install", "--python", python, *runner], home)
    else:
        yard.run([base, "-m", "venv", environment], lab.scratch)
        _install(yard, python, needs, runner)
    _point_at_the_project(environment, lab.snapshot, lab.root)
    lab.pythons[component.path] = str(python)


def _install(yard: Yard, python: Path, needs: Needs, runner: list[str]) -> None:
    pins = yard.new_folder("pins") / "constraints.txt"
    pins.write_text("\n".join(needs.locked()))
    pip: list[str | Path] = [python, "-m", "pip", "install", "--no-input", "--quiet", "--constraint", pins]
    if needs.is_package:
        try:
            yard.run([*pip, "--editable", needs.as_package(), *needs.beside_package(), *runner], needs.folder)
            return
        except Unanswered:
            # An application can list its dependencies in pyproject.toml without being installable.
            if "build-system" in needs.pyproject or (needs.folder / "setup.py").exists():
                raise
    if wanted := [*needs.of_package(), *needs.beside_package(), *runner]:
        yard.run([*pip, *wanted], needs.folder)


def _point_at_the_project(environment: Path, snapshot: Path, root: Path) -> None:
    """From here on it is like the user's own environment, whose editable installs each run redirects to its copy."""
    for packages in (*environment.glob("lib/*/site-packages"), *environment.glob("Lib/site-packages")):
        for file in (*packages.glob("*.pth"), *packages.glob("_*editable*.py")):
            text = file.read_text(encoding="utf-8")
            if (moved := relocated(text, snapshot, root)) != text:
                file.unlink()  # It may be a hard link into an installer's cache.
                file.write_text(moved, encoding="utf-8")
        for compiled in packages.glob("__pycache__/_*editable*"):
            compiled.unlink()


class Needs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pyproject = _toml(folder / "pyproject.toml")
        self._project = table(self.pyproject, "project")
        self._poetry = table(self.pyproject, "tool", "poetry")
        self._pipfile = _toml(folder / "Pipfile")
        self._groups = table(self.pyproject, "dependency-groups")
        self._extras = table(self._project, "optional-dependencies")
        self._purpose = next((purpose for purpose in _PURPOSES if self._has_any_for(purpose)), _PURPOSES[0])

    def _has_any_for(self, purpose: Iterable[str]) -> bool:
        names = {*self._groups, *self._extras, *table(self._poetry, "group")}
        return not names.isdisjoint(purpose) or bool(self._files_for(purpose))

    def _files_for(self, purpose: Iterable[str]) -> list[Path]:
        return [file for name in purpose for form in _FILE_PATTERNS for file in self.folder.glob(form.format(name))]

    @property
    def is_package(self) -> bool:
        is_listed = bool(self._project or self._poetry) or "build-system" in self.pyproject
        return (is_listed or (self.folder / "setup.py").is_file()) and self._poetry.get("package-mode") is not False

    @property
    def is_declared(self) -> bool:
        return self.is_package or bool(self.of_package() or self.beside_package())

    def as_package(self) -> str:
        # Extras that only setup.py or setup.cfg names cannot be read. pip passes over those that do not exist.
        extras = [name for name in self._purpose if name in self._extras] if self._extras else self._purpose
        return f".[{','.join(extras)}]" if extras else "."

    def of_package(self) -> list[str]:
        extras = (need for name in self._purpose for need in self._extras.get(name, ()))
        return [*self._project.get("dependencies", ()), *extras, *_named(table(self._poetry, "dependencies"))]

    def beside_package(self) -> list[str]:
        files = [*self.folder.glob("requirements.txt"), *self._files_for(self._purpose)]
        needs = [f"--requirement={file}" for file in files or self.folder.glob("requirements/base.txt")]
        for name in self._purpose:
            needs += [*self._group(name, ()), *_named(table(self._poetry, "group", name, "dependencies"))]
        needs += _named(table(self._poetry, "dev-dependencies"))
        needs += [*_named(table(self._pipfile, "packages")), *_named(table(self._pipfile, "dev-packages"))]
        return needs if self._has_any_for(self._purpose) else [*needs, *self._of_tox()]

    def for_uv(self) -> list[str]:
        groups = [f"--group={name}" for name in self._purpose if name in self._groups]
        members = ["--all-packages"] if table(self.pyproject, "tool", "uv", "workspace") else []
        return [*groups, *members, *(f"--extra={name}" for name in self._purpose if name in self._extras)]

    def _group(self, name: str, within: tuple[str, ...]) -> Iterator[str]:
        for entry in self._groups.get(name, ()) if name not in within else ():
            if isinstance(entry, dict):
                yield from self._group(entry.get("include-group", ""), (*within, name))
            else:
                yield entry

    def _of_tox(self) -> list[str]:
        """Lines for some environments only, or with a value that tox fills in, are left out."""
        try:
            tox = read_ini(text_of(self.folder / "tox.ini").replace("{toxinidir}", "."), inline_comments=True)
        except configparser.Error:
            return []
        lines = (line.strip() for line in table(tox, "testenv").get("deps", "").splitlines())
        return [re.sub(r"^(-[rc])\s+", r"\1", line) for line in lines if line and not re.search(r"[{}]|:\s", line)]

    def locked(self) -> list[str]:
        packages = [*_toml(self.folder / "poetry.lock").get("package", ())]
        names = [package["name"] for package in packages]
        return [f"{p['name']}=={p['version']}" for p in packages if names.count(p["name"]) == 1 and "source" not in p]


def _named(packages: Mapping[str, Any]) -> Iterator[str]:
    """Poetry's and Pipenv's tables. A range that pip cannot read is left to the lock file."""
    for name, given in packages.items():
        details = given if isinstance(given, dict) else {"version": given}
        # A package from another place must not be looked up by its name in the public index.
        if name == "python" or details.keys() & {"git", "url", "file", "source", "index", "optional"}:
            continue
        extras = f"[{','.join(details['extras'])}]" if details.get("extras") else ""
        version = str(details.get("version", ""))
        yield details.get("path") or name + extras + (version if re.match("[<>!=]|~=", version) else "")


def _toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(file))
    except ValueError as error:
        raise Unanswered(f"{file.name} cannot be read as TOML: {error}. Correct it and run again.") from None
