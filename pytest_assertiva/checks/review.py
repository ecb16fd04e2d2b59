"""Turns what the rules found into the report's findings."""

import contextlib
import shlex
from collections import Counter
from collections.abc import Callable, Iterable
from types import ModuleType

from pytest_assertiva.checks import javascript, jvm, never_ran, no_check, powerless, ui, uncollected, waivers, weak
from pytest_assertiva.checks.baseline import Entry, read_baseline
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.report import LEVELS, Finding
from pytest_assertiva.evidence.run import name_of
from pytest_assertiva.home import digest

RULE_MODULES: tuple[ModuleType, ...] = (powerless, never_ran, no_check, javascript, jvm, uncollected, weak, ui, waivers)

_LINES_BEFORE, _LINES_AFTER = 4, 3
_LONGEST_LINE = 300
# These say that a test checks nothing or little. A finding that says why is enough.
SYMPTOMS = frozenset({no_check.RULE, "existence-only", "truthiness-only", "status-only", "snapshot-only"})


def settle(suite: Suite, findings: Iterable[Finding]) -> list[Finding]:
    """One finding a test and cause, worst first, each with its code, its waiver and its place in the baseline."""
    known: set[str] = set()
    # A baseline that cannot be read excuses nothing, and must not hide the findings.
    with contextlib.suppress(Refusal):
        known = {entry["fingerprint"] for entry in read_baseline(suite.root / suite.settings.baseline)}
    excuses = waivers.Waivers(suite)
    ran = {test.name: test.id for test in suite.run.tests}
    repeats: Counter[str] = Counter()
    settled = []
    for finding in _one_a_cause(findings):
        lines = suite.store.lines(finding.path)
        first = max(1, finding.line - _LINES_BEFORE)
        code = [line[:_LONGEST_LINE] for line in lines[first - 1 : finding.line + _LINES_AFTER]]
        own_line = "".join(lines[finding.line - 1 : finding.line])
        identity = digest(finding.rule, finding.test or f"{finding.path} {''.join(own_line.split())}")
        repeats[identity] += 1
        fingerprint = finding.fingerprint or digest(identity, finding.level, str(repeats[identity]))[:16]
        details = {
            "fingerprint": fingerprint,
            "known": fingerprint in known,
            "waived": finding.waived or excuses.reason_for(finding),
            "reproduce": finding.reproduce or _command(suite, finding, ran),
        }
        excerpt = {} if finding.code or not code else {"code": "\n".join(code), "code_line": first}
        settled.append(finding.model_copy(update=details | excerpt))
    return settled


def _one_a_cause(findings: Iterable[Finding]) -> list[Finding]:
    distinct: dict[tuple[object, ...], Finding] = {}
    for finding in sorted(findings, key=lambda found: (LEVELS.index(found.level), found.path, found.line, found.rule)):
        if finding.test:
            name = name_of(finding.test)
            distinct.setdefault((finding.rule, name), finding.model_copy(update={"test": name}))
        else:
            distinct.setdefault((finding.rule, finding.path, finding.line, finding.message), finding)
    causes = (found for found in distinct.values() if found.level == "false-green" and found.rule not in SYMPTOMS)
    explained = {found.test for found in causes if found.rule != "shadowed-test"}
    return [found for found in distinct.values() if not (found.rule in SYMPTOMS and found.test in explained)]


def _command(suite: Suite, finding: Finding, ran: dict[str, str]) -> str:
    if suite.run.runner != "pytest" or not finding.test:
        return shlex.join(suite.run.command)
    if finding.test in ran and finding.rule not in ("shadowed-test", "duplicate-test"):
        # A test with parameters counts as wholly run only when its file is wholly collected.
        is_plain = ran[finding.test] == finding.test
        path, _, name = finding.test.partition("::")
        return shlex.join(
            ["pytest", "--assertiva", *([finding.test] if is_plain else [path, "-k", name.split("::")[-1]])]
        )
    in_run = finding.path in suite.run.files
    return shlex.join(["pytest", "--assertiva", finding.path if in_run else finding.path.rpartition("/")[0] or "."])


def unjudged(suite: Suite) -> Callable[[Entry], bool]:
    """Tells the baseline entries of which this run, being partial, can say nothing."""
    collection = suite.run.collection
    looked_at = {*collection.whole_files, *collection.skipped_files, *suite.unrun}
    if suite.is_whole_and_green:
        looked_at.update(path for path, file in suite.run.files.items() if file.role == "source")
    judged = {case.name for case in suite.cases if case.whole}
    present = {name_of(name) for name in (*collection.deselected, *(test.id for test in suite.run.tests))}

    def is_unjudged(entry: Entry) -> bool:
        path = entry["test"].partition("::")[0] or entry["path"]
        if entry["test"] in judged or not (suite.root / path).exists():
            return False
        return entry["test"] in present or path not in looked_at

    return is_unjudged
