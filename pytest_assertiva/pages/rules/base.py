"""What rules are made of, and the comparisons that several of them share."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pytest_assertiva.pages.numbers import numbers_in, skeleton
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, Piece, View
from pytest_assertiva.pages.words import COMPLAINT, HISTORY, LETTERS, quoted
from pytest_assertiva.wording import say


class Expect(NamedTuple):
    """What holds once the bug is fixed. `export.py` turns each kind into a Playwright assertion."""

    kind: Literal[
        "text", "no-text", "value", "state", "attribute", "count", "script", "quiet", "change", "no-change", "same",
        "any-change", "pages",
    ]  # fmt: skip
    at: str = "body"
    value: str = ""
    after: int | None = None
    """It holds so many steps before the end, as a negative number. None is the end."""


class Doubt(NamedTuple):
    subject: str
    """Doubts of one rule about one subject are repeats."""
    message: str
    expect: Expect


Judge = Callable[[Trace], Iterator[Doubt]]


@dataclass(frozen=True)
class Rule:
    name: str
    fix: str
    judge: Judge
    needs_all: bool
    """It would blame the page for a script or a stylesheet that was blocked."""


def rule(name: str, fix: str, needs_all: bool = False) -> Callable[[Judge], Rule]:
    return lambda judge: Rule(name, fix, judge, needs_all)


def gone(piece: Piece) -> Expect:
    return Expect("no-text", piece.at, piece.text)


def in_order(at: str, labels: list[str], holds: bool = True) -> Expect:
    same = f"{labels!r}.every((label, index) => rows[index].innerText.includes(label))"
    return Expect("script", at, f"rows => {'' if holds else '!'}(rows.length === {len(labels)} && {same})")


def set_as(control: Control, at: str) -> Expect:
    return Expect("value", at, control.value) if control.on is None else Expect("state", at, str(control.on).lower())


def not_back(subject: str, how: str, first: Piece, now: Piece) -> Doubt:
    said = say("The page said {before}, and now says {after}.", before=quoted(first.phrase), after=quoted(now.phrase))
    return Doubt(subject, f"{how} {said}", Expect("value" if now.field else "text", now.at, first.text))


def last(trace: Trace, count: int) -> list[Moment]:
    """The last steps, if there are so many and the page stood still around them."""
    if len(trace) <= count or any(moment.restless for moment in trace[-count - 1 :]):
        return []
    return trace[-count:]


def last_click(trace: Trace) -> list[Moment]:
    """The last step, unless it also took the focus out of a field, which may have done something of its own."""
    moments = last(trace, 1)
    if not moments or moments[0].sent or trace[-2].step.act not in ("fill", "dblclick"):
        return moments
    return moments if (field := trace[-2].control) and field.is_search else []


def same_control(*moments: Moment) -> bool:
    """Each step clicked the control that the one before it did."""
    return all(one.pressed and two.pressed and one.after is two.pressed for one, two in itertools.pairwise(moments))


def is_history(piece: Piece) -> bool:
    return bool(HISTORY.search(piece.phrase))


def changed_figures(one: View, other: View) -> list[tuple[Piece, Piece]]:
    """The places that give other numbers in the second view, leaving aside those that count what the user did."""
    if one is other:
        return []
    twins = ((piece, other.placed.get(piece.at)) for piece in one.figures if piece.at in one.placed)
    return [(piece, twin) for piece, twin in twins if twin and twin.text != piece.text and _differ(piece, twin)]


def _differ(piece: Piece, twin: Piece) -> bool:
    old, new = ([number.value for number in numbers_in(one.text)] for one in (piece, twin))
    # "5 km" may become "3 miles", but a message that takes a result's place is something else.
    words, twin_words = (skeleton(one.phrase).split() for one in (piece, twin))
    is_alike = len(words) == len(twin_words) and len(old) == len(new) and len(set(words) - set(twin_words)) < 2
    return is_alike and old != new and not (is_history(piece) or is_history(twin) or twin.error)


def same_rows(one: View, other: View) -> bool:
    """Both views list the same things in the same order, whatever numbers they give."""

    def outline(view: View) -> dict[str, list[str]]:
        return {at: [label if LETTERS.search(label) else "" for label in view.labels(at)] for at in view.lists}

    return outline(one) == outline(other)


def grown_lists(moment: Moment) -> list[str]:
    return [at for at in moment.view.lists if len(moment.view.rows(at)) > len(moment.before.rows(at))]


def new_controls(moment: Moment, since: Moment | None = None) -> list[Control]:
    known = {control.family for control in (since or moment).before.controls}
    return [control for control in moment.view.usable if control.family not in known]


def complaints(view: View) -> list[Piece]:
    marked = [piece for piece in view.pieces if piece.error and not piece.control]
    return [piece for piece in marked if COMPLAINT.search(piece.text)]


def explained(moment: Moment) -> bool:
    """The page answered with words of its own, with new controls, or with something outside the document."""
    known = {skeleton(text) for text in moment.before.texts}
    said = [text for text in moment.new_texts() if not (moment.asked and text in moment.dialogs)]
    has_news = any(skeleton(text) not in known for text in said)
    return bool(has_news or moment.spoke or new_controls(moment) or moment.effects)


def has_text(view: View, text: str) -> bool:
    return text.casefold() in view.text.casefold()
