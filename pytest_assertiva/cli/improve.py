"""Proves that better tests are better, and changes the project only when you approve. Call it again at each step.

examples:
  assertiva improve --mutate shop/cart.py          measure the baseline, and print a workspace to edit
  assertiva improve                                qualify what was written there
  assertiva improve --draft                        draft tests for the survivors, and qualify them
  assertiva improve --approve tests/test_cart.py   apply that change, and verify it
  assertiva improve --discard                      drop the workspace
"""

import argparse
import dataclasses
import json
import os
import shlex
from pathlib import Path

from pytest_assertiva.cli.output import add_output_options, deliver, print_lines, report_folder
from pytest_assertiva.cli.running import add_mutation_limits, add_running_options, settings_of, setup_of
from pytest_assertiva.errors import ExitStatus, Refusal
from pytest_assertiva.home import project_home
from pytest_assertiva.probe.bulk import rare_collections
lazy from pytest_assertiva.improve.controls import read_controls
lazy from pytest_assertiva.improve.flow import Flow
lazy from pytest_assertiva.improve.records import Wishes
lazy from pytest_assertiva.improve.workspace import Workspace, project_of

_STATES = ("baseline", "candidate")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, default=Path(), help="the project (default: this folder)")
    step = parser.add_mutually_exclusive_group()
    step.add_argument("--draft", action="store_true", help="write tests for Python survivors into the workspace")
    step.add_argument(
        "--approve", nargs="+", action="extend", metavar="ID", help="apply these changes; an id is a path"
    )
    step.add_argument("--discard", action="store_true", help="drop the workspace and all that is in it")
    what = parser.add_argument_group("what to measure (remembered for later calls)")
    mutants = what.add_mutually_exclusive_group()
    mutants.add_argument(
        "--mutate",
        action="append",
        nargs="?",
        const=".",
        metavar="PATH",
        help="a file, a folder or path::function (default: all the code); repeatable",
    )
    mutants.add_argument("--no-mutate", action="store_true", help="leave mutation testing out")
    what.add_argument("--negative-controls", type=Path, metavar="FILE", help="faults of your own to try, as JSON")
    what.add_argument("--run-check", action="append", metavar="ID", help="replay a CI step on the candidate")
    for kind in ("mutation", "coverage"):
        what.add_argument(
            f"--{kind}-report", action="append", default=[], metavar="STATE=FILE", help="for baseline or candidate"
        )
    add_mutation_limits(parser)
    add_running_options(parser)
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> int:
    with rare_collections():
        return _improve(arguments)


def _improve(arguments: argparse.Namespace) -> int:
    root = project_of(arguments.path.expanduser().resolve())
    if not root.is_dir():
        raise Refusal(f"{arguments.path} is not a folder. Name the project's top folder, and files with --mutate.")
    if project_home(root).resolve().is_relative_to(root):
        raise Refusal(f"ASSERTIVA_HOME is inside {root}, and the workspace must not be. Set it to a folder outside.")
    outputs = (report_folder(arguments, root), arguments.markdown, arguments.sarif, arguments.ctrf)
    workspace = Workspace(
        root, [path.resolve() for path in outputs if path and not root.is_relative_to(path.resolve())]
    )
    settings = settings_of(arguments, root)
    flow = Flow(workspace, settings, shlex.join(["assertiva", "improve", *([str(root)] if root != Path.cwd() else [])]))
    with workspace.lock():
        if arguments.discard:
            existed = flow.discard()
            said = "The workspace was dropped." if existed else "There was no workspace."
            print_lines([(json.dumps({"workspace": None, "discarded": existed}) if arguments.json else said, "")])
            return ExitStatus.DONE
        report = flow.step(lambda *asked: _wish(arguments, root, *asked), arguments.approve or (), arguments.draft)
    status = deliver(report, arguments, root, "improve")
    return ExitStatus.UNANSWERED if not status and report.qualification == "BLOCKED" else status


def _wish(arguments: argparse.Namespace, root: Path, wishes: Wishes, has_baseline: bool) -> None:
    if arguments.mutate or arguments.no_mutate:
        wishes.targets = [_from_root(target, root) for target in arguments.mutate or ()]
    if arguments.negative_controls:
        wishes.controls = read_controls(arguments.negative_controls, root)
    wishes.checks = arguments.run_check or wishes.checks
    wishes.setup |= {name: value for name, value in dataclasses.asdict(setup_of(arguments)).items() if value}
    # A report on the candidate speaks of the workspace as it was, so it counts for one call.
    wishes.imports.pop("candidate", None)
    for kind in ("mutation", "coverage"):
        for written in getattr(arguments, f"{kind}_report"):
            state, _, path = written.partition("=")
            if state.lower() not in _STATES:
                state, path = _STATES[has_baseline], written
            wishes.imports.setdefault(state.lower(), {})[kind] = os.path.abspath(os.path.expanduser(path))


def _from_root(target: str, root: Path) -> str:
    location, separator, name = target.partition("::")
    place = Path(location).expanduser().resolve()
    is_ours = location != "." and place.exists() and place.is_relative_to(root)
    return (place.relative_to(root).as_posix() if is_ours else location) + separator + name
