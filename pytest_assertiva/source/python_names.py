"""What the names in one Python function stand for."""

import ast
import builtins
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from pytest_assertiva.probe.tap_shapes import FUNCTIONS, claim_of, last_name
from pytest_assertiva.source.facts import Place
from pytest_assertiva.source.python_syntax import FunctionNode, dotted

BUILTINS = frozenset(vars(builtins))
_DEPTH_LIMIT = 8
_PLAIN_FIELDS = frozenset(
    {"ctx", "op", "ops", "id", "attr", "arg", "name", "asname", "module", "level", "simple", "conversion", "is_async"}
    | {"type_comment", "kind", "rest", "kwd_attrs", "tag", "lineno", "str", "is_lazy"}
)
_CHILD_FIELDS = {
    kind: tuple(field for field in kind._fields if field not in _PLAIN_FIELDS)
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST)
    if kind not in (ast.Constant, ast.Global, ast.Nonlocal, ast.MatchSingleton)
}
_DECIDED = frozenset({ast.Constant, ast.Name, ast.Call, ast.Attribute})


def end_of(node: ast.expr | ast.stmt) -> Place:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def root_of(node: ast.expr) -> ast.expr:
    """What is left without attributes, subscripts and `await`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Await):
        node = node.value
    return node


def is_literal(node: ast.AST | None) -> bool:
    if type(node) in _DECIDED:
        return type(node) is ast.Constant
    match node:
        case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Set(elts=parts):
            return all(map(is_literal, parts))
        case ast.Dict(keys=keys, values=values):
            return all(map(is_literal, (*keys, *values)))
        case ast.BinOp(left=left, right=right):
            return is_literal(left) and is_literal(right)
        case ast.UnaryOp(operand=operand):
            return is_literal(operand)
    return False


def children(node: ast.AST) -> list[ast.AST]:
    """As `ast.iter_child_nodes`, without operators and contexts, and several times faster."""
    found: list[ast.AST] = []
    for field in _CHILD_FIELDS.get(type(node), ()):
        value = getattr(node, field)
        if type(value) is list:
            found += filter(None, value)
        elif value:
            found.append(value)
    return found


def walk(node: ast.AST) -> list[ast.AST]:
    nodes = [node]
    for part in nodes:
        if type(part) is not ast.Name and type(part) is not ast.Constant:
            nodes += children(part)
    return nodes


def names_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {part.id for node in nodes for part in walk(node) if type(part) is ast.Name}


def mentions_in(nodes: Iterable[ast.AST]) -> set[str]:
    """Of nodes that are already walked."""
    found = set()
    for node in nodes:
        if type(node) is ast.Name:
            found.add(node.id)
        elif type(node) is ast.Attribute:
            found.add(node.attr)
        elif type(node) is ast.Constant:
            if type(node.value) is str and len(node.value) < 200:
                name = node.value.rpartition(".")[2]
                if name.isidentifier():
                    found.add(name)
        elif type(node) is ast.alias:
            found.add(node.name)
    return found


class Names:
    """`constants` are the names to which the module gives a literal, once."""

    def __init__(self, function: FunctionNode, constants: Collection[str] = ()) -> None:
        self.nodes = walk(function)
        self.constants = constants
        self._function = function
        self._by_kind: defaultdict[type, list[Any]] = defaultdict(list)
        for node in self.nodes[1:]:
            self._by_kind[type(node)].append(node)
        self.calls = self.every(ast.Call)
        self.inner: dict[str, ast.AST] = {
            node.name: node for kind in (*FUNCTIONS, ast.ClassDef) for node in self._by_kind[kind]
        }
        stored = [node.id for node in self.every(ast.Name) if type(node.ctx) is not ast.Load]
        stored += [node.arg for node in self.every(ast.arg)]
        stored += [name for node in self.every(ast.Global) for name in node.names * 2]
        self.stores = Counter(stored)
        self.stored_paths: set[str] = set()
        self.stubbed: set[str] = set()  # Names of what mocks are told to return.
        self._assigned: defaultdict[str, list[ast.Assign | ast.AnnAssign]] = defaultdict(list)
        assignments: list[ast.Assign | ast.AnnAssign] = [*self.every(ast.Assign), *self.every(ast.AnnAssign)]
        for node in assignments:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target] if node.value else []:
                if isinstance(target, ast.Name):
                    self._assigned[target.id].append(node)
                else:
                    self.stored_paths.add(dotted(target))
                    if last_name(target) == "return_value" and node.value:
                        self.stubbed.add(dotted(node.value))
        self.stubbed.update(dotted(word.value) for word in self.every(ast.keyword) if word.arg == "return_value")
        self.values: dict[str, ast.expr] = {
            name: nodes[0].value for name, nodes in self._assigned.items() if self.stores[name] == 1 and nodes[0].value
        }

    def every[Node: ast.AST](self, kind: type[Node]) -> list[Node]:
        return self._by_kind[kind]

    def resolve(self, node: ast.expr) -> ast.expr:
        """The expression that a name was given, where only one can be meant."""
        for _ in range(_DEPTH_LIMIT):
            value = type(node) is ast.Name and (self.values.get(node.id) or self._latest(node))
            if not value:
                break
            node = value
        return node

    def _latest(self, name: ast.Name) -> ast.expr | None:
        """Of a name that straight-line code assigns several times."""
        nodes = self._assigned.get(name.id, ())
        if len(nodes) != self.stores[name.id] or self.inner or self.every(ast.Lambda):
            return None
        if any(node.col_offset != self._function.body[0].col_offset for node in nodes):
            return None
        earlier = [node for node in nodes if end_of(node)[0] < name.lineno]
        return max(earlier, key=end_of).value if earlier else None

    def origin(self, node: ast.expr) -> ast.expr:
        """Where the object comes from that an expression looks into."""
        for _ in range(_DEPTH_LIMIT):
            node, before = self.resolve(root_of(node)), node
            if node is before:
                break
        return node

    def feeding(self, node: ast.expr) -> Iterator[ast.AST]:
        """Every part of an expression, and of those that its names were given."""
        pending, seen = [node], set()
        while pending:
            for part in walk(pending.pop()):
                yield part
                if isinstance(part, ast.Name) and part.id in self.values and part.id not in seen:
                    seen.add(part.id)
                    pending.append(self.values[part.id])

    def is_private_mock(self, name: str) -> bool:
        """Whether a name holds a mock that the function made and never handed to other code."""
        made = self.values.get(name)
        if not (isinstance(made, ast.Call) and last_name(made).endswith("Mock")):
            return False
        for node in self.nodes:
            for child in children(node):
                is_use = isinstance(child, ast.expr) and dotted(root_of(child)) == name
                if is_use and isinstance(getattr(child, "ctx", None), ast.Load) and not _only_looks(node, child):
                    return False
        return True

    def is_private_literal(self, name: str) -> bool:
        """Whether a name holds written-out data that only the function's own checks look at."""
        if not is_literal(self.values.get(name)):
            return False
        claims = [*map(claim_of, self.every(ast.Assert)), *map(claim_of, self.calls)]
        sides = (
            side for claim in claims if isinstance(claim, ast.Compare) for side in (claim.left, *claim.comparators)
        )
        looks = {root_of(side) for side in sides}
        return all(use in looks for use in self.every(ast.Name) if use.id == name and type(use.ctx) is ast.Load)


def _only_looks(parent: ast.AST, child: ast.AST) -> bool:
    if isinstance(parent, ast.Call):
        return parent.func is child or last_name(parent).startswith("assert")
    return isinstance(parent, ast.Attribute | ast.Subscript | ast.Compare | ast.Assert)
