"""Marks which statements run and which way each branch goes.

Every probe is `MARKS.r12 = "r12"`, where MARKS is a constant of the compiled code and the name tells what happened
on which line. Filling a slot is the cheapest write that Python has, a quarter of the cost of a write to an array.
Nothing is added to a module's globals, no tracer is taken from coverage.py or a debugger, and a probe has the line of
the statement that it marks.
"""

import ast
import functools
from bisect import bisect
from collections.abc import Iterable, Iterator
from gc import get_referents
from itertools import compress, repeat
from typing import Any

PLACEHOLDER = "<assertiva line marks>"
_RAN, _ENTERED, _PASSED_OVER = range(3)
_LETTERS = "rep"
_LOOKS_BEFORE_SLEEP = 64
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SCOPES = (ast.Module, ast.ClassDef, *_FUNCTIONS)


class _Slots:
    __slots__ = ()

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        # cloudpickle pickles a function's constants. Any hashable object that takes attributes will do over there.
        return Exception, ()


class Marks:
    """What the probes of one file have written."""

    def __init__(self, names: Iterable[str]) -> None:
        self._kind = type("Marks", (_Slots,), {"__slots__": tuple(sorted(names))})
        self.slots: object = self._kind()
        self.notes: dict[str, str] = {}

    @functools.cached_property
    def _sleeping_kind(self) -> type:
        # No Python code runs for a write, so a tracer or a debugger sees none.
        return type("Marks", (self._kind,), {"__slots__": (), "__setattr__": self.notes.__setitem__})

    def sleep(self) -> None:
        self.slots.__class__ = self._sleeping_kind

    def wake(self) -> None:
        object.__setattr__(self.slots, "__class__", self._kind)
        while self.notes:
            setattr(self.slots, *self.notes.popitem())

    def take(self) -> tuple[int, int, int] | None:
        """The lines run, entered and passed over since the last call, as bit masks."""
        # This reads every filled slot in one step. A slot that another thread fills later stays for the next call.
        filled = get_referents(self.slots)
        if len(filled) == 1:
            return None
        filled.pop()  # The class, which comes after the slots.
        any(map(delattr, repeat(self.slots), filled))
        return _masks_of(tuple(filled))


class Ledger:
    """The marks of every file.

    Reading a file's slots takes as long when they are blank, and a test touches few files of many. So a file that has
    been idle is put to sleep: its probes then write to a dictionary, which is slower but quick to find empty.
    """

    def __init__(self) -> None:
        self._entries: list[tuple[str, Marks]] = []
        self._notes: list[dict[str, str]] = []
        self._awake: dict[Marks, str] = {}
        self._busy: set[Marks] = set()
        self._looks = 0

    def add(self, path: str, marks: Marks) -> None:
        self._entries.append((path, marks))
        self._notes.append(marks.notes)
        self._awake[marks] = path

    def take(self) -> Iterator[tuple[str, tuple[int, int, int]]]:
        for path, marks in compress(self._entries, self._notes):
            marks.wake()
            self._awake[marks] = path
            self._busy.add(marks)
        awake = self._awake.copy()
        self._looks += 1
        if self._looks % _LOOKS_BEFORE_SLEEP == 0:
            # Before their last reading, so that no mark of another thread is left in a slot.
            for marks in awake.keys() - self._busy:
                marks.sleep()
                del self._awake[marks]
            self._busy.clear()
        for marks, path in awake.items():
            if masks := marks.take():
                self._busy.add(marks)
                yield path, masks


# Many tests take the same path through a file.
@functools.lru_cache(maxsize=1024)
def _masks_of(names: tuple[str, ...]) -> tuple[int, int, int]:
    """Slots are in the order of their names, so each kind of mark is one stretch."""
    passed_over, ran = bisect(names, _LETTERS[_PASSED_OVER]), bisect(names, _LETTERS[_RAN])
    bits = list(map(_BITS.__getitem__, names))
    return sum(bits[ran:]), sum(bits[:passed_over]), sum(bits[passed_over:ran])


class _Bits(dict[str, int]):
    def __missing__(self, name: str) -> int:
        bit = 1 << int(name[1:])
        # The bits of a huge file would take too much room.
        return self.setdefault(name, bit) if bit.bit_length() < 20_000 else bit


_BITS = _Bits()


def add_line_probes(tree: ast.Module) -> list[str]:
    """Returns the names of the probes' slots, for `Marks`."""
    prober = _Prober()
    prober.visit(tree, tree)
    return sorted(prober.names)


