"""Where caches live, outside the project."""

import contextlib
import hashlib
import os
from pathlib import Path

HISTORY_FILE = "history.sqlite"


def digest(*parts: bytes | str) -> str:
    """A short name for some content."""
    state = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode("utf-8", "surrogatepass")
        state.update(b"%d:" % len(data))
        state.update(data)
    return state.hexdigest()[:24]


def home_folder() -> Path:
    return Path(os.environ.get("ASSERTIVA_HOME") or os.path.expanduser("~/.assertiva")).absolute()


def project_around(folder: Path) -> Path:
    """The nearest folder with a manifest, or else the top of the repository."""
    marks = (".git", "pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml", "pom.xml", "Gemfile")
    marked = (at for at in (folder, *folder.parents) if any((at / mark).exists() for mark in marks))
    return next(marked, folder)


def project_home(root: Path) -> Path:
    """This project's folder in `ASSERTIVA_HOME`. It may not exist yet."""
    return home_folder() / "projects" / f"{root.name}-{digest(str(root))[:12]}"


def write_atomically(path: Path, data: bytes) -> None:
    """A reader sees the old content or the new, also if this process is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class Cache:
    """Derived data: one entry a name, valid for one key. A cache that cannot be used only costs time."""

    def __init__(self, root: Path, kind: str, home: Path | None = None) -> None:
        """`home` is another `project_home`: that of the project which `root` is a copy of."""
        self._folder = (home or project_home(root)) / "cache" / kind

    def get(self, name: str, key: str) -> bytes | None:
        try:
            seal, _, data = (self._folder / digest(name)).read_bytes().partition(b"\n")
        except OSError:
            return None
        return data if seal == digest(key, data).encode() else None

    def put(self, name: str, key: str, data: bytes) -> None:
        with contextlib.suppress(OSError):
            write_atomically(self._folder / digest(name), digest(key, data).encode() + b"\n" + data)


def code_stamp(folder: Path) -> str:
    """Changes whenever the modules in one of our own folders do, so that what they cached is not reused."""
    stats = ((entry.name, entry.stat()) for entry in os.scandir(folder) if entry.name.endswith(".py"))
    return digest(*sorted(f"{name}:{stat.st_size}:{stat.st_mtime_ns}" for name, stat in stats))
