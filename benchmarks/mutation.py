"""Mutation testing beside its peers: one module of each real project, one worker, no cache, whole process.

    python benchmarks/mutation.py WORK_FOLDER [--only NAME ...] [--parts peers cosmic-ray workers package]

Each tool gets its own environment and its own copy of the project. A mutant counts if the tool ran it.
"""

import json
import math
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil
from projects import CHECKOUT, RELEASES, Project, Release, command_line, prepare

MODULES = {
    "semver": "src/semver/version.py",
    "cachetools": "src/cachetools/__init__.py",
    "tomlkit": "tomlkit/api.py",
    "marshmallow": "src/marshmallow/validate.py",
    "jinja2": "src/jinja2/utils.py",
}
# No peer can run semver with its own settings, which turn on coverage and doctests. Every tool gets these instead.
PLAIN_SETTINGS = "[pytest]\ntestpaths = tests\npythonpath = src tests\n"
CAUGHT = ("killed", "timeout")


class Measure(NamedTuple):
    seconds: float
    mutants: int
    """0 if the tool failed, or passed the time limit."""

    @property
    def each(self) -> float:
        return self.seconds / self.mutants


def timed(project: Project, limit: float, *command: str | Path) -> float:
    """Runs a program of the project's environment. What it prints is left in `last.log`."""
    return project.timed([project.python.with_name(str(command[0])), *command[1:]], limit)


def fresh(release: Release, work: Path, python: str, tool: str) -> Project:
    needs = ("-e", f"{CHECKOUT}[cosmic-ray]") if tool == "assertiva-extras" else (tool,)
    project = prepare(release, work / tool, python, ("-e", str(CHECKOUT)) if tool == "assertiva" else needs)
    for leftover in (project.home, *(project.root / name for name in ("mutants", ".irradiate", ".moonbuggy"))):
        shutil.rmtree(leftover, ignore_errors=True)
    if release.name == "semver":
        (project.root / ".pytest.ini").unlink(missing_ok=True)
        (project.root / "pytest.ini").write_text(PLAIN_SETTINGS)
    # Compiles pytest and the project once, as their user will have.
    project.pytest("-q", "--collect-only")
    return project


def our_mutants(project: Project) -> list[dict]:
    return json.loads((project.root / ".assertiva/audit.json").read_bytes())["mutation"]["mutants"]


def assertiva(project: Project, limit: float, workers: int = 1) -> Measure:
    options = (f"--assertiva-mutate={MODULES[project.name]}", f"--assertiva-workers={workers}")
    seconds = timed(project, 3600, "pytest", "-q", *options)
    return Measure(seconds, sum(mutant["status"] not in ("no-coverage", "not-run") for mutant in our_mutants(project)))


def irradiate(project: Project, limit: float) -> Measure:
    report = project.root / "report.json"
    report.unlink(missing_ok=True)
    options = "--workers 1 --no-cache --covered-only --no-source-patch --pytest-args=--tb=native --report json"
    paths = [MODULES[project.name]]
    if project.name == "marshmallow":
        # It puts a file's folder on the import path, where types.py would hide the standard library's.
        others = {str(file.relative_to(project.root)) for file in project.root.glob("src/**/*.py")} - {*paths}
        paths = ["src", *(f"--ignore={other}" for other in others)]
    seconds = timed(project, limit, "irradiate", "run", *paths, *options.split(), "-o", report)
    files = json.loads(report.read_bytes())["files"].values() if report.exists() else ()
    return Measure(seconds, sum(m["status"] != "NoCoverage" for file in files for m in file["mutants"]))


def moonbuggy(project: Project, limit: float) -> Measure:
    module, results = Path(MODULES[project.name]), project.root / ".moonbuggy/results.jsonl"
    options = ("--source", module.parent, "--include", module, "--jobs", "1", "--no-cache", "--flaky-probe", "0")
    seconds = timed(project, limit, "moonbuggy", *options)
    lines = results.read_text().splitlines() if results.exists() and seconds < limit else ()
    return Measure(seconds, sum(json.loads(line)["status"] not in ("NO_COVERAGE", "SKIPPED") for line in lines))


