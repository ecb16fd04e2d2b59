"""The page throws, shows nothing, shows nonsense, or does not react."""

import re
from collections.abc import Iterator

from pytest_assertiva.pages.rules.base import Doubt, Expect, last, rule, same_control
from pytest_assertiva.pages.samples import number_of, wants_number
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, View
from pytest_assertiva.pages.words import pattern, quoted
from pytest_assertiva.wording import say

_NONSENSE = re.compile(
    r"\bNaN\b|\bundefined\b|\[object \w+\]|Invalid Date|[$€£]\s?-?(Infinity|∞)|\bInfinity\s?[%€]|"
    r"[$€£]\s?-?\d+\.\d*(0{8}|9{8})\d+|(^|: )null$"
)
_ABOUT_CODE = pattern(r"javascript|typescript|\btypeof\b|\bjson\b|\bjs\b|console\.|\bregex|\bkeycode")
_HOLDS_WORDS = pattern(
    r"name|title|mail|search|filter|desc|note|text|task|todo|item|comment|message|coupon|code|address"
)
_TOLD = re.compile(
    r"\b(?i:press|hit|use|tap)\s+(?i:the\s+)?"
    r"(?P<key>(?i:enter|return|esc(ape)?|space( ?bar)?|(left.{1,9}right\s+)?arrow(?=s| keys))|←|[A-Z](?= to\b))(?P<rest>[^.]*)"
)
_IMMEDIATE = ("sweep", "empty", "remove", "add", "reset", "undo", "more", "less", "next", "back", "swap", "up", "down")


