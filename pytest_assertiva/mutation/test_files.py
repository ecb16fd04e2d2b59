"""What in a test file one of its tests depends on."""

import ast

from pytest_assertiva.home import digest
from pytest_assertiva.source.python_syntax import first_line, parse_if_valid


class TestFile:
    """A test depends on its own code and on the rest of its file, but not on the other tests in it."""

    def __init__(self, data: bytes) -> None:
        self._tests: dict[str, list[bytes]] = {}
        self._imports: list[tuple[str, str]] = []
        self._rest: list[bytes] = []
        self._digests: dict[str, str] = {}
        self._lines = data.splitlines()
        if tree := parse_if_valid(data):
            self._take(tree.body)
        else:
            self._rest = [data]
        self._shared_text = b"\n".join(self._rest)

    def _take(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            first = first_line(node)
            text = b"\n".join(self._lines[first - 1 : node.end_lineno])
            is_fixture = b"fixture" in text.partition(b"def ")[0]
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name[:4] == "test" and not is_fixture:
                self._tests.setdefault(node.name, []).append(text)
            elif isinstance(node, ast.ClassDef):
                self._rest.append(b"\n".join(self._lines[first - 1 : node.lineno]))
                self._take(node.body)
            elif isinstance(node, ast.ImportFrom | ast.Import) and node.names[0].name != "*":
                origin = (getattr(node, "module", ""), node.is_lazy)
                self._imports += [((a.asname or a.name).partition(".")[0], f"{origin} {a.name}") for a in node.names]
            else:
                self._rest.append(text)

    def digest_for(self, function: str) -> str:
        if function not in self._digests:
            text = b"\n".join([self._shared_text, *self._tests.get(function, ())])
            # A test can call another.
            text += b"".join(b"".join(code) for name, code in self._tests.items() if name.encode() in text)
            imports = (f"{name} {origin}" for name, origin in self._imports if name.encode() in text)
            self._digests[function] = digest(text, *imports)
        return self._digests[function]
