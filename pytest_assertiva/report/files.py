"""The built-in reporter: `audit.json`, `audit.html` and `mutation.json`."""

from pathlib import Path

import pluggy

from pytest_assertiva.evidence.report import Report
from pytest_assertiva.home import write_atomically
from pytest_assertiva.report.encoding import encode, encode_report
from pytest_assertiva.report.page import build_page

hookimpl = pluggy.HookimplMarker("pytest")


@hookimpl
def pytest_assertiva_report(report: Report, directory: Path) -> None:
    write_report(report, directory)


def write_report(report: Report, directory: Path, name: str = "audit", evidence: bytes = b"") -> Path:
    """Writes NAME.json, NAME.html and any mutants, and returns the page. A subclass's own fields reach the JSON."""
    evidence = evidence or encode_report(report)
    page = directory / f"{name}.html"
    write_atomically(directory / f"{name}.json", evidence)
    write_atomically(page, build_page(evidence, name))
    # Commands share a folder, so none may replace the mutants of another.
    mutants = directory / ("mutation.json" if name == "audit" else f"{name}.mutation.json")
    if report.mutation and report.mutation.mutants:
        from pytest_assertiva.formats.stryker import stryker_report

        write_atomically(mutants, encode(stryker_report(report)))
    else:
        mutants.unlink(missing_ok=True)
    return page
