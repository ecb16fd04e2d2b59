"""Maven with Surefire and Failsafe."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from assertiva_shims.contract import Event, Job
from assertiva_shims.jvm import JvmRunner, Results, Sources, bridge_jar, with_launchers
from assertiva_shims.ledger import Ledger, stamps, text_of
from pytest_assertiva.wording import say

_INTEGRATION_TEST = re.compile(r"(?:^|\.)IT[A-Z]\w*(?:\$|$)|IT(?:Case)?(?:\$|$)")
_FAILED_GOAL = re.compile(r"^\[ERROR] Failed to execute goal .*", re.MULTILINE)
_CRASH = re.compile(r"The forked VM terminated|There was (?:an error in the forked process|a timeout)|Crashed tests:")
_NOT_RESULTS = frozenset({"src", "classes", "test-classes", "junitreports", "node_modules"})
_NOTHING = "NoClassIsNamedThus"


class Maven(JvmRunner):
    name = "maven"
    manifests = ("pom.xml",)

    def detect(self, folder: Path) -> str | None:
        return say("There is a `{name}`.", name="pom.xml") if (folder / "pom.xml").is_file() else None

    def covers(self, folder: Path, inner: Path) -> bool:
        return inner.resolve() in modules(folder) or "/src/" in f"/{inner.relative_to(folder).as_posix()}/"

    def command(self, tests: Sequence[str]) -> Sequence[str]:
        parts = [test.partition("[")[0].split("::") for test in tests]
        names = ["$".join(part[1:-1]) + "#" + part[-1] if len(part) > 2 else Path(part[0]).stem for part in parts]
        return ["mvn", "test", *(_choose("test", names) if names else [])]

    def run(self, job: Job) -> Iterable[Event]:
        request, ledger, sources = job.request, Ledger(job, self.name), Sources(job.root)
        poms = "\n".join(pom_text(module) for module in modules(job.root))
        goals = _goals(sources, request.tests, has_failsafe="maven-failsafe-plugin" in poms)
        is_measured = request.record and request.tests is None
        goals += ["org.jacoco:jacoco-maven-plugin:report"] if is_measured and "jacoco" in poms else []
        ledger.command = ["mvn", *goals, *request.arguments]
        options = [] if request.stop_at_failure else ["--fail-at-end", "-Dmaven.test.failure.ignore=true"]
        if jar := bridge_jar(job):
            options += [f"-Dmaven.test.additionalClasspath={jar}", f"-Dassertiva.events={job.temp / 'journals'}"]
        old = list(_outputs(job.root))
        # JaCoCo adds to the data of earlier runs.
        for file in (file for file in old if file.suffix == ".exec"):
            file.unlink()
        before = stamps(old)
        output = run_maven(job, [*options, *goals])
        written = sorted(file for file, _ in stamps(list(_outputs(job.root))) - before)
        results = Results(job, ledger, sources)
        results.read_journals(job.temp / "journals")
        for file in (file for file in written if file.name.startswith("TEST-")):
            results.read_report(file, results.module_of(_module_of(file)))
        measured = (file for file in written if file.name == "jacoco.xml" and is_measured)
        results.read_coverage((file, results.module_of(_module_of(file))) for file in measured)
        _note_trouble(job, ledger, output, results)
        return ledger.events()


def run_maven(job: Job, arguments: Sequence[str]) -> str:
    """All that it printed."""
    log = job.temp / "maven.log"
    # Maven itself is short-lived, and spends most of its time in the optimising compiler. Tests get their own JVM.
    options = job.environment.get("MAVEN_OPTS", "" if job.request.record else "-XX:TieredStopAtLevel=1")

    def run(launcher: list[str]) -> bool:
        command = [*launcher, "--batch-mode", *arguments, *job.request.arguments]
        done = job.spawn(command, {"MAVEN_OPTS": options}, log, mixed=True)
        return not done.status or bool(re.search(r"\[(?:INFO|ERROR)]", done.output))

    with_launchers(job, "mvnw", "mvn", run)
    return re.sub(r"\x1b\[[\d;]*m", "", text_of(log))


def pom_text(folder: Path) -> str:
    return re.sub(r"(?s)<!--.*?-->", "", text_of(folder / "pom.xml"))


def modules(folder: Path) -> list[Path]:
    """The folder, and those of its modules in any profile."""
    found = [folder.resolve()]
    for module in found:
        for name in re.findall(r"<(?:module|subproject)>\s*([^<]+?)\s*<", pom_text(module)):
            inner = (module / name.removesuffix("pom.xml")).resolve()
            found += [] if inner in found else [inner]
    return found


def _goals(sources: Sources, tests: Sequence[str] | None, has_failsafe: bool) -> list[str]:
    # `verify` would add only what signs and checks the package.
    if tests is None:
        return ["post-integration-test" if has_failsafe else "test"]
    unit: list[str] = []
    integration: list[str] = []
    for owner, method in sources.selected(tests):
        names = [f"{owner}#{method}+{method}[*]"] if method.isidentifier() else [owner, f"{owner}$*"]
        (integration if has_failsafe and _INTEGRATION_TEST.search(owner) else unit).extend(names)
    if not integration:
        return ["test", *_choose("test", unit)]
    return ["post-integration-test", *_choose("test", unit), *_choose("it.test", integration)]


def _choose(option: str, names: Sequence[str]) -> list[str]:
    plugin = "surefire" if option == "test" else "failsafe"
    # Most modules hold none of them. What no module ran is reported as not run.
    allowances = [f"-D{plugin}.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
    return [f"-D{option}={','.join(dict.fromkeys(names)) or _NOTHING}", *allowances]


def _outputs(root: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name not in _NOT_RESULTS and name[0] != "."]
        holds_reports = "report" in os.path.relpath(folder, root) or "result" in os.path.basename(folder)
        for name in names:
            is_report = holds_reports and name.startswith("TEST-") and name.endswith(".xml")
            if is_report or re.fullmatch(r"jacoco\.xml|jacoco.*\.exec", name):
                yield Path(folder, name)


def _module_of(file: Path) -> Path:
    return next((folder for folder in file.parents if (folder / "pom.xml").is_file()), file.parent)


def _note_trouble(job: Job, ledger: Ledger, output: str, results: Results) -> None:
    if _CRASH.search(output):
        results.note_early_end()
    if not job.children[-1].status:
        return
    goals = _FAILED_GOAL.findall(output)
    is_about_tests = goals and all(re.search("surefire-plugin|failsafe-plugin", goal) for goal in goals)
    if not (is_about_tests and (results.has_failure or _CRASH.search(output))):
        errors = re.findall(r"(?m)^\[(?:ERROR|FATAL)] (.*\S.*)", output[output.find("BUILD FAILURE") + 1 :])
        told = "\n".join(errors).partition("-> [Help")[0]
        if told or ledger:
            ledger.build_failure(told or output[-1500:])
    elif skipped := re.findall(r"(?m)^\[INFO] (.+?) \.+ ?SKIPPED", output):
        ledger.incomplete(say("Maven skipped these modules after a failure: {names}.", names=", ".join(skipped)))
