"""Reads why a test failed: a check said no, something crashed, or a name that it needs is not there."""

import re
from collections.abc import Collection

from pytest_assertiva.evidence.run import Test

GREEN = ("passed", "xpassed")

_MISSING = re.compile(
    r"""No\ module\ named\ (.+) | cannot\ import\ name\ (\S+) | (?:NameError:\ )name\ (\S+)\ is\ not\ defined
    | (?<!'NoneType'\ object\ )has\ no\ attribute\ (\S+) | does\ not\ have\ the\ attribute\ (\S+)
    | unexpected\ keyword\ argument\ (\S+) | (\S+)\(\)\ (?:missing\ \d|takes\ |got\ multiple)
    | (\S+)\ is\ not\ (?:a\ function|a\ constructor|defined) | Cannot\ find\ (?:module|package)\ (\S+)
    | does\ not\ provide\ an\ export\ named\ (\S+) | Failed\ to\ (?:load\ url|resolve\ import)\ (\S+)
    | has\ no\ exported\ member\ (?:named\ )?(\S+) | undefined:\ (\S+) | has\ no\ field\ or\ method\ (\S+)
    | symbol:\s+\w+\s+(\w+) | Unresolved\ reference:?\ (\S+) | cannot\ find\ \w+\ (\S+) | unresolved\ import\ (\S+)
    | uninitialized\ constant\ (\S+) | undefined\ (?:method|function)\ (\S+) | Class\ (\S+)\ not\ found""",
    re.VERBOSE,
)
_OBJECTION = re.compile(
    r"""Assertion\w*(?:Error|Failure) | ^assert\b | ^Failed: | expect\( | ERR_ASSERTION | ComparisonFailure
    | \b[Ee]xpected(?:\b.*\b(?:to|but|got)\b|:|\ values) | ^assertion\b | Failed\ asserting | \bwant\b""",
    re.VERBOSE | re.MULTILINE,
)
_COMPLAINT = re.compile(r"Error\b|Exception\b|\b(?:[Ee]xpected|Failed|error|undefined)\b")


def text_of(test: Test) -> str:
    return next((a.failure or "" for a in reversed(test.attempts) if a.outcome == test.outcome), "")


def _errors(test: Test) -> str:
    """Without the source code that pytest quotes."""
    text = text_of(test)
    return "\n".join(re.findall(r"^E +(.*)", text, re.MULTILINE)) or text


def gist(test: Test) -> str:
    lines = [line.strip() for line in _errors(test).splitlines() if line.strip()]
    # JUnit and PHPUnit begin with the test's name, and RSpec with its code.
    if not test.path.endswith(".py"):
        lines = [line for line in lines[:4] if _COMPLAINT.search(line) and not line.startswith("Failure/")] or lines
    return lines[0].replace("`", "'")[:160] if lines else test.outcome


def lacks(test: Test, names: Collection[str] | None = None) -> str:
    """Which of these names the test failed for want of, if any."""
    for found in _MISSING.finditer(_errors(test)):
        for word in reversed(re.findall(r"[\w$]+", found[found.lastindex or 0])):
            if names is None or word in names:
                return str(word)
    return ""


def objected(test: Test) -> bool:
    """Whether one of its checks failed it, rather than a crash."""
    checks = (assertion for attempt in test.attempts for assertion in attempt.assertions)
    return test.outcome == "failed" and (any(a.failures for a in checks) or bool(_OBJECTION.search(_errors(test))))


def failing_line(test: Test, lines: range) -> int | None:
    """Where among these lines of its own file the test stopped."""
    places = [(a.path, a.line) for t in test.attempts for a in t.assertions if a.failures]
    numbers = [line for path, line in places if path == test.path]
    file = re.escape(test.path.rpartition("/")[2])
    numbers += map(int, re.findall(rf'{file}(?::|", line )(\d+)', text_of(test)))
    return next((number for number in numbers if number in lines), None)
