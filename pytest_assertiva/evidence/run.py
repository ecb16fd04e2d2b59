"""One run of a suite: its tests, their attempts, and the assertions in each attempt.

Paths are relative to the project, with forward slashes. Lines count from 1.
"""

from typing import Literal

from pydantic import Field

from pytest_assertiva.evidence.base import Record
from pytest_assertiva.evidence.lines import lines_of
from pytest_assertiva.evidence.outcomes import RED as RED
from pytest_assertiva.evidence.outcomes import Outcome as Outcome

SCRIPT_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")

Use = tuple[str, str, str, int, str]
"""`read`, `list` or `spawn`; the file or folder; the project path and line that asked; the library in between."""


class Crash(Record):
    """The first exception that failed an attempt."""

    phase: str = "call"
    types: list[str] = Field(description="Its class, then the base classes.")
    message: str = ""
    frames: list[tuple[str, int, str]] = Field(default_factory=list, description="Project frames, innermost last.")
    fixture: str | None = None
    in_project: bool = Field(default=True, description="The innermost frame is the project's.")


class Raised(Record):
    """The exception that ended a block which expected one."""

    type: str
    line: int = Field(description="The line of the block that raised it.")
    origin: Literal["source", "test", "mock", "library"] = Field(
        description="`source` if it passed through the code under test, else where it began."
    )
    mistake: bool = Field(default=False, description="It is the kind that a typo or a wrong call causes.")
    end: tuple[int, int] | None = Field(default=None, description="Where the block's own failing expression ends.")


class Assertion(Record):
    """A check that ran in one attempt."""

    path: str
    line: int
    column: int = 0
    kind: str = Field(description="assert, raises, warns, unittest, mock, fail, helper or doctest.")
    runs: int = 1
    failures: int = 0
    phase: Literal["setup", "call", "teardown"] = "call"
    traits: list[str] = Field(default_factory=list, description="What held of its values on every run.")
    via: list[tuple[str, int]] = Field(default_factory=list, description="Project callers, innermost first.")
    thread: Literal["thread", "pool", "task"] | None = Field(
        default=None, description="Set when a failure would not reach the runner by itself."
    )
    raised: Raised | None = None


class Call(Record):
    """What a call written in test code turned out to call. Its place is where the call ends."""

    path: str
    line: int
    column: int
    target: Literal["source", "test", "mock", "library"]
    name: str = ""
    defined: tuple[str, int] | None = None
    lazy: bool = Field(default=False, description="It returns a coroutine or generator, and runs nothing yet.")
    may_check: bool = Field(default=False, description="It can raise an assertion error of its own.")


class Subtest(Record):
    name: str
    outcome: Outcome
    failure: str | None = None


class Attempt(Record):
    """One pass through a test's set-up, body and teardown. A retry is another attempt."""

    outcome: Outcome
    duration: float = 0.0
    failure: str | None = Field(default=None, description="The failure's text, or the reason for a skip.")
    crash: Crash | None = None
    uses: tuple[Use, ...] = Field(default=(), exclude=True)
    fixtures: tuple[str, ...] = Field(default=(), exclude=True, description="Those asked for while it ran.")
    subtests: list[Subtest] = Field(default_factory=list)
    assertions: list[Assertion] = Field(default_factory=list)
    examples: int | None = Field(default=None, description="Inputs that a property-based test ran to the end.")
    reach: dict[str, str] = Field(
        default_factory=dict, description="For each file, a hexadecimal number whose bit N is set if line N ran."
    )
    effects: list[str] = Field(default_factory=list, description="What it did outside the process.")
    observed: bool = Field(default=False, description="Assertions and reach were recorded.")
    calls: list[Call] = Field(default_factory=list, exclude=True)
    turns: dict[str, tuple[str, str]] = Field(
        default_factory=dict, exclude=True, description="Branching lines entered and passed over, written as `reach`."
    )

    @property
    def starts_processes(self) -> bool:
        """What they run is in no `reach`."""
        return "spawn" in self.effects or "fork" in self.effects

    def lines(self, path: str) -> list[int]:
        """The lines of one file at which a statement ran."""
        return lines_of(int(self.reach.get(path, "0"), 16))


class Waiver(Record):
    rule: str | None = Field(default=None, description="Without one, every rule is waived.")
    reason: str


class Proof(Record):
    """What happened when the code that a test runs was broken on purpose."""

    verdict: Literal["proven", "crash-only", "unproven", "not-run"]
    tried: int = Field(default=0, description="Breaks that the test ran against.")
    exhausted: bool = Field(default=False, description="No break was left to try.")
    path: str | None = Field(default=None, description="Where the break was that it caught, or crashed on.")
    line: int | None = None
    original: str | None = None
    replacement: str | None = None


