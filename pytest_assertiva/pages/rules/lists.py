"""Searching, filtering and paging."""

from collections.abc import Iterator
from typing import NamedTuple

from pytest_assertiva.pages.numbers import numbers_in, skeleton
from pytest_assertiva.pages.rules.base import Doubt, Expect, gone, last, rule
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Piece, View
from pytest_assertiva.pages.words import LETTERS, pattern, quoted
from pytest_assertiva.wording import say

_POSITION = pattern(
    r"\b(?:page|step|slide|question|photo|image|picture|card|página|passo) (-?\d+) ?(?:of|/|de) ?(\d+)\b"
)
_BARE_POSITION = pattern(r"^(-?\d+) ?(?:of|/) ?(\d+)$")
_SCORE = pattern(r"\b(?:scored?|got|correct|answered):? (\d+) ?(?:out of|of|/) ?(\d+)\b(?![/.]\d)")
_RANGE = pattern(r"\b(\d+) ?(?:-|–|—|to) ?(\d+) of (\d+)\b")
_FOUND = pattern(r"^(?:found )?(\d+) (?:\w+ (?:found|match(?:es)?|total)|results?|matches|match)\b")
_SHOWN = pattern(r"^showing (\d+) (?:of \d+|\w+$)|^(\d+) of \d+ \w+ shown")


class Position(NamedTuple):
    piece: Piece
    place: int
    total: int


class _Search(NamedTuple):
    query: str
    typed: Moment
    result: Moment


def _searches(trace: Trace) -> list[_Search]:
    """The latest run of searches in one field."""
    found: list[_Search] = []
    sent = None
    for moment in reversed(trace[1:]):
        field = moment.control
        is_query = moment.step.act == "fill" and field is not None and field.is_search and not moment.restless
        if sent is None and moment.sent and any(other.is_search for other in moment.sent.fields):
            sent = moment
        elif is_query and (not found or moment.step.key == found[0].typed.step.key):
            found.insert(0, _Search(moment.step.value, moment, sent or moment))
            sent = None
        else:
            break
    return found


@rule("search-misses", say("Put the query and the text in the same letter case."))
def search_misses(trace: Trace) -> Iterator[Doubt]:
    """The small letters show that this text is searched at all."""
    searches = _searches(trace)
    if len(searches) < 2:
        return
    plain, exact = searches[-2:]
    if exact.query == plain.query or exact.query.lower() != plain.query:
        return
    found, now = plain.result.view, exact.result.view
    missed = [(at, row) for at in found.lists for row in found.rows(at) if exact.query in row.text]
    for at, row in [(at, row) for at, row in missed if row.label not in now.text][:1]:
        message = say(
            "Searching for {text}, as the list shows it, does not find {row}. In small letters it does.",
            text=quoted(exact.query),
            row=quoted(row.label),
        )
        yield Doubt("", message, Expect("text", at, row.label))


@rule("search-finds-none", say("Put the query and the text in the same letter case, and compare the right field."))
def search_finds_none(trace: Trace) -> Iterator[Doubt]:
    """Two rows, each looked for by its own name in both letter cases, and the list is empty every time."""
    searches = _searches(trace)[-4:]
    if len({search.query for search in searches}) < 4 or len({search.query.lower() for search in searches}) != 2:
        return
    start, field = searches[0].typed.before, searches[0].typed.control
    # "Search by author" says that it does not look at the first column.
    if field is None or " by " in f"{field.name} {field.placeholder}".lower():
        return
    for at in start.lists:
        # A first column of dates or ids need not be searched.
        names = " ".join(label for label in start.labels(at) if not numbers_in(label)).lower()
        if all(search.query.lower() in names and not search.result.view.rows(at) for search in searches):
            message = say("Searching for {text}, which the list shows, finds nothing.", text=quoted(searches[-1].query))
            yield Doubt("", message, Expect("text", at, searches[-1].query))


@rule("search-loses", say("Filter a copy of the rows, and show them all again when the query is empty."))
def search_loses(trace: Trace) -> Iterator[Doubt]:
    searches = _searches(trace)
    if len(searches) < 2 or searches[-1].query:
        return
    start, now = searches[0].typed.before, searches[-1].result
    is_live = all(search.result is search.typed for search in searches)
    if start.has_pager or start.settings != now.view.settings or not (is_live or now.sent):
        return
    for at in start.lists:
        names = " ".join(start.labels(at)).lower()
        lost = [label for label in start.labels(at) if label not in now.view.text and LETTERS.search(label)]
        if lost and len(start.rows(at)) > 1 and any(one.query and one.query.lower() in names for one in searches):
            message = say("With the search emptied again, {row} does not come back.", row=quoted(lost[0]))
            yield Doubt("", message, Expect("text", "body", lost[0]))


def position_in(view: View) -> Position | None:
    """Where the user is, and of how many."""
    for piece in view.figures:
        is_bare = view.has_pager and "score" not in piece.phrase.lower()
        match = _POSITION.search(piece.text) or (_BARE_POSITION.match(piece.text) if is_bare else None)
        if match and len(piece.text) < 80:
            return Position(piece, int(match[1]), int(match[2]))
    return None


@rule("past-the-end", say("Keep the number between the first and the last, also when the list gets shorter."))
def past_the_end(trace: Trace) -> Iterator[Doubt]:
    view = trace[-1].view
    wrong = []
    if now := position_in(view):
        first = position_in(trace[0].view)
        lowest = 1 if first and first.place == 1 and now.total else 0
        wrong += [] if lowest <= now.place <= max(now.total, 1) else [now.piece]
    for piece in view.figures:
        if view.has_pager and (match := _RANGE.search(piece.text)):
            start, end, total = map(int, match.groups())
            wrong += [piece] if total and not start <= end <= total else []
        elif len(piece.phrase) < 60 and (match := _SCORE.search(piece.phrase)):
            wrong += [piece] if int(match[1]) > int(match[2]) else []
    for piece in wrong:
        yield Doubt(skeleton(piece.text), say("The page says {text}.", text=quoted(piece.phrase)), gone(piece))


