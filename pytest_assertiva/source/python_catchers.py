"""What Python's `try` and `with` do to a check that fails inside them."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from pytest_assertiva.probe.tap_shapes import is_tripwire, kind_of_call, last_name
from pytest_assertiva.source.facts import Catcher, Function, Lines
from pytest_assertiva.source.python_names import Names, children, names_in, root_of, walk
from pytest_assertiva.source.python_syntax import dotted

_FAILURE_TYPES = frozenset({"AssertionError", "Exception", "BaseException", "failureException"})
_REMARKS = frozenset(
    {"print", "pprint", "debug", "info", "warning", "warn", "error", "exception", "critical", "log", "print_exc"}
    | {"format_exc", "format", "join", "str", "repr", "len", "type", "sleep", "skip", "xfail", "skipTest", "getLogger"}
)
_TIDYING = re.compile(r"close|rollback|clean_?up|clear|reset|stop|release|cancel|shutdown|unlink|rmtree|tear_?down")
_COLLECTING = frozenset({"append", "add", "extend", "put", "update", "set"})


def lines_of(block: Sequence[ast.stmt]) -> Lines:
    return block[0].lineno, block[-1].end_lineno or block[-1].lineno


def types_in(node: ast.expr | None) -> set[str]:
    if node is None:
        return {"BaseException"}
    return {last_name(part) for part in (node.elts if isinstance(node, ast.Tuple) else [node])}


def is_remark(statement: ast.stmt) -> bool:
    """Whether a statement does nothing that a test could notice."""
    if isinstance(statement, ast.Expr):
        value = statement.value.value if isinstance(statement.value, ast.Await) else statement.value
        return isinstance(value, ast.Constant) or (isinstance(value, ast.Call) and last_name(value) in _REMARKS)
    return isinstance(statement, ast.Pass)


def catchers_of_try(block: ast.Try | ast.TryStar, scope: int, names: Names) -> Iterator[Catcher]:
    lines = lines_of(block.body)
    for handler in block.handlers:
        caught = types_in(handler.type)
        action = _action(block, handler, names)
        errors_only = caught.isdisjoint(_FAILURE_TYPES)
        if not _raises_again(handler):
            yield Catcher(lines, handler.lineno, scope, action, "BaseException" in caught, errors_only)
        elif not errors_only:
            break
    if block.finalbody and isinstance(block.finalbody[-1], ast.Return) and _is_idle(block.finalbody[-1:], names):
        yield Catcher(lines, block.finalbody[-1].lineno, scope, "swallows", everything=True)


def _action(
    block: ast.Try | ast.TryStar, handler: ast.ExceptHandler, names: Names
) -> Literal["swallows", "handles", "reports"]:
    *steps, last = handler.body
    if isinstance(last, ast.Return) and isinstance(last.value, ast.Constant) and _is_idle(steps, names):
        return "reports"
    end = block.end_lineno or block.lineno
    is_last_word = not any(_is_verdict(node) and getattr(node, "lineno", 0) > end for node in names.nodes)
    steps = [step for step in handler.body if not (is_last_word and _tidies(step))]
    if not _is_idle(steps, names):
        return "handles"
    if not _success_is_noticed(block, names):
        return "swallows"
    in_loop = bool(names.every(ast.For)) or bool(names.every(ast.While))
    return "reports" if is_last_word and not in_loop and isinstance(block.body[-1], ast.Return) else "handles"


def _tidies(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and bool(_TIDYING.fullmatch(last_name(statement.value)))


def muffles(function: Function, names: Names) -> bool:
    if names.every(ast.Raise) or function.checks:
        return False
    if function.name in ("__exit__", "__aexit__"):
        keeps = any(names.stored_paths) or any(last_name(call) in _COLLECTING for call in names.calls)
        verdicts = [node.value for node in names.every(ast.Return)]
        return bool(verdicts) and not keeps and all(map(_takes_failures, verdicts))
    given = {parameter.arg for parameter in names.every(ast.arg)}
    handovers: list[ast.expr] = [*names.every(ast.Yield), *(call for call in names.calls if dotted(call.func) in given)]
    hiding = [c.lines for c in function.catchers if c.action in ("swallows", "reports") and not c.errors_only]
    return bool(handovers) and all(any(a <= node.lineno <= b for a, b in hiding) for node in handovers)


def _takes_failures(verdict: ast.expr | None) -> bool:
    match verdict:
        case ast.Constant(value=value):
            return value is True
        case ast.Compare(ops=[ast.Is() | ast.Eq()], comparators=[kind]):
            return last_name(kind) == "AssertionError"
        case ast.Call(func=ast.Name(id="issubclass" | "isinstance"), args=[_, kinds]):
            return not types_in(kinds).isdisjoint(_FAILURE_TYPES)
        case ast.BoolOp(op=ast.And(), values=[*_, last]):
            return _takes_failures(last)
    return False


def catcher_of_with(manager: ast.expr, statement: ast.With | ast.AsyncWith, scope: int, names: Names) -> Catcher | None:
    body = statement.body
    if not isinstance(manager, ast.Call):
        return None
    if kind_of_call(manager) == "raises":
        expected = types_in(manager.args[0] if manager.args else None)
        takes_failures = not expected.isdisjoint(_FAILURE_TYPES)
        return Catcher(lines_of(body), manager.lineno, scope, "handles", True) if takes_failures else None
    if last_name(manager) != "suppress":
        return Catcher(lines_of(body), manager.lineno, scope, "asks", name=last_name(manager))
    caught = {last_name(argument) for argument in manager.args}
    errors_only = caught.isdisjoint(_FAILURE_TYPES)
    is_noticed = _success_is_noticed(ast.copy_location(ast.Try(body, [], [], []), statement), names)
    action: Literal["handles", "swallows"] = "handles" if is_noticed else "swallows"
    return Catcher(lines_of(body), manager.lineno, scope, action, "BaseException" in caught, errors_only)


def _raises_again(handler: ast.ExceptHandler) -> bool:
    last = handler.body[-1]
    return isinstance(last, ast.Raise) and (last.exc is None or dotted(last.exc) == handler.name)


def _is_idle(statements: list[ast.stmt], names: Names) -> bool:
    """Whether a handler leaves no trace that is looked at."""
    for statement in statements:
        match statement:
            case ast.Continue() | ast.Break() | ast.Return(value=None) | ast.Import() | ast.ImportFrom():
                pass
            case ast.Assert(test=ast.Constant(value=True)):
                pass
            case ast.If(body=body, orelse=orelse):
                if not _is_idle([*body, *orelse], names):
                    return False
            case _:
                written = _written_by(statement)
                if not is_remark(statement) and (not written or _is_looked_at(written, names)):
                    return False
    return True


def _written_by(statement: ast.stmt) -> str:
    match statement:
        case ast.Assign(targets=[target]) | ast.AugAssign(target=target):
            return dotted(root_of(target))
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=target, attr=method))) if method in _COLLECTING:
            return dotted(root_of(target))
    return ""


def _is_looked_at(name: str, names: Names) -> bool:
    """Whether anything but a remark reads a variable. One that is not the function's own may be read anywhere."""
    own = any(isinstance(node, ast.Name) and node.id == name and type(node.ctx) is ast.Store for node in names.nodes)
    if not own or any(isinstance(node, ast.Global) and name in node.names for node in names.nodes):
        return True
    for node in names.nodes:
        if not isinstance(node, ast.stmt) or is_remark(node) or _written_by(node) == name:
            continue
        if isinstance(node, ast.If | ast.For) and all(map(is_remark, (*node.body, *node.orelse))):
            continue
        own_parts = (part for part in children(node) if isinstance(part, ast.expr | ast.withitem))
        if name in names_in(own_parts):
            return True
    return False


