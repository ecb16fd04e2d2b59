"""Amounts of money add up."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from pytest_assertiva.pages.numbers import amounts_in, numbers_in, shown
from pytest_assertiva.pages.rules.base import Doubt, Expect, gone, last_click, rule
from pytest_assertiva.pages.rules.counts import changes_rows, quantity_in
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Piece, Row, View
from pytest_assertiva.pages.words import pattern, quoted
from pytest_assertiva.wording import say

_SUBTOTAL = pattern(r"^sub-?\s?total\b")
_TOTAL = pattern(r"^(grand |order |cart |estimated )?total\b(?! (sav|disc|tax|tip|per|inc|exp|int))")
_SUBTRACTED = pattern(r"discount|coupon|promo|voucher|\boff\b")
_ADDED = pattern(r"shipping|delivery|\bfee|\btip\b|postage|\btax\b")
_ASIDE = pattern(r"incl|saved?|saving|free|more|over|away|per |each|\(\W?\d+[.,]\d\d\)")
_CENT = 0.011


class _Amount(NamedTuple):
    piece: Piece
    value: float


def _labelled(view: View, label: re.Pattern[str]) -> _Amount | None:
    found = [piece for piece in view.figures if label.search(piece.phrase) and len(amounts_in(piece.text)) == 1]
    return _Amount(found[0], amounts_in(found[0].text)[0]) if len(found) == 1 else None


def _sums_of(rows: list[Row]) -> dict[str, float]:
    """Each way in which the rows might add up: a lone amount may be the line's, or the price of one."""
    amounts = [amounts_in(row.text) for row in rows]
    if not all(amounts):
        return {}
    sums = {"lines": sum(found[-1] for found in amounts)}
    if all(len(found) == 1 for found in amounts):
        counts = [1 if (count := quantity_in(row)) is None else count for row in rows]
        sums["prices"] = sum(found[0] * count for found, count in zip(amounts, counts, strict=True))
    return sums


def _adds_up(view: View, at: str, label: re.Pattern[str], way: str) -> bool:
    stated, sums = _labelled(view, label), _sums_of(view.rows(at))
    return stated is None or (way in sums and abs(sums[way] - stated.value) <= _CENT * max(1, len(view.rows(at))))


@rule("sum-off", say("Work the sum out from the rows each time they change."))
def sum_off(trace: Trace) -> Iterator[Doubt]:
    """A sum that agreed with the rows at every step until this one."""
    for now in last_click(trace):
        label = _SUBTOTAL if _labelled(now.before, _SUBTOTAL) else _TOTAL
        old, new = _labelled(now.before, label), _labelled(now.view, label)
        if not (old and new and _edits_rows(now)) or now.before.has_pager or now.view.has_pager:
            return
        # A fee or a discount may just have begun to apply.
        has_extras = any(_ADDED.search(piece.phrase) or _SUBTRACTED.search(piece.phrase) for piece in now.view.pieces)
        if label is _TOTAL and has_extras and abs(old.value - new.value) > _CENT:
            return
        for at in _edited_lists(now, label):
            sums = _sums_of(now.view.rows(at))
            ways = [way for way in sums if all(_adds_up(moment.view, at, label, way) for moment in trace[:-1])]
            has_agreed = ways and any(moment.view.rows(at) for moment in trace[:-1])
            if has_agreed and not any(_adds_up(now.view, at, label, way) for way in ways):
                total = f"{sums[ways[0]]:.2f}"
                message = say(
                    "The rows add up to {sum}, and the page says {text}.", sum=total, text=quoted(new.piece.phrase)
                )
                yield Doubt("", message, gone(new.piece))


def _edits_rows(now: Moment) -> bool:
    control = now.control
    return changes_rows(now) or bool(control and control.item and now.verb in ("more", "less"))


def _edited_lists(now: Moment, label: re.Pattern[str]) -> Iterator[str]:
    for at in sorted({*now.before.lists, *now.view.lists}):
        before, after = ([row.text for row in view.rows(at)] for view in (now.before, now.view))
        is_the_summary = any(map(label.search, [*before, *after]))
        # A filter may hide the row that was just added.
        is_filtered = now.sent is not None and len(after) < len(before)
        if before != after and not is_the_summary and not is_filtered:
            yield at


@rule("line-off", say("Multiply the price by the quantity each time the quantity changes."))
def line_off(trace: Trace) -> Iterator[Doubt]:
    for now in last_click(trace):
        control = now.pressed
        old, new = (one.row if one else None for one in (control, now.after))
        if not (control and old and new and control.verb in ("more", "less")):
            return
        was, count, amounts = quantity_in(old), quantity_in(new), amounts_in(old.text)
        if not (was and count and was != count and len(amounts) == 2 and amounts[0]):
            return
        if abs(amounts[0] * was - amounts[1]) < _CENT and amounts_in(new.text) == amounts:
            message = say(
                "The quantity is now {count}, and the row still says {text}.", count=shown(count), text=quoted(new.text)
            )
            stale = [number.text for number in numbers_in(new.text) if number.money][1]
            script = f"row => !row.innerText.match(/\\S?[\\d.,]+\\d\\S?/g).at(-1).includes({stale.strip('$€£ ')!r})"
            yield Doubt(control.family, message, Expect("script", new.at, script))


@rule("total-off", say("Include each of the amounts that are shown in the total, with its sign."))
def total_off(trace: Trace) -> Iterator[Doubt]:
    """Only a total that a dropped or reversed line explains is surely wrong."""
    view = trace[-1].view
    subtotal, total = _labelled(view, _SUBTOTAL), _labelled(view, _TOTAL)
    if not (subtotal and total and subtotal.value > 0 and total.value) or trace[-1].restless:
        return
    between = view.figures[view.figures.index(subtotal.piece) + 1 : view.figures.index(total.piece)]
    parts = [_Amount(piece, found[-1]) for piece in between if (found := amounts_in(piece.text)) and not piece.control]
    if not 0 < len(parts) <= 5 or any(len(part.piece.phrase) > 45 for part in parts):
        return

    def reaches(choices: list[tuple[float, ...]]) -> bool:
        sums = (subtotal.value + sum(chosen) for chosen in itertools.product(*choices))
        return any(abs(found - total.value) <= _CENT * (len(parts) + 1) for found in sums)

    if not reaches([_readings(part, view) for part in parts]) and reaches([(v, -v, 0) for _, v in parts]):
        lines = ", ".join(quoted(part.piece.phrase) for part in (subtotal, *parts) if part.value)
        message = say(
            "The page says {text}, which is not what {lines} come to.", text=quoted(total.piece.phrase), lines=lines
        )
        yield Doubt("", message, gone(total.piece))


def _readings(part: _Amount, view: View) -> tuple[float, ...]:
    """What a line between the subtotal and the total may rightly contribute."""
    piece, value = part
    # The price of an option counts only while it is ticked.
    is_an_option = any(piece.text in control.name for control in view.controls)
    if is_an_option or _ASIDE.search(piece.phrase):
        return value, -value, 0
    if _SUBTRACTED.search(piece.phrase):
        return (-abs(value),)
    return (value,) if _ADDED.search(piece.phrase) else (value, -value, 0)
