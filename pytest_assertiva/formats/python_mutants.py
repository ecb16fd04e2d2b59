"""The output of `cosmic-ray dump` and of `mutmut export-cicd-stats`."""

import re
from collections import Counter
from typing import Any

from pytest_assertiva.evidence.mutants import Mutant, Status
from pytest_assertiva.formats.documents import Document, Malformed
from pytest_assertiva.formats.imported import Imported, hookimpl
from pytest_assertiva.source.texts import shared_start

_HUNK = re.compile(r"^@@ -(\d+).*\n", re.MULTILINE)
_MUTMUT_COUNTS = {"killed": "killed", "survived": "survived", "timeout": "timeout", "no_tests": "no_coverage"}


@hookimpl
def pytest_assertiva_import(document: Document) -> Imported | None:
    if {"killed", "survived", "total"} <= document.object.keys():
        return _mutmut(document.object)
    rows = document.json if isinstance(document.json, tuple) else (document.json,)
    first = rows[0]
    if isinstance(first, list) and len(first) == 2 and isinstance(first[0], dict) and "job_id" in first[0]:
        return Imported("mutation", "cosmic-ray", mutants=[_mutant(item, result) for item, result in rows])
    return None


def _mutmut(stats: dict[str, Any]) -> Imported:
    totals = Counter({ours: int(stats.get(theirs, 0)) for theirs, ours in _MUTMUT_COUNTS.items()})
    totals["other"] = int(stats["total"]) - totals.total()
    if min(totals.values()) < 0:
        raise Malformed("has counts that do not add up to its total")
    return Imported("mutation", "mutmut", totals=totals)


def _mutant(item: dict[str, Any], result: dict[str, Any] | None) -> Mutant:
    mutation = item["mutations"][0] if "mutations" in item else item
    (line, column), (end_line, end_column) = mutation["start_pos"], mutation["end_pos"]
    status, reason = _verdict(result)
    mutant = Mutant(
        id=item["job_id"],
        path=mutation["module_path"],
        line=line,
        column=column + 1,
        end_line=end_line,
        end_column=end_column + 1,
        operator=mutation["operator_name"].removeprefix("core/"),
        original="",
        replacement="",
        function=mutation.get("definition_name"),
        status=status,
        reason=reason,
    )
    return _with_text(mutant, (result or {}).get("diff") or "")


def _verdict(result: dict[str, Any] | None) -> tuple[Status, str | None]:
    if result is None or result["worker_outcome"] in ("skipped", "no-test"):
        return "not-run", result["worker_outcome"] if result else None
    outcome = result.get("test_outcome")
    if result["worker_outcome"] != "normal" or outcome not in ("killed", "survived"):
        return "inconclusive", outcome or result["worker_outcome"]
    return "timeout" if result.get("output") == "timeout" else outcome, None


def _with_text(mutant: Mutant, diff: str) -> Mutant:
    """The stated span can be narrower than what changed, so it is widened until splicing gives the diff's result."""
    pieces = _HUNK.split(diff)
    if len(pieces) != 3:
        return mutant
    first, rows = int(pieces[1]), pieces[2].split("\n")
    old_rows = [row[1:] for row in rows if row.startswith((" ", "-"))]
    old, new = "\n".join(old_rows), "\n".join(row[1:] for row in rows if row.startswith((" ", "+")))

    def offset(line: int, column: int) -> int:
        return min(sum(len(row) + 1 for row in old_rows[: max(line - first, 0)]) + column - 1, len(old))

    start = min(offset(mutant.line, mutant.column), shared_start(old, new))
    same_end = shared_start(old[start:][::-1], new[start:][::-1])
    kept = min(len(old) - offset(mutant.end_line, mutant.end_column), same_end)
    end = len(old) - kept
    mutant.line, mutant.column = first + old.count("\n", 0, start), start - old.rfind("\n", 0, start)
    mutant.end_line, mutant.end_column = first + old.count("\n", 0, end), end - old.rfind("\n", 0, end)
    mutant.original, mutant.replacement = old[start:end], new[start : len(new) - kept]
    return mutant
