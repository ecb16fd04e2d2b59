"""Runs cosmic-ray itself, in a copy of the project. Its verdicts are its own."""

import json
import shlex
import sys
from collections.abc import Sequence

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import Mutant
from pytest_assertiva.formats.reading import read
from pytest_assertiva.mutation.site import Site
from pytest_assertiva.workspace.copies import WorkingCopy
from pytest_assertiva.workspace.processes import run_child


def run_cosmic_ray(site: Site, paths: Sequence[str], suite_seconds: float) -> list[Mutant]:
    folder = site.scratch / "cosmic-ray"
    copy, temp = WorkingCopy(site.snapshot, folder / "copy" / site.snapshot.name).root, folder / "tmp"
    temp.mkdir()
    tests = site.launch.command(copy, temp, ["-x"], plugin="pytest_assertiva.probe.trial.plain")
    settings = {
        "module-path": [str(copy / path) for path in paths],
        "timeout": 10 + 5 * suite_seconds,
        "excluded-modules": [],
        "test-command": shlex.join(tests),
        "distributor.name": "local",
    }
    config, session, dump = folder / "config.toml", folder / "session.sqlite", folder / "dump.jsonl"
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items())
    config.write_text("\n".join(["[cosmic-ray]", *lines]), encoding="utf-8")
    start = copy / site.launch.folder(copy)
    for step in (["baseline", config], ["init", config, session], ["exec", config, session], ["dump", session]):
        command = [sys.executable, "-P", "-m", "cosmic_ray.cli", *map(str, step)]
        done = run_child(command, start, site.launch.variables(copy, temp), results=dump)
        if done.status:
            raise Refusal(f"`cosmic-ray {step[0]}` failed with status {done.status}: {done.output[-2000:]}")
    mutants = read(dump, "mutation").mutants if dump.stat().st_size else []
    for mutant in mutants:
        mutant.path = (start / mutant.path).relative_to(copy).as_posix()
    return mutants
