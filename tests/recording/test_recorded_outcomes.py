"""The report tells each test's result as pytest does, alone and beside other plugins."""

import re

import pytest

EVERY_OUTCOME = {
    "shop.py": """
        def price(count):
            if count > 9:
                return count
            return count * 2
    """,
    "test_kinds.py": """
        import pytest, shop

        @pytest.fixture
        def broken_setup():
            raise OSError("no database")

        @pytest.fixture
        def broken_teardown():
            yield
            raise OSError("cannot clean")

        def test_passed(): assert shop.price(1) == 2
        def test_failed(): assert shop.price(10) == 20
        def test_setup(broken_setup): pass
        def test_teardown(broken_teardown): pass
        def test_failed_twice(broken_teardown): assert shop.price(1) == 3
        @pytest.mark.skip(reason="not today")
        def test_marked_skip(): pass
        def test_skips_itself(): pytest.skip("no network")
        @pytest.mark.xfail(reason="known bug")
        def test_xfailed(): assert shop.price(1) == 3
        @pytest.mark.xfail(run=False)
        def test_xfail_not_run(): pass
        @pytest.mark.xfail
        def test_xpassed(): pass
        @pytest.mark.xfail(strict=True)
        def test_strict(): pass
        @pytest.mark.parametrize("count", [1, "a::b[\\udc80"])
        def test_cases(count): assert count
    """,
    "test_unimportable.py": "import missing_module",
    "test_skipped_file.py": "import pytest; pytest.importorskip('missing_module')",
}
EXPECTED = {
    "test_kinds.py::test_passed": "passed",
    "test_kinds.py::test_failed": "failed",
    "test_kinds.py::test_setup": "error",
    "test_kinds.py::test_teardown": "error",
    "test_kinds.py::test_failed_twice": "failed",
    "test_kinds.py::test_marked_skip": "skipped",
    "test_kinds.py::test_skips_itself": "skipped",
    "test_kinds.py::test_xfailed": "xfailed",
    "test_kinds.py::test_xfail_not_run": "xfailed",
    "test_kinds.py::test_xpassed": "xpassed",
    "test_kinds.py::test_strict": "failed",
    "test_kinds.py::test_cases[1]": "passed",
    "test_kinds.py::test_cases[a::b[\\udc80]": "passed",
    "test_unimportable.py": "error",
    "test_skipped_file.py": "skipped",
}
# pytest 9 has subtests built in.
SUBTESTS = ["pytest_subtests.plugin"] if pytest.version_tuple < (9,) else []
ALONE_AND_IN_WORKERS = pytest.mark.parametrize("workers", ["-n0", "-n2"])


def attempts_of(test):
    return [attempt["outcome"] for attempt in test["attempts"]]


@ALONE_AND_IN_WORKERS
def test_every_outcome(project, workers):
    result = project.write(EVERY_OUTCOME).run(
        "--assertiva", "--continue-on-collection-errors", workers, plugins=["xdist.plugin"]
    )
    assert result.status == 1
    assert result.outcomes == EXPECTED
    assert result.report["incomplete"] == []
    assert (result.test("test_failed")["path"], result.test("test_failed")["line"]) == ("test_kinds.py", 13)
    [failed], [passed] = result.test("test_failed")["attempts"], result.test("test_passed")["attempts"]
    assert "assert 10 == 20" in failed["failure"]
    assert (int(failed["reach"]["shop.py"], 16), int(passed["reach"]["shop.py"], 16)) == (0b1100, 0b10100)
    assert result.test("test_skips_itself")["attempts"][0]["failure"] == "no network"
    assert "assert 2 == 3" in result.test("test_failed_twice")["attempts"][0]["failure"]
    [shop] = result.report["coverage"]["files"]
    assert (shop["executed"], shop["branches_missed"]) == ([1, 2, 3, 4], 0)


def test_pytest_prints_the_same_results(project):
    project.write(EVERY_OUTCOME)
    plain, recorded = (project.run("--continue-on-collection-errors", "-q", *flag) for flag in ([], ["--assertiva"]))
    plain.output, recorded.output = (re.sub("0x[0-9a-f]+", "", run.output) for run in (plain, recorded))
    failures = plain.output.partition("= FAILURES =")[2].partition("\n=")[0]
    assert "assert 10 == 20" in failures
    assert failures in recorded.output
    assert plain.output.splitlines()[-1].partition(" in ")[0] == recorded.output.splitlines()[-1].partition(" in ")[0]
    errors = plain.output.partition("= ERRORS =")[2].partition("\n=")[0]
    assert errors in recorded.output


@ALONE_AND_IN_WORKERS
def test_a_retry_never_erases_the_first_failure(project, workers):
    project.write(
        {
            "test_retry.py": """
                import collections, pytest
                seen = collections.Counter()

                def fail_once(name):
                    seen[name] += 1
                    if seen[name] == 1:
                        raise OSError(f"first {name}")

                @pytest.fixture
                def shaky_setup(): fail_once("setup")

                @pytest.fixture
                def shaky_teardown():
                    yield
                    fail_once("teardown")

                def test_call(): fail_once("call")
                def test_setup(shaky_setup): pass
                def test_teardown(shaky_teardown): pass
                def test_hopeless(): raise OSError
                def test_steady(): pass
            """
        }
    )
    result = project.run("--assertiva", "--reruns=2", workers, plugins=["xdist.plugin", "pytest_rerunfailures"])
    for phase, first in (("call", "failed"), ("setup", "error"), ("teardown", "error")):
        test = result.test(f"test_{phase}")
        assert (attempts_of(test), test["outcome"], test["flaky"]) == ([first, "passed"], "passed", True)
        assert f"first {phase}" in test["attempts"][0]["failure"]
        assert [int(attempt["reach"]["test_retry.py"], 16) >> 7 & 1 for attempt in test["attempts"]] == [1, 0]
    assert attempts_of(result.test("test_hopeless")) == ["failed"] * 3
    assert (attempts_of(result.test("test_steady")), result.test("test_steady")["flaky"]) == (["passed"], False)


