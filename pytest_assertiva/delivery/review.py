"""The static review of a project's delivery. It reads files, and runs none of the project's code."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pytest_assertiva.delivery.inventory import Inventory, ci_files, take_inventory
from pytest_assertiva.delivery.model import Unreadable
from pytest_assertiva.delivery.repository import Repository
from pytest_assertiva.delivery.verdicts import Open, Verdict
from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.evidence.sections import Section
from pytest_assertiva.source.parsers import MissingParser
from pytest_assertiva.source.waiver_comments import read_waiver
from pytest_assertiva.wording import say


@dataclass
class Review:
    findings: list[Finding] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    open: list[Open] = field(default_factory=list)
    unselected: list[Test] = field(default_factory=list)
    inventory: Inventory | None = None
    """None if there is no CI file, or if the shell parser is not installed."""
    is_whole: bool = True
    """False if a file could not be parsed."""


def review_delivery(root: Path, files: Sequence[str], tests: Sequence[Test]) -> Review:
    """`files` are the project's, and `tests` all that it has, whether they ran or not."""
    repository = Repository(root, files)
    title = say("Gates and where they run")
    if not any(ci_files(repository)) and not any(
        re.match(r"\.(pre-commit-config|husky/|githooks/)", path) for path in files
    ):
        return Review(sections=[Section(title=title, summary=say("No CI file was found here."))])
    try:
        return _reviewed(take_inventory(repository), tests)
    except MissingParser as missing:
        return Review(sections=[Section(title=title, summary=str(missing), tone="unknown")], is_whole=False)


def _reviewed(inventory: Inventory, tests: Sequence[Test]) -> Review:
    from pytest_assertiva.delivery import masking, parity, shipping, skipped_paths, tables, unselected

    review = Review(inventory=inventory)
    rules: list[Callable[[], Iterator[Verdict]]] = [
        lambda: unselected.unselected_tests(inventory, tests, review.unselected),
        lambda: masking.masked_statuses(inventory),
        lambda: parity.local_only_checks(inventory),
        lambda: parity.untested_runtimes(inventory),
        lambda: parity.untested_browsers(inventory),
        lambda: skipped_paths.skipping_filters(inventory, tests),
        lambda: shipping.unsafe_releases(inventory, bool(tests)),
    ]
    for rule in rules if inventory.has_ci else ():
        try:
            for verdict in rule():
                if isinstance(verdict, Open):
                    review.open.append(verdict)
                else:
                    review.findings.append(
                        verdict.model_copy(update={"waived": _waiver(inventory.repository, verdict)})
                    )
        except Unreadable as error:
            inventory.problems[error.place] = str(error)
    review.is_whole = not inventory.problems
    gaps = sum(finding.waived is None for finding in review.findings)
    review.sections = tables.sections_of(inventory, gaps, review.open, review.unselected)
    return review


def _waiver(repository: Repository, finding: Finding) -> str | None:
    """From a comment on the finding's line, or just above it."""
    for line in repository.text(finding.path).split("\n")[max(finding.line - 2, 0) : finding.line]:
        comment = read_waiver(line, finding.line)
        if comment and comment.reason and (not comment.rules or finding.rule in map(str.lower, comment.rules)):
            return comment.reason
    return None
