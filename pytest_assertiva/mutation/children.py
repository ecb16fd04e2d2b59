"""The processes that run trials: forked from a server, or fresh."""

import contextlib
import json
import os
import select
import subprocess
from typing import Any, Protocol

from pytest_assertiva.workspace.processes import kill_group


class Child(Protocol):
    pid: int
    status: int | None

    def wait(self, seconds: float) -> bool:
        """Whether it has ended."""

    def kill(self) -> None: ...


class FreshProcess:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.pid = process.pid
        self.status: int | None = None
        self._process = process

    def wait(self, seconds: float) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.status = self._process.wait(seconds)
        return self.status is not None

    def kill(self) -> None:
        kill_group(self.pid)
        self.status = self._process.wait()


class ForkServer:
    """Our end of `probe.trial.server`."""

    def __init__(self) -> None:
        their_input, self._requests = os.pipe()
        self._replies, their_output = os.pipe()
        self.far_ends = (their_input, their_output)
        self.pid = 0
        self.is_lost = False
        self.patterns: list[object] = []
        """Regular expressions for it to compile before its next fork."""
        self._received = b""

    def close_far_ends(self) -> None:
        for descriptor in self.far_ends:
            os.close(descriptor)

    def close(self) -> None:
        os.close(self._requests)
        os.close(self._replies)

    def greet(self, seconds: float) -> str | None:
        """Wait until it is ready. Says why, if it cannot be used."""
        greeting = self.receive(seconds) or {"hazard": "pytest stopped" if self.is_lost else "it hangs", "pid": 0}
        self.pid = greeting["pid"]
        return str(greeting["hazard"]) if greeting["hazard"] else None

    def fork(self, request: dict[str, Any]) -> Fork:
        with contextlib.suppress(BrokenPipeError), open(self._requests, "wb", closefd=False) as requests:
            requests.write(json.dumps(request | {"patterns": self.patterns}).encode() + b"\n")
        self.patterns = []
        return Fork(self, self.receive(None) or 0)

    def receive(self, seconds: float | None) -> Any:
        while b"\n" not in self._received:
            if not select.select([self._replies], [], [], seconds)[0]:
                return None
            if not (more := os.read(self._replies, 4096)):
                self.is_lost = True
                return None
            self._received += more
        line, _, self._received = self._received.partition(b"\n")
        return json.loads(line)


class Fork:
    def __init__(self, server: ForkServer, pid: int) -> None:
        self.pid = pid
        self.status: int | None = None
        self._server = server

    def wait(self, seconds: float | None) -> bool:
        self.status = self._server.receive(seconds)
        return self.status is not None or self._server.is_lost

    def kill(self) -> None:
        kill_group(self.pid)
        self.wait(None)
