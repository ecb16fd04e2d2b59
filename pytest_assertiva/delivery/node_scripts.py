"""The scripts of package.json, as npm, Yarn, pnpm, Bun and npm-run-all start them."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from pytest_assertiva.delivery.model import Command, Site, is_unknown, unknown_command
from pytest_assertiva.delivery.options import Options, read_options
from pytest_assertiva.delivery.repository import Repository, glob_pattern, is_under, join
from pytest_assertiva.delivery.tools import program_of, recognise

if TYPE_CHECKING:
    from pytest_assertiva.delivery.follow import Follower

_SEVERAL = ("npm-run-all", "npm-run-all2", "run-s", "run-p", "concurrently")
PROGRAMS = ("npm", "yarn", "pnpm", "bun", *_SEVERAL)
_WITH_VALUES = "--prefix --cwd -C --dir --workspace --filter -F --loglevel --registry --tag --access"
_INSTALLS = ("ci", "install", "i", "clean-install")
_UPKEEP = (
    *_INSTALLS,
    "add",
    "remove",
    "uninstall",
    "config",
    "cache",
    "set",
    "get",
    "ls",
    "list",
    "view",
    "info",
    "why",
    "link",
    "rebuild",
    "prune",
    "dedupe",
    "store",
    "update",
    "upgrade",
    "version",
    "whoami",
    "outdated",
    "init",
    "pkg",
    "global",
)


def follow(follower: Follower, words: Sequence[str], site: Site) -> list[Command] | None:
    program, repository = program_of(words[0]), follower.repository
    if program in _SEVERAL:
        return _several(follower, words, site)
    is_npm = program == "npm"
    options = read_options(words[1:], f"{_WITH_VALUES} -w" if is_npm else _WITH_VALUES, stop=not is_npm)
    verb, *rest = (options.positional if is_npm else options.rest) or ["install"]
    site = replace(site, folder=join(site.folder, options.last("--prefix", "--cwd", "-C", "--dir", default=".")))
    if verb == "workspace" and rest:
        options.given.append(("--workspace", rest[0]))
        verb, *rest = rest[1:] or ["install"]
    elif verb == "workspaces":
        options.given.append(("--workspaces", ""))
        verb, *rest = read_options(
            rest[rest[:1] == ["foreach"] :], "--from --include --exclude -j", stop=True
        ).rest or ["list"]
    if verb in _UPKEEP:
        own = [] if rest or verb not in _INSTALLS or "--ignore-scripts" in words else ["install", "prepare"]
        # What an install builds matters only for what may safely be replayed.
        hooks = [c for name in own if follower.doubts_all for c in _with_hooks(follower, name, site, ())]
        return [Command(tuple(words), site, "setup", f"{program} {verb}", tuple(rest)), *hooks]
    if verb in ("publish", "unpublish", "pack", "audit", "npm", "dist-tag", "deprecate") or (program, verb) == (
        "bun",
        "test",
    ):
        return None
    if verb in ("run", "run-script"):
        inner = read_options(rest, _WITH_VALUES, stop=True)
        options.given += inner.given
        verb, *rest = inner.rest or [""]
    elif verb in ("exec", "dlx", "x"):
        return follower.command(["npx", *rest], site)
    name = "test" if verb in ("t", "tst") else verb
    arguments = [*rest, *options.rest] if is_npm else rest[rest[:1] == ["--"] :]
    commands: list[Command] = []
    for folder in _packages(repository, site.folder, options):
        if name in repository.json(join(folder, "package.json"), "scripts"):
            commands += _with_hooks(follower, name, replace(site, folder=folder), arguments)
    if commands or (options.has("--if-present") and not is_unknown(name + site.folder)):
        return commands
    return recognise(words, site) if is_npm or not name else follower.command([name, *arguments], site)


def _packages(repository: Repository, folder: str, options: Options) -> list[str]:
    while folder and not is_unknown(folder) and join(folder, "package.json") not in repository.files:
        folder = posixpath.dirname(folder)
    filters = options.values("--workspace", "--filter", "-F") + [name for name in options.values("-w") if name]
    if not filters and not options.has("--workspaces", "-ws", "--ws", "-r", "--recursive"):
        return [folder]
    inner = [posixpath.dirname(path) for path in repository.matching("**/package.json")]
    inner = [path for path in inner if path != folder and is_under(path, folder)]

    def is_named(path: str, pattern: str) -> bool:
        name = str(repository.json(f"{path}/package.json").get("name", ""))
        by_path = glob_pattern(join(folder, pattern)).fullmatch(path) or is_under(path, join(folder, pattern))
        return bool(by_path) or pattern in (name.rpartition("/")[2], name) or fnmatchcase(name, pattern)

    # A filter that takes in dependents, or changed packages, may choose any.
    if not filters or any(is_unknown(text) or "..." in text or text[:1] in "![" for text in filters):
        return inner
    return [path for path in inner if any(is_named(path, pattern) for pattern in filters)]


def _with_hooks(follower: Follower, name: str, site: Site, arguments: Sequence[str]) -> list[Command]:
    manifest = join(site.folder, "package.json")
    scripts, commands = follower.repository.json(manifest, "scripts"), []
    for script in (f"pre{name}", name, f"post{name}"):
        if isinstance(text := scripts.get(script), str):
            place = follower.repository.place(manifest, '"scripts"', f'"{script}":')
            inner = site.through(f"{manifest}: {script}", place)
            commands += follower.line(text, inner, arguments if script == name else ()) or [
                Command((text,), inner, "setup", "true")
            ]
    return commands


def _several(follower: Follower, words: Sequence[str], site: Site) -> list[Command]:
    options = read_options(
        words[1:], "--max-parallel -n --names --prefix-colors --success" + " -c" * ("concurrently" in words[0])
    )
    scripts = follower.repository.json(join(site.folder, "package.json"), "scripts")
    commands: list[Command] = []
    for task in options.positional:
        if program_of(words[0]) == "concurrently" and not task.startswith(("npm:", "yarn:", "pnpm:")):
            commands += follower.script(task, site)
            continue
        pattern, *arguments = task.removeprefix("npm:").removeprefix("yarn:").removeprefix("pnpm:").split() or [""]
        names = [name for name in scripts if fnmatchcase(name, pattern)]
        arguments = [word for word in arguments if word != "--"]
        commands += [c for name in names for c in _with_hooks(follower, name, site, arguments)] or [
            unknown_command([task], site)
        ]
    return commands
