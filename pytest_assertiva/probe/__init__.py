"""Runs inside the tested process, on the standard library and pytest alone."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder

_OWN = __name__.removesuffix("probe")


class _OwnModules:
    """pytest would rewrite each module of a plugin: after every install, and in every run that writes no bytecode."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith(_OWN) else None


if "_pytest" in sys.modules:
    sys.meta_path.insert(0, _OwnModules)
