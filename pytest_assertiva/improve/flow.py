"""One command, called again at each step: baseline, candidate, approval."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

from pytest_assertiva import __version__
from pytest_assertiva.audit import delivery
from pytest_assertiva.errors import Refusal, Unanswered
from pytest_assertiva.home import digest
from pytest_assertiva.improve import telling
from pytest_assertiva.improve.applying import Application, Journal
from pytest_assertiva.improve.measuring import Bench
from pytest_assertiva.improve.pillars import Trial
from pytest_assertiva.improve.records import Edit, ImproveReport, Qualification, State, Wishes
from pytest_assertiva.improve.workspace import Workspace, digest_of, whole_digest
from pytest_assertiva.settings import Settings, suggest
from pytest_assertiva.verify.change import ChangedFile, Version, side_of

_AGAIN = "Nothing was applied, and the workspace is kept. Run `assertiva improve` to qualify it as it is now."


class Flow:
    def __init__(self, workspace: Workspace, settings: Settings, command: str) -> None:
        """`command` is how the user calls this again."""
        self._workspace = workspace
        self._settings = settings
        self._command = command
        self._application = Application(workspace)

    def discard(self) -> bool:
        if journal := self._application.pending():
            try:
                self._application.complete(journal)
            finally:
                self._application.forget()
        return self._workspace.discard()

    def step(self, wish: Callable[[Wishes, bool], None], approved: Sequence[str], drafts: bool) -> ImproveReport:
        """`wish` adds this call's options to the remembered ones, and is told whether there is a baseline yet."""
        state = self._workspace.load()
        if journal := self._application.pending():
            return self._finish(state or State(), journal)
        if approved:
            if state is None or state.qualification is None:
                raise Refusal("Nothing has been qualified yet. Edit the workspace, and run `assertiva improve` first.")
            return self._approve(state, state.qualification, approved)
        is_first = state is None
        state = state or State()
        wish(state.wishes, not is_first)
        if is_first:
            state.files = self._workspace.digests(self._workspace.root)
        else:
            self._workspace.catch_up(state)
        bench = Bench(self._workspace, self._settings, state.wishes)
        self._measure_baseline(bench, state)
        state.qualification = None
        if is_first:
            self._workspace.create(state)
        self._workspace.save(state)
        if drafts:
            from pytest_assertiva.improve.drafts import write_drafts

            state.drafts = write_drafts(bench, state, self._workspace.edits(state))
        if edits := self._workspace.edits(state):
            state.qualification = self._qualify(bench, state, edits)
        self._workspace.save(state)
        return telling.report_on(state, self._workspace, self._command, self._files(edits))

    def _measure_baseline(self, bench: Bench, state: State) -> None:
        wishes = state.wishes
        reports = [f"{path}{digest_of(Path(path))}" for path in wishes.imports.get("baseline", {}).values()]
        chosen = wishes.model_dump_json(include={"targets", "controls", "setup"})
        key = digest(
            __version__, whole_digest(state.files), chosen, repr(dataclasses.astuple(self._settings)), *reports
        )
        if key == state.baseline_key and not wishes.checks:
            return
        with bench.open("baseline") as audit:
            if wishes.checks:
                delivery.authorize_checks(audit)  # A step that may not run is refused before anything else does.
            if key != state.baseline_key:
                measure = bench.measure(audit)
                # A project with no tests at all has a baseline too.
                if measure.blocked and audit.lab.components:
                    raise Unanswered(f"The project's tests cannot run, so there is no baseline. {measure.blocked}")
                measure.blocked = None
                state.baseline, state.baseline_key = measure, key

    def _files(self, edits: Sequence[Edit], old: Path | None = None, new: Path | None = None) -> list[ChangedFile]:
        def version(file: Path) -> Version | None:
            return Version(file.read_bytes()) if file.is_file() else None

        old, new = old or self._workspace.root, new or self._workspace.folder
        return [
            ChangedFile(edit.id, version(old / edit.id), version(new / edit.id), side_of(edit.id)) for edit in edits
        ]

    def _qualify(self, bench: Bench, state: State, edits: list[Edit]) -> Qualification:
        assert state.baseline
        with bench.open("candidate", edits) as audit:
            measure = bench.measure(audit, edits)
            trial = Trial(audit, state.baseline, measure, self._files(edits))
            pillars = trial.pillars()
        if self._workspace.digests(self._workspace.root) != state.files:
            raise Refusal("The project changed while the candidate was measured. Run `assertiva improve` again.")
        project = whole_digest(state.files)
        return Qualification(
            project=project, edits=edits, measure=measure, pillars=pillars, protection=trial.protection
        )

    def _approve(self, state: State, qualified: Qualification, written: Sequence[str]) -> ImproveReport:
        chosen = self._chosen(qualified, written)
        project = self._workspace.digests(self._workspace.root)
        if whole_digest(project) != qualified.project:
            path = min(
                path for path in project.keys() | state.files.keys() if project.get(path) != state.files.get(path)
            )
            raise Refusal(f"The project has changed since the candidate was qualified, in {path}. {_AGAIN}")
        if (edits := self._workspace.edits(state)) != qualified.edits:
            path = min(
                edit.id for edit in (*edits, *qualified.edits) if edit not in edits or edit not in qualified.edits
            )
            raise Refusal(f"The candidate has changed since it was qualified, in {path}. {_AGAIN}")
        if chosen != qualified.edits:
            # A part can fail where the whole passed: a retirement without its replacement.
            wishes = state.wishes.model_copy(update={"imports": state.wishes.imports | {"candidate": {}}})
            qualified = self._qualify(Bench(self._workspace, self._settings, wishes), state, chosen)
        for check in (check for pillar in qualified.pillars for check in pillar.checks):
            if check.status in ("FAIL", "BLOCKED"):
                raise Refusal(
                    f"These changes do not qualify. {check.name}: {check.status}. {check.detail}\n"
                    "Nothing was applied. Mend the candidate in its workspace, and run `assertiva improve` again."
                )
        state.qualification = qualified
        self._workspace.save(state)
        return self._finish(state, self._application.begin(chosen, state.files))

    def _chosen(self, qualified: Qualification, written: Sequence[str]) -> list[Edit]:
        ids = [edit.id for edit in qualified.edits]
        wanted = set()
        for text in written:
            path = text.replace("\\", "/").removeprefix("./")
            places = (
                Path(text).resolve().as_posix().removeprefix(f"{top.as_posix()}/")
                for top in (self._workspace.root, self._workspace.folder)
            )
            if (found := next((name for name in (path, *places) if name in ids), None)) is None:
                raise Refusal(f"The candidate has no change {text!r}. {suggest(path, ids)}")
            wanted.add(found)
        return [edit for edit in qualified.edits if edit.id in wanted]

    def _finish(self, state: State, journal: Journal) -> ImproveReport:
        """Also for a call that was killed while it applied or verified."""
        self._application.complete(journal)
        bench = Bench(self._workspace, self._settings, state.wishes)
        try:
            with bench.open("applied", targets=None if not state.wishes.imports else []) as audit:
                applied = bench.measure(audit)
        except Refusal as refusal:
            self._application.forget()
            raise Unanswered(f"The changes were applied, and could not be verified. {refusal}") from None
        rest = [edit for edit in self._workspace.edits(state) if edit not in journal.edits] if state.files else []
        files = self._files(journal.edits, Path(journal.backup, "old"), Path(journal.backup, "new"))
        report = telling.report_on_applied(state, self._workspace, self._command, files, applied, journal, rest)
        state.qualification, state.drafts = None, []
        if rest:
            self._workspace.save(state)
        else:
            self._workspace.discard()
        self._application.forget()
        return report
