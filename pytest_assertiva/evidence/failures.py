"""What a failure is, apart from the details that vary: its cause, stage, origin and fingerprint."""

import re
from typing import Literal, NamedTuple

from pytest_assertiva.evidence.run import RED, Attempt, Crash, Test
from pytest_assertiva.home import digest
from pytest_assertiva.probe.project import Project

Stage = Literal["collection", "fixture", "step", "assertion"]
Origin = Literal["product", "test", "environment"]

_VARYING = re.compile(r"""0x[0-9a-fA-F]+|[0-9a-f]{8,}(?:-[0-9a-f]{4,})*|(?:/[\w.@+~-]+){2,}|\d+(?:\.\d+)?""")
_QUOTED = re.compile(r"""(["']).*?\1""")
_ERROR_LINE = re.compile(r"^(?:E\s+)?((?:\w+\.)*\w*(?:Error|Exception|Exit|Failed|Warning))\b:? ?(.*)", re.MULTILINE)
_PLACE = re.compile(r"^([^\s:][^:\n]*\.\w+):(\d+): in (\S+)|^E\s+File \"(.+)\", line (\d+)", re.MULTILINE)
_CHECK_IN_TEXT = re.compile(r"Assertion\w+|ComparisonFailure|Expectation\w+|\bexpect\(")
_OBJECTIONS = frozenset({"AssertionError", "Failed", "DocTestFailure", "MultipleDoctestFailures"})
# What these name is the cause itself, wherever it is noticed.
_MISSING_THING = frozenset({"ImportError", "SyntaxError", "FixtureLookupError", "NameError", "AttributeError"})
_OF_THE_MACHINE = frozenset({"ConnectionError", "TimeoutError", "PermissionError", "MemoryError", "gaierror"})
_MACHINE_WORDS = re.compile(
    r"No space left|Too many open files|Address already in use|Connection refused|Name or service not known"
    r"|Network is unreachable|Read-only file system|could not connect|command not found|name resolution",
    re.IGNORECASE,
)


class Failure(NamedTuple):
    fingerprint: str
    """The same for the same cause, whatever the line numbers, addresses and temporary paths."""
    stage: Stage
    origin: Origin
    summary: str
    path: str
    line: int
    function: str
    crash: Crash


def first_failed(test: Test) -> Attempt | None:
    return next((attempt for attempt in test.attempts if attempt.outcome in RED), None)


def failure_of(test: Test, project: Project) -> Failure | None:
    """The test's first failure, also if a retry passed."""
    attempt = first_failed(test)
    if attempt is None:
        return None
    crash = attempt.crash or _crash_in(attempt.failure or "", project, "call" if "::" in test.id else "collect")
    path, line, function = crash.frames[-1] if crash.frames else (test.path, test.line or 1, "")
    is_objection = not _OBJECTIONS.isdisjoint(crash.types)
    in_product = project.role_of(path) == "source" and bool(crash.frames)
    stage: Stage = "assertion" if is_objection and not in_product else "step"
    if crash.phase != "call":
        stage = "collection" if crash.phase == "collect" else "fixture"
    # An import error ends with the module's absolute path, in brackets.
    message = re.sub(r" \(/.*\)$", "", crash.message.strip().partition("\n")[0])
    if not _MISSING_THING.isdisjoint(crash.types) and "NoneType" not in message:
        identity = [_VARYING.sub("#", message)]
    elif is_objection:
        identity = [path, function or test.name]
    else:
        identity = [path, function or test.name, _VARYING.sub("#", _QUOTED.sub("#", message))]
    summary = message if message.startswith("assert ") else f"{crash.types[0]}: {message}".removesuffix(": ")
    origin = _origin(crash, is_objection, in_product, project)
    return Failure(digest(crash.types[0], *identity)[:12], stage, origin, summary, path, line, function, crash)


def _origin(crash: Crash, is_objection: bool, in_product: bool, project: Project) -> Origin:
    if not is_objection and (not _OF_THE_MACHINE.isdisjoint(crash.types) or _MACHINE_WORDS.search(crash.message)):
        return "environment"
    if missing := re.match(r"No module named '(\w+)", crash.message):
        own = any(next(project.root.glob(f"{at}{missing[1]}{end}"), None) for at in ("", "*/") for end in ("", ".py"))
        return "product" if own else "environment"
    if is_objection or in_product or any(project.role_of(path) == "source" for path, _, _ in crash.frames):
        return "product"
    return "test"


def _crash_in(text: str, project: Project, phase: str) -> Crash:
    """For a failure known only by its text: a collection error, or another runner's."""
    errors = _ERROR_LINE.findall(text)
    kind, message = errors[-1] if errors else ("Failed", text.strip().rpartition("\n")[2])
    places = ((path or quoted, line or number, name) for path, line, name, quoted, number in _PLACE.findall(text))
    frames = [
        (path, int(line), name) for place, line, name in places if (path := project.relative(str(project.root / place)))
    ]
    types = [kind, "ImportError"] if kind == "ModuleNotFoundError" else [kind.rpartition(".")[2]]
    types += ["AssertionError"] if _CHECK_IN_TEXT.search(f"{kind} {message}") else []
    return Crash(phase=phase, types=types, message=message, frames=frames)
