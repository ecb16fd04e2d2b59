"""Tests that are written and never run."""

import difflib
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from pytest_assertiva.checks.python_cases import fits
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.report import Finding, Level, Provenance
from pytest_assertiva.source.facts import FileFacts, Function
from pytest_assertiva.wording import say

RULE = "uncollected-test"

_TEMPLATE = re.compile(r"^_|Mixin|Base|Abstract|Contract|Common|Shared|Template|Generic|Helper|Dummy|Fake|Stub|Mock")
_SWITCHED_OFF = re.compile(
    r"(?:_+|x+_?|(?:no|not|dont|skip|skipped|disabled?|off|todo|old|broken)_?)test", re.IGNORECASE
)
_NOT_A_TEST = re.compile(r"_|assert|set_?up|tear_?down|pytest_|before|after|make|build|create|run|debug", re.IGNORECASE)
_MEANT_AS_TEST = re.compile(r"(?:test|should_|it_|check_|verify_)|.*_test$", re.IGNORECASE)


def pytest_assertiva_findings(suite: Suite) -> Iterator[Finding]:
    collection = suite.run.collection
    # A file or class that was skipped or broke during collection is reported as that.
    unfinished = {test.path for test in suite.run.tests if test.line is None}
    whole = [path for path in collection.whole_files if path not in unfinished and suite.is_measured(path)]
    for path in (*whole, *suite.unrun):
        if facts := suite.store.facts(path):
            yield from _shadowed(suite, path, facts, "observed" if path in whole else "inferred")
    collected = {name.partition("[")[0].rpartition("::")[2] for name in collection.deselected}
    places = {(test.path, test.line) for test in suite.run.tests}
    places |= {(case.path, case.function.line) for case in suite.written}
    names = {test.name for test in suite.run.tests} | {case.name for case in suite.written}
    owners = {name.rpartition("::")[0] for name in names}
    read = [path for path in suite.unrun if path.endswith(".py") and suite.namings.is_test_file(path)]
    for path in (*whole, *(path for path in read if path not in whole)):
        facts = suite.store.facts(path)
        for function in facts.functions if facts and not facts.opted_out else ():
            found = [*_nested(suite, path, function)] if function.scopes else []
            is_known = (path, function.line) in places or f"{path}::{function.qualified_name}" in names
            if facts and not is_known and function.name not in collected and _is_idle(suite, path, facts, function):
                found += _passed_over(suite, path, facts, function, f"{path}::{function.owner}" in owners)
            yield from (one if path in whole else one.model_copy(update={"provenance": "inferred"}) for one in found)
    for path in collection.skipped_files:
        yield from _unmatched_file(suite, path)


def _finding(path: str, name: str, line: int, message: str, fix: str, level: Level = "false-green") -> Finding:
    return Finding(rule=RULE, level=level, test=f"{path}::{name}", path=path, line=line, message=message, fix=fix)


def _is_test_class(suite: Suite, path: str, name: str) -> bool:
    return fits(name.rpartition("::")[2], suite.run.collection.class_patterns or suite.namings.of(path).classes)


def _shadowed(suite: Suite, path: str, facts: FileFacts, provenance: Provenance) -> Iterator[Finding]:
    for shadow in facts.shadows:
        following = (function for function in facts.functions if function.name_line >= shadow.line)
        for function in following:
            is_member = function.owner == shadow.name and function.line < shadow.by_line
            if not is_member and function.name_line != shadow.line:
                break
            if suite.is_test(path, function):
                yield Finding(
                    rule="shadowed-test",
                    level="false-green",
                    provenance=provenance,
                    test=f"{path}::{function.qualified_name}",
                    path=path,
                    line=function.name_line,
                    message=say("This test never runs: line {line} defines the same name again.", line=shadow.by_line),
                    fix=say("Rename one of the two."),
                )


def _nested(suite: Suite, path: str, function: Function) -> Iterator[Finding]:
    for scope in function.scopes:
        has_checks = any(scope.lines[0] <= check.line <= scope.lines[1] for check in function.checks)
        if scope.unused and has_checks and suite.is_test_name(scope.name) and suite.is_test_name(function.name):
            message = say("This test never runs: it is defined inside {name}.", name=function.name)
            yield _finding(path, scope.name, scope.lines[0], message, say("Move it out, to the level of other tests."))


