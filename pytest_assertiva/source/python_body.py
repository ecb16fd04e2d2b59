"""Walks the body of one Python function for its checks and calls, and what guards them."""

import ast
import re
from typing import Literal

from pytest_assertiva.probe.tap_shapes import (
    FUNCTIONS,
    arms_tripwire,
    claim_of,
    is_tripwire,
    kind_of_call,
    last_name,
    message_of,
)
from pytest_assertiva.source.facts import Call, Check, Function, Guard, Lapse, LapseKind, Lines, Scope
from pytest_assertiva.source.python_catchers import catcher_of_with, catchers_of_try, is_remark, lines_of, types_in
from pytest_assertiva.source.python_claims import describe_claim, operands_of
from pytest_assertiva.source.python_names import BUILTINS, Names, children, end_of, is_literal, root_of, walk
from pytest_assertiva.source.python_syntax import FunctionNode, dotted

Guards = tuple[Guard, ...]

_ENVIRONMENT = re.compile(
    r"sys|os|platform|settings|connection|config|pytestconfig|request|importlib|shutil|locale|features|which"
    r"|.*(?:environ|getenv|version|supports?_|_available|installed|backend|vendor|dialect|pypy|windows|geteuid).*",
    re.IGNORECASE,
)
_LOGS = re.compile(r"caplog|records?$|recwarn|warn|errors$|^w$|call_args_list|mock_calls", re.IGNORECASE)
_PREDICATES = frozenset(
    {"isinstance", "issubclass", "isclose", "allclose", "array_equal", "startswith", "endswith", "approx"}
)
_MOCK_QUESTIONS = re.compile(r"assert(?:_|[A-Z])|called(?:_once)?$|call_count$")
_EXPECTANT = re.compile(r"rais|warn|err|fail|exc|suppress|assert|expect|refus|reject|check|catch|captur|record", re.I)
_GUARDING: dict[type, Literal["callback", "loop", "retry"]] = {
    ast.Lambda: "callback",
    ast.ListComp: "loop",
    ast.GeneratorExp: "loop",
    ast.IfExp: "retry",
    ast.BoolOp: "retry",
}
_FLUENT = re.compile(r"expect|should|assert|that|check|verify", re.IGNORECASE)