class FailureNote(Record):
    """A test's first failure in a run, set against earlier runs."""

    fingerprint: str = Field(description="The same for the same cause, whatever the line numbers and addresses.")
    summary: str
    stage: Literal["collection", "fixture", "step", "assertion"]
    novelty: Literal["new", "recurring", "regression"]
    origin: Literal["product", "test", "environment"] = Field(description="Inferred.")
    stability: Literal["stable", "flaky", "failing", "unknown"]


def name_of(test_id: str) -> str:
    """A test's id without its parameters."""
    if "[" not in test_id:
        return test_id
    path, separator, rest = test_id.partition("::")
    # In JavaScript a name is free text, and each case has its own.
    return test_id if path.endswith(SCRIPT_SUFFIXES) else path + separator + rest.partition("[")[0]


class Test(Record):
    """One invocation: a test with one set of parameters."""

    __test__ = False

    id: str
    outcome: Outcome = "not-run"
    path: str = Field(default="", description="The file that defines it.")
    line: int | None = None
    markers: list[str] = Field(default_factory=list)
    waivers: list[Waiver] = Field(default_factory=list)
    fixtures: list[str] = Field(default_factory=list, exclude=True)
    depends: tuple[str, ...] = Field(default=(), exclude=True, description="Files that it says it depends on.")
    flaky: bool = Field(default=False, description="It failed, and then passed on a retry.")
    attempts: list[Attempt] = Field(default_factory=list)
    proof: Proof | None = None
    failure: FailureNote | None = None

    @property
    def name(self) -> str:
        """The id without its parameters."""
        return name_of(self.id)

    @property
    def duration(self) -> float:
        return sum(attempt.duration for attempt in self.attempts)


LINE_SETS = ("reached", "entered", "passed_over", "outside_tests", "entered_outside", "passed_over_outside")
"""The fields of a `LoadedFile` that are sets of lines."""


class LoadedFile(Record):
    """A project file that the run executed. Sets of lines are written as in `Attempt.reach`."""

    path: str
    role: Literal["source", "test"]
    measured: bool = Field(default=True, description="False if it was loaded in a way that hides its lines.")
    reached: str = "0"
    outside_tests: str = Field(default="0", description="Lines that ran at import or collection.")
    entered: str = Field(default="0", description="Branching lines whose block was entered.")
    watched: list[str] = Field(default_factory=list, description="The kinds of assertion that a bridge sees here.")
    passed_over: str = Field(default="0", description="Branching lines that went the other way.")
    entered_outside: str = Field(default="0", description="Those of `entered` that did so at import or collection.")
    passed_over_outside: str = Field(default="0", description="Likewise for `passed_over`.")


class FileCoverage(Record):
    """One file, counted as coverage.py counts it."""

    path: str
    executed: list[int]
    missing: list[int]
    branches: int = 0
    branches_missed: int = 0
    partial: list[int] = Field(default_factory=list, description="Lines that ran but never took one of their exits.")
    tests_by_line: dict[int, int] = Field(default_factory=dict, description="How many tests reached each line.")


class Collection(Record):
    """How tests were looked for."""

    whole_files: list[str] = Field(default_factory=list, description="Files of which every test was collected.")
    skipped_files: list[str] = Field(default_factory=list, description="Files beside them that no pattern matches.")
    class_patterns: list[str] = Field(default_factory=list)
    function_patterns: list[str] = Field(default_factory=list)
    deselected: list[str] = Field(default_factory=list, description="Tests that were collected, then left out.")


class Run(Record):
    root: str = ""
    runner: str = ""
    command: list[str] = Field(default_factory=list)
    environment: dict[str, str] = Field(default_factory=dict)
    id_prefix: str = Field(default="", description="The folder at which test ids start, if that is not `root`.")
    packages: list[str] = Field(default_factory=list, description="What is installed, as `name-version`.")
    shared_reach: dict[str, dict[str, str]] = Field(default_factory=dict, description="For each shared fixture.")
    uses: list[Use] = Field(default_factory=list, description="Outside any test.")
    session_fixtures: list[tuple[str, str, float]] = Field(
        default_factory=list, description="As they were set up: the test that asked, the name, and the seconds."
    )
    late_imports: list[str] = Field(default_factory=list, description="Library modules first imported in a test.")
    started: float = 0.0
    duration: float = 0.0
    tests: list[Test] = Field(default_factory=list)
    files: dict[str, LoadedFile] = Field(default_factory=dict)
    collection: Collection = Field(default_factory=Collection)
    effects: list[str] = Field(default_factory=list, description="What it did outside the process, between tests.")
    coverage: list[FileCoverage] = Field(default_factory=list, description="As the runner's own tool measured it.")
    build_failure: str | None = Field(default=None, description="What the compiler or build tool said.")
    incomplete: list[str] = Field(default_factory=list, description="Why the record is not whole.")
