"""The files of one recording, as they were then, searched by the names that they mention."""

import contextlib
import marshal
import re
import sys
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path

from pytest_assertiva.evidence.history import History
from pytest_assertiva.evidence.recording import Recording
from pytest_assertiva.home import Cache, code_stamp, digest
from pytest_assertiva.selection.outline import Outline, Statement, outline_of, stem_of
from pytest_assertiva.source.python_syntax import parse_if_valid

Found = tuple[Outline, int]
"""An outline, and the number of one of its statements."""
_SEARCHES_BEFORE_READING_ALL = 300
_TEST_CODE = re.compile(r"(?:^|/)(?:tests?/|test_[^/]*$)")
_WORDS = {
    "*attr": ("getattr", "hasattr", "dir", "vars", "getmembers", "__dict__", "attrgetter", "methodcaller"),
    "*import": ("import_", "__import__", "modules", "entry_points", "resolve_name", "_module", "importorskip"),
    "*anyname": ("getattr", "vars", "dir", "getmembers", "__dict__"),
}


class Library:
    """Texts and outlines, shared by all recordings."""

    def __init__(self, root: Path, history: History, list_paths: Callable[[], list[str]] = list) -> None:
        self.root = root
        self._list_paths = list_paths
        self._history = history
        self._cache = Cache(root, f"outline-{sys.implementation.cache_tag}")
        self._stamp = code_stamp(Path(__file__).parent)
        self._today: dict[str, tuple[str, bytes]] = {}
        self._outlines: dict[tuple[str, str], Outline] = {}

    def today(self, path: str) -> tuple[str, bytes]:
        """A file's digest and content. Both are empty if it is missing."""
        if path not in self._today:
            self._today[path] = "", b""
            with contextlib.suppress(OSError):
                text = (self.root / path).read_bytes()
                self._today[path] = digest(text), text
        return self._today[path]

    @cached_property
    def paths(self) -> list[str]:
        return self._list_paths()

    def files_named(self, stem: str) -> list[str]:
        return [path for path in self.paths if path.endswith(".py") and stem_of(path) == stem]

    def text(self, path: str, version: str) -> bytes | None:
        current, text = self.today(path)
        return text if current == version else self._history.text(version)

    def outline(self, path: str, text: bytes) -> Outline:
        key = digest(self._stamp, text)
        if (path, key) not in self._outlines:
            if cached := self._cache.get(path, key):
                statements, imported = marshal.loads(cached)
                outline = Outline(path, list(map(Statement._make, statements)), imported)
            else:
                tree = parse_if_valid(text)
                outline = outline_of(path, tree) if tree else Outline(path, [], {})
                self._cache.put(path, key, marshal.dumps((list(map(tuple, outline.statements)), outline.imported)))
            self._outlines[path, key] = outline
        return self._outlines[path, key]


class Codebase:
    def __init__(self, library: Library, recording: Recording) -> None:
        self.library = library
        self.texts = {path: library.text(path, recording.digests[path]) for path in recording.outside_tests}
        self.stems: dict[str, list[str]] = {}
        for path in self.texts:
            self.stems.setdefault(stem_of(path), []).append(path)
        self._unread = {path: text for path, text in self.texts.items() if text}
        self._outlines: dict[str, Outline] = {}
        self._mentions: dict[str, list[Found]] = {}
        self._searched: set[str] = set()
        self._lacking: dict[tuple[str, ...], set[str]] = {}

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._unread.pop(path, None)
            outline = self._outlines[path] = self.library.outline(path, self.texts.get(path) or b"")
            for number, statement in enumerate(outline.statements):
                found = (outline, number)
                for token in statement.mentions:
                    self._mentions.setdefault(token, []).append(found)
                if statement.function < 0 and statement.kind != "import":
                    for name in statement.binds:
                        self._mentions.setdefault(f"={name}", []).append(found)
        return self._outlines[path]

    def mentioning(self, token: str, among: Collection[str] | None = None) -> list[Found]:
        """`among` limits the files. The token `=x` finds the statements that define x."""
        if token not in self._searched:
            words = _WORDS.get(token) or [token.rpartition(":")[2].lstrip(".~!@=").replace("()", "(")]
            self._read_those_with(words, among)
            if among is None:
                self._searched.add(token)
        return [found for found in self._mentions.get(token, ()) if among is None or found[0].path in among]

    def definitions(self, name: str, among: Collection[str] | None = None) -> list[Found]:
        """The functions and classes of a name. Fewer files hold those than mention it."""
        if among is not None or f"def {name}" not in self._searched:
            self._read_those_with([f"def {name}", f"class {name}"], among)
            self._searched.update([f"def {name}"] if among is None else [])
        return list(self._mentions.get(f"={name}", ()))

    @cached_property
    def files_with_caches(self) -> set[str]:
        return {path for path, text in self.texts.items() if text and (b"cach" in text or b"memo" in text)}

    def in_file(self, path: str, token: str) -> list[Found]:
        outline = self.outline(path)
        return [found for found in self._mentions.get(token, ()) if found[0] is outline]

    def strings_with(self, *parts: str) -> Iterator[tuple[str, Found]]:
        self._read_those_with(parts, None)
        for token, places in list(self._mentions.items()):
            if token[0] == '"' and any(part in token for part in parts):
                yield from ((token[1:], found) for found in places)

    def _read_those_with(self, words: Collection[str], among: Collection[str] | None) -> None:
        lacking = self._lacking.setdefault(tuple(words), set())
        unread = self._unread.keys() if among is None else self._unread.keys() & among
        for path in sorted(unread - lacking):
            read_all = len(self._searched) > _SEARCHES_BEFORE_READING_ALL
            if read_all or any(word.encode(errors="replace") in self._unread[path] for word in words):
                self.outline(path)
            else:
                lacking.add(path)

    def references(self, path: str, name: str, among: Collection[str] | None = None) -> list[Found]:
        """The statements that may mean a module's own name."""
        stem = stem_of(path)
        found = [*self.in_file(path, name), *self.mentioning(f"{stem}:{name}", among)]
        for outline, _ in self.mentioning(f"{stem}:*"):
            found += self.in_file(outline.path, name)
        is_borrowed = name in self.outline(path).imported or _TEST_CODE.search(path)
        word = stem.encode(errors="replace")
        # Nobody reaches for another module's imports, or a test module's names, without naming that module.
        attributes = self.mentioning(f".{name}", among)
        return found + [one for one in attributes if not is_borrowed or word in (self.texts[one[0].path] or b"")]

    def members(self, name: str, among: Collection[str] | None = None) -> list[Found]:
        return [*self.mentioning(f".{name}", among), *self.mentioning(f"~{name}", among)]

    def is_project_name(self, outline: Outline, name: str) -> bool:
        """Whether a module's name for something leads to the project's own code."""
        if name in outline.imported:
            return not outline.imported[name] or any(f"/{outline.imported[name]}" in f"/{p}" for p in self.texts)
        return any(name in statement.binds for statement in outline.body(-1))
