"""What the `assertiva_page` fixture gives."""

import os
from collections.abc import Callable
from typing import Any

from pytest_assertiva.pages import Criterion, PageReport, check_page

PageChecker = Callable[..., PageReport]


def check_or_fail(target: str | os.PathLike[str], *criteria: Criterion, **options: Any) -> PageReport:
    __tracebackhide__ = True
    report = check_page(target, criteria, **options)
    if not report.passed:
        raise AssertionError(report.explain())
    return report
