"""Jest, Vitest, Playwright Test, Mocha and node:test."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from assertiva_shims.contract import Event, Job
from assertiva_shims.ledger import text_of
from assertiva_shims.node_base import NO_NAME, NodeRunner, bridge, escaped, installed, program_named
from assertiva_shims.node_package import Package

_REPORTER_WITH_OPTIONS = """import loaded from {module};
export default class extends (loaded.default ?? loaded) {{
  constructor(config, _, context) {{ super(config, {options}, context); }}
}}
"""


class _WithProjects(NodeRunner):
    def covers(self, folder: Path, inner: Path) -> bool:
        if Playwright().config_files(inner):
            return False
        has_projects = re.search(r"""\b(?:projects|workspace)["']?\s*:""", self.config_text(folder))
        if has_projects or any(folder.glob("vitest.workspace.*")):
            return True
        return "test" not in Package(inner).scripts and not self.config_files(inner)


class Jest(_WithProjects):
    name = package = "jest"
    default_command = "npx jest"
    program = program_named(r"jest(?:\.js)?|(?:react-scripts|craco|react-app-rewired)\s+test")
    configs = ("jest.config.*",)

    def run(self, job: Job) -> Iterable[Event]:
        self.build(job)
        words = [*self.options(job), *job.request.arguments]
        if job.request.record and "--coverage" not in self.script(job):
            measured = ["--coverage", "--coverageReporters=none", "--coverageThreshold={}"]
            events = self.record(job, [*measured, *words, *self.subset(job)])
            # Code that is turned into text, to run in a browser or a worker, cannot carry istanbul's counters.
            if not any(re.search(r"cov_\w+", event.get("failure", "")) for event in events):
                return events
        return self.record(job, [*words, *self.subset(job)])

    def list(self, job: Job) -> Iterable[Event]:
        return self.list_with(job, [*self._plain(job), f"--testNamePattern={NO_NAME}"])

    def related(self, job: Job, paths: Sequence[str]) -> Sequence[str] | None:
        self.build(job)
        listing = job.temp / "related.json"
        files = [f"./{path}" for path in paths]
        self.start(job, [*self._common(job), "--listTests", "--json", "--findRelatedTests", *files], listing)
        try:
            found = json.loads(text_of(listing).strip().rpartition("\n")[2])
            return sorted(Path(file).relative_to(job.root.resolve()).as_posix() for file in found)
        except ValueError:
            return None

    def options(self, job: Job) -> Sequence[str]:
        request = job.request
        words = [*self._plain(job), *(f"--reporters={reporter}" for reporter in self._own_reporters(job))]
        words += [] if request.seed is None else [f"--seed={request.seed % 2**31}"]
        return [*words, *["--bail"] * request.stop_at_failure]

    def _common(self, job: Job) -> Sequence[str]:
        cache = [] if "--cacheDirectory" in self.script(job) else [f"--cacheDirectory={job.shared / 'jest'}"]
        return ["--watchAll=false", "--watchman=false", *cache]

    def _plain(self, job: Job) -> Sequence[str]:
        return [
            *self._common(job),
            "--passWithNoTests",
            "--reporters=default",
            f"--reporters={bridge(job, 'jest.cjs')}",
        ]

    def _own_reporters(self, job: Job) -> Iterable[Path]:
        """`--reporters` replaces the project's own, and takes no options."""
        if not job.request.record or "reporters" not in self.config_text(job.root) or "--reporters" in self.script(job):
            return
        shown = job.temp / "config.json"
        self.start(job, [*self._common(job), "--showConfig"], shown)
        try:
            text = text_of(shown)
            reporters = json.loads(text[text.index('{\n  "configs"') :])["globalConfig"].get("reporters", ())
        except ValueError:
            return
        for number, (module, options) in enumerate(reporters):
            if Path(module).is_absolute():
                file = job.temp / f"reporter{number}.mjs"
                url = json.dumps(Path(module).as_uri())
                file.write_text(_REPORTER_WITH_OPTIONS.format(module=url, options=json.dumps(options)), "utf-8")
                yield file

    def choice(self, files: Sequence[str], names: str | None) -> Sequence[str]:
        return [*([f"--testNamePattern={names}"] if names else []), *["--"] * bool(files), *map(escaped, files)]


