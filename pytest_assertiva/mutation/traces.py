"""What a function's statements can leave behind for a later test, read from the function alone."""

import ast
import functools
from collections.abc import Iterator

from pytest_assertiva.mutation.exemptions import last_name
from pytest_assertiva.mutation.influence import root_name

_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)


@functools.lru_cache(maxsize=16384)
def may_leave_a_trace(statement: ast.stmt, function: ast.stmt, is_self_lasting: bool) -> bool:
    """Whether a statement, or one that it guards, can change something that outlives the test."""
    nodes = list(ast.walk(function))
    made_here = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    made_here -= {node.arg for node in nodes if isinstance(node, ast.arg)}
    is_method = any(isinstance(node, ast.arg) and node.arg == "self" for node in nodes)
    # A method's variables may hold parts of its object.
    passing = {"self", *made_here} if is_method and not is_self_lasting else set()
    return not all(
        any(root_name(node) in passing for node in touched if not isinstance(node, ast.Constant | ast.Call))
        for touched in _touched(statement, _own_containers(function))
    )


@functools.lru_cache(maxsize=4096)
def _own_containers(function: ast.stmt) -> set[str]:
    """Variables that only ever hold a container which the function makes, and neither stores nor hands over."""
    nodes = list(ast.walk(function))
    made = {
        target
        for node in nodes
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, _DISPLAYS)
        for target in getattr(node, "targets", None) or [getattr(node, "target", None)]
        if isinstance(target, ast.Name)
    }
    own = {target.id for target in made}
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) if node not in made:
                own.discard(name)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                own -= set(names)
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.Expr) and any(_touched(node, own)):
            own -= {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    return own


def _touched(statement: ast.stmt, own: set[str]) -> Iterator[list[ast.expr]]:
    """For each change to anything but one of the function's own containers, the objects that it may be to."""
    for part in ast.walk(statement):
        match part:
            case ast.Subscript(value=ast.Name(id=name)) if name in own:
                pass
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                yield [part]
            case ast.Expr(value=ast.Call() as call) | ast.Expr(value=ast.Await(value=ast.Call() as call)):
                holder = getattr(call.func, "value", None)
                if getattr(holder, "id", None) not in own and last_name(call.func) not in ("warn", "print"):
                    yield [call.func, *call.args[:1]]
