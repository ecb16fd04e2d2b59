"""`--assessment`: attaches a reviewer's word to the last audit. The format is in docs/assessment.md."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from pytest_assertiva.checks.review import settle
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.base import Record
from pytest_assertiva.evidence.report import LEVELS, Finding, Level, Report
from pytest_assertiva.evidence.run import Run
from pytest_assertiva.evidence.sections import Block, Cell, Paragraph, Section, Table, Tone
from pytest_assertiva.home import write_atomically
from pytest_assertiva.settings import Settings, suggest
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.fingerprints import Fingerprints

SIZE_LIMIT = 10_000_000
_UNASSESSED = "audit.unassessed.json"

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_AS_A_WORD = BeforeValidator(lambda text: re.sub(r"[\s_]+", "-", text.strip().lower()) if type(text) is str else text)


class _Written(Record):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _with_known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        data = {key.strip().lower().replace("-", "_"): value for key, value in data.items() if value is not None}
        for key in sorted(data.keys() - cls.model_fields.keys()):
            raise ValueError(f"there is no key {key!r}. {suggest(key, cls.model_fields)}")
        return data


class Disposition(_Written):
    finding: Annotated[Text, _AS_A_WORD]
    disposition: Annotated[Literal["confirmed", "partial", "accepted", "false-positive", "unresolved"], _AS_A_WORD]
    rationale: Text
    evidence: list[Text] = Field(default_factory=list)


class OwnFinding(_Written):
    message: Text
    path: Text
    line: int = Field(default=1, ge=1)
    level: Annotated[Level, _AS_A_WORD] = "note"
    test: Text | None = None
    fix: str = ""
    evidence: list[Text] = Field(default_factory=list)


class Assessment(_Written):
    version: int = Field(default=1, ge=1, le=1)
    run_id: Annotated[Text, _AS_A_WORD]
    reviewer: str = ""
    summary: str = ""
    dispositions: list[Disposition] = Field(default_factory=list)
    findings: list[OwnFinding] = Field(default_factory=list)
    unknowns: list[Text] = Field(default_factory=list)


def assessed_report(file: Path, root: Path, folder: Path, settings: Settings) -> Report:
    assessment = _read(file)
    report = _last_report(folder)
    if report.run_id != assessment.run_id:
        raise Refusal(
            f"{file} assesses run {assessment.run_id}, and the last audit in {folder} is run {report.run_id}. "
            "Review that one, or name the folder of the other with --report-dir."
        )
    prints, own = Fingerprints(root), [file.resolve().relative_to(root).as_posix()] if _is_in(root, file) else []
    if report.code_digest not in (prints.digest(), prints.digest(leave_out=own)):
        raise Refusal(f"The project's files have changed since run {report.run_id}. Audit and review it again.")
    plain = report.model_dump_json(by_alias=True).encode()
    _attach(assessment, report, root, settings, file)
    write_atomically(folder / _UNASSESSED, plain)
    return report


def _is_in(root: Path, file: Path) -> bool:
    return file.resolve().is_relative_to(root)


def _read(file: Path) -> Assessment:
    try:
        if file.stat().st_size > SIZE_LIMIT:
            raise Refusal(f"{file} is over {SIZE_LIMIT // 10**6} MB, too large for an assessment. Check the name.")
        return Assessment.model_validate(json.loads(file.read_bytes()))
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        raise Refusal(f"{file}: {place or 'at the top'}: {cause}. The format is in docs/assessment.md.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise Refusal(f"{file} cannot be read as JSON: {error}. Correct it and run again.") from None


def _last_report(folder: Path) -> Report:
    """Without any earlier assessment, which a new one replaces."""
    try:
        report = Report.model_validate_json((folder / "audit.json").read_bytes())
        plain = Report.model_validate_json((folder / _UNASSESSED).read_bytes()) if report.assessment else report
    except OSError, ValueError:
        raise Refusal(f"There is no audit in {folder} to assess. Run one, or name its --report-dir.") from None
    return plain


def _attach(assessment: Assessment, report: Report, root: Path, settings: Settings, file: Path) -> None:
    known = {finding.fingerprint: finding for finding in report.findings}
    rows: dict[str, list[str | Cell]] = {}
    for given in assessment.dispositions:
        if given.finding not in known:
            raise Refusal(f"{file}: run {report.run_id} has no finding whose fingerprint is {given.finding!r}.")
        if given.finding in rows:
            raise Refusal(f"{file}: finding {given.finding} has two dispositions. Keep one.")
        finding = known[given.finding]
        words, tone = _verdicts()[given.disposition]
        if given.disposition in ("accepted", "false-positive"):
            finding.waived = f"{words}: {given.rationale}"
        place = f"`{finding.path}:{finding.line}` {finding.rule}"
        rows[given.finding] = [place, Cell(text=words, tone=tone), given.rationale, "; ".join(given.evidence)]
    added = [_finding(own, root, file) for own in assessment.findings]
    suite = Suite(root, Run(root=str(root)), settings)
    report.findings += [settle(suite, [finding])[0] for finding in added]
    report.findings.sort(key=lambda finding: LEVELS.index(finding.level))
    report.sections += _sections(assessment, list(rows.values()), len(known))
    report.assessment = assessment.model_dump()


def _verdicts() -> dict[str, tuple[str, Tone]]:
    return {
        "confirmed": (say("Confirmed"), "bad"),
        "partial": (say("Partly right"), "warn"),
        "accepted": (say("Accepted as it is"), "neutral"),
        "false-positive": (say("False alarm"), "neutral"),
        "unresolved": (say("Unresolved"), "unknown"),
    }


def _finding(own: OwnFinding, root: Path, file: Path) -> Finding:
    place = (root / own.path.replace("\\", "/")).resolve()
    if not place.is_relative_to(root) or not place.exists():
        raise Refusal(f"{file}: {own.path!r} is not in the project. Give a path from its top folder.")
    path = place.relative_to(root).as_posix()
    message = " ".join([own.message, *(f"({evidence})" for evidence in own.evidence)])
    details = own.model_dump(include={"line", "level", "test", "fix"})
    return Finding(rule="reviewer", provenance="declared", path=path, message=message, **details)


def _sections(assessment: Assessment, rows: list[list[str | Cell]], total: int) -> list[Section]:
    blocks: list[Block] = [Paragraph(text=assessment.summary)] if assessment.summary else []
    columns = [say("Finding"), say("Disposition"), say("Why"), say("Evidence")]
    blocks += [Table(columns=columns, rows=rows)] if rows else []
    summary = say(
        "Findings reviewed: {count} of {total}. This is declared, not observed.", count=len(rows), total=total
    )
    title = say("Assessment by {reviewer}", reviewer=assessment.reviewer) if assessment.reviewer else say("Assessment")
    unknowns = (Section(title=say("Unknown to the reviewer"), summary=u, tone="unknown") for u in assessment.unknowns)
    return [Section(title=title, summary=summary, blocks=blocks), *unknowns]