class Body:
    def __init__(self, function: Function, names: Names) -> None:
        self._function = function
        self._names = names
        self._scope = function.line
        self._exits: list[Guard] = []
        self._sequel = False
        self._expecting = False
        self._tolerant = False  # An expression may stand here only to see whether it raises or warns.

    def block(self, statements: list[ast.stmt], guards: Guards) -> None:
        outer = self._sequel
        last_effect = max((index for index, part in enumerate(statements) if _has_effect(part)), default=-1)
        for index, statement in enumerate(statements):
            self._sequel = outer or index < last_effect
            self._statement(statement, guards)
            if isinstance(statement, ast.Return | ast.Continue | ast.Break):
                self._note_exit(statement, statements, guards)
        self._sequel = outer

    def _note_exit(self, statement: ast.stmt, block: list[ast.stmt], guards: Guards) -> None:
        conditions = [guard for guard in guards if guard.kind in ("branch", "handler")]
        environmental = any(guard.environmental for guard in conditions)
        operands = conditions[-1].operands if conditions else frozenset()
        name = "" if isinstance(statement, ast.Return) else "loop"
        alternatives = lines_of(block) if conditions else (0, 0)
        self._exits.append(Guard("exit", statement.lineno, alternatives, environmental, operands, name))

    def _statement(self, statement: ast.stmt, guards: Guards) -> None:
        here = (*guards, *self._exits)
        if is_tripwire(statement) or (type(statement) is ast.Assign and arms_tripwire(statement)):
            self._check("fail", statement, here).form = "tripwire"
            return
        if isinstance(statement, ast.Assert):
            self._claim(self._check("assert", statement, here), statement.test, statement.msg)
        elif isinstance(statement, ast.Expr | ast.Return) and (lapse := self._lapse(statement)):
            self._function.lapses.append(Lapse(lapse, statement.lineno))
            if lapse == "unentered":
                return
        elif isinstance(statement, ast.Assign) and self._fakes_a_tally(statement):
            self._function.lapses.append(Lapse("assigned", statement.lineno))
        for part in children(statement):
            if isinstance(part, ast.expr | ast.withitem):
                self._expression(part, statement, here)
        match statement:
            case ast.If():
                self._branches(statement, guards, lines_of([statement]))
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(statement, guards)
            case ast.Try() | ast.TryStar():
                self._try(statement, guards)
            case ast.With() | ast.AsyncWith():
                self._with(statement, guards)
            case ast.Match(subject=subject, cases=cases):
                guard = self._condition(subject, statement.lineno, lines_of([statement]))
                for case in cases:
                    self.block(case.body, (*guards, guard))
            case ast.ClassDef(body=body):
                self.block(body, guards)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._inner_function(statement, here)

    def _fakes_a_tally(self, statement: ast.Assign) -> bool:
        """`mock.call_count = 1`, with nothing after it that could use the number."""
        match statement:
            case ast.Assign([ast.Attribute(attr=name)], ast.Constant(value=value)) if _MOCK_QUESTIONS.match(name):
                return bool(value) and all(call.lineno < statement.lineno for call in self._names.calls)
        return False

    def _branches(self, statement: ast.If, guards: Guards, chain: Lines) -> None:
        if isinstance(statement.body[-1], ast.Return | ast.Continue | ast.Break):
            chain = (chain[0], self._function.end_line)
        inside = (*guards, self._condition(statement.test, statement.lineno, chain))
        self.block(statement.body, inside)
        match statement.orelse:
            case [ast.If() as following]:
                self._expression(following.test, following, inside)
                self._branches(following, inside, chain)
            case otherwise:
                self.block(otherwise, inside)

    def _condition(self, test: ast.expr, line: int, alternatives: Lines) -> Guard:
        parts = list(self._names.feeding(test))
        own = {part.id for part in parts if isinstance(part, ast.Name) and part.id in self._names.stores}
        asks_outside = any(_ENVIRONMENT.fullmatch(last_name(part)) for part in parts)
        only_settings = own <= {"self", "cls"} | {name for name in own if self._is_setting(name)}
        is_fixed = is_literal(test) or dotted(test) in self._names.constants
        environmental = asks_outside or (only_settings and not is_fixed and not _calls_out(parts))
        return Guard("branch", line, alternatives, environmental, _operand_texts(test))

    def _is_setting(self, name: str) -> bool:
        if any(name == (alias.asname or alias.name) for alias in self._names.every(ast.alias)):
            return True
        value = self._names.values.get(name)
        return value is not None and not is_literal(value)

    def _loop(self, loop: ast.For | ast.AsyncFor | ast.While, guards: Guards) -> None:
        if isinstance(loop, ast.While):
            guard = Guard("retry", loop.lineno, name="while")
        elif self._is_log(loop.iter):
            # Nothing logged is as good as nothing wrong logged.
            guard = Guard("retry", loop.lineno, name="log")
        else:
            guard = Guard("loop", loop.lineno, environmental=self._condition(loop.iter, 0, (0, 0)).environmental)
        outer, earlier = self._sequel, len(self._exits)
        self._sequel = outer or any(map(_has_effect, loop.body))
        self.block(loop.body, (*guards, guard))
        self._exits[earlier:] = [way_out for way_out in self._exits[earlier:] if way_out.name != "loop"]
        self._sequel = outer
        self.block(loop.orelse, (*guards, Guard("retry", loop.lineno)))

    def _is_log(self, items: ast.expr) -> bool:
        return any(not isinstance(part, ast.Call) and _LOGS.search(last_name(part)) for part in walk(items))

    def _try(self, statement: ast.Try | ast.TryStar, guards: Guards) -> None:
        self._function.catchers += catchers_of_try(statement, self._scope, self._names)
        whole = lines_of([statement])
        optional = any(types_in(part.type) & {"ImportError", "ModuleNotFoundError"} for part in statement.handlers)
        handled = (statement.handlers[0].lineno, whole[1]) if statement.handlers else (0, 0)
        inside = (*guards, Guard("exit", statement.body[0].lineno, handled, optional)) if statement.handlers else guards
        outer, self._tolerant = self._tolerant, self._tolerant or bool(statement.handlers)
        self.block(statement.body, inside)
        self._tolerant = outer
        self.block(statement.orelse, inside)
        for handler in statement.handlers:
            self.block(handler.body, (*guards, Guard("handler", statement.body[0].lineno, whole, optional)))
        self.block(statement.finalbody, guards)

    def _with(self, statement: ast.With | ast.AsyncWith, guards: Guards) -> None:
        outer = self._tolerant, self._expecting
        for item in statement.items:
            manager = item.context_expr
            if catcher := catcher_of_with(manager, statement, self._scope, self._names):
                self._function.catchers.append(catcher)
            kind = kind_of_call(manager) if isinstance(manager, ast.Call) else ""
            self._tolerant |= not self._is_plain(manager)
            self._expecting |= kind in ("raises", "warns") or last_name(manager) == "catch_warnings"
            if kind == "raises":
                guards = (*guards, Guard("expects", statement.lineno))
            elif not isinstance(manager, ast.Call) or last_name(manager) in self._names.stores:
                # A parameter that is `raises(...)` in some cases.
                guards = (*guards, Guard("retry", statement.lineno))
        self.block(statement.body, guards)
        self._tolerant, self._expecting = outer

    def _is_plain(self, manager: ast.expr) -> bool:
        """Whether a context manager surely waits for no exception or warning."""
        owner = dotted(manager.func).rpartition(".")[0] if isinstance(manager, ast.Call) else ""
        if owner != "self" and owner in self._names.stores:
            return not _EXPECTANT.search(last_name(manager))
        return last_name(manager) in ("patch", "object", "open", "subTest", "test")

    def _inner_function(self, inner: FunctionNode, guards: Guards) -> None:
        is_method = any(isinstance(node, ast.ClassDef) and inner in node.body for node in self._names.inner.values())
        unused = not is_method and not inner.decorator_list and inner.name not in self._function.mentions
        self._function.scopes.append(Scope(inner.name, lines_of([inner]), unused))
        saved = self._scope, self._exits, self._sequel, self._tolerant
        self._scope, self._exits, self._sequel, self._tolerant = inner.lineno, [], False, True
        first_line = inner.decorator_list[0].lineno if inner.decorator_list else inner.lineno
        self.block(inner.body, (*guards, Guard("callback", first_line, name=inner.name)))
        self._scope, self._exits, self._sequel, self._tolerant = saved

    def _expression(self, node: ast.AST, statement: ast.stmt, guards: Guards) -> None:
        if type(node) is ast.Call:
            self._call(node, statement, guards)
        elif isinstance(node, (ast.Lambda, ast.keyword)) and arms_tripwire(node):
            self._check("fail", node, guards).form = "tripwire"  # type: ignore[arg-type]
            return
        elif kind := _GUARDING.get(type(node)):
            guards = (*guards, Guard(kind, statement.lineno))
        for child in children(node):
            if type(child) is not ast.Name and type(child) is not ast.Constant:
                self._expression(child, statement, guards)

    def _call(self, node: ast.Call, statement: ast.stmt, guards: Guards) -> None:
        call = Call(last_name(node), "", node.lineno, end_of(node.func), end_of(node))
        if isinstance(node.func, ast.Attribute):
            call.owner = dotted(node.func.value) or "?"
            maker = self._names.origin(node.func)
            call.made_by = end_of(maker) if isinstance(maker, ast.Call) else None
        if isinstance(statement, ast.Expr):
            call.stands_alone = node in (statement.value, getattr(statement.value, "value", None))
            call.discarded = statement.value is node and not self._expecting
            call.twins = len(node.args) > 1 and dotted(node.args[0]) == (dotted(node.args[1]) or "?")
            call.guards = guards
        if self._expecting:
            call.keywords = tuple(keyword.arg for keyword in node.keywords if keyword.arg)
        self._function.calls.append(call)
        if call.name == "sleep" and _is_pause(node) and not any(guard.kind != "exit" for guard in guards):
            self._function.sleeps.append(node.lineno)
        if kind := kind_of_call(node):
            check = self._check(kind, node, guards)
            if kind == "raises":
                self._expectation(check, node, statement)
            elif kind == "fail":
                check.form = "tripwire"
            elif call.owner.startswith("snapshot") or "snapshot" in call.name.lower():
                check.form = "snapshot"
            elif claim := claim_of(node):
                self._claim(check, claim, message_of(node))

    def _check(self, kind: str, node: ast.stmt | ast.expr, guards: Guards) -> Check:
        check = Check(kind, node.lineno, node.col_offset, end_of(node)[0], guards=guards, has_sequel=self._sequel)
        call = node.value if isinstance(node, ast.Expr | ast.Return | ast.keyword) else node
        check.thrown_by_runner = isinstance(call, ast.Call | ast.Lambda) and not (
            last_name(call).startswith("assert") or dotted(getattr(call, "func", call)).startswith("self.")
        )
        self._function.checks.append(check)
        return check

    def _claim(self, check: Check, claim: ast.expr, message: ast.expr | None) -> None:
        describe_claim(check, claim, message, self._names)
        if check.over_items and self._is_log(claim):
            check.negative = True
        # `if a != b: assert a == b` runs only to report a failure.
        conditions = [guard.operands for guard in check.guards if guard.operands]
        if conditions and _operand_texts(claim) in conditions and not isinstance(claim, ast.Name | ast.Attribute):
            check.form = "tripwire"

    def _expectation(self, check: Check, call: ast.Call, statement: ast.stmt) -> None:
        check.form = "expects"
        items = statement.items if isinstance(statement, ast.With | ast.AsyncWith) else []
        item = next((item for item in items if item.context_expr is call), None)
        check.expected = frozenset(types_in(call.args[0]) if call.args else ())
        any_type = not check.expected.isdisjoint({"Exception", "BaseException"})
        narrowed = (bool(call.keywords) and len(call.args) == 1) or not last_name(call).lower().endswith("raises")
        caught = dotted(item.optional_vars) if item and item.optional_vars else ""
        inspected = any(node.id == caught and node.lineno > statement.lineno for node in self._names.every(ast.Name))
        check.broad = any_type and not narrowed and not inspected and (bool(item) or isinstance(statement, ast.Expr))
        if item and isinstance(statement, ast.With | ast.AsyncWith):
            steps = [step for step in statement.body if not is_remark(step) and not is_tripwire(step)]
            check.steps = tuple(lines_of([step]) for step in steps)
            last = statement.body[-1]
            if isinstance(last, ast.Raise) and last_name(last.exc) in BUILTINS and steps[1:] and item is items[-1]:
                check.raises_itself = last.lineno
            match steps:
                case [ast.For(target=ast.Name(id=name), body=[ast.Expr(ast.Call() as tried)]) as loop]:
                    if getattr(self._names.resolve(loop.iter), "elts", [])[1:] and name in map(dotted, tried.args):
                        check.tries_each = tried.lineno

    def _lapse(self, statement: ast.Expr | ast.Return) -> LapseKind | None:
        value = statement.value
        if isinstance(statement, ast.Return):
            return "returned" if self._scope == self._function.line and value and _asks(value) else None
        if isinstance(value, ast.Attribute) and _MOCK_QUESTIONS.match(value.attr) and not self._tolerant:
            return "uncalled"
        if isinstance(value, ast.Call) and len(value.args) == 1:
            name = dotted(value.func)
            if name in ("pytest.raises", "pytest.warns", "self.assertRaises", "self.assertWarns"):
                return "unentered"
        return "comparison" if value and not self._tolerant and _asks(value) else None


