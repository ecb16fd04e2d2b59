"""Finds the project's file for a path from another machine, a package path or an import path."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pytest_assertiva.source.languages import language_of


class Locator:
    def __init__(self, root: Path, files: Iterable[str]) -> None:
        self._root = root.as_posix()
        self._files = set(files)
        self._by_name: dict[str, list[list[str]]] = {}
        self._by_stem: dict[str, list[list[str]]] = {}
        for file in self._files:
            parts = file.split("/")
            self._by_name.setdefault(parts[-1], []).append(parts)
            if language_of(file):
                self._by_stem.setdefault(posixpath.splitext(parts[-1])[0], []).append(parts)
        self._owners: dict[str, tuple[str, list[str]] | None] = {}

    def find(self, path: str, roots: Sequence[str] = ()) -> str | None:
        """None if no file fits, or if several fit equally well."""
        written = (posixpath.join(root, path.replace("\\", "/")) for root in (*roots, ""))
        forms = [posixpath.normpath(form.replace("\\", "/")).removeprefix(f"{self._root}/") for form in written]
        exact = (form for form in forms if form in self._files)
        near = (_best(parts, self._by_name.get(parts[-1], ())) for parts in (form.split("/") for form in forms))
        return next(exact, None) or next(filter(None, near), None)

    def find_owner(self, name: str) -> tuple[str, list[str]] | None:
        """The file of a dotted module or class name, and the names that follow the file's."""
        if name not in self._owners:
            parts = re.split(r"[.$+\\]|::", name)
            found = (
                (file, parts[end:])
                for end in range(len(parts), 0, -1)
                if (file := _best(parts[:end], self._by_stem.get(parts[end - 1], ()), least=1))
            )
            as_path = self.find(name.partition("::")[0])
            self._owners[name] = (as_path, name.split("::")[1:]) if as_path else next(found, None)
        return self._owners[name]


def _best(wanted: list[str], candidates: Iterable[list[str]], least: int = 2) -> str | None:
    scored: dict[int, list[str]] = {}
    for parts in candidates:
        shortest = min(len(parts), len(wanted))
        shared = next((n - 1 for n in range(2, shortest + 1) if parts[-n] != wanted[-n]), shortest)
        if shared >= min(least, shortest):
            scored.setdefault(shared, []).append("/".join(parts))
    best = scored[max(scored)] if scored else []
    return best[0] if len(best) == 1 else None
