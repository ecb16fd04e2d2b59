"""Reads Python files for the index."""

import ast
from collections.abc import Iterator

from pytest_assertiva.context.index.outline import Call, Definition, Details, Outline
from pytest_assertiva.source.python_syntax import FunctionNode, dotted, first_line, parse

_ITEM_METHODS: dict[type, str] = {ast.Load: "__getitem__", ast.Store: "__setitem__", ast.Del: "__delitem__"}
_BUILT_INS = ("len", "str", "repr", "iter", "next", "hash", "bool")


def _type_named(annotation: ast.expr | None) -> str:
    match annotation:
        case ast.Constant(value=str(name)) if name.replace(".", "").isidentifier():
            return name
        case ast.BinOp(left=inner, right=ast.Constant(value=None)):
            return _type_named(inner)
        case ast.Subscript(value=outer, slice=inner):
            return _type_named(inner if dotted(outer).endswith("Optional") else outer)
    return dotted(annotation)


def _scopes(node: ast.AST, prefix: str = "", owner: str = "") -> Iterator[tuple[FunctionNode | ast.ClassDef, str, str]]:
    """Each function and class, with its full name and the class around it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, FunctionNode | ast.ClassDef):
            name = prefix + child.name
            yield child, name, owner
            yield from _scopes(child, f"{name}.", name if isinstance(child, ast.ClassDef) else owner)
        elif not isinstance(child, ast.expr):
            yield from _scopes(child, prefix, owner)


def _own_nodes(scope: FunctionNode | ast.Module) -> list[ast.AST]:
    nodes: list[ast.AST] = list(scope.body)
    for node in nodes:
        if not isinstance(node, FunctionNode | ast.ClassDef | ast.Name | ast.Constant):
            nodes += ast.iter_child_nodes(node)
    return nodes


def _functions(tree: ast.Module) -> Iterator[tuple[FunctionNode, str, str]]:
    for node, name, owner in _scopes(tree):
        if isinstance(node, FunctionNode) and not any(dotted(d).endswith("overload") for d in node.decorator_list):
            yield node, name, owner


def outline(text: str) -> Outline:
    tree = parse(text)
    found = Outline([], [], {}, {})
    _note_imports(_own_nodes(tree), found)
    for scope, name, _ in _scopes(tree):
        if isinstance(scope, ast.ClassDef):
            found.bases[name] = [base for written in scope.bases if (base := _type_named(written))]
    fields: dict[str, dict[str, str]] = {}
    for number, (function, name, owner) in enumerate(_functions(tree)):
        is_property = any(dotted(decorator).endswith("property") for decorator in function.decorator_list)
        found.definitions.append(Definition(name, owner, first_line(function), function.end_lineno or 0, is_property))
        nodes = _own_nodes(function)
        _note_imports(nodes, found)
        types = fields.setdefault(owner, {}) | _types_in(function, nodes)
        fields[owner] |= {variable: kind for variable, kind in types.items() if variable.startswith("self.")}
        given = {argument.arg for argument in (*function.args.args, *function.args.kwonlyargs)} - {"cls"}
        found.calls.extend(
            dict.fromkeys(call for call in _calls(number, nodes, types) if call.receiver or call.name not in given)
        )
    return found


def _note_imports(nodes: list[ast.AST], found: Outline) -> None:
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                found.imports[alias.asname or top] = (alias.name if alias.asname else top, "")
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            for alias in node.names:
                found.imports[f"*{module}" if alias.name == "*" else alias.asname or alias.name] = (module, alias.name)


def _types_in(function: FunctionNode, nodes: list[ast.AST]) -> dict[str, str]:
    """The class of each variable, where an annotation or a constructor names it."""
    arguments = (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)
    types = {argument.arg: _type_named(argument.annotation) for argument in arguments}
    for node in nodes:
        match node:
            case ast.AnnAssign(target=target, annotation=annotation):
                types[dotted(target)] = _type_named(annotation)
            case (
                ast.Assign(targets=[target], value=value)
                | ast.withitem(context_expr=value, optional_vars=ast.expr() as target)
            ):
                types[dotted(target)] = _made_by(value) or types.get(dotted(value), "")
    return {variable: kind for variable, kind in types.items() if variable and kind and not kind.endswith("Any")}


def _made_by(value: ast.expr) -> str:
    if isinstance(value, ast.List | ast.Dict | ast.Set | ast.JoinedStr | ast.ListComp | ast.DictComp):
        return "object"
    if isinstance(value, ast.Constant) and value.value is not None:
        return "object"
    called = dotted(value.func) if isinstance(value, ast.Call) else ""
    return called if called.rpartition(".")[2].lstrip("_")[:1].isupper() else ""


def _calls(caller: int, nodes: list[ast.AST], types: dict[str, str]) -> Iterator[Call]:
    def on(value: ast.expr, name: str, is_read: bool = False) -> Call:
        written = dotted(value)
        is_super = isinstance(value, ast.Call) and dotted(value.func) == "super"
        receiver = "super" if is_super else types.get(written) or written or _made_by(value) or "?"
        return Call(caller, receiver, name, is_read, is_on_instance=written in types)

    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        if isinstance(node, ast.Name) and node in called:
            yield Call(caller, "", node.id)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            yield on(node.value, node.attr, is_read=node not in called)
        elif isinstance(node, ast.Subscript):
            yield on(node.value, _ITEM_METHODS[type(node.ctx)])
        elif isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn):
            yield on(node.comparators[0], "__contains__")
        elif isinstance(node, ast.For | ast.comprehension):
            yield on(node.iter, "__iter__")
        elif isinstance(node, ast.withitem):
            yield from (on(node.context_expr, name) for name in ("__enter__", "__exit__"))
        if isinstance(node, ast.Call) and node.args and dotted(node.func) in _BUILT_INS:
            yield on(node.args[0], f"__{dotted(node.func)}__")


def details(text: str) -> list[Details]:
    lines = text.split("\n")
    return [_details(function, name, lines) for function, name, _ in _functions(parse(text))]


def _details(function: FunctionNode, name: str, lines: list[str]) -> Details:
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults, *arguments.kw_defaults]
    parameters = [
        (argument.arg, _hint(argument.annotation, default))
        for argument, default in zip([*positional, *arguments.kwonlyargs], defaults, strict=True)
        if argument.arg not in ("self", "cls")
    ]
    keyword = "async def" if isinstance(function, ast.AsyncFunctionDef) else "def"
    returns = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    decorators = [f"@{ast.unparse(decorator)}" for decorator in function.decorator_list]
    signature = "\n".join([*decorators, f"{keyword} {function.name}({ast.unparse(arguments)}){returns}"])
    numbers = [
        (node.lineno, lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset].decode())
        for node in _own_nodes(function)
        if isinstance(node, ast.Constant) and type(node.value) in (int, float)
    ]
    guards = [*decorators, *filter(None, map(_guard, function.body))]
    documentation = ast.get_docstring(function) or ""
    return Details(name, first_line(function), signature, documentation, parameters, guards, sorted(numbers))


def _hint(annotation: ast.expr | None, default: ast.expr | None) -> str:
    if annotation:
        return ast.unparse(annotation).strip("'\"")
    return ast.unparse(default) if default else ""


def _guard(statement: ast.stmt) -> str:
    match statement:
        case ast.If(test=test, body=[*_, ast.Raise()], orelse=[]):
            return f"if {ast.unparse(test)}"
        # Any other early return is more likely a rule of its own function than a guard.
        case ast.If(test=ast.UnaryOp() | ast.Compare(ops=[ast.Is()]) as test, body=[*_, ast.Return()], orelse=[]):
            return f"if {ast.unparse(test)}"
        case ast.Assert(test=test):
            return f"assert {ast.unparse(test)}"
        case ast.Expr(value=ast.Call() as call) | ast.Expr(value=ast.Await(value=ast.Call() as call)):
            return ast.unparse(call)
    return ""
