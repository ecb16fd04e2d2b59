"""Earlier runs of a project, in one SQLite file. Trouble with it never raises: it is told in `notes`."""

from __future__ import annotations

import contextlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pytest_assertiva.evidence.outcomes import RED
from pytest_assertiva.evidence.recording import Recording
from pytest_assertiva.home import HISTORY_FILE, project_home
from pytest_assertiva.probe.project import Project
from pytest_assertiva.wording import say

if TYPE_CHECKING:
    from pytest_assertiva.evidence.report import Report
    from pytest_assertiva.evidence.run import Run

MOST_RUNS = 100
MOST_RECORDINGS = 12
MOST_SURVIVORS = 5000
MOST_BYTES = 64 << 20
_VERSION = 1
_WAIT_SECONDS = 10
_TABLES = (
    "runs (id INTEGER PRIMARY KEY AUTOINCREMENT, started REAL, revision TEXT, environment TEXT, results BLOB)",
    "recordings (run INTEGER PRIMARY KEY, files TEXT, data BLOB)",
    "texts (digest TEXT PRIMARY KEY, run INTEGER, data BLOB)",
    "survivors (path TEXT, function TEXT, original TEXT, replacement TEXT, line INTEGER, operator TEXT, missing TEXT,"
    " seen REAL, caught_by TEXT, PRIMARY KEY (path, function, original, replacement))",
    "failing (test TEXT PRIMARY KEY)",
    "orders (test TEXT, other TEXT, PRIMARY KEY (test, other))",
)


class PastRun(NamedTuple):
    started: float
    revision: str
    environment: dict[str, str]
    digests: dict[str, str]
    passed: dict[str, float]
    """Each with its duration."""
    failed: dict[str, str]
    """Each with its fingerprint. A test that passed on a retry is in both."""


class Survivor(NamedTuple):
    path: str
    function: str
    original: str
    replacement: str
    line: int
    operator: str
    missing: str
    seen: float
    """When it last survived, as Unix time."""
    caught_by: str | None
    """Set once a later run has caught it."""


def is_switched_off() -> bool:
    # A run in a disposable copy is no part of any project's history.
    asked = os.environ.get("ASSERTIVA_HISTORY", "").strip().lower() in ("off", "0", "false", "no")
    return asked or "ASSERTIVA_SCRATCH" in os.environ


