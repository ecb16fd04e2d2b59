"""Any command that the settings name. A test's name reaches it as one argument, never through a shell."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from assertiva_shims.contract import Blocked, Event, Job, Runner
from assertiva_shims.ledger import Ledger, exactly, is_within, stamps, text_of
from assertiva_shims.tap import read_tap
from pytest_assertiva.evidence.run import RED, Test
from pytest_assertiva.settings import Settings, load_settings, suggest
from pytest_assertiva.wording import say
from pytest_assertiva.workspace import janitor
from pytest_assertiva.workspace.copies import project_files
from pytest_assertiva.workspace.processes import Finished

_PLACEHOLDERS = ("file", "name", "pattern", "report")
_PLACEHOLDER = re.compile(r"\{(file|name|pattern|report)}")
_SHELL_SYNTAX = re.compile(r"[|&;<>$`*\n]|^\w+=")
_QUOTED = re.compile(r"'[^']*'|\"(?:\\.|[^\"\\])*\"|\\.")
_INTERPRETER = re.compile(r"(?:ba|z|da|k)?sh|python[\d.]*|node|ruby|perl|php|pwsh")
_NO_SUCH_TEST = "no_test_is_named_thus"
_WHOLE = "test-command"


class Template(Runner):
    name = "command"
    ecosystem = "command"
    manifests = (".assertiva.toml",)

    def detect(self, folder: Path) -> str | None:
        return say("The settings name a `test-command`.") if load_settings(folder).test_command else None

    def command(self, tests: Sequence[str]) -> Sequence[str]:
        return ["assertiva", "audit", "--execute", "--runner", self.name]

    def list(self, job: Job) -> Iterable[Event]:
        session = _Session(job)
        if not session.is_by_file and not session.is_by_name:
            return super().list(job)
        for file, name in session.units() if session.build() else ():
            session.ledger.test(file, name)
        return session.ledger.events()

    def run(self, job: Job) -> Iterable[Event]:
        session, asked = _Session(job), job.request.tests
        for file, name in session.units() if session.build() else ():
            unit = "::".join(filter(None, (file, name)))
            if asked is None or not unit or any(is_within(unit, one) or is_within(one, unit) for one in asked):
                has_failed = session.run(file, name)
                if job.children and (job.children[-1].timed_out or (has_failed and job.request.stop_at_failure)):
                    break
        return session.ledger.events()


class _Session:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._settings: Settings = load_settings(job.root)
        template = self._settings.test_command
        if not template.strip():
            raise Blocked(say("Set `test-command` in .assertiva.toml, as docs/runners.md shows."))
        self.is_by_file = "{file}" in template
        self.is_by_name = "{name}" in template or "{pattern}" in template
        self.ledger = Ledger(job, Template.name)
        as_written = {key: f"{{{key}}}" for key in _PLACEHOLDERS}
        self.ledger.command = _words(template, as_written, "test-command")
        self._runs = 0
        self._unmatched: dict[str, str | None] = {}

    def build(self) -> bool:
        _remove_copied_cmake_builds(self._job)
        if not self._settings.build_command:
            return True
        built = self._job.spawn(_words(self._settings.build_command, {}, "build-command"))
        if built.status:
            self.ledger.build_failure(built.output[-1500:])
        return not built.status

    def units(self) -> Iterator[tuple[str, str]]:
        """The file and the name for each run of the command. Either can be empty."""
        settings, root = self._settings, self._job.root
        patterns = [pattern.replace("\\", "/").removeprefix("./") for pattern in settings.test_files]
        if any(Path(pattern).is_absolute() or not pattern for pattern in patterns):
            raise Blocked(say("`test-files` takes globs that are relative to the project."))
        files = sorted({f.relative_to(root).as_posix() for pattern in patterns for f in root.glob(pattern)})
        if self.is_by_name and not settings.list_command:
            raise Blocked(say("A `test-command` with a test's name needs a `list-command` that prints the names."))
        needs_files = "{file}" in settings.list_command if self.is_by_name else self.is_by_file
        if needs_files and not files:
            raise Blocked(say("No file matches `test-files`. Set it to the test files, as globs."))
        for file in files if needs_files else [""]:
            yield from self._listed(file) if self.is_by_name else [(file, "")]

    def _listed(self, file: str) -> Iterator[tuple[str, str]]:
        listing = self._job.temp / "names.txt"
        done = self._job.spawn(_words(self._settings.list_command, {"file": file}, "list-command"), results=listing)
        if done.status:
            raise Blocked(say("`list-command` failed. {output}", output=done.output[-1500:].strip()))
        for line in dict.fromkeys(filter(None, map(str.strip, text_of(listing).split("\n")))):
            path, separator, name = line.partition("::")
            has_path = separator and not file and self.is_by_file
            if self.is_by_file and not file and not has_path:
                raise Blocked(say("`list-command` must print FILE::NAME, and printed `{line}`.", line=line))
            yield (path, name) if has_path else (file, line)

    def run(self, file: str, name: str) -> bool:
        """Whether a test failed."""
        ledger = self.ledger
        if name.startswith("-") and _reads_as_option(self._settings.test_command):
            reason = say("The command would read this name as an option. Put `--` before it, or join it with `=`.")
            ledger.attempt(ledger.test(file, name), "not-run", failure=reason)
            return False
        done, reported = self._spawn(file, name)
        if done.timed_out:
            return False
        has_failed = any(test.outcome in RED for test in reported or ())
        if reported and not name:
            for one in reported:
                path = file or one.path.removeprefix(f"{self._job.root}/")
                ledger.attempts(ledger.test(path, one.id, one.line), one.attempts)
            if done.status and not has_failed:
                ledger.error_outside(file or _WHOLE, done.output)
            return bool(done.status) or has_failed
        if done.status in (126, 127) and not reported:
            raise Blocked(say("`test-command` could not be started. {output}", output=done.output[-1500:].strip()))
        test = ledger.test(file, name or ("" if file else _WHOLE))
        if test == _WHOLE:
            ledger.keep(test)
        if done.status or has_failed:
            ledger.attempt(test, "failed", done.seconds, done.output or f"Exit status {done.status}")
        elif reported == [] or (name and reported is None and self._is_unmatched(file, name, done)):
            ledger.attempt(
                test, "not-run", failure=say("The command succeeded, and showed no sign that it ran a test.")
            )
        else:
            is_skipped = reported and all(one.outcome in ("skipped", "not-run") for one in reported)
            ledger.attempt(test, "skipped" if is_skipped else "passed", done.seconds)
        return bool(done.status) or has_failed

    def _spawn(self, file: str, name: str) -> tuple[Finished, list[Test] | None]:
        """The tests are None if the command is not meant to report any."""
        job, settings = self._job, self._settings
        self._runs += 1
        report, printed = job.temp / f"report{self._runs}.xml", job.temp / "output.txt"
        pattern = settings.test_report.replace("\\", "/").removeprefix("./")
        if Path(pattern).is_absolute():
            raise Blocked(say("`test-report` takes a glob that is relative to the project."))
        before = stamps(list(job.root.glob(pattern))) if pattern else set()
        values = {"file": file, "name": name, "pattern": exactly(name), "report": str(report)}
        command = _words(settings.test_command, values, "test-command", job.request.arguments)
        done = job.spawn(command, results=printed, mixed=True)
        if not pattern and "{report}" not in settings.test_command:
            return done, read_tap(text_of(printed))
        written = stamps(list(job.root.glob(pattern))) - before if pattern else set()
        reports = sorted(file for file, _ in written) + ([report] if report.exists() else [])
        return done, [test for one in reports if (found := self.ledger.read(one, "tests")) for test in found.tests]

    def _is_unmatched(self, file: str, name: str, done: Finished) -> bool:
        """Many runners succeed when a filter matches nothing, so the output is compared with a false name's."""
        if file not in self._unmatched:
            control, _ = self._spawn(file, _NO_SUCH_TEST)
            self._unmatched[file] = None if control.status else _shape(control.output, _NO_SUCH_TEST)
        return self._unmatched[file] in (_shape(done.output, name), _shape(done.output, _NO_SUCH_TEST))


