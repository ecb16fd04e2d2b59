"""unittest and Django: the outcomes are those of the project's own command, with the evidence that pytest gives."""

import contextlib
import re
import subprocess

import pytest
from audit_support import DJANGO, NO_SETTINGS, Audited, bare_environment, contents

CART = '''
    def total(prices):
        """
        >>> total([1, 2])
        3
        """
        return sum(prices)

    def is_free(prices):
        return total(prices) >= 100
'''
AWKWARD = {
    "cart.py": CART,
    "tests/__init__.py": "",
    "tests/conftest.py": "raise SystemExit('unittest does not read this file')\n",
    "tox.ini": "[testenv]\ncommands = coverage run -m unittest discover -s tests -t {toxinidir} {posargs}\n",
    "tests/test_broken.py": "import absent_library\n",
    "tests/test_elsewhere.py": "import unittest\nraise unittest.SkipTest('not here')\n",
    "tests/test_kinds.py": """
        import asyncio, doctest, sys, unittest, warnings
        import cart

        LOG = []

        def setUpModule():
            LOG.append("module")

        def load_tests(loader, tests, pattern):
            tests.addTests(doctest.DocTestSuite(cart))
            tests.addTest(Kinds("test_passes"))
            return tests

        def test_a_plain_function_is_not_run():
            assert False

        class Kinds(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                LOG.append("class")
                cls.addClassCleanup(LOG.append, "cleaned")

            def test_passes(self):
                self.assertEqual(cart.total([1, 2]), 3)

            def test_fails(self):
                self.assertEqual(cart.total([1, 2]), 4)

            def test_exits(self):
                sys.exit(0)

            def test_never_checks(self):
                for price in []:
                    self.assertEqual(cart.total([price]), price)

            def test_subtests(self):
                for n in range(3):
                    with self.subTest(n=n):
                        self.assertNotEqual(n, 1)

            def test_skips_one_subtest(self):
                with self.subTest():
                    self.skipTest("this one")
                self.assertTrue(LOG)

            @unittest.skip("later")
            def test_skipped(self): ...

            @unittest.expectedFailure
            def test_known_bug(self):
                self.assertEqual(1, 2)

            @unittest.expectedFailure
            def test_surprise(self): ...

            def test_sees_nothing_that_was_lent(self):
                self.assertNotIn("pytest", sys.modules)
                self.assertRaises(ImportError, __import__, "pygments")

            def test_runs_a_suite(self):
                result = unittest.TestSuite([unittest.FunctionTestCase(lambda: 1 / 0)])(unittest.TestResult())
                self.assertEqual(len(result.errors), 1)

        class Later(unittest.IsolatedAsyncioTestCase):
            async def test_order_of_fixtures(self):
                await asyncio.sleep(0)
                self.assertEqual(LOG, ["module", "class", "cleaned"])

        class NoStart(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                raise OSError("no server")

            def test_one(self): ...
    """,
}


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare")
    bare_environment(folder, DJANGO)
    return folder / "bin" / "python"


@pytest.fixture(scope="module")
def awkward(make_project, bare):
    project = make_project(NO_SETTINGS | AWKWARD)
    return project, Audited(project, "--execute", "--python", bare)


def test_outcomes_under_unittest(awkward):
    _, audited = awkward
    ran = {test.removeprefix("tests/test_kinds.py::"): outcome for test, outcome in audited.outcomes.items()}
    assert {test: outcome for test, outcome in ran.items() if outcome != "not-run"} == {
        "tests/test_broken.py": "error",
        "tests/test_elsewhere.py": "skipped",
        "cart.py::cart.total": "passed",
        "Kinds::test_passes": "passed",
        "Kinds::test_passes[2]": "passed",
        "Kinds::test_fails": "failed",
        "Kinds::test_exits": "failed",
        "Kinds::test_never_checks": "passed",
        "Kinds::test_subtests": "failed",
        "Kinds::test_skips_one_subtest": "passed",
        "Kinds::test_skipped": "skipped",
        "Kinds::test_known_bug": "xfailed",
        "Kinds::test_surprise": "failed",
        "Kinds::test_sees_nothing_that_was_lent": "passed",
        "Kinds::test_runs_a_suite": "passed",
        "Later::test_order_of_fixtures": "passed",
        "NoStart::test_one": "error",
    }
    assert (audited.status, audited.report["status"]) == (0, "FAIL")


