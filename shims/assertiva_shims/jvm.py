"""What Maven and Gradle share: the listener, and the way from classes to source files."""

import functools
import os
import re
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BytesIO
from pathlib import Path

from assertiva_shims.contract import Event, Job, Runner
from assertiva_shims.ledger import Ledger, is_within, text_of
from pytest_assertiva.evidence.events import read_events
from pytest_assertiva.evidence.run import RED
from pytest_assertiva.home import digest, home_folder, write_atomically
from pytest_assertiva.source.languages import language_of
from pytest_assertiva.wording import say

_HERE = Path(__file__).parent
# In the wheel, or in a checkout.
BRIDGE = (_HERE if (_HERE / "jvm_bridge").exists() else _HERE.parents[1]) / "jvm_bridge" / "src"
_SOURCES = (".java", ".kt", ".groovy", ".scala")
_OUTPUT_FOLDERS = frozenset({"target", "build", "out", "node_modules"})
_SIGNATURE = re.compile(r"^([^(\[]*\w)\([^()]*\)(?=\[|$)")
_DECLARATION = re.compile(
    r"(?:\b(?:void|fun|def)|\w>+)\s+(?:[`\"]([^`\"]+)[`\"]|([\w$]+))\s*\(|\b(?:class|object)\s+(\w+)"
)


class JvmRunner(Runner):
    ecosystem = "jvm"

    def list(self, job: Job) -> Iterable[Event]:
        """Neither build tool can list tests without running them, so they are read from the source."""
        ledger = Ledger(job, self.name)
        for path in Sources(job.root).paths:
            language = language_of(path)
            if language and language.reader and language.may_hold_tests(path):
                try:
                    facts = language.read(text_of(job.root / path), path)
                except (SyntaxError, ValueError, RecursionError) as error:
                    ledger.error_outside(path, str(error))
                    continue
                templates = {group.name for group in facts.groups if group.opted_out}
                for function in facts.functions:
                    if function.title and function.owner not in templates:
                        ledger.test(path, function.title, function.line)
        return ledger.events()


def bridge_jar(job: Job) -> Path | None:
    """Compiled once for each version of its source. Without a compiler, results come from the XML reports."""
    sources = sorted(path for path in BRIDGE.glob("main/**/*") if path.is_file())
    jar = home_folder() / "bridges" / f"jvm-{digest(*(path.read_bytes() for path in sources))}.jar"
    search = os.pathsep.join(filter(None, (_bin_of(job.environment.get("JAVA_HOME")), job.environment.get("PATH"))))
    if jar.exists() or not (javac := shutil.which("javac", path=search)):
        return jar if jar.exists() else None
    classes = job.temp / "bridge"
    shutil.copytree(BRIDGE / "main" / "resources", classes)
    options = ["-source", "8", "-target", "8", "-nowarn", "-Xlint:-options", "-proc:none", "-implicit:none"]
    places: list[str | Path] = ["-sourcepath", BRIDGE / "signatures", "-classpath", classes, "-d", classes]
    if job.spawn([javac, *options, *places, *(path for path in sources if path.suffix == ".java")]).status:
        return None
    with zipfile.ZipFile(packed := BytesIO(), "w") as archive:
        for file in filter(Path.is_file, classes.rglob("*")):
            archive.writestr(file.relative_to(classes).as_posix(), file.read_bytes())
    try:
        write_atomically(jar, packed.getvalue())
    except OSError:
        write_atomically(jar := job.temp / jar.name, packed.getvalue())
    return jar


def _bin_of(java_home: str | None) -> str | None:
    return java_home and os.path.join(java_home, "bin")


def with_launchers(job: Job, wrapper: str, program: str, run: Callable[[list[str]], bool]) -> None:
    """The project's wrapper, or the installed tool if the wrapper cannot fetch its own. `run` says if it started."""
    has_wrapper = (job.root / wrapper).is_file()
    if has_wrapper and (run([job.program("bash", "sh"), wrapper]) or job.children[-1].timed_out):
        return
    if not has_wrapper or shutil.which(program, path=job.environment.get("PATH")):
        run([job.program(program)])


