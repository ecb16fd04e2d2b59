"""Puts taps on the checks and calls in a file.

A tap is a method call on a constant of the compiled code (see `tally.FileTaps`). Those inside an expression return
their argument, so nothing is evaluated twice or in another order, and no frame stands between a test and its subject.
"""

import ast
import builtins
import re
from typing import Any, TypeVar

from pytest_assertiva.probe.project import Role
from pytest_assertiva.probe.tap_shapes import (
    FUNCTIONS,
    MOCK_TALLIES,
    arms_tripwire,
    claim_of,
    is_tripwire,
    kind_of_call,
    last_name,
    message_of,
    telling_part,
)

PLACEHOLDER = "<assertiva taps>"

# Kind of check (or nothing), name called, line, column, end line, end column, and a check's words: the keywords
# that it passes on to a function, or its failure message.
Site = tuple[str, str, int, int, int, int, tuple[str, ...]]

_Node = TypeVar("_Node", bound=ast.AST)
_BUILTINS = frozenset(vars(builtins))
_CHECKER_NAME = re.compile(r"_*(?:test|assert|check|expect|verify|ensure|must|should)", re.IGNORECASE)
_BLOCKS = ("body", "orelse", "finalbody")
_PARTS = ("handlers", "cases")


def add_taps(tree: ast.Module, role: Role) -> list[Site]:
    tapper = _Tapper(role)
    tapper.definitions(tree)
    return tapper.sites


