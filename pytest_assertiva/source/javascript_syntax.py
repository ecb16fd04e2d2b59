"""Small questions about nodes of JavaScript and TypeScript."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from pytest_assertiva.source.facts import Lines, Place
from pytest_assertiva.source.parsers import text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

FUNCTIONS = frozenset(
    {"arrow_function", "function_expression", "function_declaration", "method_definition"}
    | {"generator_function", "generator_function_declaration"}
)
NAMES = frozenset({"identifier", "shorthand_property_identifier"})
WRAPPERS = frozenset({"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"})
_SIMPLE_VALUES = frozenset({"number", "string", "true", "false", "null", "undefined"})
_ESCAPE = re.compile(r"\\(?:u\{(\w+)\}|u(\w{4})|x(\w\w)|(.))", re.DOTALL)
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\n": ""}
_remembered = lru_cache(maxsize=4096)  # Each chain of calls is asked about several times.


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def field(node: Node, name: str) -> Node:
    """A child that the grammar requires, without brackets and type assertions around it."""
    child = node.child_by_field_name(name)
    if child is None:
        raise SyntaxError(f"line {first_line(node)} cannot be parsed")
    return bare(child)


def bare(node: Node) -> Node:
    while node.type in WRAPPERS and (inner := parts(node)):
        node = inner[0]
    return node


def awaited(node: Node) -> Node:
    """What is left without `await`."""
    while node.type == "await_expression":
        node = bare(parts(node)[0])
    return node


def holder(node: Node) -> Node | None:
    """The parent, past brackets and type assertions."""
    parent = node.parent
    while parent and parent.type in WRAPPERS:
        parent = parent.parent
    return parent


def first_line(node: Node) -> int:
    return node.start_point[0] + 1


def lines_of(node: Node) -> Lines:
    return node.start_point[0] + 1, node.end_point[0] + 1


def end_of(node: Node) -> Place:
    return node.end_point[0] + 1, node.end_point[1]


def contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


@_remembered
def callee(call: Node) -> Node:
    return awaited(field(call, "constructor" if call.type == "new_expression" else "function"))


def arguments(call: Node) -> list[Node]:
    given = call.child_by_field_name("arguments")
    return [bare(part) for part in parts(given)] if given and given.type == "arguments" else []


@_remembered
def dotted(node: Node) -> str:
    """`a.b.c`, or nothing if the expression is not such a path."""
    if node.type == "member_expression":
        owner = dotted(field(node, "object"))
        return f"{owner}.{last_name(node)}" if owner else ""
    return text_of(node) if node.type in NAMES or node.type == "this" else ""


@_remembered
def last_name(node: Node) -> str:
    if node.type in ("call_expression", "new_expression"):
        node = callee(node)
    if node.type == "member_expression":
        return text_of(node.child_by_field_name("property"))
    return text_of(node) if node.type in NAMES else ""


def called(node: Node) -> str:
    """The name that a call calls. Nothing for any other node."""
    return last_name(node) if node.type == "call_expression" else ""


def links(node: Node) -> Iterator[Node]:
    """A chain of calls and members, from its end to its root."""
    while True:
        yield node
        if node.type == "call_expression":
            node = callee(node)
        elif node.type in ("member_expression", "subscript_expression"):
            node = awaited(field(node, "object"))
        else:
            return


def root_name(node: Node) -> str:
    *_, root = links(awaited(node))
    return last_name(root)


def names_in(node: Node) -> set[str]:
    return {text_of(part) for part in walk(node) if part.type in NAMES}


def own_nodes(node: Node) -> Iterator[Node]:
    """Those under a node that are not in a function of their own."""
    pending = node.named_children[::-1]
    while pending:
        yield (current := pending.pop())
        if current.type not in FUNCTIONS:
            pending += current.named_children[::-1]


def is_async(function: Node) -> bool:
    return any(child.type == "async" for child in function.children)


def parameters(function: Node) -> list[str]:
    given = function.child_by_field_name("parameters") or function.child_by_field_name("parameter")
    return bound_names(given) if given else []


def bound_names(pattern: Node) -> list[str]:
    return [
        text_of(part) for part in walk(pattern) if part.type in ("identifier", "shorthand_property_identifier_pattern")
    ]


def statements(function: Node) -> list[Node]:
    body = field(function, "body")
    return parts(body) if body.type == "statement_block" else [body]


def operator(node: Node) -> str:
    return text_of(node.child_by_field_name("operator"))


def is_simple_value(node: Node) -> bool:
    if node.type == "unary_expression":
        return is_simple_value(field(node, "argument"))
    if node.type == "binary_expression":
        return is_simple_value(field(node, "left")) and is_simple_value(field(node, "right"))
    return node.type in _SIMPLE_VALUES or string_value(node) is not None


def is_literal(node: Node) -> bool:
    if node.type == "pair":
        return is_literal(field(node, "value"))
    if node.type in ("array", "object"):
        return all(is_literal(bare(part)) for part in parts(node))
    return node.type == "regex" or is_simple_value(node)


def string_value(node: Node) -> str | None:
    if node.type not in ("string", "template_string") or any(p.type == "template_substitution" for p in parts(node)):
        return None

    def unescaped(found: re.Match[str]) -> str:
        code = found[1] or found[2] or found[3]
        return chr(min(int(code, 16), 0x10FFFF)) if code else _CONTROLS.get(found[4], found[4])

    text = _ESCAPE.sub(unescaped, text_of(node)[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def number_value(node: Node) -> float | None:
    try:
        return float(text_of(node).replace("_", "")) if node.type in ("number", "unary_expression") else None
    except ValueError:
        return None


def tokens(node: Node) -> tuple[str, ...]:
    """The same for code that differs only in comments, quotes and layout."""
    found, pending = [], [node]
    while pending:
        current = pending.pop()
        if current.type in ("string", "template_string", "regex"):
            found.append(f"'{text_of(current)[1:-1]}" if current.type == "string" else text_of(current))
        elif current.child_count:
            pending += current.children
        elif current.type not in ("comment", ";"):
            found.append(text_of(current))
    return tuple(found)


def same(left: Node, right: Node) -> bool:
    return left.type == right.type and last_name(left) == last_name(right) and tokens(left) == tokens(right)
