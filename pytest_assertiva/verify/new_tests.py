"""Whether the new and edited tests are evidence for the change in the code."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from pytest_assertiva.evidence.run import RED, Run, Test
from pytest_assertiva.source.languages import language_of
from pytest_assertiva.verify.behaviour import Difference
from pytest_assertiva.verify.cells import Cell, Cells, file_of
from pytest_assertiva.verify.change import ChangedFile
from pytest_assertiva.verify.code_change import CodeChange
from pytest_assertiva.verify.failures import GREEN, lacks
from pytest_assertiva.verify.outline import words_of
from pytest_assertiva.verify.test_change import Case

if TYPE_CHECKING:
    from pytest_assertiva.verify.settling import Settlement

Standing = Literal["fails", "provisional", "passes", "skipped", "unknown"]
Finding = Literal[
    "not-needed",
    "evidence",
    "settled",
    "none",
    "blind",
    "unsettled",
    "not-run-here",
    "same-behaviour",
    "refactoring",
    "unexamined",
    "unknown",
]

NOT_THE_PRODUCT = re.compile(r"^(?:docs?|examples?|benchmarks?)/|^(?:setup|noxfile|tasks)\.py$")
_TOOLING = re.compile(r"^(?:scripts|tools|buildSrc)/|(?:^|/)\.|\.config\.\w+$")
_CONDITIONS = frozenset({"skipif", "skipIf", "skipUnless", "importorskip", "if", "runIf", "assumeTrue", "EnabledOnOs"})
_INLINE_MARKS = (("#", "[", "test", "]"), ("#", "[", "tokio", ":", ":", "test", "]"), ("#", "[", "rstest", "]"))


@dataclass
class NewTest:
    case: Case
    standing: Standing
    """On the old code."""
    result: Test | None
    is_claim: bool
    """It says something that no old test said, and is not marked as characterization."""


@dataclass
class Evidence:
    finding: Finding
    tests: list[NewTest]
    settlement: Settlement | None = None
    difference: Difference | None = None
    inline: list[tuple[str, int, str]] = field(default_factory=list)
    """Changed tests that live in a file of code, and so go back in time with it: path, line and name."""


def behaviour_files(code: CodeChange, others: list[ChangedFile], suite: Run) -> list[ChangedFile]:
    """The changed code and data that the suite uses, or may use unseen."""
    effects = {effect for test in suite.tests for attempt in test.attempts for effect in attempt.effects}
    effects.update(suite.effects)
    # Only Python's probe and JavaScript's coverage tell of every file that was loaded.
    ran = {*suite.files, *(file.path for file in suite.coverage if file.executed)}
    seen = {family_of(path) for path in suite.files if path.endswith(".py")}
    seen -= {"Python"} if effects & {"spawn", "fork", "unknown"} else set()
    seen |= {family_of(file.path) for file in suite.coverage if file.executed} & {"JavaScript"}
    unseen = {family_of(path) for path in {test.path or file_of(test) for test in suite.tests}} - seen
    programs = [
        file
        for file in code.meaningful
        if file.path in ran or (file.new and family_of(file.path) in unseen and not _is_tooling(file.path))
    ]
    data = [
        file
        for file in others
        if f"read:{file.path}" in effects or (file.path in ran and file.before.statements != file.after.statements)
    ]
    return [*programs, *(file for file in data if not file.is_program and not file.path.endswith((".md", ".rst")))]


def family_of(path: str) -> str:
    """Tests can be written in any language of their code's family."""
    name = language.name if (language := language_of(path)) else ""
    return "Java" if name in ("Kotlin", "Scala or Groovy") else name


def _is_tooling(path: str) -> bool:
    return bool(NOT_THE_PRODUCT.search(path) or (family_of(path) != "Python" and _TOOLING.search(path)))


def standing_of(case: Case, cell: Cell, code: CodeChange) -> tuple[Standing, Test | None]:
    """Of its sets of parameters, the one that says most counts."""
    found: dict[Standing, Test | None] = {}
    for test in case.tests:
        result = cell.result(test)
        if test.outcome not in GREEN:
            found.setdefault("skipped", test)
        elif result is None:
            found.setdefault("unknown", None)
        elif result.outcome in GREEN:
            found.setdefault("passes", result)
        elif result.outcome in RED and result.id == test.id and not lacks(result, code.added_names):
            found.setdefault("fails", result)
        else:
            found.setdefault("provisional", result)
    order: tuple[Standing, ...] = ("fails", "provisional", "unknown", "passes", "skipped")
    return next((standing, found[standing]) for standing in order if standing in found)


