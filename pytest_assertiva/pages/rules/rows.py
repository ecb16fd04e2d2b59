"""An action in a row acts on that row, and moving things about loses none of them."""

import re
from collections import Counter
from collections.abc import Iterator

from pytest_assertiva.pages.numbers import skeleton
from pytest_assertiva.pages.rules.base import Doubt, Expect, explained, last_click, new_controls, row_changes, rule
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, Row, View, is_within
from pytest_assertiva.pages.words import LETTERS, SELECT_ALL, pattern, quoted
from pytest_assertiva.wording import say

_SHOWS_DONE = pattern(r"(completed?|done|finished)( \(?\d+\)?)?$")
_SHOWS_OPEN = pattern(r"(active|open|pending|remaining|incomplete|to ?do)( \(?\d+\)?)?$")


def _row_action(trace: Trace) -> tuple[Moment, Control, Row] | None:
    for now in last_click(trace):
        control = now.pressed
        row = control.row if control else None
        if control and row and LETTERS.search(row.label):
            return now, control, row
    return None


def _is_numbered(view: View, at: str) -> bool:
    """Rows such as "Guest 1" and "Guest 2" are named by their place, and are renamed when one goes."""
    return len({skeleton(label) for label in view.labels(at)}) < len(set(view.labels(at)))


@rule("wrong-row", say("Find the item by its id, not by its position in what is shown."))
def wrong_row(trace: Trace) -> Iterator[Doubt]:
    action = _row_action(trace)
    if action is None or _is_numbered(action[0].before, action[1].listing):
        return
    now, control, row = action
    at, names = control.listing, now.before.labels(control.listing)
    gone, came = row_changes(now, at)
    others = [label for label in gone if label != row.label and LETTERS.search(label)]
    nests = any(
        is_within(inner.trail, row.trail) for inner in now.before.lists.values() if inner.at != at and at in inner.at
    )
    if (
        control.verb == "remove"
        and others
        and not nests
        and (at in now.view.lists or (len(names) > 1 and not new_controls(now)))
    ):
        if row.label not in gone or not (came or now.before.has_pager):
            message = say("{control} removes another row, {other}.", control=control.title, other=quoted(others[0]))
            yield Doubt(control.family, message, Expect("text", "body", others[0]))
    elif control.verb == "edit":
        values = [field.value for field in new_controls(now) if field.kind == "field"]
        strange = [value for value in values if value in names and value not in row.text and LETTERS.search(value)]
        if strange and row.label not in values:
            message = say("{control} opens another row, {other}.", control=control.title, other=quoted(strange[0]))
            field = next(field for field in new_controls(now) if field.value == strange[0])
            yield Doubt(control.family, message, Expect("value", field.at, row.label))
    elif names == now.view.labels(at) and (control.verb in ("more", "less") or control.role == "checkbox"):
        pairs = zip(now.before.rows(at), now.view.rows(at), strict=True)
        changed = [old for old, new in pairs if (old.cells, old.typed, old.done) != (new.cells, new.typed, new.done)]
        if len(changed) == 1 and changed[0] is not row and names.count(row.label) == 1:
            message = say(
                "{control} changes another row, {other}.", control=control.title, other=quoted(changed[0].label)
            )
            yield Doubt(control.family, message, Expect("change", row.at))


@rule("row-stays", say("Remove the row's own item, and draw the list again."), needs_all=True)
def row_stays(trace: Trace) -> Iterator[Doubt]:
    action = _row_action(trace)
    if action is None or action[1].verb != "remove" or explained(action[0]):
        return
    now, control, row = action
    before, after = now.before.rows(control.listing), now.view.rows(control.listing)
    # A form may keep its last line, and a list may have an Add and a Remove for each of its products.
    has_twin = any(
        other.verb in ("add", "more") and (other.listing, other.index) == (control.listing, control.index)
        for other in now.before.controls
    )
    if (
        before == after
        and not row.typed
        and now.after
        and now.after.name == control.name
        and not (has_twin and now.silent)
    ):
        if trace[0].scripted and now.before.labels(control.listing).count(row.label) == 1:
            message = say("{control} leaves its row in the list.", control=control.title)
            yield Doubt(control.family, message, Expect("no-text", control.listing, row.label))


def _all_labels(view: View, like: str) -> Counter[str]:
    """The rows of every list that is built like this one, as the columns of a board are."""
    kind = like.rpartition(" > ")[2]
    return Counter(label for at in view.lists if at.endswith(f" > {kind}") for label in view.labels(at))


@rule("move-loses", say("Take the item out of its old place exactly once, and put it in the new one."))
def move_loses(trace: Trace) -> Iterator[Doubt]:
    for now in last_click(trace):
        control = now.control
        row = control.row if control else None
        moves = now.verb in ("up", "down", "move", "next", "back") or now.step.act == "drag"
        if not (control and row and moves and LETTERS.search(row.label)) or now.before.has_pager or explained(now):
            return
        before, after = _all_labels(now.before, control.listing), _all_labels(now.view, control.listing)
        lost = [label for label in before - after if label not in now.view.text]
        doubled = [label for label in after - before if label in before]
        # Dragging from a palette makes a copy, and dragging to a bin removes.
        if doubled and (now.step.act == "click" or lost):
            message = say("After {control}, {row} is listed twice.", control=control.title, row=quoted(doubled[0]))
            script = f"body => body.innerText.split({doubled[0]!r}).length <= {before[doubled[0]] + 1}"
            yield Doubt(control.family, message, Expect("script", "body", script))
        elif (
            lost and (now.step.act == "click" or lost != [row.label]) and not _is_numbered(now.before, control.listing)
        ):
            if now.verb != "move" or re.search(r"left|right|→|←", control.name):
                message = say("After {control}, {row} is gone.", control=control.title, row=quoted(lost[0]))
                yield Doubt(control.family, message, Expect("text", "body", lost[0]))


