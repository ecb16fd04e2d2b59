"""The mutants of one Python file, each with the place in the code that decides how it is run."""

from __future__ import annotations
import __future__

import ast
import itertools
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from types import CodeType

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import Mutant
from pytest_assertiva.home import Cache, digest
from pytest_assertiva.mutation import operators
from pytest_assertiva.mutation.exemptions import Exemptions
from pytest_assertiva.mutation.operators import Proposal
from pytest_assertiva.mutation.text import Edit, SourceText
from pytest_assertiva.settings import Settings
from pytest_assertiva.source.python_syntax import FunctionNode, Interpolated, first_line, parse

Definition = FunctionNode | ast.ClassDef
LARGEST_FILE = 2_000_000


@dataclass(frozen=True, slots=True)
class Place:
    statement: ast.stmt
    line: int
    """The line whose mark tells that the code ran."""
    scopes: tuple[Definition, ...] = ()
    """The functions and classes whose bodies hold it, outermost first."""
    top: ast.stmt | None = None
    """The statement that holds it, directly in the innermost of those or in the module."""

    @property
    def functions(self) -> list[FunctionNode]:
        return [scope for scope in self.scopes if isinstance(scope, FunctionNode)]

    @property
    def unit(self) -> ast.stmt:
        """The smallest statement around it that can be compiled alone, to the same code."""
        return self.functions[0] if self.functions else self.top or self.statement

    @property
    def name(self) -> str:
        own = [self.statement] if isinstance(self.statement, Definition) else []
        return ".".join(scope.name for scope in (*self.scopes, *own))


@dataclass(eq=False, slots=True)
class Candidate:
    """A mutant, and what the engine knows of it."""

    mutant: Mutant
    module: Module
    edit: Edit
    place: Place
    node: ast.AST


@dataclass(eq=False)
class Module:
    source: SourceText
    tree: ast.Module
    flags: int

    @classmethod
    def parse(cls, path: str, data: bytes) -> Module:
        if len(data) > LARGEST_FILE:
            raise Refusal(f"{path} is over {LARGEST_FILE:,} bytes. Leave it out with the setting ignore-paths.")
        try:
            source = SourceText(path, data)
            tree = parse(source.text, path)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise Refusal(f"{path} is not valid Python: {error}. Correct it, or list it in ignore-paths.") from None
        imports = [node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
        features = {getattr(__future__, alias.name, None) for node in imports for alias in node.names}
        return cls(source, tree, sum(feature.compiler_flag for feature in features if feature))

    def excerpt(self, place: Place, edits: Iterable[Edit]) -> str:
        """A place's unit, edited, as a program with the file's line numbers."""
        unit = place.unit
        assert unit.end_lineno
        first = first_line(unit)
        classes = [scope for scope in place.scopes if scope.lineno < first]
        headings = [f"{self._indent(scope.lineno)}class {scope.name}:\n" for scope in classes]
        if self._indent(classes[0].lineno if classes else first):
            headings.insert(0, "if 1:\n")
        start, end = self.source.line_start(first), self.source.line_start(unit.end_lineno + 1)
        return "".join(headings) + "\n" * (first - 1 - len(headings)) + self.source.edited(edits, start, end)

    def _indent(self, line: int) -> str:
        text = self.source.line(line)
        return text[: len(text) - len(text.lstrip())]

    def meaning(self, place: Place, edits: Sequence[Edit]) -> object:
        """What the code around a place compiles to, or None if it does not compile."""
        try:
            code = compile(self.excerpt(place, edits), self.source.path, "exec", self.flags, dont_inherit=True)
        except SyntaxError, ValueError:
            return None
        return _instructions(code)


def _instructions(code: CodeType) -> object:
    constants = tuple(_instructions(value) if isinstance(value, CodeType) else repr(value) for value in code.co_consts)
    return code.co_code, constants, code.co_names, code.co_flags, code.co_exceptiontable


def walk(module: Module, exemptions: Exemptions) -> Iterator[tuple[ast.AST, ast.AST, Place]]:
    """Each node that may be mutated, with its parent and its place, in the order of the file."""
    pending: list[tuple[ast.AST, ast.AST, Place]] = [
        (top, module.tree, Place(top, top.lineno, top=top)) for top in reversed(module.tree.body)
    ]
    while pending:
        node, parent, place = pending.pop()
        if exemptions.covers(node) or exemptions.is_type_argument(node, parent):
            continue
        yield node, parent, place
        # An f-string or a t-string is mutated as a whole.
        if isinstance(node, Interpolated):
            continue
        children: list[tuple[ast.AST, ast.AST, Place]] = []
        for name, value in ast.iter_fields(node):
            if not exemptions.covers_field(node, name):
                scopes, top = place.scopes, place.top
                if name == "body" and isinstance(node, Definition):
                    scopes, top = (*scopes, node), None
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.stmt):
                        children.append((child, node, Place(child, child.lineno, scopes, top or child)))
                    elif isinstance(child, ast.AST) and child._fields:
                        children.append((child, node, place))
        pending += reversed(children)


