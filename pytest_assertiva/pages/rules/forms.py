"""A form refuses what it declares invalid, and says so only for as long as that is true."""

from collections.abc import Iterator

from pytest_assertiva.pages.rules.base import Doubt, Expect, complaints, gone, grown_lists, has_text, last, rule
from pytest_assertiva.pages.samples import MARKUP, word_in
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, Form, Piece, Row, View, kinship
from pytest_assertiva.pages.words import COMPLAINT, SUCCESS, pattern, quoted
from pytest_assertiva.wording import say

_RENDERS_MARKUP = pattern(r"markdown|\bhtml\b|preview|rich text|wysiwyg|\bmarked\b")
_SAYS_EMPTY = pattern(r"\b(is required|required\.?$|(cannot|can't|must not) be (empty|blank))")


def _progress(moment: Moment, form: Form) -> Expect | None:
    """If the form was accepted: what a refusal would have left as it was."""
    first = form.fields[0]
    if not any(field.at in moment.view.by_place or field.key in moment.view.by_key for field in form.fields):
        return Expect("script", first.at, "field => field.checkVisibility()")
    for at in grown_lists(moment):
        rows = moment.view.rows(at)
        is_of_errors = any(COMPLAINT.search(row.text) for row in rows if row.label not in moment.before.labels(at))
        is_the_form = any(field.listing == at for field in form.fields)
        if len(rows) == len(moment.before.rows(at)) + 1 and not (is_of_errors or is_the_form):
            return Expect("count", at, str(len(rows) - 1))
    for text in moment.new_texts():
        if SUCCESS.search(text) and not COMPLAINT.search(text) and text not in moment.dialogs:
            return Expect("no-text", "body", text)
    return None


