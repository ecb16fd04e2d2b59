"""Asks coverage.py for its settings and its plan of each file, and remembers the answers by content."""

import importlib.util
import marshal
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytest_assertiva.home import Cache, code_stamp, digest
from pytest_assertiva.reach.plan import Plan
from pytest_assertiva.reach.scope import Rules

_SETTINGS_FILES = (".coveragerc", ".coveragerc.toml", "setup.cfg", "tox.ini", "pyproject.toml")
_VARIABLE = re.compile(rb"\$\{?(\w+)")


class Planner:
    def __init__(self, root: Path, config_file: Path | None) -> None:
        self._root = root
        self._cache = Cache(root, f"reach-{sys.implementation.cache_tag}")
        self._stamp = digest(code_stamp(Path(__file__).parent), _coverage_stamp(), sys.version, str(sys.flags.optimize))

        def read() -> Rules:
            from pytest_assertiva.reach.coverage_py import read_rules

            return read_rules(root, config_file)

        self.rules = Rules(*self._remembered("/settings", _settings_stamp(root, config_file), read))

    def plan(self, path: str, source: bytes) -> Plan | None:
        def make() -> Plan | None:
            from pytest_assertiva.reach.coverage_py import plan_of

            return plan_of(self._root / path, self.rules)

        fields = self._remembered(path, digest(source, self.rules.exclude, self.rules.no_branch), make)
        return Plan(*fields) if fields else None

    def _remembered(self, name: str, content: str, compute: Callable[[], tuple[Any, ...] | None]) -> Any:
        key = digest(self._stamp, content)
        if cached := self._cache.get(name, key):
            return marshal.loads(cached)
        fields = tuple(compute() or ())
        self._cache.put(name, key, marshal.dumps(fields))
        return fields


def _coverage_stamp() -> str:
    """Changes when another coverage.py is installed, and does not import it."""
    spec = importlib.util.find_spec("coverage")
    return digest(_content(Path(spec.origin).with_name("version.py"))) if spec and spec.origin else ""


def _settings_stamp(root: Path, config_file: Path | None) -> str:
    names = [str(config_file or os.environ.get("COVERAGE_RCFILE", "")), *_SETTINGS_FILES]
    contents = [_content(root / name) for name in names if name]
    # Settings can hold environment variables.
    variables = [os.environ.get(name.decode(), "\0") for text in contents for name in _VARIABLE.findall(text)]
    return digest(*names, *contents, *variables)


def _content(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:
        return b"\0"
