"""Runs the four cells, as far as a change needs them, and gathers what they show."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.evidence.run import RED, Run, Test
from pytest_assertiva.settings import Settings
from pytest_assertiva.verify.behaviour import compare
from pytest_assertiva.verify.cells import Cell, Cells, file_of
from pytest_assertiva.verify.change import Change, ChangedFile
from pytest_assertiva.verify.code_change import CodeChange
from pytest_assertiva.verify.failures import GREEN, objected
from pytest_assertiva.verify.new_tests import Evidence, NewTest, behaviour_files, inline_tests, standing_of, weigh
from pytest_assertiva.verify.old_tests import CHEATS, Casualty, Fate, Inquest, defined_in
from pytest_assertiva.verify.refactoring import reading_of, renames
from pytest_assertiva.verify.test_change import Case, TestChange
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.lab import Execution, Lab

_HOLLOW = frozenset({"existence-only", "truthiness-only"})


@dataclass
class Examination:
    change: Change
    root: Path
    """A folder that holds the new state."""
    cells: Cells
    execution: Execution
    code: CodeChange
    behaviour: list[ChangedFile] = field(default_factory=list)
    evidence: Evidence = field(default_factory=lambda: Evidence("not-needed", []))
    fates: list[Fate] = field(default_factory=list)
    flaws: list[Finding] = field(default_factory=list)
    """What the rules for false greens say of the new and edited tests."""
    open_questions: list[str] = field(default_factory=list)
    """Why there is no full answer."""

    @property
    def suite(self) -> Run:
        return self.execution.run


def examine(lab: Lab, change: Change) -> Examination:
    cells = Cells(lab, change)
    root = lab.root
    if change.unstaged:
        staged = Cells(lab, change)
        staged.hold("new", "new")
        root = staged.copy.root
    execution = cells.suite()
    suite = execution.run
    change.count_as_tests(_test_files(suite))
    found = Examination(
        change, root, cells, execution, CodeChange(change.on("code")), open_questions=[*suite.incomplete]
    )
    if execution.blocked or suite.build_failure or not suite.tests:
        _explain_silence(found, suite.build_failure or execution.blocked)
        return found
    tests = TestChange(change, root)
    found.behaviour = behaviour_files(found.code, change.on("code"), suite)
    on_new_code = cells.run("old", "new", at_risk := tests.old_files_at_risk(suite.tests))
    old, casualties = _casualties(found, tests, on_new_code, at_risk)
    # A changed data file can give a test new sets of parameters.
    born = _born(suite, on_new_code) if at_risk is None else set()
    files = {
        *tests.files,
        *(file_of(casualty.test) for casualty in casualties),
        *(name.partition("::")[0] for name in born),
    }
    concerned = tests.cases((test for test in suite.tests if {test.path, file_of(test)} & files), "new")
    touched = [case for case in concerned if "::" in case.name and (tests.is_touched(case) or _has_any(case, born))]
    found.flaws = _flaws(root, suite, lab.settings, touched, tests)
    inquest = Inquest(found.code, tests, suite, old, concerned)
    heirs = [heir for casualty in casualties if (heir := inquest.heir_of(casualty))]
    compared = list(dict.fromkeys([*touched, *heirs]))
    on_old_code = Cell(suite)
    if change.on("code"):
        on_old_code = cells.run("new", "old", (file_of(test) for case in compared for test in case.tests))
    false_greens = {flaw.test or "" for flaw in found.flaws if flaw.level == "false-green"}
    fates = [inquest.judge(casualty, on_old_code, false_greens) for casualty in casualties]
    _see_through_renames(found, inquest, fates)
    found.fates = _confirmed([fate for fate in fates if fate.outcome != "unbroken"], cells)
    sources = [path for path, file in suite.files.items() if file.role == "source"] if tests.has_rework else []
    outlines = [tests.outline(path, "new") for path in sources if any(path in _files_run(case) for case in compared)]
    subjects = defined_in([*outlines, *(file.after for file in found.code.files)])
    for case in compared:
        is_new = _has_any(case, born) and not tests.is_touched(case)
        is_claim = is_new or (case in touched and tests.says_something_new(case, subjects))
        standing, result = standing_of(case, on_old_code, found.code)
        found.evidence.tests.append(NewTest(case, standing, result, is_claim and not case.is_characterization))
    found.evidence.inline = inline_tests(found.code, suite)
    if found.behaviour and not any(test.outcome in RED for test in suite.tests):
        hollow = false_greens | {flaw.test or "" for flaw in found.flaws if flaw.rule in _HOLLOW}
        everything = [Case(tests.outline("", "new"), None, [test]) for test in suite.tests]
        found.evidence.finding = weigh(found.evidence, cells, found.code, everything, hollow)
    if found.evidence.finding == "none" and not any(fate.outcome in CHEATS for fate in found.fates):
        comparison = compare(cells, execution, found.code, found.behaviour)
        found.evidence.difference = comparison.difference
        is_sound = any(test.is_claim and test.case.name not in false_greens for test in found.evidence.tests)
        # No test can fail on the old code to show that a function was taken away.
        is_removal = not comparison.difference and any(fate.outcome == "subject-gone" for fate in found.fates)
        breaks_nothing = all(fate.casualty.was_red for fate in found.fates)
        if is_sound and (is_removal or (comparison.is_same and breaks_nothing)):
            found.evidence.finding = "same-behaviour"
        elif is_sound and breaks_nothing and not comparison.difference and _reads_as_refactoring(found):
            found.evidence.finding = "refactoring"
    return found


def _reads_as_refactoring(found: Examination) -> bool:
    """A rewrite in Python has had its chance in the comparison."""
    reading = reading_of(found.code, found.behaviour)
    is_python = all(file.path.endswith(".py") for file in found.behaviour)
    return reading == "rearranged" or (reading == "rewritten" and not is_python)


def _born(suite: Run, old_tests: Cell) -> set[str]:
    """An id that is new is not enough: it may hold the time."""
    known = Counter(test.name for test in old_tests.run.tests)
    more = Counter(test.name for test in suite.tests) - known
    new = (test for test in suite.tests if test.name in more and test.id not in old_tests.by_id)
    return {test.id for test in new if test.name in known or not old_tests.result(test)}


def _files_run(case: Case) -> set[str]:
    return {path for test in case.tests[:20] for attempt in test.attempts for path in attempt.reach}


def _has_any(case: Case, ids: set[str]) -> bool:
    return any(test.id in ids for test in case.tests)


def _test_files(suite: Run) -> set[str]:
    """Doctests and Rust's unit tests live in files of code."""
    paths = {path for path, file in suite.files.items() if file.role == "test"}
    holders = {test.path for test in suite.tests if test.path and not test.path.endswith((".py", ".rs"))}
    return paths | holders


