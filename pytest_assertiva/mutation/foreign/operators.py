"""The edits that are tried in JavaScript, TypeScript, Java, Go, Rust, C, C++ and C#. Each keeps the line count."""

import re
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from pytest_assertiva.evidence.mutants import Mutant
from pytest_assertiva.mutation.catalog import mutant_of
from pytest_assertiva.mutation.exemptions import Exemptions
from pytest_assertiva.mutation.foreign.targets import Target
from pytest_assertiva.mutation.text import Edit
from pytest_assertiva.settings import Settings
from pytest_assertiva.source.parsers import language_of, parse, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_SWAPS = {
    "boundary": {"<": "<=", "<=": "<", ">": ">=", ">=": ">"},
    "negation": {"==": "!=", "!=": "==", "===": "!==", "!==": "==="},
    "boolean": {"&&": "||", "||": "&&"},
    "arithmetic": {"+": "-", "-": "+", "*": "/", "/": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "/=", "/=": "*="},
}
_OPERATIONS = frozenset(
    {"binary_expression", "assignment_expression", "augmented_assignment_expression", "assignment_statement"}
    | {"compound_assignment_expr"}
)
_CONDITIONALS = frozenset({"if_statement", "if_expression", "ternary_expression", "conditional_expression"})
_CALLS = frozenset({"call_expression", "method_invocation", "invocation_expression", "macro_invocation"})
_INTEGERS = frozenset({"number", "number_literal", "int_literal", "integer_literal", "decimal_integer_literal"})
_TELLING_PLACES = frozenset(
    {"return_statement", "return_expression", "variable_declarator", "init_declarator", "let_declaration"}
    | {"const_item", "const_spec", "var_spec", "short_var_declaration", "binary_expression"}
)
_NAMED = re.compile(
    r"(?:function|method|constructor|class|struct|record|enum|mod|impl|trait)_(?:declaration|definition|item|specifier)"
)
_INERT = re.compile(
    r"ERROR|.*(?:comment|annotation|attribute(?:_item|_list)?|decorator|static_assert_declaration|assert_statement)"
    r"|(?:literal|array)_type|type_arguments|template_argument_list|import_\w+|sizeof_expression|enum_body|enumerator"
)
_LOGGING = re.compile(
    r"(?:^|[._:])(?:s?log|logger|logging|console|tracing)(?:\(\))?(?:\.|::|->)(?!fatal|panic)\w+$"
    r"|^(?:trace|debug|info|warn|error)$|^(?:debug_)?assert",
    re.IGNORECASE,
)
_OPERANDS_LOOKED_AT = 12
_QUOTED = re.compile(r"\"[^\"]+\"|'[^']+'")
_RUST_TEST = re.compile(r"#\[(?:\w+::)*(?:test|bench|rstest)\b|#\[cfg\((?:all\()?test\b")


class Candidate(NamedTuple):
    mutant: Mutant
    edit: Edit


def candidates(target: Target, settings: Settings) -> list[Candidate]:
    """Raises ValueError for a file that is too large."""
    source, language = target.source, language_of(target.path) or ""
    root = parse(source.text, language).root_node
    if root.has_error and target.path.endswith(".h"):
        root = parse(source.text, language := "cpp").root_node
    exemptions = Exemptions(source, settings)
    offsets = _character_offsets(source.text)
    repeats: Counter[tuple[str, ...]] = Counter()
    found = []
    for node, function in _live_nodes(root, settings):
        for operator, part, replacement in _proposals(node, language):
            start, end = offsets[part.start_byte], offsets[part.end_byte]
            line = source.position(start)[0]
            original = source.text[start:end]
            name = (source.path, function, operator, original, replacement)
            repeats[name] += 1
            if exemptions.covers_line(line) or not target.wants(function, line) or original == replacement:
                continue
            replacement += "" if original in replacement else source.line_ends(start, end)
            # `a+-b` must not become `a--b`, nor `a**p` begin a comment.
            is_glued = replacement[-1:] in "+-/*&" and source.text[end : end + 1] in ("+", "-", "*", "/", "&")
            replacement += " " if is_glued else ""
            edit = Edit(start, end, replacement)
            found.append(Candidate(mutant_of(source, edit, operator, function, (*name, str(repeats[name]))), edit))
    return sorted(found, key=lambda candidate: candidate.edit)


def functions_by_line(target: Target) -> dict[int, str]:
    """The dotted name of the innermost function or class at each line, for a tool that names none."""
    found: dict[int, str] = {}
    pending = [(parse(target.text, language_of(target.path) or "").root_node, "")]
    while pending:
        node, function = pending.pop()
        if name := _name_of(node):
            function = ".".join(filter(None, (function, name)))
            found |= dict.fromkeys(range(node.start_point[0] + 1, node.end_point[0] + 2), function)
        pending += ((child, function) for child in node.named_children)
    return found


def _character_offsets(text: str) -> range | list[int]:
    if text.isascii():
        return range(len(text) + 1)
    return [*(at for at, character in enumerate(text) for _ in character.encode(errors="replace")), len(text)]


def _live_nodes(root: Node, settings: Settings) -> Iterator[tuple[Node, str]]:
    """The nodes that have behaviour, each with the dotted name of the function around it."""
    pending = [(root, "")]
    while pending:
        node, function = pending.pop()
        if node is not root and (_INERT.fullmatch(node.type) or _is_exempt_call(node, settings)):
            continue
        function = ".".join(filter(None, (function, _name_of(node))))
        yield node, function
        directive = node.child_by_field_name("condition") if node.type.startswith("preproc_") else None
        inner, is_test = [], False
        for child in node.named_children:
            if child.type == "attribute_item":
                is_test = is_test or bool(_RUST_TEST.match(text_of(child)))
            elif not child.type.endswith("comment"):
                inner += [] if is_test or child == directive else [(child, function)]
                is_test = False
        pending += reversed(inner)


