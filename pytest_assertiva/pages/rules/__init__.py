"""The rules. Each reads the trace of one visit, and says whether its last step contradicts what came before."""

from collections.abc import Iterator

from pytest_assertiva.pages.rules import (
    access,
    basics,
    counts,
    edits,
    forms,
    lists,
    memory,
    order,
    repeats,
    returns,
    rows,
    silence,
    sums,
)
from pytest_assertiva.pages.rules.base import Doubt, Expect, Rule
from pytest_assertiva.pages.steps import Trace

__all__ = ["RULES", "Doubt", "Expect", "Rule", "doubts_about"]

# When several rules see one bug, the first has the say.
RULES: dict[str, Rule] = {
    rule.name: rule
    for module in (basics, rows, silence, forms, edits, order, lists, counts, sums, returns, repeats, memory, access)
    for rule in vars(module).values()
    if isinstance(rule, Rule)
}


def doubts_about(trace: Trace, rules: list[Rule]) -> Iterator[tuple[Rule, Doubt]]:
    if any(moment.hindered for moment in trace[1:]):
        return
    has_thrown = any(moment.errors for moment in trace)
    for rule in rules:
        # What follows from an error is that error's doing, and so is what follows from a request that we held back.
        if not (rule.needs_all and (trace[0].hindered or (has_thrown and rule is not basics.throws))):
            yield from ((rule, doubt) for doubt in rule.judge(trace))
