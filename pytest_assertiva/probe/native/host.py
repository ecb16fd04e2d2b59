"""The plugin that starts the project's own command and takes over its suite. `-p` loads it."""

import importlib.machinery
import json
import os
import runpy
import sys
import traceback
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import pytest_assertiva
from pytest_assertiva.probe import pytest_private
from pytest_assertiva.probe.native.nodes import Case, collect


class Host:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._cases: list[unittest.TestCase] | None = None
        self._stop: BaseException | None = None
        self._subtests: list[dict[str, Any]] = []

    def pytest_cmdline_main(self, config: pytest.Config) -> int:
        return pytest_private.run_session(config, self._main)

    def _main(self, config: pytest.Config, session: pytest.Session) -> int:
        _hide_pytest()
        try:
            self._run_command(session)
        except SystemExit as exit:
            # Its own runner saw no test run, so its status means something only if it never came to the suite.
            if self._cases is None:
                print(exit.code if isinstance(exit.code, str) else "The command ran no unittest suite.")
                return pytest.ExitCode.USAGE_ERROR
        except Exception:
            if self._cases is not None:
                raise
            traceback.print_exc()
            return pytest.ExitCode.USAGE_ERROR
        if self._stop:
            raise self._stop
        if session.testsfailed:
            return pytest.ExitCode.TESTS_FAILED
        return pytest.ExitCode.OK if session.testscollected else pytest.ExitCode.NO_TESTS_COLLECTED

    def _run_command(self, session: pytest.Session) -> None:
        plain_call = unittest.BaseTestSuite.__call__

        def take_over(suite: unittest.BaseTestSuite, result: unittest.TestResult) -> unittest.TestResult:
            # A test may run a suite of its own.
            unittest.BaseTestSuite.__call__ = plain_call  # type: ignore[method-assign]
            try:
                self._run_suite(suite, session)
            except (Exception, KeyboardInterrupt) as stop:
                self._stop = stop  # Raised once the command has cleared its databases away.
            unittest.BaseTestSuite.__call__ = take_over  # type: ignore[assignment, method-assign]
            return result

        unittest.BaseTestSuite.__call__ = take_over  # type: ignore[assignment, method-assign]
        if self._command[0] == "-m":
            sys.argv = self._command[1:]
            runpy.run_module(self._command[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv = list(self._command)
            sys.path[0] = os.path.dirname(os.path.abspath(self._command[0]))
            runpy.run_path(self._command[0], run_name="__main__")

    def _run_suite(self, suite: unittest.BaseTestSuite, session: pytest.Session) -> None:
        if self._cases is not None:
            raise session.Interrupted("the command runs a second suite, which was left out")
        self._cases = []
        self._cases = list(_cases_of(suite, session))
        session.config.hook.pytest_collection(session=session)
        session.config.hook.pytest_runtestloop(session=session)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        hook, items = session.config.hook, collect(session, self._cases or [])
        hook.pytest_collection_modifyitems(session=session, config=session.config, items=items)
        session.items, session.testscollected = items, len(items)
        hook.pytest_collection_finish(session=session)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: Case) -> None:
        self._subtests = item.subtests = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._subtests and hasattr(report, "assertiva"):
            report.assertiva["subtests"] = self._subtests


def _hide_pytest() -> None:
    """Projects skip tests or change settings by what they can import. What was lent is loaded, and can go."""
    lent = str(Path(pytest_assertiva.__file__).parents[1])
    for name in ("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "PYTEST_VERSION"):
        os.environ.pop(name, None)
    os.environ["PYTHONPATH"] = os.pathsep.join(p for p in os.environ["PYTHONPATH"].split(os.pathsep) if p != lent)
    if not os.environ["PYTHONPATH"]:
        del os.environ["PYTHONPATH"]
    sys.path.remove(lent)
    borrowed = {name.removesuffix(".py") for name in os.listdir(lent)} - {"_pytest", "pluggy", "pytest_assertiva"}
    # An older pytest of the project's own could not be imported on top of this one.
    has_older = "pytest" in borrowed and importlib.machinery.PathFinder.find_spec("pytest")
    hidden = borrowed - {"pytest"} if has_older else borrowed | {"pytest"}
    for name in [name for name in sys.modules if name.partition(".")[0] in hidden]:
        del sys.modules[name]


def _cases_of(suite: Any, session: pytest.Session) -> Iterator[unittest.TestCase]:
    if not isinstance(suite, unittest.BaseTestSuite):
        yield suite
        return
    if not type(suite).run.__module__.startswith(("unittest.", "django.")):
        raise session.Interrupted(
            f"{type(suite).__name__} runs its tests in a way of its own, which cannot be recorded"
        )
    for member in suite:
        yield from _cases_of(member, session)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--native", type=json.loads, help="the arguments of Python that run the tests, as a JSON list")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    early_config.pluginmanager.register(Host(early_config.known_args_namespace.native), "assertiva-host")
