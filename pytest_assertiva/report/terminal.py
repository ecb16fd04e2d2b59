"""The summary at the end of a run. It fits one screen; the page has the rest."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pytest_assertiva.evidence.mutants import MISSED, Mutant, Mutation
from pytest_assertiva.evidence.report import LEVELS, Finding, Level, Report
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.report.diffs import small_diff
from pytest_assertiva.report.text import clip, counted, printable, wrap

Line = tuple[str, str]

SCREEN_LINES = 40
MOST_NOTES = 3
NARROWEST = 40
LEVEL_WORDS: dict[Level, tuple[str, str]] = {
    "false-green": ("false green", "bad"),
    "weak": ("weak test", "warn"),
    "gap": ("gap", "warn"),
    "note": ("note", "dim"),
}


@dataclass
class Listing:
    """Entries that share the screen's spare lines. Each is rendered, in full or briefly, only if it may fit."""

    noun: str
    entries: Sequence[Callable[[bool], list[Line]]]

    def lines(self, room: int) -> list[Line]:
        for brief in (False, True):
            blocks = [entry(brief) for entry in self.entries[: room + 1]]
            if sum(map(len, blocks)) <= room:
                return [line for block in blocks for line in block]
        while blocks and sum(map(len, blocks)) >= room:
            blocks.pop()
        rest = counted(len(self.entries) - len(blocks), f"more {self.noun}")
        return [*(line for block in blocks for line in block), (f"  ... {rest} in audit.html", "dim")]