class History:
    def __init__(self, root: Path, file: Path | None = None) -> None:
        self.root = root
        self.file = file or project_home(root) / HISTORY_FILE
        self.notes: list[str] = []

    def last_recordings(self) -> list[Recording]:
        """Newest first. Each later run may have recorded only some of the tests."""
        with self._trouble_told():
            rows = self._query("SELECT data FROM recordings ORDER BY run DESC")
            return [Recording.decode(zlib.decompress(data)) for (data,) in rows]
        return []

    def text(self, digest: str) -> bytes | None:
        """A source file as it was in some run."""
        with self._trouble_told():
            for (data,) in self._query("SELECT data FROM texts WHERE digest = ?", digest):
                return zlib.decompress(data)
        return None

    @cached_property
    def runs(self) -> list[PastRun]:
        """Newest first."""
        with self._trouble_told():
            rows = self._query("SELECT started, revision, environment, results FROM runs ORDER BY id DESC")
            return [
                PastRun(started, revision, json.loads(environment), *json.loads(zlib.decompress(results)))
                for started, revision, environment, results in rows
            ]
        return []

    def durations(self, test: str) -> list[float]:
        return [run.passed[test] for run in self.runs if test in run.passed]

    def survivors(self, path: str | None = None) -> list[Survivor]:
        """Mutants that survived in some run, latest first."""
        with self._trouble_told():
            rows = self._query("SELECT * FROM survivors WHERE path = coalesce(?, path) ORDER BY seen DESC, line", path)
            return [Survivor(*row) for row in rows]
        return []

    def failing(self) -> set[str]:
        """Tests that failed when they last ran."""
        with self._trouble_told():
            return {test for (test,) in self._query("SELECT test FROM failing")}
        return set()

    def orders(self) -> list[tuple[str, str]]:
        """Tests that an experiment showed to depend on an earlier test, each with that test."""
        with self._trouble_told():
            return self._query("SELECT test, other FROM orders")
        return []

    def add_order(self, test: str, other: str) -> None:
        with self._trouble_told(), self._writing() as store:
            store.execute("REPLACE INTO orders VALUES (?, ?)", (test, other))
            store.execute("DELETE FROM orders WHERE rowid <= (SELECT max(rowid) FROM orders) - 1000")

    def add(self, run: Run, report: Report | None = None) -> None:
        from pytest_assertiva.evidence.failures import failure_of

        recording, texts = Recording.of(run, self.root)
        project = Project(self.root)
        passed, failed = {}, {}
        for test in run.tests:
            if test.outcome == "passed":
                passed[run.id_prefix + test.id] = round(test.attempts[-1].duration, 5) if test.attempts else 0.0
            if (test.flaky or test.outcome in RED) and (failure := failure_of(test, project)):
                failed[run.id_prefix + test.id] = failure.fingerprint
        revision = report.revision.commit if report and report.revision else ""
        row = (run.started, revision, json.dumps(run.environment), _packed([recording.digests, passed, failed]))
        data = zlib.compress(recording.encode(), 1) if recording.tests and _ran_to_its_end(run) else None
        # After a damaged store is set aside, the second try starts a new one.
        for _ in range(2):
            with self._trouble_told(), self._writing() as store:
                if report and report.mutation:
                    _add_survivors(store, report, run.started)
                if passed or failed or data:
                    number = store.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0
                    _add_texts(store, texts, number)
                    _note_failing(store, run)
                    if data:
                        _add_recording(store, self.root, recording, data, number)
                    _trim(store)
            if self.file.exists():
                return

    def borrow(self, other: History) -> None:
        """Start from the history of the same project at another path."""
        with self._trouble_told(), contextlib.closing(other._connect()) as source:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.closing(self._connect()) as store:
                source.backup(store)

    def _connect(self) -> sqlite3.Connection:
        store = sqlite3.connect(self.file, timeout=_WAIT_SECONDS, isolation_level=None)
        try:
            # The journal protects against a killed process. Only a power cut needs more, and loses only history.
            store.execute("PRAGMA synchronous = OFF")
            if store.execute("PRAGMA user_version").fetchone()[0] not in (0, _VERSION):
                raise ValueError("it has another format version")
        except BaseException:
            store.close()
            raise
        return store

    def _query(self, statement: str, *values: object) -> list[Any]:
        if not self.file.exists():
            return []
        with contextlib.closing(self._connect()) as store:
            is_ready = store.execute("PRAGMA user_version").fetchone()[0]
            return store.execute(statement, values).fetchall() if is_ready else []

    @contextlib.contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(self._connect()) as store:
            store.execute("BEGIN IMMEDIATE")
            if not store.execute("PRAGMA user_version").fetchone()[0]:
                for table in _TABLES:
                    store.execute(f"CREATE TABLE {table}")
                store.execute(f"PRAGMA user_version = {_VERSION}")
            yield store
            store.execute("COMMIT")

    @contextlib.contextmanager
    def _trouble_told(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, zlib.error, ValueError, TypeError) as error:
            # A store that is busy, full or read-only is not damaged.
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
            damaged = code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            note = say("History in {path} could not be used: {error}.", path=self.file, error=error)
            if damaged and not isinstance(error, OSError):
                with contextlib.suppress(OSError):
                    aside = self.file.replace(self.file.with_suffix(".damaged"))
                    note = say(
                        "History was damaged ({error}). It is set aside as {path}, and starts afresh.",
                        error=error,
                        path=aside,
                    )
            if note not in self.notes:
                self.notes.append(note)


def _packed(value: object) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 1)


def _ran_to_its_end(run: Run) -> bool:
    """Stopping at a failure leaves the record of the tests before it whole."""
    stopped = any(test.outcome == "not-run" for test in run.tests) and any(test.outcome in RED for test in run.tests)
    return any(path.endswith(".py") for path in run.files) and len(run.incomplete) <= stopped


