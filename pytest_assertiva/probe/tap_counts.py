"""Receives what the taps report during one attempt. Nothing here depends on the test runner."""

import threading
from _thread import get_ident
from collections.abc import Callable
from fnmatch import fnmatchcase
from sys import _getframe, exception
from types import CodeType, FrameType, MethodType
from typing import Any, TypeVar

from pytest_assertiva.probe.project import Project, Role
from pytest_assertiva.probe.tap_values import (
    NO_TRAITS,
    Callee,
    Callees,
    Traits,
    is_empty,
    mock_state,
    pair_traits,
    subject_traits,
    truth_traits,
)
from pytest_assertiva.probe.taps import Site

_Value = TypeVar("_Value")
_Place = tuple[str, int]

# Past this many runs in one attempt, a site is only counted.
_CLOSE_LOOKS = 25
_VIA_LIMIT = 20
_POOL, _TASK = "concurrent.futures.thread", "asyncio.events"


class Count:
    """One check, reached one way."""

    __slots__ = ("cut_short", "event", "failures", "items", "left", "others", "runs", "traits")

    def __init__(self, event: dict[str, Any]) -> None:
        self.event = event
        self.runs = self.failures = self.cut_short = self.items = self.left = 0
        self.traits: Traits | None = None
        self.others: Traits | None = None  # Of values beside the one that is checked.

    def hold(self, traits: Traits) -> None:
        self.traits = traits if self.traits is None else self.traits & traits

    def as_event(self) -> dict[str, Any]:
        event, traits = self.event, (self.traits or NO_TRAITS) | (self.others or NO_TRAITS)
        if self.runs != 1:
            event["runs"] = self.runs
        if self.failures:
            event["failures"] = self.failures
        if self.items:
            traits |= {"items"}
        if self.cut_short >= self.runs:
            traits |= {"cut-short"}
        if traits:
            event["traits"] = sorted(traits)
        return event


class Counts:
    """The checks and calls of the attempt in progress."""

    def __init__(self, project: Project) -> None:
        self.phase = "setup"
        self.helpers: list[str] = []
        self.callees = Callees(project)
        self.fault: Exception | None = None
        self.test_code: CodeType | None = None
        self.own_mock_calls: dict[int, int] = {}
        self.touched: list[FileTaps] = []
        self._project = project
        self._runner_thread = get_ident()
        self._counts: dict[tuple[object, ...], Count] = {}
        self._calls: list[dict[str, Any]] = []
        self._calls_told: set[tuple[object, ...]] = set()
        self._test_name = ""

    def for_file(self, path: str, role: Role, plan: list[Site]) -> "FileTaps":
        return FileTaps(self, path, role, plan)

    def start(self, test_name: str, test_code: CodeType | None) -> None:
        """`test_name` is shared by a test's cases, whose calls are told once."""
        self._calls_told = self._calls_told if test_name == self._test_name else set()
        self._test_name, self.test_code, self.phase = test_name, test_code, "setup"
        self._runner_thread = get_ident()
        self._counts, self._calls, self.own_mock_calls = {}, [], {}
        while self.touched:
            self.touched.pop().forget()

    def take(self) -> dict[str, Any]:
        if self.fault:
            fault, self.fault = self.fault, None
            raise fault
        return {"assertions": [count.as_event() for count in list(self._counts.values())], "calls": self._calls[:]}

    def thread_failures_are_heard(self) -> bool:
        """Whether an exception that ends a thread fails the test."""
        hook = getattr(threading.excepthook, "func", threading.excepthook)
        return hook is not threading.__excepthook__ and not str(getattr(hook, "__module__", "")).startswith("_pytest")

    def count_for(self, path: str, site: Site, kind: str, frame: FrameType) -> Count:
        via, thread = ((), None) if frame.f_code is self.test_code else self._route(frame)
        key = (path, site, via, thread, self.phase)
        count = self._counts.get(key)
        if count is None:
            event: dict[str, Any] = {"path": path, "line": site[2], "column": site[3], "kind": kind}
            if self.phase != "call":
                event["phase"] = self.phase
            if via:
                event["via"] = list(via)
            if thread:
                event["thread"] = thread
            count = self._counts[key] = Count(event)
        return count

    def note_call(self, path: str, site: Site, callee: Callee) -> None:
        key = (path, site, callee)
        if key not in self._calls_told:
            self._calls_told.add(key)
            event = {"path": path, "line": site[4], "column": site[5], "target": callee.target, "name": callee.name}
            details = {"defined": callee.defined, "lazy": callee.lazy, "may_check": callee.may_check}
            self._calls.append(event | {name: value for name, value in details.items() if value})

    def is_named_helper(self, site: Site, callee: Callee) -> bool:
        names = (site[1], callee.name, f"{callee.module}.{callee.name}")
        return any(fnmatchcase(name, pattern) for pattern in self.helpers for name in names)

    def _route(self, start: FrameType) -> tuple[tuple[_Place, ...], str | None]:
        """The project's frames that led here, and what stands between them and the runner."""
        via: list[_Place] = []
        outside: list[object] = []
        frame = start.f_back
        while frame:
            code = frame.f_code
            if path := self._project.path_of(code.co_filename):
                if len(via) < _VIA_LIMIT or code is self.test_code:
                    via.append((path, frame.f_lineno))
                if code is self.test_code:
                    return tuple(via), "task" if _TASK in outside else None
            else:
                module = frame.f_globals.get("__name__")
                if module == "pluggy._callers":
                    break
                outside.append(module)
            frame = frame.f_back
        if get_ident() == self._runner_thread:
            return tuple(via), "task" if outside[:1] == [_TASK] else None
        if all(module == "threading" for module in outside):
            return tuple(via), None if self.thread_failures_are_heard() else "thread"
        return tuple(via), "pool" if outside[:1] == [_POOL] else None


