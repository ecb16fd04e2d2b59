"""The Test Anything Protocol, which many test commands print. Indented subtests count through their parent."""

import re

from pytest_assertiva.evidence.run import Attempt, Outcome, Test
from pytest_assertiva.formats.imported import make_test

_PLAN = re.compile(r"^1\.\.(\d+)\s*(?:#.*)?$", re.MULTILINE)
_RESULT = re.compile(r"(not )?ok\b *(\d*) *-? *(.*?)(?:\s*(?<!\\)# *(skip|todo)\S*\s*(.*))?", re.IGNORECASE)


def read_tap(output: str) -> list[Test] | None:
    """None for output without a plan. A planned test without a result did not run."""
    plans = _PLAN.findall(output)
    if not plans:
        return None
    results: list[tuple[str, Outcome, list[str]]] = []
    for line in output.split("\n"):
        if line.startswith(("ok", "not ok")) and (found := _RESULT.fullmatch(line.rstrip())):
            has_failed, directive = bool(found[1]), (found[4] or "").lower()
            plain: Outcome = "failed" if has_failed else "skipped" if directive == "skip" else "passed"
            outcome: Outcome = ("xfailed" if has_failed else "xpassed") if directive == "todo" else plain
            results.append((found[3] or str(len(results) + 1), outcome, [found[5] or ""]))
        elif results and results[-1][1] == "failed" and line.startswith(("#", " ")):
            results[-1][2].append(line)
    planned = min(sum(map(int, plans)), len(results) + 10_000)
    results += [(str(number + 1), "not-run", []) for number in range(len(results), planned)]
    attempts = ((name, Attempt(outcome=outcome, failure="\n".join(told) or None)) for name, outcome, told in results)
    return [make_test("", name, [attempt]) for name, attempt in attempts]
