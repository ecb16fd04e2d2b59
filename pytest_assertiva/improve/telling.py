"""The report of each step. A candidate is never shown as applied."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from pytest_assertiva.evidence.mutants import DETECTED, MISSED
from pytest_assertiva.evidence.report import Gate
from pytest_assertiva.evidence.run import RED
from pytest_assertiva.evidence.sections import (
    Block,
    Cell,
    Command,
    Diff,
    Headline,
    NextStep,
    Paragraph,
    Section,
    Table,
    Tone,
)
from pytest_assertiva.improve.applying import Journal
from pytest_assertiva.improve.outcomes import no_longer_passing
from pytest_assertiva.improve.pillars import mutants_of
from pytest_assertiva.improve.records import Edit, ImproveReport, Measure, Pillar, Qualification, State, Status
from pytest_assertiva.improve.workspace import Workspace
from pytest_assertiva.verify.change import ChangedFile
from pytest_assertiva.wording import brief, say, some
from pytest_assertiva.workspace.secrets import Redactor

Row = list[str | Cell]

_TONES: dict[Status, Tone] = {
    "PASS": "good",
    "FAIL": "bad",
    "BLOCKED": "bad",
    "UNKNOWN": "unknown",
    "NOT RUN": "unknown",
}
_MOST_ROWS = 300
_MOST_DIFF_LINES = 1000


def report_on(state: State, workspace: Workspace, command: str, files: list[ChangedFile]) -> ImproveReport:
    assert state.baseline
    qualified = state.qualification
    measures = {"baseline": state.baseline} | ({"candidate": qualified.measure} if qualified else {})
    report = _from(measures, state, command)
    report.workspace = str(workspace.folder)
    summary = say("Edit the tests there. The project stays as it is.")
    place = Section(title=say("Workspace"), summary=summary, blocks=[Command(text=shlex.quote(report.workspace))])
    if qualified is None:
        report.headline = Headline(text=say("The baseline is measured. There is no candidate yet."), tone="neutral")
        report.next_step = NextStep(
            text=say("Write better tests in the workspace, then qualify them."), command=command
        )
        report.sections = [place, _states(report), *_drafts(state)]
        return report
    report.stage, report.changes = "candidate", qualified.edits
    if qualified.status in ("FAIL", "BLOCKED"):
        report.headline = Headline(text=say("The candidate does not qualify. Nothing was applied."), tone="bad")
        report.next_step = NextStep(text=say("Mend it in the workspace, then qualify it again."), command=command)
        failed = [check for pillar in qualified.pillars for check in pillar.checks if check.status == "FAIL"]
        report.gates = [Gate(on="qualification", failed=True, reason=f"{c.name}: {c.detail}") for c in failed]
    else:
        is_whole = qualified.status == "PASS" and qualified.pillars[2].status == "PASS"
        text = say("The candidate qualifies. It is not applied.")
        doubt = say("The candidate fails no check, but some are not proven. It is not applied.")
        report.headline = Headline(text=text, tone="good") if is_whole else Headline(text=doubt, tone="unknown")
        approval = f"{command} --approve {shlex.join(edit.id for edit in qualified.edits)}"
        report.next_step = NextStep(text=say("Read the changes, and approve those that you want."), command=approval)
    changes = _changes(say("Candidate changes, not applied"), qualified.edits, files, workspace)
    report.sections = [_states(report), *changes, *_judged(qualified), *_drafts(state), place]
    return report


def report_on_applied(
    state: State,
    workspace: Workspace,
    command: str,
    files: list[ChangedFile],
    applied: Measure,
    journal: Journal,
    rest: list[Edit],
) -> ImproveReport:
    qualified = state.qualification
    earlier = {"baseline": state.baseline, "candidate": qualified.measure if qualified else None}
    report = _from({name: m for name, m in earlier.items() if m} | {"applied": applied}, state, command)
    report.stage, report.applied, report.changes = "applied", journal.edits, rest
    report.workspace = str(workspace.folder) if rest else None
    kept = say("The files that were replaced are kept in `{folder}`.", folder=f"{journal.backup}/old")
    if faults := _differences(qualified, applied):
        report.headline = Headline(text=say("Applied, but the project does not do what the candidate did."), tone="bad")
        report.gates = [Gate(on="verification", failed=True, reason=some(faults))]
        report.next_step = NextStep(text=kept)
    else:
        report.headline = Headline(text=say("Applied, and verified in the project."), tone="good")
        report.next_step = NextStep(text=say("Commit the changes."))
    report.sections = [*_changes(say("Applied changes"), journal.edits, files, workspace), _states(report)]
    report.sections[0].blocks.append(Paragraph(text=kept))
    if rest:
        waiting = say("Still only in the workspace: {files}", files=some([edit.id for edit in rest]))
        report.sections.append(Section(title=say("Not applied"), summary=waiting, tone="warn"))
    report.sections += _judged(qualified) if qualified else []
    return report


def _differences(qualified: Qualification | None, applied: Measure) -> list[str]:
    now = {test.id: test.outcome for test in applied.report.tests}
    faults = [name for name, outcome in now.items() if outcome in RED] + [applied.blocked or ""] * bool(applied.blocked)
    if qualified:
        fallen = no_longer_passing(qualified.measure.report.tests, applied.report.tests)
        faults += [test.id for test in fallen if test.id not in faults]
        was, missed = (
            mutants_of(qualified.measure),
            {k: m for k, m in mutants_of(applied).items() if m.status in MISSED},
        )
        faults += [f"{m.path}:{m.line}" for key, m in missed.items() if key in was and was[key].status in DETECTED]
    return faults


def _from(measures: dict[str, Measure], state: State, command: str) -> ImproveReport:
    """Tests, findings and mutants are those of the latest state."""
    latest = [*measures.values()][-1].report
    report = ImproveReport(**{name: getattr(latest, name) for name in type(latest).model_fields})
    report.command, report.drafts = command, state.drafts
    report.figures = {name: _figures(measure) for name, measure in measures.items()}
    if qualified := state.qualification:
        report.qualification, report.pillars, report.protection = (
            qualified.status,
            qualified.pillars,
            qualified.protection,
        )
    return report


def _figures(measure: Measure) -> dict[str, int]:
    report = measure.report
    figures = {
        "tests_passed": sum(test.outcome == "passed" for test in report.tests),
        "assertions": measure.checks.run,
        "false_greens": sum(finding.level == "false-green" for finding in report.findings),
    }
    if report.coverage and report.coverage.files:
        figures["lines_run"] = sum(len(file.executed) for file in report.coverage.files)
    if report.mutation and report.mutation.mutants:
        counts = report.mutation.counts()
        figures |= {
            "mutants_caught": sum(counts[s] for s in DETECTED),
            "mutants_missed": sum(counts[s] for s in MISSED),
        }
    if measure.controls:
        figures["controls_caught"] = sum(result == "caught" for result in measure.controls.values())
    return figures


def _states(report: ImproveReport) -> Section:
    names = {
        "tests_passed": say("Tests that pass"),
        "assertions": say("Assertions that count"),
        "false_greens": say("False greens"),
        "lines_run": say("Lines that ran"),
        "mutants_caught": say("Mutants caught"),
        "mutants_missed": say("Mutants missed"),
        "controls_caught": say("Negative controls caught"),
    }
    absent = {"baseline": say("not measured"), "candidate": say("none yet"), "applied": say("not applied")}

    def cell(stage: str, figure: str) -> str:
        return str(report.figures[stage].get(figure, say("not measured"))) if stage in report.figures else absent[stage]

    known = {figure for figures in report.figures.values() for figure in figures}
    rows: list[Row] = [
        [name, *(cell(stage, figure) for stage in absent)] for figure, name in names.items() if figure in known
    ]
    table = Table(columns=[say("Measure"), say("Baseline"), say("Candidate"), say("Applied")], rows=rows)
    summary = {
        "baseline": say("The details below are the baseline's."),
        "candidate": say("The details below are the candidate's, not the project's."),
        "applied": say("The details below are the project's, with the changes."),
    }[report.stage]
    return Section(title=say("Before and after"), summary=summary, blocks=[table], folded=report.stage == "baseline")


def _changes(title: str, edits: Sequence[Edit], files: list[ChangedFile], workspace: Workspace) -> Iterator[Section]:
    kinds = {"add": say("add"), "modify": say("modify"), "retire": say("retire")}
    rows: list[Row] = [[f"`{edit.id}`", kinds[edit.kind]] for edit in edits[:_MOST_ROWS]]
    lines = [line for file in files for line in file.diff()]
    blocks: list[Block] = [Table(columns=[say("Id"), say("Change")], rows=rows)]
    blocks += [Diff(text=Redactor.of(workspace.root).text("\n".join(lines[:_MOST_DIFF_LINES])))] if lines else []
    yield Section(title=title, summary=some([f"{edit.kind} {edit.id}" for edit in edits]), blocks=blocks, folded=True)
    if others := [edit.id for edit in edits if not edit.is_test]:
        summary = say("These are not tests, and may change what the project does: {files}", files=some(others))
        yield Section(title=say("Edits to non-test code"), summary=summary, tone="warn")


def _judged(qualified: Qualification) -> Iterator[Section]:
    yield from map(_pillar, qualified.pillars)
    mutants = {mutant.id: mutant for mutant in mutants_of(qualified.measure).values()}
    found = qualified.protection
    kinds: list[tuple[list[str], Cell]] = [
        (found.lost, Cell(text=say("lost"), tone="bad")),
        (found.gained, Cell(text=say("gained"), tone="good")),
        (found.missing, Cell(text=say("still missing"), tone="warn")),
    ]
    rows: list[Row] = []
    for name, cell in ((name, cell) for names, cell in kinds for name in names[:_MOST_ROWS]):
        m = mutants.get(name)
        edit = f"`{brief(m.original, 60)}` → `{brief(m.replacement, 60)}`" if m else ""
        rows.append([cell, f"`{m.path}:{m.line}`" if m else f"`{name}`", edit])
    if rows:
        counts = {kind: len(getattr(found, kind)) for kind in ("gained", "lost", "missing")}
        summary = say("Gained {gained}, lost {lost}, still missing {missing}.", **counts)
        table = Table(columns=[say("Protection"), say("Place"), say("Fault")], rows=rows)
        yield Section(title=say("Protection"), summary=summary, blocks=[table], folded=True)


def _pillar(pillar: Pillar) -> Section:
    titles = {
        "execution": say("Execution"),
        "behaviour": say("Behaviour"),
        "fault-sensitivity": say("Fault sensitivity"),
        "delivery": say("Delivery"),
        "stability-and-cost": say("Stability and cost"),
    }
    rows: list[Row] = [[c.name, Cell(text=c.status, tone=_TONES[c.status]), c.detail] for c in pillar.checks]
    unrun = sum(check.status == "NOT RUN" for check in pillar.checks)
    summary = say("PASS. Checks not run: {count}.", count=unrun) if unrun and pillar.status == "PASS" else pillar.status
    blocks: list[Block] = [Table(columns=[say("Check"), say("Result"), say("Detail")], rows=rows)] if rows else []
    return Section(title=titles[pillar.name], summary=summary, tone=_TONES[pillar.status], blocks=blocks, folded=True)


def _drafts(state: State) -> Iterator[Section]:
    mutants = {mutant.id: mutant for mutant in mutants_of(state.baseline).values()} if state.baseline else {}
    words = {
        "killed": Cell(text=say("killed by a draft"), tone="good"),
        "possibly-equivalent": Cell(text=say("possibly equivalent: no input was found"), tone="unknown"),
        "outside-effects": Cell(text=say("not searched: the code acts outside its process"), tone="unknown"),
        "not-searched": Cell(text=say("not searched: no call that reaches it could be built"), tone="unknown"),
        "not-verified": Cell(text=say("an input was found, and its draft did not hold"), tone="warn"),
    }
    rows: list[Row] = [
        [
            f"`{m.path}:{m.line}`" if (m := mutants.get(d.mutant)) else d.mutant,
            words[d.result],
            f"`{d.test}`" if d.test else "",
        ]
        for d in state.drafts[:_MOST_ROWS]
    ]
    if rows:
        counts = Counter(draft.result for draft in state.drafts)
        summary = say(
            "They kill {killed} of {total} survivors. Possibly equivalent: {equivalent}. "
            "A draft records what the code does, not what it should do.",
            killed=counts["killed"],
            total=counts.total(),
            equivalent=counts["possibly-equivalent"],
        )
        table = Table(columns=[say("Survivor"), say("Result"), say("Test")], rows=rows)
        yield Section(title=say("Drafts"), summary=summary, blocks=[table], folded=True)
