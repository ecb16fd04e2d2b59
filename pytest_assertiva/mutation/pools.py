"""Shares runs of the whole suite between mutants that the tests which reach them have let through."""

import ast
import functools
from collections.abc import Iterator, Sequence

from pytest_assertiva.mutation.catalog import Candidate
from pytest_assertiva.mutation.exemptions import last_name
from pytest_assertiva.mutation.judge import Judge, Verdict
from pytest_assertiva.mutation.trials import Worker

_STORES = frozenset({"add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "update"})
_LITERALS = frozenset({"string", "constant"})


def form_pools(judge: Judge, candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """As few as can be, with no two mutants in one that could hide each other."""
    pools: list[dict[ast.stmt, list[Candidate]]] = []
    # Mutants that need a cold start go first, and so share the same few pools.
    for candidate in sorted(candidates, key=lambda c: (not judge.guide.reach(c).at_import, c.edit.start, -c.edit.end)):
        unit = candidate.place.unit
        fitting = [pool for pool in pools if not any(_may_hide(judge, candidate, c) for c in pool.get(unit, ()))]
        if not fitting:
            pools.append({})
            fitting = pools[-1:]
        min(fitting, key=lambda pool: len(pool.get(unit, ()))).setdefault(unit, []).append(candidate)
    return [[candidate for together in pool.values() for candidate in together] for pool in pools]


def _may_hide(judge: Judge, one: Candidate, other: Candidate) -> bool:
    if one.edit.start <= other.edit.end and other.edit.start <= one.edit.end:
        return True
    if {one.mutant.operator, other.mutant.operator} <= _LITERALS:
        return False
    is_tried_in_full = judge.guide.reach(one).is_complete and judge.guide.reach(other).is_complete
    return not is_tried_in_full or _keeps_results(one.place.unit)


@functools.lru_cache(maxsize=256)
def _keeps_results(function: ast.stmt) -> bool:
    nodes = list(ast.walk(function))
    own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)} - {"cls"}
    for node in nodes:
        match node:
            case ast.Global():
                return True
            case ast.FunctionDef() if any("cache" in last_name(decorator) for decorator in node.decorator_list):
                return True
            case ast.Subscript(ctx=ast.Store(), value=holder) | ast.Attribute(ctx=ast.Store(), value=holder):
                if _root_name(holder) not in own:
                    return True
            case ast.Call(func=ast.Attribute(attr=method, value=holder)) if method in _STORES:
                if _root_name(holder) not in own:
                    return True
    return False


def _root_name(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else "self"


def settle(judge: Judge, worker: Worker, pool: list[Candidate]) -> Iterator[tuple[Candidate, Verdict]]:
    while pool:
        trial, outcome = judge.whole_suite(worker, pool)
        if outcome.ending == "passed":
            yield from ((candidate, judge.survivor(worker, candidate)) for candidate in pool)
            return
        if len(pool) == 1:
            yield pool[0], judge.by_whole_suite(worker, pool[0], (trial, outcome))
            return
        failure = outcome.failures[0]
        decided = judge.culprits(worker, pool, failure)
        # One culprit can have hidden another, and a test that uses a kept result often kills its neighbours.
        units = {candidate.place.unit for candidate in decided}
        for neighbour in [c for c in pool if c not in decided and c.place.unit in units]:
            decided |= judge.culprits(worker, [neighbour], failure)
        yield from decided.items()
        if decided:
            pool = [candidate for candidate in pool if candidate not in decided]
        elif judge.controls.vouch_for(worker, trial):
            yield from settle(judge, worker, pool[: len(pool) // 2])
            pool = pool[len(pool) // 2 :]
