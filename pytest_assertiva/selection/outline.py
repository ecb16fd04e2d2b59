"""A Python file as a flat list of statements, each with the names that it binds, mentions and writes to.

A mention is one of these tokens:

    x       a name that is not local          .x      an attribute, or a string that spells a name
    ~x      an attribute of self or cls       !x      a name handed on as a value
    m:x     imported from the module m        @m      the module m is imported
    "text   a string that could be a path     ()      a call whose target cannot be read from the code
    =calls  it calls something                =gives  it returns, yields, raises or asserts
    -x      an attribute of a standard module, also listed as .x
    *attr, *globals, *import, *anyname        a look-up by a computed name
"""

import ast
import copy
import re
import sys
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal, NamedTuple

from pytest_assertiva.selection.writes import Scope, dotted, root_of, writes_of
from pytest_assertiva.source.python_syntax import FunctionNode, first_line

Kind = Literal["def", "class", "import", "assign", "effect", "other"]
BLOCKS = ("body", "orelse", "finalbody")
_NAME_PATH = re.compile(r"[A-Za-z_][\w.:]*")
_TAKES_A_NAME = re.compile(r"attr|patch|import|fixture|caller|spy")
_LOOK_WITHOUT_KEEPING = ("isinstance", "issubclass", "cast", "raises", "super")
_LONGEST_PATH = 200
_LINE = attrgetter("line")
_COMPUTED = {
    **dict.fromkeys(("dir", "vars", "getmembers", "__dict__", "attrgetter", "methodcaller"), "*attr"),
    **dict.fromkeys(("globals", "vars", "eval", "exec"), "*globals"),
    **dict.fromkeys(("import_module", "__import__", "modules", "entry_points", "resolve_name"), "*import"),
    **dict.fromkeys(("exec_module", "run_module", "importorskip", "import_string"), "*import"),
}
# They change the function or class in their hands, and tell nobody else of it.
_SELF_CONTAINED = re.compile(
    r"(?:.*\.)?(?:property|setter|getter|deleter|staticmethod|classmethod|abstractmethod|overload|override|final|wraps"
    r"|(?:async)?contextmanager|lru_cache|cache|cached_property|fixture|total_ordering|dataclass|unique|given|example"
    r"|singledispatch|runtime_checkable|define|frozen|skip\w*|expectedFailure|settings|patch)|.*\b(?:mark|patch)\..*"
)


class Statement(NamedTuple):
    line: int
    column: int
    end: int
    kind: Kind
    function: int
    """The number of the function that it is in, or -1 if it runs when the module loads."""
    group: int
    """The number of the class in whose body it stands, or -1."""
    binds: tuple[str, ...]
    mentions: frozenset[str]
    writes: tuple[str, ...]
    reads: tuple[str, ...]
    """The local names that it uses."""
    decorators: tuple[str, ...]
    """For a class, its bases too, each after a `<`."""
    dormant: bool
    """It is under `if __name__ == "__main__"` or `if TYPE_CHECKING`."""
    first: int
    """Its first line, decorators included."""

    @property
    def name(self) -> str:
        return self.binds[0] if self.binds else ""

    @property
    def foreign_decorators(self) -> list[str]:
        return [name for name in self.decorators if name[0] not in "<=" and not _SELF_CONTAINED.fullmatch(name)]


@dataclass(slots=True)
class Outline:
    path: str
    statements: list[Statement]
    imported: dict[str, str]
    """For each name that an import binds, the top package that it comes from. Empty for a relative import."""
    _bodies: dict[int, list[Statement]] = field(default_factory=dict)

    def body(self, function: int) -> list[Statement]:
        if not self._bodies:
            for statement in self.statements:
                self._bodies.setdefault(statement.function, []).append(statement)
        return self._bodies.get(function, [])

    def within(self, number: int) -> range:
        """The numbers of the statements nested in one."""
        return range(number + 1, bisect_right(self.statements, self.statements[number].end, number + 1, key=_LINE))

    def name_of(self, function: int) -> str:
        definition = self.statements[function]
        return (
            f"{self.statements[definition.group].name}.{definition.name}" if definition.group >= 0 else definition.name
        )


def stem_of(path: str) -> str:
    """The last part of a module's name."""
    return path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]


