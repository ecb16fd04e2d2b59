"""From a finished run to its report."""

from __future__ import annotations

import contextlib
import shlex
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from pytest_assertiva import __version__, hooks
from pytest_assertiva.checks.baseline import read_baseline, write_baseline
from pytest_assertiva.checks.gaps import gaps
from pytest_assertiva.checks.gates import judge
from pytest_assertiva.checks.requirements import requirements_of
from pytest_assertiva.checks.review import RULE_MODULES, settle, unjudged
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.checks.ui import ui_sections
from pytest_assertiva.errors import OUT_OF_ROOM, Refusal, explain
from pytest_assertiva.evidence.events import build_run, describe_fault, interruption
from pytest_assertiva.evidence.report import Coverage, Finding, Report
from pytest_assertiva.evidence.revision import revision_of
from pytest_assertiva.evidence.run import Run, Test
from pytest_assertiva.reach.measure import measure
from pytest_assertiva.report import files
from pytest_assertiva.settings import Settings
from pytest_assertiva.source.texts import decoded
from pytest_assertiva.wording import say

if TYPE_CHECKING:
    import pytest


def conclude(
    config: pytest.Config,
    events: Iterable[Mapping[str, Any]],
    settings: Settings,
    directory: Path,
    deepen: Callable[[Suite, Report], list[Finding]] | None = None,
) -> Report:
    """`deepen` runs more than the suite did, and adds what it learns to the report."""
    run = build_run(events)
    for module in (*RULE_MODULES, files):
        config.pluginmanager.register(module)
    suite = Suite(Path(run.root), run, settings)
    rules = config.hook.pytest_assertiva_findings
    report = _assess(suite, rules, lambda: _coverage(config, run), deepen, config.option.assertiva_write_baseline)
    _publish(config, report, directory, settings)
    return report


def assess(
    suite: Suite,
    deepen: Callable[[Suite, Report], list[Finding]] | None = None,
    unrun: Sequence[Test] = (),
    *,
    accept: bool = False,
) -> Report:
    """The report on a suite of any runner, or of none. `accept` writes its findings to the baseline."""
    plugins = pluggy.PluginManager("pytest")
    plugins.add_hookspecs(hooks)
    for module in RULE_MODULES:
        pluggy.HookimplMarker("pytest")(module.pytest_assertiva_findings)
        plugins.register(module)

    def coverage() -> Coverage | None:
        own = measure(suite.root, suite.run, None, []) if any(map(_is_python, suite.run.files)) else None
        if suite.run.coverage:
            own = own or Coverage()
            own.files += suite.run.coverage
        return own

    return _assess(suite, plugins.hook.pytest_assertiva_findings, coverage, deepen, accept, unrun)


def _is_python(path: str) -> bool:
    return path.endswith(".py")


def _assess(
    suite: Suite,
    rules: pluggy.HookCaller,
    coverage: Callable[[], Coverage | None],
    deepen: Callable[[Suite, Report], list[Finding]] | None,
    accept: bool,
    unrun: Sequence[Test] = (),
) -> Report:
    root, settings = suite.root, suite.settings
    report = report_on(root, suite.run)
    report.tests += unrun
    findings: list[Finding] = []
    for rule in reversed(rules.get_hookimpls()):
        with _contained(report, rule):
            findings += [Finding.model_validate(finding) for finding in _call(rule, suite=suite) or ()]
    with _contained(report):
        report.coverage = coverage()
        findings += list(gaps(suite, report.coverage, findings)) if report.coverage else ()
    try:
        with _contained(report):
            findings += deepen(suite, report) if deepen else ()
    except KeyboardInterrupt:
        # This step can take hours, and what it has found so far is worth a report.
        report.incomplete.append(interruption("KeyboardInterrupt"))
        report.complete = False
    with _contained(report):
        report.findings = settle(suite, findings)
        read_baseline(root / settings.baseline)  # To say so if it is broken.
    if accept and report.complete:
        write_baseline(root / settings.baseline, report.findings, keep=unjudged(suite))
        report.findings = settle(suite, findings)
    with _contained(report):
        report.sources = _sources(root, report)
        report.sections += ui_sections(suite)
        report.requirements = requirements_of(suite, report)
    report.gates = judge(report, settings.fail_on)
    return report


def _publish(config: pytest.Config, report: Report, directory: Path, settings: Settings) -> None:
    """Our files come first, so that other reporters can read them."""
    reporters = config.hook.pytest_assertiva_report.get_hookimpls()
    [ours] = [reporter for reporter in reporters if reporter.plugin is files]
    _call(ours, report=report, directory=directory)
    known_problems = len(report.incomplete)
    for reporter in reversed(reporters):
        if reporter is not ours:
            with _contained(report, reporter):
                _call(reporter, report=report, directory=directory)
    if len(report.incomplete) > known_problems:
        report.gates = judge(report, settings.fail_on)
        _call(ours, report=report, directory=directory)


def _call(hook: pluggy.HookImpl, **arguments: object) -> Any:
    return hook.function(*[arguments[name] for name in hook.argnames])


def _coverage(config: pytest.Config, run: Run) -> Coverage:
    """pytest-cov's `--cov-config` and `--cov=SOURCE` count as settings."""
    start = config.invocation_params.dir
    named = config.getoption("cov_config", None) or ".coveragerc"
    sources = [source for source in config.getoption("cov_source", None) or () if isinstance(source, str)]
    sources = [str(start / source) if (start / source).is_dir() else source for source in sources]
    return measure(Path(run.root), run, None if named == ".coveragerc" else start / named, sources)


def report_on(root: Path, run: Run) -> Report:
    return Report(
        version=__version__,
        project=root.name,
        started=datetime.fromtimestamp(run.started or time.time(), UTC).isoformat(timespec="seconds"),
        duration=run.duration,
        command=shlex.join(run.command),
        environment=run.environment,
        revision=revision_of(root),
        complete=not run.incomplete,
        incomplete=run.incomplete,
        tests=run.tests,
    )


@contextlib.contextmanager
def _contained(report: Report, hook: pluggy.HookImpl | None = None) -> Iterator[None]:
    """A step that fails makes the report incomplete, and the other steps go on."""
    try:
        yield
    except Refusal as refusal:
        report.incomplete.append(str(refusal))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Also `pytest.fail` and `sys.exit`, which would end pytest before its summary.
        details = traceback.format_exc()
        if isinstance(error, OSError) and error.errno in OUT_OF_ROOM:
            report.incomplete.append(explain(error))
        elif hook is None or hook.function.__module__.startswith(f"{__package__}."):
            report.incomplete.append(describe_fault(details))
        else:
            name = f"{hook.function.__module__}.{hook.function.__name__}"
            report.incomplete.append(
                say("The hook {name} failed. The tests' results stand. {details}", name=name, details=details)
            )
    report.complete = not report.incomplete


def _sources(root: Path, report: Report) -> dict[str, str]:
    sources = dict(report.sources)
    for file in report.coverage.files if report.coverage else ():
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            sources.setdefault(file.path, decoded(file.path, (root / file.path).read_bytes()))
    return sources
