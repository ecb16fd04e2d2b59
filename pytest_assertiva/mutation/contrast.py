"""Asks on which input two versions of some Python code differ. The search itself is in `probe/contrast`."""

import base64
import importlib.util
import itertools
import json
import os
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from assertiva_shims.python_base import PythonRunner

from pytest_assertiva.errors import Unanswered
from pytest_assertiva.evidence.events import describe_fault
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.workspace.components import owners_of
from pytest_assertiva.workspace.lab import Execution, ProjectCopy, Request

Lines = Mapping[str, Collection[int]]

_TESTS_A_TOPIC = 60


@dataclass(frozen=True)
class Rival:
    id: str
    files: Mapping[str, bytes | None]
    lines: Lines
    """Where the project's own code differs from it. Empty if that runs at import."""
    own_lines: Lines = field(default_factory=dict)


@dataclass(frozen=True)
class Topic:
    """A piece of code, and other versions of it."""

    lines: Lines
    functions: Sequence[tuple[str, str]]
    """Each a path and a dotted name."""
    rivals: Sequence[Rival]


@dataclass
class Answer:
    id: str
    call: str = ""
    """If a difference was found: on what, and the two results."""
    ours: str = ""
    theirs: str = ""
    body: list[str] = field(default_factory=list)
    imports: list[list[str]] = field(default_factory=list)
    tried: int = 0
    unplayable: int = 0
    missed: list[tuple[str, int]] = field(default_factory=list)
    """Of the rival's `lines`, those that no script ran."""
    own_missed: int = 0
    effect: str = ""
    """How the code acts outside its process, which rules a search out."""


def contrast(copy: ProjectCopy, suite: Execution, topics: Sequence[Topic], for_tests: bool) -> dict[str, Answer]:
    """`for_tests` wants a test that passes on the project's code, and also tries values of other types.

    A rival has no answer if the search could not run.
    """
    answers: dict[str, Answer] = {}
    parts = [part for part in suite.parts if isinstance(part.component.runner, PythonRunner) and hasattr(os, "fork")]
    for part in parts:
        calm: list[Topic] = []
        tests: set[str] = set()
        for topic in topics:
            reaching = _reaching(part.run.tests, topic.lines)
            effects = sorted({effect for test in reaching for effect in _outside_effects(test)})
            is_own = any(part.component in owners_of(path, [p.component for p in parts]) for path in topic.lines)
            quiet = [test for test in reaching if not _outside_effects(test)]
            if effects and not quiet:
                answers |= {rival.id: Answer(rival.id, effect=effects[0].partition(":")[0]) for rival in topic.rivals}
            elif is_own and not any(rival.id in answers for rival in topic.rivals):
                calm.append(topic)
                # Where no test reaches, tests of the same file still show how its objects are made.
                near = quiet or _reaching(part.run.tests, dict.fromkeys(topic.lines))
                tests.update(test.id for test in near[:_TESTS_A_TOPIC] if not _outside_effects(test))
        if calm and tests:
            with tempfile.TemporaryDirectory(dir=copy.lab.scratch) as folder:
                orders = _write_orders(Path(folder), copy.root, calm, for_tests)
                plugin = ["-p", "pytest_assertiva.probe.contrast.plugin"]
                variables = {"ASSERTIVA_CONTRAST": str(orders)}
                request = Request(tests=sorted(tests), arguments=plugin, variables=variables, seed=0, record=False)
                copy.run(request, part.component)
                answers |= _read_answers(Path(folder, "answers"))
    return answers


def _outside_effects(test: Test) -> set[str]:
    effects = {effect for attempt in test.attempts for effect in attempt.effects}
    return {effect for effect in effects if not effect.startswith(("read:", "list:", "env"))}


def _reaching(tests: list[Test], lines: Mapping[str, Collection[int] | None]) -> list[Test]:
    """Those that take different paths come first."""
    masks = {path: -1 if numbers is None else sum(1 << n for n in set(numbers)) for path, numbers in lines.items()}
    by_path: dict[tuple[int, ...], list[Test]] = {}
    for test in sorted((test for test in tests if test.outcome == "passed"), key=lambda test: test.duration > 0.5):
        path = tuple(int(test.attempts[-1].reach.get(file, "0"), 16) & mask for file, mask in masks.items())
        if any(path):
            by_path.setdefault(path, []).append(test)
    return [test for row in itertools.zip_longest(*by_path.values()) for test in row if test]


def _write_orders(folder: Path, root: Path, topics: list[Topic], for_tests: bool) -> Path:
    def listed(lines: Lines) -> dict[str, list[int]]:
        return {path: sorted(numbers) for path, numbers in lines.items()}

    def described(rival: Rival) -> dict[str, object]:
        files = {path: None if data is None else base64.b64encode(data).decode() for path, data in rival.files.items()}
        return {"id": rival.id, "files": files, "lines": listed(rival.lines), "own_lines": listed(rival.own_lines)}

    orders = {
        "root": str(root),
        "answers": str(folder / "answers"),
        "for_tests": for_tests,
        "scripts": 1500 if for_tests else 4000,
        "seconds": 2 if for_tests else 5,
        "libraries": [str(_lend_hypothesis(folder / "libraries"))] if for_tests else [],
        "topics": [
            {"lines": listed(topic.lines), "functions": topic.functions, "rivals": [*map(described, topic.rivals)]}
            for topic in topics
        ],
    }
    (folder / "orders").write_text(json.dumps(orders))
    return folder / "orders"


def _lend_hypothesis(folder: Path) -> Path:
    """For a project that does not have it."""
    folder.mkdir()
    for name in ("hypothesis", "_hypothesis_globals", "_hypothesis_ftz_detector", "sortedcontainers", "attr", "attrs"):
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            origin = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
            (folder / origin.name).symlink_to(origin)
    return folder


def _read_answers(file: Path) -> dict[str, Answer]:
    lines = [json.loads(line) for line in file.read_bytes().splitlines()] if file.exists() else []
    if faults := [line["fault"] for line in lines if line and "fault" in line]:
        raise Unanswered(describe_fault(faults[0]))
    return {line["id"]: Answer(**line) for line in lines if line}
