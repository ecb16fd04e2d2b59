"""The check at the end of a coding agent's turn. It reads a Stop event as JSON, and `assertiva init` sets it up.

examples:
  assertiva hook < /dev/null    see what an agent would be told now

exit status, as agents read it:
  0  the agent may stop, and the user is told the verdict
  1  the check could not start
  2  a check failed, and the agent is given the reason
"""

import argparse
import json
import os
import sys
from pathlib import Path

from pytest_assertiva.errors import ExitStatus, Refusal
from pytest_assertiva.home import project_around
lazy from pytest_assertiva.agents.turn import check_turn

_MAY_STOP, _COULD_NOT_START, _BLOCK = 0, 1, 2
_ADVICE = "Fix the cause, or tell the user this verdict as it is. Do not weaken, skip, delete or waive a test."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, help="the project (default: the agent's, or this one)")


def run(arguments: argparse.Namespace) -> int:
    # A refusal's usual status would block the agent, at every turn.
    try:
        event = json.loads((b"" if sys.stdin.isatty() else sys.stdin.buffer.read()).strip() or b"{}")
        if not isinstance(event, dict):
            raise ValueError("the event is not a JSON object")
        start = arguments.path or Path(os.environ.get("CLAUDE_PROJECT_DIR", ""))
        results = check_turn(project_around(start.resolve(strict=True)))
    except (ValueError, OSError, Refusal) as error:
        print(f"assertiva: nothing was checked: {error}", file=sys.stderr)
        return _COULD_NOT_START
    told = "\n\n".join(result.output for result in results)
    if any(result.status == ExitStatus.GATE_FAILED for result in results) and not event.get("stop_hook_active"):
        print(f"{told}\n\n{_ADVICE}", file=sys.stderr)
        return _BLOCK
    if told:
        print(json.dumps({"systemMessage": told}))
    return _MAY_STOP
