"""Finds other tools' reports, and has each read by the importer that recognises its content."""

import functools
import glob
import os
from collections.abc import Iterator
from pathlib import Path

import pluggy

from pytest_assertiva.errors import Refusal
from pytest_assertiva.formats import allure, axe, coverage, ctrf, junit, pact, pit, python_mutants, stryker, trx
from pytest_assertiva.formats.documents import Document, Malformed
from pytest_assertiva.formats.imported import Imported, Kind, combine
from pytest_assertiva.plugins import installed_plugins
from pytest_assertiva.probe.bulk import rare_collections
from pytest_assertiva.wording import brief

FLAGS: dict[Kind, str] = {
    "tests": "--test-results",
    "coverage": "--coverage-report",
    "mutation": "--mutation-report",
    "contract": "--contract",
    "accessibility": "--accessibility-report",
}
_KNOWN: dict[Kind, str] = {
    "tests": "JUnit XML, TRX, CTRF or Allure results",
    "coverage": "coverage.py JSON, istanbul JSON, LCOV, Cobertura, Clover, JaCoCo XML or a Go profile",
    "mutation": "Stryker JSON, PIT XML, a cosmic-ray dump or mutmut's counts",
    "contract": "a Pact contract or verification",
    "accessibility": "axe-core JSON",
}
# In a folder, a broken file with one of these endings is a broken report. Any other is just not a report.
_REPORT_SUFFIXES = (".xml", ".trx", ".json", ".jsonl", ".info", ".lcov", ".out", ".cov")
_NEVER_REPORTS = (".html", ".js", ".css", ".png", ".jpg", ".gif", ".webm", ".mp4", ".zip", ".class", ".jar", ".exec")


class Unreadable(Refusal):
    pass


@functools.cache
def _importers() -> pluggy.PluginManager:
    return installed_plugins(allure, axe, pact, python_mutants, coverage, stryker, pit, ctrf, trx, junit)


def read(source: str | Path, kind: Kind) -> Imported:
    """All the reports of one kind in a file, folder or glob, as one."""
    return combine(read_each_format(source, kind))


def read_each_format(source: str | Path, kind: Kind) -> list[Imported]:
    """One entry for each format that is there. Raises `Unreadable`, which names the file and the cause."""
    path = Path(os.path.expanduser(source))
    if path.exists() and not path.is_dir():
        found = _read_file(path)
        if found is None:
            raise Unreadable(f"{source} is not a report that {FLAGS[kind]} reads. Give it {_KNOWN[kind]}.")
        if found.kind != kind:
            raise Unreadable(f"{source} is a {found.format} report, not {_KNOWN[kind]}. Use {FLAGS[found.kind]}.")
        return [found]
    matches = [path] if path.exists() else [Path(match) for match in glob.glob(str(path), recursive=True)]
    if not matches:
        raise Unreadable(f"No file matches {source}. Check the path, and that the tool which writes it has run.")
    by_format: dict[str, list[Imported]] = {}
    for file in sorted({file for match in matches for file in _files(match)}):
        try:
            found = _read_file(file)
        except Unreadable:
            if file.suffix.lower() in _REPORT_SUFFIXES:
                raise
        else:
            if found and found.kind == kind:
                by_format.setdefault(found.format, []).append(found)
    if not by_format:
        raise Unreadable(f"{source} holds no report that {FLAGS[kind]} reads. Give it {_KNOWN[kind]}.")
    return [combine(parts) for parts in by_format.values()]


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        # An attachment is whatever a test saved, which may look like a report.
        wanted = (name for name in names if not name.lower().endswith(_NEVER_REPORTS) and "-attachment" not in name)
        yield from (Path(folder, name) for name in wanted)


def _read_file(path: Path) -> Imported | None:
    try:
        with rare_collections():
            found: Imported | None = _importers().hook.pytest_assertiva_import(document=Document(path))
        if found:
            found.written = path.stat().st_mtime
        return found
    except Malformed as error:
        cause = str(error)
    except OSError as error:
        raise Unreadable(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None
    except RecursionError:
        cause = "is nested far deeper than any report"
    except KeyError as error:
        cause = f"lacks the field {error}, which its format requires"
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
        cause = f"holds a value that its format does not allow ({brief(str(error), 200)})"
    raise Unreadable(f"{path} {cause}. Nothing in it was counted. Have the tool write it again, and let it finish.")
