"""The checks, calls and handlers in the body of a Java or Kotlin function."""

import re
from collections.abc import Sequence

from pytest_assertiva.source.facts import Call, Catcher, Check, Function, Guard, Lapse
from pytest_assertiva.source.jvm_claims import EXPECTS, Setting, claim_of, is_unfinished
from pytest_assertiva.source.jvm_syntax import Code

# A failed check is an Error, which `catch (Exception e)` lets through.
_TAKES_FAILURES = frozenset({"Throwable", "Error", "AssertionError", "AssertionFailedError"})
_REMARK = re.compile(r"print(?:ln|f|StackTrace)?$|trace$|debug$|info$|warn(?:ing)?$|error$|log$")
_STUBBING = frozenset({"when", "whenever", "given", "every", "coEvery"})


class Body:
    def __init__(self, function: Function, setting: Setting, statements: Sequence[Code]) -> None:
        self._function = function
        self._setting = setting
        self._everything = [part for statement in statements for part in statement.walk()]
        stubbed = (code.parts[0] for code in self._everything if code.name in _STUBBING and len(code.parts) == 1)
        self._stubs = {(call.parts[0] if call.kind == "lambda" and call.parts else call).text for call in stubbed}
        self._statements = statements

    def read(self) -> None:
        function = self._function
        function.empty = not self._statements
        function.mentions |= {code.name for code in self._everything if code.kind in ("call", "new", "name", "type")}
        for statement in self._statements:
            self._visit(statement, (), stands_alone=True)
        function.calls.sort(key=lambda call: call.end)
        function.peeks = any(call.name in ("println", "print") and call.stands_alone for call in function.calls)
        soft = [code for code in self._everything if code.name in ("SoftAssertions", "SoftAssert") and not code.parts]
        soft = [code for code in soft if code.kind in ("new", "call")]
        is_handed_on = any(check.kind == "helper" for check in function.checks) or not function.title
        if soft and "assertAll" not in function.mentions and not is_handed_on:
            function.lapses.append(Lapse("uncalled", soft[0].line))

    def _visit(self, code: Code, guards: tuple[Guard, ...], stands_alone: bool = False) -> None:
        match code.kind:
            case "call" | "new":
                self._chain(code, guards, stands_alone)
                return
            case "try":
                self._try(code)
            case "catch":
                guards = (*guards, Guard("handler", code.line))
            case "branch" | "loop":
                guards = (*guards, Guard(code.kind, code.line))
            case "lambda":
                guards = (*guards, Guard("callback", code.line))
            case "throw" if any(g.kind in ("branch", "handler") for g in guards) or "Assertion" in code.text:
                column = code.node.start_point[1]
                self._function.checks.append(Check("fail", code.line, column, code.end_line, "tripwire", guards))
            case "operator" if stands_alone and code.name in ("==", "!=") and not guards:
                self._function.lapses.append(Lapse("comparison", code.line))
        if code.receiver:
            self._visit(code.receiver, guards)
        for part in code.parts:
            # The last statement of a lambda, or of a Kotlin block, may be its value.
            is_value = part is code.parts[-1] and part.node.parent and part.node.parent.type != "expression_statement"
            self._visit(part, guards, code.kind in ("block", "lambda", "catch") and not is_value)

    def _chain(self, code: Code, guards: tuple[Guard, ...], stands_alone: bool) -> None:
        function, chain = self._function, code.chain()
        if chain and stands_alone and is_unfinished(chain, self._setting):
            function.lapses.append(Lapse("uncalled", code.line))
        elif check := claim_of(code, self._setting, self._stubs, stands_alone or bool(guards)):
            check.guards = guards
            # The exception that it returns may be looked at later.
            check.broad = check.broad and stands_alone
            function.checks.append(check)
        elif stands_alone and not guards and code.name == "equals" and code.receiver and not self._in_try(code):
            function.lapses.append(Lapse("comparison", code.line))
        link: Code | None = code
        while link and link.kind in ("call", "new", "name"):
            if link.kind != "name":
                self._call(link, guards, stands_alone and link is code)
            link = link.receiver
        if link:
            self._visit(link, guards)

    def _call(self, call: Code, guards: tuple[Guard, ...], stands_alone: bool) -> None:
        function, receiver, node = self._function, call.receiver, call.node
        owner = "" if receiver is None else receiver.name if receiver.kind == "name" else "?"
        opens, end = (call.line, node.start_point[1]), (call.end_line, node.end_point[1])
        function.calls.append(Call(call.name, owner, call.line, opens, end, stands_alone, stands_alone, guards))
        if call.name == "sleep" and owner.isidentifier() and (owner == "Thread" or owner.isupper()) and not guards:
            function.sleeps.append(call.line)
        for block in (part for part in call.parts if part.kind == "lambda" and part.parts):
            lines = block.parts[0].line, block.parts[-1].end_line
            if call.name == "runCatching" and stands_alone and not self._leaves_trace(block):
                function.catchers.append(Catcher(lines, call.line, function.line, "swallows", everything=True))
            elif EXPECTS.match(call.name):
                function.catchers.append(Catcher(lines, call.line, function.line, "handles", everything=True))
            elif call.name in ("Thread", "thread") and self._is_lost_thread(block):
                function.catchers.append(Catcher(lines, call.line, function.line, "swallows", everything=True))
        for part in call.parts:
            self._visit(part, guards)

    def _is_lost_thread(self, block: Code) -> bool:
        """Whether a thread does nothing after its checks by which the test could tell that they held."""
        is_watched = any("ncaughtException" in name for name in self._function.mentions)
        is_shared_line = any(check.end_line >= block.line for check in self._function.checks)
        ends_in_check = claim_of(block.parts[-1], self._setting, ()) is not None
        return ends_in_check and not (is_watched or is_shared_line or self._leaves_trace(block))

    def _try(self, code: Code) -> None:
        body = next((part for part in code.parts if part.kind == "block"), None)
        for handler in (part for part in code.parts if part.kind == "catch") if body and body.parts else ():
            assert body
            lines = body.parts[0].line, body.parts[-1].end_line
            takes_failures = not _TAKES_FAILURES.isdisjoint(handler.name.split())
            is_idle = all(part.kind == "call" and _REMARK.match(part.name) for part in handler.parts)
            action = "swallows" if is_idle and not self._leaves_trace(body) else "handles"
            self._function.catchers.append(
                Catcher(lines, handler.line, self._function.line, action, takes_failures, not takes_failures)  # type: ignore[arg-type]
            )

    def _leaves_trace(self, block: Code) -> bool:
        """Whether something follows a block's first check, as the `return` in a retry loop does."""
        are_checks = [claim_of(part, self._setting, ()) is not None for part in block.parts]
        after = block.parts[are_checks.index(True) :] if True in are_checks else block.parts
        return any(
            claim_of(part, self._setting, ()) is None
            and not _REMARK.match(part.name)
            and not part.node.type.endswith("declaration")
            for part in after
        )

    def _in_try(self, code: Code) -> bool:
        return any(catcher.lines[0] <= code.line <= catcher.lines[1] for catcher in self._function.catchers)
