"""What a Python function starts elsewhere, without ever reading how it ended."""

import ast

from pytest_assertiva.probe.tap_shapes import last_name
from pytest_assertiva.source.python_names import Names, walk
from pytest_assertiva.source.python_syntax import dotted

_SCHEDULING = frozenset({"call_soon", "call_later", "add_done_callback"})
_STARTING = _SCHEDULING | {"submit", "create_task", "ensure_future", "gather", "map"}
_BLIND = frozenset({"wait", "cancel", "done", "len"})


def detached_in(names: Names) -> frozenset[str]:
    starts = [call for call in names.calls if last_name(call) in _STARTING]
    if not starts:
        return frozenset()
    dropped = _dropped(names)
    started = (part for call in starts if _is_unheard(call, dropped, names) for part in call.args)
    return frozenset(last_name(part) for node in started for part in names.feeding(node)) - {""}


def _dropped(names: Names) -> set[ast.AST]:
    """The expressions whose values are thrown away, or only waited for."""
    dropped: set[ast.AST] = set()
    for statement in names.every(ast.Expr):
        value = statement.value.value if isinstance(statement.value, ast.Await) else statement.value
        if last_name(value) in _BLIND and isinstance(value, ast.Call):
            dropped.update(walk(value))
        elif value is statement.value:
            dropped.update((value, getattr(value, "elt", value)))
    dropped.update(part for call in names.calls if last_name(call) == "done" for part in walk(call))
    for name, value in names.values.items():
        uses = (use for use in names.every(ast.Name) if use.id == name and type(use.ctx) is ast.Load)
        if all(use in dropped for use in uses):
            dropped.update((value, getattr(value, "elt", value), *getattr(value, "elts", ())))
    return dropped


def _is_unheard(call: ast.Call, dropped: set[ast.AST], names: Names) -> bool:
    name = last_name(call)
    if name == "gather":
        flags = (keyword.value for keyword in call.keywords if keyword.arg == "return_exceptions")
        is_alone = any(getattr(statement.value, "value", None) is call for statement in names.every(ast.Expr))
        return is_alone and any(isinstance(flag, ast.Constant) and flag.value for flag in flags)
    # A task group raises what its tasks raise.
    if name == "create_task" and dotted(call.func) != "asyncio.create_task" and "loop" not in ast.unparse(call.func):
        return False
    return name in _SCHEDULING or call in dropped
