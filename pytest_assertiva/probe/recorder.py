"""Watches the process that runs the tests, and attaches what it sees to pytest's reports."""

import sys
import traceback
from collections.abc import Generator
from pathlib import Path
from time import perf_counter
from types import ModuleType
from typing import Any

import pytest

from pytest_assertiva.probe.effects import Effects
from pytest_assertiva.probe.inventory import describe_collection, describe_test
from pytest_assertiva.probe.loader import Loader
from pytest_assertiva.probe.origins import Use, crash_of
from pytest_assertiva.probe.project import Project, find_root
from pytest_assertiva.probe.pytest_private import fixtures_asked_for
from pytest_assertiva.probe.tally import Tally
from pytest_assertiva.probe.unpatched import exists

Event = dict[str, Any]
_LINE_SETS = ("reached", "entered", "passed_over", "outside_tests", "entered_outside", "passed_over_outside")


class Recorder:
    def __init__(self, config: pytest.Config, root: Path | None = None, home: Path | None = None) -> None:
        self.project = Project(root or find_root(config.rootpath), config.getini("python_files"))
        self.tally = Tally(self.project)
        self.effects = Effects(self.project)
        self.tests: list[Event] = []
        self.unmade: list[str] = []
        """Tests that selection left out before pytest made them."""
        self._config = config
        self._faults: list[str] = []
        self._loader = Loader(self.project, self.tally, config, self.note_fault, home)
        self._totals: dict[str, list[int]] = {}
        self._between_tests: set[str] = set()
        self._uses_between_tests: set[Use] = set()
        self._observation: Event = {}
        self._marks_so_far: dict[str, tuple[int, int, int]] = {}
        self._shared_reach: dict[str, dict[str, int]] = {}
        self._running = ""
        self._session_fixtures: list[tuple[str, str, float]] = []
        self._modules_before_tests: set[str] = set()
        self._collected_files: set[Path] = set()
        self._all_items: list[pytest.Item] = []
        self._collection: Event = {}
        self._loaded_too_early: set[str | None] = set()

    def start(self) -> None:
        self._loader.install()
        self._loaded_too_early = {self.project.path_of(filename) for filename in loaded_files()}
        self._config.add_cleanup(self.stop)
        self._config.pluginmanager.register(self, "assertiva-recorder")
        self._config.pluginmanager.register(self.tally, "assertiva-tally")

    def stop(self) -> None:
        self.effects.active = False
        self._loader.uninstall()

    def pytest_configure(self, config: pytest.Config) -> None:
        if config.option.basetemp:
            self.effects.ignore(config.option.basetemp)
        if config.pluginmanager.has_plugin("cacheprovider"):
            self.effects.ignore(str(config.rootpath / config.getini("cache_dir")))

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Module):
            self._collected_files.add(collector.path)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._all_items.append(item)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._modules_before_tests = set(sys.modules)
        try:
            self.tests = [describe_test(item, self.project) for item in session.items]
            self._collection = describe_collection(session, self._collected_files, self._all_items, self.project)
            self._collection["deselected"] += self.unmade
        except Exception:
            self.note_fault()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        self._observation, self._running = {}, item.nodeid
        try:
            self._take_between_tests()
            self.tally.begin(item)
        except Exception:
            self.note_fault()
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: "pytest.FixtureDef[Any]", request: object
    ) -> Generator[None, object, object]:
        """What a shared fixture runs belongs to every test that uses it, not only to the first."""
        __tracebackhide__ = True
        if fixturedef.scope == "function":
            return (yield)
        reach = self._shared_reach.setdefault(fixturedef.argname, {})

        def note_reach() -> None:
            for path, (ran, _, _) in self._hold_marks().items():
                reach[path] = reach.get(path, 0) | ran

        # Finalizers run in reverse, so these two enclose the fixture's own teardown.
        fixturedef.addfinalizer(note_reach)
        self._hold_marks()
        started = perf_counter()
        try:
            return (yield)
        finally:
            if fixturedef.scope == "session" and not hasattr(request, "param"):
                self._session_fixtures.append((self._running, fixturedef.argname, perf_counter() - started))
            note_reach()
            fixturedef.addfinalizer(self._hold_marks)

    def _hold_marks(self) -> dict[str, tuple[int, int, int]]:
        """The marks since the last look, which also stay for the attempt."""
        fresh = self._take_marks()
        for path, masks in fresh.items():
            held = self._marks_so_far.get(path, (0, 0, 0))
            self._marks_so_far[path] = (masks[0] | held[0], masks[1] | held[1], masks[2] | held[2])
        return fresh

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        # pytest reads source files to show a failure. That is not the test's doing.
        was_active, self.effects.active = self.effects.active, False
        try:
            report = yield
        finally:
            self.effects.active = was_active
        # All three reports share one observation: a retry plugin logs only some of them, once all are made.
        report.assertiva = self._observation  # type: ignore[attr-defined]
        if report.failed and call.excinfo and "crash" not in self._observation:
            self._observation["crash"] = crash_of(call, self.project)
        if call.when == "setup":
            self.tally.phase = "call"
        elif call.when == "teardown":
            try:
                self._observe()
                if asked := fixtures_asked_for(item):
                    self._observation["fixtures"] = asked
            except Exception:
                self.note_fault()
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self) -> None:
        self.tally.phase = "teardown"

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if hasattr(self._config, "workeroutput"):
            # All workers know the same tests. The first describes them, and so does any that replaces a lost one.
            worker = getattr(self._config, "workerinput", {})
            silent = worker.get("workerid") in [f"gw{number}" for number in range(1, worker.get("workercount", 0))]
            self._config.workeroutput["assertiva"] = [*(() if silent else self.tests), *self.closing_events()]

    def _observe(self) -> None:
        reach, turns = {}, {}
        if self._marks_so_far:
            self._hold_marks()
        marks, self._marks_so_far = self._marks_so_far or self._take_marks(), {}
        if uses := self.effects.take_uses():
            self._observation["uses"] = uses
        for path, (ran, entered, passed_over) in marks.items():
            reach[path] = f"{ran:x}"
            if entered or passed_over:
                turns[path] = (f"{entered:x}", f"{passed_over:x}")
        self._observation.update(self.tally.take(), reach=reach, turns=turns, effects=self.effects.take())
        self._observation["observed"] = not self._faults

    def _take_between_tests(self) -> None:
        for path, masks in self._take_marks().items():
            for index, mask in enumerate(masks, start=3):
                self._totals[path][index] |= mask
        self._between_tests.update(self.effects.take())
        self._uses_between_tests.update(self.effects.take_uses())

    def _take_marks(self) -> dict[str, tuple[int, int, int]]:
        taken: dict[str, tuple[int, int, int]] = {}
        for path, masks in self._loader.marks.take():
            totals = self._totals.setdefault(path, [0] * len(_LINE_SETS))
            for index, mask in enumerate(masks):
                totals[index] |= mask
            if earlier := taken.get(path):
                masks = (masks[0] | earlier[0], masks[1] | earlier[1], masks[2] | earlier[2])
            taken[path] = masks
        return taken

    def closing_events(self) -> list[Event]:
        """What is known of the whole process, once its tests have run."""
        events: list[Event] = []
        try:
            events = self._describe_process()
        except Exception:
            self.note_fault()
        return events + [{"event": "fault", "message": fault} for fault in self._faults[:1]]

    def _describe_process(self) -> list[Event]:
        self._take_between_tests()
        # A script that `runpy` or `exec` ran is in no module.
        scripts = [name for name in list(self.effects.executed) if name.endswith(".py") and exists(name)]
        paths = {self.project.path_of(filename) for filename in (*loaded_files(), *scripts)}
        events: list[Event] = [{"event": "process", "effects": sorted(self._between_tests)}]
        shared = {name: {path: f"{ran:x}" for path, ran in reach.items()} for name, reach in self._shared_reach.items()}
        events.append({"event": "shared", "fixtures": shared, "uses": sorted(self._uses_between_tests)})
        events[-1] |= {"session_fixtures": self._session_fixtures, "late_imports": self._late_imports()}
        if self._collection:
            events.append(self._collection)
        for path in sorted({*filter(None, paths), *self._loader.files}):
            masks = (f"{mask:x}" for mask in self._totals.get(path, [0] * len(_LINE_SETS)))
            events.append(
                {"event": "file", "path": path, "role": self.project.role_of(path)}
                | {"measured": path in self._loader.files and path not in self._loaded_too_early}
                | dict(zip(_LINE_SETS, masks, strict=True))
            )
        return events

    def _late_imports(self) -> list[str]:
        """Library modules that tests imported. Of a package that only tests import, its top module."""
        known = self._modules_before_tests | sys.stdlib_module_names
        late = [name for name in list(sys.modules) if name not in self._modules_before_tests] if self._running else []
        files = (
            (name, _file_of(sys.modules.get(name)))
            for name in late
            if "." not in name or name.partition(".")[0] in known
        )
        return [name for name, file in files if file and not self.project.path_of(file)]

    def note_fault(self) -> None:
        self._faults.append(traceback.format_exc())


def loaded_files() -> list[str]:
    """The source files of all imported modules, found without running a lazy module's code."""
    return list(filter(None, map(_file_of, list(sys.modules.values()))))


def _file_of(module: object) -> str | None:
    name = object.__getattribute__(module, "__dict__").get("__file__") if issubclass(type(module), ModuleType) else None
    return name if type(name) is str and name.endswith(".py") else None
