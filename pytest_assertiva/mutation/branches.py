"""Forcing a branch changes nothing where it went that way anyway."""

import ast
import functools

from pytest_assertiva.mutation.catalog import Candidate
from pytest_assertiva.mutation.exemptions import last_name
from pytest_assertiva.mutation.recording import Marks

_QUESTIONS = frozenset(
    {"isinstance", "issubclass", "callable", "hasattr", "len", "type", "startswith", "endswith", "isdigit", "isspace"}
)


def turn_that_changes(candidate: Candidate) -> str:
    """The field of `Marks` that tells where a forced branch would go another way. Empty for any other mutant."""
    node = candidate.node
    if candidate.mutant.operator != "condition" or not isinstance(node, ast.If | ast.While) or not _asks(node.test):
        return ""
    return "passed_over" if "True" in candidate.edit.replacement else "entered"


def takes(marks: Marks, turn: str, line: int) -> bool:
    """`line` is a mask. Where the condition raised, it went neither way."""
    went = marks.entered | marks.passed_over
    return bool(marks.ran & line) and (not turn or bool(getattr(marks, turn) & line) or not went & line)


@functools.lru_cache(maxsize=1024)
def _asks(test: ast.expr) -> bool:
    calls = (part for part in ast.walk(test) if isinstance(part, ast.Call | ast.Await))
    return all(isinstance(call, ast.Call) and last_name(call.func) in _QUESTIONS for call in calls)


def is_harmless(condition: ast.AST) -> bool:
    """Whether leaving it unevaluated cannot be noticed: it runs no other code, and does not raise."""
    match condition:
        case ast.If(test=inner) | ast.While(test=inner) | ast.UnaryOp(op=ast.Not(), operand=inner):
            return is_harmless(inner)
        case ast.BoolOp(values=values):
            return all(map(is_harmless, values))
        case ast.Compare(left=ast.Name(), ops=[ast.Is() | ast.IsNot()], comparators=[ast.Constant()]):
            return True
    return False
