"""The output of the commands that run no test. They need no report model, whose import would be most of their time."""

import argparse
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from pytest_assertiva.cli.output import print_lines, write_somewhere
from pytest_assertiva.errors import ExitStatus
from pytest_assertiva.home import write_atomically
from pytest_assertiva.report.text import printable


def save(arguments: argparse.Namespace, root: Path, name: str, text: str) -> Path:
    data = text.encode(errors="replace")
    return write_somewhere(arguments, root, lambda folder: write_atomically(folder / name, data)) / name


def answer(
    arguments: argparse.Namespace, root: Path, name: str, data: Mapping[str, object], lines: Iterable[str]
) -> ExitStatus:
    """`data` has a `headline`."""
    encoded = json.dumps({"schema": 1, **data}, separators=(",", ":"))
    if arguments.report_dir:
        save(arguments, root, f"{name}.json", encoded)
    if arguments.json:
        print_lines([(encoded, "")])
    else:
        shown = [str(data["headline"]), *([] if arguments.one_line else lines)]
        print_lines([(printable(line.expandtabs(4)), "") for line in shown])
    return ExitStatus.DONE
