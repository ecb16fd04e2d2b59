"""Turns a suspicion about a test into a finding, once every break has failed to make the test object."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pytest_assertiva.checks.cases import Case, Flaw
from pytest_assertiva.checks.intent import says_sameness_is_the_point
from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.mutation.proving.prover import Inquiry
from pytest_assertiva.mutation.recording import Recording
from pytest_assertiva.wording import say

_FEWEST_UNNOTICED = 2


def suspects(suite: Suite) -> dict[str, Case]:
    return {
        case.name: case
        for case in suite.cases
        if case.whole
        and (suspicion := case.function.suspicion)
        and not (suspicion == "same-subject" and says_sameness_is_the_point(case))
    }


def accusations(cases: dict[str, Case], recording: Recording, inquiries: Sequence[Inquiry]) -> Iterator[Finding]:
    by_name: dict[str, list[Inquiry]] = defaultdict(list)
    for inquiry in inquiries:
        by_name[recording.tests[inquiry.test].name].append(inquiry)
    for name, case in cases.items():
        own = by_name[name]
        is_settled = all(i.proof.exhausted and i.proof.verdict in ("unproven", "crash-only") for i in own)
        unnoticed = max((inquiry.unnoticed for inquiry in own), default=0)
        if is_settled and len(own) == len(case.tests) and unnoticed >= _FEWEST_UNNOTICED:
            line = next(check.line for check in case.function.checks if check.suspicion)
            finding = case.finding(_flaw(case, unnoticed), line)
            yield finding.model_copy(update={"reproduce": _command(case)})


def _flaw(case: Case, count: int) -> Flaw:
    if case.function.suspicion == "same-subject":
        message = say(
            "The code under test also works out the expected value: {count} breaks of it left this passing.",
            count=count,
        )
        return Flaw("expected-from-subject", message, say("Work out the expected value by hand, and write it down."))
    message = say("This bound always held: {count} breaks of the code left it passing.", count=count)
    return Flaw("bound-always-holds", message, say("Check the exact value, or a bound that a bug would cross."))


def _command(case: Case) -> str:
    return shlex.join(["pytest", "--assertiva-prove", case.path, "-k", case.function.name])
