"""What the audit's tests share."""

import importlib.util
import json
import os
import subprocess
import sys
import time
import venv
from pathlib import Path

import psutil

# For a project that is to declare no runner.
NO_SETTINGS = {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'}
PYTEST = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")
DJANGO = ("django", "asgiref", "sqlparse")


class Audited:
    def __init__(self, project, *arguments, **options):
        self.done = project.assertiva("audit", "--json", *arguments, **options)
        self.status, self.errors = self.done.returncode, self.done.stderr
        self.report = json.loads(self.done.stdout) if self.done.stdout else None

    @property
    def outcomes(self):
        assert self.report, self.errors
        return {test["id"]: test["outcome"] for test in self.report["tests"]}

    def test(self, name):
        [test] = [test for test in self.report["tests"] if test["id"].endswith(f"::{name}")]
        return test

    def rules(self, name):
        return {found["rule"] for found in self.report["findings"] if (found["test"] or "").endswith(f"::{name}")}


def bare_environment(folder, packages=()):
    """A virtual environment with these packages and nothing of ours. Returns its site-packages."""
    venv.create(folder, symlinks=True)
    [site] = folder.glob("lib/*/site-packages")
    for spec in map(importlib.util.find_spec, packages):
        origin = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
        for path in (origin, *origin.parent.glob(f"{spec.name}-*.dist-info")):
            (site / path.name).symlink_to(path)
    return site


def contents(root):
    """Every name and byte under a folder, caches too."""
    paths = (Path(folder, name) for folder, inner, files in os.walk(root) for name in (*inner, *files))
    return {p: os.readlink(p) if p.is_symlink() else p.is_file() and p.read_bytes() for p in paths}


def start_audit(project, *arguments, **variables):
    environment = project.environment(**variables) | {"ASSERTIVA_PASS_ENV": "PYTEST_DISABLE_PLUGIN_AUTOLOAD"}
    command = [sys.executable, "-P", "-m", "pytest_assertiva.cli", "audit", *arguments]
    return subprocess.Popen(command, cwd=project.root, env=environment, stdout=subprocess.DEVNULL)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
