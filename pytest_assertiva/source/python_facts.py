"""Reads the facts about a Python file."""

import ast
import io
import tokenize
from collections import Counter

from pytest_assertiva.home import digest
from pytest_assertiva.probe.tap_shapes import FUNCTIONS, last_name
from pytest_assertiva.source.facts import FileFacts, Function, Group, Shadow, WaiverComment
from pytest_assertiva.source.python_body import Body
from pytest_assertiva.source.python_catchers import is_remark, muffles
from pytest_assertiva.source.python_marks import SWITCHES, markers_of, marks_in, waivers_of
from pytest_assertiva.source.python_names import (
    BUILTINS,
    Names,
    end_of,
    is_literal,
    mentions_in,
    names_in,
    walk,
)
from pytest_assertiva.source.python_syntax import FunctionNode, dotted, parse
from pytest_assertiva.source.python_tasks import detached_in
from pytest_assertiva.source.waiver_comments import WAIVER, read_waiver

_PROBING = frozenset({"next", "index", "group", "exit", "getattr"})
_NO_OUTPUT = frozenset({"", "sleep", "join", "format", "str", "repr", "len", "type"})
_RUNS_CODE = frozenset({"wraps", "side_effect"})


def read_facts(text: str, path: str = "") -> FileFacts:
    tree = parse(text)
    reader = _Reader(_constants(tree))
    facts = reader.facts
    reader.marks[""] = marks_in(tree.body)
    reader.read_scope(tree.body, "")
    reader.fingerprint()
    facts.functions.sort(key=lambda function: function.line)
    facts.mentions = frozenset(reader.mentions.union(*(function.mentions for function in facts.functions)))
    facts.opted_out = _opts_out(tree.body)
    facts.waivers += _waivers(text) if WAIVER.search(text) else []
    return facts


def _constants(tree: ast.Module) -> set[str]:
    assignments = [statement for statement in tree.body if isinstance(statement, ast.Assign)]
    literals = {dotted(statement.targets[0]) for statement in assignments if is_literal(statement.value)}
    if not literals:
        return literals
    loose = (statement for statement in tree.body if not isinstance(statement, (*FUNCTIONS, ast.ClassDef)))
    uses = Counter(name for statement in loose for name in names_in([statement]))
    return {name for name in literals if uses[name] == 1}


class _Reader:
    def __init__(self, constants: set[str]) -> None:
        self.marks: dict[str, list[ast.expr]] = {}  # Those that the module, and each class, gives its tests.
        self._constants = constants
        self._lookalikes: dict[object, list[tuple[Function, FunctionNode]]] = {}
        self.facts = FileFacts()
        self.mentions: set[str] = set()

    def read_scope(self, block: list[ast.stmt], owner: str, conditional: bool = False) -> None:
        unused: dict[str, int] = {}
        for statement in block:
            if isinstance(statement, FUNCTIONS):
                self._read_function(statement, owner, conditional)
                at_once: list[ast.AST] = [*statement.decorator_list, statement.args]
            elif isinstance(statement, ast.ClassDef):
                self._read_class(statement, owner, conditional)
                at_once = [*statement.decorator_list, *statement.bases]
            else:
                at_once = [statement]
                for part in (statement, *getattr(statement, "handlers", ())):
                    for field in ("body", "orelse", "finalbody"):
                        self.read_scope(getattr(part, field, []), owner, conditional=True)
            used = mentions_in(part for node in at_once for part in walk(node))
            self.mentions |= used
            for name in used & unused.keys():
                del unused[name]
            if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
                if statement.name in unused:
                    name = f"{owner}::{statement.name}" if owner else statement.name
                    self.facts.shadows.append(Shadow(name, unused[statement.name], statement.lineno))
                unused[statement.name] = statement.lineno

    def _read_function(self, node: FunctionNode, owner: str, conditional: bool) -> None:
        names = Names(node, self._constants)
        function = _function(node, names, owner, conditional)
        self.facts.functions.append(function)
        if marks := [*node.decorator_list, *self.marks[owner]]:
            function.markers = markers_of(marks)
            function.skipped = not SWITCHES.isdisjoint(function.markers)
            self.facts.waivers += waivers_of(marks, node.lineno)
        texts = tuple(part.value for part in names.every(ast.Constant) if part.lineno >= function.body_line)
        outline = (owner, texts, len(names.calls), tuple(part.id for part in names.every(ast.Name)))
        self._lookalikes.setdefault(outline, []).append((function, node))

    def fingerprint(self) -> None:
        """Only functions that look alike are compared in full."""
        for group in self._lookalikes.values():
            for function, node in group if group[1:] else ():
                parts = (*node.decorator_list, node.args, *_body_of(node))
                function.fingerprint = digest(type(node).__name__, *map(ast.dump, parts))

    def _read_class(self, node: ast.ClassDef, owner: str, conditional: bool) -> None:
        name = f"{owner}::{node.name}" if owner else node.name
        bases = tuple(last_name(base.value if isinstance(base, ast.Subscript) else base) for base in node.bases)
        marked = any(last_name(decorator) not in ("dataclass", "parametrize") for decorator in node.decorator_list)
        incomplete = "ABC" in bases or bool(node.keywords) or (not bases and _lacks_attributes(node))
        self.marks[name] = [*node.decorator_list, *marks_in(node.body), *self.marks[owner]]
        is_off = _opts_out(node.body)
        group = Group(name, node.lineno, bases, is_off or marked or incomplete, is_off, markers_of(self.marks[name]))
        self.facts.groups.append(group)
        self.read_scope(node.body, name, conditional)


