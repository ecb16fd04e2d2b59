"""Marks the sentences that the report translates."""


def say(template: str, /, **values: object) -> str:
    """The English sentence. Each template passed here has an entry in `report/translations`."""
    return template.format_map(values)
