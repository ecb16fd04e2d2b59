"""The summary at the end of a run. It fits one screen; the page has the rest."""

from collections import Counter
from functools import partial
from pathlib import Path

from pytest_assertiva.evidence.mutants import Mutant
from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.report import figures
from pytest_assertiva.report.diffs import small_diff
from pytest_assertiva.report.screen import SCREEN_LINES, Line, Listing, fit, left_out, notes, paragraph, placed
from pytest_assertiva.report.terminal_sections import next_step_lines, section_lines
from pytest_assertiva.report.text import clip, counted, printable, wrap

MOST_GATES = 5
REFUSAL_LINES = 8
NARROWEST = 40
MOST_GAPS_OF_A_RULE = 3


def summary_lines(report: Report, directory: Path, width: int, name: str = "audit") -> list[Line]:
    """Pairs of text and tone: "", "heading", "bad", "warn", "good" or "dim".

    Places, commands and the report's path are never cut, so that they can be used; other lines fit `width`.
    """
    width = max(width, NARROWEST)
    leading = [section for section in report.sections if report.headline and not section.background]
    following = [section for section in report.sections if not report.headline or section.background]
    body: list[Line | Listing] = [
        *_incomplete(report, width),
        *_shown(figures.headline(report), width),
        *section_lines(leading, width),
        *_shown(figures.tests(report), width),
        *_imports(report, width),
        *_findings(report, width),
        *_shown(figures.coverage(report), width),
        *_shown(figures.requirements(report), width),
        *_mutation(report, width),
        *_proofs(report, width),
        *section_lines(following, width),
    ]
    closing = [
        *_gates(report, width),
        *next_step_lines(report, width),
        (printable(f"Report: {directory / f'{name}.html'}"), "heading"),
    ]
    return [*fit(body, SCREEN_LINES - len(closing)), *closing]


def one_line(report: Report) -> str:
    """The conclusion alone."""
    mutation = figures.mutation(report.mutation) if report.mutation else None
    parts = [part for part in (figures.tests(report), figures.findings(report), mutation) if part]
    chosen = [headline] if (headline := figures.headline(report)) else parts
    incomplete = [] if figures.is_whole(report) else ["This report is incomplete."]
    return printable(" ".join([*incomplete, *(text for text, _ in chosen)]))


def _short_name(test_id: str) -> str:
    return test_id.partition("::")[2] or test_id


def _incomplete(report: Report, width: int) -> list[Line]:
    if figures.is_whole(report):
        return []
    step = report.next_step
    reasons = [reason for reason in report.incomplete if not (step and step.text and reason.endswith(step.text))]
    return [("This report is incomplete.", "bad"), *notes(reasons, "bad", width)]


def _shown(figure: Line | None, width: int) -> list[Line]:
    return paragraph(*figure, width) if figure else []


def _imports(report: Report, width: int) -> list[Line]:
    imports = figures.imports(report)
    return [("Imported, not run here:", "heading"), *notes(imports, "", width, "import")] if imports else []


def _findings(report: Report, width: int) -> list[Line | Listing]:
    groups = _alike(figures.new_findings(report))
    listing = Listing("finding", [partial(_finding, group, width) for group in groups], [*map(len, groups)])
    return [*_shown(figures.findings(report), width), *([listing] if groups else [])]


def _alike(findings: list[Finding]) -> list[list[Finding]]:
    """One entry for a line that many tests share, as by inheritance, and one for a gap that many files have."""
    gaps = Counter(finding.rule for finding in findings if finding.level in ("gap", "note"))
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        is_common = gaps[finding.rule] > MOST_GAPS_OF_A_RULE
        place = None if is_common else (finding.path, finding.line, finding.message)
        groups.setdefault((finding.level, finding.rule, place), []).append(finding)
    return list(groups.values())


def _finding(group: list[Finding], width: int, brief: bool) -> list[Line]:
    finding = group[0]
    label, tone = figures.LEVEL_WORDS[finding.level]
    if finding.provenance != "observed":
        label += f", {finding.provenance}"
    at, rule = partial(placed, finding.path, finding.line), f"{label} [{finding.rule}]"
    more = f" and {len(group) - 1:,} more like it" if group[1:] else ""
    name = more or f" {(finding.test or '').rpartition('::')[2]}".rstrip()

    def fits(text: str) -> bool:
        return at(text, width).endswith(text)

    if brief:
        whole = f"{label}: {finding.message}"
        return [(at(whole if fits(whole) and not more else rule + more, width), tone)]
    message = paragraph(finding.message, "", width, "    ")
    if fits(rule + more):
        return [(at(rule + name, width), tone), *message]
    return [(at("", width).rstrip(), tone), (clip(f"    {rule}{name}", width), tone), *message]


def _mutation(report: Report, width: int) -> list[Line | Listing]:
    mutation = report.mutation
    if mutation is None:
        return []
    lines: list[Line | Listing] = [
        *paragraph(*figures.mutation(mutation), width, limit=REFUSAL_LINES),
        *notes(mutation.notes, "warn", width),
    ]
    if missed := figures.missed_mutants(mutation):
        entries = [partial(_missed, mutant, report.sources.get(mutant.path), width) for mutant in missed]
        lines.append(Listing("missed mutant", entries))
    if undecided := [mutant for mutant in mutation.mutants if mutant.status == "inconclusive"]:
        lines.append(Listing("inconclusive mutant", [partial(_inconclusive, mutant, width) for mutant in undecided]))
    return lines


def _missed(mutant: Mutant, source: str | None, width: int, brief: bool) -> list[Line]:
    before, after = small_diff(mutant, source, width - 6)
    lines = [
        (placed(mutant.path, mutant.line, f"{figures.how_missed(mutant)} [{mutant.id}]", width), "warn"),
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
    entries = [
        partial(_doubtful, test, verdict, width)
        for verdict in ("unproven", "crash-only")
        for test in report.tests
        if test.proof and test.proof.verdict == verdict
    ]
    return [*_shown(figures.proofs(report), width), *([Listing("test", entries)] if entries else [])]


def _doubtful(test: Test, verdict: str, width: int, brief: bool) -> list[Line]:
    path = test.path or test.id.partition("::")[0]
    return [(placed(path, test.line, f"{verdict}: {_short_name(test.id)}", width), "warn")]


def _gates(report: Report, width: int) -> list[Line]:
    gates = sorted(report.gates, key=lambda gate: not gate.failed)
    lines = [line for gate in gates[:MOST_GATES] for line in _shown(figures.gate(gate), width)]
    return [*lines, left_out(len(gates) - MOST_GATES, "gate")] if len(gates) > MOST_GATES else lines
