"""An action in a row acts on that row, and moving things about loses none of them."""

from collections import Counter
from collections.abc import Iterator

from pytest_assertiva.pages.numbers import skeleton
from pytest_assertiva.pages.rules.base import Doubt, Expect, explained, last_click, new_controls, rule
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, Row, View
from pytest_assertiva.pages.words import LETTERS, SELECT_ALL, pattern, quoted
from pytest_assertiva.wording import say

_SHOWS_DONE = pattern(r"(completed?|done|finished)( \(?\d+\)?)?$")
_SHOWS_OPEN = pattern(r"(active|open|pending|remaining|incomplete|to ?do)( \(?\d+\)?)?$")
_MOVES = ("move", "next", "back")


def _row_actions(trace: Trace) -> Iterator[tuple[Moment, Control, Row]]:
    """The last step, if it clicked in a row that has a name of its own."""
    for now in last_click(trace):
        control = now.pressed
        if control and control.row and LETTERS.search(control.item) and not _is_numbered(now.before, control.listing):
            yield now, control, control.row


def _is_numbered(view: View, at: str) -> bool:
    """Rows such as "Guest 1" and "Guest 2" are named by their place, and are renamed when one goes."""
    return len({skeleton(label) for label in view.labels(at)}) < len(set(view.labels(at)))


@rule("wrong-row", say("Find the item by its id, not by its position in what is shown."))
def wrong_row(trace: Trace) -> Iterator[Doubt]:
    for now, control, row in _row_actions(trace):
        if control.verb == "edit":
            yield from _opens_another(now, control, row)
        elif control.verb in ("remove", *_MOVES):
            yield from _takes_another(now, control, row)
        elif control.verb in ("more", "less") or control.role == "checkbox" or control.aria == "pressed":
            yield from _changes_another(now, control, row)


def _opens_another(now: Moment, control: Control, row: Row) -> Iterator[Doubt]:
    fields = [
        field for field in now.view.usable if field.is_typed and field.value != now.before.settings.get(field.key)
    ]
    others = {label for label in now.before.labels(control.listing) if label not in row.text and LETTERS.search(label)}
    if not any(field.value == row.label for field in fields):
        for field in [field for field in fields if field.value in others][:1]:
            message = say("{control} opens another row, {other}.", control=control.title, other=quoted(field.value))
            yield Doubt(control.family, message, Expect("value", field.at, row.label))


def _takes_another(now: Moment, control: Control, row: Row) -> Iterator[Doubt]:
    before, after = (Counter(view.labels(control.listing)) for view in (now.before, now.view))
    others = [label for label in before - after if label != row.label and LETTERS.search(label)]
    if not others or (now.dialogs and not now.asked) or (not after and new_controls(now)):
        return
    keeps_its_own = after[row.label] == before[row.label]
    if control.verb != "remove" and keeps_its_own:
        message = say("{control} changes another row, {other}.", control=control.title, other=quoted(others[0]))
        yield Doubt(control.family, message, Expect("text", control.listing, others[0]))
    elif control.verb == "remove" and (keeps_its_own or not (after - before or now.before.has_pager)):
        message = say("{control} removes another row, {other}.", control=control.title, other=quoted(others[0]))
        yield Doubt(control.family, message, Expect("text", "body", others[0]))


def _changes_another(now: Moment, control: Control, row: Row) -> Iterator[Doubt]:
    def content(view: View, one: Row) -> object:
        return one.cells, one.typed, one.done, [other.on for other in view.controls if other.row is one]

    at = control.listing
    if now.before.labels(at) != now.view.labels(at) or now.before.labels(at).count(row.label) > 1:
        return
    pairs = zip(now.before.rows(at), now.view.rows(at), strict=True)
    changed = [old for old, new in pairs if content(now.before, old) != content(now.view, new)]
    if len(changed) == 1 and changed[0] is not row:
        message = say("{control} changes another row, {other}.", control=control.title, other=quoted(changed[0].label))
        yield Doubt(control.family, message, Expect("change", row.at))


@rule("row-stays", say("Act on the row's own item, and draw the list again."), needs_all=True)
def row_stays(trace: Trace) -> Iterator[Doubt]:
    for now, control, row in _row_actions(trace):
        at, again = control.listing, now.after
        if explained(now) or now.before.rows(at) != now.view.rows(at) or not trace[0].scripted:
            return
        if again is None or (again.name, again.on) != (control.name, control.on):
            return
        # A form may keep its last line, and a product may have an Add and a Remove of its own.
        can_be_idle = row.typed or any(other.row is row for other in now.before.with_verb("add", "more"))
        if control.verb == "remove" and not (can_be_idle and now.unchanged):
            message = say("{control} leaves its row in the list.", control=control.title)
            yield Doubt(control.family, message, Expect("no-text", at, row.label))
        elif control.role == "checkbox" and now.view.text != now.before.text:
            message = say("{control} changes the page, and its own tick stays as it was.", control=control.title)
            yield Doubt(control.family, message, Expect("change", at))


def _all_labels(view: View, like: str) -> Counter[str]:
    """The rows of every list that is built like this one, as the columns of a board are."""
    kind = like.rpartition(" > ")[2]
    return Counter(label for at in view.lists if at.endswith(f" > {kind}") for label in view.labels(at))


