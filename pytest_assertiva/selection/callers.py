"""Follows a difference in a function up through the calls that ran, and down to the state that it can leave."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from pytest_assertiva.selection.codebase import Codebase, Found
from pytest_assertiva.selection.outline import Outline, Statement

Masks = Mapping[str, int]
CONSTRUCTORS = frozenset({"__init__", "__new__", "__post_init__", "__attrs_post_init__"})
_KEEPS_RESULTS = re.compile(r"cach|memo|lazy|once|reify|singleton", re.IGNORECASE)


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def keeps_results(definition: Statement) -> bool:
    return any(_KEEPS_RESULTS.search(name) for name in definition.decorators if name[0] != "=")


@dataclass(slots=True)
class Callers:
    functions: list[Found] = field(default_factory=list)
    """Those that were given, and those that may have called them."""
    statements: list[Found] = field(default_factory=list)
    """Callers outside any function."""
    calls: list[Found] = field(default_factory=list)
    """Callers in a function."""
    orphans: list[Found] = field(default_factory=list)
    """Functions that something other than the project's code must have called."""
    through_operators: bool = False


def callers_of(code: Codebase, functions: Iterable[Found], ran: Masks, seen: set[tuple[str, int]]) -> Callers:
    """Calls are matched by name, and count only where their line ran. What is in `seen` is not followed again."""
    result, pending = Callers(), list(functions)
    for outline, number in pending:
        if (outline.path, number) in seen:
            continue
        seen.add((outline.path, number))
        statement = outline.statements[number]
        if statement.kind == "import":
            mentions = code.references(outline.path, statement.name, ran)
        else:
            result.functions.append((outline, number))
            mentions = list(_possible_calls(code, outline, statement, ran))
            result.through_operators |= is_special(statement.name) and statement.name not in CONSTRUCTORS
        is_called = statement.kind == "import"
        for other, index in mentions:
            caller = other.statements[index]
            if caller.kind == "import":
                pending.append((other, index))
            elif ran.get(other.path, 0) >> caller.line & 1:
                is_called = True
                if caller.function >= 0:
                    pending.append((other, caller.function))
                    result.calls.append((other, index))
                else:
                    result.statements.append((other, index))
        if statement.function >= 0 and statement.kind == "def":
            if any(ran.get(outline.path, 0) >> other.line & 1 for other in outline.body(statement.function)):
                pending.append((outline, statement.function))
        elif not is_called and not any(other.statements[index].kind == "import" for other, index in mentions):
            result.orphans.append((outline, number))
    return result


def _possible_calls(code: Codebase, outline: Outline, definition: Statement, ran: Masks) -> Iterator[Found]:
    name = definition.name
    is_handed_on = bool(definition.function >= 0 or definition.foreign_decorators or code.mentioning(f"!{name}", ran))
    if definition.group < 0:
        yield from code.references(outline.path, name, ran)
    else:
        owner = outline.statements[definition.group].name
        if name not in CONSTRUCTORS:
            yield from ((o, n) for o, n in code.members(name, ran) if f"-{name}" not in o.statements[n].mentions)
        if is_special(name):
            is_handed_on = name == "__call__" or bool(name in CONSTRUCTORS and code.mentioning(f"!{owner}", ran))
            yield from class_mentions(code, outline, owner, ran)
            yield from (
                found for found in code.in_file(outline.path, "()") if found[1] in outline.within(definition.group)
            )
        else:
            yield from code.mentioning("*attr", ran)
            yield from code.in_file(outline.path, name)
    if is_handed_on:
        yield from code.mentioning("()", ran)


def class_mentions(code: Codebase, outline: Outline, name: str, ran: Collection[str]) -> Iterator[Found]:
    """Those of its subclasses too."""
    pending = [(outline.path, name)]
    for path, known_as in pending:
        for other, index in code.references(path, known_as):
            statement = other.statements[index]
            is_base = any(base.endswith((f"<{known_as}", f".{known_as}")) for base in statement.decorators)
            if (statement.kind == "import" or is_base) and (other.path, statement.name) not in pending:
                pending.append((other.path, statement.name))
            if other.path in ran and (
                "=calls" in statement.mentions or statement.kind == "class" or known_as in statement.decorators
            ):
                yield other, index


def callees_of(
    code: Codebase,
    outline: Outline,
    statements: Iterable[Statement],
    depth: int = 2,
    among: Collection[str] | None = None,
) -> list[Found]:
    """The project's functions and classes that some statements may call, and those that these may call."""
    found: dict[tuple[str, int], Found] = {}
    level = [(outline, statement) for statement in statements]
    for _ in range(depth):
        deeper: list[tuple[Outline, Statement]] = []
        for owner, statement in level:
            for other, number in _definitions(code, owner, statement, among):
                if (other.path, number) not in found and (among is None or other.path in among):
                    found[other.path, number] = other, number
                    deeper += [(other, other.statements[inner]) for inner in other.within(number)]
        level = deeper
    return list(found.values())


def _definitions(
    code: Codebase, outline: Outline, statement: Statement, among: Collection[str] | None, bases: int = 4
) -> Iterator[Found]:
    for token in statement.mentions if "=calls" in statement.mentions or statement.decorators else ():
        name = token.lstrip(".~")
        if not name.isidentifier() or f'"{name}' in statement.mentions:
            continue
        is_local = token[0] == "~" or (token == name and name not in outline.imported)
        for other, number in code.in_file(outline.path, f"={name}") if is_local else code.definitions(name, among):
            definition = other.statements[number]
            if definition.kind == "def":
                yield other, number
            elif definition.kind == "class":
                yield from _definitions(code, other, definition, among, bases - 1) if bases else ()
                inner = ((index, other.statements[index]) for index in other.within(number))
                hooks = CONSTRUCTORS | {"__init_subclass__"}
                yield from ((other, index) for index, member in inner if member.kind == "def" and member.name in hooks)


def is_lasting(token: str) -> bool:
    """Whether every later caller shares what a write goes to."""
    return token[0] not in "~+$#^"


def lasting_writes(outline: Outline, function: int) -> set[str]:
    """What a function, or one defined in it, writes to that every later caller shares."""
    statements = (outline.statements[number] for number in outline.within(function))
    tokens = {token for statement in statements for token in statement.writes}
    # A function that is itself inside another, as a decorator's is, shares that one's names.
    return {
        token.lstrip("^")
        for token in tokens
        if is_lasting(token) or (token[0] == "^" and outline.statements[function].function >= 0)
    }
