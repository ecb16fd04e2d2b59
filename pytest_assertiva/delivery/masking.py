"""Checks whose failure cannot fail the pipeline."""

import re
from collections.abc import Iterator

from pytest_assertiva.delivery.inventory import Gate, Inventory
from pytest_assertiva.delivery.model import CHECKS, Place
from pytest_assertiva.delivery.pre_commit import CONFIG
from pytest_assertiva.delivery.verdicts import Verdict, gap
from pytest_assertiva.wording import brief, say

_GATES = (*CHECKS, "build", "package", "health")


def masked_statuses(inventory: Inventory) -> Iterator[Verdict]:
    # Where a job goes on to look at what changed, pre-commit is there to rewrite files.
    rewriting = {gate.job for gate in inventory.in_ci if gate.command.words[0] == "git"}
    gates = [gate for gate in inventory.in_ci if gate.command.kind in _GATES]
    gates = [gate for gate in gates if not (gate.job in rewriting and gate.command.site.place.path == CONFIG)]
    binding = [gate for gate in gates if gate.command.status != "advisory"]
    in_job = {(gate.job, key) for gate in binding for key in _identities(gate)}
    on_changes = {(gate.command.words, gate.command.site.folder) for gate in binding if gate.job.triggers}
    has_tests = inventory.blind_spots or any(gate.command.kind == "tests" for gate in binding)
    by_mask: dict[Place, list[Gate]] = {}
    for gate in gates:
        leak = gate.command.leak
        if leak is None or leak.status != "advisory" or _explains_a_failure(gate.step.condition):
            continue
        # A job that is started by hand hides nothing, unless the only tests are there.
        is_mask = leak.is_mask or (gate.command.kind == "tests" and not has_tests)
        # A whole job that may fail, beside one that runs the same command and may not, is an experiment.
        is_experiment = leak.of_job and (gate.command.words, gate.command.site.folder) in on_changes
        if is_mask and not is_experiment and not any((gate.job, key) in in_job for key in _identities(gate)):
            by_mask.setdefault(leak.place, []).append(gate)
    for place, masked in by_mask.items():
        gate = min(masked, key=lambda gate: (gate.command.guessed, _GATES.index(gate.command.kind)))
        command = gate.command
        if command.kind in CHECKS or place == command.site.place:
            message = say(
                "If `{command}` fails in job `{job}`, CI stays green.", command=brief(command.text), job=gate.job.name
            )
            fix = say("Let its status fail the job, or waive this with the reason why it only advises.")
            reason = command.leak.reason if command.leak else ""
            yield gap("masked-status", place, f"{message} {reason}", fix, "inferred" if command.guessed else "declared")


def _explains_a_failure(condition: str) -> bool:
    return bool(re.search(r"(?<![!\w])(failure|failed)\(\)", condition)) and "||" not in condition


def _identities(gate: Gate) -> list[object]:
    """A check is not masked where its job also has it bind: in another combination, a retry or a stricter run."""
    command = gate.command
    keys: list[object] = [(command.words, command.site.folder), (command.site.place, command.tool, gate.step.number)]
    is_rerun = not {"--lf", "--last-failed", "--onlyFailures"}.isdisjoint(command.arguments)
    is_part_of_a_suite = command.kind == "tests" and command.status != "advisory" and not is_rerun
    return keys if is_part_of_a_suite else [*keys, (command.tool, command.kind)]
