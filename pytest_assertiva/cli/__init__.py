"""The `assertiva` command. Each subcommand is a module here, with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import atexit
import contextlib
import gc
import importlib
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn
lazy import difflib

from pytest_assertiva import __version__
from pytest_assertiva.errors import ExitStatus, Refusal, explain
lazy from pytest_assertiva.progress import watching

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
# These talk with another program, or with the user, while they run.
_WITHOUT_PROGRESS = ("init", "hook", "mcp")
_EXAMPLES = """examples:
  assertiva audit                          read this project's tests and CI, and run nothing
  assertiva audit --execute                run the tests in a copy: which of them cannot fail?
  assertiva audit --mutate shop/cart.py    which bugs in that file would they miss?
  assertiva verify                         are the tests of this change evidence for it?

`assertiva COMMAND --help` has each command's options and examples."""
_EXIT_STATUSES = """exit status:
  0  done, and no gate failed
  1  a gate failed
  2  misuse or refusal
  3  a project file changed during a read-only command
  4  could not answer"""


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _main(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        print("assertiva: interrupted.", file=sys.stderr)
        return ExitStatus.UNANSWERED


def _main(words: list[str]) -> int:
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    parser = _parser(chosen=words[0] if words else None)
    if not words:
        parser.print_help(sys.stderr)
        return ExitStatus.REFUSED
    if not words[0].startswith("-") and words[0] not in _COMMANDS:
        hint = (
            f"Did you mean `assertiva audit {words[0]}`?" if os.path.isdir(words[0]) else _nearest(words[0], _COMMANDS)
        )
        parser.error(f"there is no command {words[0]!r}. {hint}")
    arguments = parser.parse_args(words)
    # Python ends with several garbage collections, which would take a tenth of a short command's time.
    atexit.register(gc.freeze)
    try:
        with contextlib.nullcontext() if words[0] in _WITHOUT_PROGRESS else watching(f"assertiva {words[0]}"):
            return int(arguments.run(arguments))
    except Refusal as refusal:
        print(f"assertiva: {refusal}", file=sys.stderr)
        return refusal.status
    except OSError as error:
        print(f"assertiva: {explain(error)}", file=sys.stderr)
        return ExitStatus.UNANSWERED
    except Exception:
        # Python's own status for a crash is 1, which would read as a verdict.
        sys.excepthook(*sys.exc_info())
        print("assertiva: this is a fault of Assertiva's own. Please report it.", file=sys.stderr)
        return ExitStatus.UNANSWERED


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Without the usage, which would push the cause out of sight."""
        self.exit(ExitStatus.REFUSED, f"assertiva: {message.strip()}\nSee `{self.prog} --help`.\n")

    def parse_known_args(self, *given: Any, **named: Any) -> Any:
        """Each command refuses what it does not know, since it alone can name the nearest option."""
        arguments, unknown = super().parse_known_args(*given, **named)
        if unknown and unknown[0].startswith("-"):
            option = unknown[0].partition("=")[0]
            self.error(f"there is no option {option}. {_nearest(option, self._option_string_actions)}")
        if unknown:
            self.error(f"unexpected argument {unknown[0]!r}.")
        return arguments, unknown


def _nearest(word: str, known: Iterable[str]) -> str:
    return "".join(f"Did you mean {match}?" for match in difflib.get_close_matches(word, list(known), n=1, cutoff=0.7))


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    """Only the chosen command is imported, which keeps the start quick."""
    as_written = argparse.RawDescriptionHelpFormatter
    parser = _Parser(
        prog="assertiva",
        description="Finds out, by running things, what a green test suite really proves.",
        epilog=f"{_EXAMPLES}\n\n{_EXIT_STATUSES}",
        formatter_class=as_written,
    )
    parser.add_argument("--version", action="version", version=f"assertiva {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=as_written)
        if name == chosen:
            module = importlib.import_module(f"{__name__}.{name}")
            command.description, _, command.epilog = (module.__doc__ or "").partition("\n\n")
            command.epilog += "" if "exit status" in command.epilog else f"\n{_EXIT_STATUSES}"
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
