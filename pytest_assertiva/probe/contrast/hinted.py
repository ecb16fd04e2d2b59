"""Values from type hints, and scripts for functions that no test calls. Hypothesis supplies them if it is there."""

import contextlib
import functools
import importlib
import inspect
import random
import types
import typing
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from pytest_assertiva.probe.contrast.scripts import (
    Ref,
    Script,
    Step,
    Unwritable,
    frozen,
    is_playable,
    public_name,
    written,
)
from pytest_assertiva.probe.contrast.variations import OF_EACH_TYPE, Varier, holes

_EXAMPLES = 8
_PLAIN = (int, float, str, bytes, bool)


@functools.cache
def _settings(examples: int) -> Any:
    from hypothesis import HealthCheck, Phase, settings

    quiet = {"suppress_health_check": list(HealthCheck), "phases": [Phase.generate, Phase.shrink]}
    return settings(max_examples=examples, database=None, deadline=None, derandomize=True, **quiet)  # type: ignore[arg-type]


def _has_hypothesis() -> bool:
    """A copy that was lent from another Python may not load in this one."""
    try:
        importlib.import_module("hypothesis.strategies")
    except Exception:
        return False
    return True


class Hints:
    def __init__(self, guesses: bool) -> None:
        """Without `guesses`, only plain values of a declared type are tried."""
        self._guesses = guesses
        self.generates = guesses and _has_hypothesis()
        self._values: dict[str, tuple[Any, ...]] = {}

    def values(self, function: Callable[..., Any]) -> dict[str, tuple[Any, ...]]:
        """For each named parameter."""
        hints: dict[str, Any] = {}
        with contextlib.suppress(Exception):
            hints = typing.get_type_hints(function)
        found = {}
        for parameter in inspect.signature(function).parameters.values():
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                hint = hints.get(parameter.name, type(parameter.default) if type(parameter.default) in _PLAIN else Any)
                if repr(hint) not in self._values:
                    self._values[repr(hint)] = self._of(hint)
                found[parameter.name] = self._values[repr(hint)]
        return found

    def _of(self, hint: Any) -> tuple[Any, ...]:
        is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
        kinds = [typing.get_origin(part) or part for part in (typing.get_args(hint) if is_union else [hint])]
        found = [value for value in OF_EACH_TYPE if (hint is Any and self._guesses) or type(value) in kinds]
        if self.generates and hint is not Any and _is_data(hint):
            from hypothesis import given
            from hypothesis import strategies as st

            def keep(value: Any) -> None:
                with contextlib.suppress(Unwritable):
                    found.append(frozen(value))

            with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
                _settings(_EXAMPLES)(given(st.from_type(hint))(keep))()
        return tuple({written(value): value for value in found if len(written(value)) < 60}.values())

    def options(self, function: Callable[..., Any]) -> tuple[tuple[str, tuple[Any, ...]], ...]:
        parameters = inspect.signature(function).parameters
        optional = (p.name for p in parameters.values() if p.default is not p.empty and p.kind is not p.POSITIONAL_ONLY)
        values = self.values(function)
        return tuple((name, values[name]) for name in optional if values[name] and not name.startswith("_"))

    def scripts_for(self, module: Any, path: str, seeds: list[Script]) -> Iterator[Script]:
        """Calls of one function. A method is called on objects that the tests made."""
        owner, _, member = path.rpartition(".")
        holder = functools.reduce(getattr, owner.split("."), module) if owner else module
        found = inspect.getattr_static(holder, member)
        is_call = not isinstance(found, property)
        function = inspect.unwrap(getattr(found, "__func__", None) or getattr(found, "fget", None) or found)
        parameters = list(inspect.signature(function).parameters.values())
        is_bound = bool(owner and parameters and parameters[0].name in ("self", "cls"))
        required = [p for p in parameters[is_bound:] if p.default is p.empty and p.name in self.values(function)]
        step = Step("v99", Ref(""), member, is_call=is_call, options=self.options(function))
        starts: list[tuple[Script, Step]] = []
        if member == "__init__" or not is_bound or parameters[0].name == "cls":
            is_new = member in ("__init__", "__new__")
            subject = public_name(module.__name__, owner if is_new else path)
            starts = [((), replace(step, subject=subject, member="", kind=owner if is_new else ""))]
        elif is_playable(member):
            family = {holder.__qualname__, *(kind.__qualname__ for kind in type.__subclasses__(holder))}
            made = ((seed, other) for seed in seeds for other in seed if other.kind in family)
            starts = [(seed, replace(step, subject=Ref(other.name))) for seed, other in made][:20]
            if not starts and "__init__" in vars(holder):
                news = list(self.scripts_for(module, f"{owner}.__init__", seeds))
                starts = [((replace(new[0], name="v0"),), replace(step, subject=Ref("v0"))) for new in news]
        chance, values = random.Random(0), self.values(function)
        for before, call in starts * (1 + 30 // max(1, len(starts))):
            stand_in = (call.subject,) if before else OF_EACH_TYPE
            if not self._guesses and not all(values[p.name] for p in required):
                return
            chosen = [(p, chance.choice(values[p.name] or stand_in)) for p in required]
            args = tuple(value for p, value in chosen if p.kind is not p.KEYWORD_ONLY)
            kwargs = tuple((p.name, value) for p, value in chosen if p.kind is p.KEYWORD_ONLY)
            yield (*before, replace(call, args=args, kwargs=kwargs))
            if self._guesses and before and not is_call and found.fset:
                yield (*before, replace(call, args=(chance.choice(OF_EACH_TYPE),)))

    def find(
        self, seeds: list[Script], varier: Varier, differs: Callable[[Script], bool], examples: int
    ) -> Script | None:
        """Lets Hypothesis fill the scripts with any values of the same types."""
        if not self.generates or not seeds:
            return None
        from hypothesis import find
        from hypothesis import strategies as st
        from hypothesis.errors import HypothesisException

        @st.composite
        def scripts(draw: Any) -> Script:
            script: Script = draw(st.sampled_from(seeds))
            for _ in range(draw(st.integers(1, 3))):
                if places := [place for place in holes(script) if type(place[0]) in _PLAIN]:
                    value, put = places[draw(st.integers(0, len(places) - 1))]
                    script = put(draw(st.from_type(type(value)) | st.sampled_from(varier.others(value))))
            return script

        try:
            return find(scripts(), differs, settings=_settings(examples), random=random.Random(0))
        except HypothesisException:
            return None


def _is_data(hint: Any) -> bool:
    """Hypothesis would build anything else by running the project's code, and outside the fence."""
    origin = typing.get_origin(hint) or hint
    if origin is typing.Literal:
        return True
    is_standard = getattr(origin, "__module__", "") in (
        "builtins",
        "typing",
        "types",
        "datetime",
        "decimal",
        "collections.abc",
    )
    return is_standard and all(map(_is_data, (part for part in typing.get_args(hint) if part is not Ellipsis)))
