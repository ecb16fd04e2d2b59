"""Going back brings the page back: toggles, opposites, undo and reset. And doing the same thing gives the same result."""

import re
from collections.abc import Iterator

from pytest_assertiva.pages.numbers import skeleton
from pytest_assertiva.pages.rules.base import (
    Doubt,
    Expect,
    changed_figures,
    explained,
    is_history,
    last,
    rule,
    same_control,
    same_rows,
)
from pytest_assertiva.pages.rules.forms import complaints
from pytest_assertiva.pages.rules.lists import position_in
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, Piece, View, kinship
from pytest_assertiva.pages.words import INVERSES, LETTERS, SELECT_ALL, pattern, quoted
from pytest_assertiva.wording import say

_ON_OR_OFF = pattern(r"\b(on|off|enabled|disabled)\b")


def _state(control: Control | None) -> object:
    return control and (control.on if control.on is not None else (control.look, skeleton(control.name)))


def _others(view: View, control: Control) -> list[object]:
    return [(other.at, other.setting, other.look) for other in view.controls if other.at != control.at]


def _is_toggle(control: Control) -> bool:
    is_lone = (
        control.aria in ("pressed", "expanded") and control.alone and not control.popup and control.role == "button"
    )
    return is_lone or (control.role in ("checkbox", "switch", "menuitemcheckbox") and control.on is not None)


def _not_back(first: Piece, now: Piece, how: str) -> Doubt:
    message = how + " " + say(
        "The page said {before}, and now says {after}.",
        before=quoted(first.phrase),
        after=quoted(now.phrase),
    )
    return Doubt("", message, Expect("text", now.at, first.text))


