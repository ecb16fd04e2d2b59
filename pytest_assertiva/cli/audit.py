"""A read-only audit of any project. Without --execute, none of the project's code is run.

examples:
  assertiva audit                            read the tests
  assertiva audit ../shop --execute          run them in a copy, and see which checks run
  assertiva audit --mutate shop/cart.py      break that file in many ways, and see what the tests miss
  assertiva audit --provision --prove        in a fresh environment, make each test show that it can fail
"""

import argparse
import sys
from pathlib import Path

from pytest_assertiva.cli.imports import add_import_options
from pytest_assertiva.cli.output import add_output_options, deliver, report_folder
from pytest_assertiva.cli.running import add_mutation_limits, add_running_options, settings_of, setup_of
from pytest_assertiva.errors import ExitStatus, Refusal
from pytest_assertiva.home import project_home
from pytest_assertiva.progress import tell
lazy from pytest_assertiva.audit.assessment import assessed_report
lazy from pytest_assertiva.audit.gates import gates
lazy from pytest_assertiva.audit.pipeline import audit_project
lazy from pytest_assertiva.evidence.report import Report
lazy from pytest_assertiva.probe.bulk import rare_collections

# Each of these options implies --execute.
_NEED_A_RUN = ("refactor", "challenge_ui", "changed_since", "mutate", "prove", "provision", "only")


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
        "--challenge-ui", action="store_true", help="run the UI tests again under harmless changes to the markup"
    )
    depth.add_argument(
        "--fail-on",
        action="append",
        metavar="WHAT",
        help="exit with 1 on: failures, false-green, weak, gap, note, survivors or new; inferred counts those too",
    )
    depth.add_argument(
        "--changed-since", metavar="REF", help="run only the tests that a change can affect, and mutate only its lines"
    )
    depth.add_argument("--refactor", metavar="TARGET", help="is this folder, file or path::function safe to refactor?")
    depth.add_argument("--only", action="append", metavar="TEST", help="run only this test, file or folder; repeatable")
    depth.add_argument(
        "--run-check", action="append", metavar="ID", help="replay a CI step, by its id in the report; repeatable"
    )
    depth.add_argument("--assessment", type=Path, metavar="FILE", help="attach a reviewer's word to the last audit")
    mutants = add_mutation_limits(parser)
    mutants.add_argument("--shard", metavar="K/N", help="run the Kth of N shares of the mutants")
    mutants.add_argument("--replay", metavar="ID", help="run one mutant and show the runner's own output for it")
    mutants.add_argument("--no-cache", action="store_true", help="run every mutant again")
    add_running_options(parser)
    add_import_options(parser)
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> int:
    root = _root(arguments)
    arguments.report_dir = report_folder(arguments, root)
    arguments.execute = arguments.execute or any(getattr(arguments, option) for option in _NEED_A_RUN)
    if (arguments.shard or arguments.replay) and not arguments.mutate:
        raise Refusal("--shard and --replay choose among mutants. Add --mutate PATH.")
    with rare_collections():
        report = _report(root, arguments)
        status = deliver(report, arguments, root, "audit")
    if report.changed_files:
        print(f"assertiva: {report.incomplete[0]}", file=sys.stderr)
        return ExitStatus.PROJECT_CHANGED
    if report.status == "BLOCKED":
        return ExitStatus.UNANSWERED
    # That a red suite has no mutants is an answer.
    is_open = not report.complete or (report.mutation and report.mutation.refusal and report.status != "FAIL")
    return ExitStatus.UNANSWERED if is_open and not status else status


def _root(arguments: argparse.Namespace) -> Path:
    root: Path = arguments.path.expanduser().resolve()
    if not root.is_dir():
        raise Refusal(f"{arguments.path} is not a folder. Name the project's top folder.")
    if arguments.report_dir and report_folder(arguments, root).is_relative_to(root):
        raise Refusal(f"--report-dir is inside {root}, which an audit leaves as it is. Name a folder outside it.")
    if project_home(root).resolve().is_relative_to(root):
        raise Refusal(f"ASSERTIVA_HOME is inside {root}, which an audit leaves as it is. Set it to a folder outside.")
    return root


def _report(root: Path, arguments: argparse.Namespace) -> Report:
    settings = settings_of(arguments, root)
    # The audited project does not decide how this command exits.
    words = [word.lower() for written in arguments.fail_on or () for word in written.replace(",", " ").split()]
    settings.update("fail-on", [word for word in words if word != "failures"], "--fail-on")
    if arguments.assessment:
        if arguments.execute or arguments.imports:
            raise Refusal("--assessment attaches a review to the last audit, and makes no new one. Give it alone.")
        report = assessed_report(arguments.assessment, root, report_folder(arguments, root), settings)
    else:
        audit = audit_project(root, arguments, settings, setup_of(arguments))
        report = audit.report
        if audit.replayed:
            tell(audit.replayed.rstrip("\n"))
    report.gates = gates(report, settings.fail_on, on_failures="failures" in words)
    return report
