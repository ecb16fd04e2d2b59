"""Tells, for each failure of a run, whether it is new and where it probably comes from."""

from collections.abc import Sequence
from pathlib import Path

from pytest_assertiva.evidence.failures import failure_of
from pytest_assertiva.evidence.history import History
from pytest_assertiva.evidence.report import Report
from pytest_assertiva.evidence.run import RED, FailureNote, Run, Test
from pytest_assertiva.evidence.sections import Block, Command, Section, Table
from pytest_assertiva.probe.project import Project
from pytest_assertiva.selection.stability import Past
from pytest_assertiva.wording import say

_CAUSES_SHOWN = 5
_VERSIONS_IN_A_RUN = 6


def words_for(value: str) -> str:
    return {
        "new": say("new"),
        "recurring": say("recurring"),
        "regression": say("regression"),
        "product": say("product"),
        "test": say("test"),
        "environment": say("environment"),
    }[value]


def note_failures(past: Past, runs: Sequence[Run]) -> dict[str, list[Test]]:
    """Sets each failed test's `failure`, and returns those tests by fingerprint."""
    project, causes = Project(past.root), dict[str, list[Test]]()
    for run, test in ((one, test) for one in runs for test in one.tests):
        if (test.flaky or test.outcome in RED) and (failure := failure_of(test, project)):
            name = run.id_prefix + test.id
            test.failure = FailureNote(
                fingerprint=failure.fingerprint,
                summary=failure.summary,
                stage=failure.stage,
                novelty=past.novelty(name, failure, run.started),
                origin=past.origin(name, failure, run.environment),
                stability=past.stability(name).verdict,
            )
            causes.setdefault(failure.fingerprint, []).append(test)
    return causes


def add_failures(root: Path, history: History, runs: Sequence[Run], report: Report) -> None:
    causes = note_failures(Past(root, history, _VERSIONS_IN_A_RUN), runs)
    table = Table(columns=[say("Tests"), say("History"), say("Origin (inferred)"), say("Failure")], rows=[])
    for tests in sorted(causes.values(), key=len, reverse=True)[:_CAUSES_SHOWN]:
        note = tests[0].failure
        assert note
        past = say("flaky") if note.stability == "flaky" else words_for(note.novelty)
        table.rows.append([str(len(tests)), past, words_for(note.origin), f"`{note.summary}`"])
    if causes:
        summary = say("Distinct failures: {count}. This finds their causes:", count=len(causes))
        blocks: list[Block] = [Command(text="assertiva diagnose"), table]
        report.sections.append(Section(title=say("Failures"), summary=summary, blocks=blocks))
