"""Serves the commands to a coding agent over MCP, on standard input and output. No tool approves or grants consent.

examples:
  assertiva mcp           for the project that this folder is in
  assertiva mcp ../shop
"""

import argparse
from pathlib import Path

from pytest_assertiva.errors import ExitStatus, Refusal, Unanswered
from pytest_assertiva.extras import install_command
from pytest_assertiva.home import project_around


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, default=Path(), help="the project (default: this one)")


def run(arguments: argparse.Namespace) -> int:
    if not (folder := arguments.path.expanduser().resolve()).is_dir():
        raise Refusal(f"{arguments.path} is not a folder. Name the project's top folder.")
    try:
        from pytest_assertiva.agents.server import make_server
    except ImportError:
        raise Unanswered(f"This needs version 2 of the MCP SDK. Run: {install_command('mcp')}") from None
    make_server(project_around(folder)).run()
    return ExitStatus.DONE
