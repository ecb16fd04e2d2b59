"""Chooses the tests that can notice a mutant, and puts the likeliest killer first."""

import ast
import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from pytest_assertiva.mutation.branches import takes, turn_that_changes
from pytest_assertiva.mutation.catalog import Candidate, Definition
from pytest_assertiva.mutation.influence import Influence, lines_of_statements
from pytest_assertiva.mutation.recording import Recording
from pytest_assertiva.mutation.users import Users
from pytest_assertiva.source.python_syntax import FunctionNode

_LIKELY = 24
_ORDERS_KEPT = 64


@dataclass(frozen=True, slots=True)
class Reach:
    tests: list[int]
    """Tests that run the mutated code, or use what it defines."""
    affected: list[list[int]]
    """Those in which it can take another value, grouped by the lines that they run."""
    unseen: list[int]
    at_import: bool
    """The code runs at import or collection."""
    is_cold: bool
    """It can take another value there."""
    is_complete: bool
    """No other test runs the code. One may still use a result that was kept."""
    is_guess: bool = False
    """No test is known to use it. These only use the code around it."""

    @property
    def changes_a_value(self) -> bool:
        return bool(self.affected or self.unseen or self.is_cold)


class Guide:
    def __init__(self, recording: Recording, snapshot: Path) -> None:
        self._recording = recording
        self._reach: dict[tuple[str, ast.stmt, str], Reach] = {}
        self._order: dict[int, list[int]] = {}
        self._killers: dict[object, list[int]] = defaultdict(list)
        self._lasting: dict[tuple[str, tuple[Definition, ...]], bool] = {}
        self._widened: set[object] = set()
        self._users = Users(recording, snapshot)
        self._lowered = [name.lower() for name in recording.names]
        self._cost_for = functools.lru_cache(_ORDERS_KEPT)(self._weighing)
        self._marks = functools.lru_cache(len(recording.tests))(recording.marks)

    def forget_reach(self) -> None:
        """The recording has learned more."""
        self._reach.clear()
        self._order.clear()

    def reach(self, candidate: Candidate) -> Reach:
        key = (candidate.mutant.path, candidate.place.statement, turn_that_changes(candidate))
        if key not in self._reach:
            self._reach[key] = self._find_reach(candidate, key[2])
        return self._reach[key]

    def _find_reach(self, candidate: Candidate, turn: str) -> Reach:
        recording, path, place = self._recording, candidate.mutant.path, candidate.place
        if not recording.is_measured(path):
            everything = list(range(len(recording.tests)))
            return Reach(everything, [everything], [], at_import=True, is_cold=True, is_complete=True)
        line = 1 << place.line
        groups = {marks: tests for marks, tests in recording.alike(path).items() if marks.ran & line}
        outside = recording.marks_outside_tests(path)
        is_cold = takes(outside, turn, line)
        defines = is_cold or (bool(groups) and not place.functions)
        affected = [tests for marks, tests in groups.items() if defines or takes(marks, turn, line)]
        users = []
        if defines or affected:
            users = [*self._users.by_name(candidate, defines), *self._users.of_shared_fixtures(candidate)]
        is_guess = defines and not users and not groups
        if is_guess:
            users = self._users.by_place(candidate)
        seen = set(itertools.chain(*groups.values()))
        for group in users:
            affected += filter(None, [[test for test in group if test not in seen]])
            seen.update(group)
        tests = sorted({*itertools.chain(*groups.values(), *affected)})
        known = set(itertools.chain(*affected))
        unseen = [test for test in recording.may_use_unseen(path, place.line) if test not in known]
        return Reach(tests, affected, unseen, bool(outside.ran & line), is_cold, not defines, is_guess)

    def is_run_by_a_test(self, candidate: Candidate) -> bool:
        return any(marks.ran >> candidate.place.line & 1 for marks in self._recording.alike(candidate.mutant.path))

    def is_unused_default(self, candidate: Candidate) -> bool:
        """A default of a function that only tests call is as good as a value in its body."""
        unit = candidate.place.unit
        if not isinstance(unit, FunctionNode) or candidate.place.functions or candidate.mutant.line < unit.lineno:
            return False
        return not self._recording.outside_tests(candidate.mutant.path) & lines_of_statements(unit.body)

    def influence(self, candidate: Candidate) -> Influence:
        return self._users.influence(candidate, at_import=not self.reach(candidate).is_complete)

    def has_lasting_objects(self, candidate: Candidate) -> bool:
        """Whether any method of its class ran at import or in a shared fixture."""
        key = (candidate.mutant.path, candidate.place.scopes[:1])
        if key not in self._lasting:
            self._lasting[key] = self._ran_outside_tests(*key)
        return self._lasting[key]

    def _ran_outside_tests(self, path: str, classes: tuple[Definition, ...]) -> bool:
        methods = [part for scope in classes for part in ast.walk(scope) if isinstance(part, FunctionNode)]
        outside = self._recording.outside_tests(path)
        for reach in self._recording.run.shared_reach.values():
            outside |= int(reach.get(path, "0"), 16)
        has_constructor = any(method.name == "__init__" for method in methods)
        return not has_constructor or bool(outside & lines_of_statements(s for m in methods for s in m.body))

    def queue(self, candidate: Candidate, hints: Iterable[int] = ()) -> list[int]:
        reach = self.reach(candidate)
        if (order := self._order.get(id(reach))) is None:
            order = self._by_promise(candidate, reach)
            # Neighbours run together, so an old order is not needed again.
            self._order = {**dict(list(self._order.items())[-_ORDERS_KEPT:]), id(reach): order}
        allowed = set(reach.tests if reach.is_guess else order)
        carried = self._killers["kept", *_keys(candidate)[1]]
        nearby = (test for key in _keys(candidate) for test in reversed(self._killers[key][-6:]) if test in allowed)
        is_text = candidate.mutant.operator == "string" and len(order) > 1
        quoting = filter(allowed.__contains__, self._users.quoting(candidate.mutant.original) if is_text else ())
        return list(dict.fromkeys([*hints, *quoting, *nearby, *reversed(carried), *order]))

    def _by_promise(self, candidate: Candidate, reach: Reach) -> list[int]:
        """A few tests that are named after the code, quick and unlike each other. Then the rest in their own order."""
        seconds, cost = self._recording.seconds, self._cost_for(candidate.place.name)
        groups = sorted((sorted(tests, key=cost) for tests in reach.affected), key=lambda tests: cost(tests[0]))
        # Each way through the function comes before a second test of any one way.
        inside = lines_of_statements([candidate.place.unit])
        repeats: Counter[tuple[int, ...]] = Counter()

        def rank(tests: list[int]) -> int:
            ran, entered, passed_over = self._marks(tests[0], candidate.mutant.path)
            way = (ran & inside, entered & inside, passed_over & inside)
            repeats[way] += 1
            return repeats[way]

        groups.sort(key=rank)
        in_turn = [test for row in itertools.zip_longest(*groups[:_LIKELY]) for test in row if test is not None]
        likely = [test for test in in_turn[:_LIKELY] if seconds[test] < 0.02]
        rest = sorted(
            itertools.chain(*([] if reach.is_guess else groups)),
            key=lambda test: (seconds[test] >= 0.02 and seconds[test], test),
        )
        return list(dict.fromkeys([*likely, *rest, *sorted(reach.unseen, key=cost)]))

    def _weighing(self, name: str) -> Callable[[int], float]:
        """A test's time, less if it is named after this function or its class."""
        weights = list(zip((6, 3), (word.strip("_").lower() for word in reversed(name.split("."))), strict=False))

        @functools.cache
        def cost(test: int) -> float:
            likeness = sum(weight for weight, word in weights if word in self._lowered[test])
            return (self._recording.seconds[test] + 0.002) / (1 + likeness)

        return cost

    def users_of_kept_result(self, candidate: Candidate, killer: int) -> list[int]:
        """A killer that does not run the code uses a result that was kept. So may the tests that resemble it."""
        recording, path, makers = self._recording, candidate.mutant.path, self.reach(candidate).tests
        if not makers or killer in makers or (path, candidate.place.unit) in self._widened:
            return []
        self._widened.add((path, candidate.place.unit))
        shared = recording.marks(killer, path).ran & recording.marks(makers[0], path).ran
        alike = [tests for marks, tests in recording.alike(path).items() if shared and marks.ran & shared]
        in_file = [test for test, file in enumerate(recording.files) if file == recording.files[killer]]
        return sorted({*(itertools.chain(*alike) if alike else in_file)} - {*makers})

    def learn(self, candidate: Candidate, killer: int) -> None:
        reach = self.reach(candidate)
        keys: list[object] = list(_keys(candidate))
        # A killer that does not run the code uses a result that was kept.
        is_kept = killer not in reach.tests and killer not in reach.unseen
        for key in [("kept", *_keys(candidate)[1])] if is_kept else keys:
            self._killers[key] = [*(test for test in self._killers[key] if test != killer), killer]


def _keys(candidate: Candidate) -> list[tuple[object, ...]]:
    path, place = candidate.mutant.path, candidate.place
    return [(path, place.statement), (path, place.unit), (path,)]
