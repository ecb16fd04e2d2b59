"""Runs a test through pytest's own hooks, but makes no report that nothing would read or change.

Reports take a fifth of the time of a quick suite.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import pytest

from pytest_assertiva.probe import pytest_private

Phase = Literal["setup", "call", "teardown"]
_REPORTING = ("makereport", "logreport", "logstart", "logfinish")
# These do nothing with a report but what `_needs_a_report` looks for, or add to its text.
_KNOWN = ("_pytest.", "pytest_assertiva.probe.trial.", "_hypothesis_pytestplugin")


class Unreported:
    """A plugin. It must be registered before others, so that one with a protocol of its own goes first."""

    def __init__(self, on_failure: Callable[[pytest.Item, pytest.ExceptionInfo[BaseException]], None]) -> None:
        self._on_failure = on_failure
        self._hooks: dict[Path, dict[Phase, Callable[..., object]] | None] = {}

    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        if item.path not in self._hooks:
            self._hooks[item.path] = _hooks_for(item)
        if not (hooks := self._hooks[item.path]):
            return None
        with pytest_private.running(item):
            if self._passes(item, "setup", lambda: hooks["setup"](item=item)):
                self._passes(item, "call", lambda: hooks["call"](item=item))
            following = None if item.session.shouldstop or item.session.shouldfail else nextitem
            self._passes(item, "teardown", lambda: hooks["teardown"](item=item, nextitem=following))
        return True

    def _passes(self, item: pytest.Item, phase: Phase, hook: Callable[[], Any]) -> bool:
        call = pytest.CallInfo.from_call(hook, phase, reraise=(pytest.exit.Exception, KeyboardInterrupt))
        if _needs_a_report(item, call):
            report = item.ihook.pytest_runtest_makereport(item=item, call=call)
            item.ihook.pytest_runtest_logreport(report=report)
            return bool(report.passed)
        if call.excinfo:
            self._on_failure(item, call.excinfo)
        return not call.excinfo


def _hooks_for(item: pytest.Item) -> dict[Phase, Callable[..., object]] | None:
    """None if a plugin or a conftest.py has a say in this file's reports."""
    hooks = item.ihook
    listeners = (each for name in _REPORTING for each in getattr(hooks, f"pytest_runtest_{name}").get_hookimpls())
    if item.config.option.setupshow or not all(str(each.function.__module__).startswith(_KNOWN) for each in listeners):
        return None
    return {
        "setup": hooks.pytest_runtest_setup,
        "call": hooks.pytest_runtest_call,
        "teardown": hooks.pytest_runtest_teardown,
    }


def _needs_a_report(item: pytest.Item, call: pytest.CallInfo[None]) -> bool:
    if call.excinfo:
        skips = (pytest.skip.Exception, pytest.xfail.Exception, getattr(sys.modules.get("unittest"), "SkipTest", ()))
        if isinstance(call.excinfo.value, skips):
            return True
    return pytest_private.waits_for_a_report(item) or any(mark.name == "xfail" for mark in item.iter_markers())
