"""What rules are made of, and the comparisons that several of them share."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pytest_assertiva.pages.numbers import numbers_in, skeleton
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, Piece, View
from pytest_assertiva.pages.words import HISTORY


class Expect(NamedTuple):
    """What holds once the bug is fixed. `export.py` turns each kind into a Playwright assertion."""

    kind: Literal[
        "text", "no-text", "value", "attribute", "count", "script", "quiet", "change", "no-change", "same", "pages"
    ]
    at: str = "body"
    value: str = ""
    after: int | None = None
    """It holds after so many of the steps; counted from the end if negative, and after all of them if None."""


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


def last(trace: Trace, count: int) -> list[Moment]:
    """The last steps, if there are so many and the page stood still around them."""
    if len(trace) <= count or any(moment.restless for moment in trace[-count - 1 :]):
        return []
    return trace[-count:]


def last_click(trace: Trace) -> list[Moment]:
    """The last step, unless it also took the focus out of a field, which may have done something of its own."""
    moments = last(trace, 1)
    return [] if moments and trace[-2].step.act in ("fill", "dblclick") and not moments[0].sent else moments


def same_control(*moments: Moment) -> bool:
    """Each step clicked the control that the one before it did."""
    pairs = itertools.pairwise(moments)
    return all(one.pressed and two.pressed and one.after is two.pressed for one, two in pairs)


def is_history(piece: Piece) -> bool:
    return bool(HISTORY.search(piece.phrase))


def changed_figures(one: View, other: View) -> list[tuple[Piece, Piece]]:
    """The places that say the same thing in both views, with different numbers."""
    if one is other:
        return []
    return [
        (piece, twin)
        for piece in one.figures
        if piece.at in one.placed
        and (twin := other.placed.get(piece.at))
        and twin.text != piece.text
        and skeleton(twin.phrase) == skeleton(piece.phrase)
        and [n.value for n in numbers_in(twin.text)] != [n.value for n in numbers_in(piece.text)]
        and not is_history(piece)
    ]


def same_rows(one: View, other: View) -> bool:
    """Both views list the same things in the same order, whatever numbers they give."""

    def outline(view: View) -> dict[str, list[str]]:
        return {
            at: [row.label if any(map(str.isalpha, row.label)) else "" for row in view.rows(at)] for at in view.lists
        }

    return outline(one) == outline(other)


def row_changes(moment: Moment, at: str) -> tuple[Counter[str], Counter[str]]:
    """The labels that left a list, and those that came."""
    before, after = Counter(moment.before.labels(at)), Counter(moment.view.labels(at))
    return before - after, after - before


def grown_lists(moment: Moment) -> list[str]:
    return [at for at in moment.view.lists if len(moment.view.rows(at)) > len(moment.before.rows(at))]


def new_controls(moment: Moment) -> list[Control]:
    known = {control.family for control in moment.before.controls}
    return [control for control in moment.view.usable if control.family not in known]


def explained(moment: Moment) -> bool:
    """The page answered with words of its own, with new controls, or with something outside the document."""
    known = {skeleton(text) for text in moment.before.texts}
    said = [text for text in moment.new_texts() if not (moment.asked and text in moment.dialogs)]
    return bool(
        any(skeleton(text) not in known for text in said) or moment.spoke or new_controls(moment) or moment.effects
    )


def has_text(view: View, text: str) -> bool:
    return text.casefold() in view.text.casefold()
