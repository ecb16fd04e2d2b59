"""Which files can import which, read from their text. An import in a comment or a string counts too."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from pytest_assertiva.selection.codebase import Library

_IMPORT = re.compile(r"\b(?:from\s+([\w.]+)\s+)?import(?:\s*\(([^)]*)\)|[ \t*]((?:\\\r?\n|[\w., \t*])*))")
_NAME_IN_TEXT = re.compile(r"""["']([A-Za-z_]\w*(?:\.\w+)+)["':]|pytest_plugins\s*=\s*[\[(]?([^\])]*)""")
_LISTS_A_FOLDER = re.compile(r"(?:glob|listdir|iterdir|scandir|\bwalk)\(")
_WORD = re.compile(r"[\w.]+")
_LOADS_ANYTHING = re.compile(
    r"\b(?:import_module|__import__|import_string|importorskip|spec_from_file_location|runpy|pkgutil|entry_points"
    r"|subprocess|pexpect|pytester|os\.system|os\.popen|create_subprocess_\w+|ProcessPoolExecutor|django)\b"
)


class Graph:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._files = [path for path in library.paths if path.endswith(".py")]
        self._by_name: dict[str, list[str]] = {}
        for path in self._files:
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(parts)):
                self._by_name.setdefault(".".join(parts[start:]), []).append(path)
        self._known = set(self._files)
        self._texts: dict[str, str] = {}
        self._loaders: list[str] = []

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self._library.today(path)[1].decode(errors="replace")
        return self._texts[path]

    def imports(self, path: str) -> set[str]:
        """Python runs the packages around a module before the module."""
        text = self.text(path)
        names = {name for found in _NAME_IN_TEXT.findall(text) for part in found for name in _WORD.findall(part)}
        files = set(self._packages_around(path))
        for module, enclosed, plain in _IMPORT.findall(text):
            words = _WORD.findall(enclosed or plain)
            if module.startswith("."):
                name = module.lstrip(".")
                folder = posixpath.join(
                    posixpath.dirname(path), *[".."] * (len(module) - len(name) - 1), *name.split(".")
                )
                places = (posixpath.normpath(posixpath.join(folder, word)) for word in ("", *words))
                files.update(file for place in places for file in (f"{place}.py", f"{place}/__init__.py"))
            else:
                names.update([module, *(f"{module}.{word}" for word in words)] if module else words)
        for name in names:
            while name:
                files.update(self._by_name.get(name, ()))
                name = name.rpartition(".")[0]
        return files & self._known - {path}

    def _packages_around(self, path: str) -> Iterator[str]:
        while path := path.rpartition("/")[0]:
            yield f"{path}/__init__.py"

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        importers: dict[str, list[str]] = {}
        for path in self._files:
            for imported in self.imports(path):
                importers.setdefault(imported, []).append(path)
            if _LOADS_ANYTHING.search(self.text(path)):
                self._loaders.append(path)
        return importers

    def dependents(self, changed: Mapping[str, str], loadable: Iterable[str] = ()) -> dict[str, str]:
        """Every file that can import one of `changed`, with the value given for that one.

        A file that imports by a computed name, or starts a process, can reach any of `loadable`.
        """
        reached = dict(changed)
        self._extend(reached, list(changed))
        if cause := next((changed[path] for path in loadable), None):
            fresh = [path for path in self._loaders if path not in reached]
            reached |= dict.fromkeys(fresh, cause)
            self._extend(reached, fresh)
        return reached

    def _extend(self, reached: dict[str, str], pending: list[str]) -> None:
        for path in pending:
            for importer in self._importers.get(path, ()):
                if importer not in reached:
                    reached[importer] = reached[path]
                    pending.append(importer)

    def is_imported(self, path: str) -> bool:
        return path in self._importers

    def listing_folders(self) -> list[str]:
        return [path for path in self._files if _LISTS_A_FOLDER.search(self.text(path))]

    def quoting(self, path: str) -> list[str]:
        """The files in which a string is the end of a path, or a pattern for its kind."""
        name = posixpath.basename(path)
        suffix = posixpath.splitext(name)[1] or name
        quoted = re.compile(rf"""(?:\*{re.escape(suffix)}|((?:[\w-]+/)*{re.escape(name)}))["']""")
        texts = ((file, self.text(file)) for file in self._files)
        near = ((file, text) for file, text in texts if name in text or f"*{suffix}" in text)
        return [file for file, text in near if any(path.endswith(found) for found in quoted.findall(text))]


def conftests_of(path: str) -> Iterator[str]:
    while "/" in path:
        path = path.rpartition("/")[0]
        yield f"{path}/conftest.py"
    yield "conftest.py"
