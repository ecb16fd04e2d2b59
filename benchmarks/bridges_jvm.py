"""What the JVM bridge costs on Apache Commons CLI, and whether our counts are Maven's and PIT's own.

    python benchmarks/bridges_jvm.py WORK_FOLDER [--rounds N] [--pit]

The project is put together from its POM, sources and test sources on Maven Central. Every run starts from a tree
without build output, and has the same goals. In a new folder, an untimed audit fills Maven's cache.
"""

import argparse
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
import zipfile
from collections import Counter
from pathlib import Path

from projects import Timed

NAME, VERSION = "commons-cli", "1.10.0"
# Its licence check objects to a tree that is not its release archive.
OPTIONS = ["-Drat.skip=true"]
GOALS = ["test", "org.jacoco:jacoco-maven-plugin:report"]
MUTATED = "org.apache.commons.cli.OptionGroup"


def assemble(work: Path) -> Path:
    root = work / f"{NAME}-{VERSION}"
    if not (root / "pom.xml").exists():
        work.mkdir(parents=True, exist_ok=True)
        for kind in ("pom", "jar:sources", "jar:test-sources"):
            artifact = f"-Dartifact={NAME}:{NAME}:{VERSION}:{kind}"
            subprocess.run(
                ["mvn", "-B", "-q", "dependency:copy", artifact, "-DoutputDirectory=."], cwd=work, check=True
            )
        for suffix, part in (("sources", "main"), ("test-sources", "test")):
            with zipfile.ZipFile(work / f"{root.name}-{suffix}.jar") as archive:
                for name in archive.namelist():
                    if not name.startswith("META-INF") and not name.endswith("/"):
                        archive.extract(name, root / "src" / part / ("java" if name.endswith(".java") else "resources"))
        shutil.copy(work / f"{root.name}.pom", root / "pom.xml")
    return root


def timed(root: Path, *command: str | Path) -> Timed:
    shutil.rmtree(root / "target", ignore_errors=True)
    environment = os.environ | {"ASSERTIVA_HOME": str(root.with_name("home"))}
    wall, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    wall, cpu = time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return Timed(done.returncode, done.stdout, wall, cpu)


def audit(root: Path, *arguments: str) -> Timed:
    command = [sys.executable, "-m", "pytest_assertiva.cli", "audit", "--json", f"--runner-args={OPTIONS[0]}"]
    return timed(root, *command, *arguments)


def compare_counts(plain: Timed, ours: Timed) -> None:
    totals = re.findall(r"Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)\S*$", plain.output, re.M)
    theirs = [int(count) for count in totals[-1]]
    outcomes = Counter(test["outcome"] for test in json.loads(ours.output)["tests"] if test["attempts"])
    counted = [outcomes.total(), outcomes["failed"], outcomes["error"], outcomes["skipped"]]
    print(f"Run, failed, errors, skipped. Maven: {theirs}. Assertiva: {counted}.")
    if counted != theirs:
        sys.exit("The counts differ.")


def compare_with_pit(root: Path) -> None:
    """PIT by itself, and then through us, from a POM that declares it."""
    own = shutil.copytree(root, root.with_name("with-pit"), dirs_exist_ok=True)
    example = (Path(__file__).parent.parent / "examples/maven/pom.xml").read_text()
    [plugin] = re.findall(r"(?s)<plugin>\s*<groupId>org.pitest.*?</plugin>", example)
    pom = (own / "pom.xml").read_text()
    (own / "pom.xml").write_text(re.sub(r"(?s)(<build>.*?<plugins>)", lambda found: found[1] + plugin, pom, count=1))
    plain = timed(own, "mvn", "-B", *OPTIONS, "test-compile", "pitest:mutationCoverage", f"-DtargetClasses={MUTATED}")
    [(generated, detected)] = re.findall(r"Generated (\d+) mutations Killed (\d+)", plain.output)
    ours = audit(own, "--mutate", f"src/main/java/{MUTATED.replace('.', '/')}.java")
    statuses = Counter(mutant["status"] for mutant in json.loads(ours.output)["mutation"]["mutants"])
    counted = (statuses.total(), statuses["killed"] + statuses["timeout"])
    print(f"Mutants, detected. PIT: {generated}, {detected}. Assertiva: {counted[0]}, {counted[1]}.")
    if counted != (int(generated), int(detected)):
        sys.exit("The counts differ.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, help="folder for the project")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pit", action="store_true", help="also compare one class's mutants with PIT's own run")
    options = parser.parse_args()
    root = assemble(options.work.resolve())
    maven = ["mvn", "-B", *OPTIONS, *GOALS]
    jars = root.with_name("home") / "bridges"
    if not any(jars.glob("jvm-*.jar")):
        audit(root, "--execute")
    jar = max(jars.glob("jvm-*.jar"), key=lambda file: file.stat().st_mtime)
    bridge = [f"-Dmaven.test.additionalClasspath={jar}", f"-Dassertiva.events={root / 'target/events'}"]

    def with_bridge() -> Timed:
        run = timed(root, *maven, *bridge)
        if not any((root / "target/events").iterdir()):
            sys.exit("The listener recorded nothing.")
        return run

    ways = {
        "Maven alone": lambda: timed(root, *maven),
        "with the bridge": with_bridge,
        "audit --execute": lambda: audit(root, "--execute"),
    }
    rounds = [{name: run() for name, run in ways.items()} for _ in range(options.rounds)]
    for one in rounds[:1]:
        compare_counts(one["Maven alone"], one["audit --execute"])
    for name in ways if rounds else ():
        wall, cpu = (statistics.median(getattr(one[name], kind) for one in rounds) for kind in ("wall", "cpu"))
        added = statistics.median(one[name].wall / one["Maven alone"].wall - 1 for one in rounds)
        print(f"{name:16} {wall:6.1f} s wall {cpu:6.1f} s CPU {added:+7.1%} wall")
    if options.pit:
        compare_with_pit(root)


if __name__ == "__main__":
    main()
