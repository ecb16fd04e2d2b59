"""What a test says of itself, in its name and its comments."""

import re
from collections.abc import Sequence

from pytest_assertiva.checks.cases import Case

_TROUBLE = (
    r"(?:rais|throw|crash|fail|error|except|explod|blow|break|hang|block|deadlock|warn|leak|segfault|complain|chok"
    r"|panic|die\b|recurs|overflow|loop|time ?out|\w+error\b)"
)
_NO_TROUBLE = re.compile(
    rf"(?:\b(?:no|not|never|without|dont|doesnt|shouldnt|wont|cannot|nothing|used to|would|previously)|n't)"
    rf"(?: \w+){{0,3}}? {_TROUBLE}|\bsmoke\b|\bno ?(?:raise|throw|error|crash)"
    r"|\b(?:endless|infinite) (?:loop|recursion)"
)
_ACCEPTANCE = re.compile(
    r"\b(?:accept(?:s|ed|able)?|allow(?:s|ed)?|permit(?:s|ted)?|tolerat\w+|surviv\w+|valid|ok|okay|harmless|safe(?:ly)?"
    r"|gracefully|silent(?:ly)?|importable|imports?|compiles|instantiable|can be|no ?op|terminates|benchmark|passes"
    r"|performance|hang|deadlock)\b"
)
_FINE = re.compile(
    r"\b(?:ok|okay|(?:is|are) fine|valid|allowed|accepted|no ?op|works|succeeds|importable"
    r"|nothing happens|(?:should|must) (?:pass|work|succeed)|(?:sure|ensure|check) (?:that )?(?:we|it|one) can)\b"
)
_SAMENESS = re.compile(
    r"\b(?:same|stable|stabil|consisten|determinis|idempoten|reflexiv|cach|memoi|repeat|reproduc|seed|singleton|twice"
    r"|identi|hash|nan\b|itself|self\b|pure|once|lazy)"
)
_EQUALITY = re.compile(r"\b(?:eq|compar|order|operator|ne\b|le\b|ge\b|cmp)")
_MISUSE = re.compile(
    r"\b(?:arg|kwarg|kw\b|keyword|param|signature|positional|requir|missing|unknown|unexpected|option|attr|callable)"
)
_MOCKING = re.compile(r"\b(?:autospec|spec\b|signature|(?:mock|patch)able|be (?:mocked|patched))")
# Circumstances in which getting through is the likely point.
_ADVERSITY = re.compile(
    r"\b(?:ignor\w+|twice|again|already|idempoten\w+|missing|unknown|absent|nonexistent|empty|none|nothing|no|not|never"
    r"|without|handles?|works?|working|succe\w+|regression|legacy|(?:issue|bug|gh)\d*|\w*error"
    r"|runs|repeated\w*|double)\b"
)
_OUTCOME = re.compile(
    r" (?:should|must|is \w|are \w|has |gets |becomes|applies|empties|notifies|copies|carries"
    r"|(?:return|set|add|remove|drop"
    r"|mark|update|change|create|delete|save|store|send|write|clear|reset|increment|decrement|increase|decrease|lower"
    r"|reduce|keep|preserve|include|contain|equal|match|compute|calculate|convert|produce|yield|give|emit|record|log"
    r"|sort|merge|replace|append|move|round|count|charge|refund|release|restore|use|call|take|put|open|close|free|cancel"
    r"|lock|unlock|extend|assign|strip|show|list|start|stop|grow|print|trigger|reject|refuse|raise)e?s\b)"
)


def words(text: str) -> str:
    """Lower-case words, also out of snake_case and camelCase."""
    return re.sub(r"[_\s]+", " ", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text)).lower()


def says_not_raising_is_the_point(case: Case) -> bool:
    name = words(case.function.qualified_name)
    text = words(case.remarks)
    if _NO_TROUBLE.search(name) or _ACCEPTANCE.search(words(case.function.name)) or _NO_TROUBLE.search(text):
        return True
    markers = {marker for test in case.tests for marker in test.markers}
    return bool(_FINE.search(text)) or "smoke" in markers or "smoke" in case.path


def remarks_on_not_raising(lines: Sequence[str]) -> bool:
    return any(_NO_TROUBLE.search(words(line.partition("#")[2])) for line in lines)


def says_sameness_is_the_point(case: Case) -> bool:
    return bool(_SAMENESS.search(words(case.function.qualified_name)) or re.search(r"\bnan\b", case.text, re.I))


def says_equality_is_the_point(case: Case) -> bool:
    return says_sameness_is_the_point(case) or bool(_EQUALITY.search(words(case.function.qualified_name)))


def says_mocking_is_the_point(case: Case) -> bool:
    return bool(_MOCKING.search(words(case.function.qualified_name)))


def names_an_adversity(case: Case) -> bool:
    return bool(_ADVERSITY.search(words(case.function.name)))


def names_an_absence(case: Case) -> bool:
    return bool(re.search(r"\b(?:no|not|never|without)\b", words(case.function.name)))


def names_an_outcome(case: Case) -> bool:
    return bool(_OUTCOME.search(f" {words(case.function.name)}"))


def says_misuse_is_the_point(case: Case) -> bool:
    return bool(_MISUSE.search(words(case.function.name)))
