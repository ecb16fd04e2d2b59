"""Runs the tests in a disposable copy, groups the failures by cause, and finds the smallest way to show each.

examples:
  assertiva diagnose                                  every failure of the suite
  assertiva diagnose tests/test_cart.py::test_total   one test: alone, flaky, or dependent on order?
  assertiva diagnose --changed-since main --full      suspect what changed on this branch, and print whole traces
"""

import argparse
import random
import shlex
import sys
from pathlib import Path

from pytest_assertiva.cli.output import add_output_options, deliver, print_lines
from pytest_assertiva.cli.running import add_running_options, count, setup_of
from pytest_assertiva.errors import ExitStatus, Refusal
from pytest_assertiva.home import project_around
lazy from pytest_assertiva.diagnose.inquiry import Inquiry, Question
lazy from pytest_assertiva.diagnose.telling import tell
lazy from pytest_assertiva.evidence.history import History, is_switched_off
lazy from pytest_assertiva.report.text import printable
lazy from pytest_assertiva.settings import load_settings
lazy from pytest_assertiva.workspace.git import merge_base
lazy from pytest_assertiva.workspace.lab import open_lab


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "test", nargs="?", metavar="TEST", help="a test's id or name, a file or a folder (default: all)"
    )
    parser.add_argument(
        "--changed-since",
        dest="since",
        metavar="REF",
        help="suspect what changed since then (default: the last pass, or HEAD)",
    )
    parser.add_argument(
        "--repeat", type=count, default=16, metavar="N", help="runs that measure a flaky test (default: 16)"
    )
    parser.add_argument("--experiments", type=count, default=5, metavar="N", help="causes to run again (default: 5)")
    parser.add_argument("--seed", type=count, metavar="N", help="for hashes and random numbers (default: any)")
    parser.add_argument("--full", action="store_true", help="print each cause's whole trace, and all its tests")
    add_running_options(parser)
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> int:
    start = Path.cwd().resolve()
    root = project_around(start)
    if arguments.since:
        merge_base(root, arguments.since)
    settings = load_settings(root)
    again = ["assertiva", "diagnose"]
    again += [f"--{name}={value}" for name in ("python", "runner") if (value := getattr(arguments, name))]
    again += [f"--runner-args={shlex.join(arguments.runner_args)}"] if arguments.runner_args else []
    seed = random.randrange(1, 100_000) if arguments.seed is None else arguments.seed
    test = _from_root(arguments.test, start, root) if arguments.test else None
    with open_lab(root, settings, setup_of(arguments)) as lab:
        inquiry = Inquiry(lab, Question(test, seed, arguments.since, arguments.repeat, arguments.experiments, again))
        inquiry.pursue()
    report = inquiry.report
    report.command = shlex.join(["assertiva", *sys.argv[1:]])
    tell(report, inquiry.passed)
    for group in report.groups if settings.history and not is_switched_off() else ():
        for other in (*group.experiment.polluters, *group.experiment.enablers):
            History(root).add_order(group.test, other)
    for group in report.groups if arguments.full and not (arguments.json or arguments.one_line) else ():
        print_lines([(printable(name), "heading") for name in group.tests])
        print_lines([(printable(line), "") for line in (*group.first_failure.splitlines(), "")])
    deliver(report, arguments, root, "diagnose")
    return ExitStatus.DONE if report.complete else ExitStatus.UNANSWERED


def _from_root(written: str, start: Path, root: Path) -> str | None:
    location, separator, name = written.partition("::")
    for folder in (start, root):
        if (path := (folder / location.replace("\\", "/")).resolve()).exists() and path.is_relative_to(root):
            return path.relative_to(root).as_posix() + separator + name if path != root else None
    if "/" in location or location.endswith(".py"):
        raise Refusal(f"There is no {location} in {root}. Check the path.")
    return written
