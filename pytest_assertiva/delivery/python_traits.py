"""What Python tests' syntax says of their marks and names. Where it cannot say, the answer is None."""

import ast
import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from pytest_assertiva.delivery.model import Unreadable
from pytest_assertiva.delivery.repository import Repository
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.source.python_syntax import FunctionNode, parse

_FROM_PLUGINS = frozenset({"asyncio", "anyio", "trio", "django_db", "hypothesis", "benchmark", "parametrize"})


class Traits:
    """A test that ran is judged by its record instead."""

    def __init__(self, repository: Repository, tests: Iterable[Test]) -> None:
        self._repository = repository
        self._paths = {test.path for test in tests if test.path.endswith(".py")}
        self._paths |= set(repository.matching("**/conftest.py"))
        self._own: dict[str, dict[str, tuple[set[str], bool, bool]]] = {}

    @cached_property
    def _texts(self) -> dict[str, str]:
        folders = {posixpath.dirname(path) for path in self._paths}
        helpers = (
            path for path in self._repository.files if path.endswith(".py") and posixpath.dirname(path) in folders
        )
        return {path: self._repository.text(path) for path in helpers}

    @cached_property
    def loads_others(self) -> bool:
        return any("def load_tests" in text for text in self._texts.values())

    @cached_property
    def _all_text(self) -> str:
        return "\n".join(self._texts.values())

    @cached_property
    def _loose_marks(self) -> set[str] | None:
        """Marks that can reach a test without standing on it. None if any can."""
        if re.search(r"add_marker\((?!\s*(pytest\.mark\.|mark\.|['\"]|skip))|getattr\(pytest\.mark", self._all_text):
            return None
        lines = (line.strip() for line in self._all_text.splitlines() if "mark" in line)
        loose = " ".join(line for line in lines if not line.startswith(("@", "pytestmark")) or "marks" in line)
        return {*re.findall(r"(?:mark\.|add_marker\(\s*['\"])(\w+)", loose), *_FROM_PLUGINS}

    @cached_property
    def _bases(self) -> set[str]:
        return {
            name
            for bases in re.findall(r"(?m)^\s*class \w+\(([^)]*)", self._all_text)
            for name in re.findall(r"\w+", bases)
        }

    @cached_property
    def _imported(self) -> set[str]:
        """Modules from which others take tests."""
        return set(
            re.findall(r"(?m)^\s*from [\w.]*?(\w+) import (?:\*|[^\n(]*\b[tT]est|\([^)]*\b[tT]est)", self._all_text)
        )

    def stands_alone(self, test: Test) -> bool:
        """Whether it is a test by its class, and can run only from its own class and file."""
        *owners, _ = test.name.split("::")[1:]
        is_case = not owners or owners[0].startswith("Test") or self._syntax(test)[2]
        return is_case and self._bases.isdisjoint(owners) and posixpath.basename(test.path)[:-3] not in self._imported

    def _syntax(self, test: Test) -> tuple[set[str], bool, bool]:
        """Its marks, whether it has parameters, and whether its class inherits."""
        if test.path not in self._own:
            try:
                self._own[test.path] = dict(
                    _definitions(self._repository.parsed(test.path, "Python", parse), "", set(), False)
                )
            except Unreadable:
                self._own[test.path] = {}
        return self._own[test.path].get(test.name.partition("::")[2], (set(), True, True))

    def has_mark(self, test: Test, name: str) -> bool | None:
        if test.attempts:
            return name in test.markers
        marks, _, inherits = self._syntax(test)
        if name in marks:
            return True
        is_loose = self._loose_marks is None or name in self._loose_marks
        return None if is_loose or (inherits and name in self._inherited_marks) else False

    @cached_property
    def _inherited_marks(self) -> set[str]:
        files = (
            text
            for text in self._texts.values()
            if not self._bases.isdisjoint(re.findall(r"(?m)^\s*class (\w+)", text))
        )
        return {mark for text in files for mark in re.findall(r"mark\.(\w+)", text)}

    def has_keyword(self, test: Test, word: str) -> bool | None:
        marks, has_parameters, _ = (set(test.markers), False, False) if test.attempts else self._syntax(test)
        names = [self._repository.root.name, *re.split("/|::", test.id), *marks]
        if any(word.lower() in name.lower() for name in names):
            return True
        may_have_id = "parametrize" in marks or (has_parameters and self._has_fixture_parameters)
        return None if may_have_id or self.has_mark(test, word) is None else False

    @cached_property
    def _has_fixture_parameters(self) -> bool:
        return bool(re.search(r"fixture\([^)]*params|pytest_generate_tests", self._all_text))


def _definitions(
    scope: ast.Module | ast.ClassDef, prefix: str, outer: set[str], inherits: bool
) -> Iterable[tuple[str, tuple[set[str], bool, bool]]]:
    assigned = (
        node.value
        for node in scope.body
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "pytestmark"
    )
    marks = outer | _marks(item for value in assigned for item in getattr(value, "elts", [value]))
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from _definitions(
                node, f"{prefix}{node.name}::", marks | _marks(node.decorator_list), inherits or bool(node.bases)
            )
        elif isinstance(node, FunctionNode):
            yield (
                prefix + node.name,
                (marks | _marks(node.decorator_list), len(node.args.args) > bool(prefix), inherits),
            )


def _marks(nodes: Iterable[ast.expr]) -> set[str]:
    names = (ast.unparse(getattr(node, "func", node)).split(".") for node in nodes)
    return {parts[parts.index("mark") + 1] for parts in names if "mark" in parts[:-1]}
