"""Compares our line and branch figures with coverage.py's on the real projects. Exits with 1 if a file differs.

python benchmarks/agreement.py WORK_FOLDER [--python PATH] [--only NAME ...]
"""

import json
import sys

from projects import CHECKOUT, Project, chosen_projects, command_line

sys.path.append(str(CHECKOUT / "tests" / "recording"))
from coverage_oracle import figures_in, figures_of


def differing_files(project: Project) -> list[str]:
    source, oracle = f"--cov={project.name}", project.folder / "coverage.json"
    for options in (["-p", "no:assertiva", "--cov-branch", f"--cov-report=json:{oracle}"], ["--assertiva", "--no-cov"]):
        if (run := project.pytest("-q", source, *options)).status:
            sys.exit(run.output[-3000:])
    theirs = figures_in(oracle, project.root)
    ours = figures_of(json.loads((project.root / ".assertiva" / "audit.json").read_bytes()))
    differing = sorted(path for path in theirs | ours if theirs.get(path) != ours.get(path))
    lines = sum(len(file["executed"]) + len(file["missing"]) for file in theirs.values())
    branches = sum(file["branches"] for file in theirs.values())
    print(f"{project.name}: {len(theirs)} files, {lines} lines, {branches} branches; differing: {differing or 'none'}")
    return differing


if __name__ == "__main__":
    differences = [differing_files(project) for project in chosen_projects(command_line(__doc__).parse_args())]
    sys.exit(any(differences))
