"""What the expression in a Python check claims, and whether it could be false."""

import ast
import re

from pytest_assertiva.probe.tap_shapes import last_name, telling_part
from pytest_assertiva.source.facts import Certainty, Check, Form, Place
from pytest_assertiva.source.python_names import BUILTINS, Names, end_of, is_literal, names_in, root_of, walk
from pytest_assertiva.source.python_syntax import dotted

_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_NEGATIVE = (ast.NotEq, ast.NotIn, ast.IsNot)
_OPPOSITES = (
    *({ast.Eq, ast.NotEq}, {ast.Is, ast.IsNot}, {ast.In, ast.NotIn}),
    *({ast.Lt, ast.GtE}, {ast.Gt, ast.LtE}, {ast.LtE, ast.GtE}),
)
_NEVER_NONE = frozenset({"len", "str", "repr", "bool", "int", "list", "dict", "set", "tuple", "sorted", "type"})
_VIEWS = frozenset({"len", "sorted", "round", "abs"})
_CLOSENESS = frozenset({"isclose", "allclose", "array_equal"})
_STATUS = frozenset({"status_code", "returncode", "exit_code"})
_MOCK_RECORD = re.compile(r"call|await|mock_calls|method_calls")
_EXPECTED = re.compile(r"expected|want", re.IGNORECASE)
_HUGE = 1_000_000


def describe_claim(check: Check, claim: ast.expr, message: ast.expr | None, names: Names) -> None:
    if isinstance(claim, ast.Call) and last_name(claim) in _CLOSENESS and len(claim.args) > 1:
        claim = ast.Compare(claim.args[0], [ast.Eq()], [claim.args[1]])
    check.always = _certainty(claim, names) or _misplaced_expectation(claim, message, names)
    check.numbered = isinstance(message, ast.Constant) and type(message.value) is int
    check.form = _form(claim, names)
    check.negative = _is_negative(claim)
    check.over_items = telling_part(claim) is not None
    value = claim.left if isinstance(claim, ast.Compare) else claim
    if check.form in ("truth", "exists") or check.negative:
        check.subject = last_name(names.resolve(value))
        check.of_call = isinstance(names.resolve(value), ast.Call)
    sides = operands_of(claim)
    check.against_literal = is_literal(sides[-1])
    check.exact = isinstance(claim, ast.Compare) and isinstance(claim.ops[0], ast.Eq | ast.Is | ast.In)
    check.of_parameters = check.exact and {*map(dotted, sides)} == {part.arg for part in names.every(ast.arg)[:2]}
    check.suppliers = _suppliers(sides, names)
    check.reads_stub = _reads_stub(sides, names)
    match claim:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is() | ast.LtE() | ast.GtE() as op], comparators=[right]):
            _describe_sides(check, left, op, _unwrapped(right), names)
    if not check.always and _is_loose(claim):
        check.suspicion = "loose-bound"


def operands_of(claim: ast.expr) -> list[ast.expr]:
    match claim:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return operands_of(operand)
        case ast.Compare(left=left, comparators=others):
            return [left, *map(_unwrapped, others)]
    return [claim]


def _unwrapped(node: ast.expr) -> ast.expr:
    return node.args[0] if isinstance(node, ast.Call) and last_name(node) == "approx" and node.args else node


def _same(left: ast.expr, right: ast.expr) -> bool:
    return type(left) is type(right) and last_name(left) == last_name(right) and ast.dump(left) == ast.dump(right)


