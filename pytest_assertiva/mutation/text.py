"""A source file as text that can be edited, and written back in its own encoding."""

import ast
import bisect
import io
import re
import tokenize
from collections.abc import Iterable
from typing import NamedTuple

_LINE_END = re.compile(r"\r\n|\r|\n")


class Edit(NamedTuple):
    """Offsets count characters. The end is exclusive."""

    start: int
    end: int
    replacement: str


class SourceText:
    def __init__(self, path: str, data: bytes, encoding: str | None = None) -> None:
        self.path = path
        self.encoding = encoding or tokenize.detect_encoding(io.BytesIO(data).readline)[0]
        self.text = data.decode(self.encoding)
        self._line_starts = [0, *(end.end() for end in _LINE_END.finditer(self.text)), len(self.text)]

    def line_start(self, line: int) -> int:
        return self._line_starts[min(line, len(self._line_starts)) - 1]

    def line(self, line: int) -> str:
        return self.text[self.line_start(line) : self.line_start(line + 1)]

    def span(self, node: ast.expr | ast.stmt | ast.keyword | ast.pattern) -> tuple[int, int]:
        assert node.end_lineno is not None and node.end_col_offset is not None
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno, node.end_col_offset)

    def _offset(self, line: int, utf8_column: int) -> int:
        text = self.line(line)
        return self.line_start(line) + (utf8_column if text.isascii() else len(text.encode()[:utf8_column].decode()))

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column, both from 1."""
        line = bisect.bisect_right(self._line_starts, offset, hi=len(self._line_starts) - 1)
        return line, offset - self.line_start(line) + 1

    def line_ends(self, start: int, end: int) -> str:
        return "".join(_LINE_END.findall(self.text, start, end))

    def edited(self, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
        """The text from `start` to `end`, with edits that lie inside it and do not overlap."""
        parts = []
        for edit in sorted(edits):
            parts += [self.text[start : edit.start], edit.replacement]
            start = edit.end
        return "".join([*parts, self.text[start:end]])
