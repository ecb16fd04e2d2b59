"""Finds the tests that use what a statement defines at import. It is a guess from names, which only guides."""

import ast
import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_assertiva.mutation.catalog import Candidate, Definition, Module
from pytest_assertiva.mutation.recording import Recording

_WORD = re.compile(r"[^\W\d]\w*")
# A statement is marked on its first line, and may name something a few lines below.
_LINES_ABOVE = 0b1111


class Users:
    def __init__(self, recording: Recording, snapshot: Path) -> None:
        self._recording = recording
        self._snapshot = snapshot
        self._mentions: dict[Module, dict[str, list[ast.stmt]]] = {}
        self._words: dict[str, dict[str, int]] | None = None

    def by_name(self, candidate: Candidate) -> list[list[int]]:
        """Tests in groups that run the same lines."""
        path, unit = candidate.mutant.path, candidate.place.unit
        if isinstance(unit, Definition) and (groups := self._running(path, lines_of_statements([unit]))):
            return groups
        statements, names = [unit], set()
        for statement in statements:
            for name in _names_bound(statement) if statement is unit or _is_assignment(statement) else ():
                names.add(name)
                statements += [s for s in self._mentions_in(candidate.module).get(name, ()) if s not in statements]
        return self._running(path, lines_of_statements(statements)) or list(self._elsewhere(path, names))

    def by_place(self, candidate: Candidate) -> list[list[int]]:
        """For what is used without its name: the tests of its class, or else of its file."""
        path = candidate.mutant.path
        return self._running(path, lines_of_statements(candidate.place.scopes[:1])) or self._running(path, -1)

    def _running(self, path: str, lines: int) -> list[list[int]]:
        return [tests for marks, tests in self._recording.alike(path).items() if marks.ran & lines]

    def _elsewhere(self, own_path: str, names: set[str]) -> Iterator[list[int]]:
        for name in sorted(name for name in names if not name.startswith("__") or name == "__version__"):
            for path, lines in self._files_naming(name).items():
                if path != own_path:
                    in_file = [test for test, file in enumerate(self._recording.files) if file == path]
                    yield from self._running(path, lines) or filter(None, [in_file])

    def _files_naming(self, name: str) -> dict[str, int]:
        if self._words is None:
            words: dict[str, dict[str, int]] = defaultdict(dict)
            for path in self._recording.run.files:
                with contextlib.suppress(OSError):
                    text = (self._snapshot / path).read_text(encoding="utf-8", errors="replace")
                    for above, line in enumerate(text.split("\n")):
                        for word in _WORD.findall(line):
                            words[word][path] = words[word].get(path, 0) | _LINES_ABOVE << above >> 2
            self._words = words
        return self._words.get(name, {})

    def _mentions_in(self, module: Module) -> dict[str, list[ast.stmt]]:
        if module not in self._mentions:
            mentions: dict[str, list[ast.stmt]] = defaultdict(list)
            statements = list(module.tree.body)
            for statement in statements:
                if isinstance(statement, ast.ClassDef):
                    statements += statement.body
                else:
                    for name in set(_names_used(statement)):
                        mentions[name].append(statement)
            self._mentions[module] = mentions
        return self._mentions[module]


def _names_used(node: ast.AST) -> Iterator[str]:
    """Those in a function's signature types are left out."""
    pending = [node]
    for part in pending:
        yield getattr(part, "id", None) or getattr(part, "attr", "")
        if not isinstance(part, ast.arg):
            pending += (child for child in ast.iter_child_nodes(part) if child is not getattr(part, "returns", None))


def _is_assignment(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign)


def _names_bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, Definition):
        return {statement.name}
    stored = (node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store))
    return {getattr(node, "id", None) or getattr(node, "attr", "") for node in stored} - {""}


def lines_of_statements(statements: Iterable[ast.stmt]) -> int:
    mask = 0
    for statement in statements:
        mask |= (2 << (statement.end_lineno or statement.lineno)) - (1 << statement.lineno)
    return mask
