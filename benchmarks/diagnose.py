"""How often `assertiva diagnose` has a planted bug's line among its suspects.

    python benchmarks/diagnose.py WORK_FOLDER [--bugs N] [--seed N] [--with-diff] [--only NAME ...]

A bug is a random edit to one statement that fails at least one test. It counts as found if its statement is among the
suspects of the largest group. git and history know nothing of the edit, unless `--with-diff` is given.
"""

import json
import shutil
import sys
from collections import Counter

from projects import Project, chosen_projects, command_line
from random_edits import Edit, applied, commit, random_edits


def groups_of(project: Project) -> list[dict]:
    options = ("--experiments=0", "--seed=1", "--timeout=120", "--runner-args=--no-cov --tb=no", "--one-line")
    folder = project.folder / "diagnosis"
    run = project.run(
        "-P", "-m", "pytest_assertiva.cli", "diagnose", *options, "--python", project.python, "--report-dir", folder
    )
    return [] if run.status else json.loads((folder / "diagnose.json").read_bytes())["groups"]


def rank_of(edit: Edit, groups: list[dict]) -> int | None:
    places = [(suspect["path"], suspect["line"]) for suspect in groups[0]["suspects"]] if groups else []
    return places.index((edit.path, edit.line)) + 1 if (edit.path, edit.line) in places else None


def measure(project: Project, bugs: int, seed: int, with_diff: bool) -> Counter[str]:
    tally: Counter[str] = Counter()
    repository, hidden = project.root / ".git", project.folder / "hidden.git"
    if hidden.exists():
        hidden.rename(repository)
    commit(project.root)
    shutil.rmtree(project.home, ignore_errors=True)
    # The benchmark of selection may have found out already which edits no test notices.
    known = project.folder / "verdicts.json"
    verdicts = json.loads(known.read_text()) if known.exists() else {}
    # A method that is gone has no line to suspect.
    edits = (e for e in random_edits(project, seed) if e.kind != "method removed" and verdicts.get(str(e), True))
    if not with_diff:
        repository.rename(hidden)
    try:
        while tally["bugs"] < bugs:
            with applied(project, edit := next(edits)):
                groups = groups_of(project)
            if groups:
                rank = rank_of(edit, groups)
                print(f"{edit.path}:{edit.line}, {edit.kind}: rank {rank}, {len(groups)} groups", file=sys.stderr)
                tally.update({"bugs": 1, "in the top 5": bool(rank), "first": rank == 1, "one group": len(groups) == 1})
    finally:
        if hidden.exists():
            hidden.rename(repository)
    return tally


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--bugs", type=int, default=5, help="for each project")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--with-diff", action="store_true")
    options = parser.parse_args()
    for number, project in enumerate(chosen_projects(options)):
        tally = measure(project, options.bugs, options.seed, options.with_diff)
        if number == 0:
            print("| Project |", " | ".join(tally), "|\n" + "|---" * (len(tally) + 1) + "|")
        print(f"| {project.name} |", " | ".join(str(int(count)) for count in tally.values()), "|", flush=True)


if __name__ == "__main__":
    main()
