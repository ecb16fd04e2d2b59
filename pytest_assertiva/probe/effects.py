"""Notices what tests do outside their process, through Python's audit events.

An effect is `spawn`, `fork`, or a kind and a place: `read:` and `write:` a project path, `outside:` the absolute
path of a file written elsewhere, `bind:` or `connect:` an address.
"""

import contextlib
import importlib.machinery
import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from pytest_assertiva.home import project_home
from pytest_assertiva.probe.origins import Use, use_of
from pytest_assertiva.probe.project import Project
from pytest_assertiva.probe.unpatched import exists, real_os

SPAWN_EVENTS = frozenset({"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.startfile"})
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# For each event, the arguments that name a changed path, each with the argument that holds its folder's descriptor.
_CHANGED_PATHS: dict[str, tuple[tuple[int, int | None], ...]] = {
    "os.chmod": ((0, 2),),
    "os.chown": ((0, 3),),
    "os.link": ((1, 3),),
    "os.mkdir": ((0, 2),),
    "os.remove": ((0, 1),),
    "os.rename": ((0, 2), (1, 3)),
    "os.rmdir": ((0, 1),),
    "os.symlink": ((1, 2),),
    "os.truncate": ((0, None),),
    "os.utime": ((0, 3),),
    "shutil.rmtree": ((0, 1),),
    "sqlite3.connect": ((0, None),),
    "open": ((0, None),),
}
FILE_EVENTS = frozenset(_CHANGED_PATHS)
_WATCHED = FILE_EVENTS | SPAWN_EVENTS | {"os.fork", "os.forkpty", "socket.bind", "socket.connect", "import"}
_WATCHED |= {"exec", "tempfile.mkstemp", "tempfile.mkdtemp", "os.listdir", "os.scandir"}
# Drivers that open their sockets in C, where no audit event tells of it.
_DATABASE_DRIVERS = frozenset({"psycopg", "psycopg2", "MySQLdb", "mariadb", "pyodbc", "oracledb", "cx_Oracle", "zmq"})
_BY_PRODUCT = re.compile(
    r"(?:^|/)(?:__pycache__|\.pytest_cache|\.hypothesis|pytest-cache-files-[^/]*)(?:/|$)"
    r"|(?:^|/)(?:\.coverage(?:[.-][^/]*)?|\.assertiva(?:/[^/]*)?)$|\.pyc(?:\.\d+)?$"
)
_abspath, _fsdecode = real_os.path.abspath, real_os.fsdecode


def changed_paths(event: str, arguments: tuple[Any, ...]) -> Iterator[str]:
    """The absolute paths that one of `FILE_EVENTS` is about to change."""
    if event == "open" and not arguments[2] & _WRITING:
        return
    for place, folder in _CHANGED_PATHS[event]:
        if not isinstance(arguments[place], str | bytes | os.PathLike):
            continue
        name = _fsdecode(arguments[place])
        if event == "sqlite3.connect":
            if name in ("", ":memory:") or "mode=memory" in name or name.startswith("file::memory:"):
                continue
            name = name.removeprefix("file:").partition("?")[0]
        # A name relative to a descriptor comes from a walk such as `rmtree`, whose start was seen.
        if real_os.path.isabs(name) or folder is None or arguments[folder] in (None, -1):
            path = _abspath(name)
            if not path.startswith(("/dev/", "/proc/")) and not _changes_nothing(event, path):
                yield path


def _changes_nothing(event: str, path: str) -> bool:
    # `tempfile` opens a folder for writing, to make a file without a name in it.
    if event not in ("os.mkdir", "open") or not exists(path):
        return False
    return event == "os.mkdir" or stat.S_ISDIR(real_os.lstat(path).st_mode)


def asks_about_the_machine() -> bool:
    """Whether the process being started is one of the standard library's own, such as `ldconfig` or `uname`."""
    frame: FrameType | None = sys._getframe()
    while frame and str(frame.f_globals.get("__name__")).startswith(("pytest_assertiva.", "subprocess")):
        frame = frame.f_back
    return frame is not None and frame.f_globals.get("__name__") in ("ctypes.util", "platform", "uuid")


