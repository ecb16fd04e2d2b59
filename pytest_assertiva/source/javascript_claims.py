"""What an assertion of Jest, Vitest, Playwright, Chai or node:assert claims, and whether it could be false."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pytest_assertiva.source import javascript_syntax as js
from pytest_assertiva.source.facts import Certainty, Check, Form
from pytest_assertiva.source.javascript_echoes import asks_own_mock, describe_stub
from pytest_assertiva.source.javascript_names import Module, Names
from pytest_assertiva.source.parsers import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

# Other libraries' words, under the name of Jest's matcher.
_MATCHERS = {
    word: matcher
    for matcher, words in {
        "toBe": "equal equals eq strictEqual",
        "toEqual": "toStrictEqual eql deepEqual deepStrictEqual",
        "toBeTruthy": "ok isOk assert",
        "toBeDefined": "exist exists isDefined",
        "toThrow": "toThrowError throw throws",
        "toBeGreaterThan": "above gt greaterThan isAbove",
        "toBeGreaterThanOrEqual": "least gte isAtLeast",
        "toBeLessThan": "below lt lessThan isBelow",
        "toBeLessThanOrEqual": "most lte isAtMost",
        "toContain": "include includes contain contains",
        "toMatch": "match",
        "toHaveBeenCalled": "toBeCalled",
        "toHaveBeenCalledWith": "toBeCalledWith toHaveBeenLastCalledWith",
    }.items()
    for word in (matcher, *words.split())
}
_OPERATORS = {"===": "toBe", "==": "toBe", ">": "toBeGreaterThan", ">=": "toBeGreaterThanOrEqual"}
_OPERATORS |= {"<": "toBeLessThan", "<=": "toBeLessThanOrEqual"}
_CHAI_FILLERS = frozenset({"to", "be", "been", "is", "that", "and", "has", "have", "at", "deep", "not"})
_NEEDS_A_CALL = re.compile(r"to[A-Z]\w*|equals?|eq|eql|throws?|include|contain|match|above|below|least|most")
_RUNNERS = ("", "@jest/globals", "vitest", "@playwright/test", "playwright/test")
_ASSERTS = ("", "vitest", "chai", "power-assert")
_NODE_ASSERT = re.compile(r"(?:node:)?assert(?:/strict)?")
_SEEN_IN_NODE = re.compile(r"(?:not)?(?:deep)?(?:strict)?equal|(?:doesNot)?(?:throws?|match)", re.IGNORECASE)
_EQUALITY = ("toBe", "toEqual")
_NEVER_EMPTY = frozenset({"array", "object", "regex", "arrow_function", "function_expression"})
_GIVES_AN_OBJECT = re.compile(r"querySelectorAll|queryAllBy\w+|locator")
_GIVES_NULL = re.compile(r"querySelector|getElementById|queryBy\w+")
_COMPARISONS = frozenset({*_OPERATORS, "!==", "!=", "instanceof", "in"})
_STATUS = frozenset({"status", "statusCode", "exitCode"})


@dataclass(frozen=True)
class Claim:
    start: Node  # The call that a bridge sees.
    library: str
    subject: Node | None
    matcher: str  # Empty if the assertion stops before one.
    values: tuple[Node, ...] = ()
    negated: bool = False
    is_called: bool = True
    is_async: bool = False
    message: Node | None = None

    @property
    def is_unfinished(self) -> bool:
        return not self.is_called and bool(_NEEDS_A_CALL.fullmatch(self.matcher))


def claim_of(node: Node, module: Module) -> Claim | None:
    """`node` is the end of a chain of calls and members."""
    chain = list(js.links(node))[::-1]
    root = js.dotted(chain[0])
    source = module.imports.get(root, "")
    start = next((link for link in chain if link.type == "call_expression"), None)
    if start is None or not root:
        return None
    path = [module.members.get(root, root), *js.dotted(js.callee(start)).split(".")[1:]]
    given = js.arguments(start)
    if path in (["expect"], ["expect", "soft"], ["expect", "poll"], ["expect", "element"], ["chai", "expect"]):
        is_runners = source in _RUNNERS and root not in module.defined
        return _expectation(start, chain[chain.index(start) + 1 :], "expect" if is_runners else "expect?", path[-1])
    if (
        start != node
        or not (_NODE_ASSERT.fullmatch(source) or (path[0] == "assert" and source in _ASSERTS))
        or root in module.defined
    ):
        return None
    word = (
        "assert" if path[-1] in ("strict", "default") or (len(path) == 1 and root not in module.members) else path[-1]
    )
    library = "node-assert" if _NODE_ASSERT.fullmatch(source) and _SEEN_IN_NODE.fullmatch(word) else ""
    library = "chai-assert" if source == "vitest" and len(path) > 1 else library
    negated = word.startswith(("not", "doesNot"))
    plain = re.sub(r"^(?:not|doesNot)(.)", lambda found: found[1].lower(), word)
    matcher = _MATCHERS.get(plain, plain)
    takes = 1 if matcher in ("toBeTruthy", "toBeDefined") else 2
    message = given[takes] if len(given) > takes else None
    is_async = plain in ("reject", "rejects")
    return Claim(
        start, library, given[0] if given else None, matcher, (*given[1:takes],), negated, True, is_async, message
    )


def _expectation(start: Node, rest: list[Node], library: str, variant: str) -> Claim:
    words = [js.last_name(link) for link in rest if link.type == "member_expression"]
    telling = [word for word in words if word not in _CHAI_FILLERS and word not in ("resolves", "rejects")]
    is_called = bool(rest) and rest[-1].type == "call_expression"
    word = telling[0] if len(telling) == 1 else "several" if telling or is_called else ""
    if any(link.type == "subscript_expression" for link in rest):
        word = "several"
    given = js.arguments(start)
    # Other libraries' `expect` takes the whole assertion as its arguments.
    if not word and (
        library != "expect" or any((js.string_value(part) or "").startswith(("to ", "not ")) for part in given[1:])
    ):
        word, library = "several", ""
    return Claim(
        start=start,
        library="expect?" if "to" in words else library,
        subject=given[0] if given and variant in ("expect", "soft") else None,
        matcher=_MATCHERS.get(word, word) if is_called or not _NEEDS_A_CALL.fullmatch(word) else word,
        values=tuple(js.arguments(rest[-1])) if is_called else (),
        negated=words.count("not") % 2 == 1,
        is_called=is_called,
        is_async=variant in ("poll", "element") or not {"resolves", "rejects", "eventually"}.isdisjoint(words),
    )


def describe(check: Check, claim: Claim, names: Names) -> None:
    check.library = claim.library
    check.negative = claim.negated or claim.matcher == "toBeFalsy"
    if claim.matcher == "fail":
        check.form = "tripwire"
    elif "Snapshot" in claim.matcher or claim.matcher == "toHaveScreenshot":
        check.form = "value" if "Inline" in claim.matcher else "snapshot"
    elif claim.matcher == "toThrow" and claim.subject:
        _describe_throw(check, claim, claim.subject, names)
    elif claim.subject and not claim.is_async:
        _describe_value(check, _reduced(claim), names)
    elif claim.subject and (call := names.resolve(claim.subject)).type == "call_expression":
        describe_stub(check, claim, call, names)


def _reduced(claim: Claim) -> Claim:
    """`expect(a === b).toBe(true)` says what `expect(a).toBe(b)` says."""
    subject = claim.subject
    if subject and subject.type == "binary_expression" and _says_true(claim) and js.operator(subject) in _OPERATORS:
        sides = js.field(subject, "left"), js.field(subject, "right")
        return replace(claim, subject=sides[0], matcher=_OPERATORS[js.operator(subject)], values=sides[1:])
    return claim


def _says_true(claim: Claim) -> bool:
    is_true = claim.matcher in _EQUALITY and [value.type for value in claim.values] == ["true"]
    return not claim.negated and (is_true or claim.matcher in ("toBeTruthy", "true"))


def _describe_throw(check: Check, claim: Claim, subject: Node, names: Names) -> None:
    attempt = names.resolve(subject)
    if claim.negated:
        # An async function gives its errors to its promise.
        check.always = "async" if attempt.type in js.FUNCTIONS and js.is_async(attempt) and not claim.is_async else None
        return
    check.form, check.broad = "expects", not claim.values
    if attempt.type in js.FUNCTIONS and (steps := js.statements(attempt)):
        check.steps = tuple(map(js.lines_of, steps))
        attempt = js.parts(steps[0])[0] if len(steps) == 1 and steps[0].type == "expression_statement" else attempt
        attempt = steps[0] if steps[0].type == "call_expression" else attempt
        check.raises_itself = js.first_line(steps[-1]) if steps[-1].type == "throw_statement" else 0
    describe_stub(check, claim, js.awaited(attempt), names)


def _describe_value(check: Check, claim: Claim, names: Names) -> None:
    assert claim.subject
    subject = names.resolve(claim.subject)
    check.form = _form(claim, subject)
    check.subject = js.called(subject) or js.last_name(claim.subject)
    check.of_call = subject.type == "call_expression"
    check.over_items = js.called(subject) == "every" and _says_true(claim)
    # A search for offenders may rightly find none.
    check.negative |= check.over_items and "!" in text_of(subject.child_by_field_name("arguments"))
    if subject.type == "sequence_expression":
        claim = replace(claim, subject=js.parts(subject)[-1])
    sides = [claim.subject or subject, *claim.values]
    if all(js.is_literal(side) or js.is_simple_value(names.resolve(side)) for side in sides) and _is_built_in(claim):
        if _is_false(claim, names):
            check.form = "tripwire"
        else:
            check.always = "constant"
        return
    check.always = _certainty(claim, subject, check.form, names)
    if claim.matcher in (*_EQUALITY, "toBeCloseTo") and claim.values and not claim.negated:
        _describe_sides(check, sides[0], claim.values[0], claim.matcher == "toBe", names)
    if claim.values and not claim.negated and _is_derived(claim, sides[0], names):
        check.mirrored = "itself"
    describe_stub(check, claim, subject, names)
    check.reads_stub = check.reads_stub or asks_own_mock(claim, names)


def _is_derived(claim: Claim, subject: Node, names: Names) -> bool:
    """Whether the expected value is read off the result. `sort` and `reverse` change their array, and return it."""
    name, expected = js.dotted(subject), "".join(text_of(names.resolve(claim.values[0])).split())
    if not name or names.resolve(claim.values[0]).end_byte < claim.start.start_byte:
        return False
    if claim.matcher == "toHaveLength":
        return expected == f"{name}.length"
    return claim.matcher == "toEqual" and (
        expected == f"[...{name}]" or expected.startswith((f"{name}.sort(", f"{name}.reverse("))
    )


def _is_built_in(claim: Claim) -> bool:
    known = ("true", "false", "toBeFalsy", "toBeNull", "toBeUndefined", "toHaveLength")
    return claim.matcher in _MATCHERS or claim.matcher in known


def _is_false(claim: Claim, names: Names) -> bool:
    """`expect(true).toBe(false)` is how some tests say that a line must not be reached."""
    assert claim.subject
    subject = names.resolve(claim.subject)
    is_falsy = text_of(subject) in ("false", "0", "null", "undefined", "''", '""')
    if claim.matcher in _EQUALITY and claim.values:
        expected = names.resolve(claim.values[0])
        if "binary_expression" in (subject.type, expected.type):
            return False
        return js.same(subject, expected) == claim.negated
    holds = {"toBeTruthy": not is_falsy, "true": not is_falsy, "toBeFalsy": is_falsy, "false": is_falsy}
    holds |= {"toBeNull": subject.type == "null", "toBeUndefined": subject.type == "undefined"}
    return holds.get(claim.matcher, not claim.negated) == claim.negated


def _form(claim: Claim, subject: Node) -> Form:
    expected = "".join(text_of(claim.values[0]).split()) if claim.values else ""
    if claim.negated:
        is_nothing = claim.matcher in _EQUALITY and expected in ("null", "undefined")
        return (
            "exists" if is_nothing or claim.matcher in ("toBeNull", "toBeUndefined", "null", "undefined") else "value"
        )
    if claim.matcher == "toBeDefined" or (expected == "expect.anything()" and claim.matcher in _EQUALITY):
        return "exists"
    if claim.matcher == "toContain" and sorted(part.type for part in js.parts(subject)) == ["false", "true"]:
        return "exists"
    if claim.matcher in _EQUALITY and js.last_name(subject) in _STATUS and expected in ("200", "0"):
        return "status" if expected == "200" or js.last_name(subject) == "exitCode" else "value"
    return "truth" if claim.matcher == "toBeTruthy" else "value"


def _certainty(claim: Claim, subject: Node, form: Form, names: Names) -> Certainty | None:
    assert claim.subject
    is_awaited = claim.subject.type == "await_expression"
    if form in ("truth", "exists") and not is_awaited and _is_always_there(claim, subject, form):
        return "present"
    is_async_search = js.called(subject) in ("every", "some") and any(map(js.is_async, js.arguments(subject)))
    is_assignment = subject.type == "assignment_expression" and js.is_literal(js.field(subject, "right"))
    if _says_true(claim) and (is_async_search or is_assignment):
        return "bound"
    # Nothing is the very object that a literal has just made.
    if claim.negated and claim.matcher == "toBe" and [value.type for value in claim.values] in (["array"], ["object"]):
        return "bound"
    if _says_true(claim) and subject.type == "binary_expression" and js.operator(subject) == "||":
        left, right = js.field(subject, "left"), js.field(subject, "right")
        is_fixed = right.type == "true" or (form == "truth" and bool(js.string_value(right) or js.number_value(right)))
        if is_fixed or left.type == "true" or _are_opposites(left, right):
            return "alternative"
    if claim.matcher == "toBeTruthy" and claim.message and claim.message.type in ("number", "array", "object"):
        return "message" if subject.type != "binary_expression" else None
    return "bound" if claim.values and _admits_all(claim, subject, names.resolve(claim.values[0])) else None


def _is_always_there(claim: Claim, subject: Node, form: Form) -> bool:
    name = js.called(subject)
    is_locator = name.startswith("getBy") and js.root_name(subject) == "page"
    if subject.type in _NEVER_EMPTY or is_locator or _GIVES_AN_OBJECT.fullmatch(name):
        return True
    if name in ("filter", "map") and [part.type for part in js.arguments(subject)] == ["arrow_function"]:
        return True
    if subject.type == "unary_expression" and js.operator(subject) == "typeof":
        return True
    if subject.type == "template_string" and any(part.type == "string_fragment" for part in js.parts(subject)):
        return True
    is_boolean = subject.type in ("binary_expression", "unary_expression") and js.operator(subject) in {
        *_COMPARISONS,
        "!",
    }
    asks_defined = claim.matcher == "toBeUndefined" or (claim.matcher == "toBeDefined" and claim.library == "expect")
    return form == "exists" and (is_boolean or (asks_defined and bool(_GIVES_NULL.fullmatch(name))))


def _are_opposites(left: Node, right: Node) -> bool:
    for one, other in ((left, right), (right, left)):
        if one.type == "unary_expression" and js.operator(one) == "!" and js.same(js.field(one, "argument"), other):
            return True
    if left.type != "binary_expression" or right.type != "binary_expression":
        return False
    alike = all(js.same(js.field(left, side), js.field(right, side)) for side in ("left", "right"))
    return alike and {js.operator(left), js.operator(right)} in ({"===", "!=="}, {"==", "!="})


def _admits_all(claim: Claim, subject: Node, expected: Node) -> bool:
    limit = js.number_value(expected)
    is_size = subject.type == "member_expression" and js.last_name(subject) in ("length", "size")
    is_size = is_size or js.called(subject) in ("abs", "count")
    lowest = 0 if is_size else -1 if js.called(subject) in ("indexOf", "findIndex") else None
    if limit is not None and lowest is not None:
        at_least, above = (
            ("toBeLessThan", "toBeLessThanOrEqual") if claim.negated else (_OPERATORS[">="], _OPERATORS[">"])
        )
        is_other = claim.negated and claim.matcher in _EQUALITY
        return limit <= lowest if claim.matcher == at_least else limit < lowest and (claim.matcher == above or is_other)
    if claim.negated:
        return False
    shown = "".join(text_of(expected).split())
    if claim.matcher == "toMatch":
        return shown in ("''", '""', "/.*/", "/^/", "/(?:)/")
    if claim.matcher.startswith(("toBeLessThan", "toBeGreaterThan")):
        return shown == ("Infinity" if "Less" in claim.matcher else "-Infinity") and (
            is_size or "Equal" in claim.matcher
        )
    empty = ("expect.arrayContaining([])", "expect.objectContaining({})", "expect.stringContaining('')")
    return (claim.matcher in _EQUALITY and shown in empty) or (claim.matcher == "toMatchObject" and shown == "{}")


def _describe_sides(check: Check, left: Node, right: Node, by_identity: bool, names: Names) -> None:
    first, second = names.resolve(left), names.resolve(right)
    given = [names.values.get(text_of(side), side) for side in (left, right)]
    if any(side.type == "await_expression" and js.dotted(js.awaited(side)) for side in given) and not js.same(
        left, right
    ):
        return
    if first == second or (js.same(left, right) and left.type == "identifier"):
        check.mirrored = "itself"
    elif js.same(first, second) and not js.is_literal(first):
        earlier, later = sorted((first, second), key=lambda side: side.start_byte)
        between = names.calls_between(earlier, later)
        acted = any(js.root_name(call) not in ("expect", "assert") for call in between) or any(
            earlier.end_byte <= node.start_byte < later.start_byte and _changes_state(node, later)
            for node in names.nodes
        )
        is_path = bool(js.dotted(first))
        if is_path and not by_identity:
            check.mirrored = "saved" if acted else "itself"
        elif not acted and (is_path or (first.type == "call_expression" and js.arguments(first))):
            check.mirrored, check.suspicion = "repeated", "same-subject"


def _changes_state(node: Node, reading: Node) -> bool:
    kinds = ("assignment_expression", "augmented_assignment_expression", "update_expression", "await_expression")
    return node.type in kinds and not js.contains(node, reading)
