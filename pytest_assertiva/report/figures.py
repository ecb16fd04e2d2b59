"""The report's results in one English sentence each, with a tone. The terminal and Markdown share them."""

from collections import Counter

from pytest_assertiva.evidence.mutants import MISSED, Mutant, Mutation
from pytest_assertiva.evidence.report import LEVELS, Finding, Gate, Level, Report
from pytest_assertiva.evidence.requirements import Standing
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.evidence.sections import Tone
from pytest_assertiva.report.screen import Line
from pytest_assertiva.report.text import counted

TONES: dict[Tone, str] = {"bad": "bad", "warn": "warn", "unknown": "warn", "good": "good", "neutral": ""}
LEVEL_WORDS: dict[Level, tuple[str, str]] = {
    "false-green": ("false green", "bad"),
    "weak": ("weak test", "warn"),
    "gap": ("gap", "warn"),
    "note": ("note", "dim"),
}
STANDING_WORDS: dict[Standing, str] = {
    "failing": "failing",
    "false-green": "resting on a false green",
    "not-run": "not all run",
    "passing": "passing, with no bug caught",
    "catching": "passing, and caught a bug",
}


def is_whole(report: Report) -> bool:
    return report.complete and not report.incomplete


def headline(report: Report) -> Line | None:
    """No command can call an incomplete report good."""
    if report.headline is None or (report.headline.tone == "good" and not is_whole(report)):
        return None
    return report.headline.text, TONES[report.headline.tone] or "heading"


def tests(report: Report) -> Line | None:
    if not report.tests:
        return None if report.headline or report.selection else ("No test was recorded, so nothing is proven.", "warn")
    outcomes = Counter(test.outcome for test in report.tests)
    text = f"Tests: {_tally({outcome.replace('-', ' '): count for outcome, count in outcomes.most_common()})}."
    if flaky := sum(test.flaky for test in report.tests):
        text += f" {flaky:,} passed only on a retry."
    if unobserved := sum(test.outcome == "passed" and not _observed(test) for test in report.tests):
        text += f" Checks were not recorded in {counted(unobserved, 'passing test')}."
    if not outcomes["passed"]:
        text += " No test passed, so nothing is proven."
    doubtful = flaky or unobserved or outcomes["not-run"] or not outcomes["passed"]
    return text, "bad" if outcomes["failed"] or outcomes["error"] else "warn" if doubtful else ""


def imports(report: Report) -> list[str]:
    return [
        f"{item.path} ({item.format}): " + ", ".join(f"{count:,} {name}" for name, count in item.counts.items())
        for item in report.imports
    ]


def new_findings(report: Report) -> list[Finding]:
    """Those that are neither waived nor in the baseline, the gravest first."""
    new = [finding for finding in report.findings if finding.waived is None and not finding.known]
    return sorted(new, key=lambda finding: (LEVELS.index(finding.level), finding.path, finding.line))


def findings(report: Report) -> Line | None:
    new = new_findings(report)
    waived = sum(finding.waived is not None for finding in report.findings)
    aside = _tally({"waived": waived, "in the baseline": len(report.findings) - len(new) - waived})
    suffix = f" (not listed: {aside})" if aside else ""
    if new:
        levels = Counter(finding.level for finding in new)
        counts = ", ".join(counted(count, LEVEL_WORDS[level][0]) for level, count in levels.items())
        is_clear = not any(finding.level == "false-green" for finding in report.findings) and not report.headline
        if is_clear and (checked := _checked(report)):
            return f"No false green found in {counted(checked, 'passing test')}. Findings: {counts}{suffix}", "heading"
        return f"Findings: {counts}{suffix}", "heading"
    if aside:
        return f"Findings: none new{suffix}", ""
    checked = _checked(report)
    if not checked or report.headline:
        return None
    return f"No false green found in {counted(checked, 'passing test')}.", "good" if is_whole(report) else ""


def _checked(report: Report) -> int:
    return sum(test.outcome == "passed" and _observed(test) for test in report.tests)


def requirements(report: Report) -> Line | None:
    counts = Counter(requirement.standing for requirement in report.requirements)
    tally = _tally({words: counts[standing] for standing, words in STANDING_WORDS.items()})
    return (f"Requirements: {tally}.", "bad" if counts["failing"] or counts["false-green"] else "") if counts else None


