"""Disposable copies of a project. Installed dependencies are linked, not copied."""

import contextlib
import os
import re
import shutil
import stat
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from pytest_assertiva.errors import Refusal
from pytest_assertiva.probe.project import is_environment
from pytest_assertiva.workspace.janitor import remove

CACHE_FOLDERS = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".assertiva", ".tox", ".nox"}
)
MOST_FILES = 500_000
MOST_BYTES = 20 << 30
_NODE_CACHES = (".cache", ".vite", ".tmp")
_BUILD_OUTPUT = ("target", "build", "obj", ".gradle")
_BULK_OF_GIT = ("objects", "lfs", "modules", "worktrees", "hooks")


def copy_project(source: Path, destination: Path, leave_out: Collection[Path] = ()) -> None:
    """Uncommitted and ignored files are copied too: tests may need them."""
    skipped = {str(path) for path in (*leave_out, destination)}
    entries = list(_entries(str(source), skipped))
    try:
        destination.mkdir(parents=True)
        for entry in entries:
            try:
                _copy_entry(entry, source, destination / os.path.relpath(entry.path, source), destination)
            except FileNotFoundError:
                # An editor, or a run beside this one, may have removed a file of its own meanwhile.
                if os.path.lexists(entry):
                    raise
    except OSError as error:
        cause = error.args[0][0][-1] if isinstance(error, shutil.Error) else error
        raise Refusal(f"Cannot copy the project to {destination}: {cause}. Set TMPDIR to a folder with room.") from None


def project_files(root: Path) -> Iterator[str]:
    """The relative paths of the regular files that a copy would hold."""
    files = (entry.path for entry in _entries(str(root), set()) if entry.is_file(follow_symlinks=False))
    return (file[len(str(root)) + 1 :].replace(os.sep, "/") for file in files)


def _entries(root: str, skipped: set[str]) -> Iterator[os.DirEntry[str]]:
    pending, files, size = [root], 0, 0
    while pending:
        for entry in os.scandir(pending.pop()):
            if entry.name in CACHE_FOLDERS or entry.path in skipped or not _is_readable(entry):
                continue
            yield entry
            with contextlib.suppress(FileNotFoundError):
                files, size = files + 1, size + entry.stat(follow_symlinks=False).st_size
            if files > MOST_FILES or size > MOST_BYTES:
                limits = f"{MOST_FILES:,} files or {MOST_BYTES >> 30} GB"
                raise Refusal(f"{root} holds over {limits}, too much to copy. Move bulk data out and link to it.")
            if entry.is_dir(follow_symlinks=False) and entry.name != ".git" and not is_environment(entry.path):
                pending.append(entry.path)


def _is_readable(entry: os.DirEntry[str]) -> bool:
    if entry.is_symlink():
        return True
    return os.access(entry, os.R_OK | os.X_OK) if entry.is_dir() else entry.is_file() and os.access(entry, os.R_OK)


def _copy_entry(entry: os.DirEntry[str], source: Path, copy: Path, destination: Path) -> None:
    if entry.is_symlink():
        link = os.readlink(entry.path)
        target = Path(os.path.normpath(os.path.join(os.path.dirname(entry.path), link)))
        if not target.is_relative_to(source):
            link = str(target)
        elif os.path.isabs(link):
            link = os.path.relpath(destination / target.relative_to(source), copy.parent)
        copy.symlink_to(link, os.path.isdir(entry))
    elif entry.name == ".git":
        # As a file it names a repository elsewhere, whose index a test could then change.
        if entry.is_dir():
            _borrow_repository(Path(entry.path), copy)
    elif not entry.is_dir():
        shutil.copy2(entry.path, copy)
    elif entry.name == "node_modules":
        _link_packages(Path(entry.path), source, copy, destination)
    elif is_environment(entry.path):
        copy.symlink_to(entry.path, target_is_directory=True)
    else:
        copy.mkdir()


def _link_packages(folder: Path, source: Path, copy: Path, destination: Path) -> None:
    """One link a package, so that a workspace's own packages lead into the copy and tools' caches stay in it."""
    copy.mkdir()
    for entry in os.scandir(folder):
        if entry.is_symlink():
            _copy_entry(entry, source, copy / entry.name, destination)
        elif entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            _link_packages(Path(entry.path), source, copy / entry.name, destination)
        elif not entry.is_dir():
            shutil.copy2(entry.path, copy / entry.name)
        elif not entry.name.startswith(_NODE_CACHES):
            (copy / entry.name).symlink_to(entry.path, target_is_directory=True)


def _borrow_repository(original: Path, copy: Path) -> None:
    """The copy gets its own references and index, and reads the original's objects."""

    def bulk(folder: str, names: list[str]) -> list[str]:
        is_top = folder == str(original)
        return [name for name in names if name.endswith((".lock", ".ipc")) or (is_top and name in _BULK_OF_GIT)]

    shutil.copytree(original, copy, symlinks=True, ignore=bulk)
    (copy / "objects" / "info").mkdir(parents=True)
    (copy / "objects" / "info" / "alternates").write_bytes(os.fsencode(original / "objects") + b"\n")


