"""What can be said of a change without a recording: from settings, components and the graph of imports."""

import posixpath
from collections.abc import Callable, Collection, Mapping
from functools import cache, cached_property

from pytest_assertiva.probe.project import Project
from pytest_assertiva.selection import kinds
from pytest_assertiva.selection.callers import is_lasting
from pytest_assertiva.selection.changes import Changes
from pytest_assertiva.selection.codebase import Library
from pytest_assertiva.selection.edits import compare, same_code
from pytest_assertiva.selection.graph import Graph, conftests_of
from pytest_assertiva.wording import say

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "package.json", "go.mod", "pom.xml", "Cargo.toml", "Gemfile")
ReasonFor = Callable[[str], str | None]
"""Why a test file is affected, if it is."""


class Static:
    def __init__(
        self, changes: Changes, library: Library, project: Project, forced: Collection[str], declared: Collection[str]
    ) -> None:
        self.changed = set(changes.paths)
        self.declared = declared
        self.settings_files: set[str] = set()
        self._changes = changes
        self._library = library
        self._project = project
        self._forced = forced

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self._library)

    @cached_property
    def edited(self) -> dict[str, None]:
        """The Python files in which more than comments and layout changed."""
        changes = self._changes
        return dict.fromkeys(
            path
            for path in changes.paths
            if path.endswith(".py")
            and (
                path in self._forced
                or changes.came_or_went(path)
                or not same_code(path, changes.before(path), self._library.today(path)[1])
            )
        )

    @cached_property
    def _settings(self) -> dict[str, str]:
        """Each changed file of settings, dependencies or compiled code, with what changed in it."""
        found = {}
        for path in self._changes.paths:
            if path.endswith(".py") and path not in self.edited:
                continue
            if kinds.is_settings(path) or path in self.settings_files:
                what = kinds.differences(path, self._changes.before(path), self._library.today(path)[1])
                if what := what or (
                    "the file came or went" if "pytest." in path and self._changes.came_or_went(path) else ""
                ):
                    found[path] = say("`{path}` changed: {what}.", path=path, what=what)
            elif path in self.declared or kinds.is_prose(path):
                continue
            elif kinds.is_compiled(path) or (self._changes.root / path).is_dir():
                found[path] = say("`{path}` changed, and its use cannot be followed.", path=path)
        return found

    @cached_property
    def everything(self) -> str | None:
        return next((reason for path, reason in self._settings.items() if self._component_of(path) is None), None)

    def _component_of(self, path: str) -> str | None:
        """The folder of the package that a file belongs to, unless that is this project or one around it."""
        folder = posixpath.dirname(path)
        while folder.strip("./"):
            if any((self._changes.root / folder / name).exists() for name in _MANIFESTS):
                return folder
            if kinds.is_settings(path) and self._project.role_of(path) == "test" and not path.startswith("../"):
                return folder
            folder = posixpath.dirname(folder)
        return None

    def _modules_in(self, component: str) -> list[str]:
        return [path for path in self._library.paths if path.startswith(f"{component}/") and path.endswith(".py")]

    @cached_property
    def for_everyone(self) -> ReasonFor:
        """What no recording shows: the settings of another component, and code outside the project."""
        causes = {path: path for path in self.edited if path.startswith("../")}
        for path in self._changes.paths:
            is_foreign_data = path.startswith("../") and not (
                path.endswith(".py") or kinds.is_prose(path) or kinds.is_settings(path)
            )
            if (path in self._settings or is_foreign_data) and (component := self._component_of(path)):
                causes |= dict.fromkeys(self._modules_in(component), path)
        return self.importers(causes)

    def importers(self, causes: Mapping[str, str], loadable: Collection[str] = ()) -> ReasonFor:
        reached = self._graph.dependents(causes, loadable) if causes else {}
        # A plugin is imported by pytest, for every test.
        plugin = next((reached[path] for path in reached if self._is_plugin(path)), None)

        @cache
        def reason(file: str) -> str | None:
            if not reached:
                return None
            files = [file, *conftests_of(file), *(() if file.endswith(".py") else sorted(self._graph.imports(file)))]
            if (cause := next((reached[path] for path in files if path in reached), plugin)) is None:
                return None
            if cause == file:
                return say("Its file changed.")
            return self._settings.get(cause) or say(
                "Its imports or fixtures lead to `{path}`, which changed.", path=cause
            )

        return reason

    def _is_plugin(self, path: str) -> bool:
        if path.endswith(("conftest.py", "_test.py")) or posixpath.basename(path).startswith("test_"):
            return False
        text = self._library.today(path)[1]
        return b"def pytest_" in text or (
            b"pytest" in text and b"fixture" in text and not self._graph.is_imported(path)
        )

    def reason(self, file: str) -> str | None:
        """For a test that has no recording."""
        if file in self.changed and not file.endswith(".py"):
            return say("Its file changed.")
        return self._by_imports(file) or self._unplaced_data

    @cached_property
    def _by_imports(self) -> ReasonFor:
        causes = {path: path for path in self.edited}
        for path in self._changes.paths:
            if kinds.is_prose(path) or path.endswith(".py"):
                causes = dict.fromkeys(self._graph.quoting(path), path) | causes
            if kinds.is_prose(path) and self._changes.came_or_went(path):
                causes = dict.fromkeys(self._graph.listing_folders(), path) | causes
            elif path in self.edited and self._may_pollute(path):
                causes = dict.fromkeys(self._graph.imports(path), path) | causes
        return self.importers(causes, [path for path in self.edited if self._is_loadable(path)])

    @cached_property
    def _other_files(self) -> list[str]:
        paths = (path for path in self._changes.paths if not path.endswith(".py") and not kinds.is_settings(path))
        return [path for path in paths if path not in self.declared and path not in self.settings_files]

    @cached_property
    def _unplaced_data(self) -> str | None:
        for path in self._other_files:
            component = self._component_of(path)
            is_anothers = component and (path.startswith("../") or not self._modules_in(component))
            if not kinds.is_prose(path) and not is_anothers:
                return say("`{path}` changed, and only a recording can tell which tests read it.", path=path)
        return None

    def _may_pollute(self, path: str) -> bool:
        """Whether edited test code writes to something that the modules it imports may hold."""
        edit = compare(path, self._changes.before(path), self._library.today(path)[1], ())
        if not edit or self._project.role_of(path) != "test":
            return False
        edited = [*(edit.old.statements[n] for n in edit.removed), *(edit.new.statements[n] for n in edit.added)]
        return any(is_lasting(token) for statement in edited for token in statement.writes)

    def _is_loadable(self, path: str) -> bool:
        name = posixpath.basename(path)
        return not (name.startswith("test_") or name.endswith("_test.py")) or self._project.role_of(path) != "test"

    def cause_for_children(self) -> str | None:
        """A changed file that a child process may use."""
        code = (path for path in self.edited if self._is_loadable(path))
        data = (
            path
            for path in self._other_files
            if not kinds.is_prose(path) or (not path.startswith((".", "docs/")) and "/" in path)
        )
        return next(code, None) or next(data, None)