class _Prober:
    def __init__(self) -> None:
        self.names: set[str] = set()

    def visit(self, node: ast.AST, scope: ast.AST) -> None:
        scope = node if isinstance(node, _SCOPES) else scope
        is_one_line_function = isinstance(node, _FUNCTIONS) and node.body[0].lineno == node.lineno
        for field in ("body", "orelse", "finalbody"):
            if block := getattr(node, field, None):
                setattr(node, field, self._probed(block, scope, may_have_docstring=node is scope))
        for part in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            self.visit(part, scope)
        if getattr(node, "generated", False):
            return
        if isinstance(node, ast.If | ast.While | ast.For | ast.AsyncFor):
            node.body.insert(0, self._probe(_ENTERED, node))
            node.orelse.insert(0, self._probe(_PASSED_OVER, node))
        elif isinstance(node, ast.ExceptHandler):
            self._probe_handler(node)
        elif isinstance(node, ast.Match):
            self._probe_cases(node)
        elif isinstance(node, _FUNCTIONS) and is_one_line_function:
            # Its line cannot tell a definition from a call, and coverage.py counts the call as a branch.
            node.body.insert(int(_is_text(node.body[0])), self._probe(_ENTERED, node))

    def _probed(self, block: list[ast.stmt], scope: ast.AST, may_have_docstring: bool) -> list[ast.stmt]:
        probed: list[ast.stmt] = []
        futures = [statement for statement in block if _is_future_import(statement)]
        for index, statement in enumerate(block):
            self.visit(statement, scope)
            is_docstring = may_have_docstring and index == 0 and _is_text(statement)
            if statement in futures:
                probed.append(statement)
                if statement is futures[-1]:
                    probed += [self._probe(_RAN, future, at=statement) for future in futures]
                continue
            if not (is_docstring or _compiles_to_nothing(statement, scope) or getattr(statement, "generated", False)):
                decorators = getattr(statement, "decorator_list", None)
                probed.append(self._probe(_RAN, statement, at=decorators[0] if decorators else statement))
            probed.append(statement)
        return probed

    def _probe_handler(self, handler: ast.ExceptHandler) -> None:
        if handler.type is None:
            handler.body.insert(0, self._probe(_RAN, handler))
            return
        # The line runs whenever its exception type is looked at, matching or not.
        name = self._name(_RAN, handler.lineno)
        arguments: list[ast.expr] = [ast.Constant(name), ast.Constant(name)]
        mark = ast.Call(ast.Attribute(ast.Constant(PLACEHOLDER), "__setattr__", ast.Load()), arguments, [])
        for part in ast.walk(mark):
            ast.copy_location(part, handler.type)
        handler.type = ast.copy_location(ast.BoolOp(ast.Or(), [mark, handler.type]), handler.type)

    def _probe_cases(self, match: ast.Match) -> None:
        def reaching(index: int, at: ast.pattern) -> list[ast.stmt]:
            earlier = [case.pattern for case in match.cases[:index]]
            return [self._probe(kind, pattern, at=at) for pattern in earlier for kind in (_RAN, _PASSED_OVER)]

        last = match.cases[-1]
        for index, case in enumerate(match.cases):
            own = [self._probe(_RAN, case.pattern), self._probe(_ENTERED, case.pattern)]
            case.body[:0] = [*reaching(index, case.pattern), *own]
        if last.guard or not _matches_anything(last.pattern):
            otherwise = ast.copy_location(ast.MatchAs(), last.pattern)
            match.cases.append(ast.match_case(otherwise, None, reaching(len(match.cases), last.pattern)))

    def _name(self, kind: int, line: int) -> str:
        self.names.add(name := f"{_LETTERS[kind]}{line}")
        return name

    def _probe(self, kind: int, node: Any, at: Any = None) -> ast.stmt:
        line = (at or node).lineno
        place: dict[str, Any] = {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}
        name = self._name(kind, node.lineno)
        slot = ast.Attribute(ast.Constant(PLACEHOLDER, **place), name, ast.Store(), **place)
        return ast.Assign([slot], ast.Constant(name, **place), **place)


def _is_text(statement: ast.stmt) -> bool:
    value = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def _is_future_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _compiles_to_nothing(statement: ast.stmt, scope: ast.AST) -> bool:
    if isinstance(statement, ast.AnnAssign):
        is_bare_name = statement.value is None and isinstance(statement.target, ast.Name)
        return is_bare_name and isinstance(scope, _FUNCTIONS)
    return isinstance(statement, ast.Global | ast.Nonlocal)


def _matches_anything(pattern: ast.pattern) -> bool:
    if isinstance(pattern, ast.MatchOr):
        return _matches_anything(pattern.patterns[-1])
    return isinstance(pattern, ast.MatchAs) and (pattern.pattern is None or _matches_anything(pattern.pattern))
