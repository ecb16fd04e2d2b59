"""`--assertiva-changed-since`: leaves out the tests that a change cannot affect."""

import pickle
import time
import unittest
from collections.abc import Generator, Sized
from pathlib import Path
from typing import Any

import pytest

from pytest_assertiva.evidence.report import Report
from pytest_assertiva.evidence.run import Run
from pytest_assertiva.evidence.subset import Choice, Subset
from pytest_assertiva.probe.inventory import depends_of, environment, installed_packages
from pytest_assertiva.probe.recorder import Recorder
from pytest_assertiva.selection.account import account_for
from pytest_assertiva.selection.choice import Circumstances, Selection, Verdict, select
from pytest_assertiva.selection.order import ORDER_MARKERS, file_of, likeliest_first
from pytest_assertiva.settings import Settings

_FLAG = "--assertiva-changed-since"
_ORDER_OPTIONS = ("failedfirst", "newfirst", "stepwise", "random_order_enabled", "reverse")
_FILTERS = ("keyword", "markexpr", "deselect", "lf", "stepwise", "keepduplicates")
_COLLECTION_HOOKS = ("generate_tests", "pycollect_makeitem", "collection_modifyitems", "itemcollected")
# These treat each test for itself. Another plugin may add cases by an option, or share out the list of all tests.
_KNOWN_PLUGINS = (
    *("_pytest", "pytest_assertiva", "xdist", "pytest_django"),
    *("_hypothesis_pytestplugin", "pytest_asyncio", "anyio"),
)


def _runs_code_when_made(collector: pytest.Collector, test: object) -> bool:
    """As parameters do that come from a generator, or get their ids from a function."""
    if isinstance(test, type):
        return not issubclass(test, unittest.TestCase)  # pytest then asks about each method.
    own = getattr(test, "pytestmark", [])
    marks = (*collector.iter_markers(), *(own if isinstance(own, list) else [own]))
    given = (value for mark in marks if mark.name == "parametrize" for value in (*mark.args, *mark.kwargs.values()))
    return not all(isinstance(value, Sized | bool | None) for value in given)


class Selecting:
    def __init__(self, config: pytest.Config, recorder: Recorder, settings: Settings, directory: Path) -> None:
        started = time.perf_counter()
        self._config = config
        self._recorder = recorder
        self._choices: list[tuple[str, bool, str]] = []
        self._unneeded: dict[str, list[str]] = {}
        self._reordered = False
        self._breaks_code = bool(config.option.assertiva_mutate or config.option.assertiva_prove)
        root, reference = recorder.project.root, config.option.assertiva_changed_since
        now = Circumstances(
            environment=environment(),
            packages=installed_packages(),
            by_text=bool(config.option.assertiva_mutate),
            test_patterns=config.getini("python_files"),
            settings_file=config.inipath,
            leave_out=(directory,),
        )
        with recorder.effects.paused():
            if shared := getattr(config, "workerinput", {}).get("assertiva_selection"):
                self._selection = Selection(root, reference, settings, now)
                self._selection.recorded = pickle.loads(shared)
            else:
                self._selection = select(root, reference, settings, now)
        self._seconds = time.perf_counter() - started

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["assertiva_selection"] = pickle.dumps(self._selection.recorded)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if told := getattr(node, "workeroutput", {}).get("assertiva_selection"):
            self._choices, self._reordered = told

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        config, started = self._config, time.perf_counter()
        hooks = (hook for name in _COLLECTION_HOOKS for hook in getattr(config.hook, f"pytest_{name}").get_hookimpls())
        packages = {hook.function.__module__.partition(".")[0] for hook in hooks} - {"__channelexec__"}
        is_narrowed = any(config.getoption(name, None) for name in _FILTERS) or "::" in " ".join(config.args)
        if packages.issubset(_KNOWN_PLUGINS) and not is_narrowed and not self._breaks_code:
            with self._recorder.effects.paused():
                self._unneeded = self._selection.unneeded()
        self._seconds += time.perf_counter() - started

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str, obj: object) -> list[Any] | None:
        """Making tests costs far more than importing their file."""
        if not self._unneeded:
            return None
        own = self._known_as(collector)
        tests = self._unneeded.get(f"{own}::{name}")
        if not tests or _runs_code_when_made(collector, obj):
            return None
        for test in tests:
            self._choices.append((collector.nodeid + test[len(own) :], False, self._selection.verdict(test).reason))
            self._recorder.unmade.append(self._choices[-1][0])
        return []

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """After `-k`, `-m` and every other plugin."""
        collected = list(items)
        result = yield
        started = time.perf_counter()
        with self._recorder.effects.paused():
            facts = list(map(self._facts_of, items))
            verdicts = dict(zip(items, self._selection.judge(facts), strict=True))
        self._choices[:0] = [(item.nodeid, verdict.chosen, verdict.reason) for item, verdict in verdicts.items()]
        if spared := [item for item in items if not verdicts[item].chosen]:
            self._config.hook.pytest_deselected(items=spared)
        chosen = [item for item in items if verdicts[item].chosen]
        was_arranged = items != [item for item in collected if item in verdicts]
        was_arranged |= any(not ORDER_MARKERS.isdisjoint(markers) for _, markers, _ in facts)
        items[:] = chosen if was_arranged else self._arranged(chosen, verdicts)
        self._reordered = items != chosen
        self._seconds += time.perf_counter() - started
        return result

    def _facts_of(self, item: pytest.Item) -> tuple[str, list[str], list[str]]:
        markers = list(item.iter_markers())
        return self._known_as(item), [marker.name for marker in markers], depends_of(markers)

    def _known_as(self, node: pytest.Item | pytest.Collector) -> str:
        """An id starts at pytest's rootdir, which need not be the project's folder."""
        path = self._recorder.project.path_of(str(node.path))
        return "".join((path, *node.nodeid.partition("::")[1:])) if path else node.nodeid

    def _arranged(self, items: list[pytest.Item], verdicts: dict[pytest.Item, Verdict]) -> list[pytest.Item]:
        recorded = self._selection.recorded
        asked = any(self._config.getoption(name, None) for name in _ORDER_OPTIONS)
        names = [self._known_as(item) for item in items]
        unrecorded = {file_of(name) for name in names if name not in recorded.durations}
        # Only a recording can show that tests share nothing.
        if recorded.ties.keep_all or asked or self._breaks_code or not recorded.durations:
            return items
        ranks = [(verdicts[item].doubt,) for item in items]
        order = likeliest_first(names, ranks, recorded.ties.keep_files | unrecorded)
        return [items[position] for position in order]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput["assertiva_selection"] = (self._choices, self._reordered)
        elif self._choices and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK

    def account(self, run: Run, report: Report) -> None:
        selection = self._selection
        subset = Subset(
            reference=selection.difference.reference,
            base=selection.difference.base,
            changes=selection.changes,
            tests=[Choice(id=test, chosen=chosen, reason=reason) for test, chosen, reason in self._choices],
            reordered=self._reordered,
            notes=selection.recorded.notes,
            seconds=self._seconds,
        )
        words = [str(word) for word in self._config.invocation_params.args]
        kept = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if _FLAG not in (before, word.partition("=")[0])
        ]
        account_for(
            subset, run, report, ["pytest"], ["pytest", *kept, *(() if "--assertiva" in kept else ["--assertiva"])]
        )
