"""Whether a new test speaks of the same thing as an old one."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from pytest_assertiva.evidence.run import Test
from pytest_assertiva.verify.outline import Statement, Tokens, Unit, is_literal, is_name, split_arguments
from pytest_assertiva.verify.rows import have_same_inputs, is_numbered, row_of, words_of_row
from pytest_assertiva.verify.test_change import Case

_FILLER = frozenset({"test", "tests", "it", "a", "an", "the", "is", "are", "should", "of", "to", "for", "with", "when"})


class Stimulus(NamedTuple):
    """What a test does to the code before it checks."""

    calls: frozenset[str]
    inputs: frozenset[str]


def body_of(case: Case) -> list[Statement]:
    """Without decorators and the heading, unless the whole test is on that line."""
    inner = [statement for statement in case.statements if statement.line > case.line]
    return inner or case.statements[-1:]


def stimulus_of(case: Case, subjects: frozenset[str], line: int | None = None) -> Stimulus:
    """For the check at `line`, or else for all of them."""
    statements = body_of(case)
    at = next((n for n, statement in enumerate(statements) if line and statement.line <= line <= statement.end), None)
    if at is not None:
        end = at + 1
        while end < len(statements) and statements[end].indent > statements[at].indent:
            end += 1
        statements = [*(s for s in statements[:at] if not s.is_check), *statements[at:end]]
    variables = {statement.assigned for statement in statements}
    calls: set[str] = set()
    inputs: set[str] = set()
    for statement in statements:
        tokens, inside = statement.tokens, split_arguments(statement.tokens, subjects)[1]
        calls |= subjects.intersection(tokens) - variables
        inputs |= {token for token in (inside if statement.is_check else tokens) if is_literal(token)}
        inputs |= {token for token in inside if is_name(token) and token.isupper()}
    return Stimulus(frozenset(calls), frozenset(token.removeprefix('"') for token in inputs))


def restates(old: Case, test: Test, line: int | None, new: Case, red: Test, subjects: frozenset[str]) -> bool:
    """Whether `red` does to the code what `test` did at the line where it now fails."""
    old_row, new_row = row_of(test, old), row_of(red, new)
    wanted = stimulus_of(old, subjects, line)
    if old_row and new_row:
        is_near = not wanted.calls or wanted.calls & stimulus_of(new, subjects).calls
        return bool(is_near) and not is_numbered(old_row, old) and have_same_inputs(old_row, new_row)
    cells = words_of_row(test, old, inputs_only=True)
    wanted = Stimulus(wanted.calls | subjects.intersection(cells), wanted.inputs)
    inputs = wanted.inputs | _values(cells)
    table = (token for statement in new.statements if statement.line <= new.line for token in statement.tokens)
    extra = _values(table if is_numbered(new_row, new) else words_of_row(red, new))
    for check in [statement.line for statement in body_of(new) if statement.is_check] or [0]:
        given = stimulus_of(new, subjects, check)
        if inputs and inputs <= given.inputs | extra and (wanted.calls & given.calls or not wanted.calls):
            # A test that does much more is about something else.
            if len(given.inputs - inputs) <= len(inputs) / 2 and len(given.calls - wanted.calls) <= 1:
                return True
        elif not inputs and wanted.calls and given == wanted:
            return True
    return False


def loss_of_check(
    old: Case,
    new: Case,
    lines: tuple[int | None, int | None],
    subjects: frozenset[str],
    literals: list[tuple[set[str], set[str]]],
) -> Literal["softened", "exchanged"] | None:
    """`lines` are where the old test fails on the new code, and the new test on the old code."""
    checks = [[statement for statement in body_of(case) if statement.is_check] for case in (old, new)]
    lost = next((s for s in checks[0] if s.line <= (lines[0] or 0) <= s.end and s not in checks[1]), None)
    if lost is None or lines[1] is None:
        return None
    wanted = stimulus_of(old, subjects, lost.line)
    # The checks before the failing one were seen to pass on both versions.
    passing = [stimulus_of(new, subjects, s.line) for s in checks[1] if s.end < lines[1] and s not in checks[0]]
    later = [s for s in checks[1] if s.end >= lines[1]]
    rest = [stimulus_of(new, subjects, s.line) for s in later if s not in checks[0] or s is later[0]]
    near = [given for given in rest if not given.calls or wanted.calls & given.calls]
    if not (wanted.calls and wanted.inputs and rest) or any(
        not given.inputs or given.inputs & wanted.inputs or follows_the_code(wanted.inputs, given.inputs, literals)
        for given in near
    ):
        return None
    is_same_input = any(given.inputs == wanted.inputs for given in rest)
    return "softened" if not is_same_input and (wanted in passing or not near) else "exchanged"


def renamed(unit: Unit, names: dict[str, str]) -> tuple[Tokens, ...]:
    return tuple(tuple(names.get(token, token) for token in tokens) for tokens in unit.body)


def _values(tokens: Iterable[str]) -> set[str]:
    return {token.removeprefix('"') for token in tokens if is_literal(token)}


def name_likeness(old: Case, new: Case, subjects: frozenset[str]) -> float:
    """The share of their names' words that they have in common, apart from those that name the code under test."""
    shared = (
        subjects & set().union(*(s.tokens for s in old.statements)) & set().union(*(s.tokens for s in new.statements))
    )
    plain = _FILLER.union(*map(_words, shared))
    one, other = _words(old.short_name) - plain, _words(new.short_name) - plain
    return len(one & other) / len(one | other) if one | other else 1.0


def _words(name: str) -> set[str]:
    return {word.lower().removesuffix("s") or word for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)} - {"i"}


def takes_place_of(old: str, old_order: Sequence[str], new: str, new_order: Sequence[str]) -> bool:
    """Whether both follow the same survivor, in two versions of a list."""

    def survivor_before(name: str, order: Sequence[str], other: Sequence[str]) -> str | None:
        kept = set(other)
        return next((earlier for earlier in reversed(order[: order.index(name)]) if earlier in kept), None)

    if old not in old_order or new not in new_order:
        return False
    return survivor_before(old, old_order, new_order) == survivor_before(new, new_order, old_order)


def are_alike(one: list[str], other: list[str]) -> bool:
    shares_a_value = any(mine == theirs for mine, theirs in zip(one, other, strict=False))
    return shares_a_value or difflib.SequenceMatcher(None, " ".join(one), " ".join(other)).ratio() >= 0.7


def follows_the_code(old: Iterable[str], new: Iterable[str], literals: list[tuple[set[str], set[str]]]) -> bool:
    """A value of the code was replaced, and the test's input went from the one to the other, or from beside it."""
    old, new = set(old), set(new)
    pairs = ([{value for token in side for value in _near(token)} for side in pair] for pair in literals)
    return any(gone & (old - new) and come & (new - old) for gone, come in pairs)


def _near(token: str) -> Iterator[str]:
    if token[0] == '"':
        yield token[1:]
    elif (digits := token.replace("_", "")).isdecimal() and len(digits) < 30:
        # 0, 1 and 2 are in too much code to mean anything.
        yield from (str(int(digits) + step) for step in (-1, 0, 1) if int(digits) > 2)
    elif token[0].isdigit():
        yield token
