"""A script is a few calls whose arguments can be written down. What is played is exactly what a draft would say."""

import dataclasses
import datetime
import decimal
import enum
import fractions
import math
import pathlib
import re
import sys
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

MOST_ITEMS = 60
LONGEST_TEXT = 2000
_DEEPEST = 6
_LONG = 40
_RUN = re.compile(r"(.)\1{19,}")
_OPERATORS = {
    "__eq__": "{} == {}", "__ne__": "{} != {}", "__lt__": "{} < {}", "__le__": "{} <= {}", "__gt__": "{} > {}",
    "__ge__": "{} >= {}", "__add__": "{} + {}", "__sub__": "{} - {}", "__mul__": "{} * {}", "__truediv__": "{} / {}",
    "__and__": "{} & {}", "__or__": "{} | {}", "__neg__": "-{}", "__getitem__": "{}[{}]", "__contains__": "{1} in {0}",
    "__setitem__": "{}[{}] = {}", "__delitem__": "del {}[{}]", "__len__": "len({})", "__str__": "str({})",
    "__repr__": "repr({})", "__bool__": "bool({})", "__iter__": "list({})", "__int__": "int({})",
}  # fmt: skip


class Unwritable(Exception):
    """No short expression gives this value."""


@dataclass(frozen=True)
class Name:
    module: str
    path: str

    @property
    def top(self) -> str:
        return self.path.partition(".")[0]


@dataclass(frozen=True)
class Ref:
    """The result of the step with this name."""

    name: str


@dataclass(frozen=True)
class Made:
    maker: Name
    args: tuple[Any, ...] = ()
    kwargs: tuple[tuple[str, Any], ...] = ()


@dataclass(frozen=True)
class Step:
    name: str
    subject: Name | Ref | None
    """None for a step that only names its one argument."""
    member: str = ""
    args: tuple[Any, ...] = ()
    kwargs: tuple[tuple[str, Any], ...] = ()
    is_call: bool = True
    kind: str = ""
    """The class of what it gave when it was recorded."""
    options: tuple[tuple[str, tuple[Any, ...]], ...] = ()
    """Its optional parameters, each with values to try."""

    @property
    def is_statement(self) -> bool:
        return self.member in ("__setitem__", "__delitem__") or (not self.is_call and bool(self.args))

    @property
    def parts(self) -> Iterator[Any]:
        return parts_of((self.subject, self.args, self.kwargs))

    @property
    def needs(self) -> set[str]:
        return {part.name for part in self.parts if isinstance(part, Ref)}

    def code(self, spell: Callable[[Ref], str] = lambda ref: ref.name) -> str:
        if self.subject is None:
            return written(self.args[0], spell)
        subject = written(self.subject, spell)
        if (form := _OPERATORS.get(self.member)) and form.count("{") == len(self.args) + 1:
            return form.format(subject, *(written(value, spell) for value in self.args))
        target = f"{subject}.{self.member}" if self.member and self.member != "__call__" else subject
        if self.is_call:
            return f"{target}({_arguments(self.args, self.kwargs, spell)})"
        return f"{target} = {written(self.args[0], spell)}" if self.args else target


Script = tuple[Step, ...]


def is_playable(member: str) -> bool:
    return member in _OPERATORS or member == "__call__" or not member.startswith("__")


def text_of(script: Script) -> str:
    return "\n".join(f"{step.name} = {step.code()}" for step in script)


def without(script: Script, name: str) -> Script:
    """Without a step, and those that need it."""
    gone, kept = {name}, []
    for step in script:
        if step.name in gone or step.needs & gone:
            gone.add(step.name)
        else:
            kept.append(step)
    return tuple(kept)


def parts_of(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, Made):
        yield from parts_of((value.maker, value.args, value.kwargs))
    elif type(value) in (list, tuple, set, frozenset, dict):
        for item in value.items() if type(value) is dict else value:
            yield from parts_of(item)


