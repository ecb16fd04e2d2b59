"""Uses every control of a web page in Chromium, and reports where the page contradicts itself. See docs/pages.md."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pytest_assertiva.pages.check import in_own_thread
from pytest_assertiva.pages.criteria import Criterion
from pytest_assertiva.pages.options import Options
from pytest_assertiva.pages.reporting import PageReport, page_report

__all__ = ["Criterion", "PageReport", "check_page"]


def check_page(target: str | os.PathLike[str], criteria: Iterable[Criterion] = (), **options: Any) -> PageReport:
    """`target` is a folder, an HTML file or a local URL, and `options` are the fields of `Options`.

    Raises `errors.Unanswered` if the page cannot be checked, and `errors.Refusal` on misuse.
    """
    outcome = in_own_thread(os.fspath(target), Options(**options), criteria)
    return page_report(outcome, shlex.join(["assertiva", "page", os.fspath(target)]), Path.cwd())
