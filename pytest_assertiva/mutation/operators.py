"""The edits that can be made to one node of a Python file.

Every edit keeps the number of lines, so that code which is already loaded still matches the file on disk.
"""

import ast
import re
from collections.abc import Iterator

from pytest_assertiva.mutation.text import Edit, SourceText
from pytest_assertiva.source.python_syntax import FunctionNode, Interpolated

Proposal = tuple[str, Edit]

_BOUNDARY: dict[type[ast.AST], str] = {ast.Lt: "<=", ast.LtE: "<", ast.Gt: ">=", ast.GtE: ">"}
_NEGATION: dict[type[ast.AST], str] = {
    ast.Lt: ">=",
    ast.LtE: ">",
    ast.Gt: "<=",
    ast.GtE: "<",
    ast.Eq: "!=",
    ast.NotEq: "==",
    ast.Is: "is not",
    ast.IsNot: "is",
    ast.In: "not in",
    ast.NotIn: "in",
}
_ARITHMETIC: dict[type[ast.AST], str] = {
    ast.Add: "-",
    ast.Sub: "+",
    ast.Mult: "/",
    ast.Div: "*",
    ast.FloorDiv: "/",
    ast.Mod: "//",
    ast.Pow: "*",
    ast.LShift: ">>",
    ast.RShift: "<<",
    ast.BitAnd: "|",
    ast.BitOr: "&",
    ast.BitXor: "&",
}
# Between two operands there is nothing but brackets, comments, white space and the operator.
_OPERATOR = re.compile(r"(?:[\s)\\]|#[^\r\n]*+)*+(is\s+not\b|not\s+in\b|[a-z]+|[-+*/%<>=!&|^@]+)")
_AFTER_KEYWORD = re.compile(r"(?:\s|#[^\r\n]*+)*+,[ \t]*")
_OPENING_QUOTE = re.compile(r"""[A-Za-z]*(?:"{3}|'{3}|"|')""")
# A wrong argument to these is an error on every call, which says nothing of the tests.
_STRICT_BUILTINS = frozenset({"isinstance", "issubclass", "len", "super", "type", "hasattr", "range", "iter", "next"})


def propose(node: ast.AST, source: SourceText) -> Iterator[Proposal]:
    """Edits to the node itself, not to its children."""
    match node:
        case ast.Compare():
            for left, operator in zip([node.left, *node.comparators], node.ops, strict=False):
                for name, swaps in (("boundary", _BOUNDARY), ("negation", _NEGATION)):
                    if type(operator) in swaps:
                        yield from _operator_after(left, source, name, swaps[type(operator)])
        case ast.BinOp() if type(node.op) in _ARITHMETIC and not _formats_text(node):
            yield from _operator_after(node.left, source, "arithmetic", _ARITHMETIC[type(node.op)])
        case ast.BoolOp():
            for left in node.values[:-1]:
                yield from _operator_after(left, source, "boolean", "or" if isinstance(node.op, ast.And) else "and")
        case ast.UnaryOp(op=ast.Not()):
            start = source.span(node)[0]
            yield "negation", Edit(start, start + len("not ") - (source.text[start + 3] != " "), "")
        case ast.UnaryOp(op=ast.USub() | ast.Invert()):
            start = source.span(node)[0]
            yield "arithmetic", Edit(start, start + 1, "+")
        case ast.Constant() | ast.JoinedStr() | ast.TemplateStr() | ast.MatchSingleton():
            yield from _literal(node, source)
        case ast.Call():
            yield from _arguments(node, source)
        case ast.If(test=test) | ast.IfExp(test=test) | ast.match_case(guard=ast.expr() as test):
            yield from _condition(test, source, ("True", "False"))
        case ast.While(test=test):
            yield from _condition(test, source, ("False",))
        case ast.comprehension():
            for test in node.ifs:
                yield from _condition(test, source, ("True",))
        case ast.Return(value=ast.expr() as value) | ast.Lambda(body=value):
            yield from _nothing_for(value, source, "return")
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            yield from _body(node, source)
        case ast.stmt():
            yield from _statement(node, source)


def without_decorator(decorator: ast.expr, source: SourceText) -> Proposal:
    start, end = source.span(decorator)
    start = source.text.rindex("@", 0, start)
    return "decorator", Edit(start, end, source.line_ends(start, end))


def without_call(call: ast.Call, source: SourceText) -> Iterator[Proposal]:
    """What the call is given stands for what it returns."""
    receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    start, end = source.span(call)
    for given in (*receiver, *call.args):
        first, last = source.span(given)
        if not isinstance(given, ast.Starred) and not _binds_or_suspends(call):
            line_ends = source.line_ends(start, first) + source.line_ends(last, end)
            yield "call", Edit(start, end, f"({source.text[first:last]}{line_ends})")


