"""Builds a Python component's wheel, installs it in a clean environment, and runs the tests against it."""

import posixpath
import re
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path

from pytest_assertiva.delivery.artifacts import Artifact, failed_build
from pytest_assertiva.delivery.clean_environment import CleanEnvironment
from pytest_assertiva.delivery.repository import Repository, is_under, join
from pytest_assertiva.errors import Unanswered
from pytest_assertiva.evidence.run import RED, Attempt, Test, name_of
from pytest_assertiva.probe.project import Project
from pytest_assertiva.wording import say, some
from pytest_assertiva.workspace import janitor
from pytest_assertiva.workspace.interpreters import find_interpreter
from pytest_assertiva.workspace.lab import Lab, Part, Request

_MISSING_MODULE = re.compile(r"No module named '([\w.]+)'")
_MISSING_FILE = re.compile(r"No such file or directory: '([^']+)'")
_CANNOT_FETCH = re.compile(
    r"install(ing)? build dependencies.*error|Failed to (fetch|resolve)|No matching distribution", re.IGNORECASE
)
_IMPORT = "import importlib, sys; importlib.import_module(sys.argv[1])"


def is_package(repository: Repository, folder: str) -> bool:
    """A pyproject.toml that names no build system is an application's."""
    return join(folder, "setup.py") in repository.files or bool(
        repository.toml(path := join(folder, "pyproject.toml"), "build-system")
        and repository.toml(path, "tool", "poetry").get("package-mode") is not False
    )


def check_wheel(lab: Lab, repository: Repository, part: Part, request: Request) -> Artifact:
    manifest = repository.first(part.component.path, "pyproject.toml", "setup.py") or ""
    artifact = Artifact(say("Wheel of `{path}`", path=manifest), repository.place(manifest, "[build-system]"))
    try:
        _Trial(lab, repository, part, request, artifact).run()
    except Unanswered as reason:
        artifact.conclude(str(reason), "unknown")
    return artifact


def _failures(tests: dict[str, Test]) -> str:
    return "\n".join(attempt.failure or "" for test in tests.values() for attempt in test.attempts)


