"""A worker on this machine: one copy of the project, and the pytest processes that run trials in it."""

import contextlib
import json
import subprocess
import threading
import time
from pathlib import Path
from typing import IO, Any

from pytest_assertiva.errors import Refusal
from pytest_assertiva.mutation import line_teller
from pytest_assertiva.mutation.children import Child, ForkServer, FreshProcess
from pytest_assertiva.mutation.limits import Limits
from pytest_assertiva.mutation.trials import STARTS, Failure, Outcome, Start, Trial, WorkerGone
from pytest_assertiva.probe.trial.progress import COLLECTING, Progress
from pytest_assertiva.wording import say
from pytest_assertiva.workspace import janitor
from pytest_assertiva.workspace.copies import WorkingCopy
from pytest_assertiva.workspace.launch import Launch
from pytest_assertiva.workspace.processes import end_of, kill_group

_CHECK_EVERY = 0.1
_SECONDS_A_SECOND_OF_LOOKING = 50


class Bench:
    def __init__(self, folder: Path, snapshot: Path, launch: Launch, plan: dict[str, Any]) -> None:
        self._folder = folder
        self._temp = folder / "tmp"
        self._launch = launch
        self._limits = Limits(plan["seconds"], plan["collection"], plan["is_isolated"])
        self._names: list[str] = plan["tests"]
        self._copy = WorkingCopy(snapshot, folder / "copy" / Path(launch.root).name)
        self._temp.mkdir()
        self._progress = Progress(str(folder / "progress"))
        places = {"folder": str(folder), "root": str(self._copy.root), "progress": str(folder / "progress")}
        self._plan = json.dumps(plan | places | {"original": launch.root})
        self._servers: dict[str, ForkServer] = {}
        self._has_started_servers = self._writes_unseen = False
        self._processes: list[subprocess.Popen[bytes]] = []
        self._called_before: dict[str, set[tuple[object, ...]]] = {}
        self._preparation = plan["preparation"]
        self._first_prepared_test = max((test for test, _ in self._preparation["fixtures"]), default=0)
        self._next_look = 0.0
        self._looked_after: set[int] = set()
        self._notes: list[str] = []
        self._is_stopped = threading.Event()

    def stop(self) -> None:
        self._is_stopped.set()
        janitor.stop_marked(str(self._folder))

    def close(self) -> None:
        for server in self._servers.values():
            server.close()
        for process in self._processes:
            process.wait()
        self._progress.close()

    def run(self, trial: Trial) -> Outcome:
        for start in STARTS[STARTS.index(trial.start) :]:
            server = None if start == "fresh" else self._server_for(start, trial)
            if (server or start == "fresh") and (outcome := self._run_from(start, server, trial)):
                outcome.note = self._notes.pop() if self._notes else None
                return outcome
        raise AssertionError("A fresh process always has an outcome.")

    def _run_from(self, start: Start, server: ForkServer | None, trial: Trial) -> Outcome | None:
        self._copy.hold(line_teller.addressed(trial.edits, self._folder) if trial.tells_lines else trial.edits)
        self._progress.clear()
        request, started = self._request(trial), time.monotonic()
        with contextlib.ExitStack() as stack:
            if server:
                child: Child = server.fork(request)
            else:
                output = stack.enter_context((self._folder / "output").open("w+b"))
                child = FreshProcess(self._spawn(request, trial, output))
            overrun = self._supervise(child, trial)
            if self._is_stopped.is_set():
                raise WorkerGone
            test, told = self._progress.read()
            outcome = self._outcome(trial, start, child.status, overrun, test, told)
            outcome.seconds = time.monotonic() - started
            if not server:
                outcome.output = end_of(output).replace(str(self._copy.root), self._launch.root)
        self._tidy(told, is_sure="ended" in told and not self._writes_unseen)
        self._look_for_unseen_writes(trial.tests, test)
        for patterns in told.get("patterns", ()):
            for other in self._servers.values():
                other.patterns += patterns
        if server and server.is_lost:
            # The mutant may have killed its parent. A fresh process has none of ours.
            self._forget_servers()
            return self._run_from("fresh", None, trial)
        return None if "unswappable" in told else outcome

    def _request(self, trial: Trial) -> dict[str, Any]:
        return {
            "tests": trial.tests,
            "swaps": trial.swaps,
            "excused": trial.excused,
            "witness": trial.witness,
            "keep_going": trial.keep_going,
            "show": trial.show,
            "patience": trial.patience,
        }

    def _spawn(
        self, request: dict[str, Any], trial: Trial, output: IO[bytes] | int, descriptors: tuple[int, ...] = ()
    ) -> subprocess.Popen[bytes]:
        plan = self._folder / "plan.json"
        is_cautious = bool(trial.caution or trial.show)
        request = request | {"fenced": trial.caution < 2, "is_cautious": is_cautious}
        plan.write_text(json.dumps([json.loads(self._plan), request]))
        options = [] if is_cautious else ["--assert=plain"]
        return subprocess.Popen(
            self._launch.command(self._copy.root, self._temp, options),
            cwd=self._launch.folder(self._copy.root),
            env=self._launch.variables(self._copy.root, self._temp) | {"ASSERTIVA_TRIAL": str(plan)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            pass_fds=descriptors,
            start_new_session=True,
        )

    def _server_for(self, start: Start, trial: Trial) -> ForkServer | None:
        """None where forking from that point is unsafe."""
        if not self._has_started_servers:
            self._start_servers()
        # A run of the whole suite is the last word, so it keeps the project's own order of imports.
        if trial.tests is None:
            return self._servers.get(start)
        if start == "prepared":
            is_in_time = min(trial.tests, default=0) >= self._first_prepared_test
            return self._servers.get(start) if is_in_time and self._has_not_run(trial, start) else None
        if start == "cold":
            can_swap = trial.start == "cold" and bool(trial.swaps) and self._has_not_run(trial, "imported")
            points = ["imported"] * can_swap + ["late", "primed", "cold"]
            return next(filter(None, map(self._servers.get, points)), None)
        return self._servers.get(start)

    def _has_not_run(self, trial: Trial, point: str) -> bool:
        """Whether the mutated code is still to run when a server pauses."""
        called = self._called_before.get(point, set())
        parts = [(swap["path"], *function) for swap in trial.swaps for function in swap["chain"]]
        files = [(path, "<module>", 1) for path in trial.edits if point == "prepared"]
        return called.isdisjoint([*parts, *files])

    def _start_servers(self) -> None:
        self._has_started_servers = True
        self._copy.hold({})
        self._progress.clear()
        servers = {point: ForkServer() for point in ("early", "cold", "warm", "prepared", "primed", "late", "imported")}
        request = {"channels": {point: server.far_ends for point, server in servers.items()}}
        far_ends = tuple(end for server in servers.values() for end in server.far_ends)
        self._processes.append(self._spawn(request, Trial("cold"), subprocess.DEVNULL, far_ends))
        for server in servers.values():
            server.close_far_ends()

        def greet(point: str, parent: str | None = None, **request: object) -> str | None:
            heir = servers[parent].fork({"serve": point, **request}) if parent else None
            is_set_up = point == "prepared"
            seconds = self._limits.for_test(self._first_prepared_test) if is_set_up else self._limits.for_start_up
            if not (hazard := servers[point].greet(seconds)):
                self._servers[point] = servers[point]
            elif heir and heir.pid:
                kill_group(heir.pid)
            return hazard

        if hazard := greet("cold"):
            self._notes.append(say("Each mutant needs a fresh process, because at import {hazard}.", hazard=hazard))
        elif hazard := greet("warm", "cold"):
            self._notes.append(say("Each mutant collects anew, because in collection {hazard}.", hazard=hazard))
        told = self._progress.read()[1]
        if "needs" in told:
            needs, by_conftest = told["needs"][0], "before_collection" in told
            servers["cold"].patterns += needs["patterns"]
            if not (by_conftest and "early" in told) or greet("early") or greet("late", "early", needs=needs):
                greet("primed", "cold", needs=needs)
            if by_conftest:
                greet("imported", "cold", needs=needs)
        is_worth_preparing = "warm" in self._servers and any(self._preparation.values())
        if is_worth_preparing and (reason := greet("prepared", "warm")) and self._preparation["fixtures"]:
            self._notes.append(say("Each mutant sets up the session fixtures anew, because {hazard}.", hazard=reason))
        later = self._progress.read()[1]
        for point in ("imported", "prepared"):
            self._called_before[point] = set(map(tuple, later.get(f"called before {point}", [None])[0] or ()))
        self._servers.pop("early", None)
        for point in servers.keys() - self._servers.keys():
            servers[point].close()
        self._refuse_strays(told)
        self._tidy(later, is_sure=not hazard)

    def _forget_servers(self) -> None:
        for server in self._servers.values():
            server.close()
        self._servers, self._has_started_servers = {}, False
        self._tidy({}, is_sure=False)

    def _supervise(self, child: Child, trial: Trial) -> str | None:
        """Wait for a trial to end. If it has to be stopped, say why."""
        watch = self._limits.watch(child.pid, trial.patience)
        while not child.wait(_CHECK_EVERY):
            if overrun := watch.overrun(self._progress.read()[0]):
                child.kill()
                return overrun
        return None

    def _outcome(
        self, trial: Trial, start: Start, status: int | None, overrun: str | None, test: int, told: dict[str, list[Any]]
    ) -> Outcome:
        self._refuse_strays(told)
        outcome = Outcome("failed", start, [Failure(*failure) for failure in told.get("failed", ())])
        outcome.lost, outcome.witness = told.get("lost", [[]])[0], told.get("witness", [None])[0]
        outcome.is_finished, outcome.changed_project = "ended" in told, "changed_project" in told
        outcome.lines = line_teller.take_lines(self._folder) if trial.tells_lines else []
        name = self._names[test] if test >= 0 else "collection" if test == COLLECTING else "a new test"
        if "blocked" in told and not outcome.failures:
            reason = say("It would have changed {path}, outside the project.", path=told["blocked"][0])
            return Outcome("blocked", start, [Failure(test, name, reason)])
        if "loop" in told:
            how, path, line = told["loop"][0]
            overrun = say("The loop at {path}:{line} ran far longer than the whole test does.", path=path, line=line)
            if how == "repeated":
                overrun = say("The loop at {path}:{line} repeats with nothing changing.", path=path, line=line)
        if overrun:
            outcome.ending = "failed" if outcome.failures else "timeout"
            outcome.failures.append(Failure(test, name, overrun))
        elif not outcome.failures and told.get("ended") == [int("excused" in told and trial.tests is None)]:
            outcome.ending = "passed"
        elif not outcome.failures or "ended" not in told:
            status = told.get("ended", [status])[0]
            outcome.failures.append(Failure(test, name, say("pytest stopped with status {status}.", status=status)))
        return outcome

    def _look_for_unseen_writes(self, asked: tuple[int, ...] | None, last: int) -> None:
        """A library can write from C, which no audit event tells of. Once one has, every trial is tidied up after."""
        started = time.monotonic()
        ran = set(asked[: asked.index(last) + 1] if asked and last in asked else asked or ())
        if not self._writes_unseen and (asked is None or not ran <= self._looked_after or started >= self._next_look):
            self._looked_after |= ran
            self._writes_unseen = self._copy.is_changed()
            self._tidy({}, is_sure=not self._writes_unseen)
            self._next_look = started + _SECONDS_A_SECOND_OF_LOOKING * (time.monotonic() - started)

    def _refuse_strays(self, told: dict[str, list[Any]]) -> None:
        if "stray" in told:
            raise Refusal(
                f"In a copy of the project, the tests still import the original {told['stray'][0]}, so no mutant "
                "would be seen. Look for an absolute path to the project in conftest.py or the pytest settings."
            )

    def _tidy(self, told: dict[str, list[Any]], is_sure: bool) -> None:
        if "spawned" in told or not is_sure:
            servers = frozenset(server.pid for server in self._servers.values())
            janitor.stop_marked(str(self._folder), spare=servers)
        if "dirty" in told or "spawned" in told or not is_sure:
            self._copy.restore()
            for leftover in (*self._temp.iterdir(), *self._copy.root.parent.iterdir()):
                if leftover != self._copy.root:
                    janitor.remove(str(leftover))
