"""axe-core's results: one page, an array of pages, or the raw reporter's array of rules."""

from typing import Any

from pytest_assertiva.formats.documents import Document
from pytest_assertiva.formats.imported import Entry, Imported, hookimpl


@hookimpl
def pytest_assertiva_import(document: Document) -> Imported | None:
    items = document.json if isinstance(document.json, list | tuple) else [document.json]
    if isinstance(document.object.get("raw"), list):
        items = document.object["raw"]
    if not items or not all(isinstance(item, dict) and isinstance(item.get("violations"), list) for item in items):
        return None
    if not {"passes", "incomplete", "inapplicable", "testEngine", "url"} & items[0].keys():
        return None
    found = Imported("accessibility", "axe")
    found.totals.update(violations=0, elements=0, incomplete=0, passes=0)
    for item in items:
        is_rule = "id" in item and "url" not in item and "testEngine" not in item
        for verdict in ("violations", "incomplete", "passes"):
            listed = item.get(verdict) or []
            rules = ([item | {"nodes": listed}] if listed else []) if is_rule else listed
            found.totals[verdict] += len(rules)
            for rule in rules if verdict != "passes" else ():
                _add(found, rule, verdict == "violations", item.get("url") or "")
    return found


def _add(found: Imported, rule: dict[str, Any], is_violated: bool, page: str) -> None:
    nodes = rule.get("nodes") or []
    found.totals["elements"] += len(nodes) * is_violated
    targets = [node.get("target") or node.get("node", {}).get("selector") or () for node in nodes[:3]]
    where = ", ".join(f"`{' '.join(map(str, target))}`" for target in targets if target)
    detail = f"{rule.get('help', '')} {where}".strip()
    found.entries.append(Entry(rule["id"], "failed" if is_violated else "unknown", page, detail))
