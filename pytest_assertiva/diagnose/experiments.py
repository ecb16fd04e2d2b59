"""Runs a test again, alone and after others, to learn what its result depends on."""

import itertools
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pytest_assertiva.diagnose.model import Experiment
from pytest_assertiva.errors import Unanswered
from pytest_assertiva.evidence.failures import first_failed
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.workspace.lab import ProjectCopy, Request

RUNS_FOR_ORDER = 14
"""With the first run of the suite, 15."""
RUNS_FOR_STEADY = 5
_RUNS_IF_BY_CHANCE = 8
_ROUNDS_FOR_A_SEED = 3
_MOST_CONFIRMATIONS = 3
_MOST_CULPRITS = 4
# No test has this name, so its file is imported and nothing in it runs.
_IMPORT_ONLY = "::<import>"


class Order(NamedTuple):
    earlier: list[str]
    """The tests that ran before it in the suite."""
    likely: Collection[str]
    """Those that write to something which it reads."""
    other_files: list[str]


class Bench:
    """Experiments on one test. Every run starts from a clean copy."""

    def __init__(self, copy: ProjectCopy, test: str, seed: int, repeats: int, timeout: float) -> None:
        self.result = Experiment()
        self.first_failure: Test | None = None
        self._copy = copy
        self._test = test
        self._seed = seed
        self._repeats = repeats
        self._timeout = timeout
        self._fresh_seeds = itertools.count(seed + 1)
        self._alone: dict[int, bool] = {}

    def fails(self, before: Sequence[str] = (), seed: int | None = None, hash_seed: int | None = None) -> bool:
        seed = self._seed if seed is None else seed
        variables = {"PYTHONHASHSEED": str(seed if hash_seed is None else hash_seed)}
        self._copy.restore()
        self.result.runs += 1
        request = Request(tests=[*before, self._test], variables=variables, seed=seed, timeout=self._timeout)
        execution = self._copy.run(request)
        file = self._test.partition("::")[0]
        found = next((t for t in execution.run.tests if t.id in (self._test, file) and t.outcome != "not-run"), None)
        if found is None:
            raise Unanswered(execution.blocked or " ".join(execution.run.incomplete) or f"{self._test} did not run.")
        if failed := first_failed(found) is not None:
            self.first_failure = self.first_failure or found
        return failed

    def _run_alone(self, seed: int) -> bool:
        failed = self._alone[seed] = self.fails(seed=seed)
        self.result.runs_alone += 1
        self.result.failures_alone += failed
        return failed

    def _is_steady(self, runs: int) -> bool:
        """Whether it gives one result alone, with so many seeds."""
        while len(set(self._alone.values())) == 1 and len(self._alone) < runs:
            self._run_alone(next(self._fresh_seeds))
        return len(set(self._alone.values())) == 1

    def classify(
        self, failed_in_suite: bool, order: Order | None, by_chance: bool, can_vary: bool = True
    ) -> Experiment:
        """`by_chance` if its code uses a clock, threads or random numbers, which calls for more runs."""
        result = self.result
        fails_alone = self._run_alone(self._seed)
        first = min(self._repeats, _RUNS_IF_BY_CHANCE if by_chance else RUNS_FOR_STEADY)
        if fails_alone and failed_in_suite:
            is_steady = not can_vary or self._is_steady(first)
        elif fails_alone != failed_in_suite and order and (not by_chance or self._is_steady(first)):
            if culprits := self._find_culprits(order, failed_in_suite):
                result.kind = "order-dependent"
                names = [name.removesuffix(_IMPORT_ONLY) for name in culprits]
                (result.polluters if failed_in_suite else result.enablers).extend(names)
                return result
            is_steady = self._is_steady(self._repeats)
        else:
            is_steady = self._is_steady(self._repeats)
        if is_steady:
            result.kind = "fails-alone" if fails_alone else "not-reproduced" if failed_in_suite else "passes"
        else:
            self._measure_flakiness()
        return result

    def _measure_flakiness(self) -> None:
        result = self.result
        result.kind = "flaky"
        while len(self._alone) < self._repeats:
            self._run_alone(next(self._fresh_seeds))
        bad, good = (next(seed for seed, failed in self._alone.items() if failed is wanted) for wanted in (True, False))

        def decides(failing: tuple[int, int], passing: tuple[int, int]) -> bool:
            rounds = range(_ROUNDS_FOR_A_SEED)
            return all(self.fails((), *failing) and not self.fails((), *passing) for _ in rounds)

        if decides((good, bad), (bad, good)):
            result.depends_on = "hash-seed"
        elif decides((bad, good), (good, bad)):
            result.depends_on = "random-seed"
        elif decides((bad, bad), (good, good)):
            result.depends_on = "both-seeds"
        result.seed = bad if result.depends_on else None

    def _find_culprits(self, order: Order, wanted: bool) -> list[str]:
        """The fewest earlier tests that give the result it had in the suite."""
        if order.earlier and (found := self._confirmed([self._halve(order.earlier, order.likely, wanted)], wanted)):
            return found
        # Chance is likelier than any rarer kind of order, and quicker to rule out.
        if not self._is_steady(min(self._repeats, _RUNS_IF_BY_CHANCE)):
            return []
        pool = [*(file + _IMPORT_ONLY for file in order.other_files), *order.earlier]
        if not pool or self.fails(pool) != wanted:
            return []
        needed: list[str] = []
        while pool and len(needed) < _MOST_CULPRITS:
            low, high = 0, len(pool)
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (low, middle) if self.fails([*pool[:middle], *needed]) == wanted else (middle, high)
            needed, pool = [pool[low], *needed], pool[:low]
            if self.fails(needed) == wanted:
                return self._confirmed(needed, wanted, is_thorough=True)
        return []

    def _halve(self, pool: Sequence[str], likely: Collection[str], wanted: bool) -> str:
        """The likely tests are tried first, if they are few."""
        few = [test for test in pool if test in likely]
        if few and len(few) <= len(pool) // 4:
            pool = few if self.fails(few) == wanted else [test for test in pool if test not in likely]
        while len(pool) > 1:
            # The later half is tried, as a test between two others can undo the first one's work.
            middle = len(pool) // 2
            pool = pool[middle:] if self.fails(pool[middle:]) == wanted else pool[:middle]
        return pool[0]

    def _confirmed(self, culprits: list[str], wanted: bool, is_thorough: bool = False) -> list[str]:
        """A real dependence holds with any seed. It may come from importing the culprit's file, not from running it."""
        imports = list(dict.fromkeys(name.partition("::")[0] + _IMPORT_ONLY for name in culprits))
        foreign = [
            name for name in imports if name not in culprits and name != self._test.partition("::")[0] + _IMPORT_ONLY
        ]
        self.result.confirmations = 0
        for round_number in range(_MOST_CONFIRMATIONS):
            if round_number and self.result.runs + 2 > RUNS_FOR_ORDER and not is_thorough:
                break
            seed = next(self._fresh_seeds)
            if self.fails(culprits, seed) != wanted:
                return []
            self.result.confirmations += 1
            if round_number == 0 and foreign:
                if self.fails(foreign, seed) == wanted:
                    return self._confirmed(foreign, wanted, is_thorough=True)
            elif self._run_alone(seed) == wanted:
                return []
        return culprits