def written(value: Any, spell: Callable[[Ref], str] = lambda ref: ref.name) -> str:
    kind = type(value)
    if kind is Ref:
        return spell(value)
    if kind is Name:
        return str(value.path)
    if kind is Made:
        return f"{value.maker.path}({_arguments(value.args, value.kwargs, spell)})"
    if kind is dict:
        return "{" + ", ".join(f"{written(key, spell)}: {written(item, spell)}" for key, item in value.items()) + "}"
    if kind in (set, frozenset):
        items = "{" + ", ".join(sorted(written(item, spell) for item in value)) + "}" if value else ""
        return items if kind is set and items else f"{kind.__name__}({items})"
    if kind in (list, tuple):
        items = ", ".join(written(item, spell) for item in value)
        return f"[{items}]" if kind is list else f"({items},)" if len(value) == 1 else f"({items})"
    if kind is float and not math.isfinite(value):
        return f'float("{value}")'
    if kind is str and len(value) > _LONG and (run := _RUN.search(value)):
        before, after = ([written(part)] if part else [] for part in (value[: run.start()], value[run.end() :]))
        return " + ".join([*before, f"{written(run[1])} * {len(run[0])}", *after])
    text = repr(value)
    # As formatters quote.
    return text.replace("'", '"') if kind in (str, bytes) and '"' not in text and text.count("'") == 2 else text


def _arguments(args: tuple[Any, ...], kwargs: tuple[tuple[str, Any], ...], spell: Callable[[Ref], str]) -> str:
    return ", ".join([*(written(arg, spell) for arg in args), *(f"{key}={written(arg, spell)}" for key, arg in kwargs)])


def name_of(thing: Any) -> Name:
    """By the shortest import that gives it."""
    module, path = getattr(thing, "__module__", None), getattr(thing, "__qualname__", "<")
    if not isinstance(module, str) or "<" in path:
        raise Unwritable
    return public_name(module, path)


def public_name(module: str, path: str) -> Name:
    top, parts = path.partition(".")[0], module.split(".")
    own = getattr(sys.modules.get(module), "__dict__", {}).get(top)
    if own is None or any(part.startswith(("test_", "conftest")) or part == "tests" for part in parts):
        raise Unwritable
    packages = (".".join(parts[:count]) for count in range(1, len(parts) + 1))
    return Name(next(name for name in packages if getattr(sys.modules.get(name), "__dict__", {}).get(top) is own), path)


def frozen(value: Any, known: dict[int, Ref] | None = None, depth: int = 0) -> Any:
    """A copy of a live value that `written` can write. `known` has the results of earlier steps, by their id."""
    kind = type(value)
    if known and id(value) in known:
        return known[id(value)]
    if value is None or kind in (bool, float) or (kind is int and value.bit_length() < 200):
        return value
    if kind in (str, bytes) and len(value) <= LONGEST_TEXT:
        return value
    if depth > _DEEPEST:
        raise Unwritable

    def inner(item: Any) -> Any:
        return frozen(item, known, depth + 1)

    if kind in (list, tuple, set, frozenset, dict) and len(value) <= MOST_ITEMS:
        try:
            return {inner(k): inner(v) for k, v in value.items()} if kind is dict else kind(map(inner, value))
        except TypeError:
            raise Unwritable from None
    if issubclass(kind, enum.Enum) and (value.name or "").isidentifier():
        return Name(name_of(kind).module, f"{kind.__qualname__}.{value.name}")
    if issubclass(kind, type) or kind in (types.FunctionType, types.BuiltinFunctionType):
        return name_of(value)
    if dataclasses.is_dataclass(kind) and kind.__dataclass_params__.init:  # type: ignore[attr-defined]
        fields = (field.name for field in dataclasses.fields(kind) if field.init and hasattr(value, field.name))
        return Made(name_of(kind), (), tuple((name, inner(getattr(value, name))) for name in fields))
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return Made(name_of(kind), tuple(map(inner, value)))
    return Made(name_of(kind), *_standard(value, inner))


def _standard(value: Any, inner: Callable[[Any], Any]) -> tuple[tuple[Any, ...], tuple[tuple[str, Any], ...]]:
    kind = type(value)
    if kind is datetime.date:
        return value.timetuple()[:3], ()
    if kind in (datetime.datetime, datetime.time):
        day = value.timetuple()[:3] if kind is datetime.datetime else ()
        fine = (value.microsecond,) if value.microsecond else ()
        zone = (("tzinfo", inner(value.tzinfo)),) if value.tzinfo else ()
        return (*day, value.hour, value.minute, value.second, *fine), zone
    if kind is datetime.timezone:
        return (inner(value.utcoffset(None)),), ()
    if kind is datetime.timedelta:
        return (), tuple((unit, n) for unit in ("days", "seconds", "microseconds") if (n := getattr(value, unit)))
    if kind in (decimal.Decimal, fractions.Fraction, pathlib.PurePosixPath):
        return (str(value),), ()
    if kind in (slice, range):
        return tuple(map(inner, (value.start, value.stop, *([value.step] if value.step not in (None, 1) else [])))), ()
    raise Unwritable
