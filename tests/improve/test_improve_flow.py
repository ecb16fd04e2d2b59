import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
EXAMPLE = CHECKOUT / "examples" / "improve"
CODE = "def double(n):\n    return n * 2\n\n\ndef is_big(n):\n    return n > 9\n"
DOUBLE = "from maths import double\n\n\ndef test_double():\n    assert double(4) == 8\n"
BIG = "from maths import is_big\n\n\ndef test_big():\n    assert is_big(10) is True\n"
SMALL = "\n\ndef test_small():\n    assert is_big(9) is False\n"


def improve(project, *options, status=0):
    done = project.assertiva("improve", "--json", *options)
    assert done.returncode == status, done.stdout[:2000] + done.stderr
    return json.loads(done.stdout) if done.stdout else done.stderr


def checks(report):
    return {check["name"]: check["status"] for pillar in report["pillars"] for check in pillar["checks"]}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def maths(project):
    return project.write({"maths.py": CODE, "tests/test_double.py": DOUBLE, "tests/test_big.py": BIG})


def test_the_walk_through_prints_what_its_readme_shows(project):
    environment = project.environment()
    del environment["PYTEST_PLUGINS"]
    done = subprocess.run([sys.executable, EXAMPLE / "walk.py"], env=environment, capture_output=True, text=True)
    assert done.stdout == re.search(r"```text\n(.*?)```", (EXAMPLE / "README.md").read_text(), re.S)[1], done.stderr


def test_a_candidate_that_drops_the_only_killer_or_softens_a_check_is_refused(maths, tmp_path):
    control = {"Control_ID": "triple", "path": ".\\maths.py", "find": "* 2", "replace": "* 3"}
    (tmp_path / "controls.json").write_text(json.dumps([control]), encoding="utf-8-sig")
    workspace = Path(improve(maths, "--negative-controls", tmp_path / "controls.json")["workspace"])
    before = contents(maths.root)
    (workspace / "tests/test_big.py").unlink()
    (workspace / "tests/test_double.py").write_text(DOUBLE.replace("== 8", ">= 8"))
    report = improve(maths, status=1)
    assert {name for name, status in checks(report).items() if status == "FAIL"} == {
        "Coverage did not fall",
        "Assertions did not fall",
        "No assertion was softened",
        "No mutant that was caught is missed",
        "No negative control that was caught is missed",
    }
    assert "triple" in report["protection"]["lost"]
    assert (report["stage"], report["applied"], "applied" in report["figures"]) == ("candidate", [], False)
    assert "do not qualify" in improve(maths, "--approve", "tests/test_big.py", "tests/test_double.py", status=2)
    assert contents(maths.root) == before
    assert improve(maths, "--discard")["discarded"]
    assert not workspace.exists()


def test_only_what_was_qualified_and_approved_is_applied(maths):
    workspace = Path(improve(maths.commit(), "--no-mutate")["workspace"])
    assert "Nothing has been qualified" in improve(maths, "--approve", "tests/test_big.py", status=2)
    (workspace / "tests/test_big.py").rename(workspace / "tests/test_sizes.py")
    (workspace / "maths.py").write_text(f"# Tidied.\n{CODE}")
    (workspace / ".coverage").write_text("litter")
    report = improve(maths)
    kinds = {change["id"]: (change["kind"], change["is_test"]) for change in report["changes"]}
    assert kinds == {
        "maths.py": ("modify", False),
        "tests/test_big.py": ("retire", True),
        "tests/test_sizes.py": ("add", True),
    }
    assert "Edits to non-test code" in [section["title"] for section in report["sections"]]
    assert (report["pillars"][2]["status"], report["headline"]["tone"]) == ("NOT RUN", "unknown")
    move = ("--approve", "./tests/test_big.py", workspace / "tests/test_sizes.py")
    for folder, said in ((maths.root, "project has changed"), (workspace, "candidate has changed")):
        (folder / "notes.txt").write_text("later")
        assert said in improve(maths, *move, status=2)
        (folder / "notes.txt").unlink()
    assert "Did you mean 'tests/test_big.py'" in improve(maths, "--approve", "test_big.py", status=2)
    assert "do not qualify" in improve(maths, "--approve", "tests/test_big.py", status=2)
    report = improve(maths, *move)
    assert (report["stage"], [change["id"] for change in report["changes"]]) == ("applied", ["maths.py"])
    assert sorted(os.listdir(maths.root / "tests")) == ["test_double.py", "test_sizes.py"]
    assert (maths.root / "maths.py").read_text() == CODE


NEW_ID_EACH_RUN = """
import time
import pytest


@pytest.mark.parametrize("now", [time.time()])
def test_now(now):
    assert int(now) > 0
"""
KILLED_MIDWAY = """
import os, signal, sys
from pytest_assertiva.cli import main

def die(event, details):
    if event == "os.rename" and str(details[1]).endswith("/project/tests/test_double.py"):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die)
main(["improve", "--approve", "tests/test_big.py", "tests/test_double.py"])
"""


