"""Gives each target to the component that owns it, and there to its mutation tool or to our edits."""

import time
from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import DETECTED, Mutant, Mutation
from pytest_assertiva.evidence.run import Run
from pytest_assertiva.mutation.campaign import Orders, parse_shard, refuse_unless_green
from pytest_assertiva.mutation.foreign import edits
from pytest_assertiva.mutation.foreign.assignment import Assignment
from pytest_assertiva.mutation.foreign.targets import Target
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.components import owners_of
from pytest_assertiva.workspace.lab import Execution, Part, ProjectCopy

# Modules of this package, each with `fits(assignment) -> bool` and `run(assignment)`.
_TOOLS = (
    "pit",
    "stryker",
)  # fmt: skip


def mutate(
    copy: ProjectCopy,
    execution: Execution,
    targets: Sequence[Target],
    orders: Orders,
    mutation: Mutation,
    progress: Callable[[int, int], None],
) -> None:
    """Adds to `mutation`. Where a folder has several runners, each gets what those before it did not catch.

    `copy` is the one in which `execution` ran, whose build output the edits start from.
    """
    lab, started = copy.lab, time.monotonic()
    deadline = started + lab.settings.budget - mutation.duration if lab.settings.budget else None
    mutation.shard = shard = parse_shard(orders.shard)
    results: dict[str, Mutant] = {}
    by_tool: set[str] = set()
    refusals: list[str] = []

    def is_chosen(mutant: Mutant) -> bool:
        is_open = mutant.id not in results or results[mutant.id].status not in DETECTED
        is_ours = not shard or sum(mutant.id.encode()) % shard[1] == shard[0] - 1
        return is_open and is_ours and (orders.replay or mutant.id).strip().lower() == mutant.id.lower()

    components = [part.component for part in execution.parts]
    owners = {target.path: owners_of(target.path, components) for target in targets}
    if orphans := sorted((t for t in targets if not owners[t.path]), key=lambda target: not target.is_named):
        is_aside = not orphans[0].is_named and (mutation.mutants or len(orphans) < len(targets))
        told = say("No runner here tests `{path}`. Set `test-command` in .assertiva.toml.", path=orphans[0].path)
        (mutation.notes if is_aside else refusals).append(told)
    for part in execution.parts:
        own = [target for target in targets if part.component in owners[target.path] and target.path not in by_tool]
        if not own:
            continue
        assignment = Assignment(copy, part.component, part.run, own, lab.settings, progress, deadline, is_chosen)
        try:
            _refuse_unless_usable(part)
            by_tool |= {target.path for target in own} if _run(assignment) else set()
        except Refusal as refusal:
            refusals.append(lab.redactor.text(str(refusal).replace(str(assignment.copy.root), str(lab.root))))
        mutation.unviable += filter(is_chosen, assignment.unviable)
        results |= {mutant.id: mutant for mutant in assignment.mutants if is_chosen(mutant)}
        mutation.notes += assignment.notes
    copy.restore()
    mutation.mutants += results.values()
    mutation.duration += time.monotonic() - started
    if mutation.unviable:
        mutation.notes.append(
            say("Edits that did not compile, and do not count: {count}.", count=len(mutation.unviable))
        )
    if orders.replay and not (refusals or mutation.mutants or mutation.unviable):
        refusals.append(
            say("There is no mutant `{id}` in that code. It may have changed since the report.", id=orders.replay)
        )
    if refusals:
        raise Refusal(" ".join(refusals))


def has_tool(copy: ProjectCopy, targets: list[Target]) -> bool:
    """Whether a tool, which finds mutants where our edits find none, would get one of these."""
    owners = {owner for target in targets for owner in owners_of(target.path, copy.components)}
    return any(
        _tool_for(Assignment(copy, owner, Run(), targets, copy.lab.settings, lambda *_: None)) for owner in owners
    )


def _tool_for(assignment: Assignment) -> ModuleType | None:
    tools = (import_module(f"{__package__}.{name}") for name in _TOOLS if assignment.settings.mutate_with != "edits")
    return next((tool for tool in tools if tool.fits(assignment)), None)


def _refuse_unless_usable(part: Part) -> None:
    run = part.run
    if part.blocked or part.timed_out or run.build_failure:
        refuse_unless_green(run)
    # A device test, say, never runs here. It has an attempt that gives the reason.
    is_explained = all(test.attempts for test in run.tests) and len(run.incomplete) == 1
    has_omissions = any(test.outcome == "not-run" for test in run.tests)
    refuse_unless_green(Run(tests=run.tests) if is_explained and has_omissions else run)


def _run(assignment: Assignment) -> bool:
    """Whether a tool did it."""
    if tool := _tool_for(assignment):
        assignment.copy = assignment.copy.lab.copy()
        tool.run(assignment)
        return True
    if assignment.settings.mutate_with == "tool":
        label = assignment.component.label
        raise Refusal(say("No mutation tool is known for {name}. Remove the setting `mutate-with`.", name=label))
    edits.run(assignment)
    return False
