"""What the JavaScript bridge costs on commander (Jest) and zustand (Vitest), and whether our counts are the runner's.

    python benchmarks/bridges_js.py WORK_FOLDER [--rounds N] [--only NAME] [--git NAME=REPOSITORY]

Each project is a tagged release, with its tests unchanged. In a new folder, an untimed round fills the runner's caches.
The report is made by a command that the bridge calls last. It is timed by itself, and added to the bridge's time.
On commander, reading the tests without running them is also timed against eslint-plugin-jest, with no cache for either.
"""

import argparse
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from projects import CHECKOUT, Timed

ASSERTIVA = str(Path(sys.executable).with_name("assertiva"))
# Some of commander's tests read the runner's own arguments, so its reporters are named in its configuration.
JEST_CONFIG = "module.exports.reporters = process.env.REPORTERS.split(' ');\n"
LINT_CONFIG = "const jest = require('eslint-plugin-jest');\nmodule.exports = [jest.configs['flat/recommended']];\n"


class Release(NamedTuple):
    repository: str
    tag: str
    command: list[str]
    bridge: str
    packages: tuple[str, ...] = ()


RELEASES = {
    "commander": Release("https://github.com/tj/commander.js", "v14.0.0", ["jest"], "jest"),
    "zustand": Release(
        "https://github.com/pmndrs/zustand",
        "v5.0.9",
        ["vitest", "run"],
        "vitest",
        ("jsdom@26", "@testing-library/dom@10"),  # Later jsdom needs Node 22.
    ),
}


def prepare(root: Path, release: Release, repository: str) -> None:
    if not root.exists():
        subprocess.run(
            [
                "git",
                "-c",
                "advice.detachedHead=false",
                "clone",
                "-q",
                "--depth=1",
                f"--branch={release.tag}",
                repository,
                root,
            ],
            check=True,
        )
    if not (root / "node_modules").exists():
        options = ["--no-save", "--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund", "--silent"]
        subprocess.run(["npm", "install", *options, *release.packages], cwd=root, check=True)
    config = root / "jest.config.js"
    if release.bridge == "jest" and JEST_CONFIG not in (text := config.read_text(encoding="utf-8")):
        config.write_text(text + JEST_CONFIG, encoding="utf-8")
    installed = root / "node_modules" / "@assertiva" / "bridge"
    shutil.copytree(CHECKOUT / "js_bridge" / "src", installed / "src", dirs_exist_ok=True)
    shutil.copy(CHECKOUT / "js_bridge" / "package.json", installed)


def timed(root: Path, command: list[str], **variables: str) -> Timed:
    path = f"{root / 'node_modules' / '.bin'}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "ASSERTIVA_HOME": str(root.with_name("home"))} | variables
    wall, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    wall, cpu = time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu
    return Timed(done.returncode, done.stdout + done.stderr, wall, cpu)


def show(times: dict[str, list[Timed]]) -> None:
    medians = {name: [statistics.median(run[part] for run in runs) for part in (2, 3)] for name, runs in times.items()}
    base_wall, base_cpu = next(iter(medians.values()))
    for name, (wall, cpu) in medians.items():
        print(
            f"  {name:<24} {wall:6.2f} s ({wall / base_wall - 1:+4.0%})   CPU {cpu:6.2f} s ({cpu / base_cpu - 1:+4.0%})"
        )


def run_tests(root: Path, release: Release, with_bridge: bool) -> Timed:
    reporters = ["default", *([f"@assertiva/bridge/{release.bridge}"] if with_bridge else [])]
    flags = [f"--reporter={reporter}" for reporter in reporters if release.bridge == "vitest"]
    return timed(root, [*release.command, *flags], ASSERTIVA_COMMAND="true", REPORTERS=" ".join(reporters))


def measure(root: Path, release: Release, rounds: int) -> bool:
    if not (root / ".assertiva").exists():
        run_tests(root, release, with_bridge=False)
        run_tests(root, release, with_bridge=True)
    times: dict[str, list[Timed]] = {"the runner alone": [], "with the bridge": [], "with bridge and report": []}
    for _ in range(rounds):
        alone, bridged = (run_tests(root, release, with_bridge) for with_bridge in (False, True))
        report = timed(root, [ASSERTIVA, "merge", f".assertiva/{release.bridge}", "--report-dir", ".assertiva"])
        both = bridged._replace(wall=bridged.wall + report.wall, cpu=bridged.cpu + report.cpu)
        for runs, run in zip(times.values(), (alone, bridged, both), strict=True):
            runs.append(run)
    summary = re.findall(r"(?m)^\s*Tests:? +(.*)", re.sub(r"\x1b\[[\d;]*m", "", times["the runner alone"][0].output))[
        -1
    ]
    theirs = Counter({word: int(count) for count, word in re.findall(r"(\d+) (passed|failed|skipped)", summary)})
    audit = json.loads((root / ".assertiva" / "audit.json").read_text(encoding="utf-8"))
    ours = Counter(test["outcome"] for test in audit["tests"])
    print(f"{root.name}: the runner counts {dict(theirs)}, and the report {dict(ours)}")
    show(times)
    return ours == theirs and audit["complete"]


def measure_reading(root: Path, rounds: int) -> None:
    config = root / "node_modules" / "jest-only.cjs"
    config.write_text(LINT_CONFIG, encoding="utf-8")
    times: dict[str, list[Timed]] = {"eslint-plugin-jest": [], "assertiva audit": []}
    for _ in range(rounds):
        shutil.rmtree(root.with_name("home"), ignore_errors=True)
        times["eslint-plugin-jest"].append(timed(root, ["eslint", "--config", str(config), "tests"]))
        times["assertiva audit"].append(timed(root, [ASSERTIVA, "audit", "."]))
    show(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, help="folder for the projects and their packages")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=RELEASES, default=[*RELEASES])
    parser.add_argument("--git", action="append", default=[], metavar="NAME=REPOSITORY", help="clone from elsewhere")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    elsewhere = dict(pair.split("=", 1) for pair in options.git)
    agree = True
    for name in options.only:
        root, release = options.work.resolve() / name, RELEASES[name]
        prepare(root, release, elsewhere.get(name, release.repository))
        agree &= measure(root, release, options.rounds)
        if release.bridge == "jest":
            measure_reading(root, options.rounds)
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
