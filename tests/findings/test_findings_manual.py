"""Runs the examples in docs/findings.md."""

import re
from pathlib import Path

import pytest

from pytest_assertiva.checks import flaws, never_ran, no_check, powerless, swallowing, uncollected, weak

MANUAL = (Path(__file__).parents[2] / "docs" / "findings.md").read_text(encoding="utf-8")
IMPORTS = """
import threading, time, unittest
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock
import pytest, shop
"""


def blocks(text):
    return dict(re.findall(r"```python\n# (\S+)\n(.*?)```", text, re.DOTALL))


RULES = {rule: blocks(text) for rule, text in re.findall(r"### `(.+?)`\n(.*?)(?=\n##)", MANUAL, re.DOTALL)}


@pytest.fixture(scope="module")
def findings(make_project):
    files = {
        "shop.py": blocks(MANUAL)["shop.py"],
        "conftest.py": "import pytest\nsnapshot = pytest.fixture(name='snapshot')(lambda: 10)\n",
        "test_waived.py": IMPORTS + blocks(MANUAL)["Waived"],
    }
    for number, examples in enumerate(RULES.values()):
        files |= {f"test_{number}_{kind}.py": IMPORTS + examples[kind] for kind in ("Flagged", "Sound")}
    result = make_project(files).run("--assertiva", "--strict-markers")
    assert (result.status, result.report["incomplete"]) == (0, []), result.output
    return lambda path: [finding for finding in result.report["findings"] if finding["path"] == path]


@pytest.mark.parametrize(("number", "rule"), list(enumerate(RULES)))
def test_the_flagged_example_is_flagged_and_the_sound_one_is_not(findings, number, rule):
    level = "weak" if MANUAL.index(f"### `{rule}`") > MANUAL.index("## Weak tests") else "false-green"
    assert [(found["rule"], found["level"]) for found in findings(f"test_{number}_Flagged.py")] == [(rule, level)]
    assert findings(f"test_{number}_Sound.py") == []


def test_the_waivers_work_as_shown(findings):
    assert {found["waived"] for found in findings("test_waived.py")} == {"Any price will do", "Read by a person"}


def test_every_rule_has_an_example():
    modules = (flaws, never_ran, no_check, powerless, swallowing, uncollected, weak)
    code = "".join(Path(module.__file__).read_text(encoding="utf-8") for module in modules)
    assert set(re.findall(r'(?:Flaw\(\s*|RULE = |rule=)"([a-z-]+)"', code)) == RULES.keys()
