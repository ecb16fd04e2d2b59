"""The parts of a project that have a test runner of their own. Finding them runs nothing."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from assertiva_shims.contract import Runner
from assertiva_shims.registry import runners

from pytest_assertiva.errors import Refusal
from pytest_assertiva.probe.project import is_environment
from pytest_assertiva.settings import suggest

# A manifest in one of these belongs to a sample, to another's code or to a build's output.
NOT_THE_PROJECT = frozenset(
    {
        *("fixtures", "__fixtures__", "testdata", "test-data", "templates", "examples", "samples"),
        *("vendor", "third_party", "bower_components", "target", "build", "dist", "__pycache__"),
    }
)


@dataclass(frozen=True, slots=True)
class Component:
    path: str
    """Relative to the project. Empty for its top folder."""
    runner: Runner
    reason: str

    @property
    def prefix(self) -> str:
        return f"{self.path}/" if self.path else ""

    @property
    def label(self) -> str:
        return f"{self.path} ({self.runner.name})" if self.path else self.runner.name


def find_components(root: Path, runner: str = "") -> list[Component]:
    """Outer components come first. With `runner`, only that one is looked for, and the top folder is its default."""
    known = runners()
    if runner:
        known = [one for one in known if one.name == runner.strip().lower()]
        if not known:
            raise Refusal(f"There is no runner {runner!r}. {suggest(runner, [one.name for one in runners()])}")
    found: list[Component] = []
    for path, names in _folders(root):
        taken: set[str] = set()
        for one in known:
            is_asked = not path or not names.isdisjoint(one.manifests)
            if not is_asked or (one.exclusive and one.ecosystem in taken):
                continue
            outer = (c for c in found if c.path != path and c.runner.ecosystem == one.ecosystem)
            if any(path.startswith(c.prefix) and c.runner.covers(root / c.path, root / path) for c in outer):
                continue
            if reason := one.detect(root / path):
                found.append(Component(path, one, reason))
                taken.update([one.ecosystem] if one.exclusive else [])
    return found or [Component("", one, f"--runner {one.name}") for one in known if runner]


def _folders(root: Path) -> Iterator[tuple[str, set[str]]]:
    for folder, inner, names in os.walk(root):
        wanted = (name for name in inner if not name.startswith(".") and name not in NOT_THE_PROJECT)
        inner[:] = sorted(name for name in wanted if not is_environment(os.path.join(folder, name)))
        yield folder[len(str(root)) + 1 :].replace(os.sep, "/"), set(names)


def nested_in(outer: Component, components: list[Component]) -> list[str]:
    """The folders, relative to a component, of the components of its ecosystem below it."""
    inner = (c for c in components if c.path != outer.path and c.runner.ecosystem == outer.runner.ecosystem)
    return [c.path.removeprefix(outer.prefix) for c in inner if c.path.startswith(outer.prefix)]


def owners_of(path: str, components: list[Component]) -> list[Component]:
    """The components that a file, a folder or a test id can belong to: the innermost of its language."""
    file = path.partition("::")[0]
    around = [c for c in components if f"{file}/".startswith(c.prefix)]
    if ecosystem := ECOSYSTEMS.get(os.path.splitext(file)[1]):
        around = [c for c in around if c.runner.ecosystem == ecosystem or c.runner.ecosystem not in _KNOWN]
    deepest = max((len(c.path) for c in around), default=0)
    return [c for c in around if len(c.path) == deepest]


ECOSYSTEMS = {
    ".py": "python",
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), "javascript"),
    **dict.fromkeys((".java", ".kt"), "jvm"),
    ".go": "go",
    ".rs": "rust",
    ".rb": "ruby",
    ".php": "php",
}
_KNOWN = frozenset(ECOSYSTEMS.values())
