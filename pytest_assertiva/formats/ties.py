"""Decides whether an imported report is about the audited source, and gives it the project's own paths."""

import contextlib
import functools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pytest_assertiva.evidence.mutants import Mutant
from pytest_assertiva.evidence.report import FileCoverage
from pytest_assertiva.evidence.revision import revision_of
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.formats.imported import Imported
from pytest_assertiva.formats.locator import Locator
from pytest_assertiva.formats.pit import shown_on
from pytest_assertiva.source.fact_store import FactStore
from pytest_assertiva.source.languages import language_of
from pytest_assertiva.wording import say

_CLOCK_SLACK = 2.0  # Archives keep times to two seconds.


@dataclass
class Tie:
    lead: str | None = None
    """Why the report cannot be tied to this source."""
    tests: list[Test] = field(default_factory=list)
    coverage: list[FileCoverage] = field(default_factory=list)
    mutants: list[Mutant] = field(default_factory=list)
    outside: int = 0
    """Files that it names and that are not the project's."""


class Ties:
    def __init__(self, root: Path, files: Sequence[str], store: FactStore) -> None:
        self._root = root
        self._files = files
        self._store = store
        self._locator = Locator(root, files)
        self._file_named = functools.cache(self._locator.find)

    def tie(self, found: Imported) -> Tie:
        if found.kind == "tests":
            tie = self._tie_tests(found)
        elif found.kind in ("coverage", "mutation"):
            tie = self._tie_lines(found)
        else:
            tie = Tie(say("It names no source file."))
        revision = revision_of(self._root)
        if found.commit and revision and not revision.commit.startswith(found.commit):
            tie.lead = say("It is from another commit, `{commit}`.", commit=found.commit[:12])
        return tie

    def _tie_tests(self, found: Imported) -> Tie:
        tests = [self._placed(test) for test in found.tests]
        tie = Tie(tests=[placed or test for placed, test in zip(tests, found.tests, strict=True)])
        if not tests or 2 * sum(test is not None for test in tests) <= len(tests):
            tie.lead = say("Most of its tests cannot be traced to a file of this project.")
        else:
            tie.lead = self._newer(filter(language_of, self._files), found)
        return tie

    def _placed(self, test: Test) -> Test | None:
        # Parameters may hold the separator.
        head, bracket, parameters = test.id.partition("[")
        owner, _, name = head.rpartition("::")
        path, inner = self._locator.find_owner(owner) or (None, [])
        if named := test.path and self._file_named(test.path):
            path, inner = (path, inner) if path and path.endswith(".py") else (named, inner if named == path else [])
        if not path:
            return None
        return test.but(id="::".join([path, *inner, name]) + bracket + parameters, path=path)

    def _tie_lines(self, found: Imported) -> Tie:
        last_lines = {path: max(lines.ran, default=0) for path, lines in found.coverage.items()}
        for mutant in found.mutants:
            last_lines[mutant.path] = max(mutant.line, last_lines.get(mutant.path, 0))
        paths = {path: own for path in last_lines if (own := self._locator.find(path, found.roots))}
        if not last_lines:
            return Tie(say("It names no source file."))
        if 2 * len(paths) <= len(last_lines):
            return Tie(say("Most of the files that it names are not in this project."))
        for path, own in paths.items():
            lines = self._store.lines(own)
            embedded = found.sources.get(path)
            is_other = embedded is not None and _plain(embedded) != _plain("\n".join(lines))
            # Some tools put a file's end on the line after its last.
            if is_other or last_lines[path] > len(lines) + 1:
                return Tie(say("It describes another version of `{path}`.", path=own))
        if newer := self._newer((own for path, own in paths.items() if path not in found.sources), found):
            return Tie(newer)
        merged = Imported(found.kind, found.format)
        for path in paths.keys() & found.coverage.keys():
            merged.lines(paths[path]).absorb(found.coverage[path])
        return Tie(
            coverage=[lines.as_file(path) for path, lines in sorted(merged.coverage.items())],
            mutants=[self._moved(mutant, paths[mutant.path]) for mutant in found.mutants if mutant.path in paths],
            outside=len(last_lines) - len(paths),
        )

    def _moved(self, mutant: Mutant, path: str) -> Mutant:
        moved = mutant.model_copy(update={"path": path})
        if not mutant.original and not mutant.replacement:
            return shown_on(moved, "".join(self._store.lines(path)[mutant.line - 1 : mutant.line]))
        return moved

    def _newer(self, paths: Iterable[str], found: Imported) -> str | None:
        for path in paths:
            with contextlib.suppress(OSError):
                if os.stat(self._root / path).st_mtime > found.written + _CLOCK_SLACK:
                    return say("`{path}` was changed after it was written.", path=path)
        return None


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n")
