"""Recognises what a program does from its command line."""

import functools
import posixpath
import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pytest_assertiva.delivery.model import RELEASES, Command, Kind, Leak, Site, is_unknown
from pytest_assertiva.wording import say

_ONLY_ASK = frozenset({"--version", "--help", "-V", "-VV", "-vV", "-version"})
_ONLY_LIST = frozenset({"--collect-only", "--co", "--no-run", "--listTests", "--list", "--fixtures", "--markers"})
_FORMAT_CHECKS = (
    "--check",
    "--check-only",
    "-c",
    "check",
    "--list-different",
    "-l",
    "--verify-no-changes",
    "-check",
    "--Werror",
    "--check-formatted",
    "--dry-run",
    "-d",
)
_NEVER_FAILS = (
    "--exit-zero",
    "--exit-code=0",
    "--issues-exit-code=0",
    "--soft-fail",
    "-Dmaven.test.failure.ignore",
    "-Dmaven.test.failure.ignore=true",
    "-DtestFailureIgnore=true",
    "--fail-never",
    "-fn",
)
_ALIASES = {
    "py.test": "pytest",
    "_mocha": "mocha",
    "ruff check": "ruff",
    "dmypy": "mypy",
    "sphinx": "sphinx-build",
    "pyproject-build": "build",
    "mvnw": "mvn",
    "gradlew": "gradle",
}
_GOALS: dict[Kind, str] = {
    "publish": (
        r"deploy(:.*)?|release:perform|publish(?!\w*ToMavenLocal)\w*|jib(:build)?|.*:(upload|release|publish|"
        r"push|deploy)|site-deploy"
    ),
    "migration": r"(flyway|liquibase):.*|flywayMigrate",
    "lint": r"(checkstyle|pmd|spotbugs|apache-rat):\w*check|(ktlint|checkstyle|pmd|spotbugs)\w*|detekt|lint\w*",
    "format": r"spotless:check|spotlessCheck",
    "security": r"sonar(:sonar|qube)?|dependency-check:\w+|dependencyCheck\w+",
    "package": r"package|install|verify|build|assemble\w*|\w*[jJ]ar",
    "build": r"compile\w*|site(:\w+)?|javadoc(:\w+)?|classes",
}
_TEST_GOALS = (
    r"test|verify|package|install|deploy|build|check|integration-test|(surefire|failsafe):.*|\w*Tests?|test[A-Z]\w*"
)


@functools.cache
def _table(name: str) -> dict[str, Any]:
    kinds = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))[name]
    return {entry.strip(): kind for kind, entries in kinds.items() for entry in entries.split(",")}


@functools.cache
def _beginnings() -> frozenset[str]:
    entries = [entry.split() for entry in _table("programs")]
    return frozenset(" ".join(words[:end]) for words in entries for end in range(1, len(words) + 1))


def program_of(word: str) -> str:
    name = re.sub(r"\.(exe|cmd|bat)$", "", posixpath.basename(word), flags=re.IGNORECASE)
    if "node_modules/" in word:
        name = re.sub(r"\.[cm]?js$", "", name)
    return (
        "python"
        if re.fullmatch(r"(python|pypy)[\d.]*t?|py", name)
        else re.sub(r"^(pip|coverage)[\d.]+$|(?<=.)(?:@|==).*", r"\1", name)
    )


def is_harmless(command: Command) -> bool:
    return _table("programs").get(command.tool) == "harmless" or command.tool == "version"


def kind_of_action(name: str) -> Kind:
    kind: Kind = next((kind for pattern, kind in _table("actions").items() if fnmatchcase(name, pattern)), "unknown")
    return kind


def recognise(words: Sequence[str], site: Site) -> list[Command]:
    """Usually one command. A build tool's goals can make several."""
    program, arguments = program_of(words[0]), list(words[1:])
    program = _ALIASES.get(program, program)
    plain = Command(tuple(words), site, "unknown", program, tuple(arguments))
    if arguments and _ONLY_ASK.issuperset(arguments):
        return [replace(plain, kind="setup", tool="version")]
    if program in ("mvn", "gradle"):
        return [_masked(command) for command in _goals(plain)]
    entry, best = program, (program, arguments)
    for word in words[1:]:
        if f"{entry} {word}" in _beginnings():
            entry = f"{entry} {word}"
            arguments = [*arguments[: arguments.index(word)], *arguments[arguments.index(word) + 1 :]]
            best = (entry, arguments) if entry in _table("programs") else best
    kind = _table("programs").get(best[0])
    if kind is None or (program == "build" and "/" in words[0]):
        return [_guessed(plain)]
    found = replace(
        plain,
        kind="setup" if kind == "harmless" else kind,
        tool=_ALIASES.get(best[0], best[0]),
        arguments=tuple(best[1]),
    )
    return [_masked(_refined(found))]


