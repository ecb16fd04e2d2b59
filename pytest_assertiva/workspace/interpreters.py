"""Finds a project's Python, and lends it the probe without installing anything."""

import base64
import contextlib
import hashlib
import importlib.util
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest_assertiva
from pytest_assertiva.errors import Unanswered
from pytest_assertiva.home import digest, project_home
from pytest_assertiva.probe.project import Project
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.janitor import MARK, remove
from pytest_assertiva.workspace.launch import link_bytecode
from pytest_assertiva.workspace.processes import run_child

_USUAL_NAMES = (".venv", "venv", "env", ".env")
_POETRY_HOMES = ("~/.cache/pypoetry/virtualenvs", "~/Library/Caches/pypoetry/virtualenvs")
_WORKON_HOMES = ("~/.local/share/virtualenvs", "~/.virtualenvs")
_PYTEST = ("pytest", "_pytest", "pluggy", "py")
_PYTEST_NEEDS = ("iniconfig", "packaging", "pygments", "colorama")
_NEEDED_TO_START = ("PATH", "HOME", "SYSTEMROOT", "LD_LIBRARY_PATH", "PYENV_VERSION", "PYTHONUSERBASE", "PYTHONPATH")
_SURVEY = Path(__file__).parents[1] / "probe" / "survey.py"


@dataclass(frozen=True, slots=True)
class Interpreter:
    executable: str
    version: list[int]
    prefix: str
    pytest: str
    modules: list[str]
    """Those that it has, of the few that `probe/survey.py` asks about."""
    editable: list[str]
    """Folders that its installs make importable."""
    copied: list[list[str]]
    """Each module or package that was installed as a copy from a local folder, with that folder."""
    installed: list[str]

    @property
    def pytest_major(self) -> int:
        major = self.pytest.partition(".")[0]
        return int(major) if major.isdecimal() else 0

    @property
    def has_pytest(self) -> bool:
        """One that the probe works with."""
        return self.pytest_major >= 8

    @property
    def can_record(self) -> bool:
        return self.version >= [3, 11]

    def import_paths(self, project: Path, component: Path) -> list[str]:
        """The project's folders that must come first on the import path, so that a copy can take their place."""
        folders = [Path(folder) for folder in self.editable if Path(folder).is_relative_to(project)]
        # Whether it is installed as a copy or not at all, it is this source that is to be tested.
        for name, origin in self.copied:
            places = (Path(origin, inner) for inner in ("src", "lib", "python", ""))
            folders += [place for place in places if place.is_relative_to(project) and (place / name).exists()][:1]
        source = component / "src"
        if not (source / "__init__.py").exists() and (any(source.glob("*.py")) or any(source.glob("*/*.py"))):
            folders.append(source)
        return [str(folder) for folder in dict.fromkeys(folders) if Project(project).relative(str(folder / "_"))]

    def activated(self, environment: Mapping[str, str]) -> dict[str, str]:
        variables = dict(environment)
        variables["PATH"] = os.pathsep.join(filter(None, [os.path.dirname(self.executable), variables.get("PATH")]))
        if Path(self.prefix, "pyvenv.cfg").exists():
            variables["VIRTUAL_ENV"] = self.prefix
        return variables

    def bytecode_folder(self, project: Path, scratch: Path) -> str:
        """Nothing may be written into an environment inside the project. The bytecode of copies is not kept."""
        if not Path(self.prefix).resolve().is_relative_to(project):
            return ""
        folder = project_home(project) / "cache" / "__pycache__"
        link_bytecode(folder, scratch, scratch / "bytecode")
        for earlier in folder.joinpath(*scratch.parent.parts[1:]).glob("assertiva-*"):
            if not (scratch.parent / earlier.name).exists():
                remove(str(earlier))
        return str(folder)


_surveyed: dict[object, Interpreter] = {}


