"""Sets up a coding agent or CI. It shows what it writes, asks first at a terminal, and keeps existing settings.

examples:
  assertiva init --dry-run     show what the skill and the hook would add
  assertiva init               add them
  assertiva init --ci --source git+https://HOST/OWNER/assertiva@TAG
"""

import argparse
import sys
from pathlib import Path

from pytest_assertiva.cli.answers import answer
from pytest_assertiva.cli.output import add_printing_options, print_lines
from pytest_assertiva.home import project_around
from pytest_assertiva.report.text import printable
lazy from pytest_assertiva.agents import setup


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--skill", action="store_true", help="the skill (default: this and --hook)")
    add("--hook", action="store_true", help="an end-of-turn hook for Claude Code, which runs verify and page")
    add("--ci", action="store_true", help="a GitHub Actions workflow that runs verify")
    add("--source", metavar="URL_OR_PATH", help="where the workflow installs Assertiva from; implies --ci")
    add("--skills-dir", default=".claude/skills", metavar="DIR", help="where skills go (default: .claude/skills)")
    add("--force", action="store_true", help="replace a skill or workflow that differs")
    asking = parser.add_mutually_exclusive_group()
    asking.add_argument("--dry-run", action="store_true", help="write nothing")
    asking.add_argument("-y", "--yes", action="store_true", help="do not ask")
    add_printing_options(parser)


def run(arguments: argparse.Namespace) -> int:
    root = project_around(Path.cwd().resolve())
    wants_ci = arguments.ci or arguments.source is not None
    is_default = not (arguments.skill or arguments.hook or wants_ci)
    proposals = [setup.skill(root, arguments.skills_dir)] if arguments.skill or is_default else []
    proposals += [setup.hook(root)] if arguments.hook or is_default else []
    proposals += [setup.workflow(root, arguments.source)] if wants_ci else []
    due = [one for one in proposals if not one.is_in_place and (arguments.force or not one.loses_content)]
    is_shown = not (arguments.json or arguments.one_line)
    if is_shown:
        print_lines([(printable(line), "") for proposal in due for line in proposal.diff()])
    may_write = not arguments.dry_run and (arguments.yes or not (due and is_shown and sys.stdin.isatty()) or _agrees())
    for proposal in due if may_write else ():
        proposal.write(root)
    states = {one.path: "up to date" if one.is_in_place else "kept" for one in proposals}
    states |= {one.path: "written" if may_write else "not written" for one in due}
    advice = " A kept file differs from ours, and --force replaces it." * ("kept" in states.values())
    headline = "; ".join(f"{path}: {state}" for path, state in states.items()) + f".{advice}"
    files = [{"path": one.path, "state": states[one.path], "diff": one.diff()} for one in proposals]
    return answer(arguments, root, "init", {"headline": headline, "files": files}, ())


def _agrees() -> bool:
    print("Write this? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
