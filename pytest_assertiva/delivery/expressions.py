"""The `${{ }}` expressions of GitHub Actions and Azure Pipelines, as far as they can be known before a run."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pytest_assertiva.delivery.model import is_unknown, unknown

UNKNOWN = unknown("value")
_TOKEN = re.compile(r"'(?:[^']|'')*'|[\w-]+(?:(?<=\d)\.\d+)?|&&|\|\||[=!<>]=|\S")
_EXPRESSION = re.compile(r"\$\{\{((?:'[^']*'|(?!\$\{\{)[^'])*?)\}\}")
_BINDING = {"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, ">": 4, "<=": 4, ">=": 4}


class Closed(dict[str, Any]):
    """A context of which every key is known, so that a missing one is empty."""


def evaluate(text: str, context: Mapping[str, Any]) -> Any:
    try:
        return _Parser(text, context).expression()
    except IndexError, ValueError, RecursionError:
        return UNKNOWN


def fill(text: str, context: Mapping[str, Any]) -> str:
    """Lines stay where they were."""

    def value(found: re.Match[str]) -> str:
        result = as_text(evaluate(found[1], context))
        return (unknown(found[1]) if result == UNKNOWN else result.strip("\n")) + "\\\n" * found[0].count("\n")

    return _EXPRESSION.sub(value, text) if "${{" in text else text


def value_of(value: Any, context: Mapping[str, Any]) -> Any:
    """A setting that is one expression keeps that expression's type."""
    if not isinstance(value, str) or "${{" not in value:
        return value
    found = _EXPRESSION.match(value.strip())
    return evaluate(found[1], context) if found and found.end() == len(value.strip()) else fill(value, context)


def truth(value: Any) -> bool | None:
    if isinstance(value, str):
        return None if is_unknown(value) else value.strip().lower() not in ("", "false", "0")
    return bool(value)


def decide(condition: str, context: Mapping[str, Any]) -> bool | None:
    return truth(value_of(condition, context) if "${{" in condition else evaluate(condition, context))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else str(value).lower() if isinstance(value, bool) else UNKNOWN


class _Parser:
    def __init__(self, text: str, context: Mapping[str, Any]) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text))]
        self._context = context

    def _takes(self, token: str) -> bool:
        return self._tokens[-1] == token and self._tokens.pop() == token

    def expression(self, weakest: int = 1) -> Any:
        left = self._operand()
        while _BINDING.get(sign := self._tokens[-1], 0) >= weakest:
            self._tokens.pop()
            left = _combined(sign, left, self.expression(_BINDING[sign] + 1))
        return left

    def _operand(self) -> Any:
        token = self._tokens.pop()
        value: Any
        if token == "!":
            return _call("not", [self._operand()])
        if token == "(":
            value = self.expression()
            self._takes(")")
        elif token[0] == "'" or token[0].isdigit() or token.lower() in ("true", "false", "null"):
            value = token[1:-1].replace("''", "'") if token[0] == "'" else token.replace("null", "")
        elif self._takes("("):
            arguments = []
            while not self._takes(")"):
                arguments.append(self.expression())
                self._takes(",")
            value = _call(token.lower(), arguments)
        else:
            value = self._context.get(token, UNKNOWN)
        while self._tokens[-1] in (".", "["):
            key = self._tokens.pop() if self._tokens.pop() == "." else as_text((self.expression(), self._takes("]"))[0])
            value = _member(value, key)
        return value


def _member(value: Any, key: str) -> Any:
    if isinstance(value, list) and key.isdecimal():
        return value[int(key)]
    if not isinstance(value, Mapping) or is_unknown(key) or key == "*":
        return "" if value == "" else UNKNOWN
    missing = "" if isinstance(value, Closed) else UNKNOWN
    return next((item for name, item in value.items() if name.lower() == key.lower()), missing)


def _combined(sign: str, left: Any, right: Any) -> Any:
    if sign in ("&&", "||"):
        settles = sign == "||"
        if truth(left) is None:
            # The truth of the whole may be known, but not which side gives its value.
            return right if not settles and truth(right) is False else UNKNOWN
        return left if truth(left) == settles else right
    return _call({"==": "eq", "!=": "ne"}.get(sign, sign), [left, right])


def _call(name: str, arguments: list[Any]) -> Any:
    truths = [truth(argument) for argument in arguments]
    if name in ("and", "or"):
        return name == "or" if (name == "or") in truths else UNKNOWN if None in truths else name == "and"
    if None in truths or not arguments:
        return UNKNOWN
    first, *rest = (as_text(argument).lower() for argument in arguments)
    if name == "contains" and isinstance(arguments[0], list):
        return rest[0] in (as_text(item).lower() for item in arguments[0])
    if name == "not":
        return not truths[0]
    if is_unknown("".join([first, *rest])):
        return UNKNOWN
    match name:
        case "eq" | "in" | "ne" | "notin":
            # A missing value equals false.
            return ((first or "false") in [text or "false" for text in rest]) == (name in ("eq", "in"))
        case "contains" | "startswith" | "endswith":
            return {
                "contains": rest[0] in first,
                "startswith": first.startswith(rest[0]),
                "endswith": first.endswith(rest[0]),
            }[name]
        case "format":
            return re.sub(r"\{(\d)\}", lambda found: as_text(arguments[int(found[1]) + 1]), as_text(arguments[0]))
        case "fromjson":
            return json.loads(arguments[0], parse_int=str, parse_float=str)
        case "coalesce":
            return next((argument for argument in arguments if argument != ""), "")
    return UNKNOWN
