"""Stops a run of pytest at the points from which trials are forked.

| Point | Where | For |
|---|---|---|
| cold | Before a mutated file is first read | Any mutant, and the whole suite |
| primed | There, with the libraries loaded that the project will import | Any mutant, and a few tests |
| late | As primed, but the session starts before conftest.py loads. It is forked from `early`. | The same |
| imported | At the start of collection | A function that has not run yet, and a few tests |
| warm | At the end of collection | A function that has not run yet, and the whole suite |
| prepared | There, with slow session fixtures and the libraries that tests import | The same, and a few tests |
"""

import importlib.machinery
import os
from collections.abc import Callable, Generator, Mapping
from types import CodeType
from typing import Any

import pytest

from pytest_assertiva.probe import pytest_private
from pytest_assertiva.probe.recorder import loaded_files
from pytest_assertiva.probe.trial.guard import Guard
from pytest_assertiva.probe.trial.priming import (
    Survey,
    may_load_conftests_late,
    prepare,
    prime,
    remember_character_classes,
    surroundings,
)
from pytest_assertiva.probe.trial.progress import Progress
from pytest_assertiva.probe.trial.server import Server
from pytest_assertiva.probe.trial.swap import CalledFunctions, LoadedFunctions
from pytest_assertiva.probe.trial.watchdog import limit_memory
from pytest_assertiva.probe.unpatched import real_os


class Pauses:
    """A plugin. In each forked child, `request` becomes the child's own. If that is a trial, `begin` is called."""

    def __init__(
        self,
        plugins: pytest.PytestPluginManager,
        plan: dict[str, Any],
        request: dict[str, Any],
        progress: Progress,
        guard: Guard,
        begin: Callable[[], None],
    ) -> None:
        self._plugins = plugins
        self._plan = plan
        self._request = request
        self._progress = progress
        self._guard = guard
        self._begin = begin
        self._root = os.path.join(plan["root"], "")
        self._targets = {os.path.realpath(self._root + path): path for path in plan["targets"]}
        self._target_names = tuple({os.path.basename(path) for path in plan["targets"]})
        self._is_too_late = any(map(self._is_target, loaded_files()))
        self._server = Server(request["channels"])
        self._is_before_cold = self._is_before_collection = True
        self._may_be_late = False
        self._survey = Survey()
        self._priming_hazard: str | None = None
        self._calls: CalledFunctions | None = None
        self._patches = pytest.MonkeyPatch()
        self._watch_reading()
        remember_character_classes()

    @property
    def is_trial(self) -> bool:
        return not self._is_before_cold and not self._request.get("serve")

    def _is_target(self, filename: str) -> bool:
        return filename.endswith(self._target_names) and os.path.realpath(filename) in self._targets

    def _watch_reading(self) -> None:
        get_code = importlib.machinery.SourceFileLoader.get_code

        def pause_first(loader: importlib.machinery.SourceFileLoader, name: str) -> CodeType | None:
            self._before_reading(loader.get_filename(name))
            return get_code(loader, name)

        self._patches.setattr(importlib.machinery.SourceFileLoader, "get_code", pause_first)
        self._guard.on_read = self._before_reading

    def _before_reading(self, filename: str) -> None:
        if self._is_before_cold and self._is_target(filename):
            self._pause_cold()
        elif self._calls and self._is_target(filename):
            self._calls.note_file(filename)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None]:
        self._server.note_captures()
        before = surroundings()
        is_early = (
            self._is_before_cold and not self._server.hazard() and not early_config.known_args_namespace.noconftest
        )
        if is_early and not self._guard.quietly(os.fork):
            self._serve("early")
            early_config.known_args_namespace.noconftest = True
        yield
        self._may_be_late = is_early and surroundings() == before

    def _pause_cold(self) -> None:
        self._is_before_cold = False
        self._patches.undo()
        self._survey = Survey()
        if self._is_before_collection:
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

    def before_collection(self) -> None:
        self._is_before_collection = False
        if self._request.get("serve") == "late":
            pytest_private.load_conftests(self._plugins)
        if self._calls:
            self._serve_after_calls("imported", self._priming_hazard, LoadedFunctions(self._targets))

    def after_collection(self, items: Mapping[int, pytest.Item]) -> None:
        if self._is_before_cold:
            self._pause_cold()
        if self._request.get("serve") != "warm":
            return
        functions = LoadedFunctions(self._targets)
        self._progress.tell("needs", self._survey.needs(self._root))
        if self._may_be_late and may_load_conftests_late(self._plugins.get_plugins()):
            self._progress.tell("early")
        self._serve("warm")
        if self._request.get("serve") == "prepared":
            self._calls = CalledFunctions(self._targets)
            hazard = prepare(self._root, items, **self._plan["preparation"])
            self._serve_after_calls("prepared", hazard, functions)
        else:
            self._swap(functions)

    def _serve_after_calls(self, point: str, hazard: str | None, functions: LoadedFunctions) -> None:
        assert self._calls
        called, self._calls = self._calls.stop(), None
        self._progress.tell(f"called before {point}", called)
        self._serve(point, "the code is being traced" if called is None else hazard)
        self._swap(functions)

    def _serve(self, point: str, hazard: str | None = None) -> None:
        hazard = hazard or self._server.hazard() or self._guard.side_effect
        limit_memory(self._plan["memory"])
        request = self._server.serve(point, hazard)
        self._request.clear()
        self._request.update(request)
        self._progress.adopt()
        self._guard.forget()
        if not request.get("serve"):
            self._begin()

    def _swap(self, functions: LoadedFunctions) -> None:
        if not self._guard.quietly(lambda: all(functions.swap(**swap) for swap in self._request["swaps"])):
            self._progress.tell("unswappable")
            real_os._exit(1)