@rule("move-loses", say("Take the item out of its old place exactly once, and put it in the new one."))
def move_loses(trace: Trace) -> Iterator[Doubt]:
    for now in last_click(trace):
        control, is_drag = now.control, now.step.act == "drag"
        if not (control and LETTERS.search(control.item) and (is_drag or now.verb in ("up", "down", *_MOVES))):
            return
        if now.before.has_pager or now.dialogs or _is_numbered(now.before, control.listing):
            return
        before, after = _all_labels(now.before, control.listing), _all_labels(now.view, control.listing)
        lost = [label for label in before - after if label not in now.view.text]
        doubled = [label for label in after - before if label in before]
        # Dragging from a palette makes a copy, dragging to a bin removes, and "Move to archive" hides.
        hides = now.verb == "move" or explained(now) or (is_drag and lost == [control.item])
        if doubled and (lost or not is_drag):
            message = say("After {control}, {row} is listed twice.", control=control.title, row=quoted(doubled[0]))
            script = f"body => body.innerText.split({doubled[0]!r}).length <= {before[doubled[0]] + 1}"
            yield Doubt(control.family, message, Expect("script", "body", script))
        elif lost and not hides:
            message = say("After {control}, {row} is gone.", control=control.title, row=quoted(lost[0]))
            yield Doubt(control.family, message, Expect("text", "body", lost[0]))


@rule("wrong-move", say("Swap the item with its neighbour, and do nothing at the end of the list."))
def wrong_move(trace: Trace) -> Iterator[Doubt]:
    for now, control, row in _row_actions(trace):
        if control.verb not in ("up", "down") or now.before.has_pager or explained(now):
            return
        before, after = now.before.rows(control.listing), now.view.rows(control.listing)
        labels = [other.label for other in after]
        wanted = control.index + (1 if control.verb == "down" else -1)
        if labels.count(row.label) != 1 or not 0 <= wanted < len(after) or not _only_reordered(before, after):
            return
        if labels[wanted] != row.label:
            message = say(
                "{control} takes its row from place {before} to place {after}.",
                control=control.title,
                before=control.index + 1,
                after=labels.index(row.label) + 1,
            )
            yield Doubt(control.family, message, Expect("text", after[wanted].at, row.label))


def _only_reordered(before: list[Row], after: list[Row]) -> bool:
    """Arrows that change a number in the row are votes, unless that number is its rank."""

    def unranked(rows: list[Row]) -> list[list[str]]:
        return sorted([cell for cell in row.cells if cell.strip("#. ") != str(at)] for at, row in enumerate(rows, 1))

    is_same = sorted(row.cells for row in before) == sorted(row.cells for row in after)
    return is_same or unranked(before) == unranked(after)


@rule("wrong-rows", say("Check the condition that picks the rows."), needs_all=True)
def wrong_rows(trace: Trace) -> Iterator[Doubt]:
    """Controls whose names say which rows they mean: Clear completed, Select all, Active and Completed."""
    for now in last_click(trace):
        control = now.pressed
        ticked = [at for at in now.before.lists if any(row.done is not None for row in now.before.rows(at))]
        if control is None or len(ticked) != 1 or (control.item and control.listing == ticked[0]):
            return
        if control.verb == "sweep":
            yield from _badly_swept(now, control, ticked[0])
        elif (wanted := _ticks_promised(trace, control, ticked[0])) is not None:
            yield from _misfits(now, control, ticked[0], wanted)


def _badly_swept(now: Moment, control: Control, at: str) -> Iterator[Doubt]:
    lost = [row.label for row in now.before.rows(at) if not row.done and row.label not in now.view.text]
    left = [row.label for row in now.view.rows(at) if row.done]
    if lost and not (now.before.has_pager or new_controls(now)):
        message = say("{control} removes {row}, which is not ticked.", control=control.title, row=quoted(lost[0]))
        yield Doubt(control.family, message, Expect("text", at, lost[0]))
    elif left and not explained(now) and not any("select" in other.name.lower() for other in now.view.controls):
        message = say("{control} leaves {row}, which is ticked.", control=control.title, row=quoted(left[0]))
        yield Doubt(control.family, message, Expect("no-text", at, left[0]))


def _ticks_promised(trace: Trace, control: Control, at: str) -> bool | None:
    """Whether every row should now be ticked, or none. None if the control promises neither."""
    now = trace[-1]
    if SELECT_ALL.search(control.name):
        return True if now.after and now.after.on and not control.on else None
    names = {other.name for other in now.before.controls}
    if control.role == "checkbox" or not (any(map(_SHOWS_DONE.match, names)) and any(map(_SHOWS_OPEN.match, names))):
        return None
    # In a table with a status column, a tick only selects.
    cells = {cell for moment in trace for row in moment.view.rows(at) for cell in row.cells}
    if any(_SHOWS_DONE.match(cell) or _SHOWS_OPEN.match(cell) for cell in cells) or (control.on and not now.unchanged):
        return None
    return True if _SHOWS_DONE.match(control.name) else False if _SHOWS_OPEN.match(control.name) else None


def _misfits(now: Moment, control: Control, at: str, wanted: bool) -> Iterator[Doubt]:
    locked = [other.row for other in now.view.controls if other.disabled and other.role == "checkbox"]
    misfits = [row for row in now.view.rows(at) if row.done is (not wanted) and row.label and row not in locked]
    # A second click on a filter may lift it.
    if misfits and not (now.after and now.after.on is False):
        values = {"control": control.title, "row": quoted(misfits[0].label)}
        message = (
            say("After {control}, the list shows {row} unticked.", **values)
            if wanted
            else say("After {control}, the list shows {row} ticked.", **values)
        )
        script = f"rows => rows.every(row => row.querySelector('[type=checkbox]').checked === {str(wanted).lower()})"
        yield Doubt(control.family, message, Expect("script", at, script))
