"""Lets a Python test file load on code that lacks some of the names it imports.

Otherwise one missing name would fail every test in the file, and hide what the others have to say.
"""

import ast
import copy
from collections import Counter
from collections.abc import Iterable, Iterator

from pytest_assertiva.mutation.text import Edit, SourceText
from pytest_assertiva.source.python_syntax import parse_if_valid

Import = ast.Import | ast.ImportFrom


def imports_by_name(files: Iterable[bytes]) -> dict[str, str]:
    """How each name is imported, if these files agree on that."""
    ways = {way for data in files for node in _imports(data) for way in _singly(node) if way[0] != "*"}
    counts = Counter(name for name, _ in ways)
    return {name: code for name, code in ways if counts[name] == 1}


def with_lenient_imports(path: str, data: bytes, elsewhere: dict[str, str]) -> bytes:
    """Lines keep their numbers. A name that has moved is imported as `elsewhere` says."""
    nodes = list(_imports(data))
    if not nodes:
        return data
    source = SourceText(path, data)
    edits = []
    for node in nodes:
        program = ""
        for name, code in _singly(node):
            other = elsewhere.get(name, code)
            program += f"try: {code}\nexcept ImportError:\n try: {other}\n except ImportError: pass\n"
        start, end = source.span(node)
        edits.append(Edit(start, end, f"exec({program!a}{source.line_ends(start, end)})"))
    return source.edited(edits).encode(source.encoding)


def _imports(data: bytes) -> Iterator[Import]:
    body = tree.body if (tree := parse_if_valid(data)) else []
    return (node for node in body if isinstance(node, Import) and getattr(node, "module", "") != "__future__")


def _singly(node: Import) -> Iterator[tuple[str, str]]:
    """Never lazy, which `try` does not allow."""
    for alias in node.names:
        yield alias.asname or alias.name, ast.unparse(copy.replace(node, names=[alias], is_lazy=0))
