"""What a change does to the code under test, as far as its text tells."""

import ast
import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from pytest_assertiva.source.python_syntax import FunctionNode, parse
from pytest_assertiva.verify.change import ChangedFile
from pytest_assertiva.verify.outline import Outline, Statement, is_literal, is_name, words_of

_TYPING_CALLS = frozenset({"TypeVar", "ParamSpec", "TypeVarTuple", "NewType"})


def difference(old: list[Statement], new: list[Statement]) -> tuple[list[Statement], list[Statement]]:
    """The statements that went, and those that came."""
    gone: list[Statement] = []
    come: list[Statement] = []
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            gone += old[start:end]
            come += new[new_start:new_end]
    return gone, come


@dataclass(frozen=True)
class ChangedFunction:
    path: str
    name: str
    line: int
    body: range


class CodeChange:
    def __init__(self, files: list[ChangedFile]) -> None:
        self.files = [file for file in files if file.is_program]
        self.edits = {file.path: difference(file.before.statements, file.after.statements) for file in self.files}

    @cached_property
    def meaningful(self) -> list[ChangedFile]:
        """Files that differ in more than comments, layout, types, imports, version and the names of variables."""
        return [file for file in self.files if _means_something_else(file)]

    @cached_property
    def functions(self) -> list[ChangedFunction]:
        """Those that are new, or whose code differs."""
        changed = []
        for file in self.meaningful:
            old, new = meanings(file.before), meanings(file.after)
            for unit in file.after.units:
                name, former = ".".join(unit.key), file.before.by_key.get(unit.key)
                differs = former is None or former.statements != unit.statements
                body = [s for s in unit.statements if s.line > unit.line and s.tokens[0] not in (".", "pass", "}")]
                if differs and body and (name not in new or old.get(name) != new[name]):
                    changed.append(ChangedFunction(file.path, name, unit.line, range(body[0].line, unit.lines.stop)))
        return changed

    @cached_property
    def new_lines(self) -> dict[str, set[int]]:
        lines = ((file.path, self.edits[file.path][1]) for file in self.meaningful)
        return {path: {n for s in come for n in range(s.line, s.end + 1)} for path, come in lines if come}

    @cached_property
    def removed_names(self) -> frozenset[str]:
        return frozenset().union(*(_only_in(file.before, file.after) for file in self.files))

    @cached_property
    def added_names(self) -> frozenset[str]:
        return frozenset().union(*(_only_in(file.after, file.before) for file in self.files))

    @cached_property
    def vanished(self) -> frozenset[str]:
        """Names and strings that the changed files held, and no longer hold anywhere."""
        words = frozenset().union(*(file.before.words for file in self.files))
        return words.difference(*(file.after.words for file in self.files))

    @cached_property
    def literals(self) -> tuple[set[str], set[str]]:
        """Those of the statements that went but not of those that came, and the reverse."""
        gone, come = ({t for edit in self.edits.values() for t in words_of(edit[n]) if is_literal(t)} for n in (0, 1))
        return gone - come, come - gone


def _only_in(one: Outline, other: Outline) -> set[str]:
    """Names that code written against `one` can use, and that `other` may lack."""
    names = {word for word in one.words - other.words if is_name(word)}
    names |= {unit.name for unit in one.units if unit.key not in other.by_key}
    names |= _defined(one) - _defined(other)
    for unit in one.units:
        if (twin := other.by_key.get(unit.key)) and _heading(unit.statements) != _heading(twin.statements):
            names |= {unit.name, *unit.owner, *_heading(unit.statements)}
    if one.text and not other.text:
        names |= set(re.split(r"[/.]", one.path))
    return names | ({PurePosixPath(one.path).parent.name} if not other.text else set())


def _defined(outline: Outline) -> set[str]:
    shared = (s for s in outline.loose if s.is_import or {"class", "exports", "export"}.intersection(s.tokens[:3]))
    return {*words_of(shared), *(statement.assigned for statement in outline.loose)}


def _heading(statements: list[Statement]) -> tuple[str, ...]:
    return next(statement for statement in (*statements, statements[-1]) if not statement.is_decorator).tokens


def _means_something_else(file: ChangedFile) -> bool:
    old, new = meanings(file.before), meanings(file.after)
    if old and new:
        return old != new
    before, after = ([s for s in side.statements if not s.is_import] for side in (file.before, file.after))
    return before != after or (file.old is not None and not file.before.text and file.old != file.new and not after)


def meanings(outline: Outline) -> dict[str, str]:
    """For Python, the code of each function by its dotted name, and the rest under "". Otherwise nothing."""
    if not outline.path.endswith(".py"):
        return {}
    try:
        _Bare().visit(tree := parse(outline.text))
        found: dict[str, str] = {"": ""}
        for name, node in _parts(tree, ""):
            found[name] = found.get(name, "") + ast.dump(node)
    except (SyntaxError, ValueError, RecursionError):
        return {}
    return found


def _parts(scope: ast.Module | ast.ClassDef, prefix: str) -> Iterator[tuple[str, ast.AST]]:
    for node in scope.body:
        if isinstance(node, FunctionNode):
            yield prefix + node.name, _with_numbered_variables(node)
        elif isinstance(node, ast.ClassDef):
            yield from (("", part) for part in (ast.Name(node.name), *node.bases, *node.keywords, *node.decorator_list))
            yield from _parts(node, f"{prefix}{node.name}.")
        else:
            yield "", node


def _with_numbered_variables(function: FunctionNode) -> FunctionNode:
    nodes = list(ast.walk(function))
    fixed = {node.arg for node in nodes if isinstance(node, ast.arg)}
    fixed |= {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    names = [node for node in nodes if isinstance(node, ast.Name) and node.id not in fixed]
    own = dict.fromkeys(node.id for node in names if isinstance(node.ctx, ast.Store))
    numbers = {name: str(number) for number, name in enumerate(own)}
    for node in names:
        node.id = numbers.get(node.id, node.id)
    return function


class _Bare(ast.NodeTransformer):
    """Takes out what only readers and type checkers see."""

    def visit(self, node: ast.AST) -> ast.AST | None:
        match node:
            case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(value=ast.Constant()):
                return None
            case ast.If(test=ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"), orelse=[]):
                return None
            case ast.Assign(
                targets=[ast.Name(id="__version__" | "__all__" | "__author__" | "VERSION" | "version")]
            ) if node.col_offset == 0:
                return None
            case ast.Assign(value=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))) if name in _TYPING_CALLS:
                return None
            case ast.Call(func=ast.Name(id="cast") | ast.Attribute(value=ast.Name(id="typing" | "t"), attr="cast")) if (
                len(node.args) == 2
            ):
                return self.visit(node.args[1])
            case ast.AnnAssign(target=target, value=value):
                node = ast.Assign([target], value) if value else ast.Expr(target)
            case ast.arg():
                node.annotation = None
            case ast.Constant():
                node.kind = None
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                if any(ast.unparse(decorator).endswith("overload") for decorator in node.decorator_list):
                    return None
                node.returns = None
            case ast.ClassDef():
                bases = (base.value if isinstance(base, ast.Subscript) else base for base in node.bases)
                node.bases = [
                    base for base in bases if ast.unparse(base).rpartition(".")[2] not in ("object", "Generic")
                ]
        return self.generic_visit(node)
