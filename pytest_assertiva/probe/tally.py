"""Counts the checks that run in each attempt."""

from typing import Any

import pytest

from pytest_assertiva.probe.project import Project, Role


class Tally:
    def __init__(self, project: Project) -> None:
        self.phase = "setup"
        self.helpers: list[str] = []

    def for_file(self, path: str, role: Role, plan: Any) -> object:
        return None

    def begin(self, item: pytest.Item) -> None:
        self.phase = "setup"

    def take(self) -> dict[str, Any]:
        return {}
