"""A JavaScript project's packages, as its lock file has them."""

import os
import re
from pathlib import Path

from pytest_assertiva.workspace import janitor
from pytest_assertiva.workspace.components import Component
from pytest_assertiva.workspace.provision.yard import Yard

_QUIET = ("--no-audit", "--no-fund")
_INSTALLS = {
    "package-lock.json": ("npm", "ci", *_QUIET),
    "npm-shrinkwrap.json": ("npm", "ci", *_QUIET),
    "pnpm-lock.yaml": ("pnpm", "install", "--frozen-lockfile"),
    "yarn.lock": ("yarn", "install", "--frozen-lockfile"),
}


def provide_node(yard: Yard, component: Component) -> None:
    snapshot = yard.lab.snapshot
    folder = snapshot / component.path
    # A workspace has one lock file, at its top.
    places = (place for place in (folder, *folder.parents) if place.is_relative_to(snapshot))
    locked = ((place, command) for place in places for name, command in _INSTALLS.items() if (place / name).is_file())
    home, (tool, *arguments) = next(locked, (folder, ("npm", "install", *_QUIET)))
    if not (yard.which("node") and yard.which("npm")):
        yard.fetch(["nodejs"])
    if home in yard.done or not (home / "package.json").is_file():
        return
    yard.begin(f"packages for {component.label}, with `{tool} {arguments[0]}`")
    # These hold links to the user's own packages, which an installer must not write through.
    for parent, inner, _ in os.walk(home):
        inner[:] = [name for name in inner if Path(parent, name) not in yard.done]
        if "node_modules" in inner:
            inner.remove("node_modules")
            janitor.remove(os.path.join(parent, "node_modules"))
    start = [found] if (found := yard.which(tool)) else [yard.which("npx") or "npx", "--yes", _pinned(tool, home)]
    yard.run([*start, *arguments], home, {"NODE_ENV": "development"})
    yard.done.add(home)


def _pinned(tool: str, folder: Path) -> str:
    """The version that `packageManager` names. The registry has no `yarn` after version 1."""
    manifest = (folder / "package.json").read_text(encoding="utf-8", errors="replace")
    found = re.search(r'"packageManager"\s*:\s*"((?:pnpm@\d|yarn@1\.)[\w.-]+)["+]', manifest)
    return found[1] if found and found[1].startswith(tool) else tool
