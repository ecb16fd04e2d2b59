"""Which tests a pytest or unittest command may run, from its arguments, the settings and the tests' syntax."""

import ast
import itertools
import posixpath
import re
import shlex
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from pytest_assertiva.delivery.model import Command, is_unknown, unknown
from pytest_assertiva.delivery.options import Options, read_options
from pytest_assertiva.delivery.python_traits import Traits
from pytest_assertiva.delivery.repository import Repository, glob_pattern, is_under, join
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.source.pytest_naming import SETTINGS_FILES, pytest_table

Choice = Callable[[Test], bool]
"""False only for a test that certainly does not run."""

_WITH_VALUES = """
-k -m -p -o -c -n -W -r --ignore --ignore-glob --deselect --override-ini --config-file --rootdir --confcutdir
--basetemp --maxfail --tb --durations --junitxml --junit-xml --cov-report --cov-config --cov-fail-under --numprocesses
--dist --timeout --reruns --color --capture --log-level --log-cli-level --html --ds --import-mode --splits --group
--doctest-glob"""
_OF_UNITTEST = (
    "-s -p -t -k --start-directory --pattern --top-level-directory --settings --tag --exclude-tag --testrunner"
)
_FLAGS = re.compile(
    r"-[vqxsl]+|--(verbose|quiet|exitfirst|doctest-modules|strict[\w-]*|pyargs|showlocals|no-[\w-]+|"
    r"cov-(branch|append)|disable-warnings|lf|ff)"
)


def _words(value: Any) -> list[str]:
    try:
        return list(map(str, value)) if isinstance(value, list) else shlex.split(str(value or ""))
    except ValueError:
        return [unknown("setting")]


def settings_for(repository: Repository, folder: str, named: str = "") -> tuple[str, dict[str, Any]]:
    """The folder of the nearest settings file, and its settings."""
    while True:
        for name in [named] if named else SETTINGS_FILES:
            if path := repository.first(folder, name):
                document = repository.toml(path) if path.endswith(".toml") else repository.ini(path)
                if (found := pytest_table(posixpath.basename(path), document)) is not None or named:
                    return posixpath.dirname(path), found or {}
        if not folder:
            return "", {}
        folder = posixpath.dirname(folder)


