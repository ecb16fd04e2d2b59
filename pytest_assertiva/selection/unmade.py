"""Finds the test functions and classes that pytest need not make tests of.

Their files are still imported, in the usual order, so no import error and no effect of an import is lost.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from pytest_assertiva.selection.affected import Affected
from pytest_assertiva.selection.order import ORDER_MARKERS, file_of
from pytest_assertiva.selection.outline import stem_of

# With these, which tests a file holds or which of them run is known only once they are made.
_SHAPES_TESTS = (
    re.compile(rb"pytest_(?:generate_tests|pycollect|collect(?:ion|report)|itemcollected|deselected|make_)"),
    re.compile(rb"assertiva_(?:always|depends)"),
    re.compile(rb"mark\.(?:%s)\b" % "|".join(ORDER_MARKERS).encode()),
)
_READS_SURROUNDINGS = ("environ", "getenv", "getoption", "argv")


def settled_tests(affected: Affected, came_or_went: Collection[str]) -> dict[str, list[str]]:
    """The files that must give the same tests as in the recording, each with those tests."""
    recording = affected.recording
    if affected.spread.everything:
        return {}
    unsettled = set()
    for path in chain(came_or_went, _may_load_otherwise(affected)):
        if _reaches_other_files(affected, path):
            return {}
        unsettled.add(path)
    files = set(recording.whole_files).difference(recording.left_out, recording.unwatched, unsettled)
    tests: dict[str, list[str]] = {file: [] for file in files}
    for name, test in recording.tests.items():
        tests.get(file_of(name), []).append(name)
        # pytest orders a run by the parameters of its shared fixtures.
        if name.endswith("]") and not recording.shared_reach.keys().isdisjoint(test.fixtures):
            tests.pop(file_of(name), None)
    return tests


def _may_load_otherwise(affected: Affected) -> Iterator[str]:
    code, spread = affected.code, affected.spread
    yield from (*spread.reloaded, *spread.hidden)
    texts = {path: text for path, text in code.texts.items() if text}
    yield from (path for pattern in _SHAPES_TESTS for path, text in texts.items() if pattern.search(text))
    for name in _READS_SURROUNDINGS:
        word = re.compile(rf"{name}\b".encode())
        files = {path for path, text in texts.items() if word.search(text)}
        for outline, number in (*code.mentioning(name, files), *code.mentioning(f".{name}", files)):
            one = outline.statements[number]
            if not one.dormant and (one.function < 0 or spread.outside[outline.path] >> one.line & 1):
                yield outline.path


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
