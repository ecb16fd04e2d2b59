"""A pytest plugin that takes back each option that would spread, repeat, reorder, pause or report on the tests."""

from collections.abc import Generator

import pytest

_OVERRIDES: dict[str, object] = {
    **dict.fromkeys(("numprocesses", "maxprocesses", "xmlpath", "htmlpath", "report_log", "alluredir", "reruns")),
    **dict.fromkeys(("distload", "looponfail", "lf", "failedfirst", "newfirst", "stepwise", "stepwise_skip"), False),
    **dict.fromkeys(("usepdb", "trace", "json_report", "testmon", "durations"), None),
    "dist": "no",
    "tx": [],
    "no_cov": True,
    "cov_source": [],
}


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    _override(early_config.known_args_namespace)
    # With xdist installed, it would start a thread for workers that there will never be.
    if rerunner := early_config.pluginmanager.get_plugin("rerunfailures"):
        vars(rerunner)["HAS_PYTEST_HANDLECRASHITEM"] = False
    return (yield)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    _override(config.option)
    return (yield)


def _override(options: object) -> None:
    for name in vars(options):
        if name in _OVERRIDES:
            setattr(options, name, _OVERRIDES[name])
        elif name.startswith("assertiva"):
            setattr(options, name, None)
