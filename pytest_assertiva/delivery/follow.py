"""Follows a script through wrappers, task runners and other scripts, down to the programs that do the work."""

import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace

from pytest_assertiva.delivery import make, node_scripts, nox, pre_commit, python_tasks, tox
from pytest_assertiva.delivery.model import (
    UNKNOWN_ARGUMENTS,
    Command,
    Leak,
    Place,
    Shell,
    Site,
    Unreadable,
    is_unknown,
    unknown,
    unknown_command,
)
from pytest_assertiva.delivery.options import read_options
from pytest_assertiva.delivery.repository import TOP, Repository, join
from pytest_assertiva.delivery.shell import Reading
from pytest_assertiva.delivery.shell_run import UNREAD, WRITES
from pytest_assertiva.delivery.shell_state import State, start_of
from pytest_assertiva.delivery.tools import program_of, recognise
from pytest_assertiva.wording import say

DEEPEST = 25
# In statements, over all imagined runs.
MOST_FOR_A_STEP, MOST_IN_ALL = 150_000, 1_500_000
_EFFORT_OF_A_COMMAND = 30
_COVERAGE_SETTINGS = (".coveragerc", ".coveragerc.toml", "pyproject.toml", "setup.cfg", "tox.ini")

# Programs that start the rest of their command line, each with those of its options that take a value.
_UV = (
    "--with -w --from --python -p --group --extra --only-group --no-group --no-extra --package --project "
    "--directory --with-requirements --with-editable --index --index-url --extra-index-url --resolution "
    "--prerelease --env-file --exclude-newer --spec --reinstall-package --upgrade-package -P"
)
_WRAPPERS = {
    **dict.fromkeys(("time", "exec", "nohup", "cross-env", "winpty", "call", "catchsegv", "stdbuf"), ""),
    **dict.fromkeys(("uv run", "uv tool run", "uvx", "pipx run"), _UV),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), "-n --name -p --prefix"),
    **dict.fromkeys(
        ("npx", "pnpx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), "-p --package"
    ),
    **dict.fromkeys(
        ("nyc", "c8"),
        "-r --reporter --require -x --exclude -n --include -o --report-dir --lines --branches --functions --statements",
    ),
    **dict.fromkeys(("poetry run", "pipenv run", "bundle exec", "composer exec", "dbus-run-session", "php"), "-d"),
    "sudo": "-u -g",
    "env": "-u",
    "nice": "-n",
    "timeout": "-k -s --signal --kill-after",
    "xvfb-run": "-s -n -e --server-args",
    "xargs": "-n -P -I -L -d",
    "dotenv": "-e -v -f",
}
_OF_A_CONTAINER = (
    "-v --volume -e --env --env-file -w --workdir -u --user -p --name --network --mount --platform --entrypoint"
)
Runner = Callable[["Follower", Sequence[str], Site], list[Command] | None]
_RUNNERS: dict[str, Runner] = {
    **dict.fromkeys(("make", "gmake"), make.follow),
    **dict.fromkeys(node_scripts.PROGRAMS, node_scripts.follow),
    **dict.fromkeys(("pre-commit", "pre_commit", "prek"), pre_commit.follow),
    **dict.fromkeys(python_tasks.PROGRAMS, python_tasks.follow),
    "tox": tox.follow,
    "nox": nox.follow,
}