def _note_failing(store: sqlite3.Connection, run: Run) -> None:
    if earlier := {test for (test,) in store.execute("SELECT test FROM failing")}:
        ended = {run.id_prefix + test.id for test in run.tests if test.outcome != "not-run"} | set(
            run.collection.whole_files
        )
        known = {run.id_prefix + test for test in (*(test.id for test in run.tests), *run.collection.deselected)}
        files = {test.partition("::")[0] for test in known}.intersection(run.collection.whole_files)
        gone = {test for test in earlier - known if test.partition("::")[0] in files}
        store.executemany("DELETE FROM failing WHERE test = ?", ((test,) for test in earlier & ended | gone))
    failed = ((run.id_prefix + test.id,) for test in run.tests if test.outcome in RED)
    store.executemany("REPLACE INTO failing VALUES (?)", failed)


def _add_texts(store: sqlite3.Connection, texts: Mapping[str, bytes], run: int) -> None:
    """Each text notes the last run that had it, and goes when that run does."""
    for digest, text in texts.items():
        if len(digest) > 1 and not store.execute("UPDATE texts SET run = ? WHERE digest = ?", (run, digest)).rowcount:
            store.execute("INSERT INTO texts VALUES (?, ?, ?)", (digest, run, zlib.compress(text, 1)))


def _add_recording(store: sqlite3.Connection, root: Path, recording: Recording, data: bytes, run: int) -> None:
    # Reading the earlier recordings would cost too much here, so they are replaced by whole files only.
    files = {test.partition("::")[0] for test in recording.tests}
    whole = files.intersection(recording.whole_files) - set(recording.left_out)
    kept = 0
    for earlier, covered in store.execute("SELECT run, files FROM recordings").fetchall():
        if any((root / file).exists() for file in set(json.loads(covered)) - whole):
            kept += 1
        else:
            store.execute("DELETE FROM recordings WHERE run = ?", (earlier,))
    if kept >= MOST_RECORDINGS:
        # The smallest has the fewest tests to lose. Older records of them may then serve, or they run again.
        store.execute("DELETE FROM recordings WHERE run = (SELECT run FROM recordings ORDER BY length(data) LIMIT 1)")
    store.execute("INSERT INTO recordings VALUES (?, ?, ?)", (run, json.dumps(sorted(files)), data))


def _add_survivors(store: sqlite3.Connection, report: Report, started: float) -> None:
    assert report.mutation
    caught, survived = [], []
    for mutant in report.mutation.mutants:
        key = (mutant.path, mutant.function or "", mutant.original, mutant.replacement)
        if mutant.status == "survived":
            survived.append((*key, mutant.line, mutant.operator, mutant.missing or "", started))
        elif mutant.status in ("killed", "timeout"):
            caught.append((mutant.killed_by or mutant.status, *key))
    same = "path = ? AND function = ? AND original = ? AND replacement = ?"
    store.executemany(f"UPDATE survivors SET caught_by = ? WHERE {same}", caught)
    store.executemany("REPLACE INTO survivors VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)", survived)
    oldest = "SELECT rowid FROM survivors ORDER BY seen DESC LIMIT -1 OFFSET ?"
    store.execute(f"DELETE FROM survivors WHERE rowid IN ({oldest})", (MOST_SURVIVORS,))


def _trim(store: sqlite3.Connection) -> None:
    """Freed pages are used again, so the file stops growing."""

    def size() -> int:
        pages, free, each = (
            store.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
        )
        return int((pages - free) * each)

    runs = [row[0] for row in store.execute("SELECT id FROM runs ORDER BY id")]
    while len(runs) > 1 and (len(runs) > MOST_RUNS or size() > MOST_BYTES):
        store.execute("DELETE FROM runs WHERE id = ?", (runs.pop(0),))
        store.execute("DELETE FROM recordings WHERE run < ?", (runs[0],))
        store.execute("DELETE FROM texts WHERE run < ?", (runs[0],))