def _is_idle(suite: Suite, path: str, facts: FileFacts, function: Function) -> bool:
    """Whether a function has something to check, did not run, and is not meant for other code to use."""
    if function.conditional or "nottest" in function.decorators or (function.is_fixture and function.gives):
        return False
    if any(suite.reached(path, line) for line in range(function.name_line + 1, function.end_line + 1)):
        return False
    names = (function.qualified_name, function.owner)
    if any(shadow.name in names and function.line < shadow.by_line for shadow in facts.shadows):
        return False
    has_checks = bool(function.checks) or any(
        helper.checks for call in function.calls for _, helper in suite.definitions.get(call.name, ())
    )
    return has_checks and function.name not in suite.mentions


def _passed_over(suite: Suite, path: str, facts: FileFacts, function: Function, has_tests: bool) -> Iterator[Finding]:
    name, line = function.qualified_name, function.name_line
    owners = [group for group in facts.groups if f"{function.owner}::".startswith(f"{group.name}::")]
    if function.is_fixture:
        if suite.is_test_name(function.name):
            message = say("This test never runs: it is a fixture, and nothing uses it.")
            yield _finding(path, name, line, message, say("Remove the decorator."))
    elif suite.is_test_name(function.name):
        for group in owners:
            short = group.name.rpartition("::")[2]
            # Without a run, a base from elsewhere may be a test case.
            if (
                (group.bases and not suite.is_measured(path))
                or group.opted_out
                or short in suite.mentions
                or _TEMPLATE.search(short)
            ):
                return
        has_constructor = any(other.owner == function.owner and other.name == "__init__" for other in facts.functions)
        if (
            owners
            and not has_tests
            and (has_constructor or not all(_is_test_class(suite, path, g.name) for g in owners))
        ):
            message = say("This test never runs: the class {name} is not collected.", name=function.owner)
            yield _finding(
                path, name, line, message, say("Name the class like the other test classes, and give it no __init__.")
            )
    elif (has_tests or not owners) and _takes_only_fixtures(suite, facts, function):
        near = difflib.SequenceMatcher(None, function.name.partition("_")[0].lower(), "test").ratio() >= 0.75
        switched_off = _SWITCHED_OFF.match(function.name)
        if switched_off or near or _MEANT_AS_TEST.match(function.name) or _reads_as_a_claim(function):
            message = say("This looks like a test and never runs: its name is not collected.")
            fix = say("Name it like the other tests, or skip it with a reason.")
            yield _finding(path, name, line, message, fix, "weak" if switched_off else "false-green")


def _reads_as_a_claim(function: Function) -> bool:
    is_sentence = function.name.count("_") >= 2 and not _NOT_A_TEST.match(function.name)
    return is_sentence and bool(function.checks) and not function.gives and {*function.decorators} <= {"parametrize"}


def _takes_only_fixtures(suite: Suite, facts: FileFacts, function: Function) -> bool:
    if "parametrize" in function.decorators:
        return True
    tests = (other for other in facts.functions if suite.is_test_name(other.name) and not other.decorators)
    known = {"self", *(name for test in tests for name in test.parameters)}
    fixtures = (name for name in function.parameters if name not in known)
    return all(any(found.is_fixture for _, found in suite.definitions.get(name, ())) for name in fixtures)


def _unmatched_file(suite: Suite, path: str) -> Iterator[Finding]:
    stem = PurePosixPath(path).stem
    if path in suite.run.files or "test" not in stem.lower() or _TEMPLATE.search(stem.title()):
        return
    facts = suite.store.facts(path)
    if facts is None or facts.opted_out or stem in suite.mentions:
        return
    for function in facts.functions:
        in_test_class = not function.owner or _is_test_class(suite, path, function.owner)
        if function.checks and suite.is_test_name(function.name) and in_test_class:
            message = say("This test never runs: the name of its file is not collected.")
            fix = say("Name the file like the other test files.")
            yield _finding(path, function.qualified_name, function.name_line, message, fix)
