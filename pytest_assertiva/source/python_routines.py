"""The functions of a Python file and their error paths. Much less work to read than its full facts."""

import ast
import marshal
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pytest_assertiva.home import Cache, code_stamp, digest
from pytest_assertiva.probe.tap_shapes import FUNCTIONS, last_name
from pytest_assertiva.source.python_syntax import parse

# Raising these says that code is not meant to run.
_UNREACHABLE = frozenset({"NotImplementedError", "AssertionError"})
_MISSING_LIBRARY = frozenset({"ImportError", "ModuleNotFoundError"})


class Routine(NamedTuple):
    name: str
    line: int
    body_line: int
    end_line: int
    error_lines: list[int]  # Each `raise`, and the first statement of each handler.


class Routines:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._cache = Cache(root, "routines")
        self._stamp = code_stamp(Path(__file__).parent)
        self._known: dict[str, list[Routine]] = {}

    def of(self, path: str) -> list[Routine]:
        """Empty for a file that is not readable Python."""
        if path not in self._known:
            try:
                self._known[path] = [Routine(*fields) for fields in self._load(path)] if path.endswith(".py") else []
            except OSError, SyntaxError, ValueError, RecursionError:
                self._known[path] = []
        return self._known[path]

    def _load(self, path: str) -> list[tuple[str, int, int, int, list[int]]]:
        source = (self._root / path).read_bytes()
        key = digest(self._stamp, source)
        if not (data := self._cache.get(path, key)):
            data = marshal.dumps([tuple(routine) for routine in _routines(parse(source), "")])
            self._cache.put(path, key, data)
        return marshal.loads(data)  # type: ignore[no-any-return]


def _parts(node: ast.AST) -> Iterator[ast.AST]:
    for field in ("body", "handlers", "cases", "orelse", "finalbody"):
        yield from getattr(node, field, ())


def _routines(node: ast.AST, owner: str) -> Iterator[Routine]:
    for part in _parts(node):
        if isinstance(part, FUNCTIONS):
            body = part.body[1:] if ast.get_docstring(part, clean=False) is not None and part.body[1:] else part.body
            first = next((statement for statement in body if not _is_declaration(statement)), body[0])
            errors = list(_error_lines(part))
            yield Routine(owner + part.name, part.lineno, first.lineno, part.end_lineno or part.lineno, errors)
        else:
            yield from _routines(part, f"{owner}{part.name}." if isinstance(part, ast.ClassDef) else owner)


def _is_declaration(statement: ast.stmt) -> bool:
    """Its line never runs."""
    is_annotation = isinstance(statement, ast.AnnAssign) and statement.value is None
    return is_annotation or isinstance(statement, ast.Global | ast.Nonlocal)


def _error_lines(node: ast.AST) -> Iterator[int]:
    for part in _parts(node):
        if isinstance(part, ast.ExceptHandler):
            if last_name(part.type) not in _MISSING_LIBRARY:
                yield part.body[0].lineno
        elif isinstance(part, ast.Raise):
            if last_name(part.exc) not in _UNREACHABLE:
                yield part.lineno
        else:
            yield from _error_lines(part)