def _certainty(claim: ast.expr, names: Names) -> Certainty | None:
    """For a check that passed: what passes without looking at anything, passes always."""
    named = names.resolve(claim)
    if isinstance(named, ast.Tuple | ast.GeneratorExp):
        claim = named
    match claim:
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            if _is_no_bound(left, op, right, names) or _admits_all(names.resolve(left), op, right):
                return "bound"
        case ast.Tuple(elts=[_, *_]) | ast.List(elts=[_, *_]) if not isinstance(claim.elts[0], ast.Starred):
            return "tuple"
        case ast.ListComp(elt=ast.Compare()):
            return "tuple"
        case ast.Call(func=ast.Name(id="type"), args=[_]):
            return "bound"
        case ast.Call(args=[ast.Constant(value="" | ".*"), _]) if dotted(claim.func) in ("re.match", "re.search"):
            return "bound"
        case ast.GeneratorExp():
            return "generator"
        case ast.Call(func=ast.Name(id="all" | "any"), args=[ast.GeneratorExp(elt=ast.GeneratorExp())]):
            return "generator"
        case ast.Lambda() | ast.TemplateStr():
            return "constant"
        case ast.JoinedStr(values=parts) if any(isinstance(part, ast.Constant) for part in parts):
            return "constant"
        case ast.BoolOp(op=ast.Or(), values=values):
            always = any(_is_true(value, names) for value in values)
            return "alternative" if always or _covers_both_ways(values) else None
        case ast.Call(func=ast.Name(id="isinstance"), args=[_, ast.Name(id="object")]):
            return "bound"
        case ast.Call(func=ast.Attribute(attr="startswith" | "endswith"), args=[ast.Constant(value="")]):
            return "bound"
    return "constant" if all(_is_fixed(side, names) for side in operands_of(claim)) else None


def _is_fixed(side: ast.expr, names: Names) -> bool:
    # A name that is given a list may have been filled since.
    if is_literal(side) or isinstance(names.resolve(side), ast.Constant):
        return True
    return isinstance(side, ast.Subscript) and is_literal(side.slice) and names.is_private_literal(dotted(side.value))


def _admits_all(left: ast.expr, op: ast.cmpop, right: ast.expr) -> bool:
    if isinstance(op, ast.Eq):
        return last_name(right) == "ANY" and not isinstance(left, ast.Subscript | ast.Attribute)
    maker = dotted(left.func) if isinstance(left, ast.Call) else ""
    is_verdict = isinstance(left, ast.Compare) or maker in ("bool", "isinstance")
    if isinstance(op, ast.In):
        return (isinstance(left, ast.Constant) and left.value == "") or (is_verdict and _holds_both_verdicts(right))
    if isinstance(op, ast.IsNot | ast.NotEq) and _is_none(right):
        return is_verdict or maker in _NEVER_NONE or isinstance(left, ast.ListComp | ast.JoinedStr | ast.TemplateStr)
    return False


def _holds_both_verdicts(choices: ast.expr) -> bool:
    return {True, False} <= {part.value for part in getattr(choices, "elts", ()) if isinstance(part, ast.Constant)}


def _is_true(value: ast.expr, names: Names) -> bool:
    if isinstance(value, ast.Constant):
        return bool(value.value)
    return _certainty(value, names) not in (None, "constant")


def _covers_both_ways(values: list[ast.expr]) -> bool:
    match values:
        case [first, ast.UnaryOp(op=ast.Not(), operand=second)] | [ast.UnaryOp(op=ast.Not(), operand=first), second]:
            return _same(first, second)
        case [ast.Compare(ops=[one]) as first, ast.Compare(ops=[other]) as second]:
            alike = all(map(_same, operands_of(first), operands_of(second), strict=False))
            if type(one) is type(other) is ast.NotEq and _same(first.left, second.left):
                return not alike and is_literal(first.comparators[0]) and is_literal(second.comparators[0])
            return alike and {type(one), type(other)} in _OPPOSITES
    return False


def _number(node: ast.expr) -> float | None:
    match node:
        case ast.Constant(value=int() | float() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as value)):
            return -value
    return None


def _is_no_bound(left: ast.expr, op: ast.cmpop, right: ast.expr, names: Names) -> bool:
    if isinstance(op, ast.Lt | ast.LtE):
        left, right = right, left
    size, limit = names.resolve(left), _number(right)
    if limit is None or not isinstance(op, _ORDERINGS):
        return False
    is_size = isinstance(size, ast.Call) and dotted(size.func) in ("len", "abs")
    is_size = is_size or (isinstance(size, ast.Attribute) and size.attr in ("call_count", "await_count"))
    return is_size and (limit < 0 or (limit == 0 and isinstance(op, ast.GtE | ast.LtE)))


