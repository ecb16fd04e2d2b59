"""One report from those of shards, and from the events of bridges."""

import itertools
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from pytest_assertiva.checks.gates import judge
from pytest_assertiva.checks.static import survey
from pytest_assertiva.conclusion import assess
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.base import Record
from pytest_assertiva.evidence.events import build_run, read_events
from pytest_assertiva.evidence.mutants import Mutation, combine
from pytest_assertiva.evidence.report import LEVELS, Coverage, FileCoverage, Finding, Report
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.evidence.sections import Section
from pytest_assertiva.settings import load_settings
from pytest_assertiva.wording import say

_WORST_FIRST = ("error", "failed", "xpassed", "passed", "xfailed", "skipped", "not-run")


def merge(folders: Sequence[Path], root: Path, fail_on: Sequence[str]) -> Report:
    reports = [report for folder in dict.fromkeys(folders) for report in _reports_in(folder, root)]
    whole = reports[0] if len(reports) == 1 else _combined(reports, root)
    if whole.mutation:
        whole.incomplete += _missing_shards([report.mutation for report in reports if report.mutation])
        whole.mutation.shard = None
    whole.complete = not whole.incomplete
    whole.gates = judge(whole, fail_on)
    return whole


def _reports_in(folder: Path, root: Path) -> list[Report]:
    events = sorted(folder.glob("*events.jsonl"))
    if (folder / "audit.json").is_file():
        try:
            report = Report.model_validate_json((folder / "audit.json").read_text(encoding="utf-8-sig"))
        except ValidationError, UnicodeError:
            raise Refusal(f"{folder / 'audit.json'} is not a finished report. Run that job again.") from None
        session = next(read_events(events[0]), {}) if events else {}
        return [_under(root, Path(str(session.get("root", root))), report)]
    if not events:
        raise Refusal(f"{folder} holds no audit.json and no events.jsonl. Name the report folder of each run.")
    return [_assessed(file, root) for file in events]


def _assessed(events: Path, root: Path) -> Report:
    run = build_run(read_events(events))
    own = Path(run.root) if run.root and os.path.isdir(run.root) else root
    paths = sorted({test.path for test in run.tests if os.path.isfile(own / test.path)})
    return _under(root, own, assess(survey(own, paths, load_settings(own), run).suite))


def _under(root: Path, own: Path, report: Report) -> Report:
    """The report of a component, with paths from the root of the repository."""
    if own == root or not own.is_relative_to(root):
        return report
    prefix = f"{own.relative_to(root).as_posix()}/"

    def move(record: Record | None, *names: str) -> None:
        for name in names:
            if value := getattr(record, name, None):
                setattr(record, name, [prefix + one for one in value] if isinstance(value, list) else prefix + value)

    for test in report.tests:
        move(test, "id", "path")
        move(test.proof, "path")
        for attempt in test.attempts:
            attempt.reach = {prefix + path: lines for path, lines in attempt.reach.items()}
            for assertion in attempt.assertions:
                move(assertion, "path")
    for record in (*report.findings, *(report.coverage.files if report.coverage else ())):
        move(record, "path", "test")
    for mutant in report.mutation.mutants if report.mutation else ():
        move(mutant, "path", "killed_by", "tests")
    report.sources = {prefix + path: text for path, text in report.sources.items()}
    return report


def _combined(reports: Sequence[Report], root: Path) -> Report:
    _refuse_other_code(reports)
    whole = reports[0].model_copy()
    names = {report.project for report in reports}
    whole.project = names.pop() if len(names) == 1 else root.name
    whole.command = "; ".join(dict.fromkeys(report.command for report in reports))
    whole.started, whole.duration = min(r.started for r in reports), sum(r.duration for r in reports)
    whole.headline = whole.next_step = None
    whole.incomplete = list(dict.fromkeys(reason for report in reports for reason in report.incomplete))
    whole.environment = {name: value for report in reversed(reports) for name, value in report.environment.items()}
    whole.sources = {path: text for report in reports for path, text in report.sources.items()}
    whole.imports = _distinct([report.imports for report in reports])
    whole.sections = _distinct([report.sections for report in reports])
    whole.requirements = _distinct([report.requirements for report in reports])
    whole.tests = _tests(reports)
    whole.findings = _findings(reports)
    if coverages := [report.coverage for report in reports if report.coverage]:
        whole.coverage = _coverage(coverages, whole.sections)
    if mutations := [report.mutation for report in reports if report.mutation]:
        whole.mutation = combine(mutations)
    return whole


