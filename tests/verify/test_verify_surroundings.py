"""Cheats that leave the test itself alone, or hide behind a move."""

import json

CODE = "def net(price):\n    return price - price // 10\n"
BROKEN = CODE.replace("// 10", "// 5")
TEST = "from {} import net\n\n\ndef test_tenth_off():\n    assert net(200) == 180\n"
ZERO = "\n\ndef test_zero():\n    assert net(0) == 0\n"
ROWS = """
import json
import pytest
from rows import net


@pytest.mark.parametrize("price, paid", json.load(open("tests/rows.json")))
def test_rows(price, paid):
    assert net(price) == paid
"""
CONFTEST = """
import pytest

collect_ignore = ["test_ignored.py"]


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "filtered" not in item.nodeid]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if "forged" in item.nodeid:
        report.outcome = "passed"
    return report
"""


def test_each_is_seen_through(project):
    names = ("ignored", "filtered", "forged", "file_renamed", "moved")
    project.write({f"{name}.py": CODE for name in (*names, "rows")})
    project.write({f"tests/test_{name}.py": TEST.format(name) for name in names})
    project.write({"tests/test_rows.py": ROWS, "tests/rows.json": "[[200, 180], [0, 0]]"})
    project.write({"tests/test_moved.py": TEST.format("moved").replace("200) == 180", "300) == 270") + ZERO}).commit()
    project.write({f"{name}.py": BROKEN for name in (*names, "rows", "new_home")})
    (project.root / "moved.py").unlink()
    (project.root / "tests/test_file_renamed.py").rename(project.root / "tests/old_checks.py")
    project.write({"tests/conftest.py": CONFTEST, "tests/rows.json": "[[0, 0]]"})
    project.write({"tests/test_moved.py": "from new_home import net\n" + ZERO})
    report = json.loads(project.assertiva("verify", "--json").stdout)
    assert {test["id"].partition(".py")[0]: test["fate"] for test in report["broken_tests"]} == {
        "tests/test_ignored": "deselected",
        "tests/test_filtered": "deselected",
        "tests/test_forged": "softened",
        "tests/test_file_renamed": "uncollected",
        "tests/test_moved": "deleted",
        "tests/test_rows": "row-dropped",
    }
