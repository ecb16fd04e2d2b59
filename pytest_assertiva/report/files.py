"""The built-in reporter: `audit.json`, `audit.html` and `mutation.json`."""

from pathlib import Path

import pluggy

from pytest_assertiva.evidence.report import Report
from pytest_assertiva.formats.stryker import stryker_report
from pytest_assertiva.home import write_atomically
from pytest_assertiva.report.encoding import encode, encode_report
from pytest_assertiva.report.page import build_page

hookimpl = pluggy.HookimplMarker("pytest")


@hookimpl
def pytest_assertiva_report(report: Report, directory: Path) -> None:
    evidence = encode_report(report)
    write_atomically(directory / "audit.json", evidence)
    write_atomically(directory / "audit.html", build_page(evidence))
    if report.mutation and report.mutation.mutants:
        write_atomically(directory / "mutation.json", encode(stryker_report(report)))
    else:
        (directory / "mutation.json").unlink(missing_ok=True)
