"""Finds the functions that a user means."""

import difflib
import os
import re
from itertools import takewhile
from pathlib import Path

from pytest_assertiva.context.index.store import Index
from pytest_assertiva.errors import Refusal
from pytest_assertiva.source.parsers import language_of

_NEAREST = 5


def find_target(index: Index, written: str) -> list[int]:
    """`path`, `path::function`, `path:LINE` or a name alone. Overloads of one name come together."""
    if not written.strip() or "\0" in written:
        raise Refusal("The target is empty or not text. Name a file, or path::function.")
    location, _, name = written.strip().partition("::")
    before, _, line = location.rpartition(":")
    path = _project_path(index, before if line.isdecimal() else location)
    if path is None:
        if "/" in location or location.endswith(".py") or language_of(location):
            raise Refusal(f"There is no file {location}. {_nearest(location, index.files)}")
        name = written.strip()
    elif path in index.problems and not any(function.path == path for function in index.functions):
        raise Refusal(f"{path} cannot be read: {index.problems[path]}. Correct it and run again.")
    name = name.replace("::", ".").removesuffix("()")
    within = {number: f for number, f in enumerate(index.functions) if path in (None, f.path)}
    if path and not within:
        raise Refusal(f"{path} has no function that can be indexed. Name a source file, or path::function.")
    if path and line.isdecimal():
        if around := [number for number, f in within.items() if f.line <= int(line) <= f.end_line]:
            return around[-1:]
        raise Refusal(f"No function holds line {line} of {path}. Name one as {path}::function.")
    if not name:
        return list(within)
    exact = [number for number, function in within.items() if function.name == name]
    found = exact if path and exact else [n for n, f in within.items() if f".{f.name}".endswith(f".{name}")]
    ids = sorted({within[number].id for number in found})
    if len(ids) > 1:
        raise Refusal(f"{written} could be several functions. Name one:\n  " + "\n  ".join(ids[: 2 * _NEAREST]))
    members = [number for number, function in within.items() if f".{name}." in f".{function.name}"]
    if found or len({within[number].path for number in members}) == 1:
        return found or members
    close = difflib.get_close_matches(name.rpartition(".")[2], {f.short_name for f in within.values()}, _NEAREST, 0.4)
    nearest = [f.id for short in close for f in within.values() if f.short_name == short] or [
        f.id for f in within.values()
    ]
    if not nearest:
        raise Refusal(f"There is no function {written}, nor any other that can be read here. Run this in the project.")
    raise Refusal(f"There is no function {written}. The nearest:\n  " + "\n  ".join(nearest[:_NEAREST]))


def is_sentence(index: Index, written: str) -> bool:
    location = re.sub(r"::.*|:\d+$", "", written.strip())
    return " " in location and _project_path(index, location) is None


def _project_path(index: Index, location: str) -> str | None:
    for start in (Path.cwd(), index.root):
        path = os.path.relpath(os.path.realpath(start / location.replace("\\", "/")), index.root).replace(os.sep, "/")
        if path in index.files:
            return path
    return None


def _nearest(location: str, files: list[str]) -> str:
    same_name = [path for path in files if path.endswith("/" + location.rpartition("/")[2])]
    close = same_name[:_NEAREST] or difflib.get_close_matches(location, files, _NEAREST)
    return "The nearest:\n  " + "\n  ".join(close) if close else "Give its path from the project's top folder."


def name_of(index: Index, target: list[int]) -> str:
    """What the functions have in common: a name, a class, or only their file."""
    names = [index.functions[number].name.split(".") for number in target]
    shared = ".".join(parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, zip(*names, strict=False)))
    return index.functions[target[0]].path + (f"::{shared}" if shared else "")
