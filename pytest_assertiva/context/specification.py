"""What is said about a function outside its body: in documents and in commit messages."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pytest_assertiva.context.commits import messages
from pytest_assertiva.context.index.store import Function, Index
from pytest_assertiva.errors import Refusal
from pytest_assertiva.source.parsers import SIZE_LIMIT

_DOCUMENTS = (".md", ".rst", ".adoc", ".txt", ".mdx")
_PARAGRAPH = re.compile(r"(?:^[ \t]*\S.*\n?)+", re.MULTILINE)
_HEADING = re.compile(r"#+ .*\s*|.*\n[-=~^]{3,}\s*")
_MOST_PASSAGES, _LONGEST_PASSAGE = 6, 500


class Passage(NamedTuple):
    source: str
    text: str


def words(text: str) -> list[str]:
    """In lower case, also out of snake_case and camelCase, and without the commonest endings."""
    found = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text).lower())
    return [re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word) for word in found]


def read_spec(file: Path) -> str:
    try:
        if file.stat().st_size > SIZE_LIMIT:
            raise Refusal(f"{file} is over {SIZE_LIMIT:,} bytes. Give the part that concerns this function.")
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Refusal(f"Cannot read the specification {file}: {error.strerror}.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise Refusal(f"{file} is not UTF-8 text. Save it as UTF-8, in plain text or Markdown.")
    if not text.strip():
        raise Refusal(f"The specification {file} is empty. Check the file, or leave --spec out.")
    return text


def passages(index: Index, function: Function, specs: Sequence[Path]) -> list[Passage]:
    """A named specification is searched by the words of the name. Other texts must name the function itself."""
    owner, _, name = function.name.rpartition(".")
    name = owner.rpartition(".")[2] if name in ("__init__", "constructor") else name
    # A plain word such as `add` counts only when it is written as code.
    is_plain = name.isalpha() and name[1:].islower()
    naming = re.compile(rf"(?:[`.]{name}\b|\b{name}\()" if is_plain else rf"(?<!\w){re.escape(name)}(?!\w)")
    wanted, context = set(words(name)), set(words(owner)) | set(words(Path(function.path).stem))
    scored: list[tuple[float, Passage]] = []
    for file in specs:
        paragraphs = list(_paragraphs(read_spec(file)))
        for line, text in paragraphs:
            held = set(words(text))
            fit = 3 * bool(naming.search(text)) + 2 * len(wanted & held) / max(1, len(wanted)) + bool(context & held)
            if fit or len(paragraphs) <= _MOST_PASSAGES:
                scored.append((10 + fit, Passage(f"{file}:{line}", _around(text, naming))))
    for source, text in (*_documents(index, name), *messages(index.root)):
        if name in text and naming.search(text):
            fit = len(context & set(words(text))) + bool(
                re.search(r"\b(?:must|should|returns?|raises?|throws?)\b", text)
            )
            scored.append((fit, Passage(source, _around(text, naming))))
    best = {passage.text: passage for _, passage in sorted(scored, key=lambda entry: -entry[0])}
    return list(best.values())[:_MOST_PASSAGES]


def _paragraphs(text: str) -> Iterator[tuple[int, str]]:
    """A heading stays with the paragraph below it."""
    line, counted, heading = 1, 0, ""
    for found in _PARAGRAPH.finditer(text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        if _HEADING.fullmatch(found[0]):
            heading = found[0].splitlines()[0].strip("# ") + ": "
        else:
            yield line, heading + found[0]
            heading = ""


def _documents(index: Index, name: str) -> Iterator[tuple[str, str]]:
    for path in index.files:
        if path.lower().endswith(_DOCUMENTS) and name in (text := index.document(path)):
            yield from ((f"{path}:{line}", paragraph) for line, paragraph in _paragraphs(text))


def _around(text: str, naming: re.Pattern[str]) -> str:
    text = " ".join(re.sub(r"(?<=\])\(https?://[^\s)]*\)", "", text).split())
    found = naming.search(text) if len(text) > _LONGEST_PASSAGE else None
    start = max(0, found.start() - _LONGEST_PASSAGE // 4) if found else 0
    return (
        "... " * bool(start) + text[start : start + _LONGEST_PASSAGE] + " ..." * (len(text) > start + _LONGEST_PASSAGE)
    )
