"""Sorting puts the rows in the order that it names, and keeps them all."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from pytest_assertiva.pages.numbers import numbers_in, only_number, skeleton
from pytest_assertiva.pages.rules.base import Doubt, Expect, in_order, last, rule
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control
from pytest_assertiva.pages.words import LETTERS, pattern, quoted
from pytest_assertiva.wording import say

_RISING, _FALLING = pattern(r"low.*high|\basc|cheapest|lowest"), pattern(r"high.*low|\bdesc|highest")
_BY_PRICE = pattern(r"price|cost|amount|cheap")
_VERSION = pattern(r"v?\d+\.\d+\.\d+")
_DATE_FORMATS = ("%Y-%m-%d", "%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y")
# A longer list may be a window on more rows.
_SURELY_WHOLE = 25


class _Sorted(NamedTuple):
    by: Control
    at: str
    cells: list[str]
    direction: str
    """As the page states it, if it does."""


def _just_sorted(trace: Trace) -> Iterator[_Sorted]:
    for now in last(trace, 1):
        control = now.after
        if control and now.pressed and control.column >= 0 and control.role != "checkbox":
            yield from _by_column(now, control)
        elif control and now.step.act == "choose":
            yield from _by_price(now, control, now.step.value)
        elif control and now.pressed and control.name == now.pressed.name:
            yield from _by_price(now, control, control.name)


def _by_column(now: Moment, control: Control) -> Iterator[_Sorted]:
    for at, listing in now.view.lists.items():
        header = listing.columns[control.column] if control.column < len(listing.columns) else ""
        is_regular = all(len(row.cells) == len(listing.columns) for row in listing.rows)
        if header and control.name[:3] in header and is_regular:
            yield _Sorted(control, at, [row.cells[control.column] for row in listing.rows], control.sort)


def _by_price(now: Moment, control: Control, words: str) -> Iterator[_Sorted]:
    direction = "ascending" if _RISING.search(words) else "descending" if _FALLING.search(words) else ""
    if not (direction and _BY_PRICE.search(words)):
        return
    # A cart beside the catalogue is not what was sorted.
    priced = {
        at: [[number.text for number in numbers_in(row.text) if number.money] for row in listing.rows]
        for at, listing in now.view.lists.items()
        if not any(other.listing == at for other in now.view.with_verb("less"))
    }
    fitting = [at for at, prices in priced.items() if len(prices) > 2 and all(len(found) == 1 for found in prices)]
    reordered = [at for at in fitting if now.before.labels(at) != now.view.labels(at)]
    for at in reordered if len(fitting) > 1 else fitting:
        yield _Sorted(control, at, [found[0] for found in priced[at]], direction)


def _rises(values: Sequence[float] | Sequence[str]) -> bool:
    return list(values) == sorted(values)


def _as_date(text: str) -> float | None:
    for form in _DATE_FORMATS:
        with contextlib.suppress(ValueError):
            return float(datetime.strptime(text, form).toordinal())
    return None


def _quantities(cells: list[str]) -> list[float]:
    """The cells as numbers or dates, if all are of one kind and unit. "Item 10" is a name."""
    is_one_unit = len({skeleton(cell) for cell in cells}) == 1 and not LETTERS.match(cells[0])
    for read in (only_number, _as_date) if is_one_unit else (_as_date,):
        values = [value for cell in cells if (value := read(cell)) is not None]
        if len(values) == len(cells) and not any(map(_VERSION.fullmatch, cells)):
            return values
    return []


@rule("sort-order", say("Compare numbers as numbers and dates as dates, in the direction that is shown."))
def sort_order(trace: Trace) -> Iterator[Doubt]:
    for control, at, cells, direction in _just_sorted(trace):
        labels = trace[-1].view.labels(at)
        values, texts = _quantities(cells), [cell.casefold() for cell in cells]
        details = {"control": control.title, "values": ", ".join(cells[:8])}
        if way := {"ascending": 1, "descending": -1}.get(direction):
            # Words may have an order of their own, as priorities do.
            is_wrong = not _rises(values[::way]) if values else len(set(texts)) > 3 and _rises(texts[::-way])
            message = say(
                "Sorting by {control} gives {values}, and the page calls that {direction}.",
                direction=direction,
                **details,
            )
        else:
            # A third click may rightly bring back the first order.
            is_new = labels != trace[0].view.labels(at) and labels != trace[-1].before.labels(at)
            is_as_text = _rises(texts) or _rises(texts[::-1])
            is_wrong = is_new and is_as_text and not (_rises(values) or _rises(values[::-1]))
            message = say("Sorting by {control} gives {values}, which is the order of texts.", **details)
        if is_wrong:
            yield Doubt(control.role, message, in_order(at, labels, holds=False))


@rule("sort-loses", say("Sort a copy of all the rows, and keep each one whole."))
def sort_loses(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    for control, at, _, _ in _just_sorted(trace):
        before, after = Counter(now.before.labels(at)), Counter(now.view.labels(at))
        if now.view.has_pager or before.total() >= _SURELY_WHOLE:
            return
        # A search that has been typed and not yet sent takes effect with any redraw.
        if len(trace) > 2 and trace[-2].sets and not trace[-2].stirred:
            return
        if lost := list(before - after):
            message = say("Sorting by {control} loses the row {row}.", control=control.title, row=quoted(lost[0]))
            yield Doubt("", message, Expect("text", at, lost[0]))
        elif after - before:
            message = say("Sorting by {control} brings rows that were not listed.", control=control.title)
            yield Doubt("", message, Expect("count", at, str(before.total())))
