"""What a check looks like in Python source. The taps and the static facts share these definitions."""

import ast
import functools
import re

_MOCK_CHECK = re.compile(r"assert_(?:called|awaited|not_called|not_awaited|any_call|any_await|has_calls|has_awaits)")
_RAISES = re.compile(r"(?:assert_?)?raises(?:_?(?:regexp?|message|group))?$", re.IGNORECASE)
_WARNS = re.compile(r"(?:assert_?)?warns(?:_?(?:regex|message))?$|deprecated_call$|assert(?:No)?Logs$", re.IGNORECASE)
_FAILURES = frozenset({"AssertionError", "failureException", "Failed"})
_COMPARISONS: dict[str, type[ast.cmpop]] = {
    **dict.fromkeys(
        (f"assert{kind}Equal" for kind in ("", "Almost", "Count", "Dict", "List", "MultiLine", "Sequence", "Set")),
        ast.Eq,
    ),
    **dict.fromkeys(("assertTupleEqual", "assert_array_equal", "assert_allclose", "assert_frame_equal"), ast.Eq),
    "assertNotEqual": ast.NotEq,
    "assertIs": ast.Is,
    "assertIsNot": ast.IsNot,
    "assertIn": ast.In,
    "assertNotIn": ast.NotIn,
    "assertGreater": ast.Gt,
    "assertGreaterEqual": ast.GtE,
    "assertLess": ast.Lt,
    "assertLessEqual": ast.LtE,
}
MOCK_TALLIES = frozenset({"called", "call_count", "call_args", "call_args_list"})
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def last_name(node: ast.AST | None) -> str:
    """`c` for `a.b.c` and for `a.b.c()`."""
    if isinstance(node, ast.Call):
        node = node.func
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


@functools.cache
def kind_by_name(name: str) -> str:
    """The kind of check that a function of this name makes, or nothing."""
    if _RAISES.match(name):
        return "raises"
    if _WARNS.match(name):
        return "warns"
    if not name.lstrip("_").startswith("assert"):
        return ""
    return "mock" if _MOCK_CHECK.match(name) else "unittest" if name[6:7].isupper() else "helper"


def kind_of_call(call: ast.Call) -> str:
    name = last_name(call)
    if name == "fail":
        # `job.fail()` is more likely the product's.
        owner = last_name(call.func.value) if isinstance(call.func, ast.Attribute) else "pytest"
        return "fail" if owner in ("pytest", "self", "test", "case", "testcase", "test_case") else ""
    if name.startswith(("to_", "not_to_")) and isinstance(call.func, ast.Attribute):
        # Playwright's `expect(locator).to_be_visible()`.
        return "helper" if isinstance(call.func.value, ast.Call) and last_name(call.func.value) == "expect" else ""
    return kind_by_name(name)


def is_tripwire(node: ast.AST) -> bool:
    """Whether running this always fails the test, so that its check is that it does not run."""
    match node:
        case ast.Raise(exc=error):
            return last_name(error) in _FAILURES
        case ast.Assert(test=ast.Constant(value=value)):
            return not value
        case ast.Assert(test=ast.UnaryOp(op=ast.Not(), operand=ast.Constant(value=value))):
            return bool(value)
        case ast.Expr(value=value) | ast.Return(value=ast.Call() as value):
            return is_tripwire(value)
        case ast.Call(args=[ast.Constant(value=value), *_]) if last_name(node) in ("assertTrue", "assertFalse"):
            return bool(value) == (last_name(node) == "assertFalse")
        case ast.Call():
            return kind_of_call(node) == "fail"
    return False


def arms_tripwire(node: ast.AST) -> bool:
    """Whether this hands over something that fails the test when it is called."""
    match node:
        case ast.Lambda(body=body):
            return is_tripwire(body)
        case ast.keyword(arg="side_effect", value=value) | ast.Assign([ast.Attribute(attr="side_effect")], value):
            return last_name(value) in _FAILURES or last_name(value) == "fail"
    return False


def claim_of(check: ast.Assert | ast.Call) -> ast.expr | None:
    """What a check says is true, as one expression over the check's own operands."""
    if isinstance(check, ast.Assert):
        return check.test
    claim = _claim_of_call(last_name(check), check.args)
    return claim if claim is None or claim in check.args else ast.copy_location(claim, check)


def _claim_of_call(name: str, values: list[ast.expr]) -> ast.expr | None:
    if not values or any(isinstance(value, ast.Starred) for value in values):
        return None
    if name in _COMPARISONS and len(values) > 1:
        return ast.Compare(values[0], [_COMPARISONS[name]()], [values[1]])
    if name in ("assertIsNone", "assertIsNotNone"):
        return ast.Compare(values[0], [ast.Is() if name == "assertIsNone" else ast.IsNot()], [ast.Constant(None)])
    if name == "assertIsInstance":
        return ast.Call(ast.Name("isinstance", ast.Load()), values[:2], [])
    if name == "assertFalse":
        return ast.UnaryOp(ast.Not(), values[0])
    return values[0] if name == "assertTrue" else None


def message_of(check: ast.Assert | ast.Call) -> ast.expr | None:
    """The failure message of a check of one value's truth."""
    if isinstance(check, ast.Assert):
        return check.msg
    return check.args[1] if last_name(check) == "assertTrue" and check.args[1:] else None


def telling_part(claim: ast.expr | None) -> tuple[ast.AST, str] | None:
    """Of a claim that holds by default: the node and field without whose items, or evaluation, it checks nothing."""
    match claim:
        case ast.Call(func=ast.Name(id="all"), args=[ast.GeneratorExp() | ast.ListComp() as items]):
            return items, "elt"
        case ast.Call(func=ast.Name(id="all"), args=[ast.Call(func=ast.Name(id="map"), args=[_, _]) as items]):
            return items, "args"
        case ast.Call(func=ast.Name(id="all"), args=[ast.Name() | ast.Attribute() | ast.Call()]):
            return claim, "args"
        case ast.IfExp(orelse=ast.Constant(value=True)):
            return claim, "body"
    return None
