"""Run with `-c` by a project's interpreter, of any version: says what it is and what it has."""

import contextlib
import glob
import importlib.util
import json
import os
import re
import sys

_ASKED = ("django", "iniconfig", "packaging", "pygments", "colorama")


def pytest_version() -> str:
    """Read, not imported, which would take longer than all the rest."""
    with contextlib.suppress(Exception):
        folder = os.path.dirname(importlib.util.find_spec("_pytest").origin)  # type: ignore
        names: dict[str, object] = {}
        with open(os.path.join(folder, "_version.py"), "rb") as file:
            exec(file.read(), names)
        return str(names["version"])
    return ""


def editable_folders() -> "list[str]":
    """Path files have put theirs on `sys.path`. setuptools and hatchling can also map a name to a place."""
    places: list[tuple[str, str]] = []
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            places += getattr(module, "MAPPING", {}).items()
        elif name == "editables.redirector":
            places += module.RedirectingFinder._redirections.items()
    folders = [entry for entry in sys.path if entry]
    for name, place in places:
        place = os.path.dirname(place) if place.endswith("__init__.py") else place
        folders.append(os.path.join(place, *[os.pardir] * len(name.split("."))))
    return [os.path.realpath(folder) for folder in folders]


def installed(pattern: str) -> "list[str]":
    return sorted(
        found for entry in sys.path if entry for found in glob.glob(os.path.join(glob.escape(entry), pattern))
    )


def copied_modules() -> "list[tuple[str, str]]":
    copied = set()
    for name in installed("*.dist-info/direct_url.json"):
        with contextlib.suppress(OSError, ValueError, KeyError), open(name, "rb") as file:
            origin = json.load(file)
            if not origin["dir_info"].get("editable"):
                from urllib.request import url2pathname

                folder = os.path.realpath(url2pathname(origin["url"].partition("://")[2]))
                with open(os.path.join(os.path.dirname(name), "RECORD"), encoding="utf-8") as record:
                    copied |= {
                        (re.split("[/,]", line)[0], folder) for line in record if re.match(r"\w[^,]*\.py,", line)
                    }
    return sorted(copied)


if __name__ == "__main__":
    answer = {
        "version": sys.version_info[:3],
        "prefix": sys.prefix,
        "pytest": pytest_version(),
        "modules": [name for name in _ASKED if importlib.util.find_spec(name)],
        "editable": editable_folders(),
        "copied": copied_modules(),
        "installed": [os.path.basename(name) for name in installed("*-info")],
    }
    print("\n" + json.dumps(answer))
