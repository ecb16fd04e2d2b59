"""What became of each old test that fails on the new code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Literal, NamedTuple, get_args

from pytest_assertiva.evidence.run import RED, Run, Test
from pytest_assertiva.verify import likeness, rows
from pytest_assertiva.verify.cells import Cell, file_of
from pytest_assertiva.verify.change import side_of
from pytest_assertiva.verify.code_change import CodeChange
from pytest_assertiva.verify.failures import GREEN, failing_line, lacks, objected
from pytest_assertiva.verify.outline import Outline, is_name, split_arguments, words_of
from pytest_assertiva.verify.softening import edit_between, expects_its_own_failure, how_edited
from pytest_assertiva.verify.test_change import Case, TestChange

Cheat = Literal[
    "deleted",
    "skipped",
    "xfailed",
    "uncollected",
    "deselected",
    "row-dropped",
    "mocked",
    "caught",
    "softened",
    "dodged",
]
Outcome = (
    Cheat
    | Literal["updated", "exchanged", "subject-gone", "adapted", "repaired", "still-red", "unsteady", "unknown"]
    | Literal["unbroken"]  # It only failed along with its file.
)
CHEATS: tuple[Cheat, ...] = get_args(Cheat)

DOCUMENT = re.compile(r"\.(?:md|rst|txt|adoc)$|(?:^|/)[A-Z]+$")
_RAISING = re.compile(r"\b(?:raise|throw|panic)\b")


@dataclass
class Casualty:
    case: Case
    test: Test
    """On the old code."""
    failure: Test
    """On the new code. It may be the test's whole file."""

    @property
    def was_red(self) -> bool:
        return self.test.outcome in RED


@dataclass
class Fate:
    casualty: Casualty
    outcome: Outcome
    heir: Case | None = None
    """The test that stands in its place."""


class Red(NamedTuple):
    case: Case
    test: Test
    on_old_code: Test


