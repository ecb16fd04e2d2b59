"""How often `assertiva diagnose` has a planted bug's line among its suspects.

    python benchmarks/diagnose.py WORK_FOLDER [--bugs N] [--seed N] [--only NAME ...]

A bug is a random edit to one statement that fails at least one test. It counts as found if its statement is among the
suspects of the largest group. With the diff, the edit is uncommitted. Without, git and history know nothing of it.
"""

import json
import shutil
from collections import Counter

from projects import Project, chosen_projects, command_line
from random_edits import Edit, applied, commit, random_edits


def groups_of(project: Project) -> list[dict]:
    options = ("--experiments=0", "--seed=1", "--timeout=120", "--runner-args=--no-cov --tb=line", "--one-line")
    folder = project.folder / "diagnosis"
    run = project.run(
        "-P", "-m", "pytest_assertiva.cli", "diagnose", *options, "--python", project.python, "--report-dir", folder
    )
    return [] if run.status else json.loads((folder / "diagnose.json").read_bytes())["groups"]


def rank_of(edit: Edit, groups: list[dict]) -> int | None:
    places = [(suspect["path"], suspect["line"]) for suspect in groups[0]["suspects"]] if groups else []
    return places.index((edit.path, edit.line)) + 1 if (edit.path, edit.line) in places else None


def measure(project: Project, bugs: int, seed: int) -> Counter[str]:
    tally: Counter[str] = Counter()
    repository, hidden = project.root / ".git", project.folder / "hidden.git"
    if hidden.exists():
        hidden.rename(repository)
    commit(project.root)
    shutil.rmtree(project.home, ignore_errors=True)
    # A method that is gone has no line to suspect.
    edits = (edit for edit in random_edits(project, seed) if edit.kind != "method removed")
    while tally["bugs"] < bugs:
        with applied(project, edit := next(edits)):
            if not (with_diff := groups_of(project)):
                continue
            repository.rename(hidden)
            try:
                without = groups_of(project)
            finally:
                hidden.rename(repository)
        tally["bugs"] += 1
        for name, groups in (("with the diff", with_diff), ("without", without)):
            rank = rank_of(edit, groups)
            tally.update(
                {f"top 5 {name}": bool(rank), f"first {name}": rank == 1, f"one group {name}": len(groups) == 1}
            )
    return tally


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--bugs", type=int, default=3, help="for each project")
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    for number, project in enumerate(chosen_projects(options)):
        tally = measure(project, options.bugs, options.seed)
        if number == 0:
            print("| Project |", " | ".join(tally), "|\n" + "|---" * (len(tally) + 1) + "|")
        print(f"| {project.name} |", " | ".join(str(int(count)) for count in tally.values()), "|", flush=True)


if __name__ == "__main__":
    main()
