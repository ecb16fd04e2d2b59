"""What the words of a shell command come to, as far as that is known before a run."""

import functools
import itertools
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from pytest_assertiva.delivery.model import is_unknown, unknown
from pytest_assertiva.source.parsers import parse, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

BREAK = "\x1f"
"""Separates the words of a value, and the items of an array."""
_LONGEST_VALUE = 20_000
_EXPANSION = re.compile(r"\$\{?(\w+|[@*#?])(?:\[(\d+|[@*])\])?(?:(:?[-=+?])(.*))?\}?", re.DOTALL)
_NUMERIC = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}


@functools.lru_cache(maxsize=4096)
def parse_shell(text: str) -> Node:
    """After a long pipeline the grammar can take the next lines for more arguments. A `;` stops that."""
    for _ in range(50):
        tree, data = parse(text, "bash").root_node, text.encode(errors="replace")
        commands = (node for node in walk(tree) if node.type == "command" and node.start_point[0] != node.end_point[0])
        pairs = (pair for command in commands for pair in itertools.pairwise(command.children))
        breaks = (a.end_byte for a, b in pairs if re.match(rb"[^\S\n]*(#.*)?\n", data[a.end_byte : b.start_byte + 1]))
        if (end := next(breaks, None)) is None:
            break
        text = (data[:end] + b";" + data[end:]).decode()
    return tree


class Expander:
    def __init__(self, lookup: Callable[[str], str | None], substitute: Callable[[Node], str]) -> None:
        self._lookup = lookup
        self._substitute = substitute

    def words(self, nodes: Sequence[Node]) -> list[str]:
        found: list[str] = []
        for node in nodes:
            value = self.value(node, splits=True)
            keeps_empty = node.type in ("string", "raw_string") and "@" not in text_of(node)
            found += [word for word in value.split(BREAK) if word or keeps_empty]
        return found

    def value(self, node: Node, splits: bool = False) -> str:
        text = text_of(node)
        match node.type:
            case "raw_string" | "ansi_c_string":
                return text.removeprefix("$")[1:-1]
            case "string":
                return self._quoted(node)
            case "concatenation" | "command_name":
                return "".join(self.value(child, splits) for child in node.children)
            case "array":
                return BREAK.join(self.words([child for child in node.named_children if child.type != "comment"]))
            case "simple_expansion" | "expansion":
                value = self._expansion(node, text.strip())
                value = value if len(value) < _LONGEST_VALUE else unknown(text)
                return re.sub(r"\s+", BREAK, value) if splits else value
            case "command_substitution" | "process_substitution":
                return self._substitute(node)
            case "arithmetic_expansion":
                return unknown(text)
        return re.sub(r"\\(.)", r"\1", text.replace("\\\n", ""))

    def _quoted(self, node: Node) -> str:
        data, position, parts = node.text or b"", 1, []
        for child in node.named_children:
            if child.type != "string_content":
                # The grammar counts blanks before an expansion as part of it.
                start = child.end_byte - len((child.text or b"").lstrip()) - node.start_byte
                parts += [_unescaped(data[position:start]), self.value(child)]
                position = child.end_byte - node.start_byte
        return "".join([*parts, _unescaped(data[position:-1])])

    def _expansion(self, node: Node, text: str) -> str:
        found = _EXPANSION.fullmatch(text.removesuffix("}"))
        inner = [child for child in node.named_children if not child.type.endswith(("variable_name", "subscript"))]
        alternative = " ".join(self.value(child) for child in inner)
        if not found:
            return unknown(text)
        name, index, operation, _ = found.groups()
        value = self._lookup(name)
        if value is None or (operation and is_unknown(value)):
            return unknown(name)
        if index and index.isdigit():
            value = "".join(value.split(BREAK)[int(index) : int(index) + 1])
        if operation and operation[-1] == "+":
            return alternative if value else ""
        return value or (alternative if operation and operation[-1] != "?" else "")


def _unescaped(data: bytes) -> str:
    return re.sub(r'\\(["\\$`])', r"\1", data.decode(errors="replace").replace("\\\n", ""))


def holds(words: Sequence[str]) -> bool | None:
    """The result of `test`, where its words alone decide it."""
    if any(map(is_unknown, words)):
        return None
    match words:
        case ["!", *rest] if rest:
            return None if (inner := holds(rest)) is None else not inner
        case [word] | ["-n", word]:
            return bool(word)
        case ["-z", word]:
            return not word
        case [left, "=" | "==" | "!=" as sign, right] if not re.search(r"[*?\[]", right):
            return (left == right) == (sign != "!=")
        case [left, sign, right] if sign in _NUMERIC and left.isdecimal() and right.isdecimal():
            return bool(_NUMERIC[sign](float(left), float(right)))
    return None


def expand_variables(text: str, variables: Mapping[str, str], depth: int = 5) -> str:
    """`$NAME` and `${NAME}`, as CI services fill them in outside a shell."""

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        known = variables.get(name) if depth else None
        filled = expand_variables(known, variables, depth - 1) if known is not None else unknown(name)
        return filled if len(filled) < _LONGEST_VALUE else unknown(name)

    return re.sub(r"\$(?:\{(\w+)\}|(\w+))", value, text, count=20)
