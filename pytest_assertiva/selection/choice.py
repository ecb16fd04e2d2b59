"""Chooses the tests that a change can affect: from recordings where there are any, else from imports."""

import contextlib
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pytest_assertiva.evidence.history import History, is_switched_off
from pytest_assertiva.evidence.recording import Recording, state_of
from pytest_assertiva.home import HISTORY_FILE, project_home
from pytest_assertiva.probe.bulk import rare_collections
from pytest_assertiva.probe.project import Project
from pytest_assertiva.selection import kinds
from pytest_assertiva.selection.affected import Affected
from pytest_assertiva.selection.changes import Changes
from pytest_assertiva.selection.codebase import Library
from pytest_assertiva.selection.order import ORDER_MARKERS, Ties, file_of, find_ties, with_needs
from pytest_assertiva.selection.static import Static
from pytest_assertiva.selection.unmade import settled_tests, unneeded
from pytest_assertiva.settings import Settings
from pytest_assertiva.wording import say
from pytest_assertiva.workspace import git

_PROJECTS_TO_BORROW_FROM = 8


class Verdict(NamedTuple):
    chosen: bool
    reason: str
    doubt: int = 2
    """0 for a test that failed last time, 1 for one that runs the change itself, and more as the link gets weaker."""


@dataclass(frozen=True, slots=True)
class Circumstances:
    environment: Mapping[str, str] | None = None
    """That of the coming run. Without it, the latest recording's is assumed."""
    packages: Sequence[str] | None = None
    by_text: bool = False
    """Count a line as changed even if only its comment or layout did, as mutation testing does."""
    test_patterns: Sequence[str] = ("test_*.py", "*_test.py")
    settings_file: Path | None = None
    leave_out: tuple[Path, ...] = ()


@dataclass(slots=True)
class Recorded:
    """What history says. It is worked out once, so that all xdist workers agree."""

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    durations: dict[str, float] = field(default_factory=dict)
    """For every recorded test, the skipped ones too."""
    whole_files: set[str] = field(default_factory=set)
    """The files of which every test was recorded."""
    settled: dict[str, list[str]] = field(default_factory=dict)
    """Those of them that must give the same tests today, each with its tests."""
    everything: str | None = None
    notes: list[str] = field(default_factory=list)
    ties: Ties = field(default_factory=Ties)


def select(root: Path, reference: str, settings: Settings, circumstances: Circumstances | None = None) -> Selection:
    selection = Selection(root.resolve(), reference, settings, circumstances or Circumstances())
    with rare_collections():
        selection.recorded = _Consultation(selection).recorded()
    for pattern in (*settings.always_run, *(test for tests in settings.affects.values() for test in tests)):
        if not any(kinds.matches(path, pattern.partition("::")[0]) for path in selection.difference.files):
            selection.recorded.notes.append(say("`{pattern}`, in the settings, matches no file.", pattern=pattern))
    return selection


