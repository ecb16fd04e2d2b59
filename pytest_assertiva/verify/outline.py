"""A file of any language as statements and functions, without comments or layout.

This only names and pairs what the runs observed, so it reads tokens and needs no parser.
"""

import contextlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import PurePosixPath

from pytest_assertiva.source.fact_store import SIZE_LIMIT
from pytest_assertiva.source.texts import decoded

Tokens = tuple[str, ...]
"""A string keeps one double quote in front, whichever way it was written."""

_QUOTED = r"""  "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'  """
_REST = r"""(?P<word>\d[\w.]*(?:(?<=[eE])[+-]\d+)? | [\w$]+) | (?P<end>\n) | \\\n | (?P<sign>[=!<>]=+ | => | \S)"""
_HASHED = re.compile(
    rf"""(?P<comment>\#[^\n]*) | [rRbBuUfF]{{0,2}}
    (?: (?P<long>\"\"\"(?:\\.|[^\\])*?\"\"\" | '''(?:\\.|[^\\])*?''') | (?P<short>{_QUOTED}) ) | {_REST}""",
    re.VERBOSE | re.DOTALL,
)
_SLASHED = rf"""(?P<comment>//[^\n]* | /\*.*?\*/) | (?P<long>\"\"\".*?\"\"\")
    | (?P<short>%s | `(?:\\.|[^`\\])*` | (?<=[(,=\ ])/(?![\ =])(?:\\.|[^/\\\n])+/(?=[a-z]*[),.;\n])) | {_REST}"""
_C_LIKE = re.compile(_SLASHED % _QUOTED, re.VERBOSE | re.DOTALL)
_RUST = re.compile(_SLASHED % r""" "(?:\\.|[^"\\])*" | '(?:\\.[^']*|[^'\\])' """, re.VERBOSE | re.DOTALL)
_DEFINERS = frozenset({"def", "func", "fn", "fun", "function"})
_TEST_CALLS = frozenset({"it", "test", "specify", "xit", "xtest", "fit", "scenario"})
_HOOKS = frozenset({"beforeEach", "afterEach", "beforeAll", "afterAll", "before", "after"})
_GROUPS = frozenset({"class", "describe", "xdescribe", "context", "suite", "mod", "impl", "interface", "module"})
_CONTROL = frozenset({"if", "for", "while", "switch", "catch", "try", "else", "match", "when", "with", "return"})
_CHECK = re.compile(r"_*(?:assert|expect|verify|check_|should$|raises$|warns$|require$|Errorf?$|Fatalf?$|fail$)")
_WORD_LITERALS = frozenset({"True", "False", "None", "true", "false", "null", "undefined", "nil"})


def is_literal(token: str) -> bool:
    return token[0] == '"' or token[0].isdigit() or token in _WORD_LITERALS


def is_name(token: str) -> bool:
    return (token[0].isalpha() or token[0] in "_$") and token not in _WORD_LITERALS


@dataclass(frozen=True, slots=True)
class Statement:
    tokens: Tokens
    line: int = field(compare=False)
    end: int = field(compare=False)
    indent: int = field(compare=False)

    @property
    def is_import(self) -> bool:
        requires = self.tokens[0] in ("const", "let", "var") and "require" in self.tokens
        loads = self.tokens[0] in ("require", "require_relative", "require_once") and "." not in self.tokens[:2]
        return requires or loads or self.tokens[0] in ("import", "from", "use", "using", "package")

    @property
    def is_check(self) -> bool:
        return not self.is_import and any(map(_CHECK.match, self.tokens))

    @property
    def is_decorator(self) -> bool:
        return (self.tokens[0] == "@" and self.tokens[-1] != "{") or self.tokens[:2] == ("#", "[")

    @property
    def assigned(self) -> str:
        head = self.tokens[: self.tokens.index("=")] if "=" in self.tokens else ()
        head = head[: head.index(":")] if ":" in head else head
        return head[-1] if head and all(map(is_name, head)) else ""


@dataclass(eq=False)
class Unit:
    """A function, or a test written as a call with a title. Decorators are among its statements."""

    name: str
    owner: Tokens
    statements: list[Statement]
    line: int
    """Where its name is."""

    @property
    def key(self) -> Tokens:
        return (*self.owner, self.name)

    @property
    def lines(self) -> range:
        return range(self.statements[0].line, self.statements[-1].end + 1)

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.statements)

    @cached_property
    def body(self) -> list[Tokens]:
        """Its statements without its own name."""
        own = (self.name, f'"{self.name}')
        return [tuple(t for t in s.tokens if s.line != self.line or t not in own) for s in self.statements]

    @property
    def applies_itself(self) -> bool:
        """It acts on tests that do not name it."""
        is_hook = re.match(r"pytest_|set_?up|tear_?down|TestMain$|init$", self.name, re.IGNORECASE)
        return bool(is_hook) or self.name in _HOOKS or not {"autouse", "BeforeEach", "Before"}.isdisjoint(self.words)


def words_of(statements: Iterable[Statement]) -> frozenset[str]:
    return frozenset(token for statement in statements for token in statement.tokens)