Proposer = Callable[[Module, Exemptions], Iterator[tuple[Proposal, ast.AST, Place]]]


def own_proposals(module: Module, exemptions: Exemptions) -> Iterator[tuple[Proposal, ast.AST, Place]]:
    for node, parent, place in walk(module, exemptions):
        is_cast = isinstance(node, ast.Call) and node.args and exemptions.is_type_argument(node.args[0], node)
        for proposal in () if is_cast else operators.propose(node, module.source):
            if isinstance(node, FunctionNode):
                first = next(statement for statement in node.body if not operators.is_docstring(statement))
                if not exemptions.covers(first) or len(node.body) > node.body.index(first) + 1:
                    yield proposal, node, _start_of_body(node, place)
            else:
                yield proposal, node, place
        is_decorator = isinstance(parent, Definition) and node in parent.decorator_list
        if is_decorator and isinstance(node, ast.expr) and not exemptions.covers_decorator(node):
            yield operators.without_decorator(node, module.source), node, place


def _start_of_body(function: FunctionNode, place: Place) -> Place:
    runs = (s for s in function.body if not operators.is_docstring(s) and not isinstance(s, ast.Global | ast.Nonlocal))
    first = next((s for s in runs if not isinstance(s, ast.AnnAssign) or s.value), function.body[-1])
    return Place(first, first.lineno, (*place.scopes, function), first)


def mutant_of(source: SourceText, edit: Edit, operator: str, function: str, identity: Sequence[str]) -> Mutant:
    (line, column), (end_line, end_column) = source.position(edit.start), source.position(edit.end)
    return Mutant(
        id=digest(*identity)[:10],
        path=source.path,
        line=line,
        column=column,
        end_line=end_line,
        end_column=end_column,
        operator=operator,
        original=source.text[edit.start : edit.end],
        replacement=edit.replacement,
        function=function or None,
    )


def catalog(
    module: Module,
    settings: Settings,
    wanted: Callable[[Place, range], bool],
    propose: Proposer = own_proposals,
    cache: Cache | None = None,
) -> list[Candidate]:
    """Without the edits that do not compile, or that compile to the same code as the file or an earlier edit."""
    exemptions = Exemptions(module.source, settings)
    candidates = []
    repeats: Counter[tuple[str, ...]] = Counter()
    source = module.source
    for (operator, edit), node, place in propose(module, exemptions):
        line, end_line = source.position(edit.start)[0], source.position(edit.end)[0]
        original = source.text[edit.start : edit.end]
        # An id survives moved lines, and is the same whatever else is targeted.
        name = (source.path, place.name, source.line(line).strip(), operator, original, edit.replacement)
        repeats[name] += 1
        if (operator == "body" or not exemptions.covers_line(line)) and wanted(place, range(line, end_line + 1)):
            mutant = mutant_of(source, edit, operator, place.name, (*name, str(repeats[name])))
            candidates.append(Candidate(mutant, module, edit, place, node))
    key = digest(sys.version, source.text, *(candidate.mutant.id for candidate in candidates))
    if (are_new := cache.get(source.path, key) if cache else None) is None:
        with warnings.catch_warnings(action="ignore"):
            are_new = bytes(_mean_something_new(candidates))
        if cache:
            cache.put(source.path, key, are_new)
    return list(itertools.compress(candidates, are_new))


def _mean_something_new(candidates: list[Candidate]) -> Iterator[bool]:
    seen: dict[ast.AST, set[object]] = {}
    for candidate in candidates:
        module, place = candidate.module, candidate.place
        if place.unit not in seen:
            seen[place.unit] = {None, module.meaning(place, ())}
        meaning = module.meaning(place, [candidate.edit])
        yield meaning not in seen[place.unit]
        seen[place.unit].add(meaning)
