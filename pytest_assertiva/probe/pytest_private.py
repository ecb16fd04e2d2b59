"""Every use of pytest's private API."""

import ast
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

import pytest
from _pytest.assertion import rewrite


def supply_test_code(patches: pytest.MonkeyPatch, supplier: Callable[[str], CodeType | None]) -> None:
    """Let `supplier` stand in for pytest's bytecode cache, so that pytest neither compiles nor stores that file."""
    read_cached = rewrite._read_pyc

    def read(source: Path, *arguments: Any, **options: Any) -> CodeType | None:
        return supplier(str(source)) or read_cached(source, *arguments, **options)

    patches.setattr(rewrite, "_read_pyc", read)


class _Rewriter(rewrite.AssertionRewriter):  # type: ignore[misc, unused-ignore]
    def visit_Call(self, call: ast.Call) -> tuple[ast.Name, str]:
        """A tap is left out of the explanation of a failure."""
        if not getattr(call, "passes_through", False):
            return super().visit_Call(call)
        value, explanation = self.visit(call.args[-1])
        self.statements.append(ast.Expr(ast.Call(call.func, [*call.args[:-1], value], [])))
        return value, explanation


def rewrite_asserts(tree: ast.Module, source: bytes, filename: str, config: pytest.Config) -> None:
    _Rewriter(filename, config, source).run(tree)


def skip_tracebacks(node: Any) -> None:
    """Describe a node's failure by its exception alone. Rendering a traceback takes longer than most tests."""
    node.repr_failure = node._repr_failure_py = _exception_only


def _exception_only(error: pytest.ExceptionInfo[BaseException], style: object = None) -> str:
    return error.exconly()
