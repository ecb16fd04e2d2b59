"""`go test`, read from its JSON stream."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from assertiva_shims.contract import Event, Job, Runner
from assertiva_shims.ledger import Ledger, exactly, is_within, text_of
from pytest_assertiva.wording import say

_FUNCTION = re.compile(r"^func +((?:Test|Example|Fuzz)\w*) *\(", re.MULTILINE)
_OUTCOMES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FRAMING = re.compile(r"\s*(?:=== [A-Z]+|--- [A-Z]+:) ")
_LISTING = "{{.ImportPath}}\t{{.Dir}}{{range .TestGoFiles}}\t{{.}}{{end}}{{range .XTestGoFiles}}\t{{.}}{{end}}"


@dataclass
class _Package:
    folder: str
    places: dict[str, tuple[str, int]] = field(default_factory=dict)
    """The file and line of each function that can be a test."""

    def place(self, test: str) -> tuple[str, int | None]:
        return self.places.get(test.partition("/")[0], (self.folder, None))


class Go(Runner):
    name = "go"
    ecosystem = "go"
    manifests = ("go.mod",)

    def detect(self, folder: Path) -> str | None:
        if (folder / "go.mod").is_file() and any(folder.rglob("*_test.go")):
            return say("There is a `{name}`.", name="go.mod")
        return None

    def command(self, tests: Sequence[str]) -> Sequence[str]:
        folders = sorted({f"./{Path(test.partition('::')[0]).parent}".removesuffix("/.") for test in tests})
        names = [test.partition("::")[2] for test in tests]
        return ["go", "test", *(folders or ["./..."]), *(["-run", _pattern(names)] if names and all(names) else [])]

    def list(self, job: Job) -> Iterable[Event]:
        ledger, packages = Ledger(job, self.name), _packages(job)
        records = [*_go_test(job, ["./...", "-list", "."])] if packages else []
        told = "".join(record["Output"] for record in records if record["Action"] == "build-output")
        for record in records:
            package, name = packages.get(record.get("Package", "")), record.get("Output", "").strip()
            if package and name in package.places:
                ledger.test(package.places[name][0], name, package.places[name][1])
            elif package and record["Action"] == "fail":
                ledger.error_outside(package.folder, told or job.children[-1].output)
        return ledger.events()

    def run(self, job: Job) -> Iterable[Event]:
        request, ledger, packages = job.request, Ledger(job, self.name), _packages(job)
        ledger.command = [*self.command(request.tests or ()), *request.arguments]
        profile = job.temp / "cover.out"
        options = ["-count=1", *(["-failfast"] if request.stop_at_failure else [])]
        if request.record and request.tests is None:
            options += ["-coverpkg=./...", f"-coverprofile={profile}"]
        for selection in _selections(packages, request.tests):
            _read(job, ledger, packages, _go_test(job, [*selection, *options]))
        if text_of(profile).count("\n") > 1 and (found := ledger.read(profile, "coverage")):
            folders = {name: package.folder for name, package in packages.items()}
            ledger.coverage(found, lambda path: _in_folder(folders, path))
        return ledger.events()


def _in_folder(folders: dict[str, str], path: str) -> str | None:
    package, _, name = path.rpartition("/")
    return f"{folders[package]}/{name}".removeprefix("./") if package in folders else None


def _packages(job: Job) -> dict[str, _Package]:
    listing, arguments = job.temp / "packages", job.request.arguments
    tags = [word for at, word in enumerate(arguments) if "-tags" in (word[:5], arguments[at - 1] if at else "")]
    job.spawn([job.program("go"), "list", "-e", *tags, "-f", _LISTING, "./..."], results=listing)
    packages = {}
    for name, folder, *files in (line.split("\t") for line in text_of(listing).splitlines()):
        if Path(folder).is_relative_to(job.root):
            package = packages[name] = _Package(Path(folder).relative_to(job.root).as_posix())
            for file in files:
                text, path = text_of(Path(folder, file)), f"{package.folder}/{file}".removeprefix("./")
                line = position = 0
                for found in _FUNCTION.finditer(text):
                    line, position = line + text.count("\n", position, found.start()), found.start()
                    package.places[found[1]] = (path, line + 1)
    return packages


def _selections(packages: dict[str, _Package], tests: Sequence[str] | None) -> Iterator[list[str]]:
    """A pattern holds for all packages of a command, so a subset takes one command for each."""
    if tests is None:
        yield from [["./..."]] if packages else ()
        return
    for name, package in packages.items():
        paths = {path for path, _ in package.places.values()}
        names = [test.partition("::")[2] for test in tests if "::" in test and test.partition("::")[0] in paths]
        files = [test for test in tests if "::" not in test]
        names += [test for test, (path, _) in package.places.items() if any(is_within(path, file) for file in files)]
        if names:
            yield [name, "-run", _pattern(names)]


def _pattern(names: Iterable[str]) -> str:
    return "|".join("/".join(map(exactly, name.split("/"))) for name in names)


def _go_test(job: Job, options: Sequence[str]) -> Iterator[dict[str, Any]]:
    stream = job.temp / "go.json"
    job.spawn([job.program("go"), "test", "-json", *options, *job.request.arguments], results=stream)
    with stream.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            if line.startswith("{") and line.endswith("}\n"):
                yield json.loads(line)
            elif unbuilt := re.match(r"FAIL\s+(\S+) \[\w+ failed]", line):
                # Before Go 1.24 this line is no JSON.
                yield {"Action": "fail", "Package": unbuilt[1], "FailedBuild": unbuilt[1]}


def _read(job: Job, ledger: Ledger, packages: dict[str, _Package], records: Iterable[dict[str, Any]]) -> None:
    ids: dict[str, dict[str, str]] = {}
    running: dict[str, set[str]] = {}
    output: dict[tuple[str, str], list[str]] = {}
    failed: set[str] = set()
    build_output: list[str] = []
    for record in records:
        action, name, test = record["Action"], record.get("Package", ""), record.get("Test", "")
        package, seen = packages.get(name) or _Package(name), ids.setdefault(name, {})
        if action == "build-output":
            build_output.append(record["Output"])
        elif action == "output" and not _FRAMING.match(record["Output"]):
            output.setdefault((name, test), []).append(record["Output"])
        elif action == "run":
            path, line = package.place(test)
            seen[test] = ledger.test(path, test, line)
            running.setdefault(name, set()).add(test)
        elif action in _OUTCOMES and test in seen:
            told = "".join(output.pop((name, test), ())) if action != "pass" else None
            ledger.attempt(seen[test], _OUTCOMES[action], record.get("Elapsed", 0.0), told)
            running[name].discard(test)
            failed.update([name] if action == "fail" else [])
        elif action in _OUTCOMES and not test:
            told = "".join(output.pop((name, ""), ()))
            if record.get("FailedBuild") or "[build failed]" in told:
                ledger.build_failure("".join(build_output) or job.children[-1].output)
            elif action == "fail" and running.get(name):
                for unfinished in running[name]:
                    ledger.attempt(seen[unfinished], "failed", 0.0, "".join(output.get((name, unfinished), ())) + told)
            elif action == "fail" and name not in failed:
                ledger.error_outside(package.folder, told)
            # A panic, or a TestMain that runs nothing, leaves tests out without a word.
            is_narrowed = any(word.lstrip("-").startswith(("run", "skip")) for word in job.request.arguments)
            if (action == "fail" or not seen) and not is_narrowed:
                for function, (path, line) in package.places.items():
                    if function not in seen and re.match(r"Test(?!Main$|[a-z])", function):
                        ledger.test(path, function, line)
