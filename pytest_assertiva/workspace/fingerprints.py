"""Tells whether a project's files are as they were."""

import contextlib
import os
import stat
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from pytest_assertiva.home import digest
from pytest_assertiva.probe.project import is_environment
from pytest_assertiva.workspace.copies import CACHE_FOLDERS

# A larger file, and any installed package, is known by its size and times alone.
_LARGEST_READ = 4 << 20
# Editors and prompts refresh the rest of .git at any time.
_WATCHED_IN_GIT = ("HEAD", "config", "hooks")


class Mark(NamedTuple):
    status: tuple[int, ...]
    content: str | None
    is_own: bool


class Fingerprints:
    def __init__(self, root: Path, with_packages: bool = False) -> None:
        self._root = str(root)
        self._with_packages = with_packages
        self._marks = {path: self._mark(path, status, is_own) for path, status, is_own in self._scan()}

    def digest(self, leave_out: Collection[str] = ()) -> str:
        """One name for the content of the project's own files."""
        own = {path: mark for path, mark in self._marks.items() if mark.is_own and path not in leave_out}
        files = sorted(path for path, mark in own.items() if not stat.S_ISDIR(mark.status[0]))
        return digest(*(f"{path}\0{own[path].content or own[path].status[1]}" for path in files))

    def changes(self) -> list[str]:
        """The paths that were added, removed or edited since. Rewriting a file as it was is no change."""
        changed, seen = [], set()
        for path, status, is_own in self._scan():
            seen.add(path)
            before = self._marks.get(path)
            if before is None or (before.status != status and not self._is_alike(before, path, status, is_own)):
                changed.append(path)
        return sorted([*changed, *self._marks.keys() - seen])

    def _is_alike(self, before: Mark, path: str, status: tuple[int, ...], is_own: bool) -> bool:
        if before.content is None:
            return before.status[:3] == status[:3]
        return before.status[0] == status[0] and before.content == self._mark(path, status, is_own).content

    def _mark(self, path: str, status: tuple[int, ...], is_own: bool) -> Mark:
        name, content = os.path.join(self._root, path), None
        with contextlib.suppress(OSError):
            if stat.S_ISLNK(status[0]):
                content = os.readlink(name)
            elif is_own and stat.S_ISREG(status[0]) and status[1] <= _LARGEST_READ:
                with open(name, "rb") as file:
                    content = digest(file.read())
        return Mark(status, content, is_own)

    def _scan(self) -> Iterator[tuple[str, tuple[int, ...], bool]]:
        outputs = _own_outputs()
        pending = [(self._root, "", True)]
        while pending:
            folder, prefix, is_own = pending.pop()
            for entry, status in _listing(folder):
                is_skipped = entry.name in CACHE_FOLDERS or (status.st_dev, status.st_ino) in outputs
                # Vitest's type check keeps TypeScript's cache inside its own installed package.
                is_skipped = is_skipped or (not is_own and entry.name.endswith(".tsbuildinfo"))
                if is_skipped or (folder.endswith(f"{os.sep}.git") and entry.name not in _WATCHED_IN_GIT):
                    continue
                if not stat.S_ISDIR(status.st_mode):
                    marks = (status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                    yield prefix + entry.name, marks, is_own
                    continue
                yield prefix + entry.name, (status.st_mode,), is_own
                stays_own = is_own and entry.name != ".git" and not is_environment(entry.path)
                if stays_own or self._with_packages:
                    pending.append((entry.path, f"{prefix}{entry.name}/", stays_own))


def _listing(folder: str) -> Iterator[tuple[os.DirEntry[str], os.stat_result]]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(FileNotFoundError):
                yield entry, entry.stat(follow_symlinks=False)


def _own_outputs() -> set[tuple[int, int]]:
    """The user may have sent this command's output to a file in the project."""
    found = set()
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            status = os.fstat(descriptor)
            found.add((status.st_dev, status.st_ino))
    # Some systems give a listed file no number.
    return {identity for identity in found if identity[1]}
