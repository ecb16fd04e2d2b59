"""`--changed-since`: narrows the run to the tests that a change can affect."""

import shlex
import time
from dataclasses import replace

from pytest_assertiva.audit.state import Audit
from pytest_assertiva.evidence.subset import Choice, Subset
from pytest_assertiva.selection.account import account_for
from pytest_assertiva.selection.changes import Changes
from pytest_assertiva.selection.choice import Circumstances, select
from pytest_assertiva.selection.components import Reach
from pytest_assertiva.selection.kinds import declared_for
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.components import Component, owners_of


def narrow(audit: Audit) -> None:
    started = time.perf_counter()
    changes = Changes(audit.root, audit.options.changed_since)
    reach = Reach(changes, audit.components, by_text=bool(audit.options.mutate))
    subset = audit.subset = Subset(reference=changes.reference, base=changes.base, changes=changes.paths)
    tests, whole, needed = [], [], set()
    for component in audit.components:
        is_python = component.runner.ecosystem == "python"
        choices = _python(audit, component, subset) if is_python else _other(audit, component, subset, reach)
        subset.tests += choices
        chosen = [choice.id for choice in choices if choice.chosen]
        needed.update([component.path] if chosen else [])
        if chosen != [component.label] and not (is_python and len(chosen) == len(choices)):
            tests += chosen
        elif audit.request.tests is None:
            whole.append(component.label)
        else:
            tests += [test for test in audit.request.tests if component in owners_of(test, audit.components)]
    audit.spared |= {c.path: say("The change does not affect it.") for c in audit.components if c.path not in needed}
    if len(whole) < len(audit.components):
        audit.request = replace(audit.request, tests=tests, whole=whole)
    subset.seconds = time.perf_counter() - started


def _python(audit: Audit, component: Component, subset: Subset) -> list[Choice]:
    wanted = audit.request.tests
    if wanted is not None:
        wanted = [test for test in wanted if component in owners_of(test, audit.components)]
    listing = audit.copy.list(replace(audit.request, tests=wanted), component)
    audit.copy.restore()
    if listing.blocked or not listing.run.tests:
        return [Choice(id=component.label, chosen=True, reason=say("Its tests could not be listed."))]
    run = listing.run
    now = Circumstances(run.environment, run.packages, by_text=bool(audit.options.mutate))
    selection = select(audit.root, subset.reference, audit.settings, now)
    subset.notes += [note for note in selection.recorded.notes if note not in subset.notes]
    verdicts = selection.judge([(test.id, test.markers, test.depends) for test in run.tests])
    uncollected = say("It cannot be collected.")
    return [
        Choice(id=test.id, chosen=True, reason=uncollected)
        if test.outcome == "error"
        else Choice(id=test.id, chosen=verdict.chosen, reason=verdict.reason)
        for test, verdict in zip(run.tests, verdicts, strict=True)
    ]


def _other(audit: Audit, component: Component, subset: Subset, reach: Reach) -> list[Choice]:
    declared = {test: say("It is listed in `always-run`.") for test in audit.settings.always_run}
    for path, tests in declared_for(subset.changes, audit.settings.affects).items():
        declared |= dict.fromkeys(tests, say("`{path}` changed, and is declared to affect it.", path=path))
    # A pattern is not for a runner to read, so it takes its whole component along.
    reasons = (why for test, why in declared.items() if component in owners_of(test, audit.components))
    reason = next(reasons, None) or reach.from_outside(component)
    if not reason and (own := reach.own(component)):
        reason = say("`{path}` changed.", path=own[0])
        if component.runner.ecosystem == "javascript" and audit.request.tests is None:
            unfollowed = reach.beyond_imports(component)
            related = None if unfollowed else audit.copy.related(component, own)
            if related is not None:
                why = say("{runner} finds that it imports a changed file.", runner=component.runner.name)
                rest = say("{runner} finds no other test that imports a changed file.", runner=component.runner.name)
                others = Choice(id=component.label, chosen=False, reason=rest)
                return [*(Choice(id=file, chosen=True, reason=why) for file in related), others]
            reason = unfollowed or reason
    return [Choice(id=component.label, chosen=bool(reason), reason=reason or say("The change does not affect it."))]


def account(audit: Audit) -> None:
    assert audit.subset and audit.execution
    again = shlex.split(audit.report.again or "assertiva audit")
    account_for(audit.subset, audit.execution.run, audit.report, [*again, "--only"], [*again, "--execute"])
