"""The check at the end of an agent's turn: `verify`, and `page` for each page that changed."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pytest_assertiva.agents import OWN_COMMAND, tethered
from pytest_assertiva.errors import ExitStatus, Refusal
from pytest_assertiva.home import Cache, digest
from pytest_assertiva.workspace import git
from pytest_assertiva.workspace.processes import run_child

_MOST_PAGES = 3
# Served as it is, such a file would be broken through no fault of its own.
_NEEDS_A_BUILD = re.compile(r"\{[{%]|<[%?]|%PUBLIC_URL%|<app-root|src=[\"']?(?:/src/|[^\s>]*\.(?:tsx?|jsx|vue)\b)")


class Checked(NamedTuple):
    status: int
    output: str


def check_turn(root: Path) -> list[Checked]:
    """A turn that changed nothing runs nothing, and fails no gate."""
    head = git.git(root, "rev-parse", "HEAD").decode().strip()
    memory = Cache(root, "hook")
    last_head, _, last_state = (memory.get("turn", "1") or b"").decode().partition(" ")
    changed = _changed_since(root, head)
    state = digest(head, *(part for path in changed for part in (path, _stamp(root / path))))
    if state == last_state:
        failure = (memory.get("failure", state) or b"").decode()
        return [Checked(ExitStatus.DONE, f"Nothing has changed since this failed:\n{failure}")] if failure else []
    base = head
    if last_head:
        # What the agent committed since the last check is part of its turn.
        with contextlib.suppress(Refusal):
            base = git.merge_base(root, last_head)
            changed = _changed_since(root, base)
    commands = [["verify", *([f"--base={base}"] if last_head else [])]] if changed or not last_head else []
    pages = list(dict.fromkeys(_pages(root, changed)))
    commands += [["page", f"--entry={page.name}", "--", str(root / page.parent)] for page in pages[:_MOST_PAGES]]
    finished = [run_child([*OWN_COMMAND, *command], root, tethered()) for command in commands]
    results = [Checked(one.status, one.output.strip()) for one in finished]
    if len(pages) > _MOST_PAGES:
        results.append(Checked(ExitStatus.UNANSWERED, f"Not checked: {', '.join(map(str, pages[_MOST_PAGES:]))}."))
    # Committing a change that failed must not put it behind the next check.
    failures = [result.output for result in results if result.status == ExitStatus.GATE_FAILED]
    memory.put("failure", state, "\n\n".join(failures).encode(errors="replace"))
    memory.put("turn", "1", f"{base if failures else head} {state}".encode())
    return [result for result in results if changed or result.status != ExitStatus.REFUSED]


def _changed_since(root: Path, commit: str) -> list[str]:
    return sorted({*git.differing(root, commit), *git.untracked(root)})


def _stamp(file: Path) -> str:
    with contextlib.suppress(OSError):
        status = file.lstat()
        return f"{status.st_size}:{status.st_mtime_ns}"
    return ""


def _pages(root: Path, changed: list[str]) -> Iterator[PurePosixPath]:
    """Whole HTML documents that changed, and each index.html above a changed script or style that it names."""
    for path in map(PurePosixPath, changed):
        is_page = path.suffix.lower() in (".html", ".htm")
        above = [folder / "index.html" for folder in path.parents if path.suffix in (".js", ".mjs", ".css")]
        for page in [path] if is_page else above:
            if (root / page).is_file() and {"tests", "test", "fixtures", "templates"}.isdisjoint(page.parts):
                text = (root / page).read_text(encoding="utf-8", errors="replace")
                is_whole = re.search(r"(?i)<!doctype html|<html", text) and not _NEEDS_A_BUILD.search(text)
                if is_whole and (is_page or path.name in text):
                    yield page
