"""What a change to a function can break, and who knows it. None of the project's code is run.

examples:
  assertiva impact shop/cart.py::total          blast radius, callers, tests, reviewers and a picture
  assertiva impact "refunds are rounded down"   the files to look at
"""

import argparse
from pathlib import Path

from pytest_assertiva.cli.answers import answer, save
from pytest_assertiva.cli.output import add_printing_options
from pytest_assertiva.home import project_around
from pytest_assertiva.probe.bulk import rare_collections
lazy from pytest_assertiva.context.impact import impact_of
lazy from pytest_assertiva.context.index.store import load_index
lazy from pytest_assertiva.context.picture import call_graph
lazy from pytest_assertiva.context.search import files_for
lazy from pytest_assertiva.context.targets import find_target, is_sentence
lazy from pytest_assertiva.context.telling import impact_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="path, path::function, path:LINE, a name, or a sentence")
    add_printing_options(parser)


def run(arguments: argparse.Namespace) -> int:
    root = project_around(Path.cwd().resolve())
    with rare_collections():
        index = load_index(root)
        if is_sentence(index, arguments.target):
            data = files_for(index, arguments.target)
        else:
            target = find_target(index, arguments.target)
            data = impact_of(index, target)
            data["picture"] = str(save(arguments, root, "impact.svg", call_graph(index, target)))
        return answer(arguments, root, "impact", data, impact_lines(data))
