"""Which runners there are: ours, and those of installed packages."""

import functools
import importlib

import pluggy

from assertiva_shims.contract import Runner
from pytest_assertiva.plugins import installed_plugins

# Each is `module:Class` in this package. The order settles which exclusive runner a folder gets.
_BUILT_IN = (
    "python_django:Django",
    "python_unittest:Unittest",
    "python_pytest:Pytest",
    "node_runners:Vitest",
    "node_runners:Jest",
    "node_runners:Mocha",
    "node_runners:NodeTest",
    "node_runners:Playwright",
    "maven:Maven",
    "gradle:Gradle",
    "go:Go",
    "cargo:Cargo",
    "rspec:RSpec",
    "phpunit:PHPUnit",
    "ctest:CTest",
    "template:Template",
)  # fmt: skip


class _BuiltIn:
    @pluggy.HookimplMarker("pytest")(trylast=True)
    def pytest_assertiva_runners(self) -> list[Runner]:
        places = (entry.split(":") for entry in _BUILT_IN)
        return [getattr(importlib.import_module(f"{__package__}.{module}"), name)() for module, name in places]


@functools.cache
def plugins() -> pluggy.PluginManager:
    return installed_plugins(_BuiltIn())


@functools.cache
def runners() -> list[Runner]:
    return [runner for answer in plugins().hook.pytest_assertiva_runners() for runner in answer]