def is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _operator_after(left: ast.expr, source: SourceText, name: str, replacement: str) -> Iterator[Proposal]:
    if found := _OPERATOR.match(source.text, source.span(left)[1]):
        yield name, Edit(*found.span(1), replacement + source.line_ends(*found.span(1)))


def _formats_text(node: ast.BinOp) -> bool:
    return isinstance(node.op, ast.Mod) and isinstance(node.left, ast.Constant) and isinstance(node.left.value, str)


def _literal(node: ast.Constant | Interpolated | ast.MatchSingleton, source: SourceText) -> Iterator[Proposal]:
    start, end = source.span(node)
    value = "" if isinstance(node, Interpolated) else node.value
    if isinstance(value, bool):
        yield "boolean", Edit(start, end, str(not value))
    elif isinstance(value, int | float):
        # `1.real` is not a number followed by an attribute.
        yield "constant", Edit(start, end, ("({})" if source.text[end : end + 1] == "." else "{}").format(value + 1))
    elif isinstance(value, str | bytes) and (quote := _OPENING_QUOTE.match(source.text, start, end)):
        yield "string", Edit(start, end, f"{quote[0]}XX{source.text[quote.end() : end]}")


def _arguments(call: ast.Call, source: SourceText) -> Iterator[Proposal]:
    if isinstance(call.func, ast.Name) and call.func.id in _STRICT_BUILTINS:
        return
    for argument in call.args:
        if not isinstance(argument, ast.Starred | ast.GeneratorExp):
            yield from _nothing_for(argument, source, "argument")
    for keyword in call.keywords:
        if not _binds_or_suspends(keyword):
            start, end = source.span(keyword)
            if comma := _AFTER_KEYWORD.match(source.text, end):
                end = comma.end()
            yield "argument", Edit(start, end, source.line_ends(start, end))


def _condition(test: ast.expr, source: SourceText, values: tuple[str, ...]) -> Iterator[Proposal]:
    if not isinstance(test, ast.Constant) and not _binds_or_suspends(test):
        for value in values:
            yield "condition", _expression(test, source, value)


def _nothing_for(value: ast.expr, source: SourceText, name: str) -> Iterator[Proposal]:
    # A literal has an edit of its own.
    if not isinstance(value, ast.Constant | Interpolated) and not _binds_or_suspends(value):
        yield name, _expression(value, source, "None")


def _expression(node: ast.expr, source: SourceText, replacement: str) -> Edit:
    start, end = source.span(node)
    line_ends = source.line_ends(start, end)
    touches_a_word = source.text[start - 1].isalnum() or source.text[end : end + 1].isalnum()
    return Edit(start, end, f"({replacement}{line_ends})" if line_ends or touches_a_word else replacement)


def _statement(node: ast.stmt, source: SourceText) -> Iterator[Proposal]:
    start, end = source.span(node)
    removal = ("statement", Edit(start, end, "pass" + source.line_ends(start, end)))
    match node:
        case ast.AugAssign() if type(node.op) in _ARITHMETIC:
            yield from _operator_after(node.target, source, "arithmetic", f"{_ARITHMETIC[type(node.op)]}=")
            if not _binds_or_suspends(node):
                yield removal
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]) if not _binds_or_suspends(node):
            yield removal
        # Removing it would turn a local name into a global one.
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            yield from _nothing_for(value, source, "statement")
        case ast.Expr(value=ast.Yield(value=ast.expr() as value)):
            yield from _nothing_for(value, source, "return")
        case ast.Expr(value=ast.YieldFrom(value=value)):
            yield "statement", _expression(value, source, "()")
        case ast.Expr(value=ast.Call() | ast.Await()) | ast.Raise() | ast.Break() | ast.Continue():
            if not _binds_or_suspends(node):
                yield removal
        case ast.Return() | ast.Delete(targets=[ast.Attribute() | ast.Subscript()]):
            yield removal


def _body(function: FunctionNode, source: SourceText) -> Iterator[Proposal]:
    statements = [statement for statement in function.body if not is_docstring(statement)]
    if not statements or getattr(statements[0], "decorator_list", None):
        return
    start, end = source.span(statements[0])[0], source.span(statements[-1])[1]
    replacement = "return None"
    if _is_generator(function):
        replacement = "return; yield"
    yield "body", Edit(start, end, replacement + source.line_ends(start, end))


def _is_generator(function: FunctionNode) -> bool:
    pending: list[ast.AST] = list(function.body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(node, FunctionNode | ast.Lambda | ast.ClassDef):
            pending += ast.iter_child_nodes(node)
    return False


def _binds_or_suspends(node: ast.AST) -> bool:
    """Whether removing it would change how its function is compiled, also where it never runs."""
    return any(isinstance(part, ast.Yield | ast.YieldFrom | ast.NamedExpr) for part in ast.walk(node))
