"""The options and the output that every reporting command shares."""

import argparse
import contextlib
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
lazy import tempfile

from pytest_assertiva import progress
from pytest_assertiva.errors import ExitStatus, Refusal
from pytest_assertiva.home import home_folder, project_home
lazy from pytest_assertiva.evidence.report import Report
lazy from pytest_assertiva.formats.ctrf import ctrf_report
lazy from pytest_assertiva.report.encoding import encode, encode_report
lazy from pytest_assertiva.report.files import write_report
lazy from pytest_assertiva.report.markdown import markdown_summary
lazy from pytest_assertiva.report.sarif import sarif_log
lazy from pytest_assertiva.report.terminal import one_line, summary_lines

_COLOURS = {"heading": 1, "bad": 31, "warn": 33, "good": 32, "dim": 2}


def add_printing_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("output")
    group.add_argument("--report-dir", type=Path, metavar="DIR", help="where the report goes (default: ASSERTIVA_HOME)")
    printed = group.add_mutually_exclusive_group()
    printed.add_argument("--json", action="store_true", help="print the JSON report and nothing else")
    printed.add_argument("--one-line", action="store_true", help="print the conclusion and nothing else")
    return group


def add_output_options(parser: argparse.ArgumentParser) -> None:
    group = add_printing_options(parser)
    group.add_argument("--markdown", type=Path, metavar="FILE", help="append a summary, as for a CI job's page")
    group.add_argument("--sarif", type=Path, metavar="FILE", help="write the findings as SARIF")
    group.add_argument("--ctrf", type=Path, metavar="FILE", help="write the tests' results as CTRF")


def report_folder(arguments: argparse.Namespace, root: Path) -> Path:
    chosen: Path | None = arguments.report_dir
    return chosen.expanduser().resolve() if chosen else project_home(root) / "reports"


def write_somewhere(arguments: argparse.Namespace, root: Path, write: Callable[[Path], object]) -> Path:
    """Returns the folder. One that is full or read-only must not cost the answer, which may have taken hours."""
    folder = report_folder(arguments, root)
    try:
        write(folder)
        return folder
    except OSError as error:
        problem = f"Cannot write the report to {folder}: {error.strerror}."
    with contextlib.ExitStack() as cleanup:
        try:
            spare = Path(tempfile.mkdtemp(prefix="assertiva-report-"))
            cleanup.callback(shutil.rmtree, spare, ignore_errors=True)
            write(spare)
        except OSError:
            raise Refusal(f"{problem} Name another folder with --report-dir.") from None
        cleanup.pop_all()
    if not folder.is_relative_to(home_folder()):
        raise Refusal(f"{problem} It is in {spare}. Name another folder with --report-dir.")
    progress.tell(f"assertiva: {problem} It is in {spare}. Set ASSERTIVA_HOME to a folder that can be written.")
    return spare


def deliver(report: Report, arguments: argparse.Namespace, root: Path, name: str) -> ExitStatus:
    """Write the report's files, print what was asked for, and give the status that its gates call for."""
    evidence = encode_report(report)
    folder = write_somewhere(arguments, root, lambda folder: write_report(report, folder, name, evidence))
    try:
        _write_exports(report, arguments)
    except OSError as error:
        raise Refusal(f"Cannot export the report, which is in {folder}: {error}. Name another file.") from None
    if arguments.json:
        # Not from the file, which a run beside this one may have replaced.
        _print(evidence + b"\n")
    elif arguments.one_line:
        print_lines([(one_line(report), "")])
    else:
        print_lines(summary_lines(report, folder, shutil.get_terminal_size().columns, name))
    return ExitStatus.GATE_FAILED if any(gate.failed for gate in report.gates) else ExitStatus.DONE


def _write_exports(report: Report, arguments: argparse.Namespace) -> None:
    if arguments.markdown:
        with arguments.markdown.open("a", encoding="utf-8", errors="replace") as summary:
            summary.write(markdown_summary(report))
    if arguments.ctrf:
        _export(arguments.ctrf, encode(ctrf_report(report)))
    if arguments.sarif:
        _export(arguments.sarif, sarif_log(report))


def _export(file: Path, data: bytes) -> None:
    """In place: the user may name a link, a pipe or a device, which must not be replaced."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)


def print_lines(lines: list[tuple[str, str]]) -> None:
    colours = _COLOURS if _is_coloured() else {}
    shown = (f"\x1b[{colours[tone]}m{text}\x1b[0m\n" if tone in colours else f"{text}\n" for text, tone in lines)
    _print("".join(shown).encode(sys.stdout.encoding, "replace"))


def _print(data: bytes) -> None:
    progress.finish()
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    except BrokenPipeError:
        # A reader such as `head` has seen enough. That changes no verdict, and Python's flush at exit must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _is_coloured() -> bool:
    """By the same variables as pytest."""
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")