def inline_tests(code: CodeChange, suite: Run) -> list[tuple[str, int, str]]:
    found = []
    for file in code.files:
        for unit in file.after.units:
            former = file.before.by_key.get(unit.key)
            is_changed = former is None or former.statements != unit.statements
            if is_changed and any(statement.tokens in _INLINE_MARKS for statement in unit.statements):
                found.append((file.path, unit.line, unit.name))
        doctests = [test for test in suite.tests if file_of(test) == file.path and file.path.endswith(".py")]
        old_lines = {line.strip() for line in file.before.lines}
        for number, line in enumerate(file.after.lines if doctests else (), start=1):
            if line.lstrip().startswith(">>>") and line.strip() not in old_lines:
                nearest = max(doctests, key=lambda test: (test.line or 0) * ((test.line or 0) <= number))
                found.append((file.path, nearest.line or number, nearest.id.partition("::")[2]))
    return list(dict.fromkeys(found))


def weigh(evidence: Evidence, cells: Cells, code: CodeChange, everything: list[Case], hollow: set[str]) -> Finding:
    """For a change of behaviour. `hollow` names the tests that check nothing, or only that there is a result."""
    claims = [test for test in evidence.tests if test.is_claim]
    if _confirmed([test for test in evidence.tests if test.standing == "fails"], cells, code):
        return "evidence"
    if not claims:
        return "unexamined" if any(not path.endswith(".py") for path, _, _ in evidence.inline) else "not-needed"
    provisional = [test.case for test in evidence.tests if test.standing == "provisional"]
    if provisional:
        from pytest_assertiva.verify.settling import settle

        runnable = [test for case in provisional for test in case.tests if test.outcome in GREEN]
        settlement = evidence.settlement = settle(cells, code, runnable)
        is_hollow = all(case.name in hollow for case in provisional)
        if settlement.verdict == "objected" or (settlement.verdict == "noticed" and not is_hollow):
            return "settled"
        if settlement.verdict == "untried" and any(test.result and not test.result.id for test in evidence.tests):
            return "unknown"  # The runner did not even start on the old code, and nothing else was learnt.
        return "blind" if is_hollow or (settlement.verdict == "blind" and settlement.exhausted) else "unsettled"
    if any(test.standing == "unknown" for test in claims):
        return "unknown"
    # Before anyone is blamed, every test has its say: the evidence may be an old test that was red.
    cell = cells.run("new", "old")
    for case in everything:
        standing, result = standing_of(case, cell, code)
        if standing == "fails":
            evidence.tests.append(NewTest(case, standing, result, is_claim=False))
            return "evidence"
    if evidence.inline:
        return "unexamined" if any(not path.endswith(".py") for path, _, _ in evidence.inline) else "unsettled"
    return (
        "not-run-here" if any(test.standing == "skipped" and _is_conditional(test.case) for test in claims) else "none"
    )


def _confirmed(reds: list[NewTest], cells: Cells, code: CodeChange) -> bool:
    """A test that runs none of the changed code may have failed only because it ran without the rest of the suite."""
    attempts = (attempt for red in reds for test in red.case.tests for attempt in test.attempts)
    if not reds or any(not attempt.reach or attempt.reach.keys() & code.edits.keys() for attempt in attempts):
        return bool(reds)
    control = cells.run("new", "new", (file_of(test) for red in reds for test in red.case.tests))
    for red in reds:
        if red.result and (again := control.result(red.result)) and again.outcome in RED:
            red.standing = "passes"
    return any(red.standing == "fails" for red in reds)


def _is_conditional(case: Case) -> bool:
    """It is skipped here, and may run elsewhere."""
    is_switched_off = any(
        s.is_decorator and {"skip", "xfail", "expectedFailure"} & {*s.tokens} for s in case.statements
    )
    is_conditional = not _CONDITIONS.isdisjoint(words_of(case.statements))
    return is_conditional or (not is_switched_off and case.tests[0].outcome == "skipped" and case.path.endswith(".py"))
