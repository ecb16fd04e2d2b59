"""The index of a project. A file is read again only when its content has changed."""

import contextlib
import marshal
import os
import re
import stat
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pytest_assertiva.context.index.outline import Call, Definition, Details, Outline
from pytest_assertiva.errors import Refusal
from pytest_assertiva.home import Cache, code_stamp, digest
from pytest_assertiva.source.parsers import SIZE_LIMIT, MissingParser, language_of
from pytest_assertiva.source.texts import decoded
from pytest_assertiva.workspace import git

_VENDORED = re.compile(r"(?:^|/)(?:node_modules|vendor|site-packages|dist|\.[^/]+)/|\.min\.js$|\.d\.ts$")
_TESTS = re.compile(
    r"(?:^|/)(?:[Tt]ests?|__tests__|spec|e2e)/|(?:^|/)(?:test_[^/]*|conftest\.py|tests\.py)$"
    r"|[._](?:test|spec)\.\w+$|(?:Tests?|IT)\.(?:java|kt|cs)$"
)


@cache
def _holds_tests(path: str) -> bool:
    return bool(_TESTS.search(path))


class Function(NamedTuple):
    path: str
    name: str
    line: int
    end_line: int

    @property
    def id(self) -> str:
        return f"{self.path}::{self.name}"

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_in_tests(self) -> bool:
        return _holds_tests(self.path) or self.name.startswith("tests.")


@dataclass
class Index:
    root: Path
    files: list[str]
    functions: list[Function]
    callees: dict[int, dict[int, bool]]
    """For each function's number, those that it calls, and whether each call is certain."""
    problems: dict[str, str]

    @cached_property
    def callers(self) -> dict[int, dict[int, bool]]:
        callers: dict[int, dict[int, bool]] = {}
        for caller, callees in self.callees.items():
            for callee, is_certain in callees.items():
                callers.setdefault(callee, {})[caller] = is_certain
        return callers

    def text(self, path: str) -> str:
        return decoded(path, (self.root / path).read_bytes())

    def document(self, path: str) -> str:
        """The start of any file. A link may lead out of the project, and gives nothing."""
        file = self.root / path
        with contextlib.suppress(OSError):
            if stat.S_ISREG(file.lstat().st_mode):
                with file.open(encoding="utf-8-sig", errors="replace") as opened:
                    return opened.read(SIZE_LIMIT)
        return ""

    def details(self, path: str) -> list[Details]:
        if path.endswith(".py"):
            from pytest_assertiva.context.index import python_outline

            return python_outline.details(self.text(path))
        from pytest_assertiva.context.index import tree_outline

        return tree_outline.details(self.text(path), _language(path) or "")


def _language(path: str) -> str | None:
    if path.endswith(".py"):
        return "python"
    # The C++ grammar reads a header of either language.
    language = "cpp" if path.endswith(".h") else language_of(path)
    return None if language == "bash" else language


def _files(root: Path) -> list[str]:
    try:
        listed = git.names(root, "ls-files", "--cached", "--others", "--exclude-standard")
    except Refusal:
        listed = []
    if not listed:
        from pytest_assertiva.workspace.copies import project_files

        listed = list(project_files(root))
    return sorted({path for path in listed if not _VENDORED.search(path)})


def load_index(root: Path) -> Index:
    files, cache, version = _files(root), Cache(root, "index"), code_stamp(Path(__file__).parent)
    states = {}
    for path in filter(_language, files):
        with contextlib.suppress(OSError):
            status = os.lstat(f"{root}/{path}")
            if stat.S_ISREG(status.st_mode):
                states[path] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    key = digest(version, repr(states))
    if stored := cache.get("graph", key):
        functions, callees, problems = marshal.loads(stored)
        return Index(root, files, list(map(Function._make, functions)), callees, problems)
    from pytest_assertiva.context.index.linking import Linker

    known: dict[str, Any] = marshal.loads(cache.get("outlines", version) or marshal.dumps({}))
    outlines, kept, is_lasting = {}, {}, True
    for path, (size, *_) in states.items():
        try:
            if size > SIZE_LIMIT:
                raise ValueError(f"it has {size:,} bytes, and at most {SIZE_LIMIT:,} are read")
            data = (root / path).read_bytes()
            name = digest(_language(path) or "", data)
            outlines[path] = _thawed(known[name]) if name in known else _outline(path, data)
            kept[name] = known.get(name) or _frozen(outlines[path])
        except (OSError, SyntaxError, ValueError, RecursionError, MemoryError, MissingParser) as error:
            is_lasting = is_lasting and not isinstance(error, MissingParser)
            outlines[path] = Outline([], [], {}, {}, str(error) or type(error).__name__)
    rows = [(path, d.name, d.line, d.end_line) for path, outline in outlines.items() for d in outline.definitions]
    callees = Linker(outlines).edges()
    problems = {path: outline.problem for path, outline in outlines.items() if outline.problem}
    cache.put("outlines", version, marshal.dumps(kept))
    if is_lasting:
        cache.put("graph", key, marshal.dumps((rows, callees, problems)))
    return Index(root, files, list(map(Function._make, rows)), callees, problems)


def _outline(path: str, data: bytes) -> Outline:
    from pytest_assertiva.context.index import python_outline, tree_outline

    text = decoded(path, data)
    return python_outline.outline(text) if path.endswith(".py") else tree_outline.outline(text, _language(path) or "")


def _frozen(outline: Outline) -> tuple[Any, ...]:
    return list(map(tuple, outline.definitions)), list(map(tuple, outline.calls)), *outline[2:]


def _thawed(stored: tuple[Any, ...]) -> Outline:
    return Outline(list(map(Definition._make, stored[0])), list(map(Call._make, stored[1])), *stored[2:])
