"""The facts and text of a project's files, read on demand and cached by content."""

import pickle
import sys
import tokenize
from collections.abc import Callable
from io import BytesIO, TextIOWrapper
from pathlib import Path

from pytest_assertiva.home import Cache, code_stamp, digest
from pytest_assertiva.source.facts import FileFacts

SIZE_LIMIT = 5_000_000


def _python_facts(text: str) -> FileFacts:
    from pytest_assertiva.source.python_facts import read_facts

    return read_facts(text)


# A producer for each file suffix. It raises SyntaxError for text that it cannot read.
PRODUCERS: dict[str, Callable[[str], FileFacts]] = {".py": _python_facts}


class FactStore:
    def __init__(self, root: Path) -> None:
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
            except (OSError, SyntaxError, ValueError):
                self._texts[path] = ""
        return self._texts[path]

    def _load(self, path: str) -> FileFacts | None:
        produce = PRODUCERS.get(Path(path).suffix)
        if not produce or not (text := self._text(path)):
            return None
        key = digest(self._stamp, text)
        if cached := self._cache.get(path, key):
            return pickle.loads(cached)  # type: ignore[no-any-return]
        try:
            facts = produce(text)
        except (SyntaxError, ValueError, RecursionError):
            return None
        self._cache.put(path, key, pickle.dumps(facts))
        return facts


def _read(file: Path) -> str:
    if not file.is_file() or file.stat().st_size > SIZE_LIMIT:
        return ""
    data = BytesIO(file.read_bytes())
    encoding = tokenize.detect_encoding(data.readline)[0] if file.suffix == ".py" else "utf-8-sig"
    data.seek(0)
    return TextIOWrapper(data, encoding).read()
