"""Reads the numbers inside a text: "$1,200.50", "3 items", "12,5 kg"."""

import re
from functools import lru_cache
from typing import NamedTuple

_CURRENCY = r"R\$|[$€£¥₹]|USD|EUR|GBP|BRL|CHF"
_NUMBER = re.compile(
    rf"(?P<sign>(?<![\w)%])[-−–](?=\S))?(?P<before>(?:{_CURRENCY})\s?)?(?P<late_sign>(?<=[^\w\s])[-−])?"
    r"(?P<digits>\d{1,3}(?:[,.\u202f]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)?)"
    rf"(?P<after>\s?(?:{_CURRENCY})(?!\s?[-−]?\d))?"
)


class Number(NamedTuple):
    value: float
    money: bool
    whole: bool
    text: str


@lru_cache(maxsize=20_000)
def numbers_in(text: str) -> tuple[Number, ...]:
    found = []
    for match in _NUMBER.finditer(text):
        value, whole = _value(match["digits"], decimal_comma=match["before"] in ("R$", "R$ ") or bool(match["after"]))
        negative = match["sign"] or (match["before"] and match["late_sign"])
        found.append(Number(-value if negative else value, bool(match["before"] or match["after"]), whole, match[0]))
    return tuple(found)


def _value(digits: str, decimal_comma: bool) -> tuple[float, bool]:
    *groups, last = re.split(r"[,.\u202f]", digits)
    if not groups:
        return float(last), True
    marks = re.findall(r"[,.\u202f]", digits)
    groups_thousands = len(marks) > 1 or marks[0] != "." or decimal_comma
    if len(last) == 3 and len(set(marks)) == 1 and groups_thousands and groups[0] != "0":
        return float("".join([*groups, last])), True
    return float(f"{''.join(groups)}.{last}"), False


@lru_cache(maxsize=20_000)
def skeleton(text: str) -> str:
    """The text without its numbers and plural endings, by which "1 item left" and "2 items left" are the same."""
    return re.sub(r"s\b", "", _NUMBER.sub("#", text))


def amounts_in(text: str) -> list[float]:
    return [number.value for number in numbers_in(text) if number.money]


def only_number(text: str) -> float | None:
    numbers = numbers_in(text)
    return numbers[0].value if len(numbers) == 1 else None


def shown(value: float) -> str:
    return f"{value:.0f}" if value == round(value) else f"{value:.2f}"
