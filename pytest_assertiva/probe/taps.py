"""Puts taps on the checks in a file."""

import ast
from typing import Any

from pytest_assertiva.probe.project import Role

PLACEHOLDER = "<assertiva taps>"


def add_taps(tree: ast.Module, role: Role) -> Any:
    return None
