"""Counts the checks that run in each attempt of a pytest test."""

import sys
import warnings
from collections.abc import Generator
from types import CodeType, FunctionType, MethodType
from typing import Any

import pytest

from pytest_assertiva.probe.project import Project
from pytest_assertiva.probe.tap_counts import Counts

_WRAPPER_LIMIT = 20


class Tally(Counts):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._examples: int | None = None
        self._doctest: dict[str, Any] | None = None

    def begin(self, item: pytest.Item) -> None:
        self.start(item.nodeid.partition("[")[0], _code_of(getattr(item, "function", None)))
        self._examples = self._doctest = None
        if doctest := getattr(item, "dtest", None):
            path = self._project.path_of(str(item.path)) or item.nodeid.partition("::")[0]
            line = (doctest.lineno or 0) + 1
            self._doctest = {"path": path, "line": line, "kind": "doctest", "runs": len(doctest.examples)}

    def take(self) -> dict[str, Any]:
        taken = super().take()
        if self._doctest:
            taken["assertions"].append(self._doctest)
        if self._examples is not None:
            taken["examples"] = self._examples
        return taken

    def thread_failures_are_heard(self) -> bool:
        # pytest turns the exception into a warning, which the user's filters may turn into a failure.
        for action, _, category, _, _ in warnings.filters:
            if issubclass(pytest.PytestUnhandledThreadExceptionWarning, category):
                return action == "error" or super().thread_failures_are_heard()
        return super().thread_failures_are_heard()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None]:
        statistics = sys.modules.get("hypothesis.statistics")
        if statistics is None:
            return (yield)
        earlier = statistics.collector.value

        def collect(found: dict[str, Any]) -> None:
            phases = (phase for name, phase in found.items() if name.endswith("-phase"))
            valid = sum(case["status"] == "valid" for phase in phases for case in phase["test-cases"])
            self._examples = (self._examples or 0) + valid
            if earlier:
                earlier(found)

        with statistics.collector.with_value(collect):
            return (yield)


def _code_of(function: object) -> CodeType | None:
    """The code that the user wrote, under any decorators."""
    for _ in range(_WRAPPER_LIMIT):
        if type(function) is MethodType:
            function = function.__func__
        if type(function) is not FunctionType:
            break
        inner = getattr(vars(function).get("hypothesis"), "inner_test", None) or vars(function).get("__wrapped__")
        if inner is None:
            return function.__code__
        function = inner
    return None
