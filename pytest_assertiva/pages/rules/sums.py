"""The numbers inside the text agree with the rows, and with each other."""

import itertools
import re
from collections.abc import Iterator

from pytest_assertiva.pages.numbers import amounts_in, numbers_in, only_number, shown, skeleton
from pytest_assertiva.pages.rules.base import Doubt, Expect, changed_figures, is_history, last_click, rule
from pytest_assertiva.pages.samples import number_of
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Piece, Row, View, kinship
from pytest_assertiva.pages.words import pattern, quoted
from pytest_assertiva.wording import say

_NOT_ROWS = r"(?!days?|hours?|min|sec|char|words?|seats?|tries|attempts?|lives|guess|moves?|slots?|spots?|points?)"
_LEFT = pattern(
    rf"(?<![\d.$/])(\d+)(?: of \d+)? (?:{_NOT_ROWS}[a-z]+ )?(?:left|remaining|to do|to go|pending|active|open|unread)\b|^(?:remaining|left|pending|active|open):? \(?(\d+)\)?$"
)
_DONE = pattern(
    r"(?<![\d.$/])(\d+)(?: ?(?:of|/) ?\d+)? (?:[a-z]+ )?(?:done|completed?|selected|checked|packed|finished)\b|^(?:done|completed?|selected):? \(?(\d+)\)?$"
)
_COUNT = pattern(
    r"\((\d+)\)$|^(\d+) (?:items?|tasks?|todos?|notes?|entr(?:y|ies)|cards?|contacts?|rows?|records?|total)$|^(?:total|count|items|tasks|notes):? (\d+)$"
)
_NEVER_FALLS = pattern(r"added|created|ever|so far|all[- ]time|next|\bid\b|#")
_QUANTITY = pattern(
    r"\b(qty|quantity|guests?|adults?|child(ren)?|seats?|tickets?|servings?|items?|people|rooms?|nights?|in stock|likes?)\b"
)
_SUBTOTAL, _TOTAL = (
    pattern(r"^sub-?\s?total\b"),
    pattern(r"^(grand |order |cart |estimated )?total\b(?! (sav|disc|tax|tip|per|inc|exp|int))"),
)
_SUBTRACTED, _ADDED = (
    pattern(r"discount|coupon|promo|voucher|\boff\b"),
    pattern(r"shipping|delivery|\bfee|\btip\b|postage"),
)
_CENT = 0.011


def _counted(expression: re.Pattern[str], piece: Piece) -> int | None:
    match = expression.search(piece.phrase)
    return int(next(filter(None, match.groups()))) if match and not is_history(piece) else None


@rule("count-stale", say("Work the count out from the list each time it changes."))
def tick_count(trace: Trace) -> Iterator[Doubt]:
    """ "2 left" and "1 done" follow the ticks."""
    for now in last_click(trace):
        control, after = now.pressed, now.after
        row = control.row if control else None
        if not (
            control and row and after and row.done is not None and control.role == "checkbox" and after.on != control.on
        ):
            return
        rows = now.before.rows(control.listing)
        ticked = sum(bool(other.done) for other in rows)
        for expression, change, plausible in ((_LEFT, -1, len(rows) - ticked), (_DONE, 1, ticked)):
            pieces = [
                piece
                for piece in now.before.figures
                if _counted(expression, piece) is not None and piece.at in now.view.placed
            ]
            outside = [piece for piece in pieces if not any(piece.trail.startswith(f"{r.trail}.") for r in rows)]
            has_both = any(
                _counted(other, p) is not None
                for other in (_LEFT, _DONE)
                if other is not expression
                for p in changed(now)
            )
            if len(outside) != 1 or (has_both and "selected" in now.view.text.lower()):
                continue
            old, new = outside[0], now.view.placed[outside[0].at]
            was, wanted = _counted(expression, old) or 0, change if after.on else -change
            # In a table a tick may only select, and then "3 open" has nothing to do with it.
            follows = "selected" in old.phrase.lower() or not now.before.lists[control.listing].columns
            if (
                follows
                and was in (plausible, len(rows), len(rows) - plausible)
                and _counted(expression, new) not in (was + wanted, None)
            ):
                message = say(
                    "After {control}, {count} of {total} rows are ticked, and the page says {text}.",
                    control=control.title,
                    count=ticked + (1 if after.on else -1),
                    total=len(rows),
                    text=quoted(new.phrase),
                )
                script = f"count => !count.innerText.includes({new.text!r}) || {was + wanted} === {_counted(expression, new)}"
                yield Doubt(
                    skeleton(new.phrase),
                    message,
                    Expect("change", new.at) if old.text == new.text else Expect("script", new.at, script),
                )


