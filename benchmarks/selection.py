"""Test selection on random edits to real projects, judged against the full suite, beside pytest-testmon.

    python benchmarks/selection.py WORK_FOLDER [--edits N] [--seed N] [--only NAME ...] [--no-timing] [--large]

Both tools record the unchanged project once, and start each edit from that recording. An edit is missed if any test
that fails in the full suite is not run. An edit on which the full suite hangs is replaced by the next. The full suite's
verdicts depend on neither tool, so the work folder keeps them. Its time is that of the unchanged project.
An edit that leaves a test idle for 2 s is judged, and left out of both tools' times.
`--no-timing` only collects. `--large` times the choice among 10,000 generated tests.
"""

import json
import math
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from projects import Project, Timed, chosen_projects, command_line
from random_edits import Edit, applied, commit, random_edits

_PLAIN = ("-q", "--no-cov", "--tb=no", "-p", "no:cacheprovider", "--continue-on-collection-errors")
_TOOLS = {
    "full suite": ("-p", "no:assertiva", "-p", "no:pytest-testmon"),
    "assertiva": ("--assertiva-changed-since=HEAD", "-p", "no:pytest-testmon"),
    "testmon": ("--testmon", "-p", "no:assertiva", "-o", "cache_dir=.pytest_cache"),
}
# It ends a run that hangs, and writes down which tests were chosen and which failed.
_WITNESS = """
import json, os, resource, signal, sys, time, pytest
resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
seen = {"chosen": [], "failed": []}
class Witness:
    def pytest_collection_finish(self, session):
        seen["chosen"] += [item.nodeid for item in session.items]
    def pytest_collectreport(self, report):
        if report.failed:
            seen["chosen"].append(report.nodeid)
            seen["failed"].append(report.nodeid)
    def pytest_runtest_logreport(self, report):
        if report.failed:
            seen["failed"].append(report.nodeid)
def end_if_idle(*_, busy=[0.0]):
    if seen["chosen"] and time.process_time() - busy[0] < 0.1:
        os.write(out, b"\\nSEEN " + json.dumps(seen | {"status": "idle"}).encode() + b"\\n")
        os._exit(1)
    busy[0] = time.process_time()
out = os.dup(1)
if sys.argv[-1] == "--end-if-idle" and sys.argv.pop():
    signal.signal(signal.SIGALRM, end_if_idle)
    signal.setitimer(signal.ITIMER_REAL, 2, 2)
status = pytest.main(sys.argv[1:], [Witness()])
print("\\nSEEN", json.dumps(seen | {"status": int(status)}))
"""


def witnessed(project: Project, *arguments: str) -> tuple[dict | None, Timed]:
    options = [word for word in _PLAIN if "--testmon" not in arguments or word not in ("-p", "no:cacheprovider")]
    run = project.run("-c", _WITNESS, *options, *arguments)
    found = re.search(r"^SEEN (.*)", run.output, re.MULTILINE)
    return json.loads(found[1]) if found else None, run


class Trial:
    def __init__(self, project: Project, is_timed: bool, with_peer: bool) -> None:
        self.project = project
        self.is_timed = is_timed
        self.tally: Counter[tuple[str, str]] = Counter()
        if not any(project.folder.glob("environment/lib/*/site-packages/testmon")):
            project.install("pytest-testmon")
        commit(project.root)
        for file in self._stores():
            file.unlink()
        self.tests = set(witnessed(project, "--assertiva", "-p", "no:pytest-testmon")[0]["chosen"])
        recorded = with_peer and witnessed(project, *_TOOLS["testmon"])[0]
        self.tools = ["assertiva", "testmon"] if recorded and recorded["status"] == 0 else ["assertiva"]
        self.full_seconds = witnessed(project, *_TOOLS["full suite"])[1].wall if is_timed else 0
        self._recordings = {file: file.read_bytes() for file in self._stores()}
        self._verdicts_file = project.folder / "verdicts.json"
        self._verdicts = json.loads(self._verdicts_file.read_text()) if self._verdicts_file.exists() else {}

    def _stores(self) -> list[Path]:
        return [*self.project.home.rglob("history.sqlite"), *self.project.root.glob(".testmondata*")]

    def judge(self, edit: Edit) -> None:
        with applied(self.project, edit):
            if str(edit) not in self._verdicts:
                full, _ = witnessed(self.project, *_TOOLS["full suite"])
                self._verdicts[str(edit)] = full and full["failed"]
                self._verdicts_file.write_text(json.dumps(self._verdicts))
            if (failed := self._verdicts[str(edit)]) is None:
                return
            self.tally.update({("all", "edits"): 1, ("all", "red"): int(bool(failed))})
            seconds = {(tool, "seconds"): self._choose(tool, edit, set(failed)) for tool in self.tools}
            if all(seconds.values()):
                self.tally.update(seconds | {("all", "timed"): 1})

    def _choose(self, tool: str, edit: Edit, failed: set[str]) -> float | None:
        for file in self._stores():
            file.unlink()
        for file, content in self._recordings.items():
            file.write_bytes(content)
        seen, run = witnessed(self.project, *_TOOLS[tool], "--end-if-idle" if self.is_timed else "--collect-only")
        if missed := self._steady(failed) - self._steady(seen["chosen"] if seen else ()):
            print(
                f"{tool} missed {len(missed)} of {len(failed)}: {edit.path}:{edit.line}, {edit.kind}", file=sys.stderr
            )
        share = len(seen["chosen"]) / len(self.tests) if seen else 0
        self.tally.update({(tool, "missed"): bool(missed), (tool, "share"): share})
        return None if seen and seen["status"] == "idle" else run.wall

    def _steady(self, tests: Iterable[str]) -> set[str]:
        """Some parameters hold the time of day, and so differ from run to run."""
        return {test if test in self.tests else test.partition("[")[0] for test in tests}

    def row(self) -> list[str]:
        tally, edits = self.tally, self.tally["all", "edits"]
        cells = [self.project.name, str(edits), str(tally["all", "red"])]
        for tool in ("assertiva", "testmon"):
            figures = [str(tally[tool, "missed"]), f"{tally[tool, 'share'] / edits:.0%}"]
            cells += figures if tool in self.tools else ["no recording", ""]
        timed = tally["all", "timed"] or 1
        seconds = [self.full_seconds, *(tally[tool, "seconds"] / timed for tool in ("assertiva", "testmon"))]
        return cells + [f"{value:.2f}" if self.is_timed and value else "" for value in seconds]


