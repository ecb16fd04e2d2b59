"""A JavaScript test as the shared rules see it.

A bridge records the assertions that ran, and neither lines nor calls. What it cannot see is taken to have run, so only
a check that it would have seen is ever said to be missing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from pytest_assertiva.checks.cases import Case, Flaw, Use
from pytest_assertiva.checks.intent import says_sameness_is_the_point
from pytest_assertiva.checks.javascript_helpers import Helpers
from pytest_assertiva.evidence.run import SCRIPT_SUFFIXES, Assertion, Call, Run, Test
from pytest_assertiva.source.fact_store import FactStore
from pytest_assertiva.source.facts import COMPUTED, Check, FileFacts, Function, Place
from pytest_assertiva.wording import say

COUNTED = "has-assertions"  # The bridge's marker for a test that the runner fails if it asserts nothing.

_ABOUT_MUTATION = re.compile(r"mutat|modif|untouched|in.place|original|alter|intact", re.IGNORECASE)
_ABOUT_PROMISES = re.compile(r"promise|thenable|defer", re.IGNORECASE)
_IN_JAVASCRIPT = {
    say("Use pytest.raises, or fail after the call."): say(
        "Use expect(...).toThrow() or `rejects`, or add expect.assertions(n)."
    ),
    say("Put `assert` in front of it."): say("Pass the value to expect(...), with a matcher."),
    say("Compare with the one value that you expect, or use `in`."): say("Compare with the value that you expect."),
    say("Compare the two values with == or assertEqual."): say("Compare with the value that you expect."),
    say("Turn it into a list and compare that."): say("Compare with the value that you expect."),
    say("The test checks only that a value is not empty, zero or None."): say(
        "The test checks only that a value is truthy."
    ),
}


@dataclass(eq=False, kw_only=True)
class ScriptCase(Case):
    support: Helpers
    watched: frozenset[str] = frozenset()  # The libraries whose checks the bridge sees in this file.
    traced = False
    rewording = _IN_JAVASCRIPT

    @cached_property
    def seen(self) -> list[Assertion]:
        """An assertion that an earlier test left behind may run during this one, and is not this one's."""
        found = []
        for assertion in (assertion for attempt in self.attempts for assertion in attempt.assertions):
            route = [(assertion.path, assertion.line), *assertion.via]
            functions = [self._function_at(path, line) for path, line in route]
            if any(function is self.function for function in functions):
                found.append(assertion)
            elif not any(function and function.title for function in functions):
                hook = next((function.name for function in functions if function and function.decorators), "")
                phase = "setup" if hook.startswith("before") else "teardown" if hook else "call"
                found.append(assertion.model_copy(update={"phase": phase}))
        return found

    @cached_property
    def entered(self) -> set[int]:
        routes = ([(assertion.path, assertion.line), *assertion.via] for assertion in self.seen)
        return {line for route in routes for path, line in route if path == self.path}

    @cached_property
    def uses(self) -> list[Use]:
        merged: dict[tuple[object, ...], Use] = {}
        for seen in self.seen:
            if use := self._observed_use(seen):
                known = merged.setdefault((seen.path, seen.line, seen.column, *seen.via), use)
                known.traits = (known.traits & use.traits) | ({"items"} & (known.traits | use.traits))
        observed = list(merged.values())
        return [*observed, *self._assumed_uses(observed)]

    def _function_at(self, path: str, line: int) -> Function | None:
        if path == self.path and self.function.line <= line <= self.function.end_line:
            return self.function
        facts = self.store.facts(path)
        return facts.function_at(line) if facts else None

    def _observed_use(self, seen: Assertion) -> Use | None:
        function = self._function_at(seen.path, seen.line)
        place = (seen.line, seen.column)
        around = [
            check
            for check in (function.checks if function else ())
            if check.kind == "assert" and (check.line, check.column) <= place and seen.line <= check.end_line
        ]
        if not around and function and any(lapse.line == seen.line for lapse in function.lapses):
            return None
        check = max(around, key=lambda check: (check.line, check.column), default=None)
        check = check or Check(seen.kind, seen.line, seen.column, seen.line)
        if check.mirrored == "saved" and not _ABOUT_MUTATION.search(self.function.title):
            # Where state is replaced and never changed, this comparison is sound.
            check = replace(check, mirrored=None)
        traits = {*seen.traits, *(() if "no-items" in seen.traits else ["items"])}
        if "function" in traits and check.form == "truth":
            traits.add(f"function:{check.subject}")
        return Use(seen.path, check, function, seen, frozenset(traits))

    def _is_unseen(self, check: Check) -> bool:
        return check.library not in self.watched or check.form == "tripwire"

    def _assumed_uses(self, observed: list[Use]) -> Iterator[Use]:
        function = self.function
        for check in function.checks:
            if self._is_unseen(check) and not any(use.check is check for use in observed):
                is_plain = check.mirrored == "itself" and not check.guards
                yield Use(self.path, check, function, traits=frozenset(["reflexive"] if is_plain else []))
        called = {part for call in function.calls for part in (call.name, call.owner)}
        for name in function.mentions:
            helpers = [helper for _, helper in self.support.reachable([name])]
            if not helpers and not (name in called and self.support.is_hidden(name)):
                continue
            lines = [call.line for call in function.calls if call.name == name] or [function.line]
            # After an `await`, the stack may no longer lead back to the call.
            inside = (use for use in observed if any(use.function is helper for helper in helpers))
            is_adrift = any(all((self.path, line) not in use.route for line in lines) for use in inside)
            if not helpers or is_adrift or any(self._is_unseen(check) for helper in helpers for check in helper.checks):
                yield from (Use(self.path, Check("helper", line, 0, line), None) for line in lines)
        if any(COUNTED in test.markers for test in self.tests) or any(map(self._hook_checks, self._hooks())):
            yield Use(self.path, Check("helper", function.line, 0, function.line, "tripwire"), None)

    def _hooks(self) -> Iterator[Function]:
        for other in self.support.facts.functions:
            if other.decorators == ("fixture",) and f"{self.function.owner}::".startswith(other.owner):
                yield other

    def _hook_checks(self, hook: Function) -> bool:
        """Whether a hook checks what the test did, or sets a trap for it, in a way that is not recorded."""
        helpers = (helper for _, helper in self.support.reachable(hook.mentions))
        checks = [check for function in (hook, *helpers) for check in function.checks]
        if hook.name.startswith("after"):
            return any(map(self._is_unseen, checks))
        return any(check.kind == "fail" for check in checks)

    @cached_property
    def callees(self) -> dict[tuple[str, Place], list[Call]]:
        found = {}
        for call in self.function.calls:
            described = Call(path=self.path, line=call.end[0], column=call.end[1], target="source", name=call.name)
            helpers = self.support.by_name.get(call.name) if not call.owner else None
            if call.stubbed:
                described.target = "mock"
            elif helpers:
                described.target = "test"
                described.defined = (helpers[0][0], helpers[0][1].line) if len(helpers) == 1 else None
            elif call.name == "sleep" or call.owner.partition(".")[0] in ("jest", "vi", "console", "Promise"):
                continue
            elif not self.uses:
                described.defined = self.support.in_source(call.owner, call.name)
            found[self.path, call.end] = [described]
        return found

    @cached_property
    def effects(self) -> set[str]:
        return {"unknown"}

    def own_flaw(self, use: Use) -> Flaw | None:
        check = use.check
        if check.loose_end in ("matcher", "chain") and check.form != "tripwire" and not self.runner_awaits(check):
            return unawaited()
        if (
            "promise" in use.traits
            and check.form in ("truth", "exists")
            and not _ABOUT_PROMISES.search(self.text.partition("\n")[0])
        ):
            is_call = check.of_call and not _ABOUT_PROMISES.search(check.subject)
            message = say("This assertion checks a promise, not the value that it gives.")
            return Flaw("never-evaluated", message, say("Add `await`.")) if is_call else None
        is_all = all(other.check.mirrored == "repeated" for other in self.uses if other.check.form != "exists")
        if (
            check.mirrored == "repeated"
            and is_all
            and use.assertion
            and "identical" not in use.traits
            and not says_sameness_is_the_point(self)
        ):
            message = say("The expected value is worked out in the same way as the result, so both can be wrong.")
            return Flaw("self-comparison", message, say("Compare with the value that you expect."))
        return None

    def runner_awaits(self, check: Check) -> bool:
        """At the end of a test, Vitest fails on a forgotten `resolves` or `rejects`. Before version 5 it waits."""
        is_vitest = "chai-assert" in self.watched or "vitest" in self.support.facts.imports.values()
        return is_vitest and check.loose_end == "matcher" and check.library == "expect"


