"""The names by which a project's Python tests are known, read from pytest's settings without running pytest."""

import configparser
import tomllib
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pytest_assertiva.source.tables import read_ini, table

# In the order in which pytest looks. The first four are its own, and count even when empty.
SETTINGS_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


def pytest_table(name: str, document: dict[str, Any]) -> dict[str, Any] | None:
    """pytest's settings in a TOML or INI file of this name. None if pytest would pass the file over."""
    if name in SETTINGS_FILES[:4]:
        return table(document, "pytest")
    if name.endswith(".toml"):
        own = table(document, "tool", "pytest")
        return table(own, "ini_options") if "ini_options" in own else own or None
    return document.get("tool:pytest" if name.endswith(".cfg") else "pytest")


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
            settings = _settings_in(self._root / folder)
            if settings is None:
                self._by_folder[folder] = self.of(folder) if folder else Naming()
            else:
                values = {field: settings.get(f"python_{field}") for field in Naming._fields}
                self._by_folder[folder] = Naming(**{name: _words(value) for name, value in values.items() if value})
        return self._by_folder[folder]

    def is_test_file(self, path: str) -> bool:
        return any(PurePosixPath(path).match(pattern) for pattern in self.of(path).files)


def _words(value: object) -> tuple[str, ...]:
    if isinstance(value, list):
        value = " ".join(f"{word}" for word in value)
    return tuple(str(value).split())


def _settings_in(folder: Path) -> dict[str, Any] | None:
    found = (pytest_table(name, _document(folder / name)) for name in SETTINGS_FILES if (folder / name).is_file())
    return next((settings for settings in found if settings is not None), None)


def _document(file: Path) -> dict[str, Any]:
    """Empty for a file that pytest could not read either."""
    try:
        text = file.read_text(encoding="utf-8-sig")
        return tomllib.loads(text) if file.suffix == ".toml" else read_ini(text, inline_comments=True)
    except OSError, ValueError, RecursionError, configparser.Error:
        return {}
