"""Which functions pytest or unittest would take for tests, worked out from the code alone."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from pytest_assertiva.source.facts import FileFacts, Function, Group
from pytest_assertiva.source.pytest_naming import Namings

_DEEPEST_ANCESTRY = 50


class Written(NamedTuple):
    name: str
    path: str  # Where its code is. An inherited test has the path of its class in its name.
    function: Function
    markers: tuple[str, ...]


class _Class(NamedTuple):
    path: str
    group: Group
    methods: dict[str, Function]


def fits(name: str, patterns: Sequence[str]) -> bool:
    """As pytest matches names: by prefix, or as a glob."""
    return name.startswith(tuple(patterns)) or any(fnmatchcase(name, pattern) for pattern in patterns)


class Collector:
    def __init__(self, files: Mapping[str, FileFacts], namings: Namings) -> None:
        self._files = files
        self._namings = namings
        self._classes: dict[str, list[_Class]] = {}
        self._by_name: dict[str, list[_Class]] = {}
        for path, facts in files.items():
            methods: dict[str, dict[str, Function]] = {}
            for function in facts.functions:
                methods.setdefault(function.owner, {})[function.name] = function
            self._classes[path] = []
            for group in {group.name: group for group in facts.groups}.values():
                own = {name: one for name, one in methods.get(group.name, {}).items() if one.line >= group.line}
                self._classes[path].append(found := _Class(path, group, own))
                self._by_name.setdefault(group.name.rpartition("::")[2], []).append(found)

    def tests_in(self, path: str) -> Iterator[Written]:
        facts, naming = self._files[path], self._namings.of(path)
        by_pytest = self._namings.is_test_file(path)
        if facts.opted_out or not (by_pytest or path.rpartition("/")[2].startswith("test")):
            return
        for function in {one.name: one for one in facts.functions if by_pytest and not one.owner}.values():
            if _is_test(function, naming.functions):
                yield Written(f"{path}::{function.name}", path, function, function.markers)
        for found in self._classes[path]:
            ancestry, foreign = self._ancestry(found)
            is_case = any("Test" in name or name.endswith("Case") for name in foreign)
            is_named = by_pytest and all(fits(name, naming.classes) for name in found.group.name.split("::"))
            is_plain = not any("__init__" in one.methods for one in ancestry)
            if found.group.switched_off or not (is_case or (is_named and is_plain)):
                continue
            methods = {name: (one.path, method) for one in ancestry[::-1] for name, method in one.methods.items()}
            for name, (place, method) in methods.items():
                if _is_test(method, ("test",) if is_case else naming.functions):
                    markers = tuple(dict.fromkeys((*method.markers, *found.group.markers)))
                    yield Written(f"{path}::{found.group.name}::{name}", place, method, markers)

    def _ancestry(self, first: _Class) -> tuple[list[_Class], list[str]]:
        """A class and its bases among the tests, nearest first, and the names of its other bases."""
        ancestry, foreign = [first], []
        for heir in ancestry:
            for name in heir.group.bases if len(ancestry) < _DEEPEST_ANCESTRY else ():
                bearers = self._by_name.get(name, [])
                candidates = (one for one in bearers if not any(one is known for known in ancestry))
                if base := max(candidates, key=lambda one: _nearness(one.path, heir.path), default=None):
                    ancestry.append(base)
                else:
                    foreign.append(name)
        return ancestry, foreign


def _nearness(path: str, other: str) -> int:
    return sum(one == two for one, two in zip(path.split("/"), other.split("/"), strict=False))


def _is_test(function: Function, patterns: Sequence[str]) -> bool:
    return fits(function.name, patterns) and not function.is_fixture
