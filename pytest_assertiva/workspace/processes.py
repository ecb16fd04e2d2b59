"""Runs a child process to its end or its time limit, and leaves nothing of it running."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pytest_assertiva.errors import Unanswered
from pytest_assertiva.workspace.scratch import require_room

OUTPUT_LIMIT = 200_000
_GIST_LIMIT = 1500
_COMPLAINT = re.compile(
    r"^.{0,40}?(?:\w(?:Error|Exception|Configured)|\berror|\bERROR|\bError|\bfatal): \S.*", re.MULTILINE
)


@dataclass(frozen=True, slots=True)
class Finished:
    status: int
    output: str
    """The end of its standard output and standard error."""
    seconds: float
    timed_out: bool


def run_child(
    command: Sequence[str | Path],
    folder: Path,
    environment: Mapping[str, str],
    timeout: float | None = None,
    results: Path | None = None,
    mixed: bool = False,
) -> Finished:
    """`results` takes the whole standard output, for a tool that prints data; if `mixed`, also standard error.

    With `scratch.marked` in its environment, the child is stopped even if this process is killed.
    """
    started = time.monotonic()
    with tempfile.TemporaryFile() as rest, results.open("w+b") if results else contextlib.nullcontext(rest) as data:
        output = data if mixed else rest
        try:
            child = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=data,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            raise Unanswered(f"Cannot start {command[0]}: {error.strerror}. Install it, or put it on PATH.") from None
        try:
            # `wait(timeout)` polls, and would notice the end up to 50 ms late.
            (waiter := threading.Thread(target=child.wait, daemon=True)).start()
            waiter.join(timeout if timeout is None else min(timeout, threading.TIMEOUT_MAX))
            timed_out = child.returncode is None
        finally:
            kill_group(child.pid)
            child.wait()
        if child.returncode and not timed_out:
            require_room()
        return Finished(child.returncode, end_of(output), time.monotonic() - started, timed_out)


def end_of(output: IO[bytes]) -> str:
    output.seek(max(0, output.seek(0, os.SEEK_END) - OUTPUT_LIMIT))
    return output.read().decode(errors="replace")


def gist(output: str) -> str:
    """The end of a failed program's output, after its last error message, which a short summary then shows."""
    end = output[-_GIST_LIMIT:].strip()
    complaints = _COMPLAINT.findall(end)
    return f"{complaints[-1].removeprefix('E ').strip()}\n\n{end}" if complaints and "\n" in end else end


def kill_group(leader: int) -> None:
    # To the system, 0 means our own group.
    if leader > 0:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                os.kill(leader, signal.SIGTERM)
            else:
                os.killpg(leader, signal.SIGKILL)
