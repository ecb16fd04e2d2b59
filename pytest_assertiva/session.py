"""A pytest run with one of our flags: record it, judge it, report on it."""

from __future__ import annotations

import contextlib
import json
import traceback
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_assertiva.errors import Refusal
from pytest_assertiva.home import write_atomically
from pytest_assertiva.probe.bulk import rare_collections, set_aside
from pytest_assertiva.probe.journal import Journal
from pytest_assertiva.probe.recorder import Recorder
from pytest_assertiva.progress import watching
from pytest_assertiva.settings import Settings, load_settings

if TYPE_CHECKING:
    from pytest_assertiva.breaking import Breaking
    from pytest_assertiva.checks.suite import Suite
    from pytest_assertiva.evidence.report import Finding, Report
    from pytest_assertiva.selecting import Selecting

# Options with which pytest lists things and runs no test.
_LISTINGS = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test", "cacheshow")
_TONES: dict[str, dict[str, bool]] = {
    "heading": {"bold": True},
    "bad": {"red": True},
    "warn": {"yellow": True},
    "good": {"green": True},
    "dim": {"light": True},
}


def start(config: pytest.Config) -> None:
    config.add_cleanup(set_aside())
    recorder = Recorder(config)
    recorder.start()
    config.pluginmanager.register(AssertivaSession(config, recorder), "assertiva-session")


@contextlib.contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise pytest.UsageError(f"assertiva: {refusal}") from None


class AssertivaSession:
    def __init__(self, config: pytest.Config, recorder: Recorder) -> None:
        self._config = config
        self._recorder = recorder
        self._root = recorder.project.root
        self._settings = Settings()
        self._directory = self._root / ".assertiva"
        self._journal: Journal | None = None
        self._report: Report | None = None
        self._breaking: Breaking | None = None
        self._selecting: Selecting | None = None
        self._problems: list[str] = []
        self._was_interrupted = False

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        with _as_usage_error():
            self._settings = load_settings(self._root)
            config.hook.pytest_assertiva_configure.call_historic(kwargs={"settings": self._settings})
            self._apply_flags()
        # The same list, so that a conftest.py found during collection can still add to it.
        self._recorder.tally.helpers = self._settings.helpers
        if config.option.assertiva_dir:
            self._directory = config.invocation_params.dir / Path(config.option.assertiva_dir).expanduser()
        self._recorder.effects.ignore(str(self._directory))

    def _apply_flags(self) -> None:
        option = self._config.option
        if option.assertiva_fail_on:
            self._settings.update("fail-on", option.assertiva_fail_on, "--assertiva-fail-on")
        for name, number in (("workers", int), ("budget", float)):
            if text := getattr(option, f"assertiva_{name}"):
                with contextlib.suppress(ValueError):
                    text = number(text)
                self._settings.update(name, text, f"--assertiva-{name}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if self._config.option.assertiva_changed_since:
            with _as_usage_error(), self._recorder.effects.paused(), rare_collections():
                from pytest_assertiva.selecting import Selecting

                self._selecting = Selecting(self._config, self._recorder, self._settings, self._directory)
            self._config.pluginmanager.register(self._selecting, "assertiva-selecting")
        if hasattr(self._config, "workerinput") or any(self._config.getoption(name, None) for name in _LISTINGS):
            return
        with _as_usage_error():
            self._prepare_to_break()
            self._journal = self._open_journal()
        self._config.pluginmanager.register(self._journal, "assertiva-journal")

    def _prepare_to_break(self) -> None:
        if any(self._config.getoption(f"assertiva_{flag}") for flag in ("mutate", "prove", "shard", "replay")):
            # Our own copying and child processes are not the suite's doing.
            self._recorder.effects.active = False
            from pytest_assertiva.breaking import Breaking

            self._breaking = Breaking(self._config, self._recorder.project, self._settings, self._directory)
            self._recorder.effects.active = True

    def _open_journal(self) -> Journal:
        """Clear the last report away, so that a run which is killed cannot pass for it."""
        unfinished = {"schema": 1, "complete": False, "incomplete": ["The run has not ended."]}
        try:
            if not self._directory.exists():
                write_atomically(self._directory / ".gitignore", b"*\n")
            # A run beside this one keeps writing to the events that it opened, and not into ours.
            for name in ("audit.html", "mutation.json", "events.jsonl"):
                (self._directory / name).unlink(missing_ok=True)
            placeholder = json.dumps(unfinished | {"tests": [], "findings": [], "imports": []})
            write_atomically(self._directory / "audit.json", placeholder.encode())
            return Journal(self._recorder, self._config, self._directory / "events.jsonl")
        except OSError as error:
            raise Refusal(
                f"Cannot write the report to {self._directory}: {error.strerror}. Name a folder with --assertiva-dir."
            ) from None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        yield
        if self._journal is None:
            return
        try:
            self._journal.close()
            self._recorder.stop()
            # pytest's own line of dots has not been ended yet.
            with rare_collections(), watching("Assertiva", opening="\n"):
                from pytest_assertiva.conclusion import conclude
                from pytest_assertiva.evidence.events import interruption

                self._report = conclude(
                    self._config, self._journal.events, self._settings, self._directory, self._deepen
                )
            self._was_interrupted = interruption("KeyboardInterrupt") in self._report.incomplete
            failed = any(gate.failed for gate in self._report.gates)
        except KeyboardInterrupt:
            self._problems.append("Interrupted before the report was written. The tests' results stand.")
            failed, self._was_interrupted = False, True
        except Exception as error:
            cause = str(error) if isinstance(error, Refusal) else traceback.format_exc()
            if isinstance(error, OSError):
                cause = f"{error}. To write the report elsewhere than in {self._directory}, use --assertiva-dir."
            self._problems.append(f"The report is incomplete. The tests' results stand.\n{cause}")
            failed = bool(self._settings.fail_on)
        if failed and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        if self._was_interrupted or (self._breaking and self._breaking.campaign.was_interrupted):
            session.exitstatus = pytest.ExitCode.INTERRUPTED

    def _deepen(self, suite: Suite, report: Report) -> list[Finding]:
        from pytest_assertiva.remembering import remember

        if self._selecting:
            self._selecting.account(suite.run, report)
        try:
            return self._breaking.deepen(suite, report) if self._breaking else []
        finally:
            remember(self._root, [suite.run], report, self._settings)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._journal is None:
            return
        if self._breaking and self._breaking.campaign.replayed:
            terminalreporter.section("the suite with the mutant")
            terminalreporter.line(self._breaking.campaign.replayed)
        terminalreporter.section("assertiva")
        for problem in self._problems:
            terminalreporter.line(problem, red=True)
        if self._report:
            from pytest_assertiva.report.terminal import summary_lines

            width = self._config.get_terminal_writer().fullwidth
            for text, tone in summary_lines(self._report, self._directory, width):
                terminalreporter.line(text, **_TONES.get(tone, {}))

    @pytest.hookimpl(tryfirst=True)
    def pytest_unconfigure(self) -> None:
        # pytest ends with several full garbage collections, each of which would walk the whole record.
        self._report = None
        if self._journal:
            self._journal.events.clear()
