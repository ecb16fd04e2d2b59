"""A page that saves its data shows it again after a reload."""

import json
from collections.abc import Iterator

from pytest_assertiva.pages.rules.base import Doubt, Expect, has_text, last, rule
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import View
from pytest_assertiva.pages.words import LETTERS, quoted
from pytest_assertiva.wording import say


def _is_stored(view: View, label: str) -> bool:
    return bool(LETTERS.search(label)) and label.isascii() and json.dumps(label)[1:-1] in view.stored


@rule("forgets", say("Save after every change, and read the same key when the page loads."), needs_all=True)
def forgets(trace: Trace) -> Iterator[Doubt]:
    moments = last(trace, 2)
    if not moments or moments[1].step.act != "reload":
        return
    change, now = moments
    # A reload may close a dialog or go back to the first tab, and then what was saved is only out of sight.
    control = change.control
    yield from _choices(change, now)
    if now.view.has_pager or now.before.has_pager:
        return
    if (
        control is None
        or control.family in {other.family for other in now.view.controls}
        or (control.listing
        and _is_front(trace, control.listing))
    ):
        yield from _rows(trace, change, now)


def _is_front(trace: Trace, at: str) -> bool:
    """Nothing had to be opened to see this list."""
    return at in trace[0].view.lists or all(
        moment.sets or moment.sent or (moment.control and moment.control.listing == at) for moment in trace[1:-1]
    )


def _rows(trace: Trace, change: Moment, now: Moment) -> Iterator[Doubt]:
    for at in sorted({*change.before.lists, *now.before.lists}):
        earlier, shown, reloaded = (view.rows(at) for view in (change.before, now.before, now.view))
        if not any(_is_stored(view, row.label) for view in (change.before, now.before) for row in (*earlier, *shown)):
            continue
        for row in shown:
            twins = [other for other in reloaded if other.label == row.label]
            is_new = row.label not in change.before.labels(at) and change.sent is not None
            if (
                not twins
                and not has_text(now.view, row.label)
                and (is_new or (change.step.act == "reload" and _is_stored(now.before, row.label)))
            ):
                yield Doubt(
                    "rows",
                    say("The page saves its list, and {row} is gone after a reload.", row=quoted(row.label)),
                    Expect("text", "body", row.label),
                )
                return
            was_ticked = (
                any(old.label == row.label and old.done != row.done for old in earlier)
                and not now.view.lists.get(at, now.before.lists[at]).columns
            )
            if (
                len(twins) == 1
                and was_ticked
                and bool(twins[0].done) != bool(row.done)
                and "select" not in now.before.text.lower()
            ):
                script = f"row => (row.querySelector('[type=checkbox]')?.checked ?? /done|complete/.test(row.className)) === {str(bool(row.done)).lower()}"
                yield Doubt(
                    "ticks",
                    say(
                        "The page saves its list, and the tick on {row} is as before after a reload.",
                        row=quoted(row.label),
                    ),
                    Expect("script", twins[0].at, script),
                )
                return
        labels = now.before.labels(at)
        removed = (
            [row.label for row in earlier if row.label not in labels]
            if change.verb in ("remove", "sweep", "empty")
            else []
        )
        # A page may put its examples back when the list is empty.
        for label in removed if labels or not trace[0].view.rows(at) else ():
            if label in now.view.labels(at):
                yield Doubt(
                    "removed",
                    say(
                        "The page saves its list, and {row}, which was removed, is back after a reload.",
                        row=quoted(label),
                    ),
                    Expect("no-text", at, label),
                )
                return
        moved = change.verb in ("up", "down", "move", "next", "back") or change.step.act == "drag"
        if moved and labels != change.before.labels(at) == now.view.labels(at):
            yield Doubt(
                "order",
                say("The page saves its list, and a move is undone by a reload."),
                Expect(
                    "script",
                    at,
                    f"rows => rows.length === {len(labels)} && {labels!r}.every((label, index) => rows[index].innerText.includes(label))",
                ),
            )
            return


def _choices(change: Moment, now: Moment) -> Iterator[Doubt]:
    old, new = change.control, change.after
    again = now.view.by_key.get(new.key) if new else None
    if not (old and new and again) or change.view.stored == change.before.stored or old.kind == "field" or old.listing:
        return
    if old.setting != new.setting != again.setting and (old.is_input or old.aria == "pressed") and new.role != "radio":
        message = say("The page saves {control}, and has lost it after a reload.", control=old.title)
        state = (
            "String(control.getAttribute('aria-checked') ?? control.getAttribute('aria-pressed') ?? control.checked)"
        )
        expect = (
            Expect("value", again.at, new.value)
            if new.on is None
            else Expect("script", again.at, f"control => {state} === '{str(new.on).lower()}'")
        )
        yield Doubt(old.family, message, expect)
    elif change.before.theme == now.view.theme != change.view.theme:
        message = say("The page saves {control}, and its colours are as before after a reload.", control=old.title)
        yield Doubt(
            old.family,
            message,
            Expect(
                "script",
                "body",
                f"body => [document.documentElement, body].map(getComputedStyle).map(style => style.backgroundColor + style.color).join('') === {change.view.theme!r}".replace(
                    "map(getComputedStyle)", "map(element => getComputedStyle(element))"
                ),
            ),
        )
