"""`--draft`: for each Python survivor, a test of the smallest input on which it differs from the real code."""

import importlib.util
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pytest_assertiva.audit.state import Audit
from pytest_assertiva.errors import Refusal, Unanswered
from pytest_assertiva.evidence.mutants import MISSED, Mutant
from pytest_assertiva.evidence.run import Run
from pytest_assertiva.extras import install_command
from pytest_assertiva.improve.measuring import Bench
from pytest_assertiva.improve.records import Drafted, Edit, State
from pytest_assertiva.mutation.contrast import Answer, Rival, Topic, contrast
from pytest_assertiva.mutation.text import Edit as TextEdit
from pytest_assertiva.mutation.text import SourceText
from pytest_assertiva.verify.cells import file_of
from pytest_assertiva.verify.outline import Outline
from pytest_assertiva.workspace.lab import Request

# Unlike the marker, this needs no plugin wherever the tests run later.
_MARK = "# assertiva: characterization"
_HEADING = '''"""Drafted for {path}.

These are characterization tests: each records what the code does today, which may not be what it should do.
"""
'''


@dataclass
class _Test:
    name: str
    answer: Answer
    mutants: list[Mutant] = field(default_factory=list)


@dataclass
class _File:
    path: str
    subject: str
    tests: list[_Test] = field(default_factory=list)

    def text(self) -> str:
        modules = defaultdict(set)
        for module, name in (pair for test in self.tests for pair in test.answer.imports):
            modules[module].add(name)
        bodies = [self._function(test) for test in self.tests]
        imports = ["import pytest\n"] if any("pytest." in body for body in bodies) else []
        imports += [
            "\n".join(f"from {module} import {', '.join(sorted(names))}" for module, names in sorted(modules.items()))
        ]
        return "\n".join([_HEADING.format(path=self.subject), *imports]) + "\n\n\n" + "\n\n".join(bodies)

    def _function(self, test: _Test) -> str:
        mutant = test.mutants[0]
        change = f"`{_short(mutant.original)}` becomes `{_short(mutant.replacement)}`"
        fixtures = "capsys" if any("capsys." in line for line in test.answer.body) else ""
        body = [f"# Fails if, in line {mutant.line}, {change}.", *test.answer.body]
        return f"{_MARK}\ndef {test.name}({fixtures}):\n" + "".join(f"    {line}\n" for line in body)


def _short(code: str) -> str:
    code = "".join(char if char.isprintable() else " " for char in " ".join(code.split()))
    return code if len(code) <= 40 else f"{code[:37]}..."


def write_drafts(bench: Bench, state: State, edits: list[Edit]) -> list[Drafted]:
    """Only drafts that pass on the real code, and are seen to kill a survivor, stay in the workspace."""
    if importlib.util.find_spec("hypothesis") is None:
        raise Unanswered(f"--draft needs Hypothesis. Run: {install_command('draft')}")
    with bench.open("candidate", edits) as audit:
        if edits or state.baseline is None:
            mutation = bench.measure(audit, edits, with_controls=False).report.mutation
        else:
            mutation, audit.execution = state.baseline.report.mutation, audit.copy.run()
        if mutation is None or mutation.refusal or mutation.imported:
            why = mutation.refusal if mutation and mutation.refusal else "Name the code with --mutate."
            raise Refusal(f"--draft needs survivors that were found here. {why}")
        survivors = [mutant for mutant in mutation.mutants if mutant.status in MISSED and mutant.path.endswith(".py")]
        answers = _search(audit, survivors)
        assert audit.execution
        files = _files(survivors, answers, audit.execution.run, bench.workspace.folder)
    try:
        killers = _verified(bench, state, files) if files else {}
    except BaseException:
        _keep(bench, files, set())
        raise
    return [_result(mutant, answers.get(mutant.id), killers.get(mutant.id)) for mutant in survivors]


def _result(mutant: Mutant, answer: Answer | None, killer: str | None) -> Drafted:
    if killer:
        return Drafted(mutant=mutant.id, result="killed", test=killer, call=answer.call if answer else "")
    if answer and answer.call:
        return Drafted(mutant=mutant.id, result="not-verified", call=answer.call)
    if answer and answer.effect:
        return Drafted(mutant=mutant.id, result="outside-effects")
    return Drafted(mutant=mutant.id, result="possibly-equivalent" if answer and answer.tried else "not-searched")


def _search(audit: Audit, survivors: list[Mutant]) -> dict[str, Answer]:
    assert audit.execution
    if survivors and not any(part.component.runner.name == "pytest" for part in audit.execution.parts):
        raise Refusal("Drafts are pytest tests, and pytest does not run this project's. Try --runner pytest.")
    topics = []
    for path in dict.fromkeys(mutant.path for mutant in survivors):
        data = (audit.lab.snapshot / path).read_bytes()
        source, outline = SourceText(path, data), Outline.of(path, data)
        rivals = defaultdict(list)
        for mutant in (mutant for mutant in survivors if mutant.path == path):
            start = source.line_start(mutant.line) + mutant.column - 1
            end = source.line_start(mutant.end_line) + mutant.end_column - 1
            edited = source.edited([TextEdit(start, end, mutant.replacement)]).encode(source.encoding)
            unit = outline.by_line.get(mutant.line)
            statements = (
                s for s in (unit.statements if unit else ()) if s.line <= mutant.end_line and mutant.line <= s.end
            )
            lines = {line for s in statements if unit and s.line > unit.line for line in range(s.line, s.end + 1)}
            rivals[unit].append(Rival(mutant.id, {path: edited}, {path: lines} if lines else {}))
        for unit, group in rivals.items():
            units = [unit] if unit else outline.units
            functions = [(path, ".".join(unit.key))] if unit else []
            topics.append(Topic({path: {line for other in units for line in other.lines}}, functions, group))
    audit.copy.restore()
    return contrast(audit.copy, audit.execution, topics, for_tests=True)


