"""The inventory as sections of the report."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from pytest_assertiva.delivery.inventory import Gate, Inventory
from pytest_assertiva.delivery.model import RELEASES, Job, Kind, Status
from pytest_assertiva.delivery.verdicts import Open
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.evidence.sections import Block, Cell, Paragraph, Section, Table
from pytest_assertiva.wording import brief, say, some

Row = list[str | Cell]
_MOST_PLACES = 6
_REPORTS = {
    "JUnit XML": r"--junit-?xml|jest-junit|reporters?[= ]junit",
    "coverage": r"--cov\b|--coverage|-coverprofile",
    "SARIF": r"sarif",
    "CTRF": r"ctrf",
}


def _kinds() -> dict[Kind, tuple[str, str]]:
    """Each one's name, and what its success shows."""
    return {
        "tests": (say("Tests"), say("The selected tests pass")),
        "coverage": (say("Coverage"), say("Enough lines ran, if a limit is set")),
        "lint": (say("Lint"), say("Its rules hold; no code is run")),
        "types": (say("Types"), say("The types agree; no code is run")),
        "format": (say("Formatting"), say("Layout only")),
        "schema": (say("Schemas"), say("Schemas or migrations are consistent")),
        "migration": (say("Migrations"), say("They apply to that database")),
        "localization": (say("Localization"), say("The catalogues can be processed")),
        "security": (say("Security"), say("No known pattern or advisory fits")),
        "build": (say("Build"), say("It builds, not that it works")),
        "package": (say("Packaging"), say("A package is made, not that it is whole")),
        "container": (say("Containers"), say("An image builds or starts")),
        "health": (say("Health checks"), say("A service answers")),
        "deploy": (say("Deploy"), say("Nothing: it changes the world")),
        "publish": (say("Publish"), say("Nothing: it changes the world")),
        "unknown": (say("Not recognised"), say("unknown")),
    }


def _status(status: Status, kind: Kind = "tests") -> Cell:
    return {
        "blocking": Cell(text=say("blocking"), tone="neutral" if kind in (*RELEASES, "unknown") else "good"),
        "advisory": Cell(text=say("advisory"), tone="warn"),
        "unknown": Cell(text=say("unknown"), tone="unknown"),
    }[status]


def _strongest(gates: Sequence[Gate]) -> Gate:
    return min(gates, key=lambda gate: ("blocking", "unknown", "advisory").index(gate.command.status))


def _overall(gates: Sequence[Gate], kind: Kind) -> Cell:
    statuses = {_strongest(same).command.status for same in _grouped(gates, lambda gate: gate.command.tool)}
    if {"blocking", "advisory"} <= statuses:
        return Cell(text=say("partly blocking"), tone="warn")
    return _status(_strongest(gates).command.status, kind)


def _grouped(gates: Sequence[Gate], key: Callable[[Gate], object]) -> list[list[Gate]]:
    groups: dict[object, list[Gate]] = {}
    for gate in gates:
        groups.setdefault(key(gate), []).append(gate)
    return list(groups.values())


def unknown_share(inventory: Inventory) -> tuple[int, int]:
    """CI steps with a command that is not recognised, and all CI steps."""
    steps = {(gate.job, gate.step.number) for gate in inventory.in_ci}
    return len({(gate.job, gate.step.number) for gate in inventory.in_ci if gate.command.is_opaque}), len(steps)


def sections_of(inventory: Inventory, gaps: int, questions: list[Open], unselected: list[Test]) -> list[Section]:
    gates = [gate for gate in inventory.gates if gate.command.kind != "setup"]
    unknown, steps = unknown_share(inventory)
    summary = say(
        "CI steps read: {steps}, of which {unknown} are not recognised. Gaps: {gaps}.",
        steps=steps,
        unknown=unknown,
        gaps=gaps,
    )
    blocks: list[Block] = [_gates_by_place(gates)]
    if not inventory.has_ci:
        summary = say("No CI file was found here, so nothing shows that these checks run on every change.")
    sections = [
        Section(
            title=say("Gates and where they run"),
            summary=summary,
            blocks=blocks,
            tone="neutral" if inventory.has_ci else "unknown",
        )
    ]
    if unselected:
        rows: list[Row] = [[f"`{test.id}`", f"`{test.path}:{test.line or 1}`"] for test in unselected]
        table = Table(columns=[say("Test"), say("Place")], rows=rows)
        sections.append(
            Section(
                title=say("Tests that no CI job selects"),
                summary=say("Tests: {count}.", count=len(rows)),
                blocks=[table],
                folded=True,
            )
        )
    unread = sorted({*inventory.problems.items(), *inventory.unresolved})
    if questions or unread:
        told: list[Block] = [Paragraph(text=f"`{place}`: {reason}", tone="unknown") for place, reason in unread]
        told += [
            Paragraph(text=f"{one.question} " + say("That depends on {places}.", places=some(one.depends_on)))
            for one in questions
        ]
        summary = say(
            "Parts not read: {unread}. Questions left open: {questions}.", unread=len(unread), questions=len(questions)
        )
        sections.append(
            Section(
                title=say("Unknown about CI"),
                summary=summary,
                tone="unknown",
                blocks=told,
                folded=not inventory.problems,
            )
        )
    if gates:
        details: list[Block] = [
            Paragraph(text=say("To run a step in a copy of the project: `assertiva audit --run-check ID`.")),
            _steps(gates),
            _jobs(inventory),
            *_templates(inventory),
            _files(inventory),
        ]
        sections.append(Section(title=say("Every gate and job"), blocks=details, folded=True))
    return sections


