"""YAML in which every scalar is text that knows its place. So `on` stays "on", and 3.10 stays "3.10"."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import yaml

from pytest_assertiva.delivery.model import Place, Unreadable
from pytest_assertiva.wording import say

MOST_NODES = 500_000
DEEPEST = 100
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Text(str):
    place: Place

    @classmethod
    def at(cls, text: str, place: Place) -> Self:
        made = cls(text)
        made.place = place
        return made


class Reference(list[Any]):
    """GitLab's `!reference`."""


class Merged(dict[str, Any]):
    """A mapping with `<<`."""

    own: dict[str, Any]
    anchors: list[str]


@dataclass(slots=True)
class _Open:
    event: Any
    items: list[Any] = field(default_factory=list)
    size: int = 1
    aliases: dict[int, str] = field(default_factory=dict)
    """The names of those among its items, or in a list among them, by the identity of their value."""


def load_all(text: str, path: str) -> list[Any]:
    try:
        return list(_documents(text, path))
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        cause = say("It is not valid YAML: {problem}.", problem=problem or getattr(error, "reason", error))
        raise Unreadable(Place(path, mark.line + 1 if mark else 1), cause) from None


def _documents(text: str, path: str) -> Iterator[Any]:
    """Built from events, so that depth and the size after aliases are known before they cost anything."""
    anchors: dict[str, tuple[Any, int]] = {}
    stack = [_Open(None)]
    for event in yaml.parse(str(text), _Loader):
        place, size = Place(path, event.start_mark.line + 1 if event.start_mark else 1), 1
        value: Any
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open(event))
            if len(stack) > DEEPEST:
                raise Unreadable(place, say("It is nested more than {limit} levels deep.", limit=DEEPEST))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            closed = stack.pop()
            value, size, event = _collection(closed), closed.size, closed.event
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise Unreadable(place, say("The alias `{name}` has no finished anchor before it.", name=event.anchor))
            value, size = anchors[event.anchor]
            for around in stack[-2:]:
                around.aliases[id(value)] = event.anchor
        elif isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and event.value in ("~", "null")
            value = Text.at("" if is_null else event.value, Place(path, place.line + (event.style in ("|", ">"))))
            size += len(value) // 100
        else:
            if isinstance(event, yaml.DocumentEndEvent):
                yield stack[0].items.pop()
            continue
        if event.anchor:
            anchors[event.anchor] = value, size
        stack[-1].items.append(value)
        stack[-1].size += size
        if stack[-1].size > MOST_NODES:
            raise Unreadable(place, say("With its aliases it has over {limit} values.", limit=f"{MOST_NODES:,}"))


def _collection(closed: _Open) -> Any:
    if isinstance(closed.event, yaml.SequenceStartEvent):
        return Reference(closed.items) if closed.event.tag == "!reference" else closed.items
    pairs = [pair for pair in zip(closed.items[::2], closed.items[1::2], strict=True) if isinstance(pair[0], str)]
    own = {key: value for key, value in pairs if key != "<<"}
    parents = [parent for key, value in pairs if key == "<<" for parent in reversed(listed(value))]
    if not parents:
        return own
    merged = Merged(functools.reduce(overlaid, [*map(mapping, parents), own]))
    merged.own, merged.anchors = own, [closed.aliases[id(parent)] for parent in parents if id(parent) in closed.aliases]
    return merged


def overlaid(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    """As `base | top`, but a replaced key gets its new place too."""
    return {key: value for key, value in base.items() if key not in top} | top


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def scalar(value: Any) -> str:
    return value if isinstance(value, str) else ""


def strings(value: Any) -> list[str]:
    """The scalars of a list, however it is nested."""
    return [text for item in value for text in strings(item)] if isinstance(value, list) else listed(scalar(value))


def scalars(value: Any) -> dict[str, str]:
    return {key: item for key, item in mapping(value).items() if isinstance(item, str)}


def is_true(value: Any) -> bool:
    return scalar(value).strip().lower() in ("true", "yes", "on")


def place_of(value: Any, default: Place) -> Place:
    """That of a scalar, or of the first one in a collection."""
    if isinstance(value, Text):
        return value.place
    return place_of(next(iter(value)), default) if isinstance(value, dict | list) and value else default
