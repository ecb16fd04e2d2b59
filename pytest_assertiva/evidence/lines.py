"""Sets of line numbers, stored as hexadecimal numbers in which bit N stands for line N."""

from collections import Counter
from collections.abc import Iterable, Mapping


def lines_of(mask: int) -> list[int]:
    return [line for line, bit in enumerate(reversed(f"{mask:b}")) if bit == "1"]


def mask_of(lines: Iterable[int]) -> int:
    return sum(1 << line for line in set(lines))


def either(one: str, other: str) -> str:
    return f"{int(one, 16) | int(other, 16):x}"


def joined_reach(one: Mapping[str, str], other: Mapping[str, str]) -> dict[str, str]:
    return {**one, **{path: either(one.get(path, "0"), lines) for path, lines in other.items()}}


def union_of(reaches: Iterable[Mapping[str, str]]) -> dict[str, int]:
    """For each file, the lines that any of these ran."""
    union: dict[str, int] = {}
    for path, lines in {pair for reach in reaches for pair in reach.items()}:
        union[path] = union.get(path, 0) | int(lines, 16)
    return union


def count_by_line(masks: Iterable[str]) -> dict[int, int]:
    """How many of the sets hold each line."""
    # All lines are counted at once: digits[n] holds bit n of every line's count.
    digits: list[int] = []
    for text, times in Counter(masks).items():
        for start in lines_of(times):
            carry, position = int(text, 16), start
            while carry:
                digits.extend([0] * (position + 1 - len(digits)))
                digits[position], carry = digits[position] ^ carry, digits[position] & carry
                position += 1
    counts: dict[int, int] = {}
    for position, digit in enumerate(digits):
        for line in lines_of(digit):
            counts[line] = counts.get(line, 0) + (1 << position)
    return counts
