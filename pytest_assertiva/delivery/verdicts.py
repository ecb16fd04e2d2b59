"""What the rules share: a finding, or a question that something unknown leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass

from pytest_assertiva.delivery.model import Place
from pytest_assertiva.evidence.report import Finding, Provenance


@dataclass(frozen=True, slots=True)
class Open:
    question: str
    depends_on: tuple[Place, ...]


Verdict = Finding | Open


def gap(rule: str, place: Place, message: str, fix: str, provenance: Provenance = "declared") -> Finding:
    where = {"path": place.path, "line": place.line, "reproduce": "assertiva audit"}
    return Finding.model_validate(
        {"rule": rule, "level": "gap", "provenance": provenance, "message": message, "fix": fix, **where}
    )


def unless_unknown(finding: Finding, blind_spots: Sequence[Place], question: str) -> Verdict:
    return Open(question, tuple(blind_spots)) if blind_spots else finding
