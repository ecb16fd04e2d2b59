"""Fits lines and lists on one terminal screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pytest_assertiva.report.text import clip, counted, printable, wrap

Line = tuple[str, str]

SCREEN_LINES = 40
MOST_NOTES = 3


@dataclass
class Listing:
    """Entries that share the screen's spare lines. Each is rendered, in full or briefly, only if it may fit."""

    noun: str
    entries: Sequence[Callable[[bool], list[Line]]]
    sizes: Sequence[int] = ()  # How many things each entry stands for, if not one.

    def lines(self, room: int) -> list[Line]:
        for brief in (False, True):
            blocks = [entry(brief) for entry in self.entries[: room + 1]]
            if sum(map(len, blocks)) <= room:
                return [line for block in blocks for line in block]
        while blocks and sum(map(len, blocks)) >= room:
            blocks.pop()
        rest = sum(self.sizes[len(blocks) :]) or len(self.entries) - len(blocks)
        return [*(line for block in blocks for line in block), left_out(rest, self.noun)]


def fit(parts: Sequence[Line | Listing], height: int) -> list[Line]:
    listings = {index: part for index, part in enumerate(parts) if isinstance(part, Listing)}
    room = height - len(parts) + len(listings)
    rendered: dict[int, list[Line]] = {}
    # Short listings go first and leave what they do not need to the long ones.
    for index in sorted(listings, key=lambda index: len(listings[index].lines(height))):
        rendered[index] = listings[index].lines(max(1, room // (len(listings) - len(rendered))))
        room -= len(rendered[index])
    lines = [
        line for index, part in enumerate(parts) for line in (rendered[index] if isinstance(part, Listing) else [part])
    ]
    return lines if len(lines) <= height else [*lines[: height - 1], ("  ... the rest is in the report", "dim")]


def left_out(count: int, noun: str) -> Line:
    return f"  ... {counted(count, f'more {noun}')} in the report", "dim"


def paragraph(text: str, tone: str, width: int, indent: str = "", limit: int = 3) -> list[Line]:
    return [(line, tone) for line in wrap(text, width, indent, limit)]


def notes(texts: list[str], tone: str, width: int, noun: str = "note") -> list[Line]:
    lines = [(line, tone) for text in texts[:MOST_NOTES] for line in wrap(text, width, "  ", limit=2)]
    return [*lines, left_out(len(texts) - MOST_NOTES, noun)] if len(texts) > MOST_NOTES else lines


def placed(path: str, line: int | None, text: str, width: int) -> str:
    place = printable(f"  {path}:{line}" if line else f"  {path}")
    room = width - len(place) - 2
    return f"{place}  {clip(text, room)}" if room > 8 else place
