"""The evidence for a requirement that tests are marked with."""

from typing import Literal

from pydantic import Field

from pytest_assertiva.evidence.base import Record
from pytest_assertiva.evidence.run import Outcome

Standing = Literal["failing", "false-green", "not-run", "passing", "catching"]


class Quote(Record):
    path: str
    line: int
    text: str


class LastRun(Record):
    started: str = Field(description="An ISO 8601 time.")
    outcome: Outcome
    commit: str | None = None
    earlier: bool = Field(default=False, description="It is from the history, and the code may have changed since.")


class Witness(Record):
    """One test of a requirement, with all its sets of parameters."""

    test: str
    standing: Standing
    code: Quote | None = None
    assertions: list[Quote] = Field(default_factory=list, description="Those that ran, or without a run, all.")
    reaches: list[Quote] = Field(default_factory=list, description="The product's functions that it ran, by name.")
    caught: list[Quote] = Field(default_factory=list, description="Mutants and breaks that it was first to catch.")
    missed: list[Quote] = Field(default_factory=list, description="Mutants that it ran and that survived.")
    findings: list[str] = Field(default_factory=list, description="The rules of its findings that are not waived.")
    last_run: LastRun | None = None


class Requirement(Record):
    id: str
    standing: Standing = Field(description="`catching` if a test caught a deliberate bug and no other is in doubt.")
    tests: list[Witness]
