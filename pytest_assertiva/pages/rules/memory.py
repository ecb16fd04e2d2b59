"""A page that saves its data shows it again after a reload."""

import json
from collections.abc import Iterator

from pytest_assertiva.pages.rules.base import (
    Doubt,
    Expect,
    changed_figures,
    has_text,
    in_order,
    last,
    not_back,
    rule,
    set_as,
)
from pytest_assertiva.pages.rules.returns import theme_script
from pytest_assertiva.pages.samples import word_in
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
    # A page may save its examples whenever it is first drawn again, whatever the step was.
    labels = [label for at in change.before.lists for label in change.before.labels(at)]
    saved_rows = any(_is_stored(change.view, label) and not _is_stored(change.before, label) for label in labels)
    if change.view.stored != change.before.stored and change.step.act != "reload" and not saved_rows:
        yield from _setting_lost(change, now)
    if now.view.has_pager or now.before.has_pager:
        return
    for at in sorted({*change.before.lists, *change.view.lists}):
        labels = [*change.before.labels(at), *change.view.labels(at)]
        is_saved = any(_is_stored(moment.view, label) for moment in trace[-3:] for label in labels)
        if is_saved and _is_in_sight(trace, at):
            for check in (_row_lost, _tick_lost, _row_back, _move_lost):
                yield from check(trace, at)


def _is_in_sight(trace: Trace, at: str) -> bool:
    """A reload may close a dialog or go back to the first tab, and then what was saved is only hidden."""
    if at in trace[0].view.lists or at in trace[-1].view.lists:
        return True
    families = {control.family for control in trace[-1].view.controls}
    sendings = [moment for moment in trace if moment.sent and moment.control]
    is_direct = all(moment.sets or moment.sent or moment.step.act == "reload" for moment in trace[1:])
    return is_direct and all(m.control and m.control.family in families and m.after for m in sendings)


def _row_lost(trace: Trace, at: str) -> Iterator[Doubt]:
    change, now = trace[-2:]
    for label in change.view.labels(at):
        is_new = change.sent and label not in change.before.labels(at) and word_in(label)
        is_due = is_new or (change.step.act == "reload" and _is_stored(change.view, label))
        if is_due and not has_text(now.view, label) and label not in now.view.settings.values():
            message = say("The page saves its list, and {row} is gone after a reload.", row=quoted(label))
            yield Doubt("rows", message, Expect("text", "body", label))
            return


def _tick_lost(trace: Trace, at: str) -> Iterator[Doubt]:
    change, now = trace[-2:]
    control, ticked = change.pressed, change.after
    if not (control and ticked and control.listing == at and control.on is not None and control.on != ticked.on):
        return
    again = now.view.by_key.get(ticked.key)
    only_selects = change.view.lists[at].columns or "select" in f"{change.view.text} {control.name}".lower()
    if (
        again
        and again.on == control.on
        and control.aria in ("", "checked")
        and control.role != "radio"
        and not only_selects
    ):
        message = say(
            "The page saves its list, and the tick on {row} is as before after a reload.", row=quoted(control.item)
        )
        yield Doubt("ticks", message, set_as(ticked, again.at))


def _row_back(trace: Trace, at: str) -> Iterator[Doubt]:
    change, now = trace[-2:]
    left = change.view.labels(at)
    # A page may put its examples back when nothing is left.
    if change.verb not in ("remove", "sweep", "empty") or (not left and trace[0].view.rows(at)):
        return
    for label in [label for label in change.before.labels(at) if label not in left and label in now.view.labels(at)][
        :1
    ]:
        message = say(
            "The page saves its list, and {row}, which was removed, is back after a reload.", row=quoted(label)
        )
        yield Doubt("removed", message, Expect("no-text", at, label))


def _move_lost(trace: Trace, at: str) -> Iterator[Doubt]:
    change, now = trace[-2:]
    has_moved = change.verb in ("up", "down", "move", "next", "back") or change.step.act == "drag"
    if has_moved and change.view.labels(at) != change.before.labels(at) == now.view.labels(at):
        message = say("The page saves its list, and a move is undone by a reload.")
        yield Doubt("order", message, in_order(at, change.view.labels(at)))


def _setting_lost(change: Moment, now: Moment) -> Iterator[Doubt]:
    """The step wrote to storage, and the reload undid it."""
    old, new = change.control, change.after
    again = now.view.by_key.get(new.key) if new else None
    if not (old and new and again) or old.item or old.is_search:
        return
    is_kept_elsewhere = old.kind == "field" and (new.value not in change.view.stored or has_text(now.view, new.value))
    is_undone = new.setting != again.setting == old.setting and (old.is_input or old.aria == "pressed")
    if is_undone and not is_kept_elsewhere and old.type != "password":
        message = say("The page saves {control}, and has lost it after a reload.", control=old.title)
        yield Doubt(old.family, message, set_as(new, again.at))
    elif change.before.theme == now.view.theme != change.view.theme:
        message = say("The page saves {control}, and its colours are as before after a reload.", control=old.title)
        yield Doubt(old.family, message, Expect("script", "body", theme_script(change.view)))
    elif change.verb in ("more", "less") and now.view.text == change.before.text:
        how = say("The page saves {control}, and has lost it after a reload.", control=old.title)
        yield from (not_back(old.family, how, *pair) for pair in changed_figures(change.view, now.view)[:1])
