"""Use by coding agents: set-up, the end-of-turn check, and the MCP server."""

import os
import sys
import threading
import time

# -P keeps the project's folder off the module path.
OWN_COMMAND = (sys.executable, "-P", "-m", "pytest_assertiva.cli")
_PARENT = "ASSERTIVA_PARENT"


def tethered() -> dict[str, str]:
    """The environment for a command of our own that must not outlive this process."""
    # On Windows a launcher stands between the two, and a process never gets another parent.
    return dict(os.environ) | ({} if sys.platform == "win32" else {_PARENT: str(os.getpid())})


def end_with_parent() -> None:
    """Agents kill a hook or a server that takes too long. The janitors clear up once this process has gone too."""

    def watch(parent: str) -> None:
        while str(os.getppid()) == parent:
            time.sleep(0.25)
        os._exit(1)

    if parent := os.environ.pop(_PARENT, None):
        threading.Thread(target=watch, args=[parent], daemon=True).start()
