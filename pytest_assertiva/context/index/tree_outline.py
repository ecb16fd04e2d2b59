"""Reads files of the other languages for the index. Their tree-sitter grammars name most things alike."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pytest_assertiva.context.index.outline import Call, Definition, Details, Outline
from pytest_assertiva.source.parsers import parse, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_NAMED = frozenset(
    {"function_declaration", "generator_function_declaration", "function_definition", "function_item"}
    | {"method_definition", "method_declaration", "constructor_declaration", "local_function_statement"}
)
_UNNAMED = frozenset({"arrow_function", "function_expression", "generator_function"})
_CLASSES = frozenset(
    {f"{kind}_declaration" for kind in ("class", "abstract_class", "interface", "struct", "record", "enum")}
    | {"class", "class_specifier", "struct_specifier", "impl_item", "trait_item"}
)
_CALLS = frozenset({"call_expression", "invocation_expression", "method_invocation"})
_CREATIONS = frozenset({"new_expression", "object_creation_expression"})
_HERITAGE = frozenset({"class_heritage", "superclass", "super_interfaces", "base_list", "base_class_clause"})
_REFUSING = re.compile(r"\b(?:throw|panic|bail|abort|exit|Err\w*|errors)\b|\breturn\s+-")
_ABSENT = re.compile(r"!(?!=)|==\s*(?:null|nil|NULL|nullptr|undefined)\b|\bis null\b|is_(?:none|empty)")
_WORD = re.compile(r"[^\W\d]\w*|\$\w*")
_SEPARATOR = re.compile(r"\s*(?:\?\.|\.|::|->)\s*")
_TYPE_ARGUMENTS = re.compile(r"(?:::)?<[^()]*>")


def _field(node: Node | None, *names: str) -> Node | None:
    return next((found for name in names if node and (found := node.child_by_field_name(name))), None)


def _path(node: Node | None) -> list[str]:
    return _SEPARATOR.split(_TYPE_ARGUMENTS.sub("", text_of(node)).lstrip("*&"))


def _declared(node: Node | None) -> Node | None:
    """In C, a name is at the heart of its declarators."""
    while node and node.type.endswith("declarator") and node.named_children:
        node = _field(node, "declarator") or node.named_children[0]
    return node


def _name_of(node: Node) -> list[str]:
    """With its class, if that is written beside it. Empty for a callback, which counts as part of what is around it."""
    if node.type in _NAMED:
        receiver = _WORD.findall(text_of(_field(node, "receiver")).partition("[")[0])[-1:]
        return [*receiver, *_path(_field(node, "name") or _declared(_field(node, "declarator")))[-2:]]
    holder = node.parent
    if holder and holder.type == "arguments" and holder.parent and holder.named_children[0].type == "string":
        is_test = _path(_field(holder.parent, "function"))[0] in ("test", "it")
        return [text_of(holder.named_children[0])[1:-1].replace(".", " ")] if is_test else []
    is_assigned = holder and _field(holder, "value", "right") == node
    named = _field(holder, "name", "key", "left", "property") if is_assigned else _field(node, "name")
    parts = _path(named) if named else []
    return [parts[-3], parts[-1]] if len(parts) > 2 and parts[-2] == "prototype" else parts[-1:]


def _functions(root: Node, found: Outline) -> Iterator[tuple[Node, Definition]]:
    """Fills in the outline as it goes."""
    pending: list[tuple[Node, str, str, int]] = [(root, "", "", -1)]
    receivers: dict[int, list[str]] = {}
    while pending:
        node, prefix, owner, caller = pending.pop()
        kind = node.type
        if kind in _CLASSES and _field(node, "body") and (named := _field(node, "name", "type")):
            owner = prefix + _path(named)[-1]
            prefix = f"{owner}."
            heritage = (part for child in node.named_children if child.type in _HERITAGE for part in walk(child))
            found.bases.setdefault(owner, []).extend(text_of(p) for p in heritage if p.type.endswith("identifier"))
        elif (kind in _NAMED or kind in _UNNAMED) and _field(node, "body") and (names := _name_of(node)):
            owner = names[0] if len(names) > 1 else owner
            definition = Definition(prefix + ".".join(names), owner, node.start_point[0] + 1, node.end_point[0] + 1)
            prefix, caller = f"{definition.name}.", len(found.definitions)
            found.definitions.append(definition)
            # A Go method gives its own name to `this`.
            receivers[caller] = _WORD.findall(text_of(_field(node, "receiver")))[:1]
            yield node, definition
        elif kind == "mod_item" and text_of(_field(node, "name")) in ("test", "tests"):
            prefix = "tests."
        elif kind in ("export_statement", "assignment_expression") and (name := _default_export(node)):
            found.imports["default"] = ("", name)
        elif kind in ("import_statement", "variable_declarator"):
            _note_import(node, found)
        elif caller >= 0:
            own = receivers[caller]
            found.calls.extend(c._replace(receiver="this") if c.receiver in own else c for c in _calls_at(node, caller))
        pending += ((child, prefix, owner, caller) for child in reversed(node.named_children))


def _calls_at(node: Node, caller: int) -> Iterator[Call]:
    paths: list[list[str]] = []
    if node.type == "method_invocation":
        paths = [[*(_path(before) if (before := _field(node, "object")) else []), text_of(_field(node, "name"))]]
    elif node.type in _CALLS:
        paths = [_path(_field(node, "function") or node.named_children[0])]
    elif node.type in _CREATIONS:
        made = _path(_field(node, "constructor", "type"))[-1]
        paths = [[made, made], [made, "constructor"]]
    elif node.type == "token_tree":
        # The arguments of a Rust macro are left unparsed.
        own = "".join("()" if child.type == "token_tree" else text_of(child) for child in node.children)
        paths = [_SEPARATOR.split(path) for path in re.findall(r"((?:\w*(?:\.|::))*\w+)\(\)", own)]
    for *start, name in paths:
        receiver = start[-1] if start else ""
        yield Call(caller, receiver if not start or _WORD.fullmatch(receiver) else "?", name)


def _default_export(node: Node) -> str:
    if text_of(_field(node, "left")) != "module.exports" and all(child.type != "default" for child in node.children):
        return ""
    value = _field(node, "declaration", "value", "right")
    return text_of(value if value and value.type == "identifier" else _field(value, "name"))


def _note_import(node: Node, found: Outline) -> None:
    """JavaScript's `import` and `require`. The other languages are resolved by folder and class."""
    source, value = _field(node, "source"), _field(node, "value")
    if value and text_of(_field(value, "function")) == "require":
        source = _field(value, "arguments")
    if source is None:
        return
    module = text_of(source).strip("()'\"` ")
    for part in walk(_field(node, "name") or node):
        if part.type in ("import_specifier", "pair_pattern"):
            name = text_of(_field(part, "name", "key"))
            found.imports[text_of(_field(part, "alias", "value")) or name] = (module, name)
        elif part.type == "shorthand_property_identifier_pattern":
            found.imports[text_of(part)] = (module, text_of(part))
        elif part.type == "identifier" and part.parent and part.parent.type not in ("import_specifier", "pair_pattern"):
            found.imports[text_of(part)] = (module, "")