def mutmut(project: Project, limit: float) -> Measure:
    module, settings = Path(MODULES[project.name]), project.root / "pyproject.toml"
    selection, more = ["tests"], ""
    if project.name == "semver":
        selection += ["-k", "not run_package_directly and not when_called_from_main"]
        more = 'process_isolation = "forkserver"\nalso_copy = ["pytest.ini"]\n'
    if project.name == "marshmallow":
        # By default mutmut runs the suite twice in one process, and some of its tests pass only once.
        more = 'process_isolation = "forkserver"\n'
    own = f'[tool.mutmut]\nsource_paths = ["{module.parts[0]}"]\nonly_mutate = ["{module}"]\n{more}'
    own += f"pytest_add_cli_args_test_selection = {json.dumps(selection)}\n"
    settings.write_text(settings.read_text().partition("\n[tool.mutmut]")[0] + "\n" + own)
    seconds = timed(project, limit, "mutmut", "run", "--max-children", "1")
    results = project.root / "mutants" / f"{module}.meta"
    statuses = json.loads(results.read_bytes())["exit_code_by_key"].values() if results.exists() else ()
    # 33 is its status for a mutant that no test reaches.
    return Measure(seconds, sum(status not in (None, 33) for status in statuses))


PEERS: dict[str, Callable[[Project, float], Measure]] = {
    "irradiate": irradiate,
    "moonbuggy": moonbuggy,
    "mutmut": mutmut,
}


def geometric_mean(ratios: list[float]) -> str:
    return f"{math.prod(ratios) ** (1 / len(ratios)):.1f} (of {len(ratios)})" if ratios else "not measured"


def peers(get: Callable[[Release, str], Project], releases: list[Release], limit: float) -> None:
    print("| Module | Assertiva | " + " | ".join(PEERS) + " | Fastest peer, a mutant | mutmut, a module |")
    by_mutant, by_module = [], []
    for release in releases:
        ours = assertiva(get(release, "assertiva"), limit)
        theirs = {name: measure(get(release, name), limit) for name, measure in PEERS.items()}
        cells = [
            f"{1000 * m.each:.0f} ms ({m.mutants}, {m.seconds:.0f} s)" if m.mutants else f"none in {m.seconds:.0f} s"
            for m in (ours, *theirs.values())
        ]
        fastest = min((measure.each for measure in theirs.values() if measure.mutants), default=0) / ours.each
        whole = theirs["mutmut"].seconds / ours.seconds if theirs["mutmut"].mutants else 0
        by_mutant += filter(None, [fastest])
        by_module += filter(None, [whole])
        over = "over " if theirs["mutmut"].seconds >= limit else ""
        print(f"| {release.name} | {' | '.join(cells)} | {fastest:.1f} | {over}{whole:.1f} |", flush=True)
    print(f"Geometric means: {geometric_mean(by_mutant)} a mutant, {geometric_mean(by_module)} a module")


def cosmic_ray(project: Project, sample: int) -> float:
    """Ours runs all its mutants, and cosmic-ray a random sample. Each verdict that differs is printed."""
    module, root = MODULES[project.name], project.root
    (root / ".assertiva.toml").write_text('operators = "cosmic-ray"')
    ours = assertiva(project, 0)
    (root / ".assertiva.toml").unlink()
    config, session = project.folder / "cosmic-ray.toml", project.folder / "session.sqlite"
    session.unlink(missing_ok=True)
    command = f"{project.python} -m pytest -x -q -p no:cacheprovider"
    config.write_text(
        f'[cosmic-ray]\nmodule-path = "{module}"\ntimeout = 30.0\nexcluded-modules = []\n'
        f'test-command = "{command}"\ndistributor.name = "local"\n'
    )
    timed(project, 600, "cosmic-ray", "init", config, session)
    lines = {mutant["line"] for mutant in our_mutants(project) if mutant["status"] != "no-coverage"}
    with sqlite3.connect(session) as work:
        jobs = work.execute("SELECT job_id, start_pos_row FROM mutation_specs ORDER BY operator_name, occurrence")
        jobs = list(jobs)
        kept = set(random.Random(0).sample([job for job, line in jobs if line in lines], sample))
        for table in ("mutation_specs", "work_items"):
            work.executemany(f"DELETE FROM {table} WHERE job_id = ?", [(job,) for job, _ in jobs if job not in kept])
    seconds = timed(project, 3600, "cosmic-ray", "exec", config, session)
    dump = project.folder / "dump.jsonl"
    dump.write_bytes(subprocess.check_output([project.python.with_name("cosmic-ray"), "dump", session]))
    compared, differing = compare_verdicts(project, dump)
    ratio = seconds / sample / ours.each
    times = f"{1000 * ours.each:.0f} ms ({ours.mutants}) against {1000 * seconds / sample:.0f} ms ({sample})"
    print(f"{project.name}: {times}: {ratio:.0f} times; {len(differing)} of {compared} verdicts differ", *differing)
    return ratio


