"""Plays a script on one version of the code, and notes what a test could assert."""

import contextlib
import dis
import functools
import inspect
import io
import itertools
import random
import sys
import warnings
from collections.abc import Collection, Iterator, Mapping, Sized
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any, Literal, NamedTuple

from pytest_assertiva.probe.contrast.scripts import (
    MOST_ITEMS,
    Name,
    Script,
    Unwritable,
    frozen,
    name_of,
    parts_of,
    written,
)
from pytest_assertiva.probe.contrast.worlds import Fence, Outside, TooSlow, World

_SECONDS = 0.1
_RAISE = dis.opmap["RAISE_VARARGS"]

Kind = Literal["value", "raises", "crashes", "warns", "prints", "state"]
Place = tuple[str, int]


class Seen(NamedTuple):
    """`crashes` is an exception that the project's code did not raise on purpose."""

    kind: Kind
    text: str
    message: str = ""
    names: tuple[Name, ...] = ()
    bases: tuple[str, ...] = ()


@dataclass
class Play:
    seen: dict[tuple[str, str], Seen] = field(default_factory=dict)
    """By step and aspect. For `state` the aspect is an expression, with `{}` for the step's result."""
    reach: set[Place] = field(default_factory=set)
    is_random: bool = False


def play(script: Script, world: World, fence: Fence, watched: Collection[str] = ()) -> Play | None:
    """None if it cannot be played: a name is missing, it takes too long, or it reaches outside."""
    result = Play()

    def trace(frame: FrameType, event: str, _: object) -> Any:
        if event == "line":
            result.reach.add((frame.f_code.co_filename, frame.f_lineno))
        return trace if frame.f_code.co_filename in watched else None

    fence.crossed = ""
    chance = random.getstate()
    try:
        names = {part for step in script for part in step.parts if type(part) is Name}
        space = {name.top: world.top(name) for name in names}
        world.enter()
        with fence.up(_SECONDS), warnings.catch_warnings(record=True, action="always") as warned:
            sys.settrace(trace if watched else None)
            try:
                _run(script, space, result, warned)
            finally:
                sys.settrace(None)
    except (Exception, Outside, TooSlow, SystemExit):
        return None
    result.is_random = random.getstate() != chance
    return None if fence.crossed else result


def _run(script: Script, space: dict[str, Any], result: Play, warned: list[warnings.WarningMessage]) -> None:
    for step in script:
        if not step.needs <= space.keys():
            continue
        del warned[:]
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                value = eval(_compiled(step.code(), step.is_statement), space)
            except (MemoryError, RecursionError):
                raise
            except (Exception, SystemExit) as error:
                result.seen[step.name, "result"] = _of_error(error)
            else:
                space[step.name] = value
                result.seen[step.name, "result"] = _plain(value, "value") or Seen("value", "", type(value).__name__)
        if warned:
            category = _nameable(warned[0].category)
            result.seen[step.name, "warning"] = Seen("warns", category.path, str(warned[0].message), (category,))
        if text := printed.getvalue():
            result.seen[step.name, "output"] = Seen("prints", written(text))
    for step in script:
        if step.name in space and (step.kind or type(space[step.name]) not in (str, int, bool, float, type(None))):
            for expression, seen in _state(space[step.name]):
                result.seen[step.name, expression] = seen


@functools.lru_cache(maxsize=50_000)
def _compiled(code: str, is_statement: bool) -> CodeType:
    return compile(code, "<script>", "exec" if is_statement else "eval")


def _nameable(kind: type) -> Name:
    for base in kind.__mro__:
        with contextlib.suppress(Unwritable):
            return name_of(base)
    raise Unwritable


def _of_error(error: BaseException) -> Seen:
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    frame = last.tb_frame if last else None
    is_own = frame is not None and type(frame.f_globals.get("__loader__")).__module__.endswith("contrast.worlds")
    is_meant = last is not None and is_own and last.tb_frame.f_code.co_code[last.tb_lasti] == _RAISE
    kind, message = _nameable(type(error)), str(error)
    bases = tuple(base.__qualname__ for base in type(error).__mro__)
    return Seen("raises" if is_meant else "crashes", kind.path, "" if " at 0x" in message else message, (kind,), bases)


def _plain(value: object, kind: Kind) -> Seen | None:
    try:
        copy = frozen(value)
    except Unwritable:
        return None
    if type(copy) is dict:
        copy = dict(sorted(copy.items(), key=lambda item: written(item[0])))
    text = written(copy)
    names = tuple(part for part in parts_of(copy) if type(part) is Name)
    return None if " at 0x" in text or 'float("nan")' in text else Seen(kind, text, names=names)


def _state(value: Any) -> Iterator[tuple[str, Seen]]:
    """What can be seen of a result through its public side."""
    if whole := _plain(value, "state"):
        yield "{}", whole
        return
    if inspect.iscoroutine(value):
        value.close()
        return
    kind: Any = type(value)
    for expression, look in _views(kind):
        with contextlib.suppress(Exception):
            if seen := _plain(look(value), "state"):
                yield expression, seen
    for name, member in list(getattr(value, "__dict__", {}).items()):
        if not name.startswith("_") and name.isidentifier() and (seen := _plain(member, "state")):
            yield f"{{}}.{name}", seen


def _items(value: Any) -> list[Any]:
    return list(itertools.islice(value, MOST_ITEMS + 1))


@functools.lru_cache(maxsize=1000)
def _views(kind: Any) -> list[tuple[str, Any]]:
    views: list[tuple[str, Any]] = []
    for name in dir(kind):
        if not name.startswith("_") and inspect.isdatadescriptor(inspect.getattr_static(kind, name, None)):
            views.append((f"{{}}.{name}", lambda value, name=name: getattr(value, name)))
    if issubclass(kind, Iterator):
        return [("list({})", _items)]
    views += [("len({})", len)] if issubclass(kind, Sized) else []
    views += [("str({})", str)] if kind.__str__ is not object.__str__ else []
    views += [("repr({})", repr)] if kind.__repr__ is not object.__repr__ else []
    if issubclass(kind, Collection):
        views.append(("dict({})", dict) if issubclass(kind, Mapping) else ("list({})", _items))
    return [*views, ("type({}).__name__", lambda value: type(value).__name__)]


class Parting(NamedTuple):
    """Where two plays of one script first differ."""

    step: str
    aspect: str
    ours: Seen | None
    theirs: Seen | None


def parting(ours: Play, theirs: Play, for_a_test: bool) -> Parting | None:
    """`for_a_test` asks for something worth asserting of our side, which an accidental crash is not."""
    for key in () if ours.is_random or theirs.is_random else {**ours.seen, **theirs.seen}:
        one, other = ours.seen.get(key), theirs.seen.get(key)
        if for_a_test and one and one.kind == "crashes":
            return None
        if one and other and (one[:3] == other[:3] or one.kind == other.kind == "crashes"):
            continue
        is_aside = key[1] in ("warning", "output")
        # Two objects that cannot be written down are compared by their state.
        are_objects = one and other and one.kind == other.kind == "value" and not one.text
        if not are_objects and ((one and (other or for_a_test)) or (is_aside and not for_a_test)):
            return Parting(*key, one, other)
    return None
