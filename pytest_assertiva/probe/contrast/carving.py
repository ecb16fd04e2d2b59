"""Turns the calls that a test makes into the project's code into scripts."""

import contextlib
import gc
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from types import CodeType, FrameType, FunctionType
from typing import Any

from pytest_assertiva.probe.contrast.scripts import (
    Name,
    Ref,
    Script,
    Step,
    Unwritable,
    frozen,
    is_playable,
    name_of,
    public_name,
    text_of,
)
from pytest_assertiva.probe.contrast.variations import mapped

MOST_STEPS = 14
_MOST_CALLS = 150
_ASYNC = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Carver:
    def __init__(self, is_source: Callable[[str], bool]) -> None:
        self.scripts: dict[str, Script] = {}
        self.functions: dict[tuple[Name | str, str], FunctionType] = {}
        """What each step called, by its subject, or its subject's class, and its member."""
        self._is_source = is_source
        self._by_code: dict[int, FunctionType | None] = {}
        self._steps: list[Step] = []
        self._known: dict[int, Ref] = {}
        self._alive: list[object] = []
        self._outer: FrameType | None = None
        self._made: object = None
        self._is_recorded = False

    def begin(self) -> None:
        self._steps, self._known, self._alive, self._outer = [], {}, [], None
        sys.setprofile(self._watch)

    def end(self) -> None:
        sys.setprofile(None)
        for group in _connected(self._steps):
            script = _renumbered(group[:MOST_STEPS])
            self.scripts.setdefault(text_of(script), script)

    def _watch(self, frame: FrameType, event: str, result: object) -> None:
        if event == "return" and frame is self._outer:
            self._outer = None
            if self._is_recorded:
                self._keep(result if self._made is None else self._made, frame.f_code)
        elif event == "call" and self._outer is None:
            code = frame.f_code
            # A decorator's wrapper is passed over, and the function inside it is recorded.
            if (
                "<" not in code.co_qualname
                and code.co_flags & inspect.CO_OPTIMIZED
                and self._is_source(code.co_filename)
            ):
                self._outer, self._is_recorded, self._made = frame, False, None
                is_resumed = code.co_flags & inspect.CO_GENERATOR and code.co_code[frame.f_lasti + 1] & 3
                if not is_resumed and not code.co_flags & _ASYNC:
                    with contextlib.suppress(Exception):  # Looking at the user's values must not fail their test.
                        self._steps.append(self._step(frame))
                        self._is_recorded = True
                if len(self._steps) > _MOST_CALLS:
                    sys.setprofile(None)

    def _keep(self, result: object, code: CodeType) -> None:
        module = getattr(sys.modules.get(type(result).__module__), "__file__", None)
        is_own = self._made is not None or (isinstance(module, str) and self._is_source(module))
        if is_own and id(result) not in self._known and not code.co_flags & inspect.CO_GENERATOR:
            self._known[id(result)] = Ref(self._steps[-1].name)
            self._alive.append(result)
            self._steps[-1] = replace(self._steps[-1], kind=self._own_class(type(result)).__qualname__)

    def _own_class(self, kind: type) -> type:
        """A test may have made a subclass."""
        files = ((base, getattr(sys.modules.get(base.__module__), "__file__", None)) for base in kind.__mro__)
        return next((base for base, file in files if isinstance(file, str) and self._is_source(file)), kind)

    def _function_of(self, code: CodeType) -> FunctionType:
        if id(code) not in self._by_code:
            self._by_code[id(code)] = None
            self._by_code |= {id(found.__code__): found for found in gc.get_objects() if type(found) is FunctionType}
        if (function := self._by_code[id(code)]) is None:
            raise Unwritable
        return function

    def _step(self, frame: FrameType) -> Step:
        code, values = frame.f_code, frame.f_locals
        function = self._function_of(code)
        parameters = list(inspect.signature(function, follow_wrapped=False).parameters.values())
        owner, _, member = code.co_qualname.rpartition(".")
        first = values.get(parameters[0].name) if parameters else None
        subject: Name | Ref
        key: Name | str
        is_call = True
        if not owner or not parameters or parameters[0].name not in ("self", "cls"):
            subject = key = public_name(frame.f_globals["__name__"], code.co_qualname)
            member = ""
        elif member in ("__init__", "__new__"):
            self._made = first if member == "__init__" else None
            subject = key = name_of(self._own_class(type(first) if member == "__init__" else first))  # type: ignore[arg-type]
            member, parameters = "", parameters[1:]
        elif isinstance(first, type):
            subject = key = name_of(self._own_class(first))
            parameters = parameters[1:]
        else:
            subject, key = self._variable(first), self._own_class(type(first)).__qualname__
            parameters = parameters[1:]
            is_call = not inspect.isdatadescriptor(inspect.getattr_static(type(first), member, None))
        if not is_playable(member) or (len(parameters) > 1 and not is_call):
            raise Unwritable
        self.functions[key, member] = function
        args, kwargs = self._arguments(parameters, values)
        return Step(f"v{len(self._steps)}", subject, member, args, kwargs, is_call)

    def _arguments(
        self, parameters: list[inspect.Parameter], values: Mapping[str, Any]
    ) -> tuple[tuple[Any, ...], tuple[tuple[str, Any], ...]]:
        args: list[Any] = []
        kwargs: list[tuple[str, Any]] = []
        has_more = any(p.kind is p.VAR_POSITIONAL and values[p.name] for p in parameters)
        for parameter in parameters:
            value = values[parameter.name]
            is_required = parameter.default is parameter.empty
            if parameter.kind is parameter.VAR_POSITIONAL:
                args += map(self._argument, value)
            elif parameter.kind is parameter.VAR_KEYWORD:
                kwargs += [(key, self._argument(item)) for key, item in value.items() if key.isidentifier()]
            elif parameter.kind is parameter.KEYWORD_ONLY and is_required:
                kwargs.append((parameter.name, self._argument(value)))
            elif parameter.kind is not parameter.KEYWORD_ONLY and (is_required or has_more):
                args.append(self._argument(value))
            elif value is not parameter.default and parameter.kind is not parameter.POSITIONAL_ONLY:
                with contextlib.suppress(Unwritable):
                    kwargs.append((parameter.name, self._argument(value)))
        return tuple(args), tuple(kwargs)

    def _argument(self, value: object) -> Any:
        """A container gets a name, so that what the call does to it can be seen."""
        return self._variable(value) if type(value) in (list, dict, set) else frozen(value, self._known)

    def _variable(self, value: object) -> Ref:
        if id(value) not in self._known:
            kind = "" if type(value) in (list, dict, set) else type(value).__qualname__
            self._steps.append(Step(f"v{len(self._steps)}", None, args=(frozen(value, self._known),), kind=kind))
            self._known[id(value)] = Ref(self._steps[-1].name)
            self._alive.append(value)
        return self._known[id(value)]


def _connected(steps: list[Step]) -> list[list[Step]]:
    """Steps that share no object are separate scripts."""
    groups: dict[str, set[str]] = {}
    for step in steps:
        merged = {step.name}.union(*(groups[name] for name in step.needs))
        groups |= dict.fromkeys(merged, merged)
    distinct = {id(group): group for group in groups.values()}.values()
    found = ([step for step in steps if step.name in group] for group in distinct)
    return [group for group in found if any(step.subject for step in group)]


def _renumbered(steps: list[Step]) -> Script:
    names = {Ref(step.name): Ref(f"v{number}") for number, step in enumerate(steps)}
    renamed = (mapped(step, lambda value: names[value] if type(value) is Ref else value) for step in steps)
    return tuple(replace(step, name=f"v{number}") for number, step in enumerate(renamed))