def _success_is_noticed(block: ast.Try | ast.TryStar, names: Names) -> bool:
    """Whether the test can tell afterwards that the block was cut short, as a retry loop can."""
    parts = [part for statement in (*block.body, *block.orelse) for part in walk(statement)]
    if any(isinstance(part, ast.Return) and part.value for part in parts):
        return True
    if any(_is_verdict(part) for statement in block.orelse for part in walk(statement)):
        return True
    end = block.end_lineno or block.lineno
    if any(isinstance(part, ast.Break | ast.Return) for part in parts):
        loops = (node for node in names.nodes if isinstance(node, ast.While) and node.lineno < block.lineno)
        later = (node for node in names.nodes if getattr(node, "lineno", 0) > end)
        return any((loop.end_lineno or 0) >= end for loop in loops) or any(map(_is_verdict, later))
    first_check = min((part.lineno for part in parts if _is_verdict(part)), default=block.lineno)  # type: ignore[attr-defined]
    after = (part for part in parts if isinstance(part, ast.stmt) and part.lineno > first_check)
    written = {_written_by(statement) for statement in after} - {""}
    later_names = names_in(node for node in names.nodes if isinstance(node, ast.stmt) and node.lineno > end)
    return not written.isdisjoint(later_names)


def _is_verdict(node: ast.AST) -> bool:
    is_call = isinstance(node, ast.Call) and bool(kind_of_call(node))
    return is_call or isinstance(node, ast.Assert | ast.Raise) or is_tripwire(node)
