"""What is typed arrives as it was typed, what is refused stays out, and what is cancelled is dropped."""

from collections.abc import Iterator

from pytest_assertiva.pages.rules.base import Doubt, Expect, grown_lists, has_text, last, new_controls, rule
from pytest_assertiva.pages.samples import MARKUP, ORDINARY
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, Form, Piece, View
from pytest_assertiva.pages.words import COMPLAINT, LETTERS, SUCCESS, pattern, quoted
from pytest_assertiva.wording import say

_RENDERS_MARKUP = pattern(r"markdown|\bhtml\b|preview|rich text|wysiwyg|\bmarked\b")
_SECRET = pattern(r"password|confirm|repeat")


def _word_in(text: str) -> str:
    """One of our own words, which cannot have come from the page."""
    return next((word for word in ORDINARY if word.lower() in text.lower()), "")


def complaints(view: View) -> list[Piece]:
    return [
        piece
        for piece in view.pieces
        if piece.error and LETTERS.search(piece.text) and not piece.control and not piece.row
    ]


def _complains(moment: Moment) -> bool:
    fresh = [
        piece for piece in complaints(moment.view) if not SUCCESS.search(piece.text) or COMPLAINT.search(piece.text)
    ]
    return bool(fresh or "refused" in moment.effects or any(map(COMPLAINT.search, moment.new_texts())))


def _progress(moment: Moment, form: Form) -> Expect | None:
    """The sign that a form was accepted, as what a refusal would have left in place."""
    field = form.fields[0]
    for at in grown_lists(moment):
        rows = moment.view.rows(at)
        fresh = [row for row in rows if row.label not in moment.before.labels(at)]
        if len(rows) == len(moment.before.rows(at)) + 1 and not any(COMPLAINT.search(row.text) for row in fresh):
            if not any(control.listing == at for control in form.fields) and field.key in moment.view.by_key:
                return Expect("count", at, str(len(rows) - 1))
    if not any(other.at in moment.view.by_place or other.key in moment.view.by_key for other in form.fields):
        return Expect("script", field.at, "field => field.checkVisibility()")
    for text in moment.new_texts():
        if SUCCESS.search(text) and not COMPLAINT.search(text) and text not in moment.dialogs:
            return Expect("no-text", "body", text)
    return None


