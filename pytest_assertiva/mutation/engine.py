"""Gives each mutant its verdict."""

import heapq
import itertools
from collections.abc import Callable, Sequence

from pytest_assertiva.evidence.mutants import MISSED
from pytest_assertiva.mutation.advice import missing_test
from pytest_assertiva.mutation.catalog import Candidate, Module
from pytest_assertiva.mutation.child_reach import watch_children
from pytest_assertiva.mutation.crew import OutOfTime
from pytest_assertiva.mutation.judge import Judge
from pytest_assertiva.mutation.kills import Verdict
from pytest_assertiva.mutation.memory import Memory
from pytest_assertiva.mutation.pools import form_pools, settle
from pytest_assertiva.mutation.site import Site
from pytest_assertiva.mutation.trials import Worker
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.scratch import require_room

Progress = Callable[[int, int], None]
_MUTANTS_IN_A_TASK = 24
_TESTS_SHOWN = 20


class Engine:
    def __init__(self, site: Site, judge: Judge, memory: Memory, progress: Progress) -> None:
        self._site = site
        self._judge = judge
        self._memory = memory
        self._progress = progress
        self._waiting: list[Candidate] = []
        self._decided: set[Candidate] = set()
        self._has_met_red = False

    def run(self, candidates: Sequence[Candidate], deadline: float | None) -> bool:
        """Fills in each candidate's mutant. False if the user interrupted it."""
        for candidate in candidates:
            if self._judge.is_unreached(candidate):
                self._record(candidate, Verdict("no-coverage"))
            elif verdict := self._memory.recall(candidate):
                candidate.mutant.cached = True
                self._record(candidate, verdict)
        reason = say("No worker was left to run it.")
        try:
            self._decide([candidate for candidate in candidates if candidate not in self._decided], deadline)
        except OutOfTime:
            reason = say("The time budget ran out. Run again to go on from here.")
        except KeyboardInterrupt:
            reason = say("The run was interrupted. Run again to go on from here.")
            return False
        finally:
            for candidate in candidates:
                if candidate not in self._decided:
                    candidate.mutant.reason = reason
        return True

    def _decide(self, candidates: list[Candidate], deadline: float | None) -> None:
        already = len(self._decided)

        def tick() -> None:
            self._progress(len(self._decided) - already, len(candidates))

        paths = sorted({candidate.mutant.path for candidate in candidates})
        # With a budget, survivors are confirmed as the run goes, so that they are part of the partial result.
        size = len(candidates) + 1 if deadline is None else 100
        with self._site.crew(self._judge.recording, paths, deadline) as crew:
            if candidates and not self._judge.is_quick:
                crew.share([list(dict.fromkeys(c.module for c in candidates))], self._watch_children, tick)
            for start in range(0, len(candidates), size):
                crew.share(_tasks(candidates[start : start + size]), self._try_alone, tick)
                crew.share(_tasks(self._without_a_pool_to_host()), self._catch_up, tick)
                # A red pool decides little, and what is left of it may fit into the others.
                while crew.size and (pools := form_pools(self._judge, self._still_waiting())):
                    self._has_met_red = False
                    crew.share(pools, self._settle, tick)

    def _watch_children(self, worker: Worker, modules: list[Module]) -> None:
        watch_children(worker, self._judge.recording, modules)
        self._judge.guide.forget_reach()

    def _still_waiting(self) -> list[Candidate]:
        self._waiting = [candidate for candidate in self._waiting if candidate not in self._decided]
        return self._waiting

    def _try_alone(self, worker: Worker, task: list[Candidate]) -> None:
        while task:
            candidate = task[0]
            hints = self._memory.last_killer(candidate)
            if self._memory.has_passed_alone(candidate):
                self._waiting.append(candidate)
            elif verdict := self._judge.alone(worker, candidate, hints):
                self._keep(worker, candidate, verdict)
            else:
                self._note_pass(candidate)
                self._waiting.append(candidate)
            del task[0]

    def _note_pass(self, candidate: Candidate) -> None:
        if not self._judge.untried[candidate] and not self._judge.put_off.get(candidate):
            self._memory.keep_passed_alone(candidate)

    def _without_a_pool_to_host(self) -> list[Candidate]:
        """Each pool that the others need can spare one mutant the tests that were put off. The costliest get them."""
        judge, waiting = self._judge, self._still_waiting()
        behind = [candidate for candidate in waiting if judge.put_off.get(candidate)]
        if len(behind) <= 1:
            return []
        pools = form_pools(judge, [candidate for candidate in waiting if not judge.put_off.get(candidate)])
        hosts = heapq.nlargest(len(pools) or 1, behind, key=lambda c: judge.recording.cost(judge.put_off[c]))
        return [candidate for candidate in behind if candidate not in hosts]

    def _catch_up(self, worker: Worker, task: list[Candidate]) -> None:
        while task:
            if verdict := self._judge.catch_up(worker, task[0], self._judge.put_off[task[0]]):
                self._keep(worker, task[0], verdict)
            else:
                self._note_pass(task[0])
            del task[0]

    def _settle(self, worker: Worker, pool: list[Candidate]) -> None:
        if self._has_met_red:
            return
        others = [candidate for candidate in self._waiting if candidate not in self._decided]
        verdicts = settle(self._judge, worker, pool, others)
        self._has_met_red |= verdicts.keys() != set(pool)
        for candidate, verdict in verdicts.items():
            if candidate not in self._decided:
                self._keep(worker, candidate, verdict)

    def _keep(self, worker: Worker, candidate: Candidate, verdict: Verdict) -> None:
        verdict = self._judge.by_all_together(worker, candidate, verdict)
        if verdict.status not in MISSED:
            require_room()
        self._memory.keep(candidate, verdict)
        self._record(candidate, verdict)

    def _record(self, candidate: Candidate, verdict: Verdict) -> None:
        mutant, reach = candidate.mutant, self._judge.guide.reach(candidate)
        mutant.status, mutant.killed_by, mutant.reason = verdict.status, verdict.killer, verdict.reason
        tests = reach.tests or reach.unseen
        mutant.reached_by = len(tests)
        if verdict.status in MISSED:
            mutant.tests = [self._judge.recording.names[test] for test in tests[:_TESTS_SHOWN]]
            mutant.missing = missing_test(candidate)
        self._decided.add(candidate)


def _tasks(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """One worker takes neighbouring mutants in turn, since each one's killer is the best guess for the next."""
    tasks = []
    for _, neighbours in itertools.groupby(candidates, lambda candidate: candidate.place.unit):
        together = list(neighbours)
        tasks += [together[at : at + _MUTANTS_IN_A_TASK] for at in range(0, len(together), _MUTANTS_IN_A_TASK)]
    return tasks
