"""Reads the tests, hooks and helpers of a JavaScript or TypeScript file."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pytest_assertiva.home import digest
from pytest_assertiva.source import javascript_syntax as js
from pytest_assertiva.source import parsers
from pytest_assertiva.source.facts import COMPUTED, Check, FileFacts, Function, Group
from pytest_assertiva.source.javascript_body import Body
from pytest_assertiva.source.javascript_names import Module, Names, Stubs
from pytest_assertiva.source.parsers import text_of, walk
from pytest_assertiva.source.waiver_comments import WAIVER, read_waiver

if TYPE_CHECKING:
    from tree_sitter import Node

_HOOKS = ("beforeEach", "beforeAll", "before", "afterEach", "afterAll", "after")
_TESTS = frozenset({"test", "it", "specify", "xit", "xtest", "fit"})
_GROUPS = frozenset({"describe", "suite", "context", "xdescribe", "fdescribe"})
_OFF = frozenset({"skip", "todo", "fixme", "failing", "fails", "fail", "xit", "xtest", "xdescribe"})
_FOCUS = frozenset({"only", "fit", "fdescribe"})
_MODIFIERS = (
    _OFF
    | _FOCUS
    | {"each", "for", "concurrent", "sequential", "serial", "parallel", "shuffle", "skipIf", "runIf", "prop"}
)
_TYPE_STATEMENTS = ("type_alias_declaration", "interface_declaration")
_ABOUT_TYPES = re.compile(r"(?:\bt|T)yp(?:es|ings?|e[-A-Z]|e safe|e check)|\binfer|\bcompiles?\b|-d\.ts")
_TYPE_CHECK = re.compile(r"@ts-expect-error|\$ExpectType|\bsatisfies\b")


@dataclass(frozen=True)
class _Setting:
    """What the groups around some code give it."""

    titles: tuple[str, ...] = ()
    words: frozenset[str] = frozenset()
    stubs: tuple[Stubs, ...] = ()
    line: int = 0


def read_facts(text: str, path: str) -> FileFacts:
    program = parse_script(text, path)
    reader = _Reader(program, path)
    reader.read_block(program, _Setting())
    facts = reader.facts
    if program.has_error and not any(function.title for function in facts.functions):
        broken = next((node for node in walk(program) if node.is_error or node.is_missing), program)
        raise SyntaxError(f"line {js.first_line(broken)} cannot be parsed")
    facts.functions.sort(key=lambda function: function.line)
    facts.mentions = frozenset().union(*(function.mentions for function in facts.functions))
    if WAIVER.search(text):
        comments = (node for node in walk(program) if node.type == "comment")
        facts.waivers = [found for node in comments if (found := read_waiver(text_of(node), js.first_line(node)))]
    return facts


def parse_script(text: str, path: str) -> Node:
    language = parsers.language_of(path) or "javascript"
    program = parsers.parse(text, language).root_node
    if program.has_error and language == "javascript":
        # Flow's annotations mostly read as TypeScript's.
        typed = parsers.parse(text, "tsx").root_node
        return program if typed.has_error else typed
    return program


class _Reader:
    def __init__(self, program: Node, path: str) -> None:
        self._path = path.rpartition("/")[2]
        self._is_typed = parsers.language_of(path) != "javascript"
        self.module = Module(program)
        self.facts = FileFacts(imports=self.module.imports)
        source = text_of(program)
        self._in_browser = "playwright/test" in source or bool(re.search(r"async\s*\(\s*\{[^}]*\bpage\b", source))

    def read_block(self, block: Node, setting: _Setting) -> None:
        """A program, a group of tests, or a function that defines tests."""
        found = self._definitions(block)
        hooks = [node for node in found if js.called(node) in ("beforeEach", "beforeAll", "before")]
        prepared = [*js.own_nodes(block), *(part for hook in hooks for part in walk(hook))]
        setting = replace(setting, stubs=(Stubs(prepared), *setting.stubs))
        for node in prepared:
            if node.type == "variable_declarator":
                self.module.read_declarator(node)
            elif node.type == "function_declaration":
                self.module.defined.add(text_of(node.child_by_field_name("name")))
        for node in found:
            words = self._words(node)
            if words and not _GROUPS.isdisjoint(words):
                self._read_group(node, words, setting)
            elif words:
                self._read_test(node, words, setting)
            elif node.type == "call_expression":
                self._read_function(node, js.arguments(node)[-1], js.called(node), setting).decorators = ("fixture",)
            elif any(self._words(part) for part in walk(node)):
                self.read_block(
                    js.field(node, "body"), replace(setting, words=setting.words | {COMPUTED}, line=js.first_line(node))
                )
            else:
                self._read_function(node, node, _name_of(node), setting)

    def _definitions(self, block: Node) -> list[Node]:
        found, pending = [], [block]
        while pending:
            node = pending.pop()
            is_hook = js.called(node) in _HOOKS and js.root_name(node) in (*_HOOKS, "test") and js.arguments(node)
            if node.type in js.FUNCTIONS or is_hook or self._words(node):
                found.append(node)
            else:
                pending += node.named_children[::-1]
        return found

    def _words(self, node: Node) -> list[str]:
        """For a call that defines a test or a group, its words: `test.skip.each(table)(...)` has three."""
        if node.type != "call_expression":
            return []
        *chain, root = js.links(node)
        name = js.dotted(root)
        name = self.module.members.get(name, name) if self.module.members.get(name) in _TESTS | _GROUPS else name
        if name not in _TESTS and name not in _GROUPS:
            return []
        words = [js.last_name(link) for link in reversed(chain) if link.type == "member_expression"]
        given = js.arguments(node)
        has_title = bool(given) and (len(given) > 1 or "todo" in words or js.string_value(given[0]) is not None)
        # `test.skip(condition, reason)` defines nothing.
        has_code = len(given) < 2 or any(js.string_value(part) is None for part in given[1:])
        is_defined = has_title and has_code and all(word in _MODIFIERS or word == "describe" for word in words)
        is_bare_group = "describe" in (name, *words) and len(given) == 1 and given[0].type in js.FUNCTIONS
        return [name, *words] if is_defined or is_bare_group else []

    def _entered(self, node: Node, words: list[str], setting: _Setting) -> _Setting:
        given = js.arguments(node)
        options = {
            text_of(js.field(pair, "key"))
            for part in given[1:]
            if part.type == "object"
            for pair in js.parts(part)
            if pair.type == "pair" and js.field(pair, "value").type in ("true", "string")
        }
        own = {*words, *(options & (_OFF | _FOCUS))}
        if own & _FOCUS:
            self.facts.focus.append(js.first_line(node))
        title = js.string_value(given[0]) if given[0].type not in js.FUNCTIONS else ""
        if title is None or own & {"each", "for", "prop"}:
            own.add(COMPUTED)
        shown = title if title is not None else " ".join(text_of(given[0]).strip("`").split())
        return replace(setting, titles=(*setting.titles, shown), words=setting.words | own)

    def _read_group(self, node: Node, words: list[str], setting: _Setting) -> None:
        inner = replace(self._entered(node, words, setting), line=js.first_line(node))
        self.facts.groups.append(Group("::".join(inner.titles), inner.line))
        for code in js.arguments(node):
            if code.type in js.FUNCTIONS:
                self.read_block(js.field(code, "body"), inner)

    def _read_test(self, node: Node, words: list[str], setting: _Setting) -> None:
        inner = self._entered(node, words, setting)
        given = [part for part in js.arguments(node)[1:] if part.type not in ("object", "number")]
        code = next((part for part in given if part.type in js.FUNCTIONS), given[0] if given else None)
        title = " ".join(filter(None, inner.titles)) or "(no name)"
        function = self._read_function(node, code, inner.titles[-1], setting, title)
        function.skipped = code is None or not _OFF.isdisjoint(inner.words)
        function.focused = not _FOCUS.isdisjoint(inner.words)
        function.decorators = (COMPUTED,) if COMPUTED in inner.words else ()
        function.markers = tuple(re.findall(r"(?<!\S)@([\w:.-]+)", title))
        if code:
            lines = (line.strip() for part in (js.callee(node), code) for line in text_of(part).splitlines())
            function.fingerprint = digest(str(setting.line), "\n".join(lines))
        # Code that is defined elsewhere, or checked by the compiler, may check anything.
        if code and (code.type not in js.FUNCTIONS or self._is_for_compiler(code, title)):
            function.checks.append(Check("helper", function.line, 0, function.line))

    def _is_for_compiler(self, code: Node, title: str) -> bool:
        if not self._is_typed:
            return False
        is_declared = any(node.type in _TYPE_STATEMENTS for node in js.statements(code))
        typed = (part for node in js.statements(code) for part in js.parts(node) if part.type == "variable_declarator")
        is_declared = is_declared or any(part.child_by_field_name("type") for part in typed)
        says_so = _ABOUT_TYPES.search(f"{self._path} {title}") or _TYPE_CHECK.search(text_of(code))
        return bool(says_so) or (is_declared and "expect" not in js.names_in(code))

    def _read_function(self, whole: Node, code: Node | None, name: str, setting: _Setting, title: str = "") -> Function:
        line, end_line = js.lines_of(whole)
        function = Function(name, "::".join(setting.titles), line, line, line, end_line, title=title)
        self.facts.functions.append(function)
        if code is None:
            return function
        if code.has_error:
            function.checks.append(Check("helper", line, 0, end_line))
            return function
        if code.type in js.FUNCTIONS:
            function.body_line = js.first_line(js.field(code, "body"))
            function.parameters = tuple(js.parameters(code))
            function.empty = not js.statements(code)
            function.lazy = js.is_async(code)
        names = Names(code, self.module, setting.stubs)
        members = (text_of(node) for node in names.nodes if node.type == "property_identifier")
        function.mentions = frozenset({*names.uses, *members})
        Body(function, names, self._in_browser).read(code)
        function.gives = any(node.type == "return_statement" and js.parts(node) for node in js.own_nodes(code))
        function.peeks = "console" in function.mentions or names.has_unused_value
        function.rejects = (
            bool(function.checks)
            and all(check.kind == "throw" for check in function.checks)
            and "this" not in text_of(code)
        )
        return function


def _name_of(function: Node) -> str:
    if name := function.child_by_field_name("name"):
        return text_of(name)
    parent = js.holder(function)
    # A function that is wrapped, as by `jest.fn(...)`, goes by the name of the result.
    while parent and parent.type in ("arguments", "call_expression"):
        parent = js.holder(parent)
    for label in ("name", "key", "left", "property"):
        if parent and (target := parent.child_by_field_name(label)):
            return js.last_name(target) or text_of(target)
    return "default"
