"""A temporary folder that is removed, with every process started for it, even after `kill -9`."""

import contextlib
import errno
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pytest_assertiva.workspace import janitor

_LEAST_ROOM = 1 << 20


@contextlib.contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[Path]:
    """Give each child process `marked(folder)` in its environment."""
    folder = Path(parent or tempfile.gettempdir(), f"assertiva-{os.urandom(6).hex()}").resolve()
    watcher = subprocess.Popen(
        [sys.executable, "-P", janitor.__file__, str(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=folder.parent,
        start_new_session=True,
    )
    try:
        # Only now, so that it never exists unwatched.
        folder.mkdir(mode=0o700)
        yield folder
    finally:
        watcher.communicate()


def require_room() -> None:
    """On a full disk a test fails whatever the code does, so its failure is evidence of nothing."""
    disk = shutil.disk_usage(folder := tempfile.gettempdir())
    # Some file systems give no figures.
    if disk.total and disk.free < _LEAST_ROOM:
        # Not a refusal, which a caller could take for something that the project's code caused.
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), folder)


def marked(folder: Path) -> dict[str, str]:
    """`folder` is a scratch folder, or one inside it."""
    return {janitor.MARK: str(folder)}
