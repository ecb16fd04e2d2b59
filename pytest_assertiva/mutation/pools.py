"""Shares runs of the whole suite between mutants that the tests which reach them have let through."""

import ast
from collections import defaultdict
from collections.abc import Sequence

from pytest_assertiva.mutation.catalog import Candidate
from pytest_assertiva.mutation.culprits import blame
from pytest_assertiva.mutation.influence import keeps_results
from pytest_assertiva.mutation.judge import Judge
from pytest_assertiva.mutation.kills import Verdict
from pytest_assertiva.mutation.traces import may_leave_a_trace
from pytest_assertiva.mutation.trials import Worker

_LITERALS = frozenset({"string", "constant"})
_MOST_RIVALS = 64


class _Pool:
    def __init__(self, judge: Judge, is_run: bool) -> None:
        self._is_run = is_run
        self.by_unit: dict[ast.stmt, list[Candidate]] = {}
        self._judge = judge
        self._reached: set[int] = set()
        self._reached_by_guests: set[int] = set()
        self._untried: set[int] = set()
        self._at_import: list[Candidate] = []
        self._is_cold = False
        self._put_off: set[int] = set()

    def admits(self, candidate: Candidate) -> bool:
        judge = self._judge
        # One mutant can lead into code that no test ran before, and a mutant there could undo what it does.
        if judge.is_run(candidate) != self._is_run:
            return False
        if any(other in self.by_unit.get(other.place.unit, ()) for other in judge.clashes.get(candidate, ())):
            return False
        if self._put_off and judge.put_off.get(candidate):
            return False
        # A test that has not run with one mutant alone must not meet another.
        if not self._reached.isdisjoint(judge.untried.get(candidate, ())):
            return False
        if self._untried and not self._untried.isdisjoint(judge.guide.reach(candidate).tests):
            return False
        if not judge.guide.reach(candidate).is_complete:
            others = (
                other
                for other in self._at_import
                if other.place.unit is not candidate.place.unit and not _are_other_words(candidate, other)
            )
            if any(judge.guide.influence(candidate).meets(judge.guide.influence(other)) for other in others):
                return False
        return not any(_may_hide(judge, candidate, other) for other in self.by_unit.get(candidate.place.unit, ()))

    def price(self, candidate: Candidate) -> tuple[bool, float, int]:
        """What it would cost to take it in: a cold start, tests to catch up on, and less room for its neighbours."""
        reach = self._judge.guide.reach(candidate)
        due = self._put_off.intersection(reach.tests) - self._reached_by_guests if self._put_off else ()
        # Those that keep their neighbours out stay together. The rest spread, so that their effects do not add up.
        neighbours = len(self.by_unit.get(candidate.place.unit, ()))
        crowding = neighbours if reach.is_complete and reach.changes_a_value else -neighbours
        return reach.at_import and not self._is_cold, self._judge.recording.cost(due), crowding

    def add(self, candidate: Candidate) -> None:
        reach = self._judge.guide.reach(candidate)
        self._is_cold |= reach.at_import
        if put_off := self._judge.put_off.get(candidate):
            self._put_off = put_off
        else:
            self._reached_by_guests.update(reach.tests)
        self.by_unit.setdefault(candidate.place.unit, []).append(candidate)
        if not reach.is_complete:
            self._at_import.append(candidate)
        self._reached.update(reach.tests)
        self._untried.update(self._judge.untried.get(candidate, ()))


def form_pools(judge: Judge, candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """As few as can be, with no two mutants in one that could hide each other.

    A pool may have one host: a mutant whose tests were put off. The others are its guests.
    """
    by_unit: dict[ast.stmt, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_unit[candidate.place.unit].append(candidate)

    def turn(candidate: Candidate) -> tuple[bool, bool, int, int]:
        # Mutants that need a cold start go early, and so share the same few pools. Then those that are hard to place.
        is_warm = not judge.guide.reach(candidate).at_import
        rivals = sum(_may_hide(judge, candidate, other) for other in by_unit[candidate.place.unit][:_MOST_RIVALS])
        return not judge.put_off.get(candidate), is_warm, -rivals, candidate.edit.start

    pools: list[_Pool] = []
    for candidate in sorted(candidates, key=turn):
        fitting = [pool for pool in pools if pool.admits(candidate)]
        if not fitting:
            pools.append(_Pool(judge, judge.is_run(candidate)))
            fitting = pools[-1:]
        min(fitting, key=lambda pool: pool.price(candidate)).add(candidate)
    return [[candidate for together in pool.by_unit.values() for candidate in together] for pool in pools]


def _may_hide(judge: Judge, one: Candidate, other: Candidate) -> bool:
    if one.edit.start <= other.edit.end and other.edit.start <= one.edit.end:
        return True
    changing = sum(judge.guide.reach(candidate).changes_a_value for candidate in (one, other))
    if changing < 2:
        # A branch that was forced the way that it always went makes a difference beside a mutant that turns it.
        return bool(changing)
    if {one.mutant.operator, other.mutant.operator} <= _LITERALS:
        return False
    is_tried_in_full = all(judge.guide.reach(c).is_complete or judge.guide.is_unused_default(c) for c in (one, other))
    if not is_tried_in_full or keeps_results(one.place.unit):
        return True
    # One could leave a trace for a later test, and the other keep it from being made.
    if _only_words(one) or _only_words(other):
        return False
    is_lasting = judge.guide.has_lasting_objects(one)
    return any(may_leave_a_trace(mutant.place.statement, one.place.unit, is_lasting) for mutant in (one, other))


def _are_other_words(one: Candidate, other: Candidate) -> bool:
    """Two edited strings can only match each other if they did before."""
    texts = sorted(
        (candidate.mutant.original.lstrip("rbfuRBFU").strip("'\"").casefold() for candidate in (one, other)), key=len
    )
    return one.mutant.operator == other.mutant.operator == "string" and texts[0] not in texts[1]


def _only_words(candidate: Candidate) -> bool:
    return isinstance(candidate.place.statement, ast.Raise) and candidate.mutant.operator != "statement"


def settle(
    judge: Judge, worker: Worker, pool: list[Candidate], others: Sequence[Candidate]
) -> dict[Candidate, Verdict]:
    """The verdicts that a run of the whole suite leads to. After a failure, most of the pool waits for another run."""
    for host in [candidate for candidate in pool if judge.put_off.get(candidate)]:
        shared = {test for guest in pool if guest is not host for test in judge.guide.reach(guest).tests}
        if verdict := judge.catch_up(worker, host, judge.put_off[host] & shared):
            return {host: verdict}
        if not shared.isdisjoint(judge.untried[host]):
            return {}
    ran = None if judge.only_child_tests_pass(worker, pool) else judge.whole_suite(worker, pool)
    if ran is None or ran[1].ending == "passed":
        return {candidate: judge.survivor(worker, candidate) for candidate in pool}
    trial, outcome = ran
    if found := blame(judge, worker, outcome.failures[0], pool, others):
        return found
    if len(pool) == 1:
        return {pool[0]: judge.by_whole_suite(worker, pool[0], (trial, outcome))}
    has_clash = any(not judge.clashes[mutant].isdisjoint(pool) for mutant in pool)
    if has_clash or not judge.controls.vouch_for(worker, trial):
        return {}
    return settle(judge, worker, pool[: len(pool) // 2], others) | settle(judge, worker, pool[len(pool) // 2 :], ())