def test_unittest_itself_finds_the_same_tests_red(awkward, bare):
    project, audited = awkward
    command = audited.report["components"][0]["command"]
    assert command == "python -m unittest discover -s tests -t ."
    said = subprocess.run([bare, "-B", *command.split()[1:]], cwd=project.root, capture_output=True, text=True).stderr
    red = set(re.findall(r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (?:tests\.)?(\w+)", said, re.MULTILINE))
    ours = {re.search(r"test_\w+(?=(\.py)?$)", t)[0] for t, o in audited.outcomes.items() if o in ("failed", "error")}
    assert ours - {"test_one"} == red - {"setUpClass"}


def test_evidence_under_unittest(awkward):
    _, audited = awkward
    [attempt] = audited.test("Kinds::test_passes")["attempts"]
    assert [(check["kind"], check["line"]) for check in attempt["assertions"]] == [("unittest", 24)]
    assert "cart.py" in attempt["reach"]
    assert audited.rules("test_never_checks") == {"assertion-never-ran"}
    subtests = audited.test("test_subtests")["attempts"][0]["subtests"]
    assert [(part["name"], part["outcome"]) for part in subtests][1:] == [("(n=1)", "failed"), ("(n=2)", "passed")]


def test_a_failure_shows_the_projects_frames_only(awkward):
    _, audited = awkward
    failure = audited.test("test_fails")["attempts"][0]["failure"]
    assert re.findall(r"^(\S+\.py):\d+", failure, re.MULTILINE) == ["tests/test_kinds.py"]
    assert "3 != 4" in failure


def test_a_suite_with_its_own_way_to_run_is_blocked_rather_than_run_differently(project, bare):
    tests = """
        import unittest
        class Served(unittest.TestSuite):
            def run(self, result):
                return super().run(result)
        def load_tests(loader, tests, pattern):
            return Served([unittest.FunctionTestCase(print)])
    """
    audited = Audited(project.write(NO_SETTINGS | {"test_served.py": tests}), "--execute", "--python", bare)
    assert audited.report["status"] == "BLOCKED"
    assert "Served runs its tests in a way of its own" in audited.report["next_step"]["text"]


SITE = {
    "cart.py": CART,
    "manage.py": """
        import os, sys
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
        from django.core.management import execute_from_command_line
        execute_from_command_line(sys.argv)
    """,
    "settings.py": """
        import sys
        SECRET_KEY = "x"
        IS_TESTING = "test" in sys.argv
        INSTALLED_APPS = ["shop"]
        DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "live.sqlite3"}}
        TEST_RUNNER = "runner.Runner"
    """,
    "runner.py": """
        import os
        from django.test.runner import DiscoverRunner
        class Runner(DiscoverRunner):
            def run_suite(self, suite, **options):
                os.environ["OWN_RUNNER"] = "yes"
                return super().run_suite(suite, **options)
    """,
    "shop/__init__.py": "",
    "shop/models.py": """
        from django.db import models
        class Item(models.Model):
            price = models.IntegerField()
    """,
    "shop/tests.py": """
        import os
        from django.conf import settings
        from django.test import SimpleTestCase, TestCase, tag
        import cart
        from shop.models import Item

        class Alone(SimpleTestCase):
            @tag("slow")
            def test_surroundings(self):
                self.assertEqual((settings.IS_TESTING, os.environ["OWN_RUNNER"]), (True, "yes"))

        class Stored(TestCase):
            @classmethod
            def setUpTestData(cls):
                Item.objects.create(price=150)

            def test_a_dear_cart_is_free(self):
                Item.objects.create(price=1)
                self.assertIs(cart.is_free(Item.objects.values_list("price", flat=True)), True)

            def test_b_rows_are_rolled_back(self):
                self.assertIs(cart.is_free([]), False)
                self.assertEqual(Item.objects.count(), 1)
    """,
}


@pytest.fixture(scope="module")
def site(make_project, bare):
    project = make_project(NO_SETTINGS | SITE)
    project.before = contents(project.root)
    return project, Audited(project, "--mutate", "cart.py::is_free", "--prove", "--workers=1", "--python", bare)


def test_django_runs_in_its_own_order_with_its_own_runner_and_database(site):
    project, audited = site
    assert audited.outcomes == {
        "shop/tests.py::Stored::test_a_dear_cart_is_free": "passed",
        "shop/tests.py::Stored::test_b_rows_are_rolled_back": "passed",
        "shop/tests.py::Alone::test_surroundings": "passed",
    }
    assert list(audited.outcomes)[-1].endswith("test_surroundings")
    assert audited.test("test_surroundings")["markers"] == ["slow"]
    assert (audited.status, contents(project.root)) == (0, project.before)


def test_mutants_under_django_get_the_verdict_that_the_boundary_calls_for(site):
    _, audited = site
    mutants = audited.report["mutation"]["mutants"]
    for mutant in mutants:
        lines = audited.report["sources"]["cart.py"].splitlines()
        line = lines[mutant["line"] - 1]
        lines[mutant["line"] - 1] = (
            line[: mutant["column"] - 1] + mutant["replacement"] + line[mutant["end_column"] - 1 :]
        )
        exec("\n".join(lines), space := {})
        survives = False
        with contextlib.suppress(TypeError):
            survives = space["is_free"]([151]) is True and space["is_free"]([]) is False
        assert mutant["status"] == ("survived" if survives else "killed"), mutant
    assert {mutant["status"] for mutant in mutants} == {"survived", "killed"}


def test_proof_under_django(site):
    _, audited = site
    assert audited.test("test_a_dear_cart_is_free")["proof"]["verdict"] == "proven"


def test_a_site_that_cannot_start_is_blocked_with_djangos_words(project, bare):
    project.write(NO_SETTINGS | SITE | {"settings.py": "INSTALLED_APPS = ['absent_app']\n"})
    audited = Audited(project, "--execute", "--python", bare)
    assert (audited.status, audited.report["status"]) == (4, "BLOCKED")
    assert "No module named 'absent_app'" in audited.report["incomplete"][0]