def test_the_next_call_completes_an_approval_that_was_killed(maths):
    maths.write({"tests/test_clock.py": NEW_ID_EACH_RUN})
    workspace = Path(improve(maths, "--no-mutate")["workspace"])
    (workspace / "tests/test_big.py").write_text(BIG + SMALL)
    (workspace / "tests/test_double.py").write_text(DOUBLE + "    assert double(0) == 0\n")
    maths.write({"README": "The project moved on meanwhile."})
    improve(maths)
    wanted = contents(workspace)
    killed = subprocess.run([sys.executable, "-P", "-c", KILLED_MIDWAY], cwd=maths.root, env=maths.environment())
    halfway = contents(maths.root)
    assert (killed.returncode, halfway["tests/test_big.py"], halfway["tests/test_double.py"]) == (
        -9,
        wanted["tests/test_big.py"],
        DOUBLE.encode(),
    )
    assert improve(maths)["stage"] == "applied"
    assert contents(maths.root) == wanted


def test_the_flow_on_a_jest_project(project):
    packages = CHECKOUT / "js_bridge" / "node_modules"
    if not (packages / "jest").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `npm install` in js_bridge")
    (project.root / "pyproject.toml").unlink()
    (project.root / "node_modules").symlink_to(packages)
    test = 'const { isBig } = require("./size");\n\ntest("big", () => {\n  expect(isBig(50)).toBe(true);\n});\n'
    manifest = json.dumps({"private": True, "scripts": {"test": "jest"}})
    project.write({"package.json": manifest, "size.js": "exports.isBig = (n) => n > 9;\n", "size.test.js": test})
    baseline = improve(project, "--mutate", "size.js")
    better = test + '\ntest("edge", () => {\n  expect([isBig(9), isBig(10)]).toEqual([false, true]);\n});\n'
    Path(baseline["workspace"], "size.test.js").write_text(better)
    report = improve(project)
    assert (report["qualification"], report["protection"]["missing"]) == ("PASS", [])
    assert len(report["protection"]["gained"]) == baseline["figures"]["baseline"]["mutants_missed"] > 0
    assert improve(project, "--approve", "size.test.js")["headline"]["tone"] == "good"
    assert (project.root / "size.test.js").read_text() == better


def test_imported_mutation_reports_stand_in_for_our_own(maths, tmp_path):
    def stryker(name, status):
        place = {"start": {"line": 6, "column": 14}, "end": {"line": 6, "column": 15}}
        mutant = {"id": name, "mutatorName": "Equality", "replacement": ">=", "location": place, "status": status}
        files = {"maths.py": {"language": "python", "source": CODE, "mutants": [mutant]}}
        (tmp_path / name).write_text(json.dumps({"schemaVersion": "2", "thresholds": {}, "files": files}))
        return tmp_path / name

    workspace = Path(improve(maths, "--mutation-report", f"baseline={stryker('old.json', 'Survived')}")["workspace"])
    (workspace / "tests/test_big.py").write_text(BIG + SMALL)
    report = improve(maths, "--mutation-report", stryker("new.json", "Killed"))
    assert (len(report["protection"]["gained"]), report["pillars"][2]["status"]) == (1, "PASS")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{", "cannot be read as JSON"),
        ("{}", "must hold a list"),
        ('[{"id": "a", "path": "maths.py", "fnd": "x"}]', "Did you mean 'find'"),
        ('[{"id": "a", "path": "../x", "find": "n", "replace": "m"}]', "not a file of the project"),
        ('[{"id": "a", "path": "maths.py", "find": "return", "replace": ""}]', "exactly once"),
    ],
)
def test_bad_controls_are_refused_before_anything_runs(maths, tmp_path, text, said):
    (tmp_path / "controls.json").write_text(text)
    assert said in improve(maths, "--negative-controls", tmp_path / "controls.json", status=2)


def test_a_ci_step_is_replayed_on_the_candidate(maths):
    steps = ["pytest tests/test_big.py::test_big", "twine upload dist/*"]
    ci = "on: push\njobs:\n  test:\n    steps:\n" + "".join(f"      - run: {step}\n" for step in steps)
    maths.write({".github/workflows/ci.yml": ci})
    assert "never" in improve(maths, "--run-check", "ci/test/2", status=2)
    workspace = Path(improve(maths, "--no-mutate", "--run-check", "ci/test/1")["workspace"])

    def replayed(report):
        return [status for name, status in checks(report).items() if "ci/test/1" in name]

    # The suite is as good as before, but CI names a test that the candidate no longer has.
    (workspace / "tests/test_big.py").write_text(BIG.replace("test_big", "test_large"))
    assert replayed(improve(maths, status=1)) == ["FAIL"]
    assert "ci/test/1" in improve(maths, "--approve", "tests/test_big.py", status=2)
    (workspace / "tests/test_big.py").write_text(BIG + SMALL)
    assert replayed(improve(maths)) == ["PASS"]
