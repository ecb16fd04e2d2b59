"""Takes the project beside this file through the three steps of `assertiva improve`, in a temporary folder."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from operator import itemgetter
from pathlib import Path

HERE = Path(__file__).parent


def improve(project: Path, *options: str) -> dict:
    command = [sys.executable, "-m", "pytest_assertiva.cli", "improve", project, "--json", *options]
    environment = os.environ | {"ASSERTIVA_HOME": str(project.with_name("home"))}
    report = json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)
    figures = report["figures"][report["stage"]]
    print(" ".join(["$ assertiva improve", *options]))
    print(report["headline"]["text"])
    print("{tests_passed} tests, {mutants_caught} mutants caught, {mutants_missed} missed".format(**figures))
    return report


with tempfile.TemporaryDirectory() as folder:
    project = Path(shutil.copytree(HERE / "project", Path(folder, "project")))
    baseline = improve(project)
    for mutant in sorted(baseline["mutation"]["mutants"], key=itemgetter("line", "column", "original", "replacement")):
        if mutant["status"] in ("survived", "no-coverage"):
            print("  {path}:{line}  {original} -> {replacement}".format(**mutant))
    shutil.copytree(HERE / "better", baseline["workspace"], dirs_exist_ok=True)
    for pillar in improve(project)["pillars"]:
        print("  {name}: {status}".format(**pillar))
    improve(project, "--approve", "tests/test_shipping.py")
