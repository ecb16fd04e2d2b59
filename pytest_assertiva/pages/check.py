"""One whole check of a page."""

import contextlib
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from pytest_assertiva.errors import Refusal, Unanswered
from pytest_assertiva.pages import criteria as acceptance
from pytest_assertiva.pages.chromium import open_chromium
from pytest_assertiva.pages.confirm import Confirmed, Confirmer
from pytest_assertiva.pages.explore import Explorer, OutOfTime
from pytest_assertiva.pages.options import Options
from pytest_assertiva.pages.rules import RULES, Rule
from pytest_assertiva.pages.rules.basics import is_blank
from pytest_assertiva.pages.site import build_advice, open_site
from pytest_assertiva.pages.tab import CutOff, Tab
from pytest_assertiva.settings import suggest
from pytest_assertiva.wording import say

# The rest of the time is for replaying what was found.
_SHARE_FOR_EXPLORING = 0.7


@dataclass
class Outcome:
    tab: Tab
    explorer: Explorer
    started: float
    browser: str
    found: list[Confirmed] = field(default_factory=list)
    criteria: dict[str, bool] = field(default_factory=dict)
    """Whether each one was met."""
    dropped: int = 0
    """Suspicions that did not come back."""
    incomplete: list[str] = field(default_factory=list)


def run_check(target: str, options: Options, criteria: Iterable[acceptance.Criterion] = ()) -> Outcome:
    criteria = list(criteria)
    acceptance.validate(criteria)
    options.login()
    for name in options.ignore:
        if name not in RULES:
            raise Refusal(f"There is no rule {name!r} to ignore. {suggest(name, RULES)}")
    started = time.time()
    with open_site(target, options.entry) as site, open_chromium(options.browser) as chromium:
        tab = Tab(chromium, site, options)
        begun = time.monotonic()
        explorer = Explorer(tab, lambda: _rules(tab), begun + options.budget * _SHARE_FOR_EXPLORING)
        outcome = Outcome(tab, explorer, started, f"Chromium {chromium.browser.version}")
        _open(tab)
        out_of_time = say("The check was cut off by its budget of {seconds} s.", seconds=f"{options.budget:g}")
        try:
            explorer.explore()
        except OutOfTime:
            outcome.incomplete.append(out_of_time)
        try:
            order = list(RULES)
            suspicions = [one for one in explorer.suspicions.values() if one.rule in _rules(tab)]
            suspicions.sort(key=lambda one: (len(one.witnesses[0]) > 0, order.index(one.rule.name)))
            outcome.dropped = Confirmer(tab, begun + options.budget).confirm_all(suspicions, outcome.found)
        except OutOfTime:
            outcome.incomplete = [out_of_time]
        for criterion in criteria:
            _judge(outcome, criterion)
    return outcome


def in_own_thread(target: str, options: Options, criteria: Iterable[acceptance.Criterion]) -> Outcome:
    """For callers whose thread may already run an event loop, as it does under pytest-playwright or in a notebook."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run_check, target, options, criteria).result()


def _rules(tab: Tab) -> list[Rule]:
    is_whole = not (tab.network.lacks("script") or tab.network.lacks("stylesheet"))
    return [rule for rule in RULES.values() if rule.name not in tab.options.ignore and (is_whole or not rule.needs_all)]


def _open(tab: Tab) -> None:
    """Refuses a page that cannot be checked at all."""
    site, network = tab.site, tab.network
    try:
        first = tab.start()
    except CutOff as reason:
        raise Unanswered(f"{site.entry} does not finish loading. {reason} Look for an endless loop.") from None
    if first.view.huge:
        raise Unanswered(f"{site.entry} shows more than 20,000 elements, which is the limit. Check it with less data.")
    is_empty = is_blank(first.view) or not first.view.usable
    if (blocked := network.lacks("script")) and is_empty:
        raise Unanswered(
            f"{site.entry} has nothing to use without {blocked[0]}, which was blocked. "
            "Allow it with --allow-origin, or keep a copy beside the page."
        )
    missing = [place for place, kind in network.missing.items() if kind == "script"]
    bare = any("Failed to resolve module specifier" in error.message for error in first.errors)
    with contextlib.suppress(OSError):
        if (
            site.folder
            and (missing or bare)
            and (advice := build_advice(site.folder) or ("Bundle it first." if bare else ""))
        ):
            why = f"{missing[0]} is missing" if missing else "it imports a package by name"
            raise Unanswered(f"{site.entry} is unbuilt source: {why}. {advice}")


def _judge(outcome: Outcome, criterion: acceptance.Criterion) -> None:
    try:
        unmet = acceptance.judge(outcome.tab, criterion)
    except CutOff as reason:
        outcome.incomplete.append(
            f"{say('The criterion {title} could not be judged.', title=repr(criterion.title))} {reason}"
        )
        return
    outcome.criteria[criterion.title] = unmet is None
    outcome.found += [unmet] if unmet else []
