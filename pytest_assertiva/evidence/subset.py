"""Which tests a run was narrowed to, and why."""

from pydantic import Field

from pytest_assertiva.evidence.base import Record


class Choice(Record):
    id: str = Field(description="A test, or the folder of a component.")
    chosen: bool
    reason: str


class Subset(Record):
    reference: str
    base: str = Field(description="The commit that the working tree was compared with.")
    changes: list[str] = Field(default_factory=list, description="The files that differ from it.")
    tests: list[Choice] = Field(default_factory=list)
    reordered: bool = Field(default=False, description="The likeliest failures ran first.")
    notes: list[str] = Field(default_factory=list)
    seconds: float = Field(default=0.0, description="How long choosing took.")

    @property
    def is_empty(self) -> bool:
        return bool(self.tests) and not any(test.chosen for test in self.tests)
