"""Run as a script: waits until its parent is gone, however that ends, then clears its scratch folder away."""

import contextlib
import os
import shutil
import stat
import sys

import psutil

MARK = "ASSERTIVA_SCRATCH"


def stop_marked(folder: str, spare: frozenset[int] = frozenset()) -> None:
    """Kill every process that was started for this folder or one inside it, also if it left its process group."""

    def is_marked(process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.Error):
            return (process.environ().get(MARK, "") + os.sep).startswith(folder + os.sep)
        return False

    # Again, because one of them may have started another meanwhile.
    for _ in range(20):
        marked = [process for process in psutil.process_iter() if process.pid not in spare and is_marked(process)]
        for process in marked:
            with contextlib.suppress(psutil.Error):
                process.kill()
        if not marked:
            return


def remove(path: str) -> None:
    """Remove a file, link or folder, whatever permissions a test gave it."""
    if os.path.islink(path) or not os.path.isdir(path):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
        return
    shutil.rmtree(path, ignore_errors=True)
    if os.path.lexists(path):
        os.chmod(path, stat.S_IRWXU)
        for folder, folders, files in os.walk(path):
            for name in (*folders, *files):
                if not os.path.islink(inner := os.path.join(folder, name)):
                    os.chmod(inner, stat.S_IRWXU)
        shutil.rmtree(path, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.buffer.read()
    stop_marked(sys.argv[1])
    remove(sys.argv[1])
