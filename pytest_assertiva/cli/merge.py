"""Makes one report from the report folders of shards, and from the events that bridges wrote.

examples:
  assertiva merge shard-1 shard-2 --fail-on survivors
  assertiva merge api/.assertiva web/.assertiva/jest --report-dir report
"""

import argparse
from pathlib import Path

from pytest_assertiva.cli.output import add_output_options, deliver
from pytest_assertiva.errors import ExitStatus
from pytest_assertiva.settings import load_settings
lazy from pytest_assertiva.merging import merge


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="holds audit.json or events.jsonl")
    parser.add_argument(
        "--fail-on", action="append", metavar="WHAT", help="exit with 1 on a finding level, survivors or new"
    )
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> int:
    root = Path.cwd()
    settings = load_settings(root)
    if arguments.fail_on:
        settings.update("fail-on", arguments.fail_on, "--fail-on")
    report = merge([folder.resolve() for folder in arguments.folders], root, settings.fail_on)
    return deliver(report, arguments, root, "audit") or (ExitStatus.DONE if report.complete else ExitStatus.UNANSWERED)
