"""Describes what pytest collected."""

import os
import platform
import sys
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

from pytest_assertiva.probe.project import Project

WAIVER_MARKER = "assertiva_waive"


def labels_of(marker: str, arguments: Sequence[object]) -> list[str]:
    """How a marker is recorded. One that names requirements gives a label for each."""
    if marker not in ("requirement", "requirements", "req"):
        return [] if marker == "parametrize" else [marker]
    ids = (one for given in arguments for one in (given if isinstance(given, list | tuple) else [given]))
    return [f"requirement:{one}" for one in ids if isinstance(one, str | int)] or [marker]


def describe_test(item: pytest.Item, project: Project) -> dict[str, Any]:
    filename, line, _ = item.location
    path = project.path_of(os.path.join(item.config.rootpath, filename))
    if path is None:
        path, line = project.path_of(str(item.path)) or item.nodeid.partition("::")[0], None
    markers = list(item.iter_markers())
    waivers = [
        {"rule": None if rule is None else str(rule), "reason": str(marker.kwargs.get("reason") or "")}
        for marker in markers
        if marker.name == WAIVER_MARKER
        for rule in marker.args or [marker.kwargs.get("rule")]
    ]
    return {
        "event": "test",
        "id": item.nodeid,
        "path": path,
        "line": None if line is None else line + 1,
        "markers": sorted({label for marker in markers for label in labels_of(marker.name, marker.args)}),
        "waivers": waivers,
        "fixtures": getattr(item, "fixturenames", None) or [],
    } | ({"depends": depends} if (depends := depends_of(markers)) else {})


def depends_of(markers: Iterable[pytest.Mark]) -> list[str]:
    return [str(pattern) for marker in markers if marker.name == "assertiva_depends" for pattern in marker.args]


def installed_packages() -> list[str]:
    """As `name-version`. One installed from a folder or an address is left out: it may be the project itself."""
    folders = (folder for folder in sys.path if folder.endswith("-packages") and os.path.isdir(folder))
    found = ((folder, name) for folder in folders for name in os.listdir(folder) if name.endswith(".dist-info"))
    return sorted(
        name.removesuffix(".dist-info")
        for folder, name in found
        if not os.access(f"{folder}/{name}/direct_url.json", os.F_OK)
    )


def environment() -> dict[str, str]:
    return {"python": platform.python_version(), "pytest": pytest.__version__, "platform": sys.platform}


def describe_collection(
    session: pytest.Session, files: Collection[Path], items: Collection[pytest.Item], project: Project
) -> dict[str, Any]:
    config = session.config
    start = config.invocation_params.dir
    named = {(start / argument.partition("::")[0]).resolve(): "::" in argument for argument in config.args}
    # These options make pytest pass over tests without collecting them.
    narrowed = config.getoption("lf", False) or config.getoption("stepwise", False)
    whole = [] if narrowed else [file for file in files if not named.get(file.resolve())]
    folders = {file.parent for file in whole if file.resolve() not in named}
    patterns = [os.path.basename(pattern) for pattern in config.getini("python_files")]
    unmatched = (
        file
        for folder in folders
        for file in folder.glob("*.py")
        if file not in files and not any(fnmatch(file.name, pattern) for pattern in patterns)
    )
    selected = set(session.items)
    return {
        "event": "collection",
        "whole_files": sorted(filter(None, (project.path_of(str(file)) for file in whole))),
        "skipped_files": sorted(filter(None, (project.path_of(str(file)) for file in unmatched))),
        "class_patterns": config.getini("python_classes"),
        "function_patterns": config.getini("python_functions"),
        "deselected": [item.nodeid for item in items if item not in selected],
    }
