"""Which changed files start a job."""

from collections.abc import Sequence

from pytest_assertiva.delivery.model import PathFilter, is_unknown
from pytest_assertiva.delivery.repository import glob_pattern


def matches(patterns: Sequence[str], path: str) -> bool:
    """The last pattern that fits decides, and `!` turns it round."""
    fitting = [p for p in patterns if glob_pattern(p.removeprefix("!").removeprefix("./").lstrip("/")).fullmatch(path)]
    return bool(fitting) and not fitting[-1].startswith("!")


def path_filter(included: Sequence[str], excluded: Sequence[str] = ()) -> PathFilter | None:
    """None admits every file, which is also what a filter that cannot be read is taken to do."""
    if not (included or excluded) or any(
        is_unknown(text) or "$" in text or "(" in text or "+" in text for text in (*included, *excluded)
    ):
        return None
    return lambda path: (not included or matches(included, path)) and not matches(excluded, path)


def both(one: PathFilter | None, other: PathFilter | None) -> PathFilter | None:
    return (lambda path: one(path) and other(path)) if one and other else one or other
