import tempfile
from pathlib import Path

import psutil
import pytest
from mutation_kit import CAUGHT, SLOW_TEST, statuses, verdict

HAZARDS = {
    "app.py": """
        import functools, os, shutil, sys, threading

        LIMIT = 10
        plugins = []

        class Order:
            fee = 3

        @functools.cache
        def rate():
            return 7

        def price(amount, rounding=2):
            return round(amount * rate(), rounding)

        def forget(name):
            plugins.remove(name)

        async def doubled(n):
            return n * 2

        def countdown(n):
            while n:
                n -= 1
            return n

        def guarded(lock):
            lock.acquire()
            lock.release()
            with lock:
                return "in"

        def leave(early):
            if early:
                os._exit(0)
            return "stayed"

        def sweep(folder, really):
            if really:
                shutil.rmtree(folder)

        def shout():
            print(sys.argv[1].upper() + "!")
    """,
    "data/kept.txt": "kept",
    "test_app.py": """
        import asyncio, os, pathlib, subprocess, sys, threading
        import app

        def test_warms_the_cache():
            app.price(1)

        def test_price():
            assert app.price(0.111) == 0.78

        def test_constants():
            assert (app.LIMIT, app.Order.fee) == (10, 3)

        def test_forget():
            app.plugins.append("one")
            app.forget("one")

        def test_nothing_is_left():
            assert not app.plugins

        def test_async():
            assert asyncio.run(app.doubled(3)) == 6

        def test_countdown():
            app.countdown(3)

        def test_guarded():
            app.guarded(threading.Lock())

        def test_leave():
            app.leave(False)

        def test_sweep_inside():
            app.sweep("data", False)

        def test_data_is_there():
            assert pathlib.Path("data/kept.txt").read_text() == "kept"

        def test_child():
            command = [sys.executable, "-S", "-c", "import app; app.shout()", "hi"]
            assert subprocess.check_output(command, text=True) == "HI!\\n"
    """,
    **SLOW_TEST,
}


@pytest.fixture(scope="module")
def hazards(make_project):
    project = make_project(HAZARDS)
    return project, project.run("--assertiva-mutate=app.py", "--assertiva-workers=1")


@pytest.mark.parametrize(
    ("function", "original", "replacement", "killer"),
    [
        (None, "10", "11", "test_constants"),
        ("Order", "3", "4", "test_constants"),
        ("price", "2", "3", "test_price"),
        ("rate", "7", "8", "test_price"),
        ("forget", "plugins.remove(name)", "pass", "test_nothing_is_left"),
        ("doubled", "2", "3", "test_async"),
        ("countdown", "-=", "+=", "test_countdown"),
        ("guarded", "lock.release()", "pass", "test_guarded"),
        ("leave", "early", "True", "test_leave"),
        ("sweep", "really", "True", "test_data_is_there"),
        ("shout", '"!"', '"XX!"', "test_child"),
    ],
)
def test_a_hazard_is_caught_by_the_test_that_would_fail(hazards, function, original, replacement, killer):
    found = [
        mutant
        for mutant in hazards[1].mutants
        if (mutant.get("function"), mutant["original"]) == (function, original)
        and mutant["replacement"] in (replacement, "return None")
    ]
    assert found
    assert {(mutant["status"] in CAUGHT, mutant["killed_by"]) for mutant in found} == {(True, f"test_app.py::{killer}")}


def test_what_no_test_checks_survives_with_advice(hazards):
    survivor = verdict(hazards[1], '"stayed"', '"XXstayed"')
    assert (survivor["status"], survivor["tests"]) == ("survived", ["test_app.py::test_leave"])
    assert survivor["missing"]
    assert verdict(hazards[1], "os._exit(0)", "pass")["status"] == "no-coverage"


def test_the_project_is_untouched_and_no_process_is_left(hazards):
    project, result = hazards
    assert result.status == 0
    assert (project.root / "data/kept.txt").read_text() == "kept"
    mine = [
        p
        for p in psutil.process_iter(["environ"])
        if (p.info["environ"] or {}).get("ASSERTIVA_HOME") == str(project.home)
    ]
    assert mine == []


def test_fresh_processes_give_the_same_verdicts(hazards, project):
    project.write(HAZARDS | {".assertiva.toml": 'isolation = "process"'})
    fresh = statuses(project.run("--assertiva-mutate=app.py::rate", "--assertiva-mutate=app.py::forget"))
    assert len(fresh) >= 4
    assert fresh.items() <= statuses(hazards[1]).items()


def test_a_live_thread_at_import_means_fresh_processes(project):
    starts_a_thread = "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()\n"
    tests = "import app\ndef test_f():\n    assert app.f() == 1\n"
    project.write({"conftest.py": starts_a_thread, "app.py": "def f():\n    return 1\n", "test_app.py": tests})
    result = project.run("--assertiva-mutate=app.py", "--assertiva-workers=1")
    assert set(statuses(result).values()) == {"killed"}
    assert "a thread is running" in result.report["mutation"]["notes"][0]


