"""Going back brings the page back: toggles, opposites, undo, and removing what was added."""

import re
from collections.abc import Iterator

from pytest_assertiva.pages.numbers import skeleton
from pytest_assertiva.pages.rules.base import (
    Doubt,
    Expect,
    changed_figures,
    complaints,
    explained,
    grown_lists,
    in_order,
    is_history,
    last,
    not_back,
    rule,
    same_control,
    same_rows,
    set_as,
)
from pytest_assertiva.pages.rules.lists import position_in
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, Piece, View, kinship
from pytest_assertiva.pages.words import INVERSES, LETTERS, NEVER_FALLS, SELECT_ALL, pattern, quoted
from pytest_assertiva.wording import say

_ON_OR_OFF = pattern(r"\b(on|off|enabled|disabled)\b")
_ONLY_OPENS = pattern(r"open|show|edit|search")
_MARKS = pattern(r"like|fav|vote|star|seat|select")
_UNDOABLE = ("remove", "more", "less", "add", "move", "up", "down", "next", "back", "sweep", "empty")


def _is_toggle(control: Control) -> bool:
    """A pressed or expanded button among others of its kind may be one of a set, of which one is always on."""
    is_lone = control.aria in ("pressed", "expanded") and control.alone and not control.popup
    is_switch = control.role in ("checkbox", "switch", "menuitemcheckbox") and control.on is not None
    return is_switch or (is_lone and control.role == "button")


