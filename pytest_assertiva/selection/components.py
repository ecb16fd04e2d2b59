"""Which components of a project a change can affect, for runners that record nothing of what a test uses."""

import posixpath
import re
from collections.abc import Sequence

from pytest_assertiva.errors import Refusal
from pytest_assertiva.selection import kinds
from pytest_assertiva.selection.changes import Changes
from pytest_assertiva.source import parsers
from pytest_assertiva.source.texts import decoded
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.components import ECOSYSTEMS, Component, owners_of

# These are comments to the parser, but a tool obeys them or runs them.
_DIRECTIVE = re.compile(rb"@|^//[/!]|^/\*!|go:|\+build|#(?:cgo|include)|[Oo]utput:|webpack|vite")
_OWN_NAME = re.compile(
    r"""(?:"name"\s*:\s*"|^module\s+|^name\s*=\s*["']|^ {0,4}\t?<artifactId>)([\w@./-]+)""", re.MULTILINE
)
_PREPARES_TESTS = re.compile(r"config|setup|preset|__mocks__|(?:^|/)\.[^/]*$|package\.json$", re.IGNORECASE)


class Reach:
    def __init__(self, changes: Changes, components: Sequence[Component], by_text: bool = False) -> None:
        self._changes = changes
        self._components = list(components)
        self.paths = [path for path in changes.paths if not kinds.is_prose(path) and (by_text or self._differs(path))]

    def _differs(self, path: str) -> bool:
        language = parsers.language_of(path)
        if language is None or self._changes.came_or_went(path):
            return True
        try:
            return _shape(path, self._changes.before(path), language) != _shape(path, self._text(path), language)
        except Refusal, ValueError:
            return True

    def _text(self, path: str) -> bytes:
        file = self._changes.root / path
        return file.read_bytes() if file.is_file() else b""

    def own(self, component: Component) -> list[str]:
        """The changed files that belong to a component."""
        return [path for path in self.paths if path.startswith(component.prefix) and self._belongs(path, component)]

    def _belongs(self, path: str, component: Component) -> bool:
        owners = owners_of(path, self._components)
        return not path.startswith("../") and (component in owners or not owners)

    def reason(self, component: Component) -> str | None:
        own = self.own(component)
        return self.from_outside(component) or (say("`{path}` changed.", path=own[0]) if own else None)

    def from_outside(self, component: Component) -> str | None:
        needed = self._needs(component)
        for path in self.paths:
            if path.startswith(component.prefix) and self._belongs(path, component):
                continue
            owners = [] if path.startswith("../") else owners_of(path, self._components)
            if any(owner in needed for owner in owners):
                return say("It depends on `{path}`, which changed.", path=path)
            language = ECOSYSTEMS.get(posixpath.splitext(path)[1], component.runner.ecosystem)
            # A file of no component, or of one around this one, may be shared.
            if (
                all(component.path.startswith(owner.prefix) for owner in owners)
                and language == component.runner.ecosystem
            ):
                return say("`{path}` changed, and may be shared.", path=path)
        return None

    def _needs(self, component: Component) -> list[Component]:
        """The components that its manifest names, and those that theirs do."""
        needed = [component]
        for one in needed:
            text = self._manifests(one)
            for other in self._components:
                names = {posixpath.basename(other.path), *_OWN_NAME.findall(self._manifests(other))[:2]} - {""}
                is_named = any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text) for name in names)
                if other not in needed and other.path != one.path and (is_named or self._reaches_into(one, other)):
                    needed.append(other)
        return needed[1:]

    def _reaches_into(self, one: Component, other: Component) -> bool:
        """By a relative path, as in `import "../../core/index.js"`."""
        if not other.path:
            return False
        name = re.escape(posixpath.basename(other.path))
        written = re.compile(rf"\./(?:[\w.-]+/)*{name}[/\"']".encode())
        code = (
            path for path in self._changes.files if path.startswith(one.prefix) and not path.startswith(other.prefix)
        )
        return any(written.search(self._text(path)) for path in code if posixpath.splitext(path)[1] in ECOSYSTEMS)

    def _manifests(self, component: Component) -> str:
        names = (*component.runner.manifests, "tsconfig.json")
        return "\n".join(self._text(component.prefix + name).decode(errors="replace") for name in names)

    def beyond_imports(self, component: Component) -> str | None:
        """A changed file of its own whose use a search of imports would not find."""
        own = self.own(component)
        files = (path for path in self._changes.files if path.startswith(component.prefix))
        preparing = [path for path in files if _PREPARES_TESTS.search(path.removeprefix(component.prefix))]
        imported = b"\n".join(self._text(path) for path in preparing if not path.endswith("package.json"))
        for path in own:
            stem, suffix = posixpath.splitext(posixpath.basename(path))
            is_module = ECOSYSTEMS.get(suffix) == component.runner.ecosystem and (self._changes.root / path).exists()
            if not is_module or path in preparing or f"/{stem}".encode() in imported:
                return say("`{path}` changed, and imports do not show what uses it.", path=path)
        return None


def _shape(path: str, data: bytes, language: str) -> list[object]:
    """The syntax tree, without layout and comments."""
    shape: list[object] = []
    pending = [parsers.parse(decoded(path, data), language).root_node]
    if pending[0].has_error:
        raise ValueError("not valid code")
    while pending:
        node = pending.pop()
        if "comment" in node.type:
            shape += [node.text] if _DIRECTIVE.search(node.text or b"") else []
        elif node.child_count and "string" not in node.type:
            shape.append(node.type)
            pending += node.children
            shape.append(sum("comment" not in child.type for child in node.children))
        else:
            shape.append(node.text)
    return shape