def _gates_by_place(gates: list[Gate]) -> Table:
    """Pipelines that would make the table too wide share a column. Those with most checks come first."""
    weights = Counter(
        gate.pipeline.path for gate in gates if not gate.pipeline.is_local and gate.command.kind != "unknown"
    )
    own = sorted(path for path, _ in weights.most_common(_MOST_PLACES - (len(weights) > _MOST_PLACES)))

    def column(gate: Gate) -> str:
        if gate.pipeline.is_local:
            return say("Local hooks") if gate.pipeline.provider == "hook" else say("Local tasks")
        return (
            gate.pipeline.path.removeprefix(".github/workflows/")
            if gate.pipeline.path in own
            else say("Other CI files")
        )

    known = [gate for gate in gates if gate.command.kind != "unknown"]
    places = list(
        dict.fromkeys(
            column(gate) for gate in sorted(known, key=lambda g: (not g.pipeline.is_local, g.pipeline.path not in own))
        )
    )
    rows: list[Row] = []
    for kind, (name, _) in _kinds().items():
        if of_kind := [gate for gate in known if gate.command.kind == kind]:
            found = {column(group[0]): _overall(group, kind) for group in _grouped(of_kind, column)}
            tools = list(dict.fromkeys(gate.command.tool for gate in of_kind))
            rows.append([name, some(tools), *(found.get(place, "") for place in places)])
    return Table(columns=[say("Gate"), say("Tools"), *places], rows=rows)


def _steps(gates: list[Gate]) -> Table:
    rows: list[Row] = []
    kinds = _kinds()
    for group in _grouped(
        gates,
        lambda gate: (gate.job, gate.step.number, gate.command.site.place, gate.command.words[:3], gate.command.kind),
    ):
        gate = _strongest(group)
        command = gate.command
        name, shows = kinds[command.kind]
        reports = [report for report, pattern in _REPORTS.items() if re.search(pattern, command.text)]
        pythons = dict.fromkeys(version for other in group for version in other.command.site.pythons)
        notes = [
            f"{shows}." if command.kind != "unknown" else "",
            say("It writes {reports}.", reports=", ".join(reports)) if reports else "",
            say("Its kind is guessed from its name.") if command.guessed else "",
            command.leak.reason if command.leak else "",
            say("Only if `{condition}`.", condition=brief(gate.step.condition)) if gate.step.condition else "",
            say("On Python {versions}.", versions=", ".join(pythons)) if pythons and command.kind == "tests" else "",
            say("Through {tasks}.", tasks=some(command.site.via)) if command.site.via else "",
        ]
        rows.append(
            [
                f"`{gate.id}`",
                name,
                f"`{brief(command.text, 120)}`",
                f"`{command.site.place}`",
                _status(command.status, command.kind),
                " ".join(filter(None, notes)),
            ]
        )
    return Table(
        columns=["ID", say("Gate"), say("Command"), say("Place"), say("Status"), say("What a pass shows")], rows=rows
    )


def _jobs(inventory: Inventory) -> Table:
    rows: list[Row] = [
        [
            f"`{job.name}`",
            f"`{job.place}`",
            ", ".join(pipeline.events),
            str(job.legs) if job.legs else _status("unknown"),
            some(job.needs),
            f"`{brief(job.condition, 200)}`" if job.condition else "",
            " ".join(dict.fromkeys([*job.notes, *_shells(job)])),
        ]
        for pipeline in inventory.pipelines
        if not pipeline.is_local
        for job in pipeline.jobs
    ]
    return Table(
        columns=[
            say("Job"),
            say("Place"),
            say("Events"),
            say("Combinations"),
            say("Waits for"),
            say("Only if"),
            say("Settings"),
        ],
        rows=rows,
    )


def _shells(job: Job) -> Iterator[str]:
    """The least strict one."""
    shells = {(step.shell.errexit, step.shell.pipefail) for step in job.steps if step.script and step.shell.posix}
    for errexit, pipefail in sorted(shells)[:1]:
        options = "-e -o pipefail" if pipefail else "-e"
        yield say("Its shell has `{options}`.", options=options) if errexit else say("Its shell has no `-e`.")


def _templates(inventory: Inventory) -> list[Table]:
    jobs = {job.place: job for pipeline in inventory.pipelines for job in pipeline.hidden}
    rows: list[Row] = [[f"`{job.name}`", f"`{place}`", " ".join(job.notes)] for place, job in jobs.items()]
    return [Table(columns=[say("Hidden job or default"), say("Place"), say("Settings")], rows=rows)] if rows else []


def _files(inventory: Inventory) -> Table:
    rows: list[Row] = []
    for pipeline in (pipeline for pipeline in inventory.pipelines if not pipeline.is_local):
        jobs = Counter(job.place.path for job in pipeline.jobs)
        hidden = Counter(place.path for place in {job.place for job in pipeline.hidden if job.name[0] == "."})
        for path, origin in ({pipeline.path: None} | dict.fromkeys(jobs) | pipeline.parts).items():
            role = say("Brought in at `{place}`.", place=origin) if origin else pipeline.provider
            rows.append([f"`{path}`", role, str(jobs[path]), str(hidden[path] or "")])
    return Table(columns=[say("File"), say("Role"), say("Jobs"), say("Hidden jobs")], rows=rows)
