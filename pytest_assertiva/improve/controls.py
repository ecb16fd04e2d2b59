"""Negative controls: faults that the user wrote down, each as a text to find and its replacement."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.run import RED, Run
from pytest_assertiva.improve.outcomes import no_longer_passing
from pytest_assertiva.improve.records import Control
from pytest_assertiva.settings import suggest
from pytest_assertiva.workspace.lab import ProjectCopy, Request

_LARGEST_FILE = 1_000_000
_KEYS = ("id", "path", "find", "replace", "claim")
_EXAMPLE = '[{"id": "no-discount", "path": "cart.py", "find": "* 0.9", "replace": "* 1"}]'


def read_controls(file: Path, root: Path) -> list[Control]:
    try:
        if file.stat().st_size > _LARGEST_FILE:
            raise ValueError(f"it is over {_LARGEST_FILE:,} bytes")
        entries = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise Refusal(f"{file} cannot be read as JSON: {error}. Write it like this: {_EXAMPLE}") from None
    if not isinstance(entries, list) or not entries or not all(isinstance(entry, dict) for entry in entries):
        raise Refusal(f"{file} must hold a list of one or more controls, like this: {_EXAMPLE}")
    controls = [_control(entry, f"{file}, control {number}", root) for number, entry in enumerate(entries, start=1)]
    if repeated := [name for name, count in Counter(control.id for control in controls).items() if count > 1]:
        raise Refusal(f"{file}: two controls are called {repeated[0]!r}. Give each its own id.")
    return controls


def _control(entry: dict[str, Any], where: str, root: Path) -> Control:
    fields = {key.strip().lower().removeprefix("control_"): value for key, value in entry.items()}
    for key, value in fields.items():
        if key not in _KEYS:
            raise Refusal(f"{where}: there is no key {key!r}. {suggest(key, _KEYS)}")
        if not isinstance(value, str):
            raise Refusal(f"{where}: {key} must be a string, not {value!r}.")
    if absent := [key for key in _KEYS[:4] if key not in fields]:
        raise Refusal(f"{where} lacks {absent[0]!r}. Write it like this: {_EXAMPLE}")
    target = (root / fields["path"].strip().replace("\\", "/")).resolve()
    if not target.is_relative_to(root) or not os.path.isfile(target):
        raise Refusal(f"{where}: {fields['path']} is not a file of the project. Give a path from {root}.")
    control = Control(**fields | {"path": target.relative_to(root).as_posix()})
    if control.find == control.replace or _broken(control, root) is None:
        raise Refusal(f"{where}: `find` must occur exactly once in {control.path}, and differ from `replace`.")
    return control


def _broken(control: Control, root: Path) -> bytes | None:
    data = (root / control.path).read_bytes() if (root / control.path).is_file() else b""
    end = "\r\n" if b"\r\n" in data else "\n"
    texts = (text.replace("\r\n", "\n").replace("\n", end) for text in (control.find, control.replace))
    find, replace = (text.encode(errors="replace") for text in texts)
    return data.replace(find, replace) if find and data.count(find) == 1 else None


def try_control(
    control: Control, copy: ProjectCopy, clean: Run, seconds: float
) -> Literal["caught", "missed", "invalid"]:
    """It is caught if a test that passed now fails. One that stops the tests from loading shows nothing."""
    data = _broken(control, copy.lab.snapshot)
    if data is None:
        return "invalid"
    copy.hold({control.path: data})
    copy.restore()
    execution = copy.run(Request(timeout=seconds, record=False))
    copy.hold({})
    passed = {test.id for test in clean.tests if test.outcome == "passed"}
    if execution.timed_out or any(test.outcome in RED and test.id in passed for test in execution.run.tests):
        return "caught"
    is_whole = not execution.blocked and not no_longer_passing(clean.tests, execution.run.tests)
    return "missed" if is_whole else "invalid"
