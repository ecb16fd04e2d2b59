"""tox's environments and their commands, from INI or TOML."""

import itertools
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pytest_assertiva.delivery.model import Command, Site, ignored, is_unknown, unknown, unknown_command
from pytest_assertiva.delivery.options import Options, read_options
from pytest_assertiva.delivery.repository import TOP, Repository, join
from pytest_assertiva.source.tables import read_ini, table
from pytest_assertiva.wording import say

if TYPE_CHECKING:
    from pytest_assertiva.delivery.follow import Follower

_WITH_VALUES = "-e -m -f -c --conf --installpkg --workdir --result-json -x --override --root --skip-env --hashseed"
_CONDITION = re.compile(r"((?:[\w!{}.-]|, ?)+):\s+(.*)", re.DOTALL)
_MOST_NAMES = 1000


@dataclass
class Config:
    """TOML is given the shape of INI, with lists where INI has lines."""

    path: str
    sections: dict[str, dict[str, Any]]

    def names(self, value: Any) -> list[str]:
        if isinstance(value, list):
            return [
                name for item in value for name in (self.names(item) if isinstance(item, str) else [unknown("env")])
            ]
        items = re.findall(r"(?:[^,\s{]|\{[^}]*\})+", re.sub(r"#.*", "", str(value or "")))
        return list(itertools.islice((name for item in items for name in _alternatives(item)), _MOST_NAMES))

    @property
    def core(self) -> dict[str, Any]:
        return self.sections.get("tox") or self.sections.get("tox:tox") or {}

    @property
    def listed(self) -> list[str]:
        return self.names(self.core.get("envlist") or self.core.get("env_list")) or ["py"]

    def setting(self, env: str, *keys: str) -> tuple[str, Any]:
        """Its section, and its value."""
        own = [name for name in self.sections if name.startswith("testenv:") and env in self.names(name[8:])]
        found = (
            (name, self.sections[name][key])
            for name in (*own, "testenv")
            for key in keys
            if key in self.sections.get(name, ())
        )
        return next(found, ("", ""))


def _alternatives(name: str) -> Iterator[str]:
    if not (found := re.search(r"\{([^{}]*)\}", name)):
        yield name
        return
    for option in map(str.strip, found[1].split(",")):
        span = re.fullmatch(r"(\d{1,3})-(\d{1,3})", option)
        for choice in map(str, range(int(span[1]), int(span[2]) + 1)) if span else [option]:
            yield from _alternatives(name[: found.start()] + choice + name[found.end() :])


def config_in(repository: Repository, folder: str, named: str = "") -> Config | None:
    for name in [named, f"{named}/tox.ini"] if named else ["tox.ini", "setup.cfg", "pyproject.toml", "tox.toml"]:
        if (path := repository.first(folder, name)) is None:
            continue
        if not path.endswith(".toml"):
            sections: dict[str, dict[str, Any]] = repository.ini(path)
            if any(section.startswith(("tox", "testenv")) for section in sections):
                return Config(path, sections)
        elif top := repository.toml(path, *(("tool", "tox") if path.endswith("pyproject.toml") else ())):
            if isinstance(legacy := top.get("legacy_tox_ini"), str):
                return Config(path, repository.parsed(path, "INI", lambda _, text=legacy: read_ini(text)))  # type: ignore[misc]
            envs = {f"testenv:{env}": table(settings) for env, settings in table(top, "env").items()}
            return Config(path, {"tox": top, "testenv": table(top, "env_run_base"), "gh": table(top, "gh"), **envs})
    return None


def follow(follower: Follower, words: Sequence[str], site: Site) -> list[Command] | None:
    options = read_options(words[1:], _WITH_VALUES)
    if options.has("--notest", "-n", "-l", "-a", "--showconfig") or {"list", "l", "config", "c", "devenv"} & set(
        options.positional
    ):
        return [Command(tuple(words), site, "setup", "tox")]
    if (config := config_in(follower.repository, site.folder, options.last("-c", "--conf"))) is None:
        return None
    commands: dict[object, Command] = {}
    for env in _chosen(config, options, site):
        if is_unknown(env):
            return [*commands.values(), unknown_command(words, site)]
        for command in run_env(follower, config, env, options.rest, site):
            known = commands.get(
                key := (command.words, command.site.place, command.site.folder, command.kind, command.leak)
            )
            pythons = tuple(dict.fromkeys([*(known.site.pythons if known else ()), *command.site.pythons]))
            commands[key] = replace(known or command, site=replace((known or command).site, pythons=pythons))
    return list(commands.values())


def _chosen(config: Config, options: Options, site: Site) -> list[str]:
    defined = [
        *config.listed,
        *(env for name in config.sections if name.startswith("testenv:") for env in config.names(name[8:])),
    ]
    if named := config.names(",".join(options.values("-e")) or site.variables.get("TOXENV")):
        return defined if "ALL" in named else [env for name in named for env in _candidates(name, defined)]
    if wanted := [*options.values("-m", "-f"), *(options.positional[1:] if options.has("-m", "-f") else ())]:
        if options.has("-m"):
            labels = _table_of(config.core.get("labels"), "=")
            own = [env for env in defined if set(config.names(config.setting(env, "labels")[1])) & set(wanted)]
            return [*own, *(env for label in wanted for env in config.names(labels.get(label)))] or [unknown("label")]
        return [env for env in defined if any(is_unknown(word) or _applies(config, word, env) for word in wanted)]
    mapped = _table_of(config.sections.get("gh", {}).get("python"), "=") or _table_of(
        config.sections.get("gh-actions", {}).get("python"), ":"
    )
    if "GITHUB_ACTIONS" in site.variables and mapped and site.pythons and not is_unknown("".join(site.pythons)):
        keys = ([version, version.rpartition(".")[0]] for version in site.pythons)
        factors = [name for forms in keys for name in config.names(next(filter(None, map(mapped.get, forms)), "py"))]
        return [*(env for env in config.listed if set(env.split("-")) & set(factors)), *factors]
    return config.listed