class FileTaps:
    """The constant that one file's taps call. A fault in a tap is kept for later, and never reaches the test."""

    def __init__(self, counts: Counts, path: str, role: Role, plan: list[Site]) -> None:
        self._counts = counts
        self._path = path
        self._in_tests = role == "test"
        self._sites = plan
        self._looks: dict[int, int] = {}
        self._latest: dict[int, Count] = {}

    def __reduce__(self) -> tuple[Callable[[], object], tuple[()]]:
        return IdleTaps, ()

    def forget(self) -> None:
        self._looks, self._latest = {}, {}

    def enter(self, index: int) -> None:
        self._look(index, None)

    def call(self, index: int, callee: _Value) -> _Value:
        if index in self._latest or self._looks.get(index, 0) < _CLOSE_LOOKS:
            self._look(index, callee)
        return callee

    def _look(self, index: int, callee: object) -> None:
        looks = self._looks.get(index, 0)
        if looks >= _CLOSE_LOOKS and (count := self._latest.get(index)):
            count.runs += 1
            return
        counts, site = self._counts, self._sites[index]
        if not self._looks:
            counts.touched.append(self)
        self._looks[index] = looks + 1
        try:
            frame = _getframe(2)
            if kind := site[0] if callee is None else self._kind_of_call(site, callee, frame):
                count = self._latest[index] = counts.count_for(self._path, site, kind, frame)
                count.runs += 1
                if kind == "mock":
                    count.hold(self._mock_traits(mock_state(callee.__self__) if type(callee) is MethodType else None))
        except RecursionError:
            pass
        except Exception as fault:
            counts.fault = fault

    def _kind_of_call(self, site: Site, function: object, frame: FrameType) -> str:
        counts = self._counts
        callee = counts.callees.describe(function)
        if self._in_tests and (callee.target != "library" or callee.lazy or callee.may_check):
            counts.note_call(self._path, site, callee)
        if counts.helpers and counts.is_named_helper(site, callee):
            return site[0] or "helper"
        if callee.target == "mock":
            if frame.f_code is counts.test_code:
                mock = id(mock_state(function))
                counts.own_mock_calls[mock] = counts.own_mock_calls.get(mock, 0) + 1
            return ""
        # A helper among the tests has taps of its own, which tell whether it checked anything.
        if callee.target == "test" and site[0] not in ("raises", "warns"):
            return ""
        return site[0] or callee.check

    def _mock_traits(self, state: dict[str, Any] | None) -> Traits:
        calls = state.get("_mock_call_count") if state else None
        only_by_test = calls and self._counts.own_mock_calls.get(id(state)) == calls
        return frozenset({"own-call"}) if only_by_test else NO_TRAITS

    def truth(self, index: int, value: _Value) -> _Value:
        if (count := self._latest.get(index)) and count.traits != NO_TRAITS:
            is_message = type(value) is str and value in self._sites[index][6]
            count.hold(frozenset({"its-message"}) if is_message else truth_traits(value))
        return value

    def owner(self, index: int, value: _Value) -> _Value:
        """The object of which an attribute is checked."""
        if (count := self._latest.get(index)) and count.others != NO_TRAITS:
            state = mock_state(value)
            traits = NO_TRAITS if state is None else self._mock_traits(state) | {"of-mock"}
            count.others = traits if count.others is None else count.others & traits
        return value

    def part(self, index: int, value: _Value) -> _Value:
        """One of the conditions that `and` joins."""
        if type(value) is MethodType and (count := self._latest.get(index)):
            count.others = (count.others or NO_TRAITS) | truth_traits(value)
        return value

    def subject(self, index: int, value: _Value) -> _Value:
        """What a check is to call, to see it raise."""
        if count := self._latest.get(index):
            count.hold(subject_traits(value, self._sites[index][6]))
        return value

    def left(self, index: int, value: _Value) -> _Value:
        if count := self._latest.get(index):
            count.left = id(value)
        return value

    def right(self, index: int, value: _Value) -> _Value:
        if (count := self._latest.get(index)) and count.traits != NO_TRAITS:
            count.hold(pair_traits(count.left, value))
        return value

    def item(self, index: int, value: _Value) -> _Value:
        if count := self._latest.get(index):
            count.items += 1
        return value

    def items(self, index: int, value: _Value) -> _Value:
        return value if is_empty(value) else self.item(index, value)

    def failed(self, index: int) -> None:
        if count := self._latest.get(index):
            kind = type(exception())
            if issubclass(kind, AssertionError) or kind.__name__ == "Failed":
                count.failures += 1
            else:
                count.cut_short += 1

    def raised(self, index: int) -> None:
        count, error = self._latest.get(index), exception()
        if count and error is not None and error.__traceback__:
            # Of several runs, one that came from the code under test speaks for the check.
            if count.event.get("raised", {}).get("origin") == "source":
                return
            try:
                count.event["raised"] = self._counts.callees.describe_error(error, error.__traceback__)
            except RecursionError:
                pass
            except Exception as fault:
                self._counts.fault = fault


class IdleTaps:
    """Stands in where tapped code was sent to another process."""

    def _pass(self, index: int, value: object = None) -> object:
        return value

    enter = call = truth = owner = part = subject = left = right = item = items = failed = raised = _pass
