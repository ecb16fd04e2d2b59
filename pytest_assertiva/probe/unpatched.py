"""A copy of `os` and `os.path` that tests cannot patch.

The probe works in the middle of tests. Through the real modules it would read a fake file system, and its calls
would show on the tests' mocks.
"""

import importlib.util
import os
from types import SimpleNamespace
from typing import TYPE_CHECKING


def _copy_of_os() -> SimpleNamespace:
    # The path functions call each other and `os` through their module, so they need a module of their own.
    spec = os.path.__spec__
    assert spec and spec.loader
    path = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(path)
    copy = vars(path)["os"] = SimpleNamespace(**vars(os))
    copy.path = SimpleNamespace(**vars(path))
    return copy


if TYPE_CHECKING:
    real_os = os
else:
    real_os = _copy_of_os()


def exists(path: str) -> bool:
    try:
        real_os.lstat(path)
    except (OSError, ValueError):
        return False
    return True
