"""`cargo test`, read from the JSON messages of Cargo and of Rust's test harness."""

import contextlib
import functools
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from assertiva_shims.contract import Event, Job, Runner
from assertiva_shims.ledger import Ledger, text_of
from pytest_assertiva.wording import say

_HEADING = re.compile(r"\s+(?:Running .*\((.+)\)|Doc-tests \S+)$")
_DOCTEST = re.compile(r"(.+?\.\w+) - (.*\(line (\d+)\).*)")
_OUTCOMES = {"ok": "passed", "failed": "failed", "ignored": "skipped"}
_AS_JSON = ("-Z", "unstable-options", "--format", "json")


@dataclass
class _Program:
    """What one test executable, or one crate's documentation tests, printed."""

    artifact: dict[str, Any] | None
    records: list[dict[str, Any]] = field(default_factory=list)
    other: list[str] = field(default_factory=list)


class Cargo(Runner):
    name = "cargo"
    ecosystem = "rust"
    manifests = ("Cargo.toml",)

    def detect(self, folder: Path) -> str | None:
        return say("There is a `{name}`.", name="Cargo.toml") if (folder / "Cargo.toml").is_file() else None

    def covers(self, folder: Path, inner: Path) -> bool:
        workspace = _manifest(folder).get("workspace")
        if not isinstance(workspace, dict) or "workspace" in _manifest(inner):
            return False
        path = inner.relative_to(folder).as_posix()
        return not any(fnmatchcase(f"{path}/", f"{name.strip('/')}/*") for name in workspace.get("exclude", ()))

    def command(self, tests: Sequence[str]) -> Sequence[str]:
        return ["cargo", "test", "--workspace", *(["--", *_filters(tests)] if _filters(tests) else [])]

    def list(self, job: Job) -> Iterable[Event]:
        return self._events(job, ["--list"])

    def run(self, job: Job) -> Iterable[Event]:
        return self._events(job, ["--report-time", *_filters(job.request.tests or ())])

    def _events(self, job: Job, options: Sequence[str]) -> Iterable[Event]:
        ledger = Ledger(job, self.name)
        ledger.command = self.command(job.request.tests or ())
        arguments = [*job.request.arguments, "--"]
        own, passed_on = arguments[: arguments.index("--")], arguments[arguments.index("--") + 1 : -1]
        own += [] if any(word.startswith(("-p", "--package", "--workspace")) for word in own) else ["--workspace"]
        own += [] if job.request.stop_at_failure else ["--no-fail-fast"]
        _outdate_copied_builds(job)
        stream = job.temp / "cargo.log"
        command = [job.program("cargo"), "test", "--message-format=json", "--color=never", *own]
        job.spawn([*command, "--", *_AS_JSON, *options, *passed_on], _variables(job), stream, mixed=True)
        status, places = job.children[-1].status, _Places(job.root)
        programs = list(_programs(stream, ledger))
        has_failure = False
        for program in programs:
            if any(record.get("type") == "suite" for record in program.records):
                has_failure |= _read(program, ledger, places)
            elif program.artifact:
                has_failure |= _run_alone(job, program.artifact, ledger, places, "--list" in options)
        if status and ledger and not has_failure and all(program.records for program in programs):
            ledger.error_outside("Cargo.toml", "".join(programs[-1].other))
        return ledger.events()


def _manifest(folder: Path) -> dict[str, Any]:
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text_of(folder / "Cargo.toml"))
    return {}


def _filters(tests: Sequence[str]) -> list[str]:
    """None if a file or a documentation test is among them, which the harness cannot pick."""
    names = [test.partition("::")[2].partition("[#")[0] for test in tests]
    return ["--exact", *names] if names and all(re.fullmatch(r"\w[\w:#]*", name) for name in names) else []


def _variables(job: Job) -> dict[str, str]:
    # The harness prints JSON if RUSTC_BOOTSTRAP is set at all. With no crate of this name, rustc stays stable.
    bootstrap = job.environment.get("RUSTC_BOOTSTRAP", "assertiva_json_output")
    # A target folder that is shared with the user's own builds must not get a mutant's.
    target = str(job.root / "target")
    return {
        "RUSTC_BOOTSTRAP": bootstrap,
        "CARGO_TARGET_DIR": target,
        "CARGO_BUILD_BUILD_DIR": target,
        "CARGO_TERM_QUIET": "false",
        "CARGO_TERM_VERBOSE": "false",
    }