class Selection:
    def __init__(self, root: Path, reference: str, settings: Settings, circumstances: Circumstances) -> None:
        self.root = root
        self.settings = settings
        self.circumstances = circumstances
        self.project = Project(root, circumstances.test_patterns)
        self.history = History(root)
        self.difference = Changes(root, reference, circumstances.leave_out)
        self.changes = self.difference.paths
        self.library = Library(root, self.history, lambda: self.difference.files)
        self.forced = git.changed_lines(root, self.difference.base, ".py") if circumstances.by_text else {}
        self._declared = kinds.declared_for(self.changes, settings.affects)
        self.static = Static(self.difference, self.library, self.project, self.forced, self._declared.keys())
        if circumstances.settings_file:
            self.static.settings_files.add(
                Path(os.path.relpath(circumstances.settings_file.resolve(), root)).as_posix()
            )
        self.recorded = Recorded()

    @property
    def everything(self) -> str | None:
        """Why every test is chosen, if that is so."""
        return self.static.everything or self.recorded.everything

    @property
    def spared(self) -> set[str]:
        return {test for test in self.recorded.verdicts if not self.verdict(test).chosen}

    def unneeded(self) -> dict[str, list[str]]:
        """The classes and functions of which no test can come to be chosen, each with its tests."""
        recorded = self.recorded
        settled = [test for tests in recorded.settled.values() for test in tests]
        known = {*recorded.durations, *recorded.verdicts} if settled else ()
        needed = [test for test in known if "::" in test and self.verdict(test).chosen]
        return unneeded(settled, [*needed, *(test for tests in recorded.ties.needs.values() for test in tests)])

    def verdict(self, test: str) -> Verdict:
        """`test` is a pytest id, or the path of a test file."""
        known = self.recorded.verdicts.get(test)
        if "::" not in test and known is None:
            inside = (self.verdict(other) for other in self.recorded.verdicts if file_of(other) == test)
            known = next((verdict for verdict in inside if verdict.chosen), None)
        if known and known.chosen:
            return known
        if everything := self.everything:
            return Verdict(True, everything, 3)
        if "::" in test and test not in self.recorded.durations and file_of(test) in self.recorded.whole_files:
            return Verdict(True, say("It is new since the recording."), 1)
        if any(kinds.matches(test, pattern) for pattern in self.settings.always_run):
            return Verdict(True, say("It is listed in `always-run`."), 3)
        for path, patterns in self._declared.items():
            if any(kinds.matches(test, pattern) for pattern in patterns):
                return Verdict(True, say("`{path}` changed, and is declared to affect it.", path=path))
        if reason := self.static.for_everyone(file_of(test)) or (None if known else self.static.reason(file_of(test))):
            return Verdict(True, reason, 1 if file_of(test) in self.static.edited else 3)
        return known or Verdict(False, say("It has no recording, and imports nothing that changed."))

    def judge(self, tests: Sequence[tuple[str, Collection[str], Collection[str]]]) -> list[Verdict]:
        """For the tests of a run, in its order: each one's id, its markers, and the files that it depends on."""
        verdicts = {test: self._with_markers(test, markers, depends) for test, markers, depends in tests}
        chosen = [test for test, verdict in verdicts.items() if verdict.chosen]
        needed = with_needs(chosen, self.recorded.ties)
        # A test with a marker for order may need any other such test of its file.
        ordered = [test for test, markers, _ in tests if not ORDER_MARKERS.isdisjoint(markers)]
        leaders = {file_of(test): test for test in ordered if verdicts[test].chosen}
        needed |= {test: leaders[file_of(test)] for test in ordered if file_of(test) in leaders}
        for earlier, test in needed.items():
            if earlier in verdicts and not verdicts[earlier].chosen:
                verdicts[earlier] = Verdict(True, say("`{test}` may need it to run first.", test=test), 3)
        return [verdicts[test] for test, _, _ in tests]

    def _with_markers(self, test: str, markers: Collection[str], depends: Collection[str]) -> Verdict:
        verdict = self.verdict(test)
        if verdict.chosen:
            return verdict
        if "assertiva_always" in markers:
            return Verdict(True, say("It is marked `assertiva_always`."), 3)
        for path in (path for pattern in depends for path in self.changes if kinds.matches(path, pattern)):
            return Verdict(True, say("`{path}` changed, and is declared to affect it.", path=path))
        return verdict


