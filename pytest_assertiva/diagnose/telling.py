"""Puts a diagnosis into words."""

from collections.abc import Mapping

from pytest_assertiva.diagnose.model import Diagnosis, Experiment, Group
from pytest_assertiva.evidence.sections import Block, Code, Command, Headline, NextStep, Paragraph, Section, Table
from pytest_assertiva.selection.failures import words_for
from pytest_assertiva.wording import say

_GROUPS_IN_FULL = 3
_GROUPS_LISTED = 50
_LONGEST_TITLE = 90


def tell(report: Diagnosis, passed: Mapping[str, tuple[Experiment, list[str]]]) -> None:
    groups = report.groups
    shown = groups[:_GROUPS_LISTED]
    sections = [_section(number, group, brief=len(groups) > 1) for number, group in enumerate(shown, 1)]
    for section in sections[_GROUPS_IN_FULL:]:
        section.folded = True
    for test, (experiment, history) in passed.items():
        blocks: list[Block] = [Paragraph(text=line) for line in history]
        sections.append(Section(title=f"`{test}`", summary=_finding(experiment), tone="unknown", blocks=blocks))
    if groups:
        failing = sum(len(group.tests) for group in groups)
        text = say("Failing tests: {tests}. Causes: {causes}.", tests=failing, causes=len(groups))
        report.headline = Headline(text=text, tone="bad")
        report.next_step = NextStep(text=say("Reproduce the first cause."), command=groups[0].reproduce)
        traces: list[Block] = [Code(text=group.first_failure, path=group.test) for group in shown]
        summary = say("In the report, or with --full.")
        sections.append(Section(title=say("First failures"), summary=summary, blocks=traces, folded=True))
    else:
        text = say("No failure was reproduced. Runs: {runs}.", runs=report.runs)
        report.headline = Headline(text=text, tone="unknown" if passed or report.incomplete else "good")
    report.sections = sections


def _section(number: int, group: Group, brief: bool) -> Section:
    summary = group.summary if len(group.summary) <= _LONGEST_TITLE else f"{group.summary[:_LONGEST_TITLE]}..."
    title = say("Cause {number} (tests: {count})", number=number, count=len(group.tests))
    past = say(
        "History: {novelty}. Origin: {origin} (inferred).",
        novelty=words_for(group.novelty),
        origin=words_for(group.origin),
    )
    blocks: list[Block] = [Paragraph(text=_stage(group)), Paragraph(text=_finding(group.experiment))]
    if group.experiment.shared:
        names = ", ".join(f"`{name}`" for name in group.experiment.shared[:3])
        blocks.append(Paragraph(text=say("They share {names} (inferred).", names=names)))
    blocks += [Paragraph(text=past), *(Paragraph(text=line) for line in group.history)]
    blocks.append(Command(text=group.reproduce))
    if group.suspects:
        columns = [say("Suspect line"), say("Failing"), say("Passing"), say("Changed"), say("Code")]
        table = Table(columns=columns, rows=[])
        for one in group.suspects[: 3 if brief else None]:
            changed = say("yes") if one.changed else ""
            table.rows.append(
                [f"`{one.path}:{one.line}`", str(one.failing), str(one.passing), changed, one.code and f"`{one.code}`"]
            )
        blocks.append(table)
    for test, outcome in group.smaller_tests.items():
        blocks.append(
            Paragraph(
                text=say("A smaller test of that code passes: `{test}`", test=test)
                if outcome == "passed"
                else say("A smaller test of that code does not pass either: `{test}`", test=test)
            )
        )
    return Section(title=title, summary=f"`{summary}`", tone="bad", blocks=blocks)


def _stage(group: Group) -> str:
    place = f"{group.path}:{group.line}"
    if group.stage == "fixture" and group.fixture:
        return say("It goes wrong in the fixture `{name}`, at `{place}`.", name=group.fixture, place=place)
    return {
        "collection": say("It goes wrong during collection, at `{place}`.", place=place),
        "fixture": say("It goes wrong in a fixture, at `{place}`.", place=place),
        "step": say("It goes wrong in a step, before a check could fail, at `{place}`.", place=place),
        "assertion": say("It goes wrong at an assertion, at `{place}`.", place=place),
    }[group.stage]


def _finding(experiment: Experiment) -> str:
    counts = {"failures": experiment.failures_alone, "runs": experiment.runs_alone}
    others = ", ".join(f"`{name}`" for name in (*experiment.polluters, *experiment.enablers))
    if experiment.polluters:
        return say("Order-dependent: it passes alone, and fails after {others}.", others=others)
    if experiment.enablers:
        return say("Order-dependent: it fails alone, and passes after {others}.", others=others)
    if experiment.kind == "flaky":
        return {
            "hash-seed": say("Flaky: it failed {failures} of {runs} runs alone. The hash seed decides.", **counts),
            "random-seed": say("Flaky: it failed {failures} of {runs} runs alone. The random seed decides.", **counts),
            "both-seeds": say("Flaky: it failed {failures} of {runs} runs alone. The two seeds decide.", **counts),
            None: say("Flaky: it failed {failures} of {runs} runs alone. Neither seed decides.", **counts),
        }[experiment.depends_on]
    return {
        "fails-alone": say("It fails alone: {failures} of {runs} runs.", **counts),
        "not-reproduced": say(
            "It failed in the suite, but in none of {runs} runs alone. The cause is unknown.", **counts
        ),
        "passes": say("It passed in the suite, and in all {runs} runs alone.", **counts),
    }.get(experiment.kind, say("No experiment was finished. Name the test to have one."))
