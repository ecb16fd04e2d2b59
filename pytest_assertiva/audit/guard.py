"""An audit's two promises: the project is left as it was, and no secret reaches the report."""

from typing import TYPE_CHECKING

from pytest_assertiva.evidence.report import Report
from pytest_assertiva.evidence.sections import Headline, NextStep
from pytest_assertiva.report.encoding import encode_report
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.secrets import Redactor

if TYPE_CHECKING:
    from pytest_assertiva.audit.state import Audit


_MOST_NAMED = 20


def note_changes(audit: Audit, changed: list[str]) -> None:
    report = audit.report
    report.changed_files = changed
    if changed:
        names = ", ".join(changed[:_MOST_NAMED]) + (", ..." if len(changed) > _MOST_NAMED else "")
        report.incomplete.insert(0, say("Project files changed during the audit: {files}", files=names))
        report.complete = False
        report.headline = Headline(text=say("The project changed during the audit"), tone="bad")
        step = say("Check those files. If you did not edit them, a test writes to the project by its absolute path.")
        report.next_step = NextStep(text=step)


def without_secrets[AnyReport: Report](report: AnyReport, redactor: Redactor) -> AnyReport:
    """A secret can also come in by a test's id, an address or a mutant's failure."""
    if not redactor.has_telling_values or not redactor.is_in(encode_report(report).decode()):
        return report
    return report.model_validate(redactor.everywhere(report.model_dump()))
