"""Replays a repository's own history through `assertiva verify`, to find false accusations.

    python benchmarks/replay.py CLONE [--count 20] [--start REVISION] [options of verify, such as --python ENVIRONMENT]

It checks out, in CLONE, each of the latest commits that touch both code and tests, so use a clone that you can spare.
Every exit other than 0 is printed with its reasons, to be read.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pytest_assertiva.source.languages import language_of
from pytest_assertiva.verify.change import side_of
from pytest_assertiva.workspace.git import git, names


def commits_with_code_and_tests(clone: Path, start: str) -> Iterator[str]:
    for commit in git(clone, "rev-list", "--first-parent", "--min-parents=1", start).decode().split():
        paths = names(clone, "diff", "--name-only", f"{commit}~1", commit)
        code = [path for path in paths if side_of(path) == "code" and language_of(path)]
        is_product = any("/" in path and not path.startswith("docs/") for path in code)
        if is_product and any(side_of(path) == "test" for path in paths):
            yield commit


def replay(clone: Path, commit: str, passed_on: list[str], reports: Path) -> str:
    git(clone, "checkout", "--quiet", "--force", "--detach", commit)
    options = ["--base", "HEAD~1", *passed_on, "--json", "--report-dir", reports / commit[:10]]
    command = [sys.executable, "-m", "pytest_assertiva.cli", "verify", clone, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    report = json.loads(done.stdout or "{}")
    blocking = [finding for finding in report.get("findings", ()) if finding["fingerprint"] in report["blocking"]]
    verdict = report.get("verdict", "unanswered")
    if verdict == "failed" and any(finding["rule"] == "suite-red" for finding in blocking):
        verdict = "red suite"
    print(commit[:10], f"{verdict:10}", git(clone, "log", "-1", "--format=%s").decode().strip()[:80], flush=True)
    reasons = [f"[{finding['rule']}] {finding['message']}" for finding in blocking]
    for reason in [*reasons, *report.get("incomplete", [done.stderr])][:5]:
        print("    ", reason[-400:], flush=True)
    return str(verdict)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--start", default="origin/HEAD")
    parser.add_argument("--reports", type=Path, help="keep each commit's report here")
    options, passed_on = parser.parse_known_args()
    clone = options.clone.resolve()
    commits = zip(range(options.count), commits_with_code_and_tests(clone, options.start), strict=False)
    with tempfile.TemporaryDirectory() as scratch:
        reports = options.reports or Path(scratch)
        verdicts = Counter(replay(clone, commit, passed_on, reports) for _, commit in commits)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))


if __name__ == "__main__":
    main()
