"""The one way to parse a project's Python without running it."""

import ast
import warnings

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Interpolated = ast.JoinedStr | ast.TemplateStr


def parse(source: str | bytes, path: str = "<unknown>") -> ast.Module:
    """The code's warnings are neither shown nor, under `-W error`, taken for a syntax error."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source, path)
        except RecursionError, MemoryError:  # The second is the parser's own limit on nesting.
            raise SyntaxError("it is nested too deeply") from None


def parse_if_valid(source: str | bytes) -> ast.Module | None:
    try:
        return parse(source)
    except SyntaxError, ValueError:
        return None


def first_line(node: ast.stmt) -> int:
    """With its decorators."""
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def dotted(node: ast.AST | None) -> str:
    """`a.b.c`, or nothing if the expression is not such a path."""
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value)
        return f"{owner}.{node.attr}" if owner else ""
    return node.id if isinstance(node, ast.Name) else ""
