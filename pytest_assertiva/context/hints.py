"""Things worth a test, inferred from a function's heading, its siblings and its text."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_assertiva.context.index.outline import Details
from pytest_assertiva.context.specification import words
from pytest_assertiva.source.environment_keys import documented_keys, keys_read

CONDITIONS = ("if ", "assert ")
_PROTECTS = re.compile(r"(?i)check|valid|ensure|require|verify|assert|auth|login|permi|guard|secur|allow|atomic")
_NUMBER = re.compile(r"(?<![\w.#/=])(?<!\w-)(\d[\d_,]*+(?:\.\d+)?+)(?![a-z]*\d|[.-]\d)\s*(%|percent)?")
_BY_TYPE = (
    (r"list|sequence|iterable|tuple|\bset\b|array|\bvec|\[\]|collection|slice", "empty, one item, duplicates"),
    (r"dict|map|record|^object|^\{", "empty, a missing key, an unknown key"),
    (r"datetime|\bdate|instant|\btime\b", "29 February, midnight, another time zone"),
    (r"path|file", "one that is missing, a folder, a name with spaces"),
    (r"bool|^true$|^false$", "true, false"),
    (r"float|double|decimal|\bf(?:32|64)\b|^-?\d+\.\d", "0, a negative, a fraction that must round, NaN"),
    (r"\bu?int|long|short|number|size|\b[iu]\d+\b|^-?\d+$", "0, 1, -1, the largest allowed"),
    (r"str|char|bytes|^b?['\"]", "empty, white space, non-ASCII, very long"),
)
_BY_NAME = (
    (r"count|quantity|qty|size|length|index|limit|offset|age|amount|price|total|^n$|cents", "int"),
    (r"rate|ratio|percent|weight", "float"),
    (r"name|text|title|email|url|message|query|prefix|suffix", "str"),
    (r"^is_|^has_|enabled|flag", "bool"),
    (r"date|deadline|_at$", "date"),
    (r"path|file", "path"),
    (r"options|params|config|settings|headers", "dict"),
    (r"[^su]s$", "list"),
)
_RISKS = {
    r"(?i:\bselect\b.+\bfrom\b|\binsert into\b|\bupdate \w+ set\b|\bdelete from\b)": (
        "SQL: try a value with a quote in it, no rows, and NULL."
    ),
    r"\b(?:json|JSON|serde_json|JsonSerializer|objectMapper)(?:\.|::)\w|\.json\(": (
        "JSON: try malformed text, a missing key, and a wrong type."
    ),
    r"\b(?:Thread|threading|ThreadPool\w*|R?[Ll]ock|[Mm]utex|synchronized|gather|create_task|Promise\.all|go func)\b": (
        "Concurrency: try two calls at once, and a failure in one of them."
    ),
}


def missing_guards(target: Details, siblings: Sequence[Details]) -> list[str]:
    """A guard counts if two siblings have it, or one that takes the same first parameter."""
    own = {name for name, _ in target.parameters}
    holders: dict[str, list[Details]] = defaultdict(list)
    for sibling in siblings:
        for guard in dict.fromkeys(" ".join(guard.split()) for guard in sibling.guards):
            used = set(re.findall(r"(?<![\w.])\w+", guard)) & {name for name, _ in sibling.parameters}
            is_condition = guard.startswith(CONDITIONS)
            if used <= own and (used if is_condition else _PROTECTS.search(guard.partition("(")[0])):
                holders[guard].append(sibling)
    present = {" ".join(guard.split()) for guard in target.guards}
    first = [name for name, _ in target.parameters[:1]]
    return [
        f"`{guard}`, as in {', '.join(holder.name for holder in found[:3])}"
        for guard, found in holders.items()
        if guard not in present and (len(found) > 1 or (first and first == [n for n, _ in found[0].parameters[:1]]))
    ]


def inputs_to_try(target: Details, specification: Sequence[str]) -> list[str]:
    """Nothing here is read from the body."""
    tries = []
    for name, hint in target.parameters:
        kinds = (hint.lower(), *(kind for pattern, kind in _BY_NAME if re.search(pattern, name.lower())))
        values = [next((v for kind in kinds for pattern, v in _BY_TYPE if re.search(pattern, kind)), "")]
        values += ["nothing (None, null)"] * bool(re.search(r"None|Option|null|undefined|\?|\*", hint))
        sentences = (part for text in specification for part in re.split(r"(?<=[.;])\s|\n\s*\n", text))
        about = (sentence for sentence in sentences if set(words(name)) <= set(words(sentence)))
        stated = dict.fromkeys(found[1].rstrip(",") for sentence in about for found in _NUMBER.finditer(sentence))
        values += [f"just below, at and just above {number}" for number in list(stated)[:3]]
        if any(values):
            tries.append(f"{name}: {'; '.join(filter(None, values))}")
    return tries


def unexplained_literals(target: Details, specification: Sequence[str]) -> list[str]:
    """20% explains 20, 0.2, 0.8 and 1.2."""
    explained = {0.0, 1.0, 2.0}
    for found in (found for text in specification for found in _NUMBER.finditer(text)):
        stated = float(re.sub("[_,]", "", found[1]))
        explained |= {stated, stated / 100, 1 - stated / 100, 1 + stated / 100, 100} if found[2] else {stated}
    unexplained: dict[str, int] = {}
    for line, written in target.literals:
        plain = re.fullmatch(r"(\d*\.?\d+)\.?[a-zA-Z]{0,3}(?:32|64)?", written.replace("_", ""))
        if not plain or not any(math.isclose(float(plain[1]), known) for known in explained):
            unexplained.setdefault(written, line)
    return [f"{written} (line {line})" for written, line in unexplained.items()]


def risks(root: Path, path: str, body: str) -> Iterator[str]:
    yield from (advice for pattern, advice in _RISKS.items() if re.search(pattern, body))
    example, documented = documented_keys(root, path)
    for key in dict.fromkeys(key for key, _ in keys_read(body)):
        if key not in documented:
            yield f"Environment: it reads {key}, which {f'{example} lacks' if example else 'no .env.example lists'}."
