"""The pytest plugin that runs trials in a copy of the project. `-p` loads it before any of the project's code.

A trial goes on from one of three main points: the start of a fresh process, the moment before a mutated file is first
read (cold), or the end of collection (warm). A cold trial of a few tests has two later points: with the libraries
that it needs loaded (primed), and at the start of collection (imported). Where conftest.py can wait, a process from
before it (early) starts the session first, and stands in for the primed one (late).
"""

import atexit
import gc
import importlib.machinery
import json
import os
import sys
import tempfile
import threading
import traceback
from collections.abc import Generator
from types import CodeType
from typing import Any, NoReturn

import pytest

from pytest_assertiva.probe import pytest_private
from pytest_assertiva.probe.recorder import loaded_files
from pytest_assertiva.probe.trial import plain
from pytest_assertiva.probe.trial.guard import Guard, fence_in
from pytest_assertiva.probe.trial.narrowing import OnlyTheseTests, silence_terminal
from pytest_assertiva.probe.trial.priming import Survey, may_load_conftests_late, new_patterns, prime
from pytest_assertiva.probe.trial.progress import COLLECTING, UNKNOWN_TEST, Progress
from pytest_assertiva.probe.trial.server import Server
from pytest_assertiva.probe.trial.swap import CalledFunctions, LoadedFunctions
from pytest_assertiva.probe.trial.unreported import Unreported
from pytest_assertiva.probe.trial.watchdog import Watchdog, limit_memory
from pytest_assertiva.probe.trial.witness import Witness
from pytest_assertiva.probe.unpatched import real_os


class Stand:
    def __init__(self, plugins: pytest.PytestPluginManager, plan: dict[str, Any], request: dict[str, Any]) -> None:
        self._plugins = plugins
        self._plan = plan
        self._request = request
        self._root = os.path.join(plan["root"], "")
        self._targets = {os.path.realpath(self._root + path): path for path in plan["targets"]}
        self._target_names = tuple({os.path.basename(path) for path in plan["targets"]})
        self._numbers = {test: number for number, test in enumerate(plan["tests"])}
        loaded = (os.path.realpath(name) for name in loaded_files() if name.endswith(self._target_names))
        self._is_too_late = not self._targets.keys().isdisjoint(loaded)
        self._progress = Progress(plan["progress"])
        self._server = Server(request["channels"]) if "channels" in request else None
        self._is_waiting_to_pause = self._server is not None
        self._watchdog = Watchdog(self._progress, self._root)
        self._witness: Witness | None = None
        self._session: pytest.Session | None = None
        self._collecting: pytest.Config | None = None
        self._survey: Survey | None = None
        self._priming_hazard: str | None = None
        self._calls: CalledFunctions | None = None
        self._early_environment: dict[str, str] | None = None
        self._has_failed = False
        self._checked_in: str | None = None
        self._pytest = pytest.MonkeyPatch()
        sys.dont_write_bytecode = False
        tempfile.gettempdir()  # Its first call writes a file.
        if request["fenced"]:
            fence_in([plan["folder"], "/dev", "/proc", *map(os.path.dirname, plan["allowed"])])
        self._guard = Guard(plan["folder"], self._root, plan["allowed"], self._progress, self._before_reading)
        if self._server:
            self._pause_at_import()
        else:
            self._set_limits()
            self._begin()

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        if self._server and self._is_waiting_to_pause and not self._server.hazard():
            self._early_environment = dict(os.environ)
            if not early_config.known_args_namespace.noconftest and not self._guard.quietly(os.fork):
                self._serve("early")
                early_config.known_args_namespace.noconftest = True

    def _pause_at_import(self) -> None:
        get_code = importlib.machinery.SourceFileLoader.get_code

        def pause_first(loader: importlib.machinery.SourceFileLoader, name: str) -> CodeType | None:
            self._before_reading(loader.get_filename(name))
            return get_code(loader, name)

        self._pytest.setattr(importlib.machinery.SourceFileLoader, "get_code", pause_first)

    def _before_reading(self, filename: str) -> None:
        may_be_target = self._is_waiting_to_pause and filename.endswith(self._target_names)
        if may_be_target and os.path.realpath(filename) in self._targets:
            self._pause_cold()

    def _pause_cold(self) -> None:
        self._is_waiting_to_pause = False
        self._pytest.undo()
        self._survey = Survey()
        if self._early_environment != dict(os.environ):
            self._early_environment = None  # A plugin may read, as it starts, what conftest.py has set.
        if not self._session and not self._collecting:
            self._progress.tell("before_collection")
        if not self._request.get("serve"):
            self._serve("cold", "pytest itself imports a mutated file" if self._is_too_late else None)
        if "needs" in self._request:
            pytest_private.shorten_fixture_search(self._plugins)
            self._priming_hazard = prime(self._root, **self._request["needs"])
        if self._request.get("serve") in ("primed", "late"):
            self._serve(self._request["serve"], self._priming_hazard)
        elif self._request.get("serve") == "imported":
            self._calls = CalledFunctions(self._targets)
        self._narrow()

    def _serve(self, point: str, hazard: str | None = None) -> None:
        assert self._server
        hazard = hazard or self._server.hazard() or self._guard.side_effect
        self._set_limits()
        self._request = self._server.serve(point, hazard)
        self._progress.adopt()
        self._guard.forget()
        if not self._request.get("serve"):
            self._begin()

    def _set_limits(self) -> None:
        limit_memory(self._plan["memory"])
        self._watchdog.arm()

    def _begin(self) -> None:
        self._watchdog.allow(0.05 + 5 * self._plan["collection"], self._plan["spinning"] + 5 * self._plan["collection"])

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self) -> Generator[None, int, int]:
        status = yield
        if self._is_waiting_to_pause or self._request.get("serve"):
            self._exit(status)
        # As the interpreter does at its end, where a thread that never stops would hang the run.
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        self._end(status)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        self._collecting = session.config
        if self._request.get("serve") == "late":
            pytest_private.load_conftests(self._plugins)
        if self._calls:
            self._pause_imported(self._calls.stop())
        self._narrow()
        return (yield)

    def _pause_imported(self, called: list[tuple[str, str, int]] | None) -> None:
        functions = LoadedFunctions(self._targets, os.path.realpath)
        self._progress.tell("called", called)
        self._serve("imported", self._priming_hazard)
        self._swap(functions)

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
        if self._is_waiting_to_pause:
            self._pause_cold()
        if not self._request.get("show"):
            silence_terminal(session.config)
        items = {self._number_of(item): item for item in reversed(session.items)}
        if self._request.get("serve"):
            self._pause_warm()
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

    def _pause_warm(self) -> None:
        assert self._survey
        functions = LoadedFunctions(self._targets, os.path.realpath)
        self._report_strays()
        self._progress.tell("needs", self._survey.needs(self._root))
        if self._early_environment and may_load_conftests_late(self._plugins.get_plugins()):
            self._progress.tell("early")
        self._serve("warm")
        self._swap(functions)

    def _swap(self, functions: LoadedFunctions) -> None:
        if not self._guard.quietly(lambda: all(functions.swap(**swap) for swap in self._request["swaps"])):
            self._progress.tell("unswappable")
            self._exit(1)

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
            patience = 0.2 if self._request["has_overrun"] else 1
            self._watchdog.allow(0.02 + 5 * own, patience * (self._plan["spinning"] + 50 * own))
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
                lines = {name.removeprefix(self._root): list(lines) for name, lines in self._witness.lines.items()}
                seen = {"lines": lines, "by_chance": self._witness.by_chance, "gave_up": self._witness.gave_up}
                self._progress.tell("witness", seen)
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
