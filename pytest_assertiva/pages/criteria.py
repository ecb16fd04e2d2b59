"""What a page must do, in the user's own words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from pytest_assertiva.errors import Refusal
from pytest_assertiva.pages.confirm import Confirmed
from pytest_assertiva.pages.export import locator_for
from pytest_assertiva.pages.rules import Doubt, Expect, Rule
from pytest_assertiva.pages.steps import Act, Step
from pytest_assertiva.pages.tab import Tab, Unreachable
from pytest_assertiva.pages.view import Control, View
from pytest_assertiva.pages.words import quoted
from pytest_assertiva.settings import suggest
from pytest_assertiva.wording import say

CRITERION = Rule("criterion", say("Make the page do what the criterion says."), lambda trace: iter(()), False)
_KINDS = {"fill": ("field",), "choose": ("select",), "stroke": ("canvas",), "attach": ("file",)}


@dataclass(frozen=True)
class _Part:
    what: str
    target: str = ""
    value: str = ""
    row: str = ""


@dataclass(frozen=True)
class Criterion:
    """Steps on a clean page, and what it must then show. Each method gives a new criterion.

    A control is named by its label, its text, its placeholder or `#id`. `row` is any text of the row that it is in.
    """

    title: str
    parts: tuple[_Part, ...] = ()

    def _then(self, what: str, target: str = "", value: object = "", row: str = "") -> Self:
        return replace(self, parts=(*self.parts, _Part(what, target, str(value), row)))

    def click(self, control: str, *, row: str = "") -> Self:
        return self._then("click", control, row=row)

    def double_click(self, control: str, *, row: str = "") -> Self:
        return self._then("dblclick", control, row=row)

    def fill(self, field: str, text: str | float, *, row: str = "") -> Self:
        """Also sets a slider, a date or a colour."""
        return self._then("fill", field, text, row)

    def choose(self, select: str, option: str, *, row: str = "") -> Self:
        return self._then("choose", select, option, row)

    def press(self, key: str) -> Self:
        return self._then("press", value=key)

    def drag(self, control: str, onto: str) -> Self:
        """`onto` is a text that the page shows."""
        return self._then("drag", control, onto)

    def draw(self, canvas: str = "") -> Self:
        return self._then("stroke", canvas)

    def attach(self, field: str, kind: str = "text") -> Self:
        """A small sample file: `text`, `csv`, `json` or `image`."""
        if kind not in ("text", "csv", "json", "image"):
            raise Refusal(f"There is no sample file of the kind {kind!r}. Use text, csv, json or image.")
        return self._then("attach", field, kind)

    def reload(self) -> Self:
        return self._then("reload")

    def wait(self) -> Self:
        """Lets four more seconds of the page's own time pass."""
        return self._then("wait")

    def shows(self, text: str) -> Self:
        return self._then("shows", value=text)

    def hides(self, text: str) -> Self:
        return self._then("hides", value=text)

    def holds(self, field: str, value: str | float, *, row: str = "") -> Self:
        return self._then("holds", field, value, row)

    def changes(self) -> Self:
        """The last step made some difference."""
        return self._then("changes")

    def changes_nothing(self) -> Self:
        return self._then("stays")


_CHECKS = ("shows", "hides", "holds", "changes", "stays")


def validate(criteria: list[Criterion]) -> None:
    for criterion in criteria:
        if not isinstance(criterion, Criterion):
            raise Refusal(f"{criterion!r} is not a criterion. Build one with `Criterion(title).click(...).shows(...)`.")
        if not criterion.parts or criterion.parts[-1].what not in _CHECKS:
            raise Refusal(
                f"The criterion {criterion.title!r} does not end with a check, so its last step could not fail. "
                "End it with shows, hides, holds, changes or changes_nothing."
            )
        for part in criterion.parts:
            if part.what in ("shows", "hides") and not part.value.strip():
                raise Refusal(f"The criterion {criterion.title!r} has an empty text in {part.what}(). Give the text.")


class _Unmet(Exception):
    def __init__(self, reason: str, expect: Expect) -> None:
        self.reason, self.expect = reason, expect


