"""Says in a report what a selection ran, what it left out, and what that proves."""

import shlex
from collections import Counter
from collections.abc import Sequence

from pytest_assertiva.evidence.report import Report
from pytest_assertiva.evidence.run import RED, Run
from pytest_assertiva.evidence.sections import Block, NextStep, Paragraph, Section, Table, Tone
from pytest_assertiva.evidence.subset import Subset
from pytest_assertiva.wording import say

_REASONS_SHOWN = 4
_ROWS_ON_THE_PAGE = 2000


def account_for(subset: Subset, run: Run, report: Report, rerun: Sequence[str], whole: Sequence[str]) -> None:
    """`rerun` is the command for one test, without the test. `whole` runs the full suite."""
    report.selection = subset
    chosen = [test for test in subset.tests if test.chosen]
    left_out = len(subset.tests) - len(chosen)
    failed = [test.id for test in report.tests if test.outcome in RED]
    counts = {"chosen": len(chosen), "total": len(subset.tests), "reference": subset.reference, "left": left_out}
    # Other runners choose files or whole components, whose tests are not counted.
    by_parts = any("::" not in test.id for test in subset.tests)
    if left_out and not chosen:
        for reasons_open in (run.incomplete, report.incomplete):
            reasons_open[:] = [why for why in reasons_open if not why.startswith("No test ran.")]
        report.complete = not report.incomplete
        summary = (
            say("The change since `{reference}` affects no component. No test ran.", **counts)
            if by_parts
            else say("None of the {total} tests is affected by the change since `{reference}`. None ran.", **counts)
        )
    elif by_parts and left_out:
        summary = say(
            "Some tests were chosen for the change since `{reference}`. The result says nothing of the others.",
            **counts,
        )
    elif by_parts:
        summary = say("Every component was chosen for the change since `{reference}`.", **counts)
    elif not left_out:
        summary = say("All {total} tests were chosen for the change since `{reference}`.", **counts)
    else:
        summary = say(
            "{chosen} of {total} tests were chosen for the change since `{reference}`. "
            "The result says nothing of the other {left}.",
            **counts,
        )
    reasons = Counter(test.reason for test in chosen).most_common()
    blocks: list[Block] = [Paragraph(text=note, tone="warn") for note in subset.notes]
    blocks += [
        Paragraph(text=say("{count} chosen: {reason}", count=n, reason=why)) for why, n in reasons[:_REASONS_SHOWN]
    ]
    if rest := sum(count for _, count in reasons[_REASONS_SHOWN:]):
        blocks.append(Paragraph(text=say("{count} chosen for other reasons, which the report lists.", count=rest)))
    listed = sorted(subset.tests, key=lambda test: not test.chosen)[:_ROWS_ON_THE_PAGE]
    table = Table(
        columns=[say("Test"), say("Chosen"), say("Why")],
        rows=[[f"`{test.id}`", say("yes") if test.chosen else say("no"), test.reason] for test in listed],
    )
    tone: Tone = "unknown" if left_out else "neutral"
    report.sections[:0] = [Section(title=say("Selection"), summary=summary, tone=tone, blocks=blocks)]
    if listed:
        extent = say("The first {count}; `selection` in the JSON has all.", count=len(listed))
        shown = extent if len(listed) < len(subset.tests) else say("Listed in the report.")
        report.sections.append(
            Section(title=say("Why each test was or was not chosen"), summary=shown, blocks=[table], folded=True)
        )
    if failed:
        text = say(
            "Mend the first failure with its reproducer. Then run the affected tests again, then the full suite."
        )
        report.next_step = NextStep(text=text, command=shlex.join([*rerun, failed[0]]))
    elif left_out:
        report.next_step = NextStep(text=say("Run the full suite before you merge."), command=shlex.join(whole))