@rule("markup-runs", say("Put the text in with `textContent`, or escape it."))
def markup_runs(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    if not any(fault.rule == "markup" and fault not in now.before.faults for fault in now.view.faults):
        return
    for field in [moment.control for moment in trace if moment.step.value == MARKUP and moment.control][-1:]:
        context = f"{now.view.text} {trace[0].view.text} {field.name} {field.placeholder} {field.hint}"
        is_an_editor = (field.type == "textarea" or not field.native) and _RENDERS_MARKUP.search(context)
        if not is_an_editor:
            message = say(
                "Markup that is typed in {control} becomes part of the page, and is not shown as text.",
                control=field.title,
            )
            yield Doubt("", message, Expect("count", "[data-typed]", "0"))


@rule("blank-row", say("Trim the text, and add nothing if it is empty."))
def blank_row(trace: Trace) -> Iterator[Doubt]:
    def blanks(rows: list[Row]) -> int:
        return sum(not row.typed and not any(map(str.isalnum, row.text)) for row in rows)

    for now in last(trace, 1):
        typed = [field for field in now.sent.fields if field.is_typed] if now.sent else []
        if not typed or any(field.value.strip() for field in typed) or now.view.photos != now.before.photos:
            return
        for at in grown_lists(now):
            if blanks(now.view.rows(at)) == blanks(now.before.rows(at)) + 1:
                message = say("With nothing but blanks in {control}, a blank row is added.", control=typed[0].title)
                yield Doubt(typed[0].family, message, Expect("count", at, str(len(now.before.rows(at)))))


@rule("limit-ignored", say("Check the field before going on, for example with `reportValidity()`."), needs_all=True)
def limit_ignored(trace: Trace) -> Iterator[Doubt]:
    for now in last(trace, 1):
        form = now.sent
        if form is None or (form.button and form.button.verb in ("search", "apply")):
            return
        # An editor that has no button may close on an invalid value by dropping it.
        if (progress := _progress(now, form)) is None or (progress.kind == "script" and form.button is None):
            return
        for field in [field for field in form.fields if _breaks_its_limits(field) and not _was_clamped(now, field)][:1]:
            message = (
                say(
                    "{control} declares that {text} is not valid, and the page accepts it.",
                    control=field.title,
                    text=quoted(field.value),
                )
                if field.value and field.on is None and field.kind != "select"
                else say("{control} is declared as required, and the page goes on without it.", control=field.title)
            )
            yield Doubt(field.family, message, progress)
            return
        for piece in complaints(now.view) if progress.kind != "script" else ():
            if piece.text not in now.before.texts and not piece.row and _SAYS_EMPTY.search(piece.text):
                message = say("The page says {text}, and accepts the form all the same.", text=quoted(piece.text))
                yield Doubt("complaint", message, progress)


def _breaks_its_limits(field: Control) -> bool:
    if field.on is not None or not field.value or field.kind == "select":
        return field.required and (field.invalid or (field.kind == "field" and not field.value))
    if field.type == "number":
        # Pages rightly pay no heed to `step`.
        is_on_a_step = field.value.lstrip("-").isdigit() and field.step in ("", "1", "any") and "." not in field.min
        return field.invalid and (is_on_a_step or field.beyond)
    return field.invalid and field.is_typed and field.value == field.value.strip()


def _was_clamped(now: Moment, field: Control) -> bool:
    """A page may take the nearest allowed number instead. While the field is in sight, that can be seen."""
    is_shown = now.view.text.count(field.value.lstrip("-")) > now.before.text.count(field.value.lstrip("-"))
    return field.type == "number" and bool(field.value) and field.key in now.view.by_key and not is_shown


@rule("error-stays", say("Clear the message once the field is valid."), needs_all=True)
def error_stays(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    standing = [piece for piece in complaints(now.view) if piece.text not in trace[0].view.texts]
    sendings = [(moment, moment.sent) for moment in trace if moment.sent] if standing and last(trace, 1) else []
    if len(sendings) < 2:
        return
    (refused, first), (again, form) = sendings[-2:]
    is_latest = again is now or (again is trace[-2] and now.verb == "back")
    if not is_latest or first.fields[0].key != form.fields[0].key or _progress(refused, first):
        return
    is_accepted = _progress(again, form) and not any(field.invalid for field in form.fields)
    for piece in standing:
        if piece.text not in refused.view.texts:
            continue
        if is_accepted:
            message = say(
                "The form was corrected and accepted, and the page still says {text}.", text=quoted(piece.text)
            )
        elif (field := _filled_since(refused.view, now.view, piece)) and "refused" not in again.effects:
            message = say(
                "{control} is now filled in, and the page still says {text}.",
                control=field.title,
                text=quoted(piece.text),
            )
        else:
            continue
        yield Doubt(form.fields[0].family, message, gone(piece))
        return


def _filled_since(then: View, now: View, complaint: Piece) -> Control | None:
    """The field that a complaint calls empty, if it has been filled in. It is the only one near it, or is named."""
    fields = [field for field in now.usable if field.is_input]
    if not (fields and _SAYS_EMPTY.search(complaint.text)):
        return None
    closest = max(kinship(field.trail, complaint.trail) for field in fields)
    near = [field for field in fields if kinship(field.trail, complaint.trail) == closest]
    named = [field for field in fields if complaint.text.lower().startswith(f"{field.name.lower().strip(' *:')} is")]
    for field in named or near if len(named or near) == 1 and len(fields) > 1 else ():
        if field.is_typed and then.settings.get(field.key) == "" and field.value.strip() and not field.invalid:
            return field
    return None


@rule("no-effect", say("Check that the handler is attached, and that it shows its result."), needs_all=True)
def no_effect(trace: Trace) -> Iterator[Doubt]:
    """Only a first, ordinary entry is judged: a page may refuse a repeat without a word."""
    for now in last(trace, 1):
        form = now.sent
        if not (form and form.button and form.button.verb == "add" and trace[0].scripted):
            return
        fields = [field for field in form.fields if field.kind in ("field", "select")]
        words = [field.value for field in fields if field.value and field.value == word_in(field.value)]
        is_complete = all(field.value.strip() and not field.invalid and field.value != MARKUP for field in fields)
        if not (words and is_complete) or any(moment.sent for moment in trace[:-1]) or has_text(now.view, words[0]):
            return
        if (
            now.reloaded
            and now.view.text == now.before.text
            and now.view.stored == now.before.stored
            and not now.effects
        ):
            message = say("{control} reloads the page, and what was typed is lost.", control=form.button.title)
            yield Doubt(form.button.family, message, Expect("text", "body", words[0]))
        elif now.pressed and now.silent and len(fields) == len(form.fields) and not complaints(now.view):
            message = say("{control} does nothing, although its form is filled in.", control=form.button.title)
            yield Doubt(form.button.family, message, Expect("change"))


@rule("enter-misfires", say('Give every button but the main one `type="button"`.'))
def enter_misfires(trace: Trace) -> Iterator[Doubt]:
    """Enter presses a form's first submit button, whatever that is."""
    for now in last(trace, 1):
        field, form = now.control, now.sent
        if not (field and form and form.button and field.form) or now.step.act != "press" or now.unchanged:
            return
        first = next((c for c in now.before.controls if c.submits and c.form == field.form), form.button)
        if first.verb in ("back", "cancel", "reset", "remove") and first.usable and field.key not in now.view.by_key:
            message = say(
                "Enter in {field} presses {control}, not {other}.",
                field=field.title,
                control=first.title,
                other=form.button.title,
            )
            yield Doubt(
                first.family, message, Expect("script", first.at, "button => button.type !== 'submit'", after=-1)
            )
