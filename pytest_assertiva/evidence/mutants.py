"""Mutants and their verdicts."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from pytest_assertiva.evidence.base import Record

Status = Literal["killed", "timeout", "survived", "no-coverage", "inconclusive", "not-run"]
DETECTED: tuple[Status, ...] = ("killed", "timeout")
MISSED: tuple[Status, ...] = ("survived", "no-coverage")


class Mutant(Record):
    """A text edit. Lines and columns count from 1, columns in characters; the end is exclusive."""

    id: str
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    operator: str
    original: str
    replacement: str
    function: str | None = None
    status: Status = "not-run"
    killed_by: str | None = Field(default=None, description="A test id, or the file that could not be collected.")
    reason: str | None = Field(default=None, description="Why it timed out, is inconclusive or was not run.")
    reached_by: int = Field(default=0, description="How many tests run the mutated code.")
    tests: list[str] = Field(default_factory=list, description="For a survivor, the first 20 of those tests.")
    missing: str | None = Field(default=None, description="For a missed mutant, the kind of test that is lacking.")
    cached: bool = False


class Mutation(Record):
    targets: list[str]
    mutants: list[Mutant] = Field(default_factory=list)
    unviable: list[Mutant] = Field(default_factory=list, description="Edits that did not compile, and do not count.")
    duration: float = 0.0
    workers: int = 1
    shard: tuple[int, int] | None = Field(default=None, description="This run's share: number and count.")
    refusal: str | None = Field(default=None, description="Why nothing was run.")
    notes: list[str] = Field(default_factory=list, description="What limited or slowed the run.")
    imported: bool = Field(default=False, description="Another tool ran these mutants.")

    def counts(self) -> Counter[Status]:
        return Counter(mutant.status for mutant in self.mutants)


def combine(shares: Sequence[Mutation]) -> Mutation:
    """Where several runs had one mutant, a kill by any of them stands, and then any doubt."""

    def strength(mutant: Mutant) -> int:
        return ("killed", "timeout", "inconclusive", "not-run", "survived", "no-coverage").index(mutant.status)

    mutants: dict[str, Mutant] = {}
    for mutant in (mutant for share in shares for mutant in share.mutants):
        mutants[mutant.id] = min(mutants.get(mutant.id, mutant), mutant, key=strength)
    return Mutation(
        targets=list(dict.fromkeys(target for share in shares for target in share.targets)),
        mutants=sorted(mutants.values(), key=lambda mutant: (mutant.path, mutant.line, mutant.column)),
        unviable=list({mutant.id: mutant for share in shares for mutant in share.unviable}.values()),
        duration=sum(share.duration for share in shares),
        workers=max(share.workers for share in shares),
        shard=shares[-1].shard,
        refusal=next((share.refusal for share in shares if share.refusal), None),
        notes=list(dict.fromkeys(note for share in shares for note in share.notes)),
        imported=all(share.imported for share in shares),
    )
