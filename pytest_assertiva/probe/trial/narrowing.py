"""Spares a trial the work whose result it does not need."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pytest


class OnlyTheseTests:
    """A plugin that collects little more than some tests. One that it loses is reported as lost."""

    def __init__(self, config: pytest.Config, tests: Iterable[str]) -> None:
        self._names: dict[Path, set[str]] = {}
        for test in tests:
            path, *names = test.partition("[")[0].split("::")
            self._names.setdefault(Path(os.path.normpath(config.rootpath / path)), set()).update(names)
        self._paths = {path for file in self._names for path in (file, *file.parents)}
        # pytest insists on finding each test that an argument names.
        config.args[:] = dict.fromkeys(argument.partition("::")[0] for argument in config.args)

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return None if collection_path in self._paths else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if isinstance(collector, pytest.File | pytest.Directory) and collector.path not in self._paths:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> list[pytest.Item] | None:
        return None if name in self._names.get(collector.path, ()) else []


class _Silent:
    """Answers for a plugin, without its hooks."""

    def __init__(self, plugin: object) -> None:
        self._plugin = plugin

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plugin, name)


def silence_terminal(config: pytest.Config) -> None:
    if terminal := config.pluginmanager.unregister(name="terminalreporter"):
        config.pluginmanager.register(_Silent(terminal), "terminalreporter")
