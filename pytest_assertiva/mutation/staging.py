"""Turns mutants into a trial: the files to write, and the functions to swap in a process that has them loaded."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from pytest_assertiva.mutation.catalog import Candidate
from pytest_assertiva.mutation.trials import Trial
from pytest_assertiva.source.python_syntax import first_line


def stage(candidates: Sequence[Candidate], is_cold: bool) -> Trial:
    by_file: dict[str, list[Candidate]] = defaultdict(list)
    by_function: dict[object, list[Candidate]] = defaultdict(list)
    # Warm, a statement outside functions is in a file that tests import, and so is read from disk.
    is_all_in_functions = all(candidate.place.functions for candidate in candidates)
    for candidate in candidates:
        by_file[candidate.mutant.path].append(candidate)
        if candidate.place.functions and (is_all_in_functions or not is_cold):
            by_function[candidate.place.unit].append(candidate)
    edits = {}
    for path, together in by_file.items():
        source = together[0].module.source
        edits[path] = source.edited(candidate.edit for candidate in together).encode(source.encoding)
    return Trial("cold" if is_cold else "prepared", edits=edits, swaps=[_swap(group) for group in by_function.values()])


def _swap(together: list[Candidate]) -> dict[str, Any]:
    module = together[0].module
    functions = {function for candidate in together for function in candidate.place.functions}
    return {
        "path": module.source.path,
        "excerpt": module.excerpt(together[0].place, [candidate.edit for candidate in together]),
        "flags": module.flags,
        "chain": [[f.name, first_line(f)] for f in functions],
    }
