"""Ranks the callers and callees of some functions by personalized PageRank."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from pytest_assertiva.context.index.store import Index

HOPS = 3
_DAMPING = 0.85
_ROUNDS = 20
_WEIGHT_OF_A_GUESS = 0.3


class Neighbour(NamedTuple):
    number: int
    relation: Literal["caller", "callee"]
    hops: int
    is_certain: bool
    """No call on the way to it is a guess."""
    through: int
    score: float = 0.0


def reachable(
    index: Index, start: Collection[int], relation: Literal["caller", "callee"], hops: int
) -> list[Neighbour]:
    edges = index.callers if relation == "caller" else index.callees
    found: dict[int, Neighbour] = {}
    frontier, seen = dict.fromkeys(start, True), set(start)
    for hop in range(1, hops + 1):
        for number, is_sure_so_far in frontier.items():
            for other, is_certain in edges.get(number, {}).items():
                if other not in seen and (other not in found or (is_certain and is_sure_so_far)):
                    found[other] = Neighbour(other, relation, hop, is_certain and is_sure_so_far, number)
        if not (frontier := {number: found[number].is_certain for number in sorted(found.keys() - seen)}):
            break
        seen.update(frontier)
    return list(found.values())


def neighbours(index: Index, start: Collection[int]) -> list[Neighbour]:
    """Those in the product's own code, best first."""
    around = [*reachable(index, start, "callee", HOPS), *reachable(index, start, "caller", HOPS)]
    nearest = {n.number: n for n in sorted(around, key=lambda n: -n.hops) if not index.functions[n.number].is_in_tests}
    links: dict[int, dict[int, float]] = {number: {} for number in (*start, *nearest)}
    for caller in links:
        for callee, is_certain in index.callees.get(caller, {}).items():
            if callee in links and callee != caller:
                links[caller][callee] = links[callee][caller] = 1.0 if is_certain else _WEIGHT_OF_A_GUESS
    totals = {number: sum(weights.values()) for number, weights in links.items()}
    scores = dict.fromkeys(start, 1 / len(start))
    for _ in range(_ROUNDS):
        following = dict.fromkeys(start, (1 - _DAMPING) / len(start))
        for number, score in scores.items():
            for other, weight in links[number].items():
                following[other] = following.get(other, 0.0) + _DAMPING * score * weight / totals[number]
        scores = following
    ranked = (neighbour._replace(score=scores.get(number, 0.0)) for number, neighbour in nearest.items())
    return sorted(ranked, key=lambda neighbour: (-neighbour.score, neighbour.number))
