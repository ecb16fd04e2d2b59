"""Reads the facts about a Python file."""

import ast
import io
import tokenize
import warnings

from pytest_assertiva.home import digest
from pytest_assertiva.probe.tap_shapes import FUNCTIONS, last_name
from pytest_assertiva.source.facts import FileFacts, Function, Group, Shadow, WaiverComment
from pytest_assertiva.source.python_body import Body
from pytest_assertiva.source.python_catchers import is_remark
from pytest_assertiva.source.python_names import BUILTINS, Names, dotted, end_of, mentions_in
from pytest_assertiva.source.waiver_comments import WAIVER, read_waiver

_Definition = ast.FunctionDef | ast.AsyncFunctionDef
_READS_OUTCOME = frozenset({"result", "exception", "add_done_callback", "wrap_future"})


def read_facts(text: str, path: str = "") -> FileFacts:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    reader = _Reader()
    facts = reader.facts
    reader.read_scope(tree.body, "")
    facts.functions.sort(key=lambda function: function.line)
    facts.mentions = frozenset(reader.mentions.union(*(function.mentions for function in facts.functions)))
    facts.opted_out = _opts_out(tree.body)
    facts.waivers = _waivers(text) if WAIVER.search(text) else []
    return facts


class _Reader:
    def __init__(self) -> None:
        self.facts = FileFacts()
        self.mentions: set[str] = set()

    def read_scope(self, block: list[ast.stmt], owner: str, conditional: bool = False) -> None:
        unused: dict[str, int] = {}
        for statement in block:
            if isinstance(statement, FUNCTIONS):
                self.facts.functions.append(_function(statement, owner, conditional))
                at_once: list[ast.AST] = [*statement.decorator_list, statement.args]
            elif isinstance(statement, ast.ClassDef):
                self._read_class(statement, owner, conditional)
                at_once = [*statement.decorator_list, *statement.bases]
            else:
                at_once = [statement]
                for part in (statement, *getattr(statement, "handlers", ())):
                    for field in ("body", "orelse", "finalbody"):
                        self.read_scope(getattr(part, field, []), owner, conditional=True)
            used = mentions_in(part for node in at_once for part in ast.walk(node))
            self.mentions |= used
            for name in used & unused.keys():
                del unused[name]
            if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
                if statement.name in unused:
                    name = f"{owner}::{statement.name}" if owner else statement.name
                    self.facts.shadows.append(Shadow(name, unused[statement.name], statement.lineno))
                unused[statement.name] = statement.lineno

    def _read_class(self, node: ast.ClassDef, owner: str, conditional: bool) -> None:
        name = f"{owner}::{node.name}" if owner else node.name
        bases = tuple(last_name(base.value if isinstance(base, ast.Subscript) else base) for base in node.bases)
        marked = any(last_name(decorator) not in ("dataclass", "parametrize") for decorator in node.decorator_list)
        incomplete = "ABC" in bases or bool(node.keywords) or (not bases and _lacks_attributes(node))
        self.facts.groups.append(Group(name, node.lineno, bases, _opts_out(node.body) or marked or incomplete))
        self.read_scope(node.body, name, conditional)


def _opts_out(block: list[ast.stmt]) -> bool:
    targets = (target for statement in block if isinstance(statement, ast.Assign) for target in statement.targets)
    return any(dotted(target) == "__test__" for target in targets)


def _lacks_attributes(node: ast.ClassDef) -> bool:
    """Whether a class reads something from `self` that only a subclass could give it."""
    read: set[str] = set()
    given: set[str] = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Attribute) and dotted(part.value) == "self":
            (read if isinstance(part.ctx, ast.Load) else given).add(part.attr)
    for statement in node.body:
        match statement:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                given.add(name)
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                if not (isinstance(value, ast.Constant) and value.value is None):
                    given.add(name)
    return any(not name.startswith("assert") for name in read - given)