def _outdate_copied_builds(job: Job) -> None:
    """Cargo would reuse the executables that were copied, with the path of the user's own folder compiled in."""
    target = job.root / "target"
    if target.is_symlink():
        target.unlink()
    mark = target / ".built-here"
    if target.is_dir() and text_of(mark) != str(job.root):
        described = job.temp / "metadata.json"
        if job.spawn([job.program("cargo"), "metadata", "--no-deps", "--format-version=1"], results=described).status:
            return
        for package in json.loads(described.read_bytes())["packages"]:
            for crate in (Path(crate["src_path"]).resolve() for crate in package["targets"]):
                if crate.is_relative_to(job.top) and crate.exists():
                    crate.touch()
    target.mkdir(exist_ok=True)
    mark.write_text(str(job.root), encoding="utf-8")


def _programs(stream: Path, ledger: Ledger) -> Iterator[_Program]:
    artifacts: dict[str, dict[str, Any]] = {}
    errors: list[str] = []
    program = _Program(None)
    for line in text_of(stream).splitlines(keepends=True):
        record = _record(line)
        if heading := _HEADING.match(line.rstrip()):
            yield from [program] if program.artifact or program.records else ()
            program = _Program(artifacts.get(Path(heading[1] or "").name))
        elif record.get("reason") == "compiler-artifact" and record["executable"]:
            artifacts[Path(record["executable"]).name] = record
        elif record.get("reason") == "compiler-message" and record["message"]["level"] == "error":
            errors.append(record["message"]["rendered"])
        elif record.get("reason") == "build-finished" and not record["success"]:
            ledger.build_failure("".join(errors or program.other[-20:]))
        elif "type" in record:
            program.records.append(record)
        elif not record:
            program.other.append(line)
    yield from [program] if program.artifact or program.records else ()


def _record(line: str) -> dict[str, Any]:
    """A test's child process can leave text at the start of the harness's line."""
    start = 0 if line.startswith('{"reason"') else line.find('{ "type": ')
    with contextlib.suppress(ValueError):
        return dict(json.loads(line[start:])) if start >= 0 else {}
    return {}


class _Places:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._functions = functools.cache(self._read_functions)

    def relative(self, file: str | Path) -> str:
        return Path(file).relative_to(self._root).as_posix() if Path(file).is_relative_to(self._root) else str(file)

    def find(self, artifact: dict[str, Any] | None, name: str) -> tuple[str, str, int | None]:
        if not artifact:
            doctest = _DOCTEST.fullmatch(name)
            return (doctest[1], doctest[2], int(doctest[3])) if doctest else ("Cargo.toml", name, None)
        file = Path(artifact["target"]["src_path"])
        folder = file.parent
        *modules, function = name.split("::")
        for module in modules:
            folder /= module.removeprefix("r#")
            file = next((f for f in (folder.with_suffix(".rs"), folder / "mod.rs") if f.is_file()), file)
        return self.relative(file), name, self._functions(file).get(function)

    def _read_functions(self, file: Path) -> dict[str, int]:
        lines = enumerate(text_of(file).split("\n"), start=1)
        return {found[1]: number for number, line in lines if (found := re.search(r"\bfn (\w+)", line))}


def _read(program: _Program, ledger: Ledger, places: _Places) -> bool:
    """Whether a test failed."""
    running: dict[str, str] = {}
    has_failure = False
    expected = started = 0
    for record in program.records:
        event, name = record.get("event"), record.get("name", "")
        if record["type"] == "suite":
            expected += record.get("test_count", 0)
        elif event in ("started", "discovered"):
            test = ledger.test(*places.find(program.artifact, name))
            running.update({name: test} if event == "started" else {})
            started += 1
        elif event in _OUTCOMES and name in running:
            told = "\n".join(filter(None, (record.get("stdout"), record.get("message"))))
            ledger.attempt(running.pop(name), _OUTCOMES[event], float(record.get("exec_time", 0)), told)
            has_failure |= event == "failed"
    # An abort, a stack overflow or `process::exit` ends the executable, and with it every test that was running.
    has_crashed = any("test failed" in line for line in program.other)
    for test in running.values() if has_crashed else ():
        ledger.attempt(test, "error", failure="".join(program.other))
    if started < expected:
        ledger.incomplete(say("{count} of {total} tests did not run.", count=expected - started, total=expected))
    return has_failure or (has_crashed and bool(running))


def _run_alone(job: Job, artifact: dict[str, Any], ledger: Ledger, places: _Places, listing: bool) -> bool:
    """A target with `harness = false` takes none of our options, and is one test. Whether it failed."""
    target = artifact["target"]
    path = places.relative(target["src_path"])
    test = ledger.test(path, target["name"])
    if listing or not any(test.startswith(asked) for asked in job.request.tests or [""]):
        return False
    kind = target["kind"][0]
    choice = [f"--{kind}", target["name"]] if kind in ("test", "bin", "example", "bench") else ["--lib"]
    command = [job.program("cargo"), "test", "--manifest-path", artifact["manifest_path"], *choice]
    done = job.spawn(command, _variables(job))
    ledger.attempt(test, "failed" if done.status else "passed", done.seconds, done.output if done.status else None)
    return bool(done.status)
