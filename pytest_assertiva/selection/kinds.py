"""What a changed file is, and what changed in a file of settings or dependencies."""

import configparser
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from pytest_assertiva.source.tables import read_ini
from pytest_assertiva.source.texts import decoded
from pytest_assertiva.wording import some

_SETTINGS = re.compile(
    r"(?:^|/)(?:pyproject\.toml|\.?pytest\.(?:ini|toml)|tox\.ini|setup\.(?:cfg|py)|\.env(?:\.(?:test\w*|local))?"
    r"|(?:[^/]*requirements|constraints)[^/]*\.(?:txt|in)|requirements/[^/]+\.(?:txt|in)|Pipfile(?:\.lock)?"
    r"|(?:poetry|uv|pdm|pixi)\.lock|pylock[^/]*\.toml|environment\.ya?ml|\.python-version|sitecustomize\.py|[^/]+\.pth)$"
)
_COMPILED = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f90", ".so", ".pyd", ".dll", ".dylib")
_PROSE = re.compile(
    r"\.(?:md|rst|adoc|pyi)$|^(?:\.\./)*(?:docs?|\.github|\.vscode|\.idea|\.circleci)/|(?:^|/)(?:(?:LICEN[CS]E|NOTICE|AUTHORS"
    r"|CHANGE(?:LOG|S)|README|COPYING|CODEOWNERS)[^/]*|\.git(?:ignore|attributes|keep|lab-ci\.yml)|\.editorconfig"
    r"|\.pre-commit-config\.yaml|\.readthedocs\.ya?ml|\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.assertiva\.toml"
    r"|assertiva-baseline\.json)$"
)
# No test run reads these tables and keys.
_FOR_OTHER_TOOLS = re.compile(
    r"(?:tool\.)?(?:ruff|black|isort|mypy|pyright|pylint|flake8|pycodestyle|pydocstyle|codespell|towncrier|bandit|ty"
    r"|bumpversion|importlinter|assertiva)\b|project\.(?:description|readme|authors|maintainers|urls|keywords|classifiers)\b"
)
_MOST_NAMED = 4


def is_settings(path: str) -> bool:
    return _SETTINGS.search(path) is not None


def is_compiled(path: str) -> bool:
    return path.endswith(_COMPILED)


def is_prose(path: str) -> bool:
    """Documents and other tools' files. They matter only to a test that reads them."""
    return _PROSE.search(path) is not None


def matches(path: str, pattern: str) -> bool:
    """A pattern is a glob, in which `*` also crosses folders, or the start of a path or a test id."""
    pattern = pattern.strip().replace("\\", "/").removeprefix("./")
    if path == pattern or path.startswith((f"{pattern.rstrip('/')}/", f"{pattern}::", f"{pattern}[")):
        return True
    globs = {pattern, pattern.replace("**/", ""), f"{pattern}::*", f"{pattern}[[]*"}
    return any(fnmatchcase(path, glob) for glob in globs)


def declared_for(paths: Iterable[str], affects: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """For each of the paths that the setting `affects` speaks of, the patterns of its tests."""
    found = {path: [tests for glob, tests in affects.items() if matches(path, glob)] for path in paths}
    return {path: [test for tests in lists for test in tests] for path, lists in found.items() if lists}


def differences(path: str, old: bytes, new: bytes) -> str:
    """What differs between two versions of a file of settings, in a few words. Empty if nothing that matters does."""
    texts = [decoded("", data) for data in (old, new)]
    try:
        before, after = (dict(_entries(path, text)) for text in texts)
    except ValueError, configparser.Error:
        before, after = (dict(_entries("", text)) for text in texts)
    keys = [key for key in {**before, **after} if before.get(key) != after.get(key) and not _FOR_OTHER_TOOLS.match(key)]
    return some([_described(key, before.get(key), after.get(key)) for key in keys], _MOST_NAMED, "{}")


def _described(key: str, old: object, new: object) -> str:
    """Values are shown for dependencies only: any other may be a secret."""
    if not isinstance(old, _Version) and not isinstance(new, _Version):
        return key
    return (
        f"{key}{new or ''} added"
        if old is None
        else f"{key} removed"
        if new is None
        else f"{key} {old or 'any'} to {new or 'any'}"
    )


class _Version(str):
    pass


def _entries(path: str, text: str) -> Iterator[tuple[str, object]]:
    if path.endswith((".toml", ".lock", "Pipfile")):
        yield from _flattened(tomllib.loads(text), "")
    elif path.endswith((".ini", ".cfg")):
        yield from _flattened(read_ini(text), "")
    else:
        lines = [line for written in text.splitlines() if (line := re.sub(r"(?:^|\s)#.*", "", written).strip())]
        if path.endswith((".txt", ".in")):
            yield from _requirements(lines)
        else:
            yield "its content", lines


def _requirements(lines: list[str]) -> Iterator[tuple[str, object]]:
    versions: dict[str, list[str]] = {}
    others = []
    for line in lines:
        if match := re.fullmatch(r"([A-Za-z][\w.-]*)([^@/]*?)\\?", line.replace(" ", "")):
            versions.setdefault(match[1].lower().replace("_", "-"), []).append(match[2])
        else:
            others.append(line)
    yield from ((name, _Version(" ".join(wanted))) for name, wanted in versions.items())
    if others:
        yield "its options or addresses", others


def _flattened(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif key in ("package", "packages") and isinstance(value, list) and all(isinstance(v, dict) for v in value):
            yield from _requirements([f"{one.get('name')}=={one.get('version')}" for one in value])
            yield "the sources of packages", [one["source"] for one in value if "git" in str(one.get("source"))]
        elif "dependenc" in prefix + key and isinstance(value, list) and all(isinstance(v, str) for v in value):
            group = "" if prefix + key == "project.dependencies" else f"[{key}] "
            yield from ((group + name, version) for name, version in _requirements(value))
        else:
            yield prefix + key, value