class _Consultation:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._changes = selection.difference
        self._static = selection.static
        self._library = selection.library
        self._result = Recorded()

    def recorded(self) -> Recorded:
        result, history = self._result, self._selection.history
        if not self._selection.settings.history or is_switched_off():
            result.notes.append(say("History is switched off, so tests were chosen by their imports."))
            return result
        recordings = self._usable(history.last_recordings() or self._borrowed(history))
        seen: set[str] = set()
        for recording in recordings:
            if live := recording.tests.keys() - seen:
                seen |= live
                self._consult(recording, live)
        for test in history.failing():
            result.verdicts[test] = Verdict(True, say("It failed when it last ran."), 0)
        for test, earlier in history.orders():
            result.ties.add(test, earlier)
        chosen = [test for test, verdict in result.verdicts.items() if verdict.chosen]
        for earlier, test in with_needs(chosen, result.ties).items():
            result.verdicts[earlier] = Verdict(True, say("`{test}` may need it to run first.", test=test), 3)
        result.notes += history.notes
        return result

    def _borrowed(self, history: History) -> list[Recording]:
        """A cache restored in CI may hold this project under another path. Recordings name content, not places."""
        with contextlib.suppress(OSError):
            stores = [
                file for file in project_home(history.root).parent.glob(f"*/{HISTORY_FILE}") if file != history.file
            ]
            stores.sort(key=lambda file: (not file.parent.name.startswith(history.root.name), -file.stat().st_mtime))
            for file in [] if history.file.exists() else stores[:_PROJECTS_TO_BORROW_FROM]:
                other = History(history.root, file)
                for recording in other.last_recordings()[:1]:
                    files = recording.outside_tests
                    same = sum(self._library.today(path)[0] == recording.digests[path] for path in files)
                    if 2 * same > len(files) and all(
                        (history.root / test.path).exists() for test in list(recording.tests.values())[:1]
                    ):
                        history.borrow(other)
                        return history.last_recordings()
        return []

    def _usable(self, recordings: list[Recording]) -> list[Recording]:
        now, notes = self._selection.circumstances, self._result.notes
        if not recordings:
            notes.append(say("There is no recording yet, so tests were chosen by their imports."))
            return []
        environment = dict(now.environment or recordings[0].environment)
        packages = set(recordings[0].packages if now.packages is None else now.packages)
        usable = [one for one in recordings if one.environment == environment and set(one.packages) == packages]
        if not usable:
            then = recordings[0]
            other = [f"{name} {value}" for name, value in then.environment.items() if environment.get(name) != value]
            what = ", ".join([*other, *sorted(packages.symmetric_difference(then.packages))][:4])
            notes.append(
                say(
                    "The recording is from another environment ({what}), so tests were chosen by their imports.",
                    what=what,
                )
            )
        return usable

    def _consult(self, recording: Recording, live: Collection[str]) -> None:
        result, affected = self._result, Affected(self._library, recording, self._selection.project)
        is_latest = not result.durations
        newer_files = set(result.whole_files)
        result.whole_files |= {file_of(test) for test in live} - set(recording.left_out) & set(recording.whole_files)
        result.durations |= {test: recording.tests[test].duration for test in live}
        if self._static.everything:
            result.ties.keep_all = True
            return
        self._add_changes(affected)
        affected.conclude()
        appeared = [path for path in self._changes.paths if self._changes.came_or_went(path)]
        settled = settled_tests(affected, [path for path in appeared if not kinds.is_prose(path)])
        result.settled |= {file: settled[file] for file in settled.keys() & (result.whole_files - newer_files)}
        hidden = self._static.importers({path: why.change for path, why in affected.spread.hidden.items()})
        spared = Verdict(False, say("Nothing that it was recorded using has changed."))
        for name, test in recording.tests.items():
            if name not in live:
                continue
            if own := affected.tests.get(name):
                result.verdicts[name] = Verdict(True, own, 1 if name in affected.direct else 2)
            elif wide := affected.spread.everything or hidden(file_of(name)):
                result.verdicts[name] = Verdict(True, wide, 3)
            elif test.outcome != "skipped":  # It may not be skipped this time, and then it is unknown.
                result.verdicts[name] = spared
        if affected.spread.everything:
            result.ties.keep_all = True
            result.everything = affected.spread.everything if is_latest else result.everything
        elif chosen := [name for name in live if name in result.verdicts and result.verdicts[name].chosen]:
            find_ties(affected.code, recording, chosen, result.ties)

    def _add_changes(self, affected: Affected) -> None:
        """The recording holds for a test if it meets no difference to today's files, and none to the base's."""
        changes, recording, root = self._changes, affected.recording, self._selection.root
        stale = [path for path, state in recording.digests.items() if self._state(path, recording) != state]
        relisted = {path: path or "./" for path in stale if not path or path.endswith("/")}
        for folder, cause in (relisted | changes.relisted()).items():
            affected.add_listing(folder, cause)
            if folder and folder not in relisted and folder not in changes.folders_before:
                affected.add_folder(folder)
        for path in sorted({*changes.paths, *stale} - relisted.keys()):
            is_read = affected.add_content(path)
            is_in_git = path in self._static.changed
            came_or_went = changes.came_or_went(path) if is_in_git else not (root / path).exists()
            if path.endswith(".py") and not path.startswith("../"):
                self._add_python(affected, path, is_in_git, came_or_went)
            elif not path.endswith(".py"):
                if (root / path).is_file() and any(file_of(test) == path for test in recording.tests):
                    affected.tests |= {
                        test: say("Its file changed.") for test in recording.tests if file_of(test) == path
                    }
                elif not is_read and path not in self._static.declared and not kinds.is_settings(path):
                    affected.add_unread(path, came_or_went, kinds.is_prose(path))
        if used := self._static.cause_for_children():
            affected.add_children(used)

    def _state(self, path: str, recording: Recording) -> str:
        return self._library.today(path)[0] if path in recording.outside_tests else state_of(self._selection.root, path)

    def _add_python(self, affected: Affected, path: str, is_in_git: bool, came_or_went: bool) -> None:
        loaded = affected.recording.outside_tests
        if path in loaded or (came_or_went and self._selection.project.role_of(path) == "test"):
            affected.add_source(path, self._library.today(path)[1], self._selection.forced.get(path, ()))
            if is_in_git and path in loaded:
                affected.add_source(path, self._changes.before(path), is_older=True)
        elif path in self._static.edited and not came_or_went:
            # The tests may import an installed copy of it.
            package = path.rpartition("/")[0]
            if not any(other.startswith(f"{package}/") and other.endswith("/__init__.py") for other in loaded):
                affected.hide(path)
        if came_or_went:
            affected.add_module(path)
