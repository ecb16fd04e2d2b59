"""`--execute`: runs each component's tests in a copy."""

import os
from dataclasses import replace
from pathlib import Path

from pytest_assertiva.audit.state import Audit
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.run import Run
from pytest_assertiva.home import home_folder
from pytest_assertiva.remembering import remember
from pytest_assertiva.workspace.lab import Execution


def narrow(audit: Audit) -> None:
    """`--only`. A path may start from the current folder or from the project's."""
    tests = []
    for written in audit.options.only:
        location, separator, name = written.partition("::")
        path = audit.project_path(location)
        if path is None and not separator:
            raise Refusal(f"--only {written}: there is no such file or folder in {audit.root}. Check the path.")
        tests.append((path or location.replace(os.sep, "/")) + separator + name)
    audit.request = replace(audit.request, tests=None if "." in tests else tests)


def _clear_the_last_report(folder: Path) -> None:
    """So that a run which is killed cannot pass for it, and a folder that cannot be used is refused now."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("audit.json", "audit.html", "mutation.json"):
            (folder / name).unlink(missing_ok=True)
    except OSError as error:
        # For the default folder, a spare one is found at the end.
        if not folder.is_relative_to(home_folder()):
            raise Refusal(f"Cannot write the report: {error}. Name another folder with --report-dir.") from None


def execute(audit: Audit) -> None:
    _clear_the_last_report(audit.options.report_dir)
    nothing = audit.request.tests == [] and not audit.request.whole
    if nothing or (audit.components and all(c.path in audit.spared for c in audit.components)):
        audit.execution = Execution(Run(root=str(audit.root)))
    else:
        # Trials collect the whole suite, and must know what to leave out of it.
        request = replace(audit.request, collect_all=bool(audit.options.mutate or audit.options.prove))
        audit.execution = audit.copy.run(request, leave_out=audit.spared)


def keep_history(audit: Audit) -> None:
    if audit.execution and audit.execution.run.tests:
        remember(audit.root, [part.run for part in audit.execution.parts], audit.report, audit.settings)
