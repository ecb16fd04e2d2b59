"""What one run's tests used, and the state of the files at the time."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from pytest_assertiva.evidence.lines import joined_reach
from pytest_assertiva.home import digest
from pytest_assertiva.probe.effects import is_by_product

if TYPE_CHECKING:
    from pytest_assertiva.evidence.run import Run, Test, Use

MISSING, UNKNOWN = "", "?"
_LARGEST_HASHED = 8 << 20


class RecordedTest(NamedTuple):
    outcome: str
    duration: float
    path: str
    reach: dict[str, str]
    fixtures: list[str]
    uses: list[Use]
    writes: list[str]
    """The project files that it changed."""


@dataclass(slots=True)
class Recording:
    tests: dict[str, RecordedTest]
    """In the order of collection."""
    digests: dict[str, str]
    """For each file that was loaded or read, and each folder that was listed. A folder ends with a slash."""
    outside_tests: dict[str, str]
    """For each loaded file, the lines that ran at import or collection."""
    unmeasured: list[str]
    shared_reach: dict[str, dict[str, str]]
    uses: list[Use]
    environment: dict[str, str]
    packages: list[str]
    whole_files: list[str]
    left_out: list[str]
    """The files of which some test was deselected or did not run."""
    unwatched: list[str] = field(default_factory=list)
    """The files of which some test has no record, for whatever reason."""

    @classmethod
    def of(cls, run: Run, root: Path) -> tuple[Self, dict[str, bytes]]:
        """Also returns the text of each loaded file, by its digest."""
        tests = {run.id_prefix + test.id: recorded for test in run.tests if (recorded := _recorded(test))}
        digests, texts = {}, {}
        for path in run.files:
            digests[path], text = _read(root, path, run.started)
            texts[digests[path]] = text
        used = {use[1] for test in tests.values() for use in test.uses if use[0] != "spawn"}
        used.update(use[1] for use in run.uses if use[0] != "spawn")
        # What the suite writes itself is its output, whose state between runs means nothing.
        written = {path for test in tests.values() for path in test.writes}
        written.update(effect[6:] for effect in run.effects if effect.startswith("write:"))
        digests |= {path: state_of(root, path, run.started) for path in used - digests.keys() - written}
        outside = {path: file.outside_tests for path, file in run.files.items()}
        unmeasured = [path for path, file in run.files.items() if not file.measured]
        found = run.collection
        absent = [*found.deselected, *(test.id for test in run.tests if test.outcome == "not-run")]
        left_out = sorted({run.id_prefix + test.partition("::")[0] for test in absent})
        lost = (name for test in run.tests if (name := run.id_prefix + test.id) not in tests)
        unwatched = sorted({name.partition("::")[0] for name in lost})
        setting = (run.environment, run.packages, found.whole_files, left_out, unwatched)
        return cls(tests, digests, outside, unmeasured, run.shared_reach, run.uses, *setting), texts

    def encode(self) -> bytes:
        """Many tests run the same lines of a file, so each set of lines is written once."""
        numbers: dict[tuple[str, str], int] = defaultdict(itertools.count().__next__)
        number_of = numbers.__getitem__
        tests = [
            (name, *test[:3], [*map(number_of, test.reach.items())], *test[4:]) for name, test in self.tests.items()
        ]
        rest = [getattr(self, name) for name in self.__slots__[1:]]
        return json.dumps([tests, list(numbers), *rest], separators=(",", ":"), check_circular=False).encode()

    @classmethod
    def decode(cls, data: bytes) -> Self:
        rows, reaches, *rest = json.loads(data)
        tests = {
            name: RecordedTest(outcome, duration, path, dict(map(reaches.__getitem__, reach)), *more)
            for name, outcome, duration, path, reach, *more in rows
        }
        return cls(tests, *rest)


def _recorded(test: Test) -> RecordedTest | None:
    """None unless every attempt was watched to its end."""
    attempts = test.attempts
    if not attempts or test.outcome == "not-run":
        return None
    uses: list[Any] = []
    reach, writes, duration = attempts[0].reach, [], 0.0
    fixtures = test.fixtures
    for attempt in attempts:
        if attempt.fixtures:
            fixtures = [*fixtures, *attempt.fixtures]
        if not attempt.observed or "unknown" in attempt.effects:
            return None
        if attempt.reach is not reach:
            reach = joined_reach(reach, attempt.reach)
        if attempt.effects:
            writes += [effect[6:] for effect in attempt.effects if effect.startswith("write:")]
        uses += attempt.uses
        duration += attempt.duration
    return RecordedTest(test.outcome, round(duration, 5), test.path, reach, fixtures, uses, writes)


def state_of(root: Path, path: str, before: float = float("inf")) -> str:
    """A digest of a file's content or a folder's names. `UNKNOWN` for a file that changed after `before`."""
    if path and not path.endswith("/"):
        return _read(root, path, before)[0]
    with contextlib.suppress(OSError):
        return digest(*sorted(name for name in os.listdir(root / path) if not is_by_product(name)))
    return MISSING


def _read(root: Path, path: str, before: float) -> tuple[str, bytes]:
    try:
        status = os.stat(name := f"{root}/{path}")
        if status.st_mtime > before and status.st_ctime > before:
            return UNKNOWN, b""
        if status.st_size > _LARGEST_HASHED or not os.path.isfile(name):
            return digest(f"{status.st_size} {status.st_mtime_ns}"), b""
        with open(name, "rb") as file:
            return digest(text := file.read()), text
    except OSError:
        return MISSING, b""
