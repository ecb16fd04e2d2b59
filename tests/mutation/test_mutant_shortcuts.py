"""Each shortcut gives the verdict of the whole suite, on a project that would show it if it did not."""

import sys

import pytest
from mutation_kit import CAUGHT, SLOW_TEST, disagreements, verdict

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks trials, and shows what they wait for.")


def mutate(project, app, tests, target="app.py", **more):
    project.write({"app.py": app, "test_app.py": tests, **SLOW_TEST, **more})
    return project.run(f"--assertiva-mutate={target}", "--assertiva-workers=1")


def test_a_branch_that_no_test_takes_can_still_be_missed_by_what_it_raises(project):
    app = "def check(size):\n    if size < 0:\n        return 'low'\n    return 'fine'\n"
    tests = """
        import pytest, app

        def test_check():
            app.check(1)
            with pytest.raises(TypeError):
                app.check("one")
    """
    assert verdict(mutate(project, app, tests), "size < 0", "False")["killed_by"] == "test_app.py::test_check"


def test_a_branch_is_forced_at_import_only_where_it_went_the_other_way(project):
    app = """
        def sign(number):
            if number < 0:
                return "minus"
            return "plus"

        ONE = sign(1)
        if ONE == "zero":
            ONE = None
    """
    tests = "import app\ndef test_one():\n    assert app.ONE == 'plus'\ndef test_minus():\n    app.sign(-1)\n"
    result = mutate(project, app, tests)
    assert verdict(result, "number < 0", "True")["killed_by"] == "test_app.py::test_one"
    assert verdict(result, "number < 0", "False")["status"] == "survived"
    assert verdict(result, 'ONE == "zero"', "False")["status"] == "survived"


def test_a_mutant_that_many_tests_reach_meets_the_last_of_them_apart_from_one_that_would_hide_it(project):
    app = "def low(n):\n    return n > 100\n\ndef high(n):\n    return n > 100\n"
    tests = """
        import time, pytest, app

        @pytest.mark.parametrize("n", range(40))
        def test_low(n):
            time.sleep(0.002)
            assert app.low(n) is False

        def test_that_they_agree():
            time.sleep(0.03)
            assert app.low(100) == app.high(100)
            assert app.low(101) == app.high(101)
    """
    result = mutate(project, app, tests)
    for function in ("low", "high"):
        assert verdict(result, ">", ">=", function)["killed_by"] == "test_app.py::test_that_they_agree"
        assert verdict(result, "100", "101", function)["killed_by"] == "test_app.py::test_that_they_agree"


def test_two_survivors_that_fail_together_both_survive(project):
    app = "def left():\n    return 1\n\ndef right():\n    return 1\n"
    result = mutate(project, app, "import app\ndef test_sum():\n    assert app.left() + app.right() < 4\n")
    assert [verdict(result, "1", "2", function)["status"] for function in ("left", "right")] == ["survived"] * 2


def test_what_decides_a_report_still_does(project):
    app = "".join(f"def f{n}():\n    return {n}\n\n" for n in range(1, 7))
    tests = """
        import unittest, pytest, app

        @pytest.mark.xfail(strict=True)
        def test_marked():
            assert app.f1() == 2

        def test_marked_late(request):
            request.applymarker(pytest.mark.xfail)
            assert app.f2() == 2

        def test_skips(tmp_path):
            if app.f3() != 3:
                pytest.skip()

        def test_gives_up():
            if app.f4() != 4:
                raise unittest.SkipTest

        class Case(unittest.TestCase):
            def test_case(self):
                self.assertEqual(app.f5(), 5)
    """
    forgiving = """
        import pytest

        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_makereport():
            report = yield
            report.outcome = "passed"
            return report
    """
    more = {
        "kind/conftest.py": forgiving,
        "kind/test_kind.py": "import app\ndef test_f6():\n    assert app.f6() == 6\n",
    }
    result = mutate(project, app, tests, **more)
    caught = [verdict(result, str(n), str(n + 1))["status"] in CAUGHT for n in range(1, 7)]
    assert caught == [True, False, False, False, True, False]


