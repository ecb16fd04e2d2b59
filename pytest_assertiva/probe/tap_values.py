"""Tells what a value, a callee or an exception is, from types and identities alone. None of the user's code runs."""

import dis
import functools
import inspect
import re
import sys
from types import (
    AsyncGeneratorType,
    BuiltinFunctionType,
    CodeType,
    CoroutineType,
    FunctionType,
    GeneratorType,
    MethodType,
    TracebackType,
)
from typing import Any, NamedTuple

from pytest_assertiva.probe.project import Project
from pytest_assertiva.probe.tap_shapes import kind_by_name

Traits = frozenset[str]
NO_TRAITS: Traits = frozenset()

_TRUTH_TRAITS = {
    id(kind): frozenset(traits)
    for kinds, traits in (
        ((bool, re.Match), ()),
        ((CoroutineType,), ("coroutine",)),
        ((GeneratorType, AsyncGeneratorType, map, filter, zip), ("iterator",)),
        ((str, bytes, int, float, list, tuple, dict, set), ("not-boolean",)),
    )
    for kind in kinds
}
_MUTABLE = frozenset(map(id, (list, dict, set, bytearray)))
_REFLEXIVE = _MUTABLE | frozenset(map(id, (int, float, str, bytes, tuple, frozenset)))
_SIZED = _MUTABLE | frozenset(map(id, (tuple, frozenset, type({}.keys()), type({}.values()), type({}.items()))))
_LAZY = inspect.CO_COROUTINE | inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
_CHECKING_LIBRARIES = re.compile(
    r"(?:pytest_check|assertpy|hamcrest|expects|sure|testfixtures\.comparison|pytest_regressions|approvaltests)\b"
)
_CHECKING_NAMES = re.compile(r"expect$|verify|(?:no_)?(?:fnmatch|re_match)_line|\w*_assert_|run_state_machine_as_test")
_PAGE_CHECKS = re.compile(r"(?:not_)?to_|expect_|wait_for(?!_timeout|_load_state)")
_WRONG_CALL = re.compile(
    r"unexpected keyword argument|required (?:positional|keyword-only)|positional arg|multiple val"
)
_mro = type.__dict__["__mro__"].__get__
_members = type.__dict__["__dict__"].__get__


class Callee(NamedTuple):
    target: str
    name: str = ""
    defined: tuple[str, int] | None = None
    lazy: bool = False
    may_check: bool = False
    module: str = ""
    check: str = ""


_LIBRARY, _MOCK = Callee("library"), Callee("mock")


def _inherited(kind: type, name: str) -> tuple[type, Any] | tuple[None, None]:
    for base in _mro(kind):
        if name in (members := _members(base)):
            return base, members[name]
    return None, None


def mock_state(value: object) -> dict[str, Any] | None:
    """The attributes of a mock, also of one behind an autospecced function."""
    if type(value) is MethodType:
        value = value.__func__
    if type(value) is FunctionType:
        value = value.__dict__.get("mock")
    if value is None or _inherited(type(value), "_get_child_mock")[0] is None:
        return None
    return object.__getattribute__(value, "__dict__")  # type: ignore[no-any-return]


def truth_traits(value: Any) -> Traits:
    """Of a value whose truth is checked."""
    kind = type(value)
    known = _TRUTH_TRAITS.get(id(kind))
    if known is not None:
        return known
    function = value.__func__ if kind is MethodType else value
    if type(function) is FunctionType or kind is BuiltinFunctionType:
        return frozenset({f"{'function' if kind is FunctionType else 'method'}:{function.__name__}"})
    if mock_state(value) is not None:
        return frozenset({"mock"})
    return NO_TRAITS if _inherited(kind, "__bool__")[0] else frozenset({"not-boolean"})


def pair_traits(left_id: int, right: Any) -> Traits:
    """Of two values that are compared. The left one is still alive, so its id is its own."""
    owner = id(_inherited(type(right), "__eq__")[0])
    if owner not in _REFLEXIVE and right is not None:
        return NO_TRAITS
    same_container = left_id == id(right) and owner in _MUTABLE
    return frozenset({"reflexive", "same-container"} if same_container else {"reflexive"})


def is_empty(value: Any) -> bool:
    return id(type(value)) in _SIZED and not value


def subject_traits(value: Any, keywords: tuple[str, ...]) -> Traits:
    """Of something that is about to be called with these keywords."""
    if not callable(value):
        return frozenset({"not-callable"})
    function = value.__func__ if type(value) is MethodType else value
    if type(function) is not FunctionType or function.__code__.co_flags & inspect.CO_VARKEYWORDS:
        return NO_TRAITS
    code = function.__code__
    accepted = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return NO_TRAITS if all(keyword in accepted for keyword in keywords) else frozenset({"wrong-call"})


