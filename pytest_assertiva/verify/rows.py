"""The rows of a parametrized test."""

import functools
import math
import re

from pytest_assertiva.evidence.run import Test
from pytest_assertiva.verify.outline import Tokens, is_name
from pytest_assertiva.verify.test_change import Case

_BETWEEN_WORDS = re.compile(r"(?:[\s/>()\[\]]|::)+")


def row_of(test: Test, case: Case) -> list[str]:
    """The values of its parameters: as its table has them, or else as far as its id shows them."""
    if columns := _table(case).get(test.id):
        return ["".join(token.removeprefix('"') for token in column) for column in columns]
    if case.path.endswith(".py"):
        return re.split(r"(?<=[^-])-", test.id[len(test.name) + 1 : -1]) if test.id != test.name else []
    if number := re.search(r"\w\[(\d+)\]$", test.id):
        return [f"#{number[1]}"]
    if len(case.tests) < 2 or not case.unit:
        return []
    title = {word for part in case.unit.key for word in _BETWEEN_WORDS.split(part)}
    return [word for word in _BETWEEN_WORDS.split(test.id.partition("::")[2]) if word and word not in title]


def words_of_row(test: Test, case: Case, inputs_only: bool = False) -> Tokens:
    """As tokens. A value that only the id shows counts as a string."""
    columns = _table(case).get(test.id) or [(f'"{value}',) for value in row_of(test, case)]
    return tuple(
        token for column in (columns[: max(1, len(columns) - 1)] if inputs_only else columns) for token in column
    )


def is_numbered(row: list[str], case: Case) -> bool:
    """All that is known of it is where in the table it is."""
    names = {token for statement in case.statements for token in statement.tokens if is_name(token)}
    return bool(row) and not _table(case) and (row[0].rstrip("0123456789") in names - {row[0]} or row[0][:1] == "#")


def same_row(test: Test, case: Case, heir: Case) -> Test | None:
    """An id may pass to another row when one is dropped."""
    same = next((other for other in heir.tests if other.id == test.id), None)
    row = row_of(test, case)
    if not (_table(case) and _table(heir)) or (same and row_of(same, heir) == row):
        return same
    for fits in (list.__eq__, have_same_inputs):
        if twin := next((other for other in heir.tests if fits(row, row_of(other, heir))), None):
            return twin if fits is list.__eq__ or twin.id == test.id else None
    return same if len(heir.tests) >= len(case.tests) and not _moved_up(same, case, heir) else None


def _moved_up(test: Test | None, case: Case, heir: Case) -> bool:
    return test is not None and row_of(test, heir) in [row_of(old, case) for old in case.tests]


def have_same_inputs(old: list[str], new: list[str]) -> bool:
    """Tables put inputs first."""
    count = math.ceil(min(len(old), len(new)) / 2)
    return count > 0 and old[:count] == new[:count]


@functools.lru_cache(maxsize=256)
def _table(case: Case) -> dict[str, list[Tokens]]:
    """Empty unless the test has one table, written out, with a row for each time that it ran."""
    heads = [s.tokens for s in case.statements if s.line <= case.line and {"parametrize", "each"} & {*s.tokens}]
    if len(heads) != 1 or "(" not in heads[0]:
        return {}
    arguments = _items(heads[0][heads[0].index("(") :])
    is_python = "parametrize" in heads[0]
    table = arguments[is_python] if len(arguments) > is_python else ()
    if len(table) == 1:
        named = (s.tokens for s in case.outline.loose if s.assigned == table[0])
        table = next((tokens[tokens.index("=") + 1 :] for tokens in named), ())
    rows = _items(table) if table[:1] in (("[",), ("(",)) else []
    if len(rows) != len(case.tests):
        return {}
    has_columns = not is_python or "," in "".join(arguments[0])
    return {test.id: _columns(row, has_columns) for test, row in zip(case.tests, rows, strict=True)}


def _columns(row: Tokens, has_columns: bool) -> list[Tokens]:
    if "param" in row[:3] and "(" in row:
        return [item for item in _items(row[row.index("(") :]) if item[1:2] != ("=",)]
    return _items(row) if has_columns and row[0] in "([{" else [row]


def _items(tokens: Tokens) -> list[Tokens]:
    """What the commas divide, inside the bracket that these tokens begin with."""
    items: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth -= token in (")", "]", "}")
        if depth == 1 and token == ",":
            items.append([])
        elif depth >= 1:
            items[-1].append(token)
        depth += token in ("(", "[", "{")
        if depth == 0:
            break
    return [tuple(item) for item in items if item]