def _function(node: _Definition, owner: str, conditional: bool) -> Function:
    names = Names(node)
    body = node.body[1:] if ast.get_docstring(node, clean=False) is not None and node.body[1:] else node.body
    arguments = node.args
    function = Function(
        name=node.name,
        owner=owner,
        line=node.decorator_list[0].lineno if node.decorator_list else node.lineno,
        name_line=node.lineno,
        body_line=(getattr(body[0], "decorator_list", None) or body)[0].lineno,
        end_line=end_of(node)[0],
        parameters=tuple(part.arg for part in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)),
        decorators=tuple(map(last_name, node.decorator_list)),
        conditional=conditional,
        empty=all(map(is_remark, body)),
        lazy=isinstance(node, ast.AsyncFunctionDef) or any(type(part) is ast.Yield for part in names.nodes),
        patches=_patches(names),
        detached=_detached(names),
        mentions=frozenset(mentions_in(names.nodes)),
        fingerprint=_fingerprint(node, body, names),
        rejects=_rejects(node, names),
    )
    Body(function, names).block(body, ())
    returns = [part for part in names.nodes if type(part) is ast.Return]
    function.predicate = bool(returns) and len(returns) == sum(lapse.kind == "returned" for lapse in function.lapses)
    return function


def _fingerprint(node: _Definition, body: list[ast.stmt], names: Names) -> str:
    docstring = node.body[0] if body[0] is not node.body[0] else None
    skipped = {node, docstring, getattr(docstring, "value", None)}
    parts = []
    # Breadth-first order, with the length of each list, fixes the tree.
    for part in names.nodes:
        if part not in skipped:
            values = (getattr(part, field, None) for field in part._fields)
            shape = [_outline(value) for value in values]
            parts.append(f"{type(part).__name__}{shape}")
    return digest(type(node).__name__, str(len(body)), "".join(parts))


def _outline(value: object) -> object:
    return len(value) if type(value) is list else ... if isinstance(value, ast.AST) else value


def _rejects(node: _Definition, names: Names) -> bool:
    if not any(type(part) in (ast.Raise, ast.Assert) for part in names.nodes):
        return False
    stores = (part for part in names.nodes if isinstance(part, ast.Attribute | ast.Subscript))
    return node.name == "__init__" or all(isinstance(part.ctx, ast.Load) for part in stores)


def _patches(names: Names) -> dict[str, bool]:
    patched: dict[str, bool] = {}
    for call in names.calls:
        name = last_name(call)
        if name in ("patch", "setattr") or dotted(call.func).endswith("patch.object"):
            for index, target in enumerate(call.args[:2]):
                if isinstance(target, ast.Constant) and isinstance(target.value, str):
                    stand_ins = [*call.args[index + 1 :], *(keyword.value for keyword in call.keywords)]
                    patched[target.value.rpartition(".")[2]] = any(_calls_on(part, names) for part in stand_ins)
                    break
    for node in names.nodes:
        match node:
            case ast.Assign(targets=[ast.Attribute(attr=name)], value=ast.Lambda() | ast.Call() as value):
                if isinstance(value, ast.Lambda) or last_name(value).endswith("Mock"):
                    patched[name] = _calls_on(value, names)
    return patched


def _calls_on(stand_in: ast.expr, names: Names) -> bool:
    """Whether a stand-in may run other code."""
    code: ast.AST = names.resolve(stand_in)
    if isinstance(code, ast.Name):
        if code.id not in names.inner:
            return True
        code = names.inner[code.id]
    calls = (part for part in ast.walk(code) if isinstance(part, ast.Call))
    return any(dotted(call.func) not in BUILTINS and not last_name(call).endswith("Mock") for call in calls)


def _detached(names: Names) -> frozenset[str]:
    started: list[ast.expr] = []
    outcome_is_read = any(last_name(call) in _READS_OUTCOME for call in names.calls)
    for call in names.calls:
        if last_name(call) == "submit" and not outcome_is_read:
            started += call.args[:1]
    for node in names.nodes:
        if type(node) is not ast.Expr:
            continue
        value = node.value.value if isinstance(node.value, ast.Await) else node.value
        if isinstance(value, ast.Call) and _drops_outcome(value, awaited=value is not node.value):
            started += value.args
    return frozenset(last_name(part) for node in started for part in names.feeding(node)) - {""}


def _drops_outcome(call: ast.Call, awaited: bool) -> bool:
    name = dotted(call.func)
    if name.endswith("gather"):
        flags = (keyword.value for keyword in call.keywords if keyword.arg == "return_exceptions")
        return any(isinstance(flag, ast.Constant) and flag.value for flag in flags)
    return not awaited and (name in ("asyncio.create_task", "asyncio.ensure_future") or name.endswith(".map"))


def _waivers(text: str) -> list[WaiverComment]:
    comments = (
        token for token in tokenize.generate_tokens(io.StringIO(text).readline) if token.type == tokenize.COMMENT
    )
    found = (read_waiver(token.string, token.start[0]) for token in comments)
    return [waiver for waiver in found if waiver]
