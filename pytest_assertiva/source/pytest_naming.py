"""The names by which a project's Python tests are known, read from pytest's settings without running pytest."""

import configparser
import tomllib
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pytest_assertiva.source.tables import read_ini

# In the order in which pytest looks, each with the ways to its table.
_SETTINGS: dict[str, list[tuple[str, ...]]] = {
    "pytest.toml": [("pytest",)],
    ".pytest.toml": [("pytest",)],
    "pytest.ini": [("pytest",)],
    ".pytest.ini": [("pytest",)],
    "pyproject.toml": [("tool", "pytest", "ini_options"), ("tool", "pytest")],
    "tox.ini": [("pytest",)],
    "setup.cfg": [("tool:pytest",)],
}


class Naming(NamedTuple):
    files: tuple[str, ...] = ("test_*.py", "*_test.py")
    classes: tuple[str, ...] = ("Test",)
    functions: tuple[str, ...] = ("test",)


class Namings:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._by_folder: dict[str, Naming] = {}

    def of(self, path: str) -> Naming:
        """By the nearest settings at or above a file."""
        folder = path.rpartition("/")[0]
        if folder not in self._by_folder:
            table = _table_in(self._root / folder)
            if table is None:
                self._by_folder[folder] = self.of(folder) if folder else Naming()
            else:
                values = {field: table.get(f"python_{field}") for field in Naming._fields}
                self._by_folder[folder] = Naming(**{name: _words(value) for name, value in values.items() if value})
        return self._by_folder[folder]

    def is_test_file(self, path: str) -> bool:
        return any(PurePosixPath(path).match(pattern) for pattern in self.of(path).files)


def _words(value: object) -> tuple[str, ...]:
    if isinstance(value, list):
        value = " ".join(f"{word}" for word in value)
    return tuple(str(value).split())


def _table_in(folder: Path) -> dict[str, Any] | None:
    for name, ways in _SETTINGS.items():
        document = _document(folder / name)
        for way in ways if document else ():
            table: Any = document
            for key in way:
                table = table.get(key) if isinstance(table, dict) else None
            if isinstance(table, dict):
                return table
    return None


def _document(file: Path) -> dict[str, Any]:
    """Empty for a file that pytest could not read either."""
    try:
        text = file.read_text(encoding="utf-8-sig") if file.is_file() else ""
        return tomllib.loads(text) if file.suffix == ".toml" else read_ini(text, inline_comments=True)
    except (OSError, ValueError, RecursionError, configparser.Error):
        return {}
