"""Several versions of a project's modules in one process, and a fence that keeps their code from acting outside it."""

import contextlib
import functools
import importlib
import importlib.util
import os
import resource
import signal
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from pytest_assertiva.probe.contrast.scripts import Name
from pytest_assertiva.probe.project import Project

_LOOKING = frozenset({"os.listdir", "os.scandir", "os.walk", "import"})
_ACTING = (
    "os.", "socket.", "subprocess.", "shutil.", "ctypes.", "sqlite3.", "tempfile.", "mmap.", "fcntl.", "pty.",
    "signal.", "webbrowser.", "urllib.", "http.", "smtplib.", "ftplib.", "_thread.start", "builtins.input", "_posix",
    "syslog.",
)  # fmt: skip
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_MEMORY_TO_SPARE = 1 << 30


class Outside(BaseException):
    """The code tried to act outside the process."""


class TooSlow(BaseException):
    pass


class Fence:
    """For a forked process: it cannot be taken down again."""

    def __init__(self, root: str) -> None:
        self.crossed = ""
        self._is_up = False
        self._readable = tuple(os.path.join(folder, "") for folder in (root, *filter(None, sys.path), "/usr/share"))
        self._descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
        sys.dont_write_bytecode = True
        sys.addaudithook(self._hear)
        for alarm in (signal.SIGVTALRM, signal.SIGALRM):
            signal.signal(alarm, self._ring)
        with contextlib.suppress(OSError, ValueError), open("/proc/self/statm", "rb") as sizes:
            limit = int(sizes.read().split()[0]) * resource.getpagesize() + _MEMORY_TO_SPARE
            resource.setrlimit(resource.RLIMIT_AS, (limit, resource.getrlimit(resource.RLIMIT_AS)[1]))

    @contextlib.contextmanager
    def up(self, seconds: float) -> Iterator[None]:
        """`seconds` is processor time."""
        # Compiled code opens files and connections unheard, but not without a descriptor.
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, self._descriptors[1]))
        self._is_up = True
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.05)
        signal.setitimer(signal.ITIMER_REAL, 10 * seconds, 0.05)
        try:
            yield
        finally:
            self._is_up = False
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.setitimer(signal.ITIMER_REAL, 0)
            resource.setrlimit(resource.RLIMIT_NOFILE, self._descriptors)

    def _ring(self, *_: object) -> None:
        if self._is_up:
            raise TooSlow

    def _hear(self, event: str, details: tuple[Any, ...]) -> None:
        if not self._is_up:
            return
        if event in _LOOKING or (event == "open" and self._is_harmless(details[0], details[2])):
            resource.setrlimit(resource.RLIMIT_NOFILE, self._descriptors)
        elif event == "open" or event.startswith(_ACTING):
            self.crossed = event
            raise Outside(event)

    def _is_harmless(self, file: Any, flags: int) -> bool:
        is_path = isinstance(file, str | bytes | os.PathLike)
        return is_path and not flags & _WRITING and os.path.abspath(os.fsdecode(file)).startswith(self._readable)


class World:
    """The project's modules, imported anew, with other text for some files. None is a file that is not there."""

    def __init__(self, worlds: "Worlds", files: dict[str, bytes | None]) -> None:
        self.files = {os.path.join(worlds.project.root, path): data for path, data in files.items()}
        self.modules: dict[str, ModuleType | None] = {}
        self._worlds = worlds
        self._found: dict[Name, Any] = {}

    def enter(self) -> None:
        if (left := self._worlds.current) is not self:
            if left:
                left.modules = {name: sys.modules.pop(name, None) for name in left.modules}
            sys.modules.update({name: module for name, module in self.modules.items() if module})
            self._worlds.current = self

    def top(self, name: Name) -> Any:
        """What importing a name gives."""
        if name not in self._found:
            self.enter()
            with self._worlds.fence.up(20):
                self._found[name] = getattr(importlib.import_module(name.module), name.top)
        return self._found[name]


class _Loader(SourceFileLoader):
    data: bytes | None = None

    def get_code(self, fullname: str | None) -> CodeType:
        return (
            compile(self.data, self.path, "exec", dont_inherit=True) if self.data is not None else _compiled(self.path)
        )


@functools.cache
def _compiled(path: str) -> CodeType:
    with open(path, "rb") as file:
        return compile(file.read(), path, "exec", dont_inherit=True)


class Worlds:
    """The import hook."""

    def __init__(self, project: Project, fence: Fence) -> None:
        self.project = project
        self.fence = fence
        self.current: World | None = None
        for name, module in list(sys.modules.items()):
            spec = getattr(module, "__dict__", {}).get("__spec__")
            if isinstance(spec, ModuleSpec) and self._is_own(spec):
                del sys.modules[name]
        sys.meta_path.insert(0, self)

    def _is_own(self, spec: ModuleSpec) -> bool:
        """Compiled extensions cannot be loaded twice, and are shared."""
        place = spec.origin or os.path.join(next(iter(spec.submodule_search_locations or ["<"])), "_.py")
        return place.endswith(".py") and self.project.path_of(place) is not None

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        world = self.current
        if world is None:
            return None
        stems = [os.path.join(os.path.abspath(folder), name.rpartition(".")[2]) for folder in path or sys.path]
        candidates = (file for stem in stems for file in (os.path.join(stem, "__init__.py"), f"{stem}.py"))
        file = next((file for file in candidates if world.files.get(file) is not None), None)
        spec = importlib.util.spec_from_file_location(name, file) if file else PathFinder.find_spec(name, path)
        if spec is None or not self._is_own(spec):
            return None
        world.modules[name] = None
        if spec.origin:
            if world.files.get(spec.origin, b"") is None:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            loader = spec.loader = _Loader(name, spec.origin)
            loader.data = world.files.get(spec.origin)
        return spec
