"""The verdict for GitHub Actions: annotations on the changed files, and the step's output."""

import os
from collections.abc import Iterator
from pathlib import Path

from pytest_assertiva.verify.verdict import VerifyReport

_IN_TEXT = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_TEXT | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(report: VerifyReport, root: Path) -> Iterator[str]:
    top = Path(os.environ.get("GITHUB_WORKSPACE") or root).resolve()
    folder = root.relative_to(top) if root.is_relative_to(top) else Path()
    for finding in report.findings:
        kind = "error" if finding.fingerprint in report.blocking else "warning" if finding.waived is None else "notice"
        file, title = ((folder / finding.path).as_posix(), f"assertiva {finding.rule}")
        text = f"{finding.message} {finding.fix if finding.waived is None else f'Waived: {finding.waived}'}".strip()
        properties = f"file={file.translate(_IN_PROPERTY)},line={finding.line},title={title.translate(_IN_PROPERTY)}"
        yield f"::{kind} {properties}::{text.translate(_IN_TEXT)}"
    for reason in report.incomplete:
        yield f"::error title=assertiva::{reason.translate(_IN_TEXT)}"


def set_output(report: VerifyReport) -> None:
    if file := os.environ.get("GITHUB_OUTPUT"):
        with open(file, "a", encoding="utf-8") as outputs:
            outputs.write(f"verdict={report.verdict}\n")
