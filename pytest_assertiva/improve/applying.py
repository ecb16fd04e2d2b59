"""Writes approved changes to the project, all or nothing.

Both versions of each file are stored first, then a journal names them. From then on, any call can finish the job.
"""

import contextlib
import os
import shutil
import time
from pathlib import Path
from typing import Literal

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.base import Record
from pytest_assertiva.improve.records import Edit
from pytest_assertiva.improve.workspace import Workspace, digest_of
from pytest_assertiva.workspace.janitor import remove


class Journal(Record):
    format: Literal[1] = 1
    edits: list[Edit]
    backup: str
    """The folder with the replaced files under `old`, and their successors under `new`."""


class Application:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._root = workspace.root
        self._file = workspace.home / "applying.json"

    def pending(self) -> Journal | None:
        return Journal.model_validate_json(self._file.read_bytes()) if self._file.exists() else None

    def begin(self, edits: list[Edit], originals: dict[str, str]) -> Journal:
        """Nothing of the project is touched yet. `originals` has the digests that were qualified."""
        backup = self._workspace.home / "applied" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        for edit in edits:
            target = self._root / edit.id
            if target.resolve() != target or (target.exists() and not target.is_file()):
                raise Refusal(f"{edit.id} is a folder or lies behind a link in the project. Apply it yourself.")
            for side, folder, wanted in (
                ("old", self._root, originals.get(edit.id)),
                ("new", self._workspace.folder, edit.digest),
            ):
                if (folder / edit.id).is_file():
                    _copy_durably(folder / edit.id, backup / side / edit.id)
                if digest_of(backup / side / edit.id) != wanted:
                    remove(str(backup))
                    raise Refusal(
                        f"{folder / edit.id} has changed since it was qualified. Run `assertiva improve` again."
                    )
        journal = Journal(edits=edits, backup=str(backup))
        (backup / "journal").write_text(journal.model_dump_json(), encoding="utf-8")
        _copy_durably(backup / "journal", self._file)
        return journal

    def complete(self, journal: Journal) -> None:
        backup = Path(journal.backup)
        for edit in journal.edits:
            if digest_of(self._root / edit.id) not in (edit.digest, digest_of(backup / "old" / edit.id)):
                raise Refusal(
                    f"An earlier --approve was interrupted, and {edit.id} has been edited since. Copy it from "
                    f"{backup / 'old'} or {backup / 'new'} and run this again, or give the rest up with --discard."
                )
        try:
            self._install(journal, backup / "new")
        except OSError as error:
            self._install(journal, backup / "old")
            self.forget()
            raise Refusal(f"Nothing was applied: {error}. Correct that, and approve again.") from None

    def _install(self, journal: Journal, source: Path) -> None:
        for edit in journal.edits:
            target = self._root / edit.id
            with contextlib.suppress(OSError):
                _draft_of(target).unlink()
            if digest_of(target) == digest_of(source / edit.id):
                continue
            if (source / edit.id).is_file():
                _copy_durably(source / edit.id, target)
            else:
                target.unlink()

    def forget(self) -> None:
        self._file.unlink(missing_ok=True)


def _draft_of(file: Path) -> Path:
    return file.with_name(f".{file.name}.assertiva-new")


def _copy_durably(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_of(target)
    with source.open("rb") as content, draft.open("wb") as file:
        shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())
    shutil.copymode(source, draft)
    draft.replace(target)
