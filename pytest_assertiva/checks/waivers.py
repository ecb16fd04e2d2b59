"""Findings that the user accepts, with a reason."""

from collections.abc import Iterator, Sequence

from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.evidence.run import Waiver
from pytest_assertiva.source.facts import WaiverComment
from pytest_assertiva.wording import say


class Waivers:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._mentioning: dict[str, bool] = {}
        self._marked: dict[str, list[Waiver]] = {}
        for test in suite.run.tests:
            if test.waivers:
                self._marked.setdefault(test.name, []).extend(test.waivers)
        self._cases = {case.name: case for case in suite.cases}

    def reason_for(self, finding: Finding) -> str | None:
        for waiver in self._marked.get(finding.test or "", ()):
            if waiver.reason.strip() and _covers([waiver.rule] if waiver.rule else [], finding):
                return waiver.reason
        places = [(finding.path, finding.line)]
        if case := self._cases.get(finding.test or ""):
            places.append((case.path, case.function.name_line))
        comments = (comment for path, line in places for comment in self._comments_at(path, line))
        return next(
            (comment.reason for comment in comments if comment.reason and _covers(comment.rules, finding)), None
        )

    def _may_have_comments(self, path: str) -> bool:
        if path not in self._mentioning:
            self._mentioning[path] = "assertiva" in "".join(self._suite.store.lines(path)).lower()
        return self._mentioning[path]

    def _comments_at(self, path: str, line: int) -> Iterator[WaiverComment]:
        """Those in the function around a line, or just above it."""
        # Most files have none, and their facts are costly to read.
        facts = self._suite.store.facts(path) if self._may_have_comments(path) else None
        if facts and facts.waivers:
            function = facts.function_at(line)
            first, last = (function.line, function.end_line) if function else (line, line)
            lines = self._suite.store.lines(path)
            while first > 1 and lines[first - 2].lstrip().startswith(("#", "//")):
                first -= 1
            yield from (comment for comment in facts.waivers if first <= comment.line <= last)


def _covers(rules: Sequence[str], finding: Finding) -> bool:
    return not rules or finding.rule.lower() in (rule.strip().lower().replace("_", "-") for rule in rules)


def pytest_assertiva_findings(suite: Suite) -> Iterator[Finding]:
    marked = (test for test in suite.run.tests if any(not waiver.reason.strip() for waiver in test.waivers))
    places: list[tuple[str | None, str, int]] = [(test.name, test.path, test.line or 1) for test in marked]
    for path, facts in suite.test_files.items():
        places += [(None, path, comment.line) for comment in facts.waivers if not comment.reason]
    for test, path, line in places:
        yield Finding(
            rule="waiver-without-reason",
            level="note",
            provenance="declared",
            test=test,
            path=path,
            line=line,
            message=say("This waiver gives no reason, so it waives nothing."),
            fix=say("Say why the finding is acceptable."),
        )