class Vitest(_WithProjects):
    name = package = "vitest"
    default_command = "npx vitest run"
    program = program_named(r"vitest(?:\.mjs)?(?!\s+(?:bench|typecheck|related|list|init)\b)")
    configs = ("vitest.config.*", "vitest.workspace.*")

    def config_text(self, folder: Path) -> str:
        return "\n".join([super().config_text(folder), *map(text_of, folder.glob("vite.config.*"))])

    def script(self, job: Job) -> str:
        return re.sub(r"(vitest\S*)\s+(?:watch|dev|run)(?!\S)|\s(?:--run|-w)(?!\S)", r"\1", super().script(job))

    def list(self, job: Job) -> Iterable[Event]:
        return self.list_with(job, [*self._plain(job), f"--testNamePattern={NO_NAME}"])

    def related(self, job: Job, paths: Sequence[str]) -> Sequence[str] | None:
        self.build(job)
        words = ["related", *(f"./{path}" for path in paths), *self._plain(job), f"--testNamePattern={NO_NAME}"]
        events = self.record(job, words)
        if job.children[-1].status or not any(event["event"] == "end" for event in events):
            return None
        return sorted({event["path"] for event in events if event["event"] == "test"})

    def _plain(self, job: Job) -> Sequence[str]:
        return ["--run", "--passWithNoTests", "--reporter=dot", f"--reporter={bridge(job, 'vitest.mjs')}"]

    def options(self, job: Job) -> Sequence[str]:
        request, words = job.request, [*self._plain(job)]
        providers = [name for name in ("v8", "istanbul") if installed(job, f"@vitest/coverage-{name}")]
        if request.record and providers and "--coverage" not in self.script(job):
            words += ["--coverage.enabled", "--coverage.reportOnFailure", "--coverage.reporter=none"]
            words += [f"--coverage.provider={providers[0]}"] if len(providers) == 1 else []
        words += [] if request.seed is None else [f"--sequence.seed={request.seed}"]
        return [*words, *["--bail=1"] * request.stop_at_failure]

    def choice(self, files: Sequence[str], names: str | None) -> Sequence[str]:
        # From version 5, the names of groups are joined by ` > `.
        pattern = [f"--testNamePattern={names.replace(' ', '(?: >)? ')}"] if names else []
        return [*map(_as_argument, files), *pattern]


class Playwright(NodeRunner):
    name = "playwright"
    package = "playwright"
    exclusive = False
    default_command = "npx playwright test"
    program = program_named(r"playwright\s+test")
    configs = ("playwright.config.*",)

    def list(self, job: Job) -> Iterable[Event]:
        return self.list_with(job, ["--list"])

    def variables(self, job: Job) -> dict[str, str]:
        return {"PW_TEST_REPORTER": str(bridge(job, "playwright.cjs")), "PLAYWRIGHT_HTML_OPEN": "never"}

    def options(self, job: Job) -> Sequence[str]:
        quiet = [] if job.request.record else ["--reporter=dot"]
        return ["--pass-with-no-tests", *quiet, *["--max-failures=1"] * job.request.stop_at_failure]

    def choice(self, files: Sequence[str], names: str | None) -> Sequence[str]:
        # A group's tags stand between its title and the test's.
        pattern = [f"--grep=(?:{names.replace(' ', '(?: @[^ ]+)* ')})"] if names else []
        return [*pattern, *(f"(?:{escaped(file)})" if file.startswith("-") else escaped(file) for file in files)]


class Mocha(NodeRunner):
    name = package = "mocha"
    default_command = "npx mocha"
    program = program_named(r"(?:_|ts-)?mocha(?:\.js)?")
    configs = (".mocharc.*",)

    def list(self, job: Job) -> Iterable[Event]:
        return self.list_with(job, [*self.options(job), "--dry-run"])

    def options(self, job: Job) -> Sequence[str]:
        return [f"--require={bridge(job, 'mocha.cjs')}", *["--bail"] * job.request.stop_at_failure]

    def choice(self, files: Sequence[str], names: str | None) -> Sequence[str]:
        return [*map(_as_argument, files), *([f"--grep=(?:{names})"] if names else [])]


class NodeTest(NodeRunner):
    name = "node-test"
    default_command = "node --test"
    program = program_named(r"(?:node|tsx)\s(?:.*\s)?--test")

    def script(self, job: Job) -> str:
        # Node wants as many destinations as reporters.
        script = super().script(job)
        if "--test-reporter" not in script:
            script = re.sub(r"\s--test(?!\S)", " --test-reporter=spec --test", script, count=1)
        if "--test-reporter-destination" not in script:
            script = re.sub(r"\s--test(?!\S)", " --test-reporter-destination=stdout --test", script, count=1)
        return script

    def with_arguments(self, script: str) -> str:
        """Node takes whatever follows the first file for another file."""
        ours = '--test-reporter="$ASSERTIVA_JS_REPORTER" --test-reporter-destination=stderr'
        words = script.split(" ")
        last = max(index for index, word in enumerate(words) if word.startswith("--test"))
        last += words[last] in ("--test-reporter", "--test-reporter-destination") or words[last].endswith("-pattern")
        return " ".join([*words[: last + 1], ours, *words[last + 1 :], '"$@"'])

    def options(self, job: Job) -> Sequence[str]:
        return []

    def variables(self, job: Job) -> dict[str, str]:
        return {"ASSERTIVA_JS_REPORTER": bridge(job, "node-test.cjs").as_uri()}

    def choice(self, files: Sequence[str], names: str | None) -> Sequence[str]:
        # Its name patterns differ between versions, so whole files run.
        return [*map(_as_argument, files)]


def _as_argument(file: str) -> str:
    return f"./{file}" if file.startswith("-") else file
