"""Mutation testing for one pytest run: what is prepared before its tests, and what is done after them."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import Mutation
from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.evidence.run import RED, Proof, Run
from pytest_assertiva.evidence.sections import Paragraph, Section
from pytest_assertiva.home import Cache
from pytest_assertiva.mutation.catalog import Candidate, catalog, own_proposals
from pytest_assertiva.mutation.child_reach import watch_children
from pytest_assertiva.mutation.cosmic_ray import cosmic_ray_operators, require_cosmic_ray
from pytest_assertiva.mutation.crew import OutOfTime
from pytest_assertiva.mutation.engine import Engine, Progress
from pytest_assertiva.mutation.judge import Judge
from pytest_assertiva.mutation.memory import Memory
from pytest_assertiva.mutation.proving.accusations import accusations, suspects
from pytest_assertiva.mutation.proving.breaks import Breaks, source_modules
from pytest_assertiva.mutation.proving.prover import Prover
from pytest_assertiva.mutation.recording import Recording
from pytest_assertiva.mutation.site import Site
from pytest_assertiva.mutation.targets import Target, find_targets
from pytest_assertiva.probe.project import Project
from pytest_assertiva.settings import Settings
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.copies import copy_project
from pytest_assertiva.workspace.editable import editable_paths
from pytest_assertiva.workspace.launch import Launch
from pytest_assertiva.workspace.scratch import scratch_folder


@dataclass(frozen=True)
class Orders:
    """What the user asked for."""

    targets: Sequence[str] = ()
    changed_since: str | None = None
    shard: str | None = None
    replay: str | None = None
    reuse: bool = True
    gateways: Sequence[str] = ()


class Campaign:
    def __init__(self, project: Project, launch: Launch, settings: Settings, orders: Orders) -> None:
        """Refuses a bad request now, before any test has run."""
        self.was_interrupted = False
        self.replayed = ""
        self._project = project
        self._launch = launch
        self._settings = settings
        self._orders = orders
        self._shard = parse_shard(orders.shard)
        self._targets = find_targets(project, Path(launch.cwd), list(orders.targets), settings, orders.changed_since)
        self._propose = cosmic_ray_operators() if settings.operators == "cosmic-ray" else own_proposals
        if settings.mutate_with == "cosmic-ray":
            require_cosmic_ray()
            is_partial = any(target.names is not None or target.lines is not None for target in self._targets)
            if is_partial or orders.shard or orders.replay or settings.budget:
                raise Refusal('cosmic-ray itself runs whole files only. Set operators = "cosmic-ray" instead.')
        self._cleanup = contextlib.ExitStack()
        self.site: Site | None = None

    def prepare(self, leave_out: Sequence[Path], source: Path | None = None) -> None:
        """Copy the project before the tests can change it. `source` is an untouched copy to take instead."""
        scratch = self._cleanup.enter_context(scratch_folder())
        copy_project(source or self._project.root, scratch / "snapshot", [*leave_out, scratch])
        self.site = Site(scratch, scratch / "snapshot", self._launch, self._settings, self._orders.gateways)

    def close(self) -> None:
        self._cleanup.close()

    def mutate(self, run: Run, report: Report, progress: Progress) -> None:
        assert self.site
        started = time.monotonic()
        mutation = report.mutation = Mutation(targets=list(self._orders.targets), shard=self._shard)
        try:
            refuse_unless_green(run)
            report.sources |= {target.module.source.path: target.module.source.text for target in self._targets}
            if self._settings.mutate_with == "cosmic-ray":
                self._run_cosmic_ray(run, mutation)
            else:
                candidates = self._candidates()
                mutation.mutants = [candidate.mutant for candidate in candidates]
                self._run(Recording(run), candidates, progress, started)
        except Refusal as refusal:
            mutation.refusal = str(refusal)
        finally:
            mutation.notes = list(dict.fromkeys([*self.site.notes, *self._never_loaded(run)]))
            mutation.workers, mutation.duration = self.site.workers, time.monotonic() - started

    def prove(self, suite: Suite, report: Report, progress: Progress) -> list[Finding]:
        """Gives each green test its proof. A red one is left out."""
        assert self.site
        if suite.run.incomplete or self.was_interrupted:
            return []
        judge, doubted = self._judge(Recording(suite.run)), suspects(suite)
        modules = source_modules(suite.run, self.site.snapshot)
        inquiries = []
        paths = [module.source.path for module in modules]
        try:
            with self.site.crew(judge.recording, paths, self._deadline(time.monotonic())) as crew:
                crew.share([modules], lambda worker, _: watch_children(worker, judge.recording, modules), lambda: None)
                prover = Prover(judge, Breaks(judge.recording, judge.guide, modules, self._settings), doubted)
                inquiries = prover.inquiries
                prover.run(crew, progress)
        except OutOfTime:
            report.incomplete.append(say("The time budget ran out before every test had its proof."))
        except KeyboardInterrupt:
            self.was_interrupted = True
            report.incomplete.append(say("The run was interrupted: {reason}", reason="KeyboardInterrupt"))
        if notes := list(dict.fromkeys(self.site.notes if report.mutation is None else ())):
            report.sections.append(Section(title=say("How the breaks ran"), blocks=[Paragraph(text=n) for n in notes]))
        for inquiry in inquiries:
            judge.recording.tests[inquiry.test].proof = Proof(verdict="not-run") if inquiry.is_open else inquiry.proof
        return list(accusations(doubted, judge.recording, inquiries))

    def _judge(self, recording: Recording) -> Judge:
        assert self.site
        self._redirect_imports(recording.run)
        return Judge(recording, self.site.snapshot)

    def _redirect_imports(self, run: Run) -> None:
        if not self._launch.lent:
            self._launch.import_paths = editable_paths(self._project, run.files)

    def _run_cosmic_ray(self, run: Run, mutation: Mutation) -> None:
        from pytest_assertiva.mutation.cosmic_ray_tool import run_cosmic_ray

        assert self.site
        self._redirect_imports(run)
        mutation.mutants = run_cosmic_ray(self.site, [t.module.source.path for t in self._targets], run.duration)
        self.site.notes.append(say("cosmic-ray ran these mutants, and the verdicts are its own."))

    def _deadline(self, started: float) -> float | None:
        return started + self._settings.budget if self._settings.budget else None

    def _candidates(self) -> list[Candidate]:
        cache = Cache(self._project.root, "mutants")
        found = [c for t in self._targets for c in catalog(t.module, self._settings, t.wants, self._propose, cache)]
        if wanted := self._orders.replay:
            found = [candidate for candidate in found if candidate.mutant.id == wanted.strip().lower()]
            if not found:
                raise Refusal(
                    f"There is no mutant {wanted!r} in that code. Its line may have changed since the report."
                )
        if self._shard:
            number, count = self._shard
            # Runs of neighbours, which share their killers.
            run_length = max(1, min(20, len(found) // (4 * count)))
            found = [candidate for at, candidate in enumerate(found) if at // run_length % count == number - 1]
        return found

    def _run(self, recording: Recording, candidates: list[Candidate], progress: Progress, started: float) -> None:
        assert self.site
        judge = self._judge(recording)
        memory = Memory(self.site.snapshot, recording, self._launch, self._orders.reuse and not self._orders.replay)
        self.was_interrupted = not Engine(self.site, judge, memory, progress).run(candidates, self._deadline(started))
        self.site.notes += [*judge.controls.notes, *judge.controls.excused.values()]
        for target in self._targets:
            if any(not c.mutant.cached for c in candidates if c.module is target.module):
                memory.compact(target.module.source.path, self._all_ids(target, candidates))
        if self._orders.replay and not self.was_interrupted:
            self._show(judge, candidates[0])

    def _all_ids(self, target: Target, candidates: list[Candidate]) -> set[str] | None:
        is_whole = target.names is None and target.lines is None and not self._shard and not self._orders.replay
        return {candidate.mutant.id for candidate in candidates} if is_whole else None

    def _show(self, judge: Judge, candidate: Candidate) -> None:
        assert self.site
        trial = replace(judge.stage([candidate]), start="fresh", show=True, caution=1)
        outputs: list[str] = []
        with self.site.crew(judge.recording, [candidate.mutant.path]) as crew:
            crew.share([trial], lambda worker, trial: outputs.append(worker.run(trial).output), lambda: None)
        self.replayed = "".join(outputs)

    def _never_loaded(self, run: Run) -> list[str]:
        paths = [target.module.source.path for target in self._targets]
        spawns = any("spawn" in attempt.effects for test in run.tests for attempt in test.attempts)
        if paths and run.files and not spawns and not any(path in run.files for path in paths):
            return [
                say(
                    "No test imports {path}. If they use an installed copy, install it with `pip install -e`.",
                    path=paths[0],
                )
            ]
        return []


def refuse_unless_green(run: Run) -> None:
    red = [test.id for test in run.tests if test.outcome in RED]
    if red:
        raise Refusal(
            say("Mutants need a green suite, and {test} fails. Fix or deselect it, then run again.", test=red[0])
        )
    if run.incomplete:
        raise Refusal(say("Mutants need a whole run of the suite. {reason}", reason=run.incomplete[0]))
    if not any(test.outcome in ("passed", "xfailed", "xpassed") for test in run.tests):
        raise Refusal(say("Mutants need at least one test that runs, and there is none."))


def parse_shard(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    number, _, count = text.partition("/")
    if not (number.strip().isdecimal() and count.strip().isdecimal() and 1 <= int(number) <= int(count)):
        raise Refusal(f"A shard is written K/N, with K from 1 to N, such as 2/4. {text!r} is not.")
    return int(number), int(count)
