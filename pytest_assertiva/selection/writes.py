"""What a statement writes to that can outlive the call it is in.

A write is one of these tokens:

    x    a name that is not local       .x   an attribute of such a name, or of the class
    ~x   an attribute of self           +x   the content of an attribute of self, which the class may own
    $x   the content of a parameter     #    the content of a default value
    ^x   a local name of a function around this one
    *process                            something of the whole process, such as its working folder
"""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

from pytest_assertiva.source.python_syntax import FunctionNode

_MUTATORS = frozenset({
    "add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "popitem", "popleft", "put",
    "register", "remove", "reverse", "set", "setdefault", "sort", "update", "__setitem__", "__setattr__",
})  # fmt: skip
_OF_THE_PROCESS = frozenset({
    "chdir", "putenv", "umask", "tzset", "setlocale", "setcontext", "getcontext", "simplefilter", "filterwarnings",
    "basicConfig", "dictConfig", "setrecursionlimit", "setdefaulttimeout", "set_event_loop",
    "set_event_loop_policy", "set_option", "seterr", "set_printoptions", "set_int_max_str_digits", "load_dotenv",
    "reload", "stopall",
})  # fmt: skip
_CLASS_NAME = re.compile(r"(?:^|\.)_?[A-Z]\w*[a-z]\w*$")
_FETCHES = re.compile(r"_?(?:get|current|instance|shared|default_|globals)")
_PROCESS_PATHS = ("os.environ", "sys.path", "sys.modules", "sys.meta_path", "sys.argv", "sys.stdout")
_PROCESS_CALLS = ("random.seed", "logging.disable", "signal.signal", "patch.start", "patcher.start", "patcher.stop")


@dataclass(slots=True)
class Scope:
    locals: set[str] = field(default_factory=set)
    outer: set[str] = field(default_factory=set)
    """The local names of the functions around it."""
    parameters: set[str] = field(default_factory=set)
    defaults: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)
    aliases: dict[str, ast.expr] = field(default_factory=dict)
    receiver: str | None = None
    is_making: bool = False
    """Its receiver is new."""

    @classmethod
    def of(cls, function: FunctionNode, around: Scope, is_method: bool) -> Self:
        arguments = function.args
        positional = [*arguments.posonlyargs, *arguments.args]
        every = [*positional, *arguments.kwonlyargs, *filter(None, (arguments.vararg, arguments.kwarg))]
        scope = cls(outer=around.locals | around.outer, parameters={argument.arg for argument in every})
        scope.is_making = function.name in ("__init__", "__init_subclass__")
        scope.receiver = positional[0].arg if is_method and positional else around.receiver
        pairs = [*zip(positional[::-1], arguments.defaults[::-1], strict=False)]
        pairs += [
            (name, value) for name, value in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if value
        ]
        scope.defaults = {name.arg for name, value in pairs if not isinstance(value, ast.Constant)}
        for node in own_nodes(function):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                scope.locals.add(node.id)
            elif isinstance(node, ast.Global | ast.Nonlocal):
                scope.declared.update(node.names)
            elif isinstance(node, FunctionNode | ast.ClassDef):
                scope.locals.add(node.name)
                scope.functions.add(node.name)
            elif isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
                is_alias = root_of(node.value) not in ("", target.id) and _is_part(node.value)
                scope.aliases |= {target.id: node.value} if is_alias else {}
        scope.locals = (scope.locals | scope.parameters) - scope.declared
        return scope


def own_nodes(function: FunctionNode) -> list[ast.AST]:
    """Everything in a function's body but the inside of other definitions. Comprehensions have names of their own."""
    nodes: list[ast.AST] = list(function.body)
    for node in nodes:
        if isinstance(node, ast.comprehension):
            nodes += [node.iter, *node.ifs]
        elif not isinstance(node, FunctionNode | ast.ClassDef | ast.Name | ast.Constant):
            nodes += ast.iter_child_nodes(node)
    return nodes


def _fetches(call: ast.Call) -> bool:
    name = dotted(call.func).rpartition(".")[2]
    return name in ("get", "setdefault", "getLogger", "type") or (not call.args and bool(_FETCHES.match(name)))


def _is_part(value: ast.expr) -> bool:
    """Whether an expression gives an existing object, not a new one."""
    while isinstance(value, ast.Call | ast.Attribute | ast.Subscript):
        if isinstance(value, ast.Call) and not _fetches(value):
            return False
        value = value.func if isinstance(value, ast.Call) else value.value
    return True


def dotted(node: ast.AST) -> str:
    """`a.b.c` for `a.b(1)[2].c`. Empty unless it starts with a name."""
    parts = []
    while not isinstance(node, ast.Name):
        if isinstance(node, ast.Attribute):
            parts.append(node.attr)
        elif not isinstance(node, ast.Call | ast.Subscript):
            return ""
        node = node.func if isinstance(node, ast.Call) else node.value
    return ".".join([node.id, *reversed(parts)])


def root_of(node: ast.AST) -> str:
    return dotted(node).partition(".")[0]


def writes_of(nodes: Iterable[ast.AST], scope: Scope) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name):
            if node.id in scope.declared and not isinstance(node.ctx, ast.Load):
                yield f"^{node.id}" if node.id in scope.outer else node.id
        elif isinstance(node, ast.Attribute | ast.Subscript):
            if not isinstance(node.ctx, ast.Load) and _is_part(node):
                yield from _written(dotted(node), scope, whole=isinstance(node, ast.Attribute))
        elif isinstance(node, ast.Call):
            name = dotted(node.func)
            receiver, _, method = name.rpartition(".")
            if method in _OF_THE_PROCESS or name.endswith(_PROCESS_CALLS):
                yield "*process"
            elif _CLASS_NAME.search(receiver) and node.args and dotted(node.args[0]) == scope.receiver:
                continue  # A method of a base class, as in `Base.add(self, item)`.
            elif receiver and method in _MUTATORS and isinstance(node.func, ast.Attribute) and _is_part(node.func):
                yield from _written(receiver, scope, whole=False)
            elif name in ("setattr", "delattr", "next") and node.args and not isinstance(node.args[0], ast.Call):
                attribute = getattr(node.args[1], "value", None) if name != "next" and node.args[1:] else None
                suffix = f".{attribute}" if isinstance(attribute, str) else ""
                yield from _written(dotted(node.args[0]) + suffix, scope, whole=bool(suffix))


def _written(target: str, scope: Scope, whole: bool) -> Iterator[str]:
    root, *attributes = target.split(".")
    if root in scope.aliases and root not in scope.parameters:
        root, *attributes = [*dotted(scope.aliases[root]).split("."), *attributes]
    attributes = [name for name in attributes if name not in ("get", "setdefault")]
    if root == "environ" or ".".join([root, *attributes[:1]]) in _PROCESS_PATHS:
        yield "*process"
    elif root == scope.receiver or root == "type":
        of_the_class = root == "type" or "__class__" in attributes
        of_the_class |= root in ("cls", "mcs") and not (whole and scope.is_making)
        if names := [name for name in attributes if name not in ("__class__", "__dict__")]:
            yield ("." if of_the_class else "~" if whole and len(names) == 1 else "+") + names[0]
    elif root in scope.defaults:
        yield "#"
    elif root in scope.parameters:
        yield f"${root}"
    elif root in scope.outer and root not in scope.locals:
        yield f"^{root}"
    elif root and root not in scope.locals and not hasattr(builtins, root):
        yield f".{attributes[-1]}" if attributes else root