def judge(tab: Tab, criterion: Criterion) -> Confirmed | None:
    """Runs it with real input, and gives the finding if it is not met."""
    locators: list[str] = []
    before = None
    tab.start()
    try:
        for index, part in enumerate(criterion.parts):
            if part.what in _CHECKS:
                _check(tab, part)
                continue
            control = _find(tab.view, part) if part.target or part.what == "stroke" else None
            step = _step(tab, part, control)
            locator = tab.chromium.run(locator_for(tab.page, control, tab.view)) if control else ""
            before = tab.screenshot() if criterion.parts[index + 1].what in _CHECKS else before
            try:
                moment = tab.take(step, real=True)
            except Unreachable:
                raise _Unmet(
                    say("{control} cannot be used in that way.", control=quoted(part.target)), _usable(control)
                ) from None
            locators.append(locator)
            for error in moment.errors:
                raise _Unmet(
                    say("The page throws an uncaught error: {error}.", error=quoted(error.message, 200)),
                    Expect("quiet"),
                )
    except _Unmet as unmet:
        message = say("The criterion {title} is not met.", title=quoted(criterion.title, 120))
        doubt = Doubt(criterion.title, f"{message} {unmet.reason}", unmet.expect)
        return Confirmed(CRITERION, doubt, tab.trace, locators, before, tab.screenshot())
    return None


def _usable(control: Control | None) -> Expect:
    return Expect(
        "script", control.at if control else "body", "control => !control.disabled && !control.closest('[inert]')"
    )


def _step(tab: Tab, part: _Part, control: Control | None) -> Step:
    act: Act = part.what  # type: ignore[assignment]
    value = str(len(tab.trace) - 1) if act == "stroke" else part.value
    if act == "drag":
        value = next((piece.at for piece in tab.view.pieces if _plain(part.value) in _plain(piece.text)), "")
        if not value:
            raise _Unmet(
                say("The page does not show {text}.", text=quoted(part.value)), Expect("text", "body", part.value)
            )
    return Step(act, control.key if control else "", value)


def _plain(text: str) -> str:
    return " ".join(text.split()).casefold()


def _candidates(view: View, part: _Part) -> Iterator[list[Control]]:
    kinds = _KINDS.get(part.what, ("field", "select") if part.what == "holds" else None)
    pool = [control for control in view.controls if kinds is None or control.kind in kinds]
    pool = [c for c in pool if not part.row or ((row := c.row) and _plain(part.row) in _plain(row.text))]
    wanted = _plain(part.target)
    yield [c for c in pool if wanted in (_plain(c.name), _plain(c.placeholder)) or c.at == part.target]
    yield [c for c in pool if wanted in _plain(c.name)]


def _find(view: View, part: _Part) -> Control:
    for found in _candidates(view, part):
        found = [control for control in found if not control.covered] or found
        if len(found) > 1:
            names = ", ".join(control.title for control in found[:5])
            raise Refusal(f"{part.target!r} fits {len(found)} controls: {names}. Add row=, or name it by #id.")
        if found:
            return found[0]
    hint = suggest(part.target, sorted({control.name for control in view.controls if control.name})[:12] or ["(none)"])
    raise _Unmet(
        f"{say('The page has no control {control}.', control=quoted(part.target))} {hint}",
        Expect("text", "body", part.target),
    )


def _check(tab: Tab, part: _Part) -> None:
    now = tab.trace[-1]
    is_shown = _plain(part.value) in _plain(" ".join([now.view.text, *now.dialogs]))
    if part.what == "shows" and not is_shown:
        raise _Unmet(say("The page does not show {text}.", text=quoted(part.value)), Expect("text", "body", part.value))
    if part.what == "hides" and is_shown:
        raise _Unmet(say("The page shows {text}.", text=quoted(part.value)), Expect("no-text", "body", part.value))
    if part.what == "holds" and (field := _find(now.view, part)).value != part.value:
        reason = say("The field {control} shows {text}.", control=field.title, text=quoted(field.value))
        raise _Unmet(reason, Expect("value", field.at, part.value))
    if part.what == "changes" and now.unchanged and not now.dialogs:
        raise _Unmet(say("The last step changed nothing."), Expect("change"))
    if part.what == "stays" and not now.unchanged:
        raise _Unmet(say("The last step changed the page."), Expect("no-change"))
