"""The real projects that the benchmarks measure, each in an environment of its own.

    python benchmarks/projects.py WORK_FOLDER [--python PATH] [--only NAME ...]

Each project is its source distribution from the package index, unchanged. A later call reuses what is in the folder.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tarfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent


class Release(NamedTuple):
    name: str
    version: str
    test_needs: tuple[str, ...] = ()


RELEASES = (
    Release("semver", "3.2.2"),
    Release("cachetools", "8.0.5"),
    Release("tomlkit", "0.15.3", ("pyyaml",)),
    Release("marshmallow", "4.4.0", ("simplejson", "tzdata")),
    Release("jinja2", "3.1.6", ("trio",)),
)


class Timed(NamedTuple):
    status: int
    output: str
    wall: float
    cpu: float
    megabytes: float = 0.0
    """The peak memory of the largest process."""


@dataclass(frozen=True)
class Project:
    name: str
    folder: Path

    @property
    def root(self) -> Path:
        [root] = (self.folder / "source").iterdir()
        return root

    @property
    def python(self) -> Path:
        return self.folder / "environment" / "bin" / "python"

    @property
    def home(self) -> Path:
        """Its `ASSERTIVA_HOME`. Remove it for a cold cache."""
        return self.folder / "home"

    def install(self, *requirements: str | Path) -> None:
        subprocess.run([self.python, "-m", "pip", "install", "--quiet", *requirements], check=True)

    def environment(self) -> dict[str, str]:
        # Without bytecode caches, every run would mostly measure the compiler.
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "PYTHONDONTWRITEBYTECODE"))}
        return kept | {"ASSERTIVA_HOME": str(self.home), "PATH": f"{self.python.parent}{os.pathsep}{kept['PATH']}"}

    def timed(self, command: Sequence[str | Path], limit: float) -> float:
        """Wall time, cut off at a limit. The output is left in `last.log`."""
        with (self.folder / "last.log").open("wb") as log:
            started = time.perf_counter()
            options = {"cwd": self.root, "env": self.environment(), "stdout": log, "stderr": log}
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options)
            # A wait with a timeout polls, and would add up to 50 ms.
            alarm = threading.Timer(limit, child.kill)
            alarm.start()
            child.wait()
            seconds = time.perf_counter() - started
            alarm.cancel()
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            return seconds

    def run(self, *arguments: str | Path) -> Timed:
        """Run its Python in its root. CPU time includes every child process that was waited for."""
        started = time.perf_counter()
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen([self.python, *arguments], cwd=self.root, env=self.environment(), **streams) as child:
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        megabytes = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
        return Timed(
            child.returncode, output, time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes
        )

    def pytest(self, *arguments: str | Path) -> Timed:
        return self.run("-m", "pytest", *arguments)


def prepare(
    release: Release, work: Path, python: str = sys.executable, tool: Sequence[str] = ("-e", str(CHECKOUT))
) -> Project:
    """`tool` is what pip installs beside the project: this checkout, unless a peer is measured in another folder."""
    tag = subprocess.check_output([python, "-c", "import sys; print(sys.implementation.cache_tag)"], text=True)
    project = Project(release.name, work.resolve() / tag.strip() / f"{release.name}-{release.version}")
    ready = project.folder / "ready"
    if not ready.exists():
        subprocess.run([python, "-m", "venv", project.folder / "environment"], check=True)
        with tarfile.open(_download(release, work / "downloads", project.python)) as archive:
            archive.extractall(project.folder / "source", filter="data")
        project.install("-e", project.root, *tool, "pytest", "pytest-cov", *release.test_needs)
        ready.touch()
    return project


def _download(release: Release, folder: Path, python: Path) -> Path:
    archive = folder / f"{release.name}-{release.version}.tar.gz"
    if not archive.exists():
        options = ["--quiet", "--no-deps", "--no-binary", release.name, "--dest", str(folder)]
        subprocess.run([python, "-m", "pip", "download", *options, f"{release.name}=={release.version}"], check=True)
    return archive


def let_coverage_tell_tests_apart() -> None:
    """Its default core cannot, and only warns."""
    os.environ["COVERAGE_CORE"] = "ctrace"


def command_line(description: str | None) -> argparse.ArgumentParser:
    """The options that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, help="folder for the projects and their environments")
    parser.add_argument("--python", default=sys.executable, help="interpreter to measure (default: this one)")
    parser.add_argument("--only", nargs="+", choices=[release.name for release in RELEASES], help="default: all")
    return parser


def chosen_projects(options: argparse.Namespace) -> Iterator[Project]:
    for release in RELEASES:
        if not options.only or release.name in options.only:
            yield prepare(release, options.work, options.python)


if __name__ == "__main__":
    for prepared in chosen_projects(command_line(__doc__).parse_args()):
        print(prepared.root)
