"""Which files a sentence is about."""

import math
from collections import Counter

from pytest_assertiva.context.briefing import Data, unread
from pytest_assertiva.context.commits import commits_of, reviewers
from pytest_assertiva.context.index.store import Index
from pytest_assertiva.context.specification import words

_MOST_SHOWN = 10
_FILLER = frozenset(words("a an and are as at be but by for from if in is it not of on or that the this to when with"))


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
        "reviewers": reviewers(commits_of(index.root, best[:3])) if best else [],
        "unread": unread(index),
    }


def _closest(names: list[str], wanted: set[str]) -> list[str]:
    shared = Counter({name: len(wanted.intersection(words(name))) for name in names})
    return [name for name, count in shared.most_common(3) if count]
