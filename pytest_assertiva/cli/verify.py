"""Are this change's tests evidence for it? Runs old and new tests on old and new code, in disposable copies.

examples:
  assertiva verify                           uncommitted work, or if there is none, this branch
  assertiva verify --base origin/main        everything since the branch left main
  assertiva verify --staged                  what the next commit would hold
  assertiva verify --mutate --strict         also fail if a changed line can break unnoticed
"""

import argparse
from pathlib import Path

from pytest_assertiva.cli.output import add_output_options, deliver, print_lines, report_folder
from pytest_assertiva.cli.running import add_mutation_limits, add_running_options, settings_of, setup_of
from pytest_assertiva.errors import ExitStatus, Refusal
from pytest_assertiva.home import project_around
from pytest_assertiva.probe.bulk import rare_collections, set_aside
lazy from pytest_assertiva.verify import github
lazy from pytest_assertiva.verify.change import read_change
lazy from pytest_assertiva.verify.verdict import Demands, verify


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, help="the project (default: the one that this folder is in)")
    parser.add_argument("--base", metavar="REF", help="the change is everything since the merge base with REF")
    parser.add_argument("--staged", action="store_true", help="leave out what is not staged")
    parser.add_argument("--mutate", action="store_true", help="also mutation-test the changed lines")
    parser.add_argument("--strict", action="store_true", help="exit with 1 also if something is unproven")
    parser.add_argument("--github", action="store_true", help="also print annotations for GitHub Actions")
    add_mutation_limits(parser)
    add_running_options(parser)
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> int:
    with rare_collections():
        status = _verify(arguments)
        set_aside()  # Spares the collection at exit.
    return status


def _verify(arguments: argparse.Namespace) -> int:
    if arguments.github and arguments.json:
        raise Refusal("--json prints nothing but the report, and --github prints annotations. Choose one.")
    root = arguments.path.expanduser().resolve() if arguments.path else project_around(Path.cwd().resolve())
    if not root.is_dir():
        raise Refusal(f"{arguments.path} is not a folder. Name the project's top folder, and a revision with --base.")
    outputs = (report_folder(arguments, root), arguments.markdown, arguments.sarif, arguments.ctrf)
    own_files = [path.resolve() for path in outputs if path and not root.is_relative_to(path.resolve())]
    change = read_change(root, arguments.base, arguments.staged, own_files)
    report = verify(
        change, settings_of(arguments, root), setup_of(arguments), Demands(arguments.strict, arguments.mutate)
    )
    status = deliver(report, arguments, root, "verify")
    if arguments.github:
        print_lines([(line, "") for line in github.annotations(report, root)])
        github.set_output(report)
    if report.changed_files:
        return ExitStatus.PROJECT_CHANGED
    return status if status or report.complete else ExitStatus.UNANSWERED