def _misplaced_expectation(claim: ast.expr, message: ast.expr | None, names: Names) -> Certainty | None:
    """`assertTrue(total, 5)`: the expected value stands where the message belongs."""
    if message is None or not isinstance(claim, ast.Name | ast.Attribute | ast.Subscript | ast.Call):
        return None
    if last_name(message) == "approx":
        return "message"
    if isinstance(message, ast.Name):
        is_value = not isinstance(claim, ast.Call) and not _is_text(names.resolve(message))
        return "message" if is_value and _EXPECTED.fullmatch(message.id) else None
    is_flag = isinstance(message, ast.Constant) and (message.value is None or message.value is True)
    return "message" if is_literal(message) and not is_flag and not _is_text(message) else None


def _is_text(node: ast.expr) -> bool:
    return any(isinstance(part, ast.Constant) and isinstance(part.value, str) for part in _joined(node))


def _joined(node: ast.expr) -> list[ast.expr]:
    return [*_joined(node.left), *_joined(node.right)] if isinstance(node, ast.BinOp) else [node]


def _relates_sets(node: ast.expr) -> bool:
    """That two sets overlap or differ, or that a flag is set, is a fact about values."""
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.BitAnd | ast.Sub | ast.BitXor)
    return isinstance(node, ast.Call) and last_name(node) in ("intersection", "difference", "symmetric_difference")


def _form(claim: ast.expr, names: Names) -> Form:
    match claim:
        case ast.Compare(ops=[ast.IsNot() | ast.NotEq()], comparators=[ast.Constant(value=None)]):
            return "exists"
        case ast.Call(func=ast.Name(id="hasattr" | "callable")):
            return "exists"
        case ast.Compare(ast.Call(ast.Name("len"), [measured]), [ast.Gt()], [ast.Constant(0)]):
            return "value" if _relates_sets(names.resolve(measured)) else "exists"
        case _ if _relates_sets(claim):
            return "value"
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            if any(_is_snapshot(side, names) for side in (left, right)):
                return "snapshot"
            # A refusal's status is the whole of what it has to say.
            succeeded = _number(right) in (0, 200) or last_name(right) in ("OK", "HTTP_200_OK")
            return "status" if succeeded and last_name(names.resolve(left)) in _STATUS else "value"
    return "truth" if isinstance(claim, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.Await) else "value"


def _is_snapshot(side: ast.expr, names: Names) -> bool:
    name = dotted(side.func if isinstance(side, ast.Call) else side).partition(".")[0]
    return name.startswith("snapshot") and name not in names.values


def _is_negative(claim: ast.expr) -> bool:
    if (part := telling_part(claim)) and part[1] == "elt":
        return _is_negative(getattr(*part))
    if isinstance(claim, ast.Compare):
        return isinstance(claim.ops[0], _NEGATIVE) and not _is_none(claim.comparators[0])
    return isinstance(claim, ast.UnaryOp) and isinstance(claim.op, ast.Not)


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _is_loose(claim: ast.expr) -> bool:
    match claim:
        case ast.Compare(ops=[ast.In()], comparators=[choices]):
            return _holds_both_verdicts(choices)
        case ast.Compare(left=left, ops=[op], comparators=[right]) if isinstance(op, _ORDERINGS):
            low, high = (left, right) if isinstance(op, ast.Lt | ast.LtE) else (right, left)
            floor, ceiling = _number(low), _number(high)
            if floor is not None:
                return floor < 0 or (floor == 0 and isinstance(op, ast.LtE | ast.GtE))
            return (ceiling or 0) >= _HUGE or last_name(high) in ("inf", "maxsize")
    return False


def _describe_sides(check: Check, left: ast.expr, op: ast.cmpop, right: ast.expr, names: Names) -> None:
    if is_literal(left) or is_literal(right):
        return
    first, second = names.resolve(left), names.resolve(right)
    has_call = any(isinstance(part, ast.Call) and dotted(part.func) not in _VIEWS for part in walk(left))
    if first is second or (_same(left, right) and not has_call):
        # `a.b is a.b` is how a cached property is tested.
        if not isinstance(op, ast.Is) or isinstance(left, ast.Name):
            check.mirrored = "itself"
    elif isinstance(op, ast.Eq) and _is_saved(left, right, names):
        check.mirrored = "saved"
    elif isinstance(op, ast.Eq) and _repeats(left, right, names):
        check.mirrored = "repeated"
    if isinstance(op, ast.Eq) and _share_subject(left, right, names):
        check.suspicion = "same-subject"


