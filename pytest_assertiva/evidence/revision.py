"""Which commit a project is at. Read from git's files, since starting git would cost more than most reports."""

import re
from pathlib import Path

from pytest_assertiva.evidence.report import Revision


def revision_of(root: Path) -> Revision | None:
    """None outside git, before the first commit, and in a repository that keeps its references in a reftable."""
    own = next((folder / ".git" for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if own is None:
        return None
    if own.is_file():  # A worktree or a submodule.
        own = own.parent / _text(own).removeprefix("gitdir: ")
    shared = own / _text(own / "commondir")
    commit, branch = _text(own / "HEAD"), None
    if commit.startswith("ref: "):
        reference = commit.removeprefix("ref: ")
        packed = (line.partition(" ") for line in _text(shared / "packed-refs").splitlines())
        commit = _text(shared / reference) or next((sha for sha, _, name in packed if name == reference), "")
        branch = reference.removeprefix("refs/heads/")
    return Revision(commit=commit, branch=branch) if re.fullmatch("[0-9a-f]{40,64}", commit) else None


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""
