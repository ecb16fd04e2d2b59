"""Turns pytest's reports into events, and writes them down as they come."""

import contextlib
import json
import time
from pathlib import Path
from typing import Any

import pytest

from pytest_assertiva.probe.inventory import environment, installed_packages
from pytest_assertiva.probe.recorder import Event, Recorder

EVENTS_VERSION = 1
_FAILURE_LIMIT = 4000
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Journal:
    def __init__(self, recorder: Recorder, config: pytest.Config, path: Path) -> None:
        self.events: list[Event] = []
        self._recorder = recorder
        self._file = path.open("w", encoding="ascii")
        self._open_attempts: dict[tuple[str, object], Event] = {}
        self._uncollected: set[str] = set()
        self._interruption: str | None = None
        # Kept here, because freezegun also replaces the clock in every module's globals.
        self._clock = time.monotonic
        self._started = self._clock()
        self._write(
            {
                "event": "session",
                "version": EVENTS_VERSION,
                "root": str(recorder.project.root),
                "runner": "pytest",
                "command": ["pytest", *map(str, config.invocation_params.args)],
                "environment": environment(),
                "id_prefix": (recorder.project.relative(str(config.rootpath / "_")) or "").removesuffix("_"),
                "packages": installed_packages(),
                "started": time.time(),
            }
        )

    def _write(self, *events: Event) -> None:
        self.events += events
        try:
            self._file.writelines(_encode(event) + "\n" for event in events)
            self._file.flush()
        except (OSError, TypeError, ValueError):
            pass  # The report is built from memory; the file only matters if this process dies.

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self) -> None:
        self._write(*self._recorder.tests)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        if not any(event["event"] == "test" for event in self.events):
            self._write(*({"event": "test", "id": test} for test in ids))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        self._write(*getattr(node, "workeroutput", {}).pop("assertiva", ()))
        if error:
            self._write({"event": "lost-worker", "name": node.gateway.id})

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        try:
            self._note_collection(report)
        except Exception:
            self._recorder.note_fault()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        try:
            self._note_phase(report)
        except Exception:
            self._recorder.note_fault()

    def _note_collection(self, report: pytest.CollectReport) -> None:
        # Every xdist worker collects, so the same file can be reported again.
        if not report.passed and report.nodeid not in self._uncollected:
            self._uncollected.add(report.nodeid)
            outcome = "error" if report.failed else "skipped"
            self._write({"event": "attempt", "test": report.nodeid, "outcome": outcome, "failure": _text_of(report)})

    def _note_phase(self, report: pytest.TestReport) -> None:
        key = (report.nodeid, getattr(report, "node", None))
        if report.when == "teardown" and report.passed and key not in self._open_attempts:
            return
        fresh = {"event": "attempt", "test": report.nodeid, "outcome": "not-run", "duration": 0.0}
        attempt = self._open_attempts.setdefault(key, fresh)
        outcome = _outcome_of(report)
        if hasattr(report, "context"):
            name = (report.head_line or "").partition(" ")[2]
            failure = None if report.passed else _text_of(report)
            attempt.setdefault("subtests", []).append({"name": name, "outcome": outcome, "failure": failure})
            # unittest reports the parent of a failed subtest as passed.
            if outcome == "failed" and attempt["outcome"] != "failed":
                attempt.update(outcome="failed", failure=failure)
            return
        attempt["duration"] += report.duration
        # Taken off the report, which pytest keeps to the end.
        attempt.update(vars(report).pop("assertiva", {}))
        if attempt["outcome"] not in ("failed", "error") and (report.when == "call" or not report.passed):
            attempt["outcome"] = outcome
            if not report.passed:
                attempt["failure"] = _text_of(report)
        retried = str(report.outcome) == "rerun"
        if retried or report.when not in ("setup", "call"):
            if not retried and attempt["outcome"] in ("failed", "error"):
                attempt["final"] = True
            self._write(self._open_attempts.pop(key))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._interruption = str(excinfo.value) or excinfo.typename

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._interruption = excinfo.exconly()

    def close(self) -> None:
        end = {"event": "end", "duration": self._clock() - self._started, "interrupted": self._interruption}
        self._write(*self._open_attempts.values(), *self._recorder.closing_events(), end)
        with contextlib.suppress(OSError):
            self._file.close()


def _outcome_of(report: pytest.TestReport) -> str:
    if hasattr(report, "wasxfail") and not report.failed:
        return "xfailed" if report.skipped else "xpassed"
    if report.passed or report.skipped:
        return report.outcome
    return "error" if report.when in ("setup", "teardown") else "failed"


def _text_of(report: pytest.TestReport | pytest.CollectReport) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2]).removeprefix("Skipped: ")
    return str(getattr(report, "wasxfail", None) or report.longreprtext)[-_FAILURE_LIMIT:]
