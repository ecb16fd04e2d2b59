"""The inventory of Python tests from their code alone."""

import ast
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_assertiva.checks.static import survey
from pytest_assertiva.settings import Settings
from pytest_assertiva.source import python_names
from pytest_assertiva.source.python_facts import read_facts
from pytest_assertiva.workspace.copies import project_files

CHECK = "def {}():\n    assert f() == 1\n"


@pytest.fixture
def read(project, monkeypatch):
    monkeypatch.setenv("ASSERTIVA_HOME", str(project.home))
    return lambda files: survey(project.write(files).root, project_files(project.root), Settings())


def ids(found):
    return sorted(test.id for test in found.tests)


@pytest.mark.parametrize(
    "settings_file",
    [
        {"pytest.ini": b"\xef\xbb\xbf[pytest]\r\npython_files =\r\n  spec_*.py\r\npython_functions = it_ should_\r\n"},
        {"pyproject.toml": '[tool.pytest.ini_options]\npython_files = "spec_*.py"\npython_functions = ["it_*"]'},
        {"pyproject.toml": '[tool.pytest]\npython_files = ["spec_*.py"]\npython_functions = ["it_"]'},
        {"pyproject.toml": "", "setup.cfg": "[tool:pytest]\npython_files: spec_*.py\npython_functions: it_"},
    ],
)
def test_names_follow_the_projects_settings(read, settings_file):
    found = read(settings_file | {"pkg/spec_a.py": CHECK.format("it_works") + CHECK.format("test_not")})
    assert ids(found) == ["pkg/spec_a.py::it_works"]


def test_classes_are_collected_as_the_runners_do(read, project):
    files = {
        "tests/__init__.py": "",
        "tests/base.py": "class Shared:\n    def test_shared(self): assert self.n\ndef test_helper(): ...",
        "tests/test_a.py": """
            import unittest
            from tests.base import Shared
            class Own(unittest.TestCase):
                def testCamel(self): ...
            class Heir(Shared, Own): ...
            class TestOuter:
                class TestInner:
                    def test_deep(self): ...
            class TestOff:
                __test__ = False
                def test_off(self): ...
        """,
    }
    found = read(files)
    collected = [line for line in project.run("--collect-only", "-q").output.splitlines() if "::" in line]
    assert ids(found) == sorted(collected)
    assert len(collected) == 4


def test_a_django_tests_module_is_read(read):
    found = read(
        {"app/tests.py": "from django.test import TestCase\nclass Views(TestCase):\n    def test_it(self): ..."}
    )
    assert ids(found) == ["app/tests.py::Views::test_it"]


def test_what_cannot_be_read_is_named(read):
    files = {"test_broken.py": "def test_a(:", "test_deep.py": "x = " + "1+" * 50_000 + "1", "a_test.go": "package a"}
    found = read(files | {"test_latin.py": "# coding: latin-1\ndef test_ação(): ...".encode("latin-1")})
    assert ids(found) == ["test_latin.py::test_ação"]
    assert (sorted(found.unread), found.unknown) == (["test_broken.py", "test_deep.py"], {"Go": ["a_test.go"]})


def test_the_quick_walk_visits_what_ast_does():
    for path in [*Path(python_names.__file__).parent.glob("python_*.py"), *Path(__file__).parent.glob("samples/*.py")]:
        tree = ast.parse(path.read_bytes())
        trivial = (ast.expr_context, ast.operator, ast.cmpop, ast.unaryop, ast.boolop)
        assert python_names.walk(tree) == [node for node in ast.walk(tree) if not isinstance(node, trivial)]


ATOMS = st.sampled_from(["a", "a.b", "None", "0", "''", "[]", "f()", "self.x", "Mock()", "pytest.raises(E)", "len()"])
SHAPES = ["({} == {})", "({} or {})", "({} is not {})", "all({} for a in {})", "f(*{}, **{})", "({}, {})", "({})[{}]"]
SHAPES += [
    "self.assertTrue({}, {})",
    "(lambda: {} >= {})",
    "({} if {} else True)",
    "pytest.raises({}, {})",
    "all(map({}, {}))",
]
EXPRESSIONS = st.recursive(
    ATOMS, lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner), max_leaves=5
)
LINES = [
    "assert {}",
    "{}",
    "a = {}",
    "return {}",
    "with {}: a",
    "for a in {}: assert a",
    "if {}: raise",
    "a.called = {}",
]


@settings(max_examples=150)
@given(st.lists(st.builds(str.format, st.sampled_from(LINES), EXPRESSIONS), min_size=1, max_size=4))
def test_any_valid_code_gives_facts_with_each_assertion(lines):
    [function] = read_facts("def test_it(self):\n" + "".join(f"    {line}\n" for line in lines)).functions
    asserting = {number for number, line in enumerate(lines, 2) if "assert " in line}
    assert asserting <= {check.line for check in function.checks}
