"""Follows changes through a recording: from statements to names, from names to lines, and from lines to tests."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from pytest_assertiva.evidence.recording import Recording
from pytest_assertiva.probe.project import Project
from pytest_assertiva.selection.callers import callees_of, callers_of, is_special, lasting_writes
from pytest_assertiva.selection.codebase import Codebase, Found
from pytest_assertiva.selection.outline import Outline, Statement, stem_of
from pytest_assertiva.wording import say

_READ_BY_PYTEST = ("pytest_", "pytestmark", "collect_ignore", "setup", "teardown", "setUp", "tearDown", "__test__")
_ASKED_FOR_BY_LIBRARIES = ("keys", "items", "read", "readline", "write", "flush", "close", "seek", "fileno")
_PLAIN_BASE = re.compile(r"<(?:\w+\.)?(?:object|ABC|ABCMeta|Generic|Protocol|Exception|ValueError)")


class Why(NamedTuple):
    change: str
    """The place that changed."""
    through: str = ""
    """The name by which the change gets to the test, if not directly."""

    def __str__(self) -> str:
        if self.through:
            return say(
                "It uses `{name}`, which the change to `{place}` can alter.", name=self.through, place=self.change
            )
        return say("It runs `{place}`, which changed.", place=self.change)

    def by(self, name: str) -> Why:
        return Why(self.change, name)


class Spread:
    """Add changes, then `settle`. Nothing is ever taken back."""

    def __init__(self, code: Codebase, recording: Recording, project: Project) -> None:
        self.code = code
        self.recording = recording
        self.project = project
        self.everything: str | None = None
        self.lines: dict[str, dict[Why, int]] = {}
        """Lines that may behave differently for whoever runs them."""
        self.fresh: list[tuple[Found, Why]] = []
        """Such statements that have not been followed through the tests yet."""
        self.definitions: dict[tuple[str, str], Why] = {}
        self.docstrings: dict[tuple[str, str], Why] = {}
        self.fixtures: dict[tuple[str, str], Why] = {}
        """By the start of the test ids that can see the fixture, and its name."""
        self.scopes: dict[str, Why] = {}
        """Starts of test ids."""
        self.names: dict[str, Why] = {}
        self.hidden: dict[str, Why] = {}
        """Files whose lines were not recorded."""
        self.reloaded: set[str] = set()
        """Files of which something that runs at import or collection may give another result."""
        self.outside = {path: int(mask, 16) for path, mask in recording.outside_tests.items()}
        self.work: deque[Callable[[], None]] = deque()
        self._done: set[tuple[object, ...]] = set()
        self._followed: set[tuple[str, int]] = set()
        self._at_import: dict[Why, list[Found]] = {}

    def settle(self) -> None:
        while (self.work or self._at_import) and not self.everything:
            if self.work:
                self.work.popleft()()
            else:
                self._follow_import(*self._at_import.popitem())

    def widen(self, why: Why) -> None:
        reason = say("The change to `{place}` can affect the whole process.", place=why.change)
        self.everything = self.everything or reason

    def is_new(self, *key: object) -> bool:
        known = key in self._done
        self._done.add(key)
        return not known

    def mark(self, found: Found, why: Why) -> None:
        """A statement in a function may behave differently."""
        outline, number = found
        statement = outline.statements[number]
        if self.is_new("line", outline.path, number):
            self.mark_lines(outline.path, 1 << statement.line, why)
            self.follow(found, why)

    def follow(self, found: Found, why: Why, at_import: bool = True) -> None:
        """What a statement in a function gave may have been kept."""
        outline, number = found
        statement = outline.statements[number]
        function = (outline, statement.function)
        self.fresh.append((found, why))
        if outline.path in self.recording.unmeasured:
            self.hidden.setdefault(outline.path, why)
        # A body on the line of its `def` seems to run at import, whether it did or not.
        if at_import and self.outside.get(outline.path, 0) >> statement.line & 1:
            self.reloaded.add(outline.path)
            self._at_import.setdefault(Why(why.change), []).append(function)

    def mark_lines(self, path: str, mask: int, why: Why) -> None:
        masks = self.lines.setdefault(path, {})
        masks[why] = masks.get(why, 0) | mask

    def touch(self, found: Found, why: Why) -> None:
        """A statement uses something that may differ."""
        outline, number = found
        if outline.statements[number].function >= 0:
            self.mark(found, why)
        elif self.is_new("statement", outline.path, number):
            self.work.append(partial(self.redefine, outline, number, why, edited=False))

    def touch_all(self, statements: Iterable[Found], why: Why, inside: bool = False) -> None:
        for outline, number in statements:
            if not inside or outline.statements[number].function >= 0:
                self.touch((outline, number), why)

    def touch_later(self, statements: Iterable[Found], why: Why) -> None:
        """What a test leaves behind cannot alter what ran at import."""
        for outline, number in statements:
            if outline.statements[number].function >= 0 and self.is_new("later", outline.path, number):
                self.mark_lines(outline.path, 1 << outline.statements[number].line, why)
                self.follow((outline, number), why, at_import=False)

    def alter_state(self, token: str, why: Why, at_import: bool = False) -> None:
        """Something that outlives a test may hold another value."""
        name = token.lstrip(".~+")
        if token == "*process":
            readers = [found for word in (".environ", "environ", ".getenv") for found in self.code.mentioning(word)]
            self.touch_later(readers, why.by("os.environ"))
        elif self.is_new("state", name, at_import):
            self.names.setdefault(name, why.by(name))
            bare = self.code.mentioning(name) if token[0] not in "~+" else []
            readers = [found for found in (*bare, *self.code.members(name)) if not _only_maintains(*found, name)]
            (self.touch_all if at_import else self.touch_later)(readers, why.by(name))

    def redefine(self, outline: Outline, number: int, why: Why, edited: bool) -> None:
        """A statement that runs when its module loads may give another result."""
        statement = outline.statements[number]
        is_recorded = outline is self.code.outline(outline.path)
        if statement.dormant:
            self.mark_lines(outline.path, is_recorded << statement.line, why)
            return
        self.reloaded.add(outline.path)
        if statement.kind in ("def", "class"):
            self.definitions.setdefault((outline.path, statement.name), why)
            self._redefine_fixture(outline, statement, why)
            if is_recorded and statement.kind == "def":
                for inner in outline.within(number):
                    self.mark((outline, inner), why)
        elif statement.kind == "other" and is_recorded:
            self.touch_all(
                ((outline, inner) for inner in outline.within(number) if outline.statements[inner].function < 0), why
            )
        for name in statement.binds:
            if name.startswith(_READ_BY_PYTEST) and self.project.role_of(outline.path) == "test":
                self._affect_scope(outline, statement, why, everywhere=name.startswith("pytest_"))
            elif name.startswith("pytest_") and statement.kind == "def":
                self.widen(why)
            if statement.group >= 0:
                self._alter_member(outline, statement, name, why.by(name))
            elif name == "__all__":
                self._alter_exports(outline, statement, why)
            else:
                self.alter_name(outline.path, name, why.by(name))
                if statement.kind != "def" and (edited or statement.kind != "import"):
                    self._if_a_framework_reads(outline.path, name, why)
        if (
            statement.kind == "import"
            and self.project.role_of(outline.path) == "test"
            and (edited or self._names_fixture(statement))
        ):
            # An import can bring a fixture along.
            self.fixtures.setdefault((self._scope_of(outline, statement), statement.name), why.by(statement.name))
        self.side_effects(outline, statement, why)

    def _names_fixture(self, statement: Statement) -> bool:
        return any(name == statement.name for _, name in self.fixtures)

    def _redefine_fixture(self, outline: Outline, statement: Statement, why: Why) -> None:
        for trait in statement.decorators:
            if trait == "=autouse":
                self._affect_scope(outline, statement, why)
            elif trait.startswith("=fixture:"):
                name = trait.partition(":")[2]
                self.alter_fixture(name, why, self._scope_of(outline, statement))

    def alter_fixture(self, name: str, why: Why, scope: str = "") -> None:
        self.fixtures.setdefault((scope, name), why.by(name))

    def _affect_scope(self, outline: Outline, statement: Statement, why: Why, everywhere: bool = False) -> None:
        if everywhere and outline.path.endswith("conftest.py"):
            self.widen(why)
        self.scopes.setdefault(self._scope_of(outline, statement), why.by(statement.name))
        if statement.group >= 0:
            self._alter_class(outline, statement.group, why)

    def _scope_of(self, outline: Outline, statement: Statement) -> str:
        folder, slash, name = outline.path.rpartition("/")
        if name == "conftest.py":
            return folder + slash
        if (
            outline.path not in self.recording.whole_files
            and not name.startswith("test_")
            and not name.endswith("_test.py")
        ):
            return ""
        return f"{outline.path}::"

    def alter_name(self, path: str, name: str, why: Why) -> None:
        if not self.is_new("name", path, name):
            return
        self.names.setdefault(name, why)
        stem = stem_of(path)
        self.touch_all(self.code.references(path, name), why)
        for outline, _ in self.code.mentioning(f"{stem}:*"):
            self.alter_name(outline.path, name, why)
            self._if_a_framework_reads(outline.path, name, why)
        if name in ("__getattr__", "__dir__", "__path__"):
            self.touch_all(self.code.mentioning(f"@{stem}"), why)
        if self.is_new("module", path):
            self.touch_all([*self.code.mentioning(f"!{stem}"), *self.code.in_file(path, "*globals")], why)
            if self.project.role_of(path) == "source":
                self.touch_all([*self.code.mentioning("*anyname"), *self.code.in_file(path, "*import")], why)

    def _alter_exports(self, outline: Outline, statement: Statement, why: Why) -> None:
        self.alter_name(outline.path, "__all__", why.by("__all__"))
        for other, _ in self.code.mentioning(f"{stem_of(outline.path)}:*"):
            listed = {name[1:] for name in statement.decorators}
            for name in listed | {name for one in outline.body(-1) if one.group < 0 for name in one.binds}:
                self.alter_name(other.path, name, why.by(name))

    def _if_a_framework_reads(self, path: str, name: str, why: Why) -> None:
        """A module that the project never imports, such as Django's settings, is there for a library to read."""
        code, stem = self.code, stem_of(path)
        collected = path in self.recording.whole_files or path.endswith(("conftest.py", "__init__.py"))
        if collected or path not in code.texts or stem.startswith("test_"):
            return
        imports = code.mentioning(f"@{stem}")
        is_imported = any(code.is_project_name(other, other.statements[number].name) for other, number in imports)
        if code.mentioning("@django"):
            is_read_by_us = is_imported and name != "urlpatterns" and "settings" not in path
        elif is_imported:
            is_read_by_us = True
        else:
            is_read_by_us = bool(code.mentioning("*import") and code.references(path, name))
        # Flask takes a module of settings by its name.
        is_named = (other.statements[number] for other, number in code.mentioning(f".{stem}"))
        if not is_read_by_us or (name.isupper() and any(".from_object" in one.mentions for one in is_named)):
            self.widen(why)

    def _alter_member(self, outline: Outline, statement: Statement, name: str, why: Why) -> None:
        group = outline.statements[statement.group]
        is_test_code = self.project.role_of(outline.path) == "test"
        if is_test_code and statement.kind == "def" and name.startswith("test"):
            self.definitions.setdefault(("", name), why)  # A class in another file may inherit it.
            return
        if is_test_code:
            # Only the tests that use this class can meet its members.
            self.touch_all([*self.code.in_file(outline.path, name), *self.code.in_file(outline.path, f"~{name}")], why)
            self._alter_class(outline, statement.group, why)
            return
        if self.is_new("member", name) and not is_special(name):
            self.names.setdefault(name, why)
            self.touch_all(self.code.members(name), why)
            self._touch_computed(outline, statement, why)
        self.touch_all(self.code.in_file(outline.path, name), why)
        for other, number in self.code.mentioning(f"!{group.name}"):
            # A library that is handed the class may read any member.
            if "=calls" in other.statements[number].mentions:
                self.touch((other, number), why.by(group.name))
        if is_special(name) or name in _ASKED_FOR_BY_LIBRARIES or not self.is_plain(outline, group):
            self._alter_class(outline, statement.group, why)

    def _touch_computed(self, outline: Outline, member: Statement, why: Why) -> None:
        """Code that looks members up by a computed name. At import, only that which was given this class matters."""
        self.touch_later(self.code.mentioning("*attr"), why)
        self.touch_all(
            (
                (other, n)
                for other, n in self.code.in_file(outline.path, "*attr")
                if other.statements[n].function < 0
                or other.statements[other.statements[n].function].group == member.group
            ),
            why,
        )

    def _alter_class(self, outline: Outline, number: int, why: Why) -> None:
        name = outline.statements[number].name
        for recorded, index in self.code.in_file(outline.path, f"={name}"):
            self.touch((recorded, index), why.by(name))
            if self.is_new("class", outline.path, index):
                self.touch_all(((recorded, inner) for inner in recorded.within(index)), why.by(name), inside=True)

    def is_plain(self, outline: Outline, group: Statement, depth: int = 0) -> bool:
        """Whether only the project's own code, by name, can use the members of a class."""
        for base in (name for name in group.decorators if not _PLAIN_BASE.fullmatch(name)):
            if base[0] != "<" or depth > 10 or not self.code.is_project_name(outline, base[1:].partition(".")[0]):
                return False
            found = self.code.mentioning(f"={base[1:].rpartition('.')[2]}")
            for other, number in found:
                members = {other.statements[inner].name for inner in other.within(number)}
                parent = other.statements[number]
                if (
                    parent.kind != "class"
                    or "__init_subclass__" in members
                    or not self.is_plain(other, parent, depth + 1)
                ):
                    return False
            if not found:
                return False
        return True

    def side_effects(self, outline: Outline, statement: Statement, why: Why) -> None:
        """What a statement outside any function does besides binding names."""
        if statement.kind == "import" or (statement.kind == "def" and not statement.foreign_decorators):
            return
        if "*process" in statement.writes:
            self.widen(why)
        tokens = set(statement.writes)
        for other, number in callees_of(self.code, outline, [statement]):
            tokens |= lasting_writes(other, number)
            if "*process" in tokens and statement.kind != "class":
                self.widen(why)
        for token in tokens:
            self.alter_state(token, why, at_import=True)
        if statement.kind == "class":
            self.touch_all(self.code.mentioning(".__subclasses__"), why.by(statement.name))
        for target in statement.decorators if statement.kind == "effect" else statement.foreign_decorators:
            self._alter_receiver(outline, statement, target, why)

    def _alter_receiver(self, outline: Outline, statement: Statement, target: str, why: Why) -> None:
        """`app.route(...)` changes `app`. Such a call to a library can change anything."""
        root, *rest = target.split(".")
        if self.code.is_project_name(outline, root):
            for name in [root, *rest][:-1] if rest else [root] if statement.writes else []:
                if name not in self.code.stems or self.code.mentioning(f"={name}"):
                    self.alter_state(name, why, at_import=True)
            if statement.kind == "effect":
                self._alter_arguments(statement, why)
        elif root in outline.imported and statement.group < 0:
            is_test = self.project.role_of(outline.path) == "test" and statement.name.lower().startswith("test")
            is_test |= any(trait.startswith("=fixture") for trait in statement.decorators)
            is_used = any(statement.name in one.mentions for one in outline.statements)
            # `@click.option` under `@cli.command` is reached through `cli`.
            is_used |= any(
                "." in one and self.code.is_project_name(outline, one.partition(".")[0])
                for one in statement.foreign_decorators
            )
            if target == "pytest.importorskip":
                self.scopes.setdefault(f"{outline.path}::", why)
            elif statement.kind == "effect" or not (
                is_test or is_used or self.code.references(outline.path, statement.name)
            ):
                self.widen(why)
        elif statement.kind == "effect":
            self._alter_arguments(statement, why)

    def _alter_arguments(self, statement: Statement, why: Why) -> None:
        for token in statement.mentions:
            if token[0] == "!":
                self.alter_state(token[1:], why, at_import=True)

    def _follow_import(self, why: Why, functions: list[Found]) -> None:
        """Functions that ran outside any test made what the modules now hold."""
        callers = callers_of(self.code, functions, self.outside, self._followed)
        for outline, number in callers.functions:
            for token in lasting_writes(outline, number):
                self.widen(why) if token == "*process" else self.alter_state(token, why, at_import=True)
            if outline.statements[number].name.startswith("pytest_"):
                self.widen(why)
        self.touch_all(callers.statements, why)
        for outline, number in _really_ran(callers.orphans):
            if (group := outline.statements[number].group) >= 0:
                self._alter_class(outline, group, why)
            elif outline.statements[number].decorators:
                self.touch((outline, number), why)
            else:
                self.widen(why)


def _only_maintains(outline: Outline, number: int, name: str) -> bool:
    """Whether a statement is in a function that adds to some state, and tells its caller nothing."""
    statement = outline.statements[number]
    if statement.kind == "effect" and any(token.lstrip(".~+") == name for token in statement.writes):
        return True
    body = outline.body(statement.function) if statement.function >= 0 else [statement]
    written = {token.lstrip(".~+") for one in body for token in one.writes}
    return written == {name} and not any("=gives" in one.mentions or "()" in one.mentions for one in body)


def _really_ran(functions: Iterable[Found]) -> Iterator[Found]:
    return ((outline, n) for outline, n in functions if outline.statements[n].end > outline.statements[n].line)
