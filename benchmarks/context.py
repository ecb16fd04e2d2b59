"""How fast and how small `assertiva context` is, and how right its call graph.

    python benchmarks/context.py WORK_FOLDER [--only NAME ...] [--part speed|graph] [--unpacked FOLDER ...]

speed: the first 100,000 lines of the installed Django, cold and then warm, for functions drawn with a fixed seed.
graph: the calls between a project's own functions, against those that a profiler records while its suite runs.
"""

import importlib.util
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from projects import chosen_projects, command_line

from pytest_assertiva.context.index.store import load_index

LINES, TARGETS, COLD_RUNS = 100_000, 15, 3
RECORDER = """
import json, os, sys, threading
pairs = set()
def note(frame, event, _):
    if event == "call" and (back := frame.f_back):
        pairs.add((back.f_code.co_filename, back.f_code.co_firstlineno, frame.f_code.co_filename,
                   frame.f_code.co_firstlineno, frame.f_code.co_name))
def pytest_runtest_logstart():
    threading.setprofile(note)
    sys.setprofile(note)
def pytest_sessionfinish():
    sys.setprofile(None)
    with open(os.environ["CALLS"], "w") as file:
        json.dump(list(pairs), file)
"""


def speed(work: Path) -> None:
    root, home = work / "large", work / "large-home"
    shutil.rmtree(root, ignore_errors=True)
    package, lines = Path(importlib.util.find_spec("django").origin).parent, 0
    for file in sorted(package.rglob("*.py"), key=lambda file: ("contrib" in file.parts, file)):
        if lines < LINES:
            (copy := root / file.relative_to(package.parent)).parent.mkdir(parents=True, exist_ok=True)
            lines += copy.write_bytes(data := file.read_bytes()) and data.count(b"\n")
    author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *author, *words], cwd=root, check=True)
    os.environ["ASSERTIVA_HOME"] = str(home)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    def context(*words: str) -> tuple[str, float, float]:
        command = [sys.executable, "-P", "-m", "pytest_assertiva.cli", "context", *words]
        wall, cpu = time.perf_counter(), sum(os.times()[2:4])
        output = subprocess.check_output(command, cwd=root, text=True)
        return output, time.perf_counter() - wall, sum(os.times()[2:4]) - cpu

    targets = [function.id for function in random.Random(1).sample(load_index(root).functions, TARGETS)]
    cold = []
    for _ in range(COLD_RUNS):
        shutil.rmtree(home)
        cold.append(context(targets[0]))
    warm = [context(target) for target in targets]
    print(f"{lines:,} lines; medians of {COLD_RUNS} cold runs and {TARGETS} warm ones")
    for column, clock in ((1, "wall"), (2, "CPU")):
        slow, quick = (statistics.median(run[column] for run in runs) for runs in (cold, warm))
        print(f"  {clock}: cold {slow:.2f} s, warm {quick:.3f} s, ratio {quick / slow:.3f}")
    shares = []
    for target, (output, _, _) in zip(targets, warm, strict=True):
        answer = json.loads(context(target, "--json")[0])
        files = {row["id"].partition("::")[0] for row in (*answer["functions"], *answer["neighbours"])}
        shares.append(output.count("\n") / sum((root / file).read_bytes().count(b"\n") for file in files))
    print(f"  lines given of the files drawn on: median {statistics.median(shares):.1%}, most {max(shares):.1%}")


def graph(root: Path, python: Path | str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ASSERTIVA_HOME"] = scratch
        Path(scratch, "call_recorder.py").write_text(RECORDER)
        paths = os.pathsep.join([scratch, str(root / "src"), str(root)])
        variables = {"PYTHONPATH": paths, "CALLS": f"{scratch}/calls.json", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [python, "-m", "pytest", "-q", "-p", "call_recorder", "-o", "addopts=", "tests"]
        suite = subprocess.run(command, cwd=root, env=os.environ | variables, capture_output=True, text=True)
        if suite.returncode > 1:
            sys.exit(f"The suite of {root.name} did not run:\n{suite.stdout[-2000:]}{suite.stderr[-2000:]}")
        pairs, index = json.loads(Path(scratch, "calls.json").read_text()), load_index(root)
    own = {number: function for number, function in enumerate(index.functions) if not function.is_in_tests}
    # A lambda or a comprehension is part of the innermost function around it.
    holder = {(str(root / f.path), line): n for n, f in own.items() for line in range(f.line, f.end_line + 1)}
    recorded, ran = set(), set()
    for caller_file, caller_line, file, line, name in pairs:
        if (callee := holder.get((file, line))) is not None and own[callee].short_name == name:
            ran.add(callee)
            if (caller := holder.get((caller_file, caller_line))) is not None:
                recorded.add((caller, callee))
    static = {(a, b): is_certain for a in ran for b, is_certain in index.callees.get(a, {}).items() if b in own}
    certain = {edge for edge, is_certain in static.items() if is_certain}
    print(f"{root.name}: {len(recorded)} recorded calls; {suite.stdout.strip().splitlines()[-1]}")
    for label, edges in (("all", set(static)), ("certain", certain)):
        right = len(edges & recorded)
        print(f"  {label}: {len(edges)} edges, precision {right / len(edges):.1%}, recall {right / len(recorded):.1%}")


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--part", choices=["speed", "graph"], help="default: both")
    parser.add_argument("--unpacked", nargs="+", type=Path, help="projects to use instead, with --python as it is")
    options = parser.parse_args()
    if options.part != "graph":
        speed(options.work.resolve())
    if options.part != "speed":
        given = [(folder.resolve(), options.python) for folder in options.unpacked or ()]
        for root, python in given or ((project.root, project.python) for project in chosen_projects(options)):
            graph(root, python)
