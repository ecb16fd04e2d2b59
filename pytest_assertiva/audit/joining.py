"""Lets another command take single steps of an audit, in a lab that it has opened itself."""

import argparse
import contextlib
from collections.abc import Iterator

from pytest_assertiva.audit.state import Audit
from pytest_assertiva.workspace.copies import project_files
from pytest_assertiva.workspace.lab import ProjectCopy

_NOT_ASKED = {"changed_since": None, "shard": None, "replay": None, "no_cache": False}


@contextlib.contextmanager
def audit_in(copy: ProjectCopy, **options: object) -> Iterator[Audit]:
    """The caller sets `execution` and `report` before a step that comes after the run."""
    lab, asked = copy.lab, argparse.Namespace(**_NOT_ASKED | options)
    with contextlib.ExitStack() as cleanup:
        audit = Audit(lab.root, asked, lab.settings, lab.setup, lab.consent, sorted(project_files(lab.root)), cleanup)
        audit.lab, audit.copy = lab, copy
        yield audit
