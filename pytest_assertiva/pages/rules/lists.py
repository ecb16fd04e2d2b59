"""Sorting, searching and paging."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from pytest_assertiva.pages.numbers import amounts_in, numbers_in, only_number, skeleton
from pytest_assertiva.pages.rules.base import Doubt, Expect, last, rule
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Piece, View
from pytest_assertiva.pages.words import LETTERS, pattern, quoted
from pytest_assertiva.wording import say

_POSITION = pattern(r"\b(page|step|slide|question|photo|image|picture|card|página|passo) (-?\d+) ?(?:of|/|de) ?(\d+)\b")
_BARE_POSITION = pattern(r"^()(-?\d+) ?(?:of|/) ?(\d+)$")
_RANGE = pattern(r"\b(\d+) ?(?:-|–|—|to) ?(\d+) of (\d+)\b")
_FOUND = pattern(r"^(?:found |showing )?(\d+) (?:\w+ (?:found|match(?:es)?|shown|total)|results?|matches|match)\b")
_RISING, _FALLING = (
    pattern(r"low.*high|\basc|\ba ?(-|–|to|→) ?z|cheapest"),
    pattern(r"high.*low|\bdesc|\bz ?(-|–|to|→) ?a"),
)
_DATE_FORMATS = ("%Y-%m-%d", "%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y")


def _rises(values: Sequence[float] | Sequence[str]) -> bool:
    return list(values) == sorted(values)


def _as_date(text: str) -> float | None:
    for form in _DATE_FORMATS:
        with contextlib.suppress(ValueError):
            return float(datetime.strptime(text, form).toordinal())
    return None


def _quantities(cells: list[str]) -> list[float]:
    """The cells as numbers or dates, if all are of one kind and unit."""
    alike = len({skeleton(cell) for cell in cells}) == 1 and len(LETTERS.findall(cells[0])) < 5
    for values in ([only_number(cell) for cell in cells] if alike else [None], map(_as_date, cells)):
        known = list(values)
        if None not in known and not any(re.fullmatch(r"v?\d+\.\d+\.\d+", cell) for cell in cells):
            return [value for value in known if value is not None]
    return []


def _sorted_column(now: Moment) -> tuple[str, list[str], str] | None:
    """The list that was just sorted, the cells that it was sorted by, and the direction that the page states."""
    control = now.after
    if control is None:
        return None
    if now.step.act == "click" and control.column >= 0 and control.role != "checkbox":
        for at, listing in now.view.lists.items():
            header = listing.columns[control.column] if control.column < len(listing.columns) else ""
            if (
                header
                and control.name[:3] in header
                and all(len(r.cells) == len(listing.columns) for r in listing.rows)
            ):
                return at, [row.cells[control.column] for row in listing.rows], control.sort
    words = (
        now.step.value
        if now.step.act == "choose"
        else control.name
        if now.pressed and control.name == now.pressed.name
        else ""
    )
    direction = "ascending" if _RISING.search(words) else "descending" if _FALLING.search(words) else ""
    for at, listing in now.view.lists.items() if direction else ():
        amounts = [amounts_in(row.text) for row in listing.rows]
        if re.search(r"price|cost|amount|cheap", words, re.I) and all(len(found) == 1 for found in amounts):
            if (
                at in now.before.lists
                and len(amounts) > 2
                and not any(c.listing == at and c.verb in ("remove", "less") for c in now.view.controls)
            ):
                return at, [next(n.text for n in numbers_in(row.text) if n.money) for row in listing.rows], direction
    return None


@rule("sort-order", say("Compare numbers as numbers and dates as dates, in the direction that is shown."))
def sort_order(trace: Trace) -> Iterator[Doubt]:
    for now in last(trace, 1):
        column = _sorted_column(now)
        if column is None or len(set(column[1])) < 2 or now.after is None:
            return
        at, cells, direction = column
        values, texts = _quantities(cells), [cell.casefold() for cell in cells]
        ways = {"ascending": [1], "descending": [-1]}.get(direction)
        if ways is None:
            # Without a stated direction, a third click may rightly bring back the first order.
            was_seen = any(moment.view.labels(at) == now.view.labels(at) for moment in trace[:-1])
            is_wrong = (
                values
                and not was_seen
                and (_rises(texts) or _rises(texts[::-1]))
                and not (_rises(values) or _rises(values[::-1]))
            )
        else:
            # Words may have an order of their own, as priorities do.
            is_wrong = not _rises(values[:: ways[0]]) if values else len(set(texts)) > 3 and _rises(texts[:: -ways[0]])
        if is_wrong:
            listed = ", ".join(cells[:8])
            message = (
                say(
                    "Sorting by {control} gives {values}, and the page calls that {direction}.",
                    control=now.after.title,
                    values=listed,
                    direction=direction,
                )
                if ways
                else say(
                    "Sorting by {control} gives {values}, which is the order of texts.",
                    control=now.after.title,
                    values=listed,
                )
            )
            order = [row.label for row in now.view.rows(at)]
            script = f"rows => !{order!r}.every((label, index) => rows[index]?.innerText.includes(label))"
            yield Doubt(now.after.family.split("|")[0], message, Expect("script", at, script))


@rule("sort-loses", say("Sort a copy of all the rows, and keep each one whole."))
def sort_loses(trace: Trace) -> Iterator[Doubt]:
    for now in last(trace, 1):
        column = _sorted_column(now)
        if column is None or now.view.has_pager or now.after is None:
            return
        before, after = (Counter(row.label for row in view.rows(column[0])) for view in (now.before, now.view))
        if before != after and len(now.before.rows(column[0])) < 25:
            if lost := list(before - after):
                yield Doubt(
                    "",
                    say("Sorting by {control} loses the row {row}.", control=now.after.title, row=quoted(lost[0])),
                    Expect("text", column[0], lost[0]),
                )
            else:
                yield Doubt(
                    "",
                    say("Sorting by {control} brings rows that were not listed.", control=now.after.title),
                    Expect("count", column[0], str(before.total())),
                )


def _searches(trace: Trace) -> list[tuple[str, Moment, Moment]]:
    """The latest run of searches in one field: each query, the step that typed it and the step that shows its result."""
    found: list[tuple[str, Moment, Moment]] = []
    result = None
    for moment in reversed(trace[1:]):
        field = moment.control
        if moment.sent and any(other.is_search for other in moment.sent.fields) and result is None:
            result = moment
        elif moment.step.act == "fill" and field and field.is_search and not moment.restless:
            if found and moment.step.key != found[0][1].step.key:
                break
            found.insert(0, (moment.step.value, moment, result or moment))
            result = None
        else:
            break
    return found


@rule("search-misses", say("Put the query and the text in the same letter case, and trim the query."))
def search_misses(trace: Trace) -> Iterator[Doubt]:
    searches = _searches(trace)
    if len(searches) < 2:
        return
    (plain, _, control), (query, _, now) = searches[-2:]
    if query == plain or query.strip().lower() != plain or control.view is now.view:
        return
    for at in control.view.lists:
        for row in control.view.rows(at):
            if query in f"{row.text} " and query == query.strip() and row.label not in now.view.labels(at):
                message = say(
                    "Searching for {text}, as the list shows it, does not find {row}. In small letters it does.",
                    text=quoted(query),
                    row=quoted(row.label),
                )
                yield Doubt("", message, Expect("text", at, row.label))
                return


@rule("search-loses", say("Filter a copy of the rows, and show them all again when the query is empty."))
def search_loses(trace: Trace) -> Iterator[Doubt]:
    searches = _searches(trace)
    if len(searches) < 2 or searches[-1][0]:
        return
    start, now = searches[0][1], searches[-1][2]
    is_live = any(typed.stirred for _, typed, _ in searches) and not any(
        result is not typed for _, typed, result in searches
    )
    if start.control is None or start.control.value or start.before.has_pager or not (is_live or now.sent):
        return
    for at in start.before.lists:
        lost = [label for label in start.before.labels(at) if label not in now.view.text and LETTERS.search(label)]
        was_searched = any(
            query and query.lower() in label.lower() for query, _, _ in searches for label in start.before.labels(at)
        )
        if lost and was_searched and len(start.before.rows(at)) > 1 and start.before.settings == now.view.settings:
            yield Doubt(
                "",
                say("With the search emptied again, {row} does not come back.", row=quoted(lost[0])),
                Expect("text", "body", lost[0]),
            )
            return


def position_in(view: View) -> tuple[Piece, int, int] | None:
    """Where the user is, and of how many."""
    for piece in view.figures:
        match = _POSITION.search(piece.text) or (_BARE_POSITION.match(piece.text) if view.has_pager else None)
        if (
            match
            and not piece.row
            and len(piece.text) < 80
            and (match[1] or piece.phrase == piece.text or "score" not in piece.phrase.lower())
        ):
            return piece, int(match[2]), int(match[3])
    return None


@rule("past-the-end", say("Keep the position between the first and the last, also when the list gets shorter."))
def past_the_end(trace: Trace) -> Iterator[Doubt]:
    view = trace[-1].view
    if position := position_in(view):
        piece, place, total = position
        first = position_in(trace[0].view)
        if (place > max(total, 1)) or place < 0 or (place == 0 < total and first and first[1] == 1):
            yield Doubt(
                skeleton(piece.text),
                say("The page says {text}.", text=quoted(piece.text)),
                Expect("no-text", piece.at, piece.text),
            )
    for piece in view.figures if view.has_pager else ():
        if match := _RANGE.search(piece.text):
            start, end, total = map(int, match.groups())
            if total and (end > total or start > end):
                yield Doubt(
                    skeleton(piece.text),
                    say("The page says {text}.", text=quoted(piece.text)),
                    Expect("no-text", piece.at, piece.text),
                )


def _stated_total(view: View) -> tuple[Piece, int] | None:
    for piece in view.figures:
        if not piece.row and (match := _RANGE.search(piece.text) or _FOUND.search(piece.phrase)):
            if "showing" not in piece.text.lower() or match.re is _RANGE:
                return piece, int(match.groups()[-1])
    return None


def _is_first_page(view: View) -> bool:
    if position := position_in(view):
        return position[1] == 1
    backs = [control for control in view.controls if control.verb == "back"]
    return bool(backs) and all(control.disabled for control in backs)


def _is_last_page(view: View) -> bool:
    if position := position_in(view):
        return position[1] == position[2]
    return not view.with_verb("next")


@rule("pages-disagree", say("Check where each page starts and ends, and how the pages are counted."))
def pages_disagree(trace: Trace) -> Iterator[Doubt]:
    now = trace[-1]
    if now.verb != "next" or now.unchanged or not _is_last_page(now.view):
        return
    turns: list[Moment] = []
    for moment in reversed(trace):
        if moment.verb != "next" or moment.restless or moment.unchanged:
            break
        turns.insert(0, moment)
    views = [turns[0].before, *(moment.view for moment in turns)] if turns else []
    paged = (
        [at for at in views[0].lists if all(m.before.labels(at) != m.view.labels(at) for m in turns)] if views else []
    )
    paged = [at for at in paged if all(views[0].labels(at))]
    stated = _stated_total(now.view)
    if len(paged) != 1 or not _is_first_page(views[0]) or not stated or _stated_total(views[0]) is None:
        return
    count = sum(len(view.rows(paged[0])) for view in views)
    # "Load more" and a sliding window keep the rows that were shown.
    if count != stated[1] and not set(views[0].labels(paged[0])[1:]) <= set(views[1].labels(paged[0])):
        message = say(
            "The pages hold {count} rows together, and the page says {text}.",
            count=count,
            text=quoted(stated[0].phrase),
        )
        yield Doubt("", message, Expect("pages", paged[0], str(stated[1])))


@rule("found-count", say("Count the rows that are left after filtering."))
def found_count(trace: Trace) -> Iterator[Doubt]:
    """A count of results that agreed with the list, and no longer does after a search or a filter."""
    for now in last(trace, 1):
        stated, was = _stated_total(now.view), _stated_total(now.before)
        if not stated or not was or stated[0].at != was[0].at or now.unchanged:
            return
        piece = stated[0]
        for at in now.before.lists:
            before, after = len(now.before.rows(at)), len(now.view.rows(at))
            if now.before.labels(at) == now.view.labels(at) or not all(now.before.labels(at)):
                continue
            if (match := _RANGE.search(piece.text)) and (old := _RANGE.search(was[0].text)):
                is_wrong = (
                    int(old[2]) - int(old[1]) + 1 == before > 1
                    and stated[1]
                    and int(match[2]) - int(match[1]) + 1 != after
                    and int(match[2]) <= stated[1]
                )
            else:
                is_all = not now.view.has_pager and "total" not in piece.phrase.lower()
                is_wrong = is_all and was[1] == before > 1 and stated[1] != after and after < max(before, 5)
            if is_wrong:
                message = say("The page says {text}, and lists {count}.", text=quoted(piece.phrase), count=after)
                yield Doubt(
                    "",
                    message,
                    Expect(
                        "script",
                        at,
                        f"rows => rows.length !== {after} || !document.body.innerText.includes({piece.text!r})",
                    ),
                )


@rule("filter-ignored", say("Apply every filter each time the list is drawn."))
def filter_ignored(trace: Trace) -> Iterator[Doubt]:
    """A filter that narrowed the list is still set, and the list shows what it had left out."""
    now = trace[-1]
    if (
        not last(trace, 2)
        or now.unchanged
        or not (now.sets or (now.pressed and (now.pressed.column >= 0 or now.verb in ("sort", "next", "back"))))
    ):
        return
    for moment in reversed(trace[1:-1]):
        field, query = moment.control, moment.step.value
        is_filter = (
            field and query.strip() and (moment.step.act == "choose" or (moment.step.act == "fill" and field.is_search))
        )
        if not (
            field
            and is_filter
            and all(later.view.settings.get(field.key) == query for later in trace[trace.index(moment) :])
        ):
            continue
        for at in moment.view.lists:
            left_out = {row.text for row in moment.before.rows(at) if query.lower() not in row.text.lower()}
            narrowed = left_out and all(query.lower() in row.text.lower() for row in moment.view.rows(at))
            back = [row for row in now.view.rows(at) if row.text in left_out and row.label not in now.before.labels(at)]
            if narrowed and back and not (now.control and now.control.role == "checkbox"):
                message = say(
                    "{control} is still set to {text}, and the list shows {row}, which it had left out.",
                    control=field.title,
                    text=quoted(query),
                    row=quoted(back[0].label),
                )
                yield Doubt(field.family, message, Expect("no-text", at, back[0].label))
                return
