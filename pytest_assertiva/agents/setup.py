"""The files that `assertiva init` writes."""

import difflib
import json
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from pytest_assertiva.agents import OWN_COMMAND
from pytest_assertiva.errors import Refusal
from pytest_assertiva.home import write_atomically

_HERE = Path(__file__).parent
_SKILL = _HERE / "skill" if (_HERE / "skill").is_dir() else _HERE.parent.parent / "skills" / "assertiva"
_SETTINGS = ".claude/settings.json"
_OUR_HOOK = re.compile(r"assertiva(?:\.cli|\.exe)?['\"]? hook\b")
_HOOK_SECONDS = 900
_WORKFLOW = """\
name: assertiva
on: pull_request
permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # The base commit must be in the clone.
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - name: Install Assertiva
        env:
          SOURCE: %s
        run: |
          python -m venv "$RUNNER_TEMP/assertiva"
          "$RUNNER_TEMP/assertiva/bin/pip" install "$SOURCE"
      - name: Verify
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        # If --provision cannot install what your tests need, do that in a step above and drop the flag.
        run: |
          "$RUNNER_TEMP/assertiva/bin/assertiva" verify --provision --base "$BASE" \\
            --github --markdown "$GITHUB_STEP_SUMMARY"
"""


class Proposal(NamedTuple):
    path: str
    old: str | None
    new: str
    loses_content: bool
    """The file holds something else, which writing would replace."""

    @property
    def is_in_place(self) -> bool:
        return self.old is not None and self.old.splitlines() == self.new.splitlines()

    def diff(self) -> list[str]:
        before = "/dev/null" if self.old is None else self.path
        old, new = (self.old or "").splitlines(), self.new.splitlines()
        return list(difflib.unified_diff(old, new, before, self.path, lineterm=""))

    def write(self, root: Path) -> None:
        file = (root / self.path).resolve()
        mode = file.stat().st_mode if self.old is not None else None
        write_atomically(file, self.new.encode())
        if mode:
            file.chmod(mode)


def _read(root: Path, path: str) -> str | None:
    if not (root / path).resolve().is_relative_to(root):
        raise Refusal(f"{path} leads out of the project through a link. Set it up by hand, or remove the link.")
    try:
        return (root / path).read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return None
    except (OSError, UnicodeError) as error:
        raise Refusal(f"Cannot read {path} as UTF-8 text: {error}. Correct it and run again.") from None


def _whole_file(root: Path, path: str, text: str) -> Proposal:
    old = _read(root, path)
    return Proposal(path, old, text, bool(old))


def skill(root: Path, folder: str) -> Proposal:
    path = (Path(folder) / "assertiva" / "SKILL.md").as_posix()
    if not (root / folder).resolve().is_relative_to(root):
        raise Refusal(f"{folder} is outside the project. Name a folder inside it with --skills-dir.")
    return _whole_file(root, path, (_SKILL / "SKILL.md").read_text(encoding="utf-8"))


def workflow(root: Path, source: str | None) -> Proposal:
    if not source or not source.strip():
        raise Refusal(
            "The workflow must install Assertiva, which is not on PyPI. Say from where, as in "
            "--source git+https://HOST/OWNER/assertiva@TAG, or a folder or wheel in your repository."
        )
    source = source.strip()
    if "${{" in source or re.search(r"https?://[^/]*@", source):
        raise Refusal("--source is written into a committed file. Give it without credentials or expressions.")
    wanted = (
        f"pytest-assertiva[languages] @ {source}" if "://" in source else f"./{source.removeprefix('./')}[languages]"
    )
    if Path(source).is_absolute() or not ("://" in source or (root / source).exists()):
        raise Refusal(f"CI cannot install from {source}. Give a URL, or a path from the top of this project.")
    if not (root / ".git").exists():
        raise Refusal(f"Workflows are read at the top of a repository, and {root} is not one. Run this there.")
    return _whole_file(root, ".github/workflows/assertiva.yml", _WORKFLOW % json.dumps(wanted))


def hook(root: Path) -> Proposal:
    """Adds one entry to the settings, and keeps all others."""
    old = _read(root, _SETTINGS)
    try:
        settings = json.loads(old, object_pairs_hook=_without_repeats) if old and old.strip() else {}
        groups = settings.setdefault("hooks", {}).setdefault("Stop", [])
        if any(_OUR_HOOK.search(entry.get("command", "")) for group in groups for entry in group.get("hooks", ())):
            return Proposal(_SETTINGS, old, old or "", False)
        groups.append({"hooks": [{"type": "command", "command": _hook_command(root), "timeout": _HOOK_SECONDS}]})
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{_SETTINGS} is not valid JSON: {error}. Correct it and run again.") from None
    except AttributeError, TypeError:
        raise Refusal(f"In {_SETTINGS}, hooks.Stop must be a list of objects. Correct it and run again.") from None
    indent = found[1] if (found := re.search(r"\n([ \t]+)\S", old or "")) else "  "
    new = json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"
    return Proposal(_SETTINGS, old, new.replace("\n", "\r\n") if "\r\n" in (old or "") else new, False)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return found


def _hook_command(root: Path) -> str:
    """The settings are shared, so a path of this machine is the last resort."""
    script = Path(sys.executable).with_name("assertiva")
    if script.exists() and script.is_relative_to(root):
        return f'"$CLAUDE_PROJECT_DIR"/{shlex.quote(script.relative_to(root).as_posix())} hook'
    return "assertiva hook" if shutil.which("assertiva") else shlex.join([*OWN_COMMAND, "hook"])
