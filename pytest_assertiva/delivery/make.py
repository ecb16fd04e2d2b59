"""Makefiles: targets, prerequisites, recipes and plain variables. Functions give unknown values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from pytest_assertiva.delivery.model import Command, Place, Shell, Site, ignored, is_unknown, unknown, unknown_command
from pytest_assertiva.delivery.options import read_options
from pytest_assertiva.delivery.repository import TOP, Repository, join
from pytest_assertiva.wording import say

if TYPE_CHECKING:
    from pytest_assertiva.delivery.follow import Follower

NAMES = ("GNUmakefile", "makefile", "Makefile")
_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*([^\s:=#]+?)\s*(::?=|[?+!]?=)\s*(.*)", re.DOTALL)
_LONGEST_VALUE = 20_000


@dataclass
class Rule:
    prerequisites: list[str] = field(default_factory=list)
    recipe: list[tuple[Place, str]] = field(default_factory=list)


class Makefile:
    def __init__(self, follower: Follower, path: str, site: Site, overrides: dict[str, str]) -> None:
        self.rules: dict[str, Rule] = {}
        self.shell_calls: dict[str, Place] = {}
        self.is_whole = True
        self._follower, self._site, self._overrides = follower, site, overrides
        self._variables = {
            "MAKE": "make",
            "RM": "rm -f",
            "CURDIR": f"{TOP}/{site.folder}",
            "SHELL": "sh",
            ".SHELLFLAGS": "-c",
        }
        self._read: set[str] = set()
        self._include(path)

    def _include(self, path: str) -> None:
        self._read.add(path)
        current: list[Rule] = []
        conditions, is_defining = 0, False
        for place, line in _lines(self._follower.repository, path):
            self._place = place
            first = (line.split() or [""])[0]
            if is_defining or first == "define":
                is_defining = first != "endef"
                self._variables |= {name: unknown(name) for name in line.split()[1:2] if first == "define"}
            elif line.startswith("\t") and current:
                for rule in current:
                    rule.recipe.append((place, line[1:]))
            elif first in ("ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"):
                conditions += first.startswith("if") - (first == "endif")
            elif text := re.sub(r"(?<!\\)#.*", "", line.replace("\\\n", " ")).strip():
                current = self._statement(text, conditions > 0)

    def _statement(self, text: str, is_conditional: bool) -> list[Rule]:
        if found := _ASSIGNMENT.fullmatch(text):
            self._assign(found[1], found[2], found[3], is_conditional)
        elif found := re.fullmatch(r"(-|s)?include\s+(.*)", text):
            for name in self.expand(found[2]).split():
                paths = self._follower.repository.matching(join(self._site.folder, name))
                self.is_whole &= bool(paths or found[1])
                for path in paths:
                    if path not in self._read:
                        self._include(path)
        elif ":" in (expanded := self.expand(text.partition(";")[0])):
            targets, _, prerequisites = expanded.partition(":")
            if "=" not in prerequisites:
                rules = [self.rules.setdefault(target, Rule()) for target in targets.split()]
                for rule in rules:
                    rule.prerequisites += prerequisites.lstrip(":").replace("|", " ").split()
                    rule.recipe += [(self._place, text.partition(";")[2])] if ";" in text else []
                return rules
            name = prerequisites.partition("=")[0].strip(" :+?")
            self._variables[name] = unknown(name)
        return []

    def _assign(self, name: str, sign: str, value: str, is_conditional: bool) -> None:
        old = self._variables.get(name, self._site.variables.get(name))
        if sign == "!=":
            value = f"$(shell {value})"
        if "$(shell" in value or "${shell" in value or sign.startswith(":"):
            value = self.expand(value).replace("$", "$$")
        value = {"+=": f"{old or ''} {value}", "?=": value if old is None else old}.get(sign, value)
        self._variables[name] = unknown(name) if is_conditional and old not in (None, value) else value

    def expand(self, text: str, automatic: dict[str, str] | None = None, depth: int = 0) -> str:
        parts, position = [], 0
        while (start := text.find("$", position)) >= 0:
            self._follower.spend()
            end = _end_of_reference(text, start)
            name = text[start + 2 : end - 1] if text[start + 1 : start + 2] in ("(", "{") else text[start + 1 : end]
            parts += [text[position:start], "$" if name == "$" else self._value(name, automatic or {}, depth)]
            position = end
        whole = "".join([*parts, text[position:]])
        return whole if len(whole) < _LONGEST_VALUE else unknown("value")

    def _value(self, name: str, automatic: dict[str, str], depth: int) -> str:
        if depth > 20:
            return unknown(name)
        name = self.expand(name, automatic, depth + 1)
        if name.startswith("shell "):
            self.shell_calls[name.removeprefix("shell ")] = self._place
        if not re.fullmatch(r"[\w.-]+|[@<^]", name):
            return "" if name.startswith(("info ", "warning ")) else unknown(name)
        for source in (automatic, self._overrides, self._variables, self._site.variables):
            if name in source:
                return self.expand(source[name], automatic, depth + 1)
        return "" if self.is_whole else unknown(name)


def _end_of_reference(text: str, start: int) -> int:
    if text[start + 1 : start + 2] not in ("(", "{"):
        return start + 2
    depth = 0
    for index in range(start + 1, len(text)):
        depth += (text[index] in "({") - (text[index] in ")}")
        if not depth:
            return index + 1
    return len(text)


def _lines(repository: Repository, path: str) -> Iterator[tuple[Place, str]]:
    number = 1
    for line in re.split(r"(?<!\\)\n", repository.script(path)):
        yield Place(path, number), line
        number += line.count("\n") + 1


def follow(follower: Follower, words: Sequence[str], site: Site) -> list[Command] | None:
    options = read_options(words[1:], "-C --directory -f --file --makefile -I")
    for folder in options.values("-C", "--directory"):
        site = replace(site, folder=join(site.folder, folder))
    named = options.values("-f", "--file", "--makefile")
    if (path := follower.repository.first(site.folder, *(named or NAMES))) is None:
        return None
    overrides = dict(word.split("=", 1) for word in options.positional if "=" in word)
    makefile = Makefile(follower, path, site, overrides)
    goals = [word for word in options.positional if "=" not in word and not word.isdecimal()]
    if options.has("-j", "--jobs", "-l"):
        goals = [goal for goal in goals if not is_unknown(goal)]
    default = (
        makefile.expand("$(.DEFAULT_GOAL)").split()
        or [name for name in makefile.rules if name[0] != "." and "%" not in name][:1]
    )
    commands = [*_made(follower, makefile, goals or default, site.given(overrides), set(), is_goal=True)]
    if follower.doubts_all:
        commands += [
            c
            for text, place in makefile.shell_calls.items()
            for c in follower.script(text, site.through("make", place))
        ]
    if options.has("-i", "--ignore-errors") or makefile.rules.get(".IGNORE") == Rule():
        return ignored(commands, say("Make is told to ignore errors."), site.place)
    return commands


def _made(
    follower: Follower, makefile: Makefile, targets: list[str], site: Site, done: set[str], is_goal: bool = False
) -> Iterator[Command]:
    for target in targets:
        if target in done:
            continue
        done.add(target)
        if (rule := makefile.rules.get(target)) is None:
            path = join(site.folder, target)
            is_file = path in follower.repository.files or path in follower.repository.folders or "*" in target
            yield from [] if is_file and not is_goal else [unknown_command(["make", target], site)]
            continue
        yield from _made(follower, makefile, rule.prerequisites, site, done)
        automatic = {"@": target, "<": "".join(rule.prerequisites[:1]), "^": " ".join(rule.prerequisites)}
        shell = replace(Shell.of(makefile.expand("$(SHELL) $(.SHELLFLAGS)")), posix=True)
        recipe = [(place, makefile.expand(line, automatic).lstrip()) for place, line in rule.recipe]
        if ".ONESHELL" in makefile.rules and recipe:
            recipe = [(recipe[0][0], "\n".join([recipe[0][1], *(line.lstrip("@-+") for _, line in recipe[1:])]))]
        for place, line in recipe:
            script = line.lstrip("@-+ \t")
            commands = follower.script(script, site.through(f"{place.path}: {target}", place), shell)
            is_ignored = "-" in line[: len(line) - len(script)]
            yield from (
                ignored(commands, say("A leading `-` makes its failure count for nothing."), place)
                if is_ignored
                else commands
            )
