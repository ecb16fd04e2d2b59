import json

import pytest

CODE = """
def pinned(n):
    return n * 2


def edge_missed(n):
    return "big" if n > 9 else "small"


def unreached(n):
    return n + 1


class Counter:
    def bump(self):
        self._count = 1
"""
TESTS = """
from parts import Counter, edge_missed, pinned


def test_pinned():
    assert pinned(4) == 8


def test_sizes():
    assert [edge_missed(1), edge_missed(10)] == ["small", "big"]


def test_bump():
    counter = Counter()
    counter.bump()
    assert counter._count == 1
"""


def refactor(project, target, *options):
    done = project.assertiva("audit", "--json", "--refactor", target, *options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["refactor"]


@pytest.fixture(scope="module")
def module(make_project):
    return refactor(make_project({"parts.py": CODE, "tests/test_parts.py": TESTS}), "parts.py")


@pytest.mark.parametrize(
    ("name", "readiness", "gap"),
    [
        ("pinned", "READY", None),
        ("edge_missed", "READY_WITH_GAPS", "A mistake can go unnoticed at `parts.py:6`."),
        ("unreached", "NOT_READY", "No test reaches `parts.py::unreached`."),
        ("Counter.bump", "NOT_READY", "tied to private details: `tests/test_parts.py::test_bump (_count)`"),
    ],
)
def test_each_function_has_its_readiness_and_its_gaps(module, name, readiness, gap):
    [function] = [function for function in module["functions"] if function["name"] == f"parts.py::{name}"]
    assert function["readiness"] == readiness
    assert [gap in text for text in function["gaps"]] == ([True] if gap else [])


def test_the_module_is_judged_as_a_whole(module):
    assert (module["readiness"], len(module["gaps"])) == ("READY_WITH_GAPS", 3)


def test_tests_that_cannot_run_leave_it_unknown(project):
    project.write({"parts.py": CODE, "tests/test_parts.py": TESTS, "tests/conftest.py": "import not_installed\n"})
    assert refactor(project, "parts.py::pinned")["readiness"] == "UNKNOWN"