@dataclass
class _Trial:
    lab: Lab
    repository: Repository
    part: Part
    request: Request
    artifact: Artifact
    sources: dict[str, str] = field(default_factory=dict)
    """For each file of the packages in the source tree, its path in a wheel."""

    def run(self) -> None:
        lab, component = self.lab, self.part.component
        self.copy, self.project = lab.copy(), Project(lab.root)
        scratch = Path(tempfile.mkdtemp(prefix="wheel-", dir=lab.scratch))
        base = find_interpreter(lab.root / component.path, lab.root, self.part.job.python, lab.environment)
        self.clean = CleanEnvironment(
            base, scratch / "environment", base.activated(self.copy.environment({"TMPDIR": str(scratch)}))
        )
        if (wheel := self._build(scratch / "dist")) is None:
            return
        with zipfile.ZipFile(wheel) as archive:
            self.packed = {name for name in archive.namelist() if not re.match(r"[^/]+\.(dist-info|data)/", name)}
        own = self.clean.install(wheel)
        self._find_sources(own.name)
        self.omitted = [
            path
            for path, name in self.sources.items()
            if name not in self.packed and self.project.role_of(path) != "test"
        ]
        self.artifact.list_files(say("In the source tree, and not in the wheel"), self.omitted)
        self.clean.link(own.requires or ())
        if not self.sources:
            raise Unanswered(
                say("It was built, but its modules cannot be found in the source tree, so it was not tested.")
            )
        if self._imports(own):
            self._test(wheel.name)

    def _build(self, output: Path) -> Path | None:
        source = self.copy.root / self.part.component.path
        # What an earlier build left would put files into this one that a fresh checkout leaves out.
        for stale in (*source.glob("*.egg-info"), *source.glob("*/*.egg-info"), *source.glob("build/lib*")):
            janitor.remove(str(stale))
        system = self.repository.toml(join(self.part.component.path, "pyproject.toml"), "build-system")
        finished = self.clean.build(source, output, [str(need) for need in system.get("requires") or ["setuptools"]])
        self.copy.restore()
        text = self.lab.redactor.text(finished.output)
        if finished.timed_out or (finished.status and _CANNOT_FETCH.search(text)):
            self.artifact.show(text)
            raise Unanswered(say("It was not built: the build's own tools could not be had in time."))
        wheel = next(output.glob("*.whl"), None)
        if finished.status or wheel is None:
            failed_build(self.artifact, text)
        return None if finished.status else wheel

    def _find_sources(self, name: str) -> None:
        folder = self.part.component.path
        tops = {path.partition("/")[0] for path in self.packed} or {re.sub(r"[-.]", "_", name.lower())}
        own = sorted(
            path
            for path in self.repository.files
            if is_under(path, folder) and ".egg-info/" not in path and not path.endswith(".pyc")
        )
        for base in (join(folder, inner) for inner in ("src", "lib", "python", ".")):
            inside = {path: path[len(base) + bool(base) :] for path in own if is_under(path, base)}
            if any(path.partition("/")[0] in tops for path in inside.values()):
                # All that is under src/ is meant to be shipped.
                is_all = posixpath.basename(base) == "src"
                self.sources = {
                    path: inner for path, inner in inside.items() if is_all or inner.partition("/")[0] in tops
                }
                break
        self.sources = {
            path: inner
            for path, inner in self.sources.items()
            if self.project.role_of(inner.partition("/")[0] + "/_") != "test"
        }

    def _imports(self, own: metadata.Distribution) -> bool:
        """With nothing but what the wheel declares. The tests' own packages could hide a missing dependency."""
        loaded = {self.sources.get(path, "") for path in self.part.run.files}
        tops = {
            name.removesuffix("/__init__.py").removesuffix(".py")
            for name in loaded
            if re.fullmatch(r"\w+(/__init__)?\.py", name)
        }
        for module in sorted({*tops, *(point.module for point in own.entry_points.select(group="console_scripts"))}):
            finished = self.clean.run([self.clean.python, "-I", "-B", "-c", _IMPORT, module])
            last = finished.output.strip().rpartition("\n")[2]
            if finished.status and self._explain(
                last, say("Installed from its wheel, `{module}` cannot be imported.", module=module)
            ):
                self.artifact.show(self._told(finished.output))
                return False
        return True

    def _explain(self, failure: str, effect: str) -> bool:
        """Accuses the wheel if the failure names what it lacks."""
        module, file = _MISSING_MODULE.search(failure), _MISSING_FILE.search(failure)
        stem = module[1].replace(".", "/") if module else ""
        if module and (
            paths := [
                p
                for p in self.repository.matching(f"**/{stem}{{.py,/__init__.py}}")
                if self.project.role_of(p) != "test"
            ]
        ):
            self._lacks([min(paths, key=len)], effect)
        elif (
            module
            and stem.partition("/")[0] not in {name.partition("/")[0] for name in self.packed}
            and self.clean.owners({stem.partition("/")[0]})
        ):
            cause = say("It needs `{module}`, which it does not declare.", module=module[1])
            place = self.repository.place(self.artifact.place.path, "dependencies")
            self.artifact.accuse(
                "artifact-lacks-dependency", place, f"{effect} {cause}", say("Add it to the package's dependencies.")
            )
        elif (
            file
            and str(self.clean.folder) in file[1]
            and (paths := [p for p in sorted(self.repository.files) if posixpath.basename(p) == Path(file[1]).name])
        ):
            self._lacks([path for path in paths if path in self.omitted] or paths, effect)
        else:
            return False
        return True

    def _lacks(self, paths: Sequence[str], effect: str) -> None:
        message = f"{effect} " + say("It lacks {names}.", names=some(paths))
        fix = say("Put it inside the package, and have the build settings include it.")
        self.artifact.accuse("artifact-lacks-file", self.artifact.place, message, fix)

    def _test(self, name: str) -> None:
        green = [test.id for test in self.part.run.tests if test.outcome == "passed"]
        if not green:
            raise Unanswered(say("It was built, but no test passes on the source, so it was not tested."))
        helpers = [
            path for path in self.repository.files if path.endswith(".py") and self.project.role_of(path) == "test"
        ]
        helpers += [path for path in self.part.run.files if path not in self.sources]
        imported = {
            module
            for path in helpers
            for module in re.findall(
                r"(?m)(?:^\s*(?:lazy +)?(?:from|import) +|importorskip\(.)(\w+)", self.repository.text(path)
            )
        }
        self.clean.link(["pytest", *self.clean.plugins(), *self.clean.owners(imported)], ())
        lost = self._not_passing(green, None, with_omitted=False)
        # The runner's command or a setting can name a package that no test imports.
        while tools := self.clean.owners(self._tools_missed_by(lost) - imported):
            imported |= self._tools_missed_by(lost)
            self.clean.link(tools, ())
            lost = self._not_passing(green, None, with_omitted=False)
        if not lost:
            self.artifact.conclude(
                say("Tests that pass against `{name}` in a clean environment: {count}.", name=name, count=len(green)),
                "good",
            )
            return
        failures = _failures(lost)
        effect = say("Tests that pass on the source and not against the wheel: {count}.", count=len(lost))
        self.artifact.list_files(say("Tests that do not pass against the wheel"), list(lost))
        self.artifact.show(self._told(failures))
        # The files that were left out are the cause if putting them in is the cure.
        # A first run without them keeps a flaky test from looking cured.
        steady = [*self._not_passing(list(lost), list(lost), with_omitted=False)] if self.omitted else []
        if steady and len(self._not_passing(steady, steady, with_omitted=True)) < len(steady):
            named = [path for path in self.omitted if re.search(rf"\b{re.escape(Path(path).stem)}\b", failures)]
            self._lacks(named or self.omitted, effect)
        elif not any(self._explain(line, effect) for line in dict.fromkeys(failures.splitlines()) if "No " in line):
            self.artifact.conclude(f"{effect} " + say("Nothing shows that the wheel is the cause."), "unknown")

    def _tools_missed_by(self, lost: dict[str, Test]) -> set[str]:
        """The missing top-level modules that none of the wheel's own files names."""
        missing = {name.partition(".")[0] for name in _MISSING_MODULE.findall(_failures(lost))}
        shipped = (path for path in self.sources if path.endswith(".py") and self.project.role_of(path) != "test")
        return missing.difference(*(re.findall(r"\w+", self.repository.text(path)) for path in shipped if missing))

    def _not_passing(self, expected: list[str], only: list[str] | None, with_omitted: bool) -> dict[str, Test]:
        """Tests inside a package must run from the copy, which then gets the wheel's files in place of its own."""
        has_tests_inside = any(test.path in self.sources for test in self.part.run.tests)
        edits: dict[str, bytes | None] = {}
        for path, name in self.sources.items():
            installed = self.clean.packages / name
            if with_omitted and path in self.omitted:
                installed.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(self.lab.snapshot / path, installed)
            if not has_tests_inside or (not installed.exists() and self.project.role_of(path) != "test"):
                edits[path] = None
        self.copy.hold(edits)
        self.copy.restore()
        for folder in sorted({parent for path in edits for parent in (self.copy.root / path).parents}, reverse=True):
            # An empty folder would be imported as a namespace package.
            if folder.is_relative_to(self.copy.root) and folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
        component, pythons = self.part.component, self.lab.pythons
        variables = {**self.request.variables, "PYTHONDONTWRITEBYTECODE": "1", "PATH": self.clean.path}
        self.lab.pythons = pythons | {component.path: self.clean.python}
        try:
            execution = self.copy.run(
                replace(self.request, tests=only or self.request.tests, variables=variables, record=False), component
            )
        finally:
            self.lab.pythons = pythons
        ran = {test.id: test for test in execution.run.tests}
        # An id can hold the time or an address, and then only its function is the same in both runs.
        ran |= {test.name: test for test in sorted(execution.run.tests, key=lambda test: test.outcome in RED)}
        if execution.timed_out:
            raise Unanswered(" ".join(execution.run.incomplete))
        stopped = Test(id="", attempts=[Attempt(outcome="error", failure=execution.output[-5000:])])
        found = {n: ran.get(n) or ran.get(name_of(n)) or ran.get(n.partition("::")[0]) or stopped for n in expected}
        return {name: test for name, test in found.items() if test.outcome != "passed"}

    def _told(self, text: str) -> str:
        return self.lab.redactor.text(text.replace(str(self.clean.packages), "site-packages"))
