"""Finds the test functions and classes that pytest need not make tests of.

Their files are still imported, in the usual order, so no import error and no effect of an import is lost.
"""

import re
from collections.abc import Collection, Iterable, Iterator

from pytest_assertiva.selection.affected import Affected
from pytest_assertiva.selection.order import ORDER_MARKERS, file_of
from pytest_assertiva.selection.outline import stem_of

# With these, which tests a file holds or which of them run is known only once they are made.
_SHAPES_TESTS = re.compile(
    rb"pytest_(?:generate_tests|pycollect|collect(?:ion|report)|itemcollected|deselected|make_)"
    rb"|assertiva_(?:always|depends)|mark\.(?:%s)\b" % "|".join(ORDER_MARKERS).encode()
)
_READS_SURROUNDINGS = (".environ", "environ", ".getenv", "getenv", ".getoption", ".argv")


def settled_tests(affected: Affected, came_or_went: Collection[str]) -> dict[str, list[str]]:
    """The files that must give the same tests as in the recording, each with those tests."""
    recording = affected.recording
    if affected.spread.everything:
        return {}
    unsettled = {*came_or_went, *_may_load_otherwise(affected)}
    if any(_reaches_other_files(affected, path) for path in unsettled):
        return {}
    files = set(recording.whole_files).difference(recording.left_out, recording.unwatched, unsettled)
    tests: dict[str, list[str]] = {file: [] for file in files}
    for name, test in recording.tests.items():
        tests.get(file_of(name), []).append(name)
        # pytest orders a run by the parameters of its shared fixtures.
        if name.endswith("]") and not recording.shared_reach.keys().isdisjoint(test.fixtures):
            tests.pop(file_of(name), None)
    return tests


def _may_load_otherwise(affected: Affected) -> set[str]:
    code, spread = affected.code, affected.spread
    paths = {*spread.reloaded, *spread.hidden}
    paths.update(path for path, text in code.texts.items() if _SHAPES_TESTS.search(text or b""))
    for outline, number in (found for word in _READS_SURROUNDINGS for found in code.mentioning(word)):
        statement = outline.statements[number]
        if not statement.dormant and (statement.function < 0 or spread.outside[outline.path] >> statement.line & 1):
            paths.add(outline.path)
    return paths


def _reaches_other_files(affected: Affected, path: str) -> bool:
    is_module = path.endswith(".py") and not path.endswith(("conftest.py", "__init__.py"))
    if not is_module or affected.spread.project.role_of(path) != "test":
        return True
    is_helper = path in affected.code.texts and path not in affected.recording.whole_files
    return is_helper or bool(affected.code.mentioning(f"@{stem_of(path)}"))


def unneeded(settled: Iterable[str], needed: Iterable[str]) -> dict[str, list[str]]:
    """By the id of a class or function, its tests, if none of them is needed."""
    wanted = {holder for test in needed for holder in _holders_of(test)}
    groups: dict[str, list[str]] = {}
    for test in settled:
        for holder in _holders_of(test):
            if holder not in wanted:
                groups.setdefault(holder, []).append(test)
    return groups


def _holders_of(test: str) -> Iterator[str]:
    holder, _, rest = test.partition("::")
    for name in rest.partition("[")[0].split("::"):
        yield (holder := f"{holder}::{name}")
