"""Records a run in a copy of a project, in an interpreter that may have nothing of ours installed. `-p` loads it."""

import json
import os
import random
from collections import defaultdict
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from pytest_assertiva import hooks
from pytest_assertiva.probe.journal import Journal
from pytest_assertiva.probe.project import Project
from pytest_assertiva.probe.recorder import Event, Recorder, loaded_files

# With these, tests would not run one after another in the order asked for.
_IN_ORDER = {"numprocesses": None, "dist": "no", "tx": [], "distload": False, "lf": False, "stepwise": False}


class Visit:
    def __init__(self, orders: dict[str, Any]) -> None:
        self._orders = orders
        self._wanted: list[str] | None = orders["tests"]
        self._files = {test.partition("::")[0] for test in self._wanted or ()}
        self._missing: list[str] = []
        self._uncollected: set[str] = set()
        self._journal: Journal | None = None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None]:
        self._recorder = Recorder(early_config, Path(self._orders["root"]))
        self._recorder.tally.helpers = self._orders["helpers"]
        self._recorder.effects.ignore(os.path.dirname(self._orders["events"]))
        self._recorder.start()
        if self._orders["seed"] is not None:
            random.seed(self._orders["seed"])
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, int, int]:
        settled: dict[str, object] = {} if self._wanted is None else dict(_IN_ORDER)
        if self._orders["seed"] is not None:
            settled |= {"hypothesis_seed": str(self._orders["seed"]), "randomly_seed": self._orders["seed"]}
        vars(config.option).update({name: value for name, value in settled.items() if hasattr(config.option, name)})
        return (yield)

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "assertiva_waive(*rules, reason): accept this test's findings")
        for marker in hooks.SELECTION_MARKERS:
            config.addinivalue_line("markers", marker)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if not hasattr(session.config, "workerinput"):
            self._journal = Journal(self._recorder, session.config, Path(self._orders["events"]))
            session.config.pluginmanager.register(self._journal, "assertiva-journal")

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if self._wanted is None or not isinstance(collector, pytest.File):
            return None
        if self._files.isdisjoint(_names_of(collector.nodeid)):
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._uncollected.add(report.nodeid)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        yield
        if self._wanted is None:
            return
        named = defaultdict(list)
        for item in items:
            for name in _names_of(item.nodeid.replace(self._orders["root"], self._orders["original"])):
                named[name].append(item)
        absent = (test for test in self._wanted if test not in named and "::" in test)
        self._missing = [test for test in absent if self._uncollected.isdisjoint(_names_of(test))]
        items[:] = dict.fromkeys(item for test in self._wanted for item in named[test])

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self) -> Generator[None]:
        yield
        if self._journal:
            self._journal.close()
            self._recorder.stop()
            missing = [{"event": "test", "id": test} for test in self._missing]
            with open(self._orders["events"], "a", encoding="ascii") as file:
                file.writelines(json.dumps(event) + "\n" for event in (*missing, *self._strays()))

    def _strays(self) -> Iterator[Event]:
        """Modules that came from the user's own folder, not from the copy."""
        original = Project(Path(self._orders["original"]))
        for file in loaded_files():
            if (path := original.path_of(file)) and not self._recorder.project.path_of(file):
                yield {"event": "stray", "path": path}


def _names_of(nodeid: str) -> set[str]:
    """The id, and those of its function, classes, file and folders."""
    plain = nodeid.partition("::")[0] + "".join(nodeid.partition("::")[1:]).partition("[")[0]
    names = {nodeid, plain}
    for separator in ("::", "/"):
        while separator in plain:
            names.add(plain := plain.rpartition(separator)[0])
    return names


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    with open(os.environ["ASSERTIVA_VISIT"], "rb") as orders:
        pluginmanager.register(Visit(json.load(orders)), "assertiva-visit")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # A conftest.py may implement our hooks, which pytest refuses unless it knows them.
    known = getattr(config.hook, "pytest_assertiva_findings", None)
    if not (known and known.has_spec()):
        config.pluginmanager.add_hookspecs(hooks)
