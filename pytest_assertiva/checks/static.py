"""What a project's code alone says of its tests, in any language. None of it is run."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pytest_assertiva.checks.cases import Case
from pytest_assertiva.checks.jvm import JvmCase
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.run import Run, Test, name_of
from pytest_assertiva.probe.bulk import rare_collections
from pytest_assertiva.probe.project import Project
from pytest_assertiva.settings import Settings
from pytest_assertiva.source.facts import COMPUTED
from pytest_assertiva.source.languages import PYTHON, language_of
from pytest_assertiva.source.pytest_naming import Namings


@dataclass
class Survey:
    suite: Suite
    tests: list[Test] = field(default_factory=list)  # Those of the files that were read. Each is `not-run`.
    unread: dict[str, str] = field(default_factory=dict)  # Test files that cannot be read, and why.
    unknown: dict[str, list[str]] = field(default_factory=dict)  # For a language without a reader, its test files.


def survey(root: Path, paths: Iterable[str], settings: Settings, run: Run | None = None) -> Survey:
    """`paths` are the project's files. Those that `run` recorded are judged by that record instead."""
    run = run or Run(root=str(root))
    project, namings = Project(root), Namings(root)
    recorded = {test.path for test in run.tests if any(attempt.observed for attempt in test.attempts)}
    readable: list[str] = []
    unknown: dict[str, list[str]] = {}
    for path in sorted(paths):
        language = language_of(path)
        if language is None or path in recorded or not language.may_hold_tests(path):
            continue
        if not language.reader:
            unknown.setdefault(language.name, []).append(path)
        elif language is not PYTHON or project.role_of(path) == "test" or _is_named_as_test(path, namings):
            readable.append(path)
    suite = Suite(root, run, settings, readable)
    known = {test.name for test in run.tests}
    known |= {name_of(name) for name in run.collection.deselected}
    ran = {name.rpartition("::")[2] for name in known}
    # A title that is computed stands for tests that ran under their own names.
    with_results = {test.path for test in run.tests}
    known |= {case.name for case in suite.written if COMPUTED in case.function.decorators and case.path in with_results}
    with rare_collections():
        tests = [_unrun(case) for case in suite.written if case.name not in known and not _ran_in_subclass(case, ran)]
    # Broken Python beside the tests is usually their input.
    asked = {path for path in readable if not path.endswith(".py") or _is_named_as_test(path, namings)}
    return Survey(suite, tests, {path: why for path, why in suite.store.problems.items() if path in asked}, unknown)


def _is_named_as_test(path: str, namings: Namings) -> bool:
    return path.rpartition("/")[2].startswith("test") or (
        namings.is_test_file(path) and "*.py" not in namings.of(path).files
    )


def _ran_in_subclass(case: Case, ran: set[str]) -> bool:
    """On the JVM a test that is inherited runs under the name of each class that inherits it."""
    facts = case.store.facts(case.path) if isinstance(case, JvmCase) and case.function.name in ran else None
    return any(group.opted_out and group.name == case.function.owner for group in facts.groups) if facts else False


def _unrun(case: Case) -> Test:
    markers = list(case.written_markers or case.function.markers)
    return Test(id=case.name, path=case.path, line=case.function.line, markers=markers)
