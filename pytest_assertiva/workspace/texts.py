"""Reads a file that a project may or may not have."""

import contextlib
from pathlib import Path

SIZE_LIMIT = 5_000_000


def text_of(file: Path) -> str:
    """Empty if it is absent, unreadable, or too large to be a setting or a source file."""
    with contextlib.suppress(OSError):
        if file.is_file() and file.stat().st_size <= SIZE_LIMIT:
            return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""