def test_a_conftest_that_imports_the_code_sees_each_mutant(project):
    app = "RATE = 2\nNAME = 'tax'\n\ndef tax(n):\n    return n * RATE\n"
    conftest = "import pytest, app\nEXPECTED = app.tax(3)\n\n@pytest.fixture\ndef six():\n    return EXPECTED\n"
    tests = (
        "import app\ndef test_tax(six):\n    assert app.tax(3) == six\ndef test_name():\n    assert app.NAME == 'tax'\n"
    )
    result = mutate(project, app, tests, **{"conftest.py": conftest})
    assert verdict(result, "2", "3")["status"] == "survived"
    assert disagreements(project, result) == []


SLOW_FIXTURE = """
    import os, time, pytest, app

    @pytest.fixture(scope="session")
    def stock():
        time.sleep(0.02)
        return {"first": app.opening(), "made_in": os.getppid()}
"""
STOCK = "def opening():\n    return 10\n\ndef take(stock):\n    stock['first'] -= 1\n    return stock['first']\n"


def test_a_shared_session_fixture_is_made_anew_for_a_mutant_that_it_runs(project):
    tests = "import app\ndef test_take(stock):\n    assert app.take(stock) == 9\n"
    result = mutate(project, STOCK, tests, **{"conftest.py": SLOW_FIXTURE})
    assert {mutant["status"] for mutant in result.mutants} == {"killed"}


@on_linux
def test_a_slow_session_fixture_is_set_up_once_and_each_mutant_finds_it_untouched(project):
    # Where the fixture is made in the trial itself, every mutant would survive the first test.
    tests = """
        import os, app

        def test_take(stock):
            assert app.take(stock) == 9 or stock["made_in"] == os.getppid()

        def test_what_is_left(stock):
            assert stock["first"] <= 11
    """
    result = mutate(project, STOCK, tests, "app.py::take", **{"conftest.py": SLOW_FIXTURE})
    assert verdict(result, "-=", "+=")["killed_by"] == "test_app.py::test_take"


def test_a_file_that_a_session_fixture_holds_open_is_whole_for_each_mutant(project):
    tests = """
        import tempfile, time, pytest, app

        @pytest.fixture(scope="session")
        def file():
            time.sleep(0.02)
            with tempfile.TemporaryFile() as file:
                file.write(b"text")
                file.seek(0)
                yield file

        def test_read(file):
            app.f()
            assert file.read() == b"text"
    """
    result = mutate(project, "def f():\n    return 1 + 2\n", tests)
    assert {mutant["status"] for mutant in result.mutants} == {"survived"}
    assert sys.platform != "linux" or "a file or socket is open" in result.report["mutation"]["notes"][0]


def test_a_time_noted_before_the_fork_earns_no_kill_as_it_grows_old(project):
    tests = """
        import time, app
        COLLECTED = time.monotonic()

        def test_is_prompt():
            assert app.first() == 1 and app.last() > 0
            assert time.monotonic() - COLLECTED < 2.5

        def test_waits():
            time.sleep(app.pause() * 3)
    """
    app = "def first():\n    return 1\n\ndef pause():\n    return 0\n\ndef last():\n    return 5\n"
    assert verdict(mutate(project, app, tests), "5", "6")["status"] not in CAUGHT


@on_linux
def test_an_event_loop_that_nothing_can_wake_is_stopped_without_waiting_out_the_limit(project):
    tests = """
        import asyncio, app

        def test_ring():
            async def listen():
                bell = asyncio.Event()
                app.ring(bell)
                await bell.wait()

            asyncio.run(listen())
    """
    mutant = verdict(mutate(project, "def ring(bell):\n    bell.set()\n    return bell\n", tests), "bell.set()", "pass")
    assert (mutant["status"], mutant["reason"][:18]) == ("timeout", "Every thread waits")


