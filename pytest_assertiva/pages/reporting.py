"""The outcome of a check, as a report."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field

from pytest_assertiva import __version__
from pytest_assertiva.evidence.base import Record
from pytest_assertiva.evidence.report import Finding, Gate, Report
from pytest_assertiva.evidence.sections import Block, Cell, Code, Headline, Image, NextStep, Paragraph, Section, Table
from pytest_assertiva.home import digest
from pytest_assertiva.pages import export
from pytest_assertiva.pages.check import Outcome
from pytest_assertiva.pages.confirm import Confirmed
from pytest_assertiva.pages.explore import Seen
from pytest_assertiva.pages.site import Site
from pytest_assertiva.pages.view import Control
from pytest_assertiva.wording import say

_LINES_AROUND, _LONGEST_LINE = 3, 300


class Replay(Record):
    """How to see one finding again."""

    fingerprint: str
    steps: list[str]
    test_name: str
    test: str = Field(description="A pytest module that uses Playwright, and fails until the bug is fixed.")


class PageReport(Report):
    replays: list[Replay] = Field(default_factory=list)
    steps: int = Field(default=0, description="How many actions were taken, replays included.")
    blocked: list[str] = Field(default_factory=list, description="Requests to other origins.")
    withheld: list[str] = Field(default_factory=list, description="Requests that would have changed data.")

    @property
    def passed(self) -> bool:
        return self.complete and not self.findings

    def explain(self) -> str:
        """The findings with their steps, and what kept the check from being complete."""
        lines = list(self.incomplete)
        for finding, replay in zip(self.findings, self.replays, strict=True):
            lines.append(f"{finding.path}:{finding.line} [{finding.rule}] {finding.message}")
            lines += [f"    {number}. {step}" for number, step in enumerate(replay.steps, 1)]
        return "\n".join(lines)


def page_report(outcome: Outcome, command: str, tests_folder: Path) -> PageReport:
    tab, site = outcome.tab, outcome.tab.site
    sources = site.sources()
    findings = [_finding(found, site, sources, command) for found in outcome.found]
    replays = _replays(outcome, findings, tests_folder)
    incomplete = [*outcome.incomplete, *_gaps(outcome)]
    headline, next_step = _conclusion(outcome, findings, incomplete, command)
    return PageReport(
        version=__version__,
        project=site.folder.name if site.folder else site.url,
        started=datetime.fromtimestamp(outcome.started, UTC).isoformat(timespec="seconds"),
        duration=datetime.now(UTC).timestamp() - outcome.started,
        command=command,
        environment={"browser": outcome.browser},
        complete=not incomplete,
        incomplete=incomplete,
        headline=headline,
        next_step=next_step,
        findings=findings,
        gates=[
            Gate(on="page", failed=True, reason=say("Findings that count against it: {count}.", count=len(findings)))
        ]
        if findings
        else [],
        sections=[
            *map(_shown, outcome.found, replays, strict=False),
            *_criteria(outcome),
            *_controls(outcome),
            *_requests(outcome),
        ],
        replays=replays,
        steps=tab.steps_taken,
        blocked=sorted(tab.network.blocked),
        withheld=sorted(tab.network.withheld),
    )


def _finding(found: Confirmed, site: Site, sources: dict[str, str], command: str) -> Finding:
    path, line = _place(found, site, sources)
    first = max(1, line - _LINES_AROUND)
    code = sources.get(path, "").split("\n")[first - 1 : line + _LINES_AROUND]
    return Finding(
        rule=found.rule.name,
        level="gap",
        path=path,
        line=line,
        message=found.doubt.message.replace(site.origin, "") if site.folder else found.doubt.message,
        fix=found.rule.fix,
        reproduce=command,
        code="\n".join(text[:_LONGEST_LINE].rstrip() for text in code).rstrip(),
        code_line=first,
        fingerprint=digest(found.rule.name, found.doubt.subject)[:16],
    )


def _place(found: Confirmed, site: Site, sources: dict[str, str]) -> tuple[str, int]:
    """The line that threw, or else the first that names the control or the text concerned."""
    now = found.trace[-1]
    for error in now.errors:
        if error.url and error.line:
            return site.place_of(error.url.partition("#")[0].partition("?")[0]), error.line
    for needle in _needles(now.control, found.doubt.expect.at):
        for path, text in sources.items():
            if match := re.search(needle, text):
                return path, text.count("\n", 0, match.start()) + 1
    return site.entry, 1


def _needles(control: Control | None, place: str) -> Iterator[str]:
    """Patterns for the source, the most telling first. A selector starts at the nearest element with an id."""
    by_id = r"\bid=[\"']?{}[\"'\s>]"
    if control and re.fullmatch(r"#\S+", control.at):
        yield by_id.format(re.escape(control.at[1:]))
    if control and control.name:
        yield rf">\s*{re.escape(control.name)}\s*<|[\"']{re.escape(control.name)}[\"']"
    for selector in (place, control.at if control else ""):
        if selector.startswith("#"):
            yield by_id.format(re.escape(selector[1:].split()[0]))


def _replays(outcome: Outcome, findings: list[Finding], tests_folder: Path) -> list[Replay]:
    site = outcome.tab.site
    folder = Path(os.path.relpath(site.folder, tests_folder)).as_posix() if site.folder else None
    replays = []
    for found, finding in zip(outcome.found, findings, strict=True):
        name = f"page_{finding.rule}_{finding.fingerprint[:6]}".replace("-", "_")
        body = export.test_body(found.trace, found.locators, found.doubt.expect)
        replays.append(
            Replay(
                fingerprint=finding.fingerprint,
                steps=[moment.describe() for moment in found.trace],
                test_name=f"test_{name}.py",
                test=export.test_module(name, finding.message, body, site.url, folder),
            )
        )
    return replays


def _shown(found: Confirmed, replay: Replay) -> Section:
    steps = Table(
        columns=[say("Step"), say("Action")], rows=[[str(at), step] for at, step in enumerate(replay.steps, 1)]
    )
    pictures = [Image.of(found.before, say("Before the last step"))] if found.before else []
    pictures.append(Image.of(found.after, say("After the last step")))
    blocks: list[Block] = [steps, *pictures, Code(text=replay.test, path=replay.test_name)]
    return Section(title=found.rule.name, summary=found.doubt.message, tone="bad", blocks=blocks, page_only=True)


def _criteria(outcome: Outcome) -> list[Section]:
    if not outcome.criteria:
        return []
    rows: list[list[str | Cell]] = [
        [title, Cell(text=say("met"), tone="good") if met else Cell(text=say("not met"), tone="bad")]
        for title, met in outcome.criteria.items()
    ]
    met = sum(outcome.criteria.values())
    summary = say("{count} of {total} are met.", count=met, total=len(rows))
    table = Table(columns=[say("Criterion"), say("Result")], rows=rows)
    return [Section(title=say("Criteria"), summary=summary, tone="good" if met == len(rows) else "bad", blocks=[table])]


def _use(outcome: Outcome, seen: Seen) -> Cell:
    if seen.reacted:
        return Cell(text=say("reacted"), tone="good")
    if seen.uses:
        return Cell(text=say("no visible reaction"), tone="neutral")
    if outcome.explorer.leads_away(seen.control):
        return Cell(text=say("leads to another page"), tone="neutral")
    return Cell(text=say("never usable, or avoided") if seen.path is None else say("not used"), tone="unknown")


def _controls(outcome: Outcome) -> list[Section]:
    families = list(outcome.explorer.seen.values())
    rows: list[list[str | Cell]] = [
        [seen.control.title, seen.control.role or seen.control.kind, str(seen.uses), _use(outcome, seen)]
        for seen in families
    ]
    used = sum(seen.uses > 0 for seen in families)
    summary = say(
        "{count} of {total} kinds of control were used, in {steps} steps.",
        count=used,
        total=len(families),
        steps=outcome.tab.steps_taken,
    )
    blocks: list[Block] = [Table(columns=[say("Control"), say("Role"), say("Uses"), say("Result")], rows=rows)]
    if pointer_only := [
        s.control.title
        for s in families
        if s.reacted and not (s.control.native or s.control.focusable) and s.control.kind == "button"
    ]:
        blocks.append(
            Paragraph(
                text=say("The keyboard cannot reach: {controls}.", controls=", ".join(pointer_only[:10])), tone="warn"
            )
        )
    if outcome.dropped:
        blocks.append(
            Paragraph(
                text=say(
                    "Suspicions that did not come back with real input, and were dropped: {count}.",
                    count=outcome.dropped,
                )
            )
        )
    limits = say(
        "Whether the page does what it is meant to, and whether it is accessible. Only contradictions were looked for."
    )
    return [
        Section(title=say("Controls"), summary=summary, tone="good" if used else "unknown", blocks=blocks, folded=True),
        Section(title=say("Not checked"), summary=limits, tone="unknown"),
    ]


def _requests(outcome: Outcome) -> list[Section]:
    network = outcome.tab.network
    groups = [
        (
            say("Blocked"),
            say("Requests to other origins: {count}. `--allow-origin` lets one through.", count=len(network.blocked)),
            network.blocked,
        ),
        (
            say("Held back"),
            say("Requests that would change data: {count}. `--allow-writes` sends them.", count=len(network.withheld)),
            network.withheld,
        ),
        (
            say("Missing"),
            say("Files that the folder does not have: {count}.", count=len(network.missing)),
            network.missing,
        ),
        (
            say("Not followed"),
            say("Other pages: {count}. Check each one by itself.", count=len(outcome.tab.elsewhere)),
            outcome.tab.elsewhere,
        ),
    ]
    return [
        Section(
            title=title,
            summary=summary,
            tone="unknown",
            blocks=[Table(columns=[say("Address")], rows=[[url] for url in sorted(urls)])],
            folded=len(urls) > 3,
        )
        for title, summary, urls in groups
        if urls
    ]


def _gaps(outcome: Outcome) -> list[str]:
    """Why no finding would not mean a pass."""
    gaps = [" ".join([reason, *steps[-6:]]) for reason, steps in outcome.explorer.cut_offs]
    for url in outcome.tab.network.lacks("script")[:1]:
        gaps.append(
            say(
                "The script {url} was blocked, so errors and dead controls were not judged. "
                "Allow it with `--allow-origin`.",
                url=url,
            )
        )
    unused = [seen for seen in outcome.explorer.seen.values() if seen.path is not None and not seen.uses]
    steps = outcome.tab.options.steps
    if unused and steps and outcome.explorer.is_out_of_steps and not outcome.incomplete:
        gaps.append(
            say("Controls left unused after {steps} steps: {count}. Raise `--steps`.", steps=steps, count=len(unused))
        )
    return gaps


def _conclusion(
    outcome: Outcome, findings: list[Finding], incomplete: list[str], command: str
) -> tuple[Headline, NextStep | None]:
    if findings:
        steps = [moment.describe() for moment in outcome.found[0].trace]
        count = len(findings)
        text = (
            say("The page contradicts itself in 1 way.")
            if count == 1
            else say("The page contradicts itself in {count} ways.", count=count)
        )
        if any(finding.rule == "criterion" for finding in findings):
            text = say("The page does not meet its criteria.")
        return Headline(text=text, tone="bad"), NextStep(
            text=" ".join([findings[0].fix, *(say("To see it: {step}", step=step) for step in steps[:1]), *steps[1:]]),
            command=command,
        )
    if incomplete:
        return Headline(text=say("The page could not be checked in full."), tone="unknown"), None
    if not any(seen.uses for seen in outcome.explorer.seen.values()) and not outcome.criteria:
        return Headline(text=say("The page loads without an error, and has no control to use."), tone="neutral"), None
    return Headline(text=say("No contradiction was found."), tone="good"), None
