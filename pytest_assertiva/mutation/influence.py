"""Where a statement's result can go once it is kept, read from the names in its file."""

import ast
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pytest_assertiva.mutation.catalog import Definition, Module
from pytest_assertiva.mutation.exemptions import last_name
from pytest_assertiva.source.python_syntax import FunctionNode

_STORES = frozenset({"add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "update"})
_CALLS_TO_A_KEEPER = 2
_PLAIN_DECORATORS = ("property", "setter", "classmethod", "staticmethod", "overload", "abstractmethod")


@dataclass(frozen=True, slots=True)
class Influence:
    path: str
    names: frozenset[str]
    """What may hold another value."""
    statements: tuple[ast.stmt, ...]
    """Those that use one of them."""
    reads: frozenset[str]
    """The names that the statement itself uses."""
    members: frozenset[str]
    """Those of `names` that belong to a class, so that other files write them after a dot."""

    def meets(self, other: Influence) -> bool:
        shared = self.names & (other.names | other.reads) | other.names & self.reads
        if shared and self.path == other.path and shared <= self.members | other.members:
            return not set(self.statements).isdisjoint(other.statements)
        return bool(shared)


class Flow:
    def __init__(self, module: Module, ran_at_import: int) -> None:
        self._path = module.source.path
        self._ran_at_import = ran_at_import
        self._mentions: dict[str, list[ast.stmt]] = defaultdict(list)
        self._classes: dict[ast.stmt, str] = {}
        self._influences: dict[tuple[ast.stmt, bool], Influence] = {}
        self._heirs: dict[str, set[str]] = defaultdict(set)
        statements = list(module.tree.body)
        for statement in statements:
            if isinstance(statement, ast.ClassDef):
                bases = {name for base in statement.bases for name in _names_used(base)}
                self._heirs[statement.name].add(statement.name)
                for heirs in self._heirs.values():
                    heirs |= {statement.name} if heirs & bases else set()
                statements += statement.body
                self._classes |= dict.fromkeys(statement.body, statement.name)
            for name in set(_names_used(statement)):
                self._mentions[name].append(statement)

    def influence(self, unit: ast.stmt, at_import: bool) -> Influence:
        if (unit, at_import) not in self._influences:
            carriers = [unit] if at_import else list(self._keepers_above(unit))
            followed: set[tuple[str, str | None]] = set()
            users = dict.fromkeys(carriers)
            for carrier in carriers:
                for name in self._names_set_by(carrier):
                    is_global = name in self._heirs or (
                        isinstance(carrier, FunctionNode) and name in _globals_in(carrier)
                    )
                    owner = None if is_global else self._classes.get(carrier)
                    if (name, owner) not in followed:
                        followed.add((name, owner))
                        new = [user for user in self._users_of(name, owner) if user not in users]
                        users |= dict.fromkeys(new)
                        carriers += (user for user in new if _reads(user, name) and self._carries(user))
            names = frozenset(name for name, _ in followed)
            members = frozenset(name for name in names if (name, None) not in followed)
            reads = frozenset(_names_used(unit))
            self._influences[unit, at_import] = Influence(self._path, names, tuple(users), reads, members)
        return self._influences[unit, at_import]

    def _users_of(self, name: str, owner: str | None) -> Iterator[ast.stmt]:
        """In a class that shares no heir with the owner, `self.name` is another attribute."""
        for user in self._mentions.get(name, ()):
            is_kin = owner is None or bool(self._heirs[owner] & self._heirs.get(self._classes.get(user, ""), set()))
            if is_kin or name in _attributes_of_others(user):
                yield user

    def _keepers_above(self, unit: ast.stmt) -> Iterator[ast.stmt]:
        callers = [unit]
        for _ in range(1 + _CALLS_TO_A_KEEPER):
            yield from (caller for caller in callers if keeps_results(caller))
            named = (caller.name for caller in callers if isinstance(caller, FunctionNode))
            callers = [user for name in named if not name.startswith("__") for user in self._mentions.get(name, ())]

    def _carries(self, statement: ast.stmt) -> bool:
        """Whether it hands on, at import, what it was given."""
        if not isinstance(statement, FunctionNode):
            return True
        is_wrapped = any(last_name(decorator) not in _PLAIN_DECORATORS for decorator in statement.decorator_list)
        return is_wrapped or bool(lines_of_statements(statement.body) & self._ran_at_import)

    def _names_set_by(self, statement: ast.stmt) -> set[str]:
        if not isinstance(statement, Definition):
            stored = (node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store))
            called = [statement.value] if isinstance(statement, ast.Expr) else []
            names = {getattr(node, "id", None) or getattr(node, "attr", "") for node in stored}
            return (names | set(_shared_stores(statement)) | {n for c in called for n in _names_used(c)}) - {""}
        names = {statement.name, *(_shared_stores(statement) if isinstance(statement, FunctionNode) else ())}
        if statement.name in ("__init__", "__new__", "__post_init__"):
            attributes = (node for node in ast.walk(statement) if isinstance(node, ast.Attribute))
            names = {self._classes.get(statement, ""), *(a.attr for a in attributes if isinstance(a.ctx, ast.Store))}
        return names


@functools.lru_cache(maxsize=4096)
def keeps_results(statement: ast.stmt) -> bool:
    if not isinstance(statement, FunctionNode):
        return False
    is_cached = any("cache" in last_name(decorator) for decorator in statement.decorator_list)
    return is_cached or next(_shared_stores(statement), None) is not None


def _reads(statement: ast.stmt, name: str) -> bool:
    """False where it only gives the name a value of its own."""
    match statement:
        case ast.Assign(targets=[ast.Name()], value=value) | ast.AnnAssign(target=ast.Name(), value=value):
            return value is not None and name in _names_used(value)
    return True


@functools.lru_cache(maxsize=4096)
def _attributes_of_others(statement: ast.stmt) -> set[str]:
    attributes = (node for node in ast.walk(statement) if isinstance(node, ast.Attribute))
    return {node.attr for node in attributes if getattr(node.value, "id", None) not in ("self", "cls")}


def _globals_in(function: FunctionNode) -> set[str]:
    """What it may change that is not its class's."""
    bare = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    return bare & set(_shared_stores(function))


def _shared_stores(statement: ast.stmt) -> Iterator[str]:
    """The names of what it changes that outlives a call."""
    nodes = list(ast.walk(statement))
    own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)} - {"cls"}
    for node in nodes:
        match node:
            case ast.Global(names=names):
                yield from names
            case ast.Subscript(ctx=ast.Store(), value=holder) | ast.Attribute(ctx=ast.Store(), value=holder):
                if root_name(holder) not in own:
                    yield getattr(node, "attr", None) or last_name(holder)
            case ast.Call(args=[ast.Name(id="self"), *_], func=ast.Attribute(value=ast.Name(id=base))) if base[
                0
            ].isupper():
                pass  # A base class's method.
            case ast.Call(func=ast.Attribute(attr=method, value=holder)) if method in _STORES:
                if root_name(holder) not in own:
                    yield last_name(holder)


def root_name(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else "self"


def _names_used(statement: ast.AST) -> Iterator[str]:
    """Without those in a function's signature types, and those in a class's body."""
    pending = [statement]
    if isinstance(statement, ast.ClassDef):
        pending = [*statement.bases, *statement.keywords, *statement.decorator_list]
    for part in pending:
        if name := getattr(part, "id", None) or getattr(part, "attr", ""):
            yield name
        if not isinstance(part, ast.arg):
            pending += (child for child in ast.iter_child_nodes(part) if child is not getattr(part, "returns", None))


def lines_of_statements(statements: Iterable[ast.stmt]) -> int:
    mask = 0
    for statement in statements:
        mask |= (2 << (statement.end_lineno or statement.lineno)) - (1 << statement.lineno)
    return mask
