"""The answers of `context` and `impact` as lines of text."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pytest_assertiva.context.briefing import Data
from pytest_assertiva.report.text import counted

_MOST_LISTED = 15


def _guess(row: Data) -> str:
    return " (guessed)" if row["guessed"] else ""


def _neighbour(row: Data) -> str:
    place = f"{row['relation']}, {counted(row['hops'], 'hop')}{_guess(row)}: {row['id']} (line {row['line']})"
    return f"{place}  {row.get('heading', '')}".rstrip()


_PARTS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "passages": ("What is said about it", lambda row: f"{row['source']}: {row['text']}"),
    "missing_guards": ("Guards that its siblings have and it lacks (inferred)", str),
    "inputs_to_try": ("Inputs to try", str),
    "unexplained_literals": ("Numbers that no specification explains", str),
    "risks": ("Risks (inferred)", str),
    "neighbours": ("Callers and callees, by rank", _neighbour),
    "callers": ("Callers, by rank", _neighbour),
    "tests": ("Tests that reach it", lambda row: row["id"] + (_guess(row) or " (recorded)")),
    "survivors": (
        "Mutants that survived their last run",
        lambda row: f"line {row['line']}: `{row['original']}` -> `{row['replacement']}`. {row['missing']}",
    ),
    "lessons": ("Lessons", lambda row: f"[{row['id']}] {row['text']}"),
    "files": ("Files, by rank", lambda row: f"{row['path']}  {', '.join(row['functions'])}".rstrip()),
    "changes_with": ("Files that change with it", lambda row: f"{row['path']} ({counted(row['commits'], 'commit')})"),
    "reviewers": ("Likely reviewers", lambda row: f"{row['name']} ({counted(row['commits'], 'commit')})"),
    "unread": ("Not fully read, so calls from there may be missing", lambda row: f"{row['path']}: {row['why']}"),
}


def _parts(data: Data) -> Iterator[str]:
    for key, (title, line_of) in _PARTS.items():
        rows: Sequence[Any] = data.get(key, ())
        if rows:
            yield f"{title}:"
            yield from (f"  {line_of(row)}" for row in rows[:_MOST_LISTED])
        if len(rows) > _MOST_LISTED:
            yield f"  and {len(rows) - _MOST_LISTED:,} more, which --json lists"


def context_lines(data: Data) -> Iterator[str]:
    for function in data["functions"]:
        body = function.get("body", ())
        yield from ("", f"{function['id']} (line {function['line']})")
        # A Python body holds its own docstring.
        if not (body and ".py::" in function["id"]):
            yield from (f"  {line}" for line in (*([] if body else function["signature"]), *function["documentation"]))
        yield from (f"{number:5} {line}" for number, line in enumerate(body, function["line"]))
        yield from _parts(function)
    yield from _parts(data)
    if data["left_out"]:
        counts = ", ".join(f"{key.replace('_', ' ')} {count:,}" for key, count in data["left_out"].items())
        yield f"Left out for size: {counts}."


def impact_lines(data: Data) -> Iterator[str]:
    yield from _parts(data)
    if "picture" in data:
        yield f"Call graph: {data['picture']}"
