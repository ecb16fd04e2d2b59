"""What the user allows for a project. It is read from `ASSERTIVA_HOME`, never from the project."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_assertiva.errors import Refusal
from pytest_assertiva.home import project_home
from pytest_assertiva.settings import suggest

_KINDS = {"root": str, "provision": bool, "env": list, "authorize": list}
_WORDS = {str: "a string", bool: "true or false", list: "a list of strings"}


@dataclass(frozen=True, slots=True)
class Consent:
    provision: bool = False
    env: tuple[str, ...] = ()
    """Names, or patterns with `*`, of variables that may reach the tests."""
    authorize: tuple[str, ...] = ()
    """Exact commands that may be run."""


def consent_file(root: Path) -> Path:
    return project_home(root).parents[1] / "consent.toml"


def read_consent(root: Path) -> Consent:
    file = consent_file(root)
    if not file.is_file():
        return Consent()
    if file.resolve().is_relative_to(root) and not Path.home().resolve().is_relative_to(root):
        raise Refusal(f"{file} is inside the project, which cannot consent for you. Move ASSERTIVA_HOME out of it.")
    entries = [entry for entry in _entries(file) if Path(os.path.expanduser(entry["root"])).resolve() == root]
    return Consent(
        provision=any(entry.get("provision") for entry in entries),
        env=tuple(name for entry in entries for name in entry.get("env", ())),
        authorize=tuple(command for entry in entries for command in entry.get("authorize", ())),
    )


def _entries(file: Path) -> list[dict[str, Any]]:
    try:
        document = _lowered(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, RecursionError) as error:
        raise Refusal(f"{file} cannot be read as UTF-8 TOML: {error}. Correct it and run again.") from None
    if (version := document.pop("version", 1)) not in (1, "1"):
        raise Refusal(f"{file} has version {version!r}, and only 1 is known. Upgrade Assertiva.")
    entries = document.pop("project", [])
    entries = entries if isinstance(entries, list) else [entries]
    if document or not all(isinstance(entry, dict) for entry in entries):
        raise Refusal(f"{file}: {next(iter(document), 'project')!r} is out of place. Put keys under [[project]].")
    return [_checked(_lowered(entry), file) for entry in entries]


def _lowered(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in table.items()}


def _checked(entry: dict[str, Any], file: Path) -> dict[str, Any]:
    for key, value in entry.items():
        if key not in _KINDS:
            raise Refusal(f"{file}: there is no key {key!r}. {suggest(key, _KINDS)}")
        if _KINDS[key] is list and isinstance(value, str):
            value = entry[key] = [value]
        if type(value) is not _KINDS[key] or (type(value) is list and not all(type(item) is str for item in value)):
            raise Refusal(f"{file}: {key} must be {_WORDS[_KINDS[key]]}, not {value!r}.")
    if not os.path.isabs(os.path.expanduser(entry.get("root", ""))):
        raise Refusal(f'{file}: each [[project]] needs an absolute path, as in root = "/home/me/shop".')
    return entry
