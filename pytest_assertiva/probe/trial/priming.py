"""Does once, before forking, the imports, regular expressions and session fixtures that each trial would do again."""

import contextlib
import gc
import importlib
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import pytest

from pytest_assertiva.probe import pytest_private
from pytest_assertiva.probe.recorder import loaded_files
from pytest_assertiva.probe.trial.witness import Dice

_MOST_PATTERNS = 200
_MOST_CLASSES = 1000
_LATE_HOOKS = ("pytest_runtest_", "pytest_generate_tests", "pytest_collection_modifyitems", "pytest_report_header")
_compile = re.compile


def surroundings() -> object:
    """What conftest.py changes in time only if it loads first: plugins read variables, and pytest adds log handlers."""
    return dict(os.environ), logging.root.level, list(logging.root.handlers)


def may_load_conftests_late(plugins: Iterable[object]) -> bool:
    """Whether none has a hook that pytest calls before it collects."""
    conftests = (vars(plugin) for plugin in plugins if str(getattr(plugin, "__file__", "")).endswith("conftest.py"))
    return all(name.startswith(_LATE_HOOKS) for space in conftests for name in space if name.startswith("pytest_"))


class Survey:
    """What the project's import and collection go on to need, from this moment."""

    def __init__(self) -> None:
        self._modules = set(sys.modules)
        self._environment = dict(os.environ)

    def needs(self, root: str) -> dict[str, Any]:
        new = [name for name in sys.modules if name not in self._modules]
        modules = [name for name in new if name.partition(".")[0] in sys.stdlib_module_names]
        # A library may read, at import, a variable that the project sets first.
        if self._environment == dict(os.environ):
            modules += [name for name in new if "." not in name and _is_installed(name, root)]
        return {"modules": modules, "patterns": new_patterns()}


def new_patterns() -> list[tuple[str, int]]:
    """Those compiled since the last fork."""
    new = {id(found) for found in gc.get_objects() if type(found) is re.Pattern}
    # Only the cache knows the flags as they were given, and they are part of its key.
    cached = vars(re).get("_cache", {}).items()
    return [key[1:] for key, pattern in cached if id(pattern) in new and key[0] is str][-_MOST_PATTERNS:]


def remember_character_classes() -> None:
    """`re` takes milliseconds for a class that spans Unicode, and a mutated pattern keeps most of its classes."""
    compiler: Any = vars(re)["_compiler"]
    optimize = compiler._optimize_charset
    known: dict[tuple[object, ...], object] = {}

    def optimize_once(ranges: list[object], *case_rules: object) -> object:
        key = (*ranges, *map(id, case_rules))
        found = known.get(key) or optimize(ranges, *case_rules)
        return known.setdefault(key, found) if len(known) < _MOST_CLASSES else found

    compiler._optimize_charset = optimize_once


def compile_ahead(patterns: list[tuple[str, int]]) -> None:
    """A pattern that warns is left for the test to compile, and be warned of."""
    with warnings.catch_warnings(action="error"):
        for pattern, flags in patterns:
            with contextlib.suppress(Exception):
                _compile(pattern, flags)


def _is_installed(name: str, root: str) -> bool:
    module = sys.modules[name]
    file = vars(module).get("__file__") if type(module) is type(sys) else None
    return isinstance(file, str) and "-packages" in file.removeprefix(root)


def prime(root: str, modules: list[str], patterns: list[tuple[str, int]]) -> str | None:
    """Says why, if this process can no longer stand for one that had not done this."""
    before = set(loaded_files())
    try:
        for name in modules:
            importlib.import_module(name)
    except Exception as error:
        return repr(error)
    compile_ahead(patterns)
    new = (name.removeprefix(root) for name in set(loaded_files()) - before if name.startswith(root))
    return next((name for name in new if "-packages" not in name), None)


def prepare(
    root: str, items: Mapping[int, pytest.Item], fixtures: list[tuple[int, str]], modules: list[str]
) -> str | None:
    """Sets up session fixtures, each as the test that first asked for it did. Says why, if trials cannot share them."""
    dice = Dice(root)
    try:
        with dice:
            for test, name in fixtures:
                pytest_private.set_up_session_fixture(items[test], name)
    except BaseException as error:
        return f"one of them raised {error!r}"
    for name in modules:
        # One that needs what a test does first is left to that test.
        with contextlib.suppress(Exception), warnings.catch_warnings(action="error"):
            importlib.import_module(name)
    return "one of them depends on chance" if dice.were_thrown else None
