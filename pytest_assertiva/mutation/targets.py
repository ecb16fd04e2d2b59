"""Which files, functions and lines the user asked to mutate."""

import ast
import os
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from pytest_assertiva.errors import Refusal
from pytest_assertiva.mutation.catalog import Definition, Module, Place
from pytest_assertiva.probe.project import Project, is_environment
from pytest_assertiva.settings import Settings, suggest
from pytest_assertiva.workspace import git
from pytest_assertiva.workspace.copies import CACHE_FOLDERS

_BUILD_FOLDERS = frozenset({"build", "dist", "docs"})
_BUILD_FILES = frozenset({"setup.py", "noxfile.py", "manage.py"})


@dataclass
class Target:
    module: Module
    names: set[str] | None = field(default_factory=set)
    """Dotted names of functions and classes. None is the whole file."""
    lines: list[range] | None = None

    def wants(self, place: Place, lines: range) -> bool:
        if self.names is not None and not any(f".{name}." in f".{place.name}." for name in self.names):
            return False
        return self.lines is None or any(lines.start < near.stop and near.start < lines.stop for near in self.lines)


def find_targets(
    project: Project, start: Path, written: list[str], settings: Settings, changed_since: str | None = None
) -> list[Target]:
    """`written` has paths as the user typed them, from the folder `start`."""
    root = project.root
    changes = git.changed_lines(root, git.merge_base(root, changed_since), ".py") if changed_since else None
    targets: dict[str, Target] = {}
    for text in written:
        location, _, name = text.partition("::")
        name = name.replace("::", ".")
        for path in _files(project, start, location, settings):
            if changes is not None and path not in changes:
                continue
            if path not in targets:
                module = Module.parse(path, (root / path).read_bytes())
                targets[path] = Target(module, lines=changes[path] if changes else None)
            target = targets[path]
            if name:
                _check_name(target.module, name, text)
            target.names = target.names | {name} if name and target.names is not None else None
    return [targets[path] for path in sorted(targets)]


def _files(project: Project, start: Path, location: str, settings: Settings) -> list[str]:
    place = next((p for base in (start, project.root) if (p := base / os.path.expanduser(location)).exists()), None)
    if place is None or not location:
        known = _python_files(project, project.root)
        advice = suggest(location, known) if len(known) < 2000 and known else ""
        advice = advice if advice.startswith("Did") else "Name a source file or a folder."
        raise Refusal(f"There is nothing to mutate at {location!r}. {advice}")
    place = place.resolve()
    if place != project.root and project.relative(str(place)) is None:
        raise Refusal(f"{place} is not one of the project's own files, which are in {project.root}.")
    if place.is_dir():
        paths = [path for path in _python_files(project, place) if project.role_of(path) == "source"]
    else:
        paths = [place.relative_to(project.root).as_posix()] if place.suffix == ".py" else []
    if not paths:
        raise Refusal(f"{location} holds no Python code to mutate. Name the code under test, not its tests.")
    return [path for path in paths if not is_ignored(path, settings.ignore_paths)]


def _python_files(project: Project, folder: Path) -> list[str]:
    paths = []
    for parent, folders, files in os.walk(folder):
        is_root = parent == str(project.root)
        skipped = CACHE_FOLDERS | _BUILD_FOLDERS | _BUILD_FILES if is_root else CACHE_FOLDERS
        folders[:] = [
            name
            for name in folders
            if name[0] != "." and name not in skipped and not is_environment(f"{parent}/{name}")
        ]
        own = (Path(parent, name) for name in files if name.endswith(".py") and name not in skipped)
        paths += [file.relative_to(project.root).as_posix() for file in own if not file.is_symlink()]
    return sorted(paths)


def is_ignored(path: str, patterns: list[str]) -> bool:
    """A pattern can match the whole path, or any run of its folders and name."""
    patterns = [pattern.replace("\\", "/").removeprefix("./").removeprefix("**/").strip("/") for pattern in patterns]
    return any(
        fnmatchcase(f"/{path}/", f"*/{pattern}/*")
        for written in patterns
        for pattern in (written, written.replace("**/", ""))
    )


def _check_name(module: Module, name: str, text: str) -> None:
    names: list[str] = []
    pending: list[tuple[ast.AST, str]] = [(module.tree, "")]
    for node, prefix in pending:
        if isinstance(node, Definition):
            names.append(prefix + node.name)
            prefix = f"{names[-1]}."
        pending += [(child, prefix) for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
    if not any(f".{name}." in f".{known}." for known in names):
        raise Refusal(f"{text}: the file has no function or class {name!r}. {suggest(name, names) if names else ''}")
