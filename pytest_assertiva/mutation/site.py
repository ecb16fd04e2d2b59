"""Sets up the workers that run trials."""

import contextlib
import functools
import itertools
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pytest_assertiva.mutation.bench import Bench
from pytest_assertiva.mutation.crew import Crew
from pytest_assertiva.mutation.recording import Recording
from pytest_assertiva.mutation.trials import Outcome, Trial, Worker
from pytest_assertiva.settings import Settings
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.launch import Launch

_SECONDS_TO_SPIN = 1.0
_LOOKS_AT_IMPORTS = re.compile(rb"sys\.modules|from sys import [^\n]*modules")


@dataclass
class Site:
    """Where trials run: a snapshot of the project from before the recorded run, and how to start pytest in a copy."""

    scratch: Path
    snapshot: Path
    launch: Launch
    settings: Settings
    gateways: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
    workers: int = 1
    _benches: Iterator[int] = field(default_factory=itertools.count)

    @contextlib.contextmanager
    def crew(self, recording: Recording, targets: Sequence[str], deadline: float | None = None) -> Iterator[Crew]:
        plan = _plan(recording, targets, self._imports_to_make_ahead(recording))
        hirers = [functools.partial(self._hire, plan, gateway) for gateway in self._seats(recording)]
        self.workers = len(hirers)
        crew = Crew(hirers, deadline)
        try:
            yield crew
        finally:
            crew.close()
            self.notes += [say("A worker was lost: {reason}", reason=reason) for reason in crew.lost]

    def _imports_to_make_ahead(self, recording: Recording) -> list[str]:
        """Empty if the project looks at what has been imported."""
        files = filter(Path.is_file, (self.snapshot / path for path in recording.run.files))
        modules = recording.run.late_imports
        return [] if not modules or any(_LOOKS_AT_IMPORTS.search(file.read_bytes()) for file in files) else modules

    def _seats(self, recording: Recording) -> Sequence[str | None]:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        seats: Sequence[str | None] = self.gateways or [None] * (self.settings.workers or cores)
        if len(seats) > 1 and not self.settings.parallel and (shared := recording.shared_resource()):
            self.notes.append(
                say(
                    "Mutants ran one at a time, because the tests use {place}. Set `parallel` if they may share it.",
                    place=shared,
                )
            )
            return seats[:1]
        return seats

    def _hire(self, plan: dict[str, Any], gateway: str | None) -> Worker:
        may_fork = self.settings.isolation == "fork" or (self.settings.isolation == "auto" and sys.platform == "linux")
        if gateway:
            from pytest_assertiva.mutation.remote import RemoteBench

            return _Noting(RemoteBench(gateway, self.snapshot, self.launch, plan), self.notes, may_fork)
        bench = Bench(self.scratch / f"worker-{next(self._benches)}", self.snapshot, self.launch, plan)
        return _Noting(bench, self.notes, may_fork)


class _Noting:
    """Applies the user's choice of isolation, and keeps what a worker has to say."""

    def __init__(self, worker: Worker, notes: list[str], may_fork: bool) -> None:
        self.stop, self.close = worker.stop, worker.close
        self._worker = worker
        self._notes = notes
        self._may_fork = may_fork

    def run(self, trial: Trial) -> Outcome:
        outcome = self._worker.run(trial if self._may_fork else replace(trial, start="fresh"))
        if outcome.note:
            self._notes.append(outcome.note)
        return outcome


def _plan(recording: Recording, targets: Sequence[str], modules: list[str]) -> dict[str, Any]:
    return {
        "targets": list(targets),
        "tests": recording.names,
        "seconds": recording.seconds,
        "collection": recording.collection_seconds,
        "deselected": recording.run.collection.deselected,
        "allowed": recording.places("outside:"),
        "self_contained": recording.is_self_contained(),
        "is_isolated": recording.is_isolated(),
        "preparation": {"fixtures": recording.slow_session_fixtures(), "modules": modules},
        "spawning": recording.starting_processes(),
        "memory": max(1 << 30, 4 * _peak_memory()),
        "spinning": _SECONDS_TO_SPIN if recording.total_seconds > 0.1 else 5.0,
    }


def _peak_memory() -> int:
    if sys.platform != "linux":
        return 0
    import resource

    return 1024 * max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
