"""Sets of line numbers, stored as hexadecimal numbers in which bit N stands for line N."""

from collections import Counter
from collections.abc import Iterable


def lines_of(mask: int) -> list[int]:
    return [line for line, bit in enumerate(reversed(f"{mask:b}")) if bit == "1"]


def mask_of(lines: Iterable[int]) -> int:
    return sum(1 << line for line in set(lines))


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
