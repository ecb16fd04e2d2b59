"""Decides what to try: every control wherever it first appears, and then the controls in combination."""

import contextlib
import random
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from urllib.parse import urldefrag, urlsplit

from pytest_assertiva.pages import probes
from pytest_assertiva.pages.probes import Probe
from pytest_assertiva.pages.rules import Doubt, Rule, doubts_about
from pytest_assertiva.pages.rules.base import new_controls
from pytest_assertiva.pages.steps import Moment, Step, Trace, steps_of
from pytest_assertiva.pages.tab import CutOff, Tab, Unreachable
from pytest_assertiva.pages.view import Control, View

_WALK_LENGTH = 24
_STEPS_A_FAMILY = 14
_DEEPEST = 40
_MOST_CUT_OFFS = 2
_MOST_WITNESSES = 3


class OutOfTime(Exception):
    pass


class _Spoiled(Exception):
    """Nothing more can be learned from this visit."""


@dataclass
class Suspicion:
    rule: Rule
    doubt: Doubt
    witnesses: list[list[Step]] = field(default_factory=list)
    """The shortest sequences of steps that raised it."""


@dataclass
class Seen:
    """A family of controls."""

    control: Control
    path: list[Step] | None = None
    """The shortest known way to a state in which it can be used."""
    view: View | None = None
    """That state."""
    uses: int = 0
    reacted: bool = False