def _shape(output: str, name: str) -> str:
    """The output without the name and without times."""
    return re.sub(r"\d+\.\d+|\d+ ?[mµun]?s\b|\d+:\d+(?::\d+)?", "", output.replace(name, _NO_SUCH_TEST))


def _reads_as_option(template: str) -> bool:
    words = shlex.split(template)
    return "{name}" in (words[: words.index("--")] if "--" in words else words)


def _words(template: str, values: Mapping[str, str], key: str, more: Sequence[str] = ()) -> list[str]:
    template = template.replace("\N{NO-BREAK SPACE}", " ")
    for word in re.findall(r"(?<!\$)\{ *(\w+) *}(?!')", template):
        is_near = word.lower().rstrip("s") in _PLACEHOLDERS or word.lower() in ("filename", "path", "test")
        if is_near and (word not in values or f"{{{word}}}" not in template):
            advice = suggest(word.lower(), list(values)) if values else ""
            raise Blocked(say("`{key}` has no placeholder `{word}`. {advice}", key=key, word=word, advice=advice))
    try:
        words = shlex.split(template)
    except ValueError as error:
        raise Blocked(say("`{key}` cannot be split into words: {error}.", key=key, error=error)) from None
    has_data = re.search(r"\{(?:file|name|pattern)}", template)
    scripts = (word for option, word in pairwise(words) if re.fullmatch(r"-\w?[cer]", option))
    is_in_script = any(_INTERPRETER.fullmatch(Path(word).name) for word in words[:2]) and any(
        re.search(r"\{(?:file|name|pattern)}", script) and not _PLACEHOLDER.fullmatch(script) for script in scripts
    )
    needs_shell = _SHELL_SYNTAX.search(_QUOTED.sub("", template.strip()))
    if has_data and (needs_shell or is_in_script):
        example = "sh -c 'make && ./run \"$1\"' sh {name}"
        raise Blocked(
            say("In `{key}` a test's name would be read as code. Write: `{example}`", key=key, example=example)
        )
    if needs_shell:
        script = template.strip().replace("{report}", shlex.quote(values.get("report", "")))
        return ["sh", "-c", " ".join([script, *map(shlex.quote, more)])]
    file = values.get("file", "")
    filled = {**values, "file": f"./{file}" if file.startswith("-") or words[0] == "{file}" else file}
    return [*(_PLACEHOLDER.sub(lambda found: filled[found[1]], word) for word in words), *more]


def _remove_copied_cmake_builds(job: Job) -> None:
    """Their paths are absolute, so they would compile the user's own files, and write among them."""
    for path in list(project_files(job.root)):
        cache = job.root / path
        if cache.name == "CMakeCache.txt" and cache.exists() and f"={cache.parent}\n" not in text_of(cache):
            in_source = cache.with_name("CMakeLists.txt").exists()
            for stale in (cache, cache.with_name("Makefile")) if in_source else (cache.parent,):
                janitor.remove(str(stale))
