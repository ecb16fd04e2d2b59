"""The parts of a project that have a test runner of their own. Finding them runs nothing."""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from assertiva_shims.contract import Runner
from assertiva_shims.registry import runners

from pytest_assertiva.errors import Refusal
from pytest_assertiva.probe.project import Project, is_environment
from pytest_assertiva.settings import suggest

# A project in one of these is a sample.
_SAMPLES = frozenset({"fixtures", "__fixtures__", "testdata", "test-data", "templates", "examples", "samples"})
_SUITE_OF_ITS_OWN = re.compile(
    r"\btests?/(?:e2e|end.to.end|integration|acceptance|smoke|browser|ui|functional|system)(?:.tests?)?$"
)
# Beside a manifest, these hold another's code or a build's output. Elsewhere they can be a package like any other.
_OUTPUTS = frozenset({"vendor", "third_party", "bower_components", "target", "build", "dist"})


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
    for folder, _, names in walk(root):
        path = "/".join(folder.relative_to(root).parts)
        if _manifests().isdisjoint(names) and path:
            continue
        if any(path.startswith(outer.prefix) for outer in found) and _is_borrowed(root, path):
            continue
        taken: set[str] = set()
        for one in known:
            is_asked = not path or not set(one.manifests).isdisjoint(names)
            if not is_asked or (one.exclusive and one.ecosystem in taken):
                continue
            outer = (c for c in found if c.path != path and c.runner.ecosystem == one.ecosystem)
            if any(path.startswith(c.prefix) and c.runner.covers(root / c.path, root / path) for c in outer):
                continue
            if reason := one.detect(root / path):
                found.append(Component(path, one, reason))
                taken.update([one.ecosystem] if one.exclusive else [])
    return found or [Component("", one, f"--runner {one.name}") for one in known if runner]


def _is_borrowed(root: Path, path: str) -> bool:
    """Whether a folder inside a component is another repository, or data for its tests."""
    folders = path.split("/")
    is_among_tests = Project(root).role_of("/".join([*folders[:-1], "_"])) == "test"
    if is_among_tests and not _SUITE_OF_ITS_OWN.search(path):
        return True
    return any(root.joinpath(*folders[: depth + 1], ".git").exists() for depth in range(len(folders)))


def walk(root: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """As `os.walk`, in order, through the folders in which a project's own suites can be."""
    for folder, inner, names in os.walk(root):
        is_project = folder == str(root) or not _manifests().isdisjoint(names)
        wanted = (name for name in inner if not _is_set_aside(name, is_project) and name not in _SAMPLES)
        inner[:] = sorted(name for name in wanted if not is_environment(os.path.join(folder, name)))
        yield Path(folder), inner, sorted(names)


def _is_set_aside(name: str, in_project_folder: bool) -> bool:
    return name.startswith(".") or name == "__pycache__" or (in_project_folder and name in _OUTPUTS)


@functools.cache
def _manifests() -> frozenset[str]:
    return frozenset(name for runner in runners() for name in runner.manifests)


def own_files(paths: Sequence[str]) -> list[str]:
    """Without hidden folders, build output and vendored code."""
    places = [path.rpartition("/") for path in paths]
    projects = {"", *(folder for folder, _, name in places if name in _manifests())}

    @functools.cache
    def is_own(folder: str) -> bool:
        parent, _, name = folder.rpartition("/")
        return not folder or (is_own(parent) and not _is_set_aside(name, parent in projects))

    return [path for path, (folder, _, _) in zip(paths, places, strict=True) if is_own(folder)]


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
    **dict.fromkeys((".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"), "c"),
    ".cs": "dotnet",
}
_KNOWN = frozenset(ECOSYSTEMS.values())
