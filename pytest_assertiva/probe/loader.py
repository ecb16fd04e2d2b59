"""Loads project files with probes in them. The probed code is never written where an ordinary run would find it."""

import ast
import importlib.machinery
import marshal
import re
import sys
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import pytest

from pytest_assertiva.home import Cache, code_stamp, digest
from pytest_assertiva.probe import lines, pytest_private, taps
from pytest_assertiva.probe.bulk import rare_collections
from pytest_assertiva.probe.project import Project
from pytest_assertiva.probe.tally import Tally

# These compile a function's bytecode themselves, and cannot read a probe.
_READS_BYTECODE = re.compile(
    rb"^\s*(?:lazy\s+)?(?:from|import)\s+(?:numba|pony|torch\._dynamo|xdis|bytecode)\b|\btorch\.compile\b", re.MULTILINE
)


class ProbedFile(NamedTuple):
    key: str
    code: CodeType


class Loader:
    def __init__(
        self, project: Project, tally: Tally, config: pytest.Config, on_fault: Callable[[], None], home: Path | None
    ) -> None:
        self.files: dict[str, ProbedFile] = {}
        self.marks = lines.Ledger()
        self._project = project
        self._tally = tally
        self._config = config
        self._on_fault = on_fault
        self._cache = Cache(project.root, f"code-{sys.implementation.cache_tag}", home)
        self._stamp = digest(
            code_stamp(Path(__file__).parent), sys.version, pytest.__version__, str(sys.flags.optimize)
        )
        self._patches = pytest.MonkeyPatch()
        self._unsaved: list[tuple[str, str, bytes]] = []

    def install(self) -> None:
        plain_get_code = importlib.machinery.SourceFileLoader.get_code

        def get_code(loader: importlib.machinery.SourceFileLoader, name: str) -> CodeType | None:
            __tracebackhide__ = True
            # A subclass may compile the source in a way of its own.
            ours = type(loader) is importlib.machinery.SourceFileLoader
            return (ours and self._load(loader.get_filename(name), rewrite=False)) or plain_get_code(loader, name)

        self._patches.setattr(importlib.machinery.SourceFileLoader, "get_code", get_code)
        pytest_private.supply_test_code(self._patches, lambda filename: self._load(filename, rewrite=True))

    def uninstall(self) -> None:
        self._patches.undo()
        # Not earlier: a test that imports a module may have patched the file system.
        while self._unsaved:
            self._cache.put(*self._unsaved.pop())

    def _load(self, filename: str, rewrite: bool) -> CodeType | None:
        """The probed code of a project file. None leaves the file, and any error in it, to the usual loader."""
        path = self._project.path_of(filename)
        if path is None:
            return None
        try:
            with rare_collections():
                return self._probed(filename, path, read_source(filename), rewrite)
        except (OSError, SyntaxError, ValueError, RecursionError, Warning):
            return None
        except Exception:
            self._on_fault()
            return None

    def _probed(self, filename: str, path: str, source: bytes, rewrite: bool) -> CodeType | None:
        role = self._project.role_of(path)
        pass_hook = rewrite and self._config.getini("enable_assertion_pass_hook")
        # The compiler's warnings can be errors. The file's place is left out, so that copies share the cache.
        is_strict = any(action == "error" for action, *_ in warnings.filters)
        key = digest(self._stamp, source, f"{role} {rewrite} {pass_hook} {is_strict}")
        earlier = self.files.get(path)
        if earlier and earlier.key == key and earlier.code.co_filename == filename:
            return earlier.code
        if cached := self._cache.get(path, key):
            code, plan, probes = marshal.loads(cached)
        elif _READS_BYTECODE.search(source):
            return None
        else:
            tree = ast.parse(source, filename)
            plan = taps.add_taps(tree, role)
            probes = lines.add_line_probes(tree)
            if rewrite:
                pytest_private.rewrite_asserts(tree, source, filename, self._config)
            code = compile(tree, filename, "exec", dont_inherit=True)
            self._unsaved.append((path, key, marshal.dumps((code, plan, probes))))
        marks = lines.Marks(probes)
        self.marks.add(path, marks)
        counts = self._tally.for_file(path, role, plan)
        code = _bound(code, filename, {lines.PLACEHOLDER: marks.slots, taps.PLACEHOLDER: counts})
        self.files[path] = ProbedFile(key, code)
        return code


def read_source(filename: str) -> bytes:
    # As the import system reads it, which a test that patches `open` does not affect.
    return importlib.machinery.SourceFileLoader("", filename).get_data(filename)


def _bound(code: CodeType, filename: str, objects: Mapping[str, Any]) -> CodeType:
    """The code with each placeholder constant replaced by its object."""
    constants = tuple(
        objects.get(value, value)
        if type(value) is str
        else _bound(value, filename, objects)
        if type(value) is CodeType
        else value
        for value in code.co_consts
    )
    return code.replace(co_consts=constants, co_filename=filename)
