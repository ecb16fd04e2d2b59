"""A pytest plugin that runs a script in every page that Playwright opens."""

import functools
import importlib
import inspect
import os
from typing import Any

VARIABLE = "ASSERTIVA_DOM_SCRIPT"

_MAKERS = (("Browser", "new_context"), ("Browser", "new_page"), ("BrowserType", "launch_persistent_context"))


def pytest_configure() -> None:
    for api in map(importlib.import_module, ("playwright.sync_api", "playwright.async_api")):
        for owner, name in _MAKERS:
            kind = getattr(api, owner)
            setattr(kind, name, _with_script(getattr(kind, name)))


def _with_script(make: Any) -> Any:
    def made(*arguments: Any, **options: Any) -> Any:
        result = make(*arguments, **options)
        result.add_init_script(path=os.environ[VARIABLE])
        return result

    async def made_later(*arguments: Any, **options: Any) -> Any:
        result = await make(*arguments, **options)
        await result.add_init_script(path=os.environ[VARIABLE])
        return result

    return functools.wraps(make)(made_later if inspect.iscoroutinefunction(make) else made)
