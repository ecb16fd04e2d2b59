"""What a change to some functions can break, and which files a sentence is about."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pytest_assertiva.context.briefing import Data, count_tests, neighbour_row, unread
from pytest_assertiva.context.index.store import Index
from pytest_assertiva.context.past import tests_of
from pytest_assertiva.context.ranking import HOPS, neighbours, reachable
from pytest_assertiva.context.specification import words
from pytest_assertiva.context.targets import name_of
from pytest_assertiva.errors import Refusal
from pytest_assertiva.report.text import counted
from pytest_assertiva.workspace.git import git

_LEVELS = ("LOW", "MEDIUM", "HIGH")
_MANY_CALLERS, _MANY_FILES, _SOME_CALLERS = 15, 5, 4
_COMMITS_READ, _SWEEPING_COMMIT, _MOST_SHOWN = 200, 30, 10
_FILLER = frozenset(words("a an and are as at be but by for from if in is it not of on or that the this to when with"))


class _Commit(NamedTuple):
    author: str
    files: list[str]


def impact_of(index: Index, target: Sequence[int]) -> Data:
    path = index.functions[target[0]].path
    scores = {one.number: one.score for one in neighbours(index, target)}
    found = [c._replace(score=scores[c.number]) for c in reachable(index, target, "caller", HOPS) if c.number in scores]
    callers = sorted(found, key=lambda caller: -caller.score)
    files = {index.functions[caller.number].path for caller in callers} - {path}
    tests = tests_of(index, target)
    is_wide = len(callers) >= _MANY_CALLERS or len(files) >= _MANY_FILES
    level = 2 if is_wide else int(len(callers) >= _SOME_CALLERS or bool(files))
    guessed = sum(not caller.is_certain for caller in callers)
    reach = f"{counted(len(callers), 'caller')} within {HOPS} calls" + (f" ({guessed} guessed)" if guessed else "")
    reasons = [f"{reach}, reaching {counted(len(files), 'other file')}"]
    reasons.append(count_tests(tests) if tests else "no test is known to reach it")
    radius = _LEVELS[min(2, level + (not tests))]
    commits = _commits(index.root, [path])
    together = Counter(file for commit in commits if len(commit.files) <= _SWEEPING_COMMIT for file in commit.files)
    existing = set(index.files) - {path}
    partners = [{"path": file, "commits": n} for file, n in together.most_common() if n > 1 and file in existing]
    name = name_of(index, list(target))
    return {
        "headline": f"{radius}: {name}: {'; '.join(reasons)}.",
        "target": name,
        "radius": radius,
        "reasons": reasons,
        "callers": [neighbour_row(index, caller) for caller in callers],
        "tests": tests,
        "changes_with": partners[:_MOST_SHOWN],
        "reviewers": _reviewers(commits),
        "unread": unread(index),
    }


def files_for(index: Index, sentence: str) -> Data:
    """A rare word counts for more, and so does one in a path or in a function's name."""
    wanted = set(words(sentence)) - _FILLER
    names: dict[str, list[str]] = {}
    for function in index.functions:
        names.setdefault(function.path, []).append(function.name)
    in_tests = {function.path for function in index.functions if function.is_in_tests}
    weights: dict[str, dict[str, float]] = {}
    for path, defined in names.items():
        lowered = index.document(path).lower()
        if any(word in lowered or word in path.lower() for word in wanted):
            in_text, in_names = Counter(words(index.document(path))), words(f"{path} {' '.join(defined)}")
            length = 0.5 + in_text.total() / 2000
            weights[path] = {w: in_text[w] / (in_text[w] + length) + (w in in_names) for w in sorted(wanted)}
    rarity = {w: math.log(1 + len(names) / max(1, sum(held[w] > 0 for held in weights.values()))) for w in wanted}
    scores = {
        path: sum(weight * rarity[word] for word, weight in held.items()) / (2 if path in in_tests else 1)
        for path, held in weights.items()
    }
    best = sorted(filter(scores.__getitem__, scores), key=lambda path: -scores[path])[:_MOST_SHOWN]
    files = [
        {"path": path, "score": round(scores[path], 2), "functions": _closest(names[path], wanted)} for path in best
    ]
    return {
        "headline": f"Look first at {', '.join(best[:3])}." if best else "No source file has these words. Try others.",
        "files": files,
        "reviewers": _reviewers(_commits(index.root, best[:3])) if best else [],
        "unread": unread(index),
    }


def _closest(names: list[str], wanted: set[str]) -> list[str]:
    shared = Counter({name: len(wanted.intersection(words(name))) for name in names})
    return [name for name, count in shared.most_common(3) if count]


def _commits(root: Path, paths: list[str]) -> list[_Commit]:
    """Those that touched the paths, newest first, each with all its files."""
    options = ["-z", "--no-merges", "--no-show-signature", "--full-diff", "--name-only", "--relative", "--no-renames"]
    try:
        log = git(root, "log", *options, f"--max-count={_COMMITS_READ}", "--format=%x01%aN", "--", *paths)
    except Refusal:
        return []
    entries = (entry.split("\0") for entry in log.decode(errors="replace").split("\1")[1:])
    return [_Commit(author, [file.lstrip("\n") for file in files if file]) for author, *files in entries]


def _reviewers(commits: list[_Commit]) -> list[Data]:
    authors = Counter(commit.author for commit in commits if not commit.author.endswith("[bot]"))
    return [{"name": name, "commits": count} for name, count in authors.most_common(3)]