def summary_lines(report: Report, directory: Path, width: int) -> list[Line]:
    """Pairs of text and tone: "", "heading", "bad", "warn", "good" or "dim".

    Places and the report's path are never cut, so that they can be clicked; other lines fit `width`.
    """
    width = max(width, NARROWEST)
    parts: list[Line | Listing] = [
        *_incomplete(report, width),
        *_tests(report, width),
        *_findings(report, width),
        *_coverage(report, width),
        *_mutation(report, width),
        *_proofs(report, width),
        *_gates(report, width),
        (printable(f"Report: {directory / 'audit.html'}"), "heading"),
    ]
    listings = {index: part for index, part in enumerate(parts) if isinstance(part, Listing)}
    room = SCREEN_LINES - len(parts) + len(listings)
    rendered: dict[int, list[Line]] = {}
    # Short listings go first and leave what they do not need to the long ones.
    for index in sorted(listings, key=lambda index: len(listings[index].lines(SCREEN_LINES))):
        rendered[index] = listings[index].lines(max(1, room // (len(listings) - len(rendered))))
        room -= len(rendered[index])
    return [
        line for index, part in enumerate(parts) for line in (rendered[index] if isinstance(part, Listing) else [part])
    ]


def _paragraph(text: str, tone: str, width: int, indent: str = "") -> list[Line]:
    return [(line, tone) for line in wrap(text, width, indent)]


def _notes(notes: list[str], tone: str, width: int) -> list[Line]:
    lines = [(line, tone) for note in notes[:MOST_NOTES] for line in wrap(note, width, "  ", limit=2)]
    if len(notes) > MOST_NOTES:
        lines.append((f"  ... {len(notes) - MOST_NOTES:,} more in audit.html", "dim"))
    return lines


def _placed(path: str, line: int | None, text: str, width: int) -> str:
    place = printable(f"  {path}:{line}" if line else f"  {path}")
    room = width - len(place) - 2
    return f"{place}  {clip(text, room)}" if room > 8 else place


def _short_name(test_id: str) -> str:
    return test_id.partition("::")[2] or test_id


def _incomplete(report: Report, width: int) -> list[Line]:
    if report.complete and not report.incomplete:
        return []
    return [("This report is incomplete.", "bad"), *_notes(report.incomplete, "bad", width)]


def _tests(report: Report, width: int) -> list[Line]:
    imports = [
        f"{item.path} ({item.format}): " + ", ".join(f"{count:,} {name}" for name, count in item.counts.items())
        for item in report.imports
    ]
    lines = [("Imported, not run here:", "heading"), *_notes(imports, "", width)] if imports else []
    if not report.tests:
        return [*_paragraph("No test was recorded, so nothing is proven.", "warn", width), *lines]
    outcomes = Counter(test.outcome for test in report.tests)
    counts = [f"{count:,} {outcome.replace('-', ' ')}" for outcome, count in outcomes.most_common()]
    text = f"Tests: {', '.join(counts)}."
    if flaky := sum(test.flaky for test in report.tests):
        text += f" {flaky:,} passed only on a retry."
    if unobserved := sum(test.outcome == "passed" and not _observed(test) for test in report.tests):
        text += f" Checks were not recorded in {counted(unobserved, 'passing test')}."
    if not outcomes["passed"]:
        text += " No test passed, so nothing is proven."
    doubtful = flaky or unobserved or outcomes["not-run"] or not outcomes["passed"]
    tone = "bad" if outcomes["failed"] or outcomes["error"] else "warn" if doubtful else ""
    return [*_paragraph(text, tone, width), *lines]


def _observed(test: Test) -> bool:
    return any(attempt.observed for attempt in test.attempts)


def _findings(report: Report, width: int) -> list[Line | Listing]:
    new = [finding for finding in report.findings if finding.waived is None and not finding.known]
    new.sort(key=lambda finding: (LEVELS.index(finding.level), finding.path, finding.line))
    waived = sum(finding.waived is not None for finding in report.findings)
    known = len(report.findings) - len(new) - waived
    aside = [f"{count:,} {label}" for count, label in ((waived, "waived"), (known, "in the baseline")) if count]
    suffix = f" (not listed: {', '.join(aside)})" if aside else ""
    if new:
        levels = Counter(finding.level for finding in new)
        counts = ", ".join(counted(count, LEVEL_WORDS[level][0]) for level, count in levels.items())
        listing = Listing("finding", [partial(_finding, finding, width) for finding in new])
        return [*_paragraph(f"Findings: {counts}{suffix}", "heading", width), listing]
    if aside:
        return [*_paragraph(f"Findings: none new{suffix}", "", width)]
    checked = sum(test.outcome == "passed" and _observed(test) for test in report.tests)
    if not checked:
        return []
    tone = "good" if report.complete and not report.incomplete else ""
    return [*_paragraph(f"No false green found in {counted(checked, 'passing test')}.", tone, width)]


def _finding(finding: Finding, width: int, brief: bool) -> list[Line]:
    label, tone = LEVEL_WORDS[finding.level]
    if finding.provenance != "observed":
        label += f", {finding.provenance}"
    if brief:
        return [(_placed(finding.path, finding.line, f"{label}: {finding.message}", width), tone)]
    title = f"{label} [{finding.rule}] {_short_name(finding.test or '')}".rstrip()
    return [(_placed(finding.path, finding.line, title, width), tone), *_paragraph(finding.message, "", width, "    ")]


def _coverage(report: Report, width: int) -> list[Line]:
    if report.coverage is None:
        return [("Coverage: not measured.", "dim")]
    files = report.coverage.files
    executed = sum(len(file.executed) for file in files)
    statements = executed + sum(len(file.missing) for file in files)
    branches = sum(file.branches for file in files)
    taken = branches - sum(file.branches_missed for file in files)
    parts = [f"{executed:,} of {counted(statements, 'line')} ran" if statements else "no source line was measured"]
    if branches:
        parts.append(f"{taken:,} of {counted(branches, 'branch', 'branches')}")
    if report.coverage.unmeasured:
        parts.append(f"{counted(len(report.coverage.unmeasured), 'file')} not measured")
    return _paragraph(f"Coverage: {', '.join(parts)}.", "", width)


def _mutation(report: Report, width: int) -> list[Line | Listing]:
    mutation = report.mutation
    if mutation is None:
        return []
    if mutation.refusal:
        return [("Mutation testing was refused.", "bad"), *_paragraph(mutation.refusal, "bad", width, "  ")]
    lines: list[Line | Listing] = [*_mutation_counts(mutation, width), *_notes(mutation.notes, "warn", width)]
    missed = [mutant for mutant in mutation.mutants if mutant.status in MISSED]
    missed.sort(key=lambda mutant: (mutant.status != "survived", mutant.operator != "body", mutant.path, mutant.line))
    if missed:
        entries = [partial(_missed, mutant, report.sources.get(mutant.path), width) for mutant in missed]
        lines.append(Listing("missed mutant", entries))
    if undecided := [mutant for mutant in mutation.mutants if mutant.status == "inconclusive"]:
        lines.append(Listing("inconclusive mutant", [partial(_inconclusive, mutant, width) for mutant in undecided]))
    return lines


def _mutation_counts(mutation: Mutation, width: int) -> list[Line]:
    counts = mutation.counts()
    words = {
        "killed": counts["killed"],
        "timed out": counts["timeout"],
        "survived": counts["survived"],
        "reached by no test": counts["no-coverage"],
        "inconclusive": counts["inconclusive"],
        "not run": counts["not-run"],
    }
    limits = ["partial"] if counts["not-run"] else []
    if mutation.shard:
        limits.append("shard {} of {}".format(*mutation.shard))
    title = f"Mutation ({', '.join(limits)})" if limits else "Mutation"
    if not mutation.mutants:
        return _paragraph(f"{title}: nothing to mutate in {', '.join(mutation.targets)}.", "warn", width)
    tally = ", ".join(f"{count:,} {word}" for word, count in words.items() if count)
    total = counted(len(mutation.mutants), "mutant")
    all_caught = counts["killed"] + counts["timeout"] == len(mutation.mutants)
    tone = "warn" if limits or counts["inconclusive"] else "good" if all_caught else "heading"
    return _paragraph(f"{title}: {total} in {mutation.duration:.1f} s: {tally}.", tone, width)


def _missed(mutant: Mutant, source: str | None, width: int, brief: bool) -> list[Line]:
    title = "survived" if mutant.status == "survived" else "reached by no test"
    if mutant.function:
        title += f": the whole body of {mutant.function}" if mutant.operator == "body" else f" in {mutant.function}"
    before, after = small_diff(mutant, source, width - 6)
    lines = [
        (_placed(mutant.path, mutant.line, f"{title} [{mutant.id}]", width), "warn"),
        (clip(f"    - {before}", width), "dim"),
        (clip(f"    + {after}", width), ""),
    ]
    if mutant.tests:
        total = counted(max(mutant.reached_by, len(mutant.tests)), "test")
        lines.append((clip(f"    run by {total}: {', '.join(map(_short_name, mutant.tests))}", width), "dim"))
    if mutant.missing:
        lines += [(line, "") for line in wrap(mutant.missing, width, "    ", limit=2 if brief else 3)]
    return lines


def _inconclusive(mutant: Mutant, width: int, brief: bool) -> list[Line]:
    if brief:
        return [(_placed(mutant.path, mutant.line, f"inconclusive: {mutant.reason or mutant.id}", width), "warn")]
    title = _placed(mutant.path, mutant.line, f"inconclusive [{mutant.id}]", width)
    return [(title, "warn"), *_paragraph(mutant.reason or "", "", width, "    ")]


def _proofs(report: Report, width: int) -> list[Line | Listing]:
    verdicts = Counter(test.proof.verdict for test in report.tests if test.proof)
    if not verdicts:
        return []
    words = {
        "proven": verdicts["proven"],
        "crash-only": verdicts["crash-only"],
        "unproven": verdicts["unproven"],
        "not tried": verdicts["not-run"],
    }
    tally = ", ".join(f"{count:,} {word}" for word, count in words.items() if count)
    tone = "good" if verdicts["proven"] == verdicts.total() else "heading"
    entries = [
        partial(_doubtful, test, verdict, width)
        for verdict in ("unproven", "crash-only")
        for test in report.tests
        if test.proof and test.proof.verdict == verdict
    ]
    return [*_paragraph(f"Proof: {tally}.", tone, width), *([Listing("test", entries)] if entries else [])]


def _doubtful(test: Test, verdict: str, width: int, brief: bool) -> list[Line]:
    path = test.path or test.id.partition("::")[0]
    return [(_placed(path, test.line, f"{verdict}: {_short_name(test.id)}", width), "warn")]


def _gates(report: Report, width: int) -> list[Line]:
    return [
        line
        for gate in report.gates
        for line in _paragraph(
            f"Gate {gate.on} {'failed' if gate.failed else 'passed'}: {gate.reason}",
            "bad" if gate.failed else "good",
            width,
        )
    ]
