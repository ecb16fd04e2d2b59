import multiprocessing
import os
import signal
import sqlite3
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_assertiva.evidence import history as store
from pytest_assertiva.evidence.failures import failure_of
from pytest_assertiva.evidence.history import History
from pytest_assertiva.evidence.mutants import Mutant, Mutation
from pytest_assertiva.evidence.report import Report
from pytest_assertiva.evidence.run import Attempt, Crash, LoadedFile, Run, Test
from pytest_assertiva.probe.project import Project
from pytest_assertiva.selection.stability import Past

CODE = "def a():\n    return 1\ndef b():\n    return 2\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("ASSERTIVA_HOME", str(tmp_path / "home"))
    (tmp_path / "code.py").write_text(CODE)
    (tmp_path / "test_a.py").write_text("")
    return tmp_path


def run_of(outcome="passed", duration=0.1, more=0):
    """One test, which runs line 2 of the code."""
    attempt = Attempt(outcome=outcome, duration=duration, observed=True, reach={"code.py": "4"})
    tests = [Test(id=f"test_a.py::test_{n}", outcome=outcome, attempts=[attempt]) for n in ("a", *range(more))]
    files = {"code.py": LoadedFile(path="code.py", role="source", outside_tests="a")}
    return Run(tests=tests, files=files, started=time.time() + 1)


def test_an_unrelated_edit_keeps_stability_and_a_related_one_resets_it(root):
    for outcome in ("passed", "failed", "passed"):
        History(root).add(run_of(outcome))
    (root / "code.py").write_text(CODE.replace("2", "22"))
    History(root).add(run_of())
    assert Past(root).stability("test_a.py::test_a") == ("flaky", 3, 1)
    (root / "code.py").write_text(CODE.replace("1", "11"))
    History(root).add(run_of())
    assert Past(root).stability("test_a.py::test_a") == ("unknown", 1, 0)


def test_percentiles_wait_for_enough_samples(root):
    for seconds in (1, 2, 3, 4):
        History(root).add(run_of(duration=seconds))
    assert Past(root).percentiles("test_a.py::test_a") is None
    History(root).add(run_of(duration=5))
    assert Past(root).percentiles("test_a.py::test_a") == (5, 3, pytest.approx(4.8))


def test_reach_follows_lines_that_moved(root):
    History(root).add(run_of())
    (root / "code.py").write_text("# One.\n# Two.\n" + CODE)
    assert [Past(root).tests_reaching("code.py", [line]) for line in (2, 4)] == [[], ["test_a.py::test_a"]]


def test_the_store_stops_growing(root, monkeypatch):
    monkeypatch.setattr(store, "MOST_RUNS", 15)
    sizes = []
    for number in range(60):
        (root / "code.py").write_text(f"{CODE}# {os.urandom(3000).hex()} {number}\n")
        History(root).add(run_of())
        sizes.append(History(root).file.stat().st_size)
    assert len(History(root).runs) == 15
    assert len(History(root).last_recordings()) <= store.MOST_RECORDINGS
    assert sizes[-1] <= sizes[29] * 1.1


def write_runs(root, count):
    for _ in range(count):
        history = History(root)
        history.add(run_of(more=200))
        assert not history.notes


@pytest.mark.filterwarnings("ignore:.*fork")
def test_concurrent_and_killed_writers_leave_it_whole(root):
    processes = multiprocessing.get_context("fork")
    writers = [processes.Process(target=write_runs, args=(root, 5)) for _ in range(3)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert ([writer.exitcode for writer in writers], len(History(root).runs)) == ([0, 0, 0], 15)
    for _ in range(3):
        writer = processes.Process(target=write_runs, args=(root, 10**6))
        writer.start()
        while not History(root).file.with_name("history.sqlite-journal").exists():
            assert writer.is_alive()
        os.kill(writer.pid, signal.SIGKILL)
        writer.join()
        history = History(root)
        assert {len(run.passed) for run in history.runs} == {201}
        assert history.notes == []


@pytest.mark.parametrize("damage", ["noise", "cut", "later version"])
def test_a_damaged_store_is_set_aside(root, damage):
    History(root).add(run_of())
    history = History(root)
    if damage == "later version":
        connection = sqlite3.connect(history.file)
        connection.execute("PRAGMA user_version = 99")
        connection.close()
    else:
        history.file.write_bytes(b"noise" * 999 if damage == "noise" else history.file.read_bytes()[:5000])
    history.add(run_of())
    assert "set aside" in history.notes[0]
    assert (len(History(root).runs), history.file.with_suffix(".damaged").exists()) == (1, True)


def test_a_home_that_cannot_be_written_does_not_fail_the_tests(project):
    project.write({"test_a.py": "def test_a(): assert len('a') == 1\n"})
    project.home.write_text("not a folder")
    result = project.run("--assertiva")
    assert (result.status, result.report["complete"]) == (0, True)
    assert "could not be used" in " ".join(result.output.split())


def test_a_survivor_is_kept_and_later_marked_as_caught(root):
    for status in ("survived", "killed"):
        place = {"line": 2, "column": 1, "end_line": 2, "end_column": 2}
        mutant = Mutant(id="1", path="code.py", operator="o", original="1", replacement="2", status=status, **place)
        report = Report(version="", project="", started="", duration=0, command="")
        report.mutation = Mutation(targets=[], mutants=[mutant])
        History(root).add(run_of(), report)
        assert [one.caught_by for one in History(root).survivors("code.py")] == [
            None if status == "survived" else status
        ]


@given(st.integers(1, 9999), st.integers(0, 2**48), st.from_regex(r"[a-z]{1,8}", fullmatch=True))
def test_a_fingerprint_ignores_lines_addresses_and_temporary_paths(line, address, name):
    def fingerprint(kind, line, message):
        crash = Crash(types=[kind], message=message, frames=[("code.py", line, "load")])
        test = Test(id="t.py::t", attempts=[Attempt(outcome="failed", crash=crash)])
        return failure_of(test, Project(Path("/"))).fingerprint

    varied = fingerprint("ValueError", line, f"<A at {address:#x}> in /tmp/{name}/x.txt")
    assert varied == fingerprint("ValueError", 1, "<A at 0x1> in /tmp/a/b.txt")
    assert varied != fingerprint("KeyError", 1, "<A at 0x1> in /tmp/a/b.txt")
