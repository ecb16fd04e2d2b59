"""What a rule sees."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from pytest_assertiva.checks.cases import Case, Flaw, Use
from pytest_assertiva.checks.flaws import flaws_of
from pytest_assertiva.checks.javascript_cases import is_script, recorded_cases, written_cases
from pytest_assertiva.checks.jvm import JVM_SUFFIXES, JvmCase
from pytest_assertiva.checks.python_cases import Collector, Written, fits
from pytest_assertiva.evidence.run import RED, Run, Test, name_of
from pytest_assertiva.settings import Settings
from pytest_assertiva.source.fact_store import FactStore
from pytest_assertiva.source.facts import FileFacts, Function
from pytest_assertiva.source.pytest_naming import Namings
from pytest_assertiva.source.python_routines import Routines


class Suite:
    """`unrun` names test files to judge from their code alone. Findings about them are `inferred`."""

    def __init__(self, root: Path, run: Run, settings: Settings, unrun: Sequence[str] = ()) -> None:
        self.root = root
        self.run = run
        self.settings = settings
        self.unrun = unrun
        self.store = FactStore(root)
        self.routines = Routines(root)
        self.namings = Namings(root)
        self._flaws: dict[Case, list[tuple[Use, Flaw | None]]] = {}

    def function_of(self, test: Test) -> Function | None:
        """The facts about a test's code. None for a doctest, or a test that other code generated."""
        facts = self.store.facts(test.path)
        if not facts:
            return None
        name = test.name.rpartition("::")[2]
        function = facts.function_at(test.line) if test.line else None
        if function and function.title:
            return function
        if function and (function.name == name or test.line in (function.line, function.name_line)):
            return function if self.is_test_name(function.name) or function.name == name else None
        # A decorator may hide where the function is.
        qualified = test.name.partition("::")[2]
        return next(
            (found for found in facts.functions[::-1] if qualified in (found.title, found.qualified_name)), None
        )

    @cached_property
    def cases(self) -> list[Case]:
        """The green tests, each with all its parameters."""
        by_name: dict[str, list[Test]] = {}
        for test in self.run.tests:
            if not is_script(test.path):
                by_name.setdefault(test.name, []).append(test)
        collection = self.run.collection
        left_out = {name_of(name) for name in collection.deselected}
        whole_files = set(collection.whole_files)
        cases = []
        for name, tests in by_name.items():
            passed = [test for test in tests if test.outcome == "passed"]
            if not passed or not all(test.attempts and test.attempts[-1].observed for test in passed):
                continue
            if self.is_measured(passed[0].path) and (function := self.function_of(passed[0])):
                all_chosen = name not in left_out and (tests[0].id == name or tests[0].path in whole_files)
                partly = any(part.outcome != "passed" for test in passed for part in test.attempts[-1].subtests)
                whole = all_chosen and len(passed) == len(tests) and not partly
                cases.append(Case(name, passed[0].path, function, self.store, self.definitions, tests, whole))
        cases += recorded_cases(self.store, self.run)
        red = {test.name for test in self.run.tests if test.outcome in RED}
        written = (case for case in self.written if case.name not in red)
        return [*cases, *(case for case in written if not case.function.skipped and "skip" not in case.written_markers)]

    @cached_property
    def written(self) -> list[Case]:
        """The tests in the files that were not run."""
        return [case for path in self.unrun if path in self.test_files for case in self._written_in(path)]

    def _written_in(self, path: str) -> Iterable[Case]:
        if is_script(path):
            return written_cases(self.store, path)
        if path.endswith(".py"):
            tests = list(self._collector.tests_in(path))
        else:
            titled = (function for function in self.test_files[path].functions if function.title)
            tests = [Written(f"{path}::{function.title}", path, function, ()) for function in titled]
        kind = JvmCase if path.endswith(JVM_SUFFIXES) else Case
        return [
            kind(name, place, function, self.store, self.definitions, written_markers=markers)
            for name, place, function, markers in tests
        ]

    @cached_property
    def _collector(self) -> Collector:
        return Collector({path: facts for path, facts in self.test_files.items() if path.endswith(".py")}, self.namings)

    def is_test(self, path: str, function: Function) -> bool:
        """Python's tests are known by their names, and those of other languages by their form."""
        if not path.endswith(".py"):
            return bool(function.title)
        return self.is_test_name(function.name, path) and not function.is_fixture

    @cached_property
    def is_whole_and_green(self) -> bool:
        """Only such a run can say what no test does."""
        run = self.run
        names_files = any(".py" in word for word in run.command[1:] if not word.startswith("-"))
        if run.incomplete or run.collection.deselected or names_files or not run.collection.whole_files:
            return False
        outcomes = {test.outcome for test in run.tests}
        return "passed" in outcomes and outcomes.isdisjoint(RED)

    def is_measured(self, path: str) -> bool:
        file = self.run.files.get(path)
        return bool(file and file.measured and file.role == "test")

    def is_test_name(self, name: str, path: str = "") -> bool:
        return fits(name, self.run.collection.function_patterns or self.namings.of(path).functions)

    def judged(self, case: Case) -> list[tuple[Use, Flaw | None]]:
        """Each check that a test relies on, and why it cannot fail the test, if so."""
        if case not in self._flaws:
            self._flaws[case] = flaws_of(case)
        return self._flaws[case]

    @cached_property
    def test_files(self) -> dict[str, FileFacts]:
        paths = [*(path for path, file in self.run.files.items() if file.role == "test"), *self.unrun]
        return {path: facts for path in paths if (facts := self.store.facts(path))}

    @cached_property
    def definitions(self) -> dict[str, list[tuple[str, Function]]]:
        """The helpers and fixtures among the tests, by their name and by that of their class."""
        found: dict[str, list[tuple[str, Function]]] = {}
        for path, facts in self.test_files.items():
            for function in facts.functions:
                if not self.is_test(path, function):
                    for name in filter(None, (function.name, function.owner)):
                        found.setdefault(name, []).append((path, function))
        return found

    @cached_property
    def mentions(self) -> frozenset[str]:
        """Every name that the tests' files use, also as a parameter."""
        files = self.test_files.values()
        parameters = {name for facts in files for function in facts.functions for name in function.parameters}
        return frozenset(parameters.union(*(facts.mentions for facts in files)))

    def reached(self, path: str, line: int) -> bool:
        """Whether a statement ran at any time in the run."""
        return bool(self._reach.get(path, 0) >> line & 1)

    def entered(self, path: str, function: Function) -> bool:
        """Whether any of its body ran. Its first line cannot tell: a decorator or a `global` leaves no mark."""
        return any(self.reached(path, line) for line in range(function.body_line, function.end_line + 1))

    @cached_property
    def _reach(self) -> dict[str, int]:
        return {path: int(file.reached, 16) for path, file in self.run.files.items()}
