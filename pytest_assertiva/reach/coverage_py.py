"""Every use of coverage.py. Importing it is slow, so callers cache what this module returns."""

import ast
import contextlib
import re
import warnings
from pathlib import Path

from coverage import Coverage
from coverage.exceptions import ConfigError, CoverageException
from coverage.files import GlobMatcher, prep_patterns
from coverage.parser import PythonParser

from pytest_assertiva.errors import Refusal
from pytest_assertiva.reach.plan import Layout, Plan
from pytest_assertiva.reach.scope import Rules
from pytest_assertiva.wording import say


def read_rules(root: Path, config_file: Path | None) -> Rules:
    try:
        # coverage.py looks for its settings in the current folder, and anchors their patterns there.
        with contextlib.chdir(root), warnings.catch_warnings(action="ignore"):
            coverage = Coverage(data_file=None, config_file=str(config_file) if config_file else True)
            if coverage.config.plugins:
                coverage.get_exclude_list()  # Loads the plugins, which may change the settings.
            config = coverage.config
            return Rules(
                sources=[*(config.source or ()), *getattr(config, "source_dirs", ())],
                packages=list(config.source_pkgs),
                namespace_packages=config.include_namespace_packages,
                run_include=_glob_pattern(config.run_include),
                report_include=_glob_pattern(config.report_include),
                omit=_glob_pattern([*config.run_omit, *(config.report_omit or ())]),
                exclude=_any_of(config.exclude_list),
                no_branch=_any_of(config.partial_list + config.partial_always_list),
            )
    except (ConfigError, CoverageException, ImportError, ValueError, re.error) as error:
        raise Refusal(say("No coverage was measured. Correct coverage.py's settings: {error}", error=error)) from None


def plan_of(file: Path, rules: Rules) -> Plan | None:
    """None if coverage.py cannot read the file as Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            parser = PythonParser(filename=str(file), exclude=rules.exclude)
            parser.parse_source()
            layout = Layout(getattr(parser, "_ast_root", None) or ast.parse(parser.text), parser.first_line)
            exit_counts = {line: count for line, count in parser.exit_counts().items() if count > 1}
    except CoverageException, SyntaxError, ValueError, RecursionError:
        return None
    excused = parser.lines_matching(rules.no_branch) if rules.no_branch else set()
    exits: dict[int, list[int]] = {line: [] for line in exit_counts if line not in excused}
    for line, target in sorted(parser.arcs()):
        if line in exits:
            exits[line].append(target)
    branches = [branch for branch in layout.branches(exits) if branch[1] not in parser.excluded]
    return Plan(sorted(parser.statements), layout.stands_for, sum(exit_counts.values()), branches)


def _glob_pattern(globs: list[str] | None) -> str:
    if not globs:
        return ""
    pattern = GlobMatcher(prep_patterns(globs)).re
    return f"(?i:{pattern.pattern})" if pattern.flags & re.IGNORECASE else pattern.pattern


def _any_of(patterns: list[str]) -> str:
    joined = patterns[0] if len(patterns) == 1 else "|".join(f"(?:{pattern})" for pattern in patterns)
    return re.compile(joined).pattern
