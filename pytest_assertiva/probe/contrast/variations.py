"""Scripts like a given one: with boundary values, with other steps, or simpler."""

import ast
import contextlib
import decimal
import functools
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from pytest_assertiva.probe.contrast.scripts import Made, Name, Ref, Script, Step, without, written

Rebuild = Callable[[Any], Any]
OF_EACH_TYPE: tuple[Any, ...] = (0, 1, -1, "", "a", None, True, False, 0.5, b"a", [], [1], {}, (), ["a"], {"a": 1})

_NUMBERS = (0, 1, -1, 2, 3, 5, 10, 100, 1000, 10**6)
_FLOATS = (0.0, 0.5, 1.5, 2.5, -0.5, 0.1, 0.005, 1.005, 2.675, 1e-9, 1e9)
_PIECES = (" ", "\t", "\n", "0", "1", "a", "A", "-", "_", ".", ",", "/", "+", "'", '"', "\\", "é", "ß", "  ", "\r\n")
_MOST_STEPS = 18


def mapped(step: Step, change: Rebuild) -> Step:
    """With each of its innermost values changed."""

    def walk(value: Any) -> Any:
        if type(value) is Made:
            return Made(value.maker, walk(value.args), tuple((key, walk(item)) for key, item in value.kwargs))
        if type(value) is dict:
            return {walk(key): walk(item) for key, item in value.items()}
        return type(value)(map(walk, value)) if type(value) in (list, tuple, set, frozenset) else change(value)

    kwargs = tuple((key, walk(item)) for key, item in step.kwargs)
    return replace(step, subject=walk(step.subject), args=walk(step.args), kwargs=kwargs)


def holes(script: Script) -> list[tuple[Any, Callable[[Any], Script]]]:
    """Each value in a script, with a way to put another in its place."""
    found = []
    for at, step in enumerate(script):

        def with_call(call: Made, at: int = at) -> Script:
            return (*script[:at], replace(script[at], args=call.args, kwargs=call.kwargs), *script[at + 1 :])

        found += list(_holes(Made(Name("", ""), step.args, step.kwargs), with_call))[1:]
    return found


def _holes(value: Any, put: Rebuild) -> Iterator[tuple[Any, Rebuild]]:
    if type(value) is not Name:
        yield value, put
    if type(value) is Made:
        parts = [*enumerate(value.args), *value.kwargs]
    else:
        parts = [*value.items()] if type(value) is dict else [*enumerate(value)] if type(value) in (list, tuple) else []

    def put_at(key: Any, new: Any) -> Any:
        return put(_with_part(value, key, new))

    for key, part in parts:
        yield from _holes(part, functools.partial(put_at, key))


def _with_part(value: Any, key: Any, new: Any) -> Any:
    if type(value) is Made and type(key) is int:
        return replace(value, args=_with_part(value.args, key, new))
    if type(value) is Made:
        return replace(value, kwargs=tuple((dict(value.kwargs) | {key: new}).items()))
    return value | {key: new} if type(value) is dict else type(value)([*value[:key], new, *value[key + 1 :]])


def constants_in(sources: Iterable[tuple[bytes, Callable[[int], bool]]]) -> list[Any]:
    """The numbers and short strings on the chosen lines of each source, and outside its functions."""
    found = []
    for data, is_chosen in sources:
        with contextlib.suppress(SyntaxError, ValueError):
            tree = ast.parse(data)
            shared = (
                node for top in tree.body if isinstance(top, ast.Assign | ast.AnnAssign) for node in ast.walk(top)
            )
            near = (node for node in ast.walk(tree) if is_chosen(getattr(node, "lineno", 0)))
            found += [node.value for node in (*near, *shared) if isinstance(node, ast.Constant)]
    usable = (value for value in found if type(value) in (int, float) or (type(value) is str and len(value) < 25))
    return list({repr(value): value for value in usable}.values())[:80]


