"""Follows a failure from a check towards the runner, to see whether it would arrive."""

from pytest_assertiva.checks.cases import Case, Flaw, Use
from pytest_assertiva.source.facts import Catcher
from pytest_assertiva.wording import say

_OUTPUT_FIXTURES = frozenset({"caplog", "capsys", "capfd", "recwarn", "assertNoLogs", "assertLogs"})


def swallowed(case: Case, use: Use) -> Flaw | None:
    if use.function is None:
        return None
    seen = use.assertion
    if not (use.function.catchers or case.function.decorators or (seen and (seen.via or seen.thread))):
        return None
    route = use.route
    for step, (path, line) in enumerate(route):
        facts = case.store.facts(path)
        function = facts.function_at(line) if facts else None
        if function is None:
            return None
        if not function.catchers:
            continue
        scope = function.scope_at(line)
        around = [
            catcher
            for catcher in function.catchers
            if catcher.lines[0] <= line <= catcher.lines[1]
            and catcher.scope == (scope.lines[0] if scope else function.line)
            and ((path, line) != use.route[0] or _is_between(catcher, line, use.check.column))
        ]
        for catcher in sorted(around, key=lambda catcher: -catcher.lines[0]):
            if catcher.errors_only and "cut-short" not in use.traits:
                continue
            if catcher.action == "asks" and not _muffles(case, catcher.name):
                continue
            if catcher.action == "reports" and _is_heeded(case, route[step + 1 :], is_inner=scope is not None):
                return None
            if catcher.everything or not use.check.thrown_by_runner:
                return _caught(case, use, catcher, path, in_helper=function is not case.function)
    if case.function.decorators and not use.check.thrown_by_runner and _is_in_body(case, use):
        for name in case.function.decorators:
            if _muffles(case, name):
                message = say("If this check fails, the decorator {name} hides the failure.", name=name)
                return Flaw("swallowed-failure", message, say("Let the failure through."))
    return _lost(case, use)


def _is_in_body(case: Case, use: Use) -> bool:
    return use.assertion is None or use.assertion.phase == "call"


def _muffles(case: Case, name: str) -> bool:
    """Whether the tests' own context manager or decorator of this name hides failures."""
    bearers = [helper for _, helper in case.helpers.get(name, ()) if helper.name in (name, "__exit__", "__aexit__")]
    return bool(bearers) and all(helper.muffles for helper in bearers)


def _is_heeded(case: Case, callers: list[tuple[str, int]], is_inner: bool) -> bool:
    """Whether anything may read what a function returns. The runner does not."""
    if not callers:
        return is_inner
    path, line = callers[0]
    facts = case.store.facts(path)
    caller = facts.function_at(line) if facts else None
    return not caller or not any(call.discarded and call.line <= line <= call.end[0] for call in caller.calls)


def _is_between(catcher: Catcher, line: int, column: int) -> bool:
    return (catcher.lines[0], catcher.columns[0]) <= (line, column) <= (catcher.lines[1], catcher.columns[1])


def _is_noticed(case: Case, use: Use) -> bool:
    """Whether the failure would keep something from happening that another check may look at."""
    others = (other for other in case.uses if other.route[-1] != use.route[-1] or other.check is not use.check)
    callers = len(use.route) > 1 and bool(use.assertion and use.assertion.thread)
    return (use.check.has_sequel or callers) and any(_is_direct(case, other) for other in others)


def _is_direct(case: Case, use: Use) -> bool:
    if use.assertion and use.assertion.thread:
        return False
    return use.function is not case.function or case.function.scope_at(use.check.line) is None


def _is_written(use: Use) -> bool:
    return use.function is not None and any(check is use.check for check in use.function.checks)


def _caught(case: Case, use: Use, catcher: Catcher, path: str, in_helper: bool) -> Flaw | None:
    if catcher.action == "handles":
        return None
    # An exception that is raised in order to be caught is no verdict.
    if use.check.form == "tripwire" and (use.check.line == catcher.lines[0] or not _is_written(use)):
        return None
    watches_output = not _OUTPUT_FIXTURES.isdisjoint((*case.function.parameters, *case.function.mentions))
    if in_helper and watches_output and any(other is not use and _is_direct(case, other) for other in case.uses):
        return None
    in_callback = use.function is not None and use.function.scope_at(use.check.line) is not None
    if in_helper and in_callback and _is_noticed(case, use):
        return None
    if catcher.errors_only:
        message = say("An error cut this check short, and {path}:{line} hid the error.", path=path, line=catcher.line)
    elif use.assertion and use.assertion.failures and use.check.form != "tripwire":
        message = say("This check failed, and {path}:{line} hid the failure.", path=path, line=catcher.line)
    else:
        message = say("If this check fails, {path}:{line} hides the failure.", path=path, line=catcher.line)
    return Flaw("swallowed-failure", message, say("Move the check out of that block, or let the failure through."))


def _lost(case: Case, use: Use) -> Flaw | None:
    thread = use.assertion.thread if use.assertion else None
    if thread is None or _is_noticed(case, use):
        return None
    if thread != "thread":
        places = ((case.store.facts(path), line) for path, line in use.route)
        functions = ((facts.function_at(line), line) for facts, line in places if facts)
        names = {(function.scope_at(line) or function).name for function, line in functions if function}
        if names.isdisjoint(case.function.detached) or "set_exception_handler" in case.function.mentions:
            return None
    return Flaw(
        "swallowed-failure",
        say("This check runs in a thread or task whose failure never reaches the test."),
        say("Bring the result back and check it in the test, or read it from a future."),
    )
