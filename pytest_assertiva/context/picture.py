"""The ranked call graph as SVG: callers on the left, callees on the right, the best ranked on top."""

from collections import defaultdict
from html import escape

from pytest_assertiva.context.index.store import Index
from pytest_assertiva.context.ranking import neighbours
from pytest_assertiva.context.targets import name_of
from pytest_assertiva.report.text import clip, printable

_MOST_BOXES = 24
_WIDTH, _HEIGHT, _ACROSS, _DOWN, _MARGIN = 216, 44, 266, 58, 20
_LEGEND = "Arrows go from caller to callee. Dashed: guessed. A longer bar: a higher rank."
_STYLE = """
svg{--back:#fff;--box:#f1f4f8;--ink:#1a2230;--line:#5b6778;--mark:#1f62c9;background:var(--back);font:12px monospace}
@media(prefers-color-scheme:dark){svg{--back:#14181f;--box:#222a36;--ink:#e6eaf0;--line:#9aa7b8;--mark:#7db0ff}}
text{fill:var(--ink)}.place{fill:var(--line);font-size:10px}rect{fill:var(--box);stroke:var(--line)}
.target{stroke:var(--mark);stroke-width:3}.rank{fill:var(--mark);stroke:none}marker path{fill:var(--line)}
.call{fill:none;stroke:var(--line);marker-end:url(#tip)}.guess{stroke-dasharray:5 4}
"""


def call_graph(index: Index, target: list[int]) -> str:
    ranked = {neighbour.number: neighbour for neighbour in neighbours(index, target)}
    shown = list(ranked)[:_MOST_BOXES]
    for number in shown:
        if (through := ranked[number].through) in ranked and through not in shown:
            shown.append(through)
    centre = target[0]
    columns: dict[int, list[int]] = defaultdict(list, {0: [centre]})
    for number in shown:
        columns[ranked[number].hops * (-1 if ranked[number].relation == "caller" else 1)].append(number)
    rows = max(map(len, columns.values()))
    places = {
        number: (_MARGIN + (column - min(columns)) * _ACROSS, _MARGIN + (2 * row + rows - len(numbers)) * _DOWN // 2)
        for column, numbers in columns.items()
        for row, number in enumerate(numbers)
    }
    parts = _arrows(index, places | dict.fromkeys(target, places[centre]))
    best = max((ranked[number].score for number in shown), default=0) or 1
    name = name_of(index, target)
    for number, (x, y) in places.items():
        function = index.functions[number]
        label = name.rpartition("::")[2] if number == centre else function.name
        place = f"{function.path}:{function.line}"
        bar = 0 if number == centre else (_WIDTH - 16) * ranked[number].score / best
        parts.append(
            f'<g transform="translate({x} {y})"><title>{escape(printable(f"{label}, {place}"))}</title>'
            f'<rect class="{"target" if number == centre else "other"}" width="{_WIDTH}" height="{_HEIGHT}" rx="5"/>'
            f'<text x="8" y="17">{escape(_end(label, 27))}</text>'
            f'<text class="place" x="8" y="31">{escape(_end(place, 33))}</text>'
            f'<rect class="rank" x="8" y="36" width="{bar:.0f}" height="3"/></g>'
        )
    width, height = max(620, max(x for x, _ in places.values()) + _WIDTH + _MARGIN), rows * _DOWN + 2 * _MARGIN + 10
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}"><title>Calls around {escape(printable(name))}</title><style>{_STYLE}</style>'
        '<marker id="tip" markerWidth="8" markerHeight="8" refX="8" refY="4" orient="auto"><path d="M0 0L8 4L0 8z"/>'
        f'</marker>{"".join(parts)}<text x="{_MARGIN}" y="{height - 14}">{_LEGEND}</text></svg>\n'
    )


def _arrows(index: Index, places: dict[int, tuple[int, int]]) -> list[str]:
    """Only between neighbouring columns: any other would cross a box."""
    calls: dict[tuple[int, int, int], bool] = {}
    for caller, (x, y) in places.items():
        for callee, is_certain in index.callees.get(caller, {}).items():
            if callee in places and places[callee][0] == x + _ACROSS:
                ends = (x + _WIDTH, y + _HEIGHT // 2, places[callee][1] + _HEIGHT // 2)
                calls[ends] = is_certain or calls.get(ends, False)
    gap = _ACROSS - _WIDTH
    return [
        f'<path class="call{"" if is_certain else " guess"}" d="M{x} {y}C{x + 25} {y} {x + 15} {to} {x + gap} {to}"/>'
        for (x, y, to), is_certain in calls.items()
    ]


def _end(text: str, width: int) -> str:
    """The end of a long name says more than its start."""
    return clip(printable(text)[::-1], width)[::-1]
