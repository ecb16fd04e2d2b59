"""What is done to a page, and the record of what it did in return."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pytest_assertiva.pages.numbers import skeleton
from pytest_assertiva.pages.view import Control, Form, View
from pytest_assertiva.pages.words import quoted
from pytest_assertiva.wording import say

Act = Literal[
    "load", "reload", "wait", "click", "dblclick", "decline", "fill", "leave", "choose", "press", "attach", "stroke",
    "drag",
]  # fmt: skip


class Step(NamedTuple):
    act: Act
    key: str = ""
    """The control's key. A key press without one goes to whatever has the focus."""
    value: str = ""


@dataclass(frozen=True, slots=True)
class Thrown:
    message: str
    url: str
    line: int


@dataclass(slots=True)
class Moment:
    step: Step
    before: View
    view: View
    errors: list[Thrown] = field(default_factory=list)
    dialogs: list[str] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)
    """What it did that does not show in the page, such as a download or a request."""
    asked: bool = False
    """One of the dialogs was a question."""
    stirred: bool = False
    """The document changed, if only for a while."""
    spoke: bool = False
    """It showed some text that was gone again by the end of the step."""
    scripted: bool = False
    """The document has a script."""
    reloaded: bool = False
    """The page loaded itself again."""
    random: bool = False
    restless: bool = False
    """The page goes on changing by itself, so comparing two views of it proves nothing."""
    hindered: bool = False
    """A request or a navigation was held back, so the page is not to blame for what follows."""

    @property
    def control(self) -> Control | None:
        return self.before.by_key.get(self.step.key)

    @property
    def pressed(self) -> Control | None:
        return self.control if self.step.act == "click" else None

    @property
    def verb(self) -> str:
        return control.verb if (control := self.pressed) else ""

    @property
    def after(self) -> Control | None:
        """The same control afterwards, also if its name has changed."""
        control = self.control
        if control is None:
            return None
        again = self.view.by_key.get(control.key) or self.view.by_place.get(control.at)
        is_same = again and again.role == control.role and skeleton(again.item) == skeleton(control.item)
        return again if is_same or (again and again.key == control.key) else None

    @property
    def unchanged(self) -> bool:
        return self.view is self.before or self.view.appearance == self.before.appearance

    @property
    def silent(self) -> bool:
        """The user was given no sign of any kind."""
        return self.unchanged and not (self.stirred or self.dialogs or self.effects or self.errors or self.restless)

    @property
    def sent(self) -> Form | None:
        """The form that this step submitted."""
        control = self.control
        form = self.before.form_of(control) if control else None
        if form and self.step.act == "click":
            return form if form.button is control else None
        is_enter = self.step.act == "press" and self.step.value == "Enter"
        return form if control and is_enter and control.kind == "field" and control.type != "textarea" else None

    @property
    def sets(self) -> bool:
        """It gave an input a value."""
        control = self.control
        return control is not None and control.is_input and self.step.act in ("fill", "choose", "click", "leave")

    def new_texts(self) -> Iterator[str]:
        yield from (piece.text for piece in self.view.pieces if piece.text not in self.before.texts and not piece.row)
        yield from self.dialogs

    def describe(self) -> str:
        act, _, value = self.step
        control = self.control.title if self.control else ""
        match act:
            case "click":
                return say("Click {control}.", control=control)
            case "dblclick":
                return say("Double-click {control}.", control=control)
            case "decline":
                return say("Click {control} and answer the question with Cancel.", control=control)
            case "fill" if value:
                return say(
                    "Type {text} in {control}.", text=quoted(value) if value.strip() else f'"{value}"', control=control
                )
            case "fill":
                return say("Empty {control}.", control=control)
            case "leave":
                return say("Move the focus out of {control}.", control=control)
            case "choose":
                return say("Choose {text} in {control}.", text=quoted(value), control=control)
            case "press" if control:
                return say("Press {key} in {control}.", key=value, control=control)
            case "press":
                return say("Press the key {key}.", key=value)
            case "attach":
                return say("Attach a file to {control}.", control=control)
            case "stroke":
                return say("Draw a stroke on {control}.", control=control)
            case "drag":
                return say("Drag {control}.", control=control)
            case "wait":
                return say("Let a few seconds pass.")
            case "reload":
                return say("Reload the page.")
        return say("Open the page.")


Trace = list[Moment]
"""One visit. It starts with the load of a clean page."""


def steps_of(trace: Trace) -> list[Step]:
    return [moment.step for moment in trace[1:]]