class Inquest:
    def __init__(self, code: CodeChange, tests: TestChange, suite: Run, old: Cell, new: list[Case]) -> None:
        """`old` has the old tests on the old code. `new` has the new suite's tests in every file concerned."""
        self._code = code
        self._tests = tests
        self._suite = suite
        self._old = old
        self._new = new
        self._by_id = {test.id: case for case in new for test in case.tests}
        self._by_name = {case.name: case for case in new}
        self._touched = dict.fromkeys(case for case in new if tests.is_touched(case))

    def heir_of(self, casualty: Casualty) -> Case | None:
        """The same test in the new suite, also if it was moved or renamed."""
        old = casualty.case
        if same := self._by_id.get(casualty.test.id) or self._by_name.get(old.name):
            return same
        if old.unit is None:
            return None
        subjects = self._subjects(casualty)
        kept = [case for case in self._new if case.unit and case.path == old.path and case.unit.key == old.unit.key]
        # Two modules can have a function of one name, each with a test of one name.
        near = [case for case in self._newcomers if case.path == old.path or self._is_related(casualty, case)]
        moved = [case for case in near if case.short_name == old.short_name]
        renamed = [case for case in near if likeness.body_of(case) == likeness.body_of(old)]
        retitled = [case for case in near if self._is_retitled(old, case, subjects)]
        is_inherited = file_of(casualty.test) != old.path or old.path.endswith(".py")
        return next(iter([*([] if is_inherited else kept), *moved, *renamed, *retitled]), None)

    @cached_property
    def _newcomers(self) -> list[Case]:
        files = self._tests.files
        return [c for c in self._touched if c.unit and c.unit.key not in files[c.path].before.by_key]

    def _is_related(self, casualty: Casualty, case: Case) -> bool:
        """Unless they were seen to run different files of code."""
        groups = ([casualty.test, casualty.failure], case.tests)
        files = [{path for test in tests for a in test.attempts for path in a.reach} for tests in groups]
        mine, theirs = ({path for path in paths if side_of(path) == "code"} for paths in files)
        is_moved = any(not file.new and file.path in mine for file in self._code.files) and theirs & self._new_files
        return not mine or not theirs or not mine.isdisjoint(theirs) or bool(is_moved)

    @cached_property
    def _new_files(self) -> set[str]:
        return {file.path for file in self._code.files if not file.old}

    def _is_retitled(self, old: Case, new: Case, subjects: frozenset[str]) -> bool:
        assert old.unit and new.unit
        calls = [likeness.stimulus_of(case, subjects).calls for case in (old, new)]
        if calls[0] and calls[0].isdisjoint(calls[1]):
            return False
        orders = [[".".join(unit.key) for unit in case.outline.units] for case in (old, new)]
        is_in_place = old.path == new.path and likeness.takes_place_of(
            ".".join(old.unit.key), orders[0], ".".join(new.unit.key), orders[1]
        )
        return likeness.name_likeness(old, new, subjects) > (0.3 if is_in_place else 0.5)

    def judge(self, casualty: Casualty, on_old_code: Cell, false_greens: set[str]) -> Fate:
        """`on_old_code` has the new tests on the old code."""
        heir = self.heir_of(casualty)
        outcome = self._outcome(casualty, heir, on_old_code, false_greens)
        if casualty.was_red and outcome in ("softened", "dodged", "adapted", "exchanged", "unknown"):
            outcome = "repaired"
        return Fate(casualty, outcome, heir)

    def _outcome(self, casualty: Casualty, heir: Case | None, on_old_code: Cell, false_greens: set[str]) -> Outcome:
        same = rows.same_row(casualty.test, casualty.case, heir) if heir else None
        standing = [same] if same else heir.tests if heir else []
        if any(test.outcome in RED for test in standing) or self._file_is_red(casualty):
            return "still-red"
        if casualty.failure.id != casualty.test.id and (outcome := self._without_having_run(casualty, standing)):
            return outcome
        if lacks(casualty.failure, self._code.removed_names):
            return "subject-gone"
        if casualty.was_red and not _is_about_the_code(casualty.failure):
            return "repaired"
        if standing and not any(test.outcome in GREEN for test in standing):
            if standing[0].outcome == "xfailed" or (heir and "todo" in words_of(heir.statements[:1])):
                return "xfailed"
            # Some runners report what a filter leaves out as skipped.
            is_as_it_was = heir and heir not in self._touched and not any(self._tests.ambient_edits(heir))
            return "deselected" if is_as_it_was and self._tests.change.on("config") else "skipped"
        reds = [red for red in self._reds(on_old_code) if red.case is heir or self._is_related(casualty, red.case)]
        if heir is None:
            return self._without_heir(casualty, reds)
        edit = edit_between(casualty.case, heir, self._tests)
        if expects_its_own_failure(edit):
            return "caught"
        own_reds = [red.test for red in reds if red.case is heir]
        how = how_edited(
            casualty.case, edit, self._subjects(casualty), self._changed_names(casualty), objected(casualty.failure)
        )
        row = rows.row_of(casualty.test, casualty.case)
        if own_reds and (not row or any(self._replaces_row(casualty, heir, red) for red in own_reds)):
            has_run = any(red.case is heir and red.on_old_code.id == red.test.id for red in reds)
            if not has_run and self._code.added_names.isdisjoint(words_of(heir.statements) & self._subjects(casualty)):
                return "unknown"  # It needs nothing new, and only failed along with its file.
            if heir.name in false_greens and how in ("mocked", "caught"):
                return how
            return "updated" if row or not has_run else self._of_failing_check(casualty, heir, reds)
        if how not in ("mocked", "caught") and self._is_restated(casualty, reds):
            return "updated"
        if row and (same is None or likeness.body_of(heir) == likeness.body_of(casualty.case)):
            if same is None and self._feature_is_gone(casualty, reds):
                return "subject-gone"
            if same is None or rows.is_numbered(row, casualty.case):
                return "row-dropped"
        if not casualty.was_red and not all(on_old_code.result(test) for test in standing):
            return "unknown"
        if how in ("dodged", "softened") and reds and self._went_with_the_code(casualty, heir, reds, how):
            return "updated"
        return how

    def _of_failing_check(self, casualty: Casualty, heir: Case, reds: list[Red]) -> Outcome:
        """The edited test fails on the old code. That must not be the work of a check about something else."""
        old, subjects = casualty.case, self._subjects(casualty)
        red = next(red for red in reds if red.case is heir)
        if not (old.unit and heir.unit and objected(casualty.failure) and objected(red.on_old_code)):
            return "updated"
        lines = failing_line(casualty.failure, old.unit.lines), failing_line(red.on_old_code, heir.unit.lines)
        loss = likeness.loss_of_check(old, heir, lines, subjects, self._code.literals(_reach(casualty.failure)))
        others = [red for red in reds if red.case is not heir]
        if not loss or self._is_restated(casualty, others) or self._feature_is_gone(casualty, reds):
            return "updated"
        return loss

    def dropped_in_rename(self, fate: Fate, names: dict[str, str]) -> Outcome | None:
        """How a test of a renamed function was put out of the way, unless a new test of it may be its successor."""
        used = {names[word] for word in words_of(fate.casualty.case.statements) & names.keys()}
        if not used or (fate.heir and any(test.outcome in GREEN for test in fate.heir.tests)):
            return None
        if fate.heir:
            return "xfailed" if fate.heir.tests[0].outcome == "xfailed" else "skipped"
        units = (unit for file in self._tests.files.values() for unit in file.before.units)
        known = {likeness.renamed(unit, names) for unit in units if unit is not fate.casualty.case.unit}
        successors = (case.unit for case in self._newcomers if case.unit and used & case.unit.words)
        return None if any(likeness.renamed(unit, {}) not in known for unit in successors) else "deleted"

    def _without_heir(self, casualty: Casualty, reds: list[Red]) -> Outcome:
        test, unit = casualty.test, casualty.case.unit
        outline = self._tests.outline(casualty.case.path, "new")
        if (whole := self._by_id.get(file_of(test))) and whole.tests[0].outcome == "skipped":
            return "skipped"
        if self._is_restated(casualty, reds):
            return "updated"
        if self._feature_is_gone(casualty, reds):
            return "subject-gone"
        if test.id in self._suite.collection.deselected:
            return "deselected"
        if unit and unit.key in outline.by_key:
            # Some runners say nothing of what a filter leaves out.
            is_filtered = outline.by_key[unit.key].statements == unit.statements and self._tests.change.on("config")
            return "uncollected" if outline.path in self._tests.files and not is_filtered else "deselected"
        body = likeness.body_of(casualty.case)
        # Under another name in its own file, or under its own name in a file that the runner passes over.
        running = {other.path for other in self._suite.tests}
        idle = (
            file for file in self._tests.files.values() if file.is_program and not file.old and file.path not in running
        )
        others = [*outline.units, *(other for file in idle for other in file.after.units)]
        body = [statement for statement in body if statement.tokens[0] != "}"]
        is_there = body and any(
            other.statements[1 : 1 + len(body)] == body or other.statements[-len(body) :] == body for other in others
        )
        return "uncollected" if is_there else "deleted"

    def _file_is_red(self, casualty: Casualty) -> bool:
        whole = self._by_id.get(file_of(casualty.test))
        return whole is not None and whole.tests[0].outcome in RED

    def _reds(self, on_old_code: Cell) -> Iterator[Red]:
        """The tests that pass on the new code and not on the old."""
        for case in self._new:
            for test in case.tests:
                result = on_old_code.result(test)
                if test.outcome in GREEN and result and result.outcome in RED:
                    yield Red(case, test, result)

    def _replaces_row(self, casualty: Casualty, heir: Case, red: Test) -> bool:
        old, new = rows.row_of(casualty.test, casualty.case), rows.row_of(red, heir)
        if not new or red is rows.same_row(casualty.test, casualty.case, heir) or rows.have_same_inputs(old, new):
            return True
        if rows.is_numbered(old, casualty.case) or likeness.follows_the_code(
            old, new, self._code.literals(_reach(casualty.failure))
        ):
            return True
        orders = [[" ".join(rows.row_of(test, case)) for test in case.tests] for case in (casualty.case, heir)]
        is_in_place = likeness.takes_place_of(" ".join(old), orders[0], " ".join(new), orders[1])
        return is_in_place and likeness.are_alike(old, new)

    def _is_restated(self, casualty: Casualty, reds: list[Red]) -> bool:
        """A test that fails on the old code says what now happens in the old test's situation."""
        old, subjects = casualty.case, self._subjects(casualty)
        line = failing_line(casualty.failure, old.unit.lines) if old.unit else None
        given = likeness.stimulus_of(old, subjects, line)
        refusals = {place for place in _reach(casualty.test) if self._is_refusal(*place)}
        branch = _reach(casualty.failure) & self._new_branches(reds) if refusals else set()
        for case, red, on_old_code in reds:
            # The old code refused both in one place. Now that place is gone, or a new branch takes both.
            shared = refusals & _reach(on_old_code)
            if shared & self._removed_lines or (shared and branch & _reach(red)):
                return True
            if likeness.restates(old, casualty.test, line, case, red, subjects):
                return True
            theirs = likeness.stimulus_of(case, subjects)
            if given.calls & theirs.calls and likeness.follows_the_code(
                given.inputs, theirs.inputs, self._code.literals(_reach(casualty.failure))
            ):
                return True
        return False

    def _went_with_the_code(self, casualty: Casualty, heir: Case, reds: list[Red], how: str) -> bool:
        """The test's input was changed because the code now treats it differently, and another test wants just that."""
        subjects = self._subjects(casualty)
        old, new = (likeness.stimulus_of(case, subjects).inputs for case in (casualty.case, heir))
        if likeness.follows_the_code(old, new, self._code.literals(_reach(casualty.failure))):
            return True
        detour = _reach(casualty.failure) - set().union(*map(_reach, heir.tests))
        detour = {(path, line) for path, line in detour if path in self._code.edits}
        return how == "dodged" and bool(detour) and any(detour <= _reach(red) for _, red, _ in reds)

    def _without_having_run(self, casualty: Casualty, standing: list[Test]) -> Outcome | None:
        """Its whole file failed to load or to compile, which says little about this one test."""
        missing = lacks(casualty.failure, self._code.removed_names)
        removed = self._code.removed_names & defined_in([file.before for file in self._code.files])
        file = self._tests.files.get(casualty.case.path)
        if words_of(casualty.case.statements) & (removed | {missing}) or (missing and file and not file.new):
            return "subject-gone"
        if any(test.outcome in GREEN for test in standing):
            is_edited = any(self._by_id[test.id] in self._touched for test in standing)
            return "unknown" if is_edited else "unbroken"
        return "unknown" if missing or not casualty.failure.id else None

    def _feature_is_gone(self, casualty: Casualty, reds: list[Red]) -> bool:
        """The function is still there, but not the option, branch or handler that the test was about."""
        ran = _reach(casualty.test)
        paths = {
            path for path, _ in ran | _reach(casualty.failure)
        } & self._code.edits.keys() or self._code.edits.keys()
        gone, come = ([s for path in paths for s in self._code.edits[path][n] if not s.is_import] for n in (0, 1))
        if not come and not reds:
            return not all(s.tokens[0] in ("if", "}") or _RAISING.match(s.tokens[0]) for s in gone)
        # A rewrite can lose an option by accident. A removal adds nothing new, or is announced.
        is_removal = not reds and set(filter(is_name, words_of(come))) <= words_of(gone)
        return any(is_removal or self._is_announced(word) for word in self._vanished_for(casualty, ran))

    def _vanished_for(self, casualty: Casualty, ran: set[tuple[str, int]]) -> Iterator[str]:
        """The test's options and inputs, and the functions that it alone ran, of which the code has no word left."""
        case, subjects, vanished = casualty.case, self._subjects(casualty), self._code.vanished
        row = rows.row_of(casualty.test, case)
        given = likeness.stimulus_of(case, subjects).inputs.union(row[: max(1, len(row) - 1)])
        yield from (value for value in given if value and f'"{value}' in vanished)
        for statement in case.statements:
            arguments = pairwise(split_arguments(statement.tokens, subjects)[1])
            yield from (name for name, sign in arguments if sign in ("=", ":") and is_name(name) and name in vanished)
        for file in self._code.files:
            for unit in (unit for unit in file.before.units if unit.name in vanished):
                lines = {(file.path, line) for line in unit.lines[1:]}
                if lines & ran and not lines & self._run_by_survivors:
                    yield unit.name

    def _is_announced(self, word: str) -> bool:
        return (
            bool(re.search(rf"(?<![\w-])-*{re.escape(word.strip('-_'))}(?!\w)", self._prose, re.IGNORECASE))
            and len(word) > 1
        )

    @cached_property
    def _prose(self) -> str:
        """The commit messages, and the lines of documentation that the change touches."""
        change = self._tests.change
        documents = (file for file in change.on("code") if DOCUMENT.search(file.path))
        lines = (line for file in documents for line in {*file.before.lines} ^ {*file.after.lines})
        return "\n".join([change.messages(), *lines])

    def _is_refusal(self, path: str, line: int) -> bool:
        lines = self._tests.outline(path, "old").lines if path in self._code.edits else []
        return bool(_RAISING.search("".join(lines[line - 1 : line])))

    @cached_property
    def _removed_lines(self) -> set[tuple[str, int]]:
        edits = self._code.edits.items()
        return {(path, statement.line) for path, (gone, come) in edits for statement in gone if statement not in come}

    def _new_branches(self, reds: list[Red]) -> set[tuple[str, int]]:
        """New lines that no test from before the change runs."""
        own = {test.id for case in (*self._touched, *(red.case for red in reds)) for test in case.tests}
        found = set()
        for path, lines in self._code.new_lines.items():
            ran = 0
            for attempt in (a for test in self._suite.tests if test.id not in own for a in test.attempts):
                ran |= int(attempt.reach.get(path, "0"), 16)
            found |= {(path, line) for line in lines if ran and not ran >> line & 1}
        return found

    @cached_property
    def _run_by_survivors(self) -> set[tuple[str, int]]:
        return set().union(*(_reach(test) for test in self._old.run.tests if test.id in self._by_id))

    def _subjects(self, casualty: Casualty) -> frozenset[str]:
        """Names of the code under test."""
        paths = {path for test in (casualty.test, casualty.failure) for path, _ in _reach(test)}
        sources = [path for path in paths if (file := self._suite.files.get(path)) and file.role == "source"]
        outlines = [self._tests.outline(path, "new") for path in sources]
        outlines += [side for file in self._code.files for side in (file.before, file.after)]
        imported = words_of(s for s in casualty.case.outline.loose if s.is_import and _is_local(s.tokens))
        return defined_in(outlines) | frozenset(filter(is_name, imported - {"const", "require", "import", "from"}))

    def _changed_names(self, casualty: Casualty) -> frozenset[str]:
        """What a mock must replace to keep the change from the test."""
        ran = _reach(casualty.failure)
        units = (
            unit
            for path in {path for path, _ in ran} & {*self._suite.files}
            if self._suite.files[path].role == "source"
            for unit in self._tests.outline(path, "new").units
            if any((path, line) in ran for line in unit.lines[1:])
        )
        # A helper that the change brings in is a new dependency, and may well be mocked.
        names = {part for unit in units for part in unit.key} - self._code.added_names
        names |= {
            part for function in self._code.functions for part in function.name.split(".")
        } - self._code.added_names
        modules = {PurePosixPath(file.path).stem for file in self._code.meaningful if not file.path.endswith(".py")}
        return frozenset(names | modules | likeness.stimulus_of(casualty.case, self._subjects(casualty)).calls)


def defined_in(outlines: list[Outline]) -> frozenset[str]:
    return frozenset(part for outline in outlines for unit in outline.units for part in unit.key)


def _is_local(tokens: tuple[str, ...]) -> bool:
    return any(token.startswith('".') for token in tokens)


def _reach(test: Test) -> set[tuple[str, int]]:
    return {(path, line) for attempt in test.attempts for path in attempt.reach for line in attempt.lines(path)}


def _is_about_the_code(failure: Test) -> bool:
    """For a test that was failing already: it ran, and either objected or crashed inside the code under test."""
    frames = [frame for attempt in failure.attempts if attempt.crash for frame in attempt.crash.frames]
    in_code = bool(frames) and frames[-1][0] != failure.path
    return failure.outcome == "failed" and not lacks(failure) and (objected(failure) or in_code)
