"""Marks the sentences that the report translates."""

from collections.abc import Sequence


def say(template: str, /, **values: object) -> str:
    """The English sentence. Each template passed here has an entry in `report/translations`."""
    return template.format_map(values)


def some(items: Sequence[object], most: int = 5, form: str = "`{}`") -> str:
    """The first few, and how many more there are."""
    shown = ", ".join(map(form.format, items[:most]))
    return shown if len(items) <= most else say("{names} and {count} more", names=shown, count=len(items) - most)


def brief(text: str, limit: int = 80) -> str:
    """Code or a user's text on one short line, fit to stand between backticks."""
    text = " ".join(text.replace("`", "'").split())
    return text if len(text) <= limit else f"{text[: limit - 3]}..."
