"""Finds the project line behind an effect or an exception."""

import sys
from types import FrameType
from typing import TYPE_CHECKING, Any

from pytest_assertiva.probe.project import Project

if TYPE_CHECKING:
    import pytest

# These hand over what they read and keep none of it.
_KEEP_NOTHING = frozenset({
    "_bootstrap", "_common", "_pyio", "bz2", "codecs", "configparser", "contextlib", "csv", "dbm", "filecmp",
    "fileinput", "glob", "gzip", "importlib", "io", "json", "lzma", "os", "pathlib", "pickle", "pkgutil", "runpy",
    "shelve", "shutil", "tarfile", "tokenize", "tomllib", "zipfile", "importlib_resources", "subprocess", "asyncio",
    "multiprocessing", "concurrent", "functools",
})  # fmt: skip
_ASK_THE_SYSTEM = frozenset({"platform", "ctypes", "uuid"})
_SHOW_SOURCE = frozenset({"traceback", "warnings", "_py_warnings", "hypothesis", "_pytest", "coverage", "logging"})
_TEMPLATE_ENGINES = frozenset({"django", "jinja2", "mako", "chameleon", "tornado", "gettext", "babel"})
TEMPLATES = "<templates>"
"""Stands for any library that is known to keep the files it reads."""
_MESSAGE_LIMIT = 600
_MOST_FRAMES = 30
_FIXTURE_CALLS = frozenset({"call_fixture_func", "_teardown_yield_fixture"})

Use = tuple[str, str, str, int, str]


def use_of(kind: str, place: str, project: Project) -> Use | None:
    """The kind, the place, the project line that asked, and the library in between, which may keep the answer."""
    frame: FrameType | None = sys._getframe(1)
    libraries: list[str] = []
    importing = False
    while frame and not (path := project.path_of(frame.f_code.co_filename)):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if frame.f_code.co_name == "_fill_cache":  # The import system, looking for a module.
            return None
        if package in ("_pytest", "pluggy") and not frame.f_code.co_filename.endswith("pytester.py"):
            # pytest's own collecting, settings and reports are followed by other means.
            if not libraries or place.endswith(".py"):
                return None
            return kind, place, "", 0, libraries[-1]
        importing |= frame.f_code.co_name == "<module>"
        if package not in _KEEP_NOTHING and package != "pytest_assertiva" and not package.startswith("_frozen"):
            libraries.append(package)
        frame = frame.f_back
    if kind == "spawn" and (importing or not _ASK_THE_SYSTEM.isdisjoint(libraries)):
        return None
    if place.endswith(".py") and not _SHOW_SOURCE.isdisjoint(libraries):
        return None
    library = TEMPLATES if not _TEMPLATE_ENGINES.isdisjoint(libraries) else libraries[-1] if libraries else ""
    return (kind, place, path or "", frame.f_lineno, library) if frame else (kind, place, "", 0, library)


def crash_of(call: "pytest.CallInfo[None]", project: Project) -> dict[str, Any]:
    """Where and how a phase of a test failed."""
    assert call.excinfo
    frames: list[tuple[str, int, str]] = []
    fixture, in_project, entering_fixture = None, False, False
    entry = call.excinfo.value.__traceback__
    while entry:
        code = entry.tb_frame.f_code
        path = project.path_of(code.co_filename)
        if in_project := path is not None:
            frames.append((path, entry.tb_lineno or 0, code.co_name))
            fixture = code.co_name if entering_fixture else fixture
        entering_fixture = code.co_name in _FIXTURE_CALLS or (entering_fixture and not in_project)
        entry = entry.tb_next
    error = call.excinfo.value
    try:
        message = str(error)
    except Exception:
        message = ""
    if type(error).__name__ == "FixtureLookupError":
        fixture = getattr(error, "argname", None)
        message = f"fixture {fixture!r} not found"
    return {
        "phase": call.when,
        "types": [kind.__name__ for kind in type(error).__mro__[:-2]] or [type(error).__name__],
        "message": message[:_MESSAGE_LIMIT].encode(errors="replace").decode(),
        "frames": frames[-_MOST_FRAMES:],
        "fixture": fixture,
        "in_project": in_project,
    }