def is_by_product(path: str) -> bool:
    """Whether a file is written by Python, pytest or their plugins, not by the project."""
    return _BY_PRODUCT.search(path.replace(real_os.sep, "/")) is not None


def watch(events: frozenset[str], listener: Callable[[str, tuple[Any, ...]], None]) -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in events:
            listener(event, arguments)

    sys.addaudithook(hook)


class Effects:
    def __init__(self, project: Project) -> None:
        self.active = True
        self.executed: set[str] = set()
        self._project = project
        self._root = str(project.root)
        self._seen: set[str] = set()
        self._uses: set[Use | None] = set()
        self._private = {str(project_home(project.root))}
        watch(_WATCHED, self._notice)

    def ignore(self, folder: str) -> None:
        self._private.add(_abspath(folder))

    def take(self) -> list[str]:
        seen, self._seen = self._seen, set()
        return sorted(seen)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        was_active, self.active = self.active, False
        try:
            yield
        finally:
            self.active = was_active

    def take_uses(self) -> list[Use]:
        """Reads, folder listings and child processes, each with the line behind it."""
        uses, self._uses = self._uses, set()
        return [use for use in uses if use]

    def _note_use(self, kind: str, place: str = "") -> None:
        self._uses.add(use_of(kind, place, self._project))

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.active:
            return
        try:
            self._seen.update(self._describe(event, arguments))
        except Exception:
            # An error here would surface in the test, which may have patched or removed anything.
            self._seen.add("unknown")

    def _describe(self, event: str, arguments: tuple[Any, ...]) -> Iterator[str]:
        if event == "import":
            # Frameworks try each driver in turn.
            if arguments[0] in _DATABASE_DRIVERS and importlib.machinery.PathFinder.find_spec(arguments[0]):
                yield f"connect:{arguments[0]}"
        elif event == "exec":
            self.executed.add(getattr(arguments[0], "co_filename", ""))
        elif event in ("os.listdir", "os.scandir"):
            if not isinstance(arguments[0], int) and not is_by_product(
                name := _abspath(_fsdecode(arguments[0] or "."))
            ):
                inside = self._project.path_of(name + real_os.sep + "_")
                if inside and not self._is_private(name):
                    self._note_use("list", inside.removesuffix("_"))
        elif event == "open" and isinstance(arguments[0], int):
            # multiprocessing starts a fresh interpreter without an audit event, and then opens a pipe to it.
            if sys._getframe(3).f_code.co_name == "_launch":
                self._note_use("spawn")
                yield "spawn"
        elif event in FILE_EVENTS:
            yield from self._describe_file(event, arguments)
        elif event.startswith("tempfile."):
            self._private.add(_abspath(_fsdecode(arguments[0])))
        elif event.startswith("socket."):
            address = arguments[1]
            place = f"{address[0]}:{address[1]}" if isinstance(address, tuple) else _fsdecode(address)
            if not self._is_private(place):
                yield f"{event.removeprefix('socket.')}:{place}"
        elif not asks_about_the_machine():
            self._note_use("spawn")
            yield "spawn" if event in SPAWN_EVENTS else "fork"

    def _describe_file(self, event: str, arguments: tuple[Any, ...]) -> Iterator[str]:
        for changed in changed_paths(event, arguments):
            if not is_by_product(changed) and not self._is_private(changed):
                path = self._project.relative(changed)
                if path and event == "sqlite3.connect":
                    self._note_use("read", path)
                yield f"write:{path}" if path else f"outside:{changed}"
        if event == "open" and isinstance(arguments[0], str | bytes | os.PathLike) and not arguments[2] & os.O_WRONLY:
            name = _fsdecode(arguments[0])
            by_import = sys._getframe(4).f_code.co_name == "get_data" and name.endswith((".py", ".pyc"))
            if by_import or is_by_product(name) or self._is_private(name := _abspath(name)):
                return
            if path := self._project.path_of(name):
                self._note_use("read", path)
                yield f"read:{path}"

    def _is_private(self, path: str) -> bool:
        """Whether a path is in a temporary folder whose name no other run shares."""
        if f"{real_os.sep}pytest-of-" in path.removeprefix(self._root):
            return True
        while path and path not in self._private:
            path = path.rpartition(real_os.sep)[0]
        return bool(path)
