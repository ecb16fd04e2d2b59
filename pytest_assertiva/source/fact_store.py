"""The facts and text of a project's files, read on demand and cached by content."""

import pickle
import sys
from pathlib import Path

from pytest_assertiva.errors import Refusal
from pytest_assertiva.home import Cache, code_stamp, digest
from pytest_assertiva.source.facts import FileFacts
from pytest_assertiva.source.languages import language_of
from pytest_assertiva.source.texts import decoded

SIZE_LIMIT = 5_000_000


class FactStore:
    def __init__(self, root: Path) -> None:
        self.problems: dict[str, str] = {}  # Why a file has no facts.
        self._root = root
        self._cache = Cache(root, "facts")
        here = Path(__file__).parent
        self._stamp = digest(code_stamp(here), code_stamp(here.parent / "probe"), sys.version)
        self._facts: dict[str, FileFacts | None] = {}
        self._texts: dict[str, str] = {}
        self._lines: dict[str, list[str]] = {}

    def facts(self, path: str) -> FileFacts | None:
        """None if the file is gone, too large, too deeply nested or in no language that is known."""
        if path not in self._facts:
            self._facts[path] = self._load(path)
        return self._facts[path]

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = self._text(path).removesuffix("\n").split("\n") if self._text(path) else []
        return self._lines[path]

    def _text(self, path: str) -> str:
        if path not in self._texts:
            try:
                self._texts[path] = _read(self._root / path)
            except (OSError, SyntaxError, ValueError) as error:
                self.problems[path] = str(error)
                self._texts[path] = ""
        return self._texts[path]

    def _load(self, path: str) -> FileFacts | None:
        language = language_of(path)
        if not language or not language.reader or not (text := self._text(path)):
            return None
        key = digest(self._stamp, text)
        if cached := self._cache.get(path, key):
            return pickle.loads(cached)  # type: ignore[no-any-return]
        try:
            facts = language.read(text, path)
        except (SyntaxError, ValueError, RecursionError, MemoryError, Refusal) as error:
            self.problems[path] = str(error) or "it is nested too deeply"
            return None
        self._cache.put(path, key, pickle.dumps(facts))
        return facts


def _read(file: Path) -> str:
    if not file.is_file():
        return ""
    if file.stat().st_size > SIZE_LIMIT:
        raise ValueError("it is larger than 5 MB")
    return decoded(file.name, file.read_bytes(), "strict")
