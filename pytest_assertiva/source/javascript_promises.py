"""Where a failure goes in JavaScript: into a `catch`, or into a promise that nothing waits for."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal

from pytest_assertiva.source import javascript_syntax as js
from pytest_assertiva.source.javascript_claims import claim_of
from pytest_assertiva.source.javascript_names import Names
from pytest_assertiva.source.parsers import text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

CHAINING = frozenset({"then", "catch", "finally"})
_PASSES_ON = re.compile(
    r"done|reject|rej|resolve|res|next|cb|callback|fail|skip|exit|expect|assert|should", re.IGNORECASE
)
_LIBRARIES = frozenset({"expect", "assert"})
_LOGS = re.compile(r"console|log(?:ger)?|debug|warn", re.IGNORECASE)


def is_dropped(node: Node) -> bool:
    """Whether the promise that an expression gives, and all that is chained to it, is thrown away."""
    parent = js.holder(node)
    while parent and parent.type == "member_expression" and js.last_name(parent) in CHAINING and js.holder(parent):
        parent = js.holder(js.holder(parent) or parent)
    if parent is None:
        return False
    if parent.type == "unary_expression":
        return js.operator(parent) == "void"
    # The value of an arrow is its caller's, and `forEach` ignores it.
    if parent.type == "arrow_function" and (given := js.holder(parent)) and given.type == "arguments":
        return given.parent is not None and js.called(given.parent) == "forEach"
    return parent.type == "expression_statement"


def statement_of(node: Node) -> Node:
    while node.parent and not node.type.endswith(("_statement", "_declaration")):
        node = node.parent
    return node


def catch_action(tried: Node, handler: Node, names: Names, in_test: bool) -> Literal["swallows", "handles"]:
    """`handler` is the code that gets an error from `tried`."""
    nodes = list(walk(handler))
    calls = [node for node in nodes if node.type == "call_expression"]
    if not in_test:
        is_quiet = all(_LOGS.fullmatch(js.root_name(call)) for call in calls)
        acts = ("throw_statement", "return_statement", "assignment_expression", "update_expression")
        return (
            "swallows"
            if is_quiet and not any(node.type in acts for node in nodes) and not _leaves(tried)
            else "handles"
        )
    # `done()` without the error ends the test as passed.
    is_dismissed = bool(calls) and all(
        text_of(call) == "done()" or _LOGS.fullmatch(js.root_name(call)) for call in calls
    )
    if any(node.type == "throw_statement" for node in nodes):
        return "handles"
    if is_dismissed and any(js.called(call) == "done" for call in calls):
        return "swallows" if "expect" in js.names_in(tried) else "handles"
    if _leaves(tried):
        return "handles"
    if any(map(_passes_on, calls)):
        return "swallows" if _takes_any_error(calls, names) else "handles"
    known = (js.root_name(call) for call in calls if js.callee(call).type == "identifier")
    if any(name in names.module.defined or name in names.module.imports for name in known):
        return "handles"
    # What the handler or the rest of the block touches may be looked at afterwards.
    stores = [node for part in (tried, handler) for node in walk(part) if node.type.endswith("assignment_expression")]
    touched = {js.root_name(call) for call in calls} | {js.root_name(js.field(node, "left")) for node in stores}
    touched |= {js.root_name(js.field(node, "argument")) for node in nodes if node.type == "update_expression"}
    later = {text_of(node) for node in names.nodes if node.type in js.NAMES and node.start_byte >= handler.end_byte}
    # A trap that the handler undoes is harmless where later checks look at the outcome.
    is_trap = not any(
        js.last_name(node) != "fail" and js.root_name(node) in _LIBRARIES for node in walk(tried) if js.called(node)
    )
    if is_trap and re.search(r"\b(?:throw|fail)\b", text_of(tried)) and later & _LIBRARIES:
        return "handles"
    helpers = names.module.defined | names.module.imports.keys()
    may_check = later & (_LIBRARIES | helpers | {"Error", "done", "fail"})
    return "handles" if may_check and (touched & later) - {"console"} else "swallows"


def _passes_on(call: Node) -> bool:
    root, names = js.root_name(call), map(js.last_name, js.links(call))
    return root == "t" or bool(_PASSES_ON.match(root)) or any(map(_PASSES_ON.fullmatch, names))


def _leaves(tried: Node) -> bool:
    """Whether a block signals its success, as a retry does. A failure is then noticed by what does not happen."""
    for node in walk(tried):
        if node.type == "break_statement" or (
            js.called(node) in ("done", "resolve") and js.root_name(node) != "Promise"
        ):
            return True
    return tried.type == "statement_block" and any(node.type == "return_statement" for node in js.parts(tried))


def _takes_any_error(calls: list[Node], names: Names) -> bool:
    """`catch (error) { expect(error).toBeDefined() }` is content with a failed assertion too."""
    if any(js.dotted(js.callee(call)) == "expect.assertions" for call in names.calls):
        return False
    claims = [claim for call in calls if (claim := claim_of(call, names.module)) and claim.matcher]
    starts = {claim.start for claim in claims}
    others = [call for call in calls if not any(link in starts for link in js.links(call))]
    return (
        bool(claims)
        and not others
        and all(
            not claim.negated
            and claim.subject is not None
            and re.fullmatch(r"e|ex|err|error|(?:e|err|error)\.message", js.dotted(claim.subject))
            and (claim.matcher in ("toBeDefined", "toBeTruthy") or [*map(text_of, claim.values)] == ["Error"])
            for claim in claims
        )
    )
