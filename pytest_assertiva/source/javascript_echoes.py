"""JavaScript assertions that see only what the test itself did to a mock."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from pytest_assertiva.source import javascript_syntax as js
from pytest_assertiva.source.facts import Check
from pytest_assertiva.source.javascript_names import Names
from pytest_assertiva.source.parsers import text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

    from pytest_assertiva.source.javascript_claims import Claim


def describe_stub(check: Check, claim: Claim, subject: Node, names: Names) -> None:
    """Whether all that is compared is a mock's own answer."""
    source = subject
    while source.type in ("member_expression", "subscript_expression"):
        source = names.resolve(js.field(source, "object"))
    if source.type != "call_expression" or not names.is_stub(source):
        return
    # What the mock returned may since have been given to other code.
    later = names.calls_between(source, claim.start)
    if any(js.root_name(call) not in ("expect", "assert") for call in later):
        return
    values = (part for value in claim.values for part in walk(names.resolve(value)))
    if all(part.type != "call_expression" or js.root_name(part) == "expect" for part in values):
        check.suppliers, check.reads_stub = (js.end_of(source),), True


def asks_own_mock(claim: Claim, names: Names) -> bool:
    asks = claim.matcher.startswith(("toHaveBeenCalled", "toBeCalled"))
    return asks and (_is_kept_from_others(claim, names) or _is_own_call(claim, names))


def _is_kept_from_others(claim: Claim, names: Names) -> bool:
    """Whether the test made the mock, and did nothing with it but ask about it."""
    name = js.dotted(claim.subject) if claim.subject else ""
    made = names.values.get(name)
    if made is None or js.called(made) != "fn" or js.root_name(made) not in ("jest", "vi"):
        return False
    asked = (call for call in names.calls if js.called(call) == "expect")
    return names.uses[name] == 1 + sum([*map(text_of, js.arguments(call))] == [name] for call in asked)


def _is_own_call(claim: Claim, names: Names) -> bool:
    """Whether the test itself made the call of a mock that it then asks about."""
    path = js.dotted(claim.subject) if claim.subject else ""
    path = names.own_stubs.aliases.get(path, path)
    if not path or claim.negated:
        return False
    earlier = [call for call in names.calls if call.end_byte <= claim.start.start_byte]
    own = [call for call in earlier if js.dotted(js.callee(call)) == path and _is_plain_statement(call, claim.start)]
    if claim.matcher == "toHaveBeenCalledWith":
        own = [call for call in own if [*map(js.tokens, js.arguments(call))] == [*map(js.tokens, claim.values)]]
    if not own or any(re.search("Clear|Reset|clearAll|resetAll", js.last_name(call)) for call in earlier):
        return False
    others = (call for call in earlier if call not in own and js.root_name(call) not in ("jest", "vi", "expect"))
    return claim.matcher in ("toHaveBeenCalled", "toHaveBeenCalledWith") or not any(others)


def _is_plain_statement(call: Node, check: Node) -> bool:
    statement = js.holder(call)
    if statement and statement.type == "await_expression":
        statement = js.holder(statement)
    block = statement.parent if statement and statement.type == "expression_statement" else None
    return block is not None and js.contains(block, check)