def _is_helper(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Whether a function outside the tests exists to check things, unlike one that guards its own work."""
    last = function.body[-1]
    if isinstance(last, ast.Return) and last_name(last.value) == "self" and len(function.body) > 1:
        last = function.body[-2]
    while isinstance(last, ast.For | ast.If | ast.With):
        last = last.body[-1]
    if function.name.lstrip("_").startswith(("assert", "test_")):
        return True
    if not (isinstance(last, ast.Assert) or is_tripwire(last)):
        return False
    return not any(isinstance(getattr(node, "ctx", None), ast.Store) for node in _members(function))


def _members(function: ast.AST) -> list[ast.AST]:
    return [node for node in ast.walk(function) if isinstance(node, ast.Attribute | ast.Subscript)]


class _Tapper:
    def __init__(self, role: Role) -> None:
        self.sites: list[Site] = []
        self._role = role
        self._any_raise_checks = False
        self._has_walrus = False

    def definitions(self, node: ast.AST) -> None:
        """Tap the functions in a module or class. What runs at import belongs to no test."""
        for field in (*_BLOCKS, *_PARTS):
            for child in getattr(node, field, ()):
                if not isinstance(child, FUNCTIONS):
                    self.definitions(child)
                elif self._role == "test" or _is_helper(child):
                    # In a fake's method, `raise` is behaviour. In a test or its helper, it is a verdict.
                    self._any_raise_checks = isinstance(node, ast.Module) or bool(_CHECKER_NAME.match(child.name))
                    self._has_walrus = False
                    child.body = self._block(child.body, [])

    def _block(self, block: list[ast.stmt], tripwires: list[ast.AST]) -> list[ast.stmt]:
        """Tripwires that stand directly in the block are handed to the statement that decides whether it runs."""
        tapped: list[ast.stmt] = []
        for statement in block:
            if is_tripwire(statement) or (
                self._any_raise_checks and isinstance(statement, ast.Raise) and statement.exc
            ):
                tripwires.append(statement)
                tapped.append(statement)
                continue
            armed: list[ast.AST] = []
            replacement = self._statement(statement, armed)
            tapped += [self._tap_statement("enter", self._site("fail", wire), statement) for wire in armed]
            tapped += replacement
        return tapped

    def _statement(self, statement: ast.stmt, armed: list[ast.AST]) -> list[ast.stmt]:
        if isinstance(statement, ast.Assert):
            index = self._site("assert", statement)
            self._expressions(statement, armed)
            self._tap_operands(statement, index)
            return [self._tap_statement("enter", index, statement), self._watched([statement], "failed", index)]
        if arms_tripwire(statement):
            armed.append(statement)
        self._expressions(statement, armed)
        outer = self._any_raise_checks
        self._any_raise_checks = outer and not isinstance(statement, (*FUNCTIONS, ast.ClassDef))
        for owner in (statement, *(part for field in _PARTS for part in getattr(statement, field, ()))):
            for field in _BLOCKS:
                if block := getattr(owner, field, None):
                    setattr(owner, field, self._block(block, armed))
        self._any_raise_checks = outer
        if isinstance(statement, ast.With | ast.AsyncWith):
            for item in statement.items:
                site = getattr(item.context_expr, "site", None)
                if site is not None and self.sites[site][0] == "raises":
                    statement.body = [self._watched(statement.body, "raised", site, at=statement)]
        elif isinstance(statement, ast.Expr):
            site = getattr(statement.value, "site", None)
            if site is not None and self.sites[site][0]:
                return [self._watched([statement], "failed", site)]
        return [statement]

    def _expressions(self, node: ast.AST, armed: list[ast.AST], in_lambda: bool = False) -> None:
        for field, value in ast.iter_fields(node):
            if field in ("annotation", "returns", "type_params", *_PARTS):
                continue
            for child in value if type(value) is list else (value,):
                if isinstance(child, ast.AST) and not isinstance(child, ast.stmt | ast.Constant | ast.Name):
                    if arms_tripwire(child):
                        armed.append(child)
                        continue
                    self._has_walrus |= isinstance(child, ast.NamedExpr)
                    self._expressions(child, armed, in_lambda or isinstance(child, ast.Lambda))
                    if isinstance(child, ast.Call):
                        self._tap_call(child, in_lambda)

    def _tap_call(self, call: ast.Call, in_lambda: bool) -> None:
        kind, callee = kind_of_call(call), call.func
        # Libraries match a lambda's bytecode with its source, to show it.
        if (in_lambda and not kind) or (isinstance(callee, ast.Name) and callee.id in _BUILTINS):
            return
        index = call.site = self._site(kind, call)  # type: ignore[attr-defined]
        if kind:
            self._tap_operands(call, index)
        call.func = self._tap("call", index, callee)
        if isinstance(callee, ast.Attribute) and callee.end_lineno and callee.end_lineno != call.lineno:
            # In a chain over several lines, Python reports a method call at the method's name.
            call.lineno, call.col_offset = callee.end_lineno, max(0, (callee.end_col_offset or 0) - len(callee.attr))

    def _tap_operands(self, check: ast.Assert | ast.Call, index: int) -> None:
        # pytest treats names that a walrus binds, and nested conditions, in ways that a tap would disturb.
        if self._has_walrus:
            return
        claim = claim_of(check)
        taps: dict[ast.AST, str] = {}
        if part := telling_part(claim):
            value = getattr(*part)
            if not isinstance(value, list):
                setattr(*part, self._tap("item", index, value))
            elif not isinstance(value[-1], ast.Starred):
                value[-1] = self._tap("items", index, value[-1])
        elif isinstance(claim, ast.BoolOp) and isinstance(claim.op, ast.And):
            claim.values = [self._tap("part", index, v) if isinstance(v, ast.Attribute) else v for v in claim.values]
        elif isinstance(check, ast.Call) and _calls_for_exception(check):
            taps = {check.args[1]: "subject"}
        elif isinstance(claim, ast.Compare) and len(claim.ops) == 1:
            left, right = claim.left, claim.comparators[0]
            if isinstance(claim.ops[0], ast.NotEq | ast.IsNot):
                taps = {left: "truth"}
            elif isinstance(claim.ops[0], ast.Eq | ast.LtE | ast.GtE) and _is_lookup(left) and _is_lookup(right):
                taps = {left: "left", right: "right"}
            if isinstance(left, ast.Attribute) and left.attr in MOCK_TALLIES:
                left.value = self._tap("owner", index, left.value)
        elif claim:
            taps = {claim: "truth"}
            if isinstance(claim, ast.Attribute) and (claim.attr in MOCK_TALLIES or isinstance(claim.value, ast.Name)):
                claim.value = self._tap("owner", index, claim.value)

        def tapped(value: ast.expr) -> ast.expr:
            return self._tap(taps[value], index, value) if value in taps and _is_lookup(value) else value

        if isinstance(check, ast.Call):
            check.args = [tapped(value) for value in check.args]
        elif isinstance(claim, ast.Compare):
            claim.left, claim.comparators = tapped(claim.left), [tapped(value) for value in claim.comparators]
        else:
            check.test = tapped(check.test)

    def _site(self, kind: str, node: Any) -> int:
        name = last_name(node) if isinstance(node, ast.Call) else ""
        words = _words_of(node) if kind and isinstance(node, ast.Assert | ast.Call) else ()
        self.sites.append((kind, name, node.lineno, node.col_offset, node.end_lineno, node.end_col_offset, words))
        return len(self.sites) - 1

    def _tap(self, method: str, index: int, value: ast.expr) -> ast.expr:
        call = _call(method, index, _place(value))
        call.args.append(value)
        call.passes_through = True  # type: ignore[attr-defined]
        return call

    def _tap_statement(self, method: str, index: int, at: ast.stmt) -> ast.stmt:
        place = _line_of(at)
        return _generated(ast.Expr(_call(method, index, place), **place))

    def _watched(self, body: list[ast.stmt], method: str, index: int, at: ast.stmt | None = None) -> ast.stmt:
        at = at or body[0]
        report = [self._tap_statement(method, index, at), _generated(ast.Raise(**_line_of(at)))]
        handler = _generated(ast.ExceptHandler(None, None, report, **_line_of(at)))
        return _generated(ast.Try(body, [handler], [], [], **_line_of(body[0])))


def _calls_for_exception(call: ast.Call) -> bool:
    """`raises(Error, function, ...)`"""
    return last_name(call) in ("raises", "assertRaises") and len(call.args) > 1


def _words_of(check: ast.Assert | ast.Call) -> tuple[str, ...]:
    if isinstance(check, ast.Call) and _calls_for_exception(check):
        return tuple(keyword.arg for keyword in check.keywords if keyword.arg)
    message = message_of(check)
    return (message.value,) if isinstance(message, ast.Constant) and type(message.value) is str else ()


def _is_lookup(value: ast.expr) -> bool:
    return isinstance(value, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.Await)


def _call(method: str, index: int, place: dict[str, Any]) -> ast.Call:
    tap = ast.Attribute(ast.Constant(PLACEHOLDER, **place), method, ast.Load(), **_line_only(place["lineno"]))
    return ast.Call(tap, [ast.Constant(index, **place)], [], **place)


def _place(node: ast.expr) -> dict[str, Any]:
    return {name: getattr(node, name) for name in ("lineno", "col_offset", "end_lineno", "end_col_offset")}


def _line_of(statement: ast.stmt) -> dict[str, Any]:
    decorators = getattr(statement, "decorator_list", None)
    return _line_only((decorators[0] if decorators else statement).lineno)


def _line_only(line: int) -> dict[str, Any]:
    return {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}


def _generated(node: _Node) -> _Node:
    node.generated = True  # type: ignore[attr-defined]
    return node
