"""Finds which lines of the mutated files run in the processes that tests start, where the recording cannot see."""

import ast
from collections.abc import Iterable

from pytest_assertiva.mutation import line_teller
from pytest_assertiva.mutation.catalog import Module
from pytest_assertiva.mutation.operators import is_docstring
from pytest_assertiva.mutation.recording import Recording
from pytest_assertiva.mutation.trials import Trial, Worker
from pytest_assertiva.source.python_syntax import parse


def watch_children(worker: Worker, recording: Recording, modules: Iterable[Module]) -> None:
    """One run of those tests, with each statement made to report itself."""
    if tests := recording.starting_processes():
        edits = {module.source.path: _telling(module) for module in modules}
        outcome = worker.run(Trial("cold", tuple(tests), edits, keep_going=True, tells_lines=True))
        if outcome.ending == "passed" or (outcome.ending == "failed" and outcome.is_finished):
            watched = set(tests) - {*outcome.lost, *(failure.test for failure in outcome.failures)}
            recording.add_child_lines(watched, outcome.lines)


class _Teller(ast.NodeTransformer):
    def __init__(self, path: str) -> None:
        self._path = path

    def visit(self, node: ast.AST) -> ast.AST | list[ast.AST]:
        self.generic_visit(node)
        if not isinstance(node, ast.stmt) or _must_come_first(node):
            return node
        return [*ast.parse(f"{line_teller.NAME}({self._path!r}, {node.lineno})").body, node]


def _must_come_first(node: ast.stmt) -> bool:
    return is_docstring(node) or (isinstance(node, ast.ImportFrom) and node.module == "__future__")


def _telling(module: Module) -> bytes:
    tree = parse(module.source.text)
    _Teller(module.source.path).visit(tree)
    start = next((at for at, node in enumerate(tree.body) if not _must_come_first(node)), len(tree.body))
    tree.body[start:start] = ast.parse(line_teller.SOURCE).body
    shebang = module.source.line(1) if module.source.text.startswith("#!") else ""
    return (shebang + ast.unparse(tree)).encode("utf-8", "backslashreplace")
