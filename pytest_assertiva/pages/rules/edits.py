"""What is saved is shown as it was typed, and what is cancelled is dropped."""

from collections.abc import Iterator

from pytest_assertiva.pages.rules.base import Doubt, Expect, complaints, grown_lists, has_text, last, new_controls, rule
from pytest_assertiva.pages.samples import word_in
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, Form
from pytest_assertiva.pages.words import COMPLAINT, LETTERS, quoted
from pytest_assertiva.wording import say

# "Cancel booking" and "Keep changes" are meant to act.
_BACKS_OUT = ("cancel", "cancelar", "no", "never mind", "discard changes", "cancel edit")


def _opening(trace: Trace, key: str) -> Moment | None:
    """The step that brought a control to light, if nothing but input has followed it."""
    for moment in reversed(trace[1:-1]):
        if moment.restless:
            break
        if key not in moment.before.by_key:
            return moment
        if not moment.sets:
            break
    return None


def _our_words(form: Form) -> list[Control]:
    """The fields that hold one of our own words, and nothing else."""
    return [
        field
        for field in form.fields
        if field.value and field.value == word_in(field.value) and field.type != "password"
    ]


@rule("not-shown", say("Show the value that was typed, in the place that is meant for it."))
def not_shown(trace: Trace) -> Iterator[Doubt]:
    for now in last(trace, 1):
        form = now.sent
        if (
            form is None
            or complaints(now.view)
            or "refused" in now.effects
            or any(map(COMPLAINT.search, now.new_texts()))
        ):
            return
        for field in _our_words(form):
            yield from _not_in_its_column(now, field)
            if field.key not in now.view.by_key and not has_text(now.view, field.value):
                yield from _old_value_stays(trace, field)


def _not_in_its_column(now: Moment, field: Control) -> Iterator[Doubt]:
    name = field.name.casefold().strip(" *:")
    for at in grown_lists(now):
        columns = [column.casefold() for column in now.view.lists[at].columns]
        known = {row.text for row in now.before.rows(at)}
        fresh = [row for row in now.view.rows(at) if row.text not in known and len(row.cells) == len(columns)]
        if len(fresh) != 1 or name not in columns:
            continue
        if field.value.lower() not in f"{fresh[0].cells[columns.index(name)]} {fresh[0].typed}".lower():
            message = say(
                "{text} was typed in {control}, and the new row does not show it in that column.",
                text=quoted(field.value),
                control=field.title,
            )
            cell = f"{fresh[0].at} > :nth-child({columns.index(name) + 1})"
            yield Doubt(field.family, message, Expect("text", cell, field.value))


def _old_value_stays(trace: Trace, field: Control) -> Iterator[Doubt]:
    """An editor closes, or a review page comes back, with the value from before the edit."""
    now, opening = trace[-1], _opening(trace, field.key)
    if opening is None or not (opening.verb in ("edit", "back") or opening.step.act == "dblclick"):
        return
    old = opening.view.by_key[field.key].value
    was_shown = opening.before.text.count(old) if LETTERS.search(old) else 0
    if was_shown and now.view.text.count(old) >= was_shown and not new_controls(now, since=opening):
        message = say(
            "{text} was saved in {control}, and the page still shows {old}.",
            text=quoted(field.value),
            control=field.title,
            old=quoted(old),
        )
        yield Doubt(field.family, message, Expect("text", "body", field.value))


@rule("edit-misplaced", say("Save an edit to the item that was opened, found by its id."))
def edit_misplaced(trace: Trace) -> Iterator[Doubt]:
    for now in last(trace, 1):
        for field in _our_words(now.sent) if now.sent else ():
            opening = _opening(trace, field.key)
            opener = opening.control if opening and opening.verb == "edit" else None
            if not (opening and opener and opener.item) or opening.view.by_key[field.key].value != opener.item:
                continue
            before, after = opening.before.labels(opener.listing), now.view.labels(opener.listing)
            if (
                field.value in after
                and field.value not in before
                and after.count(opener.item) == before.count(opener.item)
            ):
                message = say(
                    "{row} was renamed to {text}, and the list now has both.",
                    row=quoted(opener.item),
                    text=quoted(field.value),
                )
                yield Doubt(opener.family, message, Expect("no-text", opener.listing, opener.item))


@rule("cancel-commits", say("Keep the edit in a draft, and apply it only on Save."))
def cancel_commits(trace: Trace) -> Iterator[Doubt]:
    for now in last(trace, 1):
        if now.step.act == "decline" and now.asked:
            yield from _committed(now, now, "Cancel")
            return
        is_escape = now.step.act == "press" and now.step.value == "Escape"
        for cancel in now.before.with_verb("cancel") if is_escape or now.verb == "cancel" else ():
            has_closed = cancel.key not in now.view.by_key and (is_escape or cancel is now.pressed)
            opening = _opening(trace, cancel.key) if has_closed else None
            if opening and opening.verb != "cancel" and cancel.name.lower().strip("✕× ") in _BACKS_OUT:
                yield from _committed(opening, now, "Escape" if is_escape else cancel.title)


def _committed(opening: Moment, now: Moment, way_out: str) -> Iterator[Doubt]:
    before, after, opener = opening.before, now.view, opening.control
    if opener is None:
        return
    typed = [word_in(field.value) for field in now.before.controls if field.kind == "field"]
    for word in [word for word in typed if word and has_text(after, word) and not has_text(before, word)][:1]:
        message = say("{control} keeps the edit: the page now shows {text}.", control=way_out, text=quoted(word))
        yield Doubt(opener.family, message, Expect("no-text", "body", word))
    if opener.verb in ("remove", "empty", "sweep", "edit") and not new_controls(now, since=opening):
        shortened = [at for at in before.lists if len(after.rows(at)) < len(before.rows(at))]
        lost = [label for at in shortened for label in before.labels(at) if not has_text(after, label)]
        for label in [label for label in lost if LETTERS.search(label)][:1]:
            message = say("{row} is removed although the answer was {control}.", row=quoted(label), control=way_out)
            yield Doubt(opener.family, message, Expect("text", "body", label))


@rule("draft-stays", say("Fill the field from the saved value each time the editor opens."))
def draft_stays(trace: Trace) -> Iterator[Doubt]:
    """An editor that showed the saved value opens again with an edit that was cancelled."""
    moments = last(trace, 4)
    if not moments or [moment.verb for moment in moments] != ["edit", "", "cancel", "edit"]:
        return
    opened, typed, _, again = moments
    old, field = opened.view.by_key.get(typed.step.key), again.view.by_key.get(typed.step.key)
    if not (old and field and old.value and typed.step.act == "fill" and opened.step == again.step):
        return
    if old.value in again.before.text and field.value == typed.step.value != old.value and new_controls(again):
        message = say(
            "{control} opens with {text}, an edit that was cancelled.", control=field.title, text=quoted(field.value)
        )
        yield Doubt(field.family, message, Expect("value", field.at, old.value))
