"""Which files belong to the project, and which of those are tests."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from pytest_assertiva.probe.unpatched import exists, real_os

Role = Literal["source", "test"]

DEPENDENCY_FOLDERS = frozenset({"site-packages", "dist-packages", "node_modules", "__pypackages__"})
_TEST_FOLDERS = frozenset({"test", "tests", "unit_tests", "integration_tests", "functional_tests", "e2e"})
_PROJECT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_OWN_FOLDER = real_os.path.dirname(real_os.path.dirname(real_os.path.realpath(__file__))) + real_os.sep


def find_root(rootdir: Path) -> Path:
    """pytest's rootdir, unless that is only the test folder of a project."""
    rootdir = rootdir.resolve()
    if not any((rootdir / mark).exists() for mark in _PROJECT_MARKS):
        for folder in (rootdir, *rootdir.parents):
            if folder.name.lower() in _TEST_FOLDERS and any((folder.parent / m).exists() for m in _PROJECT_MARKS):
                return folder.parent
    return rootdir


def is_environment(folder: str) -> bool:
    """Whether a folder holds installed packages, not the project's own files."""
    return real_os.path.basename(folder) in DEPENDENCY_FOLDERS or any(
        exists(real_os.path.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta")
    )


class Project:
    def __init__(self, root: Path, test_patterns: Sequence[str] = ("test_*.py", "*_test.py")) -> None:
        self.root = root
        self._prefix = real_os.path.join(root, "")
        self._test_patterns = [*test_patterns, "conftest.py", "tests.py"]
        self._paths: dict[str, str | None] = {}
        self._libraries: dict[str, bool] = {}
        self._roles: dict[str, Role] = {}
        self._own_folders = {"": True}

    def path_of(self, filename: str) -> str | None:
        """The project-relative path of a file, or None if it is not the project's."""
        try:
            return self._paths[filename]
        except KeyError:
            is_foreign = filename.startswith("<") or self._is_library(filename)
            path = self._paths[filename] = None if is_foreign else self.relative(filename)
            return path

    def _is_library(self, filename: str) -> bool:
        """Spares most of the hundreds of loaded modules a `realpath` each."""
        folder = real_os.path.dirname(filename)
        if not filename.endswith(".py") or not real_os.path.isabs(folder):
            return False
        if folder not in self._libraries:
            self._libraries[folder] = self.relative(real_os.path.join(folder, "_")) is None
        return self._libraries[folder] and not real_os.path.islink(filename)

    def relative(self, filename: str) -> str | None:
        """As `path_of`, without remembering the answer."""
        real = real_os.path.abspath(filename)
        if not real.startswith(self._prefix):
            real = real_os.path.realpath(real)
        if not real.startswith(self._prefix) or real.startswith(_OWN_FOLDER):
            return None
        path = real[len(self._prefix) :].replace(real_os.sep, "/")
        return path if self._owns(path.rpartition("/")[0]) else None

    def _owns(self, folder: str) -> bool:
        if folder not in self._own_folders:
            parent = folder.rpartition("/")[0]
            self._own_folders[folder] = self._owns(parent) and not is_environment(self._prefix + folder)
        return self._own_folders[folder]

    def role_of(self, path: str) -> Role:
        if path not in self._roles:
            self._roles[path] = self._role_by_name(path)
        return self._roles[path]

    def _role_by_name(self, path: str) -> Role:
        *folders, name = path.split("/")
        in_test_folder = any(folder.lower() in _TEST_FOLDERS for folder in folders) or folders[:1] == ["testing"]
        # A pattern such as `*.py` collects doctests or inline tests from the product itself.
        patterns = (pattern for pattern in self._test_patterns if pattern != "*.py")
        named_as_test = any(fnmatchcase(path, f"*{p}") if "/" in p else fnmatchcase(name, p) for p in patterns)
        return "test" if in_test_folder or named_as_test else "source"
