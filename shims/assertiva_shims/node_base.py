"""What the JavaScript runners share: the project's own test command, with the bridge added to it."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from assertiva_shims.contract import Blocked, Event, Job, Runner
from assertiva_shims.ledger import exactly, is_within, text_of
from assertiva_shims.node_package import Package
from pytest_assertiva.wording import say

_HERE = Path(__file__).resolve().parent
# The wheel has the bridge inside this package, and a checkout has it at the top.
_BRIDGE = _HERE / "js_bridge" if (_HERE / "js_bridge").is_dir() else _HERE.parent.parent / "js_bridge" / "src"
NO_NAME = "(?!)"

_INSTALLERS = {"package-lock.json": "npm", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
_LONGEST_PATTERN = 50_000
_WATCHING = re.compile(r"\s(?:--watch(?:All)?(?:=\w+)?|--ui|--open|--inspect(?:-brk)?)(?!\S)")
_REDIRECTION = re.compile(r"\s\d?>.*")


def program_named(pattern: str) -> re.Pattern[str]:
    """Finds a program in a command, also behind a wrapper or by the path of its script."""
    variable = r"""\w+=(?:"[^"]*"|'[^']*'|[^\s"']\S*)?"""
    wrapper = r"cross-env|env|npx|pnpm|yarn|exec|node|dotenv|\S*\.env\S*|-\S*"
    return re.compile(rf"^(?:(?:{variable}|{wrapper})\s+)*(?:(?:c8|nyc)\s(?:.*?\s)?)?(?:\S*/)?(?:{pattern})(?!\S)")


def bridge_file(name: str) -> Path:
    return _BRIDGE / name


def bridge(job: Job, name: str) -> Path:
    """A file of the bridge, inside the copy. Runners load only from there, and leave alone what is in node_modules."""
    folder = job.root.resolve() / ".assertiva-bridge" / "node_modules" / "bridge"
    if not (folder / name).exists():
        shutil.copytree(_BRIDGE, folder, dirs_exist_ok=True)
        (folder / "package.json").write_text("{}", "utf-8")
    return folder / name