def blocks_of(node: ast.AST) -> list[list[ast.stmt]]:
    """In source order. An import of several names becomes one import a name."""
    parts = [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    own = [getattr(node, name, []) for name in BLOCKS]
    return [list(_one_name_each(block)) for block in (own[0], *(part.body for part in parts), *own[1:])]


def _one_name_each(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in block:
        if isinstance(node, ast.Import | ast.ImportFrom) and len(node.names) > 1:
            for number, alias in enumerate(node.names):
                yield copy.replace(node, names=[alias], col_offset=node.col_offset + number)
        else:
            yield node


def header_of(node: ast.AST) -> list[ast.AST]:
    """The parts of a statement that are not statements."""
    parts: list[ast.AST] = []
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ExceptHandler | ast.match_case):
            parts += header_of(child)
        elif not isinstance(child, ast.stmt):
            parts.append(child)
    return parts


def outline_of(path: str, tree: ast.Module) -> Outline:
    reader = _Reader(path)
    reader.read(tree, Scope(), -1, -1, False)
    return Outline(path, reader.statements, reader.imported)


class _Reader:
    def __init__(self, path: str) -> None:
        self.statements: list[Statement] = []
        self.imported: dict[str, str] = {}
        self._folders = path.split("/")[:-1]
        self._originals: dict[str, str] = {}

    def read(self, parent: ast.AST, scope: Scope, function: int, group: int, dormant: bool) -> None:
        for position, block in enumerate(blocks_of(parent)):
            asleep = dormant or (position == 0 and function < 0 and _is_dormant(parent))
            for node in block:
                number = len(self.statements)
                self.statements.append(self._describe(node, scope, function, group, asleep))
                if isinstance(node, FunctionNode):
                    self.read(node, Scope.of(node, scope, is_method=group >= 0), number, -1, asleep)
                    self._note_any_name(number)
                elif isinstance(node, ast.ClassDef):
                    self.read(node, scope, function, number, asleep)
                elif hasattr(node, "body") or isinstance(node, ast.Match):
                    self.read(node, scope, function, group, asleep)

    def _note_any_name(self, function: int) -> None:
        body = self.statements[function + 1 :]
        if any("*attr" in statement.mentions for statement in body):
            for number, statement in enumerate(body, function + 1):
                if "*import" in statement.mentions:
                    self.statements[number] = statement._replace(mentions=statement.mentions | {"*anyname"})

    def _describe(self, node: ast.stmt, scope: Scope, function: int, group: int, dormant: bool) -> Statement:
        kind: Kind = "other"
        binds: list[str] = []
        tokens: set[str] = set()
        decorators = [dotted(part) or "?" for part in getattr(node, "decorator_list", ())]
        header = header_of(node)
        if isinstance(node, ast.Import | ast.ImportFrom):
            kind, header, binds = "import", [], [self._read_import(node, tokens)]
        elif isinstance(node, FunctionNode):
            kind, binds = "def", [node.name]
            header = [*node.decorator_list, *node.args.defaults, *filter(None, node.args.kw_defaults)]
            decorators += _fixture_traits(node)
            # Only a framework reads annotations.
            if not all(_SELF_CONTAINED.fullmatch(name) for name in decorators if name[0] != "="):
                header += [node.args, *filter(None, [node.returns])]
        elif isinstance(node, ast.ClassDef):
            kind, binds = "class", [node.name]
            decorators += [f"<{dotted(part)}" for part in (*node.bases, *(named.value for named in node.keywords))]
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            header = []
        elif isinstance(node, ast.Expr):
            kind = "effect"
            decorators = [dotted(node.value) or "?"]
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Delete):
            kind = "assign"
            targets = node.targets if isinstance(node, ast.Assign | ast.Delete) else [node.target]
            if changed := [root_of(t) or "?" for t in targets if isinstance(t, ast.Attribute | ast.Subscript)]:
                kind, decorators = "effect", changed
            elif _is_container(getattr(node, "value", None)):
                decorators = ["=container"]
        if function < 0 and kind in ("assign", "effect") and "__all__" in map(dotted, header[:1]):
            kind, header, binds = "assign", [], ["__all__"]
            decorators = [f"={c.value!s}" for c in ast.walk(node) if isinstance(c, ast.Constant)]
        nodes = self._read_expressions(header, scope, tokens, binds)
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            tokens |= {node.target.id} - scope.locals
        if isinstance(node, ast.ClassDef):
            tokens -= {f"!{dotted(base).rpartition('.')[2]}" for base in node.bases}
        place = (node.lineno, node.col_offset, node.end_lineno or node.lineno)
        writes = tuple(writes_of(nodes, scope))
        reads = tuple({part.id for part in nodes if isinstance(part, ast.Name)} & scope.locals - {scope.receiver})
        if isinstance(node, ast.Raise | ast.Assert) or (isinstance(node, ast.Return) and node.value):
            tokens.add("=gives")
        return Statement(
            *place,
            kind,
            function,
            group,
            tuple(binds),
            frozenset(tokens),
            writes,
            reads,
            tuple(decorators),
            dormant,
            first_line(node),
        )

    def _read_import(self, node: ast.Import | ast.ImportFrom, tokens: set[str]) -> str:
        [alias] = node.names
        if isinstance(node, ast.Import):
            parts, level = alias.name.split("."), 0
            bound = alias.asname or parts[0]
            self._originals[bound] = parts[-1] if alias.asname else bound
        else:
            level = node.level
            parts = node.module.split(".") if node.module else self._folders[: len(self._folders) - level + 1][-1:]
            bound = alias.asname or alias.name
            self._originals[bound] = alias.name
            tokens.update((f"{''.join(parts[-1:])}:{alias.name}", f"@{alias.name}"))
        tokens.update(f"@{part}" for part in parts)
        self.imported[bound] = "" if level else parts[0]
        return bound

    def _read_expressions(
        self, header: list[ast.AST], scope: Scope, tokens: set[str], binds: list[str]
    ) -> list[ast.AST]:
        nodes = list(header)
        used_in_place: set[int] = set()
        for node in nodes:
            if isinstance(node, ast.Name):
                if not isinstance(node.ctx, ast.Load):
                    binds.append(node.id)
                elif node.id not in scope.locals:
                    tokens.add(node.id)
                    if node.id in _COMPUTED:
                        tokens.update([_COMPUTED[node.id], "*attr"] if node.id == "vars" else [_COMPUTED[node.id]])
                    if id(node) not in used_in_place:
                        tokens.add(f"!{self._originals.get(node.id, node.id)}")
                continue
            if isinstance(node, ast.Constant):
                _read_text(node.value, tokens, id(node) in used_in_place)
                continue
            if isinstance(node, ast.Attribute):
                used_in_place.add(id(node.value))
                is_own = isinstance(node.value, ast.Name) and node.value.id == scope.receiver
                tokens.add(f"~{node.attr}" if is_own else f".{node.attr}")
                if isinstance(node.value, ast.Name) and self.imported.get(node.value.id) in sys.stdlib_module_names:
                    tokens.update(() if node.value.id in scope.locals else [f"-{node.attr}"])
                if node.attr in _COMPUTED:
                    tokens.add(_COMPUTED[node.attr])
                if id(node) not in used_in_place and root_of(node) in self._originals:
                    tokens.add(f"!{node.attr}")
            elif isinstance(node, ast.Call):
                used_in_place.add(id(node.func))
                if _TAKES_A_NAME.search(dotted(node.func)):
                    used_in_place.update(id(part) for part in node.args if isinstance(part, ast.Constant))
                tokens.add("=calls")
                if dotted(node.func).rpartition(".")[2] in _LOOK_WITHOUT_KEEPING:
                    used_in_place.update(id(part) for one in node.args for part in getattr(one, "elts", [one]))
                if isinstance(node.func, ast.Name):
                    alias = scope.aliases.get(node.func.id) if node.func.id not in scope.parameters else None
                    if node.func.id in scope.functions:
                        tokens.add(node.func.id)
                    elif isinstance(alias, ast.Attribute) and root_of(alias) in self._originals:
                        tokens.add(f".{alias.attr}")
                    elif node.func.id in scope.locals or node.func.id in scope.outer:
                        tokens.add("()")
                    elif node.func.id in ("getattr", "hasattr") and not _is_constant(node.args[1:2]):
                        tokens.add("*attr")
                elif not isinstance(node.func, ast.Attribute):
                    tokens.add("()")
            elif isinstance(node, ast.Subscript):
                used_in_place.add(id(node.value))
            elif isinstance(node, ast.Yield | ast.YieldFrom):
                tokens.add("=gives")
            elif isinstance(node, ast.Compare):
                used_in_place.update(id(part) for part in node.comparators if not isinstance(part, ast.Constant))
            nodes += ast.iter_child_nodes(node)
        return nodes


