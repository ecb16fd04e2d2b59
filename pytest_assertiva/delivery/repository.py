"""The project's files, each read and parsed once. Nothing outside the project is read."""

import configparser
import functools
import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pytest_assertiva.delivery.model import Place, Unreadable, is_unknown, unknown
from pytest_assertiva.source.tables import read_ini, table
from pytest_assertiva.wording import say

SIZE_LIMIT = 2_000_000
TOP = "/project"
"""Stands for the checkout's absolute path."""


class Repository:
    def __init__(self, root: Path, files: Iterable[str]) -> None:
        self.root = root
        self.files = set(files)
        self._parsed: dict[tuple[str, str], Any] = {}

    @functools.cached_property
    def folders(self) -> set[str]:
        found = {""}
        for path in self.files:
            while (path := posixpath.dirname(path)) not in found:
                found.add(path)
        return found

    def first(self, folder: str, *names: str) -> str | None:
        return next((path for name in names if (path := join(folder, name)) in self.files), None)

    def matching(self, pattern: str) -> list[str]:
        return sorted(filter(glob_pattern(pattern).fullmatch, self.files))

    def text(self, path: str) -> str:
        """With plain line ends. Empty for a file that is not the project's."""
        text: str = self.parsed(path, "text", None)
        return text.replace("\r", "\n")

    def script(self, path: str) -> str:
        """For make, a shell and TOML, to which a carriage return alone is no line end."""
        text: str = self.parsed(path, "text", None)
        if "\r" in text.strip() and "\n" not in text.strip():
            cause = say("Its lines end in a carriage return alone, so its tool sees one line. Save it with LF.")
            raise Unreadable(Place(path), cause)
        return text

    def parsed(self, path: str, syntax: str, parse: Callable[[str], Any] | None) -> Any:
        if (path, syntax) not in self._parsed:
            try:
                self._parsed[path, syntax] = parse(self.text(path)) if parse else self._read(path)
            except (OSError, ValueError, SyntaxError, RecursionError, configparser.Error) as error:
                cause = say(
                    "It cannot be read as {syntax}: {error}.", syntax=syntax, error=" ".join(str(error).split())
                )
                raise Unreadable(Place(path, getattr(error, "lineno", None) or 1), cause) from None
        return self._parsed[path, syntax]

    def _read(self, path: str) -> str:
        if path not in self.files:
            return ""
        if (self.root / path).stat().st_size > SIZE_LIMIT:
            raise Unreadable(Place(path), say("It is larger than 2 MB."))
        data = (self.root / path).read_bytes()
        return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")

    def yaml(self, path: str) -> list[Any]:
        from pytest_assertiva.delivery.yaml_nodes import load_all

        documents: list[Any] = self.parsed(path, "YAML", lambda text: load_all(text, path))
        return documents or [{}]

    def toml(self, path: str, *keys: str) -> dict[str, Any]:
        return table(self.parsed(path, "TOML", lambda _: tomllib.loads(self.script(path))), *keys)

    def json(self, path: str, *keys: str) -> dict[str, Any]:
        return table(self.parsed(path, "JSON", lambda text: json.loads(text or "{}")), *keys)

    def ini(self, path: str) -> dict[str, dict[str, str]]:
        sections: dict[str, dict[str, str]] = self.parsed(path, "INI", read_ini)
        return sections

    def place(self, path: str, *texts: str) -> Place:
        """The line of the last text, where each is looked for after the one before it."""
        text, position = self.text(path), 0
        for wanted in texts:
            position = max(text.find(wanted, position), position)
        return Place(path, text.count("\n", 0, position) + 1)


def join(folder: str, path: str) -> str:
    """A path relative to the project, or an unknown one if it leads out."""
    whole = posixpath.normpath(posixpath.join(TOP, folder, path))
    if is_unknown(path) or (is_unknown(folder) and not path.startswith("/")):
        return path if is_unknown(path) else folder
    return whole[len(TOP) + 1 :] if f"{whole}/".startswith(f"{TOP}/") and path[:1] != "~" else unknown(path)


def is_under(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


@functools.cache
def glob_pattern(pattern: str) -> re.Pattern[str]:
    """`*` stays within a folder, `**` does not, and `{a,b}` is either."""
    meanings = {"**/": "(?:.*/)?", "**": ".*", "{": "(?:", "}": ")"}
    parts, depth = [], 0
    # Wildcards in a row become one, or a path that does not match would be tried in every way.
    plain = re.sub(r"(?:\*\*/)+", "**/", re.sub(r"[*?]+", lambda row: "**" if "**" in row[0] else row[0], pattern))
    for token in re.findall(r"\*\*/?|[*?]+|\[[\w-]+\]|.", plain):
        depth += (token == "{") - (token == "}")
        if token[0] in "*?" and token not in meanings:
            parts.append("[^/]*" if "*" in token else f"[^/]{{0,{len(token)}}}")
        elif token == "," and depth:
            parts.append("|")
        else:
            parts.append(meanings.get(token) or (token if token[1:] else re.escape(token)))
    try:
        return re.compile("".join(parts))
    except re.error, RecursionError:
        return re.compile(re.escape(pattern))
