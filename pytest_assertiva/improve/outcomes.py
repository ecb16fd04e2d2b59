"""Compares the outcomes of two runs."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pytest_assertiva.evidence.run import Test


def no_longer_passing(before: Sequence[Test], after: Iterable[Test]) -> list[Test]:
    """An id can hold the time or a random value. Such a test counts as passing if it passes as often as it did."""
    ran = {test.id: test for test in after if test.outcome != "not-run"}
    passed = [test for test in before if test.outcome == "passed"]
    fewer = Counter(t.name for t in passed) - Counter(t.name for t in ran.values() if t.outcome == "passed")
    return [test for test in passed if (ran[test.id].outcome != "passed" if test.id in ran else test.name in fewer)]
