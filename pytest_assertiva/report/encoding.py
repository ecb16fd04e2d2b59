"""JSON that any reader accepts, whatever text a test put in it."""

import json
import re

from pytest_assertiva.evidence.report import Report


def encode_report(report: Report) -> bytes:
    try:
        return report.model_dump_json(by_alias=True).encode()
    except ValueError:  # pydantic cannot write a lone surrogate
        return encode(report.model_dump(by_alias=True))


def encode(value: object) -> bytes:
    """UTF-8 JSON. A lone surrogate is spelled out as text, because strict readers refuse even its JSON escape."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    try:
        return text.encode()
    except UnicodeEncodeError:
        return re.sub("[\ud800-\udfff]", lambda found: rf"\\u{ord(found[0]):04x}", text).encode()