@rule("stuck-toggle", say("Derive the new state from the current one. Attributes are strings."), needs_all=True)
def stuck_toggle(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    if not moments or not same_control(*moments):
        return
    first, second = moments
    control, again = first.control, second.after
    if control and again and second.control and _is_toggle(control) and control.on != second.control.on == again.on:
        # "Show more" may only ever open.
        if (
            not explained(second)
            and again.usable
            and (
                control.aria != "expanded"
                or control.name != again.name
                or not re.match(r"(?i)open|show|edit", control.name)
            )
        ):
            message = (
                say("{control} turns on, and does not turn off again.", control=control.title)
                if again.on
                else say("{control} turns off, and does not turn on again.", control=control.title)
            )
            yield Doubt(control.family, message, Expect("change", again.at))


@rule("toggle-leaves", say("Undo the toggle's whole effect when it is switched back."))
def toggle_leaves(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    if not moments or not same_control(*moments) or any(moment.random or moment.dialogs for moment in moments):
        return
    first, second = moments
    control, start, end = first.control, first.before, second.view
    if control is None or not _state(control) == _state(second.after) != _state(first.after) or control.column >= 0:
        return
    if SELECT_ALL.search(control.name) or _others(start, control) != _others(end, control) or not same_rows(start, end):
        return
    how = say("{control} was switched, and switched back.", control=control.title)
    # Turning a card over twice may count a turn, but it does not change money or what is selected.
    counts = control.on is not None or re.search(
        r"(?i)like|fav|vote|star|seat|select", f"{control.name} {control.hint} {_look(first.after)}"
    )
    for old, new in changed_figures(start, end)[:1] if counts and not start.is_paged else ():
        yield _not_back(old, new, how)._replace(subject=control.family)
        return
    for at, old in start.placed.items() if control.on is not None else ():
        new, middle = end.placed.get(at), first.view.placed.get(at)
        if new and middle and old.text != new.text == middle.text and not is_history(old):
            if _ON_OR_OFF.search(old.text) and _ON_OR_OFF.sub("", old.text) == _ON_OR_OFF.sub("", new.text):
                yield _not_back(old, new, how)._replace(subject=control.family)
                return
    if start.theme != first.view.theme == end.theme and control.on is not None:
        message = how + " " + say("The page's colours did not change back.")
        yield Doubt(control.family, message, Expect("change"))


def _look(control: Control | None) -> str:
    return control.look if control else ""


def opposite_of(view: View, control: Control) -> Control | None:
    """The nearest control that promises to undo this one. In a row, it is one of the same item."""
    fitting = [
        other
        for other in view.with_verb(INVERSES.get(control.verb, "none"))
        if re.findall(r"\d+", other.name) == re.findall(r"\d+", control.name) or control.verb in ("next", "back")
        if skeleton(other.item) == skeleton(control.item)
    ]
    near = sorted(fitting, key=lambda other: -kinship(other.trail, control.trail))
    is_clear = len(near) == 1 or (
        near and kinship(near[0].trail, control.trail) > kinship(near[1].trail, control.trail)
    )
    return near[0] if is_clear and not view.has_keypad else None


def _there_and_back(moments: list[Moment]) -> Control | None:
    if not moments or moments[0].unchanged or any(moment.dialogs for moment in moments):
        return None
    there, back = moments[:2]
    control = there.pressed
    is_opposite = control and back.pressed and opposite_of(there.view, control) is back.pressed
    return control if is_opposite and not complaints(there.view) else None


@rule("opposites", say("Make each of the two undo the other."), needs_all=True)
def opposites(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    control = _there_and_back(moments)
    if control is None or control.verb in ("more", "less", "up", "down") or any(m.random for m in moments):
        return
    there, back = moments
    start, middle, end = there.before, there.view, back.view
    how = say(
        "{control} was followed by {other}.", control=control.title, other=back.pressed.title if back.pressed else ""
    )
    subject = "|".join(sorted([control.verb, back.verb]))
    for difference in _lost_on_return(start, middle, end, control, how):
        yield difference._replace(subject=subject)
        return


def _lost_on_return(start: View, middle: View, end: View, control: Control, how: str) -> Iterator[Doubt]:
    if control.verb == "swap":
        # Swapping twice may round a number, but gives the same choices.
        fields = [field for field in start.controls if field.kind == "select"]
    elif control.item:
        label = control.item
        if label not in middle.labels(control.listing) and label not in end.labels(control.listing):
            yield Doubt(
                "",
                how + " " + say("The row {row} is not back in its list.", row=quoted(label)),
                Expect("text", control.listing, label),
            )
        return
    else:
        places = [position_in(view) for view in (start, middle, end)]
        if places[0] and places[1] and places[2] and places[1][1] != places[0][1] != places[2][1]:
            yield _not_back(places[0][0], places[2][0], how)
        replaced = [
            piece
            for at, piece in start.placed.items()
            if at in middle.placed and middle.placed[at].text != piece.text and not is_history(piece) and not piece.live
        ]
        # A last Next may start again, or end a quiz, and a Back that has run into the start does nothing.
        if (
            replaced
            and control.verb == "next"
            and not any(piece.text in end.texts for piece in replaced)
            and not places[0]
        ):
            if (
                all(piece.at in end.placed for piece in replaced)
                and len(replaced) > len(changed_figures(start, middle)) - 1
                and start.settings.keys() == middle.settings.keys()
            ):
                yield _not_back(replaced[0], end.placed[replaced[0].at], how)
        if (
            start.pictures != middle.pictures
            and start.pictures != end.pictures
            and len(start.pictures) == len(middle.pictures) == len(end.pictures)
            and not places[0]
            and start.text == end.text
        ):
            yield Doubt(
                "",
                how + " " + say("The picture is not the one from before."),
                Expect(
                    "script",
                    "body",
                    f"() => [...document.images].some(image => image.src.endsWith({next(a for a, b in zip(start.pictures, end.pictures, strict=True) if a != b)[-40:]!r}))",
                ),
            )
        fields = [
            field
            for field in start.controls
            if field.kind in ("field", "select") and field.key not in middle.by_key and field.type != "password"
        ]
    for field in fields:
        again = end.by_key.get(field.key)
        if (
            again
            and field.value.strip()
            and again.value.strip().casefold() != field.value.strip().casefold()
            and (control.verb == "swap" or not again.value or field.kind == "select")
        ):
            message = how + " " + say(
                "The field {control} held {before}, and now holds {after}.",
                control=field.title,
                before=quoted(field.value),
                after=quoted(again.value),
            )
            yield Doubt("", message, Expect("value", again.at, field.value))


@rule(
    "uneven-steps",
    say("Make each of the two undo the other, and update everything that depends on the value."),
    needs_all=True,
)
def uneven_steps(trace: Trace) -> Iterator[Doubt]:
    """More, less, more, more. The last step shows that the first was not cut short by a limit."""
    moments = last(trace, 4)
    control = _there_and_back(moments)
    if control is None or control.verb not in ("more", "less") or moments[3].unchanged:
        return
    there, back = moments[:2]
    if (
        not (there.step == moments[2].step == moments[3].step)
        or not same_rows(there.before, back.view)
        or any(m.random for m in moments)
    ):
        return
    how = say(
        "{control} was followed by {other}.", control=control.title, other=back.pressed.title if back.pressed else ""
    )
    moved = {piece.at for piece, _ in changed_figures(there.before, there.view)}
    for old, new in changed_figures(there.before, back.view):
        if old.at in moved and not new.live:
            doubt = _not_back(old, new, how)
            yield Doubt("steps", doubt.message, doubt.expect._replace(after=-2))
            return


def _difference(start: View, middle: View, end: View, how: str) -> Iterator[Doubt]:
    """What a step changed, and its undoing did not bring back."""
    for at in start.lists:
        wanted, changed, got = ([(row.label, row.done) for row in view.rows(at)] for view in (start, middle, end))
        is_log = len(got) > len(changed) > len(wanted)
        if wanted != changed and wanted != got and not is_log and all(LETTERS.search(label) for label, _ in wanted):
            message = how + " " + say(
                "The list was {before}, and is now {after}.",
                before=quoted(", ".join(start.labels(at)), 90),
                after=quoted(", ".join(end.labels(at)), 90),
            )
            script = f"rows => rows.length === {len(wanted)} && {start.labels(at)!r}.every((label, index) => rows[index].innerText.includes(label))"
            yield Doubt("", message, Expect("script", at, script))
    moved = {piece.at for piece, _ in changed_figures(start, middle)}
    yield from (
        _not_back(old, new, how)
        for old, new in changed_figures(start, end)
        if old.at in moved and not new.live and not new.control and same_rows(start, end)
    )
    for canvas in start.controls:
        after, again = middle.by_key.get(canvas.key), end.by_key.get(canvas.key)
        if canvas.kind == "canvas" and after and again and canvas.value != after.value == again.value:
            yield Doubt("", how + " " + say("The canvas did not change back."), Expect("change", canvas.at))


@rule("undo-fails", say("Save a copy of the state before each change, and restore all of it."), needs_all=True)
def undo_fails(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    if not moments or moments[0].unchanged or moments[0].control is None or moments[1].control is None:
        return
    done, undone = moments
    if undone.verb == "undo":
        # An Undo that was offered already may belong to an earlier step.
        is_its_own = (
            not done.before.with_verb("undo")
            or done.step.act == "stroke"
            or (
                done.verb in ("remove", "more", "less")
                and not done.before.has_pager
                and done.before.with_verb("undo")[0].name.lower().strip("↶↩ ") == "undo"
                and len(trace) == 3
            )
        )
        if not is_its_own or done.verb in ("undo", "redo") or done.step.act == "fill":
            return
    elif (done.verb, undone.verb) != ("undo", "redo"):
        return
    how = say("{control} was followed by {other}.", control=moments[0].control.title, other=moments[1].control.title)
    for difference in _difference(done.before, done.view, undone.view, how):
        yield difference._replace(subject=undone.verb)
        return


@rule("repeats-itself", say("Set the result from the inputs, and do not add to the previous result."))
def repeats_itself(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    if not moments or not same_control(*moments) or moments[1].verb != "apply" or any(m.random for m in moments):
        return
    now = moments[1]
    # "Apply interest" is meant to add up.
    is_plain = now.control and re.fullmatch(
        r"(?i)\W*(\w+|apply (code|coupon|promo.*|discount|filters?|voucher)|calculate .*)\W*", now.control.name
    )
    if (
        now.control
        and is_plain
        and now.sent
        and moments[0].before.settings == now.before.settings == now.view.settings
        and same_rows(now.before, now.view)
    ):
        for old, new in changed_figures(now.before, now.view)[:1]:
            message = say(
                "A second click on {control}, with the same input, changes {before} to {after}.",
                control=now.control.title,
                before=quoted(old.phrase),
                after=quoted(new.phrase),
            )
            yield Doubt(now.control.family, message, Expect("text", new.at, old.text))


@rule("order-matters", say("Work the result out from all the inputs, whenever any of them changes."))
def order_matters(trace: Trace) -> Iterator[Doubt]:
    """The inputs hold what they held a few steps ago, and nothing else was touched since."""
    now = trace[-1]
    if not _is_setting(now) or now.step.act == "fill":
        return
    for index in range(len(trace) - 2, 0, -1):
        earlier = trace[index]
        if not _is_setting(trace[index + 1]):
            return
        is_settled = earlier.sets and earlier.step.act != "fill" and not earlier.restless
        if (
            is_settled
            and earlier.view.settings == now.view.settings
            and same_rows(earlier.view, now.view)
            and not now.view.is_paged
        ):
            for old, new in changed_figures(earlier.view, now.view)[:1]:
                message = say(
                    "With the same values in every field, the page said {before}, and now says {after}.",
                    before=quoted(old.phrase),
                    after=quoted(new.phrase),
                )
                yield Doubt("", message, Expect("same", new.at, str(index)))
                return


def _is_setting(moment: Moment) -> bool:
    """It set one input, and no other followed, as one does in a converter that works both ways."""
    if not moment.sets or moment.restless or moment.random or moment.dialogs:
        return False
    before, after, control = moment.before.settings, moment.view.settings, moment.control
    others = [key for key in before if key != moment.step.key and after.get(key, before[key]) != before[key]]
    return not others or (control is not None and control.role == "radio")


@rule("reset-incomplete", say("Reset the data as well as what is shown, and show the result."), needs_all=True)
def reset_incomplete(trace: Trace) -> Iterator[Doubt]:
    start = trace[0].view
    if len(trace) < 3 or any(moment.restless or moment.random for moment in trace[1:]) or trace[0].restless:
        return
    now = trace[-1]
    if (
        now.verb == "reset"
        and now.control
        and all(moment.sets for moment in trace[1:-1])
        and len(start.with_verb("reset")) < 2
    ):
        how = say("{control} was clicked.", control=now.control.title)
        kept = [
            key
            for key, value in now.view.settings.items()
            if start.settings.get(key, value) != value and value == now.before.settings.get(key)
        ]
        restored = [key for key, value in now.view.settings.items() if value != now.before.settings.get(key, value)]
        if start.settings == now.view.settings and restored:
            for old, new in changed_figures(start, now.view):
                if new.at in now.before.placed and now.before.placed[new.at].text == new.text:
                    yield _not_back(old, new, how)
                    return
        elif (
            kept
            and restored
            and re.fullmatch(r"(?i)\W*reset( all| form| to defaults?| defaults)?\W*", now.control.name)
        ):
            field, other = now.view.by_key[kept[0]], now.view.by_key[restored[0]]
            if (
                kinship(field.trail, now.control.trail) >= kinship(other.trail, now.control.trail)
                and not field.is_search
            ):
                message = say(
                    "{control} resets {other}, and leaves {field} as it was.",
                    control=now.control.title,
                    other=other.title,
                    field=field.title,
                )
                script = f"field => field.{'value' if field.on is None else 'checked'} === field.default{'Value' if field.on is None else 'Checked'}"
                yield Doubt(
                    "fields",
                    message,
                    Expect("value", field.at, start.by_key[field.key].value)
                    if field.on is None
                    else Expect("script", field.at, script),
                )
    reset, first = trace[-2], trace[1]
    if (
        reset.verb == "reset"
        and reset.control
        and now.pressed
        and now.step == first.step
        and reset.view.text == start.text
        and reset.view.settings == start.settings
    ):
        for old, new in changed_figures(first.view, now.view)[:1] if same_rows(first.view, now.view) else ():
            message = say(
                "After {control} the page looks new, yet {other} now gives {after} where it first gave {before}.",
                control=reset.control.title,
                other=now.pressed.title,
                after=quoted(new.phrase),
                before=quoted(old.phrase),
            )
            yield Doubt("data", message, Expect("text", new.at, old.text))