def _distinct[Item: Record](lists: Sequence[list[Item]]) -> list[Item]:
    return list({item.model_dump_json(): item for item in itertools.chain(*lists)}.values())


def _refuse_other_code(reports: Sequence[Report]) -> None:
    advice = "Merge only runs of the same code."
    if len(commits := {report.revision.commit[:10] for report in reports if report.revision}) > 1:
        raise Refusal(f"These reports are of different commits: {', '.join(sorted(commits))}. {advice}")
    texts: dict[str, list[str]] = {}
    for path, text in (source for report in reports for source in report.sources.items()):
        if texts.setdefault(path, text.splitlines()) != text.splitlines():
            raise Refusal(f"{path} differs between these reports. {advice}")


def _tests(reports: Sequence[Report]) -> list[Test]:
    """A failure in one run is not undone by a pass in another."""
    tests: dict[str, Test] = {}
    for test in (test for report in reports for test in report.tests):
        earlier = tests.get(test.id, test)
        kept = tests[test.id] = min(earlier, test, key=lambda rival: _WORST_FIRST.index(rival.outcome))
        kept.proof, kept.flaky = earlier.proof or test.proof, kept.outcome == "passed" and (earlier.flaky or test.flaky)
    return list(tests.values())


def _findings(reports: Sequence[Report]) -> list[Finding]:
    """Code that one share of the tests leaves unprotected may be protected by another."""

    def key(finding: Finding) -> tuple[object, ...]:
        return LEVELS.index(finding.level), finding.path, finding.line, finding.rule, finding.test or finding.message

    measured = Counter(file.path for report in reports if report.coverage for file in report.coverage.files)
    agreeing = Counter(key(finding) for report in reports for finding in report.findings)
    kept = {
        key(finding): finding
        for report in reports
        for finding in report.findings
        if finding.test or agreeing[key(finding)] >= measured[finding.path]
    }
    return [finding for _, finding in sorted(kept.items())]


def _coverage(coverages: Sequence[Coverage], sections: list[Section]) -> Coverage:
    files: dict[str, FileCoverage] = {}
    is_exact = True
    for file in (file for coverage in coverages for file in coverage.files):
        other = files.setdefault(file.path, file)
        if other != file:
            is_exact = is_exact and not (file.branches_missed and other.branches_missed)
            executed = {*file.executed, *other.executed}
            open_in_both = {*file.partial, *file.missing} & {*other.partial, *other.missing}
            files[file.path] = FileCoverage(
                path=file.path,
                executed=sorted(executed),
                missing=sorted({*file.missing, *other.missing} - executed),
                branches=max(file.branches, other.branches),
                branches_missed=min(file.branches_missed, other.branches_missed),
                partial=sorted(open_in_both & executed),
                tests_by_line=dict(Counter(file.tests_by_line) | Counter(other.tests_by_line)),
            )
    if not is_exact:
        summary = say("The runs reached different code. Lines add up; for branches, each file's best run is shown.")
        sections.append(Section(title=say("Merged coverage"), summary=summary))
    unmeasured = sorted({path for coverage in coverages for path in coverage.unmeasured})
    return Coverage(files=[files[path] for path in sorted(files)], unmeasured=unmeasured)


def _missing_shards(mutations: Sequence[Mutation]) -> list[str]:
    present = {(tuple(mutation.targets), *mutation.shard) for mutation in mutations if mutation.shard}
    missing = {(n, count) for aim, _, count in present for n in range(1, count + 1) if (aim, n, count) not in present}
    return [say("Shard {shard} is missing.", shard=f"{number}/{count}") for number, count in sorted(missing)]
