"""The report as GitHub-flavoured Markdown, for a job summary or a comment."""

import re
from collections.abc import Iterator, Sequence

from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.evidence.sections import Block, Cell, Code, Command, Diff, Image, Paragraph, Section, Table
from pytest_assertiva.report import figures
from pytest_assertiva.report.diffs import small_diff
from pytest_assertiva.report.text import ELLIPSIS, counted, printable

# A pull-request comment on GitHub holds 65,536 characters, and a job summary 1 MiB.
LONGEST_DOCUMENT = 60_000
LONGEST_TEXT = 500
MOST_ROWS = 50
MOST_MUTANTS = 20
DIFF_WIDTH = 120
# Characters that start markup, a link, a mention or a formula, and the start of a list.
MARKUP = re.compile(r"[\\`*_~\[\]<>&#@$!]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= |$)")


def markdown_summary(report: Report) -> str:
    pieces: list[str] = []
    room = LONGEST_DOCUMENT
    for piece in filter(None, _pieces(report)):
        room -= len(piece) + 2
        if room < 0:
            pieces.append("The rest is in the full report.")
            break
        pieces.append(piece)
    return "\n\n".join(pieces) + "\n"


def _pieces(report: Report) -> Iterator[str]:
    headline = figures.headline(report)
    yield f"## {_prose(headline[0]) if headline else f'Assertiva: {_text(report.project)}'}"
    if not figures.is_whole(report):
        yield "**This report is incomplete.**"
        yield from map(_prose, report.incomplete)
    if report.next_step:
        yield f"**Next step:** {_prose(report.next_step.text)}"
        yield report.next_step.command and _fenced(report.next_step.command, "sh")
    results = [
        figures.tests(report),
        figures.findings(report),
        figures.coverage(report),
        figures.mutation(report.mutation) if report.mutation else None,
        figures.proofs(report),
        *map(figures.gate, report.gates),
        *((f"Imported, not run here: {text}", "") for text in figures.imports(report)),
    ]
    yield "\n".join(f"- {_prose(text)}" for text, _ in filter(None, results))
    if findings := figures.new_findings(report):
        yield "### Findings"
        yield _table(["Level", "Place", "Finding", "Fix"], [_finding(finding) for finding in findings])
    yield from _missed_mutants(report)
    for section in report.sections:
        yield from _section(section)
    if report.tests:
        yield from _evidence(report)


def _evidence(report: Report) -> Iterator[str]:
    if report.requirements:
        rows = [
            [_code(one.id), figures.STANDING_WORDS[one.standing], ", ".join(_code(w.test) for w in one.tests[:5])]
            for one in report.requirements
        ]
        yield "### Requirements"
        yield _table(["Requirement", "Evidence", "Tests"], rows)
    yield "### What does green prove?"
    yield "\n".join(
        f"- **{kind}:** {', '.join(claims) or 'nothing'}" for kind, claims in figures.ledger(report).items()
    )
    commit = f" at {_code(report.revision.commit[:12])}" if report.revision else ""
    command = _code(report.command[:LONGEST_TEXT] or "?")
    yield f"From {command}{commit}, {_text(report.started)}, Assertiva {_text(report.version)}."


def _finding(finding: Finding) -> list[str]:
    level = f"{figures.LEVEL_WORDS[finding.level][0]}, {finding.provenance}"
    return [level, _code(f"{finding.path}:{finding.line}"), _prose(finding.message), _prose(finding.fix)]


def _missed_mutants(report: Report) -> Iterator[str]:
    missed = figures.missed_mutants(report.mutation) if report.mutation else []
    if missed:
        yield "### Missed mutants"
    for mutant in missed[:MOST_MUTANTS]:
        before, after = small_diff(mutant, report.sources.get(mutant.path), DIFF_WIDTH)
        place = _code(f"{mutant.path}:{mutant.line}")
        yield f"{place} {_text(figures.how_missed(mutant))}. {_prose(mutant.missing or '')}".rstrip()
        yield _fenced(f"- {before}\n+ {after}", "diff")
    yield _left_out(len(missed) - MOST_MUTANTS, "mutant")


def _section(section: Section) -> Iterator[str]:
    yield f"### {_prose(section.title)}"
    yield _prose(section.summary)
    if not section.folded:
        yield from map(_block, section.blocks)


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return _prose(block.text)
        case Table():
            rows = [[_prose(cell.text if isinstance(cell, Cell) else cell) for cell in row] for row in block.rows]
            return _table([_prose(title) for title in block.columns], rows) if rows else ""
        case Code():
            return (f"{_code(block.place)}\n\n" if block.path else "") + _fenced(block.text, "")
        case Diff():
            return _fenced(block.text, "diff")
        case Image():  # GitHub does not show an image given as data.
            return f"Image in the full report: {_prose(block.alt)}"
        case Command():
            return _fenced(block.text, "sh")


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    # A bar ends a cell even inside code. A table takes one backslash from before each bar, so adding one is right.
    cells = [[cell.replace("|", r"\|") for cell in row] for row in [columns, ["---"] * len(columns), *rows[:MOST_ROWS]]]
    table = "\n".join(f"| {' | '.join(row)} |" for row in cells)
    return f"{table}\n\n{_left_out(len(rows) - MOST_ROWS, 'row')}".rstrip()


def _left_out(count: int, noun: str) -> str:
    return f"And {counted(count, f'more {noun}')} in the full report." if count > 0 else ""


def _prose(sentence: str) -> str:
    """What is between backticks is code, and nothing else is markup."""
    if len(sentence) > LONGEST_TEXT:
        sentence = sentence[:LONGEST_TEXT] + ELLIPSIS
    pieces = re.split("(?<!`)`([^`]+)`(?!`)", printable(sentence).strip())
    return "".join(_code(piece) if index % 2 else _text(piece) for index, piece in enumerate(pieces))


def _text(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", printable(text))


def _code(text: str) -> str:
    text = printable(text)
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def _fenced(text: str, language: str) -> str:
    lines = [printable(line.expandtabs(4)) for line in text.splitlines()]
    code = "\n".join(lines[:MOST_ROWS])
    fence = _fence(code, 3)
    return f"{fence}{language}\n{code}\n{fence}\n\n{_left_out(len(lines) - MOST_ROWS, 'line')}".rstrip()


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
