"""Counts follow the rows and their ticks, and quantities stay within their limits."""

import re
from collections.abc import Iterator

from pytest_assertiva.pages.numbers import amounts_in, numbers_in, only_number, shown, skeleton
from pytest_assertiva.pages.rules.base import Doubt, Expect, changed_figures, gone, is_history, last_click, rule
from pytest_assertiva.pages.samples import number_of
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, Piece, Row, is_within, kinship
from pytest_assertiva.pages.words import NEVER_FALLS, pattern, quoted
from pytest_assertiva.wording import say

_NOT_ROWS = r"(?!days?|hours?|min|sec|char|words?|seats?|tries|attempts?|lives|guess|moves?|slots?|spots?|points?)"
_LEFT = pattern(
    rf"(?<![\d.$/])(\d+)(?: of \d+)? (?:{_NOT_ROWS}[a-z]+ )?(?:left|remaining|to do|to go|pending|active|open)\b"
    r"|^(?:remaining|left|pending|active|open):? \(?(\d+)\)?$"
)
_DONE = pattern(
    r"(?<![\d.$/])(\d+)(?: ?(?:of|/) ?\d+)? (?:[a-z]+ )?(?:done|completed?|selected|checked|packed|finished)\b"
    r"|^(?:done|completed?|selected):? \(?(\d+)\)?$"
)
_COUNT = pattern(
    r"\(\d+\)$|^\d+ (items?|tasks?|todos?|notes?|entr(y|ies)|cards?|contacts?|rows?|records?|total)$"
    r"|^(total|count|items|tasks|notes):? \d+$"
)
_QUANTITY = pattern(
    r"\b(qty|quantity|guests?|adults?|child(ren)?|seats?|tickets?|servings?|items?|people|rooms?|nights?|in stock|"
    r"likes?|spots?|copies)\b"
)
_PLAIN_QUANTITY = pattern(r"(?:qty:? ?|[x×] ?)?([-−]?\d+)(?: ?[x×])?")
_TIMES = pattern(r"(?<![a-z])[x×] ?(\d+)\b(?![.,]\d)|(?<![\d.,$])(\d+) ?[x×](?![a-z])")


def quantity_in(row: Row) -> float | None:
    """The one plain whole number in a row, or the one beside a multiplication sign."""
    plain = [match[1] for cell in (*row.cells, *row.typed) if (match := _PLAIN_QUANTITY.fullmatch(cell))]
    found = plain or [match[1] or match[2] for cell in row.cells if (match := _TIMES.search(cell))]
    return only_number(found[0]) if len(found) == 1 else None


def changes_rows(moment: Moment) -> bool:
    """The step adds, removes or moves an item, as a filter does not."""
    control = moment.control
    moves = control and control.item and (moment.verb in ("move", "next", "back") or moment.step.act == "drag")
    adds = moment.sent and not any(field.is_search for field in moment.sent.fields)
    return bool(moves or adds or moment.verb in ("remove", "add", "empty", "sweep"))


def _counted(expression: re.Pattern[str], piece: Piece) -> int | None:
    match = expression.search(piece.phrase)
    return int(next(filter(None, match.groups()))) if match and not is_history(piece) else None


@rule("count-stale", say("Work the count out from the list each time it changes."))
def count_stale(trace: Trace) -> Iterator[Doubt]:
    """Counts such as "2 left" and "1 done" follow the ticks."""
    for now in last_click(trace):
        control, again = now.pressed, now.after
        if not (control and control.row and again and control.role == "checkbox" and again.on != control.on):
            return
        rows = now.before.rows(control.listing)
        ticked, change = sum(bool(row.done) for row in rows), 1 if again.on else -1
        for expression, wanted in ((_LEFT, -change), (_DONE, change)):
            old = _tick_counter(now, control, expression)
            was = old and _counted(expression, old)
            if old is None or was is None or was not in (ticked, len(rows) - ticked, len(rows)):
                continue
            new = now.view.placed[old.at]
            if _counted(expression, new) not in (was + wanted, None):
                message = say(
                    "After {control}, {count} of {total} rows are ticked, and the page says {text}.",
                    control=control.title,
                    count=ticked + change,
                    total=len(rows),
                    text=quoted(new.phrase),
                )
                is_same = old.text == new.text
                yield Doubt(skeleton(new.phrase), message, Expect("change", new.at) if is_same else gone(new))


def _tick_counter(now: Moment, control: Control, expression: re.Pattern[str]) -> Piece | None:
    listing = now.before.lists[control.listing]
    pieces = [piece for piece in now.before.figures if _counted(expression, piece) is not None]
    pieces = [piece for piece in pieces if not any(is_within(piece.trail, row.trail) for row in listing.rows)]
    if len(pieces) != 1 or pieces[0].at not in now.view.placed or control.row is None or control.row.done is None:
        return None
    # Where a tick only selects, "3 open" has nothing to do with it.
    selects = listing.columns or "select" in f"{now.view.text} {control.name}".lower()
    return pieces[0] if not selects or "selected" in pieces[0].phrase.lower() else None


