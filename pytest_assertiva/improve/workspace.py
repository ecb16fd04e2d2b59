"""The candidate workspace: a copy of the project in ASSERTIVA_HOME, and how it differs from the project."""

import contextlib
import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_assertiva.errors import Refusal
from pytest_assertiva.home import digest, project_home, write_atomically
from pytest_assertiva.improve.records import Edit, State
from pytest_assertiva.verify.change import side_of
from pytest_assertiva.workspace import git
from pytest_assertiva.workspace.copies import copy_project, project_files
from pytest_assertiva.workspace.janitor import remove

Digests = dict[str, str]

# What editors and test runs leave behind.
_LITTER = re.compile(
    r"(?:^|/)(?:\.coverage(?:\.[^/]+)?|\.DS_Store|\.git|[^/]*(?:\.pyc|\.swp|~|\.assertiva-new))$|\.egg-info/"
    r"|[\udc80-\udcff]"  # A name that is not UTF-8 cannot be stored in the state, nor typed after --approve.
)
_PATHS_A_CALL = 500


def digest_of(file: Path) -> str | None:
    if not file.is_file():
        return None
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def whole_digest(files: Digests) -> str:
    return digest(*(f"{path}\0{content}" for path, content in sorted(files.items())))


def project_of(folder: Path) -> Path:
    """From inside a workspace, the project that it was made from."""
    marks = (above.with_name("project") for above in folder.parents if above.parts[-2:] == ("improve", "workspace"))
    return next((Path(os.fsdecode(mark.read_bytes())) for mark in marks if mark.is_file()), folder)


class Workspace:
    def __init__(self, root: Path, leave_out: Sequence[Path] = ()) -> None:
        self.root = root
        self.home = project_home(root) / "improve"
        self.folder = self.home / "workspace" / root.name
        self._leave_out = leave_out
        self._state_file = self.home / "state.json"

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        self.home.mkdir(parents=True, exist_ok=True)
        with open(self.home / "lock", "wb") as file:
            try:
                if sys.platform != "win32":
                    import fcntl

                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Refusal("Another `assertiva improve` is at work on this project. Wait for it.") from None
            yield

    def load(self) -> State | None:
        if not self._state_file.exists():
            return None
        try:
            state = State.model_validate_json(self._state_file.read_bytes())
        except ValueError:
            raise Refusal(
                f"{self._state_file} is damaged, or from another version. Save what you need from {self.folder}, "
                "then start again with --discard."
            ) from None
        return state if self.folder.is_dir() else None

    def save(self, state: State) -> None:
        write_atomically(self._state_file, state.model_dump_json(by_alias=True).encode())

    def create(self, state: State) -> None:
        remove(str(self.folder))
        # With no repository of its own, work done here cannot be committed by mistake, and so go unseen.
        copy_project(self.root, self.folder, [self.root / ".git", *self._leave_out])
        write_atomically(self.home / "project", os.fsencode(self.root))
        state.files = self.digests(self.folder)

    def discard(self) -> bool:
        existed = self.folder.exists()
        self._state_file.unlink(missing_ok=True)
        remove(str(self.folder.parent))
        return existed

    def digests(self, folder: Path) -> Digests:
        """Of the project or the workspace, without what the project's git ignores."""
        paths = [path for path in project_files(folder) if not _LITTER.search(path)]
        paths = [path for path in paths if not any((self.root / path).is_relative_to(out) for out in self._leave_out)]
        ignored = self._ignored(folder)
        kept = (path for path in paths if not path.startswith(ignored[1]) and path not in ignored[0])
        return {path: content for path in kept if (content := digest_of(folder / path))}

    def _ignored(self, folder: Path) -> tuple[set[str], tuple[str, ...]]:
        """Files, and folders."""
        try:
            found = git.names(self.root, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
            if folder != self.root:
                found += self._ignored_among([p for p in project_files(folder) if not (self.root / p).exists()])
        except Refusal:
            return set(), ()
        return set(found), tuple(path for path in found if path.endswith("/"))

    def _ignored_among(self, paths: list[str]) -> Iterator[str]:
        for start in range(0, len(paths), _PATHS_A_CALL):
            with contextlib.suppress(Refusal):  # Status 1 says that none is.
                chosen = [f"./{path}" for path in paths[start : start + _PATHS_A_CALL]]
                listed = git.git(
                    self.root, "--no-literal-pathspecs", "-c", "core.quotePath=false", "check-ignore", *chosen
                )
                yield from (os.fsdecode(line).removeprefix("./") for line in listed.splitlines())

    def edits(self, state: State) -> list[Edit]:
        now = self.digests(self.folder)
        edits = []
        for path in sorted(now.keys() | state.files.keys()):
            if now.get(path) != state.files.get(path):
                if path not in now and os.path.lexists(self.folder / path) and not (self.folder / path).is_dir():
                    raise Refusal(f"{self.folder / path} is no longer a plain file that git tracks. Make it one again.")
                kind = "add" if path not in state.files else "modify" if path in now else "retire"
                edits.append(Edit(id=path, kind=kind, is_test=side_of(path) == "test", digest=now.get(path)))  # type: ignore[arg-type]
        return edits

    def catch_up(self, state: State) -> None:
        """Bring in what has changed in the project, and keep the candidate's edits."""
        project, own = self.digests(self.root), self.digests(self.folder)
        moved = [
            path for path in sorted(project.keys() | state.files.keys()) if project.get(path) != state.files.get(path)
        ]
        if both := [path for path in moved if own.get(path) not in (state.files.get(path), project.get(path))]:
            raise Refusal(
                f"{both[0]} was changed both in the project and in the workspace, {self.folder}. "
                "Make the two the same, run this again, and then redo the edit; or start afresh with --discard."
            )
        for path in moved:
            remove(str(self.folder / path))
            if path in project:
                (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(self.root / path, self.folder / path)
        if moved:
            state.files = project
            self.save(state)
