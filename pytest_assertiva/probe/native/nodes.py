"""unittest's cases as pytest's nodes. unittest's own code runs them, and their class and module fixtures."""

import inspect
import os
import sys
import traceback
import unittest
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from pytest_assertiva.probe.pytest_private import OwnTraceback

_OUR_MARKERS = ("assertiva_waive", "requirement", "characterization")
_SUBTEST_FAILURE_LIMIT = 2000
# unittest has no public way to run a fixture without its tests.
_FIXTURES: Any = unittest.TestSuite()


class Result(unittest.TestResult):
    """Keeps exceptions as they are, for pytest to report."""

    def __init__(self, case: object = None) -> None:
        super().__init__()
        self.subtests: list[dict[str, Any]] = []
        self._case = case
        self._problems: list[BaseException] = []
        self._excuse: BaseException | None = None

    def addError(self, test: Any, err: Any) -> None:
        error = err[1].with_traceback(err[2])
        # Under unittest, `pytest.skip()` is an error like any other.
        self._problems.append(RuntimeError(error) if isinstance(error, pytest.skip.Exception) else error)

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        failure = err and "".join(traceback.format_exception_only(err[1]))[-_SUBTEST_FAILURE_LIMIT:]
        self._note(subtest, "failed" if err else "passed", failure)
        if err:
            self.addError(test, err)

    def addSkip(self, test: Any, reason: str) -> None:
        if self._case is not None and getattr(test, "test_case", None) is self._case:
            self._note(test, "skipped", reason)
        else:
            self._excuse = pytest.skip.Exception(str(reason))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self._excuse = pytest.xfail.Exception("expected failure")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self._problems.append(pytest.fail.Exception("Unexpected success", pytrace=False))

    def _note(self, subtest: Any, outcome: str, failure: str | None) -> None:
        name = subtest.id().removeprefix(subtest.test_case.id()).strip()
        self.subtests.append({"name": name, "outcome": outcome, "failure": failure})

    def settle(self) -> None:
        problems, excuse, self._problems, self._excuse = self._problems, self._excuse, [], None
        if error := problems[0] if problems else excuse:
            raise error


class File(OwnTraceback, pytest.Module):
    cases: list[tuple[int, Any]]

    def collect(self) -> Iterator["Class"]:
        classes: dict[type, Class] = {}
        names: Counter[str] = Counter()
        for number, case in self.cases:
            if type(case).__module__ == "unittest.loader":
                self._replay_loading(case)
            if type(case) not in classes:
                classes[type(case)] = Class.from_parent(self, name=type(case).__name__)
                classes[type(case)].cases = []
            name = _name_of(case)
            names[name] += 1
            classes[type(case)].cases.append((number, case, name if names[name] == 1 else f"{name}[{names[name]}]"))
        yield from classes.values()

    def _replay_loading(self, case: unittest.TestCase) -> None:
        """unittest stands a case in for a module that it could not load, or that skipped itself."""
        case(result := Result())
        try:
            result.settle()
        except pytest.skip.Exception as skip:
            pytest.skip(str(skip), allow_module_level=True)
        except Exception as error:
            raise self.CollectError(str(error)) from None

    def setup(self) -> None:
        self._result = Result()
        own = (case for _, case in self.cases if type(case).__module__ not in ("doctest", "unittest.case"))
        self._first = next(own, None)
        if self._first:
            _FIXTURES._handleModuleFixture(self._first, self._result)
            self._result.settle()

    def teardown(self) -> None:
        if self._first:
            self._result._previousTestClass = type(self._first)  # type: ignore[attr-defined]
            _FIXTURES._handleModuleTearDown(self._result)
            self._result.settle()


class Class(pytest.Collector):
    cases: list[tuple[int, Any, str]]

    def collect(self) -> Iterator["Case"]:
        assert self.parent
        for number, case, name in self.cases:
            short = name.rpartition("::")[2]
            yield Case.from_parent(self, name=short, nodeid=f"{self.parent.nodeid}::{name}", case=case, number=number)

    def setup(self) -> None:
        self._result = Result()
        _FIXTURES._handleClassSetUp(self.cases[0][1], self._result)
        self._result.settle()

    def teardown(self) -> None:
        self._result._previousTestClass = type(self.cases[0][1])  # type: ignore[attr-defined]
        _FIXTURES._tearDownPreviousClass(None, self._result)
        self._result.settle()


class Case(OwnTraceback, pytest.Item):
    def __init__(self, *, case: Any, number: int, **details: Any) -> None:
        super().__init__(**details)
        self.case, self.number = case, number
        self.subtests: list[dict[str, Any]] = []
        self.dtest = getattr(case, "_dt_test", None)
        self.function = None if self.dtest else _function_of(case)
        for owner in (self.function, type(case)):
            marks = getattr(owner, "pytestmark", None)
            self.own_markers += [mark for mark in marks if mark.name in _OUR_MARKERS] if type(marks) is list else []
            # Django's `@tag`.
            if type(tags := getattr(owner, "tags", None)) is set:
                with warnings.catch_warnings(action="ignore"):
                    self.own_markers += [getattr(pytest.mark, tag).mark for tag in sorted(tags) if tag[:1] != "_"]

    def runtest(self) -> None:
        result = Result(self.case)
        result.subtests = self.subtests
        self.case(result)
        result.settle()

    def reportinfo(self) -> tuple[Path | str, int | None, str]:
        if self.dtest:
            return self.path, self.dtest.lineno, self.name
        code = getattr(inspect.unwrap(self.function), "__code__", None) if self.function else None
        return (code.co_filename, code.co_firstlineno - 1, self.name) if code else (self.path, None, self.name)


def collect(session: pytest.Session, cases: list[Any]) -> list[pytest.Item]:
    """The items, in the order of the cases."""
    by_file: dict[str, list[tuple[int, Any]]] = {}
    for number, case in enumerate(cases):
        by_file.setdefault(_file_of(case), []).append((number, case))
    items: list[Any] = []
    for name, own in by_file.items():
        path, root = Path(name).absolute(), session.config.rootpath
        is_near = "-packages" not in name and path.is_relative_to(root.parent)
        nodeid = Path(os.path.relpath(path, root)).as_posix() if is_near else type(own[0][1]).__module__
        file = File.from_parent(session, path=path, nodeid=nodeid)
        file.cases = own
        items += session.genitems(file)
    return sorted(items, key=lambda item: item.number)


def _function_of(case: Any) -> Any:
    return getattr(case, "_testFunc", None) or getattr(case, getattr(case, "_testMethodName", ""), None)


def _name_of(case: Any) -> str:
    if doctest := getattr(case, "_dt_test", None):
        return str(doctest.name)
    if isinstance(case, unittest.FunctionTestCase):
        return case.id()
    return f"{type(case).__name__}::{getattr(case, '_testMethodName', case)}"


def _file_of(case: Any) -> str:
    if filename := getattr(getattr(case, "_dt_test", None), "filename", None):
        return str(filename)
    module = getattr(case, "_testFunc", type(case)).__module__
    if module != "unittest.loader":
        return getattr(sys.modules.get(module), "__file__", None) or module
    stem = case._testMethodName.replace(".", os.sep)
    places = (os.path.join(folder, stem + end) for folder in sys.path for end in (".py", f"{os.sep}__init__.py"))
    return next(filter(os.path.isfile, places), stem)
