"""What earlier runs recorded about some functions. History is slow to import, so that waits until there is any."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_assertiva.context.index.store import Function, Index
from pytest_assertiva.context.ranking import reachable
from pytest_assertiva.home import HISTORY_FILE, project_home

if TYPE_CHECKING:
    from pytest_assertiva.evidence.history import History, Survivor

_HOPS_TO_A_TEST = 6


def _history(root: Path) -> History | None:
    if not (project_home(root) / HISTORY_FILE).exists():
        return None
    from pytest_assertiva.evidence.history import History

    return History(root)


def survivors_of(root: Path) -> list[Survivor]:
    return history.survivors() if (history := _history(root)) else []


def tests_of(index: Index, target: Sequence[int]) -> list[dict[str, object]]:
    """Those recorded running it, then those that the call graph leads to and no record speaks against."""
    functions = [index.functions[number] for number in target]
    path = functions[0].path
    recorded: list[str] = []
    ruled_out: set[str] = set()
    if history := _history(index.root):
        from pytest_assertiva.evidence.recording import state_of
        from pytest_assertiva.selection.stability import Past

        lines = (line for function in functions for line in range(function.line, function.end_line + 1))
        recorded = Past(index.root, history).tests_reaching(path, lines)
        ruled_out.update(recorded)
        for recording in history.last_recordings():
            files = {path, *(test.partition("::")[0] for test in recording.tests)}
            unchanged = {file for file in files if recording.digests.get(file) == state_of(index.root, file)}
            ruled_out.update(t for t in recording.tests if {path, t.partition("::")[0]} <= unchanged)
    ruled_out = {test.partition("[")[0] for test in ruled_out}
    callers = (caller.number for caller in reachable(index, target, "caller", _HOPS_TO_A_TEST))
    guessed = dict.fromkeys(_test_id(index.functions[number]) for number in callers if _is_test(index, number))
    return [
        *({"id": test, "guessed": False} for test in recorded),
        *({"id": test, "guessed": True} for test in guessed if test not in ruled_out),
    ]


def _is_test(index: Index, number: int) -> bool:
    function = index.functions[number]
    if function.path.endswith(".py"):
        return function.is_in_tests and function.short_name.startswith("test")
    return function.is_in_tests and number not in index.callers


def _test_id(function: Function) -> str:
    return f"{function.path}::{function.name.replace('.', '::')}" if function.path.endswith(".py") else function.id
