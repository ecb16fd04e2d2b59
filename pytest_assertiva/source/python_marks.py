"""The pytest marks and unittest skips that are written in Python code."""

import ast
from collections.abc import Iterable, Iterator

from pytest_assertiva.probe.inventory import WAIVER_MARKER, labels_of
from pytest_assertiva.probe.tap_shapes import last_name
from pytest_assertiva.source.facts import WaiverComment
from pytest_assertiva.source.python_syntax import dotted

SWITCHES = frozenset({"skip", "xfail", "expectedFailure"})


def marks_in(block: list[ast.stmt]) -> list[ast.expr]:
    """What a module or class assigns to `pytestmark`."""
    assignments = (statement for statement in block if isinstance(statement, ast.Assign))
    values = (statement.value for statement in assignments if dotted(statement.targets[0]) == "pytestmark")
    return [mark for value in values for mark in getattr(value, "elts", [value])]


def markers_of(decorators: Iterable[ast.expr]) -> tuple[str, ...]:
    labels: set[str] = set()
    for mark in decorators:
        name = last_name(mark)
        if name in SWITCHES or dotted(getattr(mark, "func", mark)).endswith(f"mark.{name}"):
            labels.update(labels_of(name, _literals(getattr(mark, "args", ()))))
    return tuple(sorted(labels))


def waivers_of(decorators: Iterable[ast.expr], line: int) -> Iterator[WaiverComment]:
    for mark in decorators:
        if isinstance(mark, ast.Call) and last_name(mark) == WAIVER_MARKER:
            rules = _literals([*mark.args, *(word.value for word in mark.keywords if word.arg == "rule")])
            for reason in _literals(word.value for word in mark.keywords if word.arg == "reason"):
                if str(reason).strip():
                    yield WaiverComment(line, tuple(map(str, rules)), str(reason))


def _literals(values: Iterable[ast.expr]) -> list[object]:
    parts = (part for value in values for part in getattr(value, "elts", [value]))
    return [part.value for part in parts if isinstance(part, ast.Constant) and part.value is not None]
