"""Compares a candidate with the baseline. A check that did not run never passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pytest_assertiva.audit.state import Audit
from pytest_assertiva.evidence.mutants import DETECTED, MISSED, Mutant
from pytest_assertiva.evidence.run import RED, Test
from pytest_assertiva.improve.delivering import delivery_checks
from pytest_assertiva.improve.measuring import time_limit
from pytest_assertiva.improve.outcomes import no_longer_passing
from pytest_assertiva.improve.records import Check, Count, Measure, Pillar, Protection, Status, gravest
from pytest_assertiva.improve.strength import softened_checks
from pytest_assertiva.verify.cells import file_of
from pytest_assertiva.verify.change import ChangedFile
from pytest_assertiva.verify.failures import gist
from pytest_assertiva.wording import say, some
from pytest_assertiva.workspace.lab import Request

_RERUNS = 2
_SLOWER, _SECONDS_MORE = 2, 10


def _unless(name: str, faults: Sequence[str], fine: str = "") -> Check:
    return Check(name=name, status="FAIL" if faults else "PASS", detail=some(faults) or fine)


def mutants_of(measure: Measure) -> dict[tuple[object, ...], Mutant]:
    """Tools number their mutants anew on each run."""
    mutants = measure.report.mutation.mutants if measure.report.mutation else []
    found: dict[tuple[object, ...], Mutant] = {}
    for m in mutants:
        key: tuple[object, ...] = (m.path, m.line, m.column, m.end_line, m.end_column, m.operator, m.replacement)
        while key in found:
            key += ("again",)
        found[key] = m
    return found


@dataclass
class Trial:
    audit: Audit
    """Of the candidate, whose tests have run."""
    before: Measure
    after: Measure
    files: list[ChangedFile]

    def pillars(self) -> list[Pillar]:
        groups = {
            "execution": self._execution,
            "behaviour": self._behaviour,
            "fault-sensitivity": self._sensitivity,
            "delivery": lambda: delivery_checks(self.audit, self._touched),
            "stability-and-cost": self._stability,
        }
        pillars = []
        for name, make in groups.items():
            checks = list(make()) if name == "execution" or not self.after.blocked else []
            status = gravest([check.status for check in checks])
            pillars.append(Pillar(name=name, status=status, checks=checks))  # type: ignore[arg-type]
        return pillars

    @cached_property
    def _touched(self) -> list[Test]:
        """The tests in changed files. If a helper or a setting changed, all."""
        tests = [test for test in self.after.report.tests if "::" in test.id]
        holders = {path for test in (*tests, *self.before.report.tests) for path in (test.path, file_of(test))}
        changed = {file.path for file in self.files}
        return [test for test in tests if not changed <= holders or {test.path, file_of(test)} & changed]

    def _execution(self) -> Iterator[Check]:
        report, name = self.after.report, say("The suite runs and passes")
        if self.after.blocked:
            # If the baseline ran, it is the candidate that stops the tests.
            yield Check(
                name=name, status="BLOCKED" if self.before.blocked else "FAIL", detail=self.after.blocked[-500:]
            )
            return
        assert self.audit.execution
        red = [f"{test.id}: {gist(test)}" for test in report.tests if test.outcome in RED]
        passed = sum(test.outcome == "passed" for test in report.tests)
        if not red and (gaps := self.audit.execution.run.incomplete or [say("No test passed.")] * (not passed)):
            yield Check(name=name, status="BLOCKED", detail=gaps[0])
        else:
            yield _unless(name, red, say("{count} passed.", count=passed))
        running = {
            path for test in report.tests if test.outcome in ("passed", *RED) for path in (test.path, file_of(test))
        }
        idle = [
            file.path for file in self.files if not file.old and file.path not in running and _seems_to_hold_tests(file)
        ]
        yield _unless(say("Each new test file runs"), idle)
        known = {(finding.rule, finding.test) for finding in self.before.report.findings}
        new = [
            f for f in report.findings if f.level == "false-green" and (f.rule, f.test) not in known and not f.waived
        ]
        yield _unless(say("No new false green"), [f"{f.test or f.path} [{f.rule}]" for f in new])

    def _behaviour(self) -> Iterator[Check]:
        yield self._originals()
        yield self._coverage()
        yield _count(say("Assertions did not fall"), self.before.checks, self.after.checks)
        yield _count(say("Error paths did not fall"), self.before.error_checks, self.after.error_checks)
        softened = softened_checks([file for file in self.files if file.side == "test"])
        yield _unless(say("No assertion was softened"), [f"{s.path}:{s.line} {s.test}" for s in softened])

    def _originals(self) -> Check:
        """A test may be retired from a file that was edited. None may be switched off, or broken by other edits."""
        before, now = self.before.report.tests, {test.id for test in self.after.report.tests}
        edited = {file.path for file in self.files}
        fallen = no_longer_passing(before, self.after.report.tests)
        gone = [test.id for test in fallen if test.id not in now and {test.path, file_of(test)} & edited]
        lost = sorted({test.id for test in fallen}.difference(gone))
        if any(file.side != "test" for file in self.files) and (tests := [f for f in self.files if f.side == "test"]):
            copy = self.audit.lab.copy()
            copy.hold({file.path: file.old.data if file.old else None for file in tests})
            again = copy.run(Request(record=False)).run.tests
            lost = sorted({*lost, *(test.id for test in no_longer_passing(before, again))})
        retired = say("Retired or renamed: {tests}", tests=some(gone)) if gone else ""
        return _unless(say("The original tests still pass"), lost, retired)

    def _coverage(self) -> Check:
        name, edited = say("Coverage did not fall"), {file.path for file in self.files}
        old, new = (
            {f.path: f for f in m.report.coverage.files} if m.report.coverage else {} for m in (self.before, self.after)
        )
        if not old:
            return Check(name=name, status="NOT RUN", detail=say("The baseline has no coverage."))
        if not new:
            return Check(name=name, status="UNKNOWN", detail=say("The candidate has no coverage."))
        lost = []
        for path, file in old.items():
            now = new.get(path)
            unrun = set(file.executed) - set(now.executed if now else ())
            # A line that used to take both its branches, and now takes one.
            halved = set(now.partial if now else ()) & set(file.executed) - set(file.partial)
            if path not in edited and unrun | halved:
                lost.append(f"{path}:{min(unrun | halved)}")
        if not lost and (other := sorted(edited & old.keys())):
            return Check(name=name, status="UNKNOWN", detail=say("The candidate edits {files}.", files=some(other)))
        before, after = (sum(len(file.executed) for file in side.values()) for side in (old, new))
        return _unless(name, lost, f"{before} → {after}")

    @cached_property
    def _mutants(self) -> Protection:
        found, old, new = Protection(), mutants_of(self.before), mutants_of(self.after)
        had_no_tests = not self.before.report.tests
        for key, mutant in (old | new).items():
            was = old[key].status if key in old else "no-coverage" if had_no_tests else "not-run"
            now = new[key].status if key in new else "not-run"
            if now in MISSED:
                (found.lost if was in DETECTED else found.missing if was in MISSED else found.unknown).append(mutant.id)
            elif now in DETECTED:
                found.gained += [mutant.id] * (was in MISSED)
            elif was not in MISSED and not (was == now == "inconclusive"):
                found.unknown.append(mutant.id)
        return found

    @cached_property
    def _controls(self) -> Protection:
        found = Protection()
        groups = {
            ("missed", "caught"): found.gained,
            ("caught", "missed"): found.lost,
            ("missed", "missed"): found.missing,
        }
        for name, now in self.after.controls.items():
            if (pair := (self.before.controls.get(name, "missed"), now)) != ("caught", "caught"):
                groups.get(pair, found.unknown).append(name)
        return found

    @property
    def protection(self) -> Protection:
        both = (self._mutants, self._controls)
        return Protection(
            **{kind: [name for part in both for name in getattr(part, kind)] for kind in Protection.model_fields}
        )

    def _sensitivity(self) -> Iterator[Check]:
        name = say("No mutant that was caught is missed")
        mutations = [measure.report.mutation for measure in (self.before, self.after)]
        refusal = next((mutation.refusal for mutation in reversed(mutations) if mutation and mutation.refusal), None)
        places = {mutant.id: f"{mutant.path}:{mutant.line}" for mutant in mutants_of(self.after).values()}
        if refusal:
            yield Check(name=name, status="UNKNOWN", detail=refusal)
        elif mutants_of(self.before) or places:
            yield _protection(name, self._mutants, list(dict.fromkeys(places[lost] for lost in self._mutants.lost)))
        else:
            yield Check(name=name, status="NOT RUN", detail=say("There are no mutants."))
        name = say("No negative control that was caught is missed")
        if self.after.controls:
            yield _protection(name, self._controls, self._controls.lost)
        else:
            yield Check(name=name, status="NOT RUN", detail=say("None was given with --negative-controls."))

    def _stability(self) -> Iterator[Check]:
        assert self.audit.execution
        name, copy = say("The changed tests pass again, alone and in another order"), self.audit.copy
        passed = [test.id for test in self._touched if test.outcome == "passed"]
        unsteady = [test.id for test in self._touched if test.flaky]
        for seed in range(1, _RERUNS + 1) if passed else ():
            copy.restore()
            limit = time_limit(copy, self.audit.execution)
            names = list(dict.fromkeys(test.name for test in self._touched if test.outcome == "passed"))
            again = copy.run(
                Request(tests=names[::-1] if seed % 2 else names, seed=seed, timeout=limit, record=False)
            ).run
            wavering = (*no_longer_passing(self._touched, again.tests), *(test for test in again.tests if test.flaky))
            unsteady = list(dict.fromkeys([*unsteady, *(test.id for test in wavering)]))
        # An old test that needs its place in the suite is not the candidate's fault.
        old = {test.id for test in self.before.report.tests}
        if not passed:
            yield Check(name=name, status="NOT RUN", detail=say("No passing test was added or edited."))
        elif unsteady and old.issuperset(unsteady):
            yield Check(name=name, status="UNKNOWN", detail=some(unsteady))
        else:
            yield _unless(name, unsteady, say("Runs: {count}.", count=_RERUNS + 1))
        before, after = (sum(test.duration for test in m.report.tests) for m in (self.before, self.after))
        status: Status = "FAIL" if after > _SLOWER * before + _SECONDS_MORE else "PASS"
        yield Check(name=say("The suite is not much slower"), status=status, detail=f"{before:.1f} s → {after:.1f} s")


def _count(name: str, before: Count, after: Count) -> Check:
    """Merging checks into a table lowers one figure, and dropping a duplicate the other."""
    if not before.written and not after.written:
        return Check(name=name, status="NOT RUN", detail=say("There are none to count."))
    has_fallen = after.written < before.written and after.run < before.run
    return Check(name=name, status="FAIL" if has_fallen else "PASS", detail=f"{before.run} → {after.run}")


def _protection(name: str, found: Protection, lost: list[str]) -> Check:
    counts = {kind: len(getattr(found, kind)) for kind in Protection.model_fields}
    detail = say("Gained {gained}, lost {lost}, still missing {missing}, not comparable {unknown}.", **counts)
    if lost:
        detail = say("Protection was lost at {places}.", places=some(lost))
    return Check(name=name, status="FAIL" if lost else "UNKNOWN" if found.unknown else "PASS", detail=detail)


def _seems_to_hold_tests(file: ChangedFile) -> bool:
    units = file.after.units if file.is_program and file.side == "test" else []
    return any(unit.name.lower().startswith("test") or unit.statements[0].tokens[0] in ("it", "test") for unit in units)
