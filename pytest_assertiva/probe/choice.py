"""Narrows a pytest run to the tests that were asked for, in that order. It runs on Python 3.8 and pytest 7 too."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import pytest

# With these, tests would not run one after another in the order asked for.
_IN_ORDER: dict[str, object] = {
    "numprocesses": None,
    "dist": "no",
    "tx": [],
    "distload": False,
    "lf": False,
    "stepwise": False,
}


class Choice:
    def __init__(self, orders: dict[str, Any]) -> None:
        self.missing: list[dict[str, Any]] = []
        """An event for each test that was asked for and is not there."""
        self._orders = orders
        self._wanted: list[str] | None = orders["tests"]
        self._files = {test.partition("::")[0] for test in self._wanted or ()}
        self._uncollected: set[str] = set()

    def settle(self, options: object) -> None:
        settled: dict[str, object] = {} if self._wanted is None else dict(_IN_ORDER)
        if self._orders["seed"] is not None:
            settled.update(hypothesis_seed=str(self._orders["seed"]), randomly_seed=self._orders["seed"])
        vars(options).update({name: value for name, value in settled.items() if hasattr(options, name)})

    def passes_over(self, collector: pytest.Collector) -> bool:
        # Before pytest 8, a package was a file too.
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        is_narrowed = self._wanted is not None and not self._orders["collect_all"]
        return is_narrowed and is_file and self._files.isdisjoint(_names_of(collector.nodeid))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._uncollected.add(report.nodeid)

    def narrow(self, items: list[pytest.Item]) -> None:
        if self._wanted is None:
            return
        named = defaultdict(list)
        for item in items:
            for name in _names_of(item.nodeid.replace(self._orders["root"], self._orders["original"])):
                named[name].append(item)
        absent = (test for test in self._wanted if test not in named and "::" in test)
        self.missing = [{"event": "test", "id": t} for t in absent if self._uncollected.isdisjoint(_names_of(t))]
        items[:] = dict.fromkeys(item for test in self._wanted for item in named[test])


def _names_of(nodeid: str) -> set[str]:
    """The id, and those of its function, classes, file and folders."""
    path, separator, rest = nodeid.partition("::")
    plain = path + separator + rest.partition("[")[0]
    names = {nodeid, plain}
    for separator in ("::", "/"):
        while separator in plain:
            plain = plain.rpartition(separator)[0]
            names.add(plain)
    return names
