"""What `diagnose.json` adds to a report."""

from typing import Literal

from pydantic import Field

from pytest_assertiva.evidence.base import Record
from pytest_assertiva.evidence.report import Report

Kind = Literal["fails-alone", "flaky", "order-dependent", "not-reproduced", "passes", "not-tried"]


class Suspect(Record):
    path: str
    line: int
    code: str = ""
    failing: int = Field(description="How many of the group's tests run or use it.")
    passing: int = Field(description="How many passing tests do.")
    changed: bool = False


class Experiment(Record):
    """What running one test of a group again showed."""

    kind: Kind = "not-tried"
    runs_alone: int = 0
    failures_alone: int = 0
    depends_on: Literal["hash-seed", "random-seed", "both-seeds"] | None = None
    seed: int | None = Field(default=None, description="A seed with which it fails.")
    polluters: list[str] = Field(default_factory=list, description="Tests, or imported files, after which it fails.")
    enablers: list[str] = Field(default_factory=list, description="Tests, or imported files, without which it fails.")
    confirmations: int = Field(default=0, description="Runs with those alone before it, all with the same result.")
    shared: list[str] = Field(default_factory=list, description="What they write and it reads. Inferred.")
    runs: int = 0


class Group(Record):
    """Failures with one cause."""

    fingerprint: str
    summary: str
    tests: list[str]
    test: str = Field(description="The smallest and fastest of them.")
    path: str
    line: int
    stage: Literal["collection", "fixture", "step", "assertion"]
    fixture: str | None = None
    novelty: Literal["new", "recurring", "regression"]
    origin: Literal["product", "test", "environment"] = Field(description="Inferred.")
    reproduce: str = ""
    first_failure: str = Field(description="As first seen, whatever later runs did.")
    suspects: list[Suspect] = Field(default_factory=list, description="Inferred. The likeliest is first.")
    smaller_tests: dict[str, str] = Field(default_factory=dict, description="Of the suspect code, with their outcomes.")
    experiment: Experiment = Field(default_factory=Experiment)
    history: list[str] = Field(default_factory=list)


class Diagnosis(Report):
    groups: list[Group] = Field(default_factory=list)
    seed: int = 0
    runs: int = Field(default=0, description="How often the runner was started, the first run of the suite included.")
