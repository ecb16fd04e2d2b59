"""Which runner a Python project declares, read from its files."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pytest_assertiva.probe.project import Project
from pytest_assertiva.workspace.components import walk
from pytest_assertiva.workspace.texts import text_of

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml", "manage.py")

_PYTEST_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_PYTEST_SECTION = re.compile(r"^\s*\[\s*(?:tool[.:])?pytest[\].\s]", re.MULTILINE)
_TASK_FILES = ("tox.ini", "Makefile", "justfile", "pyproject.toml", "setup.cfg", ".gitlab-ci.yml", ".travis.yml")
_NEEDS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile", "*requirements*.txt", "requirements/*")
_TEST_NAME = re.compile(r"test.*\.py|.*_tests?\.py")
_COMMANDS = {
    "unittest": re.compile(r"-m\s+unittest\b(?!\.)(?P<rest>.*)"),
    "django": re.compile(
        r"(?:(?P<script>[\w./-]*manage\.py)|django-admin(?:\.py)?\)?`?|-m\s+django)\s+test\b(?P<rest>.*)"
    ),
    "script": re.compile(r"(?<![\w./-])(?P<script>(?:[\w.-]+/)*run_?tests\.py)\b(?P<rest>.*)"),
}
_SETTINGS_MODULE = re.compile(r"DJANGO_SETTINGS_MODULE[\"']?\s*[=:]\s*[\"']?(\w+(?:\.\w+)*)")


@dataclass(frozen=True)
class Command:
    source: str
    script: str
    arguments: list[str]
    variables: dict[str, str] = field(default_factory=dict)


class Declarations:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def text(self, name: str | Path) -> str:
        return text_of(self.folder / name)

    @cached_property
    def pytest_settings(self) -> str | None:
        """The file that holds them."""
        own = (name for name in _PYTEST_FILES if (self.folder / name).is_file())
        shared = (n for n in ("pyproject.toml", "tox.ini", "setup.cfg") if _PYTEST_SECTION.search(self.text(n)))
        return next(own, None) or next(shared, None)

    @cached_property
    def test_paths(self) -> list[str]:
        written = re.search(r"^\s*testpaths\s*=(\s*\[[^\]]*|.*(?:\n[ \t]+\S.*)*)", self.pytest_text, re.MULTILINE)
        return [path.removeprefix("./").rstrip("/") for path in re.findall(r"[\w./*-]+", written[1] if written else "")]

    @property
    def pytest_text(self) -> str:
        return self.text(self.pytest_settings) if self.pytest_settings else ""

    def needs(self, pattern: str) -> bool:
        files = (file for name in _NEEDS for file in self.folder.glob(name))
        return any(re.search(rf"^[^#\n]*(?<![\w.-]){pattern}", self.text(file), re.MULTILINE) for file in files)

    @cached_property
    def has_conftest(self) -> bool:
        return (self.folder / "conftest.py").is_file() or any(self.folder.glob("test*/conftest.py"))

    @property
    def runs_django_with_pytest(self) -> bool:
        return "DJANGO_SETTINGS_MODULE" in self.pytest_text or self.needs("pytest[-_]django") or self.has_conftest

    def test_files(self) -> Iterator[Path]:
        """Those that hold a test, outside any project that lies within this one."""
        for here, inner, names in walk(self.folder):
            if here != self.folder and not set(names).isdisjoint(MANIFESTS) and not self._is_test_folder(here):
                inner.clear()
                continue
            files = (here / name for name in names if _TEST_NAME.fullmatch(name))
            yield from (file for file in files if re.search(r"def (?:test|load_tests)", self.text(file)))

    def _is_test_folder(self, folder: Path) -> bool:
        is_site = (folder / "manage.py").exists() and not (self.pytest_settings or self.command("django"))
        return not is_site and holds_tests(self.folder, folder)

    @cached_property
    def has_tests(self) -> bool:
        return any(self.test_files())

    @cached_property
    def _tasks(self) -> dict[str, str]:
        names = [
            *_TASK_FILES,
            *(f".github/workflows/{f.name}" for f in sorted(self.folder.glob(".github/workflows/*"))),
        ]
        return {name: re.sub(r"(?m)(?:^|\s)#.*", "", self.text(name)).replace("\\\n", " ") for name in names}

    def command(self, kind: str) -> Command | None:
        """The first such command in a task or CI file."""
        for source, text in self._tasks.items():
            for found in _COMMANDS[kind].finditer(text):
                script = (found.groupdict().get("script") or "").removeprefix("./")
                arguments = _arguments(found["rest"])
                if arguments is not None and (not script or (self.folder / script).is_file()):
                    named = _SETTINGS_MODULE.search(text)
                    return Command(source, script, arguments, {"DJANGO_SETTINGS_MODULE": named[1]} if named else {})
        return None

    @cached_property
    def calls_pytest(self) -> bool:
        started = re.compile(
            r"(?m)(?:-m\s+|\brun:?\s+|commands\s*=\s*|^\t@?|^\s+(?=pytest\s+[-{\w]))py\.?test(?![\w-])"
        )
        return any(map(started.search, self._tasks.values()))


def holds_tests(top: Path, folder: Path) -> bool:
    """Whether a folder is a test folder, or lies in one."""
    return Project(top).role_of(f"{folder.relative_to(top).as_posix()}/_") == "test"


def _arguments(text: str) -> list[str] | None:
    """The words of a command up to its end, without those that another tool fills in. None if they cannot be read."""
    text = re.sub(r"\{posargs(?::([^{}]*))?\}", lambda found: found[1] or "", text)
    text = re.sub(r"\{(?:toxinidir|tox_root)\}", ".", re.split(r"[;|&>]", text)[0])
    text = re.sub(r"\$\{\{.*?\}\}|\{\{.*?\}\}", "$", text).strip().rstrip(",]")
    if text.endswith(('"', "'")) and text.count(text[-1]) % 2:
        text = text[:-1]  # The command was a quoted string.
    try:
        words = shlex.split(text)
    except ValueError:
        return None
    kept: list[str] = []
    for word in words:
        if not re.search(r"[${}]", word):
            kept.append(word)
        elif kept and kept[-1] in ("-s", "-t", "-p", "-k", "--settings", "--tag", "--parallel", "--verbosity"):
            kept.pop()
    return kept
