"""The file in which a trial says how far it got. It is read after the trial ends, however it ends.

The file starts with the number of the running test. JSON lines follow, each a kind and a value.
"""

import json
import os
from typing import Any

COLLECTING = -1
UNKNOWN_TEST = -2
_HEAD = 12
_encode = json.JSONEncoder().encode
_getpid, _write, _seek = os.getpid, os.write, os.lseek


class Progress:
    def __init__(self, path: str) -> None:
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0))
        self._owner = _getpid()

    def close(self) -> None:
        os.close(self.descriptor)

    def clear(self) -> None:
        os.ftruncate(self.descriptor, _HEAD)
        self.begin(COLLECTING)

    def adopt(self) -> None:
        """From now on this process is the trial. What a test forks from it is not."""
        self._owner = _getpid()

    @property
    def is_mine(self) -> bool:
        return _getpid() == self._owner

    def begin(self, test: int) -> None:
        if self.is_mine:
            _seek(self.descriptor, 0, os.SEEK_SET)
            _write(self.descriptor, b"%*d\n" % (_HEAD - 1, test))

    def tell(self, kind: str, value: object = True) -> None:
        _seek(self.descriptor, 0, os.SEEK_END)
        _write(self.descriptor, _encode([kind, value]).encode() + b"\n")

    def read(self) -> tuple[int, dict[str, list[Any]]]:
        size = _seek(self.descriptor, 0, os.SEEK_END)
        _seek(self.descriptor, 0, os.SEEK_SET)
        head, *lines, _unfinished = os.read(self.descriptor, size).split(b"\n")
        told: dict[str, list[Any]] = {}
        for kind, value in map(json.loads, lines):
            told.setdefault(kind, []).append(value)
        return int(head), told