def ledger(report: Report) -> dict[str, list[str]]:
    """What green proves here, by the way in which each thing is known."""
    outcomes = Counter(test.outcome for test in report.tests)
    idle = outcomes["skipped"] + outcomes["not-run"]
    mutants = report.mutation.counts() if report.mutation else Counter()
    provenances = Counter(finding.provenance for finding in report.findings)
    files = report.coverage.files if report.coverage else []
    checks = sum(seen.runs for test in report.tests for attempt in test.attempts for seen in attempt.assertions)
    rows = {
        "Executed": {
            "test": len(report.tests) - idle,
            "check": checks,
            "mutant": mutants.total() - mutants["not-run"] - mutants["no-coverage"],
        },
        "Measured": {"covered line": sum(len(file.executed) for file in files)},
        "Inspected": {"inferred finding": provenances["inferred"]},
        "Declared": {
            "waiver": sum(finding.waived is not None for finding in report.findings),
            "imported report": len(report.imports),
            "requirement": len(report.requirements),
        },
        "Not proven": {
            "skipped or unrun test": idle,
            "false green": sum(finding.level == "false-green" for finding in report.findings),
            "uncovered line": sum(len(file.missing) for file in files),
            "missed mutant": sum(mutants[status] for status in MISSED),
        },
    }
    claims = {kind: [counted(count, noun) for noun, count in row.items() if count] for kind, row in rows.items()}
    claims["Not proven"] += [] if mutants else ["that bugs would be caught"]
    claims["Not proven"].append("anything beyond this run and this environment")
    return claims


def coverage(report: Report) -> Line | None:
    if report.coverage is None:
        return None if report.headline else ("Coverage: not measured.", "dim")
    files = report.coverage.files
    executed = sum(len(file.executed) for file in files)
    statements = executed + sum(len(file.missing) for file in files)
    branches = sum(file.branches for file in files)
    taken = branches - sum(file.branches_missed for file in files)
    parts = [f"{executed:,} of {counted(statements, 'line')} ran" if statements else "no source line was measured"]
    if branches:
        parts.append(f"{taken:,} of {counted(branches, 'branch', 'branches')}")
    if report.coverage.unmeasured:
        parts.append(f"{counted(len(report.coverage.unmeasured), 'file')} not measured")
    return f"Coverage: {', '.join(parts)}.", ""


def mutation(mutation: Mutation) -> Line:
    if mutation.refusal:
        return f"Mutation testing was refused. {mutation.refusal}", "bad"
    counts = mutation.counts()
    limits = ["partial"] if counts["not-run"] else []
    if mutation.shard:
        limits.append("shard {} of {}".format(*mutation.shard))
    title = f"Mutation ({', '.join(limits)})" if limits else "Mutation"
    if not mutation.mutants:
        return f"{title}: nothing to mutate in {', '.join(mutation.targets)}.", "warn"
    words = {
        "killed": counts["killed"],
        "timed out": counts["timeout"],
        "survived": counts["survived"],
        "reached by no test": counts["no-coverage"],
        "inconclusive": counts["inconclusive"],
        "not run": counts["not-run"],
    }
    all_caught = counts["killed"] + counts["timeout"] == len(mutation.mutants)
    tone = "warn" if limits or counts["inconclusive"] else "good" if all_caught else "heading"
    return f"{title}: {counted(len(mutation.mutants), 'mutant')} in {mutation.duration:.1f} s: {_tally(words)}.", tone


def missed_mutants(mutation: Mutation) -> list[Mutant]:
    """Survivors first, and among them whole bodies."""
    missed = [mutant for mutant in mutation.mutants if mutant.status in MISSED]
    missed.sort(key=lambda mutant: (mutant.status != "survived", mutant.operator != "body", mutant.path, mutant.line))
    return missed


def how_missed(mutant: Mutant) -> str:
    title = "survived" if mutant.status == "survived" else "reached by no test"
    if not mutant.function:
        return title
    return title + (f": the whole body of {mutant.function}" if mutant.operator == "body" else f" in {mutant.function}")


def proofs(report: Report) -> Line | None:
    verdicts = Counter(test.proof.verdict for test in report.tests if test.proof)
    if not verdicts:
        return None
    words = {
        "proven": verdicts["proven"],
        "crash-only": verdicts["crash-only"],
        "unproven": verdicts["unproven"],
        "not tried": verdicts["not-run"],
    }
    return f"Proof: {_tally(words)}.", "good" if verdicts["proven"] == verdicts.total() else "heading"


def gate(gate: Gate) -> Line:
    verdict = f"Gate {gate.on} {'failed' if gate.failed else 'passed'}"
    return f"{verdict}: {gate.reason}" if gate.reason else f"{verdict}.", "bad" if gate.failed else "good"


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)


def _observed(test: Test) -> bool:
    return any(attempt.observed for attempt in test.attempts)
