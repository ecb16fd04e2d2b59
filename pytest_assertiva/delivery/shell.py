"""Which programs a script can start, and for each, whether its failure fails the script.

Each is made to fail in an imagined run, so `|| true`, pipes, `set +e` and saved statuses need no rules of their own.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from pytest_assertiva.delivery.model import Leak, Shell, Site
from pytest_assertiva.delivery.repository import Repository
from pytest_assertiva.delivery.shell_run import UNREAD, Key, ShellRun
from pytest_assertiva.delivery.shell_state import Call, Script, State
from pytest_assertiva.delivery.shell_words import parse_shell
from pytest_assertiva.wording import say

_MOST_PATHS = 300
_SAME = {"PIPESTATUS": ""}
_ONLY_SHOW = frozenset({"cat", "tail", "head", "ls", "sleep"})


@dataclass
class Reading:
    """`doubts_all` takes every branch, also one that the known values rule out."""

    repository: Repository
    text: str
    site: Site
    shell: Shell
    start: State
    spend: Callable[[], None]
    arguments: Sequence[str] = ()
    name: str = ""
    doubts_all: bool = False
    calls: dict[Key, Call] = field(default_factory=dict)

    def __post_init__(self) -> None:
        text = self.text if self.shell.posix else _as_if_posix(self.text)
        self._script = Script(parse_shell(text), self.site.place, self.name)
        self._reached_by: dict[Key, dict[Key, bool]] = {}
        self._is_whole = not self._script.tree.has_error
        self.end = self.start
        for choices, run, _ in self._paths({}, None):
            self.end = run.state if not choices else self.end
            for key, call in run.calls.items():
                self.calls.setdefault(key, call)
                self._reached_by.setdefault(key, choices)
        if not self._is_whole:
            self.calls[self.site.place, 0, (UNREAD,)] = Call((UNREAD,), self.site)

    def _run(self, choices: dict[Key, bool], failing: Key | None) -> tuple[ShellRun, int]:
        run = ShellRun(self.repository, self.site, self.start.copy(), choices, failing, self.spend, self.doubts_all)
        return run, run.run(self._script, self.arguments)

    def _paths(self, given: dict[Key, bool], failing: Key | None) -> Iterator[tuple[dict[Key, bool], ShellRun, int]]:
        """Enough runs for each condition to go both ways. With a failure, only the conditions after it."""
        pending, turned = [given], set(given)
        for choices in pending:
            run, status = self._run(choices, failing)
            yield choices, run, status
            for key in [key for key, is_after in run.asked.items() if key not in turned and (is_after or not failing)]:
                turned.add(key)
                if len(pending) < _MOST_PATHS:
                    pending.append(choices | {key: False})
                else:
                    self._is_whole = False

    def leak(self, key: Key) -> Leak | None:
        place = key[0]
        if not self.shell.posix:
            is_last = place.line - self.site.place.line >= self.text.rstrip().count("\n") - self.text.count("`\n")
            is_plain = is_last and self._is_whole and "||" not in self.text and ";" not in self.text
            return None if is_plain else Leak("unknown", say("Only POSIX shell scripts are followed."), place)
        unsure = Leak("unknown", say("The script handles its status in a way that only a run can settle."), place)
        if key not in self._reached_by:
            return unsure
        paths = [(run, status) for _, run, status in self._paths(self._reached_by[key], key)]
        if all(status for _, status in paths) and self._is_whole:
            return None
        failed, passed = paths[0][0], self._run(self._reached_by[key], None)[0]
        # A failure that is written down, or passed to a program, may be acted on later.
        reacts = any(
            words[0] not in _ONLY_SHOW and words != key[2] for _, _, words in failed.calls.keys() - passed.calls.keys()
        )
        reacts |= self.shell.lasts and failed.state.variables | _SAME != passed.state.variables | _SAME
        if reacts or not self._is_whole or any(status or run.is_unsure for run, status in paths):
            return unsure
        reasons = {
            "pipe": say("It is piped into another command, and `pipefail` is off."),
            "or": say("Its failure is answered with `||`."),
            "condition": say("It is only a condition, and the script succeeds either way."),
            "substitution": say("It runs inside `$(...)`, whose status is dropped."),
            "background": say("It runs in the background, and nothing waits for its status."),
            None: say("The script goes on after it fails, and ends with the status of a later command."),
        }
        return Leak("advisory", reasons[failed.absorber], place)


def _as_if_posix(text: str) -> str:
    """Enough to find the plain commands of PowerShell and cmd."""
    return re.sub(r"[`^]\n", "\\\\\n", text.replace("\\", "/")).replace("$env:", "$")
