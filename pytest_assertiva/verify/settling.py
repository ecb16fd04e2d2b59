"""Settles tests that cannot run on the old code: do they object when the new lines are broken?"""

import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import Mutant
from pytest_assertiva.evidence.run import RED, Test
from pytest_assertiva.mutation.catalog import Module, catalog
from pytest_assertiva.mutation.foreign.operators import candidates
from pytest_assertiva.mutation.foreign.targets import Target, source_text
from pytest_assertiva.source.parsers import language_of
from pytest_assertiva.verify.cells import Cells, file_of
from pytest_assertiva.verify.change import ChangedFile
from pytest_assertiva.verify.code_change import CodeChange
from pytest_assertiva.verify.failures import objected

MOST_BREAKS = 24
# A test that only looks for some result notices these, so they come last.
_BLUNT = frozenset({"body", "return", "statement", "argument", "decorator"})
_OPPOSITES = {"+": "-", "*": "/", "<": ">=", ">": "<=", "==": "!=", "===": "!==", "&&": "||", "true": "false"}
_OPPOSITES |= {other: term for term, other in _OPPOSITES.items()}
_TERM = re.compile(
    r"""(?:\#|//).* | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
    | ( (?<=\ )(?:[-+*/]|[<>]=?|[=!]==?|&&|\|\|)(?=\ ) | \b(?:true|false)\b | (?<![\w.$])[0-9]{1,9}(?![\w.]) )""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Break:
    mutant: Mutant
    data: bytes
    line: int
    """The line that has run if the mutant has."""


@dataclass(frozen=True)
class Settlement:
    verdict: Literal["objected", "noticed", "blind", "untried"]
    """`noticed`: a test only crashed, or missed a result altogether."""
    tried: int = 0
    exhausted: bool = False
    mutant: Mutant | None = None
    test: str = ""


def settle(cells: Cells, code: CodeChange, tests: list[Test]) -> Settlement:
    """Stops at the first break that a test objects to, which for a real test is one of the first."""
    breaks = _in_order(code, cells, tests)
    noticed: tuple[Mutant, str] | None = None
    tried, wanted = 0, {test.id for test in tests}
    for broken in breaks[:MOST_BREAKS]:
        cell = cells.run("new", "new", map(file_of, tests), {broken.mutant.path: broken.data})
        results = [result for result in cell.run.tests if result.id in wanted and result.outcome != "not-run"]
        tried += bool(results)
        for result in (result for result in results if result.outcome in RED):
            if objected(result) and broken.mutant.operator not in _BLUNT:
                return Settlement("objected", tried, mutant=broken.mutant, test=result.id)
            noticed = noticed or (broken.mutant, result.id)
        if noticed and broken.mutant.operator in _BLUNT:
            break
    if noticed:
        return Settlement("noticed", tried, mutant=noticed[0], test=noticed[1])
    is_thorough = len(breaks) <= MOST_BREAKS and all(broken.mutant.operator != "term" for broken in breaks)
    return Settlement("blind" if tried else "untried", tried, exhausted=is_thorough)


def _in_order(code: CodeChange, cells: Cells, tests: list[Test]) -> list[Break]:
    """Those that the tests run, taken from each function in turn."""
    attempts = [attempt for test in tests for attempt in test.attempts]
    is_seen = all(attempt.reach and not attempt.starts_processes for attempt in attempts)
    groups: dict[tuple[str, str | None], list[Break]] = {}
    for file in code.meaningful:
        ran = {line for attempt in attempts for line in attempt.lines(file.path)}
        named = {word for test in tests for word in _words_of(cells, test)}
        for broken in _breaks(file, code.new_lines.get(file.path, set()), cells):
            # What runs at import is in no test's reach.
            statement = next((s for s in file.after.loose if s.line <= broken.line <= s.end), None)
            is_constant = statement is not None and (bool(ran) or statement.assigned in named)
            if not is_seen or broken.line in ran or is_constant:
                groups.setdefault((file.path, broken.mutant.function), []).append(broken)
    for group in groups.values():
        group.sort(key=lambda broken: broken.mutant.operator == "string")
    in_turn = [broken for row in itertools.zip_longest(*groups.values()) for broken in row if broken]
    sharp = [broken for broken in in_turn if broken.mutant.operator not in _BLUNT]
    blunt = sorted((b for b in in_turn if b.mutant.operator in _BLUNT), key=lambda b: b.mutant.operator != "body")
    room = MOST_BREAKS - min(len(blunt), MOST_BREAKS // 3)
    return [*sharp[:room], *blunt, *sharp[room:]]


def _words_of(cells: Cells, test: Test) -> frozenset[str]:
    return next((file.after.words for file in cells.change.files if file.path == test.path), frozenset())


def _breaks(file: ChangedFile, lines: set[int], cells: Cells) -> Iterator[Break]:
    if not file.new or not lines:
        return
    settings = cells.copy.lab.settings
    with contextlib.suppress(Refusal, ValueError):
        if file.path.endswith(".py"):
            module = Module.parse(file.path, file.new.data)
            for found in catalog(module, settings, lambda _, span: not lines.isdisjoint(span)):
                data = module.source.edited([found.edit]).encode(module.source.encoding)
                yield Break(found.mutant, data, found.place.line)
        elif language_of(file.path):
            source = source_text(file.path, file.new.data)
            for mutant, edit in candidates(Target(source, lines=[range(n, n + 1) for n in lines]), settings):
                yield Break(mutant, source.edited([edit]).encode(source.encoding), mutant.line)
        else:
            yield from _without_a_parser(file, lines)


def _without_a_parser(file: ChangedFile, lines: set[int]) -> Iterator[Break]:
    """Numbers, truth values and spaced operators are written alike in most languages."""
    text = file.after.lines
    for number in sorted(line for line in lines if line <= len(text)):
        line, unit = text[number - 1], file.after.by_line.get(number)
        for found in (found for found in _TERM.finditer(line) if found[1]):
            other = _OPPOSITES.get(found[1]) or str(int(found[1]) + 1)
            edited = [*text[: number - 1], line[: found.start()] + other + line[found.end() :], *text[number:]]
            mutant = Mutant(
                id=f"{file.path}:{number}:{found.start()}",
                path=file.path,
                line=number,
                column=found.start() + 1,
                end_line=number,
                end_column=found.end() + 1,
                operator="term",
                original=found[1],
                replacement=other,
                function=unit.name if unit else None,
            )
            yield Break(mutant, "\n".join(edited).encode(), number)
