"""What is known of one built artifact. One that was not built, or not tested, is never a pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pytest_assertiva.delivery.model import Place
from pytest_assertiva.delivery.verdicts import gap
from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.evidence.sections import Block, Code, Section, Table, Tone
from pytest_assertiva.wording import say

_OUTPUT_SHOWN = 6000


@dataclass
class Artifact:
    title: str
    place: Place
    summary: str = ""
    tone: Tone = "unknown"
    findings: list[Finding] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)

    def conclude(self, summary: str, tone: Tone) -> None:
        self.summary, self.tone = summary, tone

    def accuse(self, rule: str, place: Place, message: str, fix: str) -> None:
        finding = gap(rule, place, message, fix, "observed")
        self.findings.append(finding.model_copy(update={"reproduce": "assertiva audit --execute"}))
        self.conclude(self.findings[0].message, "bad")

    def list_files(self, title: str, names: Sequence[str]) -> None:
        if names:
            self.blocks.append(Table(columns=[title], rows=[[f"`{name}`"] for name in names]))

    def show(self, output: str) -> None:
        self.blocks.append(Code(text=output[-_OUTPUT_SHOWN:]))

    @property
    def section(self) -> Section:
        section = Section(title=self.title, summary=self.summary, tone=self.tone, blocks=self.blocks, folded=True)
        return section.model_copy(update={"page_only": bool(self.findings), "background": True})


def failed_build(artifact: Artifact, output: str) -> None:
    artifact.show(output)
    fix = say("Read the build's output in the report, and correct what it names.")
    artifact.accuse("artifact-build-fails", artifact.place, say("The package cannot be built."), fix)
