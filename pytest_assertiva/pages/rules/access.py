"""What the markup tells a screen reader or a keyboard is what the page shows and does."""

from collections.abc import Iterator

from pytest_assertiva.pages.rules.base import Doubt, Expect, last, rule, same_control
from pytest_assertiva.pages.steps import Trace
from pytest_assertiva.pages.view import Control, kinship
from pytest_assertiva.pages.words import quoted
from pytest_assertiva.wording import say

KEYBOARD_ROLES = ("button", "switch", "checkbox")


def _attribute(control: Control, value: bool) -> Expect:
    return Expect("attribute", control.at, f"aria-{control.aria}={str(value).lower()}")


@rule("aria-stale", say("Set the ARIA attribute wherever the visible state is set."), needs_all=True)
def aria_stale(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    old, new = now.pressed, now.after
    if old and new and new.aria and not now.restless and not now.dialogs and new.usable:
        is_chosen = (
            new.role in ("tab", "radio") and not new.on and (new.look != old.look or (new.panel and not old.panel))
        )
        moved = old.panel is not None and new.panel is not None and new.panel != old.panel and new.aria == "expanded"
        if is_chosen or (moved and new.on != new.panel):
            yield _contradiction(new, is_chosen or bool(new.panel))
            return
    for tab in now.view.controls if not now.restless else ():
        if tab.role == "tab" and tab.aria == "selected" and tab.usable and tab.panel is not None:
            peers = [
                other
                for other in now.view.controls
                if other.role == "tab" and other is not tab and kinship(other.trail, tab.trail) >= tab.trail.count(".")
            ]
            shares_panel = all(other.panel for other in peers)
            if (tab.on and not tab.panel and any(other.panel for other in peers)) or (tab.on and any(other.on for other in peers) and len(trace) > 1 and tab is not new and not shares_panel):
                yield _contradiction(tab, False)
    moments = last(trace, 2)
    if moments and same_control(*moments) and old and new and old.aria in ("pressed", "checked", "expanded"):
        first = moments[0]
        states = {control.on for control in (first.control, old, new) if control}
        looks = [(moment.look, moment.name) for moment in (first.control, old, new) if moment]
        toggled = looks[0] == looks[2] != looks[1] or (
            old.role in ("switch", "checkbox") and first.before.text == now.view.text != first.view.text
        )
        shows = old.aria == "expanded" and first.before.text == now.view.text != first.view.text
        if len(states) == 1 and (toggled or shows):
            yield _contradiction(new, not new.on)._replace(
                expect=Expect("attribute", new.at, f"aria-{new.aria}={str(not new.on).lower()}", after=-1)
            )


def _contradiction(control: Control, visible: bool) -> Doubt:
    stated = f"aria-{control.aria}={str(control.on).lower()}"
    message = say(
        "{control} has `{attribute}`, and the page shows the opposite.", control=control.title, attribute=stated
    )
    return Doubt(f"{control.role} {control.aria}", message, _attribute(control, visible))


@rule("keyboard", say("Use a `<button>`, or add `tabindex` and handle Enter and Space."), needs_all=True)
def keyboard(trace: Trace) -> Iterator[Doubt]:
    """A role is a promise to the keyboard. A clickable element without one is listed, and is not a finding."""
    now = trace[-1]
    control = now.pressed
    if control is None or control.native or control.role not in KEYBOARD_ROLES or now.unchanged or now.restless:
        return
    if not control.focusable:
        message = say(
            "{control} has the role {role} and reacts to a click, and the keyboard cannot reach it.",
            control=control.title,
            role=control.role,
        )
        yield Doubt(control.role, message, Expect("script", control.at, "control => control.tabIndex >= 0", after=-1))
    moments = last(trace, 3)
    keys = {moment.step.value for moment in moments[:2] if moment.step.key == now.step.key and moment.silent}
    if keys == {"Enter", "Space"}:
        message = say(
            "{control} has the role {role} and reacts to a click, and neither to Enter nor to Space.",
            control=control.title,
            role=control.role,
        )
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
                script = "radio => [...document.getElementsByName(radio.name)].filter(other => other.value === radio.value).length === 1"
            case "example":
                message = say(
                    "The example {text} in {name} does not fit the field's own pattern.", text=detail, name=name
                )
                script = f"field => !field.placeholder.includes({fault.detail!r}) || new RegExp(`^(?:${{field.pattern}})$`, 'v').test({fault.detail!r})"
            case "hidden-dialog":
                message = say("The dialog {name} is open, and has `aria-hidden=true`.", name=name)
                script = "dialog => dialog.ariaHidden !== 'true'"
            case _:
                continue
        yield Doubt(fault.rule, message, Expect("script", fault.at, script))
