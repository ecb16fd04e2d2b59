"""Finds where an editable install points into the project, so that a copy can take its place."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_assertiva.probe.project import Project


def editable_paths(project: Project, loaded: Iterable[str]) -> list[str]:
    """The project's folders that this interpreter imports from because of an install. `loaded` has its files in use."""
    folders = dict.fromkeys([*_from_path_files(), *_from_finders(project, loaded)])
    return [folder for folder in folders if project.relative(os.path.join(folder, "_"))]


def _from_path_files() -> Iterator[str]:
    for packages in sys.path:
        for file in Path(packages).glob("*.pth") if packages.endswith("-packages") else ():
            for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
                if line.strip() and not line.startswith(("#", "import ", "import\t")):
                    yield os.path.realpath(os.path.join(packages, line.rstrip()))


def _from_finders(project: Project, loaded: Iterable[str]) -> Iterator[str]:
    """setuptools and hatchling can map a package's name to its folder with an import hook."""
    finders = [finder for finder in sys.meta_path if "editable" in getattr(finder, "__module__", "")]
    names = {name for path in loaded for name in path.removesuffix(".py").split("/") if name.isidentifier()}
    for spec in (finder.find_spec(name, None) for finder in finders for name in sorted(names)):
        if spec and spec.origin and project.relative(spec.origin):
            origin = Path(spec.origin).resolve()
            yield str(origin.parents[origin.name == "__init__.py"])
