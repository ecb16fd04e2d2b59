"""Turns the current process into a fork server: each request gets a child that goes on from here."""

import contextlib
import gc
import json
import os
import random
import signal
import stat
import threading
from collections.abc import Iterable
from typing import Any

from pytest_assertiva.probe.trial.priming import compile_ahead

_seed = random.seed
# The servers that each can start.
_HEIRS = {"early": ("late",), "cold": ("warm", "prepared", "primed", "imported"), "warm": ("prepared",)}


class Server:
    def __init__(self, channels: dict[str, list[int]]) -> None:
        """`channels` has a pipe in each direction for each point at which a process may serve."""
        self._channels = channels
        self._files_at_start = set(map(_identity, _open_descriptors().values()))
        self._memory_at_start = _shared_memory()
        self._captures: set[tuple[int, int]] = set()
        self._was_seeded = False
        # Python seeds `random` anew in a forked child. A seed that the project set must outlive that.
        random.seed = self._seed

    def _seed(self, *arguments: Any, **options: Any) -> None:
        self._was_seeded = True
        _seed(*arguments, **options)

    def note_captures(self) -> None:
        """Call this once pytest has opened the nameless files that take a test's output."""
        files = _open_descriptors().values()
        self._captures = {_identity(file) for file in files if stat.S_ISREG(file.st_mode) and not file.st_nlink}

    def hazard(self) -> str | None:
        """Why children forked from here would not behave as fresh processes do."""
        if threading.active_count() > 1:
            return "a thread is running"
        for file in _open_descriptors().values():
            if _identity(file) not in self._files_at_start | self._captures and not stat.S_ISCHR(file.st_mode):
                return "a file or socket is open"
        return "memory is shared between processes" if _shared_memory() - self._memory_at_start else None

    def _let_go(self, points: Iterable[str]) -> None:
        """Only a server may hold its channel, so that the engine can tell when it is gone."""
        for point in points:
            for descriptor in self._channels.pop(point):
                os.close(descriptor)

    def serve(self, point: str, hazard: str | None) -> dict[str, Any]:
        """Returns only in a child, with its request."""
        channel = self._channels.pop(point)
        self._let_go(self._channels.keys() - _HEIRS.get(point, ()))
        requests, replies = open(channel[0], "rb"), open(channel[1], "wb", buffering=0)  # noqa: SIM115
        replies.write(json.dumps({"hazard": hazard, "pid": os.getpid()}).encode() + b"\n")
        captures = [fd for fd, file in _open_descriptors().items() if _identity(file) in self._captures]
        chance = random.getstate()
        gc.freeze()
        while line := requests.readline():
            request: dict[str, Any] = json.loads(line)
            if patterns := request.get("patterns"):
                compile_ahead(patterns)
                gc.freeze()
            child = os.fork()
            if not child:
                os.setsid()
                requests.close()
                replies.close()
                if self._was_seeded:
                    random.setstate(chance)
                return request
            replies.write(b"%d\n" % child)
            if heir := request.get("serve"):
                self._let_go([heir, *_HEIRS.get(heir, ())])
                continue
            status = os.waitpid(child, 0)[1]
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child, signal.SIGKILL)
            for capture in captures:
                os.ftruncate(capture, 0)
                os.lseek(capture, 0, os.SEEK_SET)
            replies.write(b"%d\n" % os.waitstatus_to_exitcode(status))
        os._exit(0)


def _shared_memory() -> set[bytes]:
    """A fork does not copy it. It holds the locks of `multiprocessing`, for one."""
    with contextlib.suppress(OSError), open("/proc/self/maps", "rb") as mappings:
        return {line for line in mappings if b" rw-s " in line}
    return set()


def _identity(file: os.stat_result) -> tuple[int, int]:
    return file.st_dev, file.st_ino


def _open_descriptors() -> dict[int, os.stat_result]:
    found = {}
    for name in os.listdir("/dev/fd"):
        with contextlib.suppress(OSError):
            found[int(name)] = os.fstat(int(name))
    return found
