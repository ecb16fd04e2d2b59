"""What decides which tests a mutant needs, and which mutants may share a run."""

import ast
import textwrap

import pytest

from pytest_assertiva.evidence.lines import lines_of, mask_of
from pytest_assertiva.mutation.catalog import Module
from pytest_assertiva.mutation.influence import Flow, keeps_results, lines_of_statements
from pytest_assertiva.mutation.traces import may_leave_a_trace


def influence(source, line, at_import=True, ran_at_import=()):
    module = Module.parse("app.py", textwrap.dedent(source).lstrip().encode())
    [unit] = [node for node in module.tree.body if node.lineno == line]
    return Flow(module, mask_of(ran_at_import)).influence(unit, at_import)


CONSTANTS = """
    RATE = BASE
    DOUBLE = RATE * 2
    def uses():
        return DOUBLE
    def built():
        return RATE
    TABLE = built()
    def typed(a: RATE) -> RATE:
        return OTHER
"""


def test_a_constant_reaches_what_is_made_from_it_at_import():
    found = influence(CONSTANTS, 1)
    assert (found.names, found.reads) == ({"RATE", "DOUBLE"}, {"RATE", "BASE"})
    assert sorted(statement.lineno for statement in found.statements) == [1, 2, 3, 5]
    assert influence(CONSTANTS, 1, ran_at_import=[6]).names == {"RATE", "DOUBLE", "built", "TABLE"}


@pytest.mark.parametrize(
    ("user", "names"),
    [
        ("@register\ndef f(): return X", {"f"}),
        *((f"@{plain}\ndef f(): return X", set()) for plain in ("property", "a.setter", "classmethod", "staticmethod")),
        ("@register\ndef f(): SEEN.add(X)", {"f", "SEEN"}),
        ("class C(X): ...", {"C"}),
        ("class C(metaclass=X): ...", {"C"}),
        ("@X\nclass C: ...", {"C"}),
        ("class C:\n    size = X", {"size"}),
        ("class C:\n    @wrap\n    def __init__(self): self.size = other.g(X)", {"C", "size"}),
        ("holder.size = X", {"size"}),
        ("TABLE[0] = X", {"TABLE"}),
        ("register(X, other)", {"register", "other"}),
    ],
)
def test_what_hands_a_value_on(user, names):
    assert influence(f"X = 1\n{user}", 1).names == {"X", *names}


@pytest.mark.parametrize(("calls", "names"), [(0, {"f0"}), (1, {"f1"}), (2, {"f2"}), (3, set())])
def test_a_result_is_followed_to_a_cache_within_two_calls(calls, names):
    source = "".join(f"{'@cache' if n == calls else ''}\ndef f{n}():\n    return f{n - 1}()\n" for n in range(4))
    assert influence(f"pass\n{source}", 3, at_import=False).names == names


def test_two_influences_meet_if_either_reads_or_sets_what_the_other_sets():
    source = "A = 1\nB = 2\nC = A + B\nD = E\nF = E\ndef g():\n    return A"
    a, b, d, f = (influence(source, line) for line in (1, 2, 4, 5))
    reader = influence(source, 6, at_import=False)
    assert [a.meets(b), a.meets(reader), reader.meets(a)] == [True] * 3
    assert [a.meets(d), d.meets(f), b.meets(reader)] == [False] * 3


@pytest.mark.parametrize(
    ("body", "keeps"),
    [
        ("global seen", True),
        ("SEEN[a] = 1", True),
        ("cls.seen = 1", True),
        ("Other.table[a].seen = 1", True),
        ("SEEN.append(a)", True),
        ("a[0].inner.seen = 1", False),
        ("a.append(1)", False),
        ("mine = []; mine.append(1)", False),
        ("make().seen = 1", False),
        ("Base.add(self, a)", False),
        ("seen.add(self, a)", True),
        ("SEEN.get(a)", False),
    ],
)
def test_whether_a_function_keeps_results(body, keeps):
    assert keeps_results(ast.parse(f"def f(self, cls, a): {body}").body[0]) is keeps


def test_only_a_function_keeps_results():
    assert keeps_results(ast.parse("SEEN[a] = 1").body[0]) is False


@pytest.mark.parametrize(
    ("parameters", "statement", "is_self_lasting", "may"),
    [
        ("self, a", "self.size = 1", False, False),
        ("self, a", "self.size = 1", True, True),
        ("self, a", "a.size = 1", False, True),
        ("self, a", "del a[0]", False, True),
        ("self, a", "mine.size = 1", False, False),
        ("a", "mine.size = 1", False, True),
        ("self, mine", "mine.size = 1", False, True),
        ("self, a", "if a: g(1)", False, True),
        ("self, a", "await g()", False, True),
        ("self, a", "g(mine)", False, False),
        ("self, a", "g(a, mine)", False, True),
        ("self, a", "g(h())", False, True),
        ("self, a", "self.g(a)", False, False),
        ("self, a", "return g(a)", True, False),
    ],
)
def test_whether_a_statement_may_leave_a_trace(parameters, statement, is_self_lasting, may):
    [function] = ast.parse(f"async def f({parameters}):\n    mine = self.part\n    {statement}").body
    assert may_leave_a_trace(function.body[1], function, is_self_lasting) is may


@pytest.mark.parametrize(
    ("other", "may"),
    [
        ("pass", False),
        ("text = ''.join(parts)", False),
        ("warnings.warn(parts)", False),
        ("KEPT.append(parts)", True),
        ("a.parts = parts", True),
        ("parts = a", True),
        ("global parts", True),
    ],
)
def test_a_function_leaves_no_trace_in_a_container_that_stays_its_own(other, may):
    [function] = ast.parse(f"def f(a):\n    {other}\n    parts = []\n    parts.append(a)").body
    assert may_leave_a_trace(function.body[-1], function, False) is may


def test_the_lines_of_statements_are_all_that_they_span():
    assert lines_of(lines_of_statements(ast.parse("\ng(\n)\n\nh()").body)) == [2, 3, 5]


@pytest.mark.parametrize("method", ["clear", "extend", "insert", "pop", "remove", "setdefault", "update"])
def test_each_method_that_changes_a_container_keeps_a_result(method):
    assert keeps_results(ast.parse(f"def f(): SEEN.{method}()").body[0]) is True


@pytest.mark.parametrize(
    ("user", "names"),
    [
        ("@abc.abstractmethod\n@overload\ndef f(): return X", set()),
        ("Y = settings.X", {"Y"}),
        ("a.b, c = X", {"b", "c"}),
        ("class C(X):\n    def f(): SEEN.add(1)", {"C"}),
        *((f"class C:\n    @wrap\n    def __{name}__(self): X", {"C"}) for name in ("new", "post_init")),
    ],
)
def test_attributes_and_constructors_hand_a_value_on(user, names):
    assert influence(f"X = 1\n{user}", 1).names == {"X", *names}


def test_a_result_is_not_followed_through_a_special_name_or_a_constant():
    source = "def __len__(): ...\n@cache\ndef f(): __len__()\ndef g(): ...\nX = g()"
    assert [influence(source, line, at_import=False).names for line in (1, 4)] == [set(), set()]
