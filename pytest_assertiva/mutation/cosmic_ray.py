"""cosmic-ray's operators as a source of mutants for our engine."""

import ast
import copy
import importlib.util
from collections.abc import Iterator
from typing import Any

from pytest_assertiva.errors import Refusal
from pytest_assertiva.extras import install_command
from pytest_assertiva.mutation.catalog import Module, Place, Proposer, walk
from pytest_assertiva.mutation.exemptions import Exemptions
from pytest_assertiva.mutation.operators import Proposal
from pytest_assertiva.mutation.text import Edit, SourceText
from pytest_assertiva.source.python_syntax import Interpolated
from pytest_assertiva.source.texts import shared_start


def require_cosmic_ray() -> None:
    if not importlib.util.find_spec("cosmic_ray"):
        raise Refusal(f"The settings ask for cosmic-ray. Run: {install_command('cosmic-ray')}")


def cosmic_ray_operators() -> Proposer:
    require_cosmic_ray()
    return _proposals


def _proposals(module: Module, exemptions: Exemptions) -> Iterator[tuple[Proposal, ast.AST, Place]]:
    from cosmic_ray.ast import ast_nodes, get_ast
    from cosmic_ray.plugins import get_operator, operator_names

    source = module.source
    kinds = {name.partition("/")[2]: get_operator(name) for name in operator_names()}
    operators = [(name, kind()) for name, kind in kinds.items() if not kind.arguments()]
    places = {node: place for node, _, place in walk(module, exemptions)}
    owners = _innermost_nodes(module)
    for node in ast_nodes(get_ast(source.text)):
        for name, operator in operators:
            for index, _ in enumerate(operator.mutation_positions(node)):
                # The memo keeps the rest of the tree from being copied.
                mutated = operator.mutate(copy.deepcopy(node, {id(node.parent): node.parent}), index)
                edit = _difference(source, node, mutated.get_code() if mutated else "")
                if edit and (owner := owners[edit.start]) in places:
                    yield (name, edit), owner, places[owner]


def _innermost_nodes(module: Module) -> list[ast.AST]:
    """For each character."""
    source = module.source
    owners: list[ast.AST] = [module.tree] * (len(source.text) + 1)
    nodes: list[ast.AST] = [module.tree]
    for node in nodes:
        for decorator in getattr(node, "decorator_list", ()):
            start, end = source.line_start(decorator.lineno), source.span(decorator)[1]
            owners[start:end] = [decorator] * (end - start)
        if isinstance(node, ast.expr | ast.stmt):
            start, end = source.span(node)
            owners[start:end] = [node] * (end - start)
        if not isinstance(node, Interpolated):
            nodes += ast.iter_child_nodes(node)
    return owners


def _difference(source: SourceText, node: Any, after: str) -> Edit | None:
    """An operator rewrites a whole node, with the comments before it. The edit has only the words that changed."""
    before: str = node.get_code()
    first = node.get_first_leaf()
    start = source.line_start(first.line) + first.column - len(first.prefix)
    if before == after or not source.text.startswith(before, start):
        return None
    if node.type == "decorator":
        start += len(first.prefix)
        end = start + len(before[len(first.prefix) :].rstrip())
        return Edit(start, end, source.line_ends(start, end))
    head = shared_start(before, after)
    while head and not before[head - 1].isspace():
        head -= 1
    tail = shared_start(before[head:][::-1], after[head:][::-1])
    while tail and not before[-tail].isspace():
        tail -= 1
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    if missing := old.count("\n") - new.count("\n"):
        # The engine needs every line to stay where it is.
        new = new.rstrip(":") + " \\\n" * missing + new[len(new.rstrip(":")) :]
    return Edit(start + head, start + len(before) - tail, new) if missing >= 0 else None
