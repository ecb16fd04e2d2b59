"""Uses every control of a web page in Chromium, and reports where the page contradicts itself.

examples:
  assertiva page dist
  assertiva page site --entry cart.html --export-tests tests/ui
  assertiva page http://localhost:3000/ --login-state state.json --avoid "Log out"
"""

import argparse
import shlex
from pathlib import Path

from pytest_assertiva.cli.output import add_output_options, deliver
from pytest_assertiva.cli.running import count, seconds
from pytest_assertiva.errors import ExitStatus
from pytest_assertiva.home import write_atomically
lazy from pytest_assertiva.pages.check import run_check
lazy from pytest_assertiva.pages.options import Options
lazy from pytest_assertiva.pages.reporting import page_report

_REPEATABLE = {
    "--allow-origin": ("ORIGIN", "let the page load from this origin too, such as a CDN or its own API"),
    "--avoid": ("NAME", "leave alone the controls whose name holds this text"),
    "--ignore": ("RULE", "do not apply this rule"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", metavar="DIR_OR_URL", help="a folder, an HTML file, or the URL of an app on this machine")
    add("-e", "--entry", metavar="FILE", help="the page in the folder (default: index.html)")
    add("--login-state", type=Path, metavar="FILE", help="cookies and storage, as Playwright saves them")
    add("--allow-writes", action="store_true", help="send requests that change a running app's data")
    for flag, (name, text) in _REPEATABLE.items():
        add(flag, action="append", default=[], metavar=name, help=f"{text}; repeatable")
    add("--steps", type=count, default=600, metavar="N", help="the most actions to explore with (default: 600)")
    add(
        "--budget",
        type=seconds,
        default=300,
        metavar="SECONDS",
        help="cut the check off after this long (default: 300)",
    )
    add("--browser", metavar="PATH", help="the Chromium to use (default: Playwright's, or one on PATH)")
    add("--export-tests", type=Path, metavar="DIR", help="write each finding there as a Playwright test")
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> int:
    options = Options(
        entry=arguments.entry,
        login_state=arguments.login_state,
        allow_writes=arguments.allow_writes,
        allow_origins=arguments.allow_origin,
        ignore=arguments.ignore,
        avoid=arguments.avoid,
        steps=arguments.steps,
        budget=arguments.budget,
        browser=arguments.browser,
    )
    outcome = run_check(arguments.target, options)
    report = page_report(outcome, _command(arguments), (arguments.export_tests or Path()).resolve())
    for replay in report.replays if arguments.export_tests else ():
        # The user may have edited an earlier export.
        if not (file := arguments.export_tests / replay.test_name).exists():
            write_atomically(file, replay.test.encode())
    status = deliver(report, arguments, outcome.tab.site.folder or Path.cwd(), "page")
    return status if report.findings or report.complete else ExitStatus.UNANSWERED


def _command(arguments: argparse.Namespace) -> str:
    """What gives the same findings again."""
    words = ["assertiva", "page", arguments.target, *(["--allow-writes"] if arguments.allow_writes else [])]
    for flag in ("--entry", "--login-state", *_REPEATABLE):
        given = getattr(arguments, flag[2:].replace("-", "_")) or []
        words += [word for value in (given if isinstance(given, list) else [given]) for word in (flag, str(value))]
    return shlex.join([*words, *(["--steps", str(arguments.steps)] if arguments.steps != 600 else [])])
