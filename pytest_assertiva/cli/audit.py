"""A read-only audit of any project. Without --execute, none of the project's code is run.

examples:
  assertiva audit                            read the tests
  assertiva audit ../shop --execute          run them in a copy, and see which checks run
  assertiva audit --mutate shop/cart.py      break that file in many ways, and see what the tests miss
  assertiva audit --provision --prove        in a fresh environment, make each test show that it can fail
"""

import argparse
from pathlib import Path

from pytest_assertiva.cli.imports import add_import_options
from pytest_assertiva.cli.output import add_output_options, deliver
from pytest_assertiva.cli.running import add_running_options, setup_of
from pytest_assertiva.errors import ExitStatus, Refusal

# Each of these options implies --execute.
_NEED_A_RUN = ("mutate", "prove", "provision")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, default=Path(), help="the project (default: this folder)")
    depth = parser.add_argument_group("what to find out")
    depth.add_argument("--execute", action="store_true", help="run the tests in a disposable copy")
    depth.add_argument(
        "--mutate",
        action="append",
        nargs="?",
        const=".",
        metavar="PATH",
        help="mutation-test a file, a folder or path::function (default: all the code); repeatable",
    )
    depth.add_argument(
        "--prove", action="store_true", help="break the code that each test runs until that test objects"
    )
    depth.add_argument(
        "--fail-on",
        action="append",
        metavar="WHAT",
        help="exit with 1 on: false-green, weak, gap, note, survivors or new; add inferred to count those findings too",
    )
    add_running_options(parser)
    add_import_options(parser)
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from pytest_assertiva.audit.pipeline import audit_project
    from pytest_assertiva.settings import load_settings

    root = arguments.path.expanduser().resolve()
    if not root.is_dir():
        raise Refusal(f"{arguments.path} is not a folder. Name the project's top folder.")
    arguments.execute = arguments.execute or any(getattr(arguments, option) for option in _NEED_A_RUN)
    settings = load_settings(root)
    # The audited project does not decide how this command exits.
    settings.update("fail-on", arguments.fail_on or [], "--fail-on")
    report = audit_project(root, arguments, settings, setup_of(arguments))
    status = deliver(report, arguments, root, "audit")
    return status if status or report.complete else ExitStatus.UNANSWERED
