"""Times `assertiva verify` on a change with 20 new tests, against running each of them in a process of its own.

    python benchmarks/verify.py WORK_FOLDER [--only semver cachetools]

In each real project the change corrects one function and adds 20 tests for it. The rival does the least that a tool
with one process a test can: it checks the old code out, and starts pytest once for each new test. Both also run the
whole suite once, which is left out of both times. Everything else that verify does counts, its start and report too.
"""

import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from projects import Project, chosen_projects, command_line

NEW_TESTS = 20
CODE = "def pages_for(total, size):\n    return {}\n"
TEST = "\n\ndef test_{0}_full_pages():\n    assert pages_for({0}0, 10) == {0}\n"
IGNORED = "__pycache__/\n.coverage*\n*.egg-info/\n"


def git(project: Project, *words: str | Path) -> None:
    author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *author, *words], cwd=project.root, check=True, capture_output=True)


@contextlib.contextmanager
def changed(project: Project) -> Iterator[Path]:
    """Yields the new test file. The project is put back afterwards."""
    [package] = [path.parent for path in project.root.glob(f"src/{project.name}/__init__.py")] or [
        project.root / project.name
    ]
    code, tests = package / "paging.py", project.root / "tests" / "test_paging.py"
    try:
        code.write_text(CODE.format("total // size + 1"))
        git(project, "init", "-q")
        (project.root / ".git" / "info" / "exclude").write_text(IGNORED)
        git(project, "add", "-A")
        git(project, "commit", "-qm", "Before")
        code.write_text(CODE.format("-(-total // size)"))
        cases = "".join(TEST.format(number) for number in range(1, NEW_TESTS + 1))
        tests.write_text(f"from {project.name}.paging import pages_for\n{cases}")
        yield tests
    finally:
        code.unlink()
        tests.unlink(missing_ok=True)
        shutil.rmtree(project.root / ".git")


def with_verify(project: Project) -> float:
    run = project.run("-m", "pytest_assertiva.cli", "verify", "--json")
    report = json.loads(run.output[run.output.index("{") :])  # A slow run tells of its progress first.
    if [test["on_old_code"] for test in report["changed_tests"]] != ["fails"] * NEW_TESTS or run.status:
        sys.exit(f"{project.name}: {report['headline']['text']} {report['incomplete']}")
    return run.wall - float(report["runs"][0]["seconds"])


def one_process_a_test(project: Project, tests: Path) -> float:
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        git(project, "checkout-index", "--all", f"--prefix={folder}/")
        old_tests = shutil.copy(tests, Path(folder, "tests"))
        for number in range(1, NEW_TESTS + 1):
            paths = f"pythonpath={folder}/src {folder} {folder}/tests"
            run = project.pytest("-q", "-o", paths, f"{old_tests}::test_{number}_full_pages")
            if run.status != 1:
                sys.exit(f"{project.name}: the test did not fail on the old code.\n{run.output}")
    return time.perf_counter() - started


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.set_defaults(only=["semver", "cachetools", "marshmallow"])
    options = parser.parse_args()
    print("| Project | verify (s) | one process a test (s) | times faster |\n|---|---|---|---|")
    for project in chosen_projects(options):
        with changed(project) as tests:
            with_verify(project)  # Fills the bytecode caches.
            pairs = [(with_verify(project), one_process_a_test(project, tests)) for _ in range(options.rounds)]
        ours, theirs = map(median, zip(*pairs, strict=True))
        print(f"| {project.name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
