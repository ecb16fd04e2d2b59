"""The report: what `audit.json` holds and the page shows."""

from typing import Literal

from pydantic import Field

from pytest_assertiva.evidence.base import Record
from pytest_assertiva.evidence.mutants import Mutation
from pytest_assertiva.evidence.readiness import Refactor
from pytest_assertiva.evidence.requirements import Requirement
from pytest_assertiva.evidence.run import FileCoverage as FileCoverage
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.evidence.sections import Headline, NextStep, Section
from pytest_assertiva.evidence.subset import Subset

Level = Literal["false-green", "weak", "gap", "note"]
LEVELS: tuple[Level, ...] = ("false-green", "weak", "gap", "note")
Provenance = Literal["observed", "declared", "inferred", "unknown"]


class Finding(Record):
    rule: str
    level: Level
    provenance: Provenance = "observed"
    test: str | None = None
    path: str
    line: int
    message: str
    fix: str = ""
    reproduce: str = Field(default="", description="A command that shows it again.")
    code: str = Field(default="", description="The lines around it.")
    code_line: int = Field(default=0, description="The number of the first of those lines.")
    fingerprint: str = Field(default="", description="Stays the same when lines move.")
    waived: str | None = Field(default=None, description="The reason given in a waiver.")
    known: bool = Field(default=False, description="It is in the committed baseline.")


class Coverage(Record):
    files: list[FileCoverage] = Field(default_factory=list)
    unmeasured: list[str] = Field(default_factory=list, description="Files that ran in a way that hides their lines.")


class Gate(Record):
    on: str
    failed: bool
    reason: str


class Import(Record):
    path: str
    format: str
    counts: dict[str, int]
    lead: str | None = Field(default=None, description="Why it cannot be tied to the audited source.")
    doubts: list[str] = Field(default_factory=list, description="Why it is no pass, whatever the counts say.")
    tests: list[Test] = Field(default_factory=list)


class Revision(Record):
    commit: str
    branch: str | None = None


Status = Literal["PASS", "FAIL", "BLOCKED", "INCOMPLETE", "NOT RUN", "UNKNOWN"]


class ComponentResult(Record):
    """A folder with a test runner of its own."""

    path: str
    runner: str
    detected: str = Field(description="Why that is its runner.")
    status: Status = "NOT RUN"
    reason: str | None = Field(default=None, description="Why it is blocked, incomplete or not run.")
    command: str = ""
    environment: dict[str, str] = Field(default_factory=dict)
    counts: dict[str, int] = Field(default_factory=dict, description="Tests by outcome.")


class Report(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    version: str = Field(description="The version of Assertiva that wrote it.")
    project: str
    started: str = Field(description="An ISO 8601 time.")
    duration: float = Field(description="Seconds that the suite took.")
    command: str
    environment: dict[str, str] = Field(default_factory=dict)
    revision: Revision | None = None
    status: Status | None = Field(default=None, description="What an audit's run of the tests came to.")
    run_id: str | None = Field(default=None, description="Names an audit in an assessment.")
    code_digest: str | None = Field(default=None, description="Changes with the audited files.")
    again: str | None = Field(default=None, description="The start of a command that audits in the same way.")
    components: list[ComponentResult] = Field(default_factory=list)
    changed_files: list[str] = Field(default_factory=list, description="Files that changed during an audit.")
    assessment: dict[str, object] | None = Field(default=None, description="A reviewer's, as it was given.")
    complete: bool = True
    incomplete: list[str] = Field(default_factory=list, description="Why it is not complete.")
    headline: Headline | None = Field(default=None, description="Replaces the conclusion drawn from the tests.")
    next_step: NextStep | None = Field(default=None, description="Replaces the next step drawn from the tests.")
    sections: list[Section] = Field(default_factory=list)
    tests: list[Test] = Field(default_factory=list)
    findings: list[Finding] = Field(default_factory=list)
    requirements: list[Requirement] = Field(default_factory=list)
    imports: list[Import] = Field(default_factory=list)
    coverage: Coverage | None = None
    mutation: Mutation | None = None
    selection: Subset | None = None
    refactor: Refactor | None = None
    gates: list[Gate] = Field(default_factory=list)
    sources: dict[str, str] = Field(default_factory=dict, description="The text of covered and mutated files.")
