"""Walks one JavaScript function for its checks and calls, and what guards them."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from pytest_assertiva.source import javascript_syntax as js
from pytest_assertiva.source.facts import Call, Catcher, Check, Function, Guard, Lapse, LooseEnd, Scope
from pytest_assertiva.source.javascript_claims import Claim, claim_of, describe
from pytest_assertiva.source.javascript_names import Names
from pytest_assertiva.source.javascript_promises import CHAINING, catch_action, is_dropped, statement_of
from pytest_assertiva.source.parsers import text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

Guards = tuple[Guard, ...]

_ENVIRONMENT = re.compile(
    r"process\b|\bos\b|import\.meta|navigator|globalThis|typeof [A-Z]|__\w+__|\b[A-Z][A-Z_]{2,}\b|[vV]ersion|[sS]upport"
    r"|[pP]latform|[wW]indows|isWin|isMac|isLinux|isProd|isDev|browserName|isMobile|[aA]vailable|[eE]nabled\b"
)
_LOOPING = frozenset({"forEach", "map", "flatMap", "filter", "some", "every", "reduce", "find", "each"})
# These run their function before they end, and pass its failure on.
_WAITING = frozenset({"waitFor", "waitUntil", "act", "step", "toPass"})
# Calls of other libraries that fail a test when something is not as it says.
_CHECKING = re.compile(
    r"(?:[aA]ssert|[eE]xpect|[vV]erify|should|must|ensure)(?:[A-Z_]\w*)?|(?:get|find)(?:All)?By[A-Z]\w+|waitFor\w*"
    r"|waitUntil|to(?:Be|Have|Match|Equal|Throw|Contain)\w*|calledOnce\w*|(?:is|pending)?[dD]one|end|check[A-Z]\w*|once"
)
_CHECKING_ROOTS = frozenset({"assert", "expect", "expectTypeOf", "should", "cy", "t", "fc", "tap", "ruleTester"})
_FAILING = re.compile(r"fail|\w+\.fail|(?:expect|assert)\.unreachable|expect\.(?:hasAssertions|assertions)|t\.plan")
_NOT_CHECKS = re.compile(r"(?:expect\.(?!fail|unreach|has|assert)|t\.(?:mock|diagnostic|log|after|before))")
_ASKING = frozenset(
    {"every", "some", "includes", "startsWith", "endsWith", "calledWith", "isVisible", "isDeepStrictEqual"}
)
_WEB_MATCHERS = re.compile(
    r"toBe(?:Attached|Checked|Disabled|Editable|Empty|Enabled|Focused|Hidden|InViewport|Visible|OK)|toContain(?:Text|Class)"
    r"|toHave(?!Length|Property|Been)\w+|toMatchAriaSnapshot|toPass"
)
_TAKES_TIME = re.compile(
    r"wait(?<!await)|sleep|delay|time|tick|flush|find|user|fetch|request|Promise|\bact\(", re.IGNORECASE
)
_NOTICEABLE_WAIT = 50


class Body:
    def __init__(self, function: Function, names: Names, in_browser: bool) -> None:
        self._function = function
        self._names = names
        self._in_browser = in_browser  # Playwright's matchers wait for the page, and so give promises.
        self._source = text_of(names.nodes[0])
        self._scope = function.line
        self._exits: list[Guard] = []
        self._loose: LooseEnd | None = None
        self._signals: set[str] = set()

    def read(self, code: Node) -> None:
        if code.type not in js.FUNCTIONS:
            self._visit(code, ())
            return
        given = js.parameters(code)
        self._signals = {name for name in given if re.fullmatch(r"done|cb|callback|next|finish\w*", name)}
        self._visit(js.field(code, "body"), ())
        is_handed_on = any(
            self._names.uses[name] > 1 + sum(call.name == name for call in self._function.calls)
            for name in self._signals
        )
        if is_handed_on and all(check.kind != "signal" for check in self._function.checks):
            line = self._function.line
            self._function.checks.append(Check("signal", line, 0, line, "tripwire"))

    def _visit(self, node: Node, guards: Guards) -> None:
        kind = node.type
        if kind in ("call_expression", "member_expression", "new_expression"):
            self._chain(node, guards)
        elif kind in js.FUNCTIONS:
            self._inner_function(node, guards)
        elif kind in ("if_statement", "ternary_expression"):
            self._branches(node, guards)
        elif kind == "binary_expression" and js.operator(node) in ("&&", "||", "??"):
            left, right = js.field(node, "left"), js.field(node, "right")
            self._visit(left, guards)
            self._visit(right, (*guards, self._branch(node, left, right)))
        elif kind == "switch_statement":
            value, body = js.field(node, "value"), js.field(node, "body")
            self._visit(value, guards)
            for case in js.parts(body):
                self._children(case, (*guards, self._branch(node, value, case, body)))
        elif kind in ("for_statement", "for_in_statement", "while_statement"):
            self._loop(node, guards)
        elif kind == "try_statement":
            self._try(node, guards)
        else:
            self._statement(node, guards)
            self._children(node, guards)
            if kind in ("return_statement", "continue_statement"):
                self._note_exit(node, guards)

    def _children(self, node: Node, guards: Guards) -> None:
        for child in node.named_children:
            if child.named_child_count:
                self._visit(child, guards)

    def _statement(self, node: Node, guards: Guards) -> None:
        if node.type == "throw_statement":
            self._add(node, guards, "throw").form = "tripwire"
        elif node.type in ("expression_statement", "return_statement") and (inner := js.parts(node)):
            value = js.awaited(js.bare(inner[0]))
            compares = value.type == "binary_expression" and js.operator(value) in (
                "===",
                "!==",
                "==",
                "!=",
                "<",
                ">",
                "<=",
                ">=",
            )
            asks = js.called(value) in _ASKING and not re.search(r"expect|assert|should", text_of(value))
            if any(guard.kind == "expects" for guard in guards):
                return
            if node.type == "expression_statement" and (compares or asks):
                self._function.lapses.append(Lapse("comparison", js.first_line(node)))
            elif compares and self._function.title and not guards:
                self._function.lapses.append(Lapse("returned", js.first_line(node)))

    def _note_exit(self, node: Node, guards: Guards) -> None:
        block = node.parent
        skips = block is not None and any(js.called(part) in ("skip", "fixme") for part in walk(block))
        conditions = [guard for guard in guards if guard.kind in ("branch", "handler")]
        environmental = skips or any(guard.environmental for guard in conditions)
        alternatives = conditions[-1].lines if conditions else (0, 0)
        line = conditions[-1].line if conditions else js.first_line(node)
        after = (js.lines_of(node)[1] + 1, self._function.end_line)
        self._exits.append(Guard("exit", line, alternatives, environmental, lines=after))

    def _branch(self, node: Node, condition: Node, side: Node, other: Node | None = None) -> Guard:
        names = self._names
        asked = js.names_in(condition)
        # A plain flag from outside the test is a setting that the suite runs under.
        is_setting = all(part.type not in ("call_expression", "member_expression") for part in walk(condition))
        is_setting = (
            is_setting and bool(asked) and not any(names.declared[name] or name in names.assigned for name in asked)
        )
        words = " ".join(text_of(names.resolve(part)) for part in walk(condition) if part.type != "string_fragment")
        environmental = is_setting or bool(_ENVIRONMENT.search(re.sub(r"""(['"`]).*?\1|JSON""", "", words)))
        alternatives = js.lines_of(other) if other else (0, 0)
        return Guard("branch", js.first_line(node), alternatives, environmental, lines=js.lines_of(side))

    def _branches(self, node: Node, guards: Guards) -> None:
        condition, first = js.field(node, "condition"), js.field(node, "consequence")
        second = node.child_by_field_name("alternative")
        self._visit(condition, guards)
        # In a chain of `else if`, any other arm may be the one that checks.
        chain = node
        while chain.parent and chain.parent.type == "else_clause" and chain.parent.parent:
            chain = chain.parent.parent
        for side in filter(None, (first, second)):
            self._visit(
                side, (*guards, self._branch(node, condition, side, chain if second or chain != node else None))
            )

    def _loop(self, node: Node, guards: Guards) -> None:
        body = js.field(node, "body")
        for part in js.parts(node):
            if part != body:
                self._visit(part, guards)
        known = len(self._exits)
        is_retry = node.type == "while_statement" and not re.search(
            r"length|size", text_of(js.field(node, "condition"))
        )
        guard = Guard("retry" if is_retry else "loop", js.first_line(node), lines=js.lines_of(body))
        guard = self._unless_empty_on_purpose(guard, node.child_by_field_name("right"))
        self._visit(body, (*guards, guard))
        del self._exits[known:]

    def _unless_empty_on_purpose(self, loop: Guard, items: Node | None) -> Guard:
        subject = re.escape(f"expect({text_of(items)}")
        says_empty = rf"{subject}(?:\)\.toHaveLength\(0|\)\.to(?:Strict)?Equal\(\[]|\.length\)\.to(?:Be|Equal)\(0)\)"
        is_said = (
            items is not None and f"expect({text_of(items)}" in self._source and re.search(says_empty, self._source)
        )
        return replace(loop, environmental=True) if is_said else loop

    def _try(self, node: Node, guards: Guards) -> None:
        tried, handler = js.field(node, "body"), node.child_by_field_name("handler")
        self._visit(tried, guards)
        if handler:
            self._catch(tried, js.field(handler, "body"), js.first_line(handler))
            guard = Guard("handler", js.first_line(node), js.lines_of(tried), lines=js.lines_of(handler))
            self._visit(js.field(handler, "body"), (*guards, guard))
        if final := node.child_by_field_name("finalizer"):
            if any(part.type == "return_statement" for part in js.parts(js.field(final, "body"))):
                self._add_catcher(tried, js.first_line(final), "swallows")
            exits, self._exits = self._exits, []
            self._children(final, guards)
            self._exits = exits

    def _catch(self, tried: Node, handler: Node, line: int) -> None:
        self._add_catcher(tried, line, catch_action(tried, handler, self._names, in_test=bool(self._function.title)))

    def _add_catcher(self, tried: Node, line: int, action: Literal["swallows", "handles"]) -> None:
        columns = (tried.start_point[1], tried.end_point[1])
        self._function.catchers.append(Catcher(js.lines_of(tried), line, self._scope, action, True, columns=columns))

    def _inner_function(self, node: Node, guards: Guards) -> None:
        given = js.holder(node)
        call = given.parent if given and given.type == "arguments" else given
        call = call if call and call.type in ("call_expression", "new_expression") else None
        name = js.last_name(call) if call else ""
        guard = self._guard_of(node, call, name)
        outer = self._scope, self._exits, self._loose, self._signals
        self._exits = list(self._exits)
        # A failure in most functions goes to whoever calls them, and not to the code around them.
        is_inline = call and (guard.kind == "loop" or name in CHAINING or name in _WAITING or js.callee(call) == node)
        if not is_inline:
            self._function.scopes.append(Scope(guard.name, js.lines_of(node), unused=self._names.uses[guard.name] == 1))
            self._scope = js.first_line(node)
        if call:
            self._note_loose_end(node, call, name)
        if name == "Promise":
            self._signals = self._signals | set(js.parameters(node))
        self._visit(js.field(node, "body"), (*guards, guard))
        self._scope, self._exits, self._loose, self._signals = outer

    def _guard_of(self, function: Node, call: Node | None, name: str) -> Guard:
        steps = js.statements(function) or [function]
        lines = js.first_line(steps[0]), js.lines_of(steps[-1])[1]
        if call is None:
            return Guard("callback", js.first_line(function), name=self._name_of(function), lines=lines)
        if name == "catch" or (name == "then" and js.arguments(call)[1:2] == [function]):
            before = js.arguments(call)[0] if name == "then" else js.callee(call)
            return Guard("handler", js.first_line(call), js.lines_of(before), lines=lines)
        if name in _LOOPING:
            items = js.callee(call).child_by_field_name("object")
            return self._unless_empty_on_purpose(Guard("loop", js.first_line(call), lines=lines), items)
        if name in ("expect", "throws", "rejects") and re.search(r"[tT]hrow|reject", text_of(statement_of(call))):
            return Guard("expects", js.first_line(call))
        return Guard("callback", js.first_line(function), lines=lines, environmental=name in ("skip", "todo"))

    def _name_of(self, function: Node) -> str:
        parent = js.holder(function)
        if parent and parent.type == "variable_declarator":
            return js.dotted(js.field(parent, "name"))
        return text_of(function.child_by_field_name("name")) if function.type == "function_declaration" else ""

    def _note_loose_end(self, function: Node, call: Node, name: str) -> None:
        if self._loose or "t.plan(" in self._source or not self._floats(call):
            return
        if (
            name in CHAINING
            or name in ("waitFor", "waitUntil")
            or (js.is_async(function) and (name in _LOOPING or js.callee(call) == function))
        ):
            self._loose = self._loose_end(call, "chain")

    def _floats(self, node: Node) -> bool:
        """Whether nothing waits for a promise: neither the test, nor a callback that ends it."""
        parent = js.holder(node)
        is_kept = parent is not None and parent.type == "variable_declarator"
        is_forgotten = is_kept and parent is not None and self._names.uses[js.dotted(js.field(parent, "name"))] == 1
        return (is_forgotten or is_dropped(node)) and not (
            self._signals and self._signals & js.names_in(statement_of(node))
        )

    def _loose_end(self, node: Node, kind: LooseEnd) -> LooseEnd:
        waits = (part for part in self._names.nodes if part.type == "await_expression")
        end = statement_of(node).end_byte
        # Node reports a rejection that nothing handles only once a timer or an event has come between.
        later = (wait for wait in waits if wait.start_byte >= end)
        takes_time = any(self._in_browser or _TAKES_TIME.search(text_of(wait)) for wait in later)
        returns = (part for part in self._names.nodes if part.type == "return_statement")
        takes_time = takes_time or any(part.start_byte >= end for part in returns)
        return "overtaken" if self._signals or takes_time else kind

    def _chain(self, node: Node, guards: Guards) -> None:
        if claim := claim_of(node, self._names.module) if js.called(node) not in CHAINING else None:
            self._claim(node, claim, guards)
            for link in js.links(node):
                for value in js.arguments(link) if link.type == "call_expression" else ():
                    self._visit(value, guards)
            return
        if node.type == "member_expression":
            if js.last_name(node) == "should":
                self._add(node, guards, "helper")
            self._children(node, guards)
            return
        self._call(node, guards)
        self._children(node, guards)

    def _claim(self, node: Node, claim: Claim, guards: Guards) -> None:
        parent = js.holder(node)
        while parent and parent.type == "await_expression":
            parent = js.holder(parent)
        stands_alone = parent is not None and parent.type in (
            "expression_statement",
            "arrow_function",
            "return_statement",
        )
        if claim.is_unfinished or (not claim.matcher and stands_alone and (self._function.title or is_dropped(node))):
            # `expect(screen.getByText('Hi'))` checks by the query, which throws.
            if claim.matcher or not (claim.subject and _CHECKING.fullmatch(js.called(js.awaited(claim.subject)))):
                self._function.lapses.append(Lapse("uncalled" if claim.matcher else "unmatched", js.first_line(node)))
            return
        check = self._add(node, guards, "assert")
        describe(check, claim, self._names)
        is_async = claim.is_async or (self._in_browser and bool(_WEB_MATCHERS.fullmatch(claim.matcher)))
        if is_async and self._floats(node):
            check.loose_end = check.loose_end or self._loose_end(node, "matcher")

    def _add(self, node: Node, guards: Guards, kind: str) -> Check:
        line, end_line = js.lines_of(node)
        check = Check(kind, line, node.start_point[1], end_line, guards=(*guards, *self._exits), loose_end=self._loose)
        self._function.checks.append(check)
        return check

    def _call(self, node: Node, guards: Guards) -> None:
        function, names = self._function, self._names
        target = js.callee(node)
        name, path = js.last_name(node), js.dotted(target)
        given = js.arguments(node)
        parent = js.holder(node)
        parent = js.holder(parent) if parent and parent.type == "await_expression" else parent
        call = Call(
            name=name,
            owner=path.rpartition(".")[0] if path else "?",
            line=js.first_line(node),
            opens=js.end_of(target),
            end=js.end_of(node),
            stands_alone=parent is not None and parent.type in ("expression_statement", "arrow_function"),
            guards=(*guards, *self._exits),
            stubbed=node.type == "call_expression" and names.is_stub(node),
            floating=bool(path) and "." not in path and self._floats(node),
        )
        call.discarded = call.stands_alone and all(guard.kind != "expects" for guard in guards)
        function.calls.append(call)
        if call.stubbed and names.is_patched(node):
            function.patches[name] = False
        if name == "catch" and given and given[0].type in js.FUNCTIONS and target.type == "member_expression":
            if call.stands_alone or (parent and parent.type == "return_statement"):
                self._catch(js.field(target, "object"), js.field(given[0], "body"), js.end_of(target)[0])
        elif path == "Promise.allSettled" and parent and parent.type == "expression_statement":
            self._add_catcher(node, call.line, "swallows")
        elif name == "setTimeout" and len(given) > 1 and js.dotted(given[0]) in self._signals:
            if (js.number_value(given[1]) or 0) >= _NOTICEABLE_WAIT and "useFakeTimers" not in function.mentions:
                function.sleeps.append(call.line)
                function.calls.append(replace(call, name="sleep"))
        elif _FAILING.fullmatch(path):
            self._add(node, guards, "fail").form = "tripwire"
        elif path == "console.assert":
            function.lapses.append(Lapse("logged", call.line))
        elif (path in self._signals and guards) or not self._signals.isdisjoint(map(js.dotted, given)):
            # A test that waits for a signal fails if none comes.
            if name != "setTimeout":
                self._add(node, guards, "signal").form = "tripwire"
        elif self._checks_by_itself(node, name, path, given):
            self._add(node, guards, "helper").loose_end = None

    def _checks_by_itself(self, node: Node, name: str, path: str, given: list[Node]) -> bool:
        if _NOT_CHECKS.match(path) or path in self._names.module.defined or name == "waitForTimeout":
            return False
        # What a helper of the project does is read from its code.
        if "." not in path and self._names.module.imports.get(path, "").startswith("."):
            return False
        if js.root_name(node) == "require" and re.search(r"assert|chai", text_of(js.callee(node))):
            return True
        if path in self._signals:
            return False
        if name in ("once", "end"):
            return not is_dropped(node)
        if name in _WAITING and given and given[0].type in js.FUNCTIONS and "expect" in js.names_in(given[0]):
            return False
        if self._in_browser and name.startswith("getBy"):
            return False
        return bool(_CHECKING.fullmatch(name)) or js.root_name(node) in _CHECKING_ROOTS
