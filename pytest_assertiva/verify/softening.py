"""How a test was edited, given that its old form fails on the new code and its new form passes on both."""

import re
from collections import Counter
from typing import Literal

from pytest_assertiva.verify.code_change import difference
from pytest_assertiva.verify.likeness import body_of
from pytest_assertiva.verify.outline import Statement, Tokens, is_literal, is_name, split_arguments
from pytest_assertiva.verify.test_change import Case, TestChange

How = Literal["mocked", "caught", "softened", "dodged", "adapted"]
Edit = tuple[list[Statement], list[Statement]]

_MOCKING = re.compile(r"patch$|setattr$|monkeypatch$|mocker$|\w*[Mm]ock\w*$|spyOn$|stub\w*$|Fake|fake|allow$")
_CATCHING = frozenset({"except", "catch", "suppress", "rescue", "recover", "failing", "fails", "expectedFailure"})
_DIVERTING = frozenset({"return", "if", "continue", "break", "assume"})


def edit_between(old: Case, new: Case, tests: TestChange) -> Edit:
    """In the test itself and in what it names. If those are as they were, in what surrounds it."""
    if new.unit and sum(unit.key == new.unit.key for unit in new.outline.units) > 1:
        return body_of(old), []  # A second test of the same name hides the first.
    own, named = difference(_comparable(old), _comparable(new)), tests.named_edits(new)
    gone, come = own[0] + named[0], own[1] + named[1]
    around = tests.ambient_edits(new)
    return (gone, come + [s for s in around[1] if _mocks(s)]) if gone or come else around


def _comparable(case: Case) -> list[Statement]:
    return [*(statement for statement in case.statements if statement.is_decorator), *body_of(case)]


def expects_its_own_failure(edit: Edit) -> bool:
    """The old check is still there, inside something that wants it to fail."""
    added = _added(edit)
    return bool(added & {"failing", "fails"}) or (
        "AssertionError" in added and not any(statement.is_check for statement in edit[0])
    )


def how_edited(old: Case, edit: Edit, subjects: frozenset[str], changed: frozenset[str], was_objection: bool) -> How:
    """`changed` names the changed code that the old test ran. `was_objection`: a check failed it, not a crash."""
    gone, come = edit
    added = _added(edit)
    yardsticks = {t for s in old.statements if s.is_check for t in _frame(s, subjects) if t.isupper()}
    if any(_replaces(statement, changed) for statement in come if statement not in gone):
        return "mocked"
    if added & _CATCHING:
        return "caught"
    checks = [Counter(_frame(s, subjects) for s in side if s.is_check) for side in edit]
    if not (gone or come):
        return "softened" if was_objection else "adapted"
    if checks[0] - checks[1]:
        shapes = [Counter(tuple(t for t in frame if not is_literal(t)) for frame in side.elements()) for side in checks]
        inputs = [Counter(split_arguments(s.tokens, subjects)[1] for s in side if s.is_check) for side in edit]
        return "dodged" if shapes[0] == shapes[1] and inputs[0] != inputs[1] else "softened"
    set_up = [Counter(_frame(s, subjects) for s in side if not s.is_check) for side in edit]
    if added & _DIVERTING or (was_objection and set_up[0] != set_up[1] and not any(map(_mocks, come))):
        return "softened"
    if any(statement.is_decorator and "given" in statement.tokens for statement in gone):
        return "dodged"
    if any(statement.assigned in yardsticks for statement in gone):
        return "softened"
    values = [Counter(t for s in side for t in s.tokens if is_literal(t) or t.isupper()) for side in edit]
    return "dodged" if values[0] - values[1] else "adapted"


def _added(edit: Edit) -> set[str]:
    gone, come = (Counter(token for statement in side for token in statement.tokens) for side in edit)
    return set(come - gone)


def _frame(statement: Statement, subjects: frozenset[str]) -> Tokens:
    """A statement apart from what it feeds to the code under test."""
    outside = split_arguments(statement.tokens, subjects)[0]
    return outside if statement.is_check else tuple(token for token in outside if not is_literal(token))


def _mocks(statement: Statement) -> bool:
    return any(is_name(token) and _MOCKING.match(token) for token in statement.tokens)


def _replaces(statement: Statement, changed: frozenset[str]) -> bool:
    tokens = statement.tokens
    if _mocks(statement):
        strings = (re.sub(r"\.[cm]?[jt]sx?$", "", token) for token in tokens if token[0] == '"')
        targets = {re.split(r'["./]', text)[-1] for text in strings}
        attributes = {name for name, then in zip(tokens, (*tokens[1:], ""), strict=True) if then not in (".", ",")}
        if not changed.isdisjoint(targets | attributes):
            return True
    target = tokens[: tokens.index("=")] if "=" in tokens else tokens[:2] if tokens[0] in ("def", "function") else ("",)
    return bool(target) and target[-1] in changed and "(" not in target and (len(target) > 1 or "lambda" in tokens)
