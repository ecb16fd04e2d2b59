"""Tasks that pixi, PDM, Poe and Hatch keep in pyproject.toml."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pytest_assertiva.delivery.model import Command, Site, ignored, unknown_command
from pytest_assertiva.delivery.options import read_options
from pytest_assertiva.delivery.repository import Repository, join
from pytest_assertiva.delivery.tools import program_of
from pytest_assertiva.source.tables import table
from pytest_assertiva.wording import say

if TYPE_CHECKING:
    from pytest_assertiva.delivery.follow import Follower

PROGRAMS = ("pixi", "pdm", "poe", "hatch")


def follow(follower: Follower, words: Sequence[str], site: Site) -> list[Command] | None:
    program = program_of(words[0])
    if program != "poe" and "run" not in words[1:4]:
        return None
    after = words[1:] if program == "poe" else words[words.index("run") + 1 :]
    rest = read_options(after, "-e --environment --manifest-path -p --venv", stop=True).rest
    if not (rest := [word for word in rest if not word.startswith("+")]):
        return None
    env, _, name = rest[0].rpartition(":") if program == "hatch" else ("", "", rest[0])
    path, tasks = _tasks(follower.repository, program, site.folder, env)
    return _run(follower, path, tasks, name, [word for word in rest[1:] if word != "--"], site)


def _tasks(repository: Repository, program: str, folder: str, env: str) -> tuple[str, dict[str, Any]]:
    own = repository.first(folder, f"{program}.toml") if program in ("pixi", "hatch") else None
    path = own or join(folder, "pyproject.toml")
    top = repository.toml(path, *(() if own else ("tool", program)))
    tables = [
        table(top, "tasks"),
        table(top, "scripts"),
        table(top, "envs", "default", "scripts"),
        table(top, "envs", env, "scripts"),
    ]
    tables += [table(feature, "tasks") for feature in table(top, "feature").values()]
    return path, {name: task for tasks in tables for name, task in tasks.items()}


def _run(
    follower: Follower, path: str, tasks: dict[str, Any], name: str, arguments: list[str], site: Site
) -> list[Command]:
    if name not in tasks or f"{path}: {name}" in site.via:
        return follower.command([name, *arguments], site)
    site = site.through(f"{path}: {name}", follower.repository.place(path, f"\n{name} ", name))
    task, commands = tasks[name], []
    if isinstance(task, dict):
        for other in task.get("depends-on") or task.get("deps") or ():
            commands += _run(follower, path, tasks, str(other), [], site)
        site = replace(site, folder=join(site.folder, str(task.get("cwd", "."))))
        own = task.get("cmd") or task.get("shell")
        task = (
            " ".join(map(str, own)) if isinstance(own, list) else own or task.get("composite") or task.get("sequence")
        )
    if not task and not commands:
        return [unknown_command([name], site)]
    for line in map(str, task if isinstance(task, list) else [task] if task else []):
        first, *rest = line.split() or [""]
        if first in tasks and f"{path}: {first}" not in site.via:
            commands += _run(follower, path, tasks, first, [*rest, *arguments], site)
            continue
        before, slot, after = line.removeprefix("- ").partition("{args")
        default, _, after = after.partition("}")
        found = follower.line(
            before + (" ".join(arguments) or default.lstrip(":")) + after if slot else before,
            site,
            () if slot else arguments,
        )
        commands += (
            ignored(found, say("A leading `-` makes its failure count for nothing."), site.place)
            if first == "-"
            else found
        )
    return commands
