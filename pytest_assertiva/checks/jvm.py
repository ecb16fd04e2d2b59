"""Java and Kotlin tests as the shared rules see them, and the ways in which JUnit passes over a test."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pytest_assertiva.checks.cases import Case
from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.source.facts import FileFacts, Function
from pytest_assertiva.wording import say

if TYPE_CHECKING:
    from pytest_assertiva.checks.suite import Suite

JVM_SUFFIXES = (".java", ".kt")
_MEANT_AS_TEST = re.compile(r"(?:test|should)(?![a-z])|\S+ \S")
_KEYWORDS = frozenset({"public", "final", "internal", "open"})
_ON_THE_JVM = {
    say("Use pytest.raises, or fail after the call."): say("Use assertThrows, or call fail() after the call."),
    say("Put `assert` in front of it."): say("Use assertEquals."),
    say("Call it, or assert its value."): say("Finish it: say what to check, or call assertAll()."),
    say("Compare with the one value that you expect, or use `in`."): say("Compare with the value that you expect."),
}


class JvmCase(Case):
    rewording = _ON_THE_JVM


def pytest_assertiva_findings(suite: Suite) -> Iterator[Finding]:
    ran = {test.name.rpartition("::")[2] for test in suite.run.tests if test.attempts}
    for path, facts in suite.test_files.items():
        for function in facts.functions if path.endswith(JVM_SUFFIXES) else ():
            if function.name not in ran and not function.skipped and (told := _why_not_run(suite, facts, function)):
                yield Finding(
                    rule="uncollected-test",
                    level="false-green",
                    provenance="inferred",
                    test=f"{path}::{function.qualified_name}",
                    path=path,
                    line=function.name_line,
                    message=told[0],
                    fix=told[1],
                )


def _why_not_run(suite: Suite, facts: FileFacts, function: Function) -> tuple[str, str] | None:
    is_jupiter = facts.imports.get("Test") == "org.junit.jupiter.api"
    if function.title and is_jupiter:
        if word := next((word for word in ("private", "static") if word in function.decorators), None):
            return say("This test never runs: JUnit passes over a {word} method.", word=word), say(
                "Remove `{word}`.", word=word
            )
        group = next(group for group in facts.groups if group.name == function.owner) if function.owner else None
        is_extended = group and any(function.owner.rpartition("::")[2] in other.bases for other in facts.groups)
        if (
            group
            and "inner" in group.markers
            and "Nested" not in group.markers
            and not (group.opted_out or is_extended)
        ):
            return say("This test never runs: its inner class has no @Nested."), say("Add @Nested to the class.")
    elif not function.title and _lacks_annotation(suite, facts, function):
        return say("This looks like a test and never runs: it has no @Test."), say("Add @Test.")
    return None


def _lacks_annotation(suite: Suite, facts: FileFacts, function: Function) -> bool:
    if not function.checks or function.parameters or not _KEYWORDS.issuperset(function.decorators):
        return False
    has_siblings = any(other.owner == function.owner and "Test" in other.decorators for other in facts.functions)
    if not has_siblings or not _MEANT_AS_TEST.match(function.name):
        return False
    return not any(function.name in other.mentions for other in suite.test_files.values())
