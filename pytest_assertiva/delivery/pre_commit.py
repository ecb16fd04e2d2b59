"""The hooks of .pre-commit-config.yaml."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pytest_assertiva.delivery.model import Command, Place, Site
from pytest_assertiva.delivery.options import read_options
from pytest_assertiva.delivery.tools import recognise
from pytest_assertiva.delivery.yaml_nodes import listed, mapping, place_of, scalar, strings

if TYPE_CHECKING:
    from pytest_assertiva.delivery.follow import Follower

CONFIG = ".pre-commit-config.yaml"
HOOK = "pre-commit hook"
_PROGRAMS = {
    "ruff-check": "ruff",
    "ruff-format": "ruff format",
    "black-jupyter": "black",
    "clippy": "cargo clippy",
    "fmt": "cargo fmt",
}


def follow(follower: Follower, words: Sequence[str], site: Site) -> list[Command] | None:
    options = read_options(words[1:], "-c --config --hook-stage --from-ref --to-ref --color --source --origin")
    if options.positional[:1] != ["run"]:
        return [Command(tuple(words), site, "setup", "pre-commit")]
    if (path := follower.repository.first("", options.last("-c", "--config", default=CONFIG))) is None:
        return None
    wanted = [] if options.has("--files") else options.positional[1:]
    skipped = [name.strip() for name in site.variables.get("SKIP", "").split(",")]
    stage = options.last("--hook-stage", default="commit").removeprefix("pre-")
    return [
        command
        for names, stages, commands in hooks(follower, path, site)
        if (not wanted or names & set(wanted)) and names.isdisjoint(skipped) and (not stages or stage in stages)
        for command in commands
    ]


def hooks(follower: Follower, path: str, site: Site) -> Iterator[tuple[set[str], list[str], list[Command]]]:
    """Each hook's names, its stages if it is limited to some, and what it runs."""
    config = mapping(follower.repository.yaml(path)[0])
    for source in map(mapping, listed(config.get("repos"))):
        for hook in map(mapping, listed(source.get("hooks"))):
            name = scalar(hook.get("id"))
            stages = [
                stage.removeprefix("pre-") for stage in strings(hook.get("stages") or config.get("default_stages"))
            ]
            inner = site.through(f"{path}: {name}", place_of(name, Place(path)), "")
            yield {name, scalar(hook.get("alias")) or name}, stages, _commands(follower, hook, inner)


def _commands(follower: Follower, hook: dict[str, Any], site: Site) -> list[Command]:
    name, arguments = scalar(hook.get("id")), strings(hook.get("args"))
    if hook.get("entry") and hook.get("language") not in ("pygrep", "fail"):
        commands = follower.command([*shlex.split(scalar(hook["entry"])), *arguments], site)
    else:
        commands = recognise([*(_PROGRAMS.get(name, name).split() or [HOOK]), *arguments], site)
        if hook.get("entry") or commands[0].is_opaque or commands[0].kind == "setup":
            commands = [Command((name,), site, "lint", HOOK)]
    # pre-commit fails when a hook changes a file, which makes a gate of every formatter.
    return [
        replace(command, leak=None) if command.kind == "format" or "--fix" in command.words else command
        for command in commands
    ]
