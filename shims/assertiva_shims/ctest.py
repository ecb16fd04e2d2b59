"""CMake and CTest, read from CTest's JUnit log."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from assertiva_shims.contract import Event, Job, Runner
from assertiva_shims.ledger import Ledger, exactly, text_of
from pytest_assertiva.formats.documents import Document
from pytest_assertiva.settings import load_settings
from pytest_assertiva.wording import say

_MANIFEST = "CMakeLists.txt"
_BUILD = ".assertiva-build"


class CTest(Runner):
    name = "ctest"
    ecosystem = "c"
    manifests = (_MANIFEST,)

    def detect(self, folder: Path) -> str | None:
        text = text_of(folder / _MANIFEST)
        has_tests = re.search(r"(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\s*\))", text)
        if has_tests and re.search(r"(?im)^\s*project\s*\(", text) and not load_settings(folder).test_command:
            return say("There is a `{name}`.", name=_MANIFEST)
        return None

    def covers(self, folder: Path, inner: Path) -> bool:
        return True

    def command(self, tests: Sequence[str]) -> Sequence[str]:
        names = [test.partition("::")[2] for test in tests]
        return ["ctest", *(["-R", "|".join(map(exactly, names))] if names and all(names) else [])]

    def list(self, job: Job) -> Iterable[Event]:
        ledger, listing = Ledger(job, self.name), job.temp / "tests.json"
        if _build(job, ledger) and not job.spawn([*_ctest(job), "--show-only=json-v1"], results=listing).status:
            for test in json.loads(listing.read_bytes())["tests"]:
                ledger.test(_MANIFEST, test["name"])
        return ledger.events()

    def run(self, job: Job) -> Iterable[Event]:
        ledger, log = Ledger(job, self.name), job.temp / "junit.xml"
        ledger.command = self.command(job.request.tests or ())
        if _build(job, ledger):
            options = ["--stop-on-failure"] if job.request.stop_at_failure else []
            job.spawn([*_ctest(job), "--output-junit", log, *options, *ledger.command[1:]])
        root = Document(log).xml if text_of(log) else None
        # The common reader leaves out a test's output, which is all that CTest knows of a failure.
        for case in root.iter("testcase") if root is not None else ():
            skipped = case.find("skipped")
            is_skip = skipped is not None and skipped.get("message", "").startswith("SKIP_")
            outcomes = {"run": "passed", "fail": "failed", "disabled": "skipped"}
            outcome = outcomes.get(case.get("status", ""), "skipped" if is_skip else "error")
            told = None if outcome == "passed" else case.findtext("system-out")
            ledger.attempt(ledger.test(_MANIFEST, case.get("name", "")), outcome, float(case.get("time", 0)), told)
        return ledger.events()


def _ctest(job: Job) -> list[str]:
    others = [word for word in job.request.arguments if not word.startswith("-D")]
    return [job.program("ctest"), "--test-dir", _BUILD, "-C", "Debug", *others]


def _build(job: Job, ledger: Ledger) -> bool:
    """In a new folder: a build folder that was copied still compiles, and writes to, the user's own."""
    cmake, definitions = job.program("cmake"), [word for word in job.request.arguments if word.startswith("-D")]
    is_configured = (job.root / _BUILD / "CTestTestfile.cmake").exists()
    if not is_configured and job.spawn([cmake, "-S", ".", "-B", _BUILD, *definitions]).status:
        return False
    built = job.spawn([cmake, "--build", _BUILD, "--config", "Debug", "--parallel", "2"])
    if built.status:
        ledger.build_failure(built.output[-1500:])
    return not built.status