def _repeats(left: ast.expr, right: ast.expr, names: Names) -> bool:
    """Whether the expected value is worked out just as the result is."""
    if any(_EXPECTED.match(dotted(side)) for side in (left, right)):
        left, right = names.resolve(left), names.resolve(right)
    return _same(left, right) and any(isinstance(part, ast.Call) for part in walk(left))


def _is_saved(left: ast.expr, right: ast.expr, names: Names) -> bool:
    """Whether one side was read from the same place as the other, before something else was done."""
    first, second = names.resolve(left), names.resolve(right)
    if not _same(first, second) or isinstance(first, ast.Name) or is_literal(first):
        return False
    earlier, later = sorted((first, second), key=end_of)

    def is_between(node: ast.expr) -> bool:
        return end_of(earlier) < end_of(node) < (later.lineno, 0)

    # If the place was seen to hold another value meanwhile, the point is that the old one is put back.
    for seen in filter(is_between, names.every(ast.Compare)):
        sides = [names.resolve(side) for side in (seen.left, seen.comparators[0])]
        if isinstance(seen.ops[0], ast.Eq | ast.Is) and _same(sides[0], first) != _same(sides[1], first):
            return False
    return any(map(is_between, names.calls))


def _share_subject(left: ast.expr, right: ast.expr, names: Names) -> bool:
    def subjects(side: ast.expr) -> list[ast.Call]:
        calls = (part for part in names.feeding(side) if isinstance(part, ast.Call))
        return [call for call in calls if last_name(call)[:1].islower() and dotted(call.func) not in BUILTINS]

    ours = subjects(left)
    theirs = subjects(right) if ours else []
    if not theirs or ours[0] in theirs or theirs[0] in ours:
        return False
    if last_name(ours[0]) not in map(last_name, theirs):
        return False
    # A value that is read before and after an action is no expected value.
    return not _is_saved(left, right, names)


def _suppliers(sides: list[ast.expr], names: Names) -> tuple[Place, ...]:
    places = []
    for side in sides:
        if is_literal(names.resolve(side)) or (dotted(side) or "?") in names.stubbed:
            continue
        if last_name(side) == "return_value" and dotted(side):
            continue
        if isinstance(side, ast.Call) and dotted(side.func) in _VIEWS and side.args:
            side = side.args[0]
        value = names.resolve(side)
        supplier = names.origin(side)
        if not isinstance(supplier, ast.Call):
            return ()
        # What a mock returned may since have been changed by other code.
        if value is not supplier and not isinstance(value, ast.Await):
            later = (call for call in names.calls if end_of(supplier) < end_of(call) < (side.lineno, 0))
            if not all(last_name(call).startswith("assert") or last_name(call) in _VIEWS for call in later):
                return ()
            if dotted(root_of(supplier.func)) in names_in(_handed_over(names, end_of(supplier))):
                return ()
        places.append(end_of(supplier))
    return tuple(places)


def _handed_over(names: Names, before: Place) -> list[ast.expr]:
    calls = (call for call in names.calls if end_of(call) < before and not last_name(call).startswith("assert"))
    return [value for call in calls for value in (*call.args, *(keyword.value for keyword in call.keywords))]


def _reads_stub(sides: list[ast.expr], names: Names) -> bool:
    read = [side for side in sides if not is_literal(names.resolve(side))]
    return bool(read) and all(_is_stub(names.resolve(side), names) for side in read)


def _is_stub(value: ast.expr, names: Names) -> bool:
    while isinstance(value, ast.Subscript):
        value = value.value
    path = dotted(value)
    root, *attributes = path.split(".")
    if not attributes or any(map(_MOCK_RECORD.match, attributes)):
        return False
    if attributes[-1] == "return_value":
        return path in names.stored_paths or _configures_return(names.values.get(root))
    return names.is_private_mock(root)


def _configures_return(made: ast.expr | None) -> bool:
    return isinstance(made, ast.Call) and any(keyword.arg == "return_value" for keyword in made.keywords)
