"""Questions to git. None of them changes the work tree, the index or a reference."""

import os
import re
import subprocess
import sys
from pathlib import Path

from pytest_assertiva.errors import Refusal

_HUNK = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
# A repository's own settings can name a program as its file monitor.
_SETTINGS = ("-c", "diff.autoRefreshIndex=false", "-c", "core.fsmonitor=false")
WHOLE_FILE = range(1, sys.maxsize)


def git(root: Path, *arguments: str) -> bytes:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "--literal-pathspecs", *_SETTINGS, *arguments],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        raise Refusal("git is not installed, or not on PATH. Install it and run again.") from None
    if done.returncode:
        raise Refusal(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def names(root: Path, command: str, *arguments: str) -> list[str]:
    """The paths that a command lists."""
    return [os.fsdecode(name) for name in git(root, command, "-z", *arguments).split(b"\0") if name]


def untracked(root: Path) -> list[str]:
    """Without what git ignores."""
    return names(root, "ls-files", "--others", "--exclude-standard")


def differing(root: Path, *arguments: str) -> list[str]:
    """The files under `root` that `git diff` would show. Unlike --name-only, not one that was only touched."""
    options = ("--numstat", "--relative", "--no-renames", "--no-ext-diff", "--no-textconv")
    return [line.split("\t", 2)[2] for line in names(root, "diff", *options, *arguments, "--")]


def merge_base(root: Path, reference: str) -> str:
    """The commit at which the current branch left `reference`."""
    try:
        is_shallow = git(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
    except Refusal as refusal:
        raise Refusal(f"Changes are read from git, and {root} is in no repository it can read. {refusal}") from None
    try:
        commit = git(root, "rev-parse", "--verify", "--end-of-options", f"{reference}^{{commit}}").decode().strip()
    except Refusal:
        branch = reference.removeprefix("origin/")
        mend = f"git fetch origin {branch}:refs/remotes/origin/{branch}"
        if is_shallow:
            mend = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
        raise Refusal(f"git knows no revision {reference!r}. Check the name, or fetch it: {mend}") from None
    try:
        return git(root, "merge-base", commit, "HEAD").decode().strip()
    except Refusal:
        mend = "This clone is shallow. Run: git fetch --unshallow" if is_shallow else "Name a revision of this branch."
        raise Refusal(f"{reference} and HEAD have no commit in common. {mend}") from None


def changed_lines(root: Path, base: str, suffix: str = "") -> dict[str, list[range]]:
    """For each file under `root` that differs from a commit, its new and edited lines. Uncommitted work counts."""
    options = ("--unified=0", "--inter-hunk-context=0", "--no-color", "--no-ext-diff", "--no-textconv", "--text")
    changes = {path: [WHOLE_FILE] for path in untracked(root) if path.endswith(suffix)}
    for path in differing(root, "--diff-filter=d", base):
        if path.endswith(suffix):
            hunks = _HUNK.findall(git(root, "diff", *options, "--ignore-cr-at-eol", base, "--", path))
            changes[path] = [range(int(start), int(start) + int(count or 1)) for start, count in hunks]
    return {path: lines for path, lines in changes.items() if lines}
