"""CI's gates, the steps that the user replays, and the built artifacts."""

from pytest_assertiva.audit.state import Audit
from pytest_assertiva.delivery.model import Unreadable
from pytest_assertiva.delivery.repository import Repository
from pytest_assertiva.delivery.review import review_delivery
from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.evidence.sections import Section
from pytest_assertiva.progress import Stage
from pytest_assertiva.wording import say


def authorize_checks(audit: Audit) -> None:
    """All are authorized before anything runs."""
    from pytest_assertiva.delivery.inventory import take_inventory
    from pytest_assertiva.delivery.replay import authorize

    inventory = take_inventory(Repository(audit.root, audit.files))
    audit.checks = [
        authorize(inventory, wanted, audit.consent.authorize) for wanted in dict.fromkeys(audit.options.run_check)
    ]


def run_checks(audit: Audit) -> None:
    from pytest_assertiva.delivery.replay import execute

    for check in audit.checks:
        section, problem = execute(check, audit.lab)
        audit.report.sections.append(section)
        if problem:
            audit.leave_open(problem)


def review(audit: Audit) -> None:
    left_out = audit.execution.run.collection.deselected if audit.execution else []
    tests = [test for test in audit.report.tests if test.id != test.path or not test.attempts]
    names = {test.name for test in tests}
    tests += [test for name in left_out if (test := Test(id=name, path=name.partition("::")[0])).name not in names]
    # Go's tests are chosen by folder, so its files can stand for them.
    ran = {test.path for test in tests}
    tests += [Test(id=path, path=path) for path in audit.survey.unknown.get("Go", ()) if path not in ran]
    found = review_delivery(audit.root, audit.files, tests)
    audit.report.sections += [section.model_copy(update={"background": True}) for section in found.sections]
    _add(audit, found.findings)
    if not found.is_whole and {"gap", "note"} & set(audit.settings.fail_on):
        audit.leave_open(say("The gate cannot pass, because a CI file could not be read."))


def check_artifacts(audit: Audit) -> None:
    """Only after a whole run: a part of the suite says too little of a package."""
    from pytest_assertiva.delivery.artifacts import Artifact
    from pytest_assertiva.delivery.npm_package import check_package, is_published
    from pytest_assertiva.delivery.wheel import check_wheel, is_package

    repository = Repository(audit.root, audit.files)
    parts = (
        {(part.component.runner.ecosystem, part.component.path): part for part in audit.execution.parts}
        if audit.execution
        else {}
    )
    for (ecosystem, folder), part in parts.items():
        try:
            if not {"python": is_package, "javascript": is_published}.get(ecosystem, lambda *_: False)(
                repository, folder
            ):
                continue
            if part.blocked:
                continue
            if not audit.settings.artifact or audit.request.tests is not None or audit.options.replay:
                audit.report.sections.append(
                    Section(
                        title=say("Built artifact"),
                        summary=say("It was not built, so nothing is known of it."),
                        tone="unknown",
                        background=True,
                    )
                )
                return
            with Stage("Testing the built package"):
                artifact = (
                    check_wheel(audit.lab, repository, part, audit.request)
                    if ecosystem == "python"
                    else check_package(audit.lab, repository, folder)
                )
        except Unreadable as error:
            artifact = Artifact(say("Built artifact"), error.place, f"`{error.place}`: {error}")
        audit.report.sections.append(artifact.section)
        _add(audit, artifact.findings)


def _add(audit: Audit, findings: list[Finding]) -> None:
    for finding in findings:
        finding.reproduce = finding.reproduce.replace("assertiva audit", audit.report.again or "assertiva audit")
    audit.findings += findings
