"""Kinds of mutant that survived in several functions, and what the user has chosen to do with each."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pytest_assertiva.errors import Refusal
from pytest_assertiva.home import digest, home_folder, project_home, write_atomically

if TYPE_CHECKING:
    from pytest_assertiva.evidence.history import Survivor

_VERSION = 1
_LEAST_FUNCTIONS = 2
_MOST_SHOWN = 5
_SIGN = re.compile(r"[-+*/%<>=!&|^]{1,3}|and|or|not in|in|is not|is|raise|throw")


class Lesson(NamedTuple):
    id: str
    operator: str
    sign: str
    """The operator or keyword that was edited, if these mutants share one."""
    functions: list[str]
    advice: str
    project: str

    def applies_to(self, path: str, body: str) -> bool:
        if not self.sign:
            return any(function.startswith(f"{path}::") for function in self.functions)
        beside = r"\w" if self.sign[0].isalpha() else r"[-+*/%<>=!&|^]"
        return bool(re.search(rf"(?<!{beside}){re.escape(self.sign)}(?!{beside})", body))


class _Choices:
    """One file of kept lessons and forgotten ids."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "lessons.json"
        self.kept: dict[str, Lesson] = {}
        self.forgotten: set[str] = set()
        try:
            stored = json.loads(self._file.read_bytes())
            if stored["version"] != _VERSION:
                raise ValueError(f"its format is version {stored['version']}")
            self.kept = {lesson["id"]: Lesson(**lesson) for lesson in stored["kept"]}
            self.forgotten = set(stored["forgotten"])
        except FileNotFoundError, NotADirectoryError:
            pass
        except (ValueError, KeyError, TypeError) as error:
            raise Refusal(f"Cannot read {self._file}: {error}. Correct it, or remove it to start afresh.") from None

    def save(self) -> None:
        kept = [lesson._asdict() for lesson in self.kept.values()]
        stored = {"version": _VERSION, "kept": kept, "forgotten": sorted(self.forgotten)}
        write_atomically(self._file, json.dumps(stored, indent=1).encode())


class Lessons:
    def __init__(self, root: Path, survivors: Sequence[Survivor]) -> None:
        self._root = root
        self._own, self._shared = _Choices(project_home(root)), _Choices(home_folder())
        self._learned = {lesson.id: lesson for lesson in _learn(root, survivors)}

    def _all(self) -> dict[str, Lesson]:
        return self._shared.kept | self._own.kept | self._learned

    def listed(self) -> list[tuple[Lesson, str]]:
        """Each with its state. Pinned ones come first, then the most frequent."""
        states = dict.fromkeys(self._shared.kept, "promoted") | dict.fromkeys(self._own.kept, "pinned")
        found = [
            (one, states.get(key, "learned")) for key, one in self._all().items() if key not in self._own.forgotten
        ]
        return sorted(found, key=lambda entry: (entry[1] != "pinned", -len(entry[0].functions), entry[0].id))

    def about(self, path: str, body: str) -> list[dict[str, str]]:
        fitting = [one for one, state in self.listed() if state == "pinned" or one.applies_to(path, body)]
        return [{"id": lesson.id, "text": self.text(lesson)} for lesson in fitting[:_MOST_SHOWN]]

    def text(self, lesson: Lesson) -> str:
        what = f"{lesson.operator} of `{lesson.sign}`" if lesson.sign else f"{lesson.operator} mutants"
        where = "here" if lesson.project == str(self._root) else f"in {Path(lesson.project).name}"
        return f"{what} missed in {len(lesson.functions)} functions {where}. {lesson.advice}".rstrip()

    def find(self, written: str) -> Lesson:
        if lesson := self._all().get(written.strip().lower()):
            return lesson
        raise Refusal(f"There is no lesson {written!r}. `assertiva lessons` lists them with their ids.")

    def pin(self, lesson: Lesson) -> None:
        self._own.kept[lesson.id] = lesson
        self._own.forgotten.discard(lesson.id)
        self._own.save()

    def forget(self, lesson: Lesson) -> None:
        """In the project that promoted it, that is undone too."""
        self._own.kept.pop(lesson.id, None)
        self._own.forgotten.add(lesson.id)
        self._own.save()
        if (promoted := self._shared.kept.get(lesson.id)) and promoted.project == str(self._root):
            del self._shared.kept[lesson.id]
            self._shared.save()

    def promote(self, lesson: Lesson) -> None:
        self._shared.kept[lesson.id] = lesson
        self._shared.save()
        self._own.forgotten.discard(lesson.id)
        self._own.save()


def _learn(root: Path, survivors: Sequence[Survivor]) -> Iterator[Lesson]:
    kinds: dict[tuple[str, str], list[Survivor]] = defaultdict(list)
    for survivor in survivors:
        start = re.sub(r"(?s)^(raise|throw) .*", r"\1", survivor.original.strip())
        if survivor.function:
            kinds[survivor.operator, start if _SIGN.fullmatch(start) else ""].append(survivor)
    for (operator, sign), alike in kinds.items():
        functions = sorted({f"{survivor.path}::{survivor.function}" for survivor in alike})
        if len(functions) >= _LEAST_FUNCTIONS:
            # Advice that only one function got is about that function.
            given = Counter(advice for advice, _, _ in sorted({(s.missing, s.path, s.function) for s in alike}))
            [(advice, times)] = given.most_common(1)
            shared = advice if times >= _LEAST_FUNCTIONS else ""
            yield Lesson(digest(operator, sign)[:6], operator, sign, functions, shared, str(root))