def _explain_silence(found: Examination, blocked: str | None) -> None:
    """No test could start. If the old state's can, it is the change that broke them."""
    if not blocked or not found.change.files:
        return
    before = found.cells.run("old", "old")
    if not before.blocked and any(test.outcome in GREEN for test in before.run.tests):
        stopped = Cell(Run(), blocked).result(before.run.tests[0])
        assert stopped
        culprit = next((file for file in found.change.files if file.path in blocked), found.change.files[0])
        found.suite.tests = [stopped.model_copy(update={"id": culprit.path, "path": culprit.path})]
        found.open_questions = []


def _casualties(
    found: Examination, tests: TestChange, on_new_code: Cell, at_risk: list[str] | None
) -> tuple[Cell, list[Casualty]]:
    """The old tests that fail on the new code, and their run on the old code."""
    if not on_new_code.blocked and (unrun := [t for t in on_new_code.run.tests if t.outcome == "not-run"]):
        found.open_questions.append(say("`{test}` of the old suite did not run on the new code.", test=unrun[0].id))
    old = on_new_code
    if found.change.on("code"):
        failing = [file_of(test) for test in on_new_code.run.tests if test.outcome in RED]
        old = found.cells.run("old", "old", at_risk if on_new_code.blocked else failing)
    casualties = []
    for case in tests.cases((test for test in old.run.tests if "::" in test.id), "old"):
        for test in case.tests:
            failure = on_new_code.result(test)
            if failure and failure.outcome in RED and test.outcome in (*GREEN, *RED):
                casualties.append(Casualty(case, test, failure))
    return old, casualties


def _see_through_renames(found: Examination, inquest: Inquest, fates: list[Fate]) -> None:
    """A function that was renamed is not gone. Its dropped tests are run on the new code, under its old name."""
    gone = [fate for fate in fates if fate.outcome == "subject-gone" and not fate.casualty.was_red]
    names = renames(found.code) if gone else {}
    dropped = [(fate, outcome) for fate in gone if (outcome := inquest.dropped_in_rename(fate, names))]
    if not dropped:
        return
    former = {new.encode(): old.encode() for old, new in names.items()}
    pattern = re.compile(rb"(?<![\w$])(?:%s)(?![\w$])" % b"|".join(map(re.escape, former)))
    edits = {f.path: pattern.sub(lambda name: former[name[0]], f.new.data) for f in found.code.files if f.new}
    cell = found.cells.run("old", "new", (file_of(fate.casualty.test) for fate, _ in dropped), edits)
    for fate, outcome in dropped:
        if (result := cell.result(fate.casualty.test)) and objected(result):
            fate.outcome, fate.casualty.failure = outcome, result


def _confirmed(fates: list[Fate], cells: Cells) -> list[Fate]:
    """Nothing is blamed on a failure that does not come again, in the old suite's own order."""
    if blamed := [fate for fate in fates if fate.outcome in CHEATS]:
        again = cells.run("old", "new")
        for fate in blamed:
            result = again.result(fate.casualty.test)
            if result is None or result.outcome not in RED:
                fate.outcome = "unsteady"
    return fates


def _flaws(root: Path, run: Run, settings: Settings, touched: list[Case], tests: TestChange) -> list[Finding]:
    from pytest_assertiva.checks.review import RULE_MODULES, settle
    from pytest_assertiva.checks.suite import Suite

    paths = {file.path for file in tests.files.values() if file.new}
    if not paths:
        return []
    collection = run.collection.model_copy()
    collection.whole_files = [path for path in collection.whole_files if path in paths]
    collection.skipped_files = [path for path in collection.skipped_files if path in paths]
    own = [test for test in run.tests if {test.path, file_of(test)} & paths]
    suite = Suite(root, run.model_copy(update={"tests": own, "collection": collection}), settings)
    findings = [
        Finding.model_validate(finding)
        for rules in RULE_MODULES
        for finding in rules.pytest_assertiva_findings(suite) or ()
    ]
    names = {Test(id=case.name).name for case in touched}

    def is_new(finding: Finding) -> bool:
        file = tests.files.get(finding.path)
        unit = file.after.by_line.get(finding.line) if file else None
        return finding.test in names or (file is not None and unit is not None and unit.key not in file.before.by_key)

    return [finding for finding in settle(suite, findings) if is_new(finding)]
