"""Collects what a runner reported in a format of its own, and gives it out as events."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from assertiva_shims.contract import Event, Job
from pytest_assertiva.evidence.run import Attempt
from pytest_assertiva.formats.imported import Imported, Kind

_LONGEST_FAILURE = 4000
_LONGEST_BUILD_OUTPUT = 1500


def is_within(test: str, asked: str) -> bool:
    """Whether an id is the one asked for, a case or part of it, or in that file or folder."""
    return test.startswith(asked) and test[len(asked) : len(asked) + 1] in ("", ":", "[", "/")


def exactly(name: str) -> str:
    """A regular expression for this name alone, in a form that every dialect reads."""
    return "^" + re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", name) + "$"


def text_of(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


def stamps(files: Sequence[Path]) -> set[tuple[Path, int]]:
    """Taken before and after a run, they differ by the files that it wrote."""
    return {(file, file.stat().st_ctime_ns) for file in files if file.is_file()}


class Ledger:
    """Of a subset it keeps the tests that were asked for, and marks as not run those that the runner never named."""

    def __init__(self, job: Job, runner: str) -> None:
        self.command: Sequence[str] = ()
        self._job = job
        self._runner = runner
        self._started = time.time()
        self._tests: dict[str, dict[str, Any]] = {}
        self._attempts: dict[str, list[Event]] = {}
        self._uses: Counter[str] = Counter()
        self._always: set[str] = set()
        self._others: list[Event] = []

    def __bool__(self) -> bool:
        return bool(self._tests)

    def test(self, path: str, name: str, line: int | None = None) -> str:
        """A new test's id. One whose name is taken gets a number, so that it cannot pass for a retry."""
        test = "::".join(filter(None, (path, name)))
        self._uses[test] += 1
        test += f"[#{self._uses[test]}]" if self._uses[test] > 1 else ""
        self._tests[test] = {"event": "test", "id": test, "path": path, "line": line}
        return test

    def attempt(self, test: str, outcome: str, duration: float = 0.0, failure: str | None = None) -> None:
        text = failure.strip() if failure else None
        if text and len(text) > _LONGEST_FAILURE:
            # Some runners put the cause first, and some last.
            text = text[: _LONGEST_FAILURE // 2] + "\n[...]\n" + text[7 - _LONGEST_FAILURE // 2 :]
        event = {"event": "attempt", "test": test, "outcome": outcome, "duration": duration, "failure": text}
        self._attempts.setdefault(test, []).append(event)

    def attempts(self, test: str, attempts: Sequence[Attempt]) -> None:
        for attempt in attempts:
            self.attempt(test, attempt.outcome, attempt.duration, attempt.failure)

    def error_outside(self, path: str, failure: str) -> None:
        """A failure that belongs to no test, and so concerns any subset."""
        test = self.test(path, "")
        self.keep(test)
        self.attempt(test, "error", failure=failure)

    def keep(self, test: str) -> None:
        self._always.add(test)

    def build_failure(self, output: str) -> None:
        self._others.append({"event": "build-failure", "message": output.strip()[:_LONGEST_BUILD_OUTPUT]})

    def incomplete(self, reason: str) -> None:
        self._others.append({"event": "incomplete", "message": reason})

    def read(self, report: Path, kind: Kind) -> Imported | None:
        # Every audit loads the shims, and few need the readers.
        from pytest_assertiva.formats.reading import Unreadable, read

        try:
            return read(report, kind)
        except Unreadable as error:
            self.incomplete(str(error))
            return None

    def coverage(self, found: Imported, locate: Callable[[str], str | None]) -> None:
        for written, lines in sorted(found.coverage.items()):
            if path := locate(written):
                self._others.append({"event": "coverage", **lines.as_file(path).model_dump()})

    def events(self) -> Iterator[Event]:
        """Nothing if the runner failed before it said anything, which leaves its output as the reason."""
        children = self._job.children
        if not self._tests and not self._others and children and children[-1].status:
            return
        session = {"version": 1, "runner": self._runner, "command": list(self.command), "started": self._started}
        yield {"event": "session", **session}
        asked = self._job.request.tests
        unmet = dict.fromkeys(asked or ())
        wanted = set(unmet)
        for test, event in self._tests.items():
            reasons = wanted & _scopes(test)
            if asked is None or reasons or test in self._always:
                yield event
                yield from self._attempts.get(test, ())
            for reason in reasons:
                unmet.pop(reason, None)
        yield from ({"event": "test", "id": test} for test in unmet)
        yield from self._others
        yield {"event": "end", "duration": time.time() - self._started}


def _scopes(test: str) -> set[str]:
    """Everything that `test` is within."""
    return {test, *(test[:at] for at, character in enumerate(test) if character in ":[/")}