@on_linux
def test_a_mutant_that_kills_its_parent_does_not_hang_the_run(project):
    app = "def stop(really, how):\n    if really:\n        how()\n    return 1\n"
    tests = """
        import os, pathlib, signal, app

        def kill_a_fork_server():
            own, parent = (pathlib.Path(f"/proc/{pid}/cmdline").read_bytes() for pid in (os.getpid(), os.getppid()))
            if own == parent:
                os.kill(os.getppid(), signal.SIGKILL)

        def test_stop():
            assert app.stop(False, kill_a_fork_server) == 1
    """
    result = mutate(project, app, tests)
    assert verdict(result, "really", "True")["status"] == "survived"
    assert verdict(result, "1", "2")["status"] == "killed"


def test_a_database_driver_that_is_not_installed_does_not_keep_mutants_in_single_file(project):
    app = "try:\n    import cx_Oracle\nexcept ImportError:\n    pass\n\ndef f():\n    return 1\n"
    project.write({"app.py": app, "test_app.py": "import app\ndef test_f():\n    assert app.f() == 1\n"})
    assert project.run("--assertiva-mutate=app.py", "--assertiva-workers=2").report["mutation"]["workers"] == 2


def test_a_character_class_means_what_its_own_pattern_says(project):
    app = """
        import re

        def is_word(text):
            return bool(re.fullmatch("[a-z\\u0100-\\u2000]+", text, flags=re.IGNORECASE))
    """
    tests = "import app\ndef test_word():\n    assert app.is_word('Word') and not app.is_word('1')\n"
    assert verdict(mutate(project, app, tests), "flags=re.IGNORECASE", "")["status"] == "killed"


def test_a_condition_that_no_test_finds_true_can_leave_something_for_a_later_test(project):
    app = "def is_over(seen, user):\n    if seen[user] > 5:\n        return True\n    return False\n"
    tests = """
        import collections, app
        seen = collections.defaultdict(int)

        def test_is_not_over():
            assert not app.is_over(seen, "guest")

        def test_who_was_seen():
            assert list(seen) == ["guest"]
    """
    assert verdict(mutate(project, app, tests), "seen[user] > 5", "False")["status"] == "killed"


def test_logging_that_is_configured_under_conftest_is_configured_for_each_mutant(project):
    app = """
        import logging
        logging.basicConfig(level=logging.ERROR)
        LOW = 10

        def check(stock):
            if stock < LOW:
                logging.getLogger("app").warning("low")
    """
    tests = "import app\ndef test_is_quiet(caplog):\n    app.check(10)\n    assert not caplog.records\n"
    assert verdict(mutate(project, app, tests, **{"conftest.py": "import app"}), "10", "11")["status"] == "survived"


@pytest.mark.parametrize("memory", ["SHARED", "mmap.mmap(-1, 1)"], ids=["at import", "in a fixture"])
def test_what_a_mutant_leaves_in_shared_memory_does_not_reach_the_next(project, memory):
    app = "def borrow(memory):\n    memory[0] += 1\n    memory[0] -= 1\n    return 10\n"
    tests = f"""
        import mmap, time, pytest, app
        SHARED = {"mmap.mmap(-1, 1)" if memory == "SHARED" else None}

        @pytest.fixture(scope="session")
        def memory():
            time.sleep(0.02)
            return {memory}

        def test_borrow(memory):
            app.borrow(memory)
            assert memory[0] == 0
    """
    assert verdict(mutate(project, app, tests), "10", "11")["status"] == "survived"


def test_code_that_looks_at_what_is_imported_finds_nothing_imported_ahead(project):
    app = "import sys\n\ndef is_quick(wanted):\n    return wanted and 'wave' in sys.modules\n"
    tests = "import app\ndef test_plain():\n    assert not app.is_quick(False)\ndef test_later():\n    import wave\n"
    assert verdict(mutate(project, app, tests), "and", "or")["status"] == "survived"


@on_linux
def test_a_wait_that_an_alarm_will_end_is_no_deadlock(project):
    tests = """
        import signal, threading, app

        def test_alarm():
            rung = threading.Event()
            signal.signal(signal.SIGALRM, lambda *_: rung.set())
            signal.setitimer(signal.ITIMER_REAL, app.DELAY)
            rung.wait()
    """
    assert verdict(mutate(project, "DELAY = 0.01\n", tests), "0.01", "1.01")["status"] == "survived"