class Explorer:
    def __init__(self, tab: Tab, rules: Callable[[], list[Rule]], deadline: float) -> None:
        self._tab, self._rules, self._deadline = tab, rules, deadline
        self.suspicions: dict[tuple[str, str], Suspicion] = {}
        self.seen: dict[str, Seen] = {}
        self.cut_offs: list[tuple[str, list[str]]] = []
        """Why the page was cut off, and after which steps."""
        self._banned: set[str] = set()
        self._first_uses: deque[str] = deque()
        self._later: deque[tuple[str, Probe]] = deque()
        self._asked_for: set[tuple[str, Probe]] = set()
        self._pairs: Counter[tuple[str, str]] = Counter()
        self._is_spoiled = False
        self._saves = False
        self._chance = random.Random(0)

    def explore(self) -> None:
        """The tab is at the start of a visit."""
        self._notice(self._tab.trace[-1])
        start = self._tab.view
        self._attempt([], lambda: probes.told_keys(self._tab.trace))
        self._work_through(share=0.7)
        if not any(seen.reacted for seen in self.seen.values()) or any(
            c.value.startswith("flat ") for c in start.controls
        ):
            self._attempt([], lambda: self._sweep(start))
        self._wander()
        self._work_through(share=1)

    @property
    def is_out_of_steps(self) -> bool:
        return bool(self._first_uses)

    def _has_steps(self, share: float) -> bool:
        return self._tab.steps_taken < self._tab.options.steps * share and len(self.cut_offs) < _MOST_CUT_OFFS

    def _work_through(self, share: float) -> None:
        while (self._first_uses and self._has_steps(1)) or (self._later and self._has_steps(share)):
            family, probe = (
                (self._first_uses.popleft(), probes.follow_through) if self._first_uses else self._later.popleft()
            )
            seen = self.seen[family]
            if seen.path is not None and family not in self._banned:
                self._probe(seen, probe)

    def _probe(self, seen: Seen, probe: Probe) -> None:
        def steps() -> Iterable[Step]:
            control = self._tab.view.by_key.get(seen.control.key)
            return probe(self._tab.trace, control) if control else ()

        # Loading costs as much as ten steps, so a page that looks as it should is used as it is.
        here = self._tab.view.by_key.get(seen.control.key) if self._tab.trace and not self._is_spoiled else None
        goes_on = (
            here
            and here.usable
            and probe not in probes.FROM_THE_START
            and self._is_like(seen)
            and len(self._tab.trace) < _DEEPEST
        )
        self._attempt(None if goes_on else seen.path, steps)

    def _is_like(self, seen: Seen) -> bool:
        return seen.view is not None and (self._tab.view.text, self._tab.view.settings) == (
            seen.view.text,
            seen.view.settings,
        )

    def _attempt(self, path: list[Step] | None, steps: Callable[[], Iterable[Step]]) -> None:
        """Goes along `path` from a clean page, or on from here if it is None, and then takes the steps."""
        with contextlib.suppress(Unreachable, _Spoiled):
            if path is not None:
                taken = steps_of(self._tab.trace)
                if self._is_spoiled or not self._tab.trace or taken != path[: len(taken)]:
                    self._is_spoiled, taken = False, []
                    self._take(Step("load"))
                for step in path[len(taken) :]:
                    self._take(step)
            for step in steps():
                self._take(step)

    def _take(self, step: Step) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfTime
        control = self._tab.view.by_key.get(step.key) if step.key else None
        if control and not self._may_use(control):
            raise Unreachable
        try:
            moment = self._tab.start() if step.act == "load" else self._tab.take(step)
        except CutOff as reason:
            taken = [*self._tab.trace[1:], Moment(step, self._tab.view, self._tab.view)] if self._tab.trace else []
            self.cut_offs.append((str(reason), [moment.describe() for moment in taken]))
            self._banned.add(control.family if control else "")
            self._is_spoiled = True
            raise _Spoiled from None
        self._notice(moment)
        if step.act != "load" and (moment.errors or moment.hindered):
            self._is_spoiled = True
            raise _Spoiled

    def _may_use(self, control: Control) -> bool:
        is_avoided = any(name.casefold() in control.name.casefold() for name in self._tab.options.avoid)
        return not is_avoided and control.family not in self._banned and not self.leads_away(control)

    def leads_away(self, control: Control) -> bool:
        """Links to other pages are not followed. One that a router may handle is tried."""
        if not control.href or control.href.startswith("javascript:"):
            return False
        link, home = urlsplit(control.href), urlsplit(self._tab.site.url)
        is_file = "." in link.path.rpartition("/")[2] and link.path != home.path
        return (link.scheme, link.netloc) != (home.scheme, home.netloc) or (
            is_file and urldefrag(control.href).url != self._tab.site.url
        )

    def _notice(self, moment: Moment) -> None:
        trace = self._tab.trace
        for rule, doubt in doubts_about(trace, self._rules()):
            suspicion = self.suspicions.setdefault((rule.name, doubt.subject), Suspicion(rule, doubt))
            if steps_of(trace) not in suspicion.witnesses:
                suspicion.witnesses = sorted([*suspicion.witnesses, steps_of(trace)], key=len)[:_MOST_WITNESSES]
        if control := moment.control:
            seen = self.seen[control.family]
            seen.uses += 1
            seen.reacted |= not moment.silent and (moment.stirred or not moment.sets)
            self._follow_up(moment, control)
        if not (moment.hindered and len(trace) > 1) and not (moment.errors and len(trace) > 1):
            self._discover(trace)

    def _follow_up(self, moment: Moment, control: Control) -> None:
        """Some probes are worth their steps only once a control has shown what it does."""
        opens = any(other.verb == "cancel" or other.dialog for other in new_controls(moment))
        if moment.view.stored != moment.before.stored and not self._saves:
            self._saves = True
            for family, seen in self.seen.items():
                if seen.uses and seen.control.listing:
                    self._ask_for(family, probes.keep)
        changes_rows = control.item or moment.sent or control.verb in ("sweep", "empty")
        wanted: dict[Probe, object] = {
            probes.abandon: opens and moment.step.act in ("click", "dblclick"),
            probes.save_edit: moment.verb == "edit",
            probes.decline: moment.asked,
            probes.look_again: moment.pressed and moment.silent and control.verb,
            probes.keep: moment.view.stored != moment.before.stored or (self._saves and changes_rows),
        }
        for probe, is_wanted in wanted.items():
            if is_wanted:
                self._ask_for(control.family, probe)

    def _ask_for(self, family: str, probe: Probe) -> None:
        if (family, probe) not in self._asked_for:
            self._asked_for.add((family, probe))
            self._later.append((family, probe))

    def _discover(self, trace: Trace) -> None:
        view = trace[-1].view
        for control in view.controls:
            seen = self.seen.setdefault(control.family, Seen(control))
            if not control.usable or not self._may_use(control) or len(trace) > _DEEPEST:
                continue
            if seen.path is None:
                self._first_uses.append(control.family)
                for probe in probes.probes_for(control, view):
                    self._ask_for(control.family, probe)
            if seen.path is None or len(trace) - 1 < len(seen.path):
                # A mix-up of rows does not show in the first one, nor always in the last.
                twins = [other for other in view.usable if other.family == control.family and self._may_use(other)]
                seen.control, seen.path, seen.view = twins[:2][-1] if control.item else control, steps_of(trace), view

    def _sweep(self, start: View) -> Iterable[Step]:
        """Everything once, in one visit, for the rules that judge the page as a whole."""
        for control in sorted(filter(self._may_use, start.usable), key=lambda control: control.role == "button")[:60]:
            yield from probes.use(self._tab.trace, control)

    def _wander(self) -> None:
        """Bugs that need two features at once. Each step goes for the pair of controls that has met least."""
        live = sum(seen.reacted for seen in self.seen.values())
        twins = sum(
            2 * sum(c.family == name for c in seen.view.usable)
            for name, seen in self.seen.items()
            if seen.reacted and seen.view
        )
        end = self._tab.steps_taken + min(_STEPS_A_FAMILY * live, 6 * live * live) + min(twins, _WALK_LENGTH)
        while self._tab.steps_taken < end and self._has_steps(1):
            before = self._tab.steps_taken
            self._attempt([], lambda: self._walk(end))
            if self._tab.steps_taken == before:
                return

    def _walk(self, end: int) -> Iterable[Step]:
        trace = self._tab.trace
        recent: list[str] = []
        while len(trace) < _WALK_LENGTH and self._tab.steps_taken < end:
            families: dict[str, list[Control]] = {}
            for control in filter(self._may_use, trace[-1].view.usable):
                families.setdefault(control.family, []).append(control)
            if not families:
                return
            family = min(families, key=lambda name: (self._staleness(recent, name), self._chance.random()))
            self._pairs.update((earlier, family) for earlier in recent[-2:] or [""])
            control = self._chance.choice(families[family])
            goes_on = control.verb == "apply" or self._chance.random() < 0.25
            start = len(trace)
            for step in (probes.follow_through if goes_on else probes.use)(trace, control):
                target = trace[-1].view.by_key.get(step.key)
                if step.key and not (target and target.usable and self._may_use(target)):
                    break
                yield step
            if len(trace) == start:
                return
            if not all(moment.unchanged for moment in trace[start:]):
                recent.append(family)

    def _staleness(self, recent: list[str], family: str) -> float:
        seen = self.seen[family]
        is_dull = seen.uses > 2 and not seen.reacted
        return sum(self._pairs[earlier, family] for earlier in recent[-2:] or [""]) + 2 * is_dull
