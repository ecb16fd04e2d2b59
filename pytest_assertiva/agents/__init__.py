"""Use by coding agents: set-up, the end-of-turn check, and the MCP server."""

import sys

# -P keeps the project's folder off the module path.
OWN_COMMAND = (sys.executable, "-P", "-m", "pytest_assertiva.cli")
