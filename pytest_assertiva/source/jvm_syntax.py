"""Java and Kotlin statements in one small form, so that what they check is worked out once for both."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from pytest_assertiva.source.parsers import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

Kind = Literal[
    "call", "new", "name", "type", "literal", "operator", "lambda", "block", "branch", "loop", "try", "catch",
    "throw", "jump", "other",
]  # fmt: skip

_KINDS: dict[str, Kind] = {
    name: kind  # type: ignore[misc]
    for kind, names in {
        "block": "block constructor_body",
        "branch": "if_statement if_expression switch_expression when_expression ternary_expression",
        "loop": "for_statement enhanced_for_statement while_statement do_statement do_while_statement",
        "throw": "throw_statement throw_expression",
        "jump": "return_statement return_expression break_statement continue_statement",
        "literal": "true false null_literal character_literal number_literal float_literal decimal_integer_literal "
        "hex_integer_literal decimal_floating_point_literal",
    }.items()
    for name in names.split()
}
_WRAPPERS = frozenset({"expression_statement", "parenthesized_expression", "annotated_lambda", "value_argument"})


@dataclass(slots=True)
class Code:
    """A call has its arguments as `parts`, a trailing lambda among them. A `catch` has its types as `name`."""

    kind: Kind
    node: Node
    name: str = ""
    parts: list[Code] = field(default_factory=list)
    receiver: Code | None = None
    generic: str = ""

    @property
    def line(self) -> int:
        return self.node.start_point[0] + 1

    @property
    def end_line(self) -> int:
        return self.node.end_point[0] + 1

    @property
    def text(self) -> str:
        return text_of(self.node)

    def chain(self) -> list[Code]:
        """The calls of `a().b().c()`, from the first."""
        calls, at = [], self
        while True:
            if at.kind == "call":
                calls.append(at)
            if at.receiver is None:
                return calls[::-1]
            at = at.receiver

    def walk(self) -> Iterator[Code]:
        pending = [self]
        while pending:
            yield (code := pending.pop())
            pending += [*reversed(code.parts), *([code.receiver] if code.receiver else ())]


def children(node: Node | None, *types: str) -> list[Node]:
    named = node.named_children if node else []
    return [child for child in named if (child.type in types if types else not child.type.endswith("comment"))]


def simple_name(node: Node | None) -> str:
    """`List` for `java.util.List<String>`."""
    return text_of(node).partition("<")[0].partition("(")[0].rpartition(".")[2].strip("`@ ")


def lower(node: Node) -> Code:
    kind, inner, get = node.type, children(node), node.child_by_field_name
    if kind in _WRAPPERS and inner:
        return lower(inner[-1])
    match kind:
        case "identifier":
            word = text_of(node)
            return Code("literal" if word in ("true", "false", "null") else "name", node, word)
        case "string_literal" | "multiline_string_literal" if "$" not in text_of(node):
            return Code("literal", node, text_of(node))
        case "field_access" | "navigation_expression" | "method_reference" if len(inner) > 1:
            if text_of(inner[-1]) == "class":
                return Code("type", node, simple_name(inner[0]))
            return Code("name", node, simple_name(inner[-1]), receiver=lower(inner[0]))
        case "class_literal":
            return Code("type", node, simple_name(inner[0]))
        case "method_invocation":
            receiver = get("object")
            return Code("call", node, text_of(get("name")), _all(get("arguments")), receiver and lower(receiver))
        case "object_creation_expression":
            body = [lower(part) for part in children(node, "class_body")]
            return Code("new", node, simple_name(get("type")), [*_all(get("arguments")), *body])
        case "call_expression":
            return _kotlin_call(node, inner)
        case "infix_expression" if len(inner) == 3:
            return Code("call", node, text_of(inner[1]), [lower(inner[2])], lower(inner[0]))
        case "assert_statement":
            return Code("call", node, "assert", _all(node))
        case "binary_expression":
            return _binary(node, [lower(part) for part in inner])
        case "lambda_expression" | "method_declaration" if body_node := get("body"):
            body_code = lower(body_node)
            return Code("lambda", node, parts=body_code.parts if body_code.kind == "block" else [body_code])
        case "lambda_literal":
            return Code("lambda", node, parts=[lower(part) for part in inner if part.type != "lambda_parameters"])
        case "try_statement" | "try_with_resources_statement" | "try_expression":
            return Code("try", node, parts=_all(node))
        case "catch_clause" | "catch_block":
            declared = [*children(node, "user_type"), *children(next(iter(children(inner[0], "catch_type")), None))]
            return Code("catch", node, " ".join(map(simple_name, declared)), _all(inner[-1]))
    found = _KINDS.get(kind, "other")
    return Code(found, node, text_of(node) if found == "literal" else "", _all(node))


def _all(node: Node | None) -> list[Code]:
    return [lower(child) for child in children(node)]


def _kotlin_call(node: Node, inner: list[Node]) -> Code:
    callee = lower(inner[0])
    arguments = [part for group in children(node, "value_arguments") for part in _all(group)]
    blocks = [lower(block) for block in children(node, "annotated_lambda")]
    generic = "".join(text_of(types)[1:-1] for types in children(node, "type_arguments"))
    if callee.kind == "call" and not children(node, "value_arguments"):
        return Code("call", node, callee.name, [*callee.parts, *blocks], callee.receiver, callee.generic)
    if callee.kind == "name":
        return Code("call", node, callee.name, [*arguments, *blocks], callee.receiver, generic)
    return Code("call", node, "invoke", [*arguments, *blocks], callee)


def _binary(node: Node, operands: list[Code]) -> Code:
    operator = text_of(node.child_by_field_name("operator"))
    left, right = operands[0], operands[-1]
    # The Kotlin grammar reads `f<T> { }` as two comparisons.
    if operator == ">" and right.kind == "lambda" and left.kind == "operator" and left.name == "<":
        callee, generic = left.parts
        return Code("call", node, callee.name, [right], callee.receiver, generic.name)
    return Code("operator", node, operator, [left, right])
