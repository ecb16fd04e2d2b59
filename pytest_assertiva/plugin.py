"""pytest's entry point. Without one of its flags it registers options and hook names, and nothing else."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from pytest_assertiva import hooks

if TYPE_CHECKING:
    from pytest_assertiva.pages.fixture import PageChecker

_FLAGS: dict[str, dict[str, object]] = {
    "": {"action": "store_true", "help": "record the run, find tests that cannot fail, and write a report"},
    "-mutate": {
        "action": "append",
        "metavar": "PATH",
        "help": "mutation-test a file, a folder or path::function; repeatable",
    },
    "-prove": {"action": "store_true", "help": "break the code that each test runs until that test objects"},
    "-changed-since": {
        "metavar": "REF",
        "help": "run only the tests that a change can affect, and mutate only changed lines",
    },
    "-fail-on": {
        "action": "append",
        "metavar": "WHAT",
        "help": "exit with 1 on: false-green, weak, gap, note, survivors or new; repeatable",
    },
    "-dir": {"metavar": "DIR", "help": "where the report goes (default: .assertiva)"},
    "-write-baseline": {"action": "store_true", "help": "accept today's findings, so that only later ones are new"},
    "-workers": {"metavar": "N", "help": "mutants to run at once (default: one for each core)"},
    "-budget": {"metavar": "SECONDS", "help": "stop mutation testing after this long, with a partial result"},
    "-shard": {"metavar": "K/N", "help": "run the Kth of N shares of the mutants"},
    "-replay": {"metavar": "ID", "help": "run one mutant and show pytest's own output for it"},
    "-no-cache": {"action": "store_true", "help": "run every mutant again"},
}


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("assertiva", "what a green suite really proves (each flag implies --assertiva)")
    for suffix, details in _FLAGS.items():
        group.addoption(f"--assertiva{suffix}", **details)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    _start(early_config, early_config.known_args_namespace)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "assertiva_waive(*rules, reason): accept this test's findings, with a reason")
    config.addinivalue_line("markers", "requirement(*ids): this test is evidence for these requirements")
    for marker in hooks.SELECTION_MARKERS:
        config.addinivalue_line("markers", marker)
    # When a conftest.py names this plugin, the earlier hook has passed.
    _start(config, config.option)


@pytest.fixture
def assertiva_page() -> PageChecker:
    """`assertiva_page("dist", *criteria)` fails the test if that web page contradicts itself or misses a criterion."""
    from pytest_assertiva.pages.fixture import check_or_fail

    return check_or_fail


def _start(config: pytest.Config, options: object) -> None:
    asked = any(getattr(options, f"assertiva{suffix}".replace("-", "_"), None) for suffix in _FLAGS)
    if asked and not config.pluginmanager.has_plugin("assertiva-recorder"):
        from pytest_assertiva.session import start

        start(config)
