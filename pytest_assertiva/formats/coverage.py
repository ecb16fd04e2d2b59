"""Line and branch coverage: coverage.py, istanbul, LCOV, Cobertura, Clover, JaCoCo and Go."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element

from pytest_assertiva.formats.documents import Document, Malformed
from pytest_assertiva.formats.imported import Imported, Lines, hookimpl

MOST_LINES = 50_000_000
_LONGEST_BLOCK = 1_000_000
_GO_BLOCK = re.compile(r"(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)")
_CONDITIONS = re.compile(r"\((\d+)/(\d+)\)")
_LCOV_RECORD = re.compile(r"^\s*(?:TN|SF):", re.MULTILINE)


@hookimpl
def pytest_assertiva_import(document: Document) -> Imported | None:
    if (root := document.root("coverage")) is not None:
        if root.find("project") is not None:
            return _clover(root)
        return _cobertura(root) if root.find("packages") is not None or "line-rate" in root.attrib else None
    if (root := document.root("report")) is not None:
        return (
            _jacoco(root)
            if any(child.tag in ("sessioninfo", "package", "group", "counter") for child in root)
            else None
        )
    if {"meta", "files"} <= document.object.keys():
        return _coverage_py(document.object)
    if document.object:
        return _istanbul(document.object.get("coverageMap") or document.object)
    if document.start.startswith("mode:"):
        return _go(document.text)
    is_text = document.xml is None and document.json is None
    return _lcov(document.text) if is_text and _LCOV_RECORD.search(document.start) else None


def _coverage_py(report: dict[str, Any]) -> Imported:
    found = Imported("coverage", "coveragepy-json")
    for path, file in report["files"].items():
        lines = found.lines(path)
        ran = set(map(int, file["executed_lines"])) - set(file.get("excluded_lines", ()))
        lines.ran = dict.fromkeys(map(int, file["missing_lines"]), False) | dict.fromkeys(ran, True)
        # Older versions list docstrings as executed.
        lines.surplus = len(ran) - file["summary"]["covered_lines"]
        arcs = [
            (arc[0], key == "executed") for key in ("executed", "missing") for arc in file.get(f"{key}_branches", ())
        ]
        _add_branches(lines, arcs)
    return found


def _add_branches(lines: Lines, branches: Iterable[tuple[int, bool]]) -> None:
    counts = Counter(branches)
    for line in {line for line, _ in counts}:
        lines.add_branches(int(line), counts[line, True], counts[line, True] + counts[line, False])


def _istanbul(report: dict[str, Any]) -> Imported | None:
    found = Imported("coverage", "istanbul")
    total = report.get("total")
    if isinstance(total, dict) and {"lines", "statements"} <= total.keys():
        found.format = "istanbul-summary"
        found.totals.update(lines_covered=int(total["lines"]["covered"]), lines_total=int(total["lines"]["total"]))
        return found
    files = {path: file.get("data", file) for path, file in report.items() if isinstance(file, dict)}
    if not any(isinstance(file, dict) and "statementMap" in file for file in files.values()):
        return None
    for path, file in files.items():
        lines = found.lines(path)
        for key, count in file["s"].items():
            if place := file["statementMap"].get(key):
                lines.add(int(place["start"]["line"]), (count or 0) > 0)
        branches = file.get("branchMap") or {}
        starts = {
            key: branch.get("line") or branch.get("loc", {}).get("start", {}).get("line")
            for key, branch in branches.items()
        }
        ways = (
            (starts[key], (count or 0) > 0)
            for key, counts in file.get("b", {}).items()
            if starts.get(key)
            for count in counts
        )
        _add_branches(lines, ways)
    return found


def _lcov(text: str) -> Imported:
    found = Imported("coverage", "lcov")
    taken: dict[str, dict[tuple[int, str], bool]] = {}
    path, lines = "", None
    for number, record in enumerate(text.split("\n"), 1):
        key, _, value = record.strip().partition(":")
        try:
            if key == "SF":
                path = value.strip()
                lines = found.lines(path)
            elif key == "end_of_record":
                lines = None
            elif key == "DA" and lines is not None:
                line, count = value.split(",")[:2]
                lines.add(int(line), float(count) > 0)
            elif key == "BRDA" and lines is not None:
                line, rest = value.split(",", 1)
                branch, _, count = rest.rpartition(",")
                ways = taken.setdefault(path, {})
                if line.isdigit():
                    ways[int(line), branch] = count not in ("-", "0") or ways.get((int(line), branch), False)
        except ValueError:
            raise Malformed(f"is cut short or has a broken LCOV record on line {number}") from None
    if lines is not None:
        raise Malformed("is cut short: its last LCOV record has no end_of_record")
    for path, ways in taken.items():
        _add_branches(found.lines(path), ((line, was_taken) for (line, _), was_taken in ways.items()))
    return found


def _cobertura(root: Element) -> Imported:
    found = Imported("coverage", "cobertura", roots=[(source.text or "").strip() for source in root.iter("source")])
    for owner in root.iter("class"):
        lines = found.lines(owner.get("filename") or owner.attrib["name"])
        for line in owner.iter("line"):
            given = line.attrib
            number = int(given["number"])
            lines.add(number, given["hits"] != "0" and float(given["hits"]) > 0)
            if "condition-coverage" in given and (conditions := _CONDITIONS.search(given["condition-coverage"])):
                lines.add_branches(number, int(conditions[1]), int(conditions[2]))
    return found


def _clover(root: Element) -> Imported:
    found = Imported("coverage", "clover")
    for file in root.iterfind("project//file"):
        lines = found.lines(file.get("path") or file.attrib["name"])
        for line in file.iterfind("line"):
            if line.get("type") != "method":
                count = line.get("count") or int(line.attrib["truecount"]) + int(line.attrib["falsecount"])
                lines.add(int(line.attrib["num"]), int(count) > 0)
    return found


def _jacoco(root: Element) -> Imported:
    """Paths start at the package, since the report does not name source folders."""
    found = Imported("coverage", "jacoco")
    for group in (root, *root.iter("group")):
        for package in group.iterfind("package"):
            for file in package.iterfind("sourcefile"):
                path = f"{package.attrib['name']}/{file.attrib['name']}".lstrip("/")
                # Two modules can each have a file of this name.
                lines = found.lines(f"{group.get('name')}/{path}" if path in found.coverage else path)
                for line in file.iterfind("line"):
                    number, taken = int(line.attrib["nr"]), int(line.get("cb", 0))
                    lines.add(number, int(line.get("ci", 0)) > 0)
                    lines.add_branches(number, taken, taken + int(line.get("mb", 0)))
    counter = root.find("counter[@type='LINE']")
    if counter is not None and not any(lines.ran for lines in found.coverage.values()):
        covered = int(counter.attrib["covered"])
        found.totals.update(lines_covered=covered, lines_total=covered + int(counter.attrib["missed"]))
    return found


def _go(text: str) -> Imported:
    """A line is covered if any block on it ran. Paths are import paths."""
    blocks: dict[tuple[str, int, int], bool] = {}
    for number, row in enumerate(map(str.strip, text.split("\n")), 1):
        if block := _GO_BLOCK.fullmatch(row):
            key = block[1], int(block[2]), int(block[3])
            blocks[key] = blocks.get(key, False) or int(block[4]) > 0
        elif row and not row.startswith("mode:"):
            raise Malformed(f"is cut short or has a broken block on line {number}")
    spans = [abs(last - first) for _, first, last in blocks]
    if max(spans, default=0) > _LONGEST_BLOCK or sum(spans) > MOST_LINES:
        raise Malformed(f"has a block of over {_LONGEST_BLOCK:,} lines, or over {MOST_LINES:,} lines in all")
    found = Imported("coverage", "go-cover")
    for (path, first, last), ran in blocks.items():
        lines = found.lines(path)
        for line in range(first, last + 1):
            lines.add(line, ran)
    return found
