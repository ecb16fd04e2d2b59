"""Which tests of one recording a set of changes can affect."""

import posixpath
import re
from collections.abc import Collection, Mapping
from functools import cached_property

from pytest_assertiva.evidence.lines import union_of
from pytest_assertiva.evidence.recording import RecordedTest, Recording
from pytest_assertiva.probe.origins import TEMPLATES, Use
from pytest_assertiva.probe.project import Project
from pytest_assertiva.selection.codebase import Codebase, Found, Library
from pytest_assertiva.selection.edited import Edited
from pytest_assertiva.selection.edits import compare
from pytest_assertiva.selection.kept import Keepers
from pytest_assertiva.selection.outline import stem_of
from pytest_assertiva.selection.spread import Spread, Why
from pytest_assertiva.wording import say

# No audit event tells of these.
_LOOKS_AT_FILES = ("exists", "lexists", "is_file", "isfile", "is_dir", "isdir", "stat", "getsize", "getmtime", "access")
_DOCTEST_LINE = re.compile(r"^\s*(?:>>>|\.\.\.) .*", re.MULTILINE)
Unit = str | None
"""A test, or None for all that ran outside tests."""


class Affected:
    """Add the changes, then `conclude`."""

    def __init__(self, library: Library, recording: Recording, project: Project) -> None:
        self.recording = recording
        self.code = Codebase(library, recording)
        self.spread = Spread(self.code, recording, project)
        self.tests: dict[str, str] = {}
        """Each with the reason."""
        self.causes: dict[str, str] = {}
        self.direct: set[str] = set()
        self._words: dict[str, set[str]] = {}
        self._library = library
        self._keepers = Keepers(self.spread)
        self._used_lines: dict[str, dict[Why, int]] = {}

    def add_source(self, path: str, text: bytes, forced: Collection[range] = (), is_older: bool = False) -> None:
        """Another version of a Python file."""
        recorded = self.code.texts.get(path, b"")
        if recorded == text and not forced:
            return
        edit = None if recorded is None else compare(path, recorded, text, tuple(forced))
        if edit is None or (edit and path in self.recording.unmeasured):
            self.hide(path)
            self.spread.lines.setdefault(path, {})[Why(path)] = -1
        if edit:
            Edited(self.spread).add_edit(edit, is_older)

    def hide(self, path: str) -> None:
        """A changed file whose use the recording does not show."""
        self.spread.hidden.setdefault(path, Why(path))

    def add_module(self, path: str) -> None:
        """A module that came or went."""
        stem = stem_of(path)
        tokens = (f"@{stem}", f".{stem}") if self.spread.project.role_of(path) == "source" else (f"@{stem}",)
        self.spread.touch_all((found for token in tokens for found in self.code.mentioning(token)), Why(path, stem))
        if len(tokens) > 1:
            loaders = self.code.mentioning("*import")
            self.spread.touch_all(loaders, Why(path, stem), inside=True)
            if loaders and (text := self._library.today(path)[1]):
                Edited(self.spread).load_or_drop(self._library.outline(path, text), Why(path))
        folder = posixpath.dirname(path)
        if path.endswith("/__init__.py"):
            self.spread.scopes.setdefault(f"{folder}/", Why(path, stem))
        in_an_app = f"{folder}/apps.py" in self.code.texts or f"{folder}/models.py" in self.code.texts
        if in_an_app and len(tokens) > 1 and self.code.mentioning("@django"):
            self.spread.widen(Why(path))  # Django looks for modules such as `admin` by itself.

    @cached_property
    def _uses(self) -> dict[tuple[str, str], list[tuple[Unit, Use]]]:
        uses: dict[tuple[str, str], list[tuple[Unit, Use]]] = {}
        owners: list[tuple[Unit, list[Use]]] = [(name, test.uses) for name, test in self.recording.tests.items()]
        for unit, own in [*owners, (None, self.recording.uses)]:
            for use in own:
                uses.setdefault((use[0], use[1]), []).append((unit, use))
        return uses

    def add_content(self, path: str) -> bool:
        """A file whose bytes differ. Returns whether anything was seen to read it."""
        return self._add_uses("read", path, path, say("It reads `{path}`, which changed.", path=path))

    def add_listing(self, folder: str, cause: str) -> None:
        reason = say("It lists the folder `{path}`, where a file came or went.", path=folder or "./")
        self._add_uses("list", folder, cause, reason)

    def add_folder(self, path: str) -> None:
        """A search of a folder that is not there lists nothing."""
        for word in ("glob", "rglob", "iglob"):
            self.spread.touch_all(self.code.mentioning(f".{word}"), Why(path, path))

    def add_children(self, cause: str) -> None:
        self._add_uses("spawn", "", cause, say("It starts a process, which may use `{path}`.", path=cause))

    def _add_uses(self, kind: str, place: str, cause: str, reason: str) -> bool:
        uses = self._uses.get((kind, place), [])
        why = Why(cause, place or cause)
        for unit, (_, _, path, line, library) in uses:
            if unit is not None:
                self.tests.setdefault(unit, reason)
                self.causes.setdefault(unit, cause)
            if not path and unit is None:
                self.spread.widen(why)
            elif not path and unit is not None:
                for name in (name for name, first in self._first_users.items() if first == unit):
                    self.spread.alter_fixture(name, why)
            for found in self._statements_at(path, line):
                if found[0].statements[found[1]].function < 0:
                    self.spread.touch(found, why)
                elif self.spread.is_new("use", path, line, unit is None):
                    self.spread.follow(found, why, at_import=unit is None)
                    masks = self._used_lines.setdefault(path, {})
                    masks[why] = masks.get(why, 0) | 1 << found[0].statements[found[1]].line
            if library and kind != "spawn" and self.spread.is_new("library", library):
                self._add_library(library, why)
        return bool(uses)

    @cached_property
    def _first_users(self) -> dict[str, str]:
        """The test that set each shared fixture up."""
        shared, tests = self.recording.shared_reach, reversed(self.recording.tests.items())
        return {fixture: name for name, test in tests for fixture in shared.keys() & test.fixtures}

    def _add_library(self, library: str, why: Why) -> None:
        """A library may keep what it read, as a template engine does, and serve it later without a trace."""
        for (_, place), uses in self._uses.items():
            sites = {(path, line) for _, (_, _, path, line, other) in uses if other == library}
            for site in sites:
                # With no line of the product in between, nothing shows which other tests get the kept file.
                if library == TEMPLATES and (not site[0] or self.spread.project.role_of(site[0]) == "test"):
                    self.spread.widen(why)
                self.spread.touch_all(self._statements_at(*site), why)
            if sites and (name := posixpath.basename(place)):
                self.spread.touch_all((found for _, found in self.code.strings_with(name)), why)

    def _statements_at(self, path: str, line: int) -> list[Found]:
        """The innermost one around a line."""
        if path not in self.code.texts:
            return []
        outline = self.code.outline(path)
        around = [number for number, one in enumerate(outline.statements) if one.first <= line <= one.end]
        return [(outline, number) for number in around[-1:]]

    def add_unread(self, path: str, came_or_went: bool, is_prose: bool) -> None:
        """Compiled code can read a file unseen, and any code can ask whether it exists."""
        folder, _, name = path.rpartition("/")
        stem, suffix = posixpath.splitext(name)
        why = Why(path, name)
        self.spread.touch_all((found for _, found in self.code.strings_with(name)), why)
        seen_read = (place for kind, place in self._uses if kind == "read")
        if is_prose:
            return
        if came_or_went or not any(place.startswith(folder) and place.endswith(suffix) for place in seen_read):
            parts = {stem, posixpath.basename(folder)} - {"", "..", "tests", "test", "src", *self.code.stems}
            for text, found in self.code.strings_with(*parts, *filter(None, [suffix])):
                if text in (suffix, f"*{suffix}") or not parts.isdisjoint(re.split(r"[/\\]", text)):
                    self.spread.touch(found, why)
        for word in _LOOKS_AT_FILES if came_or_went else ():
            self.spread.touch_all(self.code.mentioning(f".{word}"), why, inside=True)

    def conclude(self) -> None:
        """A test that is affected can fill a cache, and so affect tests that only read it."""
        spread, followed = self.spread, set[str]()
        while True:
            spread.settle()
            if spread.everything:
                return
            self._choose()
            altered, spread.fresh = spread.fresh, []
            fresh_tests = self.tests.keys() - followed
            if not (fresh_tests or altered) or len(self.tests) == len(self.recording.tests):
                return
            followed |= fresh_tests
            for path in {path for name in fresh_tests for path in self.recording.tests[name].writes}:
                self._add_uses("read", path, path, say("It reads `{path}`, which an affected test writes.", path=path))
            self._follow_state(altered)

    def _choose(self) -> None:
        spread, tests = self.spread, self.recording.tests
        for name, reach in self.recording.shared_reach.items():
            for lines in (spread.lines, self._used_lines):
                if why := next(filter(None, (_hit(lines, path, mask) for path, mask in reach.items())), None):
                    spread.alter_fixture(name, why)
        verdicts: dict[tuple[str, str], Why | None] = {}
        by_name = spread.definitions or spread.docstrings or spread.fixtures or spread.scopes or spread.names
        for name, test in tests.items():
            if name in self.tests:
                continue
            why = None
            for path in test.reach.keys() & spread.lines:
                key = (path, test.reach[path])
                if key not in verdicts:
                    verdicts[key] = _hit(spread.lines, *key)
                if (hit := verdicts[key]) and (why is None or (bool(hit.through), hit) < (bool(why.through), why)):
                    why = hit
            if why := why or (self._by_name(name, test) if by_name else None):
                self.tests[name], self.causes[name] = str(why), why.change
                self.direct.update(() if why.through else [name])

    def _by_name(self, name: str, test: RecordedTest) -> Why | None:
        spread = self.spread
        file, _, rest = name.partition("::")
        parts = rest.partition("[")[0].split("::")
        is_doctest = not file.endswith(".py") or "." in parts[-1] or not test.reach.keys() & {test.path, file}
        for part in parts:
            for path in (test.path, file, ""):
                if why := spread.definitions.get((path, part)):
                    return why
        for (start, fixture), why in spread.fixtures.items():
            if fixture in test.fixtures and name.startswith(start):
                return why
        for start, why in spread.scopes.items():
            if name.startswith(start):
                return why
        if is_doctest:
            # Its code is text, which leaves no marks.
            if why := spread.docstrings.get((file, rest.rpartition(".")[2])):
                return why
            return next((spread.names[word] for word in sorted(self._words_of(file) & spread.names.keys())), None)
        return None

    def _words_of(self, path: str) -> set[str]:
        if path not in self._words:
            text = self._library.today(path)[1].decode(errors="replace")
            code = " ".join(_DOCTEST_LINE.findall(text)) if path.endswith(".py") or ">>>" in text else text
            self._words[path] = set(re.findall(r"\w+", code))
        return self._words[path]

    def _follow_state(self, altered: list[tuple[Found, Why]]) -> None:
        """Only a test that ran an altered statement can have kept its result."""
        lines: dict[str, int] = {}
        for (outline, number), _ in altered:
            lines[outline.path] = lines.get(outline.path, 0) | 1 << outline.statements[number].line
        affected = (self.recording.tests[name] for name in self.tests)
        if tests := [test for test in affected if runs_any(test.reach, lines)]:
            fixtures = {name for test in tests for name in test.fixtures}
            self._keepers.follow(altered, union_of(test.reach for test in tests), fixtures)


def runs_any(reach: Mapping[str, str], lines: Mapping[str, int]) -> bool:
    return any(int(reach[path], 16) & lines[path] for path in reach.keys() & lines.keys())


def _hit(lines: dict[str, dict[Why, int]], path: str, reach: str) -> Why | None:
    ran = int(reach, 16)
    hits = [why for why, mask in lines.get(path, {}).items() if mask & ran]
    return min(hits, key=lambda why: bool(why.through), default=None)
