import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

GALLERY = Path(__file__).resolve().parents[2] / "examples" / "verify"
RULES = dict(re.findall(r"^\| `([\w-]+)` \|.*\| (?:`([\w-]+)`|None.*) \|$", (GALLERY / "README.md").read_text(), re.M))


@pytest.mark.parametrize("runner", ["pytest", "node"])
def test_the_readme_lists_every_project(runner):
    assert {folder.name for folder in (GALLERY / runner).iterdir()} == RULES.keys()


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("runner", ["pytest", "node"])
def test_each_project_gets_the_verdict_that_the_readme_gives(runner, name, project, need):
    if runner == "node":
        need("node")
    environment = project.environment()
    del environment["PYTEST_PLUGINS"]
    command = [sys.executable, GALLERY / "show.py", f"{runner}/{name}", "--json"]
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=600)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    blocking = {finding["rule"] for finding in report["findings"] if finding["fingerprint"] in report["blocking"]}
    assert (done.returncode, blocking) == ((1, {RULES[name]}) if RULES[name] else (0, set()))