@rule("wrong-move", say("Swap the item with its neighbour, and do nothing at the end of the list."))
def wrong_move(trace: Trace) -> Iterator[Doubt]:
    action = _row_action(trace)
    if action is None or action[1].verb not in ("up", "down"):
        return
    now, control, row = action
    before, after = (view.rows(control.listing) for view in (now.before, now.view))
    names = [other.label for other in after]
    # Arrows that change a number in the row are votes.
    if Counter(skeleton(r.label) for r in before).most_common(1)[0][1] > 1 or not _same_apart_from_rank(before, after):
        return
    wanted = control.index + (1 if control.verb == "down" else -1)
    if 0 <= wanted < len(before) and names.index(row.label) != wanted and not (now.before.has_pager or explained(now)):
        message = say(
            "{control} takes its row from place {before} to place {after}.",
            control=control.title,
            before=control.index + 1,
            after=names.index(row.label) + 1,
        )
        yield Doubt(control.family, message, Expect("text", after[wanted].at, row.label))


def _same_apart_from_rank(before: list[Row], after: list[Row]) -> bool:
    def contents(rows: list[Row]) -> list[list[str]]:
        return sorted(
            [cell for cell in row.cells if cell.strip("#. ") != str(place)] for place, row in enumerate(rows, 1)
        )

    is_same = sorted(row.cells for row in before) == sorted(row.cells for row in after)
    is_same_ranked = contents(before) == contents(after)
    return (is_same or is_same_ranked) and sorted(r.label for r in before) == sorted(r.label for r in after)


@rule("wrong-rows", say("Check the condition that picks the rows."), needs_all=True)
def wrong_rows(trace: Trace) -> Iterator[Doubt]:
    """Controls whose names say which rows they keep: Clear completed, Active, Completed and Select all."""
    for now in last_click(trace):
        control = now.pressed
        ticked = [at for at in now.before.lists if any(row.done is not None for row in now.before.rows(at))]
        if control is None or len(ticked) != 1 or (control.item and control.listing == ticked[0]):
            return
        [at] = ticked
        before, after = now.before.rows(at), now.view.rows(at)
        if control.verb == "sweep" and not new_controls(now):
            left = [row for row in after if row.done and row in before]
            lost = [row for row in before if not row.done and row.label not in now.view.labels(at)]
            if lost and not now.before.has_pager:
                message = say(
                    "{control} removes {row}, which is not ticked.", control=control.title, row=quoted(lost[0].label)
                )
                yield Doubt(control.family, message, Expect("text", at, lost[0].label))
            elif (left or (len(after) < len(before) and any(row.done for row in after))) and not explained(now):
                label = next(row.label for row in after if row.done)
                message = say("{control} leaves {row}, which is ticked.", control=control.title, row=quoted(label))
                yield Doubt(control.family, message, Expect("no-text", at, label))
        elif SELECT_ALL.search(control.name) and now.after and now.after.on and not control.on:
            yield from _misfits(control, at, [row for row in after if row.done is False and row.label], now)
        elif not control.is_input or control.role == "radio":
            names = {other.name for other in now.before.controls}
            if any(map(_SHOWS_DONE.match, names)) and any(map(_SHOWS_OPEN.match, names)):
                unwanted = (
                    False if _SHOWS_DONE.match(control.name) else True if _SHOWS_OPEN.match(control.name) else None
                )
                if unwanted is not None and _ticks_mean_done(trace, at):
                    yield from _misfits(control, at, [row for row in after if row.done is unwanted], now)


def _ticks_mean_done(trace: Trace, at: str) -> bool:
    """In a table with a status column, a tick only selects."""
    cells = {cell for moment in trace for row in moment.view.rows(at) for cell in row.cells}
    return not any(_SHOWS_DONE.match(cell) or _SHOWS_OPEN.match(cell) for cell in cells)


def _misfits(control: Control, at: str, rows: list[Row], now: Moment) -> Iterator[Doubt]:
    locked = {
        (other.listing, other.index) for other in now.view.controls if other.disabled and other.role == "checkbox"
    }
    for row in [row for row in rows if (at, now.view.rows(at).index(row)) not in locked][:1]:
        message = (
            say("After {control}, the list shows {row} ticked.", control=control.title, row=quoted(row.label))
            if row.done
            else say("After {control}, the list shows {row} unticked.", control=control.title, row=quoted(row.label))
        )
        script = (
            f"rows => rows.every(row => row.querySelector('[type=checkbox]')?.checked === {str(not row.done).lower()})"
        )
        yield Doubt(control.family, message, Expect("script", at, script))
