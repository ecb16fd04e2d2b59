"""What to know before testing a function. None of the project's code is run.

examples:
  assertiva context shop/cart.py::total --blind             what it should do, without its body
  assertiva context total --blind --spec docs/pricing.md    with the passages of a specification
  assertiva context shop/cart.py:41                         with its body, callers, tests and surviving mutants
"""

import argparse
from pathlib import Path

from pytest_assertiva.cli.answers import answer
from pytest_assertiva.cli.output import add_printing_options
from pytest_assertiva.errors import Refusal
from pytest_assertiva.home import project_around
from pytest_assertiva.probe.bulk import rare_collections
lazy from pytest_assertiva.context.briefing import brief
lazy from pytest_assertiva.context.budget import fit
lazy from pytest_assertiva.context.index.store import load_index
lazy from pytest_assertiva.context.telling import context_lines

_FEWEST_CHARS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", metavar="TARGET", help="path, path::function, path:LINE, or the name of a function or class")
    add("--blind", action="store_true", help="leave out the body, and all that is read from it")
    add("--spec", type=Path, action="append", default=[], metavar="FILE", help="a specification; repeatable")
    add("--max-chars", type=int, default=12_000, metavar="N", help="the most characters to print (default: 12000)")
    add_printing_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.max_chars < _FEWEST_CHARS:
        raise Refusal(f"--max-chars must be at least {_FEWEST_CHARS}.")
    root = project_around(Path.cwd().resolve())
    with rare_collections():
        data = brief(load_index(root), arguments.target, arguments.blind, arguments.spec)
        fit(data, arguments.max_chars)
        return answer(arguments, root, "context", data, context_lines(data))
