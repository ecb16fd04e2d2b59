"""Other tools' reports. They never stand in for what ran here."""

from pytest_assertiva.audit.state import Audit
from pytest_assertiva.evidence.mutants import Mutation
from pytest_assertiva.evidence.report import Coverage, FileCoverage, Import
from pytest_assertiva.formats.reading import read_each_format
from pytest_assertiva.formats.showing import section_for
from pytest_assertiva.formats.ties import Tie, Ties
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.secrets import Redactor


def read_imports(audit: Audit) -> None:
    """A bad file is refused here, before anything runs."""
    redactor = Redactor.of(audit.root)
    for kind, source in dict.fromkeys(audit.options.imports):
        audit.imports += [(source, found) for found in read_each_format(source, kind)]
    for attempt in (attempt for _, found in audit.imports for test in found.tests for attempt in test.attempts):
        if attempt.failure:
            attempt.failure = redactor.text(attempt.failure)


def add_imports(audit: Audit) -> None:
    report, store = audit.report, audit.survey.suite.store
    ties, tied = Ties(audit.root, audit.files, store), {}
    for source, found in audit.imports:
        tie = ties.tie(found)
        report.imports.append(
            Import(
                path=source,
                format=found.format,
                counts=found.counts,
                lead=tie.lead,
                doubts=found.doubts,
                tests=tie.tests,
            )
        )
        report.sections.append(section_for(source, found, tie, report.tests))
        if not tie.lead:
            tied[f"{source} ({found.format})"] = tie
    _add_coverage(audit, list(tied.values()))
    mutants = [mutant for tie in tied.values() for mutant in tie.mutants]
    if mutants and report.mutation is None:
        if len({mutant.id for mutant in mutants}) < len(mutants):
            mutants = [mutant.model_copy(update={"id": f"{n}-{mutant.id}"}) for n, mutant in enumerate(mutants)]
        origin = say(
            "Imported from {reports}, and not run here.", reports=", ".join(n for n in tied if tied[n].mutants)
        )
        targets = sorted({mutant.path for mutant in mutants})
        report.mutation = Mutation(targets=targets, mutants=mutants, notes=[origin], imported=True)
        report.sources |= {path: "\n".join([*store.lines(path), ""]) for path in targets}


def _add_coverage(audit: Audit, ties: list[Tie]) -> None:
    coverage = audit.report.coverage or Coverage()
    measured = {file.path for file in coverage.files}
    files: dict[str, FileCoverage] = {}
    for file in (file for tie in ties for file in tie.coverage if file.path not in measured):
        files[file.path] = _union(files[file.path], file) if file.path in files else file
    if files:
        coverage.files += files.values()
        audit.report.coverage = coverage
        audit.report.sources |= {path: "\n".join([*audit.survey.suite.store.lines(path), ""]) for path in files}


def _union(one: FileCoverage, other: FileCoverage) -> FileCoverage:
    """Reports do not name branches alike, so those of the one that took most stand."""
    executed = {*one.executed, *other.executed}
    missing = {*one.missing, *other.missing} - executed
    best = max(one, other, key=lambda file: file.branches - file.branches_missed)
    return best.model_copy(update={"executed": sorted(executed), "missing": sorted(missing)})
