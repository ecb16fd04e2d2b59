"""Gives functions that are already defined the code of a mutant."""

import ast
import gc
import os
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FrameType, FunctionType
from typing import Any

_KINDS_OF_FUNCTION = 0x20 | 0x80 | 0x200  # Generator, coroutine and asynchronous generator.


class LoadedFunctions:
    def __init__(self, paths: Mapping[str, str]) -> None:
        """`paths` has the project path of each mutated file, by its real name."""
        self._functions: dict[tuple[str, str, int], list[FunctionType]] = {}
        names: dict[str, str | None] = {}
        for function in gc.get_objects():
            if type(function) is FunctionType:
                code = function.__code__
                if code.co_filename not in names:
                    names[code.co_filename] = paths.get(os.path.realpath(code.co_filename))
                if path := names[code.co_filename]:
                    self._functions.setdefault((path, code.co_name, code.co_firstlineno), []).append(function)

    def swap(self, path: str, excerpt: str, flags: int, chain: list[list[Any]]) -> bool:
        """`chain` has the name and first line of each function around the edits. False if one cannot be swapped."""
        new = _codes(excerpt, path, flags)
        for name, line in chain:
            for function in self._functions.get((path, name, line), ()):
                old, code = function.__code__, new.get((name, line))
                if code and code.co_freevars != old.co_freevars:
                    code = _codes(_keeping(old, excerpt), path, flags).get((name, line))
                if (
                    not code
                    or code.co_freevars != old.co_freevars
                    or (code.co_flags ^ old.co_flags) & _KINDS_OF_FUNCTION
                ):
                    return False
                function.__code__ = _filed_under(old.co_filename, code)
        return True


class CalledFunctions:
    """Notes which functions of the mutated files run. Their mutants cannot be swapped in afterwards."""

    def __init__(self, paths: Mapping[str, str]) -> None:
        self._paths = paths
        self._codes: set[tuple[str, str, int]] = set()
        sys.settrace(self._note)

    def _note(self, frame: FrameType, event: str, value: object) -> None:
        code = frame.f_code
        self._codes.add((code.co_filename, code.co_name, code.co_firstlineno))

    def note_file(self, filename: str) -> None:
        """What has been read counts as run."""
        self._codes.add((filename, "<module>", 1))

    def stop(self) -> list[tuple[str, str, int]] | None:
        """None if something else has taken over the tracing."""
        is_whole = sys.gettrace() == self._note
        sys.settrace(None)
        paths = {file: self._paths.get(os.path.realpath(file)) for file in {file for file, _, _ in self._codes}}
        return [(path, name, line) for file, name, line in self._codes if (path := paths[file])] if is_whole else None


def _codes(excerpt: str | ast.Module, path: str, flags: int) -> dict[tuple[str, int], CodeType]:
    def within(code: CodeType) -> Iterator[CodeType]:
        yield code
        for constant in code.co_consts:
            if type(constant) is CodeType:
                yield from within(constant)

    module = compile(excerpt, path, "exec", flags, dont_inherit=True)
    return {(code.co_name, code.co_firstlineno): code for code in within(module)}


def _keeping(old: CodeType, excerpt: str) -> ast.Module:
    """A function object's closure is fixed, so its new code must name the same outer variables."""
    tree = ast.parse(excerpt)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == old.co_name:
            names: list[ast.stmt] = [ast.Expr(ast.Name(name, ast.Load())) for name in old.co_freevars]
            node.body.append(ast.If(ast.Constant(False), names or [ast.Pass()], []))
    return ast.fix_missing_locations(tree)


def _filed_under(filename: str, code: CodeType) -> CodeType:
    constants = (_filed_under(filename, value) if type(value) is CodeType else value for value in code.co_consts)
    return code.replace(co_filename=filename, co_consts=tuple(constants))
