"""Verdicts from earlier runs. Each is reused only while everything that it depended on is unchanged."""

import contextlib
import json
import os
import re
import sys
import threading
from pathlib import Path
from typing import Any

from pytest_assertiva.home import code_stamp, digest, project_home, write_atomically
from pytest_assertiva.mutation.catalog import Candidate
from pytest_assertiva.mutation.kills import Verdict
from pytest_assertiva.mutation.recording import Recording
from pytest_assertiva.mutation.test_files import TestFile
from pytest_assertiva.source.pytest_naming import SETTINGS_FILES
from pytest_assertiva.workspace.copies import project_files
from pytest_assertiva.workspace.launch import Launch

Entry = dict[str, Any]
_FORMAT = 1
_ALWAYS_RELEVANT = ("PYTHON", "PYTEST_", "DJANGO_", "HYPOTHESIS_", "LANG", "LC_", "TZ")
# In a parameter's id: the time of day, a UUID or an address.
_NEW_IN_EACH_RUN = re.compile(r"\d\d:\d\d:\d\d(?:\.\d+)?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<= at )0x\w+")
_IMPORT = re.compile(rb"^[ \t]*(?:lazy|from|import) .*", re.MULTILINE)
_QUOTED_WORD = re.compile(rb"""["']([A-Za-z_][A-Za-z0-9_]+)["'{%]""")


