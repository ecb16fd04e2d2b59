"""Projects that the real JavaScript runners run, with the packages that js_bridge installs for its own checks."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
# Name another node_modules to try other versions of the runners.
PACKAGES = Path(os.environ.get("ASSERTIVA_TEST_PACKAGES") or CHECKOUT / "js_bridge" / "node_modules")
BRIDGE = CHECKOUT / "js_bridge" / "src"


def manifest(test, **fields):
    return json.dumps({"name": "sample", "private": True, "scripts": {"test": test}, **fields})


def with_packages(project, folder="."):
    if not PACKAGES.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `npm install` in js_bridge")
    (project.root / "pyproject.toml").unlink(missing_ok=True)
    modules = project.root / folder / "node_modules"
    modules.mkdir()
    for package in PACKAGES.iterdir():
        if package.name == ".bin" or not package.name.startswith("."):
            (modules / package.name).symlink_to(package)
    return project


def audit(project, *arguments, env=None):
    done = project.assertiva("audit", ".", "--json", *arguments, env=env)
    assert done.stdout.startswith("{"), done.stdout + done.stderr
    return json.loads(done.stdout)


def npm(project, *arguments, **variables):
    variables = {"ASSERTIVA_COMMAND": str(Path(sys.executable).with_name("assertiva")), **variables}
    environment = {name: value for name, value in project.environment(**variables).items() if name != "PYTEST_PLUGINS"}
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 300}
    return subprocess.run(["npm", *arguments], cwd=project.root, env=environment, **options)


def outcomes(report):
    return {test["id"]: test["outcome"] for test in report["tests"]}


def named(report, name):
    [test] = [test for test in report["tests"] if test["id"].endswith(f"::{name}")]
    return test


def rules(report, level):
    """The rules of one level, for each test's name."""
    found = {}
    for finding in report["findings"]:
        if finding["level"] == level:
            found.setdefault((finding["test"] or "").partition("::")[2], set()).add(finding["rule"])
    return found


def example(name):
    folder = CHECKOUT / "examples" / name
    files = (file for file in folder.rglob("*") if file.is_file())
    return {
        path.as_posix(): (folder / path).read_bytes()
        for path in (file.relative_to(folder) for file in files)
        if {"node_modules", ".assertiva", "target", "test-results"}.isdisjoint(path.parts)
    }


def with_bridge(project, folder="."):
    """As `file:` installs it."""
    with_packages(project, folder)
    scope = project.root / folder / "node_modules" / "@assertiva"
    scope.mkdir()
    (scope / "bridge").symlink_to(BRIDGE.parent)
    return project


def sites(attempt):
    return [(check["path"], check["line"], check.get("runs", 1)) for check in attempt.get("assertions", ())]
