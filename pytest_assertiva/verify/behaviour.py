"""Whether changed Python code behaves differently, seen by calling both versions."""

from types import CodeType
from typing import NamedTuple

from pytest_assertiva.verify.cells import Cells
from pytest_assertiva.verify.change import ChangedFile
from pytest_assertiva.verify.code_change import CodeChange
from pytest_assertiva.verify.outline import Outline, Statement, is_literal
from pytest_assertiva.verify.python_meaning import meanings
from pytest_assertiva.workspace.lab import Execution

_LONGEST = 200
_SHARE_MISSED = 0.25


class Difference(NamedTuple):
    call: str
    old: str
    new: str


class Comparison(NamedTuple):
    is_same: bool = False
    """Every new line ran, nearly all changed lines ran on varied inputs, and no call gave another result."""
    difference: Difference | None = None


def compare(cells: Cells, suite: Execution, code: CodeChange, files: list[ChangedFile]) -> Comparison:
    from pytest_assertiva.mutation.contrast import Rival, Topic, contrast

    if not all(file.path.endswith(".py") for file in files):
        return Comparison()
    new = {file.path: _running(file.after, file.before, code.edits[file.path][1]) for file in files}
    old = {file.path: _running(file.before, file.after, code.edits[file.path][0]) for file in files}
    functions = [function for function in code.functions if function.path in new]
    around = {file.path: {n for f in functions if f.path == file.path for n in f.body} for file in files}
    for file in files:
        # A changed constant can matter to any function.
        if meanings(file.before).get("") != meanings(file.after).get(""):
            around[file.path] |= set(file.after.by_line)
    versions = {file.path: file.old.data if file.old else None for file in code.files if file.path.endswith(".py")}
    topic = Topic(around, [(f.path, f.name) for f in functions], [Rival("old", versions, new, old)])
    cells.hold("new", "new")
    answer = contrast(cells.copy, suite, [topic], for_tests=False).get("old")
    if answer and answer.call:
        shown = (text.replace("`", "'")[:_LONGEST] for text in (answer.call, answer.theirs, answer.ours))
        return Comparison(difference=Difference(*shown))
    if answer is None or answer.tried <= answer.unplayable or any(_changes_a_value(code, file) for file in files):
        return Comparison()
    # The suite passes on both versions, so it speaks for a line that it runs.
    loaded = suite.run.files
    unseen = [
        line for path, line in answer.missed if not (path in loaded and int(loaded[path].reached, 16) >> line & 1)
    ]
    changed = sum(map(len, (*new.values(), *old.values())))
    return Comparison(is_same=not unseen and len(answer.missed) + answer.own_missed <= changed * _SHARE_MISSED)


def _changes_a_value(code: CodeChange, file: ChangedFile) -> bool:
    """A pattern, limit or table that now has another value is no refactoring, however rare the input that shows it."""
    gone, come = code.edits[file.path]
    shapes = {tuple(token for token in s.tokens if not is_literal(token)): s for s in gone if s not in come}
    constants = {s.assigned for s in gone if s not in come and s.line not in file.before.by_line}
    return any(
        tuple(token for token in s.tokens if not is_literal(token)) in shapes
        or (s.assigned.isupper() and s.assigned in constants)
        for s in come
        if s not in gone and not s.assigned.startswith("__")
    )


def _running(outline: Outline, other: Outline, statements: list[Statement]) -> set[int]:
    """The first line that runs of each of these statements, in functions whose code differs."""
    own, theirs = meanings(outline), meanings(other)
    lines: set[int] = set()
    pending = [compile(outline.text, outline.path, "exec", dont_inherit=True)] if own else []
    for code in pending:
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        lines |= {line for _, _, line in code.co_lines() if line}
    found = set()
    for statement in statements:
        unit = outline.by_line.get(statement.line)
        name = ".".join(unit.key) if unit else ""
        if unit and statement.line > unit.line and (name not in own or own[name] != theirs.get(name)):
            found |= set(sorted(lines.intersection(range(statement.line, statement.end + 1)))[:1])
    return found
