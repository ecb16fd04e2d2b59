"""What one call of `improve` leaves for the next, and what its report adds."""

from typing import Literal

from pydantic import Field

from pytest_assertiva.evidence.base import Record
from pytest_assertiva.evidence.report import Report

Status = Literal["PASS", "FAIL", "BLOCKED", "UNKNOWN", "NOT RUN"]
Stage = Literal["baseline", "candidate", "applied"]
GRAVEST_FIRST: tuple[Status, ...] = ("FAIL", "BLOCKED", "UNKNOWN", "PASS", "NOT RUN")


class Control(Record):
    """A fault that the user wrote down, and that the tests should notice."""

    id: str
    path: str
    find: str
    replace: str
    claim: str = ""


class Wishes(Record):
    """What the user asked for. It holds for later calls too."""

    targets: list[str] = Field(default_factory=lambda: ["."])
    controls: list[Control] = Field(default_factory=list)
    checks: list[str] = Field(default_factory=list)
    imports: dict[str, dict[str, str]] = Field(default_factory=dict, description="By state, then by kind: a path.")
    setup: dict[str, object] = Field(default_factory=dict)


class Edit(Record):
    id: str = Field(description="The file's path.")
    kind: Literal["add", "modify", "retire"]
    is_test: bool
    digest: str | None = Field(description="Of the new content.")


class Check(Record):
    name: str
    status: Status
    detail: str = ""


class Pillar(Record):
    name: Literal["execution", "behaviour", "fault-sensitivity", "delivery", "stability-and-cost"]
    status: Status
    checks: list[Check]


def gravest(statuses: list[Status]) -> Status:
    return min(statuses, key=GRAVEST_FIRST.index, default="NOT RUN")


class Count(Record):
    """Checks in tests that pass."""

    written: int = 0
    run: int = Field(default=0, description="Once for each set of parameters.")


class Measure(Record):
    """One state of the project."""

    report: Report
    blocked: str | None = None
    checks: Count = Field(default_factory=Count)
    error_checks: Count = Field(default_factory=Count)
    controls: dict[str, Literal["caught", "missed", "invalid"]] = Field(default_factory=dict)


class Protection(Record):
    """Each entry is a mutant's id or a negative control's."""

    gained: list[str] = Field(default_factory=list)
    lost: list[str] = Field(default_factory=list)
    missing: list[str] = Field(default_factory=list)
    unknown: list[str] = Field(default_factory=list)


class Qualification(Record):
    project: str = Field(description="A digest of the project as it was.")
    edits: list[Edit]
    measure: Measure
    pillars: list[Pillar]
    protection: Protection

    @property
    def status(self) -> Status:
        return gravest([pillar.status for pillar in self.pillars])


class Drafted(Record):
    """What the search made of one survivor."""

    mutant: str
    result: Literal["killed", "possibly-equivalent", "outside-effects", "not-searched", "not-verified"]
    test: str | None = None
    call: str = ""


class State(Record):
    format: Literal[1] = 1
    wishes: Wishes = Field(default_factory=Wishes)
    files: dict[str, str] = Field(default_factory=dict, description="Digests of what the workspace was made from.")
    baseline_key: str = ""
    baseline: Measure | None = None
    qualification: Qualification | None = None
    drafts: list[Drafted] = Field(default_factory=list)


class ImproveReport(Report):
    stage: Stage = "baseline"
    workspace: str | None = None
    qualification: Status | None = None
    changes: list[Edit] = Field(default_factory=list, description="In the workspace, and not in the project.")
    applied: list[Edit] = Field(default_factory=list)
    pillars: list[Pillar] = Field(default_factory=list)
    protection: Protection | None = None
    drafts: list[Drafted] = Field(default_factory=list)
    figures: dict[str, dict[str, int]] = Field(default_factory=dict, description="For each state that was measured.")