class Varier:
    def __init__(self, constants: list[Any], steps: list[tuple[str, Step]], keeps_types: bool) -> None:
        """`steps` are calls of methods, each with the class of its object."""
        self._numbers = [near for n in constants if type(n) is not str for near in (n, n - 1, n + 1, -n)]
        self._lengths = [n for n in self._numbers if type(n) is int and 0 < n < 300]
        self._texts = [text for text in constants if type(text) is str]
        self._steps = steps
        self._keeps_types = keeps_types
        self._random = random.Random(0)

    def others(self, value: Any) -> list[Any]:
        """What might behave differently in this value's place."""
        found = self._alike(value)
        if not self._keeps_types:
            # `True` in a number's place tells versions apart that no reader would call different.
            found += [other for other in OF_EACH_TYPE if type(other) not in (type(value), bool)][:8]
        return found

    def _alike(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind is bool:
            return [not value]
        if kind is int:
            whole = (number for number in self._numbers if type(number) is int)
            return [value + 1, value - 1, *whole, *_NUMBERS, -value, value * 2, value // 2, value + 5]
        if kind is float:
            return [*map(float, self._numbers), *_FLOATS, -value, value + 0.5, value + 0.001, value - 0.001, value * 3]
        if kind is str:
            return self._like_text(value)
        if kind is bytes:
            return [text.encode(errors="replace") for text in self._like_text(value.decode(errors="replace"))]
        if kind in (list, tuple):
            items = list(value)
            grown = ((items * n)[:n] for n in self._lengths if n <= 40)
            return [kind(new) for new in ([], items[:1], items[1:], items[:-1], items[::-1], items + items[:1], *grown)]
        if kind is dict:
            pairs = list(value.items())
            keys = [new for key, _ in pairs[:1] if type(key) in (str, int) for new in self._alike(key)[:12]]
            fewer = ({key: item for key, item in pairs if key != gone} for gone in value)
            return [{}, dict(pairs[::-1]), *fewer, *(value | {key: pairs[0][1]} for key in keys)]
        if kind is set:
            return [set(), *(value - {item} for item in sorted(value, key=written))]
        if kind is Made and value.maker.path == "Decimal":
            with contextlib.suppress(ArithmeticError, ValueError):
                number = decimal.Decimal(value.args[0])
                steps = (number + decimal.Decimal(step) for step in ("0.005", "0.01", "-0.01", "0.5", "1"))
                return [
                    replace(value, args=(str(new),)) for new in (*steps, -number, *self._numbers, 0, "0.125", "2.5")
                ]
        return []

    def _like_text(self, text: str) -> list[str]:
        middle = len(text) // 2
        found = ["", *self._texts, text.upper(), text.lower(), text.title(), text[:-1], text[1:], text[:1], text * 2]
        for piece in (*_PIECES, *self._texts[:10]):
            found += [piece + text, text + piece, text[:middle] + piece + text[middle:], text[:-1] + piece]
        found += [((text or "a") * n)[:n] for n in self._lengths]
        digits = [at for at, char in enumerate(text) if char.isdigit()][:8]
        return found + [text[:at] + new + text[at + 1 :] for at in digits for new in ("0", "1", "9", "10", "a", "")]

    def neighbours(self, script: Script) -> list[Script]:
        """With one thing changed, in a fixed but mixed order."""
        found = [put(other) for value, put in holes(script)[:40] for other in self.others(value)]
        for at, step in enumerate(script):
            for option, values in step.options:
                for value in values:
                    varied = replace(step, kwargs=tuple((dict(step.kwargs) | {option: value}).items()))
                    found.append((*script[:at], varied, *script[at + 1 :]))
        self._random.shuffle(found)
        return found

    def varied(self, script: Script) -> Script:
        """With a few things changed at random."""
        chance = self._random
        for _ in range(chance.choice((1, 2, 2, 3, 4))):
            places = holes(script)
            if chance.random() < 0.4 or not places:
                script = self._restructured(script)
            else:
                value, put = chance.choice(places)
                # Ties, and equal arguments, need one value in two places.
                peers = [other for other, _ in places if type(other) is type(value) and type(other) is not Ref]
                if choices := peers if chance.random() < 0.3 else self.others(value):
                    script = put(chance.choice(choices))
        return script

    def _restructured(self, script: Script) -> Script:
        chance = self._random
        at = chance.randrange(len(script))
        step, fresh = script[at], f"v{1 + max(int(other.name[1:]) for other in script)}"
        methods = [method for kind, method in self._steps if kind == step.kind]
        action = chance.random()
        if action < 0.2 and step.options:
            option, values = chance.choice(step.options)
            varied = replace(step, kwargs=tuple((dict(step.kwargs) | {option: chance.choice(values)}).items()))
            return (*script[:at], varied, *script[at + 1 :])
        if action < 0.35 or len(script) >= _MOST_STEPS:
            return without(script, step.name) or script
        new = mapped(chance.choice(methods), lambda v: Ref(step.name) if type(v) is Ref else v) if methods else step
        place = chance.randint(at + 1, len(script))
        return (*script[:place], replace(new, name=fresh), *script[place:])


def size_of(script: Script) -> tuple[int, int, str]:
    text = "".join(step.code() for step in script)
    return len(script), len(text) + sum(not char.isascii() for char in text), text


def smallest(script: Script, still_differs: Callable[[Script], bool], tries: int = 600) -> Script:
    while tries > 0:
        for simpler in _simpler(script):
            if simpler and size_of(simpler) < size_of(script):
                tries -= 1
                if tries > 0 and still_differs(simpler):
                    script = simpler
                    break
        else:
            break
    return script


def _simpler(script: Script) -> Iterator[Script]:
    yield from (without(script, step.name) for step in reversed(script))
    for at, step in enumerate(script):
        for key, _ in step.kwargs:
            fewer = replace(step, kwargs=tuple(pair for pair in step.kwargs if pair[0] != key))
            yield (*script[:at], fewer, *script[at + 1 :])
    for value, put in holes(script):
        kind = type(value)
        if kind in (int, float):
            yield from (
                put(kind(number)) for number in (0, 1, 2, value // 10, value // 2, abs(value)) if number == number
            )
        elif kind is dict:
            yield from (put({key: item for key, item in value.items() if key != gone}) for gone in value)
        elif kind in (str, bytes, list, tuple):
            for width in dict.fromkeys((len(value), len(value) // 2, len(value) // 4, len(value) // 8, 2, 1)):
                starts = range(0, len(value), width) if width else ()
                yield from (put(value[:start] + value[start + width :]) for start in starts)
