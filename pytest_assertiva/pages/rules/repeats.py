"""The same input gives the same result: done twice, done in another order, or done again after a reset."""

from collections.abc import Iterator

from pytest_assertiva.pages.numbers import only_number
from pytest_assertiva.pages.rules.base import (
    Doubt,
    Expect,
    changed_figures,
    last,
    not_back,
    rule,
    same_control,
    same_rows,
    set_as,
)
from pytest_assertiva.pages.rules.lists import position_in
from pytest_assertiva.pages.samples import number_of
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, Piece, View, kinship
from pytest_assertiva.pages.words import NEVER_FALLS, pattern, quoted
from pytest_assertiva.wording import say

# "Apply interest" is meant to add up.
_PLAIN_APPLY = pattern(r"\W*(\w+|apply (code|coupon|promo.*|discount|filters?|voucher)|calculate .*)\W*")
_WHOLE_RESET = pattern(r"\W*reset( all| form| to defaults?| defaults)?\W*")
_THIS_SCORE = pattern(r"^(your |current )?score\b")


@rule("repeats-itself", say("Set the result from the inputs, and do not add to the previous result."))
def repeats_itself(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    if not moments or not same_control(*moments) or moments[1].verb != "apply" or any(m.random for m in moments):
        return
    first, now = moments
    control = now.control
    if not (control and now.sent and _PLAIN_APPLY.fullmatch(control.name) and same_rows(now.before, now.view)):
        return
    if first.before.settings == now.before.settings == now.view.settings:
        for old, new in changed_figures(now.before, now.view)[:1]:
            message = say(
                "A second click on {control}, with the same input, changes {before} to {after}.",
                control=control.title,
                before=quoted(old.phrase),
                after=quoted(new.phrase),
            )
            yield Doubt(control.family, message, not_back("", "", old, new).expect)


@rule("stale-result", say("Work the result out again whenever anything that it depends on changes."))
def stale_result(trace: Trace) -> Iterator[Doubt]:
    """A number is entered again as it stands, and the result moves: so the step before left it out of date."""
    moments = last(trace, 2)
    field = moments[1].control if moments else None
    if not (
        field and moments[1].step.act == "fill" and moments[1].step.value == field.value and _is_source(trace, field)
    ):
        return
    earlier, now = moments
    marks = [[(control.key, control.on, control.look) for control in view.controls] for view in (now.before, now.view)]
    if earlier.control is None or earlier.step.act == "fill" or now.random or marks[0] != marks[1]:
        return
    # Any other button may rightly work on the result, which typing then starts anew.
    is_a_preset = earlier.after and (earlier.after.on, earlier.after.look) != (earlier.control.on, earlier.control.look)
    if not (earlier.sets or earlier.verb == "swap" or is_a_preset):
        return
    how = say(
        "After {control} the result is out of date: entering {text} in {field} again changes it.",
        control=earlier.control.title,
        text=field.value,
        field=field.title,
    )
    for old, new in [*changed_figures(now.before, now.view), *_other_fields(now)][:1]:
        yield Doubt("", not_back("", how, old, new).message, not_back("", "", new, old).expect._replace(after=-1))


def _is_source(trace: Trace, field: Control) -> bool:
    """It is the field that was last typed in, and nothing has changed it since."""
    typed = [moment.step for moment in trace[:-1] if moment.step.act == "fill"]
    is_last = typed and (typed[-1].key, typed[-1].value) == (field.key, field.value)
    return bool(is_last) and number_of(field.value) is not None and not field.is_search and not trace[-1].view.is_paged


def _other_fields(now: Moment) -> Iterator[tuple[Piece, Piece]]:
    """In a converter that works both ways, the result is a field too."""
    for old in now.before.controls:
        new = now.view.by_key.get(old.key)
        values = [number_of(one.value) if one else None for one in (old, new)]
        if new and old.kind == "field" and None not in values and values[0] != values[1]:
            yield old.as_piece(), new.as_piece()


@rule("order-matters", say("Work the result out from all the inputs, whenever any of them changes."))
def order_matters(trace: Trace) -> Iterator[Doubt]:
    """The inputs hold what they held a few steps ago, and nothing else was touched since."""
    now = trace[-1]
    # A page may wait for the focus to leave a field.
    if now.step.act == "fill" or now.view.is_paged:
        return
    for index in range(len(trace) - 2, 0, -1):
        earlier = trace[index]
        if not _sets_one_input(trace[index + 1]):
            return
        is_settled = (earlier.sets or earlier.verb == "swap") and earlier.step.act != "fill" and not earlier.restless
        if is_settled and earlier.view.settings == now.view.settings and same_rows(earlier.view, now.view):
            for old, new in changed_figures(earlier.view, now.view)[:1]:
                message = say(
                    "With the same values in every field, the page said {before}, and now says {after}.",
                    before=quoted(old.phrase),
                    after=quoted(new.phrase),
                )
                yield Doubt("", message, Expect("same", new.at, str(index)))
                return


def _sets_one_input(moment: Moment) -> bool:
    control = moment.control
    if control is None or not moment.sets or moment.restless or moment.random or moment.dialogs:
        return False
    before, after = moment.before.settings, moment.view.settings
    return control.role == "radio" or all(
        after.get(key, old) == old for key, old in before.items() if key != control.key
    )


@rule("reset-incomplete", say("Reset the data as well as what is shown, and show the result."), needs_all=True)
def reset_incomplete(trace: Trace) -> Iterator[Doubt]:
    if len(trace) < 3 or any(moment.restless for moment in trace) or any(moment.random for moment in trace[1:]):
        return
    start, now, reset = trace[0].view, trace[-1], trace[-1].pressed
    if reset and reset.verb == "reset":
        how = say("{control} was clicked.", control=reset.title)
        if all(moment.sets for moment in trace[1:-1]) and len(start.with_verb("reset")) < 2:
            yield from _inputs_left(start, now, reset, how)
        yield from _score_left(start, now, how)
    elif trace[-2].verb == "reset":
        yield from _data_left(trace)


def _inputs_left(start: View, now: Moment, reset: Control, how: str) -> Iterator[Doubt]:
    before, after = now.before.settings, now.view.settings
    restored = [now.view.by_key[key] for key, value in after.items() if value != before.get(key, value)]
    kept = [key for key, value in after.items() if start.settings.get(key, value) != value == before.get(key)]
    if restored and start.settings == after:
        for old, new in changed_figures(start, now.view):
            if new.at in now.before.placed and now.before.placed[new.at].text == new.text:
                yield not_back("result", how, old, new)
                return
    elif restored and kept and _WHOLE_RESET.fullmatch(reset.name):
        field, other = now.view.by_key[kept[0]], restored[0]
        is_as_near = kinship(field.trail, reset.trail) >= kinship(other.trail, reset.trail)
        if is_as_near and not field.is_search and now.before.theme == start.theme:
            message = say(
                "{control} resets {other}, and leaves {field} as it was.",
                control=reset.title,
                other=other.title,
                field=field.title,
            )
            yield Doubt("fields", message, set_as(start.by_key[field.key], field.at))


def _score_left(start: View, now: Moment, how: str) -> Iterator[Doubt]:
    """A quiz is back at its first question, with the points of the last round."""
    first, position = position_in(start), position_in(now.view)
    if first and position and first.piece.text == position.piece.text:
        for old, new in changed_figures(start, now.view):
            if _THIS_SCORE.search(old.phrase) and only_number(old.text) == 0:
                yield not_back("score", how, old, new)


def _data_left(trace: Trace) -> Iterator[Doubt]:
    start, first, reset, now = trace[0].view, trace[1], trace[-2], trace[-1]
    looks_new = (reset.view.text, reset.view.settings) == (start.text, start.settings)
    if reset.control and now.pressed and now.step == first.step and looks_new and same_rows(first.view, now.view):
        for old, new in changed_figures(first.view, now.view)[:1]:
            message = say(
                "After {control} the page looks new, yet {other} now gives {after} where it first gave {before}.",
                control=reset.control.title,
                other=now.pressed.title,
                after=quoted(new.phrase),
                before=quoted(old.phrase),
            )
            if not NEVER_FALLS.search(new.phrase):
                yield Doubt("data", message, not_back("", "", old, new).expect)
