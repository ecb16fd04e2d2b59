"""Makes the answer of `context` fit a size."""

import json
from typing import Any

from pytest_assertiva.context.briefing import Data
from pytest_assertiva.context.telling import context_lines
from pytest_assertiva.report.text import printable

_SPARED = ("signature", "documentation", "passages", "body")


def fit(data: Data, budget: int) -> None:
    """Shortens the longest list until text and JSON both fit. The specification and the body go last."""

    def size() -> int:
        text = sum(len(printable(line.expandtabs(4))) + 1 for line in (data["headline"], *context_lines(data)))
        return max(text, len(json.dumps({"schema": 1, **data}, separators=(",", ":"))) + 1)

    def weight(entry: tuple[str, list[Any]]) -> float:
        key, rows = entry
        return len(repr(rows)) / (100 if key == "signature" else 5 if key in _SPARED else 1)

    while size() > budget:
        # Of several functions, whole ones go first.
        holders = [data, *data["functions"]] if len(data["functions"]) == 1 else [data]
        lists = [(key, rows) for holder in holders for key, rows in holder.items() if isinstance(rows, list)]
        if not (lists := [(key, rows) for key, rows in lists if len(rows) > (key == "functions")]):
            return
        key, rows = max(lists, key=weight)
        dropped = len(rows) // 10 + 1
        del rows[-dropped:]
        data["left_out"][key] = data["left_out"].get(key, 0) + dropped
