"""Notes outcomes alone, where Python or pytest is too old to record in: from Python 3.8 and pytest 7. `-p` loads it."""

from __future__ import annotations

import json
import os
import platform
import sys
import time
from typing import Any

import pytest

from pytest_assertiva.probe.choice import Choice


class Glance:
    def __init__(self, orders: dict[str, Any]) -> None:
        self.choice = Choice(orders)
        self._orders = orders
        self._attempts: dict[str, dict[str, Any]] = {}
        self._interruption: str | None = None
        self._started = time.time()
        self._file = open(orders["events"], "w", encoding="ascii", buffering=1)  # noqa: SIM115

    def _write(self, event: str, **fields: object) -> None:
        self._file.write(json.dumps({"event": event, **fields}) + "\n")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Any:
        self.choice.settle(config.option)
        vars(config.option).update(numprocesses=None, dist="no", tx=[])
        yield

    def pytest_sessionstart(self) -> None:
        versions = {"python": platform.python_version(), "pytest": pytest.__version__, "platform": sys.platform}
        self._write("session", version=1, environment=versions, started=self._started)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        is_left_out = self.choice.passes_over(collector)
        return pytest.CollectReport(collector.nodeid, "passed", None, []) if is_left_out else None

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            outcome = "error" if report.failed else "skipped"
            self._write("attempt", test=report.nodeid, outcome=outcome, failure=str(report.longrepr)[-4000:])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: Any) -> Any:
        yield
        self.choice.narrow(items)
        for item in items:
            self._write("test", id=item.nodeid, path=item.location[0], line=(item.location[1] or 0) + 1)

    def pytest_runtest_logreport(self, report: Any) -> None:
        attempt = self._attempts.setdefault(report.nodeid, {"outcome": "passed", "duration": 0.0})
        attempt["duration"] += report.duration
        if attempt["outcome"] not in ("failed", "error") and (not report.passed or hasattr(report, "wasxfail")):
            attempt.update(outcome=_outcome_of(report), failure=report.longreprtext[-4000:] or None)
        if report.when == "teardown" or report.outcome == "rerun":
            self._write("attempt", test=report.nodeid, **self._attempts.pop(report.nodeid))

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        self._interruption = excinfo.exconly()

    pytest_internalerror = pytest_keyboard_interrupt

    def pytest_sessionfinish(self) -> None:
        original = os.path.join(self._orders["original"], "")
        for module in list(sys.modules.values()):
            file = object.__getattribute__(module, "__dict__").get("__file__") if type(module) is type(os) else None
            if isinstance(file, str) and file.startswith(original) and not file.startswith(sys.prefix + os.sep):
                self._write("stray", path=file[len(original) :])
        for event in self.choice.missing:
            self._write(**event)
        self._write("end", duration=time.time() - self._started, interrupted=self._interruption)


def _outcome_of(report: Any) -> str:
    if report.passed or report.skipped:
        return ("xpassed" if report.passed else "xfailed") if hasattr(report, "wasxfail") else "skipped"
    return "failed" if report.when == "call" else "error"


def pytest_addhooks(pluginmanager: Any) -> None:
    with open(os.environ["ASSERTIVA_VISIT"], "rb") as orders:
        glance = Glance(json.load(orders))
    pluginmanager.register(glance)
    pluginmanager.register(glance.choice)
