"""What a shell holds between its commands."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from pytest_assertiva.delivery.model import Place, Shell, Site, unknown
from pytest_assertiva.delivery.repository import join

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True, slots=True)
class Script:
    tree: Node
    place: Place
    name: str = ""


@dataclass(frozen=True, slots=True)
class Call:
    words: tuple[str, ...]
    site: Site


@dataclass(slots=True)
class State:
    folder: str
    variables: dict[str, str]
    errexit: bool
    pipefail: bool
    functions: dict[str, Script] = field(default_factory=dict)
    earlier_folders: tuple[str, ...] = ()

    def copy(self) -> State:
        return replace(self, variables=dict(self.variables), functions=dict(self.functions))

    def set_options(self, words: Sequence[str]) -> None:
        for word, following in pairwise([*words, ""]):
            named = following if word.endswith("o") else ""
            if word[:1] in ("-", "+") and ("e" in word or named == "errexit"):
                self.errexit = word[0] == "-"
            if word[:1] in ("-", "+") and named == "pipefail":
                self.pipefail = word[0] == "-"

    def move(self, how: str, target: str) -> None:
        if how == "popd" or target == "-":
            *earlier, self.folder = self.earlier_folders or (unknown("folder"),)
            self.earlier_folders = tuple(earlier)
        else:
            self.earlier_folders, self.folder = (*self.earlier_folders, self.folder), join(self.folder, target)


def start_of(site: Site, shell: Shell) -> State:
    return State(site.folder, dict(site.variables), shell.errexit, shell.pipefail)