class Follower:
    """`doubts_all` also takes the branches that known values rule out."""

    def __init__(self, repository: Repository, doubts_all: bool = False) -> None:
        self.repository = repository
        self.doubts_all = doubts_all
        self.problems: dict[Place, str] = {}
        self._effort, self._limit = 0, MOST_FOR_A_STEP

    def spend(self, effort: int = 1) -> None:
        self._effort += effort
        if self._effort > self._limit:
            raise OverflowError

    def step(
        self, text: str, site: Site, shell: Shell, start: State | None = None
    ) -> tuple[list[Command], State | None]:
        """A whole step, and the shell that it leaves. What cannot be followed is one unknown command."""
        self._limit = min(self._effort + MOST_FOR_A_STEP, MOST_IN_ALL)
        try:
            reading = Reading(
                self.repository,
                text,
                site,
                shell,
                start or start_of(site, shell),
                self.spend,
                doubts_all=self.doubts_all,
            )
            return self._commands(reading), reading.end
        except Unreadable as error:
            self.problems[error.place] = str(error)
        except OverflowError, RecursionError, ValueError:
            self.problems[site.place] = say("It leads to more commands than can be followed.")
        return [unknown_command([text.strip().partition("\n")[0]], site)], None

    def script(
        self, text: str, site: Site, shell: Shell | None = None, arguments: Sequence[str] = (), name: str = ""
    ) -> list[Command]:
        shell = shell or Shell()
        start = start_of(site, shell)
        return self._commands(
            Reading(self.repository, text, site, shell, start, self.spend, arguments, name, self.doubts_all)
        )

    def line(self, text: str, site: Site, arguments: Sequence[str] = ()) -> list[Command]:
        """A script that stands on one line of its file, with arguments appended."""
        return self.script(" ".join([text, *map(shlex.quote, arguments)]), site)

    def _commands(self, reading: Reading) -> list[Command]:
        found: list[Command] = []
        for key, call in reading.calls.items():
            commands = self.command(call.words, call.site)
            leak = reading.leak(key) if any(command.kind != "setup" for command in commands) else None
            found += [command.leaking(leak) for command in commands]
        if (
            not reading.shell.posix
            and len(lost := [c for c in found if c.kind == "unknown" and c.site.via == reading.site.via]) > 1
        ):
            # Pieces of another shell's syntax are not commands of their own.
            first_line = reading.text.strip().partition("\n")[0]
            return [
                *(c for c in found if c not in lost),
                unknown_command([first_line], reading.site).leaking(lost[0].leak),
            ]
        return found

    def command(self, words: Sequence[str], site: Site) -> list[Command]:
        self.spend(_EFFORT_OF_A_COMMAND)
        if not words:
            return []
        if words[0] == WRITES:
            return [Command(tuple(words[:2]), site, "setup", WRITES, (words[1],))]
        if words[0] == UNREAD or len(site.via) > DEEPEST or len(set(site.via)) + 2 < len(site.via):
            return [unknown_command(words, site)]
        try:
            followed = self._followed(words, site)
        except Unreadable as error:
            self.problems[error.place] = str(error)
            return [unknown_command(words, site)]
        return [*map(self._with_settings, recognise(words, site))] if followed is None else followed

    def _with_settings(self, command: Command) -> Command:
        if command.tool != "coverage report":
            return command
        texts = [command.text, *(self.repository.text(join(command.site.folder, name)) for name in _COVERAGE_SETTINGS)]
        if any(re.search("fail.under|--rcfile", text) for text in texts):
            return command
        return command.leaking(
            Leak("advisory", say("It has no `--fail-under`, so it only reports."), command.site.place, False)
        )

    def _followed(self, words: Sequence[str], site: Site) -> list[Command] | None:
        program = program_of(words[0])
        if assignment := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", words[0], re.DOTALL):
            return self.command(words[1:], site.given({assignment[1]: assignment[2]}))
        for length in (3, 2, 1):
            if (wrapper := " ".join([program, *words[1:length]])) in _WRAPPERS:
                return self._unwrapped(wrapper, words[length:], site)
        if program == "find" and (start := next((n for n, word in enumerate(words, 1) if word.startswith("-exec")), 0)):
            inner = [UNKNOWN_ARGUMENTS[0] if word == "{}" else word for word in words[start:] if word not in (";", "+")]
            leak = Leak(
                "unknown", say("The script handles its status in a way that only a run can settle."), site.place
            )
            return [command.leaking(leak) for command in self.command(inner, site)]
        if program == "mvn" and not read_options(words[1:], "-P -f -s -T -pl").positional:
            default = re.search(r"<defaultGoal>([^<]+)", self.repository.text(join(site.folder, "pom.xml")))
            return recognise([*words, *(default[1].split() if default else ())], site)
        if program in ("docker", "docker-compose", "podman") and {"run", "exec"} & set(words):
            return self._in_container(words, site)
        if program == "command":
            return [] if {"-v", "-V"} & set(words[1:2]) else self.command(words[1:], site)
        if program == "python" or (program == "coverage" and "run" in words[1:2]):
            return self._python(words, words[1 + (program == "coverage") :], site)
        if program in ("source", "."):
            is_upkeep = re.search(r"activate|profile|rc$|env$|conda|nvm|os-release", " ".join(words[1:2]))
            return [Command(tuple(words), site, "setup" if is_upkeep else "unknown", "source")]
        if Shell.of(program).posix:
            return self._shell(words, site)
        if program == "node":
            return self._node(words, site)
        if program in _RUNNERS and not {"--version", "--help"} & set(words[1:2]):
            return _RUNNERS[program](self, words, site)
        return self._file(words, site, None) if "/" in words[0] and program not in ("mvnw", "gradlew") else None

    def _in_container(self, words: Sequence[str], site: Site) -> list[Command]:
        start = next(index for index, word in enumerate(words, 1) if word in ("run", "exec"))
        options = read_options(words[start:], _OF_A_CONTAINER, stop=True)
        container = recognise(words, site)
        if len(options.rest) < 2 or options.has("--entrypoint", "-d", "--detach"):
            return container
        # The container is taken to hold the project, but where in it the command starts is not known.
        inner = self.command(options.rest[1:], site.through(words[0], site.place))
        placed = [replace(command, site=replace(command.site, folder=unknown("container"))) for command in inner]
        return [*(replace(command, guessed=False) for command in container), *placed]

    def _unwrapped(self, wrapper: str, words: Sequence[str], site: Site) -> list[Command] | None:
        options = read_options(words, _WRAPPERS[wrapper], stop=True)
        inner = options.rest[wrapper == "timeout" :]
        if not inner or (wrapper in ("nyc", "c8") and inner[0] in ("report", "check-coverage", "merge")):
            return None
        if wrapper.startswith("uv"):
            site = replace(site, folder=join(site.folder, options.last("--directory", default=".")))
            site = replace(site, pythons=tuple(options.values("--python", "-p")) or site.pythons)
            inner = ["python", "-m", *inner] if options.has("-m", "--module") else inner
        if wrapper == "xargs":
            inner = [*inner, *UNKNOWN_ARGUMENTS]
        if wrapper == "sudo":
            site = site.through("sudo", site.place)
        return self.command(inner, site)

    def _python(self, words: Sequence[str], arguments: Sequence[str], site: Site) -> list[Command] | None:
        if version := re.search(r"\d\.\d+", posixpath.basename(words[0])):
            site = replace(site, pythons=(version[0],))
        valued = "-W -X --source --include --omit --rcfile --data-file --context --concurrency"
        rest = (options := read_options(arguments, valued, stop=True)).rest
        flags = [name for name, _ in options.given]
        if any(re.fullmatch(r"-[A-Za-z]*c", flag) for flag in flags):
            starts_more = re.search(r"test|subprocess|system|exec|runpy|main", " ".join(rest))
            return [Command(tuple(words), site, "unknown" if starts_more else "setup", "python")]
        if not rest or rest[0] == "-":
            return None
        if any(re.fullmatch(r"-[A-Za-z]*m|--module", flag) for flag in flags):
            return self.command([rest[0].removesuffix(".__main__"), *rest[1:]], site)
        return self.command(rest, site)

    def _node(self, words: Sequence[str], site: Site) -> list[Command] | None:
        options = read_options(
            words[1:],
            "-r --require --import --loader --test-reporter --test-reporter-destination --test-name-pattern",
            stop=True,
        )
        if options.has("--test"):
            return [Command(tuple(words), site, "tests", "node --test", tuple(options.rest))]
        if options.has("-v"):
            return recognise(["node", "--version"], site)
        if options.has("--run"):
            return self.command(["npm", "run", *options.rest], site)
        if options.has("-e", "-p", "--eval", "--print"):
            return [
                Command(
                    tuple(words),
                    site,
                    "unknown" if re.search("test|child_process", " ".join(words)) else "setup",
                    "node",
                )
            ]
        return self.command(options.rest, site) if options.rest else None

    def _shell(self, words: Sequence[str], site: Site) -> list[Command] | None:
        arguments = list(words[1:])
        count = next(
            (n for n, word in enumerate(arguments) if word[:1] != "-" and word not in ("pipefail", "errexit")),
            len(arguments),
        )
        shell, rest = Shell.of(" ".join(["sh", *arguments[:count]])), arguments[count:]
        if rest and any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in arguments[:count]):
            return self.script(rest[0], site.through(f"{words[0]} -c", site.place), shell, rest[2:])
        return (self._file(rest, site, shell) or recognise(rest, site)) if rest else None

    def _file(self, words: Sequence[str], site: Site, shell: Shell | None) -> list[Command] | None:
        path = join(site.folder, words[0])
        if is_unknown(path) or path not in self.repository.files or path.endswith(".py"):
            return None
        text = self.repository.text(path)
        if shell is None:
            is_plain = path.endswith((".sh", ".bash")) or "." not in posixpath.basename(path)
            shell = (
                Shell.of(text.partition("\n")[0].replace("#!", " ")) if text.startswith("#!") else Shell(posix=is_plain)
            )
        if not shell.posix or "\0" in text:
            return None
        text = self.repository.script(path)
        commands = self.script(text, site.through(path, Place(path)), shell, words[1:], posixpath.join(TOP, path))
        return commands or [Command(tuple(words), site, "setup", "true")]
