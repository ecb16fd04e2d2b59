"""Python code without what only readers and type checkers see, so that two versions can be compared."""

import ast
from collections.abc import Iterator

from pytest_assertiva.source.python_syntax import FunctionNode, parse
from pytest_assertiva.verify.outline import Outline

_TYPING_CALLS = frozenset({"TypeVar", "ParamSpec", "TypeVarTuple", "NewType"})


def meanings(outline: Outline) -> dict[str, str]:
    """For Python, the code of each function by its dotted name, and the rest under "". Otherwise nothing."""
    if not outline.path.endswith(".py"):
        return {}
    try:
        _Bare().visit(tree := parse(outline.text))
        found: dict[str, str] = {"": ""}
        for name, node in _parts(tree, ""):
            found[name] = found.get(name, "") + ast.dump(node)
    except SyntaxError, ValueError, RecursionError:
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
