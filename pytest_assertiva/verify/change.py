"""A change as git knows it: each file's old and new content, and whether it is a test or code."""

import contextlib
import difflib
import os
import re
import stat
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from pytest_assertiva.errors import Refusal
from pytest_assertiva.source.languages import language_of
from pytest_assertiva.verify.outline import Outline
from pytest_assertiva.workspace import git
from pytest_assertiva.workspace.copies import CACHE_FOLDERS

Side = Literal["test", "config", "code"]

MOST_FILES = 5000
LINK, SUBMODULE = 0o120000, 0o160000
_USUAL_TRUNKS = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_CONFIG = re.compile(
    r"""(?:^|/)(?: \.?pytest\.(?:ini|toml) | pyproject\.toml | tox\.ini | setup\.cfg | package\.json | pom\.xml
    | (?:jest|vitest|vite|playwright)\.(?:config|workspace)\.\w+ | \.mocharc\.\w+ | build\.gradle(?:\.kts)?
    | \.rspec | phpunit\.xml(?:\.dist)? | testng\.xml )$""",
    re.VERBOSE,
)
SNAPSHOT = re.compile(
    r"(?:^|/)(?:_*snapshots?_*|goldens?|expected)/|-snapshots/|\.(?:snap|snapshot|ambr|golden)$|\.(?:approved|golden)\."
)
_TEST = re.compile(
    r"""(?:^|/)(?: [Tt]ests? | \w+[_-]tests | __tests__ | __mocks__ | __fixtures__ | e2e | test[_-]?data )/
    | ^(?: testing | specs? | fixtures )/
    | (?:^|/)(?: test_[^/]*\.py | [^/]*_test\.py | conftest\.py | tests\.py | (?:jest|vitest)[.-]setup\.\w+
    | setupTests\.\w+ )$""",
    re.VERBOSE,
)
_SECRETS = re.compile(r"(?:^|/)\.env(?:\.(?!example$|sample$|template$)[^/]*)?$")


class Version(NamedTuple):
    data: bytes
    mode: int = 0o100644


@dataclass(eq=False)
class ChangedFile:
    path: str
    old: Version | None
    new: Version | None
    side: Side = "code"

    @cached_property
    def before(self) -> Outline:
        return Outline.of(self.path, self.old.data if self.old else b"")

    @cached_property
    def after(self) -> Outline:
        return Outline.of(self.path, self.new.data if self.new else b"")

    @property
    def is_program(self) -> bool:
        return language_of(self.path) is not None

    def diff(self) -> list[str]:
        """Empty unless it is a program: any other file may hold secrets."""
        if not self.is_program:
            return []
        return list(difflib.unified_diff(self.before.lines, self.after.lines, self.path, self.path, lineterm=""))


@dataclass
class Change:
    root: Path
    base: str
    """A commit."""
    files: list[ChangedFile]
    unstaged: dict[str, Version | None]
    """What turns the work tree into the new state. Empty unless only staged work is judged."""
    submodules: list[str]

    def on(self, *sides: Side) -> list[ChangedFile]:
        return [file for file in self.files if file.side in sides]

    def count_as_tests(self, paths: Collection[str]) -> None:
        """The runner knows of test files that no name gives away."""
        for file in self.on("code"):
            if file.path in paths:
                file.side = "test"

    def messages(self) -> str:
        return git.git(self.root, "log", "--format=%B", f"{self.base}..HEAD").decode(errors="replace")


def side_of(path: str) -> Side:
    if SNAPSHOT.search(path) or _TEST.search(path):
        return "test"
    if _CONFIG.search(path):
        return "config"
    language = language_of(path)
    # Python and Rust may hold tests in any file.
    named_as_test = language and language.name not in ("Python", "Rust") and language.may_hold_tests(path)
    return "test" if named_as_test else "code"


def read_change(root: Path, reference: str | None, staged: bool = False, leave_out: Collection[Path] = ()) -> Change:
    """Without a reference: uncommitted work, or if there is none, the branch."""
    change = _since(root, git.merge_base(root, reference or "HEAD"), staged, leave_out)
    if reference or staged or change.files or change.submodules:
        return change
    for trunk in _USUAL_TRUNKS:
        with contextlib.suppress(Refusal):
            if (base := git.merge_base(root, trunk)) != change.base:
                return _since(root, base, staged, leave_out)
            break
    raise Refusal(
        "There is no uncommitted work and no branch to verify. Say where the change begins, as in --base HEAD~1."
    )


def _since(root: Path, base: str, staged: bool, leave_out: Collection[Path]) -> Change:
    if git.names(root, "ls-files", "--unmerged"):
        raise Refusal("A merge has left conflicts. Resolve them, then run again.")
    untracked = git.untracked(root)
    paths = _differing(root, "--cached", base) if staged else [*_differing(root, base), *untracked]
    paths = sorted({path for path in paths if _counts(root, path, leave_out)})
    if len(paths) > MOST_FILES:
        raise Refusal(
            f"{len(paths):,} files differ from {base[:10]}, and the limit is {MOST_FILES:,}. "
            "Name a nearer --base, or add generated files to .gitignore."
        )
    old_modes, index_modes = _modes(root, "ls-tree", "-r", base), _modes(root, "ls-files", "--stage")
    submodules = [path for path in paths if SUBMODULE in (old_modes.get(path), index_modes.get(path))]
    files = []
    for path in (path for path in paths if path not in submodules):
        old = _stored(root, base, path, old_modes)
        new = _stored(root, "", path, index_modes) if staged else _on_disk(root / path)
        if old != new:
            files.append(ChangedFile(path, old, new, side_of(path)))
    loose = [path for path in (*_differing(root), *untracked) if _counts(root, path, ())] if staged else []
    unstaged = {path: _stored(root, "", path, index_modes) for path in loose if index_modes.get(path) != SUBMODULE}
    return Change(root, base, files, unstaged, submodules)


def _counts(root: Path, path: str, leave_out: Collection[Path]) -> bool:
    """Secrets are never read. Caches, installed packages and nested repositories are no part of a change."""
    parts = path.split("/")
    if (
        _SECRETS.search(path)
        or not parts[-1]
        or not {*CACHE_FOLDERS, "node_modules", "site-packages"}.isdisjoint(parts)
    ):
        return False
    return not (root / parts[0] / "pyvenv.cfg").exists() and not any((root / path).is_relative_to(p) for p in leave_out)


def _differing(root: Path, *arguments: str) -> list[str]:
    return git.differing(root, "--ignore-submodules=dirty", *arguments)


def _modes(root: Path, *command: str) -> dict[str, int]:
    return {line.partition("\t")[2]: int(line[:6], 8) for line in git.names(root, *command)}


def _stored(root: Path, commit: str, path: str, modes: dict[str, int]) -> Version | None:
    """As a checkout would write it. Without a commit, from the index."""
    if path not in modes:
        return None
    how = "blob" if modes[path] == LINK else "--filters"
    return Version(git.git(root, "cat-file", how, f"{commit}:./{path}"), modes[path])


def _on_disk(file: Path) -> Version | None:
    if file.is_symlink():
        return Version(os.fsencode(os.readlink(file)), LINK)
    if not file.is_file():
        return None
    return Version(file.read_bytes(), 0o100755 if file.stat().st_mode & stat.S_IXUSR else 0o100644)
