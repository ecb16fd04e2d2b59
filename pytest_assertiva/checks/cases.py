"""One test with all its sets of parameters: what its code says, joined with what was seen to run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import ClassVar

from pytest_assertiva.evidence.report import Finding, Level, Provenance
from pytest_assertiva.evidence.run import Assertion, Attempt, Call, Test
from pytest_assertiva.source.fact_store import FactStore
from pytest_assertiva.source.facts import Call as WrittenCall
from pytest_assertiva.source.facts import Check, Function, Place

_REMARK = re.compile(r'(?:#|//).*|(?s:""".*?"""|/\*.*?\*/)|\w*(?:not?_?raise|[nN]o[tT]?_?[tT]hrow)\w*|not\.toThrow')
_TRAILING_LINES = 5


@dataclass
class Use:
    """A check that a test relies on. Without a run, there is no `assertion`."""

    path: str
    check: Check
    function: Function | None
    assertion: Assertion | None = None
    traits: frozenset[str] = frozenset()

    @property
    def route(self) -> list[tuple[str, int]]:
        """Its own place, and then those of its callers."""
        return [(self.path, self.check.line), *(self.assertion.via if self.assertion else ())]


@dataclass(frozen=True)
class Flaw:
    """Why a check cannot fail its test."""

    rule: str
    message: str
    fix: str


@dataclass(eq=False)
class Case:
    name: str
    path: str
    function: Function
    store: FactStore
    helpers: Mapping[str, Sequence[tuple[str, Function]]]  # The suite's `definitions`.
    tests: list[Test] = field(default_factory=list)
    whole: bool = True  # Every set of parameters was run, and passed.
    written_markers: tuple[str, ...] = ()
    rewording: ClassVar[Mapping[str, str]] = {}  # What to say in place of a sentence that is about Python.
    traced: ClassVar[bool] = True  # A run records the lines of its code. If not, `entered` has to do.

    @cached_property
    def entered(self) -> set[int]:
        """The lines of its file that a recorded check ran at, or was called from."""
        return {line for use in self.uses if use.assertion for path, line in use.route if path == self.path}

    def own_flaw(self, use: Use) -> Flaw | None:
        """For a flaw that only its language has."""
        return None

    @cached_property
    def attempts(self) -> list[Attempt]:
        """Those that made it green."""
        return [test.attempts[-1] for test in self.tests if test.outcome == "passed"]

    @cached_property
    def uses(self) -> list[Use]:
        if not self.tests:
            return [Use(self.path, check, self.function) for check in self.function.checks]
        merged: dict[tuple[object, ...], Use] = {}
        for attempt in self.attempts:
            for seen in attempt.assertions:
                key = (seen.path, seen.line, seen.column, seen.phase, seen.thread, *seen.via)
                if use := merged.get(key):
                    use.traits = use.traits.intersection(seen.traits) | ({"items"} & {*use.traits, *seen.traits})
                    if seen.raised and seen.raised.origin == "source":
                        use.assertion = seen
                else:
                    merged[key] = self._use_of(seen)
        return list(merged.values())

    def _use_of(self, seen: Assertion) -> Use:
        function = self.function
        if seen.path != self.path or not function.line <= seen.line <= function.end_line:
            facts = self.store.facts(seen.path)
            function = facts.function_at(seen.line) if facts else None  # type: ignore[assignment]
        check = function.checks_by_place.get((seen.line, seen.column)) if function else None
        if check is None:
            check = Check(seen.kind, seen.line, seen.column, seen.line, "tripwire" if seen.kind == "fail" else "value")
        return Use(seen.path, check, function, seen, frozenset(seen.traits))

    @cached_property
    def callees(self) -> dict[tuple[str, Place], list[Call]]:
        """Calls into the project or into a mock, by the place where each ends."""
        found: dict[tuple[str, Place], list[Call]] = {}
        for test in self.tests:
            for attempt in test.attempts:
                for call in attempt.calls:
                    found.setdefault((call.path, (call.line, call.column)), []).append(call)
        return found

    def target(self, end: Place, path: str | None = None) -> str:
        """What a call called every time, or nothing."""
        targets = {call.target for call in self.callees.get((path or self.path, end), ())}
        return targets.pop() if len(targets) == 1 else ""

    @cached_property
    def reached(self) -> int:
        """The lines of its file that it ran, as a mask."""
        mask = 0
        for attempt in self.attempts:
            mask |= int(attempt.reach.get(self.path, "0"), 16)
        return mask

    @cached_property
    def effects(self) -> set[str]:
        return {effect.partition(":")[0] for attempt in self.attempts for effect in attempt.effects}

    @property
    def has_child_process(self) -> bool:
        return not self.effects.isdisjoint(("spawn", "fork"))

    @cached_property
    def text(self) -> str:
        return "\n".join(self.store.lines(self.path)[self.function.line - 1 : self.function.end_line])

    @cached_property
    def remarks(self) -> str:
        """Its comments and docstring, with the comments that trail it, and names such as `does_not_raise`."""
        lines = self.store.lines(self.path)[self.function.end_line : self.function.end_line + _TRAILING_LINES]
        trailing = takewhile(lambda line: line[:1].isspace() and line.lstrip().startswith("#"), lines)
        return " ".join(_REMARK.findall("\n".join([self.text, *trailing])))

    @cached_property
    def patches(self) -> dict[str, bool]:
        """What it, its fixtures or its set-up method replace, as in `Function.patches`."""
        found: dict[str, bool] = {}
        for name in self.function.parameters:
            for _, fixture in self.helpers.get(name, ()):
                found |= fixture.patches
        for name in ("setUp", "setup_method") if self.function.owner else ():
            for path, method in self.helpers.get(name, ()):
                found |= method.patches if (path, method.owner) == (self.path, self.function.owner) else {}
        return found | self.function.patches

    def callee(self, call: WrittenCall) -> Function | None:
        """The project's function that one of the test's own calls went to."""
        for seen in self.callees.get((self.path, call.end), ()):
            if seen.defined and (file := self.store.facts(seen.defined[0])):
                return file.function_at(seen.defined[1])
        return None

    def finding(
        self,
        flaw: Flaw,
        line: int | None = None,
        level: Level = "false-green",
        *,
        path: str | None = None,
        provenance: Provenance = "observed",
    ) -> Finding:
        return Finding(
            rule=flaw.rule,
            level=level,
            provenance=provenance if self.tests else "inferred",
            test=self.name,
            path=path or self.path,
            line=line or self.function.name_line,
            message=self.rewording.get(flaw.message, flaw.message),
            fix=self.rewording.get(flaw.fix, flaw.fix),
        )
