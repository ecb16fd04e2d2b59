"""A mutant as two short lines, before and after."""

from pytest_assertiva.evidence.mutants import Mutant
from pytest_assertiva.report.text import ELLIPSIS, counted
from pytest_assertiva.source.texts import shared_start


def small_diff(mutant: Mutant, source: str | None, width: int) -> tuple[str, str]:
    """The first line that differs, starting late enough for the change to show within `width`."""
    lines = (source or "").split("\n", mutant.end_line)
    head = tail = ""
    if source and len(lines) >= mutant.end_line:
        head = lines[mutant.line - 1][: mutant.column - 1]
        tail = lines[mutant.end_line - 1][mutant.end_column - 1 :]
    before, after = (
        [line.strip() for line in (head + middle + tail).strip().split("\n")]
        for middle in (mutant.original, mutant.replacement)
    )
    while len(before) > 1 and len(after) > 1 and before[0] == after[0]:
        del before[0], after[0]
    fits = max(len(before[0]), len(after[0])) <= width
    start = 0 if fits else max(0, shared_start(before[0], after[0]) - width // 2)
    return _first_line(before, start), _first_line(after, start)


def _first_line(lines: list[str], start: int) -> str:
    text = ELLIPSIS + lines[0][start:] if start else lines[0]
    return f"{text}  (and {counted(len(lines) - 1, 'more line')})" if len(lines) > 1 else text
