"""A selection makes no tests of functions that it does not need. That must never lose a test or an error."""

import json

import pytest

SINCE = "--assertiva-changed-since=HEAD"
FILES = {
    ".gitignore": "__pycache__/\n",
    "money.py": """
        RATES = []

        def total(n):
            return n + sum(rate(n) for rate in RATES)

        def pairs():
            return [(1, 1)]

        def neg(n):
            return -n
    """,
    "tests/test_total.py": "from money import total\ndef test_total(): assert total(0) == 0\n",
    "tests/test_rates.py": """
        import unittest
        import pytest
        import money

        money.RATES.append(lambda n: n)

        @pytest.mark.parametrize(("a", "b"), money.pairs())
        def test_pair(a, b): assert a == b

        class TestPlain:
            @pytest.mark.parametrize("n", [1, 2])
            def test_neg(self, n): assert money.neg(n) < 0

        class Old(unittest.TestCase):
            def test_neg(self): self.assertEqual(money.neg(1), -1)
    """,
    "tests/test_backend.py": """
        import os
        import pytest

        @pytest.mark.parametrize("name", [os.environ.get("SHOP_BACKEND", "memory")])
        def test_backend(name): assert name
    """,
    "tests/test_lazy.py": """
        import pytest

        MADE = []

        @pytest.mark.parametrize("n", [1], ids=MADE.append)
        def test_lazy(n): assert n
    """,
}


@pytest.fixture(scope="module")
def original(make_project):
    project = make_project(FILES).commit()
    assert project.run("--assertiva").status == 0
    return project


@pytest.fixture
def shop(original, project):
    return project.restore(original)


def edit(project, old, new):
    file = project.root / "money.py"
    file.write_text(file.read_text().replace(old, new))


def test_unmade_tests_are_accounted_for_and_their_file_is_still_imported(original, shop):
    # The test fails only if the other file has registered its rate.
    edit(shop, "rate(n)", "rate(n + 1)")
    recorded = json.loads((original.root / ".assertiva" / "audit.json").read_bytes())
    everything = {test["id"] for test in recorded["tests"]}
    for _ in range(2):
        result = shop.run(SINCE)
        assert result.outcomes == {"tests/test_total.py::test_total": "failed"}
        # Those two are the test that reads the environment, and the one whose id is computed.
        assert "collected 3 items / 2 deselected" in result.output
        assert sorted(test["id"] for test in result.report["selection"]["tests"]) == sorted(everything)
        assert result.report["findings"] == []


def test_an_error_in_making_tests_is_not_hidden(shop):
    edit(shop, "[(1, 1)]", "[(1, 1, 1)]")
    assert shop.run(SINCE).outcomes["tests/test_rates.py"] == "error"


def test_a_case_that_the_environment_adds_is_run(shop):
    edit(shop, "-n", "0 - n")
    assert "tests/test_backend.py::test_backend[disk]" in shop.run(SINCE, env={"SHOP_BACKEND": "disk"}).outcomes


def test_a_plugin_that_shapes_the_list_of_tests_sees_them_all(shop, tmp_path):
    (tmp_path / "counter.py").write_text("def pytest_collection_modifyitems(items): print('Saw', len(items))\n")
    edit(shop, "-n", "0 - n")
    assert "Saw 7" in shop.run(SINCE, plugins=["counter"], env={"PYTHONPATH": str(tmp_path)}).output
