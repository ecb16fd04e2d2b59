"""An imported report as a section of ours."""

from pytest_assertiva.evidence.mutants import MISSED
from pytest_assertiva.evidence.run import RED, Test
from pytest_assertiva.evidence.sections import Block, Cell, Paragraph, Section, Table, Tone
from pytest_assertiva.formats.imported import Entry, Imported
from pytest_assertiva.formats.ties import Tie
from pytest_assertiva.wording import say


def section_for(source: str, found: Imported, tie: Tie, known: list[Test]) -> Section:
    """`known` are the project's own tests. Only a report that is tied to the source can confirm anything."""
    summary, tone = _verdict(found)
    if found.doubts:
        summary = " ".join([summary, *dict.fromkeys(found.doubts)])
    if tone in ("good", "neutral") and (tie.lead or found.doubts):
        tone = "unknown"
    if tie.lead:
        summary += " " + say("This is only a lead.") + f" {tie.lead}"
    blocks = _details(found, tie, known)
    if tie.outside:
        blocks.append(Paragraph(text=say("Files that it names and that are not here: {count}.", count=tie.outside)))
    title = say("Imported from `{path}` ({format})", path=source, format=found.format)
    return Section(title=title, summary=summary, tone=tone, blocks=blocks, folded=True)


def _verdict(found: Imported) -> tuple[str, Tone]:
    counts = found.counts
    if not any(counts.values()) and found.kind != "accessibility":
        return say("It holds no results, so it shows nothing."), "unknown"
    if found.kind == "tests":
        text = say("Imported tests: {passed} passed, {failed} failed, {skipped} skipped.", **counts)
        return text, "bad" if counts["failed"] else "warn" if counts["flaky"] else "good" if counts[
            "passed"
        ] else "unknown"
    if found.kind == "coverage":
        return say("Imported coverage: {lines_covered} of {lines_total} lines ran.", **counts), "neutral"
    if found.kind == "mutation":
        caught, missed = counts["killed"] + counts["timeout"], counts["survived"] + counts["no_coverage"]
        text = say(
            "Imported mutants: {caught} caught, {missed} missed, {other} without a verdict.",
            caught=caught,
            missed=missed,
            other=counts["other"],
        )
        return text, "warn" if missed else "unknown" if counts["other"] else "good"
    if found.kind == "accessibility":
        violated, undecided = counts["violations"], counts.get("incomplete", 0)
        text = say(
            "Accessibility rules: {violated} violated, {undecided} undecided.", violated=violated, undecided=undecided
        )
        return text, "bad" if violated else "unknown"
    if "verified" not in counts:
        return say(
            "Interactions in the contract: {interactions}. A contract does not show that it was verified.", **counts
        ), "unknown"
    text = say("Interactions: {verified} verified, {failed} failed, {pending} pending.", **counts)
    return text, "bad" if counts["failed"] else "warn" if counts["pending"] else "good"


def _details(found: Imported, tie: Tie, known: list[Test]) -> list[Block]:
    if found.kind == "tests":
        return [*_table([say("Test"), say("Result"), say("Details")], _troubled(tie.tests)), *_absent(tie, known)]
    if found.kind == "coverage":
        files = tie.coverage or [lines.as_file(path) for path, lines in found.coverage.items()]
        worst = sorted((file for file in files if file.missing), key=lambda file: -len(file.missing))
        rows: list[list[str | Cell]] = [[f"`{f.path}`", str(len(f.executed)), str(len(f.missing))] for f in worst]
        return _table([say("File"), say("Lines that ran"), say("Lines that never ran")], rows)
    if found.kind == "mutation":
        missed = (mutant for mutant in tie.mutants or found.mutants if mutant.status in MISSED)
        rows = [[f"`{m.path}:{m.line}`", Cell(text=m.status, tone="warn"), m.reason or m.operator] for m in missed]
        return _table([say("Place"), say("Result"), say("Details")], rows)
    rows = [[entry.name, _state(entry), entry.place, entry.detail] for entry in found.entries]
    return _table([say("Name"), say("Result"), say("Place"), say("Details")], rows)


def _troubled(tests: list[Test]) -> list[list[str | Cell]]:
    rows: list[list[str | Cell]] = []
    failed, retried = Cell(text=say("failed"), tone="bad"), Cell(text=say("passed on a retry"), tone="warn")
    troubled = [test for test in tests if test.outcome in RED or test.flaky]
    for test in sorted(troubled, key=lambda test: test.outcome not in RED):
        failure = next((attempt.failure for attempt in reversed(test.attempts) if attempt.failure), "")
        rows.append(
            [f"`{test.id}`", failed if test.outcome in RED else retried, failure.strip().partition("\n")[0][:200]]
        )
    return rows


def _absent(tie: Tie, known: list[Test]) -> list[Block]:
    """Whole files only, since tools spell a test's own name in many ways."""
    if tie.lead:
        return []
    present = {test.path for test in tie.tests}
    suffixes = {path.rpartition(".")[2] for path in present}
    files = sorted({t.path for t in known if t.path not in present and t.path.rpartition(".")[2] in suffixes})
    return _table([say("Test files of which it has no result")], [[f"`{f}`"] for f in files])


def _state(entry: Entry) -> Cell:
    return {
        "passed": Cell(text=say("passed"), tone="good"),
        "failed": Cell(text=say("failed"), tone="bad"),
        "pending": Cell(text=say("pending"), tone="warn"),
        "unknown": Cell(text=say("unknown"), tone="unknown"),
    }[entry.state]


def _table(columns: list[str], rows: list[list[str | Cell]]) -> list[Block]:
    return [Table(columns=columns, rows=rows)] if rows else []
