"""A command's own headline, next step and sections, as terminal lines."""

from functools import partial
from itertools import zip_longest

from pytest_assertiva.evidence.report import Report
from pytest_assertiva.evidence.sections import Block, Cell, Code, Command, Diff, Image, Paragraph, Section, Table
from pytest_assertiva.report.figures import TONES
from pytest_assertiva.report.screen import Line, Listing, paragraph
from pytest_assertiva.report.text import cells, clip, printable

DIFF_TONES = {"+": "good", "-": "bad"}
NARROWEST_COLUMN = 8
MOST_CUT_COLUMNS = 6


def next_step_lines(report: Report, width: int) -> list[Line]:
    step = report.next_step
    if step is None:
        return []
    return [*paragraph(f"Next: {step.text}", "heading", width), *([_command(step.command)] if step.command else [])]


def section_lines(sections: list[Section], width: int) -> list[Line | Listing]:
    parts: list[Line | Listing] = []
    for section in (
        section for section in sections if not section.page_only and (section.summary or not section.folded)
    ):
        title = f"{section.title}: {section.summary}" if section.summary else section.title
        parts += paragraph(title, TONES[section.tone] or "heading", width)
        if not section.folded and (lines := [line for block in section.blocks for line in _block(block, width)]):
            parts.append(Listing("line", [partial(_as_it_is, line) for line in lines]))
    return parts


def _as_it_is(line: Line, brief: bool) -> list[Line]:
    return [line]


def _command(text: str) -> Line:
    return printable(f"  {text}"), ""


def _block(block: Block, width: int) -> list[Line]:
    match block:
        case Paragraph():
            return paragraph(block.text, TONES[block.tone], width, "  ")
        case Table():
            return _table(block, width)
        case Code():
            lines = [(clip(f"    {line}", width), "dim") for line in block.text.splitlines()]
            return [(printable(f"  {block.place}"), ""), *lines] if block.path else lines
        case Diff():
            return [(clip(f"    {line}", width), DIFF_TONES.get(line[:1], "dim")) for line in block.text.splitlines()]
        case Image():
            return [(clip(f"  Image in the report: {block.alt}", width), "dim")]
        case Command():
            return [_command(block.text)]


def _table(table: Table, width: int) -> list[Line]:
    if not table.rows:
        return []
    texts = [
        [printable((cell if isinstance(cell, str) else cell.text).replace("`", "")) for cell in row]
        for row in [list[str | Cell](table.columns), *table.rows]
    ]
    widths = [min(width, max(map(cells, column))) for column in zip_longest(*texts, fillvalue="")]
    if len(widths) > MOST_CUT_COLUMNS and sum(widths) + 2 * len(widths) > width:
        return [("  ... a wide table in the report", "dim")]
    while sum(widths) + 2 * len(widths) > width and max(widths) > NARROWEST_COLUMN:
        widths[widths.index(max(widths))] -= 1
    lines = ["".join(f"  {_padded(*pair)}" for pair in zip(row, widths, strict=False)).rstrip() for row in texts]
    return [(clip(line, width), tone) for line, tone in zip(lines, ["dim", *map(_gravest, table.rows)], strict=True)]


def _padded(text: str, width: int) -> str:
    text = clip(text, width)
    return text + " " * (width - cells(text))


def _gravest(row: list[str | Cell]) -> str:
    tones = {cell.tone for cell in row if isinstance(cell, Cell)}
    return next((shown for tone, shown in TONES.items() if tone in tones), "")