def time_a_large_suite(project: Project) -> None:
    """100 modules of 20 functions, and 100 test files of 100 tests."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "pyproject.toml").write_text("[tool.pytest.ini_options]\npythonpath = ['.']\n")
        (root / "common.py").write_text("def plus(a, b):\n    return a + b\n")
        for m in range(100):
            code = (f"def f{n}(x):\n    return plus(x, {n})\n" for n in range(20))
            tests = (f"def test_{n}():\n    assert m{m}.f{n % 20}({n}) == {n + n % 20}\n" for n in range(100))
            (root / f"m{m}.py").write_text("from common import plus\n" + "".join(code))
            (root / f"test_m{m}.py").write_text(f"import m{m}\n" + "".join(tests))
        commit(root)
        options = (root, "-q", "-p", "no:pytest-testmon")
        project.pytest(*options, "--assertiva")
        recordings = {file: file.read_bytes() for file in project.home.rglob("history.sqlite")}
        for name, old, new in (("m7.py", "plus(x, 3)", "plus(x, 4)"), ("common.py", "a + b", "a - b")):
            commit(root)
            (root / name).write_text((root / name).read_text().replace(old, new))
            times, walls = [], []
            for _ in range(3):
                for file, content in recordings.items():
                    file.write_bytes(content)
                walls.append(project.pytest(*options, "--assertiva-changed-since=HEAD", "--maxfail=1").wall)
                selection = json.loads((root / ".assertiva" / "audit.json").read_bytes())["selection"]
                times.append(selection["seconds"])
            chosen = sum(test["chosen"] for test in selection["tests"])
            print(f"{name}: {chosen:,} of 10,000 chosen; first {times[0]:.2f} s, median {median(times):.2f} s")
            print(f"  pytest, to the first failure and with the report: {median(walls):.2f} s")
        print(f"pytest --collect-only: {project.pytest(*options, '--collect-only').wall:.2f} s")
        shutil.rmtree(project.home)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--edits", type=int, default=4, help="for each project; 40 makes 200 in all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=math.inf, help="after this long, one edit for each project")
    parser.add_argument("--no-timing", action="store_true")
    parser.add_argument("--no-peer", action="store_true", help="leave pytest-testmon out")
    parser.add_argument("--large", action="store_true")
    options = parser.parse_args()
    if options.large:
        time_a_large_suite(next(chosen_projects(options)))
        return
    columns = ["Project", "Edits", "Red", "Missed", "Tests run", "testmon missed", "testmon ran"]
    print("|", " | ".join([*columns, *(f"{tool} (s)" for tool in _TOOLS)]), "|\n" + "|---" * 10 + "|")
    deadline = time.monotonic() + options.seconds
    for project in chosen_projects(options):
        trial, edits = (
            Trial(project, not options.no_timing, not options.no_peer),
            iter(random_edits(project, options.seed)),
        )
        while trial.tally["all", "edits"] < (options.edits if time.monotonic() < deadline else 1):
            trial.judge(next(edits))
        print("|", " | ".join(trial.row()), "|", flush=True)


if __name__ == "__main__":
    main()
