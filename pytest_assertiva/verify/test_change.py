"""What a change does to the tests: which are new or edited, and which old ones it may have interfered with."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pytest_assertiva.evidence.run import Test
from pytest_assertiva.verify.cells import Age, file_of
from pytest_assertiva.verify.change import Change, ChangedFile
from pytest_assertiva.verify.code_change import difference
from pytest_assertiva.verify.outline import Outline, Statement, Unit, is_literal, is_name, split_arguments, words_of

_EXEMPTION = re.compile(r"assertiva\s*:\s*characteri[sz]ation", re.IGNORECASE)
_COMMENT_OR_DECORATOR = re.compile(r"\s*(?:#|//|/\*|\*|@)")


@dataclass(eq=False)
class Case:
    """A test as it is written, with each set of parameters that it ran with."""

    outline: Outline
    unit: Unit | None
    tests: list[Test] = field(default_factory=list)

    @property
    def path(self) -> str:
        return self.outline.path

    @property
    def name(self) -> str:
        return self.tests[0].name if self.path.endswith(".py") else self.tests[0].id

    @property
    def short_name(self) -> str:
        return self.unit.name if self.unit else self.name.rpartition("::")[2]

    @property
    def line(self) -> int:
        return self.unit.line if self.unit else self.tests[0].line or 1

    @property
    def statements(self) -> list[Statement]:
        return self.unit.statements if self.unit else []

    @cached_property
    def is_characterization(self) -> bool:
        if any(_EXEMPTION.search(f"assertiva:{marker.lstrip('@')}") for test in self.tests for marker in test.markers):
            return True
        lines = self.outline.lines
        first, last = (self.unit.lines.start, self.unit.lines.stop - 1) if self.unit else (self.line, self.line)
        while 1 < first <= len(lines) and _COMMENT_OR_DECORATOR.match(lines[first - 2]):
            first -= 1
        return any(map(_EXEMPTION.search, lines[first - 1 : last]))


class TestChange:
    __test__ = False

    def __init__(self, change: Change, root: Path) -> None:
        """`root` holds the new state."""
        self.change = change
        self.files = {file.path: file for file in change.on("test")}
        self._root = root
        self._all = {file.path: file for file in change.files}
        self._unchanged: dict[str, Outline] = {}

    def outline(self, path: str, age: Age) -> Outline:
        if file := self._all.get(path):
            return file.before if age == "old" else file.after
        if path not in self._unchanged:
            place = self._root / path
            self._unchanged[path] = Outline.of(path, place.read_bytes() if place.is_file() else b"")
        return self._unchanged[path]

    def cases(self, tests: Iterable[Test], age: Age) -> list[Case]:
        cases: dict[object, Case] = {}
        for test in tests:
            outline = self.outline(test.path or file_of(test), age)
            unit = _unit_of(test, outline)
            key = unit if unit and not outline.path.endswith(".py") else test.name
            cases.setdefault(key, Case(outline, unit)).tests.append(test)
        return list(cases.values())

    def is_touched(self, case: Case) -> bool:
        """Its own text differs, or that of a constant or helper that it names."""
        file = self.files.get(case.path)
        if file is None or case.unit is None:
            return file is not None and file.old is None
        former = file.before.by_key.get(case.unit.key)
        return former is None or former.statements != case.statements or bool(self.named_edits(case)[1])

    def named_edits(self, case: Case) -> tuple[list[Statement], list[Statement]]:
        """What went from, and came to, the constants, fixtures and helpers that a test of the new suite names."""
        gone: list[Statement] = []
        come: list[Statement] = []
        names, seen = set(words_of(case.statements)), {case.short_name}
        definitions = self._definitions(case.path)
        while pending := (names & definitions.keys()) - seen:
            seen |= pending
            for name in sorted(pending):
                old, new = definitions[name]
                went, came = difference(old, new) if old != new else ([], [])
                gone, come, names = gone + went, come + came, names | words_of(new)
        return gone, come

    def ambient_edits(self, case: Case) -> tuple[list[Statement], list[Statement]]:
        """The same for what acts on a test without being named: hooks, and statements outside any function."""
        gone: list[Statement] = []
        come: list[Statement] = []
        for file in self._around(case.path):
            went, came = difference(_ambient(file.before), _ambient(file.after))
            gone, come = gone + went, come + came
        return gone, come

    def _around(self, path: str) -> list[ChangedFile]:
        files = self.files.values()
        return [file for file in files if file.is_program and (file.path == path or not _holds_tests(file))]

    def _definitions(self, path: str) -> dict[str, tuple[list[Statement], list[Statement]]]:
        if path not in self._defined:
            found = self._defined[path] = {}
            for file in self._around(path):
                for side, outline in enumerate((file.before, file.after)):
                    named = [(unit.name, unit.statements) for unit in outline.units]
                    for name, statements in [*named, *((s.assigned, [s]) for s in outline.loose if s.assigned)]:
                        found.setdefault(name, ([], []))[side].extend(statements)
        return self._defined[path]

    @cached_property
    def _defined(self) -> dict[str, dict[str, tuple[list[Statement], list[Statement]]]]:
        return {}

    @property
    def has_rework(self) -> bool:
        return bool(self._reworked)

    def says_something_new(self, case: Case, subjects: frozenset[str]) -> bool:
        """False for a test that was only renamed, moved, split, merged, parametrized or tidied."""
        if not self.has_rework:
            return True
        gone, come = self.named_edits(case)
        former = self.outline(case.path, "old").by_key.get(case.unit.key) if case.unit else None
        if former and sum(s.is_check for s in case.statements) <= sum(s.is_check for s in former.statements):
            # With no more checks than before, only what it feeds to the code can be new.
            given = [
                replace(s, tokens=split_arguments(s.tokens, subjects)[1]) if s.is_check else s for s in case.statements
            ]
            return not _substance([*given, *come], subjects, case.unit) <= self._reworked | words_of(gone)
        own = _substance([*case.statements, *come], subjects, case.unit)
        return not own <= self._reworked | words_of(gone)

    @cached_property
    def _reworked(self) -> frozenset[str]:
        """The words of the old tests and helpers that are no longer as they were."""
        words: set[str] = set()
        for file in self.files.values():
            if file.is_program:
                for unit in file.before.units:
                    twin = file.after.by_key.get(unit.key)
                    words |= unit.words if twin is None or twin.statements != unit.statements else set()
                words |= words_of(s for s in difference(file.before.loose, file.after.loose)[0] if not s.is_import)
        return frozenset(words)

    def old_files_at_risk(self, suite: list[Test]) -> list[str] | None:
        """The old test files whose tests may now be treated differently. None is all of them."""
        if self.change.on("config"):
            return None
        running = {file_of(test) for test in suite}
        lending = {test.path for test in suite if test.path != file_of(test)}
        at_risk = []
        for file in self.files.values():
            is_own = file.path in running or (file.path not in lending and _holds_tests(file))
            if (
                file.is_program
                and ((is_own and not file.old) or _only_grew(file))
                and (file.path in running or not is_own)
            ):
                continue
            if not is_own or file.path in lending:
                return None
            at_risk += [file.path] if file.old else []
        return at_risk


def _unit_of(test: Test, outline: Outline) -> Unit | None:
    name = test.name.rpartition("::")[2]
    placed = outline.by_line.get(test.line or 0)
    if placed and (placed.name == name or not outline.path.endswith(".py")):
        return placed
    title = test.id.partition("::")[2]
    fitting = [
        unit
        for unit in outline.units
        if unit.name in (name, *re.split(r"[/(#.:]", name)) or title.endswith(f" {unit.name}")
    ]
    return max(fitting, key=lambda unit: (sum(part in title for part in unit.key), len(unit.name)), default=None)


def _holds_tests(file: ChangedFile) -> bool:
    name = file.path.rpartition("/")[2]
    return bool(re.search(r"^test_.*\.(?:py|rb)$|[._](?:test|spec)\.\w+$|(?:Tests?|IT)\.\w+$", name))


def _ambient(outline: Outline) -> list[Statement]:
    hooks = (statement for unit in outline.units if unit.applies_itself for statement in unit.statements)
    return [*(s for s in outline.loose if not s.is_import and not s.assigned), *hooks]


def _only_grew(file: ChangedFile) -> bool:
    """Nothing but new functions, constants and imports, none of which an old test can notice."""
    old, new = file.before, file.after
    if len(new.by_key) != len(new.units) or (file.old and not old.text):
        return False
    if any((twin := new.by_key.get(unit.key)) is None or twin.statements != unit.statements for unit in old.units):
        return False
    used = frozenset().union(*(unit.words for unit in old.units))
    is_shared = not _holds_tests(file)
    for unit in new.units:
        # In a conftest.py, a new fixture can replace one of the same name from further up.
        overrides = unit.name in used or (is_shared and file.old is None)
        if unit.key not in old.by_key and (unit.applies_itself or overrides):
            return False
    gone, come = difference(old.loose, new.loose)
    if not all(s.is_import and any(set(s.tokens) <= set(other.tokens) for other in come) for s in gone):
        return False
    for statement in come:
        extends = next((s for s in gone if set(s.tokens) <= set(statement.tokens)), None)
        names = set(filter(is_name, statement.tokens[1:])) - set(extends.tokens if extends else ()) - {"import", "from"}
        is_constant = statement.assigned.isupper() and statement.assigned not in used
        if not is_constant and not (statement.is_import and names.isdisjoint(used)):
            return False
    return True


def _substance(statements: list[Statement], subjects: frozenset[str], unit: Unit | None) -> set[str]:
    """The values that a test uses, and the code under test that it names."""
    found = set()
    parameters = {token for s in statements if unit and s.line == unit.line for token in s.tokens if is_name(token)}
    for statement in statements:
        is_label = False
        for at, token in enumerate(statement.tokens):
            is_label = token in ("id", "ids", "reason") or (is_label and token not in (")", "]"))
            names_parameters = token[0] == '"' and set(token[1:].replace(",", " ").split() or "?") <= parameters
            is_title = unit is not None and token[1:] == unit.name
            if (is_literal(token) and not (is_label or names_parameters or is_title)) or (
                token in subjects and statement.tokens[at + 1 : at + 2] == ("(",)
            ):
                found.add(token)
    return found