def _candidates(name: str, defined: list[str]) -> list[str]:
    """For a name that only CI completes, as in `py$VERSION-django`, every environment that it may become."""
    pieces = re.split(unknown("x").replace("x", ".*?"), name)
    if len(pieces) == 1 or not any(pieces):
        return [name]
    return [*filter(re.compile(".*".join(map(re.escape, pieces))).fullmatch, defined)] or ["".join(pieces).strip("-")]


def _table_of(value: Any, sign: str) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    return {key.strip(): rest for key, _, rest in (line.partition(sign) for line in str(value or "").splitlines())}


def _applies(config: Config, condition: str, env: str) -> bool:
    factors = env.split("-")
    groups = (group.split("-") for group in config.names(condition))
    return any(all((part.lstrip("!") in factors) != part.startswith("!") for part in group) for group in groups)


def run_env(follower: Follower, config: Config, env: str, posargs: Sequence[str], site: Site) -> list[Command]:
    home = posixpath.dirname(config.path)
    if version := re.search(r"(?:^|-)(?:py|pypy)?3\.?(\d+)t?(?:-|$)", env):
        site = replace(site, pythons=(f"3.{version[1]}",))
    values = _Values(follower, config, env, posargs, dict(site.variables))
    setenv = config.setting(env, "setenv", "set_env")[1]
    assigned = setenv if isinstance(setenv, dict) else _table_of("\n".join(values.lines(setenv)), "=")
    values.variables |= {name: values.filled(str(value).strip()) for name, value in assigned.items()}
    folder = join(
        home, values.filled("".join(values.lines(config.setting(env, "changedir", "change_dir")[1])[-1:])) or "."
    )
    commands: list[Command] = []
    for key in ("commands_pre", "commands", "commands_post"):
        section, value = config.setting(env, key)
        heading = f"[{section}]" if isinstance(value, str) else section.partition(":")[2] or "env_run_base"
        for written, words in values.commands(value):
            place = follower.repository.place(config.path, heading, key, written)
            inner = site.through(f"{config.path}: {env}", place, folder).given(values.variables)
            found = follower.command([word for word in [words[0].lstrip("-!"), *words[1:]] if word], inner)
            commands += (
                ignored(found, say("A leading `-` makes its failure count for nothing."), place)
                if words[0][:1] == "-"
                else found
            )
    section, ignores = config.setting(env, "ignore_outcome")
    if "true" in (line.lower() for line in values.lines(ignores)):
        place = follower.repository.place(config.path, f"[{section}]", "ignore_outcome")
        return ignored(commands, say("`{option}` makes it succeed anyway.", option="ignore_outcome"), place)
    return commands


@dataclass
class _Values:
    follower: Follower
    config: Config
    env: str
    posargs: Sequence[str]
    variables: dict[str, str]

    def lines(self, value: Any, depth: int = 0) -> list[str]:
        """Those that apply to this environment, with other sections' lines spliced in."""
        found: list[str] = []
        for line in map(str.strip, str(value).replace("\\\n", " ").splitlines()):
            self.follower.spend()
            if condition := _CONDITION.fullmatch(line):
                line = condition[2] if _applies(self.config, condition[1], self.env) else ""
            if (other := re.fullmatch(r"\{\[([^\]]+)\](\w+)\}", line)) and depth < 10:
                found += self.lines(self.config.sections.get(other[1], {}).get(other[2], unknown(line)), depth + 1)
            elif line:
                found.append(line)
        return found

    def commands(self, value: Any) -> Iterator[tuple[str, list[str]]]:
        """Each with some of its text as it is written."""
        for item in value if isinstance(value, list) else self.lines(value):
            if isinstance(item, list):
                written, words = (
                    str("".join(map(str, item[:1]))),
                    [word for part in item for word in self._toml_words(part)],
                )
            else:
                written, words = (
                    str(item)[:12],
                    _split(self.filled(item)) if isinstance(item, str) else [unknown("command")],
                )
            if words:
                yield written, words

    def _toml_words(self, part: Any) -> list[str]:
        if isinstance(part, str):
            return _split(self.filled(part)) if part.startswith("{posargs") else [self.filled(part)]
        if table(part).get("replace") != "posargs":
            return [unknown("replace")]
        return list(self.posargs) or [self.filled(str(word)) for word in part.get("default") or ()]

    def filled(self, text: str) -> str:
        for _ in range(6):
            text = re.sub(r"(?<!\\)\{([^{}]*)\}", self._value, text[:20_000])
        return text.replace("[]", shlex.join(self.posargs))

    def _value(self, found: re.Match[str]) -> str:
        name, _, default = found[1].partition(":")
        if other := re.fullmatch(r"\[([^\]]+)\](\w+)", found[1]):
            return " ".join(self.lines(self.config.sections.get(other[1], {}).get(other[2], unknown(found[1]))))
        if name == "env":
            variable, _, default = default.partition(":")
            return self.variables.get(variable, default)
        home = posixpath.join(TOP, posixpath.dirname(self.config.path))
        known = {
            "posargs": shlex.join(self.posargs) or default,
            "toxinidir": home,
            "toxroot": home,
            "envpython": "python",
            "envname": self.env,
            "/": "/",
            "tty": "",
            "envbindir": "/bin",
        }
        return known.get(name.replace("_", ""), unknown(name))


def _split(text: str) -> list[str]:
    try:
        return shlex.split(re.sub(r"\s#.*", "", text))
    except ValueError:
        return [unknown(text)]
