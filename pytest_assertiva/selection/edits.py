"""Compares two versions of a Python file statement by statement. Comments and layout make no difference."""

import ast
import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from pytest_assertiva.selection.outline import BLOCKS, Outline, blocks_of, outline_of
from pytest_assertiva.selection.writes import Scope, own_nodes
from pytest_assertiva.source.python_syntax import FunctionNode, parse_if_valid

Place = tuple[int, int]
_Definition = FunctionNode | ast.ClassDef


@dataclass(slots=True)
class Edit:
    """Statements are given by their number in an outline."""

    old: Outline
    new: Outline
    removed: set[int] = field(default_factory=set)
    """Old statements that changed or went."""
    added: set[int] = field(default_factory=set)
    displaced: set[int] = field(default_factory=set)
    """Old statements that a run must pass to meet an added one."""
    filled: set[int] = field(default_factory=set)
    """Those of them that had no such block before."""
    docstrings: set[int] = field(default_factory=set)
    """Old definitions whose docstring changed. The module is -1."""
    moves: dict[int, int] = field(default_factory=dict)
    """The new line of each old statement that stayed, or that an added one took the place of."""

    def __bool__(self) -> bool:
        return bool(self.removed or self.added or self.docstrings)


@functools.lru_cache(maxsize=64)
def compare(path: str, old: bytes, new: bytes, forced: tuple[range, ...]) -> Edit | None:
    """None if either is not Python. Statements on the new lines `forced` count as changed."""
    try:
        if not (before := _read(path, old)) or not (after := _read(path, new)):
            return None
        comparison = _Comparison(Edit(before[1], after[1]), old, new, forced)
        comparison.inside(before[0], after[0])
    except RecursionError:
        return None
    return comparison.edit


@functools.lru_cache(maxsize=4)
def _read(path: str, text: bytes) -> tuple[ast.Module, Outline] | None:
    """A run that fails compares the same two versions again, the other way round."""
    tree = parse_if_valid(text)
    return (tree, outline_of(path, tree)) if tree else None


def same_code(path: str, old: bytes, new: bytes) -> bool:
    return old == new or ((edit := compare(path, old, new, ())) is not None and not edit)


class _Comparison:
    def __init__(self, edit: Edit, old: bytes, new: bytes, forced: Collection[range]) -> None:
        self.edit = edit
        self._lines = old.splitlines(), new.splitlines()
        self._forced = forced
        self._old, self._new = (
            {(statement.line, statement.column): number for number, statement in enumerate(outline.statements)}
            for outline in (edit.old, edit.new)
        )

    def inside(self, old: ast.AST, new: ast.AST) -> None:
        number = self._old[_place(old)] if isinstance(old, ast.stmt) else -1
        if _docstring(old) != _docstring(new):
            self.edit.docstrings.add(number)
        for before, after in zip(blocks_of(old), blocks_of(new), strict=True):
            self._block(_running(before, old), _running(after, new), number)

    def _block(self, old: list[ast.stmt], new: list[ast.stmt], parent: int) -> None:
        matcher = SequenceMatcher(None, [_key(node) for node in old], [_key(node) for node in new], autojunk=False)
        for tag, start, end, new_start, new_end in matcher.get_opcodes():
            if tag == "equal":
                for pair in zip(old[start:end], new[new_start:new_end], strict=True):
                    self._pair(*pair)
                continue
            self._replace(old[start:end], new[new_start:new_end])
            if tag == "insert":
                neighbour = old[min(start, len(old) - 1)] if old else None
                self.edit.displaced.add(self._old[_place(neighbour)] if neighbour else parent)
                self.edit.filled.update(() if neighbour else [parent])
            elif tag == "replace":
                for before, after in zip(old[start:end], new[new_start:new_end], strict=False):
                    self.edit.moves[before.lineno] = after.lineno

    def _pair(self, old: ast.stmt, new: ast.stmt) -> None:
        edit, before, after = self.edit, self._old[_place(old)], self._new[_place(new)]
        edit.moves[old.lineno] = new.lineno
        was, now = edit.old.statements[before], edit.new.statements[after]
        forced = [lines for lines in self._forced if lines.start <= now.end and now.first < lines.stop]
        if not forced and self._lines[0][was.first - 1 : was.end] == self._lines[1][now.first - 1 : now.end]:
            inner = (edit.old.statements[number].line for number in edit.old.within(before))
            edit.moves |= {line: line + now.line - was.line for line in inner}
            return
        if isinstance(old, FunctionNode) and isinstance(new, FunctionNode) and _scopes_differ(old, new):
            self._replace(blocks_of(old)[0], blocks_of(new)[0])
            if _header(old) != _header(new) or _yields(old) != _yields(new):
                self._replace([old], [new])
            edit.docstrings.update([before] if _docstring(old) != _docstring(new) else ())
            return
        nested = {line for block in blocks_of(new) for node in block for line in range(node.lineno, _end(node) + 1)}
        own = set(range(now.first, now.end + 1)) - nested if nested else range(now.first, now.end + 1)
        if _header(old) != _header(new) or any(line in lines for lines in forced for line in (*own, now.line)):
            edit.removed.add(before)
            edit.added.add(after)
        self.inside(old, new)

    def _replace(self, old: Sequence[ast.stmt], new: Sequence[ast.stmt]) -> None:
        edit = self.edit
        for nodes, numbers, outline, into in (
            (old, self._old, edit.old, edit.removed),
            (new, self._new, edit.new, edit.added),
        ):
            for node in nodes:
                into.update((number := numbers[_place(node)], *outline.within(number)))


