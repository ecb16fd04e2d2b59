"""How safe some code is to refactor."""

from typing import Literal

from pydantic import Field

from pytest_assertiva.evidence.base import Record

Readiness = Literal["READY", "READY_WITH_GAPS", "NOT_READY", "UNKNOWN"]


class FunctionReadiness(Record):
    name: str
    readiness: Readiness
    tests: int = Field(description="How many tests reach it.")
    proven_tests: int = Field(description="How many of those were seen to fail when code was broken.")
    mutants: int
    mutants_caught: int
    gaps: list[str]


class Refactor(Record):
    target: str
    readiness: Readiness
    gaps: list[str] = Field(default_factory=list, description="What would change the answer.")
    functions: list[FunctionReadiness] = Field(default_factory=list)
    unsteady: list[str] = Field(default_factory=list, description="Tests that reach it and do not always pass.")
