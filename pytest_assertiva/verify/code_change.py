"""What a change does to the code under test, as far as its text tells."""

import difflib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from pytest_assertiva.verify.change import ChangedFile
from pytest_assertiva.verify.outline import Outline, Statement, is_literal, is_name, words_of
from pytest_assertiva.verify.python_meaning import meanings


def difference(old: list[Statement], new: list[Statement]) -> tuple[list[Statement], list[Statement]]:
    """The statements that went, and those that came."""
    gone: list[Statement] = []
    come: list[Statement] = []
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            gone += old[start:end]
            come += new[new_start:new_end]
    return gone, come


@dataclass(frozen=True)
class ChangedFunction:
    path: str
    name: str
    line: int
    body: range


class CodeChange:
    def __init__(self, files: list[ChangedFile]) -> None:
        self.files = [file for file in files if file.is_program]
        self.edits = {file.path: difference(file.before.statements, file.after.statements) for file in self.files}

    @cached_property
    def meaningful(self) -> list[ChangedFile]:
        """Files that differ in more than comments, layout, types, imports, version and the names of variables."""
        return [file for file in self.files if _means_something_else(file)]

    @cached_property
    def functions(self) -> list[ChangedFunction]:
        """Those that are new, or whose code differs."""
        changed = []
        for file in self.meaningful:
            old, new = meanings(file.before), meanings(file.after)
            for unit in file.after.units:
                name, former = ".".join(unit.key), file.before.by_key.get(unit.key)
                differs = former is None or former.statements != unit.statements
                body = [s for s in unit.statements if s.line > unit.line and s.tokens[0] not in (".", "pass", "}")]
                if differs and body and (name not in new or old.get(name) != new[name]):
                    changed.append(ChangedFunction(file.path, name, unit.line, range(body[0].line, unit.lines.stop)))
        return changed

    @cached_property
    def new_lines(self) -> dict[str, set[int]]:
        lines = ((file.path, self.edits[file.path][1]) for file in self.meaningful)
        return {path: {n for s in come for n in range(s.line, s.end + 1)} for path, come in lines if come}

    @cached_property
    def removed_names(self) -> frozenset[str]:
        return frozenset().union(*(_only_in(file.before, file.after) for file in self.files))

    @cached_property
    def added_names(self) -> frozenset[str]:
        return frozenset().union(*(_only_in(file.after, file.before) for file in self.files))

    @cached_property
    def vanished(self) -> frozenset[str]:
        """Names and strings that the changed files held, and no longer hold anywhere."""
        words = frozenset().union(*(file.before.words for file in self.files))
        return words.difference(*(file.after.words for file in self.files))

    def literals(self, ran: set[tuple[str, int]]) -> list[tuple[set[str], set[str]]]:
        """For each file, those that only went and those that only came. Not from functions of which no line `ran`."""
        pairs = []
        for file in self.files:
            idle = {unit.key for unit in file.after.units if ran} - {
                unit.key for path, line in ran if path == file.path and (unit := file.after.by_line.get(line))
            }
            sides = zip(self.edits[file.path], (file.before, file.after), strict=True)
            gone, come = (
                words_of(s for s in edit if not ((unit := outline.by_line.get(s.line)) and unit.key in idle))
                for edit, outline in sides
            )
            pairs.append(({*filter(is_literal, gone - come)}, {*filter(is_literal, come - gone)}))
        return pairs


def _only_in(one: Outline, other: Outline) -> set[str]:
    """Names that code written against `one` can use, and that `other` may lack."""
    names = {word for word in one.words - other.words if is_name(word)}
    names |= {unit.name for unit in one.units if unit.key not in other.by_key}
    names |= _defined(one) - _defined(other)
    for unit in one.units:
        if (twin := other.by_key.get(unit.key)) and _heading(unit.statements) != _heading(twin.statements):
            names |= {unit.name, *unit.owner, *_heading(unit.statements)}
    if one.text and not other.text:
        names |= set(re.split(r"[/.]", one.path))
    return names | ({PurePosixPath(one.path).parent.name} if not other.text else set())


def _defined(outline: Outline) -> set[str]:
    shared = (s for s in outline.loose if s.is_import or {"class", "exports", "export"}.intersection(s.tokens[:3]))
    return {*words_of(shared), *(statement.assigned for statement in outline.loose)}


def _heading(statements: list[Statement]) -> tuple[str, ...]:
    return next(statement for statement in (*statements, statements[-1]) if not statement.is_decorator).tokens


def _means_something_else(file: ChangedFile) -> bool:
    old, new = meanings(file.before), meanings(file.after)
    if old and new:
        return old != new
    before, after = ([s for s in side.statements if not s.is_import] for side in (file.before, file.after))
    return before != after or (file.old is not None and not file.before.text and file.old != file.new and not after)
