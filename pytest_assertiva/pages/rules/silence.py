"""The page does not react, or reacts late."""

import re
from collections.abc import Iterator

from pytest_assertiva.pages.rules.base import Doubt, Expect, last, rule, same_control
from pytest_assertiva.pages.steps import Trace
from pytest_assertiva.pages.view import Control, View
from pytest_assertiva.pages.words import pattern, quoted
from pytest_assertiva.wording import say

_TOLD = re.compile(
    r"\b(?i:press|hit|use|tap)\s+(?i:the\s+)?"
    r"(?P<key>(?i:enter|return|esc(ape)?|space( ?bar)?|(left.{1,9}right\s+)?arrow(?=s| keys))|←|[A-Z](?= to\b))"
    r"(?!\s*\+)[^.]{0,50}"
)
_KEY_NAMES = {"ent": "Enter", "ret": "Enter", "esc": "Escape", "spa": "Space"}
_STARTS = pattern(r"to (start|begin|play|roll|flip|toggle|generate)")
_IMMEDIATE = ("sweep", "empty", "remove", "add", "reset", "undo", "more", "less", "next", "back", "swap", "up", "down")
_HAS_A_DRAWING = (
    "canvas => new Set(new Uint32Array("
    "canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size > 1"
)


def _all_used(trace: Trace) -> bool:
    """This visit has used everything that the clean page offers."""
    used = {moment.step.key for moment in trace}
    needed = [
        control
        for control in trace[0].view.usable
        if not control.href and (control.kind != "canvas" or control.listens)
    ]
    return len(trace) > 1 and all(c.key in used for c in needed if c.kind == "field" or not c.is_input)


@rule("nothing-responds", say("Check that the script runs and that it attaches its listeners."), needs_all=True)
def nothing_responds(trace: Trace) -> Iterator[Doubt]:
    buttons = [control for control in trace[0].view.usable if control.role == "button" and control.native]
    if len(buttons) < 2 or not any(button.verb for button in buttons) or not trace[0].scripted:
        return
    is_inert = all(moment.silent or (moment.sets and not moment.stirred) for moment in trace[1:])
    if is_inert and _all_used(trace) and not trace[-1].sets:
        message = say("None of the page's {count} buttons does anything.", count=len(buttons))
        yield Doubt("", message, Expect("any-change"))


@rule("one-behind", say("Draw the page again after the data has changed, not before."), needs_all=True)
def one_behind(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    if not moments or not same_control(*moments) or not moments[0].unchanged or moments[1].unchanged:
        return
    first = moments[0]
    control = first.control
    if control is None or first.random or first.dialogs or first.effects or first.spoke or first.view.has_keypad:
        return
    is_a_cell = not control.native and not control.twice and first.silent
    if control.verb in _IMMEDIATE or is_a_cell:
        message = say(
            "{control} does nothing when it is clicked, and works when it is clicked again.", control=control.title
        )
        yield Doubt(control.family, message, Expect("change", after=-1))


@rule("late-update", say("Draw the page again after the data has changed."), needs_all=True)
def late_update(trace: Trace) -> Iterator[Doubt]:
    """A step that was just seen to change nothing brings to light what the step before it did."""
    moments = last(trace, 3)
    if not moments or moments[0].step != moments[2].step or not moments[0].unchanged or not moments[1].silent:
        return
    idle, control, again = moments[0].pressed, moments[1].pressed, moments[2]
    if not (idle and control and control.verb in _IMMEDIATE) or idle.verb or again.random or again.view.has_keypad:
        return
    if again.view.text != again.before.text:
        message = say(
            "{control} seems to do nothing. Its effect shows only after the next action, here {other}.",
            control=control.title,
            other=idle.title,
        )
        yield Doubt(control.family, message, Expect("change", after=-1))


def keys_told(view: View) -> Iterator[tuple[str, str]]:
    """Each key that the page tells the user to press, with what it says."""
    for text in (view.text.replace("\n", " "), *(field.placeholder for field in view.controls)):
        for match in _TOLD.finditer(text):
            word = match["key"].lower()
            yield word if word.isalpha() and len(word) == 1 else _KEY_NAMES.get(word[:3], "ArrowRight"), match[0]


@rule("key-ignored", say("Handle the key, or stop telling the user to press it."), needs_all=True)
def key_ignored(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    for key, sentence in keys_told(now.view) if now.step.act == "press" and now.silent else ():
        if key == now.step.value and _is_due(trace, key, sentence):
            message = say("The page says {text}, and the key does nothing.", text=quoted(sentence))
            yield Doubt(key, message, Expect("change"))


def _is_due(trace: Trace, key: str, sentence: str) -> bool:
    """Most keys mean something only in some state. These are the states in which they surely do."""
    view, field = trace[-1].view, trace[-1].control
    if key == "Escape":
        return "close" in sentence.lower() and any(control.dialog for control in view.usable)
    if key == "Enter" and field:
        is_the_only_one = [control for control in view.usable if control.is_typed] == [field] and not field.is_search
        return is_the_only_one and bool(field.value.strip()) and not field.invalid and len(trace) == 3
    return len(trace) == 2 and bool(view.with_verb("next") if key == "ArrowRight" else _STARTS.search(sentence))


def _is_flat(canvas: Control | None) -> bool:
    return canvas is not None and canvas.value.startswith("flat")


@rule("canvas-dead", say("Check the canvas's pointer handlers, its coordinates and its colours."), needs_all=True)
def canvas_dead(trace: Trace) -> Iterator[Doubt]:
    """Only a clean page is judged, because an eraser or a white pen rightly draws nothing."""
    strokes = last(trace, 2) if len(trace) == 3 else []
    if (
        not strokes
        or any(one.step.act != "stroke" or one.dialogs for one in strokes)
        or strokes[0].step == strokes[1].step
    ):
        return
    canvas = strokes[0].control
    if not (canvas and canvas.listens and _is_flat(canvas)):
        return
    drew = [bool(one.after and one.control and one.after.value != one.control.value) for one in strokes]
    if all(one.unchanged for one in strokes):
        message = say("The canvas listens to the pointer, and stays empty after two strokes.")
        yield Doubt(canvas.key, message, Expect("change", canvas.at))
    elif canvas.draws and drew == [True, False] and strokes[1].unchanged:
        message = say("The first stroke on the canvas draws, and the second does not.")
        yield Doubt(canvas.key, message, Expect("change", canvas.at))
    elif canvas.draws and drew == [False, True]:
        message = say("The canvas stays empty until the second stroke.")
        yield Doubt(canvas.key, message, Expect("change", canvas.at, after=-1))


@rule("never-drawn", say("Check that the drawing code runs, and that it draws inside the canvas."), needs_all=True)
def never_drawn(trace: Trace) -> Iterator[Doubt]:
    """The page has taken a canvas to draw on, and never does."""
    controls = trace[0].view.controls
    canvases = [control for control in controls if control.kind == "canvas"]
    if len(canvases) != 1 or canvases[0].listens or not canvases[0].value.startswith("flat ") or canvases[0].covered:
        return
    # It may wait for a file, a camera or a win.
    if any(control.kind == "file" for control in controls) or any(m.effects or m.restless for m in trace):
        return
    values = {control.value for moment in trace for control in moment.view.controls if control.kind == "canvas"}
    if values == {canvases[0].value} and _all_used(trace) and all(m.view.text == m.before.text for m in trace):
        message = say("The canvas stays empty, whichever control is used.")
        yield Doubt("", message, Expect("script", canvases[0].at, _HAS_A_DRAWING))
