"""Which files coverage.py's settings ask about."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pytest_assertiva.evidence.run import LoadedFile
from pytest_assertiva.probe.project import is_environment

_IMPORTABLE = re.compile(r"[^.#~!$@%^&*()+=,]+\.pyw?")


class Rules(NamedTuple):
    """coverage.py's settings. Each string is a regular expression, empty if the setting is."""

    sources: list[str]
    packages: list[str]
    namespace_packages: bool
    run_include: str
    report_include: str
    omit: str
    exclude: str
    no_branch: str


def files_in_scope(root: Path, loaded: Mapping[str, LoadedFile], rules: Rules) -> list[str]:
    def matches(pattern: str, path: str) -> bool:
        return bool(pattern and re.match(pattern, os.path.join(root, *path.split("/"))))

    if rules.sources or rules.packages:
        places = set(_places(root, loaded, rules))
        paths = {path for path in loaded if path in places or path.startswith(_folders(places))}
        paths.update(path for folder in _folders(places) for path in _importable(root, folder, rules))
    elif rules.run_include or rules.report_include:
        paths = {path for path in loaded if matches(rules.run_include or rules.report_include, path)}
    else:
        paths = {path for path, file in loaded.items() if file.role == "source"}
    included = (path for path in paths if not rules.report_include or matches(rules.report_include, path))
    return sorted(path for path in included if not matches(rules.omit, path))


def _folders(places: set[str]) -> tuple[str, ...]:
    return tuple(place for place in places if not place.endswith(".py"))


def _places(root: Path, loaded: Mapping[str, LoadedFile], rules: Rules) -> Iterator[str]:
    """The modules and folders that `source` names. A folder ends with a slash, except the root, which is empty."""
    packages = list(rules.packages)
    for source in rules.sources:
        for name in glob.glob(source, root_dir=root, recursive=True) or [source]:
            folder = (root / name).resolve()
            if not folder.is_dir():
                packages.append(name)
            elif root.is_relative_to(folder):
                yield ""
            elif folder.is_relative_to(root):
                yield f"{folder.relative_to(root).as_posix()}/"
    for package in packages:
        yield from _package_places(root, loaded, package)


def _package_places(root: Path, loaded: Mapping[str, LoadedFile], package: str) -> set[str]:
    """Found from the loaded files, because the process that reports may not be one that imported them."""
    pattern = re.compile(rf"(|.*?/){re.escape(package.replace('.', '/'))}(?:/|\.py$)")
    found: dict[str, set[str]] = {"source": set(), "test": set()}
    for path, file in loaded.items():
        if (match := pattern.match(path)) and not (match[1] and (root / match[1] / "__init__.py").exists()):
            found[file.role].add(match[0])
    # A test folder often mirrors the name of the package.
    return found["source"] or found["test"]


def _importable(root: Path, top: str, rules: Rules) -> Iterator[str]:
    start = str(root / top)
    for folder, subfolders, names in os.walk(start):
        if folder != start and (is_environment(folder) or not (rules.namespace_packages or "__init__.py" in names)):
            subfolders.clear()
            continue
        prefix = Path(folder).relative_to(root)
        yield from ((prefix / name).as_posix() for name in names if _IMPORTABLE.fullmatch(name))
