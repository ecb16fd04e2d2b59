"""Puts the rules' findings in order."""

from types import ModuleType

from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.report import Finding

RULE_MODULES: tuple[ModuleType, ...] = ()


def settle(suite: Suite, findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (finding.path, finding.line))
