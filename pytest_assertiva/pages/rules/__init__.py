"""The rules. Each reads the trace of one visit, and says whether its last step contradicts what came before."""

from collections.abc import Iterator

from pytest_assertiva.pages.rules import access, basics, forms, lists, memory, returns, rows, sums
from pytest_assertiva.pages.rules.base import Doubt, Expect, Rule
from pytest_assertiva.pages.steps import Trace

__all__ = ["RULES", "Doubt", "Expect", "Rule", "doubts_about"]

# When several rules see one bug, the first has the say.
RULES: dict[str, Rule] = {
    rule.name: rule
    for module in (basics, rows, forms, lists, sums, returns, memory, access)
    for rule in vars(module).values()
    if isinstance(rule, Rule)
}


def doubts_about(trace: Trace, rules: list[Rule]) -> Iterator[tuple[Rule, Doubt]]:
    if any(moment.hindered for moment in trace[1:]):
        return
    is_broken = trace[0].hindered or any(moment.errors for moment in trace[:-1])
    for rule in rules:
        if not (rule.needs_all and is_broken and not (rule.name == "throws" and not trace[0].hindered)):
            yield from ((rule, doubt) for doubt in rule.judge(trace))
