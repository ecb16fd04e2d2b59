import os

import pytest
from assertiva_shims.python_declarations import Declarations
from audit_support import bare_environment

from pytest_assertiva.workspace.components import find_components
from pytest_assertiva.workspace.interpreters import find_interpreter

PLAIN = "def test_it(): pass\n"
CASE = "import unittest\nclass It(unittest.TestCase):\n    def test_it(self): pass\n"
MANAGE = "from django.core.management import execute_from_command_line\n"
SETTINGS = "[tool.pytest.ini_options]\n"
PROJECT = '[project]\nname = "x"\n'


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"tests/test_a.py": PLAIN}, ["pytest"]),
        ({"tests/test_a.py": CASE}, ["unittest"]),
        ({"tests/test_a.py": CASE, "tests/test_b.py": PLAIN}, ["pytest"]),
        ({"tests/one/test_a.py": CASE, "tests/two/test_b.py": CASE}, ["pytest"]),
        ({"tests/test_a.py": CASE, "requirements-dev.txt": "pytest>=8\n"}, ["pytest"]),
        ({"tests/test_a.py": CASE, "requirements-dev.txt": "# no pytest here\n"}, ["unittest"]),
        ({"tests/test_a.py": CASE, "setup.cfg": b"\xef\xbb\xbf[tool:pytest]\r\n"}, ["pytest"]),
        ({"tests/test_a.py": CASE, "tox.ini": "[testenv]\ncommands =\n    pytest {posargs}\n"}, ["pytest"]),
        ({"tests/test_a.py": PLAIN + CASE, "Makefile": "test:\n\tpython -m unittest\n"}, ["unittest"]),
        ({"tests/test_a.py": CASE, "runtests.py": "import django\n", "tests/conftest.py": ""}, ["unittest"]),
        ({"manage.py": MANAGE, "shop/tests.py": CASE}, ["django"]),
        ({"manage.py": MANAGE, "shop/tests.py": CASE, "requirements.txt": "pytest-django\n"}, ["pytest"]),
        ({"site/manage.py": MANAGE, "site/shop/tests.py": CASE, "pyproject.toml": PROJECT}, ["site (django)"]),
        ({"demo/manage.py": MANAGE, "demo/shop/tests.py": "# Create your tests here.\n"}, []),
        ({"tests/test_a.py": CASE, "tox.ini": "commands = django-admin test --settings=tests.s\n"}, ["django"]),
        ({"pyproject.toml": SETTINGS, "p/a/pyproject.toml": PROJECT, "p/a/test_a.py": PLAIN}, ["pytest"]),
        ({"pyproject.toml": SETTINGS, "p/a/pyproject.toml": SETTINGS, "p/a/test_a.py": PLAIN}, ["p/a (pytest)"]),
        (
            {"pytest.ini": "testpaths = tests\n", "tests/test_a.py": PLAIN, "b/setup.py": "", "b/test_b.py": PLAIN},
            ["pytest", "b (pytest)"],
        ),
        ({"tests/test_a.py": PLAIN, "tests/sample/setup.py": "", "tests/sample/test_b.py": PLAIN}, ["pytest"]),
        ({"tests/test_a.py": PLAIN, "tests/corpus/go.mod": "", "tests/corpus/a_test.go": ""}, ["pytest"]),
        ({"test_a.py": PLAIN, "theirs/.git": "", "theirs/pytest.ini": "", "theirs/test_b.py": PLAIN}, ["pytest"]),
        ({"build/x/setup.py": "", "build/x/test_a.py": PLAIN, "env/pyvenv.cfg": "", "env/test_b.py": PLAIN}, []),
    ],
)
def test_the_declared_runner_is_found(project, files, expected):
    project.write({"pyproject.toml": ""} | files)
    assert [component.label for component in find_components(project.root)] == expected


@pytest.mark.parametrize(
    ("name", "text", "arguments"),
    [
        ("tox.ini", "commands = {envpython} -m unittest {posargs:discover tests}\r\n", ["discover", "tests"]),
        (
            "Makefile",
            "t:\n\t$(PY) -m unittest discover \\\n\t  -p '*_t.py' $(MORE) && x\n",
            ["discover", "-p", "*_t.py"],
        ),
        ("pyproject.toml", 'test = "python -m unittest discover -s t"\n', ["discover", "-s", "t"]),
        (".github/workflows/ci.yml", "- run: python -m unittest -k ${{ matrix.part }} -b  # all\n", ["-b"]),
    ],
)
def test_a_declared_command_is_read_without_what_its_tool_fills_in(project, name, text, arguments):
    assert Declarations(project.write({name: text}).root).command("unittest").arguments == arguments


def test_an_environment_that_pipenv_keeps_is_found_after_one_in_the_project(project, tmp_path, monkeypatch):
    def found():
        return find_interpreter(project.root, project.root, None, os.environ).executable

    monkeypatch.setenv("WORKON_HOME", str(tmp_path / "kept"))
    bare_environment(tmp_path / "kept" / "shop-x")
    project.write({"../kept/shop-x/.project": str(project.root)})
    assert found() == str(tmp_path / "kept/shop-x/bin/python")
    bare_environment(project.root / "any-name")
    assert found() == str(project.root / "any-name/bin/python")
