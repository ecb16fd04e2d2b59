"""Run with `-c` by a project's interpreter, of any version: says what it is and what it has."""

import contextlib
import glob
import importlib.util
import json
import os
import sys

_ASKED = ("pytest", "django", "pytest_django", "iniconfig", "packaging", "pygments", "colorama", "pip")


def pytest_version():  # type: ignore[no-untyped-def]
    """Read, not imported, which would take longer than all the rest."""
    with contextlib.suppress(Exception):
        folder = os.path.dirname(importlib.util.find_spec("_pytest").origin)  # type: ignore
        names = {}  # type: ignore[var-annotated]
        with open(os.path.join(folder, "_version.py"), "rb") as file:
            exec(file.read(), names)
        return names["version"]
    return ""


def editable_folders():  # type: ignore[no-untyped-def]
    """Path files have put theirs on `sys.path`. setuptools and hatchling can also map a name to a place."""
    places = []
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            places += getattr(module, "MAPPING", {}).items()
        elif name == "editables.redirector":
            places += module.RedirectingFinder._redirections.items()
    folders = [entry for entry in sys.path if entry and not glob.glob(glob.escape(entry) + "/*.dist-info")]
    for name, place in places:
        place = os.path.dirname(place) if place.endswith("__init__.py") else place
        folders.append(os.path.join(place, *[os.pardir] * len(name.split("."))))
    return [os.path.realpath(folder) for folder in folders]


if __name__ == "__main__":
    answer = {
        "version": sys.version_info[:3],
        "prefix": sys.prefix,
        "pytest": pytest_version(),  # type: ignore[no-untyped-call]
        "modules": [name for name in _ASKED if importlib.util.find_spec(name)],
        "editable": editable_folders(),  # type: ignore[no-untyped-call]
    }
    print("\n" + json.dumps(answer))