def relocated(text: str, original: Path, copy: Path) -> str:
    """An argument or variable, with each path into the project turned into the same path in a copy."""
    pattern = rf"(?<![\w./-]){re.escape(str(original))}(?![^/\\:;,\s'\"])"
    return re.sub(pattern, lambda _: str(copy), text)


class WorkingCopy:
    """A copy of a snapshot that can be edited, and put back as it was."""

    def __init__(self, snapshot: Path, root: Path, builds: bool = False) -> None:
        """With `builds`, a file that is put back counts as new, so that a build tool compiles it again."""
        self.root = root
        self._builds = builds
        self._snapshot = snapshot
        self._edits: dict[str, bytes | None] = {}
        self._clock = 0
        copy_project(snapshot, root)
        self._marks = dict(self._scan(str(root)))

    def hold(self, edits: Mapping[str, bytes | None]) -> None:
        """Make these files, and no others, differ from the snapshot. A path may be new; None removes a file."""
        for path in sorted(self._edits.keys() - edits.keys(), reverse=True):
            self._put_back(str(self.root / path))
            if (self.root / path).is_file() and not (self.root / path).is_symlink() and self._builds:
                self._stamp(self.root / path)
        for path, data in sorted(edits.items(), key=lambda edit: edit[1] is not None):
            if path not in self._edits or self._edits[path] != data:
                self._write(path, data)
        self._edits = dict(edits)

    def _write(self, path: str, data: bytes | None) -> None:
        file, original = self.root / path, self._snapshot / path
        if data is not None and self._edits.get(path) is not None and self._overwrite(file, data):
            return
        if not file.parent.resolve().is_relative_to(self.root.resolve()):
            raise Refusal(f"{path} leads out of the project, so it cannot be changed in a copy.")
        remove(str(file))
        if data is None:
            self._remove_emptied(file.parent)
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        if original.is_file():
            shutil.copymode(original, file)
        self._stamp(file)

    def _overwrite(self, file: Path, data: bytes) -> bool:
        """The quick way, for a file that is as the last edit left it."""
        with contextlib.suppress(OSError):
            if self._marks[str(file)] == _mark(file.lstat()):
                with file.open("r+b") as opened:
                    opened.truncate(opened.write(data))
                self._stamp(file)
                return True
        return False

    def _stamp(self, file: Path) -> None:
        # Bytecode caches compare whole seconds, and build tools look for what is newer: each edit gets a later second.
        self._clock = max(self._clock + 1, int(time.time()) + 1)
        os.utime(file, (self._clock, self._clock))
        self._marks[str(file)] = _mark(file.stat())

    def _remove_emptied(self, folder: Path) -> None:
        """Python would import an empty folder as a package."""
        while folder != self.root and folder.is_dir() and set(os.listdir(folder)) <= {"__pycache__"}:
            remove(str(folder))
            folder = folder.parent

    def is_changed(self) -> bool:
        return dict(self._scan(str(self.root), ())) != self._marks

    def written(self) -> set[str]:
        """What runs have made or changed so far, and the folders in which build tools keep their state."""
        found = {
            name
            for name in self._marks
            if os.path.basename(name) in _BUILD_OUTPUT and "/src/" not in name[len(str(self.root)) :]
        }
        for name, mark in self._scan(str(self.root), found):
            if self._marks.get(name) != mark:
                found.add(name)
        return found

    def restore(self, spare: Collection[str] = ()) -> None:
        """Undo the edits, and whatever tests did to the copy. What `written` gave can be spared."""
        self.root.mkdir(exist_ok=True)
        self.root.chmod(stat.S_IRWXU)
        intact = set()
        for name, mark in self._scan(str(self.root), spare):
            if self._marks.get(name) == mark:
                intact.add(name)
            else:
                remove(name)
        spared = tuple(name + os.sep for name in spare)
        for name in [name for name in self._marks if name not in intact and not (name + os.sep).startswith(spared)]:
            self._put_back(name)
        self.hold({})

    def _put_back(self, name: str) -> None:
        original = self._snapshot / os.path.relpath(name, self.root)
        remove(name)
        if not os.path.lexists(original):
            self._marks.pop(name, None)
            self._remove_emptied(Path(name).parent)
            return
        os.makedirs(os.path.dirname(name), exist_ok=True)
        if original.is_dir() and not original.is_symlink():
            os.mkdir(name)
        else:
            shutil.copy2(original, name, follow_symlinks=False)
        self._marks[name] = _mark(os.lstat(name))

    def _scan(self, folder: str, spare: Collection[str] = ()) -> Iterator[tuple[str, tuple[int, ...]]]:
        for entry in list(os.scandir(folder)):
            if entry.name != "__pycache__" and entry.path not in spare:
                yield entry.path, _mark(entry.stat(follow_symlinks=False))
                if entry.is_dir(follow_symlinks=False) and os.path.isdir(entry.path) and entry.path not in spare:
                    yield from self._scan(entry.path, spare)


def _mark(status: os.stat_result) -> tuple[int, ...]:
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode,)
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns
