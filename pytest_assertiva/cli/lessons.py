"""What the tests here keep missing, worked out from the mutants that survived in earlier runs.

examples:
  assertiva lessons                 list them
  assertiva lessons pin 3fa2c1      keep it, and show it for every function
  assertiva lessons forget 3fa2c1   stop showing it
  assertiva lessons promote 3fa2c1  show it in all your projects
"""

import argparse
from pathlib import Path

from pytest_assertiva.cli.answers import answer
from pytest_assertiva.cli.output import add_printing_options
from pytest_assertiva.errors import Refusal
from pytest_assertiva.home import project_around
from pytest_assertiva.report.text import counted
lazy from pytest_assertiva.context.lessons import Lessons
lazy from pytest_assertiva.context.past import survivors_of

_DONE = {"pin": "Pinned", "forget": "Forgot", "promote": "Promoted"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", default="list", type=str.lower, choices=["list", *_DONE])
    parser.add_argument("id", nargs="?", metavar="ID", help="a lesson's id, from the list")
    add_printing_options(parser)


def run(arguments: argparse.Namespace) -> int:
    root = project_around(Path.cwd().resolve())
    lessons = Lessons(root, survivors_of(root))
    if (arguments.action == "list") != (arguments.id is None):
        raise Refusal("Give pin, forget or promote with one lesson's id, or no argument for the list.")
    done = ""
    if arguments.id is not None:
        getattr(lessons, arguments.action)(chosen := lessons.find(arguments.id))
        done = f"{_DONE[arguments.action]} {chosen.id}. "
    listed = lessons.listed()
    none = "No lessons. They come from mutants that survive in several functions: run `assertiva audit --mutate`."
    headline = done + (f"{counted(len(listed), 'lesson')}." if listed else none)
    rows = [
        {"id": one.id, "state": state, "text": lessons.text(one), "functions": one.functions} for one, state in listed
    ]
    lines = (f"  {row['id']}  {row['state']:8}  {row['text']}" for row in rows)
    return answer(arguments, root, "lessons", {"headline": headline, "lessons": rows}, lines)
