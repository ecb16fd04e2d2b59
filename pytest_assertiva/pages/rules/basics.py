"""The page throws, shows nothing, or shows nonsense."""

import re
from collections.abc import Iterator

from pytest_assertiva.pages.rules.base import Doubt, Expect, gone, rule
from pytest_assertiva.pages.samples import number_of, wants_number
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import View
from pytest_assertiva.pages.words import pattern, quoted
from pytest_assertiva.wording import say

_NONSENSE = re.compile(
    r"\bNaN\b|\bundefined\b|\[object \w+\]|Invalid Date|[$€£]\s?-?(Infinity|∞)|\bInfinity\s?[%€]|"
    r"[$€£]\s?-?\d+\.\d*(0{8}|9{8})\d+|(^|: )null$"
)
_IN_PROSE = re.compile(r"\b(is|are|be|as|an?|of) (undefined|NaN)\b|(\S+\s+){12}")
_ABOUT_CODE = pattern(r"javascript|typescript|\btypeof\b|\bjson\b|\bjs\b|console\.|\bregex|\bkeycode")
_HOLDS_WORDS = pattern(
    r"name|title|mail|search|filter|desc|note|text|task|todo|item|comment|message|coupon|code|address"
)
_IS_HIT = (
    "control => { const { x, y, width, height } = control.getBoundingClientRect(); "
    "return control.contains(document.elementFromPoint(x + width / 2, y + height / 2)) }"
)


@rule("throws", say("Fix the line that throws, or handle the case."), needs_all=True)
def throws(trace: Trace) -> Iterator[Doubt]:
    on_load = {error.message for error in trace[0].errors} if len(trace) > 1 else set()
    for error in [error for error in trace[-1].errors if error.message not in on_load][:1]:
        message = say("The page throws an uncaught error: {error}.", error=quoted(error.message, 200))
        yield Doubt(re.sub(r"\d+", "", error.message), message, Expect("quiet"))


def is_blank(view: View) -> bool:
    return not (view.pieces or view.controls or view.pictures or view.painted)


@rule("blank", say("Find out what stops the page from rendering."), needs_all=True)
def blank(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    # A lone button may be meant to vanish.
    is_sudden = len(trace) == 1 or len(now.before.pieces) > 3
    if is_blank(now.view) and is_sudden and not now.errors and not now.restless:
        script = "body => body.checkVisibility() && body.innerText.trim() !== ''"
        yield Doubt("", say("The page shows nothing."), Expect("script", "body", script))


@rule("nonsense", say("Check the value before it is shown: it is missing, or is not a number."), needs_all=True)
def nonsense(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    known = now.before.texts if len(trace) > 1 else frozenset()
    fields = [
        field.as_piece() for field in now.view.usable if field.kind == "field" and _NONSENSE.fullmatch(field.value)
    ]
    for piece in (*now.view.pieces, *fields):
        match = None if piece.code or piece.text in known else _NONSENSE.search(piece.text)
        if not match or _IN_PROSE.search(piece.text) or any(_ABOUT_CODE.search(m.view.text) for m in (trace[0], now)):
            continue
        # A calculator may divide zero by zero, and words are rightly not a number.
        if match[0] != "NaN" or not (now.view.has_keypad or any(map(_typed_words_for_a_number, trace))):
            is_gone = Expect("script", piece.at, f"field => field.value !== {piece.text!r}")
            message = say("The page shows {text}.", text=quoted(piece.phrase))
            yield Doubt(match[0][-3:], message, is_gone if piece.field else gone(piece))


def _typed_words_for_a_number(moment: Moment) -> bool:
    field, text = moment.control, moment.step.value
    if moment.step.act != "fill" or field is None or not field.is_typed:
        return moment.asked
    is_for_words = _HOLDS_WORDS.search(f"{field.name} {field.placeholder} {field.hint}") and not wants_number(field)
    return bool(text.strip()) and number_of(text) is None and not is_for_words


@rule("out-of-reach", say("Remove what covers the controls, or stop it from taking the pointer."), needs_all=True)
def out_of_reach(trace: Trace) -> Iterator[Doubt]:
    """A dialog has closed, and has left the page unusable."""
    now = trace[-1]
    enabled = [control for control in now.view.controls if not control.disabled]
    if not enabled or now.view.usable or now.restless or not any(control.dialog for control in now.before.usable):
        return
    if any(now.view.texts == moment.view.texts and moment.view.usable for moment in trace[:-1]):
        message = say("No control can be used: each one is covered or inert.")
        yield Doubt("", message, Expect("script", enabled[0].at, _IS_HIT))
