"""Finds the functions that a JavaScript test can reach by name: in its own file, and in the files that it imports."""

import functools
import posixpath
import re
from collections.abc import Iterable, Iterator

from pytest_assertiva.evidence.run import SCRIPT_SUFFIXES
from pytest_assertiva.source.fact_store import FactStore
from pytest_assertiva.source.facts import FileFacts, Function

_SUPPORT = re.compile(r"test|spec\b|e2e|helper|support|fixture|assert|expect|mock|page-?object", re.IGNORECASE)
_DEPTH_LIMIT = 3

Helper = tuple[str, Function]


class Helpers:
    """Of one test file."""

    def __init__(self, store: FactStore, path: str) -> None:
        self._store = store
        self._path = path
        self.facts = store.facts(path) or FileFacts()

    @functools.cached_property
    def files(self) -> dict[str, FileFacts]:
        """The file itself, and the test support that it imports."""
        found = {self._path: self.facts}
        for _ in range(_DEPTH_LIMIT):
            wanted = {
                self._file_of(path, source) for path, facts in found.items() for source in {*facts.imports.values()}
            }
            for path in sorted(wanted - found.keys()):
                if _SUPPORT.search(path) and (facts := self._store.facts(path)):
                    found[path] = facts
        return found

    @functools.cached_property
    def by_name(self) -> dict[str, list[Helper]]:
        found: dict[str, list[Helper]] = {}
        for path, facts in self.files.items():
            for function in facts.functions:
                if not function.title and not function.decorators:
                    found.setdefault(function.name, []).append((path, function))
        return found

    def reachable(self, names: Iterable[str]) -> Iterator[Helper]:
        """The helpers with these names, and those that they name in turn."""
        pending = [name for name in names if name in self.by_name]
        seen = set(pending)
        while pending:
            for helper in self.by_name[pending.pop()]:
                yield helper
                further = (helper[1].mentions & self.by_name.keys()) - seen
                seen |= further
                pending += further

    def is_hidden(self, name: str) -> bool:
        """Whether a name comes from test support whose code cannot be found."""
        source = self.facts.imports.get(name, "")
        is_runners = bool(re.match(r"@jest/|vitest$|node:|@playwright/|@testing-library/", source))
        is_support = _SUPPORT.search(source) or _SUPPORT.search(self._file_of(self._path, source))
        return bool(is_support) and not is_runners and name not in self.by_name

    def in_source(self, owner: str, name: str) -> tuple[str, int] | None:
        """Where the project defines a function that is called directly or through its module."""
        path = self._file_of(self._path, self.facts.imports.get(owner or name, ""))
        facts = self._store.facts(path) if path else None
        return next(((path, found.line) for found in facts.functions if found.name == name), None) if facts else None

    def _file_of(self, importer: str, source: str) -> str:
        if not source.startswith("."):
            return ""
        path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), source))
        # TypeScript is imported under the name that it has when compiled.
        stem = re.sub(r"\.[cm]?jsx?$", "", path)
        endings = [*SCRIPT_SUFFIXES, *(f"/index{suffix}" for suffix in SCRIPT_SUFFIXES)]
        candidates = [path] * path.endswith(SCRIPT_SUFFIXES) + [stem + ending for ending in endings]
        return next((name for name in candidates if not name.startswith("../") and self._store.lines(name)), "")