class NodeRunner(Runner):
    ecosystem = "javascript"
    manifests = ("package.json",)
    package = ""
    """What a project depends on to have this runner."""
    default_command = ""
    program: re.Pattern[str]
    configs: Sequence[str] = ()
    """Patterns of its configuration files."""

    def detect(self, folder: Path) -> str | None:
        package = Package(folder)
        if package.invocation(self.program, only_test=True):
            return say("The `{script}` script in package.json runs {runner}.", script="test", runner=self.name)
        if self.exclusive and any(package.invocation(rival.program, only_test=True) for rival in _exclusive_runners()):
            return None
        if package.delegates and "test" in package.scripts and self.exclusive:
            return None
        if found := package.invocation(self.program):
            return say("The `{script}` script in package.json runs {runner}.", script=found[0], runner=self.name)
        if config := next(iter(self.config_files(folder)), None):
            return say("`{file}` configures {runner}.", file=config.name, runner=self.name)
        if (
            self.exclusive
            and not package.delegates
            and (package.depends_on(self.package) or self.name in package.fields)
        ):
            return say("package.json names {runner}.", runner=self.name)
        return None

    def config_files(self, folder: Path) -> Sequence[Path]:
        return sorted(file for pattern in self.configs for file in folder.glob(pattern))

    def config_text(self, folder: Path) -> str:
        return "\n".join(map(text_of, (folder / "package.json", *self.config_files(folder))))

    def options(self, job: Job) -> Sequence[str]:
        """What adds the bridge."""
        raise NotImplementedError

    def choice(self, files: Sequence[str], names: str | None) -> Sequence[str]:
        """What runs only these files, and in them the tests that match a regular expression."""
        raise NotImplementedError

    def variables(self, job: Job) -> dict[str, str]:
        return {}

    def run(self, job: Job) -> Iterable[Event]:
        self.build(job)
        return self.record(job, [*self.options(job), *job.request.arguments, *self.subset(job)])

    def list_with(self, job: Job, words: Sequence[str]) -> Iterator[Event]:
        self.build(job)
        events = self.record(job, [*words, *job.request.arguments, *self.choice(_files_of(job), None)])
        return (event for event in events if event["event"] != "attempt" or event["outcome"] == "error")

    def command(self, tests: Sequence[str]) -> Sequence[str]:
        files = list(dict.fromkeys(test.partition("::")[0] for test in tests))
        return [*self.default_command.split(), *self.choice(files, _name_pattern(tests))]

    def subset(self, job: Job) -> Sequence[str]:
        return self.choice(_files_of(job), _name_pattern(job.request.tests or ()))

    def script(self, job: Job) -> str:
        found = Package(job.root).invocation(self.program)
        command = found[1][-1] if found else self.default_command.removeprefix("npx ")
        return _REDIRECTION.sub("", _WATCHING.sub("", command))

    def script_variables(self, job: Job) -> dict[str, str]:
        """What the script sets for the runner, for a tool that starts the runner in another way."""
        words = takewhile(lambda word: "=" in word or word.endswith("env"), shlex.split(self.script(job)))
        return self._path(job) | dict(word.split("=", 1) for word in words if "=" in word and "$" not in word)

    def with_arguments(self, script: str) -> str:
        return f'{script} "$@"'

    def build(self, job: Job) -> None:
        package = Package(job.root)
        if package.is_broken:
            raise Blocked(say("package.json is not a JSON object. Mend it."))
        job.program("node")
        if self.package and not (installed(job, self.package) or installed(job, f"@{self.package}/test")):
            locks = (name for at in (job.root, *job.root.parents) for name in _INSTALLERS if (at / name).is_file())
            step = f"{_INSTALLERS.get(next(locks, ''), 'npm')} install"
            raise Blocked(
                say("{package} is not installed. Run `{step}`, or try --provision.", package=self.package, step=step)
            )
        for command in (package.invocation(self.program) or ("", [""]))[1][:-1]:
            job.spawn([job.program("sh"), "-c", command], self._path(job))

    def start(self, job: Job, words: Sequence[str], results: Path | None = None) -> None:
        """As npm does, a shell runs the project's command. Our arguments reach it as data."""
        ours = {"ASSERTIVA_JS_EVENTS": str(job.events), "ASSERTIVA_JS_ROOT": str(job.root.resolve())}
        ours["ASSERTIVA_JS_ADDED"] = str(len(words))
        ours |= {} if job.request.record else {"ASSERTIVA_JS_OUTCOMES_ONLY": "1"}
        command = [job.program("sh"), "-c", self.with_arguments(self.script(job)), self.name, *words]
        job.spawn(command, self._path(job) | ours | self.variables(job), results)

    def _path(self, job: Job) -> dict[str, str]:
        folders = [str(folder / ".bin") for folder in _module_folders(job)]
        return {"PATH": os.pathsep.join([*folders, job.environment.get("PATH", "")])}

    def record(self, job: Job, words: Sequence[str]) -> Sequence[Event]:
        from pytest_assertiva.evidence.events import read_events
        from pytest_assertiva.evidence.run import RED

        job.events.unlink(missing_ok=True)
        self.start(job, words)
        events = list(read_events(job.events)) if job.events.is_file() else []
        is_red = any(event.get("outcome") in RED for event in events)
        last = job.children[-1]
        if last.status and not is_red and any("test" in event for event in events) and "threshold" not in last.output:
            message = say(
                "{runner} failed outside the tests: {output}", runner=self.name, output=last.output[-800:].strip()
            )
            events.append({"event": "incomplete", "message": message})
        return list(self._asked_for(job, events))

    def _asked_for(self, job: Job, events: Sequence[Event]) -> Iterator[Event]:
        """A runner's filters take in more than was asked for, and it may find the tests of a package below it."""
        asked = job.request.tests
        wanted = {*(asked or ()), *_files_of(job), "."}
        paths = [test.rstrip("/") for test in asked or () if "::" not in test]
        others = tuple(f"{folder}/" for folder in job.nested if self._has_own_runner(job.root / folder))
        deselected = []
        for event in events:
            test = event.get("id") or event.get("test") or ""
            if event["event"] == "session":
                yield {**event, "command": shlex.split(self.script(job))}
            elif (test or event.get("path", "")).startswith(others):
                continue
            elif not test or asked is None or test in wanted or any(is_within(test, path) for path in paths):
                yield event
            elif event["event"] == "test":
                deselected.append(test)
        unmet = {test for test in asked or () if "::" in test} - {event.get("id") for event in events}
        yield from ({"event": "test", "id": test} for test in sorted(unmet) if events)
        if deselected:
            yield {"event": "collection", "deselected": deselected}

    def _has_own_runner(self, folder: Path) -> bool:
        return any(runner.detect(folder) for runner in (_exclusive_runners() if self.exclusive else [self]))


def _exclusive_runners() -> list[NodeRunner]:
    from assertiva_shims.registry import runners

    return [runner for runner in runners() if isinstance(runner, NodeRunner) and runner.exclusive]


def installed(job: Job, package: str) -> Path | None:
    return next((found for folder in _module_folders(job) if (found := folder / package).is_dir()), None)


def _module_folders(job: Job) -> list[Path]:
    """Where Node looks for packages. A workspace's member, audited alone, has some of them above the project."""
    above = next((found for folder in job.original.parents if (found := folder / "node_modules").is_dir()), None)
    beside = job.top.parent / "node_modules"
    if above and not beside.is_symlink():
        beside.symlink_to(above, target_is_directory=True)
    return [
        folder / "node_modules" for folder in (job.root, *job.root.parents) if folder.is_relative_to(job.top.parent)
    ]


def _files_of(job: Job) -> list[str]:
    return list(dict.fromkeys(test.partition("::")[0] for test in job.request.tests or ()))


def escaped(text: str) -> str:
    return exactly(text)[1:-1].replace("\n", r"\n").replace("\r", r"\r").replace("\0", r"\x00").replace("\ufffd", ".")


def _name_pattern(tests: Sequence[str]) -> str | None:
    """None if whole files are to run. It may match more tests, and those are left out afterwards."""
    if not tests or any("::" not in test for test in tests):
        return None
    # The bridge adds a project's name, and a number for a name that repeats.
    names = (re.sub(r"(?:\[[^\[\]]*\]){1,2}$", "", test.partition("::")[2]) for test in tests)
    pattern = "|".join(dict.fromkeys(map(escaped, names)))
    return pattern if 0 < len(pattern.encode()) < _LONGEST_PATTERN else None
