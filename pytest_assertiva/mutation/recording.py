"""What the user's own run of the suite tells the engine. It is the only baseline."""

from collections.abc import Iterable
from typing import NamedTuple

from pytest_assertiva.evidence.run import Run, Test

_UNSEEN_CODE = frozenset({"spawn", "fork", "unknown"})
_SHARED = ("outside:", "bind:", "connect:")
_SECONDS_FOR_PYTEST = 0.0004
_SLOW_FIXTURE = 0.01


class Marks(NamedTuple):
    """Sets of lines in one file, as bit masks."""

    ran: int
    entered: int
    passed_over: int


class Recording:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.tests: list[Test] = [test for test in run.tests if "::" in test.id]
        self.names = [test.id for test in self.tests]
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.files = [name.partition("::")[0] for name in self.names]
        self.first_in_each_file = sorted({file: at for at, file in reversed(list(enumerate(self.files)))}.values())
        self.seconds = [test.duration + _SECONDS_FOR_PYTEST for test in self.tests]
        self.total_seconds = sum(self.seconds)
        self.collection_seconds = max(0.0, run.duration - self.total_seconds)
        self.effects = [{effect for attempt in test.attempts for effect in attempt.effects} for test in self.tests]
        self.all_effects = set(run.effects).union(*self.effects)
        self._alike: dict[str, dict[Marks, list[int]]] = {}
        self._unseen: dict[str, list[int]] = {}
        self._child_lines: dict[int, dict[str, int]] = {}

    def alike(self, path: str) -> dict[Marks, list[int]]:
        """The tests that reach a file, grouped by the lines that they run in it."""
        if path not in self._alike:
            groups: dict[Marks, list[int]] = {}
            for number in range(len(self.tests)):
                if (marks := self.marks(number, path)).ran:
                    groups.setdefault(marks, []).append(number)
            self._alike[path] = groups
        return self._alike[path]

    def marks(self, test: int, path: str) -> Marks:
        ran = entered = passed_over = 0
        for attempt in self.tests[test].attempts:
            if path in attempt.reach:
                turns = attempt.turns.get(path, ("0", "0"))
                ran |= int(attempt.reach[path], 16)
                entered, passed_over = entered | int(turns[0], 16), passed_over | int(turns[1], 16)
        return Marks(ran, entered, passed_over)

    def outside_tests(self, path: str) -> int:
        return self.marks_outside_tests(path).ran

    def marks_outside_tests(self, path: str) -> Marks:
        file = self.run.files.get(path)
        masks = (file.outside_tests, file.entered_outside, file.passed_over_outside) if file else ("0", "0", "0")
        return Marks(*(int(mask, 16) for mask in masks))

    def ever_reached(self, path: str) -> int:
        lines = int(self.run.files[path].reached, 16)
        for in_child in self._child_lines.values():
            lines |= in_child.get(path, 0)
        return lines

    def is_measured(self, path: str) -> bool:
        return path not in self.run.files or self.run.files[path].measured

    def unseen_users(self, path: str) -> list[int]:
        """Tests that may use a file without leaving a mark: they start a process, or read it as text."""
        if path not in self._unseen:
            hidden = _UNSEEN_CODE | {f"read:{path}"}
            self._unseen[path] = [
                number
                for number, test in enumerate(self.tests)
                if not hidden.isdisjoint(self.effects[number]) or not all(attempt.observed for attempt in test.attempts)
            ]
        return self._unseen[path]

    def starting_processes(self) -> list[int]:
        """With those that may talk to such a process."""
        if {"spawn", "fork"}.isdisjoint(self.all_effects):
            return []
        kinds = ("spawn", "fork", "connect:")
        return [test for test, effects in enumerate(self.effects) if any(e.startswith(kinds) for e in effects)]

    def add_child_lines(self, watched: set[int], lines: Iterable[tuple[int, str, int]]) -> None:
        self._child_lines = {test: {} for test in watched}
        for test, path, line in lines:
            if test in watched:
                self._child_lines[test][path] = self._child_lines[test].get(path, 0) | 1 << line

    def may_use_unseen(self, path: str, line: int) -> list[int]:
        """Of the `unseen_users`, those that read the file, or whose processes are not known to miss the line."""

        def may_use(test: int) -> bool:
            if test not in self._child_lines or not {"unknown", f"read:{path}"}.isdisjoint(self.effects[test]):
                return True
            return bool(self._child_lines[test].get(path, 0) >> line & 1)

        return list(filter(may_use, dict.fromkeys([*self.unseen_users(path), *self._child_lines])))

    def is_used_unseen_in_collection(self, path: str) -> bool:
        return not (_UNSEEN_CODE | {f"read:{path}"}).isdisjoint(self.run.effects)

    def touches_the_world(self, test: int) -> bool:
        return any(effect.startswith(_SHARED) or effect in _UNSEEN_CODE for effect in self.effects[test])

    def is_self_contained(self) -> bool:
        """Whether nothing outlives the process and its copy of the project, so that teardown can be skipped."""
        return not any(effect.startswith((*_SHARED, "unknown")) for effect in self.all_effects)

    def is_isolated(self) -> bool:
        """Whether the suite has nothing to do with any process or file but its own."""
        return self.shared_resource() is None and "unknown" not in self.all_effects

    def slow_session_fixtures(self) -> list[tuple[int, str]]:
        """With those set up before them, each beside the test that first asked. None that may outlive a process."""
        asked = [fixture for fixture in self.run.session_fixtures if fixture[0] in self.numbers]
        asked.sort(key=lambda fixture: self.numbers[fixture[0]])
        while asked and asked[-1][2] < _SLOW_FIXTURE:
            asked.pop()
        fixtures = [(self.numbers[test], name) for test, name, _ in asked]
        stays_inside = all(_UNSEEN_CODE.isdisjoint(self.effects[test]) for test, _ in fixtures)
        return fixtures if stays_inside and self.is_isolated() else []

    def places(self, *kinds: str) -> list[str]:
        return sorted({effect.partition(":")[2] for effect in self.all_effects if effect.startswith(kinds)})

    def shared_resource(self) -> str | None:
        """A port, server or outside file that two runs of the suite at once could fight over."""
        own_ports = any(place.endswith(":0") for place in self.places("bind:"))
        fixed = [place for place in self.places("bind:") if not place.endswith(":0")]
        # A test that listens on a port of the system's choosing then connects to it.
        servers = [place for place in self.places("connect:") if not (own_ports and _is_passing_port(place))]
        return next(iter([*fixed, *servers, *self.places("outside:")]), None)

    def cost(self, tests: Iterable[int]) -> float:
        return sum(map(self.seconds.__getitem__, tests))


def _is_passing_port(address: str) -> bool:
    port = address.rpartition(":")[2]
    return port.isdigit() and int(port) >= 32768
