"""Keeps a mutant from changing files outside its copy, and notes when the copy needs restoring."""

import contextlib
import ctypes
import os
import struct
import sys
from collections.abc import Callable, Iterable
from typing import Any

from pytest_assertiva.probe.effects import (
    FILE_EVENTS,
    SPAWN_EVENTS,
    asks_about_the_machine,
    changed_paths,
    is_by_product,
    watch,
)
from pytest_assertiva.probe.trial.progress import Progress
from pytest_assertiva.probe.unpatched import exists, real_os

_CHILD_EVENTS = SPAWN_EVENTS | {"os.fork", "os.forkpty"}


class Guard:
    def __init__(self, folder: str, root: str, allowed: Iterable[str], progress: Progress) -> None:
        """`allowed` has the paths outside `folder` that the suite changes without a mutant."""
        self.on_read: Callable[[str], None] = lambda _: None
        self._is_active = True
        self._has_spawned = False
        self._written: list[str] = []
        self._folder = real_os.path.join(folder, "")
        self._root = root
        self._allowed = set(allowed)
        self._allowed_folders = {real_os.path.dirname(path) for path in self._allowed}
        self._progress = progress
        self._told: set[str] = set()
        watch(FILE_EVENTS | _CHILD_EVENTS, self._notice)

    @property
    def side_effect(self) -> str | None:
        """What has happened that a fork would not repeat. A temporary file that is gone again does not count."""
        lasting = (path for path in self._written if path.startswith(self._root) or exists(path))
        if path := next(lasting, None):
            return f"{real_os.path.basename(path)} was written"
        return "a process was started" if self._has_spawned else None

    def quietly(self, our_own_work: Callable[[], int]) -> int:
        self._is_active = False
        result = our_own_work()
        self._is_active = True
        return result

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_active:
            return
        if event in _CHILD_EVENTS:
            if not asks_about_the_machine():
                self._has_spawned = True
                self._tell("spawned")
            return
        if event == "open" and isinstance(arguments[0], str | os.PathLike):
            self.on_read(real_os.fsdecode(arguments[0]))
        for path in changed_paths(event, arguments):
            self._check(event, path)

    def _check(self, event: str, path: str) -> None:
        if "__pycache__" in path:
            return
        folder, name = real_os.path.split(path)
        # Removing or renaming a link leaves its target alone.
        follows_link = event not in ("os.remove", "os.rename", "os.symlink")
        real = real_os.path.realpath(path) if follows_link else real_os.path.join(real_os.path.realpath(folder), name)
        if not is_by_product(path):
            self._written.append(real)
        if real.startswith(self._folder):
            self._tell("dirty")
            if real.startswith(self._root) and not is_by_product(path):
                self._tell("changed_project")
        elif path in self._allowed or real.startswith(("/dev/", "/proc/")) or not exists(folder):
            pass
        elif folder in self._allowed_folders and not exists(path):
            # The suite's own names may hold a process id or the time.
            self._allowed.add(path)
            self._allowed_folders.add(path)
        elif exists(path) or event not in ("os.remove", "os.rmdir", "shutil.rmtree"):
            self._progress.tell("blocked", path)
            real_os._exit(1)

    def _tell(self, kind: str) -> None:
        if kind not in self._told:
            self._told.add(kind)
            self._progress.tell(kind)

    def forget(self) -> None:
        self._told.clear()
        self._has_spawned = False
        self._written.clear()


# Landlock, from the kernel's uapi/linux/landlock.h. The call numbers are the same on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _REMOVE_AND_MAKE, _REFER, _TRUNCATE = 1 << 1, 0x1FF << 4, 1 << 13, 1 << 14
_NO_NEW_PRIVILEGES = 38


def fence_in(folders: Iterable[str]) -> None:
    """On Linux, let this process and its children write only under these folders. Audit events stop at Python."""
    if sys.platform != "linux":
        return
    libc = ctypes.CDLL(None, use_errno=True)
    version = libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)
    # The first version forbids every move between folders.
    if version < 2:
        return
    rights = _WRITE_FILE | _REMOVE_AND_MAKE | _REFER | (_TRUNCATE if version >= 3 else 0)
    ruleset = libc.syscall(_CREATE_RULESET, struct.pack("=Q", rights), ctypes.c_size_t(8), 0)
    for folder in folders:
        with contextlib.suppress(OSError):
            descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
            libc.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
            os.close(descriptor)
    libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    libc.syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