def outline(text: str, language: str) -> Outline:
    root = parse(text, language).root_node
    found = Outline([], [], {}, {})
    for _ in _functions(root, found):
        pass
    found.calls[:] = dict.fromkeys(found.calls)
    if not root.has_error:
        return found
    broken = next((node for node in walk(root) if node.is_error), root)
    return found._replace(problem=f"line {broken.start_point[0] + 1} does not parse; the rest was read")


def details(text: str, language: str) -> list[Details]:
    functions = _functions(parse(text, language).root_node, Outline([], [], {}, {}))
    return [_details(node, definition) for node, definition in functions]


def _details(node: Node, definition: Definition) -> Details:
    body = _field(node, "body")
    assert body
    heading = (node.text or b"")[: body.start_byte - node.start_byte].decode().strip()
    signature = f"{definition.name} = {heading}" if node.type in _UNNAMED else heading
    listed = next((found for part in walk(node) if (found := _field(part, "parameters"))), None)
    parameters = [_parameter(part) for part in (listed.named_children if listed else ()) if "comment" not in part.type]
    marks = re.findall(r"^\s*(@\w+|\[\w+\])", heading, re.MULTILINE)
    statements = [
        s for child in body.named_children for s in (child.named_children if "_list" in child.type else [child])
    ]
    guards = [*marks, *filter(None, map(_guard, statements))]
    is_number = re.compile(r"number|(?:integer|int|float|real|point)_literal").search
    numbers = [(part.start_point[0] + 1, text_of(part)) for part in walk(body) if is_number(part.type)]
    own = [(name, kind) for name, kind in parameters if name and "self" not in name]
    return Details(definition.name, definition.line, signature, _comments_above(node), own, guards, numbers)


def _parameter(node: Node) -> tuple[str, str]:
    named = _field(node, "name", "pattern", "left") or _declared(_field(node, "declarator")) or node
    name, declarator = text_of(named), text_of(_field(node, "declarator"))
    kind = text_of(_field(node, "type", "value", "right")).lstrip(": ") + "*" * declarator.count("*")
    return name if _WORD.fullmatch(name) and name != "void" else "", kind


def _guard(statement: Node) -> str:
    inner = next(iter(statement.named_children), statement) if statement.type == "expression_statement" else statement
    condition, then = text_of(_field(inner, "condition")), text_of(_field(inner, "consequence"))
    if inner.type.startswith("if_") and (_REFUSING.search(then) or ("return" in then and _ABSENT.search(condition))):
        return f"if {condition[1:-1] if condition.startswith('(') and condition.endswith(')') else condition}"
    return text_of(inner) if inner.type in _CALLS or inner.type == "macro_invocation" else ""


def _comments_above(node: Node) -> str:
    while node.parent and node.parent.parent and node.parent.start_point[0] == node.start_point[0]:
        node = node.parent
    comments: list[str] = []
    while (above := node.prev_named_sibling) and above.end_point[0] >= node.start_point[0] - 1:
        if "comment" in above.type:
            comments.insert(0, text_of(above).rstrip())
        elif above.type not in ("attribute_item", "decorator"):
            break
        node = above
    return re.sub(r"(?m)^[ \t]*(?:/\*+|//+!?|\*(?!/)) ?|\s*\*/$", "", "\n".join(comments)).strip()
