"""Other tools' settings, as nested tables."""

import configparser
from typing import Any


def read_ini(text: str, inline_comments: bool = False) -> dict[str, dict[str, str]]:
    prefixes = ("#",) if inline_comments else None
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=prefixes)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def table(value: Any, *keys: str) -> dict[str, Any]:
    """Empty if it is absent, or is no table."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
