"""Writes a script, and what was seen of it, as the body of a test."""

import builtins
import keyword
import re
from collections import Counter

from pytest_assertiva.probe.contrast.playing import Parting, Play, Seen
from pytest_assertiva.probe.contrast.scripts import Name, Ref, Script, Step, written

_LOOSELY_BOUND = frozenset(f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "contains"))


class Draft:
    def __init__(self, script: Script, play: Play, parting: Parting) -> None:
        self._play = play
        self._parting = parting
        self._is_of_state = parting.aspect not in ("result", "warning", "output")
        last = len(script) if self._is_of_state else 1 + [step.name for step in script].index(parting.step)
        self._steps = [step for step in script[:last] if (step.name, "result") in play.seen]
        self._names = {part for step in self._steps for part in step.parts if type(part) is Name}
        self._spelling: dict[str, str] = {}
        self.lines: list[str] = []
        uses = Counter(part.name for step in self._steps for part in step.parts if type(part) is Ref)
        for step in self._steps:
            self._write(step, uses[step.name])
        if self._is_of_state:
            self._assert(parting.aspect.replace("{}", self._spelling[parting.step], 1))

    @property
    def imports(self) -> list[tuple[str, str]]:
        return sorted({(name.module, name.top) for name in self._names if name.module != "builtins"})

    def _write(self, step: Step, uses: int) -> None:
        code = step.code(lambda ref: self._spelling[ref.name])
        result, warning = self._play.seen[step.name, "result"], self._play.seen.get((step.name, "warning"))
        is_watched = step.name == self._parting.step
        aspect = self._parting.aspect if is_watched else ""
        blocks, after = [], []
        if warning:
            self._names.update(warning.names)
            blocks.append(f"pytest.warns({warning.text}){' as warned' * (aspect == 'warning')}")
            after += [f"assert str(warned[0].message) == {written(warning.message)}"] * (aspect == "warning")
        if result.kind in ("raises", "crashes"):
            self._names.update(result.names)
            theirs = self._parting.theirs
            needs_more = aspect == "result" and theirs is not None and result.text in theirs.bases
            blocks.append(f"pytest.raises({result.text}){' as raised' * needs_more}")
            if needs_more and theirs and theirs.text != result.text:
                after.append(f"assert raised.type is {result.text}")
            elif needs_more:
                after.append(f"assert str(raised.value) == {written(result.message)}")
        elif step.subject is None and uses == 1 and not is_watched:
            self._spelling[step.name] = code
            return
        elif aspect == "result" and not step.is_statement and not blocks:
            self._assert(f"({code})" if step.member in _LOOSELY_BOUND else code)
            return
        elif (uses or (is_watched and aspect not in ("warning", "output"))) and not step.is_statement:
            name = self._spelling[step.name] = self._variable(step, result)
            code = f"{name} = {code}"
        self.lines += [f"with {', '.join(blocks)}:", f"    {code}"] if blocks else [code]
        self.lines += after
        if aspect == "result" and step.name in self._spelling:
            self._assert(self._spelling[step.name])
        elif aspect == "output":
            self._assert("capsys.readouterr().out")

    def _variable(self, step: Step, result: Seen) -> str:
        kind = (step.kind or result.message).rpartition(".")[2]
        word = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", kind).lower().strip("_")
        if not word.isidentifier() or keyword.iskeyword(word) or hasattr(builtins, word) or word == "generator":
            word = "given" if step.subject is None else "result"
        taken = {*self._spelling.values(), *(name.top for name in self._names)}
        return next(
            name for name in (word, f"other_{word}", *(f"{word}{n}" for n in range(3, 99))) if name not in taken
        )

    def _assert(self, expression: str) -> None:
        ours, theirs = self._parting.ours, self._parting.theirs
        assert ours
        self._names.update(ours.names)
        if not ours.text:
            self.lines.append(f"assert type({expression}).__name__ == {written(ours.message)}")
        elif ours.text in ("True", "False", "None"):
            self.lines.append(f"assert {expression} is {ours.text}")
        elif theirs and _as_number(ours.text) == _as_number(theirs.text):
            self.lines.append(f"assert repr({expression}) == {written(ours.text)}")
        else:
            self.lines.append(f"assert {expression} == {ours.text}")


def _as_number(text: str) -> str:
    """1, 1.0 and True are equal."""
    return {"True": "1", "False": "0"}.get(text, text.removesuffix(".0"))


def told(seen: Seen | None) -> str:
    if seen is None:
        return "nothing"
    if seen.kind in ("raises", "crashes", "warns"):
        return f"{seen.text}({written(seen.message)})"
    return seen.text or seen.message
