"""What is provisioned for which component."""

from __future__ import annotations

import pkgutil
from typing import TYPE_CHECKING

from pytest_assertiva.errors import Unanswered
from pytest_assertiva.workspace.provision.postgres import provide_postgres
from pytest_assertiva.workspace.provision.yard import Yard

if TYPE_CHECKING:
    from pytest_assertiva.workspace.lab import Lab

_PROVIDERS = {"python": "python:provide_python", "javascript": "node:provide_node", "jvm": "java:provide_java"}


def provision(lab: Lab) -> None:
    """What cannot be had blocks the components that need it."""
    yard = Yard(lab)
    for component in lab.components:
        if provider := _PROVIDERS.get(component.runner.ecosystem):
            try:
                pkgutil.resolve_name(f"{__package__}.{provider}")(yard, component)
            except Unanswered as failure:
                lab.unprovided[component] = str(failure)
    try:
        if len(lab.unprovided) < len(lab.components):
            provide_postgres(yard)
    except Unanswered as failure:
        lab.unprovided = dict.fromkeys(lab.components, str(failure)) | lab.unprovided
