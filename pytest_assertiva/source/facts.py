"""What test code says, in terms that fit any language. Lines count from 1; a place is a line and a column."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

Place = tuple[int, int]
Lines = tuple[int, int]
Suspicion = Literal["same-subject", "loose-bound"]
Certainty = Literal["constant", "tuple", "generator", "alternative", "bound", "message", "present", "async"]
Form = Literal["value", "truth", "exists", "status", "snapshot", "expects", "tripwire"]
LooseEnd = Literal["matcher", "chain", "overtaken"]  # `overtaken`: the test goes on to wait for something else.
LapseKind = Literal["comparison", "uncalled", "unentered", "returned", "unmatched", "logged", "assigned"]

COMPUTED = "computed"  # Among the decorators of a test whose title is a pattern for several.


@dataclass(frozen=True)
class Guard:
    """Something that decides whether later code runs."""

    kind: Literal["branch", "loop", "retry", "handler", "callback", "expects", "exit"]
    line: int
    alternatives: Lines = (0, 0)
    environmental: bool = False  # It asks about the platform or the configuration.
    operands: frozenset[str] = frozenset()
    name: str = ""  # Of a callback. Of a retry: `while`, or `log` for a loop over what was logged.
    lines: Lines = (0, 0)  # What it guards. For languages in which the lines that a test ran are not recorded.


@dataclass
class Check:
    kind: str
    line: int
    column: int
    end_line: int
    form: Form = "value"
    guards: tuple[Guard, ...] = ()
    always: Certainty | None = None  # Why it holds whatever the code does.
    mirrored: Literal["itself", "saved", "repeated"] | None = None  # How both sides are the same expression.
    suspicion: Suspicion | None = None
    negative: bool = False  # It says that something is absent.
    exact: bool = False  # It says that two values are equal, or that one is in the other.
    of_parameters: bool = False  # Those values are two parameters of its function.
    subject: str = ""  # The last name in a value whose truth is checked.
    of_call: bool = False  # That value is the result of a call.
    suppliers: tuple[Place, ...] = ()  # Calls whose results, and literals, are all that it compares.
    numbered: bool = False  # Its failure message is a number.
    against_literal: bool = False  # Its other side is written out.
    reads_stub: bool = False  # It compares what the test itself stored in a mock.
    over_items: bool = False  # It holds if there are no items.
    has_sequel: bool = False  # If it fails, something that others could notice does not happen.
    thrown_by_runner: bool = False  # Its failure is no ordinary exception, and few handlers take it.
    broad: bool = False  # It expects any exception, and looks no closer.
    steps: tuple[Lines, ...] = ()  # The statements of the block that expects an exception.
    expected: frozenset[str] = frozenset()  # The names of the exceptions that satisfy it.
    tries_each: int = 0  # The line of a call that its block makes for each of several written values.
    raises_itself: int = 0  # The line at which that block ends by raising a built-in exception.
    library: str = ""  # Whose check it is, if a bridge can see that library's checks run.
    loose_end: LooseEnd | None = None  # It belongs to a promise that nothing waits for.


@dataclass
class Call:
    name: str
    owner: str  # `a.b` for `a.b.name()`. A question mark if that is computed.
    line: int
    opens: Place  # Where its arguments begin.
    end: Place
    stands_alone: bool = False  # It is a whole statement.
    discarded: bool = False  # And no block around it waits for an exception or a warning.
    guards: tuple[Guard, ...] = ()
    twins: bool = False  # Its first two arguments are the same variable.
    keywords: tuple[str, ...] = ()
    made_by: Place | None = None  # The call that returned the object on which this one is made.
    stubbed: bool = False  # The code itself shows that it calls a mock.
    floating: bool = False  # If it returns a promise, nothing waits for that.


@dataclass(frozen=True)
class Catcher:
    """A block from which a failed check does not simply travel on."""

    lines: Lines
    line: int
    scope: int  # The first line of the innermost function around it.
    # One that `reports` tells its caller by what it returns. One that `asks` does what the code of `name` does.
    action: Literal["swallows", "handles", "reports", "asks"]
    everything: bool = False  # Also what the runner throws to fail a test, which is no ordinary exception.
    errors_only: bool = False  # It lets failed checks through, and takes some other errors.
    name: str = ""
    columns: tuple[int, int] = (0, 1 << 30)  # Where it begins on its first line, and ends on its last.


@dataclass(frozen=True)
class Lapse:
    """A statement that looks like a check and is none."""

    kind: LapseKind
    line: int


@dataclass
class Scope:
    """A function inside another."""

    name: str
    lines: Lines
    unused: bool = False


@dataclass
class Function:
    """A function or method. What is in its inner functions counts as its own."""

    name: str
    owner: str  # Its classes, joined by `::`.
    line: int  # Where it begins, decorators included.
    name_line: int
    body_line: int
    end_line: int
    parameters: tuple[str, ...] = ()
    decorators: tuple[str, ...] = ()
    title: str = ""  # If the code says that it is a test: its id, after the path and `::`.
    markers: tuple[str, ...] = ()  # Or tags.
    skipped: bool = False  # It is switched off under any condition, or expected to fail.
    focused: bool = False  # It is marked as the only one to run, or stands in a group that is.
    conditional: bool = False  # It is defined under a condition.
    empty: bool = False
    lazy: bool = False  # Calling it runs nothing yet.
    checks: list[Check] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    catchers: list[Catcher] = field(default_factory=list)
    lapses: list[Lapse] = field(default_factory=list)
    scopes: list[Scope] = field(default_factory=list)
    sleeps: list[int] = field(default_factory=list)
    patches: dict[str, bool] = field(default_factory=dict)  # Names replaced, and whether the stand-in calls on.
    detached: frozenset[str] = frozenset()  # Functions started elsewhere, whose outcome nothing reads.
    mentions: frozenset[str] = frozenset()
    fingerprint: str = ""  # The same for functions that differ only in name, comments and layout.
    rejects: bool = False  # It raises, and stores nothing.
    raises: frozenset[str] = frozenset()  # The names of what it raises.
    gives: bool = False  # It returns or yields a value.
    query: bool = False  # It gives a value, and neither raises nor stores anything.
    peeks: bool = False  # It prints a value, or keeps a result that it never uses.
    probes: bool = False  # It does something that fails by itself on a wrong value, such as unpacking it.
    muffles: bool = False  # As a context manager or a decorator, it hides a failure in the code that it is around.
    predicate: bool = False  # It only returns whether something holds.

    @property
    def qualified_name(self) -> str:
        return f"{self.owner}::{self.name}" if self.owner else self.name

    @property
    def suspicion(self) -> Suspicion | None:
        """Why its checks may hold whatever the code does. Only breaking that code can tell."""
        telling = [check.suspicion for check in self.checks if check.form != "exists" and not check.always]
        return telling[0] if telling and all(telling) else None

    @property
    def is_fixture(self) -> bool:
        return not {"fixture", "yield_fixture", "trio_fixture", "async_fixture"}.isdisjoint(self.decorators)

    @cached_property
    def checks_by_place(self) -> dict[Place, Check]:
        # In a chain, several calls begin at one place.
        return {(check.line, check.column): check for check in reversed(self.checks)}

    def scope_at(self, line: int) -> Scope | None:
        inner = [scope for scope in self.scopes if scope.lines[0] < line <= scope.lines[1]]
        return max(inner, key=lambda scope: scope.lines[0], default=None)


@dataclass
class Group:
    """A class, or a block of tests."""

    name: str  # With those around it, joined by `::`.
    line: int
    bases: tuple[str, ...] = ()
    opted_out: bool = False  # It is marked, or written, as something for other classes to complete.
    switched_off: bool = False  # It says that it holds no tests.
    markers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Shadow:
    """A definition that a later one of the same name replaces."""

    name: str
    line: int
    by_line: int


@dataclass(frozen=True)
class WaiverComment:
    line: int
    rules: tuple[str, ...]
    reason: str


@dataclass
class FileFacts:
    functions: list[Function] = field(default_factory=list)  # In the order of their lines.
    groups: list[Group] = field(default_factory=list)
    shadows: list[Shadow] = field(default_factory=list)
    waivers: list[WaiverComment] = field(default_factory=list)
    mentions: frozenset[str] = frozenset()  # Every name that is read, imported or deleted.
    imports: dict[str, str] = field(default_factory=dict)  # In JavaScript, the module that each name comes from.
    focus: list[int] = field(default_factory=list)  # The lines of `.only`.
    opted_out: bool = False

    def function_at(self, line: int) -> Function | None:
        index = bisect_right(self.functions, line, key=lambda function: function.line) - 1
        return self.functions[index] if index >= 0 and line <= self.functions[index].end_line else None