def _opts_out(block: list[ast.stmt]) -> bool:
    values = (part.value for part in block if isinstance(part, ast.Assign) and dotted(part.targets[0]) == "__test__")
    return any(not getattr(value, "value", False) for value in values)


def _lacks_attributes(node: ast.ClassDef) -> bool:
    """Whether a class reads something from `self` that only a subclass could give it."""
    read: set[str] = set()
    given: set[str] = set()
    for part in walk(node):
        if type(part) is ast.Attribute and dotted(part.value) == "self":
            (read if isinstance(part.ctx, ast.Load) else given).add(part.attr)
    for statement in node.body:
        match statement:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                given.add(name)
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                if not (isinstance(value, ast.Constant) and value.value is None):
                    given.add(name)
    return any(not name.startswith("assert") for name in read - given)


def _body_of(node: FunctionNode) -> list[ast.stmt]:
    return node.body[1:] if ast.get_docstring(node, clean=False) is not None and node.body[1:] else node.body


def _function(node: FunctionNode, names: Names, owner: str, conditional: bool) -> Function:
    body = _body_of(node)
    raises = frozenset([last_name(part.exc) for part in names.every(ast.Raise)])
    returns = names.every(ast.Return)
    gives = any(part.value for part in returns) or any(part.value for part in names.every(ast.Yield))
    can_fail = bool(raises or names.every(ast.Assert))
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
        empty=not names.calls and all(map(is_remark, body)),
        lazy=isinstance(node, ast.AsyncFunctionDef) or bool(names.every(ast.Yield)),
        patches=_patches(names),
        detached=detached_in(names),
        mentions=frozenset(mentions_in(names.nodes)),
        rejects=can_fail and (node.name == "__init__" or not _stores(names)),
        raises=raises,
        gives=gives,
        query=gives and not can_fail and not _stores(names),
    )
    Body(function, names).block(body, ())
    _note_stubbed(function, names)
    if not function.checks:
        function.peeks, function.probes, function.muffles = _peeks(names), _probes(names), muffles(function, names)
    function.predicate = bool(returns) and len(returns) == sum(lapse.kind == "returned" for lapse in function.lapses)
    return function


def _stores(names: Names) -> bool:
    members: list[ast.Attribute | ast.Subscript] = [*names.every(ast.Attribute), *names.every(ast.Subscript)]
    return any(type(member.ctx) is not ast.Load for member in members)


def _peeks(names: Names) -> bool:
    read = {name.id for name in names.every(ast.Name) if type(name.ctx) is ast.Load}
    if not names.every(ast.ClassDef) and any(name not in read and name[0] != "_" for name in names.values):
        return True
    return any(is_remark(node) and last_name(node.value) not in _NO_OUTPUT for node in names.every(ast.Expr))