@rule("throws", say("Fix the line that throws, or handle the case."), needs_all=True)
def throws(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    known = {error.message for error in trace[0].errors} if len(trace) > 1 else set()
    for error in now.errors[:1]:
        if error.message not in known:
            message = say("The page throws an uncaught error: {error}.", error=quoted(error.message, 200))
            yield Doubt(re.sub(r"\d+", "", error.message), message, Expect("quiet"))


def is_blank(view: View) -> bool:
    return not (view.pieces or view.controls or view.pictures or view.painted)


@rule("blank", say("Find out what stops the page from rendering."), needs_all=True)
def blank(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    if is_blank(now.view) and not now.errors and not now.restless and (len(trace) == 1 or not is_blank(now.before)):
        yield Doubt(
            "", say("The page shows nothing."), Expect("script", "body", "body => body.innerText.trim() !== ''")
        )


@rule("nonsense", say("Check the value before it is shown: it is missing, or is not a number."), needs_all=True)
def nonsense(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    if now.view is now.before and len(trace) > 1:
        return
    for piece in now.view.pieces:
        match = _NONSENSE.search(piece.text)
        if not match or piece.code or (len(trace) > 1 and piece.text in now.before.texts):
            continue
        # Prose may use these words, a calculator may divide zero by zero, and words are rightly not a number.
        is_prose = len(piece.text.split()) > 12 or re.search(r"\b(is|are|be|as|an?|of) (undefined|NaN)\b", piece.text)
        is_expected = match[0] == "NaN" and (now.view.has_keypad or any(map(_typed_words_for_a_number, trace)))
        if not (is_prose or is_expected or any(_ABOUT_CODE.search(moment.view.text) for moment in (trace[0], now))):
            message = say("The page shows {text}.", text=quoted(piece.phrase))
            yield Doubt(match[0][-3:], message, Expect("no-text", piece.at, piece.text))
    for field in now.view.controls:
        if field.kind == "field" and field.value in ("NaN", "undefined", "[object Object]", "null"):
            if not (now.view.has_keypad or any(map(_typed_words_for_a_number, trace))):
                message = say("The field {control} shows {text}.", control=field.title, text=quoted(field.value))
                yield Doubt(
                    field.value[-3:], message, Expect("script", field.at, f"field => field.value !== '{field.value}'")
                )


def _typed_words_for_a_number(moment: Moment) -> bool:
    field = moment.control
    if moment.asked:
        return True
    if moment.step.act != "fill" or field is None or not moment.step.value.strip() or not field.is_typed:
        return False
    is_for_words = _HOLDS_WORDS.search(f"{field.name} {field.placeholder} {field.hint}") and not wants_number(field)
    return number_of(moment.step.value) is None and not is_for_words


@rule("out-of-reach", say("Remove what covers the controls, or stop it from taking the pointer."), needs_all=True)
def out_of_reach(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    enabled = [control for control in now.view.controls if not control.disabled and control.native]
    if not enabled or now.view.usable or now.restless:
        return
    control = now.control
    closed_a_dialog = control and control.dialog and not any(other.dialog for other in now.view.controls)
    was_there_before = any(now.view.texts == moment.view.texts and moment.view.usable for moment in trace[:-1])
    if (len(trace) == 1 and len(enabled) > 1 and len(now.view.pieces) > 1 and all(not c.href for c in enabled)) or (
        closed_a_dialog and was_there_before
    ):
        script = "control => { const { x, y, width, height } = control.getBoundingClientRect(); return control.contains(document.elementFromPoint(x + width / 2, y + height / 2)) }"  # noqa: E501
        yield Doubt(
            "", say("No control can be used: each one is covered or inert."), Expect("script", enabled[0].at, script)
        )


@rule("nothing-responds", say("Check that the script runs and that it attaches its listeners."), needs_all=True)
def nothing_responds(trace: Trace) -> Iterator[Doubt]:
    first, now = trace[0].view, trace[-1]
    buttons = [control for control in first.usable if control.role == "button" and control.native]
    if now.pressed is None or len(buttons) < 2 or not any(button.verb for button in buttons) or not trace[0].scripted:
        return
    used = {moment.step.key for moment in trace}
    untried = [
        control for control in first.usable if control.key not in used and not control.href and not control.is_input
    ]
    if not untried and all(moment.silent or (moment.sets and not moment.stirred) for moment in trace[1:]):
        fields = [control for control in first.usable if control.kind == "field"]
        if all(field.key in used for field in fields) and now.pressed.role == "button":
            yield Doubt(
                "", say("None of the page's {count} buttons does anything.", count=len(buttons)), Expect("change")
            )


@rule("one-behind", say("Draw the page again after the data has changed, not before."), needs_all=True)
def one_behind(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    if not moments or not moments[0].silent or moments[0].random or moments[0].view.has_keypad:
        return
    first, second = moments
    control = first.pressed
    is_cell = control is not None and not control.native and not control.twice
    if control and (control.verb in _IMMEDIATE or is_cell) and same_control(first, second) and not second.unchanged:
        message = say(
            "{control} does nothing when it is clicked, and works when it is clicked again.", control=control.title
        )
        yield Doubt(control.family, message, Expect("change", after=-1))


@rule("late-update", say("Draw the page again after the data has changed."), needs_all=True)
def late_update(trace: Trace) -> Iterator[Doubt]:
    """A step that was just seen to change nothing brings to light what the step before it did."""
    moments = last(trace, 3)
    if not moments:
        return
    idle, quiet, again = moments
    control = quiet.pressed
    if not (control and control.verb in _IMMEDIATE and quiet.silent and idle.unchanged and idle.step == again.step):
        return
    if (
        idle.pressed
        and not idle.verb
        and again.view.text != again.before.text
        and not again.random
        and not again.view.has_keypad
    ):
        message = say(
            "{control} seems to do nothing. Its effect shows only after the next action, here {other}.",
            control=control.title,
            other=idle.pressed.title,
        )
        yield Doubt(control.family, message, Expect("change", after=-1))


def keys_told(view: View) -> Iterator[tuple[str, str]]:
    """Each key that the page tells the user to press, with what it says."""
    for text in (view.text.replace("\n", " "), *(f"{field.placeholder}." for field in view.controls)):
        for match in _TOLD.finditer(text):
            word = match["key"].lower()
            names = {"ent": "Enter", "ret": "Enter", "esc": "Escape", "spa": "Space", "arr": "ArrowRight"}
            key = word if word.isalpha() and len(word) == 1 else names.get(word[:3], "ArrowRight")
            if not re.match(r"\s*\+", match["rest"]):
                yield key, match[0]


@rule("key-ignored", say("Handle the key, or stop telling the user to press it."), needs_all=True)
def key_ignored(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    if now.step.act != "press" or not now.silent or len(trace) < 2:
        return
    key, field, earlier = now.step.value, now.control, trace[-2]
    for told, sentence in keys_told(now.view):
        if told != key:
            continue
        if key == "Enter" and field:
            typed = [control for control in now.view.usable if control.is_typed]
            is_due = (
                typed == [field]
                and field.value.strip()
                and not field.invalid
                and not earlier.stirred
                and len(trace) == 3
            )
        elif key == "Escape":
            is_due = "close" in sentence.lower() and any(control.dialog for control in now.view.usable)
        elif key == "ArrowRight":
            is_due = len(trace) == 2 and bool(now.view.with_verb("next"))
        else:
            is_due = (
                len(trace) == 2
                and not field
                and re.search(r"to (start|begin|play|roll|flip|toggle|generate)", sentence)
            )
        if is_due:
            yield Doubt(
                key, say("The page says {text}, and the key does nothing.", text=quoted(sentence)), Expect("change")
            )


def _is_flat(canvas: Control | None) -> bool:
    return canvas is not None and canvas.value.startswith("flat")


@rule("canvas-dead", say("Check the canvas's pointer handlers, its coordinates and its colours."), needs_all=True)
def canvas_dead(trace: Trace) -> Iterator[Doubt]:
    """Only a clean page is judged, because an eraser or a white pen rightly draws nothing."""
    strokes = trace[1:]
    canvas = trace[-1].control
    if not (canvas and canvas.listens and canvas.value and last(trace, 2) and len(strokes) == 2):
        return
    if any(moment.step.act != "stroke" or moment.dialogs for moment in strokes) or strokes[0].step == strokes[1].step:
        return
    drew = [moment.after and moment.control and moment.after.value != moment.control.value for moment in strokes]
    if not any(drew) and all(moment.unchanged for moment in strokes) and _is_flat(canvas):
        yield Doubt(
            canvas.key, say("The canvas listens to the pointer, and stays empty after two strokes."), Expect("change")
        )
    elif canvas.draws and drew[0] and not drew[1] and _is_flat(strokes[0].control) and strokes[1].unchanged:
        yield Doubt(canvas.key, say("The first stroke on the canvas draws, and the second does not."), Expect("change"))
    elif drew[1] and not drew[0] and _is_flat(strokes[0].control) and canvas.draws:
        yield Doubt(canvas.key, say("The canvas stays empty until the second stroke."), Expect("change", after=-1))


@rule("never-drawn", say("Check that the drawing code runs, and that it draws inside the canvas."), needs_all=True)
def never_drawn(trace: Trace) -> Iterator[Doubt]:
    """A page that is only a canvas and its buttons, and that never draws anything."""
    first, now = trace[0].view, trace[-1]
    canvases = [control for control in first.controls if control.kind == "canvas"]
    if len(canvases) != 1 or canvases[0].listens or not canvases[0].value.startswith("flat ") or now.restless:
        return
    if any(control.kind == "file" for control in first.controls) or any(moment.effects for moment in trace):
        return
    untried = {control.key for control in first.usable if control.kind != "canvas" and not control.href}
    values = {control.value for moment in trace for control in moment.view.controls if control.kind == "canvas"}
    if len(trace) > 1 and not untried - {moment.step.key for moment in trace} and values == {canvases[0].value}:
        script = "canvas => new Set(new Uint32Array(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size > 1"  # noqa: E501
        yield Doubt(
            "", say("The canvas stays empty, whichever control is used."), Expect("script", canvases[0].at, script)
        )
