"""Reads the tests of a Java or Kotlin file: JUnit 3 to 6, TestNG, kotlin.test and Kotest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pytest_assertiva.home import digest
from pytest_assertiva.source.facts import Check, FileFacts, Function, Group
from pytest_assertiva.source.jvm_body import Body
from pytest_assertiva.source.jvm_claims import BROAD_EXCEPTIONS, Setting
from pytest_assertiva.source.jvm_syntax import Code, children, lower, simple_name
from pytest_assertiva.source.parsers import language_of, parse, text_of, walk
from pytest_assertiva.source.waiver_comments import WAIVER, read_waiver

if TYPE_CHECKING:
    from tree_sitter import Node

_CLASSES = frozenset(
    {"class_declaration", "interface_declaration", "enum_declaration", "record_declaration", "object_declaration"}
    | {"companion_object"}
)
_FUNCTIONS = frozenset({"method_declaration", "function_declaration"})
_TEST = re.compile(r"(?!Before|After|Arch)\w*Test|TestFactory|TestTemplate|Theory")
_EXPECTED = re.compile(r"\bexpected(?:Exceptions)?\s*=[\s{\[]*([\w.]+?)(?:\.|::)class")
_KOTEST_LEAF = re.compile(r"x?(?:test|it|should|[Tt]hen|scenario|expect)")
_KOTEST_GROUP = re.compile(r"x?(?:describe|context|[Gg]iven|[Ww]hen|[Aa]nd|feature)")
_MODIFIER_AS_NAME = re.compile(r"\b(?:by|final|open|data|value|inner|actual|external|operator|sealed)(?= ?[=.(,)])")
_STRING = re.compile(r'"([^"]*)"')


def read_facts(text: str, path: str) -> FileFacts:
    language = language_of(path) or "java"
    root = parse(text := text.replace("\0", " "), language).root_node
    if root.has_error and language == "kotlin":
        root = parse(_eased(text), language).root_node
    if root.has_error:
        broken = next((node for node in walk(root) if node.is_error or node.is_missing), root)
        raise SyntaxError(f"the {language.title()} parser cannot read line {broken.start_point[0] + 1}")
    return _File(root, text, language == "java").facts


def _eased(kotlin: str) -> str:
    """Sound Kotlin that the grammar cannot read, changed so that no line or column moves."""
    # It wants a separator before the brace that closes a class body on the same line.
    kotlin = re.sub(r"(?<=[^\s{,>;]) }", ";}", kotlin)
    return _MODIFIER_AS_NAME.sub(lambda found: found[0].title(), kotlin)


@dataclass
class _Owner:
    """The classes around a function."""

    name: str = ""
    bases: tuple[str, ...] = ()
    annotations: dict[str, str] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    skipped: bool = False

    def qualify(self, name: str) -> str:
        return f"{self.name}::{name}" if self.name else name


class _File:
    def __init__(self, root: Node, text: str, is_java: bool) -> None:
        self.facts = FileFacts()
        self._is_java = is_java
        imports = "\n".join(text_of(node) for node in children(root, "import_declaration", "import"))
        self._setting = Setting({simple_name(node.child_by_field_name("name")) for node in _functions(root)}, imports)
        self._members(root, _Owner())
        functions = self.facts.functions
        functions.sort(key=lambda function: function.line)
        # A method can also be named in a string, as a source of cases is.
        used = (function.mentions for function in functions)
        self.facts.mentions = frozenset(re.findall(r'(?<=["#])\w+(?=")|(?<=::)\w+', text)).union(*used)
        if "junit.jupiter.api.Test" in imports or ("junit.jupiter.api.*" in imports and ".Test" not in imports):
            self.facts.imports["Test"] = "org.junit.jupiter.api"
        _mark_probes(functions)
        for node in walk(root) if WAIVER.search(text) else ():
            if node.type.endswith("comment") and (waiver := read_waiver(text_of(node), node.start_point[0] + 1)):
                self.facts.waivers.append(waiver)

    def _members(self, body: Node, owner: _Owner) -> None:
        methods = []
        for node in children(body):
            if node.type in _CLASSES:
                self._class(node, owner)
            elif node.type in _FUNCTIONS:
                methods.append(self._method(node, owner))
        # What is checked after every test counts for each.
        closing = {m.name for m in methods if m.checks and any(d.startswith("After") for d in m.decorators)}
        for method in methods:
            method.mentions |= closing
        self.facts.functions += methods

    def _class(self, node: Node, outer: _Owner) -> None:
        annotations, words = _modifiers(node)
        heritage = children(node, "superclass", "super_interfaces", "delegation_specifiers")
        bases = tuple(re.sub(r"^.*\s", "", simple_name(base)) for part in heritage for base in children(part))
        name = outer.qualify(simple_name(node.child_by_field_name("name")) or "Companion")
        is_off = outer.skipped or _is_switched_off(annotations)
        owner = _Owner(name, bases, annotations, (*outer.tags, *_tags(annotations)), is_off)
        is_template = "abstract" in words or any(child.type == "interface" for child in node.children)
        is_inner = "inner" in words or (
            bool(outer.name) and "static" not in words and node.type == "class_declaration" and self._is_java
        )
        marks = (*annotations, *(["inner"] if is_inner else []))
        self.facts.groups.append(Group(name, node.start_point[0] + 1, bases, is_template, markers=marks))
        bodies = children(node, "class_body", "interface_body", "enum_body")
        for body in bodies:
            self._members(body, owner)
        if "io.kotest" in self._setting.imports and any(base.endswith("Spec") for base in bases):
            for part in (*heritage, *(block for body in bodies for block in children(body, "anonymous_initializer"))):
                self._kotest(lower(part), owner)

    def _method(self, node: Node, owner: _Owner) -> Function:
        annotations, words = _modifiers(node)
        name_node = node.child_by_field_name("name") or node
        name, line = text_of(name_node).strip("`"), node.start_point[0] + 1
        body = next(iter(children(node, "block", "function_body")), None)
        listed = children(node, "formal_parameters", "function_value_parameters")
        parameters = [children(p, "identifier") for group in listed for p in children(group)]
        is_test = any(map(_TEST.fullmatch, annotations)) or (
            body is not None and self._is_test_by_class(name, owner, annotations, words, bool(parameters))
        )
        function = Function(
            name,
            owner.name,
            line,
            name_node.start_point[0] + 1,
            (body or node).start_point[0] + 1,
            node.end_point[0] + 1,
            tuple(text_of(names[0]) for names in parameters if names),
            (*annotations, *words),
            title=owner.qualify(name) if is_test and body else "",
            markers=(*owner.tags, *_tags(annotations)),
            skipped=owner.skipped or _is_switched_off(annotations) or (not is_test and _was_a_test(node)),
        )
        blocks = [lower(part) for part in ([body] if body and body.type == "block" else children(body))]
        statements = [part for block in blocks for part in (block.parts if block.kind == "block" else [block])]
        Body(function, self._setting, statements).read()
        _add_declared_checks(function, annotations, owner)
        marks = [text for key, text in annotations.items() if key != "DisplayName"]
        # Such a test finds its cases, or its files, by its own name.
        by_name = any(re.fullmatch(r"@[\w.]*Source(?:\(\))?", mark) for mark in marks) or not statements
        function.fingerprint = digest(*marks, *map(text_of, listed), name if by_name else "", *_tokens(body))
        return function

    def _is_test_by_class(
        self, name: str, owner: _Owner, annotations: dict[str, str], words: list[str], has_parameters: bool
    ) -> bool:
        if "public" not in words or "static" in words or has_parameters:
            return False
        if "Test" in owner.annotations and "org.testng" in self._setting.imports:
            return not annotations
        is_annotated_style = re.search(r"org\.junit\.(?:Test|jupiter|\*)|org\.testng", self._setting.imports)
        return name.startswith("test") and bool(owner.bases) and not is_annotated_style

    def _kotest(self, code: Code, owner: _Owner) -> None:
        block = code.parts[-1] if code.kind == "call" and code.parts and code.parts[-1].kind == "lambda" else None
        head = code.receiver if code.name in ("config", "invoke") and code.receiver else code
        label = head if head.kind == "literal" else head.parts[0] if head.kind == "call" and head.parts else None
        if not (block and label and label.text.startswith('"')):
            for part in code.parts:
                self._kotest(part, owner)
            return
        name = label.text.strip('"')
        is_off = owner.skipped or head.name.startswith("x") or name.startswith("!") or "enabled" in code.text[:200]
        if _KOTEST_GROUP.fullmatch(head.name):
            self._kotest(block, _Owner(owner.qualify(name), tags=owner.tags, skipped=is_off))
        elif head is label or _KOTEST_LEAF.fullmatch(head.name):
            function = Function(name, owner.name, code.line, code.line, block.line, code.end_line, skipped=is_off)
            function.title, function.markers = owner.qualify(name), owner.tags
            function.fingerprint = digest(*_tokens(block.node))
            Body(function, self._setting, block.parts).read()
            self.facts.functions.append(function)


def _mark_probes(functions: list[Function]) -> None:
    """Where one test expects a call to throw, another that only makes the call shows that it does not."""
    throwing = set()
    for function in functions:
        for check in (check for check in function.checks if check.form == "expects"):
            is_declared = check.line == function.line < function.body_line
            lines = (
                range(function.end_line - 1, function.end_line)
                if is_declared
                else range(check.line, check.end_line + 1)
            )
            throwing |= {call.name for call in function.calls if call.end[0] in lines}
    for function in functions:
        function.probes = not function.catchers and any(c.name in throwing for c in function.calls if c.stands_alone)


def _functions(node: Node) -> Iterator[Node]:
    for child in children(node):
        if child.type in _FUNCTIONS:
            yield child
        elif child.type in _CLASSES or child.type.endswith("_body"):
            yield from _functions(child)


def _modifiers(node: Node) -> tuple[dict[str, str], list[str]]:
    """The text of the annotations by name, and the keywords."""
    annotations: dict[str, str] = {}
    words = []
    for modifier in (child for group in children(node, "modifiers") for child in group.children):
        if modifier.type.endswith("annotation"):
            name = simple_name(modifier)
            annotations[name] = annotations.get(name, "") + text_of(modifier)
        else:
            words.append(text_of(modifier))
    return annotations, words


def _tags(annotations: dict[str, str]) -> list[str]:
    return _STRING.findall(annotations.get("Tag", "") + annotations.get("Tags", ""))


def _is_switched_off(annotations: dict[str, str]) -> bool:
    is_marked = any(name.startswith(("Disabled", "Enabled", "Ignore", "ExpectedToFail")) for name in annotations)
    return is_marked or bool(re.search(r"enabled\s*=\s*false", annotations.get("Test", "")))


def _was_a_test(method: Node) -> bool:
    before = method.prev_named_sibling
    return bool(before and before.type.endswith("comment") and re.search(r"@(?:Test|Ignore|Disabled)", text_of(before)))


def _add_declared_checks(function: Function, annotations: dict[str, str], owner: _Owner) -> None:
    mark = annotations.get("Test", "")
    if expected := _EXPECTED.search(mark):
        is_broad = expected[1].rpartition(".")[2] in BROAD_EXCEPTIONS and "MessageRegExp" not in mark
        function.checks.append(Check("raises", function.line, 0, function.line, "expects", broad=is_broad))
    if "Timeout" in annotations or re.search(r"\btime[oO]ut\s*=", mark):
        function.mentions |= {"timeout"}
    # Starting the application is what `@SpringBootTest class ... { @Test void contextLoads() {} }` checks.
    if function.empty and any(
        name.endswith(("Test", "Configuration")) and name != "Test" for name in owner.annotations
    ):
        function.checks.append(Check("helper", function.line, 0, function.line))


def _tokens(node: Node | None) -> Iterator[str]:
    pending = [node] if node else []
    while pending:
        at = pending.pop()
        if at.child_count:
            pending += at.children
        elif not at.type.endswith("comment"):
            yield text_of(at)