class Outline:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.statements = _with_braces_joined(_statements(text, PurePosixPath(path).suffix))
        self.units: list[Unit] = []
        self.loose: list[Statement] = []
        """What is in no unit: imports, constants, the headings of classes."""
        self._divide()

    @classmethod
    def of(cls, path: str, data: bytes) -> Outline:
        """Empty for a file that is too large, or that Python itself could not decode."""
        with contextlib.suppress(SyntaxError, ValueError):
            if len(data) <= SIZE_LIMIT:
                return cls(path, decoded(path, data))
        return cls(path, "")

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.statements)

    @cached_property
    def by_key(self) -> dict[Tokens, Unit]:
        return {unit.key: unit for unit in self.units}

    @cached_property
    def by_line(self) -> dict[int, Unit]:
        return {line: unit for unit in self.units for line in unit.lines}

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def _divide(self) -> None:
        statements, groups, at = self.statements, list[tuple[int, str]](), 0
        while at < len(statements):
            head = at
            while statements[head].is_decorator and head + 1 < len(statements):
                head += 1
            tokens, indent = statements[head].tokens, statements[head].indent
            groups = [group for group in groups if group[0] < indent]
            end = head + 1
            if name := _unit_name(tokens):
                while end < len(statements) and statements[end].indent > indent:
                    end += 1
                is_closed = end < len(statements) and statements[end].tokens[0] in ("}", "end")
                end += is_closed and statements[end].indent == indent
                self.units.append(Unit(name, tuple(g for _, g in groups), statements[at:end], statements[head].line))
            else:
                self.loose += statements[at:end]
                if group := _group_name(tokens):
                    groups.append((indent, group))
            at = end


def _unit_name(tokens: Tokens) -> str:
    if _group_name(tokens):
        return ""
    call = tokens[tokens[0] == "await" :] or tokens
    if call[0] in _TEST_CALLS and call[1:2] != ("=",) and (title := _title(call)):
        return title
    if call[0] in _HOOKS:
        return call[0]
    if tokens[:3] == ("def", "self", ".") and tokens[3:]:
        return tokens[3]
    if tokens[:2] == ("func", "(") and ")" in tokens[:-1]:
        return tokens[tokens.index(")") + 1]
    for word, name in pairwise(tokens[:5]):
        if word in _DEFINERS and (is_name(name) or name[0] == '"'):
            return name.removeprefix('"')
    if "=" in tokens[1:5] and is_name(name := tokens[tokens.index("=") - 1]):
        value = tokens[tokens.index("=") + 1 :]
        if value[:1] in (("function",), ("async",)) or (value[:1] == ("(",) and "=>" in value) or value[1:2] == ("=>",):
            return name
    if tokens[-1] == "{" and "(" in tokens[1:] and tokens[0] not in _CONTROL and tokens[0] != "}":
        before = tokens[: tokens.index("(")]
        if before and is_name(before[-1]) and not {".", "=", "new"}.intersection(before) and "=>" not in tokens:
            return before[-1]
    return ""


def _group_name(tokens: Tokens) -> str:
    for at, word in enumerate(tokens[:4]):
        follows = tokens[at + 1 : at + 2]
        if word in _GROUPS and follows and "=" not in tokens[: at + 2] and _DEFINERS.isdisjoint(tokens[:at]):
            if is_name(follows[0]):
                return follows[0]
            if word in ("describe", "xdescribe", "context", "suite"):
                return _title(tokens)
    return ""


def _title(tokens: Tokens) -> str:
    """The string that opens the last argument list: `it.each(rows)("title", ...)`."""
    depth, title = 0, ""
    for previous, token in pairwise(tokens):
        depth += (previous in "([{") - (previous in ")]}")
        if token[0] == '"' and ((depth == 1 and previous == "(") or (depth == 0 and not title)):
            title = token[1:]
    return title


def _statements(text: str, suffix: str) -> Iterator[Statement]:
    pattern = _HASHED if suffix in (".py", ".rb", ".toml", ".ini", ".cfg") else _RUST if suffix == ".rs" else _C_LIKE
    tokens: list[str] = []
    brackets: list[str] = []
    line = first = 1
    indent = line_start = 0
    for found in pattern.finditer(text + "\n"):
        kind, written = found.lastgroup, found[0]
        if kind in ("long", "short", "word", "sign"):
            if not tokens:
                first, indent = line, found.start() - line_start
            token = (
                '"' + found[kind][3:-3] if kind == "long" else '"' + found[kind][1:-1] if kind == "short" else written
            )
            if token in ("(", "[", "{"):
                is_block = token == "{" and pattern is not _HASHED and (not tokens or _opens_block(tokens))
                brackets.append("block" if is_block else token)
            elif token in (")", "]", "}"):
                del brackets[-1:]
                if tokens[-1:] == [","]:
                    tokens.pop()
            if token != ";":
                tokens.append(token)
        elif kind == "end" and tokens and brackets[-1:] in ([], ["block"]):
            if len(tokens) > 1 or tokens[0][0] != '"':  # A string alone is documentation.
                yield Statement(tuple(tokens), first, line, indent)
            tokens = []
        if "\n" in written:
            line, line_start = line + written.count("\n"), found.start() + written.rindex("\n") + 1
    if tokens:
        yield Statement(tuple(tokens), first, line, indent)


def _with_braces_joined(statements: Iterable[Statement]) -> list[Statement]:
    """A block may open on a line of its own."""
    joined: list[Statement] = []
    for statement in statements:
        if statement.tokens == ("{",) and joined:
            joined[-1] = replace(joined[-1], tokens=(*joined[-1].tokens, "{"), end=statement.end)
        else:
            joined.append(statement)
    return joined


def _opens_block(before: list[str]) -> bool:
    is_value = before[-1] in ("return", "import", "const", "export", "default")
    return before[-1] in (")", "=>", ">", "]") or (is_name(before[-1]) and not is_value)


def split_arguments(tokens: Tokens, subjects: frozenset[str]) -> tuple[Tokens, Tokens]:
    """What lies outside the arguments of calls to the code under test, and what lies inside."""
    outside: list[str] = []
    inside: list[str] = []
    depth = 0
    for previous, token in zip(("", *tokens), tokens, strict=False):
        if depth:
            depth += (token == "(") - (token == ")")
            (inside if depth else outside).append(token)
        else:
            depth = token == "(" and previous in subjects
            outside.append(token)
    return tuple(outside), tuple(inside)
