"""Gathers the answer of `assertiva context`, as plain data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pytest_assertiva.context import hints
from pytest_assertiva.context.index.outline import Details
from pytest_assertiva.context.index.store import Function, Index
from pytest_assertiva.context.lessons import Lessons
from pytest_assertiva.context.past import survivors_of, tests_of
from pytest_assertiva.context.ranking import Neighbour, neighbours
from pytest_assertiva.context.specification import passages
from pytest_assertiva.context.targets import find_target, name_of
from pytest_assertiva.errors import Unanswered
from pytest_assertiva.report.text import counted

Data = dict[str, Any]
_MOST = {"functions": 20, "neighbours": 12, "tests": 10, "survivors": 10, "unread": 5}


def brief(index: Index, written: str, is_blind: bool, specs: Sequence[Path]) -> Data:
    target = find_target(index, written)
    every = [index.functions[number] for number in target]
    names = {function.name for function in every}
    # An inner function is part of the body around it.
    functions = [function for function in every if function.name.rpartition(".")[0] not in names]
    path = functions[0].path
    details, lines = index.details(path), index.text(path).split("\n")
    if is_blind and len(functions) > 1:
        # One target's condition, quoted as the guard that another lacks, would give its body away.
        details = [
            one._replace(guards=[g for g in one.guards if not g.startswith(hints.CONDITIONS)]) for one in details
        ]
    described = [
        _describe(index, f, details, None if is_blind else lines, specs) for f in functions[: _MOST["functions"]]
    ]
    data: Data = {"headline": "", "target": name_of(index, target), "blind": is_blind, "functions": described}
    counts = [counted(sum(len(one["passages"]) for one in described), "passage")]
    if is_blind:
        counts += [counted(sum(len(one["missing_guards"]) for one in described), "missing guard"), "body withheld"]
    else:
        around = neighbours(index, target)
        data["neighbours"] = [_with_heading(index, one) for one in around[: _MOST["neighbours"]]]
        data["tests"] = tests_of(index, target)
        data |= _from_mutants(index.root, functions, lines)
        counts += [counted(sum(one.relation == kind for one in around), kind) for kind in ("caller", "callee")]
        counts += [count_tests(data["tests"]), counted(len(data["survivors"]), "known survivor")]
    data["unread"] = unread(index)
    totals = {key: len(data[key]) for key in _MOST if key in data} | {"functions": len(functions)}
    totals |= {} if is_blind else {"neighbours": len(around)}
    data["left_out"] = {key: total - _MOST[key] for key, total in totals.items() if total > _MOST[key]}
    data |= {key: data[key][: _MOST[key]] for key in totals}
    data["headline"] = f"{data['target']}: {', '.join(counts)}."
    return data


def count_tests(tests: Sequence[Data]) -> str:
    guessed = sum(test["guessed"] for test in tests)
    return counted(len(tests), "test") + (f" ({guessed:,} guessed)" if guessed else "")


def unread(index: Index) -> list[Data]:
    return [{"path": path, "why": why} for path, why in index.problems.items()]


def neighbour_row(index: Index, neighbour: Neighbour) -> Data:
    function = index.functions[neighbour.number]
    place = {"id": function.id, "line": function.line, "relation": neighbour.relation, "hops": neighbour.hops}
    return place | {"guessed": not neighbour.is_certain, "score": round(neighbour.score, 4)}


def _with_heading(index: Index, neighbour: Neighbour) -> Data:
    function = index.functions[neighbour.number]
    lines = index.text(function.path).split("\n", function.end_line)[function.line - 1 : function.end_line]
    heading = next((line for line in lines if function.short_name in line and not line.lstrip().startswith("@")), "")
    return neighbour_row(index, neighbour) | {"heading": heading.strip()[:120]}


def _describe(
    index: Index, function: Function, details: list[Details], lines: list[str] | None, specs: Sequence[Path]
) -> Data:
    own = next((one for one in details if (one.name, one.line) == (function.name, function.line)), None)
    if own is None:
        raise Unanswered(f"{function.path} changed while it was being read. Run again.")
    scope = function.name.rpartition(".")[0]
    siblings = [one for one in details if one.name != own.name and one.name.rpartition(".")[0] == scope]
    found = passages(index, function, specs)
    specification = [own.documentation, *(passage.text for passage in found)]
    described: Data = {
        "id": function.id,
        "line": function.line,
        "signature": own.signature.split("\n"),
        "documentation": own.documentation.splitlines(),
        "passages": [passage._asdict() for passage in found],
        "missing_guards": hints.missing_guards(own, siblings),
        "inputs_to_try": hints.inputs_to_try(own, specification),
    }
    if lines is not None:
        described["body"] = lines[function.line - 1 : function.end_line]
        described["unexplained_literals"] = hints.unexplained_literals(own, specification)
        described["risks"] = list(hints.risks(index.root, function.path, "\n".join(described["body"])))
    return described


def _from_mutants(root: Path, functions: Sequence[Function], lines: list[str]) -> Data:
    path, survivors = functions[0].path, survivors_of(root)
    bodies = {function: "\n".join(lines[function.line - 1 : function.end_line]) for function in functions}
    own = [
        {"line": s.line, "original": s.original[:200], "replacement": s.replacement[:200], "missing": s.missing}
        for s in survivors
        if s.path == path and not s.caught_by
        if any(_holds(f, s.function, s.line) and s.original.replace("\r\n", "\n") in body for f, body in bodies.items())
    ]
    return {"survivors": own, "lessons": Lessons(root, survivors).about(path, "\n".join(bodies.values()))}


def _holds(function: Function, name: str, line: int) -> bool:
    """Other tools' mutants name no class, or no function."""
    is_by_line = name in ("", function.short_name) and function.line <= line <= function.end_line
    return is_by_line or f"{name}.".startswith(f"{function.name}.")
