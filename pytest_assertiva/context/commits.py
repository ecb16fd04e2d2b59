"""What git's log says. Outside a repository it says nothing."""

from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pytest_assertiva.errors import Refusal
from pytest_assertiva.workspace.git import git

_MOST_COMMITS, _MOST_MESSAGES = 200, 1000


class Commit(NamedTuple):
    author: str
    files: list[str]


def _log(root: Path, most: int, *arguments: str) -> str:
    try:
        return git(root, "log", "-z", "--no-show-signature", f"--max-count={most}", *arguments).decode(errors="replace")
    except Refusal:
        return ""


@cache
def messages(root: Path) -> list[tuple[str, str]]:
    """Each after the words that name its commit."""
    entries = (entry.partition(" ") for entry in _log(root, _MOST_MESSAGES, "--format=%h %B").split("\0") if entry)
    return [(f"commit {commit}", message) for commit, _, message in entries]


def commits_of(root: Path, paths: list[str]) -> list[Commit]:
    """Those that touched the paths, newest first, each with all its files."""
    options = ["--no-merges", "--full-diff", "--name-only", "--relative", "--no-renames", "--format=%x01%aN"]
    entries = (entry.split("\0") for entry in _log(root, _MOST_COMMITS, *options, "--", *paths).split("\1")[1:])
    return [Commit(author, [file.lstrip("\n") for file in files if file]) for author, *files in entries]


def reviewers(commits: list[Commit]) -> list[dict[str, object]]:
    authors = Counter(commit.author for commit in commits if not commit.author.endswith("[bot]"))
    return [{"name": name, "commits": count} for name, count in authors.most_common(3)]
