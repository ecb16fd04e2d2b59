"""What a `package.json` says about how its tests are run. Reading it runs nothing."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from assertiva_shims.ledger import text_of
from pytest_assertiva.source.tables import table

# One command of a script: up to an operator that is not inside quotes.
_COMMAND = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[<>]&|[^&|;"'\\])+""")
_OTHER_SCRIPT = re.compile(
    r"((?:\S+=\S+\s+|cross-env\s+|c8\s+|nyc\s+)*)(?:npm|pnpm|yarn|bun|node)\s+(?:-s\s+|--silent\s+)?(?:(?:run-script|run|--run)\s+)?(?:-s\s+|--silent\s+)?(\S+)(?:\s+--(?!\S))?(.*)",
    re.DOTALL,
)
_SEVERAL_SCRIPTS = re.compile(r"(?:run-[sp]|npm-run-all)\s+(.*)")
_DELEGATES = re.compile(r"\b(?:turbo|lerna|nx|wsrun|workspaces?)\b|\s-(?:r|ws)\b|--recursive|--filter")
_BUILDS = re.compile(
    r"(?:npx\s+)?(?:tsc\b(?!.*--noEmit)|(?:tsup|rollup|babel|esbuild|vite build)\b)(?!.*\s(?:-w|--watch)\b)"
)
_NOT_THE_SUITE = re.compile(r"watch|debug|update|snap|ui\b|headed|bench|perf|report|dev\b")
_DEPTH_LIMIT = 5


class Package:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            fields = json.loads(text_of(folder / "package.json") or "{}")
        except ValueError, RecursionError:
            fields = None
        self.is_broken = not isinstance(fields, dict)
        self.fields: dict[str, Any] = fields if isinstance(fields, dict) else {}
        self.scripts = {name: text for name, text in table(self.fields, "scripts").items() if isinstance(text, str)}

    def depends_on(self, name: str) -> bool:
        return name in table(self.fields, "devDependencies") or name in table(self.fields, "dependencies")

    @property
    def delegates(self) -> bool:
        """Whether its tests are those of the packages below it."""
        is_workspace = "workspaces" in self.fields or (self.folder / "pnpm-workspace.yaml").is_file()
        return bool(_DELEGATES.search(self.scripts["test"])) if "test" in self.scripts else is_workspace

    def commands(self, script: str, depth: int = 0) -> Iterator[str]:
        """What `npm run` would run, in order, with other scripts written out."""
        for name in (f"pre{script}", script) if depth < _DEPTH_LIMIT else ():
            for command in filter(None, map(str.strip, _COMMAND.findall(self.scripts.get(name, "")))):
                if (
                    (other := _OTHER_SCRIPT.fullmatch(command))
                    and other[2] in self.scripts
                    and not _DELEGATES.search(other[3])
                ):
                    *earlier, last = [*self.commands(other[2], depth + 1)] or [""]
                    yield from (*earlier, other[1] + last + other[3])
                elif several := _SEVERAL_SCRIPTS.fullmatch(command):
                    for word in several[1].replace('"', "").replace("'", "").split():
                        for match in (name for name in self.scripts if Path(name).match(word)):
                            yield from self.commands(match, depth + 1)
                else:
                    yield command

    def invocation(self, program: re.Pattern[str], only_test: bool = False) -> tuple[str, list[str]] | None:
        """The script that starts a runner, and its commands: those that build for the tests, and then the runner's."""
        others = sorted((name for name in self.scripts if not _NOT_THE_SUITE.search(name)), key=_rank)
        for script in ["test"] if only_test else others:
            commands = list(self.commands(script))
            for index, command in enumerate(commands):
                if program.search(command):
                    return script, [*filter(_BUILDS.match, commands[:index]), command]
        return None


def _rank(script: str) -> tuple[bool, bool, bool, int]:
    return script != "test", "unit" not in script, "test" not in script, len(script)
