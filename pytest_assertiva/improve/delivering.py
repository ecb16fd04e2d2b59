"""The delivery pillar: does the candidate hold up where the project is checked and shipped?"""

from collections.abc import Iterator

from pytest_assertiva.audit import delivery
from pytest_assertiva.audit.state import Audit
from pytest_assertiva.delivery.review import review_delivery
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.evidence.sections import Section
from pytest_assertiva.improve.records import Check, Status
from pytest_assertiva.wording import say

_BY_TONE: dict[str, Status] = {"good": "PASS", "bad": "FAIL"}


def delivery_checks(audit: Audit, touched: list[Test]) -> Iterator[Check]:
    report = audit.report = audit.report.model_copy(update={"sections": [], "incomplete": []})
    if audit.options.run_check:
        delivery.authorize_checks(audit)
        delivery.run_checks(audit)
        yield from (_of(section, "BLOCKED" if report.incomplete else "UNKNOWN") for section in report.sections)
    else:
        yield Check(name=say("CI steps"), status="NOT RUN", detail=say("None was named with --run-check."))
    report.sections = []
    if audit.settings.artifact:
        delivery.check_artifacts(audit)
    yield from (_of(section, "UNKNOWN") for section in report.sections)
    if not report.sections:
        yield Check(name=say("Built artifact"), status="NOT RUN", detail=say("No package was built."))
    yield from _selected_by_ci(audit, touched)
    yield Check(
        name=say("Preview deployment"), status="NOT RUN", detail=say("Not evidenced: nothing is ever deployed.")
    )


def _of(section: Section, otherwise: Status) -> Check:
    return Check(name=section.title, status=_BY_TONE.get(section.tone, otherwise), detail=section.summary)


def _selected_by_ci(audit: Audit, touched: list[Test]) -> Iterator[Check]:
    """Reading CI's files can show that a test is left out. It cannot make this pillar pass."""
    paths = {*audit.files, *(test.path for test in touched)}
    review = review_delivery(
        audit.lab.snapshot, sorted(p for p in paths if (audit.lab.snapshot / p).is_file()), touched
    )
    if review.unselected:
        detail = say("No CI job selects `{test}`.", test=review.unselected[0].id)
        yield Check(name=say("CI runs the changed tests"), status="UNKNOWN", detail=detail)
