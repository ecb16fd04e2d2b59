"""What the markup tells a screen reader or a keyboard is what the page shows and does."""

from collections.abc import Iterator

from pytest_assertiva.pages.rules.base import Doubt, Expect, last, rule, same_control
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, View, kinship
from pytest_assertiva.pages.words import quoted
from pytest_assertiva.wording import say

_KEYBOARD_ROLES = ("button", "switch", "checkbox")


@rule("aria-stale", say("Set the ARIA attribute wherever the visible state is set."), needs_all=True)
def aria_stale(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    if not (now.restless or now.dialogs):
        for control, after in [*_left_behind(now), *_wrong_tabs(now), *_never_changes(trace)][:1]:
            stated, wanted = (f"aria-{control.aria}={str(value).lower()}" for value in (control.on, not control.on))
            message = say(
                "{control} has `{attribute}`, and the page shows the opposite.", control=control.title, attribute=stated
            )
            yield Doubt(f"{control.role} {control.aria}", message, Expect("attribute", control.at, wanted, after))


def _left_behind(now: Moment) -> Iterator[tuple[Control, None]]:
    """Controls whose panel has just opened or closed, or that were just chosen, and that say otherwise."""
    for new in now.view.usable:
        old = now.before.by_key.get(new.key) or now.before.by_place.get(new.at)
        if old is None or not new.aria:
            continue
        has_moved = None not in (old.panel, new.panel) and old.panel != new.panel
        was_chosen = old is now.pressed and new.role in ("tab", "radio") and (new.look != old.look or has_moved)
        # One panel may serve several buttons.
        is_its_own = old is now.pressed or old.on == old.panel is True
        if (was_chosen and not new.on) or (has_moved and is_its_own and new.aria == "expanded" and new.on != new.panel):
            yield new, None


def _wrong_tabs(now: Moment) -> Iterator[tuple[Control, None]]:
    tabs = [tab for tab in now.view.usable if tab.role == "tab" and tab.aria == "selected"]
    for tab in tabs:
        peers = [
            other for other in tabs if other is not tab and kinship(other.trail, tab.trail) >= tab.trail.count(".")
        ]
        if tab.on and tab.panel is False and any(other.panel for other in peers):
            yield tab, None


def _never_changes(trace: Trace) -> Iterator[tuple[Control, int]]:
    """Two clicks switched something on and off again, and the attribute said the same throughout."""
    moments = last(trace, 2)
    states = [moments[0].control, moments[1].control, moments[1].after] if moments and same_control(*moments) else []
    controls = [control for control in states if control and control.aria in ("pressed", "checked", "expanded")]
    if len(controls) < 3 or len({control.on for control in controls}) > 1:
        return
    first, second, third = ((control.look, control.name) for control in controls)
    text_toggled = moments[0].before.text == moments[1].view.text != moments[0].view.text
    if first == third != second or text_toggled:
        yield controls[1], -1


def promises_keyboard(control: Control, view: View) -> bool:
    """A role, a `tabindex` or the look of the real buttons beside it says that it works like one."""
    if control.native or control.kind != "button":
        return False
    style = control.look.split()[:1]
    is_disguised = any(
        other.native and other.role == "button" and other.look.split()[:1] == style for other in view.controls
    )
    return control.role in _KEYBOARD_ROLES or (not control.role and bool(style) and is_disguised)


@rule("keyboard", say("Use a `<button>`, or add `tabindex` and handle Enter and Space."), needs_all=True)
def keyboard(trace: Trace) -> Iterator[Doubt]:
    """Any other clickable element that the keyboard cannot reach is listed, and is not a finding."""
    now = trace[-1]
    control = now.pressed
    if control is None or now.unchanged or now.restless or not promises_keyboard(control, now.before):
        return
    keys = {moment.step.value for moment in last(trace, 3)[:2] if moment.step.key == now.step.key and moment.silent}
    if not control.focusable:
        message = say("{control} acts as a button, and the keyboard cannot reach it.", control=control.title)
        yield Doubt(control.role, message, Expect("script", control.at, "control => control.tabIndex >= 0", after=-1))
    elif keys == {"Enter", "Space"}:
        message = say("{control} reacts to a click, and neither to Enter nor to Space.", control=control.title)
        yield Doubt(control.role, message, Expect("change", after=-2 if control.role == "button" else -1))


@rule("wiring", say("Correct the markup, so that it says what the page means."))
def wiring(trace: Trace) -> Iterator[Doubt]:
    for fault in trace[-1].view.faults:
        name, detail = quoted(fault.name), quoted(fault.detail)
        match fault.rule:
            case "label":
                message = say("The label {name} is for {id}, which is not the field beside it.", name=name, id=detail)
                script = "label => label.control?.labels.length === 1"
            case "radio":
                message = say(
                    "The radio button {name} has the value {text}, as another of its group has.", name=name, text=detail
                )
                twins = "[...document.getElementsByName(radio.name)].filter(other => other.value === radio.value)"
                script = f"radio => {twins}.length === 1"
            case "example":
                message = say(
                    "The example {text} in {name} does not fit the field's own pattern.", text=detail, name=name
                )
                fits = f"new RegExp(`^(?:${{field.pattern}})$`, 'v').test({fault.detail!r})"
                script = f"field => !field.placeholder.includes({fault.detail!r}) || {fits}"
            case "hidden-dialog":
                message = say("The dialog {name} is open, and has `aria-hidden=true`.", name=name)
                script = "dialog => dialog.ariaHidden !== 'true'"
            case _:
                continue
        yield Doubt(fault.rule, message, Expect("script", fault.at, script))