def changed(moment: Moment) -> list[Piece]:
    return [piece for piece, _ in changed_figures(moment.before, moment.view)]


def _changes_rows(moment: Moment) -> bool:
    control = moment.control
    in_row = control is not None and control.item
    moves = in_row and (moment.verb in ("move", "next", "back") or moment.step.act == "drag")
    return (
        moves
        or moment.verb in ("remove", "add", "empty", "sweep")
        or (moment.sent is not None and moment.verb != "search")
    )


@rule("count-off", say("Work the count out from the list each time it changes."))
def count_off(trace: Trace) -> Iterator[Doubt]:
    """A number that has been the length of a list all along stays behind when the list changes."""
    for now in last_click(trace):
        if not _changes_rows(now) or now.before.has_pager or now.view.has_pager:
            return
        for at in sorted({*now.before.lists, *now.view.lists}):
            before, after = len(now.before.rows(at)), len(now.view.rows(at))
            if before == after or (abs(before - after) > 1 and now.verb not in ("empty", "sweep")):
                continue
            for piece in now.before.figures:
                later = now.view.placed.get(piece.at)
                if (
                    later
                    and only_number(piece.text) == before
                    and only_number(later.text) != after
                    and _is_length(trace, piece, later, at)
                ):
                    message = say(
                        "The list now holds {count}, and the page says {text}.", count=after, text=quoted(later.phrase)
                    )
                    yield Doubt(skeleton(piece.text), message, Expect("no-text", later.at, later.text))


def _is_length(trace: Trace, piece: Piece, later: Piece, at: str) -> bool:
    if (_LEFT.search(piece.phrase) and any(row.done for row in trace[-1].before.rows(at))) or _DONE.search(piece.phrase):
        return False
    if is_history(piece) or _NEVER_FALLS.search(piece.phrase) or skeleton(piece.phrase) != skeleton(later.phrase):
        return False
    views = [moment.view for moment in trace[:-1] if piece.at in moment.view.placed]
    rows = [row for view in (*views, trace[-1].view) for row in view.rows(at)]
    # Where rows have quantities, the number may be their sum.
    if any(piece.trail.startswith(f"{row.trail}.") for row in rows) or any(
        _quantity(row) not in (None, 1) for row in rows
    ):
        return False
    if any(only_number(view.placed[piece.at].text) != len(view.rows(at)) for view in views) or amounts_in(piece.text):
        return False
    lengths = {len(view.rows(at)) for view in views}
    has_followed = len(lengths) > 1 and (
        len(lengths) > 2 or bool(_COUNT.search(piece.phrase) or _LEFT.search(piece.phrase)) or not _sums_amounts(rows)
    )
    listing = trace[-1].before.lists.get(at)
    rivals = [
        other
        for other in trace[-1].before.lists.values()
        if other.at != at
        and listing
        and kinship(other.trail, piece.trail) >= kinship(listing.trail, piece.trail)
        and not piece.trail.startswith(f"{other.trail}.")
    ]
    is_badge = (
        piece.text.isdigit()
        and listing is not None
        and kinship(piece.trail, listing.trail) >= max(2, listing.trail.count("."))
    )
    is_named = bool(_COUNT.search(piece.phrase) or _LEFT.search(piece.phrase) or is_badge) and min(lengths) > 0
    return has_followed or (is_named and not any(len(other.rows) == min(lengths) for other in rivals))


def _sums_amounts(rows: list[Row]) -> bool:
    return any(numbers_in(row.text) for row in rows)


def _quantity(row: Row) -> float | None:
    """The one plain whole number in a row, or the one after a multiplication sign."""
    cells = [
        cell for cell in (*row.cells, *row.typed) if re.fullmatch(r"(qty:? ?|[x×] ?)?[-−]?\d+( ?[x×])?", cell, re.I)
    ]
    found = [
        match[1] or match[2]
        for cell in row.cells
        if (match := re.search(r"[x×] ?(\d+)\b(?![.,]\d)|(?<![\d.,$])(\d+) ?[x×]", cell))
    ]
    return only_number((cells or found)[0].lstrip("x× ")) if len(cells or found) == 1 else None


