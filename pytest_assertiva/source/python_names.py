"""What the names in one Python function stand for."""

import ast
import builtins
from collections import Counter
from collections.abc import Iterable, Iterator

from pytest_assertiva.probe.tap_shapes import FUNCTIONS, last_name
from pytest_assertiva.source.facts import Place

BUILTINS = frozenset(vars(builtins))
_DEPTH_LIMIT = 8


def end_of(node: ast.expr | ast.stmt) -> Place:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def dotted(node: ast.AST) -> str:
    """`a.b.c`, or nothing if the expression is not such a path."""
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value)
        return f"{owner}.{node.attr}" if owner else ""
    return node.id if isinstance(node, ast.Name) else ""


def root_of(node: ast.expr) -> ast.expr:
    """What is left without attributes, subscripts and `await`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Await):
        node = node.value
    return node


def is_literal(node: ast.AST | None) -> bool:
    match node:
        case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Set(elts=parts):
            return all(map(is_literal, parts))
        case ast.Dict(keys=keys, values=values):
            return all(map(is_literal, (*keys, *values)))
        case ast.BinOp(left=left, right=right):
            return is_literal(left) and is_literal(right)
        case ast.UnaryOp(operand=operand):
            return is_literal(operand)
    return isinstance(node, ast.Constant)


def names_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def mentions_in(nodes: Iterable[ast.AST]) -> set[str]:
    """Of nodes that are already walked."""
    found = set()
    for node in nodes:
        if type(node) is ast.Name:
            found.add(node.id)
        elif type(node) is ast.Attribute:
            found.add(node.attr)
        elif type(node) is ast.alias:
            found.add(node.name)
        elif type(node) is ast.Constant and type(node.value) is str and len(node.value) < 200:
            name = node.value.rpartition(".")[2]
            if name.isidentifier():
                found.add(name)
    return found


class Names:
    def __init__(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self.nodes = list(ast.walk(function))
        self.stores: Counter[str] = Counter()
        self.stored_paths: set[str] = set()
        self.inner: dict[str, ast.AST] = {}
        self.calls: list[ast.Call] = []
        values: dict[str, ast.expr] = {}
        for node in self.nodes[1:]:
            if type(node) is ast.Name:
                if type(node.ctx) is not ast.Load:
                    self.stores[node.id] += 1
            elif type(node) is ast.Call:
                self.calls.append(node)
            elif type(node) is ast.arg:
                self.stores[node.arg] += 1
            elif isinstance(node, (*FUNCTIONS, ast.ClassDef)):
                self.inner[node.name] = node
            elif isinstance(node, ast.Global):
                self.stores.update(node.names * 2)
            elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    if isinstance(target, ast.Name):
                        values[target.id] = node.value
                    else:
                        self.stored_paths.add(dotted(target))
        self.values = {name: value for name, value in values.items() if self.stores[name] == 1}

    def resolve(self, node: ast.expr) -> ast.expr:
        """The expression that a name was given, if it is assigned only once."""
        for _ in range(_DEPTH_LIMIT):
            if not (isinstance(node, ast.Name) and node.id in self.values):
                break
            node = self.values[node.id]
        return node

    def origin(self, node: ast.expr) -> ast.expr:
        """Where the object comes from that an expression looks into."""
        for _ in range(_DEPTH_LIMIT):
            node = self.resolve(root_of(node))
        return node

    def feeding(self, node: ast.expr) -> Iterator[ast.AST]:
        """Every part of an expression, and of those that its names were given."""
        pending, seen = [node], set()
        while pending:
            for part in ast.walk(pending.pop()):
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
            for child in ast.iter_child_nodes(node):
                is_use = isinstance(child, ast.expr) and dotted(root_of(child)) == name
                if is_use and isinstance(getattr(child, "ctx", None), ast.Load) and not _only_looks(node, child):
                    return False
        return True


def _only_looks(parent: ast.AST, child: ast.AST) -> bool:
    if isinstance(parent, ast.Call):
        return parent.func is child or last_name(parent).startswith("assert")
    return isinstance(parent, ast.Attribute | ast.Subscript | ast.Compare | ast.Assert)
