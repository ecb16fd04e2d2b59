"""Records a run in a copy of a project, in an interpreter that may have nothing of ours installed. `-p` loads it."""

import json
import os
import random
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from pytest_assertiva import hooks
from pytest_assertiva.probe.bulk import set_aside
from pytest_assertiva.probe.choice import Choice
from pytest_assertiva.probe.journal import Journal
from pytest_assertiva.probe.project import Project
from pytest_assertiva.probe.recorder import Event, Recorder, loaded_files


class Visit:
    def __init__(self, orders: dict[str, Any]) -> None:
        self._orders = orders
        self.choice = Choice(orders)
        self._journal: Journal | None = None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None]:
        set_aside()
        self._recorder = Recorder(early_config, Path(self._orders["root"]), Path(self._orders["home"]))
        self._recorder.tally.helpers = self._orders["helpers"]
        self._recorder.effects.ignore(os.path.dirname(self._orders["events"]))
        self._recorder.start()
        if self._orders["seed"] is not None:
            random.seed(self._orders["seed"])
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, int, int]:
        self.choice.settle(config.option)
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
        is_left_out = self.choice.passes_over(collector)
        return pytest.CollectReport(collector.nodeid, "passed", None, []) if is_left_out else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        yield
        self.choice.narrow(items)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self) -> Generator[None]:
        yield
        if self._journal:
            self._journal.close()
            self._recorder.stop()
            with open(self._orders["events"], "a", encoding="ascii") as file:
                file.writelines(json.dumps(event) + "\n" for event in (*self.choice.missing, *self._strays()))

    def _strays(self) -> Iterator[Event]:
        """Modules that came from the user's own folder, not from the copy."""
        original = Project(Path(self._orders["original"]))
        for file in loaded_files():
            if (path := original.path_of(file)) and not self._recorder.project.path_of(file):
                yield {"event": "stray", "path": path}


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    with open(os.environ["ASSERTIVA_VISIT"], "rb") as orders:
        visit = Visit(json.load(orders))
    pluginmanager.register(visit, "assertiva-visit")
    pluginmanager.register(visit.choice, "assertiva-choice")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # A conftest.py may implement our hooks, which pytest refuses unless it knows them.
    known = getattr(config.hook, "pytest_assertiva_findings", None)
    if not (known and known.has_spec()):
        config.pluginmanager.add_hookspecs(hooks)