def _place(node: ast.stmt) -> Place:
    return node.lineno, node.col_offset


def _docstring(node: ast.AST) -> str | None:
    return ast.get_docstring(node) if isinstance(node, _Definition | ast.Module) else None


def _end(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def _running(block: list[ast.stmt], parent: ast.AST) -> list[ast.stmt]:
    """Without the statements that leave no mark when they are passed."""

    def is_silent(node: ast.stmt) -> bool:
        if isinstance(node, ast.AnnAssign):
            return node.value is None and not isinstance(parent, ast.ClassDef | ast.Module)
        is_text = (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)
        )
        return is_text or isinstance(node, ast.Global | ast.Nonlocal)

    return [node for node in block if not is_silent(node)]


def _key(node: ast.stmt) -> str:
    return f"{type(node).__name__} {node.name}" if isinstance(node, _Definition) else _header(node)


def _header(node: object) -> str:
    """A statement without the statements in it."""
    if isinstance(node, list):
        return f"[{','.join(map(_header, node))}]"
    if isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case):
        fields = (value for name, value in ast.iter_fields(node) if name not in BLOCKS)
        return f"{type(node).__name__}({','.join(map(_header, fields))})"
    # The `u` of u"text" is layout.
    return ast.dump(node).replace(", kind='u'", "") if isinstance(node, ast.AST) else repr(node)


def _yields(function: FunctionNode) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(function))


def _scopes_differ(old: FunctionNode, new: FunctionNode) -> bool:
    """A `yield`, a `global` or a new local name changes a function even where it does not run."""

    def traits(function: FunctionNode) -> tuple[bool, set[str], set[str], set[str]]:
        nodes, scope = own_nodes(function), Scope.of(function, Scope(), is_method=False)
        imports = (node for node in nodes if isinstance(node, ast.alias))
        bound = scope.locals | {node.asname or node.name.partition(".")[0] for node in imports}
        bound |= {node.name for node in nodes if isinstance(node, ast.ExceptHandler) and node.name}
        names = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
        return _yields(function), scope.declared, bound, names

    before, after = traits(old), traits(new)
    return before[:2] != after[:2] or bool((before[2] ^ after[2]) & before[3] & after[3])
