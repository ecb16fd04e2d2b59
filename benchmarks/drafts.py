"""The share of a real module's survivors that `assertiva improve --draft` kills.

    python benchmarks/drafts.py WORK_FOLDER [--only semver]

With --recheck, each draft is also checked without Assertiva: plain pytest must pass it, and fail it with its mutant
written to the file.
"""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from projects import Project, chosen_projects, command_line

MODULES = {
    "semver": "src/semver/version.py",
    "cachetools": "src/cachetools/__init__.py",
    "marshmallow": "src/marshmallow/validate.py",
    "tomlkit": "tomlkit/_utils.py",
    "jinja2": "src/jinja2/utils.py",
}


def recheck(project: Project, report: dict[str, Any]) -> int:
    """How many drafts do not hold."""
    mutants = {mutant["id"]: mutant for mutant in report["mutation"]["mutants"]}
    drafts = {draft["test"]: mutants[draft["mutant"]] for draft in report["drafts"] if draft["test"]}
    added = [Path(shutil.copy(Path(report["workspace"], c["id"]), project.root / c["id"])) for c in report["changes"]]
    module = project.root / MODULES[project.name]
    original = module.read_text(encoding="utf-8")
    lines = original.splitlines(keepends=True)
    try:
        wrong = len(drafts) if drafts and project.pytest("-q", *drafts).status else 0
        for test, mutant in drafts.items():
            start, end = (
                len("".join(lines[: mutant[f"{at}line"] - 1])) + mutant[f"{at}column"] - 1 for at in ("", "end_")
            )
            module.write_text(original[:start] + mutant["replacement"] + original[end:], encoding="utf-8")
            shutil.rmtree(module.with_name("__pycache__"), ignore_errors=True)
            wrong += project.pytest("-q", test).status != 1
    finally:
        module.write_text(original, encoding="utf-8")
        shutil.rmtree(module.with_name("__pycache__"), ignore_errors=True)
        for file in added:
            file.unlink()
    return wrong


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--recheck", action="store_true")
    parser.set_defaults(only=["semver", "marshmallow", "tomlkit"])
    options = parser.parse_args()
    for project in chosen_projects(options):
        project.install("hypothesis")
        improve = ("-m", "pytest_assertiva.cli", "improve")
        project.run(*improve, "--discard")
        run = project.run(*improve, "--draft", "--json", "--mutate", MODULES[project.name])
        if not run.output.startswith("{"):
            sys.exit(run.output)
        report = json.loads(run.output)
        results = Counter(draft["result"] for draft in report["drafts"])
        tests = {draft["test"] for draft in report["drafts"] if draft["test"]}
        print(f"{MODULES[project.name]}: {len(tests)} drafts kill {results['killed']} of {results.total()} survivors")
        print(f"  {dict(results)}; qualification {report['qualification']}; {run.cpu:.0f} s of CPU", flush=True)
        if options.recheck:
            print(f"  drafts that plain pytest contradicts: {recheck(project, report)}", flush=True)


if __name__ == "__main__":
    main()