def _read_text(value: object, tokens: set[str], is_a_name: bool) -> None:
    if isinstance(value, str) and len(value) < _LONGEST_PATH and "\n" not in value:
        if _NAME_PATH.fullmatch(value) and (is_a_name or value[0].isupper() or not value.isidentifier()):
            tokens.update(f".{part}" for part in re.split("[.:]", value))
        tokens.add(f'"{value}')


def _is_constant(nodes: list[ast.expr]) -> bool:
    return bool(nodes) and isinstance(nodes[0], ast.Constant)


def _is_container(value: ast.expr | None) -> bool:
    if isinstance(value, ast.Call):
        return dotted(value).rpartition(".")[2] in (
            "dict",
            "list",
            "set",
            "defaultdict",
            "deque",
            "OrderedDict",
            "Counter",
        )
    return isinstance(value, ast.Dict | ast.List | ast.Set | ast.DictComp | ast.ListComp | ast.SetComp)


def _is_dormant(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test).endswith(("TYPE_CHECKING", "__name__ == '__main__'"))


def _fixture_traits(node: FunctionNode) -> Iterator[str]:
    """`=fixture:NAME` and `=autouse`, listed with the decorators."""
    for decorator in node.decorator_list:
        if dotted(decorator).endswith("fixture"):
            options = {named.arg: named.value for named in getattr(decorator, "keywords", ())}
            yield f"=fixture:{getattr(options.get('name'), 'value', node.name)}"
            if "autouse" in options and getattr(options["autouse"], "value", True):
                yield "=autouse"
