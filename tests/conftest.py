import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from hypothesis import settings

# A shell starts a background job with Ctrl-C ignored, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@dataclass
class Result:
    status: int
    output: str
    folder: Path

    @cached_property
    def report(self):
        return json.loads((self.folder / "audit.json").read_text(encoding="utf-8"))

    @property
    def outcomes(self):
        return {test["id"]: test["outcome"] for test in self.report["tests"]}

    def test(self, name):
        [test] = [test for test in self.report["tests"] if test["id"].endswith(f"::{name}")]
        return test

    @property
    def mutants(self):
        assert self.report["mutation"], self.output
        return self.report["mutation"]["mutants"]


class Project:
    """A folder in which the real pytest runs, with only the plugins that a test names."""

    def __init__(self, folder):
        self.root = folder / "project"
        self.home = folder / "home"
        self.write({"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n'})

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return self

    def environment(self, plugins=(), **more):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "COV"))}
        return inherited | {
            "ASSERTIVA_HOME": str(self.home),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTEST_PLUGINS": ",".join(["pytest_assertiva.plugin", *plugins]),
            "COLUMNS": "120",
            **more,
        }

    def start(self, *arguments, plugins=(), env=None, cwd=".", **options):
        """`plugins` are module names, such as `xdist.plugin`."""
        return subprocess.Popen(
            [sys.executable, "-m", "pytest", *arguments],
            cwd=self.root / cwd,
            env=self.environment(plugins, **(env or {})),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            **options,
        )

    def finish(self, process):
        try:
            output, _ = process.communicate(timeout=300)
        finally:
            process.kill()
        return Result(process.returncode, output, self.root / ".assertiva")

    def run(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def assertiva(self, *arguments, env=None, cwd="."):
        """Runs the command. A project's own runs load no plugin by themselves, which keeps them quick."""
        variables = self.environment(**(env or {}))
        del variables["PYTEST_PLUGINS"]
        variables.setdefault("ASSERTIVA_PASS_ENV", "PYTEST_DISABLE_PLUGIN_AUTOLOAD")
        command = [sys.executable, "-P", "-m", "pytest_assertiva.cli", *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.root / cwd, env=variables, capture_output=True, encoding="utf-8", timeout=600
        )

    def restore(self, original):
        """Becomes a checkout of it at another path, with the home folder restored from a cache."""
        shutil.copytree(original.root, self.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(original.home, self.home)
        return self

    def commit(self, message="Change"):
        """Commits everything, in a new repository if there is none."""
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        for command in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-q", "--allow-empty", "-m", message]):
            subprocess.run(["git", *author, *command], cwd=self.root, check=True, capture_output=True)
        return self


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def make_project(tmp_path_factory):
    """For fixtures that share one run between many tests."""
    return lambda files: Project(tmp_path_factory.mktemp("shared")).write(files)


@pytest.fixture(scope="session")
def need():
    """`need("go")` gives a program's path. Without it the test is skipped, or fails in CI."""

    def find(program):
        path = shutil.which(program)
        # rustup's cargo is only a proxy, and may have no toolchain behind it.
        if path and (program != "cargo" or subprocess.run([path, "--version"], capture_output=True).returncode == 0):
            return path
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")

    return find
