"""A pytest plugin that runs a script in every page of every Playwright browser context."""

import functools
import importlib
import os
from typing import Any

VARIABLE = "ASSERTIVA_DOM_SCRIPT"


def pytest_configure() -> None:
    # Both the synchronous and the asynchronous API, and `Browser.new_page` too, pass through these.
    for module, owner, name in (
        ("_browser", "Browser", "new_context"),
        ("_browser_type", "BrowserType", "launch_persistent_context"),
    ):
        kind = getattr(importlib.import_module(f"playwright._impl.{module}"), owner)
        setattr(kind, name, _with_script(getattr(kind, name)))


def _with_script(make: Any) -> Any:
    @functools.wraps(make)
    async def made(*arguments: Any, **options: Any) -> Any:
        context = await make(*arguments, **options)
        await context.add_init_script(path=os.environ[VARIABLE])
        return context

    return made
