"""Runs a component's tests on one edited file, and says what that shows."""

import contextlib
import re
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from pytest_assertiva.evidence.run import RED
from pytest_assertiva.mutation.foreign.assignment import Assignment
from pytest_assertiva.wording import say
from pytest_assertiva.workspace import janitor
from pytest_assertiva.workspace.lab import Part, ProjectCopy, Request

# What compilers print, for commands in which building and testing are one step.
_COMPILER_ERROR = re.compile(
    r"^\S+:\d+:\d+: (?:fatal )?error\b|^\S+\.java:\d+: error:|\berror (?:CS|C|LNK)\d{4}\b|\bTS\d{4,5}:"
    r"|^error\[E\d+]|^error: could not compile|undefined reference to|\[build failed]|COMPILATION ERROR",
    re.MULTILINE,
)
_UNPARSED_SCRIPT = re.compile(r"SyntaxError|Transform failed|Parse (?:error|failure)", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LEAST_MEMORY = 2 << 30


@dataclass(frozen=True)
class Result:
    kind: Literal["passed", "failed", "unbuilt", "stopped", "unclear"]
    seconds: float
    killer: str | None = None
    reason: str | None = None


class Trial:
    """Build output stays from run to run, so that builds are incremental. Whatever else a run wrote is undone."""

    def __init__(self, assignment: Assignment, copy: ProjectCopy) -> None:
        self._copy = copy
        self._component = assignment.component
        tests = assignment.baseline.tests
        self._passing = [test.id for test in tests if test.outcome == "passed"]
        self._flaky = {test.id for test in tests if test.flaky}
        self._built: set[str] | None = None
        self._usual_memory = 0
        self._memory_limit: int | None = None
        self._is_over_memory = False

    def start_afresh(self) -> None:
        """From now on nothing stays, as some tests cannot run over what they left behind."""
        self._built = set()
        self._copy.hold({})
        self._copy.restore()

    def run(self, edit: dict[str, bytes], limit: float | None, files: Sequence[str] | None = None) -> Result:
        self._copy.hold(edit)
        request = Request(tests=files, timeout=limit, stop_at_failure=True, record=False)
        started = time.monotonic()
        try:
            with self._memory_watch():
                [part] = self._copy.run(request, self._component).parts
        finally:
            self._copy.hold({})
        result = self._judge(part, time.monotonic() - started, files)
        if self._built is None:
            self._built = self._copy.written()
            self._memory_limit = max(_LEAST_MEMORY, 4 * self._usual_memory)
        self._copy.restore(spare=self._built)
        return result

    def _judge(self, part: Part, seconds: float, files: Sequence[str] | None) -> Result:
        tests = part.run.tests
        red = [test for test in tests if test.outcome in RED and test.id not in self._flaky]
        passed = {test.id for test in tests if test.outcome == "passed"}
        if self._is_over_memory:
            return Result("stopped", seconds, reason=say("It used far more memory than the tests did without it."))
        if part.timed_out:
            return Result(
                "stopped", seconds, reason=say("It was still running after {seconds} seconds.", seconds=round(seconds))
            )
        if part.run.build_failure:
            return Result("unbuilt", seconds, reason=part.run.build_failure[:300])
        if (red or part.status) and (error := self._compiler_error(part)):
            return Result("unbuilt", seconds, reason=error)
        if red:
            return Result("failed", seconds, killer=red[0].id)
        expected = [test for test in self._passing if files is None or test.partition("::")[0] in files]
        # A name can hold a value that the mutant changed, so tests are counted.
        if len(passed) >= len(expected) and not part.blocked:
            return Result("passed", seconds)
        if part.status and any(test.outcome == "not-run" for test in tests):
            return Result("failed", seconds, reason=say("The test process failed before its last test."))
        told = (
            part.run.incomplete[0]
            if part.run.incomplete
            else say("Fewer tests passed than without it, and none failed.")
        )
        return Result("unclear", seconds, reason=told[:600])

    def _compiler_error(self, part: Part) -> str | None:
        ecosystem = self._component.runner.ecosystem
        outside = [test for test in part.run.tests if test.outcome == "error" and "::" not in test.id]
        texts = [attempt.failure or "" for test in outside for attempt in test.attempts]
        if ecosystem == "command" or part.blocked:
            texts.append(part.output)
        text = _COLOUR.sub("", "\n".join(texts))
        found = _COMPILER_ERROR.search(text) or (_UNPARSED_SCRIPT.search(text) if "JSON" not in text else None)
        return text[found.start() :].partition("\n")[0][:300] if found else None

    def _memory_under(self, child: psutil.Process) -> int:
        """0 for a child that belongs to another copy, or has ended."""
        with contextlib.suppress(psutil.Error):
            if Path(child.cwd()).is_relative_to(self._copy.root):
                return sum(one.memory_info().rss for one in (child, *child.children(recursive=True)))
        return 0

    @contextlib.contextmanager
    def _memory_watch(self) -> Iterator[None]:
        """An endless loop that allocates would fill the machine long before its time limit."""
        ended = threading.Event()
        self._is_over_memory = False

        def watch() -> None:
            while not ended.wait(0.25):
                used = sum(map(self._memory_under, psutil.Process().children()))
                self._usual_memory = max(self._usual_memory, used)
                if self._memory_limit and used > self._memory_limit:
                    self._is_over_memory = True
                    janitor.stop_marked(str(self._copy.root.parent))

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()