def compare_verdicts(project: Project, dump: Path) -> tuple[int, list[str]]:
    from pytest_assertiva.formats.reading import read

    text = (project.root / MODULES[project.name]).read_text().splitlines(keepends=True)

    def program(mutant: dict) -> str:
        before = "".join(text[: mutant["line"] - 1]) + text[mutant["line"] - 1][: mutant["column"] - 1]
        after = text[mutant["end_line"] - 1][mutant["end_column"] - 1 :] + "".join(text[mutant["end_line"] :])
        return "".join((before + mutant["replacement"] + after).split())

    ours = {program(mutant): mutant for mutant in our_mutants(project)}
    pairs = [(ours.get(program(theirs.model_dump())), theirs) for theirs in read(dump, "mutation").mutants]
    pairs = [(mutant, theirs) for mutant, theirs in pairs if mutant]
    differing = [(m, theirs) for m, theirs in pairs if (m["status"] in CAUGHT) != (theirs.status in CAUGHT)]
    return len(pairs), [f"\n  {m['id']} at line {m['line']}: {m['status']}, theirs {t.status}" for m, t in differing]


def workers(project: Project) -> float:
    one = assertiva(project, 0).seconds
    shutil.rmtree(project.home)
    two = assertiva(project, 0, workers=2).seconds
    rounds = [(assertiva(project, 0).seconds, timed(project, 600, "pytest", "-q")) for _ in range(3)]
    again, plain = map(statistics.median, zip(*rounds, strict=True))
    print(f"{project.name}: one worker {one:.1f} s, two {two:.1f} s; rerun {again:.2f} s, the suite {plain:.2f} s")
    return one / two


def package(project: Project) -> None:
    """Memory is the proportional set size of all its processes together, sampled each second."""
    started, samples = time.perf_counter(), []
    command = [project.python, "-m", "pytest", "-q", f"--assertiva-mutate={Path(MODULES[project.name]).parent}"]
    run = psutil.Popen(command, cwd=project.root, env=project.environment(), stdout=subprocess.DEVNULL)
    while run.poll() is None:
        try:
            samples.append(sum(process.memory_full_info().pss for process in (run, *run.children(recursive=True))))
        except psutil.Error:
            continue
        time.sleep(1)
    quarters = [samples[len(samples) * n // 4 : len(samples) * (n + 1) // 4] for n in range(4)]
    medians = ", ".join(str(sorted(quarter)[len(quarter) // 2] >> 20) for quarter in quarters)
    statuses = [mutant["status"] for mutant in our_mutants(project)]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in sorted(set(statuses)))
    print(f"{project.name}: {len(statuses)} mutants in {time.perf_counter() - started:.0f} s: {counts}")
    print(f"Peak {max(samples) >> 20} MB; median in each quarter of the run: {medians} MB")


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--parts", nargs="+", default=["peers"], choices=["peers", "cosmic-ray", "workers", "package"])
    parser.add_argument("--limit", type=float, default=300, help="seconds for a peer; mutmut's finished mutants count")
    parser.add_argument("--sample", type=int, default=20, help="mutants that cosmic-ray itself runs")
    options = parser.parse_args()
    releases = [release for release in RELEASES if not options.only or release.name in options.only]

    def get(release: Release, tool: str) -> Project:
        return fresh(release, options.work, options.python, tool)

    if "peers" in options.parts:
        peers(get, releases, options.limit)
    if "cosmic-ray" in options.parts:
        ratios = [cosmic_ray(get(release, "assertiva-extras"), options.sample) for release in releases]
        print(f"Geometric mean against cosmic-ray: {geometric_mean(ratios)}")
    if "workers" in options.parts:
        print(f"Two workers against one: {geometric_mean([workers(get(r, 'assertiva')) for r in releases])}")
    if "package" in options.parts:
        package(get(RELEASES[-1], "assertiva"))


if __name__ == "__main__":
    sys.exit(main())