@rule("negative", say("Stop at the lowest value that makes sense, or remove the row."))
def negative(trace: Trace) -> Iterator[Doubt]:
    for now in last_click(trace):
        control = now.pressed
        if control is None:
            return
        row = now.after.row if now.after else None
        if control.verb == "less" and row and amounts_in(row.text) and (_quantity(row) or 0) < 0:
            message = say(
                "{control} takes the quantity to {count}.", control=control.title, count=shown(_quantity(row) or 0)
            )
            yield Doubt(
                control.family,
                message,
                Expect("script", control.listing, "rows => !rows.some(row => /[-−]\\d/.test(row.innerText))"),
            )
            return
        for old, new in (
            changed_figures(now.before, now.view) if control.verb in ("less", "add", "more", "remove") else ()
        ):
            is_quantity = _QUANTITY.search(f"{new.phrase} {control.name}") and not amounts_in(new.text)
            if is_quantity and (only_number(new.text) or 0) < 0 <= (only_number(old.text) or 0):
                yield Doubt(
                    control.family,
                    say("After {control}, the page says {text}.", control=control.title, text=quoted(new.phrase)),
                    Expect("no-text", new.at, new.text),
                )
        for field in now.view.controls if control.verb in ("less", "more") else ():
            was, value = now.before.by_key.get(field.key), number_of(field.value)
            low, high = number_of(field.min), number_of(field.max)
            if (
                was
                and not was.invalid
                and value is not None
                and ((low is not None and value < low) or (high is not None and value > high))
            ):
                message = say(
                    "{control} takes {field} to {text}, outside the limits that it declares.",
                    control=control.title,
                    field=field.title,
                    text=field.value,
                )
                yield Doubt(control.family, message, Expect("script", field.at, "field => field.validity.valid"))


def _labelled(view: View, label: re.Pattern[str]) -> tuple[Piece, float] | None:
    found = [piece for piece in view.figures if label.search(piece.phrase) and len(amounts_in(piece.text)) == 1]
    return (found[0], amounts_in(found[0].text)[0]) if len(found) == 1 else None


def _sums_of(rows: list[Row]) -> dict[str, float]:
    """Each way in which the rows might add up. There are none unless each row has an amount."""
    amounts = [amounts_in(row.text) for row in rows]
    if not all(amounts):
        return {}
    sums = {"amounts": sum(found[-1] for found in amounts)}
    if all(len(found) == 1 for found in amounts):
        sums["products"] = sum(
            found[0] * (1 if (q := _quantity(row)) is None else q) for found, row in zip(amounts, rows, strict=True)
        )
    return sums


@rule("sum-off", say("Work the sum out from the rows each time they change."))
def sum_off(trace: Trace) -> Iterator[Doubt]:
    """A sum that agreed with the rows until this step."""
    for now in last_click(trace):
        in_row = now.control is not None and now.control.item
        label = _SUBTOTAL if _labelled(now.before, _SUBTOTAL) else _TOTAL
        old, new = _labelled(now.before, label), _labelled(now.view, label)
        if not (old and new and (in_row or _changes_rows(now))) or now.before.has_pager or now.view.has_pager:
            return
        for at in sorted({*now.before.lists, *now.view.lists}):
            before, after = now.before.rows(at), now.view.rows(at)
            if [row.text for row in before] == [row.text for row in after] or any(
                label.search(row.text) for row in (*before, *after)
            ):
                continue
            ways = [
                way for way in _sums_of(after) if all(_adds_up(moment.view, at, label, way) for moment in trace[:-1])
            ]
            # Until it has agreed with some rows, a total may hold a fee or a tax that is not shown.
            is_known = ways and (any(moment.view.rows(at) for moment in trace[:-1]))
            if is_known and not any(_adds_up(now.view, at, label, way) for way in ways) and not _hides_rows(trace, at):
                if label is _SUBTOTAL or abs(old[1] - new[1]) < _CENT or not _other_amounts(now.view, at, new[0]):
                    total = _sums_of(after)[ways[-1] if "products" in ways and "amounts" not in ways else ways[0]]
                    message = say(
                        "The rows add up to {sum}, and the page says {text}.",
                        sum=f"{total:.2f}",
                        text=quoted(new[0].phrase),
                    )
                    yield Doubt("", message, Expect("no-text", new[0].at, new[0].text))


