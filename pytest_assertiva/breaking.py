"""The flags that break code on purpose: `--assertiva-mutate` and `--assertiva-prove`."""

import threading
from pathlib import Path

import pytest

from pytest_assertiva.checks.suite import Suite
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.report import Finding, Report
from pytest_assertiva.mutation.campaign import Campaign, Orders
from pytest_assertiva.probe.project import Project
from pytest_assertiva.progress import Stage
from pytest_assertiva.settings import Settings
from pytest_assertiva.workspace.launch import Launch


class Breaking:
    def __init__(self, config: pytest.Config, project: Project, settings: Settings, directory: Path) -> None:
        option = self._option = config.option
        if (option.assertiva_shard or option.assertiva_replay) and not option.assertiva_mutate:
            raise Refusal("--assertiva-shard and --assertiva-replay choose among mutants. Add --assertiva-mutate=PATH.")
        gateways = _gateways(config)
        if not settings.workers and all(gateway == "popen" for gateway in gateways):
            settings.workers, gateways = len(gateways), []
        orders = Orders(
            targets=option.assertiva_mutate or (),
            changed_since=option.assertiva_changed_since,
            shard=option.assertiva_shard,
            replay=option.assertiva_replay,
            reuse=not option.assertiva_no_cache,
            gateways=[] if set(gateways) == {"popen"} else gateways,
        )
        self.campaign = Campaign(project, Launch.of(config, project.root), settings, orders)
        self._add_cleanup = config.add_cleanup
        self._add_cleanup(self.campaign.close)
        self.campaign.prepare(leave_out=[directory.resolve()])

    def deepen(self, suite: Suite, report: Report) -> list[Finding]:
        findings = []
        if self._option.assertiva_mutate:
            with Stage("Mutants") as bar:
                self.campaign.mutate(suite.run, report, bar.show)
        if self._option.assertiva_prove:
            with Stage("Proofs") as bar:
                findings = self.campaign.prove(suite, report, bar.show)
        # The copies are removed while the report is written.
        closing = threading.Thread(target=self.campaign.close)
        closing.start()
        self._add_cleanup(closing.join)
        return findings


def _gateways(config: pytest.Config) -> list[str]:
    """pytest-xdist has turned `-n 2` into two `popen` gateways by now."""
    gateways = []
    for written in config.getoption("tx", None) or ():
        count, star, gateway = written.partition("*")
        gateways += [gateway] * int(count) if star and count.isdecimal() else [written]
    return gateways
