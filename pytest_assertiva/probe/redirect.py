"""Makes editable installs lead to a copy of the project, not to the project. `-p` loads it before other plugins."""

import json
import os
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from pytest_assertiva.probe.project import Project


def redirect(original: str, copy: str) -> None:
    project = Project(Path(original))

    def moved(place: str) -> str:
        path = project.relative(os.path.join(place, "_")) if os.path.isabs(place) else None
        return place if path is None else os.path.normpath(os.path.join(copy, path.removesuffix("_")))

    sys.path[:] = map(moved, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            mapping, namespaces = getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})
            namespaces.update({package: [*map(moved, places)] for package, places in namespaces.items()})
        elif name == "editables.redirector":
            mapping = module.RedirectingFinder._redirections
        else:
            continue
        mapping.update({package: moved(place) for package, place in mapping.items()})


def _write_no_bytecode_in(original: str) -> None:
    """A test can still import from there by an absolute path."""
    write = SourceFileLoader.set_data

    def set_data(loader: SourceFileLoader, path: str, *arguments: Any, **options: Any) -> None:
        if not os.fspath(path).startswith(original + os.sep):
            write(loader, path, *arguments, **options)

    SourceFileLoader.set_data = set_data  # type: ignore[assignment, method-assign]


def pytest_addhooks() -> None:
    original, copy = json.loads(os.environ["ASSERTIVA_MOVED"])
    redirect(original, copy)
    _write_no_bytecode_in(original)