def _adds_up(view: View, at: str, label: re.Pattern[str], way: str) -> bool:
    stated, sums = _labelled(view, label), _sums_of(view.rows(at))
    return stated is None or (way in sums and abs(sums[way] - stated[1]) <= _CENT * max(1, len(view.rows(at))))


def _hides_rows(trace: Trace, at: str) -> bool:
    """A filter may be on, so that the total rightly covers more than is listed."""
    now = trace[-1]
    is_added = now.sent is not None and len(now.view.rows(at)) <= len(now.before.rows(at))
    return is_added or (now.control is not None and now.control.role == "checkbox")


def _other_amounts(view: View, at: str, total: Piece) -> bool:
    return any(
        _ADDED.search(p.phrase) or _SUBTRACTED.search(p.phrase) or "tax" in p.phrase.lower()
        for p in view.figures
        if p is not total
    )


@rule("line-off", say("Multiply the price by the quantity each time the quantity changes."))
def line_off(trace: Trace) -> Iterator[Doubt]:
    for now in last_click(trace):
        control, again = now.control, now.after
        old = control.row if control else None
        new = again.row if again else None
        if not (control and old and new and (now.verb in ("more", "less") or now.step.act == "leave")):
            return
        was, count = _quantity(old), _quantity(new)
        total = _labelled(now.view, _SUBTOTAL) or _labelled(now.view, _TOTAL)
        if not (was and count and was != count and total and any(amounts_in(new.text))):
            return
        prices, amounts = amounts_in(old.text), amounts_in(new.text)
        if (
            len(prices) == len(amounts) == 2
            and abs(prices[0] * was - prices[1]) < _CENT
            and amounts[0] == prices[0]
            and amounts[1] == prices[1]
        ):
            message = say(
                "The quantity is now {count}, and the row still says {text}.", count=shown(count), text=quoted(new.text)
            )
            yield Doubt(
                control.family, message, Expect("no-text", new.at, [n.text for n in numbers_in(new.text) if n.money][1])
            )


@rule("total-off", say("Include each of the amounts that are shown in the total, with its sign."))
def total_off(trace: Trace) -> Iterator[Doubt]:
    view = trace[-1].view
    subtotal, total = _labelled(view, _SUBTOTAL), _labelled(view, _TOTAL)
    if not (subtotal and total) or trace[-1].restless:
        return
    start, end = view.figures.index(subtotal[0]), view.figures.index(total[0])
    parts = [
        (piece, amounts[-1])
        for piece in view.figures[start + 1 : end]
        if (amounts := amounts_in(piece.text)) and not piece.control
    ]
    if not 0 < len(parts) <= 5 or total[1] == 0 or any(len(piece.phrase) > 45 for piece, _ in parts):
        return

    def reaches(choices: list[tuple[float, ...]]) -> bool:
        return any(
            abs(subtotal[1] + sum(chosen) - total[1]) <= _CENT * (len(parts) + 1)
            for chosen in itertools.product(*choices)
        )

    # Only a total that one dropped or reversed line explains is surely wrong.
    if not reaches([_readings(*part) for part in parts]) and reaches([(amount, -amount, 0) for _, amount in parts]):
        lines = ", ".join(
            quoted(piece.phrase) for piece in (subtotal[0], *(piece for piece, amount in parts if amount))
        )
        yield Doubt(
            "",
            say("The page says {text}, which is not what {lines} come to.", text=quoted(total[0].phrase), lines=lines),
            Expect("no-text", total[0].at, total[0].text),
        )


def _readings(piece: Piece, amount: float) -> tuple[float, ...]:
    """What a line between the subtotal and the total may rightly contribute."""
    if re.search(r"incl|saved?|saving|free|more|over|away|per |each|\(\W?\d+[.,]\d\d\)", piece.phrase, re.I):
        return amount, -amount, 0
    if _SUBTRACTED.search(piece.phrase):
        return (-abs(amount),)
    return (
        (amount,) if _ADDED.search(piece.phrase) or re.search(r"\btax\b", piece.phrase, re.I) else (amount, -amount, 0)
    )
