"""The languages in which tests are recognised, and the reader of each."""

import functools
import importlib
import re
from dataclasses import dataclass

from pytest_assertiva.source.facts import FileFacts


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    test_paths: str  # Found in the path of a file that may hold tests or their helpers.
    # A module of this package with `read_facts(text, path) -> FileFacts`, which raises SyntaxError for broken text.
    reader: str = ""

    def may_hold_tests(self, path: str) -> bool:
        return bool(re.search(self.test_paths, path))

    def read(self, text: str, path: str) -> FileFacts:
        facts: FileFacts = importlib.import_module(f"{__package__}.{self.reader}").read_facts(text, path)
        return facts


_TEST_FOLDER = r"(?:^|/)[Tt]ests?/"

PYTHON = Language("Python", (".py",), "", reader="python_facts")
LANGUAGES = (
    PYTHON,
    Language(
        "JavaScript",
        (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
        rf"{_TEST_FOLDER}|(?:^|/)(?:__tests__|spec|e2e)/|(?:^|[/._-])(?:test|spec|cy)\.\w+$",
        reader="javascript_facts",
    ),
    Language(
        "Java",
        (".java",),
        rf"{_TEST_FOLDER}|(?:^|/)src/(?:\w+Test|it)/|(?:Tests?|IT|TestCase)\.java$",
        reader="jvm_facts",
    ),
    Language(
        "Kotlin",
        (".kt",),
        rf"{_TEST_FOLDER}|(?:^|/)src/(?:\w+Test|it)/|(?:Tests?|IT|Spec)\.kt$",
        reader="jvm_facts",
    ),
    Language("Go", (".go",), r"_test\.go$"),
    Language("Rust", (".rs",), r"(?:^|/)(?:src|tests)/"),
    Language("Ruby", (".rb",), r"_(?:spec|test)\.rb$|(?:^|/)test_[^/]*$"),
    Language("PHP", (".php", ".phpt"), r"Test\.php$|\.phpt$"),
    Language(".NET", (".cs", ".fs", ".vb"), r"[Tt]ests?/|Tests?\.\w+$"),
    Language("C or C++", (".c", ".cc", ".cpp", ".cxx"), rf"{_TEST_FOLDER}|_(?:unit)?tests?\.\w+$|(?:^|/)test_[^/]*$"),
    Language("Swift", (".swift",), r"Tests/|Tests?\.swift$"),
    Language("Scala or Groovy", (".scala", ".groovy"), _TEST_FOLDER),
    Language("Elixir", (".exs",), r"_test\.exs$"),
    Language("Dart", (".dart",), r"_test\.dart$"),
    Language("Shell", (".bats",), ""),
)


def language_of(path: str) -> Language | None:
    return _by_suffix().get("." + path.rpartition(".")[2])


@functools.cache
def _by_suffix() -> dict[str, Language]:
    return {suffix: language for language in LANGUAGES for suffix in language.suffixes}
