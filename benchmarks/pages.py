"""`assertiva page` beside assay-ui on the same working pages, and whether its findings repeat.

    python benchmarks/pages.py WORK_FOLDER [--pages FOLDER ...] [--rounds N] [--repeats N] [--bugs]

Both tools run as whole processes with the same Chromium. assay-ui has no option for that, so its launch is patched.
`--bugs` instead checks each planted bug of the test suite from the outside, which takes about six minutes.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from projects import CHECKOUT

sys.path.insert(0, str(CHECKOUT / "tests" / "pages"))
from planted_bugs import BUGS, SITES

PEER = "assay-ui==0.3.1"
DEFAULT_PAGES = ("board", "directory", "order", "wizard")
_RUN_PEER = """
import sys
from playwright.sync_api import BrowserType
launch, program = BrowserType.launch, sys.argv.pop(1)
BrowserType.launch = lambda self, **options: launch(self, executable_path=program, **options)
from assay.cli import main
sys.exit(main())
"""


class Timed(NamedTuple):
    output: str
    wall: float


def timed(*command: str | Path, work: Path) -> Timed:
    started = time.perf_counter()
    environment = os.environ | {"ASSERTIVA_HOME": str(work / "home")}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        sys.exit(f"{done.stdout}{done.stderr}\nThat run gave no verdict, so its time means nothing.")
    return Timed(done.stdout, time.perf_counter() - started)


def ours(folder: Path, browser: str, work: Path) -> Timed:
    return timed(
        sys.executable, "-m", "pytest_assertiva.cli", "page", folder, "--json", "--browser", browser, work=work
    )


def site(work: Path, name: str, page: str) -> Path:
    (work / name).mkdir(parents=True, exist_ok=True)
    (work / name / "index.html").write_text(page, encoding="utf-8")
    return work / name


def peer_python(work: Path) -> Path:
    python = work / "peer" / "bin" / "python"
    if not (python.parent / "assay").exists():
        subprocess.run([sys.executable, "-m", "venv", work / "peer"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEER], check=True)
    return python


def compare(folders: list[Path], rounds: int, browser: str, work: Path) -> None:
    python = peer_python(work)
    print(f"| Page | Steps | assertiva, s | {PEER}, s | Times faster |\n|---|---|---|---|---|")
    for folder in folders:
        pairs = [
            (ours(folder, browser, work), timed(python, "-c", _RUN_PEER, browser, folder, "--one-line", work=work))
            for _ in range(rounds)
        ]
        own, peer = (median(run.wall for run in runs) for runs in zip(*pairs, strict=True))
        steps = json.loads(pairs[0][0].output)["steps"]
        print(f"| {folder.name} | {steps} | {own:.1f} | {peer:.1f} | {peer / own:.1f} |", flush=True)


def repeat(times: int, browser: str, work: Path) -> None:
    """The example's bug needs a combination of controls, which is the part of the search that chance could change."""
    reports = [json.loads(ours(CHECKOUT / "examples/page/site", browser, work).output) for _ in range(times)]
    results = {json.dumps([report[name] for name in ("findings", "replays", "steps")]) for report in reports}
    print(f"\n{times} runs, {len(reports[0]['findings'])} finding: {len(results)} distinct result")


def plant(browser: str, work: Path) -> None:
    found = 0
    for bug in BUGS:
        findings = json.loads(ours(site(work, "bug", bug.page()), browser, work).output)["findings"]
        found += bool(findings)
        print(f"{bug.site}, {bug.rule}: {findings[0]['message'] if findings else 'MISSED'}", flush=True)
    print(f"{found} of {len(BUGS)} found")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, help="folder for the pages and the peer's environment")
    parser.add_argument("--pages", nargs="+", type=Path, help="folders to check (default: four of the test suite's)")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--bugs", action="store_true")
    options = parser.parse_args()
    work = options.work.resolve()
    programs = map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser"))
    browser = next(filter(None, programs), None) or sys.exit("Put chromium on PATH.")
    if options.bugs:
        return plant(browser, work)
    defaults = [site(work, name, (SITES / f"{name}.html").read_text(encoding="utf-8")) for name in DEFAULT_PAGES]
    compare(options.pages or defaults, options.rounds, browser, work)
    return repeat(options.repeats, browser, work) if options.repeats else None


if __name__ == "__main__":
    main()