def _name_of(node: Node) -> str:
    value = node.child_by_field_name("value") if node.type == "variable_declarator" else None
    if not (_NAMED.fullmatch(node.type) or (value and "function" in value.type)):
        return ""
    while inner := node.child_by_field_name("declarator"):
        node = inner
    name = node.child_by_field_name("name") if not node.type.endswith("identifier") else node
    return text_of(name or node.child_by_field_name("type")).partition("<")[0].replace("::", ".")


def _call_in(node: Node) -> Node | None:
    while node.type in ("expression_statement", "await_expression", "try_expression") and node.named_child_count == 1:
        node = node.named_children[0]
    return node if node.type in _CALLS else None


def _is_exempt_call(node: Node, settings: Settings) -> bool:
    call = _call_in(node)
    if call is None:
        return False
    arguments = call.child_by_field_name("arguments") or call.named_children[-1]
    name = (call.text or b"")[: arguments.start_byte - call.start_byte][-200:].decode(errors="ignore").rstrip("! ")
    forms = (name, re.split(r"\.|::|->", name)[-1])
    is_listed = any(fnmatchcase(form, pattern) for pattern in settings.ignore_calls for form in forms)
    is_bare_function = name.isidentifier() and call.type != "macro_invocation" and name != "assert"
    return is_listed or (not settings.mutate_logging and not is_bare_function and bool(_LOGGING.search(name)))


def _proposals(node: Node, language: str) -> Iterator[tuple[str, Node, str]]:
    """Each is an operator's name, the node to replace and its replacement."""
    kind, get = node.type, node.child_by_field_name
    if kind in _OPERATIONS and (sign := get("operator")):
        is_text = any("string" in operand.type for operand in node.named_children) or _joins_text(get("left"))
        for operator, swaps in _SWAPS.items():
            if sign.type in swaps and not (is_text and operator == "arithmetic"):
                yield operator, sign, swaps[sign.type]
    elif kind in _CONDITIONALS and (condition := get("condition")):
        yield from _conditions(condition, language)
    elif kind.endswith("unary_expression") and node.children[0].type == "!":
        yield "negation", node, text_of(node.children[-1])
    elif kind in ("true", "false", "boolean_literal") and not _is_endless_loop(node):
        yield "boolean", node, {"true": "false", "false": "true", "TRUE": "FALSE"}.get(text_of(node), "TRUE")
    elif kind in _INTEGERS and re.fullmatch(r"0|[1-9]\d{0,17}", text_of(node)) and _is_telling(node):
        yield "number", node, str(int(text_of(node)) + 1)
    elif kind in ("inc_statement", "dec_statement", "update_expression", "postfix_unary_expression"):
        sign = next((child for child in node.children if child.type in ("++", "--")), None)
        # In a loop's heading it would only run until the time limit.
        if sign and node.parent and not node.parent.type.startswith("for_"):
            yield "arithmetic", sign, "--" if sign.type == "++" else "++"
    elif kind in ("expression_statement", "throw_statement") and _can_be_removed(node):
        # Without a semicolon, the JavaScript line before could run on into what follows.
        yield "statement", node, ";" if language in ("javascript", "typescript", "tsx") else "{}"
    elif "string" in kind and _QUOTED.fullmatch(text_of(node)) and _place_of(node).startswith("return_"):
        yield "string", node, '""'


def _conditions(condition: Node, language: str) -> Iterator[tuple[str, Node, str]]:
    if condition.type in ("parenthesized_expression", "condition_clause"):
        condition = [child for child in condition.named_children if not child.type.endswith("comment")][-1]
    if condition.type.startswith(("let_", "declaration")) or text_of(condition) in ("true", "false"):
        return
    for value in ("true", "false"):
        if language == "go":
            # Go refuses a variable that nothing uses.
            yield "condition", condition, f"{value} {'||' if value == 'true' else '&&'} ({text_of(condition)})"
        else:
            yield "condition", condition, str(int(value == "true")) if language == "c" else value


def _joins_text(node: Node | None) -> bool:
    for _ in range(_OPERANDS_LOOKED_AT):
        if not node or node.type != "binary_expression":
            break
        if any("string" in operand.type for operand in node.named_children):
            return True
        node = node.child_by_field_name("left")
    return False


def _place_of(node: Node) -> str:
    parent = node.parent
    parent = parent.parent if parent and parent.type == "expression_list" else parent
    return parent.type if parent else ""


def _is_telling(number: Node) -> bool:
    """Moving a limit by one mostly repeats the boundary edit."""
    parent = number.parent
    sign = parent.child_by_field_name("operator") if parent else None
    is_version = parent is not None and text_of(parent.child_by_field_name("name")) == "serialVersionUID"
    return _place_of(number) in _TELLING_PLACES and not is_version and not (sign and sign.type in _SWAPS["boundary"])


def _is_endless_loop(literal: Node) -> bool:
    parent = literal.parent
    is_wrapped = parent and parent.type in ("parenthesized_expression", "condition_clause")
    loop = parent.parent if parent and is_wrapped else parent
    return bool(loop and loop.type in ("while_statement", "do_statement"))


def _can_be_removed(statement: Node) -> bool:
    if statement.parent and statement.parent.type.startswith(("for_clause", "if_statement")):
        return (
            statement != statement.parent.child_by_field_name("initializer") and statement.parent.type != "for_clause"
        )
    is_call = _call_in(statement) is not None and not text_of(statement).startswith(("super(", "free(", "require("))
    return statement.type == "throw_statement" or is_call