@rule("markup-runs", say("Put the text in with `textContent`, or escape it."))
def markup_runs(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    for fault in now.view.faults:
        typed = [moment.control for moment in trace if moment.step.value == MARKUP and moment.control]
        if fault.rule == "markup" and typed and fault not in now.before.faults:
            field = typed[-1]
            # An editor of Markdown or HTML is meant to do this.
            is_editor = field.type == "textarea" or not field.native
            if not (
                is_editor
                and _RENDERS_MARKUP.search(
                    f"{now.view.text} {trace[0].view.text} {field.name} {field.placeholder} {field.hint}"
                )
            ):
                message = say(
                    "Markup that is typed in {control} becomes part of the page, and is not shown as text.",
                    control=field.title,
                )
                yield Doubt("", message, Expect("count", "[data-typed]", "0"))


@rule("blank-row", say("Trim the text, and add nothing if it is empty."))
def blank_row(trace: Trace) -> Iterator[Doubt]:
    for now in last(trace, 1):
        form = now.sent
        typed = [field for field in form.fields if field.is_typed] if form else []
        if not typed or any(field.value.strip() for field in typed):
            return
        for at in grown_lists(now):
            blanks = [
                [row for row in view.rows(at) if not row.typed and not any(map(str.isalnum, row.text))]
                for view in (now.before, now.view)
            ]
            if len(blanks[1]) == len(blanks[0]) + 1 and len(now.view.pictures) == len(now.before.pictures):
                message = say("With nothing but blanks in {control}, a blank row is added.", control=typed[0].title)
                yield Doubt(typed[0].family, message, Expect("count", at, str(len(now.before.rows(at)))))


@rule("limit-ignored", say("Check the field before going on, for example with `reportValidity()`."), needs_all=True)
def limit_ignored(trace: Trace) -> Iterator[Doubt]:
    for now in last(trace, 1):
        form = now.sent
        if form is None or (form.button and form.button.verb in ("search", "apply")):
            return
        broken = [field for field in form.fields if _breaks_its_limits(field)]
        if not broken or not (progress := _progress(now, form)):
            return
        field = broken[0]
        # A page may take the nearest allowed number instead.
        if (
            field.type == "number"
            and field.value
            and now.view.text.count(field.value) <= now.before.text.count(field.value)
        ):
            if progress.kind != "script" or now.view.by_key.get(field.key):
                return
        if field.value and field.on is None:
            message = say(
                "{control} declares that {text} is not valid, and the page accepts it.",
                control=field.title,
                text=quoted(field.value),
            )
        else:
            message = say("{control} is declared as required, and the page goes on without it.", control=field.title)
        yield Doubt(field.family, message, progress)


def _breaks_its_limits(field: Control) -> bool:
    if field.on is not None or not field.value:
        return field.required and (field.invalid or (field.kind == "field" and not field.value))
    if field.type == "number":
        return (
            field.invalid
            and field.value.lstrip("-").isdigit()
            and field.step in ("", "1", "any")
            and "." not in field.min
        )
    return field.invalid and field.is_typed and field.value == field.value.strip()


@rule("error-stays", say("Clear the message once the field is valid."), needs_all=True)
def error_stays(trace: Trace) -> Iterator[Doubt]:
    """A form complained, was corrected and accepted, and still complains."""
    now = trace[-1]
    standing = [
        piece
        for piece in complaints(now.view)
        if COMPLAINT.search(piece.text) and piece.text not in trace[0].view.texts
    ]
    sent = [(moment, form) for moment in trace if (form := moment.sent)] if standing and last(trace, 1) else []
    if len(sent) < 2 or trace.index(sent[-1][0]) < len(trace) - 2 or (sent[-1][0] is not now and now.verb != "back"):
        return
    (refused, first), (accepted, form) = sent[-2:]
    if first.fields[0].key != form.fields[0].key or not _progress(accepted, form) or _progress(refused, first):
        return
    for piece in standing:
        if (
            piece.text in refused.view.texts
            and piece.text not in refused.before.texts
            and not any(f.invalid for f in form.fields)
        ):
            message = say(
                "The form was corrected and accepted, and the page still says {text}.", text=quoted(piece.text)
            )
            yield Doubt(form.fields[0].family, message, Expect("no-text", piece.at, piece.text))
            return


@rule("no-effect", say("Check that the handler is attached, and that it shows its result."), needs_all=True)
def no_effect(trace: Trace) -> Iterator[Doubt]:
    for now in last(trace, 1):
        form, button = now.sent, now.pressed
        if not (form and button and now.silent and trace[0].scripted) or button.verb not in ("add", "submit"):
            return
        fields = [field for field in form.fields if field.kind in ("field", "select")]
        words = [word for field in fields if (word := _word_in(field.value))]
        is_complete = all(field.value.strip() and not field.invalid for field in fields) and all(
            f.on is not False for f in form.fields
        )
        # A repeat may be refused, and a form that only mocks a login has nowhere to go.
        is_new = words and not any(has_text(moment.view, word) for moment in trace for word in words)
        is_plain = all(len(field.value) < 40 and MARKUP not in field.value for field in fields)
        if (
            is_complete
            and is_new
            and is_plain
            and button.verb == "add"
            and not complaints(now.view)
            and not any(m.sent for m in trace[:-1])
            and len(trace) <= len(form.fields) + 2
        ):
            yield Doubt(
                button.family,
                say("{control} does nothing, although its form is filled in.", control=button.title),
                Expect("change"),
            )


@rule("not-shown", say("Show the value that was typed, in the place that is meant for it."))
def not_shown(trace: Trace) -> Iterator[Doubt]:
    for now in last(trace, 1):
        form = now.sent
        if form is None or _complains(now):
            return
        typed = [(field, word) for field in form.fields if field.value == (word := _word_in(field.value)) and word]
        for at in grown_lists(now):
            columns = [column.casefold() for column in now.view.lists[at].columns]
            fresh = [row for row in now.view.rows(at) if row.text not in {old.text for old in now.before.rows(at)}]
            for field, word in typed if len(fresh) == 1 else ():
                name = field.name.casefold().strip(" *:")
                if name in columns and len(columns) == len(fresh[0].cells) and not _SECRET.search(name):
                    if word.lower() not in f"{fresh[0].cells[columns.index(name)]} {fresh[0].typed}".lower():
                        message = say(
                            "{text} was typed in {control}, and the new row does not show it in that column.",
                            text=quoted(word),
                            control=field.title,
                        )
                        yield Doubt(
                            field.family,
                            message,
                            Expect("text", f"{fresh[0].at} > :nth-child({columns.index(name) + 1})", word),
                        )
        opening = _opening(trace, form.fields[0].key)
        for field, word in typed if opening and field_is_gone(now, form) else ():
            old = opening.view.by_key.get(field.key) if opening else None
            was_shown = old and opening and old.value in opening.before.text and LETTERS.search(old.value)
            if (
                was_shown
                and old
                and opening
                and opening.verb == "edit"
                and old.value in now.view.text
                and not has_text(now.view, word)
            ):
                if now.view.text.count(old.value) >= opening.before.text.count(old.value) and not new_controls_since(
                    opening, now
                ):
                    message = say(
                        "{text} was saved in {control}, and the page still shows {old}.",
                        text=quoted(word),
                        control=field.title,
                        old=quoted(old.value),
                    )
                    yield Doubt(field.family, message, Expect("text", "body", word))


def field_is_gone(moment: Moment, form: Form) -> bool:
    return not any(field.key in moment.view.by_key for field in form.fields)


def new_controls_since(opening: Moment, now: Moment) -> bool:
    return not {control.family for control in now.view.usable} <= {
        control.family for control in opening.before.controls
    }


def _opening(trace: Trace, key: str) -> Moment | None:
    """The step that brought a control to light, if nothing but input has followed it."""
    for moment in reversed(trace[1:-1]):
        if key not in moment.before.by_key:
            return moment
        if not moment.sets:
            return None
    return None


@rule("cancel-commits", say("Keep the edit in a draft, and apply it only on Save."))
def cancel_commits(trace: Trace) -> Iterator[Doubt]:
    for now in last(trace, 1):
        if now.step.act == "decline" and now.asked:
            yield from _committed(now, now, now.control)
            return
        is_escape = now.step.act == "press" and now.step.value == "Escape"
        cancel = (
            now.pressed
            if now.verb == "cancel"
            else next(iter(now.before.with_verb("cancel")), None)
            if is_escape
            else None
        )
        opening = _opening(trace, cancel.key) if cancel and cancel.key not in now.view.by_key else None
        # "Cancel booking" and "Keep changes" are meant to act.
        if (
            opening
            and cancel
            and cancel.name.lower().strip("✕× ") in ("cancel", "cancelar", "no", "never mind", "discard changes")
        ):
            if opening.verb != "cancel" and not any(moment.restless for moment in trace[trace.index(opening) :]):
                yield from _committed(opening, now, None if is_escape else cancel)


def _committed(opening: Moment, now: Moment, cancel: Control | None) -> Iterator[Doubt]:
    before, after = opening.before, now.view
    way = cancel.title if cancel and now.step.act == "click" else "Cancel" if now.asked else "Escape"
    typed = [_word_in(field.value) for field in now.before.controls if field.kind == "field"]
    for word in filter(None, typed):
        if has_text(after, word) and not has_text(before, word):
            yield Doubt(
                opening.step.key.split("|")[1],
                say("{control} keeps the edit: the page now shows {text}.", control=way, text=quoted(word)),
                Expect("no-text", "body", word),
            )
            return
    if opening.control and opening.control.verb in ("remove", "empty", "sweep") and not new_controls_since(opening, now):
        for at in before.lists:
            for label in before.labels(at):
                if LETTERS.search(label) and not has_text(after, label) and len(after.rows(at)) < len(before.rows(at)):
                    yield Doubt(
                        opening.control.family,
                        say("{row} is removed although the answer was {control}.", row=quoted(label), control=way),
                        Expect("text", "body", label),
                    )
                    return


@rule("draft-stays", say("Fill the field from the saved value each time the editor opens."))
def draft_stays(trace: Trace) -> Iterator[Doubt]:
    """An editor that showed the saved value opens again with an edit that was cancelled."""
    moments = last(trace, 4)
    if not moments or moments[0].step != moments[3].step or moments[2].verb != "cancel" or moments[0].verb != "edit":
        return
    opened, typed, _, again = moments
    old, now = opened.view.by_key.get(typed.step.key), again.view.by_key.get(typed.step.key)
    if (
        typed.step.act == "fill"
        and old
        and now
        and old.value and old.value in again.before.text
        and now.value == typed.step.value != old.value
    ):
        if new_controls(again):
            message = say(
                "{control} opens with {text}, an edit that was cancelled.", control=now.title, text=quoted(now.value)
            )
            yield Doubt(now.family, message, Expect("value", now.at, old.value))
