"""The summary at the end of a run. It fits one screen; the page has the rest."""

from collections import Counter
from functools import partial
from pathlib import Path

from pytest_assertiva.evidence.mutants import MISSED, Mutant, Mutation
from pytest_assertiva.evidence.report import LEVELS, Finding, Level, Report
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.report.diffs import small_diff
from pytest_assertiva.report.screen import SCREEN_LINES, Line, Listing, fit, left_out, notes, paragraph, placed
from pytest_assertiva.report.terminal_sections import headline_lines, next_step_lines, section_lines
from pytest_assertiva.report.text import clip, counted, printable, wrap

MOST_GATES = 5
NARROWEST = 40
LEVEL_WORDS: dict[Level, tuple[str, str]] = {
    "false-green": ("false green", "bad"),
    "weak": ("weak test", "warn"),
    "gap": ("gap", "warn"),
    "note": ("note", "dim"),
}


def summary_lines(report: Report, directory: Path, width: int, name: str = "audit") -> list[Line]:
    """Pairs of text and tone: "", "heading", "bad", "warn", "good" or "dim".

    Places, commands and the report's path are never cut, so that they can be used; other lines fit `width`.
    """
    width = max(width, NARROWEST)
    sections = section_lines(report.sections, width)
    body: list[Line | Listing] = [
        *_incomplete(report, width),
        *headline_lines(report, width),
        *(sections if report.headline else []),
        *_tests(report, width),
        *_findings(report, width),
        *_coverage(report, width),
        *_mutation(report, width),
        *_proofs(report, width),
        *([] if report.headline else sections),
    ]
    closing = [
        *_gates(report, width),
        *next_step_lines(report, width),
        (printable(f"Report: {directory / f'{name}.html'}"), "heading"),
    ]
    return [*fit(body, SCREEN_LINES - len(closing)), *closing]


def _short_name(test_id: str) -> str:
    return test_id.partition("::")[2] or test_id


def _incomplete(report: Report, width: int) -> list[Line]:
    if report.complete and not report.incomplete:
        return []
    return [("This report is incomplete.", "bad"), *notes(report.incomplete, "bad", width)]


def _tests(report: Report, width: int) -> list[Line]:
    imports = [
        f"{item.path} ({item.format}): " + ", ".join(f"{count:,} {name}" for name, count in item.counts.items())
        for item in report.imports
    ]
    lines = [("Imported, not run here:", "heading"), *notes(imports, "", width)] if imports else []
    if report.headline and not report.tests:
        return lines
    if not report.tests:
        return [*paragraph("No test was recorded, so nothing is proven.", "warn", width), *lines]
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
    return [*paragraph(text, tone, width), *lines]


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
        return [*paragraph(f"Findings: {counts}{suffix}", "heading", width), listing]
    if aside:
        return [*paragraph(f"Findings: none new{suffix}", "", width)]
    checked = sum(test.outcome == "passed" and _observed(test) for test in report.tests)
    if not checked or report.headline:
        return []
    tone = "good" if report.complete and not report.incomplete else ""
    return [*paragraph(f"No false green found in {counted(checked, 'passing test')}.", tone, width)]


def _finding(finding: Finding, width: int, brief: bool) -> list[Line]:
    label, tone = LEVEL_WORDS[finding.level]
    if finding.provenance != "observed":
        label += f", {finding.provenance}"
    if brief:
        return [(placed(finding.path, finding.line, f"{label}: {finding.message}", width), tone)]
    title = f"{label} [{finding.rule}] {_short_name(finding.test or '')}".rstrip()
    return [(placed(finding.path, finding.line, title, width), tone), *paragraph(finding.message, "", width, "    ")]


def _coverage(report: Report, width: int) -> list[Line]:
    if report.coverage is None:
        return [] if report.headline else [("Coverage: not measured.", "dim")]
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
    return paragraph(f"Coverage: {', '.join(parts)}.", "", width)


def _mutation(report: Report, width: int) -> list[Line | Listing]:
    mutation = report.mutation
    if mutation is None:
        return []
    if mutation.refusal:
        return [("Mutation testing was refused.", "bad"), *paragraph(mutation.refusal, "bad", width, "  ")]
    lines: list[Line | Listing] = [*_mutation_counts(mutation, width), *notes(mutation.notes, "warn", width)]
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
        return paragraph(f"{title}: nothing to mutate in {', '.join(mutation.targets)}.", "warn", width)
    tally = ", ".join(f"{count:,} {word}" for word, count in words.items() if count)
    total = counted(len(mutation.mutants), "mutant")
    all_caught = counts["killed"] + counts["timeout"] == len(mutation.mutants)
    tone = "warn" if limits or counts["inconclusive"] else "good" if all_caught else "heading"
    return paragraph(f"{title}: {total} in {mutation.duration:.1f} s: {tally}.", tone, width)


def _missed(mutant: Mutant, source: str | None, width: int, brief: bool) -> list[Line]:
    title = "survived" if mutant.status == "survived" else "reached by no test"
    if mutant.function:
        title += f": the whole body of {mutant.function}" if mutant.operator == "body" else f" in {mutant.function}"
    before, after = small_diff(mutant, source, width - 6)
    lines = [
        (placed(mutant.path, mutant.line, f"{title} [{mutant.id}]", width), "warn"),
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
        return [(placed(mutant.path, mutant.line, f"inconclusive: {mutant.reason or mutant.id}", width), "warn")]
    title = placed(mutant.path, mutant.line, f"inconclusive [{mutant.id}]", width)
    return [(title, "warn"), *paragraph(mutant.reason or "", "", width, "    ")]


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
    return [*paragraph(f"Proof: {tally}.", tone, width), *([Listing("test", entries)] if entries else [])]


def _doubtful(test: Test, verdict: str, width: int, brief: bool) -> list[Line]:
    path = test.path or test.id.partition("::")[0]
    return [(placed(path, test.line, f"{verdict}: {_short_name(test.id)}", width), "warn")]


def _gates(report: Report, width: int) -> list[Line]:
    gates = sorted(report.gates, key=lambda gate: not gate.failed)
    lines = [
        line
        for gate in gates[:MOST_GATES]
        for line in paragraph(
            f"Gate {gate.on} {'failed' if gate.failed else 'passed'}: {gate.reason}",
            "bad" if gate.failed else "good",
            width,
        )
    ]
    return [*lines, left_out(len(gates) - MOST_GATES, "gate")] if len(gates) > MOST_GATES else lines
