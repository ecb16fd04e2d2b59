"""Runs `assertiva verify` on one project of the gallery, in a temporary repository.

python examples/verify/show.py pytest/softened [options of verify]
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

AUTHOR = ["-c", "user.name=Example", "-c", "user.email=example@example.invalid", "-c", "commit.gpgsign=false"]


def show(example: Path, options: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, example.name)
        shutil.copytree(example / "before", project)
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Before"]):
            subprocess.run(["git", *AUTHOR, *command], cwd=project, check=True, capture_output=True)
        shutil.copytree(example / "change", project, dirs_exist_ok=True, copy_function=shutil.copyfile)
        return subprocess.run([sys.executable, "-m", "pytest_assertiva.cli", "verify", project, *options]).returncode


if __name__ == "__main__":
    chosen = Path(__file__).parent / "".join(sys.argv[1:2])
    if not (chosen / "before").is_dir():
        sys.exit(__doc__)
    sys.exit(show(chosen, sys.argv[2:]))
