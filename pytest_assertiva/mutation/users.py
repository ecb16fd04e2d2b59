"""Finds the tests that use a result without running the code that made it. The whole suite checks this guess."""

import contextlib
import functools
import operator
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_assertiva.mutation.catalog import Candidate, Module
from pytest_assertiva.mutation.influence import Flow, Influence, lines_of_statements
from pytest_assertiva.mutation.recording import Recording
from pytest_assertiva.source.python_syntax import FunctionNode

_WORD = re.compile(r"\.?[^\W\d]\w*")
_PLACEHOLDER = re.compile(r"\{[^}]*\}|%\S*|\\.|^\w+(?=['\"])")
_MOST_QUOTING = 6
# A statement is marked on its first line, and may name something a few lines below.
_LINES_ABOVE = 0b1111


class Users:
    def __init__(self, recording: Recording, snapshot: Path) -> None:
        self._recording = recording
        self._snapshot = snapshot
        self._flows: dict[Module, Flow] = {}
        self._words: dict[str, dict[str, int]] | None = None

    def influence(self, candidate: Candidate, at_import: bool) -> Influence:
        module = candidate.module
        if module not in self._flows:
            self._flows[module] = Flow(module, self._recording.outside_tests(module.source.path))
        return self._flows[module].influence(candidate.place.unit, at_import)

    def by_name(self, candidate: Candidate, at_import: bool) -> list[list[int]]:
        """Tests in groups that run the same lines."""
        path, unit = candidate.mutant.path, candidate.place.unit
        is_own_heading = isinstance(unit, FunctionNode) and not candidate.place.functions
        if is_own_heading and (groups := self._running(path, lines_of_statements([unit]))):
            return groups
        influence = self.influence(candidate, at_import)
        groups = self._running(path, lines_of_statements(influence.statements))
        written = (f".{name}" if name in influence.members else name for name in influence.names)
        return [*groups, *self._elsewhere(path, written, only_tests=bool(groups))]

    def quoting(self, literal: str) -> list[int]:
        """A few tests whose own lines have the words of a string literal, as one that checks a message does."""
        places = [self._files_naming(word.lstrip(".")) for word in _WORD.findall(_PLACEHOLDER.sub(" ", literal))]
        tests = []
        for path in places[0] if places else ():
            lines = functools.reduce(operator.and_, (files.get(path, 0) for files in places))
            if lines and self._recording.run.files[path].role == "test":
                tests += [group[0] for group in self._running(path, lines)]
        return tests if len(tests) <= _MOST_QUOTING else []

    def of_shared_fixtures(self, candidate: Candidate) -> list[list[int]]:
        """Only the first test to ask for such a fixture is seen to run its code."""
        run, path, line = self._recording.run, candidate.mutant.path, candidate.place.line
        names = [name for name, reach in run.shared_reach.items() if int(reach.get(path, "0"), 16) >> line & 1]
        tests = list(enumerate(self._recording.tests)) if names else []
        return [users for name in names if (users := [number for number, test in tests if name in test.fixtures])]

    def by_place(self, candidate: Candidate) -> list[list[int]]:
        """For what is used without its name: the tests of its class, or else of its file."""
        path = candidate.mutant.path
        return self._running(path, lines_of_statements(candidate.place.scopes[:1])) or self._running(path, -1)

    def _running(self, path: str, lines: int) -> list[list[int]]:
        return [tests for marks, tests in self._recording.alike(path).items() if marks.ran & lines]

    def _elsewhere(self, own_path: str, names: Iterable[str], only_tests: bool) -> Iterator[list[int]]:
        for name in sorted(name for name in names if not name.lstrip(".").startswith("__") or name == "__version__"):
            for path, lines in self._files_naming(name).items():
                if path != own_path and not (only_tests and self._recording.run.files[path].role != "test"):
                    in_file = [test for test, file in enumerate(self._recording.files) if file == path]
                    yield from self._running(path, lines) or ([] if only_tests else filter(None, [in_file]))

    def _files_naming(self, name: str) -> dict[str, int]:
        if self._words is None:
            words: dict[str, dict[str, int]] = defaultdict(dict)
            for path in self._recording.run.files:
                with contextlib.suppress(OSError):
                    text = (self._snapshot / path).read_text(encoding="utf-8", errors="replace")
                    for above, line in enumerate(text.split("\n")):
                        for word in {form for found in _WORD.findall(line) for form in (found, found.lstrip("."))}:
                            words[word][path] = words[word].get(path, 0) | _LINES_ABOVE << above >> 2
            self._words = words
        return self._words.get(name, {})
