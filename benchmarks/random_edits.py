"""Seeded random edits to a project's source, for the benchmarks of selection and diagnosis."""

import ast
import contextlib
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from projects import Project

_OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.And: ast.Or, ast.Or: ast.And}
_COMPARISONS = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
}
_COMPARISONS |= {ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn, ast.NotIn: ast.In}


class Edit(NamedTuple):
    path: str
    line: int
    """Where its statement starts."""
    kind: str
    start: int
    end: int
    text: bytes


def _replacements(statement: ast.stmt, parent: ast.AST) -> Iterator[tuple[str, ast.AST, str]]:
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return
    if isinstance(statement, ast.Assign | ast.AugAssign | ast.Expr | ast.Raise | ast.Return):
        yield "statement removed", statement, "pass"
    if isinstance(statement, ast.FunctionDef) and isinstance(parent, ast.ClassDef) and not statement.decorator_list:
        yield "method removed", statement, "pass"
    if isinstance(statement, ast.If):
        yield "condition negated", statement.test, f"(not ({ast.unparse(statement.test)}))"
    parts = [part for part in ast.iter_child_nodes(statement) if isinstance(part, ast.expr | ast.arguments)]
    for node in parts:
        if not isinstance(node, ast.JoinedStr):
            parts += ast.iter_child_nodes(node)
        if isinstance(node, ast.Constant) and isinstance(node.value, bool | int | str):
            value = node.value
            other = not value if isinstance(value, bool) else value + 1 if isinstance(value, int) else f"{value}x"
            yield "constant changed", node, repr(other)
        elif isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            yield (
                "operator changed",
                node,
                f"({ast.unparse(ast.BinOp(node.left, _OPERATORS[type(node.op)](), node.right))})",
            )
        elif isinstance(node, ast.BoolOp):
            yield "operator changed", node, f"({ast.unparse(ast.BoolOp(_OPERATORS[type(node.op)](), node.values))})"
        elif isinstance(node, ast.Compare):
            swapped = ast.Compare(node.left, [_COMPARISONS[type(op)]() for op in node.ops], node.comparators)
            yield "comparison changed", node, f"({ast.unparse(swapped)})"


def _edits_of(root: Path, file: Path) -> Iterator[Edit]:
    source, starts = file.read_bytes(), [0, 0]
    for line in source.splitlines(keepends=True):
        starts.append(starts[-1] + len(line))
    for parent in ast.walk(ast.parse(source)):
        for statement in (child for child in ast.iter_child_nodes(parent) if isinstance(child, ast.stmt)):
            for kind, node, text in _replacements(statement, parent):
                span = starts[node.lineno] + node.col_offset, starts[node.end_lineno] + node.end_col_offset
                yield Edit(file.relative_to(root).as_posix(), statement.lineno, kind, *span, text.encode())


def random_edits(project: Project, seed: int) -> list[Edit]:
    """Every edit, at module and class level too, in a random order."""
    [package] = [folder for at in ("src", ".") if (folder := project.root / at / project.name).is_dir()]
    edits = [edit for file in sorted(package.rglob("*.py")) for edit in _edits_of(project.root, file)]
    random.Random(seed).shuffle(edits)
    return edits


@contextlib.contextmanager
def applied(project: Project, edit: Edit) -> Iterator[None]:
    file = project.root / edit.path
    original = file.read_bytes()

    def write(text: bytes) -> None:
        file.write_bytes(text)
        # Python trusts bytecode of the same size and second.
        for cached in file.parent.glob(f"__pycache__/{file.stem}.*"):
            cached.unlink()

    write(original[: edit.start] + edit.text + original[edit.end :])
    try:
        yield
    finally:
        write(original)


def commit(root: Path) -> None:
    """Makes the folder a repository, or puts it back to its commit if an earlier run was cut short."""
    is_new = not (root / ".git").exists()
    author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for command in (
        (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Release"]) if is_new else (["checkout", "-q", "."],)
    ):
        subprocess.run(["git", *author, *command], cwd=root, check=True)
        (root / ".git" / "info" / "exclude").write_text("__pycache__/\n.testmondata*\n.coverage*\n")
