"""The pytest plugin that runs trials in a copy of the project. `-p` loads it before any of the project's code."""

import atexit
import gc
import json
import os
import sys
import tempfile
import threading
import traceback
from collections.abc import Generator
from typing import Any, NoReturn

import pytest

from pytest_assertiva.probe import pytest_private
from pytest_assertiva.probe.recorder import loaded_files
from pytest_assertiva.probe.trial import plain
from pytest_assertiva.probe.trial.guard import Guard, fence_in
from pytest_assertiva.probe.trial.narrowing import OnlyTheseTests, silence_terminal
from pytest_assertiva.probe.trial.pauses import Pauses
from pytest_assertiva.probe.trial.priming import new_patterns
from pytest_assertiva.probe.trial.progress import COLLECTING, UNKNOWN_TEST, Progress
from pytest_assertiva.probe.trial.unreported import Unreported
from pytest_assertiva.probe.trial.watchdog import Watchdog, limit_memory
from pytest_assertiva.probe.trial.witness import Witness
from pytest_assertiva.probe.unpatched import real_os


class Stand:
    def __init__(self, plugins: pytest.PytestPluginManager, plan: dict[str, Any], request: dict[str, Any]) -> None:
        self._plan = plan
        self._request = request
        self._root = os.path.join(plan["root"], "")
        self._numbers = {test: number for number, test in enumerate(plan["tests"])}
        self._progress = Progress(plan["progress"])
        self._watchdog = Watchdog(self._progress, self._root)
        self._witness: Witness | None = None
        self._session: pytest.Session | None = None
        self._collecting: pytest.Config | None = None
        self._has_failed = False
        self._checked_in: str | None = None
        sys.dont_write_bytecode = False
        tempfile.gettempdir()  # Its first call writes a file.
        if request["fenced"]:
            fence_in([plan["folder"], "/dev", "/proc", *map(os.path.dirname, plan["allowed"])])
        self._guard = Guard(plan["folder"], self._root, plan["allowed"], self._progress)
        self._watchdog.arm()
        self._pauses: Pauses | None = None
        if "channels" in request:
            self._pauses = Pauses(plugins, plan, request, self._progress, self._guard, self._begin)
            plugins.register(self._pauses)
        else:
            limit_memory(plan["memory"])
            self._begin()

    def _begin(self) -> None:
        self._watchdog.allow(0.05 + 5 * self._plan["collection"], self._plan["spinning"] + 5 * self._plan["collection"])
        self._narrow()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self) -> Generator[None, int, int]:
        status = yield
        if self._pauses and not self._pauses.is_trial:
            self._exit(status)
        # As the interpreter does at its end, where a thread that never stops would hang the run.
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        self._end(status)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        if self._pauses:
            self._pauses.before_collection()
        self._collecting = session.config
        self._narrow()
        return (yield)

    def _narrow(self) -> None:
        if self._collecting and self._request.get("tests") is not None:
            names = (self._plan["tests"][number] for number in self._request["tests"])
            self._collecting.pluginmanager.register(OnlyTheseTests(self._collecting, names))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if not self._request.get("show"):
            pytest_private.skip_tracebacks(collector)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and not self._request.get("show"):
            self._fail(report.nodeid, str(report.longrepr), COLLECTING)
            self._end(1)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._session, self._collecting = session, None
        if not self._request.get("show"):
            silence_terminal(session.config)
        items = {self._number_of(item): item for item in reversed(session.items)}
        if self._pauses:
            if not self._pauses.is_trial:
                self._report_strays()
            self._pauses.after_collection(items)
        if self._request["tests"] is not None:
            if lost := [number for number in self._request["tests"] if number not in items]:
                self._progress.tell("lost", lost)
            self._run([items[number] for number in self._request["tests"] if number in items])
            self._end(int(self._has_failed))
        gc.freeze()
        left_out = set(self._plan["deselected"])
        chosen = [item for item in session.items if self._recorded_name(item.nodeid) not in left_out]
        self._run(self._in_recorded_order(chosen))
        self._report_strays()
        return True

    def _recorded_name(self, nodeid: str) -> str:
        return nodeid.replace(self._root, os.path.join(self._plan["original"], ""))

    def _number_of(self, item: pytest.Item) -> int:
        return self._numbers.get(self._recorded_name(item.nodeid), UNKNOWN_TEST)

    def _in_recorded_order(self, items: list[pytest.Item]) -> list[pytest.Item]:
        """A plugin may shuffle each run anew."""
        return items if UNKNOWN_TEST in map(self._number_of, items) else sorted(items, key=self._number_of)

    def _run(self, items: list[pytest.Item]) -> None:
        seconds = self._plan["seconds"]
        for item, following in zip(items, [*items[1:], None], strict=False):
            number = self._number_of(item)
            self._progress.begin(number)
            self._checked_in = None
            if number in self._plan["spawning"]:
                self._progress.tell("spawned")  # Not every way to start a process has an audit event.
            own = seconds[number] if number >= 0 else max(seconds)
            self._watchdog.allow(0.02 + 5 * own, self._request["patience"] * (self._plan["spinning"] + 50 * own))
            if not self._request.get("show"):
                pytest_private.skip_tracebacks(item)
            if self._request.get("witness") and following is None:
                self._witness = Witness(self._root)
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if self._witness:
                self._witness.stop()
            if self._has_failed and not self._request.get("keep_going"):
                if self._request.get("show"):
                    return
                self._end(1)
        self._watchdog.allow(0, 0)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Generator[None]:
        if self._witness:
            self._witness.start()
        return (yield)

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        """Not `tryfirst`: pytest's unittest plugin, which is, puts a TestCase's failure into `call`."""
        if call.excinfo:
            self._checked_in = _where_a_check_failed(call.excinfo, self._root)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self._note_failure(report.nodeid, str(report.longrepr))

    def note_error(self, item: pytest.Item, error: pytest.ExceptionInfo[BaseException]) -> None:
        """A failure of which no report is made."""
        item.session.testsfailed += 1
        self._checked_in = _where_a_check_failed(error, self._root)
        self._note_failure(item.nodeid, error.exconly())

    def _note_failure(self, nodeid: str, message: str) -> None:
        name = self._recorded_name(nodeid)
        number = self._numbers.get(name, UNKNOWN_TEST)
        if number in self._request["excused"]:
            self._progress.tell("excused")
        else:
            self._fail(name, message, number)

    def _fail(self, name: str, message: str, number: int) -> None:
        self._has_failed = True
        if self._session and not self._request.get("keep_going"):
            # pytest then tears every fixture down, not just this test's.
            self._session.shouldstop = "A test failed."
        if self._progress.is_mine:
            self._progress.tell("failed", [number, name, message[-300:], self._checked_in])
            goes_on = any(self._request.get(wish) for wish in ("keep_going", "show", "witness"))
            if self._plan["self_contained"] and not goes_on and not self._guard.side_effect:
                self._end(1)

    def _report_strays(self) -> None:
        original = os.path.join(self._plan["original"], "")
        for name in loaded_files():
            if name.startswith(original) and name.removeprefix(original).replace(os.sep, "/") in self._plan["targets"]:
                self._progress.tell("stray", name.removeprefix(original))

    def _end(self, status: int) -> NoReturn:
        if self._progress.is_mine:
            if self._witness:
                self._progress.tell("witness", self._witness.account())
            if self._witness or (self._pauses and self._request.get("tests") is None):
                self._progress.tell("patterns", new_patterns())
            self._progress.tell("ended", int(status))
        self._exit(status)

    def _exit(self, status: int) -> NoReturn:
        if self._request.get("show"):
            sys.stdout.flush()
        real_os._exit(int(status))


def _where_a_check_failed(error: pytest.ExceptionInfo[BaseException], root: str) -> str | None:
    """The innermost file of the project that a failed check passed through. None for a crash."""
    if not error.errisinstance((AssertionError, pytest.fail.Exception)) and error.typename != "DocTestFailure":
        return None
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.tb)]
    return next((name.removeprefix(root) for name in reversed(files) if name.startswith(root)), "")


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    # Taken out of the environment, so that a pytest which a test starts does not find it.
    with open(os.environ.pop("ASSERTIVA_TRIAL"), "rb") as orders:
        plan, request = json.load(orders)
    pluginmanager.register(plain)
    pluginmanager.register(stand := Stand(pluginmanager, plan, request), "assertiva-stand")
    if not request["is_cautious"]:
        pluginmanager.register(Unreported(stand.note_error))
