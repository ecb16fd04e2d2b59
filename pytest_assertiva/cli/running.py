"""The options of every command that runs a project's tests."""

import argparse
import contextlib
import os
import shlex
from pathlib import Path

lazy from pytest_assertiva.settings import Settings, load_settings
lazy from pytest_assertiva.workspace.lab import Setup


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
    with contextlib.suppress(ValueError):
        if 0 < (value := float(text)) < 1e7:
            return value
    raise argparse.ArgumentTypeError(f"give a number of seconds that is more than 0, such as 90, and not {text!r}.")


def count(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**31):
        raise argparse.ArgumentTypeError(f"give a whole number that is 0 or more, and not {text!r}.")
    return int(text)


def add_mutation_limits(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("mutation testing")
    group.add_argument("--workers", type=count, metavar="N", help="mutants to run at once (default: one for each core)")
    group.add_argument("--budget", type=seconds, metavar="SECONDS", help="stop after this long, with a partial result")
    return group


def settings_of(arguments: argparse.Namespace, root: Path) -> Settings:
    """The project's, with the limits that the command line gives."""
    settings = load_settings(root)
    for name in ("workers", "budget"):
        if (value := getattr(arguments, name)) is not None:
            settings.update(name, value, f"--{name}")
    return settings


def setup_of(arguments: argparse.Namespace) -> Setup:
    python = arguments.python
    if python and (os.sep in python or os.path.isdir(python)):
        python = os.path.abspath(os.path.expanduser(python))
    names = [name for written in arguments.pass_env for name in written.replace(",", " ").split()]
    return Setup(python, arguments.runner, arguments.runner_args, names, arguments.timeout, arguments.provision)
