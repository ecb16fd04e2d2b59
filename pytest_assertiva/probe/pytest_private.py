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


def rewrite_asserts(tree: ast.Module, source: bytes, filename: str, config: pytest.Config) -> None:
    rewrite.AssertionRewriter(filename, config, source).run(tree)
