"""A worker at the far end of one of pytest-xdist's gateways. It needs Assertiva and the project's dependencies."""

import contextlib
import io
import os
import queue
import sys
import tarfile
import threading
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pytest_assertiva import __version__
from pytest_assertiva.errors import Refusal
from pytest_assertiva.mutation.bench import Bench
from pytest_assertiva.mutation.trials import Failure, Outcome, Trial, WorkerGone
from pytest_assertiva.workspace.launch import Launch
from pytest_assertiva.workspace.scratch import scratch_folder

_FAR_END = "from pytest_assertiva.mutation.remote import serve; serve(channel)"
# Other variables may hold secrets, and describe this machine.
_SENT_VARIABLES = ("PYTHONPATH", "PYTHONHASHSEED", "PYTHONWARNINGS", "PYTEST_", "DJANGO_SETTINGS_MODULE")
_connecting = threading.Lock()


class RemoteBench:
    def __init__(self, gateway: str, snapshot: Path, launch: Launch, plan: dict[str, Any]) -> None:
        import execnet

        self._name = gateway
        self._group = execnet.Group()
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as files:
            files.add(snapshot, ".")
        variables = {name: value for name, value in launch.environment.items() if name.startswith(_SENT_VARIABLES)}
        try:
            with _connecting:
                self._channel = self._group.makegateway(gateway).remote_exec(_FAR_END)
        except Exception as error:
            raise WorkerGone(f"{gateway}: {error}") from None
        self._ask((__version__, archive.getvalue(), asdict(replace(launch, environment=variables)), plan))

    def run(self, trial: Trial) -> Outcome:
        outcome = Outcome(**self._ask(asdict(trial)))
        outcome.failures = [Failure(*failure) for failure in outcome.failures]
        return outcome

    def _ask(self, question: object) -> Any:
        try:
            self._channel.send(question)
            answer = self._channel.receive()
        except (OSError, EOFError, self._channel.RemoteError) as error:
            self.close()
            raise WorkerGone(f"{self._name}: {(str(error).strip().splitlines() or ['it hung up'])[-1]}") from None
        if isinstance(answer, str):
            raise Refusal(answer)
        return answer

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            self._channel.close()

    def close(self) -> None:
        self.stop()
        self._group.terminate(timeout=5)


def serve(channel: Any) -> None:
    version, archive, launch, plan = channel.receive()
    if version != __version__:
        raise RuntimeError(f"It has Assertiva {__version__}. Install {version} there.")
    launch |= {"python": sys.executable, "environment": dict(os.environ) | launch["environment"]}
    with scratch_folder() as scratch:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(scratch / "snapshot", filter="tar")
        with contextlib.closing(Bench(scratch / "worker", scratch / "snapshot", Launch(**launch), plan)) as bench:
            _answer(channel, bench)


def _answer(channel: Any, bench: Bench) -> None:
    trials: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()

    def receive(trial: dict[str, Any] | None) -> None:
        trials.put(trial)
        if trial is None:
            bench.stop()

    channel.setcallback(receive, endmarker=None)
    channel.send(None)
    with contextlib.suppress(WorkerGone):
        while trial := trials.get():
            try:
                outcome = bench.run(Trial(**trial))
            except Refusal as refusal:
                channel.send(str(refusal))
            else:
                channel.send(asdict(outcome) | {"failures": [tuple(failure) for failure in outcome.failures]})