def test_a_mutant_cannot_delete_a_file_outside_the_project(project, tmp_path):
    (tmp_path / "precious").write_text("mine")
    app = "import os\ndef drop(path, really):\n    if really:\n        os.remove(path)\n"
    tests = f"import app\ndef test_drop():\n    app.drop({str(tmp_path / 'precious')!r}, False)\n"
    result = project.write({"app.py": app, "test_app.py": tests}).run("--assertiva-mutate=app.py")
    assert verdict(result, "really", "True")["status"] == "inconclusive"
    assert (tmp_path / "precious").read_text() == "mine"


def test_two_mutants_do_not_hide_each_other(project):
    app = """
        COMMANDS = {}

        def command(hidden):
            def register(function):
                if not hidden:
                    COMMANDS[function.__name__] = function
            return register

        @command(True)
        def secret():
            pass

        def note(log, really):
            if really:
                log.append(1)
    """
    tests = """
        import app
        log = []

        def test_notes():
            app.note([], True)
            app.note(log, False)

        def test_nothing_is_noted():
            assert not log

        def test_nothing_is_listed():
            assert not getattr(app, "commands".upper())
    """
    result = project.write({"app.py": app, "test_app.py": tests, **SLOW_TEST}).run("--assertiva-mutate=app.py")
    assert verdict(result, "not hidden", "True")["killed_by"] == "test_app.py::test_nothing_is_listed"
    assert verdict(result, "really", "True")["killed_by"] == "test_app.py::test_nothing_is_noted"


def test_code_that_has_no_line_or_that_warns_is_mutated_like_any_other(project):
    app = r"""
        PATTERN = "\d"

        async def numbers():
            yield 0
            yield 1

        async def chosen(wanted):
            if wanted:
                async for number in numbers():
                    if number:
                        yield number
    """
    tests = """
        import asyncio, subprocess, sys, warnings
        with warnings.catch_warnings(action="ignore"):
            import app

        def test_chosen():
            async def check():
                assert [number async for number in app.chosen(True)] == [1]
            asyncio.run(check())

        def test_child():
            subprocess.run([sys.executable, "-c", ""])
    """
    result = project.write({"app.py": app, "test_app.py": tests, **SLOW_TEST}).run(
        "--assertiva-mutate=app.py", "-W", "error"
    )
    assert set(statuses(result).values()) == {"killed", "survived"}


def test_what_a_library_writes_from_c_does_not_reach_the_next_mutant(project):
    tests = """
        import ctypes, os, app

        def test_f():
            assert not os.path.exists("made")
            ctypes.CDLL(None).mkdir(b"made", 0o755)
            app.f()
    """
    project.write({"app.py": "def f():\n    return 1 + 2 * 3\n", "test_app.py": tests, **SLOW_TEST})
    result = project.run("--assertiva-mutate=app.py", "--assertiva-workers=1")
    assert set(statuses(result).values()) == {"survived"}


def test_a_flaky_test_earns_no_kill(project):
    tests = """
        import os, random, app

        def test_flaky():
            app.f()
            assert "ASSERTIVA_SCRATCH" not in os.environ or random.random() < 0.3
    """
    project.write({"app.py": "def f():\n    return 1 + 2\n", "test_app.py": tests, **SLOW_TEST})
    assert set(statuses(project.run("--assertiva-mutate=app.py")).values()) <= {"survived", "inconclusive"}


def test_tests_that_each_catch_a_mutant_by_chance_kill_it_if_one_always_does(project):
    tests = """
        import random, pytest, app
        drawn = []

        @pytest.mark.parametrize("side", range(4))
        def test_size(side):
            drawn.append(random.randrange(4))
            assert app.size(-1 if drawn[0] == side else 0) >= 0
    """
    project.write({"app.py": "def size(x):\n    return -x\n", "test_app.py": tests, **SLOW_TEST})
    assert verdict(project.run("--assertiva-mutate=app.py"), "-", "+")["status"] == "killed"


def test_a_test_that_needs_an_earlier_one_earns_no_false_kill(project):
    tests = """
        import app
        seen = []

        def test_first():
            seen.append(1)

        def test_second():
            app.f()
            assert seen
    """
    project.write({"app.py": "def f():\n    return 1 + 2\n", "test_app.py": tests, **SLOW_TEST})
    assert set(statuses(project.run("--assertiva-mutate=app.py")).values()) == {"survived"}


@pytest.fixture
def outside():
    """pytest's own temporary folders count as private to a run."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def test_tests_that_share_an_outside_file_do_not_run_side_by_side(project, outside):
    tests = f"import app\ndef test_f():\n    open({str(outside / 'log')!r}, 'w').close()\n    assert app.f() == 1\n"
    project.write({"app.py": "def f():\n    return 1\n", "test_app.py": tests})
    mutation = project.run("--assertiva-mutate=app.py", "--assertiva-workers=2").report["mutation"]
    assert mutation["workers"] == 1
    assert "one at a time" in mutation["notes"][0]


def test_an_absolute_import_path_is_moved_to_the_copy(project):
    tests = "import app\ndef test_f():\n    assert app.f() == 1\n"
    project.write({"src/app.py": "def f():\n    return 1\n", "test_app.py": tests})
    result = project.run("--assertiva-mutate=src", env={"PYTHONPATH": str(project.root / "src")})
    assert set(statuses(result).values()) == {"killed"}