@rule("stuck-toggle", say("Derive the new state from the current one. Attributes are strings."), needs_all=True)
def stuck_toggle(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    if not moments or not same_control(*moments) or explained(moments[1]):
        return
    first, second, third = moments[0].control, moments[1].control, moments[1].after
    if not (first and second and third and third.usable and _is_toggle(first) and first.on != second.on == third.on):
        return
    if first.aria != "expanded" or first.name != third.name or not _ONLY_OPENS.match(first.name):
        message = (
            say("{control} turns on, and does not turn off again.", control=first.title)
            if third.on
            else say("{control} turns off, and does not turn on again.", control=first.title)
        )
        yield Doubt(first.family, message, set_as(first, third.at))


def _state(control: Control | None) -> object:
    return control and (control.on if control.on is not None else (control.look, skeleton(control.name)))


@rule("toggle-leaves", say("Undo the toggle's whole effect when it is switched back."))
def toggle_leaves(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    if not moments or not same_control(*moments) or any(moment.random or moment.dialogs for moment in moments):
        return
    control, switched = moments[0].control, moments[0].after
    start, middle, end = moments[0].before, moments[0].view, moments[1].view
    if not (control and switched and _state(control) == _state(moments[1].after) != _state(switched)):
        return
    others = [[(c.at, c.setting, c.look) for c in view.controls if c.at != control.at] for view in (start, end)]
    if control.column >= 0 or SELECT_ALL.search(control.name) or others[0] != others[1] or not same_rows(start, end):
        return
    how = say("{control} was switched, and switched back.", control=control.title)
    # Turning a card over twice may count a turn, but marking a thing twice must not count it twice.
    is_a_mark = control.on is not None or _MARKS.search(f"{control.name} {control.hint} {switched.look}")
    differences = changed_figures(start, end) if is_a_mark and not start.is_paged else []
    differences += _words_left_over(start, middle, end) if control.on is not None else []
    if differences:
        yield not_back(control.family, how, *differences[0])
    elif start.theme != middle.theme == end.theme and control.on is not None:
        message = how + " " + say("The page's colours did not change back.")
        yield Doubt(control.family, message, Expect("script", "body", theme_script(start)))


def theme_script(view: View) -> str:
    colours = "(getComputedStyle(element).backgroundColor + getComputedStyle(element).color)"
    return f"body => [document.documentElement, body].map(element => {colours}).join('') === {view.theme!r}"


def _words_left_over(start: View, middle: View, end: View) -> list[tuple[Piece, Piece]]:
    """Text that went from "off" to "on" with the toggle, and stayed."""
    return [
        (old, end.placed[at])
        for at, old in start.placed.items()
        if at in middle.placed and at in end.placed and not is_history(old)
        if old.text != middle.placed[at].text == end.placed[at].text
        if _ON_OR_OFF.sub("", old.text) == _ON_OR_OFF.sub("", end.placed[at].text)
    ]


def opposite_of(view: View, control: Control) -> Control | None:
    """The nearest control that promises to undo this one. In a row, it is one of the same item."""
    fitting = [
        other
        for other in view.with_verb(INVERSES.get(control.verb, "none"))
        if re.findall(r"\d+", other.name) == re.findall(r"\d+", control.name) or control.verb in ("next", "back")
        if other.item == control.item or not LETTERS.search(control.item + other.item)
    ]
    nearness = sorted((kinship(other.trail, control.trail) for other in fitting), reverse=True)
    if view.has_keypad or not fitting or nearness[0] in nearness[1:]:
        return None
    return max(fitting, key=lambda other: kinship(other.trail, control.trail))


def _there_and_back(moments: list[Moment]) -> Iterator[tuple[Control, str]]:
    """If the second step undoes the first: the first one's control, and a sentence that says so."""
    if not moments or moments[0].unchanged or any(moment.dialogs or moment.random for moment in moments):
        return
    control, opposite = moments[0].pressed, moments[1].pressed
    if control and opposite and opposite_of(moments[0].view, control) is opposite and not complaints(moments[0].view):
        yield control, say("{control} was followed by {other}.", control=control.title, other=opposite.title)


@rule("opposites", say("Make each of the two undo the other."), needs_all=True)
def opposites(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    for control, how in _there_and_back(moments):
        views = moments[0].before, moments[0].view, moments[1].view
        if control.verb == "swap":
            # Swapping twice may round a number, but gives the same choices.
            doubts = _values_lost([field for field in views[0].controls if field.kind == "select"], views[2], how)
        elif control.verb in ("next", "back"):
            doubts = (
                _row_astray(control, *views, how)
                if LETTERS.search(control.item)
                else _not_returned(control, *views, how)
            )
        else:
            return
        for doubt in doubts:
            yield doubt._replace(subject=min(control.verb, moments[1].verb))
            return


def _row_astray(control: Control, start: View, middle: View, end: View, how: str) -> Iterator[Doubt]:
    if all(control.item not in view.labels(control.listing) for view in (middle, end)):
        message = how + " " + say("The row {row} is not back in its list.", row=quoted(control.item))
        yield Doubt("", message, Expect("text", control.listing, control.item))


def _not_returned(control: Control, start: View, middle: View, end: View, how: str) -> Iterator[Doubt]:
    first, second, third = map(position_in, (start, middle, end))
    if first and second and third and second.place != first.place != third.place:
        yield not_back("", how, first.piece, third.piece)
    if first and second and first.place == second.place:
        return
    if not first and start.settings.keys() == middle.settings.keys() and control.verb == "next":
        replaced = [
            piece
            for at, piece in start.placed.items()
            if at in middle.placed and middle.placed[at].text != piece.text and not (is_history(piece) or piece.live)
        ]
        if replaced and all(piece.at in end.placed and piece.text not in end.texts for piece in replaced):
            yield not_back("", how, replaced[0], end.placed[replaced[0].at])
    if middle.photos != start.photos != end.photos and len(start.photos) == len(end.photos) and start.text == end.text:
        source = next(old for old, new in zip(start.photos, end.photos, strict=True) if old != new).lstrip("./")
        script = f"body => body.querySelector({f'img[src$={source[-40:]!r}]'!r}) !== null"
        yield Doubt("", how + " " + say("The picture is not the one from before."), Expect("script", "body", script))
    # A quiz may forget an answer, but a form keeps what was entered on a step.
    left_behind = [field for field in start.controls if field.is_input and field.key not in middle.by_key]
    has_text_fields = any(field.kind != "button" for field in left_behind)
    yield from _values_lost(left_behind if has_text_fields and not start.is_paged else [], end, how)


def _values_lost(fields: list[Control], end: View, how: str) -> Iterator[Doubt]:
    for field in fields:
        again = end.by_key.get(field.key)
        if again is None or field.type == "password" or not str(field.setting or "").strip():
            continue
        # Text may have been tidied, which is no loss.
        if again.setting != field.setting and (not again.setting or not field.is_typed):
            said = say(
                "The field {control} held {before}, and now holds {after}.",
                control=field.title,
                before=quoted("✓" if field.on else field.value),
                after=quoted(again.value),
            )
            yield Doubt("", f"{how} {said}", set_as(field, again.at))


def _figures_left(start: View, middle: View, end: View) -> list[tuple[Piece, Piece]]:
    """The numbers that a step changed, and that its undoing did not bring back."""
    moved = {piece.at for piece, _ in changed_figures(start, middle)}
    left = changed_figures(start, end) if same_rows(start, end) else []
    return [(old, new) for old, new in left if old.at in moved and not (new.control or NEVER_FALLS.search(new.phrase))]


@rule(
    "uneven-steps",
    say("Make each of the two undo the other, and update everything that depends on the value."),
    needs_all=True,
)
def uneven_steps(trace: Trace) -> Iterator[Doubt]:
    """More, less, more, more. The last step shows that the first was not cut short by a limit."""
    moments = last(trace, 4)
    for control, how in _there_and_back(moments):
        there, back, again, further = moments
        if control.verb not in ("more", "less") or further.unchanged or not there.step == again.step == further.step:
            return
        for old, new in [pair for pair in _figures_left(there.before, there.view, back.view) if not pair[1].live][:1]:
            doubt = not_back("", how, old, new)
            yield doubt._replace(expect=doubt.expect._replace(after=-2))


@rule("remove-leaves", say("Work every figure out from the list each time it changes."), needs_all=True)
def remove_leaves(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    if not moments or moments[1].verb != "remove" or not (moments[0].sent or moments[0].verb == "add"):
        return
    added, removed = moments
    control = removed.control
    if not (control and control.listing in grown_lists(added)) or control.item in added.before.labels(control.listing):
        return
    # Typing alone may show a count or a preview, which sending the form then clears.
    start = next(moment.view for moment in reversed(trace[:-2]) if not moment.sets)
    typed = {piece.at for piece, _ in changed_figures(start, added.before)}
    how = say("{row} was added, and removed again.", row=quoted(control.item))
    for old, new in _figures_left(added.before, added.view, removed.view):
        is_a_message = new.live or old.at not in trace[0].view.placed
        if old.at not in typed and not is_a_message and added.view.placed[old.at].text == new.text:
            yield not_back("", how, old, new)
            return


@rule("undo-fails", say("Save a copy of the state before each change, and restore all of it."), needs_all=True)
def undo_fails(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    if not moments or moments[0].unchanged or moments[0].control is None or moments[1].control is None:
        return
    done, undone = moments
    is_redone = (done.verb, undone.verb) == ("undo", "redo")
    if is_redone or (undone.verb == "undo" and _is_undoable(trace, done)):
        how = say(
            "{control} was followed by {other}.", control=moments[0].control.title, other=moments[1].control.title
        )
        for doubt in _not_undone(done.before, done.view, undone.view, how):
            yield doubt._replace(subject=undone.verb)
            return


def _is_undoable(trace: Trace, done: Moment) -> bool:
    """An Undo that was on offer already may belong to an earlier step."""
    if done.verb in ("undo", "redo") or done.step.act == "fill" or done.control is None:
        return False
    if done.step.act == "stroke" or not done.before.with_verb("undo"):
        return True
    family = done.control.family
    offering = [m for m in trace[1:] if m.view.with_verb("undo") and not m.before.with_verb("undo")]
    is_first_edit = done.verb in _UNDOABLE and all(moment.sets for moment in trace[1:-2]) and not done.before.has_pager
    return is_first_edit or any(moment.control and moment.control.family == family for moment in offering)


def _not_undone(start: View, middle: View, end: View, how: str) -> Iterator[Doubt]:
    for at in sorted({*start.lists, *middle.lists}):
        wanted, changed, got = ([(row.label, row.done) for row in view.rows(at)] for view in (start, middle, end))
        # A log of what was done only grows, and a message that offers the Undo is not an item.
        is_log = len(got) > len(changed) > len(wanted) or any(c.listing == at for c in middle.with_verb("undo"))
        if changed != wanted != got and not is_log and all(LETTERS.search(label) for label, _ in wanted):
            before, after = (quoted(", ".join(view.labels(at)), 90) for view in (start, end))
            said = say("The list was {before}, and is now {after}.", before=before, after=after)
            yield Doubt("", f"{how} {said}", in_order(at, start.labels(at)))
    yield from (not_back("", how, old, new) for old, new in _figures_left(start, middle, end) if not new.live)
    for canvas in start.controls:
        drawn, again = middle.by_key.get(canvas.key), end.by_key.get(canvas.key)
        if canvas.kind == "canvas" and drawn and again and canvas.value != drawn.value == again.value:
            yield Doubt("", how + " " + say("The canvas did not change back."), Expect("change", canvas.at))
