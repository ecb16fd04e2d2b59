"""PHPUnit, read from its JUnit log."""

import functools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from assertiva_shims.contract import Event, Job, Runner
from assertiva_shims.ledger import Ledger, is_within, text_of
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.copies import project_files

_CONFIGURATIONS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
_DATA_SET = re.compile(r'(\w+)(?:(?: with data set )?(?:#(\d+)|"(.*)"))?', re.DOTALL)
# PHPUnit 9 logs a risky test, such as one without assertions, as an error, and does not fail it.
_RISKY = re.compile(
    r'<error type="PHPUnit\\Framework\\(?:RiskyTest|Output|UnintentionallyCoveredCode)Error">[^<]*</error>'
)


class PHPUnit(Runner):
    name = "phpunit"
    ecosystem = "php"
    manifests = _CONFIGURATIONS

    def detect(self, folder: Path) -> str | None:
        found = _configuration(folder)
        return say("There is a `{name}`.", name=found) if found else None

    def command(self, tests: Sequence[str]) -> Sequence[str]:
        return ["phpunit", *(["--filter", _filter(tests)] if tests else [])]

    def list(self, job: Job) -> Iterable[Event]:
        ledger, files, listing = Ledger(job, self.name), _Files(job.root), job.temp / "tests.txt"
        job.spawn([*_program(job), *job.request.arguments, "--list-tests"], results=listing, mixed=True)
        for owner, name in re.findall(r"(?m)^ - ([\w\\]+)::(.+)$", text_of(listing)):
            ledger.test(files.of(owner.replace("\\", ".")), _title(owner, name))
        return ledger.events()

    def run(self, job: Job) -> Iterable[Event]:
        request, ledger, files, log = job.request, Ledger(job, self.name), _Files(job.root), job.temp / "junit.xml"
        tests = request.tests and [*request.tests, *files.within(request.tests)]
        ledger.command = self.command(tests or ())
        options = ["--log-junit", str(log), "--do-not-cache-result", "--colors=never"]
        options += ["--stop-on-error", "--stop-on-failure"] if request.stop_at_failure else []
        options += ["--random-order-seed", str(request.seed)] if request.seed is not None else []
        done = job.spawn([*_program(job), *request.arguments, *options, *ledger.command[1:]])
        if not text_of(log).strip():
            if "No tests executed" not in done.output:
                ledger.incomplete(say("PHPUnit stopped before its end. {output}", output=done.output[-1500:].strip()))
            return ledger.events()
        log.write_text(_RISKY.sub("", text_of(log)), encoding="utf-8")
        found = ledger.read(log, "tests")
        for test in found.tests if found else ():
            owner, _, name = test.id.partition("::")
            own_file = files.of(owner) or files.relative(test.path)
            line = test.line if files.relative(test.path) == own_file else None
            ledger.attempts(ledger.test(own_file, _title(owner, name), line), test.attempts)
        if done.status and found and found.tests and not found.counts["failed"]:
            ledger.error_outside(_configuration(job.root) or ".", done.output)
        return ledger.events()


class _Files:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._by_stem: dict[str, list[str]] = {}
        for path in project_files(root):
            if path.endswith(".php") and not path.startswith("vendor/"):
                self._by_stem.setdefault(Path(path).stem, []).append(path)
        self.of = functools.cache(self._of)

    def relative(self, file: str) -> str:
        return file.removeprefix(f"{self._root}/")

    def within(self, asked: Sequence[str]) -> list[str]:
        folders = [path for path in asked if (self._root / path.partition("::")[0]).is_dir()]
        return [path for paths in self._by_stem.values() for path in paths if any(is_within(path, f) for f in folders)]

    def _of(self, owner: str) -> str:
        """The file of a class, whose name is dotted. The log gives that of the base class for an inherited test."""
        namespace, _, name = owner.rpartition(".")
        paths = self._by_stem.get(name, [])
        declaration = "namespace " + namespace.replace(".", "\\") + ";"
        return next((path for path in paths if len(paths) == 1 or declaration in text_of(self._root / path)), "")


def _configuration(folder: Path) -> str | None:
    return next((name for name in _CONFIGURATIONS if (folder / name).is_file()), None)


def _program(job: Job) -> list[str]:
    own = job.root / "vendor" / "bin" / "phpunit"
    return [job.program("php"), str(own)] if own.is_file() else [job.program("phpunit")]


def _title(owner: str, name: str) -> str:
    parts = _DATA_SET.fullmatch(name)
    case = parts and (parts[2] or parts[3])
    return "::".join(filter(None, (re.split(r"[.\\]", owner)[-1], f"{parts[1]}[{case}]" if parts and case else name)))


def _filter(tests: Sequence[str]) -> str:
    patterns = []
    for test in tests:
        path, _, title = test.partition("::")
        name, bracket, case = (title or Path(path).stem).partition("[")
        case = case.removesuffix("]")
        if bracket:
            ending = " with data set " + (f"#{case}" if case.isdecimal() else f'"{_literal(case)}"') + "$"
        else:
            ending = "(?: with data set .*)?$" if "::" in name else "::"
        patterns.append(_literal(name) + ending)
    return r"/(?:^|\\)(?:" + "|".join(patterns) + ")/"


def _literal(text: str) -> str:
    return re.escape(text).replace("/", r"\/")
