"""What a change to some functions can break."""

from collections import Counter
from collections.abc import Sequence

from pytest_assertiva.context.briefing import Data, count_tests, neighbour_row, unread
from pytest_assertiva.context.commits import commits_of, reviewers
from pytest_assertiva.context.index.store import Index
from pytest_assertiva.context.past import tests_of
from pytest_assertiva.context.ranking import HOPS, neighbours, reachable
from pytest_assertiva.context.targets import name_of
from pytest_assertiva.report.text import counted

_LEVELS = ("LOW", "MEDIUM", "HIGH")
_MANY_CALLERS, _MANY_FILES, _SOME_CALLERS = 15, 5, 4
_SWEEPING_COMMIT, _MOST_SHOWN = 30, 10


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
    commits = commits_of(index.root, [path])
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
        "reviewers": reviewers(commits),
        "unread": unread(index),
    }
