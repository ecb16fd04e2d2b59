import json
from pathlib import Path

import pytest

CODE = """
import os


class Tab:
    def __init__(self):
        self.items = []

    def add(self, cents):
        self.items.append(cents)

    def total(self):
        return sum(self.items) - (50 if len(self.items) > 2 else 0)


def larger(a: int, b: int) -> int:
    return a if a > b else b


def untested(text: str) -> int:
    return len(text) + 1


def forget(name):
    if name == "everything":
        os.remove(VICTIM)
"""
TESTS = """
from bar import Tab, forget, larger


def test_tab():
    tab = Tab()
    tab.add(300)
    assert tab.total() == 300


def test_larger():
    assert (larger(1, 2), larger(2, 1)) == (2, 2)


def test_forget():
    assert forget("nothing") is None
"""


@pytest.fixture(scope="module")
def drafted(make_project, tmp_path_factory):
    victim = tmp_path_factory.mktemp("outside") / "victim"
    victim.write_text("kept")
    project = make_project({"bar.py": CODE.replace("VICTIM", repr(str(victim))), "tests/test_bar.py": TESTS})
    done = project.assertiva("improve", "--draft", "--json")
    assert done.returncode == 0, done.stderr
    return project, json.loads(done.stdout), victim


def results(report, function):
    mutants = {mutant["id"]: mutant for mutant in report["mutation"]["mutants"]}
    return {draft["result"] for draft in report["drafts"] if mutants[draft["mutant"]]["function"] == function}


@pytest.mark.parametrize(
    ("function", "result"),
    [("Tab.total", "killed"), ("untested", "killed"), ("larger", "possibly-equivalent"), ("forget", "outside-effects")],
)
def test_what_the_search_makes_of_each_function(drafted, function, result):
    assert results(drafted[1], function) == {result}


def test_nothing_outside_the_workspace_is_touched(drafted):
    project, _, victim = drafted
    assert victim.read_text() == "kept"
    assert [path.name for path in (project.root / "tests").iterdir()] == ["test_bar.py"]


def test_drafts_are_marked_and_use_the_smallest_input(drafted):
    text = Path(drafted[1]["workspace"], "tests/test_bar_drafts.py").read_text()
    assert text.count("\ndef test_") == text.count("# assertiva: characterization\n") > 1
    assert "    tab = Tab()\n    tab.add(0)\n    tab.add(0)\n    tab.add(0)\n    assert tab.total() == -50\n" in text
    assert 'assert untested("") == 1' in text
