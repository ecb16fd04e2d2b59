"""`-p` loads this. It carves scripts while the tests run, and searches in a forked process once they have."""

import json
import os
import select
import signal
import sys
import traceback
from collections.abc import Generator
from pathlib import Path

import pytest

from pytest_assertiva.probe.contrast.carving import Carver
from pytest_assertiva.probe.contrast.search import Search
from pytest_assertiva.probe.project import Project

# The search watches its own time. This is for code that it cannot interrupt.
_SILENCE_SECONDS = 90


class Contrast:
    def __init__(self, orders: Path) -> None:
        self._orders = json.loads(orders.read_bytes())
        self._project = Project(Path(self._orders["root"]))
        self._carver = Carver(self._is_source)

    def _is_source(self, filename: str) -> bool:
        path = self._project.path_of(filename)
        return path is not None and self._project.role_of(path) == "source"

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, object, object]:
        self._carver.begin()
        try:
            return (yield)
        finally:
            self._carver.end()

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        done = 0
        with open(self._orders["answers"], "wb") as answers:
            while done < len(self._orders["topics"]):
                text = self._ask(done)
                answers.write(text[: text.rfind(b"\n") + 1])
                done += 1 + text.count(b"null\n")

    def _ask(self, first: int) -> bytes:
        """A line for each answer, and `null` after each topic, until the process ends or falls silent."""
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            self._search(first, writing)
        os.close(writing)
        text = b""
        while select.select([reading], [], [], _SILENCE_SECONDS)[0] and (more := os.read(reading, 1 << 16)):
            text += more
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(reading)
        return text

    def _search(self, first: int, pipe: int) -> None:
        with os.fdopen(pipe, "w", buffering=1) as answers:
            try:
                _let_go_of_descriptors(pipe)
                sys.path += self._orders["libraries"]
                search = Search(self._project, self._carver, self._orders)
                for number in range(first, len(self._orders["topics"])):
                    answers.writelines(json.dumps(answer) + "\n" for answer in search.answers(number))
                    answers.write("null\n")
            except BaseException:
                answers.write(json.dumps({"fault": traceback.format_exc()}) + "\n")
            finally:
                os._exit(0)


def _let_go_of_descriptors(keep: int) -> None:
    """Through them, code could still reach whatever the tests had opened."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor != keep:
            os.dup2(nothing, descriptor)


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Contrast(Path(os.environ["ASSERTIVA_CONTRAST"])), "assertiva-contrast")
