"""The installed packages that extend the `assertiva` command."""

import pluggy

from pytest_assertiva import hooks
from pytest_assertiva.errors import Refusal


def installed_plugins(*built_in: object) -> pluggy.PluginManager:
    """Those with an `assertiva` entry point, which are asked before ours. Nothing is loaded from the project."""
    manager = pluggy.PluginManager("pytest")
    manager.add_hookspecs(hooks)
    for plugin in built_in:
        manager.register(plugin)
    try:
        manager.load_setuptools_entrypoints("assertiva")
    except Exception as error:
        raise Refusal(f"An Assertiva plugin cannot be loaded: {error!r}. Mend or uninstall it.") from None
    return manager
