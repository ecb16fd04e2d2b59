"""Where installers run: in the lab's snapshot of the project, with the environment that the tests get."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_assertiva.errors import Unanswered
from pytest_assertiva.progress import Stage, tell
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.copies import relocated
from pytest_assertiva.workspace.processes import gist, run_child
from pytest_assertiva.workspace.scratch import marked

if TYPE_CHECKING:
    from pytest_assertiva.workspace.lab import Lab

TIME_LIMIT = 1800


class Yard:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.done: set[Path] = set()
        self._temp = self.new_folder("tmp")

    def new_folder(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self.lab.scratch))

    def which(self, name: str) -> str | None:
        return shutil.which(name, path=self.lab.environment.get("PATH"))

    def begin(self, what: str) -> None:
        tell(f"Provisioning {what}")
        self.lab.provisioned.append(what)

    def run(self, command: Sequence[str | Path], folder: Path, variables: Mapping[str, str] | None = None) -> str:
        lab = self.lab
        environment = {name: relocated(value, lab.root, lab.snapshot) for name, value in lab.environment.items()}
        environment |= {"TMPDIR": str(self._temp), "PWD": str(folder), **(variables or {}), **marked(lab.scratch)}
        with Stage("Provisioning"):
            finished = run_child(command, folder, environment, TIME_LIMIT)
        output = lab.redactor.text(finished.output.replace(str(lab.snapshot), str(lab.root))).strip()
        if finished.status:
            shown = " ".join([Path(command[0]).name, *map(str, command[1:4])])
            raise Unanswered(say("Provisioning failed at `{command}`. {output}", command=shown, output=gist(output)))
        return output

    def fetch(self, packages: Sequence[str], into: Path | None = None) -> Path:
        """Install programs from conda-forge, and put them on the tests' PATH."""
        names = ", ".join(packages)
        installer = next(filter(None, map(self.which, ("micromamba", "mamba", "conda"))), None)
        if installer is None:
            raise Unanswered(say("The tests need {names}. Install that, or micromamba to fetch it with.", names=names))
        self.begin(f"{names} from conda-forge")
        prefix = (into or self.new_folder("tools")) / "conda"
        options = ["--yes", "--quiet", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge"]
        unlisted = {"CONDA_REGISTER_ENVS": "false", "MAMBA_REGISTER_ENVS": "false"}
        self.run([installer, "create", *options, *packages], self.lab.scratch, unlisted)
        self.lab.environment["PATH"] = os.pathsep.join([str(prefix / "bin"), self.lab.environment.get("PATH", "")])
        return prefix