def _files(survivors: list[Mutant], answers: dict[str, Answer], run: Run, folder: Path) -> list[_File]:
    files: dict[str, _File] = {}
    by_body: dict[tuple[str, ...], _Test] = {}
    for mutant in survivors:
        if (answer := answers.get(mutant.id)) and answer.body:
            if mutant.path not in files:
                taken = {file.path for file in files.values()}
                files[mutant.path] = _File(_place(mutant.path, run, folder, taken), mutant.path)
            if (key := (mutant.path, *answer.body)) not in by_body:
                by_body[key] = _Test("", answer)
                files[mutant.path].tests.append(by_body[key])
            by_body[key].mutants.append(mutant)
    for file in files.values():
        _name(file.tests)
    return list(files.values())


def _name(tests: list[_Test]) -> None:
    seen: Counter[str] = Counter()
    for test in tests:
        subject = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", test.mutants[0].function or "constants").lower()
        body = "\n".join(test.answer.body)
        verb = "_raises" if "pytest.raises" in body else "_warns" if "as warned" in body else ""
        stem = re.sub(r"_+", "_", f"test_{subject}{verb}").rstrip("_")
        seen[stem] += 1
        test.name = stem if seen[stem] == 1 else f"{stem}_{seen[stem]}"


def _place(subject: str, run: Run, folder: Path, taken: set[str]) -> str:
    """Beside the tests that run most of that file, and named as they are."""
    near = [file_of(test) for test in run.tests if any(subject in attempt.reach for attempt in test.attempts)]
    modules = [
        path for path in near or map(file_of, run.tests) if re.search(r"(?:^|/)test_[^/]*\.py$|_test\.py$", path)
    ]
    neighbour = PurePosixPath(Counter(modules or ["tests/test_.py"]).most_common(1)[0][0])
    module = PurePosixPath(subject)
    stem = (module.parent.name if module.stem == "__init__" else module.stem).strip("_")
    pattern = "test_{}.py" if neighbour.name.startswith("test_") else "{}_test.py"
    names = (
        str(neighbour.with_name(pattern.format(f"{stem}_drafts{number or ''}"))) for number in (0, *range(2, 1000))
    )
    return next(name for name in names if name not in taken and not (folder / name).exists())


def _keep(bench: Bench, files: list[_File], ids: set[str] | None = None) -> None:
    for file in files:
        file.tests = [test for test in file.tests if ids is None or f"{file.path}::{test.name}" in ids]
        place = bench.workspace.folder / file.path
        if file.tests:
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_text(file.text(), encoding="utf-8")
        else:
            place.unlink(missing_ok=True)


def _verified(bench: Bench, state: State, files: list[_File]) -> dict[str, str]:
    """For each mutant that a draft killed, that draft. The mutation engine is the judge, not the search."""
    _keep(bench, files)
    with bench.open("candidate", bench.workspace.edits(state), targets=[]) as audit:
        ids = [f"{file.path}::{test.name}" for file in files for test in file.tests]
        good = set(ids)
        for seed, order in enumerate((None, ids[::-1]), start=1):
            run = audit.copy.run(Request(tests=order, seed=seed, record=False)).run
            good &= {test.id for test in run.tests if test.outcome == "passed" and not test.flaky}
    _keep(bench, files, good)
    edits = bench.workspace.edits(state)
    with bench.open("candidate", edits) as audit:
        report = bench.measure(audit, edits, with_controls=False).report
    good -= {finding.test or "" for finding in report.findings if finding.level == "false-green"}
    killed = (mutant for mutant in (report.mutation.mutants if report.mutation else ()) if mutant.status == "killed")
    killers = {mutant.id: mutant.killed_by or "" for mutant in killed if mutant.killed_by in good}
    wanted = {mutant.id: mutant for file in files for test in file.tests for mutant in test.mutants}
    missed_before = wanted.keys() | _missed(state)
    killers = {name: test for name, test in killers.items() if name in missed_before}
    by_id = {mutant.id: mutant for mutant in (report.mutation.mutants if report.mutation else ())}
    for file in files:
        for test in file.tests:
            own = [by_id[name] for name, killer in killers.items() if killer == f"{file.path}::{test.name}"]
            test.mutants = sorted(own, key=lambda mutant: mutant.id != test.mutants[0].id) or test.mutants
    _keep(bench, files, set(killers.values()))
    renamed: dict[str, str] = {}
    for file in files:
        before = [f"{file.path}::{test.name}" for test in file.tests]
        _name(file.tests)
        renamed |= dict(zip(before, (f"{file.path}::{test.name}" for test in file.tests), strict=True))
    _keep(bench, files)
    return {name: renamed[killer] for name, killer in killers.items()}


def _missed(state: State) -> set[str]:
    mutation = state.baseline.report.mutation if state.baseline else None
    return {mutant.id for mutant in (mutation.mutants if mutation else ()) if mutant.status in MISSED}
