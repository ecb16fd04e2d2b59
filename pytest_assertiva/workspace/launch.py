"""How to start, in a copy, the same pytest run as the user's."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_assertiva.workspace.copies import relocated
from pytest_assertiva.workspace.scratch import marked

if TYPE_CHECKING:
    import pytest

_STAND = "pytest_assertiva.probe.trial.stand"
_OF_THIS_RUN = ("PYTEST_CURRENT_TEST", "PYTEST_VERSION", "PYTEST_XDIST_", "COV_CORE_", "COVERAGE_PROCESS_")


@dataclass(slots=True)
class Launch:
    """Paths are those of the original project."""

    root: str
    cwd: str
    arguments: list[str]
    environment: dict[str, str]
    flags: list[str] = field(default_factory=list)
    has_cache: bool = True
    import_paths: list[str] = field(default_factory=list)
    """Folders that an editable install makes importable. In a copy, they must come first."""
    python: str = sys.executable
    lent: list[str] = field(default_factory=list)
    """Folders of ours for the import path of another interpreter."""
    stamp: str = ""
    """Changes with that interpreter, its packages, and the command that it runs."""
    shown: list[str] = field(default_factory=list)
    """The command as the user would type it."""
    records: bool = True
    """False if that interpreter or its pytest is too old for the probe, and gives outcomes alone."""
    bytecode: str = ""
    """Where bytecode goes, if that interpreter's packages are inside the project."""

    @classmethod
    def of(cls, config: pytest.Config, root: Path) -> Launch:
        start = config.invocation_params.dir.resolve()
        arguments = [str(argument) for argument in config.invocation_params.args]
        if not start.is_relative_to(root):
            arguments = [_absolute_if_in(root, start, argument) for argument in arguments]
        arguments = [_absolute_if_outside(root, start, argument) for argument in arguments]
        options = [f"--rootdir={config.rootpath.resolve()}"]
        if config.inipath:
            options.append(f"--config-file={config.inipath.resolve()}")
        flags: list[str] = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
        # Only `python -m pytest` puts the working folder on the import path.
        script = sys.argv[0] if sys.argv else ""
        if "-P" not in flags and Path(script).stem in ("pytest", "py.test", "py"):
            flags.append("-P")
        return cls(
            root=str(root),
            cwd=str(start),
            arguments=_with_options(arguments, options),
            environment={name: value for name, value in os.environ.items() if not name.startswith(_OF_THIS_RUN)},
            flags=flags,
            has_cache=config.pluginmanager.has_plugin("cacheprovider"),
        )

    def command(self, copy: Path, temp: Path, options: list[str], plugin: str = _STAND) -> list[str]:
        options = [*options, f"--basetemp={temp / 'pytest'}"]
        if self.has_cache:
            options += ["-o", f"cache_dir={temp / 'cache'}"]
        arguments = [relocated(argument, Path(self.root), copy) for argument in self.arguments]
        plugins = [*(["-p", "pytest_assertiva.probe.redirect"] if self.records else []), "-p", plugin]
        return [self.python, *self.flags, "-m", "pytest", *plugins, *_with_options(arguments, options)]

    def folder(self, copy: Path) -> str:
        return relocated(self.cwd, Path(self.root), copy)

    def variables(self, copy: Path, temp: Path) -> dict[str, str]:
        variables = dict(self.environment)
        if paths := [*self.lent, *filter(None, [variables.get("PYTHONPATH")]), *self.import_paths]:
            variables["PYTHONPATH"] = os.pathsep.join(paths)
        moved = {name: relocated(value, Path(self.root), copy) for name, value in variables.items()}
        moved["ASSERTIVA_MOVED"] = json.dumps([self.root, str(copy)])
        if self.bytecode:
            moved["PYTHONPYCACHEPREFIX"] = self.bytecode
            # A trial may write only near its copy.
            link_bytecode(Path(self.bytecode), copy.parent, copy.parent.with_name(f"{copy.parent.name}-bytecode"))
        return moved | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temp)) | marked(temp.parent)


def link_bytecode(prefix: Path, folder: Path, place: Path) -> None:
    """Under `PYTHONPYCACHEPREFIX`, keep the bytecode of the files in `folder` at `place`."""
    link = prefix.joinpath(*folder.parts[1:])
    link.parent.mkdir(parents=True, exist_ok=True)
    place.mkdir(exist_ok=True)
    with contextlib.suppress(FileExistsError):
        link.symlink_to(place, target_is_directory=True)


def _with_options(arguments: list[str], options: list[str]) -> list[str]:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [*arguments[:end], *options, *arguments[end:]]


def _absolute_if_in(root: Path, start: Path, argument: str) -> str:
    path = os.path.realpath(start / argument.partition("::")[0])
    is_inside = argument and os.path.exists(path) and Path(path).is_relative_to(root)
    return path + argument.removeprefix(argument.partition("::")[0]) if is_inside else argument


def _absolute_if_outside(root: Path, start: Path, argument: str) -> str:
    path = os.path.normpath(start / argument)
    return path if argument.startswith("..") and not Path(path).is_relative_to(root) else argument
