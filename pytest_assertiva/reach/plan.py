"""What can run in a file, and which of the probes' marks shows that it did."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from pytest_assertiva.source.python_syntax import FunctionNode

Mask = Literal["reached", "entered", "passed_over"]
# A branch: its line, where it leads (below zero, out of a function), and the mask and line that mark it as taken.
Branch = tuple[int, int, Mask, int]

_Loop = ast.For | ast.AsyncFor | ast.While


class Plan(NamedTuple):
    statements: list[int]
    # Marked lines that stand for other statements, such as a definition for its decorators.
    stands_for: dict[int, list[int]]
    branch_count: int
    # Without those that the settings excuse: they count, but are never missed.
    branches: list[Branch]


class Layout:
    """Relates coverage.py's view of a file, by logical lines, to the probes' view, by statements."""

    def __init__(self, tree: ast.Module, first_line: Callable[[int], int]) -> None:
        self.stands_for: dict[int, list[int]] = {}
        self._first_line = first_line
        self._starting_at: dict[int, tuple[ast.AST, _Loop | None]] = {}
        for node, loop in _blocks(tree, None):
            line = _marked_line(node)
            self._starting_at.setdefault(first_line(line), (node, loop))
            lines = [line, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))]
            if (logical := [first_line(line) for line in lines]) != [line]:
                self.stands_for.setdefault(line, logical)

    def branches(self, exits: Mapping[int, Sequence[int]]) -> Iterator[Branch]:
        """`exits` holds, for each line with more than one, the lines that can follow it."""
        for line, targets in exits.items():
            node, loop = self._starting_at.get(line, (None, None))
            marked = _marked_line(node) if node else line
            for target in targets:
                if isinstance(node, FunctionNode) and target == -self._start(node):
                    # The body shares the logical line of the `def`.
                    body = node.body[0].lineno
                    yield line, target, "entered" if body == marked else "reached", body
                elif isinstance(node, ast.If | _Loop | ast.match_case):
                    entry = self._entry(node, line, targets, loop)
                    yield line, target, "entered" if target == entry else "passed_over", marked
                else:
                    yield line, target, "reached", marked

    def _entry(
        self, node: ast.If | _Loop | ast.match_case, line: int, targets: Sequence[int], loop: _Loop | None
    ) -> int | None:
        """Which of the targets follows when the node's block is entered."""
        if self._start(node.body[0]) != line:
            return next((target for target in targets if self._within(target, node.body)), None)
        # The block is on the same line, so the target is wherever the block leads.
        others = [target for target in targets if not self._is_alternative(target, node)]
        if len(others) == 1:
            return others[0]
        match next((part for part in node.body if isinstance(part, _JUMPS)), None):
            case ast.Continue() if loop:
                return self._start(loop)
            case ast.Break() if loop:
                return next((t for t in targets if t != self._start(loop) and not self._within(t, loop.body)), None)
            case ast.Raise():
                handlers = (t for t in targets if isinstance(self._node_at(t), ast.ExceptHandler))
                return next(handlers, min(targets))
            case _:
                return min(targets)

    def _is_alternative(self, target: int, node: ast.If | _Loop | ast.match_case) -> bool:
        if isinstance(node, ast.match_case):
            return isinstance(self._node_at(target), ast.match_case)
        return self._within(target, node.orelse)

    def _node_at(self, line: int) -> ast.AST | None:
        return self._starting_at.get(line, (None, None))[0]

    def _start(self, statement: ast.stmt) -> int:
        return self._first_line(min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ()))))

    def _within(self, line: int, block: Sequence[ast.stmt]) -> bool:
        return bool(block) and self._start(block[0]) <= line <= (block[-1].end_lineno or 0)


_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


def _marked_line(node: ast.AST) -> int:
    return int(getattr(node, "pattern", node).lineno)  # type: ignore[union-attr]


def _blocks(parent: ast.AST, loop: _Loop | None) -> Iterator[tuple[ast.AST, _Loop | None]]:
    """Statements, handlers and cases in source order, each with the loop that a `break` in it would leave."""
    for field in ("body", "handlers", "cases", "orelse", "finalbody"):
        inner = parent if field == "body" and isinstance(parent, _Loop) else loop
        for node in getattr(parent, field, ()):
            yield node, inner
            yield from _blocks(node, inner)