def _stated_total(view: View) -> tuple[Piece, int] | None:
    for piece in view.figures:
        if match := _RANGE.search(piece.text) or _FOUND.search(piece.phrase):
            return piece, int(match.groups()[-1])
    return None


def _is_at_the_end(view: View, verb: str) -> bool:
    if position := position_in(view):
        return position.place == (position.total if verb == "next" else 1)
    return not view.with_verb(verb)


@rule("pages-disagree", say("Check where each page starts and ends, and how the pages are counted."))
def pages_disagree(trace: Trace) -> Iterator[Doubt]:
    turns: list[Moment] = []
    for moment in reversed(trace):
        if moment.verb != "next" or moment.restless or moment.unchanged:
            break
        turns.insert(0, moment)
    if not turns or not _is_at_the_end(turns[0].before, "back") or not _is_at_the_end(turns[-1].view, "next"):
        return
    views = [turns[0].before, *(turn.view for turn in turns)]
    paged = [at for at in views[0].lists if all(turn.before.labels(at) != turn.view.labels(at) for turn in turns)]
    paged = [at for at in paged if all(views[0].labels(at))]
    stated = _stated_total(views[-1])
    if len(paged) != 1 or not stated or not _stated_total(views[0]):
        return
    [at], (piece, total) = paged, stated
    count = sum(len(view.rows(at)) for view in views)
    # A window that slides by one row keeps the others.
    slides = set(views[0].labels(at)[1:]) <= set(views[1].labels(at)) and len(views[0].rows(at)) > 1
    if count != total and not slides:
        message = say(
            "The pages hold {count} rows together, and the page says {text}.", count=count, text=quoted(piece.phrase)
        )
        yield Doubt("", message, Expect("pages", at, str(total)))


def _stated_length(view: View) -> tuple[Piece, int] | None:
    """How many rows the page says that it lists."""
    for piece in view.figures:
        if match := _RANGE.search(piece.text):
            start, end, total = map(int, match.groups())
            return (piece, end - start + 1) if 0 < start <= end <= total else None
        match = _SHOWN.search(piece.phrase)
        if not match and not view.has_pager and "total" not in piece.phrase.lower():
            match = _FOUND.search(piece.phrase)
        if match:
            return piece, int(next(filter(None, match.groups())))
    return None


@rule("found-count", say("Count the rows that are left after filtering."))
def found_count(trace: Trace) -> Iterator[Doubt]:
    """A count of results that agreed with the list, and no longer does."""
    for now in last(trace, 1):
        was, stated = _stated_length(now.before), _stated_length(now.view)
        if not (was and stated and was[0].at == stated[0].at and was[1] > 1):
            return
        fitting = [at for at in now.before.lists if len(now.before.rows(at)) == was[1] and all(now.before.labels(at))]
        if len(fitting) != 1 or now.before.labels(fitting[0]) == now.view.labels(fitting[0]):
            return
        count, piece = len(now.view.rows(fitting[0])), stated[0]
        # A growing list may be cut off at some length, and another layout lists the rows elsewhere.
        is_elsewhere = any(len(listing.rows) == stated[1] for listing in now.view.lists.values())
        is_hidden = not count and any(label in now.view.text for label in now.before.labels(fitting[0]))
        if count != stated[1] and count <= was[1] and not (is_elsewhere or is_hidden or count == was[1] < stated[1]):
            message = say("The page says {text}, and lists {count}.", text=quoted(piece.phrase), count=count)
            script = f"rows => rows.length !== {count} || !document.body.innerText.includes({piece.text!r})"
            yield Doubt("", message, Expect("script", fitting[0], script))


@rule("filter-ignored", say("Apply every filter each time the list is drawn."))
def filter_ignored(trace: Trace) -> Iterator[Doubt]:
    """A filter that narrowed the list is still set, and the list shows what it had left out."""
    now = trace[-1]
    # A tick box may widen a search, or add to a filter.
    if not last(trace, 2) or now.unchanged or now.control is None or now.control.role == "checkbox":
        return
    for moment in reversed(trace[1:-1]):
        field, query = moment.control, moment.step.value
        is_filter = moment.step.act == "choose" or (moment.step.act == "fill" and field and field.is_search)
        if not (field and is_filter and LETTERS.search(query)):
            continue
        if all(later.view.settings.get(field.key) == query for later in trace[trace.index(moment) :]):
            for at, label in _let_back_in(moment, now, query.lower()):
                message = say(
                    "{control} is still set to {text}, and the list shows {row}, which it had left out.",
                    control=field.title,
                    text=quoted(query),
                    row=quoted(label),
                )
                yield Doubt(field.family, message, Expect("no-text", at, label))
                return


def _let_back_in(filtering: Moment, now: Moment, query: str) -> Iterator[tuple[str, str]]:
    for at in filtering.view.lists:
        kept = filtering.view.rows(at)
        if (kept or filtering.step.act == "fill") and all(query in row.text.lower() for row in kept):
            left_out = {row.text for row in filtering.before.rows(at) if query not in row.text.lower()}
            back = [row for row in now.view.rows(at) if row.text in left_out]
            yield from ((at, row.label) for row in back if row.label not in now.before.labels(at))
