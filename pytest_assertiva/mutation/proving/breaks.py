"""The breaks that one test can meet, those likeliest to change a result without a crash first."""

import ast
import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.run import Run
from pytest_assertiva.mutation import operators
from pytest_assertiva.mutation.catalog import Candidate, Module, Place, catalog, own_proposals, walk
from pytest_assertiva.mutation.exemptions import Exemptions
from pytest_assertiva.mutation.guide import Guide
from pytest_assertiva.mutation.operators import Proposal
from pytest_assertiva.mutation.recording import Recording
from pytest_assertiva.settings import Settings
from pytest_assertiva.source.python_syntax import FunctionNode

_GENTLEST_FIRST = ("body", "negation", "arithmetic", "return", "constant", "boolean", "condition", "string")
_FUNCTIONS_AT_A_TIME = 4


def source_modules(run: Run, snapshot: Path) -> list[Module]:
    modules = []
    for path, file in run.files.items():
        if file.role == "source" and path.endswith(".py"):
            with contextlib.suppress(OSError, Refusal):
                modules.append(Module.parse(path, (snapshot / path).read_bytes()))
    return modules


class Breaks:
    def __init__(self, recording: Recording, guide: Guide, modules: list[Module], settings: Settings) -> None:
        self._guide = guide
        sources = {path for path, file in recording.run.files.items() if file.role == "source"}
        self.unbreakable = sources - {module.source.path for module in modules}
        by_unit: dict[ast.stmt, list[Candidate]] = defaultdict(list)
        for module in modules:
            for candidate in _catalog(module, settings, recording.ever_reached(module.source.path)):
                by_unit[candidate.place.unit].append(candidate)
        self._units_of: dict[int, list[list[Candidate]]] = defaultdict(list)
        users = {unit: self._users(candidates) for unit, candidates in by_unit.items()}
        # What few tests run is most likely what those tests are about.
        for unit in sorted(by_unit, key=lambda unit: (not isinstance(unit, FunctionNode), len(users[unit]))):
            by_unit[unit].sort(key=self._rank)
            for test in users[unit]:
                self._units_of[test].append(by_unit[unit])
        self._affected: dict[int, frozenset[int]] = {}

    def _users(self, candidates: list[Candidate]) -> set[int]:
        reaches = {id(reach): reach for reach in map(self._guide.reach, candidates)}.values()
        return {test for reach in reaches if not reach.is_guess for test in (*reach.tests, *reach.unseen)}

    def _rank(self, candidate: Candidate) -> tuple[bool, int]:
        operator = candidate.mutant.operator
        gentleness = _GENTLEST_FIRST.index(operator) if operator in _GENTLEST_FIRST else len(_GENTLEST_FIRST)
        return self._guide.reach(candidate).is_cold, gentleness

    def affects(self, candidate: Candidate, test: int) -> bool:
        reach = self._guide.reach(candidate)
        if id(reach) not in self._affected:
            self._affected[id(reach)] = frozenset(itertools.chain(reach.unseen, *reach.affected))
        return test in self._affected[id(reach)]

    def for_test(self, test: int) -> Iterator[Candidate]:
        units = self._units_of[test]
        for start in range(0, len(units), _FUNCTIONS_AT_A_TIME):
            nearest = units[start : start + _FUNCTIONS_AT_A_TIME]
            choices = [[candidate for candidate in unit if self.affects(candidate, test)] for unit in nearest]
            yield from (candidate for row in itertools.zip_longest(*choices) for candidate in row if candidate)


def _catalog(module: Module, settings: Settings, reached: int) -> list[Candidate]:
    return catalog(module, settings, lambda place, _: bool(reached >> place.line & 1), _proposals)


def _proposals(module: Module, exemptions: Exemptions) -> Iterator[tuple[Proposal, ast.AST, Place]]:
    """A test that compares two results may be about a step that evens them out, so each call can be skipped too."""
    yield from own_proposals(module, exemptions)
    for node, _, place in walk(module, exemptions):
        if isinstance(node, ast.Call) and place.functions:
            yield from ((proposal, node, place) for proposal in operators.without_call(node, module.source))
