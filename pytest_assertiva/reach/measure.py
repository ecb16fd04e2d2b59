"""From the marks of a run to its coverage."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from pytest_assertiva.evidence.lines import count_by_line, joined_reach, lines_of
from pytest_assertiva.evidence.report import Coverage, FileCoverage
from pytest_assertiva.evidence.run import LoadedFile, Run, Test
from pytest_assertiva.reach.plan import Plan
from pytest_assertiva.reach.planner import Planner
from pytest_assertiva.reach.scope import files_in_scope


def measure(root: Path, run: Run, config_file: Path | None = None, sources: Sequence[str] = ()) -> Coverage:
    """`config_file` and `sources` stand for coverage.py's `--rcfile` and `--source`."""
    planner = Planner(root, config_file)
    rules = planner.rules._replace(sources=list(sources)) if sources else planner.rules
    reach = _reach_by_file(run.tests)
    files, unmeasured = [], []
    for path in files_in_scope(root, run.files, rules):
        try:
            source = (root / path).read_bytes()
        except OSError:
            continue  # A test made it, and removed it again.
        loaded = run.files.get(path) or LoadedFile(path=path, role="source")
        if loaded.measured and (plan := planner.plan(path, source)):
            files.append(count(loaded, plan, reach[path]))
        else:
            unmeasured.append(path)
    return Coverage(files=files, unmeasured=unmeasured)


def count(file: LoadedFile, plan: Plan, reach_of_tests: Iterable[str] = ()) -> FileCoverage:
    masks = {name: int(getattr(file, name), 16) for name in ("reached", "entered", "passed_over")}
    statements = set(plan.statements)
    ran = {line for marked in lines_of(masks["reached"]) for line in plan.stands_for.get(marked, (marked,))}
    missed = Counter(
        line
        for line, target, mask, marked in plan.branches
        # An exception can stop a branch on its way to a statement.
        if not masks[mask] >> marked & 1 or (target in statements and target not in ran)
    )
    tests_by_line: dict[int, int] = {}
    for marked, tests in count_by_line(reach_of_tests).items():
        for line in plan.stands_for.get(marked, (marked,)):
            if line in statements and tests > tests_by_line.get(line, 0):
                tests_by_line[line] = tests
    return FileCoverage(
        path=file.path,
        executed=sorted(statements & ran),
        missing=sorted(statements - ran),
        branches=plan.branch_count,
        branches_missed=missed.total(),
        partial=sorted(missed.keys() & statements & ran),
        tests_by_line=dict(sorted(tests_by_line.items())),
    )


def _reach_by_file(tests: Iterable[Test]) -> defaultdict[str, list[str]]:
    """For each file, one mask for each test that reached it."""
    masks = defaultdict(list)
    for test in tests:
        reach = test.attempts[0].reach if test.attempts else {}
        for retry in test.attempts[1:]:
            reach = joined_reach(reach, retry.reach)
        for path, mask in reach.items():
            masks[path].append(mask)
    return masks
