"""The user's settings, from `[tool.assertiva]` in pyproject.toml or from `.assertiva.toml`."""

import dataclasses
import difflib
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytest_assertiva.errors import Refusal

_CHOICES = {
    "fail_on": ("false-green", "weak", "gap", "note", "survivors", "new", "inferred"),
    "isolation": ("auto", "fork", "process"),
    "mutate_with": ("auto", "tool", "edits", "cosmic-ray"),
    "operators": ("assertiva", "cosmic-ray"),
}
_KINDS = {list: "a list of strings", str: "a string", bool: "true or false", int: "a whole number", float: "a number"}


@dataclass(slots=True)
class Settings:
    """Each field is described in docs/settings.md."""

    helpers: list[str] = field(default_factory=list)
    baseline: str = "assertiva-baseline.json"
    fail_on: list[str] = field(default_factory=list)
    ignore_paths: list[str] = field(default_factory=list)
    ignore_lines: list[str] = field(default_factory=list)
    ignore_calls: list[str] = field(default_factory=list)
    mutate_logging: bool = False
    operators: str = "assertiva"
    isolation: str = "auto"
    workers: int = 0
    parallel: bool = False
    budget: float = 0.0
    always_run: list[str] = field(default_factory=list)
    affects: dict[str, list[str]] = field(default_factory=dict)
    history: bool = True
    artifact: bool = True
    runner: str = ""
    runner_arguments: list[str] = field(default_factory=list)
    test_command: str = ""
    test_files: list[str] = field(default_factory=list)
    test_report: str = ""
    list_command: str = ""
    build_command: str = ""
    mutate_with: str = "auto"

    def update(self, key: str, value: object, where: str) -> None:
        """Set one value as the user wrote it."""
        names = [setting.name for setting in dataclasses.fields(self)]
        name = key.lower().replace("-", "_")
        if name not in names:
            raise Refusal(f"{where}: there is no setting {key!r}. {suggest(key.lower(), _as_written(names))}")
        kind = type(getattr(Settings(), name))
        if kind is dict:
            self.affects = _affects(value, f"{where}: {key}")
            return
        if kind is list and isinstance(value, str):
            value = [value]
        elif kind is float and type(value) is int:
            value = float(value)
        if type(value) is not kind or (isinstance(value, list) and not all(isinstance(v, str) for v in value)):
            raise Refusal(f"{where}: {key} must be {_KINDS[kind]}, not {value!r}.")
        if isinstance(value, int | float) and not value >= 0:
            raise Refusal(f"{where}: {key} must be 0 or more, not {value!r}.")
        setattr(self, name, _chosen(value, _CHOICES[name], f"{where}: {key}") if name in _CHOICES else value)


def _affects(table: object, where: str) -> dict[str, list[str]]:
    written: dict[str, Any] = table if isinstance(table, dict) else {"": None}
    rules = {files: [tests] if isinstance(tests, str) else tests for files, tests in written.items()}
    if not all(isinstance(tests, list) and all(isinstance(test, str) for test in tests) for tests in rules.values()):
        raise Refusal(f'{where} must give the tests for each quoted file pattern, as in "db/*.sql" = ["tests/db"].')
    return rules


def _as_written(names: Collection[str]) -> list[str]:
    return [name.replace("_", "-") for name in names]


def _chosen(value: Any, choices: Collection[str], where: str) -> Any:
    if isinstance(value, list):
        return [_chosen(word, choices, where) for item in value for word in item.replace(",", " ").split()]
    choice = value.strip().lower().replace("_", "-")
    if choice not in choices:
        raise Refusal(f"{where} cannot be {value!r}. {suggest(choice, choices)}")
    return choice


def suggest(word: str, known: Collection[str]) -> str:
    nearest = difflib.get_close_matches(word, known, n=1, cutoff=0.5)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of: {', '.join(known)}."


def load_settings(root: Path) -> Settings:
    own = _document(root / ".assertiva.toml")
    # A heading copied over from pyproject.toml is welcome.
    for heading in ("tool", "assertiva"):
        if isinstance(own.get(heading), dict):
            own |= own.pop(heading)
    shared = _our_table(_document(root / "pyproject.toml"))
    if own and shared:
        raise Refusal("Settings are in both .assertiva.toml and pyproject.toml. Keep them in one file.")
    settings = Settings()
    for key, value in (own or shared).items():
        settings.update(key, value, ".assertiva.toml" if own else "pyproject.toml, [tool.assertiva]")
    return settings


def _our_table(pyproject: dict[str, Any]) -> dict[str, Any]:
    tools = pyproject.get("tool")
    tables = {f"tool.{name}": table for name, table in tools.items()} if isinstance(tools, dict) else {}
    for heading, table in (tables | pyproject).items():
        if heading.lower() == "tool.assertiva":
            if not isinstance(table, dict):
                raise Refusal("pyproject.toml: tool.assertiva must be a table. Put [tool.assertiva] above its keys.")
            return table
    for heading in (*tables, *pyproject):
        name = heading.lower().removeprefix("tool.").removeprefix("pytest").lstrip("-_")
        if difflib.get_close_matches(name, ["assertiva"], cutoff=0.85):
            raise Refusal(f"pyproject.toml: [{heading}] is not read. Did you mean [tool.assertiva]?")
    return {}


def _document(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    except (OSError, ValueError) as error:
        raise Refusal(f"{path.name} cannot be read as UTF-8 TOML: {error}. Correct it and run again.") from None