class Callees:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: dict[tuple[str, int, str], Callee] = {}

    def describe(self, callee: Any) -> Callee:
        kind = type(callee)
        if kind is BuiltinFunctionType:
            return _LIBRARY
        if kind is MethodType:
            return self.describe(callee.__func__)
        if kind is functools.partial:
            return self.describe(callee.func)
        if kind is FunctionType and not callee.__dict__:
            return self._function(callee)
        if (state := mock_state(callee)) is not None:
            effect = state.get("_mock_side_effect")
            runs_real_code = state.get("_mock_wraps") is not None or type(effect) in (FunctionType, MethodType)
            return _LIBRARY if runs_real_code else _MOCK
        if kind is FunctionType:
            outer, wrapped = self._function(callee), callee.__dict__.get("__wrapped__")
            if outer.target == "library" and type(wrapped) is FunctionType and wrapped is not callee:
                return self.describe(wrapped)._replace(lazy=outer.lazy)
            return outer
        if issubclass(kind, type):
            return self._class(callee)
        method = _inherited(kind, "__call__")[1]
        return self._function(method) if type(method) is FunctionType else _LIBRARY

    def _class(self, kind: type) -> Callee:
        initialiser = _inherited(kind, "__init__")[1]
        described = self._function(initialiser) if type(initialiser) is FunctionType else _LIBRARY
        if described.target != "library":
            return described
        name = _members(kind).get("__module__")
        module = sys.modules.get(name) if type(name) is str else None
        filename = object.__getattribute__(module, "__dict__").get("__file__") if type(module) is type(sys) else None
        path = self._project.path_of(filename) if type(filename) is str else None
        return Callee(self._project.role_of(path)) if path else described._replace(may_check=False)

    def _function(self, function: FunctionType) -> Callee:
        code = function.__code__
        key = (code.co_filename, code.co_firstlineno, code.co_name)
        known = self._known.get(key)
        if known is None:
            known = self._known[key] = self._code(code, str(function.__globals__.get("__name__")))
        return known

    def _code(self, code: CodeType, module: str) -> Callee:
        path = self._project.path_of(code.co_filename)
        lazy = bool(code.co_flags & _LAZY)
        may_check = module.partition(".")[0] not in sys.stdlib_module_names and _mentions_checks(code)
        if path:
            role = self._project.role_of(path)
            return Callee(role, code.co_qualname, (path, code.co_firstlineno), lazy, may_check, module)
        check = kind_by_name(code.co_name)
        if not check and (_CHECKING_LIBRARIES.match(module) or _CHECKING_NAMES.match(code.co_name)):
            check = "helper"
        if module.startswith("playwright.") and _PAGE_CHECKS.match(code.co_name):
            check = "helper"
        # pytest's own functions assert their preconditions.
        return Callee("library", code.co_qualname, None, lazy, may_check and "test" in module[4:], module, check)

    def describe_error(self, error: BaseException, traceback: TracebackType) -> dict[str, Any]:
        """The exception that ends a block which expects one. `traceback` begins in that block."""
        roles = []
        last = traceback
        step: TracebackType | None = traceback
        while step:
            path = self._project.path_of(step.tb_frame.f_code.co_filename)
            is_mock = step.tb_frame.f_globals.get("__name__") in ("unittest.mock", "mock.mock")
            roles.append(self._project.role_of(path) if path else "mock" if is_mock else "library")
            last, step = step, step.tb_next
        origin = "source" if "source" in roles else roles[-1]
        described = {"type": type(error).__name__, "line": traceback.tb_lineno, "origin": origin}
        if origin == "test":
            described["mistake"] = _is_mistake(error, last)
        if origin == "test" and last is traceback:
            _, end_line, _, end_column = list(last.tb_frame.f_code.co_positions())[last.tb_lasti // 2]
            described["end"] = (end_line or 0, end_column or 0)
        return described


# From Python 3.14 its opcode also loads other constants, so the argument counts.
_LOADS_ASSERTION_ERROR = next(
    (step.opcode, step.arg or 0)
    for step in dis.get_instructions(compile("assert claim", "", "exec", optimize=0))
    if step.opname in ("LOAD_ASSERTION_ERROR", "LOAD_COMMON_CONSTANT")
)


def _mentions_checks(code: CodeType) -> bool:
    if any(name in ("AssertionError", "fail", "failureException") or kind_by_name(name) for name in code.co_names):
        return True
    return _LOADS_ASSERTION_ERROR in zip(code.co_code[::2], code.co_code[1::2], strict=True)


def _is_mistake(error: BaseException, last: TracebackType) -> bool:
    kind = type(error)
    if kind is TypeError:
        text = error.args[0] if error.args else None
        return type(text) is str and bool(_WRONG_CALL.search(text))
    if kind is AttributeError:
        return dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] in ("LOAD_ATTR", "LOAD_METHOD")
    return kind is NameError or kind is UnboundLocalError