def _asks(value: ast.expr) -> bool:
    """Whether an expression exists only to give a yes or a no."""
    match value:
        case ast.Tuple(elts=[first, ast.Constant(value=str()) | ast.JoinedStr()] | [first]):
            return _asks(first)
        case ast.BoolOp(values=values):
            return all(map(_asks, values))
        case ast.UnaryOp(op=ast.Not()):
            return True
        case ast.ListComp(elt=ast.Compare() as item):
            return _asks(item)
        case ast.Compare(left=left):
            # `expect(x) == 1` asserts through its operator.
            calls = (part for part in walk(left) if isinstance(part, ast.Call | ast.Attribute))
            return not any(_FLUENT.fullmatch(last_name(part).removesuffix("_that")) for part in calls) and not (
                _FLUENT.fullmatch(last_name(root_of(left)))
            )
        case ast.Call(func=ast.Name(id="all" | "any"), args=[ast.GeneratorExp(elt=item)]):
            return _asks(item)
    return isinstance(value, ast.Call) and last_name(value) in _PREDICATES


def _has_effect(statement: ast.stmt) -> bool:
    if isinstance(statement, (ast.Assert, *FUNCTIONS)) or is_remark(statement):
        return False
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return not kind_of_call(statement.value)
    return True


def _calls_out(parts: list[ast.AST]) -> bool:
    """Whether a condition runs code that may be the subject's."""
    calls = (part for part in parts if isinstance(part, ast.Call) and dotted(part.func) not in BUILTINS)
    return any(
        call.args or call.keywords or last_name(call)[:1].isupper() or isinstance(call.func, ast.Attribute)
        for call in calls
    )


def _operand_texts(claim: ast.expr) -> frozenset[str]:
    return frozenset(map(ast.unparse, operands_of(claim))) - {"[]", "{}", "''"}


def _is_pause(call: ast.Call) -> bool:
    """`sleep(0)` only lets other tasks run."""
    owner = dotted(call.func).rpartition(".")[0]
    is_zero = bool(call.args) and isinstance(call.args[0], ast.Constant) and not call.args[0].value
    return owner in ("", "time", "asyncio") and not is_zero