def test_a_test_that_runs_twice_fails_if_either_run_does(project):
    project.write(
        {
            "conftest.py": "def pytest_collection_modifyitems(items): items.extend(items[0].parent.collect())",
            "test_twice.py": "seen = []\ndef test_it():\n    seen.append(1)\n    assert len(seen) == 2",
        }
    )
    result = project.run("--assertiva")
    assert result.status == 1
    assert (attempts_of(result.test("test_it")), result.test("test_it")["outcome"]) == (["failed", "passed"], "failed")


@ALONE_AND_IN_WORKERS
def test_subtests(project, workers):
    project.write(
        {
            "test_parts.py": """
                import unittest

                def test_fixture(subtests):
                    for number in (1, 2):
                        with subtests.test(number=number):
                            assert number == 2

                class TestParts(unittest.TestCase):
                    def test_mixed(self):
                        for number in (1, 2):
                            with self.subTest(number=number):
                                self.assertEqual(number, 2)

                    def test_green(self):
                        with self.subTest("only"):
                            self.assertEqual(1 + 1, 2)
            """
        }
    )
    result = project.run("--assertiva", workers, plugins=["xdist.plugin", *SUBTESTS])
    assert [result.test(f"test_{name}")["outcome"] for name in ("fixture", "mixed", "green")] == [
        "failed",
        "failed",
        "passed",
    ]
    for name in ("test_fixture", "test_mixed"):
        [attempt] = result.test(name)["attempts"]
        [failed] = [subtest for subtest in attempt["subtests"] if subtest["outcome"] == "failed"]
        assert "number=" in failed["name"]
        assert "1" in failed["name"]
        assert attempt["failure"] == failed["failure"]


def test_asyncio_and_doctests(project):
    project.write(
        {
            "clock.py": '''
                import asyncio

                async def later(value):
                    await asyncio.sleep(0)
                    return await asyncio.to_thread(double, value)

                def double(value):
                    """
                    >>> double(2)
                    4
                    """
                    return value * 2
            ''',
            "guide.txt": ">>> import clock\n>>> clock.double(1)\n3\n",
            "test_clock.py": """
                import clock, pytest

                @pytest.fixture
                async def two():
                    yield await clock.later(1)

                async def test_later(two):
                    assert await clock.later(two) == 4
            """,
        }
    )
    options = ("--doctest-modules", "--doctest-glob=*.txt", "--asyncio-mode=auto")
    result = project.run("--assertiva", *options, plugins=["pytest_asyncio.plugin"])
    assert result.outcomes == {
        "clock.py::clock.double": "passed",
        "guide.txt::guide.txt": "failed",
        "test_clock.py::test_later": "passed",
    }
    assert result.test("clock.double")["attempts"][0]["reach"] == {"clock.py": f"{1 << 12:x}"}
    assert result.test("test_later")["attempts"][0]["reach"]["clock.py"] == f"{1 << 4 | 1 << 5 | 1 << 12:x}"


def test_django(project):
    project.write(
        {
            "site_settings.py": """
                SECRET_KEY = "test"
                INSTALLED_APPS = ["shelf"]
                DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
            """,
            "shelf/__init__.py": "",
            "shelf/models.py": """
                from django.db import models

                class Book(models.Model):
                    title = models.TextField()

                    def shout(self):
                        return self.title.upper()
            """,
            "shelf/test_books.py": """
                from django.test import TestCase
                from shelf.models import Book

                def test_function(db):
                    assert Book.objects.create(title="a").shout() == "A"

                class BookTests(TestCase):
                    def test_method(self):
                        self.assertEqual(Book.objects.count(), 0)
            """,
        }
    )
    result = project.run("--assertiva", "--ds=site_settings", plugins=["pytest_django.plugin"])
    assert list(result.outcomes.values()) == ["passed", "passed"], result.output
    coverage = result.report["coverage"]
    assert coverage["unmeasured"] == []
    assert {file["path"]: file["executed"] for file in coverage["files"]}["shelf/models.py"] == [1, 3, 4, 6, 7]


@pytest.mark.parametrize(
    ("mode", "asserts"),
    [("prepend", "rewrite"), ("append", "rewrite"), ("importlib", "rewrite"), ("importlib", "plain")],
)
def test_import_modes(project, mode, asserts):
    project.write(
        {
            "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["src"]',
            "src/shop/__init__.py": EVERY_OUTCOME["shop.py"],
            "tests/conftest.py": "import pytest\n@pytest.fixture\ndef count():\n    return 1",
            "tests/test_shop.py": "import shop\ndef test_price(count):\n    assert shop.price(count) == 2",
        }
    )
    [attempt] = project.run("--assertiva", f"--import-mode={mode}", f"--assert={asserts}").test("test_price")[
        "attempts"
    ]
    assert attempt["outcome"] == "passed"
    assert attempt["reach"] == {"src/shop/__init__.py": "14", "tests/conftest.py": "10", "tests/test_shop.py": "8"}
