"""Code that coverage counts, and that the tests protect less than the figure suggests. One finding a file and rule."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pytest_assertiva.checks.review import SYMPTOMS
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.lines import lines_of, mask_of, union_of
from pytest_assertiva.evidence.report import Coverage, FileCoverage, Finding
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.home import digest
from pytest_assertiva.wording import say, some

_END_TO_END = re.compile(r"(?<![a-z])(?:e2e|end[-_]?to[-_]?end)(?![a-z])", re.IGNORECASE)
_END_TO_END_KINDS = frozenset({"acceptance", "system", "browser", "selenium", "playwright"})
_BROWSER_FIXTURES = frozenset({"live_server", "selenium", "playwright"})
_HIGH_COVERAGE = 0.8
_FEWEST_LINES = 5
_MOST_LISTED = 8


def gaps(suite: Suite, coverage: Coverage, findings: Sequence[Finding]) -> Iterator[Finding]:
    if not suite.is_whole_and_green:
        return
    run = suite.run
    passed = [test for test in run.tests if test.outcome == "passed"]
    shallow = {finding.test for finding in findings if finding.rule in SYMPTOMS}
    accused = {finding.test for finding in findings if finding.level == "false-green"}
    shallow |= {case.name for case in suite.cases if case.name in accused and all(f for _, f in suite.judged(case))}
    only_end_to_end = _only_reached_by(passed, [test for test in passed if _is_end_to_end(test)])
    only_shallow = _only_reached_by(passed, [test for test in passed if test.name in shallow] if shallow else [])
    # What a child process runs is not recorded.
    has_children = any(case.has_child_process for case in suite.cases)
    for file in coverage.files:
        if (loaded := run.files.get(file.path)) and loaded.role == "source":
            in_tests = ~int(loaded.outside_tests, 16)
            found = (
                *_untaken_errors(suite, file),
                *_end_to_end(suite, file, only_end_to_end.get(file.path, 0) & in_tests),
                *_weakly_checked(file, only_shallow.get(file.path, 0) & in_tests, in_tests),
            )
            yield from (one.model_copy(update={"provenance": "inferred"}) if has_children else one for one in found)


def _is_end_to_end(test: Test) -> bool:
    labels = (*test.markers, *test.path.split("/")[:-1])
    if not _END_TO_END_KINDS.isdisjoint(labels) or not _BROWSER_FIXTURES.isdisjoint(test.fixtures):
        return True
    return bool(_END_TO_END.search(" ".join([test.name, *test.markers])))


def _only_reached_by(tests: list[Test], chosen: list[Test]) -> dict[str, int]:
    if not chosen:
        return {}
    ids = {test.id for test in chosen}
    others = reach_of(test for test in tests if test.id not in ids)
    return {path: lines & ~others.get(path, 0) for path, lines in reach_of(chosen).items()}


def reach_of(tests: Iterable[Test]) -> dict[str, int]:
    """For each file, the lines that any of these tests ran."""
    return union_of(attempt.reach for test in tests for attempt in test.attempts)


def _gap(rule: str, path: str, line: int, message: str, fix: str) -> Finding:
    # Closing part of a gap moves its first line, and does not make it a new one.
    return Finding(
        rule=rule, level="gap", path=path, line=line, message=message, fix=fix, fingerprint=digest(rule, path)[:16]
    )


def _untaken_errors(suite: Suite, file: FileCoverage) -> Iterator[Finding]:
    missing = set(file.missing)
    tested = (one for one in suite.routines.of(file.path) if one.body_line in file.tests_by_line) if missing else ()
    if lines := [line for routine in tested for line in routine.error_lines if line in missing]:
        message = say(
            "Error paths that no test takes, in functions that tests run: {count} (at {lines}).",
            count=len(lines),
            lines=some(lines, _MOST_LISTED, "{}"),
        )
        fix = say("Add a test that provokes each error and checks what happens.")
        yield _gap("untaken-error-path", file.path, lines[0], message, fix)


def _end_to_end(suite: Suite, file: FileCoverage, lines: int) -> Iterator[Finding]:
    if lines and (routines := [one for one in suite.routines.of(file.path) if lines >> one.body_line & 1]):
        names = some([routine.name for routine in routines], _MOST_LISTED)
        message = say(
            "Functions that only end-to-end tests reach: {count} ({names}).", count=len(routines), names=names
        )
        fix = say("Test their logic directly, where a failure is quick and points to its cause.")
        yield _gap("end-to-end-only", file.path, routines[0].line, message, fix)


def _weakly_checked(file: FileCoverage, lines: int, in_tests: int) -> Iterator[Finding]:
    if not lines:
        return
    run = mask_of(file.executed) & in_tests
    share = len(file.executed) / (len(file.executed) + len(file.missing) or 1)
    count = (run & lines).bit_count()
    if share >= _HIGH_COVERAGE and count >= max(_FEWEST_LINES, run.bit_count() / 2):
        message = say(
            "Coverage is {percent}%, but {count} of the {total} lines that tests run are run only by tests that check "
            "little or nothing.",
            percent=int(share * 100),
            count=count,
            total=run.bit_count(),
        )
        fix = say("Strengthen those tests, then confirm it with mutation testing.")
        yield _gap("weakly-checked-code", file.path, lines_of(run & lines)[0], message, fix)
