"""The files that differ between a git revision and the working tree. Paths outside the project start with `../`."""

import os
import posixpath
from functools import cached_property
from pathlib import Path

from pytest_assertiva.errors import Refusal
from pytest_assertiva.home import home_folder
from pytest_assertiva.probe.effects import is_by_product
from pytest_assertiva.probe.project import is_environment
from pytest_assertiva.workspace import git
from pytest_assertiva.workspace.copies import CACHE_FOLDERS

_TOOL_FOLDERS = CACHE_FOLDERS | {".git"}


class Changes:
    def __init__(self, root: Path, reference: str, leave_out: tuple[Path, ...] = ()) -> None:
        self.root = root
        self.reference = reference
        self.base = git.merge_base(root, reference)
        self._prefix = os.fsdecode(git.git(root, "rev-parse", "--show-prefix").rstrip(b"\n"))
        self._top = root / ("../" * self._prefix.count("/"))
        places = (home_folder(), *leave_out)
        self._left_out = tuple(f"{Path(os.path.relpath(place, root)).as_posix()}/" for place in places)
        self._own_folders = {"": True}
        self._texts: dict[str, bytes] = {}
        untracked = filter(self._is_own, map(self._relative, git.untracked(self._top)))
        changed = map(self._relative, git.differing(self._top, self.base))
        tracked = (path for path in changed if not path.startswith(self._left_out) and not is_by_product(path))
        self.paths = sorted({*tracked, *untracked})
        if self._prefix and not any(not path.startswith("../") for path in self.files):
            raise Refusal(f"git tracks no file in {root}, so it cannot say what changed. Add the project to git.")

    def _relative(self, path: str) -> str:
        if path.startswith(self._prefix):
            return path[len(self._prefix) :]
        return posixpath.relpath(f"/{path}", f"/{self._prefix}")

    def _listed(self, *command: str) -> list[str]:
        return [self._relative(path) for path in git.names(self._top, *command)]

    def _is_own(self, path: str) -> bool:
        return not is_by_product(path) and not path.startswith(self._left_out) and self._owns(path.rpartition("/")[0])

    def _owns(self, folder: str) -> bool:
        if folder not in self._own_folders:
            parent, _, name = folder.rpartition("/")
            is_tool = name in _TOOL_FOLDERS or name.endswith(".egg-info") or is_environment(f"{self.root}/{folder}")
            self._own_folders[folder] = not is_tool and self._owns(parent)
        return self._own_folders[folder]

    @cached_property
    def files(self) -> list[str]:
        """Every file of the repository, with those that were removed."""
        return list(dict.fromkeys([*self._listed("ls-files"), *self.paths]))

    @cached_property
    def files_before(self) -> set[str]:
        return set(self._listed("ls-tree", "-r", "--name-only", self.base))

    def before(self, path: str) -> bytes:
        """Empty for a new file."""
        if path not in self._texts:
            name = f"{self.base}:{posixpath.normpath(self._prefix + path)}"
            is_file = path in self.files_before and not (self.root / path).is_dir()
            self._texts[path] = git.git(self._top, "cat-file", "blob", name) if is_file else b""
        return self._texts[path]

    def came_or_went(self, path: str) -> bool:
        return (path in self.files_before) != os.path.lexists(self.root / path)

    def relisted(self) -> dict[str, str]:
        """The folders whose listing differs, each with a path that came or went. A folder ends with a slash."""
        folders: dict[str, str] = {}
        for path in filter(self.came_or_went, self.paths):
            folder = path
            while True:
                folder = "".join(folder.removesuffix("/").rpartition("/")[:2])
                folders.setdefault(folder, path)
                if not folder or ((self.root / folder).is_dir() and folder in self.folders_before):
                    break
        return folders

    @cached_property
    def folders_before(self) -> set[str]:
        folders = {path.rpartition("/")[0] for path in self.files_before}
        return {folder[:end] + "/" for folder in folders for end, char in enumerate(f"{folder}/") if char == "/"}
