"""A suspicion becomes a finding only if it comes back on a clean page, with real input, in as few steps as it needs."""

import time
from dataclasses import dataclass

from pytest_assertiva.pages.explore import OutOfTime, Suspicion
from pytest_assertiva.pages.export import locator_for
from pytest_assertiva.pages.rules import Doubt, Rule, doubts_about
from pytest_assertiva.pages.steps import Step, Trace, steps_of
from pytest_assertiva.pages.tab import CutOff, Tab, Unreachable

_MOST_REPLAYS = 40
# After these the page no longer shows what it holds, so later steps go wrong too.
_LEAVE_IT_STALE = ("late-update", "one-behind", "row-stays", "wrong-rows")


@dataclass
class Confirmed:
    rule: Rule
    doubt: Doubt
    trace: Trace
    locators: list[str]
    """How Playwright finds the control of each step."""
    before: bytes | None
    after: bytes


class Confirmer:
    def __init__(self, tab: Tab, deadline: float) -> None:
        self._tab, self._deadline = tab, deadline

    def confirm_all(self, suspicions: list[Suspicion], found: list[Confirmed]) -> int:
        """Adds to `found`, and says how many did not come back."""
        dropped = 0
        for suspicion in suspicions:
            for witness in suspicion.witnesses:
                steps = self._shrink(suspicion, witness)
                if confirmed := self._witness(suspicion.rule, suspicion.doubt.subject, steps):
                    found[:] = _distinct([*found, confirmed])
                    break
            else:
                dropped += 1
        return dropped

    def _doubt(self, rule: Rule, subject: str) -> Doubt | None:
        return next((doubt for _, doubt in doubts_about(self._tab.trace, [rule]) if doubt.subject == subject), None)

    def _replay(self, suspicion: Suspicion, steps: list[Step]) -> list[Step] | None:
        """The steps that could be taken, up to the one that raised the doubt again."""
        if time.monotonic() > self._deadline:
            raise OutOfTime
        try:
            self._tab.start()
            for step in [None, *steps]:
                try:
                    step and self._tab.take(step)
                except Unreachable:
                    continue
                if self._doubt(suspicion.rule, suspicion.doubt.subject):
                    return steps_of(self._tab.trace)
        except CutOff:
            pass
        return None

    def _shrink(self, suspicion: Suspicion, steps: list[Step]) -> list[Step]:
        """Drops ever smaller runs of steps, for as long as the doubt comes back without them."""
        if len(steps) < 2:
            return steps
        tried = {(), tuple(steps)}
        size = len(steps) // 2
        while size and len(tried) < _MOST_REPLAYS:
            start, length = 0, len(steps)
            while start < len(steps) - 1 and len(tried) < _MOST_REPLAYS:
                fewer = steps[:start] + steps[min(start + size, len(steps) - 1) :]
                shorter = None if tuple(fewer) in tried else self._replay(suspicion, fewer)
                tried.add(tuple(fewer))
                steps, start = (steps, start + size) if shorter is None else (shorter, start)
            if size > 1 or len(steps) == length:
                size = min(size, len(steps)) // 2
        return steps

    def _witness(self, rule: Rule, subject: str, steps: list[Step]) -> Confirmed | None:
        tab = self._tab
        locators, before = [], None
        try:
            tab.start()
            for index, step in enumerate(steps):
                control = tab.view.by_key.get(step.key)
                locators.append(tab.chromium.run(locator_for(tab.page, control, tab.view)) if control else "")
                before = tab.screenshot() if index == len(steps) - 1 else None
                tab.take(step, real=True)
        except Unreachable, CutOff:
            return None
        doubt = self._doubt(rule, subject)
        return doubt and Confirmed(rule, doubt, tab.trace, locators, before, tab.screenshot())


def _distinct(found: list[Confirmed]) -> list[Confirmed]:
    """One finding a bug, the most direct first."""
    kept: list[Confirmed] = []
    for finding in sorted(found, key=lambda one: len(_way_to(one))):
        if not any(_is_echo(finding, earlier) for earlier in kept):
            kept.append(finding)
    return kept


def _is_echo(finding: Confirmed, earlier: Confirmed) -> bool:
    """The way to it runs through an earlier finding, and ends at the same step or in what that one left behind."""
    short, long = _way_to(earlier), _way_to(finding)
    rest = iter(long)
    runs_through = bool(short) and all(step in rest for step in short)
    return runs_through and (short[-1] == long[-1] or earlier.rule.name in _LEAVE_IT_STALE)


def _way_to(found: Confirmed) -> list[tuple[str, str]]:
    blamed = found.trace[1:][: found.doubt.expect.after]
    return [(moment.step.act, moment.control.family if moment.control else moment.step.value) for moment in blamed]
