"""What an edit alters at first hand. `spread` follows it from there."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import partial

from pytest_assertiva.evidence.lines import mask_of
from pytest_assertiva.selection.callers import callees_of, is_lasting, lasting_writes
from pytest_assertiva.selection.edits import Edit
from pytest_assertiva.selection.outline import Outline, Statement, stem_of
from pytest_assertiva.selection.spread import Spread, Why

_READS_DOCSTRINGS = (".__doc__", "~__doc__", ".getdoc", "getdoc", "help", "pydoc")


class Edited:
    def __init__(self, spread: Spread) -> None:
        self._spread = spread
        self._code = spread.code

    def add_edit(self, edit: Edit, is_older: bool) -> None:
        """`is_older` if the edit leads back from the recording, whose line numbers are then the more recent."""
        old, new = self._code.outline(edit.old.path), edit.new

        def place(number: int) -> Why:
            line = old.statements[number].line if number >= 0 else 1
            return Why(f"{old.path}:{line if is_older else edit.moves.get(line, line)}")

        for number in sorted(edit.removed | edit.displaced - {-1}):
            statement = old.statements[number]
            if number in edit.removed:
                self._change(old, number, place(number), edit)
            elif statement.kind == "def" and number in edit.filled:
                self._spread.touch((old, number), place(number))
            elif statement.function >= 0:
                self._spread.mark((old, number), place(number))
        for number in sorted(edit.added):
            self._change(new, number, Why(new.path if is_older else f"{new.path}:{new.statements[number].line}"), edit)
        for number in sorted(edit.docstrings):
            self._change_docstring(old, number, place(number))

    def _change(self, outline: Outline, number: int, why: Why, edit: Edit) -> None:
        """A statement that was itself edited."""
        spread, statement = self._spread, outline.statements[number]
        if statement.function >= 0:
            if outline is not edit.new:
                spread.mark((outline, number), why)
            # A new function of the product leaves nothing behind until some changed line calls it.
            is_new = outline is edit.new and statement.function in edit.added and not edit.removed
            if not is_new or spread.project.role_of(outline.path) == "test":
                spread.work.append(partial(self._leave_state, outline, statement, why))
            return
        spread.work.append(partial(spread.redefine, outline, number, why, edited=True))
        if spread.is_new("loading", outline.path):
            # It may now fail to load, in any test that imports or runs it.
            spread.mark_lines(
                outline.path,
                mask_of(
                    one.line
                    for one in self._code.outline(outline.path).body(-1)
                    if one.end > one.line or one.kind != "def"
                ),
                why,
            )
            if not spread.outside.get(outline.path):
                stem = stem_of(outline.path)
                spread.touch_all(self._code.mentioning(f"@{stem}"), why.by(stem), inside=True)
        if statement.kind == "import" and not statement.dormant:
            self._change_import(outline, statement, edit.old if outline is edit.new else edit.new, why)

    def _leave_state(self, outline: Outline, statement: Statement, why: Why) -> None:
        """An edited statement may now leave something behind for later tests, or no longer clear it away."""
        if "*process" in statement.writes:
            self._spread.widen(why)
        tokens = {token for token in statement.writes if is_lasting(token)}
        for other, number in callees_of(self._code, outline, [statement]):
            tokens |= lasting_writes(other, number)
        # A shared list or dict that is handed on can be changed by anyone.
        for name in (token[1:] for token in statement.mentions if token[0] == "!"):
            if any("=container" in other.statements[n].decorators for other, n in self._code.mentioning(f"={name}")):
                tokens.add(name)
        for token in tokens:
            self._spread.alter_state(token, why)

    def _change_import(self, outline: Outline, statement: Statement, other: Outline, why: Why) -> None:
        """A module that one version imports and the other does not may have had effects of its own."""
        spread, name = self._spread, statement.name
        kept = {token for one in other.body(-1) if one.kind == "import" for token in one.mentions}
        stems = [token[1:] for token in statement.mentions - kept if token[0] == "@"]
        is_own = self._code.is_project_name(outline, name)
        for module in self._modules(stems) if is_own else ():
            if not self._is_loaded_anyway(module.path):
                self.load_or_drop(module, why)
        for module in self._modules([token[:-2] for token in statement.mentions if token.endswith(":*")]):
            for bound in (bound for one in module.body(-1) if one.group < 0 for bound in one.binds):
                spread.alter_name(outline.path, bound, why.by(bound))
        if is_own:
            return
        if name == "*" or "__future__" in stems:
            recorded = self._code.outline(outline.path)
            spread.touch_all(((recorded, number) for number in range(len(recorded.statements))), why)
        elif stems and outline.imported[name] not in {*sys.stdlib_module_names, "pytest", "typing_extensions"}:
            texts = (self._code.texts.get(outline.path) or b"", self._code.library.today(outline.path)[1])
            # Annotations are not among the mentions.
            annotation = re.compile(rf"(?::|->|\[|\|) *{re.escape(name)}\b".encode())
            is_used = any(name in one.mentions for one in outline.statements) or any(map(annotation.search, texts))
            # A library that is imported and not used is there for its effect.
            if not is_used:
                spread.widen(why)

    def _is_loaded_anyway(self, path: str) -> bool:
        """Whether an unchanged file imported a module before any test ran."""
        code, outside = self._code, self._spread.outside
        return bool(outside.get(path)) and any(
            outside.get(other.path, 0) >> other.statements[number].line & 1
            and code.texts[other.path] == code.library.today(other.path)[1]
            and other.path != path
            for other, number in (code.mentioning(f"@{stem_of(path)}") if len(code.stems[stem_of(path)]) == 1 else ())
        )

    def _modules(self, stems: Iterable[str]) -> Iterator[Outline]:
        code = self._code
        for path in (path for stem in stems for path in code.stems.get(stem) or code.library.files_named(stem)):
            yield code.library.outline(path, code.texts.get(path) or code.library.today(path)[1])

    def load_or_drop(self, outline: Outline, why: Why) -> None:
        """A module is now imported, or no longer."""
        for statement in outline.body(-1):
            if not statement.dormant:
                self._spread.work.append(partial(self._spread.side_effects, outline, statement, why))

    def _change_docstring(self, outline: Outline, number: int, why: Why) -> None:
        name = outline.statements[number].name if number >= 0 else stem_of(outline.path)
        self._spread.docstrings[outline.path, name] = why
        readers = [found for token in (*_READS_DOCSTRINGS, f"!{name}") for found in self._code.mentioning(token)]
        self._spread.touch_all([*readers, *self._code.in_file(outline.path, "__doc__")], why.by("__doc__"))
        # A framework may show a docstring, as help or in a schema.
        if number >= 0 and self._spread.project.role_of(outline.path) == "source":
            statement = outline.statements[number]
            if statement.foreign_decorators or (
                statement.kind == "class" and not self._spread.is_plain(outline, statement)
            ):
                self._spread.touch((outline, number), why)