class PythonTests:
    def __init__(self, repository: Repository, tests: Iterable[Test]) -> None:
        self._repository = repository
        self._traits = Traits(repository, tests)

    def pytest(self, command: Command) -> Choice | None:
        """None if only a run can tell."""
        folder, repository = command.site.folder, self._repository
        given = read_options(command.arguments, _WITH_VALUES)
        if is_unknown(folder) or is_unknown(named := given.last("-c", "--config-file")):
            return None
        targets = [
            path for word in given.positional if (path := join(folder, word.partition("::")[0])) in self._everything
        ]
        common = posixpath.commonpath(targets) if targets and not named else folder
        home, settings = settings_for(
            repository, posixpath.dirname(common) if common in repository.files else common, named
        )
        settings = settings | dict(value.partition("=")[::2] for value in given.values("-o", "--override-ini"))
        words = [
            *_words(settings.get("addopts")),
            *_words(command.site.variables.get("PYTEST_ADDOPTS")),
            *command.arguments,
        ]
        options = read_options(words, _WITH_VALUES)
        defaults = [join(home, path) for path in _words(settings.get("testpaths"))] if folder == home else []
        starts = self._starts(words, options, folder, defaults or [folder])
        if starts is None:
            return None
        ignored = [join(folder, path) for path in options.values("--ignore")]
        globs = [join(folder, pattern) for pattern in options.values("--ignore-glob")]
        deselected = tuple(join(home, prefix) + "/" * prefix.endswith("/") for prefix in options.values("--deselect"))
        skipped = _words(settings.get("norecursedirs"))
        marks, keywords = options.last("-m"), options.last("-k")

        def is_reached(path: str, start: str) -> bool:
            """What is named on the command line is never ignored itself."""
            parts = path.split("/")
            below = ["/".join(parts[:end]) for end in range(start.count("/") + bool(start) + 1, len(parts) + 1)]
            is_skipped = any(
                fnmatchcase(posixpath.basename(step), pattern) for step in below[:-1] for pattern in skipped
            )
            return not is_skipped and not any(
                step in ignored or any(fnmatchcase(step, g) for g in globs) for step in below
            )

        prefixes = tuple(start for start, _ in starts)

        def chooses(test: Test) -> bool:
            # Many jobs that each name a few files make this the usual answer.
            if not test.id.startswith(prefixes):
                return False
            path, _, name = test.name.partition("::")
            inside = ((start, inner) for start, inner in starts if is_under(path, start) and is_reached(path, start))
            if not any(
                is_under(name.replace("::", "/"), inner.replace("::", "/")) for _, inner in inside
            ) or test.id.startswith(deselected):
                return False
            by_mark = not marks or _holds(marks, lambda word: self._traits.has_mark(test, word)) is not False
            return by_mark and (
                not keywords or _holds(keywords, lambda word: self._traits.has_keyword(test, word)) is not False
            )

        return chooses

    def _starts(
        self, words: list[str], options: Options, folder: str, defaults: list[str]
    ) -> list[tuple[str, str]] | None:
        """A path after an option that is not known here may be its value, so both readings count."""
        doubtful = {
            after
            for before, after in itertools.pairwise(words)
            if before[:1] == "-"
            and "=" not in before
            and before not in _WITH_VALUES.split()
            and not _FLAGS.fullmatch(before)
            and before[:2] != "-r"
        }
        starts, is_given = [], False
        for word in (*options.positional, *options.rest):
            path, _, inner = word.partition("::")
            forms = [join(folder, path)]
            if options.has("--pyargs"):
                forms += [
                    join(base, path.replace(".", "/") + end) for base in (folder, "", "src") for end in ("", ".py")
                ]
            found = [match for form in forms for match in self._matching(form)]
            if is_unknown(word) or (not found and word not in doubtful):
                return None
            starts += [(match, inner.partition("[")[0]) for match in found]
            is_given |= word not in doubtful
        usual = [] if is_given else [match for pattern in defaults for match in self._matching(pattern)] or [folder]
        return [*starts, *((path, "") for path in usual)]

    @cached_property
    def _everything(self) -> set[str]:
        return self._repository.files | self._repository.folders

    def _matching(self, pattern: str) -> list[str]:
        if re.search(r"[*?{]", pattern):
            return list(filter(glob_pattern(pattern).fullmatch, self._everything))
        return [pattern] if pattern in self._everything else []

    def unittest(self, command: Command) -> Choice | None:
        """Also Django's runner. Neither runs a plain function."""
        options = read_options(command.arguments, _OF_UNITTEST)
        folder, names = (
            command.site.folder,
            [word for word in options.positional if not word.isdecimal() and word != "auto"],
        )
        if is_unknown(folder) or any(map(is_unknown, names)):
            return None
        is_discovery = "discover" in names
        names = [name for name in names if name != "discover"]
        names = options.values("-s", "--start-directory") or (names[:1] if is_discovery else names)
        dotted = [name.removesuffix(".py").strip("./").replace(".", "/") for name in names]

        def chooses(test: Test) -> bool:
            whole = test.name.replace(".py::", "/").replace("::", "/")
            is_named = (
                any(not name or f"/{name}/" in f"/{whole}/" for name in dotted)
                if dotted
                else is_under(test.path, folder)
            )
            is_function = test.name.count("::") == 1 and command.tool == "unittest"
            return (is_named and not is_function) or self._traits.loads_others

        return chooses

    def is_test(self, test: Test) -> bool:
        """Whether a runner would take it for a test of its own, by the settings beside it."""
        if test.attempts:
            return True
        patterns = _words(settings_for(self._repository, posixpath.dirname(test.path))[1].get("python_files"))
        name = posixpath.basename(test.path)
        is_collected = any(fnmatchcase(name, pattern) for pattern in patterns or ("test_*.py", "*_test.py", "tests.py"))
        return is_collected and "::" in test.id and self._traits.stands_alone(test)


def _holds(expression: str, fits: Callable[[str], bool | None]) -> bool | None:
    """A `-k` or `-m` expression, in three-valued logic."""
    if is_unknown(expression) or "=" in expression:
        return None
    names: list[str] = []

    def numbered(found: re.Match[str]) -> str:
        names.append(found[0])
        return found[0] if found[0] in ("and", "or", "not") else f"n{len(names) - 1}"

    def value(node: ast.expr) -> bool | None:
        if isinstance(node, ast.BoolOp):
            values, settles = [value(part) for part in node.values], isinstance(node.op, ast.Or)
            return settles if settles in values else None if None in values else not settles
        if isinstance(node, ast.UnaryOp):
            return None if (inner := value(node.operand)) is None else not inner
        return fits(names[int(node.id[1:])]) if isinstance(node, ast.Name) else None

    try:
        return value(ast.parse(re.sub(r"[^\s()]+", numbered, expression).strip(), mode="eval").body)
    except SyntaxError, RecursionError, MemoryError:
        return None
