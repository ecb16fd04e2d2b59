"""Gradle, with an init script that attaches the listener to each JVM test task."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from assertiva_shims.contract import Event, Job
from assertiva_shims.jvm import BRIDGE, JvmRunner, Results, Sources, bridge_jar, with_launchers
from assertiva_shims.ledger import Ledger, text_of
from pytest_assertiva.wording import say

_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_MANIFESTS = (*_SETTINGS, "build.gradle", "build.gradle.kts")
_OPTIONS = (
    "--console=plain",
    "--no-scan",
    "--no-configure-on-demand",
    "-Dorg.gradle.configuration-cache=false",
    "-Dorg.gradle.unsafe.configuration-cache=false",
    "-Dorg.gradle.unsafe.isolated-projects=false",
    "-Pkotlin.compiler.execution.strategy=in-process",
)


class Gradle(JvmRunner):
    name = "gradle"
    manifests = _MANIFESTS

    def detect(self, folder: Path) -> str | None:
        found = next((name for name in _MANIFESTS if (folder / name).is_file()), None)
        return say("There is a `{name}`.", name=found) if found else None

    def covers(self, folder: Path, inner: Path) -> bool:
        path = f"/{inner.relative_to(folder).as_posix()}/"
        if re.search(r"/(?:src|buildSrc|build-logic)/", path):
            return True
        is_gradles = any((inner / name).is_file() for name in _MANIFESTS)
        return is_gradles and _has_settings(folder) and not _has_settings(inner)

    def command(self, tests: Sequence[str]) -> Sequence[str]:
        parts = [test.partition("[")[0].split("::") for test in tests]
        names = ["$".join(part[1:-1]) + "." + part[-1] if len(part) > 2 else Path(part[0]).stem for part in parts]
        return ["gradle", "test", *(word for name in names for word in ("--tests", name))]

    def run(self, job: Job) -> Iterable[Event]:
        request, ledger, sources = job.request, Ledger(job, self.name), Sources(job.root)
        ledger.command = [*self.command(request.tests or ()), *request.arguments]
        jar, plan = bridge_jar(job), job.temp / "plan.json"
        orders = {
            "bridge": jar and str(jar),
            "tests": None if request.tests is None else _patterns(sources, request.tests),
            "coverage": request.record and request.tests is None,
            "failFast": request.stop_at_failure,
        }
        (job.temp / "orders.json").write_text(json.dumps(orders), encoding="utf-8")
        options = [
            *_OPTIONS,
            # A daemon of this copy's own ends with it, and no other build is given it.
            f"-Dorg.gradle.daemon.registry.base={job.temp.with_name('.gradle-daemons')}",
            f"-Dassertiva.folder={job.temp}",
            f"--init-script={BRIDGE / 'gradle' / 'attach.gradle'}",
            *([] if request.record else ["--no-build-cache"]),
            *([] if request.stop_at_failure else ["--continue"]),
        ]

        def run(launcher: list[str]) -> bool:
            done = job.spawn([*launcher, *options, ":assertivaTests", *request.arguments])
            return not done.status or "FAILURE: " in done.output

        with_launchers(job, "gradlew", "gradle", run)
        done, results = job.children[-1], Results(job, ledger, sources)
        results.read_journals(job.temp / "journals")
        tasks = json.loads(text_of(plan) or "[]")
        for task in tasks:
            module = results.module_of(task["module"])
            for file in sorted((job.temp / "reports" / str(task["number"])).glob("TEST-*.xml")):
                results.read_report(file, module)
            if task["omitted"] and request.tests is None:
                test = ledger.test(results.module_of(task["script"]).rstrip("/"), task["name"])
                ledger.attempt(test, "not-run", failure=_why_omitted(task["omitted"]))
        reports = ((job.temp / "reports" / f"{task['number']}.xml", task["module"]) for task in tasks)
        results.read_coverage((file, results.module_of(module)) for file, module in reports if file.exists())
        if done.status and re.search(r"Gradle Test Executor \d+' finished with non-zero", done.output):
            results.note_early_end()
        elif done.status and tasks:
            errors = re.findall(r"(?m)^(?:e: .*|.*: error: .*)", done.output)
            causes = re.findall(r"(?s)\* What went wrong:\n(.*?)\n\n", done.output)
            if not results.has_failure or not all("failing tests" in cause for cause in causes):
                ledger.build_failure(
                    "\n".join(dict.fromkeys([*map(str.strip, errors), *causes])) or done.output[-1500:]
                )
        return ledger.events()


def _has_settings(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _SETTINGS)


def _patterns(sources: Sources, tests: Sequence[str]) -> list[str]:
    patterns = []
    for owner, method in sources.selected(tests):
        patterns += [f"{owner}.{method}"] if method and "*" not in method else [owner, f"{owner}$*"]
    return patterns or ["NoClassIsNamedThus"]


def _why_omitted(kind: str) -> str:
    if kind == "device":
        return say("These tests need a device or an emulator.")
    if kind == "target":
        return say("These tests run on another platform than the JVM.")
    return say("`check` does not run this task. Add its name to `runner-arguments`.")
