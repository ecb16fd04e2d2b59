"""The one way to parse a language other than Python: tree-sitter, with each grammar loaded when first needed.

A node's offsets and columns count the bytes of the text as UTF-8, and its rows count from 0.
"""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING

from pytest_assertiva.errors import Unanswered
from pytest_assertiva.extras import install_command

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Tree

SIZE_LIMIT = 2_000_000  # Characters. Larger files are bundles or generated.

# For each language: its module, the function there that gives the grammar, and its file suffixes.
_GRAMMARS = {
    "javascript": ("tree_sitter_javascript", "language", ".js .jsx .mjs .cjs"),
    "typescript": ("tree_sitter_typescript", "language_typescript", ".ts .mts .cts"),
    "tsx": ("tree_sitter_typescript", "language_tsx", ".tsx"),
    "java": ("tree_sitter_java", "language", ".java"),
    "kotlin": ("tree_sitter_kotlin", "language", ".kt .kts"),
    "go": ("tree_sitter_go", "language", ".go"),
    "rust": ("tree_sitter_rust", "language", ".rs"),
    "c": ("tree_sitter_c", "language", ".c .h"),
    "cpp": ("tree_sitter_cpp", "language", ".cc .cpp .cxx .hh .hpp .hxx"),
    "csharp": ("tree_sitter_c_sharp", "language", ".cs"),
    "bash": ("tree_sitter_bash", "language", ".sh .bash"),
}
LANGUAGES = {suffix: name for name, (_, _, suffixes) in _GRAMMARS.items() for suffix in suffixes.split()}


class MissingParser(Unanswered):
    def __init__(self, language: str) -> None:
        super().__init__(
            f"Reading {language} source needs a parser that is not installed. Run: {install_command('languages')}"
        )


def language_of(path: str | PurePath) -> str | None:
    return LANGUAGES.get(PurePath(path).suffix.lower())


@cache
def grammar(language: str) -> Language:
    module, function, _ = _GRAMMARS[language]
    try:
        from tree_sitter import Language

        return Language(getattr(import_module(module), function)())
    except ImportError as error:
        raise MissingParser(language) from error


def parse(text: str, language: str) -> Tree:
    """Broken text still gives a tree, whose `root_node.has_error` is true. Raises ValueError past the size limit."""
    if len(text) > SIZE_LIMIT:
        raise ValueError(f"the file has {len(text):,} characters, and at most {SIZE_LIMIT:,} are parsed")
    rules = grammar(language)
    from tree_sitter import Parser

    return Parser(rules).parse(text.encode(errors="replace"))


def walk(node: Node) -> Iterator[Node]:
    """A node and the named nodes under it, in source order, at any depth."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += reversed(current.named_children)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""