def unawaited() -> Flaw:
    return Flaw(
        "unawaited-assertion",
        say("Nothing waits for this check, so the test can end before it is made."),
        say("Put `await` before the promise, or return it."),
    )


def is_script(path: str) -> bool:
    return path.endswith(SCRIPT_SUFFIXES)


def written_cases(store: FactStore, path: str) -> list[Case]:
    helpers = Helpers(store, path)
    tests = (function for function in helpers.facts.functions if function.title)
    return [
        ScriptCase(f"{path}::{function.title}", path, function, store, helpers.by_name, support=helpers)
        for function in tests
    ]


def recorded_cases(store: FactStore, run: Run) -> Iterator[Case]:
    """One for each piece of test code that was green, with all the tests that it defined."""
    by_path: dict[str, list[Test]] = {}
    for test in run.tests:
        if is_script(test.path) and test.path in run.files:
            by_path.setdefault(test.path, []).append(test)
    narrowed = {test.partition("::")[0] for test in run.collection.deselected}
    for path, in_file in by_path.items():
        helpers = Helpers(store, path)
        watched = frozenset(run.files[path].watched)
        cases = []
        for function, tests in tests_by_function(helpers.facts, in_file):
            passed = [test for test in tests if test.outcome == "passed"]
            if passed and all(test.attempts[-1].observed for test in passed):
                whole = len(passed) == len(tests) and not (path in narrowed and COMPUTED in function.decorators)
                cases.append(
                    ScriptCase(
                        passed[0].id,
                        path,
                        function,
                        store,
                        helpers.by_name,
                        tests,
                        whole,
                        support=helpers,
                        watched=watched,
                    )
                )
        # An `expect` from another module is the runner's, if the bridge has seen it.
        uses = (case._observed_use(seen) for case in cases for seen in case.seen)
        if "expect" in helpers.facts.imports and any(use and use.check.library == "expect?" for use in uses):
            for case in cases:
                case.watched |= {"expect?"}
        yield from cases


def tests_by_function(facts: FileFacts, tests: list[Test]) -> list[tuple[Function, list[Test]]]:
    """A test is left out if its place and its name disagree, or if it shares a line with another."""
    written = [function for function in facts.functions if function.title]
    by_title = {function.title: function for function in written}
    crowded = {one.line for pair in pairwise(written) if pair[0].end_line >= pair[1].line for one in pair}
    found: dict[int, tuple[Function, list[Test]]] = {}
    for test in tests:
        name = test.id.partition("::")[2]
        function = facts.function_at(test.line) if test.line else by_title.get(name)
        is_named = function and function.title and (COMPUTED in function.decorators or function.name.strip() in name)
        if function and is_named and function.line not in crowded:
            found.setdefault(function.line, (function, []))[1].append(test)
    return list(found.values())
