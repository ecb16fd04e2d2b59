"""What to tell a user who lacks one of the optional parts."""

import shlex
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path


def install_command(extra: str) -> str:
    """For the environment that Assertiva runs in. Under pipx or `uv tool`, that is not the one of `pip` on PATH."""
    pip = shutil.which("pip")
    if pip and Path(pip).parent == Path(sys.executable).parent:
        installer = ["pip", "install"]
    elif find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*installer, f"pytest-assertiva[{extra}]"])