class Sources:
    """The source files of a build. A class is named as the JVM names it, and a module by its folder."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.paths: list[str] = []
        self._by_stem: dict[str, list[str]] = {}
        for folder, inner, names in os.walk(root):
            prefix = (Path(folder).relative_to(root).as_posix() + "/").removeprefix("./")
            # Below `src`, a folder with such a name is a package.
            skipped = () if "/src/" in f"/{prefix}" else _OUTPUT_FOLDERS
            inner[:] = sorted(name for name in inner if name[0] != "." and name not in skipped)
            for name in sorted(name for name in names if name.endswith(_SOURCES)):
                self.paths.append(prefix + name)
                self._by_stem.setdefault(name.rpartition(".")[0], []).append(prefix + name)
        self._text = functools.cache(lambda path: text_of(root / path))
        self.file_of = functools.cache(self._file_of)
        self.declarations = functools.cache(self._declarations)

    def package(self, path: str) -> str:
        found = re.search(r"(?m)^\s*package\s+([\w.`]+)", self._text(path))
        return found[1].replace("`", "") if found else ""

    def classes(self, path: str) -> list[str]:
        """The qualified names of the classes that a file may declare at its top level."""
        names = [Path(path).stem, *re.findall(r"(?m)^(?:[\w@]+ +)*(?:class|object) +(\w+)", self._text(path))]
        return [f"{self.package(path)}.{name}".lstrip(".") for name in dict.fromkeys(names)]

    def _file_of(self, name: str, module: str) -> str | None:
        outer = name.partition("$")[0]
        package, _, simple = outer.rpartition(".")
        named = [path for path in self._by_stem.get(simple, ()) if self.package(path) == package]
        own = [path for path in named if path.startswith(module)]
        others = (path for path in self.paths if path.startswith(module) and simple in self._text(path))
        fitting = own or [path for path in others if outer in self.classes(path)] or named
        # A module's own file is nearer than that of a module inside it.
        return min(fitting, key=lambda path: path.count("/"), default=None)

    def _declarations(self, path: str) -> dict[str, list[int]]:
        lines: dict[str, list[int]] = {}
        for number, line in enumerate(self._text(path).split("\n"), start=1):
            for found in _DECLARATION.finditer(line):
                lines.setdefault(found[found.lastindex or 0], []).append(number)
        return lines

    def place(self, test: str, module: str) -> tuple[str, str, int | None]:
        """The file, the name within it and the line of `package.Class$Inner::method[1]`."""
        owner, _, name = test.partition("::")
        path = self.file_of(owner, module)
        if path is None:
            return module.rstrip("/") or ".", test, None
        classes = owner.rpartition(".")[2].split("$")
        declared = self.declarations(path)
        start = declared.get(classes[-1], [1])[0]
        line = next((line for line in declared.get(name.partition("[")[0], ()) if line >= start), start)
        return path, "::".join([*classes, *filter(None, [name])]), line

    def selected(self, tests: Sequence[str]) -> Iterator[tuple[str, str]]:
        """The class and the method for each test asked for. Without a method, it is all of the class."""
        for test in tests:
            path, _, title = test.partition("::")
            if not title:
                files = (file for file in self.paths if is_within(file, path))
                yield from ((name, "") for file in files for name in self.classes(file))
            elif path in self.paths:
                *classes, method = title.partition("[")[0].split("::")
                declared, prefix = self.declarations(path), f"{self.package(path)}.".lstrip(".")
                if classes and all(name in declared for name in classes) and self._is_method(method, path):
                    yield prefix + "$".join(classes), method
                elif (outer := [*classes, method][0]).isidentifier():
                    yield prefix + outer, ""

    def _is_method(self, name: str, path: str) -> bool:
        is_class = name[:1].isupper() and re.search(rf"\bclass\s+{re.escape(name)}\b", self._text(path))
        return not is_class and (name.isidentifier() or f"`{name}`" in self._text(path))


class Results:
    """The listener's events where it ran, and the XML reports for every other test."""

    def __init__(self, job: Job, ledger: Ledger, sources: Sources) -> None:
        self._root = job.root
        self._ledger = ledger
        self._sources = sources
        self._heard: set[tuple[str, str]] = set()
        self._has_early_end = False
        self.has_failure = False

    def module_of(self, folder: str | Path) -> str:
        path = Path(folder).resolve()
        return (
            f"{path.relative_to(self._root).as_posix()}/".removeprefix("./") if path.is_relative_to(self._root) else ""
        )

    def read_journals(self, folder: Path) -> None:
        journals = [events for file in folder.glob("*.jsonl") if (events := list(read_events(file)))]
        ids: dict[tuple[str, str], str] = {}
        for session, *events in sorted(journals, key=lambda events: events[0]["started"]):
            module = self.module_of(session.get("module") or session["root"])
            for event in (event for event in events if event["event"] != "end"):
                name = event.get("id") or event["test"]
                # Within one execution a test that comes again is retried. In another, it is a test of its own.
                key = (session["execution"], name)
                if key not in ids:
                    ids[key] = self._ledger.test(*self._sources.place(name, module))
                    self._heard.add((module, re.split(r"\$|::", name)[0]))
                if event["event"] == "attempt":
                    self._ledger.attempt(ids[key], event["outcome"], event["duration"], event.get("failure"))
                    self.has_failure |= event["outcome"] in RED
                    if "::" not in name:
                        self._ledger.keep(ids[key])
            if not events or events[-1]["event"] != "end":
                self.note_early_end(module)

    def note_early_end(self, module: str | None = None) -> None:
        """Without a module, it is the build tool that says so, perhaps of a process that is already noted."""
        if module is not None or not self._has_early_end:
            place = (module or "").rstrip("/") or "."
            self._ledger.incomplete(say("A test process of `{module}` ended before its tests did.", module=place))
        self._has_early_end = True

    def read_report(self, file: Path, module: str) -> None:
        if (module, file.stem.removeprefix("TEST-").partition("$")[0]) in self._heard:
            return
        found = self._ledger.read(file, "tests")
        for test in found.tests if found else ():
            owner, _, name = test.id.partition("::")
            if (module, owner.partition("$")[0]) not in self._heard:
                is_class = name in (owner, "(unnamed)", "classMethod", "initializationError")
                name = _SIGNATURE.sub(r"\1", name).removesuffix("[jvm]")
                test_id = self._ledger.test(*self._sources.place(owner if is_class else f"{owner}::{name}", module))
                self._ledger.attempts(test_id, test.attempts)
                self.has_failure |= test.outcome in RED
                if is_class:
                    self._ledger.keep(test_id)

    def read_coverage(self, reports: Iterable[tuple[Path, str]]) -> None:
        """Each is a JaCoCo report and its module. A file in several, as under an aggregate report, is merged."""
        merged = None
        for file, module in reports:
            if found := self._ledger.read(file, "coverage"):
                by_class, found.coverage = found.coverage, {}
                merged = merged or found
                for written, lines in by_class.items():
                    if path := self._sources.file_of(written.rpartition(".")[0].replace("/", "."), module):
                        merged.lines(path).absorb(lines)
        if merged:
            self._ledger.coverage(merged, lambda path: path)
