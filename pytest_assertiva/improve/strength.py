"""How much a check demands, read from its text. It tells a softened check from a better one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pytest_assertiva.verify.change import ChangedFile
from pytest_assertiva.verify.code_change import difference
from pytest_assertiva.verify.outline import Statement, Unit, is_name

_EXPECTS_ERROR = re.compile(r"raises|Raises|[tT]hrow|rejects|raise_error|expectException")
_NEARLY = re.compile(r"approx|isclose|allclose|AlmostEqual|CloseTo|closeTo|InDelta|be_within")
_EXACT = re.compile(
    r"===?$|is$|assert(?!Not)\w*Equals?$|assertIs(?:None)?$|assertSame$|assert_eq$|assert_\w*equal$|(?:deep|strict|deepStrict)?[eE]qual$"
    r"|to(?:Be|BeNull|(?:Strict)?Equal|HaveBeenCalledWith)$|assert_called\w*_with$|eq$"
)
_PARTIAL = re.compile(
    r"[<>]=?$|!==?$|in$|or$|isinstance$|any$|assert(?:In|NotIn|IsInstance|Greater|Less|Regex|NotEqual)|to(?:Contain|Match|HaveLength)"
    r"|toBe(?:Greater|Less|Instance)|(?:starts|ends)[wW]ith$|includes$|match$"
)
_BLURRING = frozenset({"sorted", "sort", "set", "len", "length", "round", "type", "typeof", "bool", "lower", "abs"})
_ANY_ERROR = frozenset({"Exception", "BaseException", "Error", "Throwable"})
_CATCHING = frozenset({"except", "catch", "suppress"})
_PLAIN_WORDS = frozenset({"assert", "expect", "self", "pytest", "with", "not", "is", "in", "await"})


class Softened(NamedTuple):
    path: str
    line: int
    test: str


def expects_error(statement: Statement) -> bool:
    return any(is_name(token) and _EXPECTS_ERROR.search(token) for token in statement.tokens)


def strength_of(statement: Statement) -> tuple[float, float]:
    """Its rank, and within that, how narrow it is."""
    tokens = statement.tokens
    words = [token for token in tokens if token[0] != '"']
    if expects_error(statement):
        is_specific = any(re.search(r"\w(?:Error|Exception|Warning|Exit)$", w) and w not in _ANY_ERROR for w in words)
        has_message = len(words) < len(tokens)
        return 3, is_specific - (not _ANY_ERROR.isdisjoint(words)) + has_message
    if any(map(_NEARLY.search, words)):
        return 2, -_tolerance(tokens)
    is_negated = {"not", "or", "|"} & {*words} and "None" in words
    if any(map(_EXACT.match, words)) and not is_negated and not {"or", "|"} & {*words}:
        return 3, -len(_BLURRING.intersection(words))
    return (1, 0) if any(map(_PARTIAL.match, words)) and not is_negated else (0, 0)


def _tolerance(tokens: tuple[str, ...]) -> float:
    for name, sign, value in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if sign == "=" and re.fullmatch(r"\d[\d.]*(?:e[+-]?\d+)?", value):
            if name in ("rel", "abs", "rel_tol", "abs_tol", "rtol", "atol", "delta"):
                return float(value)
            if name == "places":
                return 10 ** -float(value)
    if "toBeCloseTo" in tokens:
        return 10 ** -float(tokens[-2] if tokens[-3] == "," and tokens[-2].isdecimal() else 2)
    return 1e-6


def softened_checks(files: list[ChangedFile]) -> Iterator[Softened]:
    """Checks that gave way to weaker ones about the same thing, and are not kept anywhere else."""
    programs = [file for file in files if file.is_program]
    kept = {statement for file in programs for statement in file.after.statements}
    for file in programs:
        newcomers = [unit for unit in file.after.units if unit.key not in file.before.by_key]
        for old in file.before.units:
            twin = file.after.by_key.get(old.key)
            if twin and (caught := _newly_caught(old, twin)):
                yield Softened(file.path, caught.line, twin.name)
            heirs = [(unit, s) for unit in ([twin] if twin else []) + newcomers for s in unit.statements if s.is_check]
            for check in (s for s in old.statements if s.is_check and s not in kept):
                alike = [(unit, s) for unit, s in heirs if _subject(check) & _subject(s) and s not in old.statements]
                alike = [(unit, s) for unit, s in alike if expects_error(s) == expects_error(check)]
                if alike and max(strength_of(s) for _, s in alike) < strength_of(check):
                    yield Softened(file.path, alike[0][1].line, alike[0][0].name)


def _newly_caught(old: Unit, new: Unit) -> Statement | None:
    come = difference(old.statements, new.statements)[1]
    catchers = (s for s in come if not _CATCHING.isdisjoint(s.tokens) and _CATCHING.isdisjoint(old.words))
    checks = [statement for statement in new.statements if statement.is_check and statement in old.statements]
    return next((s for s in catchers if any(check.indent > s.indent for check in checks)), None)


def _subject(statement: Statement) -> set[str]:
    names = {token for token in statement.tokens if is_name(token)} - _PLAIN_WORDS
    return {"error"} if expects_error(statement) else {name for name in names if not _EXACT.match(name)}
