"""What the code and its past say about a run, before any experiment."""

import contextlib
from functools import cached_property
from pathlib import Path

from pytest_assertiva.diagnose.suspects import Line
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.history import PastRun
from pytest_assertiva.evidence.recording import Recording, state_of
from pytest_assertiva.evidence.run import Run
from pytest_assertiva.probe.project import Project
from pytest_assertiva.selection.affected import Affected
from pytest_assertiva.selection.changes import Changes
from pytest_assertiva.selection.codebase import Codebase, Library
from pytest_assertiva.selection.edits import compare
from pytest_assertiva.selection.order import shared_states
from pytest_assertiva.selection.stability import Past

_CHANCE = ("random", "time", "datetime", "uuid", "secrets", "threading", "asyncio", "concurrent", "faker", "hypothesis")


class Clues:
    def __init__(self, root: Path, run: Run, past: Past) -> None:
        self._root = root
        self._past = past
        self._reprs: dict[str, list[range]] = {}
        self._recording, _ = Recording.of(run, root)
        self._library = Library(root, past.history)

    @cached_property
    def _code(self) -> Codebase:
        return Codebase(self._library, self._recording)

    def older_versions(self, reference: str | None, passing: PastRun | None) -> dict[str, bytes | None]:
        """Each used file that differs from a revision, or else from a passing run or from HEAD. None is data."""
        known = self._recording
        if passing and not reference:
            changed = {
                p: old for p, old in passing.digests.items() if p in known.digests and state_of(self._root, p) != old
            }
            return {p: self._past.history.text(old) if p in known.outside_tests else None for p, old in changed.items()}
        with contextlib.nullcontext() if reference else contextlib.suppress(Refusal):
            changes = Changes(self._root, reference or "HEAD")
            used = (path for path in changes.paths if path in known.digests)
            return {path: changes.before(path) if path in known.outside_tests else None for path in used}
        return {}

    def changes(self, older: dict[str, bytes | None]) -> tuple[set[Line], dict[str, Line]]:
        """The changed lines, and for each test the one that it depends on."""
        affected, lines = Affected(self._library, self._recording, Project(self._root)), set[Line]()
        for path, text in older.items():
            if text is None:
                affected.add_content(path)
            elif edit := compare(path, self._library.today(path)[1], text, ()):
                affected.add_source(path, text, is_older=True)
                lines.update((path, edit.old.statements[n].line) for n in edit.removed | edit.displaced - {-1})
        affected.conclude()
        uses = {}
        for test, place in affected.causes.items():
            path, _, number = place.rpartition(":")
            line = (path, int(number)) if number.isdecimal() else (place, 1)
            if line in lines or older.get(place, b"") is None:
                uses[test] = line
        return lines, uses

    def uses_chance(self, test: str) -> bool:
        recorded = self._recording.tests.get(test)
        if recorded is None or any(use[0] == "spawn" for use in recorded.uses):
            return True
        for path, mask in recorded.reach.items():
            outline = self._code.outline(path)
            names = {name for name, package in outline.imported.items() if package in _CHANCE}
            names |= {".urandom", ".getpid", ".random", *(f"@{package}" for package in _CHANCE)}
            if any(int(mask, 16) >> one.line & 1 and not names.isdisjoint(one.mentions) for one in outline.statements):
                return True
        return False

    def writers_for(self, test: str) -> dict[str, list[str]]:
        """The tests that write to something which a test reads, each with the names of those things."""
        recorded, writers = self._recording.tests.get(test), dict[str, list[str]]()
        if recorded is None:
            return writers
        files = dict.fromkeys(self._recording.outside_tests, -1)
        for token, state in shared_states(self._code, self._recording, files).items():
            if token == "*process" or state.is_read_by(recorded, token):
                for name, other in self._recording.tests.items():
                    if state.is_written_by(other):
                        writers.setdefault(name, []).extend([] if token == "*process" else [token.lstrip(".+$")])
        read = {use[1] for use in recorded.uses}
        for name, other in self._recording.tests.items():
            if other.writes:
                writers.setdefault(name, []).extend(sorted(read.intersection(other.writes)))
        return writers

    def is_repr(self, path: str, line: int) -> bool:
        if path not in self._reprs:
            statements = (
                self._code.outline(path).statements if b"__repr__" in (self._code.texts.get(path) or b"") else []
            )
            self._reprs[path] = [range(one.line, one.end + 1) for one in statements if one.name == "__repr__"]
        return any(line in lines for lines in self._reprs[path])

    def code_at(self, path: str, line: int) -> str:
        lines = self._library.today(path)[1].splitlines()[line - 1 : line]
        # A data file can hold anything, secrets too.
        return lines[0].decode(errors="replace").strip()[:160] if lines and path not in self._data else ""

    @cached_property
    def _data(self) -> set[str]:
        return self._recording.digests.keys() - self._recording.outside_tests.keys()
