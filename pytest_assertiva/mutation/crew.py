"""Spreads work over workers, one thread for each."""

import collections
import threading
import time
from collections.abc import Callable, Iterable, Sequence

from pytest_assertiva.mutation.trials import Worker, WorkerGone


class OutOfTime(Exception):
    """The user's time budget is spent."""


class Crew:
    def __init__(self, hirers: Sequence[Callable[[], Worker]], deadline: float | None) -> None:
        """A worker is hired when there is first a task for it."""
        self.lost: list[str] = []
        self._hirers = dict(enumerate(hirers))
        self._workers: dict[int, Worker] = {}
        self._deadline = deadline
        self._is_stopped = False

    @property
    def size(self) -> int:
        return len(self._hirers)

    def share[Task](
        self, tasks: Iterable[Task], work: Callable[[Worker, Task], None], tick: Callable[[], None]
    ) -> None:
        """The task of a worker that is lost goes to another. It is left undone if none remains."""
        shift = _Shift(tasks, work)
        while shift.pending and self._hirers:
            seats = list(self._hirers)[: len(shift.pending)]
            threads = [threading.Thread(target=self._work, args=(seat, shift), daemon=True) for seat in seats]
            try:
                for thread in threads:
                    thread.start()
                for thread in threads:
                    while thread.is_alive():
                        thread.join(0.1)
                        tick()
                        self._check(shift)
            except BaseException:
                self.stop()
                for thread in threads:
                    thread.join(10)
                raise
            self._check(shift)

    def _check[Task](self, shift: _Shift[Task]) -> None:
        if shift.error:
            raise shift.error
        if self._deadline is not None and time.monotonic() > self._deadline and (shift.pending or shift.busy):
            raise OutOfTime

    def _work[Task](self, seat: int, shift: _Shift[Task]) -> None:
        try:
            if seat not in self._workers:
                self._workers[seat] = self._hirers[seat]()
            while not self._is_stopped and shift.do_one(self._workers[seat]):
                pass
        except WorkerGone as gone:
            del self._hirers[seat]
            if not self._is_stopped:
                self.lost.append(str(gone))
        except BaseException as error:
            shift.error = shift.error or error

    def stop(self) -> None:
        self._is_stopped = True
        for worker in list(self._workers.values()):
            worker.stop()

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()


class _Shift[Task]:
    def __init__(self, tasks: Iterable[Task], work: Callable[[Worker, Task], None]) -> None:
        self.pending = collections.deque(tasks)
        self.busy: set[int] = set()
        self.error: BaseException | None = None
        self._work = work

    def do_one(self, worker: Worker) -> bool:
        try:
            task = self.pending.popleft()
        except IndexError:
            return False
        self.busy.add(id(worker))
        try:
            self._work(worker, task)
        except WorkerGone:
            self.pending.appendleft(task)
            raise
        finally:
            self.busy.discard(id(worker))
        return True
