"""Code for the top of a module, with which any process that imports it notes the lines that it runs."""

import os
from pathlib import Path

NAME = "__assertiva_line__"
_FOLDER = "@WORKER_FOLDER@"
# It may run under any Python, and binds what it needs before a test can patch it.
SOURCE = f"""
def {NAME}(path, line, told=set(), os=type("os", (), dict(vars(__import__("os"))))):
    if (os.getpid(), line) not in told:
        told.add((os.getpid(), line))
        folder = bytes.fromhex("{_FOLDER}")
        progress = os.open(folder + b"/progress", os.O_RDONLY)
        lines = os.open(folder + b"/lines", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        os.write(lines, b"%d %d %s\\0" % (int(os.read(progress, 64).split()[0]), line, os.fsencode(path)))
        os.close(progress)
        os.close(lines)
"""


def addressed(edits: dict[str, bytes], folder: Path) -> dict[str, bytes]:
    """Only the worker knows its folder."""
    return {path: data.replace(_FOLDER.encode(), os.fsencode(folder).hex().encode()) for path, data in edits.items()}


def take_lines(folder: Path) -> list[tuple[int, str, int]]:
    file = folder / "lines"
    notes = [note.split(b" ", 2) for note in file.read_bytes().split(b"\0")[:-1]] if file.exists() else []
    file.unlink(missing_ok=True)
    return [(int(test), os.fsdecode(path), int(line)) for test, line, path in notes]
