"""What recording costs: whole pytest processes, report included, as multiples of plain pytest.

    python benchmarks/recording.py WORK_FOLDER [--python PATH] [--only NAME ...] [--rounds N] [--clock cpu]

Each round runs every mode once, so that a drift in the machine's speed touches them all. Figures are medians.
"No caches" is a fresh checkout: both sides start without the project's bytecode, and ours without its own cache.
"""

import operator
import re
import shutil
import sys
from statistics import median

from projects import Project, Timed, chosen_projects, command_line, let_coverage_tell_tests_apart

# semver's own options turn pytest-cov on, which would slow the plain run and flatter every ratio.
_WITHOUT_COVERAGE = ("-q", "--no-cov")
_WITHOUT_US = ("-p", "no:assertiva")
_COLD_PLAIN, _COLD = "plain, no caches", "--assertiva, no caches"
# pytest and pluggy are loaded first, as they are in any run.
_TIME_UNUSED = """
import time, pytest
from _pytest.config import get_config
config = get_config([])
start = time.perf_counter()
config.pluginmanager.import_plugin("pytest_assertiva.plugin")
print((time.perf_counter() - start) * 1000)
"""


def modes_of(project: Project) -> dict[str, tuple[str, ...]]:
    plain = (*_WITHOUT_COVERAGE, *_WITHOUT_US)
    recording = (*_WITHOUT_COVERAGE, "--assertiva")
    return {
        "plain": plain,
        "unused": _WITHOUT_COVERAGE,
        "--assertiva": recording,
        "--cov-context=test": ("-q", *_WITHOUT_US, f"--cov={project.name}", "--cov-context=test"),
        _COLD: recording,
        _COLD_PLAIN: plain,  # Last, because it writes the bytecode that the next round needs.
    }


def outcomes_of(run: Timed) -> list[str]:
    if run.status:
        sys.exit(f"{run.output[-3000:]}\nThe suite is not green, so its time means nothing.")
    return re.findall(r"\d+ (?:passed|skipped|xfailed|xpassed)", run.output.splitlines()[-1])


def measure(project: Project, rounds: int, clock: str) -> dict[str, float]:
    modes = modes_of(project)
    expected = outcomes_of(project.pytest(*modes["plain"]))
    project.pytest(*modes["--assertiva"])  # With the line above, this fills Python's bytecode caches.
    times: dict[str, list[float]] = {mode: [] for mode in modes}
    for _ in range(rounds):
        for mode, arguments in modes.items():
            if mode == _COLD:
                shutil.rmtree(project.home)
            if mode in (_COLD, _COLD_PLAIN):
                for folder in list(project.root.rglob("__pycache__")):
                    shutil.rmtree(folder)
            run = project.pytest(*arguments)
            if outcomes_of(run) != expected:
                sys.exit(f"{project.name}, {mode}: {outcomes_of(run)}, but plain pytest has {expected}.")
            times[mode].append(getattr(run, clock))
    ratios = {
        mode: median(map(operator.truediv, times[mode], times[_COLD_PLAIN if mode == _COLD else "plain"], strict=False))
        for mode in modes
        if mode != _COLD_PLAIN
    }
    loading = median(float(project.run("-c", _TIME_UNUSED).output) for _ in range(rounds))
    return ratios | {"plain": median(times["plain"]), "loading unused (ms)": loading}


def main() -> None:
    let_coverage_tell_tests_apart()
    parser = command_line(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="use cpu on a busy machine")
    options = parser.parse_args()
    for number, project in enumerate(chosen_projects(options)):
        figures = measure(project, options.rounds, options.clock)
        if number == 0:
            print("| Suite | plain (s) |", " | ".join(list(figures)[1:]), "|")
            print("|---" * (len(figures) + 1) + "|")
        print(f"| {project.name} |", " | ".join(f"{figure:.2f}" for figure in figures.values()), "|", flush=True)


if __name__ == "__main__":
    main()