def _refined(command: Command) -> Command:
    arguments, tool, place = command.arguments, command.tool, command.site.place
    if command.kind == "tests" and not _ONLY_LIST.isdisjoint(arguments):
        return replace(command, kind="build")
    if command.kind in RELEASES and any(word.startswith(("--dry-run", "--snapshot")) for word in arguments):
        return replace(command, kind="package")
    if command.kind == "container" and any(re.search(r"^--push$|push=true|type=registry", word) for word in arguments):
        return replace(command, kind="publish")
    if tool in ("release-it", "np"):  # They run tests, and publish, as their own settings say.
        return replace(command, guessed=True)
    if command.kind == "container" and {"run", "exec", "up"} & set(command.words):
        # What a container runs is not known, but one that is left running is a service, and no check.
        return replace(command, guessed={"-d", "--detach"}.isdisjoint(arguments))
    if tool in ("curl", "wget") and any(re.search(r"health|/(ping|ready|readyz|livez)\b", word) for word in arguments):
        command = replace(command, kind="health")
        if tool == "curl" and not any(re.match(r"-[a-zA-Z]*f|--fail", word) for word in arguments):
            return command.leaking(
                Leak("advisory", say("Without `--fail`, curl succeeds on an HTTP error."), place, False)
            )
    if tool == "git diff" and {"--exit-code", "--check"} & set(arguments):
        return replace(command, kind="lint")
    checks_unasked = tool == "biome format" and {"--write", "--fix"}.isdisjoint(arguments)
    if command.kind == "format" and not checks_unasked and not any(word in _FORMAT_CHECKS for word in arguments):
        return command.leaking(
            Leak("advisory", say("It rewrites or lists files, and succeeds either way."), place, False)
        )
    if tool.endswith("makemigrations") and "--check" not in arguments:
        return replace(command, kind="migration")
    if tool == "diff-cover" and not any(word.startswith(("--fail-under", "--config-file", "-c")) for word in arguments):
        return command.leaking(Leak("advisory", say("It has no `--fail-under`, so it only reports."), place, False))
    return command


def _masked(command: Command) -> Command:
    written = [*command.arguments, *map("=".join, zip(command.arguments, command.arguments[1:], strict=False))]
    option = next((word for word in written if word in _NEVER_FAILS), None)
    if option is None or ("test" in option.lower() and command.kind != "tests"):
        return command
    return command.leaking(
        Leak("advisory", say("`{option}` makes it succeed anyway.", option=option), command.site.place)
    )


def _goals(command: Command) -> list[Command]:
    arguments = command.arguments
    pairs = list(zip(("", *arguments), arguments, strict=False))
    excluded = [word for before, word in pairs if before in ("-x", "--exclude-task")]
    values = ("-x", "--exclude-task", "-P", "-pl", "-f", "-s", "-p", "--tests", "-T")
    goals = [word for before, word in pairs if word[:1] != "-" and before not in values]
    goals = [goal.rpartition(":")[2] for goal in goals] if command.tool == "gradle" else goals
    skips = "test" in excluded or any(
        re.fullmatch(r"-D(skipTests|maven\.test\.skip)(=true)?", word) for word in arguments
    )
    kinds: list[Kind] = ["tests"] if not skips and any(re.fullmatch(_TEST_GOALS, goal) for goal in goals) else []
    kinds += [kind for kind, pattern in _GOALS.items() if any(re.fullmatch(pattern, goal) for goal in goals)]
    is_upkeep = goals and all(
        re.fullmatch(r"clean|test|dependencies|wrapper|(dependency|versions|help):.*", goal) for goal in goals
    )
    return [replace(command, kind=kind) for kind in kinds or ["setup" if is_upkeep else "unknown"]]


def _guessed(command: Command) -> Command:
    """An unknown program is taken at its name's word, and may still run anything."""
    if is_unknown(command.words[0]):
        return command
    if re.fullmatch(
        r"(Get|Set|New|Write|Remove|Copy|Move|Add|Out|Select|Test|Join|Expand|Compress|Import)-[A-Z]\w+", command.tool
    ):
        return replace(command, kind="setup")
    first = next((word for word in command.arguments[:1] if re.fullmatch(r"[a-z][\w:-]*", word)), "")
    names = set(re.split(r"[^a-z]+", f"{command.tool} {first}".lower()))
    if command.tool == "rsync":
        return replace(command, kind="deploy" if any(":" in word for word in command.arguments) else "setup")
    if names & {"deploy", "publish"} or (command.tool == "gcloud" and "deploy" in command.arguments):
        return replace(command, kind="publish" if "publish" in names else "deploy", guessed=True)
    return replace(command, kind="tests", guessed=True) if names & {"test", "tests", "runtests"} else command
