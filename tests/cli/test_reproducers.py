"""The command that is printed for a failure runs that test, in the way that the project needs."""

import pytest
from assertiva_shims.python_django import Django
from assertiva_shims.python_pytest import Pytest
from assertiva_shims.python_unittest import Unittest

NAME = "tests.test_cart.Cart.test_total"
TOX = "[testenv]\nsetenv = DJANGO_SETTINGS_MODULE = tests.settings\ncommands = django-admin test {posargs:tests} -v2"


@pytest.mark.parametrize(
    ("runner", "files", "arguments", "line"),
    [
        (Pytest, {}, "-q tests/test_cart.py --ignore tests -k cart", "-q --ignore tests -k cart"),
        (Unittest, {}, "tests.test_cart.Cart", f"python -m unittest {NAME}"),
        (Unittest, {"runtests.py": "import unittest"}, "", f"python -m unittest {NAME}"),
        (Unittest, {"runtests.py": "import django"}, "tests.test_cart -v2", f"python runtests.py {NAME} -v2"),
        (Django, {"manage.py": ""}, "tests --keepdb", f"python manage.py test {NAME} --keepdb"),
        (Django, {"tox.ini": TOX}, "", f"DJANGO_SETTINGS_MODULE=tests.settings python -m django test {NAME} -v2"),
    ],
)
def test_the_line(project, runner, files, arguments, line):
    root = project.write({"tests/test_cart.py": "", **files}).root
    test = "tests/test_cart.py::Cart::test_total"
    start = f"pytest {test} " if runner is Pytest else ""
    assert runner().reproducer(root, [test], arguments.split()) == start + line
