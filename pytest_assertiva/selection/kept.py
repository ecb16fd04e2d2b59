"""Finds where a test can leave a changed result for later tests: a cache, a global, an object that lasts."""

import re
from collections.abc import Collection, Iterator

from pytest_assertiva.selection.callers import Masks, callees_of, callers_of, class_mentions, is_lasting, keeps_results
from pytest_assertiva.selection.codebase import Found
from pytest_assertiva.selection.outline import Outline, Statement
from pytest_assertiva.selection.spread import Spread, Why

_CACHING_DECORATOR = re.compile(rb"@.*(?:cach|memo|lazy|once)")
_CACHING_WORD = re.compile("cach|memo")


class Keepers:
    def __init__(self, spread: Spread) -> None:
        self._spread = spread
        self._code = spread.code
        self._holders: dict[tuple[str, int], set[str]] = {}
        self._altered_classes: dict[tuple[str, int], tuple[Outline, Why]] = {}
        self._fixtures_used: Collection[str] = ()
        self._followed: set[tuple[object, ...]] = set()

    def follow(self, altered: Collection[tuple[Found, Why]], ran: Masks, fixtures: Collection[str]) -> None:
        """`ran` and `fixtures` are those of the tests that ran the altered statements."""
        self._fixtures_used = fixtures
        self._followed.clear()
        by_change: dict[str, list[Found]] = {}
        for (outline, number), why in altered:
            if ran.get(outline.path, 0) >> outline.statements[number].line & 1:
                by_change.setdefault(why.change, []).append((outline, number))
        seen: set[tuple[str, int]] = set()
        for change, statements in by_change.items():
            why = Why(change)
            functions = [(outline, outline.statements[number].function) for outline, number in statements]
            callers = callers_of(self._code, functions, ran, seen)
            # A module that a test imports keeps what its statements computed.
            self._spread.touch_all(callers.statements, why)
            for found in [*callers.functions, *(self._cached_functions(ran) if callers.through_operators else ())]:
                if self._spread.is_new("cached", found[0].path, found[1]):
                    self._follow_cached(found[0], found[1], why)
            for outline, number in statements:
                self._follow_value(outline, number, why, ran, is_altered=True)
            for outline, number in {(found[0].path, found[1]): found for found in callers.calls}.values():
                self._follow_value(outline, number, why, ran, is_altered=False)
        for (_, group), (outline, why) in self._altered_classes.items():
            self._alter_holders(outline, group, why, ran)
        self._altered_classes.clear()

    def _is_new(self, *key: object) -> bool:
        """Many callers lead to the same code. For the same tests, it need be followed only once."""
        known = key in self._followed
        self._followed.add(key)
        return not known

    def _follow_value(self, outline: Outline, number: int, why: Why, ran: Masks, is_altered: bool) -> None:
        """An altered condition can also lead to a write that did not run before."""
        depending = [one for one in dependents_of(outline, number) if is_altered or ran[outline.path] >> one.line & 1]
        depending = [one for one in depending if self._is_new("statement", outline.path, one.line, one.column)]
        for statement in depending:
            self._follow_writes(outline, statement, why)
        # The value can be handed to a function that stores it.
        for other, function in callees_of(self._code, outline, depending, depth=1, among=ran):
            for statement in other.body(function) if self._is_new("callee", other.path, function) else ():
                if ran[other.path] >> statement.line & 1 and any(map(is_lasting, statement.writes)):
                    self._follow_writes(other, statement, why)

    def _follow_writes(self, outline: Outline, statement: Statement, why: Why) -> None:
        spread, definition = self._spread, outline.statements[statement.function]
        for token in statement.writes:
            if token == "#":
                body = ((outline, inner) for inner in outline.within(statement.function))
                spread.touch_later(body, why.by(definition.name))
            elif token[0] == "^":
                self._follow_closure(outline, definition, token[1:], why)
            elif token[0] == "$":
                is_test = definition.name.startswith("test") and spread.project.role_of(outline.path) == "test"
                if is_test and token[1:] in spread.recording.shared_reach:
                    spread.alter_fixture(token[1:], why)
            elif token[0] not in "~+":
                spread.alter_state(token, why)
            elif definition.group >= 0 and definition.name != "__init__":
                members = (outline.statements[n] for _, n in self._code.in_file(outline.path, f"={token[1:]}"))
                of_the_class = any(one.group == definition.group and "=container" in one.decorators for one in members)
                if token[0] == "+" and of_the_class:
                    spread.alter_state(token, why)
                self._altered_classes.setdefault((outline.path, definition.group), (outline, why))

    def _follow_closure(self, outline: Outline, inner: Statement, name: str, why: Why) -> None:
        """The names of a function last if it ran outside any test, as a decorator does."""
        outer = inner.function
        while outer >= 0 and not any(name in one.binds for one in outline.body(outer)):
            if outline.statements[outer].function < 0:
                break
            outer = outline.statements[outer].function
        recording = self._spread.recording
        lasting = [
            reach.get(outline.path, "0") for reach in (recording.outside_tests, *recording.shared_reach.values())
        ]
        is_lazy = not self._spread.outside.get(outline.path)
        if is_lazy or any(int(mask, 16) >> one.line & 1 for mask in lasting for one in outline.body(outer)):
            users = (found for found in self._code.in_file(outline.path, name) if found[1] in outline.within(outer))
            self._spread.touch_later(users, why.by(name))

    def _cached_functions(self, ran: Masks) -> Iterator[Found]:
        for path, mask in ran.items():
            if _CACHING_DECORATOR.search(self._code.texts.get(path) or b""):
                outline = self._code.outline(path)
                for number, statement in enumerate(outline.statements):
                    if keeps_results(statement) and any(mask >> one.line & 1 for one in outline.body(number)):
                        yield outline, number

    def _follow_cached(self, outline: Outline, number: int, why: Why) -> None:
        definition, spread = outline.statements[number], self._spread
        is_per_object = definition.group >= 0 and any("property" in name for name in definition.decorators)
        is_cached = keeps_results(definition) and not is_per_object
        if keeps_results(definition) and is_per_object:
            self._altered_classes.setdefault((outline.path, definition.group), (outline, why))
        if is_cached:
            spread.alter_state(f".{definition.name}", why)
        # It can be called by another name, or be cached as in `fast = lru_cache()(slow)`.
        for other, index in (
            self._code.references(outline.path, definition.name)
            if is_cached
            else self._code.mentioning(f"!{definition.name}", self._code.files_with_caches)
        ):
            one = other.statements[index]
            wraps = one.kind == "assign" and any(
                _CACHING_WORD.search(token) for token in one.mentions if token[0] != '"'
            )
            if one.function < 0 and one.kind in ("assign", "import") and (is_cached or wraps):
                for name in one.binds:
                    spread.alter_state(name, why)

    def _alter_holders(self, outline: Outline, group: int, why: Why, ran: Masks) -> None:
        """An object changed. That lasts if something holds objects of its class, and an affected test used that."""
        if (outline.path, group) not in self._holders:
            mentions = class_mentions(self._code, outline, outline.statements[group].name, self._code.texts)
            found = {holder for other, number in mentions for holder in self._holders_at(other, number, depth=1)}
            self._holders[outline.path, group] = found
        holders = self._holders[outline.path, group]
        for holder in sorted(holders):
            name = holder.lstrip(".$")
            if holder[0] == "$":
                if name in self._fixtures_used:
                    self._spread.alter_fixture(name, why)
            elif any(
                ran.get(other.path, 0) >> other.statements[n].line & 1
                for other, n in (*self._code.mentioning(name, ran), *self._code.members(name, ran))
            ):
                self._spread.alter_state(holder, why)
                holders.remove(holder)

    def _holders_at(self, outline: Outline, number: int, depth: int) -> Iterator[str]:
        """The names under which the object that a statement makes can outlive a test. `$` marks a fixture."""
        statement = outline.statements[number]
        if "=calls" not in statement.mentions or statement.kind in ("def", "class") or statement.dormant:
            return
        if statement.function < 0:
            names = statement.binds if statement.group < 0 else [outline.statements[statement.group].name]
            yield from (*names, *(token for token in statement.writes if token[0] != "*"))
            return
        function, later = outline.statements[statement.function], list(dependents_of(outline, number))
        for fixture, reach in self._spread.recording.shared_reach.items():
            if int(reach.get(outline.path, "0"), 16) >> statement.line & 1:
                yield f"${fixture}"
        yield from [function.name] if keeps_results(function) else ()
        yield from (token for one in later for token in one.writes if is_lasting(token) and token[0] != "*")
        # A factory's result can be held too.
        if depth and any("=gives" in one.mentions for one in later) and not function.name.startswith("__"):
            for other, index in self._code.references(outline.path, function.name):
                yield from self._holders_at(other, index, depth - 1)


def dependents_of(outline: Outline, number: int) -> Iterator[Statement]:
    """A statement, and those of its function whose values or whose running can depend on it."""
    start = outline.statements[number]
    names: set[str] = set()
    governed_to = 0
    for statement in outline.body(start.function):
        if statement is start or start.line < statement.line <= governed_to or not names.isdisjoint(statement.reads):
            yield statement
            names.update(statement.reads if statement.kind == "effect" else statement.binds)
            governed_to = max(governed_to, statement.end)
