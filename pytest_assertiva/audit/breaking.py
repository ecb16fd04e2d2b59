"""`--mutate` and `--prove`, for each component whose runner allows them."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from assertiva_shims.python_base import PythonRunner

from pytest_assertiva.audit.state import Audit
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import Mutation, combine
from pytest_assertiva.evidence.report import Report
from pytest_assertiva.mutation.campaign import Campaign, Orders
from pytest_assertiva.mutation.foreign import dispatch, edits
from pytest_assertiva.mutation.foreign import targets as foreign
from pytest_assertiva.mutation.targets import find_targets
from pytest_assertiva.probe.project import Project
from pytest_assertiva.progress import Stage
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.components import owners_of
from pytest_assertiva.workspace.lab import Part


def check_targets(audit: Audit) -> None:
    """A mistyped target is refused before any test runs."""
    _python_targets(audit)
    _other_targets(audit)


def require_mutants(audit: Audit) -> None:
    """Also refuses code with nothing to mutate. For a change, or before a refactoring, that is an answer."""
    python, targets = _python_targets(audit), _other_targets(audit)
    if python or audit.options.changed_since or audit.options.refactor:
        return
    if all(edits.finds_none(target, audit.settings) for target in targets) and not (
        targets and dispatch.has_tool(audit.copy, targets)
    ):
        raise Refusal(
            f"There is nothing to mutate in {', '.join(_written_targets(audit))}, so no test was run. "
            "Name code with a condition, a calculation or a call, which no `ignore-` setting or pragma leaves out."
        )


def files_to_mutate(audit: Audit) -> list[str]:
    """The targets with folders spelled out: each a path, or `path::function`."""
    others = ((target.path, target.names) for target in _other_targets(audit))
    spelled = [[f"{path}::{name}" for name in sorted(names or ())] or [path] for path, names in others]
    return [target for targets in (*_python_targets(audit).values(), *spelled) for target in targets]


def _written_targets(audit: Audit) -> list[str]:
    targets = []
    for written in audit.options.mutate:
        location, separator, name = written.partition("::")
        targets.append((audit.project_path(location) or location) + separator + name)
    return targets


def _python_targets(audit: Audit) -> dict[str, list[str]]:
    """For each Python file, what to mutate in it."""
    written = [target for target in _written_targets(audit) if not _is_only_other_code(audit, target)]
    targets = find_targets(Project(audit.root), audit.root, written, audit.settings, audit.options.changed_since)
    return {
        (path := target.module.source.path): [f"{path}::{name}" for name in sorted(target.names or ())] or [path]
        for target in targets
    }


def _is_only_other_code(audit: Audit, target: str) -> bool:
    location, project = target.partition("::")[0], Project(audit.root)
    own = (path for path in audit.files if path.endswith(".py") and Path(path).is_relative_to(location))
    return bool(foreign.files_at(location, audit.files)) and not any(project.role_of(path) == "source" for path in own)


def _other_targets(audit: Audit) -> list[foreign.Target]:
    return foreign.find_targets(
        audit.root, audit.files, _written_targets(audit), audit.settings, audit.options.changed_since
    )


def _mutate_other_languages(audit: Audit, whole: Mutation) -> None:
    assert audit.execution
    targets, orders = _other_targets(audit), Orders(shard=audit.options.shard, replay=audit.options.replay)
    try:
        with Stage("Mutants") as bar:
            dispatch.mutate(audit.copy, audit.execution, targets, orders, whole, bar.show)
    except Refusal as refusal:
        whole.refusal = whole.refusal or str(refusal)
    mutated = {mutant.path for mutant in (*whole.mutants, *whole.unviable)}
    audit.report.sources |= {target.path: target.text for target in targets if target.path in mutated}
    if whole.refusal and whole.mutants:
        audit.leave_open(whole.refusal)
        whole.refusal = None


def _python_parts(audit: Audit) -> list[Part]:
    assert audit.execution
    return [part for part in audit.execution.parts if isinstance(part.component.runner, PythonRunner)]


def mutate(audit: Audit) -> None:
    assert audit.execution
    whole = audit.report.mutation = Mutation(targets=_written_targets(audit))
    parts, targets = _python_parts(audit), _python_targets(audit)
    if targets and not parts:
        whole.refusal = say("Mutants need a run of the tests, and no Python tests ran.")
    shares: dict[int, list[str]] = {}
    tests = {path for part in parts for path, file in part.run.files.items() if file.role == "test"}
    is_asked_for = any("migrations" in target for target in whole.targets)
    for path, written in targets.items():
        if path not in whole.targets and (path in tests or ("/migrations/" in path and not is_asked_for)):
            continue
        owners = owners_of(path, [part.component for part in parts])
        users = [n for n, part in enumerate(parts) if path in part.run.files or part.component in owners]
        for number in users or range(len(parts))[:1]:
            shares.setdefault(number, []).extend(written)
    for number, written in shares.items():
        part, own = parts[number], _blank(audit)
        with _campaign(audit, part, written) as campaign, Stage("Mutants") as bar:
            campaign.mutate(part.own_run, own, bar.show)
            assert own.mutation
            for mutant in own.mutation.mutants:
                mutant.killed_by = mutant.killed_by and part.component.prefix + mutant.killed_by
                mutant.tests = [part.component.prefix + test for test in mutant.tests]
            whole = audit.report.mutation = combine([whole, own.mutation]).model_copy(update={"targets": whole.targets})
            audit.report.sources |= own.sources
            audit.replayed += campaign.replayed
    if _other_targets(audit):
        _mutate_other_languages(audit, whole)


def prove(audit: Audit) -> None:
    assert audit.execution
    for part in audit.execution.parts:
        if not isinstance(part.component.runner, PythonRunner):
            audit.leave_open(say("--prove needs Python tests, so {name} was left out.", name=part.component.label))
    tests = {test.id: test for test in audit.report.tests}
    for part in _python_parts(audit):
        prefix, own = part.component.prefix, _blank(audit)
        with _campaign(audit, part, []) as campaign, Stage("Proofs") as bar:
            findings = campaign.prove(Suite(audit.root, part.own_run, audit.settings), own, bar.show)
        for test in part.own_run.tests:
            tests[prefix + test.id].proof = test.proof
        audit.findings += [found.model_copy(update={"test": found.test and prefix + found.test}) for found in findings]
        for reason in own.incomplete:
            audit.leave_open(reason)


def _blank(audit: Audit) -> Report:
    return Report(version=audit.report.version, project=audit.report.project, started="", duration=0, command="")


@contextlib.contextmanager
def _campaign(audit: Audit, part: Part, targets: list[str]) -> Iterator[Campaign]:
    runner, options = part.component.runner, audit.options
    assert isinstance(runner, PythonRunner)
    if part.blocked:
        raise Refusal(say("No code was broken on purpose, because {name} is blocked.", name=part.component.label))
    if not (launch := runner.launch(part.job)).records:
        raise Refusal(say("Breaking code on purpose needs Python 3.11 and pytest 8, or later ones."))
    orders = Orders(
        targets=[str(Path(audit.root, target)) for target in targets],
        changed_since=audit.options.changed_since,
        shard=options.shard,
        replay=options.replay,
        reuse=not options.no_cache,
    )
    with contextlib.closing(Campaign(Project(audit.root), launch, audit.settings, orders)) as campaign:
        campaign.prepare(leave_out=[], source=audit.lab.snapshot)
        yield campaign
    if campaign.was_interrupted:
        audit.leave_open(say("The run was interrupted: {reason}", reason="KeyboardInterrupt"))
    elif runner.leaves_databases(part.own_run):
        audit.copy.list(component=part.component)
