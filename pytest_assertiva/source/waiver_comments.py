"""Reads `assertiva: waive[rule] reason` from a comment in any language."""

import re

from pytest_assertiva.source.facts import WaiverComment

WAIVER = re.compile(r"assertiva\s*:\s*waive\b\s*(?:\[([^\]]*)\])?[\s:-]*(.*)", re.IGNORECASE)


def read_waiver(comment: str, line: int) -> WaiverComment | None:
    found = WAIVER.search(comment)
    if not found:
        return None
    rules = tuple((found[1] or "").replace(",", " ").split())
    return WaiverComment(line, rules, re.split(r"\s#\s*(?:noqa|type:|pragma)|\*/", f" {found[2]}")[0].strip())
