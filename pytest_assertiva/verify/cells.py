"""Runs the old or the new tests on the old or the new code."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pytest_assertiva.evidence.run import Attempt, Run, Test
from pytest_assertiva.verify.change import LINK, Change, ChangedFile, Version
from pytest_assertiva.verify.lenient import imports_by_name, with_lenient_imports
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.lab import Execution, Lab, Request

Age = Literal["old", "new"]

_MOST_HANGS = 3
_LEAST_SECONDS, _SLOWDOWN = 20, 5


def file_of(test: Test) -> str:
    """The file through which it is run. A base class in another file may define it."""
    return test.id.partition("::")[0]


@dataclass
class Cell:
    run: Run
    blocked: str | None = None
    """Why no test could start."""
    by_id: dict[str, Test] = field(init=False)

    def __post_init__(self) -> None:
        self.by_id = {test.id: test for test in self.run.tests}
        self._names = {test.name for test in self.run.tests if test.outcome != "not-run"}

    def result(self, test: Test) -> Test | None:
        """The same test here, or else what kept it from running, under another id. None if that is unknown."""
        same = self.by_id.get(test.id)
        if same and same.outcome != "not-run":
            return same
        place = file_of(test)
        while place:
            if (whole := self.by_id.get(place)) and whole.outcome != "not-run":
                return whole
            place = place.rpartition("/")[0]
        if self.blocked:
            return _failed("", self.blocked)
        if test.id != test.name and test.name in self._names and not same:
            return _failed("", say("Its parameters come from the code, which has others here."))
        return None


def _failed(name: str, why: str) -> Test:
    return Test(id=name, outcome="error", attempts=[Attempt(outcome="error", failure=why)])


@dataclass(frozen=True)
class Timing:
    tests: Age
    code: Age
    count: int
    seconds: float


class Cells:
    def __init__(self, lab: Lab, change: Change) -> None:
        self.change = change
        self.copy = lab.copy()
        self.timings: list[Timing] = []
        self._limit: float | None = None
        self._is_used = False

    def suite(self) -> Execution:
        """The project as it is."""
        self.hold("new", "new")
        execution = self._execute(None, "new", "new")
        self._limit = self.copy.lab.setup.timeout or round(_LEAST_SECONDS + _SLOWDOWN * execution.seconds)
        return execution

    def run(
        self, tests: Age, code: Age, only: Iterable[str] | None = None, edits: Mapping[str, bytes] | None = None
    ) -> Cell:
        """`only` has files or ids. `edits` go on top."""
        chosen = None if only is None else sorted(set(only))
        if chosen == []:
            return Cell(Run())
        self.hold(tests, code, edits=edits)
        execution = self._execute(chosen, tests, code)
        if _obstacle(execution) and tests != code and self.change.on("config"):
            # A manifest also lists what the code needs to build.
            self.hold(tests, code, config=code)
            execution = self._execute(chosen, tests, code)
        run = execution.run if edits else self._past_hangs(execution, tests, code)
        if edits and execution.timed_out:
            self._blame_hang(run.tests)
        return Cell(run, _obstacle(execution))

    def hold(
        self,
        tests: Age,
        code: Age,
        config: Age | None = None,
        edits: Mapping[str, bytes] | None = None,
    ) -> None:
        ages = {"test": tests, "code": code, "config": config or tests}
        versions = dict(self.change.unstaged)
        versions |= {file.path: file.old for file in self.change.files if ages[file.side] == "old" and _is_plain(file)}
        held = {path: version.data if version else None for path, version in versions.items()}
        if tests != code:
            held |= self._lenient(tests)
        self.copy.hold(held | dict(edits or {}))
        if self._is_used:
            self.copy.restore()
        for path, version in versions.items():
            if version and version.mode == 0o100755:
                (self.copy.root / path).chmod(0o755)

    def _lenient(self, tests: Age) -> dict[str, bytes]:
        files = [file for file in self.change.on("test") if file.path.endswith(".py") and _is_plain(file)]

        def versions(age: Age) -> dict[str, Version]:
            return {file.path: version for file in files if (version := file.old if age == "old" else file.new)}

        # An old test may import a name that has moved, and the new tests know where to.
        new = {path: version.data for path, version in versions("new").items()} if tests == "old" else {}
        anywhere = imports_by_name(new.values())
        return {
            path: with_lenient_imports(path, version.data, anywhere | imports_by_name([new.get(path, b"")]))
            for path, version in versions(tests).items()
        }

    def _execute(self, only: Sequence[str] | None, tests: Age, code: Age) -> Execution:
        self._is_used = True
        # Of the user's own options, only those that switch a plugin off: others could hide tests from the verdict.
        switches = " ".join(re.findall(r"-p ?no:[\w.-]+", os.environ.get("PYTEST_ADDOPTS", "")))
        options = self.copy.lab.environment.get("PYTEST_ADDOPTS", switches)
        execution = self.copy.run(Request(tests=only, timeout=self._limit, variables={"PYTEST_ADDOPTS": options}))
        self.timings.append(Timing(tests, code, len(execution.run.tests), execution.seconds))
        return execution

    def _past_hangs(self, execution: Execution, tests: Age, code: Age) -> Run:
        """A test that never ends has failed, and those after it still need their turn."""
        run = execution.run
        for _ in range(_MOST_HANGS):
            if not execution.timed_out or not (waiting := self._blame_hang(run.tests)):
                break
            execution = self._execute([test.id for test in waiting], tests, code)
            later = {test.id: test for test in execution.run.tests}
            run.tests = [later.get(test.id, test) if test.outcome == "not-run" else test for test in run.tests]
        return run

    def _blame_hang(self, tests: list[Test]) -> list[Test]:
        waiting = [test for test in tests if test.outcome == "not-run"]
        for hung in waiting[:1]:
            hung.outcome = "failed"
            hung.attempts = [Attempt(outcome="failed", failure=say("It did not end."))]
        return waiting[1:]


def _obstacle(execution: Execution) -> str | None:
    return execution.run.build_failure or execution.blocked


def _is_plain(file: ChangedFile) -> bool:
    return all(version is None or version.mode != LINK for version in (file.old, file.new))
