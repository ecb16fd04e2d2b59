"""The parts of a file that are left alone: they have no behaviour to test, or the user said so."""

import ast
import re
from fnmatch import fnmatchcase

from pytest_assertiva.errors import Refusal
from pytest_assertiva.mutation.operators import is_docstring
from pytest_assertiva.mutation.text import SourceText
from pytest_assertiva.settings import Settings
from pytest_assertiva.source.python_syntax import FunctionNode

_PRAGMA = re.compile(r"\bpragma\s*+:?\s*no[ _-]?mutate\b:?\s*(block|start|end)?", re.IGNORECASE)
_COMMENT = re.compile(r"#|//|/\*")
_LOG_METHODS = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical", "fatal", "log"})
_LOGGER = re.compile(r"(?:^|[._])(?:log|logger|logging|getlogger)(?:\(\))?$", re.IGNORECASE)
_TYPE_MAKERS = frozenset({"TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "TypeAliasType"})
_GENERICS = frozenset(
    {"Union", "Optional", "Callable", "Iterable", "Iterator", "Sequence", "Collection", "Mapping", "MutableMapping"}
    | {form for name in ("Dict", "List", "Set", "FrozenSet", "Tuple", "Type") for form in (name, name.lower())}
)
_TYPING_DECORATORS = frozenset({"final", "override", "no_type_check", "dataclass_transform", "type_check_only"})
_METADATA = frozenset({"__all__", "__author__", "__copyright__", "__doc__", "__email__", "__license__"})
_ANNOTATION_FIELDS = frozenset({"annotation", "returns", "type_params"})


def dotted_name(node: ast.expr) -> str:
    match node:
        case ast.Name():
            return node.id
        case ast.Attribute():
            return f"{dotted_name(node.value)}.{node.attr}"
        case ast.Call():
            return f"{dotted_name(node.func)}()"
    return ""


def last_name(node: ast.expr) -> str:
    return dotted_name(node).removesuffix("()").rpartition(".")[2]


def _start_of_comment(line: str) -> int:
    return found.end() if (found := _COMMENT.search(line)) else len(line)


def _is_type_alias(name: str, value: ast.expr) -> bool:
    return name.lstrip("_")[:1].isupper() and _is_type(value)


def _is_type(node: ast.expr) -> bool:
    """Programs read the values in `Literal` and `Annotated`, so a type with one of those is still mutated."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return _is_type(node.left) or _is_type(node.right)
    generics = {last_name(part.value) for part in ast.walk(node) if isinstance(part, ast.Subscript)}
    is_generic = isinstance(node, ast.Subscript) and last_name(node.value) in _GENERICS
    return is_generic and generics.isdisjoint({"Literal", "Annotated"})


class Exemptions:
    def __init__(self, source: SourceText, settings: Settings) -> None:
        self._settings = settings
        self._lines: set[int] = set()
        self._block_heads: set[int] = set()
        try:
            patterns = [re.compile(pattern) for pattern in settings.ignore_lines]
        except re.error as error:
            raise Refusal(f"ignore-lines: {error.pattern!r} is not a regular expression: {error.msg}.") from None
        in_range = False
        for number in range(1, source.position(len(source.text))[0] + 1):
            line = source.line(number)
            if pragma := _PRAGMA.search(line, _start_of_comment(line)):
                self._block_heads.add(number)
                in_range = {"start": True, "end": False}.get((pragma[1] or "").lower(), in_range)
            if pragma or in_range or any(pattern.search(line) for pattern in patterns):
                self._lines.add(number)

    def covers_line(self, line: int) -> bool:
        return line in self._lines

    def covers_field(self, node: ast.AST, field: str) -> bool:
        return field in _ANNOTATION_FIELDS or (isinstance(node, ast.ClassDef) and field == "bases")

    def covers_decorator(self, decorator: ast.expr) -> bool:
        return last_name(decorator) in _TYPING_DECORATORS

    def covers(self, node: ast.AST) -> bool:
        """Whether a node is left alone, with everything in it."""
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return self._has_pragma_in_heading(node) or "overload" in map(last_name, node.decorator_list)
            case ast.Expr(value=ast.Call() as call) | ast.Expr(value=ast.Await(value=ast.Call() as call)):
                return self._covers_call(call) or self._has_pragma(node)
            case ast.Call():
                return self._covers_call(node)
            case ast.If(test=test) if last_name(test) == "TYPE_CHECKING":
                return True
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AugAssign(target=ast.Name(id=name)) if name in _METADATA:
                return True
            case ast.AnnAssign(annotation=annotation) if last_name(annotation) == "TypeAlias":
                return True
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if _is_type_alias(name, value):
                return True
            case ast.Assign(value=ast.Call() as call) if self._covers_call(call):
                return last_name(call) in _TYPE_MAKERS or last_name(call) == "getLogger"
            case ast.stmt():
                return is_docstring(node) or type(node).__name__ == "TypeAlias" or self._has_pragma(node)
        return False

    def is_type_argument(self, node: ast.AST, parent: ast.AST) -> bool:
        is_cast = isinstance(parent, ast.Call) and last_name(parent.func) == "cast" and len(parent.args) == 2
        return is_cast and isinstance(parent, ast.Call) and node is parent.args[0]

    def _has_pragma(self, statement: ast.stmt) -> bool:
        """On a statement of several lines, the comment can stand on the first or the last."""
        if hasattr(statement, "body") or isinstance(statement, ast.Match):
            return False
        return statement.lineno in self._block_heads or statement.end_lineno in self._block_heads

    def _has_pragma_in_heading(self, definition: FunctionNode | ast.ClassDef) -> bool:
        return not self._block_heads.isdisjoint(range(definition.lineno, definition.body[0].lineno))

    def _covers_call(self, call: ast.Call) -> bool:
        name = dotted_name(call.func)
        owner, _, method = name.rpartition(".")
        is_logging = method == "getLogger" or (method in _LOG_METHODS and _LOGGER.search(owner) is not None)
        return (
            method in _TYPE_MAKERS
            or (is_logging and not self._settings.mutate_logging)
            or any(
                fnmatchcase(name, pattern) or fnmatchcase(method, pattern) for pattern in self._settings.ignore_calls
            )
        )
