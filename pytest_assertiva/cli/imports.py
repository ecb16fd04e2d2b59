"""The options that bring in other tools' reports."""

import argparse
from collections.abc import Callable

_OPTIONS = {
    "--test-results": ("tests", "JUnit XML, TRX, CTRF or Allure"),
    "--coverage-report": ("coverage", "coverage.py JSON, istanbul, LCOV, Cobertura, Clover, JaCoCo or a Go profile"),
    "--mutation-report": ("mutation", "Stryker JSON, PIT XML, a cosmic-ray dump or mutmut's counts"),
    "--contract": ("contract", "a Pact contract or verification"),
    "--accessibility-report": ("accessibility", "axe-core JSON"),
}


def add_import_options(parser: argparse.ArgumentParser) -> None:
    """`imports` becomes a list of pairs: a kind of report, and a file, folder or glob."""
    group = parser.add_argument_group("other tools' reports (a file, a folder or a quoted glob; repeatable)")
    for flag, (kind, formats) in _OPTIONS.items():
        group.add_argument(flag, dest="imports", action="append", type=_of_kind(kind), metavar="PATH", help=formats)


def _of_kind(kind: str) -> Callable[[str], tuple[str, str]]:
    def path(text: str) -> tuple[str, str]:
        if not text:
            raise argparse.ArgumentTypeError("the path is empty")
        return kind, text

    return path
