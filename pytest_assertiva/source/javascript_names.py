"""What the names in a piece of JavaScript stand for: imports, values and mocks."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pytest_assertiva.source import javascript_syntax as js
from pytest_assertiva.source.parsers import text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_MOCKERS = ("jest", "vi", "vitest", "sinon", "mock", "sandbox")
_GIVES_VALUE = re.compile(r"mock(?:Return|Resolved|Rejected)Value(?:Once)?|returns|resolves")
_GIVES_CODE = re.compile(r"mockImplementation(?:Once)?|callsFake")
_DEPTH_LIMIT = 8


class Module:
    def __init__(self, program: Node) -> None:
        self.imports: dict[str, str] = {}
        self.members: dict[str, str] = {}  # For a name that is imported from a module's exports, its name there.
        self.mocked: set[str] = set()  # Modules that are replaced as a whole.
        self.defined: set[str] = set()  # Functions that the file declares.
        for statement in js.parts(program):
            if statement.type == "import_statement":
                self._read_import(statement)
            for node in (statement, *js.own_nodes(statement)) if statement.type not in js.FUNCTIONS else (statement,):
                if node.type == "variable_declarator":
                    self.read_declarator(node)
                elif node.type == "function_declaration":
                    self.defined.add(text_of(node.child_by_field_name("name")))
                elif js.called(node) == "mock" and js.root_name(node) in _MOCKERS:
                    self._read_mock(js.arguments(node))

    def _read_import(self, statement: Node) -> None:
        source = next((js.string_value(part) for part in walk(statement) if part.type == "string"), None) or ""
        for part in walk(statement):
            if part.type == "import_specifier":
                name = text_of(part.child_by_field_name("name"))
                local = text_of(part.child_by_field_name("alias")) or name
                self.imports[local], self.members[local] = source, name
            elif part.type == "identifier" and part.parent and part.parent.type != "import_specifier":
                self.imports[text_of(part)] = source

    def read_declarator(self, declarator: Node) -> None:
        if not (value := declarator.child_by_field_name("value")):
            return
        value, target = js.awaited(js.bare(value)), js.field(declarator, "name")
        chain = list(js.links(value))
        is_import = len(chain) > 1 and text_of(chain[-1]) in ("require", "import") and js.arguments(chain[-2])
        source = js.string_value(js.arguments(chain[-2])[0]) if is_import else self.imports.get(js.dotted(chain[-1]))
        if source is None or (not is_import and not js.dotted(value)):
            if value.type in js.FUNCTIONS:
                self.defined.add(text_of(target))
            return
        for name in js.bound_names(target):
            self.imports[name] = source
            if target.type != "identifier" or value.type == "member_expression":
                self.members[name] = name if target.type != "identifier" else js.last_name(value)
        for pair in (part for part in js.parts(target) if part.type == "pair_pattern"):
            self.members[text_of(js.field(pair, "value"))] = text_of(js.field(pair, "key"))

    def _read_mock(self, given: list[Node]) -> None:
        # A factory or a `__mocks__` folder may hold real code, so only what a test configures there counts as a stub.
        if given and (source := js.string_value(given[0])):
            self.mocked.add(source)


class Names:
    """Of one function. `around` are the hooks and declarations that prepare it."""

    def __init__(self, body: Node, module: Module, around: Iterable[Stubs] = ()) -> None:
        self.module = module
        self.nodes = list(walk(body))
        self.calls = [node for node in self.nodes if node.type in ("call_expression", "new_expression")]
        self.declared: Counter[str] = Counter()
        self.assigned: set[str] = set()
        values: dict[str, Node] = {}
        for node in self.nodes:
            kind = node.type
            if kind == "variable_declarator":
                target, value = js.field(node, "name"), node.child_by_field_name("value")
                self.declared.update(js.bound_names(target))
                if value and target.type == "identifier":
                    values[text_of(target)] = js.bare(value)
            elif kind in js.FUNCTIONS:
                self.declared.update(js.parameters(node))
            elif kind in ("assignment_expression", "augmented_assignment_expression", "for_in_statement"):
                target = js.field(node, "left")
                self.assigned.update([js.dotted(target)] if js.dotted(target) else js.bound_names(target))
            elif kind == "update_expression":
                self.assigned.add(js.dotted(js.field(node, "argument")))
        self.values = {n: value for n, value in values.items() if self.declared[n] == 1 and n not in self.assigned}
        self.own_stubs = Stubs(self.nodes)
        self.uses = Counter(text_of(node) for node in self.nodes if node.type in js.NAMES)
        self._stubs = [self.own_stubs, *around]

    @property
    def has_unused_value(self) -> bool:
        return any(self.uses[name] == 1 and not name.startswith("_") for name in self.values)

    def resolve(self, node: Node) -> Node:
        """The expression that a name was given, if it is assigned only once. `await` is left out."""
        for _ in range(_DEPTH_LIMIT):
            node = js.awaited(node)
            if node.type != "identifier" or text_of(node) not in self.values:
                break
            node = self.values[text_of(node)]
        return node

    def calls_between(self, first: Node, last: Node) -> list[Node]:
        return [call for call in self.calls if first.end_byte <= call.start_byte and call.end_byte <= last.start_byte]

    def is_stub(self, call: Node) -> bool:
        """Whether a call reaches only a mock whose answer the tests supplied."""
        path = js.dotted(js.callee(call))
        is_known = any(path in stubs.answers for stubs in self._stubs)
        if not is_known or any("estore" in js.last_name(other) for other in self.calls):
            return False
        for stubs in self._stubs:
            if found := stubs.answers.get(path):
                # An object that other code made may do something with what is stored in it.
                maker = self.values.get(path.partition(".")[0])
                if found[0].type == "assignment_expression" and (
                    self.declared[path.partition(".")[0]] and (not maker or maker.type != "new_expression")
                ):
                    return False
                in_time = stubs is not self.own_stubs or found[0].end_byte <= call.start_byte
                # What follows an answer that is given once may be the real code.
                repeats = sum(js.dotted(js.callee(other)) == path for other in self.calls) > 1
                return in_time and not (repeats and js.called(found[0]).endswith("Once")) and found[1]
            if stubs is self.own_stubs and (self.declared[path.partition(".")[0]] or path in self.assigned):
                break
        return False

    def is_patched(self, call: Node) -> bool:
        """Whether that mock stands where code of the project stood."""
        path = js.dotted(js.callee(call))
        source = self.module.imports.get(path.partition(".")[0])
        return source in self.module.mocked or any(path in stubs.spied for stubs in self._stubs)


class Stubs:
    """The mocks that some code gives an answer to."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.answers: dict[str, tuple[Node, bool]] = {}  # Where, and whether the answer is fixed.
        self.spied: set[str] = set()
        self.aliases: dict[str, str] = {}  # For a name that holds a spy, what it stands in for.
        aliases = self.aliases
        for node in nodes:
            if node.type == "assignment_expression" and js.field(node, "left").type == "member_expression":
                self._read_assignment(node)
            if node.type != "call_expression":
                continue
            name = js.last_name(node)
            if name == "spyOn" and (alias := _stored_as(node)):
                aliases[alias] = self._target(node)
            elif name == "fn" and js.root_name(node) in _MOCKERS and js.arguments(node):
                self._add(_stored_as(node), node, _is_fixed(js.arguments(node)[0]))
            elif _GIVES_VALUE.fullmatch(name) or _GIVES_CODE.fullmatch(name):
                given = js.arguments(node)
                fixed = all(map(_is_fixed, given)) if _GIVES_CODE.fullmatch(name) else not any(map(_computes, given))
                path = self._target(node) or _stored_as(node)
                self._add(aliases.get(path, path), node, fixed)
        self.spied.update(aliases.values())

    def _read_assignment(self, node: Node) -> None:
        path, value = js.dotted(js.field(node, "left")), js.field(node, "right")
        if value.type in js.FUNCTIONS or js.root_name(value) in _MOCKERS:
            self.spied.add(path)
        if value.type == "arrow_function" and js.is_literal(js.field(value, "body")) and path.count(".") == 1:
            self._add(path, node, True)

    def _add(self, path: str, node: Node, fixed: bool) -> None:
        if path:
            first, was_fixed = self.answers.get(path, (node, True))
            self.answers[path] = (first, fixed and was_fixed)

    def _target(self, call: Node) -> str:
        """The mock at the root of a chain such as `jest.spyOn(a, 'b').mockReturnValue(1)`."""
        for link in js.links(call):
            given = js.arguments(link) if link.type == "call_expression" else []
            if js.called(link) in ("spyOn", "stub") and len(given) > 1:
                path = f"{js.dotted(given[0])}.{js.string_value(given[1])}"
                self.spied.add(path)
                return path
            if js.called(link) == "mocked" and given:
                return js.dotted(given[0])
            if js.called(link) in ("fn", "stub"):
                return ""
            if link.type == "member_expression" and (path := js.dotted(js.field(link, "object"))):
                return path
        return ""


def _stored_as(node: Node) -> str:
    """The path under which the result of a chain is kept."""
    parent = js.holder(node)
    while parent and parent.type in ("member_expression", "call_expression"):
        node, parent = parent, js.holder(parent)
    if parent and parent.type in ("variable_declarator", "assignment_expression"):
        return js.dotted(js.field(parent, "name" if parent.type == "variable_declarator" else "left"))
    if parent and parent.type == "pair" and parent.parent and (owner := _stored_as(parent.parent)):
        return f"{owner}.{text_of(js.field(parent, 'key'))}"
    return ""


def _computes(node: Node) -> bool:
    calls = (part for part in walk(node) if part.type in ("call_expression", "new_expression"))
    return any(js.root_name(call) not in ("Promise", "Error", "Date") for call in calls)


def _is_fixed(function: Node) -> bool:
    """Whether a stand-in answers with a literal."""
    if function.type not in js.FUNCTIONS:
        return False
    body = js.field(function, "body")
    return not _computes(body) and js.names_in(body) <= {"Promise", "Error", "TypeError", "RangeError"}
