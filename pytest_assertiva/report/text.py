"""Users' text, made safe and short enough for a terminal."""

import unicodedata

ELLIPSIS = "..."


def printable(text: str) -> str:
    """One line, in which control characters are spelled out and cannot act."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() else " " if character in "\t\n" else ascii(character)[1:-1]
        for character in text
    )


def clip(text: str, width: int) -> str:
    """As much as fits in so many terminal cells."""
    text = printable(text[: 4 * width])
    if cells(text) <= width:
        return text
    used = len(ELLIPSIS)
    for position, character in enumerate(text):
        used += cells(character)
        if used > width:
            return text[:position] + ELLIPSIS
    return text


def wrap(text: str, width: int, indent: str = "", limit: int = 3) -> list[str]:
    """Up to `limit` lines, broken at spaces."""
    lines: list[str] = []
    for word in printable(text[: 2 * limit * width]).split():
        if lines and (len(lines) == limit or cells(f"{lines[-1]} {word}") <= width):
            lines[-1] += f" {word}"
        else:
            lines.append(indent + word)
    return [clip(line, width) for line in lines]


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def cells(text: str) -> int:
    """How wide a terminal draws it."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
