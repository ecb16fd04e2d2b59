"""Finds the tests that lean on earlier tests, and puts the likeliest failures first where order cannot matter."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pytest_assertiva.evidence.lines import union_of
from pytest_assertiva.evidence.recording import RecordedTest, Recording
from pytest_assertiva.selection.affected import runs_any
from pytest_assertiva.selection.callers import keeps_results
from pytest_assertiva.selection.codebase import Codebase
from pytest_assertiva.selection.outline import Outline, Statement

ORDER_MARKERS = frozenset({"order", "run", "dependency", "depends", "incremental", "first", "last", "xdist_group"})
_SETS_UP = re.compile(r"set_?up|tear_?down", re.IGNORECASE)
_CAN_WRITE = re.compile(
    rb"\bglobal\b|\bnonlocal\b|(?:\.\w+|\]) *[-+|]?= |\bdel |setattr|\bnext\(|\.(?:a(?:dd|ppend)|c(?:lear|hdir)|discard"
    rb"|extend|insert|p(?:op|ut)|re(?:gister|move|verse)|s(?:e|ort)|update)"
)


@dataclass(slots=True)
class Ties:
    needs: dict[str, set[str]] = field(default_factory=dict)
    """For a test, the earlier tests that leave something it uses."""
    keep_files: set[str] = field(default_factory=set)
    """Files whose tests must keep their order."""
    keep_all: bool = False

    def add(self, test: str, earlier: str, is_needed: bool = True) -> None:
        if is_needed:
            self.needs.setdefault(test, set()).add(earlier)
        self.keep_files.add(file_of(test))
        self.keep_all |= file_of(test) != file_of(earlier)


@dataclass(slots=True)
class State:
    """The lines that write to one shared thing, reset it in a fixture, and read it."""

    writes: dict[str, int] = field(default_factory=dict)
    resets: dict[str, int] = field(default_factory=dict)
    reads: dict[str, int] = field(default_factory=dict)

    def is_written_by(self, test: RecordedTest) -> bool:
        return runs_any(test.reach, self.writes)

    def is_read_by(self, test: RecordedTest, token: str) -> bool:
        return token[1:] in test.fixtures if token[0] == "$" else runs_any(test.reach, self.reads)


def file_of(test: str) -> str:
    return test.partition("::")[0]


def find_ties(code: Codebase, recording: Recording, chosen: Collection[str], ties: Ties) -> None:
    tests = recording.tests
    ran = union_of(tests[name].reach for name in chosen)
    for token, state in shared_states(code, recording, ran).items():
        writers: list[str] = []
        last_in_file: dict[str, list[str]] = {}
        for name, test in tests.items():
            writes = state.is_written_by(test)
            uses = state.is_read_by(test, token) or (writes and token[0] != "$")
            if uses and writers and not runs_any(test.reach, state.resets):
                near = last_in_file.get(file_of(name), [])
                # The one before it needs those before that, so one link is enough.
                for earlier in near[-1:] or writers[-1:]:
                    ties.add(name, earlier, is_needed=bool(near) or not writes)
            if writes and (token[0] != "$" or uses):
                writers.append(name)
                last_in_file.setdefault(file_of(name), []).append(name)
    written: dict[str, str] = {}
    for name, test in tests.items():
        for use in test.uses:
            if use[1] in written and use[1] not in test.writes:
                ties.add(name, written[use[1]])
        written |= dict.fromkeys(test.writes, name)


def shared_states(code: Codebase, recording: Recording, ran: Mapping[str, int]) -> dict[str, State]:
    states: dict[str, State] = {}
    for path in ran:
        if not _CAN_WRITE.search(code.texts.get(path) or b""):
            continue
        outline = code.outline(path)
        for statement in outline.statements:
            for token in statement.writes if statement.function >= 0 else ():
                if token[0] in "~#^" or (token[0] == "$" and token[1:] not in recording.shared_reach):
                    continue
                if (token[0] == "+" and not _is_shared_member(code, outline, statement, token)) or _fills_itself(
                    outline, statement, token
                ):
                    continue
                function = outline.statements[statement.function]
                is_reset = _SETS_UP.match(function.name) or any(d.startswith("=fixture") for d in function.decorators)
                state = states.setdefault(token, State())
                lines = state.resets if is_reset else state.writes
                lines[path] = lines.get(path, 0) | 1 << statement.line
    for token, state in states.items():
        names = ("environ", "getenv", "getcwd", "cwd") if token == "*process" else (token.lstrip(".+"),)
        for name in names if state.writes and token[0] != "$" else ():
            for outline, number in [*code.mentioning(name, ran), *code.members(name, ran)]:
                state.reads[outline.path] = state.reads.get(outline.path, 0) | 1 << outline.statements[number].line
    return {token: state for token, state in states.items() if state.writes}


def _is_shared_member(code: Codebase, outline: Outline, statement: Statement, token: str) -> bool:
    """`self.items.append(...)` is shared if the class owns `items`, or if a module holds an object of the class."""
    group = outline.statements[statement.function].group
    if group < 0:
        return False
    if any(
        outline.statements[n].group == group and outline.statements[n].kind == "assign"
        for _, n in code.in_file(outline.path, f"={token[1:]}")
    ):
        return True
    name = outline.statements[group].name
    held = (other.statements[number] for other, number in code.mentioning(name))
    return any(
        one.function < 0 and one.group < 0 and one.kind == "assign" and f"!{name}" not in one.mentions for one in held
    )


def _fills_itself(outline: Outline, statement: Statement, token: str) -> bool:
    """A cache gives the same whichever test comes first. It looks before it writes."""
    name = token.lstrip(".+")
    earlier = (one for one in outline.body(statement.function) if one.line < statement.line and token not in one.writes)
    looks = any(not one.mentions.isdisjoint((name, f".{name}", f"~{name}")) for one in earlier)
    function = outline.statements[statement.function]
    return keeps_results(function) or (looks and not function.name.startswith("test"))


def with_needs(chosen: Iterable[str], ties: Ties) -> dict[str, str]:
    """The further tests that the chosen ones need, each with a test that needs it."""
    pending = list(chosen)
    known, needed = set(pending), {}
    for test in pending:
        for earlier in sorted(ties.needs.get(test, set()) - known):
            known.add(earlier)
            needed[earlier] = test
            pending.append(earlier)
    return needed


def likeliest_first(tests: Sequence[str], ranks: Sequence[tuple[float, ...]], keep_files: Collection[str]) -> list[int]:
    """Positions in `tests`. The tests of a file, and of a class, stay together, as their fixtures expect."""
    groups = [test.partition("[")[0].rpartition("::")[0] for test in tests]
    best: dict[str, tuple[tuple[float, ...], int]] = {}
    for position, test in enumerate(tests):
        for key in (file_of(test), groups[position]):
            best[key] = min(best.get(key, (ranks[position], position)), (ranks[position], position))

    def place(position: int) -> tuple[object, ...]:
        file, own = file_of(tests[position]), (ranks[position], position)
        if file in keep_files:
            return best[file], position
        return best[file], own if groups[position] == file else best[groups[position]], own

    return sorted(range(len(tests)), key=place)