def find_interpreter(component: Path, project: Path, named: str | None, environment: Mapping[str, str]) -> Interpreter:
    """The one named; or the environment of the component or of a folder above it; or the active one; or ours."""
    if named:
        found = _python_in(Path(named)) if os.path.isdir(named) else shutil.which(named)
        if not found:
            raise Unanswered(say("There is no Python at `{python}`. Check the value of --python.", python=named))
    else:
        folders = [folder for folder in (component, *component.parents) if folder.is_relative_to(project)]
        places = [place for folder in folders for place in _environments_in(folder)]
        places += [place for folder in folders for place in _managed_for(folder)]
        places += [Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
        found = next(filter(None, map(_python_in, places)), None) or _usual_python()
    python, needed = os.path.abspath(found), tuple(i for i in environment.items() if i[0] in _NEEDED_TO_START)
    if (python, needed) not in _surveyed:
        _surveyed[python, needed] = _survey(python, dict(needed), environment.get(MARK))
    return _surveyed[python, needed]


def _environments_in(folder: Path) -> list[Path]:
    others = sorted(mark.parent for mark in folder.glob("*/pyvenv.cfg"))
    return [*(folder / name for name in _USUAL_NAMES), *others, folder / ".pixi" / "envs" / "default"]


def _managed_for(folder: Path) -> Iterator[Path]:
    """Environments that Poetry, Pipenv and virtualenvwrapper keep elsewhere."""
    if (folder / "pyproject.toml").is_file():
        code = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(os.path.normcase(folder))).digest()).decode()[:8]
        for home in _homes("POETRY_VIRTUALENVS_PATH", _POETRY_HOMES):
            yield from sorted(home.glob(f"*-{code}-py*"), key=lambda place: place.stat().st_mtime, reverse=True)
    for home in _homes("WORKON_HOME", _WORKON_HOMES):
        yield from (note.parent for note in home.glob("*/.project") if note.read_bytes().strip() == os.fsencode(folder))


def _homes(variable: str, usual: Sequence[str]) -> list[Path]:
    return [Path(os.path.expanduser(place)) for place in (os.environ.get(variable), *usual) if place]


def _usual_python() -> str:
    """Ours, unless pipx or uv keeps it for Assertiva alone: a project's packages are never there."""
    if not any(Path(sys.prefix, name).exists() for name in ("pipx_metadata.json", "uv-receipt.toml")):
        return sys.executable
    path = os.pathsep.join(folder for folder in os.get_exec_path() if not Path(folder).is_relative_to(sys.prefix))
    return shutil.which("python3", path=path) or shutil.which("python", path=path) or sys.executable


def _python_in(environment: Path) -> str | None:
    candidates = (environment / name for name in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((str(file) for file in candidates if file.is_file()), None)


def _survey(python: str, environment: dict[str, str], scratch: str | None) -> Interpreter:
    with tempfile.TemporaryDirectory(prefix="assertiva-", dir=scratch) as folder:
        answer = Path(folder, "answer")
        command = [python, "-B", "-c", _SURVEY.read_text(encoding="utf-8")]
        finished = run_child(command, Path(folder), environment | {MARK: folder}, timeout=120, results=answer)
        try:
            return Interpreter(executable=python, **json.loads(answer.read_bytes().splitlines()[-1]))
        except IndexError, TypeError, ValueError:
            reason = say("{python} does not start as Python 3. Name another with --python.", python=python)
            raise Unanswered(f"{reason} {finished.output[-500:]}".strip()) from None


def lend(interpreter: Interpreter, shared: Path, with_pytest: bool) -> Path:
    """A folder for the import path that holds the probe and, if asked for and missing, pytest: all pure Python."""
    names = [pytest_assertiva.__name__]
    if with_pytest and not interpreter.has_pytest:
        names += [*_PYTEST, *(name for name in _PYTEST_NEEDS if name not in interpreter.modules)]
    folder = shared / f"lent-{digest(*names)[:8]}"
    folder.mkdir(exist_ok=True)
    for spec in filter(None, map(importlib.util.find_spec, names)):
        origin = Path(spec.origin or "")
        origin = origin.parent if spec.submodule_search_locations else origin
        with contextlib.suppress(FileExistsError):
            (folder / origin.name).symlink_to(origin, origin.is_dir())
    return folder