@rule("count-off", say("Work the count out from the list each time it changes."))
def count_off(trace: Trace) -> Iterator[Doubt]:
    """A number that has been the length of a list all along stays behind when the list changes."""
    for now in last_click(trace):
        if not changes_rows(now) or now.before.has_pager or now.view.has_pager:
            return
        for at in sorted({*now.before.lists, *now.view.lists}):
            before, after = len(now.before.rows(at)), len(now.view.rows(at))
            if before == after or (abs(before - after) > 1 and now.verb not in ("empty", "sweep")):
                continue
            for piece in now.before.figures:
                later = now.view.placed.get(piece.at)
                if not later or only_number(piece.text) != before or only_number(later.text) == after:
                    continue
                if skeleton(piece.phrase) == skeleton(later.phrase) and _is_the_length(trace, piece, at):
                    message = say(
                        "The list now holds {count}, and the page says {text}.", count=after, text=quoted(later.phrase)
                    )
                    yield Doubt(skeleton(piece.text), message, gone(later))


def _is_the_length(trace: Trace, piece: Piece, at: str) -> bool:
    views = [moment.view for moment in trace[:-1] if piece.at in moment.view.placed]
    rows = [row for view in (*views, trace[-1].view) for row in view.rows(at)]
    follows_ticks = _DONE.search(piece.phrase) or (_LEFT.search(piece.phrase) and any(row.done for row in rows))
    if follows_ticks or is_history(piece) or NEVER_FALLS.search(piece.phrase) or amounts_in(piece.text):
        return False
    # Where rows have quantities, the number may be their sum.
    if any(is_within(piece.trail, row.trail) or quantity_in(row) not in (None, 1) for row in rows):
        return False
    if any(only_number(view.placed[piece.at].text) != len(view.rows(at)) for view in views):
        return False
    lengths = {len(view.rows(at)) for view in views}
    is_named = bool(_COUNT.search(piece.phrase) or _LEFT.search(piece.phrase))
    if len(lengths) > 1:
        return is_named or (len(lengths) > 2 and not any(numbers_in(row.text) for row in rows))
    return _stands_by(trace[-1], piece, at, is_named)


def _stands_by(now: Moment, piece: Piece, at: str, is_named: bool) -> bool:
    """With one length seen, the number must be called a count or head the list, and fit no nearer list."""
    listing = now.before.lists.get(at)
    if listing is None:
        return False
    nearness = kinship(piece.trail, listing.trail)
    is_badge = piece.text.isdigit() and nearness >= max(2, listing.trail.count("."))
    rivals = [other for other in now.before.lists.values() if other.at != at and len(other.rows) == len(listing.rows)]
    is_contested = any(
        kinship(other.trail, piece.trail) >= nearness
        and not any(is_within(piece.trail, row.trail) for row in other.rows)
        for other in rivals
    )
    return (is_named or is_badge) and not is_contested


@rule("negative", say("Stop at the lowest value that makes sense, or remove the row."))
def negative(trace: Trace) -> Iterator[Doubt]:
    """A plain counter may go below zero. A number of things may not."""
    for now in last_click(trace):
        control = now.pressed
        if control is None or control.verb not in ("less", "more", "add", "remove", "submit"):
            return
        row = now.after.row if now.after else None
        count = quantity_in(row) if row and amounts_in(row.text) and control.verb == "less" else None
        if count is not None and count < 0:
            message = say("{control} takes the quantity to {count}.", control=control.title, count=shown(count))
            script = r"rows => !rows.some(row => /[-−]\d/.test(row.innerText))"
            yield Doubt(control.family, message, Expect("script", control.listing, script))
            return
        for old, new in changed_figures(now.before, now.view) if not now.sent else ():
            is_of_things = _QUANTITY.search(f"{new.phrase} {control.name}") and not amounts_in(new.text)
            if is_of_things and (only_number(new.text) or 0) < 0 <= (only_number(old.text) or 0):
                message = say("After {control}, the page says {text}.", control=control.title, text=quoted(new.phrase))
                yield Doubt(control.family, message, gone(new))
        for field in now.view.controls if control.verb in ("less", "more") else ():
            was = now.before.by_key.get(field.key)
            if was and not was.beyond and field.beyond and number_of(was.value) is not None:
                message = say(
                    "{control} takes {field} to {text}, outside the limits that it declares.",
                    control=control.title,
                    field=field.title,
                    text=field.value,
                )
                yield Doubt(control.family, message, Expect("script", field.at, "field => field.validity.valid"))