class Memory:
    def __init__(self, snapshot: Path, recording: Recording, launch: Launch, reuse: bool) -> None:
        self._reuse = reuse
        self._snapshot = snapshot
        self._recording = recording
        self._folder = project_home(Path(launch.root)) / "mutants"
        self._entries: dict[str, dict[str, Entry]] = {}
        self._test_files: dict[str, TestFile] = {}
        self._lock = threading.Lock()
        collected = {path for path in recording.files if path in recording.run.files}
        # A doctest's file is the product's own.
        self._test_paths = {path for path in collected if recording.run.files[path].role == "test"}
        self._shared = self._digest_shared(launch)
        names = (_NEW_IN_EACH_RUN.sub("", name) for name in recording.names)
        self._everything = digest(self._shared, *names, *map(self._read, sorted(self._test_paths)))

    def _read(self, path: str) -> bytes:
        with contextlib.suppress(OSError):
            return (self._snapshot / path).read_bytes()
        return b""

    def _digest_shared(self, launch: Launch) -> str:
        """All that any test may depend on, apart from the test files."""
        recording = self._recording
        paths = list(project_files(self._snapshot))
        written = set(recording.places("write:"))
        used = {*recording.places("read:"), *SETTINGS_FILES}
        # A database that is only read is opened for writing.
        used |= {path for path in written if self._read(path).startswith(b"SQLite")}
        reads_unseen = not recording.all_effects.isdisjoint({"spawn", "unknown"})
        code = (".py", ".so", ".pyd")
        paths = [p for p in paths if p in used or p.endswith(code) or (reads_unseen and p not in written)]
        contents = {path: self._read(path) for path in sorted(paths)}
        words = {word.decode() for path in paths for word in _QUOTED_WORD.findall(contents[path])}
        prefixes = tuple(word for word in words if word.endswith("_") and word.isupper() and word != "_")
        relevant = [n for n in launch.environment if n in words or n.startswith(_ALWAYS_RELEVANT + prefixes)]
        # Importing one test file from another makes it everybody's.
        imports = b" ".join(line for data in contents.values() for line in _IMPORT.findall(data))
        imported = set(re.findall(r"\w+", imports.decode(errors="replace")))
        self._test_paths = {path for path in self._test_paths if Path(path).stem not in imported}
        package = Path(__file__).parent
        return digest(
            *(code_stamp(folder) for folder in (package, package.parent / "probe", package.parent / "probe" / "trial")),
            *(f"{name}={launch.environment[name]}" for name in sorted(relevant)),
            *(part for path, data in contents.items() if path not in self._test_paths for part in (path, data)),
            *(word for word in launch.arguments if word.startswith(("-W", "-o", "--strict", "--import-mode"))),
            *launch.flags,
            launch.stamp,
            *_installed(),
            sys.version,
        )

    def _key(self, verdict_tests: list[str] | None) -> str:
        if verdict_tests is None:
            return self._everything
        parts = [self._shared]
        for name in verdict_tests:
            if name not in self._recording.numbers:
                return ""
            test = self._recording.tests[self._recording.numbers[name]]
            for path in {test.path, name.partition("::")[0]} & self._test_paths:
                if path not in self._test_files:
                    self._test_files[path] = TestFile(self._read(path))
                parts.append(self._test_files[path].digest_for(test.name.rpartition("::")[2]))
        return digest(*sorted(parts))

    def _file(self, path: str) -> Path:
        return self._folder / f"{digest(path)}.jsonl"

    def _entries_of(self, path: str) -> dict[str, Entry]:
        if path not in self._entries:
            entries = self._entries[path] = {}
            with contextlib.suppress(OSError):
                for line in self._file(path).read_bytes().splitlines():
                    with contextlib.suppress(ValueError, KeyError, TypeError):
                        entry = json.loads(line)
                        if entry["format"] == _FORMAT and entry["seal"] == _seal(entry):
                            entries[entry["id"]] = entry
        return self._entries[path]

    def _entry(self, candidate: Candidate) -> Entry:
        return self._entries_of(candidate.mutant.path).get(candidate.mutant.id, {}) if self._reuse else {}

    def _valid_entry(self, candidate: Candidate) -> Entry:
        entry = self._entry(candidate)
        return entry if entry and entry["key"] == self._key(entry["tests"]) else {}

    def recall(self, candidate: Candidate) -> Verdict | None:
        entry = self._valid_entry(candidate)
        if entry.get("status", "not-run") == "not-run":
            return None
        return Verdict(entry["status"], entry["killer"], entry["reason"])

    def has_passed_alone(self, candidate: Candidate) -> bool:
        return self._valid_entry(candidate).get("status") == "not-run"

    def keep_passed_alone(self, candidate: Candidate) -> None:
        self.keep(candidate, Verdict("not-run"))

    def last_killer(self, candidate: Candidate) -> list[int]:
        """Also from a verdict that no longer holds: it is still the best guess."""
        killer = self._entry(candidate).get("killer")
        return [self._recording.numbers[killer]] if killer in self._recording.numbers else []

    def keep(self, candidate: Candidate, verdict: Verdict) -> None:
        """Written at once, so that an interrupted run loses nothing."""
        tests = None if verdict.sequence is None else [self._recording.names[test] for test in verdict.sequence]
        entry: Entry = {"format": _FORMAT, "id": candidate.mutant.id, "key": self._key(tests), "tests": tests}
        entry |= {"status": verdict.status, "killer": verdict.killer, "reason": verdict.reason}
        entry["seal"] = _seal(entry)
        with self._lock, contextlib.suppress(OSError):
            self._entries_of(candidate.mutant.path)[entry["id"]] = entry
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._file(candidate.mutant.path).open("a", encoding="ascii") as file:
                file.write(f"\n{json.dumps(entry)}")

    def compact(self, path: str, ids: set[str] | None) -> None:
        """Drop replaced entries, and those of mutants that are gone if `ids` has all that a file now has."""
        kept = [entry for name, entry in self._entries_of(path).items() if ids is None or name in ids]
        with contextlib.suppress(OSError):
            write_atomically(self._file(path), "\n".join(map(json.dumps, kept)).encode())


def _seal(entry: Entry) -> str:
    return digest(json.dumps([value for name, value in entry.items() if name != "seal"]))


def _installed() -> list[str]:
    """A package's folder of metadata has its version in the name."""
    folders = (folder for folder in sys.path if folder.endswith("-packages") and os.path.isdir(folder))
    return sorted(name for folder in folders for name in os.listdir(folder) if name.endswith(("-info", ".pth")))
