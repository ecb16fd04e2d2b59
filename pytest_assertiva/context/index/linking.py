"""Works out which function each call reaches."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping

from pytest_assertiva.context.index.outline import Call, Outline

Edges = dict[int, dict[int, bool]]
"""For each caller and callee, whether the call is certain. Otherwise it is guessed from the name."""
Symbol = tuple[str, str]
"""A file, and a name in it. The name is empty for the file itself."""

_MOST_NAMESAKES = 3
_MOST_HOPS = 8
_OWN = ("self", "cls", "this", "Self")
_PARENT = ("super", "base")
# Far more often than not, these are called on the language's own types.
_EVERYDAY = frozenset(
    {name for kind in (str, list, dict, set, bytes) for name in dir(kind)}
    | {"read", "write", "close", "match", "search", "group", "sub", "push", "map", "filter", "size", "len", "put"}
    | {"toString", "equals", "clone", "new", "constructor", "then", "has", "set", "contains", "iter", "next"}
)
_FAMILIES = {"ts": "js", "tsx": "js", "jsx": "js", "mjs": "js", "cjs": "js", "mts": "js", "cts": "js", "kt": "java"}
_FAMILIES |= dict.fromkeys(("h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"), "c")


def _family(path: str) -> str:
    suffix = path.rpartition(".")[2].lower()
    return _FAMILIES.get(suffix, suffix)


def _is_beside(path: str, other: str) -> bool:
    return path.rpartition("/")[0] == other.rpartition("/")[0]


class Linker:
    """Functions are numbered through the files, in order."""

    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        self._outlines = outlines
        self._numbers: dict[Symbol, list[int]] = defaultdict(list)
        self._named: dict[tuple[str, str], list[tuple[int, str, str]]] = defaultdict(list)
        self._classes: dict[tuple[str, str], list[Symbol]] = defaultdict(list)
        self._properties: set[int] = set()
        self._modules: dict[str, list[str]] = defaultdict(list)
        self._firsts: dict[str, int] = {}
        number = 0
        for path, outline in outlines.items():
            self._firsts[path] = number
            for definition in outline.definitions:
                self._numbers[path, definition.name].append(number)
                outer, _, name = definition.name.rpartition(".")
                if outer == definition.owner:
                    self._named[_family(path), name].append((number, path, definition.owner))
                if definition.is_property:
                    self._properties.add(number)
                number += 1
            for name in {*outline.bases, *(definition.owner for definition in outline.definitions)} - {""}:
                self._classes[_family(path), name.rpartition(".")[2]].append((path, name))
            parts = path.rpartition(".")[0].removesuffix("/__init__").split("/")
            for start in range(len(parts)) if path.endswith(".py") else ():
                if f"{'/'.join(parts[:start])}/__init__.py" not in outlines:
                    self._modules[".".join(parts[start:])].append(path)
        self._parents = {symbol: self._find_parents(symbol) for found in self._classes.values() for symbol in found}
        self._children: dict[Symbol, list[Symbol]] = defaultdict(list)
        for child, parents in self._parents.items():
            for parent in parents:
                self._children[parent].append(child)

    def edges(self) -> Edges:
        edges: Edges = defaultdict(dict)
        for path, outline in self._outlines.items():
            for call in outline.calls:
                caller = self._firsts[path] + call.caller
                for callee, is_certain in self._callees(path, call):
                    if not call.is_read or callee in self._properties:
                        edges[caller][callee] = is_certain or edges[caller].get(callee, False)
        return dict(edges)

    def _callees(self, path: str, call: Call) -> list[tuple[int, bool]]:
        outline = self._outlines[path]
        caller, family = outline.definitions[call.caller], _family(path)
        if caller.owner and call.receiver in _PARENT:
            parents = self._parents.get((path, caller.owner), [])
            return [(number, True) for number in self._inherited(parents, call.name)]
        has_own = call.receiver in _OWN or (not call.receiver and family in ("java", "cs", "c"))
        if caller.owner and has_own and (methods := self._methods((path, caller.owner), call.name)):
            return methods
        if not call.receiver:
            return self._by_bare_name(path, caller.name, caller.owner if call.name == "cls" else call.name)
        if holder := self._symbol(path, call.receiver):
            if holder[1]:
                found = self._methods(holder, call.name)
                return found if call.is_on_instance else found[: len(self._inherited([holder], call.name))]
            return self._started_by(self._member(holder[0], call.name))
        start = call.receiver.partition(".")[0]
        if start in outline.imports or start == "object" or (start in _OWN and call.receiver == start):
            return []
        if family != "py" and (in_module := self._in_module(family, call)):
            return in_module
        methods_only = [entry for entry in self._named.get((family, call.name), ()) if entry[2]]
        return (
            []
            if call.name in _EVERYDAY or call.name.startswith("__")
            else _guesses([number for number, _, _ in methods_only])
        )

    def _by_bare_name(self, path: str, scope: str, name: str) -> list[tuple[int, bool]]:
        while scope:
            if (path, f"{scope}.{name}") in self._numbers and scope not in self._outlines[path].bases:
                return self._started_by((path, f"{scope}.{name}"))
            scope = scope.rpartition(".")[0]
        symbol = self._member(path, name)
        if symbol and not symbol[1] and (default := self._outlines[symbol[0]].imports.get("default")):
            symbol = self._member(symbol[0], default[1])
        if found := self._started_by(symbol):
            return found
        family = _family(path)
        if family == "py" or (family == "js" and name not in self._outlines[path].imports):
            return []
        free = [entry for entry in self._named.get((family, name), ()) if not entry[2] or family in ("java", "cs")]
        beside = [number for number, other, _ in free if _is_beside(other, path)]
        if family == "go" or (family == "c" and len(free) == 1):
            return [(number, True) for number in (beside if family == "go" else [free[0][0]])]
        return _guesses(beside or [number for number, _, _ in free])

    def _in_module(self, family: str, call: Call) -> list[tuple[int, bool]]:
        """A Go package or a Rust module is named after its folder or file."""
        free = (entry for entry in self._named.get((family, call.name), ()) if not entry[2])
        found = [number for number, path, _ in free if call.receiver in path.rpartition(".")[0].split("/")[-2:]]
        return [(number, len(found) == 1) for number in found]

    def _started_by(self, symbol: Symbol | None) -> list[tuple[int, bool]]:
        """Calling a class runs its constructor."""
        if symbol in self._parents and symbol not in self._numbers:
            return [
                (n, True) for name in ("__new__", "__init__", "__post_init__") for n in self._inherited([symbol], name)
            ]
        numbers = self._numbers.get(symbol, []) if symbol else []
        return [(number, len(numbers) == 1) for number in numbers]

    def _methods(self, owner: Symbol, name: str) -> list[tuple[int, bool]]:
        """With the overrides in its subclasses, which are guesses."""
        own = self._inherited([owner], name)
        below = list(self._children.get(owner, ()))
        for child in below:
            below += [other for other in self._children.get(child, ()) if other not in below]
        overrides = [n for path, child in below for n in self._numbers.get((path, f"{child}.{name}"), ())]
        is_sure = len(own) == 1 or not self._properties.isdisjoint(own)
        return [*((number, is_sure) for number in own), *((number, False) for number in overrides)]

    def _inherited(self, classes: list[Symbol], name: str) -> list[int]:
        line = list(classes)
        for path, owner in line:
            if numbers := self._numbers.get((path, f"{owner}.{name}")):
                return numbers
            # Outside Python and JavaScript, one class's methods can be spread over files.
            spread = [] if _family(path) in ("py", "js") else self._classes[_family(path), owner.rpartition(".")[2]]
            spread = [other for other in spread if _is_beside(other[0], path) or _family(path) in ("c", "rs")]
            line += [other for other in (*spread, *self._parents.get((path, owner), ())) if other not in line]
        return []

    def _find_parents(self, symbol: Symbol) -> list[Symbol]:
        found = (self._symbol(symbol[0], base) for base in self._outlines[symbol[0]].bases.get(symbol[1], ()))
        return [parent for parent in found if parent and parent[1] and parent != symbol]

    def _symbol(self, path: str, dotted: str) -> Symbol | None:
        """The module or class that a name stands for."""
        if _family(path) not in ("py", "js"):
            named = self._classes.get((_family(path), dotted), [])
            nearest = [s for s in named if s[0] == path] or [s for s in named if _is_beside(s[0], path)]
            # A C++ class is often in both a header and a source file.
            return next(iter(nearest or (named if len(named) == 1 or _family(path) == "c" else ())), None)
        symbol: Symbol | None = (path, "")
        for part in dotted.split("."):
            if symbol:
                symbol = (symbol[0], f"{symbol[1]}.{part}") if symbol[1] else self._member(symbol[0], part)
        return symbol if symbol and (not symbol[1] or symbol[1] in self._outlines[symbol[0]].bases) else None

    def _member(self, path: str, name: str, hops: int = _MOST_HOPS) -> Symbol | None:
        """Follows imports and re-exports."""
        outline = self._outlines[path]
        if (path, name) in self._numbers or name in outline.bases:
            return path, name
        stars = [(module, name) for module, imported in outline.imports.values() if imported == "*"]
        for module, imported in ([outline.imports[name]] if name in outline.imports else stars) if hops else ():
            for file in self._files_of(path, module):
                if not imported:
                    return (file, name) if _family(path) == "js" and name in self._outlines[file].bases else (file, "")
                if (file, imported) != (path, name) and (found := self._member(file, imported, hops - 1)):
                    return found
            submodule = module + imported if module.endswith(".") else f"{module}.{imported}"
            if imported and (inner := next(self._files_of(path, submodule), None)):
                return inner, ""
        return next(((file, "") for file in self._files_of(path, f".{name}") if path.endswith("__init__.py")), None)

    def _files_of(self, path: str, module: str) -> Iterator[str]:
        folder = posixpath.dirname(path)
        if not path.endswith(".py"):
            stem = posixpath.normpath(posixpath.join(folder, module.removesuffix(".js")))
            suffixes = (".js", ".ts", ".tsx", ".jsx", ".mjs", ".cjs")
            names = [stem, *(start + suffix for start in (stem, f"{stem}/index") for suffix in suffixes)]
        elif module.startswith("."):
            rest = module.lstrip(".")
            ups = [".."] * (len(module) - len(rest) - 1)
            stem = posixpath.normpath(posixpath.join(folder, *ups, *rest.split(".")))
            names = [f"{stem}.py", posixpath.normpath(f"{stem}/__init__.py")]
        else:
            names = sorted(
                self._modules.get(module, ()), key=lambda name: (posixpath.dirname(name) != folder, len(name))
            )
        return (name for name in names if name in self._outlines)


def _guesses(numbers: list[int]) -> list[tuple[int, bool]]:
    return [(number, False) for number in numbers] if len(numbers) <= _MOST_NAMESAKES else []
