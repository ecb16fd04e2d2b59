"""The options of every command that runs a project's tests."""

from __future__ import annotations

import argparse
import os
import shlex
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_assertiva.workspace.lab import Setup


def add_running_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("running the tests")
    group.add_argument("--python", metavar="PATH", help="the interpreter or environment (default: the project's own)")
    group.add_argument("--runner", default="", metavar="NAME", help="the test runner (default: the declared one)")
    group.add_argument(
        "--runner-args",
        type=shlex.split,
        action="extend",
        default=[],
        metavar="ARGS",
        help="more arguments for the runner, as in --runner-args='-k cart'",
    )
    group.add_argument(
        "--pass-env",
        action="append",
        default=[],
        metavar="NAME",
        help="let a credential or runner variable reach the tests; repeatable",
    )
    group.add_argument("--timeout", type=seconds, metavar="SECONDS", help="the limit for each run of the tests")
    group.add_argument("--provision", action="store_true", help="install what the tests need, outside the project")


def seconds(text: str) -> float:
    if not 0 < (value := float(text)) < 1e7:
        raise ValueError(text)
    return value


def setup_of(arguments: argparse.Namespace) -> Setup:
    from pytest_assertiva.workspace.lab import Setup

    python = arguments.python
    if python and (os.sep in python or os.path.isdir(python)):
        python = os.path.abspath(os.path.expanduser(python))
    names = [name for written in arguments.pass_env for name in written.replace(",", " ").split()]
    return Setup(python, arguments.runner, arguments.runner_args, names, arguments.timeout, arguments.provision)
