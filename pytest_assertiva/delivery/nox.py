"""nox's sessions, read from the noxfile's syntax. Every branch is taken, and what is computed is unknown."""

import ast
import functools
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pytest_assertiva.delivery.model import Command, Leak, Place, Site, is_unknown, unknown, unknown_command
from pytest_assertiva.delivery.options import read_options
from pytest_assertiva.delivery.repository import join
from pytest_assertiva.source.python_syntax import parse
from pytest_assertiva.wording import say

if TYPE_CHECKING:
    from pytest_assertiva.delivery.follow import Follower

_SELECTING = ("-s", "-e", "--session", "--sessions")


class Noxfile:
    def __init__(self, follower: Follower, path: str, posargs: Sequence[str] = ()) -> None:
        self._follower, self._path, self._posargs = follower, path, list(posargs)
        self._tree: ast.Module = follower.repository.parsed(path, "Python", parse)
        self._functions = {node.name: node for node in self._tree.body if isinstance(node, ast.FunctionDef)}
        self.sessions: dict[str, tuple[ast.FunctionDef, dict[str | None, ast.expr]]] = {}
        for function in self._functions.values():
            for decorator in function.decorator_list:
                if ast.unparse(getattr(decorator, "func", decorator)).endswith("session"):
                    settings = {keyword.arg: keyword.value for keyword in getattr(decorator, "keywords", ())}
                    names = self.words(settings["name"], function) if "name" in settings else []
                    self.sessions[names[0] if names else function.name] = function, settings

    @property
    def defaults(self) -> list[str]:
        for node in self._tree.body:
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).endswith("options.sessions"):
                return self.words(node.value, self._tree)
        return [name for name, (_, given) in self.sessions.items() if getattr(given.get("default"), "value", True)]

    def tagged(self, tags: Sequence[str]) -> list[str]:
        sessions = self.sessions.items()
        return [
            name
            for name, (node, given) in sessions
            if "tags" in given and set(self.words(given["tags"], node)) & set(tags)
        ]

    def words(self, node: ast.expr, scope: ast.AST, depth: int = 0) -> list[str]:
        self._follower.spend()
        match node:
            case ast.Constant(value=value):
                return [str(value)]
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [word for item in items for word in self.words(item, scope, depth)]
            case ast.Starred(value=inner) | ast.FormattedValue(value=inner):
                return self.words(inner, scope, depth)
            case ast.JoinedStr(values=parts):
                return ["".join(word for part in parts for word in self.words(part, scope, depth))]
            case ast.Attribute(attr="posargs"):
                return self._posargs
            case ast.BoolOp(op=ast.Or(), values=choices):
                return next(filter(None, (self.words(choice, scope, depth) for choice in choices)), [])
            case ast.Name(id=name) if depth < 10 and (
                bound := _only_value(name, scope) or _only_value(name, self._tree)
            ):
                return self.words(bound, scope, depth + 1)
        return [unknown(ast.unparse(node))]

    def run(self, name: str, site: Site) -> list[Command]:
        plain, *version = re.split(r"-(?=(?:pypy)?-?\d)", name.partition("(")[0], maxsplit=1)
        plain = plain if plain in self.sessions else plain.rpartition("-")[0]
        if plain not in self.sessions or f"{self._path}: {plain}" in site.via:
            return [unknown_command(["nox", "-s", name], site)]
        function, settings = self.sessions[plain]
        pythons = version or (self.words(settings["python"], function) if "python" in settings else ())
        site = site.through(f"{self._path}: {plain}", site.place, posixpath.dirname(self._path))
        # A job that has only some of these interpreters skips the others.
        site = replace(site, pythons=tuple(pythons) if version or not site.pythons else site.pythons)
        required = self.words(settings["requires"], function) if "requires" in settings else []
        return [
            *(command for other in required for command in self.run(other, site)),
            *self._body(function, site, {function}),
        ]

    def _body(self, function: ast.FunctionDef, site: Site, seen: set[ast.FunctionDef]) -> Iterator[Command]:
        blocks = (node for node in ast.walk(function) if isinstance(node, ast.Try) and node.handlers)
        guarded = {inner for block in blocks for statement in block.body for inner in ast.walk(statement)}
        for call in sorted(
            (node for node in ast.walk(function) if isinstance(node, ast.Call)), key=lambda node: node.lineno
        ):
            site = replace(site, place=Place(self._path, call.lineno))
            owner, _, method = ast.unparse(call.func).rpartition(".")
            is_ours = owner in [parameter.arg for parameter in function.args.args]
            words = [word for argument in call.args for word in self.words(argument, function)]
            if is_ours and method in ("run", "run_always", "run_install"):
                leak = self._leak(call, call in guarded, function)
                yield from (command.leaking(leak) for command in self._follower.command(words, site))
            elif is_ours and method == "install":
                yield Command(("pip", "install", *words), site, "setup", "pip", ("install", *words))
            elif is_ours and method == "notify" and words:
                yield from self.run(words[0], site)
            elif is_ours and method in ("chdir", "cd"):
                site = replace(site, folder=unknown("folder"))
            elif not owner and (helper := self._functions.get(method)):
                yield from self._body(helper, site, seen | {helper}) if helper not in seen else ()
            elif (
                owner in ("subprocess", "pytest")
                or method == "system"
                or any(getattr(a, "id", "") == "session" for a in call.args)
            ):
                yield unknown_command([ast.unparse(call.func)], site)

    def _leak(self, call: ast.Call, is_guarded: bool, function: ast.FunctionDef) -> Leak | None:
        place = Place(self._path, call.lineno)
        codes = [
            word
            for keyword in call.keywords
            if keyword.arg == "success_codes"
            for word in self.words(keyword.value, function)
        ]
        if "1" in codes:
            return Leak("advisory", say("`{option}` makes it succeed anyway.", option="success_codes"), place)
        if is_guarded or any(map(is_unknown, codes)):
            return Leak("unknown", say("The script handles its status in a way that only a run can settle."), place)
        return None


@functools.lru_cache(maxsize=1024)
def _only_value(name: str, scope: ast.AST) -> ast.expr | None:
    """What a name is set to, if it is set once and never changed."""
    nodes = list(ast.walk(scope))
    stores = [
        node for node in nodes if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
    ]
    is_changed = any(isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == name for node in nodes)
    values = (node.value for node in nodes if isinstance(node, ast.Assign) and node.targets == stores)
    return None if is_changed else next(values, None)


def follow(follower: Follower, words: Sequence[str], site: Site) -> list[Command] | None:
    options = read_options(
        words[1:],
        "-s -e --session --sessions -t --tags -k -f --noxfile -p --python --force-python -P -db "
        "--default-venv-backend -fb",
    )
    if options.has("-l", "--list", "--install-only"):
        return [Command(tuple(words), site, "setup", "nox")]
    path = join(site.folder, options.last("-f", "--noxfile", default="noxfile.py"))
    if path not in follower.repository.files or options.has("-k"):
        return None
    noxfile = Noxfile(follower, path, options.rest)
    site = replace(site, pythons=tuple(options.values("-p", "--python", "--force-python", "-P")) or site.pythons)
    if options.has("-t", "--tags"):
        names = noxfile.tagged([*options.values("-t", "--tags"), *options.positional]) or [unknown("tag")]
    else:
        names = [*options.values(*_SELECTING), *options.positional] or site.variables.get("NOXSESSION", "").split(",")
    return [command for name in [*filter(None, names)] or noxfile.defaults for command in noxfile.run(name, site)]