def _is_dropped_query(value: ast.Attribute, names: Names) -> bool:
    """An attribute that is read once, after an action, looks like a check without its `assert`."""
    alone = [node for node in names.every(ast.Expr) if isinstance(node.value, ast.Attribute)]
    return len(alone) == 1 and any(call.lineno < value.lineno for call in names.calls)


def _probes(names: Names) -> bool:
    for node in names.every(ast.Expr):
        value = node.value.value if isinstance(node.value, ast.Await) else node.value
        if isinstance(value, ast.Attribute) and not _is_dropped_query(value, names):
            return True
        if isinstance(value, ast.Subscript) or (isinstance(value, ast.Call) and last_name(value) in _PROBING):
            return True
    targets = (node.targets[0] for node in names.every(ast.Assign))
    return any(isinstance(target, ast.List | ast.Tuple) and len(target.elts) == 1 for target in targets)


def _patches(names: Names) -> dict[str, bool]:
    patched: dict[str, bool] = {}
    for call in names.calls:
        name = last_name(call)
        if name in ("patch", "setattr") or (name == "object" and dotted(call.func).endswith("patch.object")):
            for index, target in enumerate(call.args[:2]):
                if isinstance(target, ast.Constant) and isinstance(target.value, str):
                    stand_ins = [*call.args[index + 1 :], *(keyword.value for keyword in call.keywords)]
                    patched[target.value.rpartition(".")[2]] = any(_calls_on(part, names) for part in stand_ins)
                    break
    for node in names.every(ast.Assign):
        match node:
            case ast.Assign(targets=[ast.Attribute(attr=name)], value=ast.Lambda() | ast.Call() as value):
                if isinstance(value, ast.Lambda) or last_name(value).endswith("Mock"):
                    patched[name] = _calls_on(value, names)
    return patched


def _note_stubbed(function: Function, names: Names) -> None:
    """Marks the calls that surely go to a stand-in, for when there is no run to tell."""
    replaced: dict[str, range] = {}
    ends = {item.context_expr: end_of(block)[0] for block in names.every(ast.With) for item in block.items}
    for call in names.calls if function.patches and "undo" not in function.mentions else ():
        match call.args:
            case [ast.Constant(value=str(path)), *_] if last_name(call) in ("patch", "setattr"):
                path = ".".join(path.split(".")[-2:])
            case [owner, ast.Constant(value=str(name)), *_] if last_name(call) in ("object", "setattr"):
                path = f"{dotted(owner)}.{name}"
            case _:
                continue

        if function.patches.get(path.rpartition(".")[2]) is False and (
            call in ends or call.lineno < function.name_line or last_name(call) == "setattr"
        ):
            replaced[path] = range(call.lineno, ends.get(call, function.end_line) + 1)
    is_plain = function.mentions.isdisjoint(_RUNS_CODE) and all(
        word.arg not in _RUNS_CODE for word in names.every(ast.keyword)
    )
    for use in function.calls if replaced or "return_value" in function.mentions else ():
        is_replaced = use.line in replaced.get(f"{use.owner}.{use.name}", ())
        use.stubbed = is_plain and (is_replaced or names.is_private_mock(use.owner or use.name))


def _calls_on(stand_in: ast.expr, names: Names) -> bool:
    """Whether a stand-in may run other code."""
    code: ast.AST = names.resolve(stand_in)
    if isinstance(code, ast.Name):
        if code.id not in names.inner:
            return True
        code = names.inner[code.id]
    parts = walk(code)
    if isinstance(code, (ast.Lambda, *FUNCTIONS)):
        # What it reads from outside may be the work of the code under test.
        own = {part.arg for part in parts if isinstance(part, ast.arg)} | BUILTINS
        read = (part for part in parts if isinstance(part, ast.Name) and part.id not in own)
        if not all(isinstance(names.resolve(part), ast.Constant) for part in read):
            return True
    calls = (part for part in parts if isinstance(part, ast.Call))
    return any(dotted(call.func) not in BUILTINS and not last_name(call).endswith("Mock") for call in calls)


def _waivers(text: str) -> list[WaiverComment]:
    comments = (
        token for token in tokenize.generate_tokens(io.StringIO(text).readline) if token.type == tokenize.COMMENT
    )
    found = (read_waiver(token.string, token.start[0]) for token in comments)
    return [waiver for waiver in found if waiver]
