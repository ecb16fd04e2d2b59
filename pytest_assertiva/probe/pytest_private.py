"""Every use of pytest's private API."""

import ast
import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pytest
from _pytest import fixtures
from _pytest.assertion import rewrite
from _pytest.main import wrap_session

_PLACELESS = (ast.comprehension, ast.arguments)


def supply_test_code(patches: pytest.MonkeyPatch, supplier: Callable[[str], CodeType | None]) -> None:
    """Let `supplier` stand in for pytest's bytecode cache, so that pytest neither compiles nor stores that file."""
    read_cached = rewrite._read_pyc

    def read(source: Path, *arguments: Any, **options: Any) -> CodeType | None:
        return supplier(str(source)) or read_cached(source, *arguments, **options)

    patches.setattr(rewrite, "_read_pyc", read)


class _Rewriter(rewrite.AssertionRewriter):  # type: ignore[misc, unused-ignore]
    def visit_Call(self, call: ast.Call) -> tuple[ast.Name, str]:
        """A tap is left out of the explanation of a failure."""
        if not getattr(call, "passes_through", False):
            return super().visit_Call(call)
        value, explanation = self.visit(call.args[-1])
        self.statements.append(ast.Expr(ast.Call(call.func, [*call.args[:-1], value], [])))
        return value, explanation

    def visit_Assert(self, check: ast.Assert) -> list[ast.stmt]:
        """pytest's own method, which spends most of its time in `traverse_node` to give the new nodes a place."""
        plain: Any = rewrite.AssertionRewriter.visit_Assert
        space = plain.__globals__ | {"traverse_node": functools.partial(_placed_like, check)}
        return FunctionType(plain.__code__, space, closure=plain.__closure__)(self, check)  # type: ignore[no-any-return]


def _placed_like(check: ast.Assert, statement: ast.stmt) -> list[ast.AST]:
    """Places the nodes that have no place, and returns the others."""
    place = {name: getattr(check, name) for name in check._attributes}
    nodes: list[Any] = [statement]
    others = []
    for node in nodes:
        if getattr(node, "_attributes", None) or isinstance(node, _PLACELESS):
            fields = vars(node)
            for value in fields.values():
                if type(value) is list:
                    nodes += value
                elif isinstance(value, ast.AST):
                    nodes.append(value)
            if fields.get("lineno") is None:
                fields.update(place)
            else:
                others.append(node)
    return others


def rewrite_asserts(tree: ast.Module, source: bytes, filename: str, config: pytest.Config) -> None:
    _Rewriter(filename, config, source).run(tree)


def fixtures_asked_for(item: Any) -> list[str]:
    """Those that a running test got through `getfixturevalue`."""
    request = getattr(item, "_request", None)
    return [name for name in request._fixture_defs if name not in item.fixturenames] if request else []


@contextlib.contextmanager
def running(item: Any) -> Iterator[None]:
    """What pytest does around a test's three phases."""
    has_request = hasattr(item, "_request")
    if has_request and not item._request:
        item._initrequest()
    try:
        yield
    finally:
        if has_request:
            item._request, item.funcargs = False, None


def set_up_session_fixture(item: Any, name: str) -> None:
    item.session._setupstate.setup(item.session)
    # pytest 9.2 warns if a test asks before it has been set up.
    item.session._setupstate.stack[item] = ([], None)
    item._request.getfixturevalue(name)
    del item.session._setupstate.stack[item]
    item._initrequest()


def waits_for_a_report(item: Any) -> bool:
    """unittest hands its failures over when a report is made, and `tmp_path` is told the outcome then."""
    request = getattr(item, "_request", None)
    return bool(getattr(item, "_excinfo", None)) or bool(request and "tmp_path" in request._fixture_defs)


def skip_tracebacks(node: Any) -> None:
    """Describe a node's failure by its exception alone. Rendering a traceback takes longer than most tests."""
    node.repr_failure = node._repr_failure_py = _exception_only


def _exception_only(error: pytest.ExceptionInfo[BaseException], style: object = None) -> str:
    return error.exconly()


def run_session(config: pytest.Config, main: Callable[[pytest.Config, pytest.Session], int]) -> int:
    """A whole session, with `main` in place of collecting and running."""
    return wrap_session(config, main)


class OwnTraceback:
    """For a node whose failures should show neither pytest's frames nor unittest's."""

    def _traceback_filter(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:
        def is_shown(entry: Any) -> bool:
            space = entry.frame.f_globals
            return "__unittest" not in space and not space.get("__name__", "").startswith(_RUNNING_TESTS)

        return excinfo.traceback.filter(is_shown) or excinfo.traceback


_RUNNING_TESTS = ("_pytest.", "pluggy.", "pytest_assertiva.probe.")


def load_conftests(plugins: pytest.PytestPluginManager) -> None:
    """Takes back `--noconftest`. Each conftest.py is then loaded when its folder is collected."""
    plugins._noconftest = False


def _fixtures_in(holder: object) -> dict[str, object]:
    return {name: value for name, value in vars(holder).items() if fixtures.getfixturemarker(value)}


def shorten_fixture_search(plugins: pytest.PytestPluginManager) -> None:
    """pytest inspects every attribute of its own plugins for fixtures, which is most of a session's start."""
    stand_ins: dict[int, ModuleType] = {}
    for module in plugins.get_plugins():
        if isinstance(module, ModuleType) and module.__name__.startswith("_pytest."):
            stand_ins[id(module)] = ModuleType(module.__name__)
            vars(stand_ins[id(module)]).update(_fixtures_in(module))
    registered = fixtures.FixtureManager.pytest_plugin_registered

    @functools.wraps(registered)
    def search(manager: fixtures.FixtureManager, plugin: object, *more: Any) -> None:
        if not type(plugin).__module__.startswith("_pytest.") or _fixtures_in(type(plugin)):
            registered(manager, stand_ins.get(id(plugin), plugin), *more)

    fixtures.FixtureManager.pytest_plugin_registered = search  # type: ignore[method-assign, assignment]
