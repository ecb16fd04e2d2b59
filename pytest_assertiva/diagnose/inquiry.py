"""From a run of the suite to its groups of failures, each with a reproducer and an experiment."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_assertiva.conclusion import report_on
from pytest_assertiva.diagnose.clues import Clues
from pytest_assertiva.diagnose.experiments import Bench, Order
from pytest_assertiva.diagnose.grouping import group
from pytest_assertiva.diagnose.model import Diagnosis, Experiment, Group
from pytest_assertiva.diagnose.suspects import Spectrum, attempt_of, size_of
from pytest_assertiva.errors import Refusal, Unanswered
from pytest_assertiva.evidence.failures import Failure, failure_of, first_failed
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.probe.project import Project
from pytest_assertiva.selection.stability import Past
from pytest_assertiva.settings import suggest
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.components import Component
from pytest_assertiva.workspace.lab import Lab, Request

SUSPECTS, SMALLER_TESTS = 5, 3
_LARGE_TEST_LINES = 60
_MARKS_OF_LARGE = ("e2e", "integration", "end_to_end", "system", "functional", "acceptance")


@dataclass(frozen=True, slots=True)
class Question:
    test: str | None
    seed: int
    since: str | None
    repeats: int
    experiments: int
    """For how many groups."""
    again: Sequence[str]
    """This command, with the options that say how to run the tests."""


class Inquiry:
    def __init__(self, lab: Lab, question: Question) -> None:
        self._root: Path = lab.root
        self._lab = lab
        self._question = question
        self._project = Project(lab.root)
        self._past = Past(lab.root)
        self._copy = lab.copy()
        self._execution = self._copy.run(Request(seed=question.seed))
        self._run = self._execution.run
        self._clues = Clues(lab.root, self._run, self._past)
        self.report = Diagnosis.model_validate(
            dict(report_on(lab.root, self._run)) | {"seed": question.seed, "runs": 1}
        )
        self.passed: dict[str, tuple[Experiment, list[str]]] = {}
        """Tests that were asked about and never failed, each with what history says."""

    def pursue(self) -> None:
        if not any(test.outcome != "not-run" for test in self._run.tests):
            raise Unanswered(self._execution.blocked or " ".join(self._run.incomplete))
        asked = self._asked()
        failures = {test.id: failure for test in asked if (failure := failure_of(test, self._project))}
        failed = [test for test in asked if test.id in failures]
        passing = [test for test in self._run.tests if test.outcome == "passed" and not test.flaky]
        last_pass = next(filter(None, (self._past.last_pass(test.id) for test in failed[:50])), None)
        changes = self._clues.changes(self._clues.older_versions(self._question.since, last_pass))
        spectrum = Spectrum(self._project, passing, *changes, self._clues.is_repr)
        for number, members in enumerate(group(failed, failures, spectrum, self._project)):
            test = min(members, key=lambda one: (round(one.duration, 1), size_of(one), one.duration))
            found = self._describe(test, members, failures, spectrum)
            if number < self._question.experiments:
                found.experiment, _ = self._experiment(test, found.stage != "collection")
            self._add(found)
        # These passed here, but were asked about or failed in the user's last run.
        doubted = {test.id for test in asked} if self._question.test and not failed else set[str]()
        doubted = doubted if self._question.test else self._past.history.failing()
        room = max(0, self._question.experiments - len(self.report.groups))
        for test in [test for test in passing if test.id in doubted][:room]:
            experiment, failing = self._experiment(test)
            if failing and (failure := failure_of(failing, self._project)):
                others = Spectrum(
                    self._project, [one for one in passing if one is not test], *changes, self._clues.is_repr
                )
                self._add(self._describe(failing, [failing], {failing.id: failure}, others), experiment)
            else:
                self.passed[test.id] = experiment, self._history_of(test.id)
        self.report.complete = not self.report.incomplete

    def _asked(self) -> list[Test]:
        wanted, tests = self._question.test, self._run.tests
        if wanted is None:
            return tests
        starts = (f"{wanted}::", f"{wanted}[", f"{wanted}/")
        found = [test for test in tests if test.id in (wanted, wanted.partition("::")[0]) or test.id.startswith(starts)]
        found = found or [
            test for test in tests if f"::{wanted}::" in f"{test.name}::" or test.id.endswith(f"::{wanted}")
        ]
        if not found:
            advice = suggest(wanted, [test.id for test in tests[:5000]])
            raise Refusal(f"No test is called {wanted}. {advice if advice.startswith('Did') else 'Check the id.'}")
        if all(test.outcome in ("skipped", "not-run", "xfailed", "xpassed") for test in found):
            raise Unanswered(f"{wanted} is {found[0].outcome} here, so there is no failure to diagnose.")
        return found

    def _describe(self, test: Test, members: list[Test], failures: dict[str, Failure], spectrum: Spectrum) -> Group:
        failure = failures[test.id]
        suspects = spectrum.rank(members, [failure, *(failures[one.id] for one in members)], SUSPECTS)
        for suspect in suspects:
            suspect.code = self._clues.code_at(suspect.path, suspect.line)
        smaller = spectrum.smaller_tests(test, suspects, self._run.tests, SMALLER_TESTS) if _is_large(test) else []
        return Group(
            fingerprint=failure.fingerprint,
            summary=failure.summary,
            tests=[one.id for one in members],
            test=test.id,
            path=failure.path,
            line=failure.line,
            stage=failure.stage,
            fixture=failure.crash.fixture,
            novelty=self._past.novelty(test.id, failure, self._run.started),
            origin=self._past.origin(test.id, failure, self._run.environment),
            first_failure=attempt_of(test).failure or failure.summary,
            suspects=suspects,
            smaller_tests={one.id: one.outcome for one in smaller},
            history=self._history_of(test.id),
        )

    def _add(self, found: Group, experiment: Experiment | None = None) -> None:
        found.experiment = experiment or found.experiment
        if found.experiment.kind == "order-dependent":
            # The lines that it runs are not at fault: what came before it is.
            found.origin, found.suspects, found.smaller_tests = "test", [], {}
        found.reproduce = self._reproducer(found.test, found.experiment)
        same = (one for one in self.report.groups if one.experiment.polluters == found.experiment.polluters)
        if found.experiment.polluters and (earlier := next(same, None)):
            earlier.tests += found.tests
        else:
            self.report.groups.append(found)

    def _history_of(self, test: str) -> list[str]:
        stability, times = self._past.stability(test), self._past.percentiles(test)
        lines = [str(stability)] if stability.verdict != "unknown" else []
        if times:
            figures = {
                "median": f"{times.median * 1000:,.1f}",
                "high": f"{times.p95 * 1000:,.1f}",
                "runs": times.samples,
            }
            lines.append(
                say("In {runs} passing runs it took {median} ms, and {high} ms at the 95th percentile.", **figures)
            )
        return lines

    def _component_of(self, test: str) -> tuple[Component, list[Test]]:
        [part, *_] = (part for part in self._execution.parts if any(one.id == test for one in part.run.tests))
        return part.component, part.run.tests

    def _experiment(self, test: Test, can_vary: bool = True) -> tuple[Experiment, Test | None]:
        """Also gives the test as it first failed there."""
        component, siblings = self._component_of(test.id)
        ids = [one.id for one in siblings if "::" in one.id and one.outcome != "not-run"]
        writers = self._clues.writers_for(test.id)
        order = None
        if component.runner.keeps_order and test.id in ids:
            files = dict.fromkeys(name.partition("::")[0] for name in ids)
            others = [file for file in files if file != test.id.partition("::")[0]]
            order = Order(ids[: ids.index(test.id)], writers, others if component.runner.ecosystem == "python" else [])
        limit = self._lab.setup.timeout or 60 + 10 * self._run.duration
        bench = Bench(self._copy, test.id, self._question.seed, self._question.repeats, limit)
        by_chance = test.flaky or self._clues.uses_chance(test.id) or self._past.stability(test.id).verdict == "flaky"
        try:
            bench.classify(first_failed(test) is not None, order, by_chance, can_vary)
        except Unanswered as trouble:
            bench.result.kind = "not-tried"
            self.report.incomplete.append(say("The experiment on `{test}` stopped: {why}", test=test.id, why=trouble))
        result = bench.result
        culprits = [*result.polluters, *result.enablers]
        result.shared = list(dict.fromkeys(name for culprit in culprits for name in writers.get(culprit, ())))
        self.report.runs += result.runs
        return result, bench.first_failure

    def _reproducer(self, test: str, experiment: Experiment) -> str:
        question = self._question
        if experiment.depends_on in ("random-seed", "both-seeds") or experiment.kind == "not-reproduced":
            seed = question.seed if experiment.seed is None else experiment.seed
            return shlex.join([*question.again, test, f"--seed={seed}"])
        component, _ = self._component_of(test)
        names = [name.removeprefix(component.prefix) for name in (*experiment.polluters, test)]
        words = [*self._lab.settings.runner_arguments, *self._lab.setup.arguments]
        # A file that pollutes by being imported is named, and its tests are left out.
        words += [f"--deselect={name}" for name in names[:-1] if "::" not in name]
        folder = f"cd {shlex.quote(component.path)} && " if component.path else ""
        command = component.runner.reproducer(self._root / component.path, names, words)
        return folder + (f"PYTHONHASHSEED={experiment.seed} " if experiment.depends_on else "") + command


def _is_large(test: Test) -> bool:
    attempt = attempt_of(test)
    labels = " ".join([test.id.lower(), *test.markers])
    is_broad = size_of(test) >= _LARGE_TEST_LINES or len(attempt.reach) > 3
    return attempt.starts_processes or is_broad or any(mark in labels for mark in _MARKS_OF_LARGE)
