"""What a test says of itself, in its name and its comments."""

import re

from pytest_assertiva.checks.cases import Case

_TROUBLE = (
    r"(?:rais|throw|crash|fail|error|except|explod|blow|break|hang|block|deadlock|warn|leak|segfault|complain|chok"
    r"|panic|die\b|recurs|overflow|loop|time ?out|\w+error\b)"
)
_NO_TROUBLE = re.compile(
    rf"(?:\b(?:no|not|never|without|dont|doesnt|shouldnt|wont|cannot|nothing|used to|would|previously)|n't)"
    rf"(?: \w+){{0,3}}? {_TROUBLE}|\bsmoke\b|\bno ?(?:raise|throw|error|crash)"
)
_ACCEPTANCE = re.compile(
    r"\b(?:accept(?:s|ed|able)?|allow(?:s|ed)?|permit(?:s|ted)?|tolerat\w+|surviv\w+|valid|ok|okay|harmless|safe(?:ly)?"
    r"|gracefully|silent(?:ly)?|importable|imports?|compiles|instantiable|can be|no ?op|terminates|benchmark|passes)\b"
)
_FINE = re.compile(
    r"(?:#|//|\"\"\").*\b(?:ok|okay|fine|valid|allowed|accepted|no ?op|(?:should|must) (?:pass|work|succeed))\b"
)
_SAMENESS = re.compile(
    r"\b(?:same|stable|stabil|consisten|determinis|idempoten|reflexiv|cach|memoi|repeat|reproduc|seed|singleton|twice"
    r"|identi|hash|nan\b|itself|self\b|pure|once|lazy)"
)
_MISUSE = re.compile(
    r"\b(?:arg|kwarg|keyword|param|signature|positional|requir|missing|unknown|unexpected|option|attr)"
)


def words(text: str) -> str:
    """Lower-case words, also out of snake_case and camelCase."""
    return re.sub(r"[_\s]+", " ", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text)).lower()


def says_not_raising_is_the_point(case: Case) -> bool:
    name = words(case.function.qualified_name)
    if (
        _NO_TROUBLE.search(name)
        or _ACCEPTANCE.search(words(case.function.name))
        or _NO_TROUBLE.search(words(case.text))
    ):
        return True
    markers = {marker for test in case.tests for marker in test.markers}
    return bool(_FINE.search(case.text.lower())) or "smoke" in markers or "smoke" in case.path


def says_sameness_is_the_point(case: Case) -> bool:
    return bool(_SAMENESS.search(words(case.function.qualified_name)))


def says_misuse_is_the_point(case: Case) -> bool:
    return bool(_MISUSE.search(words(case.function.name)))
