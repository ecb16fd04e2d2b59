"""What test code says, in terms that fit any language. Lines count from 1; a place is a line and a column."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Literal

Place = tuple[int, int]
Lines = tuple[int, int]
Suspicion = Literal["same-subject", "loose-bound"]
Certainty = Literal["constant", "tuple", "generator", "alternative", "bound", "message"]
Form = Literal["value", "truth", "exists", "status", "snapshot", "expects", "tripwire"]
LapseKind = Literal["comparison", "uncalled", "unentered", "returned"]


@dataclass(frozen=True)
class Guard:
    """Something that decides whether later code runs."""

    kind: Literal["branch", "loop", "retry", "handler", "callback", "expects", "exit"]
    line: int
    alternatives: Lines = (0, 0)
    environmental: bool = False  # It asks about the platform or the configuration.
    operands: frozenset[str] = frozenset()
    name: str = ""  # Of a callback.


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
    subject: str = ""  # The last name in a value whose truth is checked.
    of_call: bool = False  # That value is the result of a call.
    suppliers: tuple[Place, ...] = ()  # Calls whose results, and literals, are all that it compares.
    reads_stub: bool = False  # It compares what the test itself stored in a mock.
    over_items: bool = False  # It holds if there are no items.
    has_sequel: bool = False  # If it fails, something that others could notice does not happen.
    thrown_by_runner: bool = False  # Its failure is no ordinary exception, and few handlers take it.
    broad: bool = False  # It expects any exception, and looks no closer.
    steps: tuple[Lines, ...] = ()  # The statements of the block that expects an exception.
    raises_itself: int = 0  # The line at which that block ends by raising a built-in exception.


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
    made_by: Place | None = None  # The call that returned the object on which this one is made.


@dataclass(frozen=True)
class Catcher:
    """A block from which a failed check does not simply travel on."""

    lines: Lines
    line: int
    scope: int  # The first line of the innermost function around it.
    action: Literal["swallows", "handles"]
    everything: bool = False  # Also what the runner throws to fail a test, which is no ordinary exception.
    errors_only: bool = False  # It lets failed checks through, and takes some other errors.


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
    predicate: bool = False  # It only returns whether something holds.

    @property
    def qualified_name(self) -> str:
        return f"{self.owner}::{self.name}" if self.owner else self.name

    @property
    def suspicion(self) -> Suspicion | None:
        """Why its checks may hold whatever the code does. Only breaking that code can tell."""
        telling = [check.suspicion for check in self.checks if check.form != "exists" and not check.always]
        return telling[0] if telling and all(telling) else None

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
    opted_out: bool = False

    def function_at(self, line: int) -> Function | None:
        index = bisect_right(self.functions, line, key=lambda function: function.line) - 1
        return self.functions[index] if index >= 0 and line <= self.functions[index].end_line else None
