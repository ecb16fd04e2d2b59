"""Other programs' command lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Options:
    given: list[tuple[str, str]] = field(default_factory=list)
    positional: list[str] = field(default_factory=list)
    rest: list[str] = field(default_factory=list)
    """What follows `--`."""

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names]

    def last(self, *names: str, default: str = "") -> str:
        return [default, *self.values(*names)][-1]

    def has(self, *names: str) -> bool:
        return bool(self.values(*names))


def read_options(words: Sequence[str], with_values: str, stop: bool = False) -> Options:
    """`with_values` names the options that take one. With `stop`, all from the first positional word on is `rest`."""
    options, takes, pending = Options(), with_values.split(), list(reversed(words))
    while pending:
        word = pending.pop()
        if word == "--":
            break
        if word in takes:
            options.given.append((word, pending.pop() if pending else ""))
        elif word[:2] in takes and not word.startswith("--"):
            options.given.append((word[:2], word[2:].removeprefix("=")))
        elif word.startswith("-") and word != "-":
            options.given.append(word.partition("=")[::2])
        elif stop:
            pending.append(word)
            break
        else:
            options.positional.append(word)
    options.rest = pending[::-1]
    return options
