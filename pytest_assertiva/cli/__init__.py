"""The `assertiva` command. Each subcommand is a module here, with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from pytest_assertiva import __version__
from pytest_assertiva.errors import ExitStatus, Refusal

_COMMANDS = {
    "audit": "a read-only audit of any project",
    "verify": "one verdict on a change: are its tests evidence for it?",
    "diagnose": "group failures, find each one's cause, and print its smallest reproducer",
    "page": "use every control of a web page, and report contradictions",
    "improve": "qualify better tests in a workspace, and apply those that you approve",
    "context": "what to know before testing a function",
    "impact": "what a change to a function can break, and who knows it",
    "lessons": "what the tests here keep missing",
    "init": "set up a coding agent or CI",
    "hook": "the check at the end of a coding agent's turn",
    "mcp": "serve these commands to a coding agent over MCP",
    "merge": "one report from shards and from bridges",
}
_EXIT_STATUSES = """exit status:
  0  done, and no gate failed
  1  a gate failed
  2  misuse or refusal
  3  a project file changed during a read-only command
  4  could not answer"""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = _parser(chosen=words[0] if words else None).parse_args(words)
    try:
        return int(arguments.run(arguments))
    except Refusal as refusal:
        print(f"assertiva: {refusal}", file=sys.stderr)
        return refusal.status
    except KeyboardInterrupt:
        print("assertiva: interrupted.", file=sys.stderr)
        return ExitStatus.UNANSWERED
    except OSError as error:
        print(f"assertiva: {error}", file=sys.stderr)
        return ExitStatus.UNANSWERED
    except Exception:
        # Python's own status for a crash is 1, which would read as a verdict.
        sys.excepthook(*sys.exc_info())
        print("assertiva: this is a fault of Assertiva's own. Please report it.", file=sys.stderr)
        return ExitStatus.UNANSWERED


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    """Only the chosen command is imported, which keeps the start quick."""
    as_written = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="assertiva",
        description="Finds out, by running things, what a green test suite really proves.",
        epilog=f"`assertiva COMMAND --help` has each command's options and examples.\n\n{_EXIT_STATUSES}",
        formatter_class=as_written,
    )
    parser.add_argument("--version", action="version", version=f"assertiva {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=as_written)
        if name == chosen:
            module = importlib.import_module(f"{__name__}.{name}")
            command.description, _, command.epilog = (module.__doc__ or "").partition("\n\n")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
