"""Exactly which mutants a piece of code gets, where they are, and what is advised when one is missed."""

import __future__

import sys
import textwrap

import pytest

from pytest_assertiva.errors import Refusal
from pytest_assertiva.mutation.advice import missing_test, missing_test_for
from pytest_assertiva.mutation.catalog import LARGEST_FILE, Module, catalog
from pytest_assertiva.mutation.operators import without_call
from pytest_assertiva.mutation.test_files import TestFile as FileOfTests
from pytest_assertiva.settings import Settings


def candidates(source, wanted=lambda *_: True, **settings):
    data = source if isinstance(source, bytes) else textwrap.dedent(source).encode()
    return catalog(Module.parse("app.py", data), Settings(**settings), wanted)


def programs(source, operator, **settings):
    found = (one for one in candidates(source, **settings) if one.mutant.operator == operator)
    return [one.module.source.edited([one.edit]) for one in found]


def edits(source, **settings):
    return [f"{one.mutant.original} > {one.mutant.replacement}" for one in candidates(source, **settings)]


def in_function(body):
    return f"async def f(a, b):\n    start()\n{textwrap.indent(body, '    ')}\n    end()\n"


@pytest.mark.parametrize(
    ("operator", "before", "after"),
    [
        ("boundary", "x = a < b <= c", ["x = a <= b <= c", "x = a < b < c"]),
        ("boundary", "x = a > b >= c == d", ["x = a >= b >= c == d", "x = a > b > c == d"]),
        ("negation", "x = a < b <= c", ["x = a >= b <= c", "x = a < b > c"]),
        ("negation", "x = a > b >= c", ["x = a <= b >= c", "x = a > b < c"]),
        ("negation", "x = a == b != c", ["x = a != b != c", "x = a == b == c"]),
        ("negation", "x = a is b is  not c", ["x = a is not b is  not c", "x = a is b is c"]),
        ("negation", "x = a in b", ["x = a not in b"]),
        ("negation", "x = (a is\n  not b)", ["x = (a is\n     b)"]),
        ("negation", "x = not a", ["x = a"]),
        ("negation", "x = not(a)", ["x = (a)"]),
        ("arithmetic", "x = -a, ~b, +c", ["x = +a, ~b, +c", "x = -a, +b, +c"]),
        ("arithmetic", "x = (a  # one - two\n  + b)", ["x = (a  # one - two\n  - b)"]),
        ("arithmetic", "x = '%s' % a, a @ b", []),
        ("arithmetic", "x = 7 % a", ["x = 7 // a"]),
        ("arithmetic", "x = 'é' * a", ["x = 'é' / a"]),
        ("arithmetic", "a += b", ["a -= b"]),
        ("arithmetic", "a @= b", []),
        ("boolean", "x = a or b or c", ["x = a and b or c", "x = a or b and c"]),
        ("boolean", "x = True, False", ["x = False, False", "x = True, True"]),
        ("boolean", "match a:\n  case True: g()", ["match a:\n  case False: g()"]),
        ("constant", "x = 1.5, 0x1.real, None, 2j", ["x = 2.5, 0x1.real, None, 2j", "x = 1.5, (2).real, None, 2j"]),
        ("string", 'x = r"""a"""', ['x = r"""XXa"""']),
        ("string", "x = f'{a + 1}'", ["x = f'XX{a + 1}'"]),
        ("constant", "x = f'{a + 1}'", []),
        ("condition", "if a: g()", ["if True: g()", "if False: g()"]),
        ("condition", "while a: g()", ["while False: g()"]),
        ("condition", "while True: g()", []),
        ("condition", "if c := a: g()", []),
        ("condition", "x = [c for c in a if c]", ["x = [c for c in a if True]"]),
        ("condition", "if-a: g()", ["if(True): g()", "if(False): g()"]),
        (
            "condition",
            "x = [c for c in a if c[0]if b]",
            ["x = [c for c in a if (True)if b]", "x = [c for c in a if c[0]if True]"],
        ),
        (
            "condition",
            "match a:\n  case _ if b: g()",
            ["match a:\n  case _ if True: g()", "match a:\n  case _ if False: g()"],
        ),
        ("argument", "g(a, 1, f'{b}', *c, (d for d in b))", ["g(None, 1, f'{b}', *c, (d for d in b))"]),
        ("argument", "g(c=1, d=2)", ["g(d=2)", "g(c=1, )"]),
        ("argument", "g(c=1,\n  d=2)", ["g(\n  d=2)", "g(c=1,\n  )"]),
        ("argument", "g((c := a), d=(e := b))", []),
        ("argument", "x = len(a), isinstance(a, b), cast(int, a)", []),
        ("argument", "a.len(b)", ["a.len(None)"]),
        ("return", "x = lambda: a", ["x = lambda: None"]),
        ("return", "yield a", ["yield None"]),
        ("return", "if a: return 1", []),
    ],
)
def test_the_edits_of_an_operator(operator, before, after):
    expected = [in_function(one) for one in after]
    assert [program.replace(" ", "") for program in programs(in_function(before), operator)] == [
        program.replace(" ", "") for program in expected
    ]


@pytest.mark.parametrize(
    "swap", ["+ -", "- +", "* /", "/ *", "// /", "% //", "** *", "<< >>", ">> <<", "& |", "| &", "^ &"]
)
def test_what_each_arithmetic_sign_becomes(swap):
    old, new = swap.split()
    assert programs(f"x = a {old} b", "arithmetic") == [f"x = a {new} b"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x = a", "x = None"),
        ("x: int = a", "x: int = None"),
        ("x = [a,\n b]", "x = (None\n)"),
        ("a.x = b", "pass"),
        ("a[b] = b", "pass"),
        ("a += b", "pass"),
        ("del a.x", "pass"),
        ("del a[b]", "pass"),
        ("g(\n)", "pass\n"),
        ("raise a", "pass"),
        ("return", "pass"),
        ("yield from a", "yield from ()"),
        ("for x in a: break", "for x in a: pass"),
        ("for x in a: continue; g(y := x)", "for x in a: pass; g(y := x)"),
        ("del a", None),
        ("a.x = yield", None),
        ("a += yield", None),
        ("g((yield))", None),
    ],
)
def test_what_stands_for_a_statement(before, after):
    source = "def f(a, b):\n    {}\n    assert b\n"
    assert programs(source.format(before), "statement") == ([source.format(after)] if after else [])


@pytest.mark.parametrize(
    ("body", "after"),
    [
        ('"""Doc."""\n    g()\n    h()', '"""Doc."""\n    return None\n'),
        ("yield a", "return; yield"),
        ("yield from a", "return; yield"),
        ("g(lambda: (yield))", "return None"),
        ('"""Doc."""', None),
        ("@g\n    class C: ...", None),
        ("logger.info(a)", None),
        ("logger.info(a); g()", "return None"),
    ],
)
def test_what_stands_for_a_body(body, after):
    assert programs(f"def f(a):\n    {body}\n", "body") == ([f"def f(a):\n    {after}\n"] if after else [])


def test_a_decorator_is_removed_unless_only_type_checkers_read_it():
    source = "@ one(\n)\n@typing.final\nclass C: ...\n"
    assert programs(source, "decorator") == ["\n\n@typing.final\nclass C: ...\n"]


@pytest.mark.parametrize(
    "source",
    [
        "if TYPE_CHECKING:\n    X = 1",
        "if typing.TYPE_CHECKING:\n    X = 1",
        "__all__ = ['a']\n__all__ += ['b']",
        "T = TypeVar('T')",
        "X: TypeAlias = Literal[1]",
        "log = logging.getLogger('a')",
        "logging.getLogger().warning('a')",
        "self._LOG.debug('a')",
        "async def f():\n    await log.info('a')",
        "class C(Base(1)): ...",
        "@overload\ndef f(a=1): g()",
        "def f(a: Literal[1]) -> Literal[2]: ...",
        "def f(\n    a=1,  # pragma: no mutate\n):\n    g(2)",
        "class C:  # Pragma no-mutate\n    X = 1",
        "g(  # pragma: no mutate\n    1,\n    2)",
        "X = [\n    1,\n]  # pragma: no mutate",
    ],
)
def test_code_that_gets_no_mutant(source):
    assert edits(source) == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("A = 1\n# pragma: no mutate START\nB = 2\n# pragma: no mutate end\nC = 3", ["1 > 2", "3 > 4"]),
        ("# pragma: no mutate start\nA = 1  # pragma: no mutate\nB = 2", []),
        ("A = 1  # pragma: no mutate\nB = 2", ["2 > 3"]),
        ("if a:  # pragma: no mutate\n    B = 2", ["2 > 3"]),
        ("match a:  # pragma: no mutate\n    case _:\n        B = 2", ["2 > 3"]),
        ("class C:\n    A = 1  # pragma: no mutate\n    B = 2", ["2 > 3"]),
        (
            "def f():\n    A = 1  # pragma: no mutate\n    B = 2",
            ["A = 1  # pragma: no mutate\n    B = 2 > return None\n", "2 > 3"],
        ),
        ("catalog.info()", ["catalog.info() > pass"]),
        ("logger.flush()", ["logger.flush() > pass"]),
        ("x = log.info('a')", ["log.info('a') > None"]),
        ("assert cast('int', 1)", ["1 > 2"]),
        ("assert cast('a')", ["'a' > 'XXa'"]),
        ("assert g(1, 5)", ["1 > 2", "5 > 6"]),
        ("class C(metaclass=g(1)): ...", ["1 > 2"]),
    ],
)
def test_an_exemption_goes_no_further_than_it_says(source, expected):
    assert edits(source) == expected


def test_a_call_is_ignored_by_its_whole_name_or_its_last():
    assert edits("a.b.track(1)\nc.d(2)\ne()", ignore_calls=["track", "c.*"]) == ["e() > pass"]


@pytest.mark.parametrize(
    ("data", "settings", "told"),
    [
        (b"def f(:", {}, r"^app\.py is not valid Python: .*app\.py, line 1.* ignore-paths"),
        (b"x = '\xff'", {}, r"^app\.py is not valid Python"),
        (b" " * (LARGEST_FILE + 1), {}, r"^app\.py is over 2,000,000 bytes"),
        (b"", {"ignore_lines": ["("]}, r"^ignore-lines: '\(' is not a regular expression"),
    ],
    ids=["syntax", "encoding", "size", "pattern"],
)
def test_what_cannot_be_read_is_refused_with_its_cause(data, settings, told):
    with pytest.raises(Refusal, match=told):
        candidates(data, **settings)


@pytest.mark.filterwarnings("error")
def test_a_warning_in_the_code_loses_no_mutant():
    assert edits("x = a is 1\ny = '\\d'")[-2:] == ["1 > 2", "'\\d' > 'XX\\d'"]


@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "latin-1"), ("\r", "utf-8")])
def test_a_mutant_is_placed_in_characters_from_one(line_end, encoding):
    lines = [f"# coding: {encoding}", "class C:", "    def f(self):", "        assert 'é' in g(x=(", "  y))", ""]
    [mutant] = [c.mutant for c in candidates(line_end.join(lines).encode(encoding)) if c.mutant.operator == "argument"]
    assert (mutant.path, mutant.function, mutant.replacement) == ("app.py", "C.f", line_end)
    assert (mutant.line, mutant.column, mutant.end_line, mutant.end_column) == (4, 25, 5, 5)


NESTED = """
    from __future__ import annotations
    TOP = 1
    class A:
        if g:
            FIELD = 2
        class B:
            @wrap(3)
            def f(self, size=4):
                '''Doc.'''
                global TOP
                later: int
                def inner():
                    assert size == 5
                return self.__private
"""


def test_each_mutant_knows_what_must_run_and_what_is_compiled_again():
    found = [one for one in candidates(NESTED) if one.mutant.operator in ("constant", "body")]
    assert [(one.mutant.function, one.place.line, one.place.unit.lineno) for one in found] == [
        (None, 3, 3),
        ("A", 6, 5),
        ("A.B.f.inner", 13, 9),
        ("A.B.f", 9, 9),
        ("A.B.f.inner", 14, 9),
        ("A.B.f.inner", 14, 9),
        ("A.B.f", 9, 9),
    ]


def test_an_excerpt_keeps_its_classes_and_its_line_numbers():
    [one] = [one for one in candidates(NESTED) if one.mutant.original == "5"]
    lines = textwrap.dedent(NESTED).replace("5", "6").split("\n")
    assert one.module.excerpt(one.place, [one.edit]).split("\n") == ["class A:", "    class B:", *[""] * 5, *lines[7:]]


def test_a_function_under_a_condition_is_mutated():
    assert edits("if g:\n    def f():\n        assert a < b")[-2:] == ["< > <=", "< > >="]


def test_ids_tell_repeats_apart_and_do_not_depend_on_what_is_wanted():
    source = "x = 1\nx = 1\ndef f():\n    x = 1\n    g(\n    )"
    every = [one.mutant for one in candidates(source)]
    assert len({mutant.id for mutant in every}) == len(every) == 5
    assert {len(mutant.id) for mutant in every} == {10}
    assert [one.mutant for one in candidates(source, lambda _, lines: 2 in lines)] == [every[1]]
    assert [one.mutant.operator for one in candidates(source, lambda _, lines: 6 in lines)] == ["body", "statement"]
    assert [one.mutant for one in candidates(source, lambda place, _: place.name == "f")] == every[2:]


@pytest.mark.parametrize(
    ("original", "replacement", "advice"),
    [
        ("raise E('why')", "pass", "Add a test that expects this exception."),
        ("'why'", "'XXwhy'", "Check what the exception says"),
        ("<", "<=", "Add a case in which both sides of the comparison are equal."),
        ("<", ">=", "Check the result both when this holds and when it does not."),
        ("a < b or c", "True", "Add a case in which this condition is false"),
        ("a < b or c", "False", "Add a case in which this condition is true"),
        ("or", "and", "Add a case in which only one side of this `or` holds."),
        ("True", "False", "Check a result that depends on this exact value."),
        ("+", "-", "Check the exact result"),
        ("a + b", "None", "Check something that depends on this argument."),
        ("d", "None", "Check the value that this gives back."),
        ("g(a + b, True)", "pass", "Check the effect of this statement."),
        ("@wrap", "", "Check what this decorator adds."),
        ("7", "8", "Call f without this argument"),
        ("assert e", "return None", "Nothing checks what h does."),
    ],
)
def test_the_advice_fits_the_mutant(original, replacement, advice):
    source = """
        @wrap
        def f(a, b=7):
            if a < b or c:
                raise E('why')
            g(a + b, True)
            return d
        def h():
            assert e
    """
    [one] = [c for c in candidates(source) if (c.mutant.original, c.mutant.replacement) == (original, replacement)]
    assert missing_test(one).startswith(advice)


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"status": "no-coverage"}, "No test runs this line."),
        ({"operator": "statement", "original": "throw e;"}, "Add a test that expects this exception."),
        ({"operator": "condition", "replacement": "true"}, "Add a case in which this condition is false"),
        ({"operator": "condition", "replacement": "1"}, "Add a case in which this condition is false"),
        ({"operator": "boolean", "original": "&&"}, "Add a case in which only one side of this `&&`"),
        ({"operator": "boolean", "original": "||"}, "Add a case in which only one side of this `||`"),
    ],
)
def test_the_advice_needs_no_python(fields, advice):
    assert missing_test_for(candidates("x = 1")[0].mutant.model_copy(update=fields)).startswith(advice)


TESTS = """import used.inner, spare
from helpers import first as renamed, unused
from stars import *
LIMIT = 1
@pytest.fixture
def test_data(): return 2
@mark.slow
class TestCart(Base):
    size = 3
    @mark.own
    async def test_mine(self):
        test_called(used, renamed, 4)
    def test_other(self):
        assert unused(spare, 5)
def test_called(a, b, c): assert 6
def helper(): return 7
"""


@pytest.mark.parametrize(
    ("old", "matters"),
    [
        *((old, True) for old in ("inner", "helpers", "first", "stars", "slow", "Base", "own", *"123467")),
        ("5", False),
        ("spare", False),
        ("unused", False),
    ],
)
def test_a_verdict_is_kept_only_while_what_its_test_uses_stays(old, matters):
    before, after = (FileOfTests(text.encode()) for text in (TESTS, TESTS.replace(old, f"{old}0")))
    assert (before.digest_for("test_mine") != after.digest_for("test_mine")) is matters


def test_all_of_a_broken_test_file_matters():
    assert FileOfTests(b"def (: 1").digest_for("test_a") != FileOfTests(b"def (: 2").digest_for("test_a")


def test_a_test_is_no_fixture_for_naming_one():
    before, after = (FileOfTests(b"def test_a(): ...\ndef test_b(): fixture(%d)" % number) for number in (1, 2))
    assert before.digest_for("test_a") == after.digest_for("test_a")


@pytest.mark.parametrize(
    "source",
    [
        *(f"log.{level}(1)" for level in ("warn", "error", "exception", "critical", "fatal", "log")),
        *(f"T = {maker}('T')" for maker in ("ParamSpec", "TypeVarTuple", "NewType", "TypeAliasType")),
        *(f"@{name}\ndef f(): ..." for name in ("override", "no_type_check", "dataclass_transform", "type_check_only")),
        *(f"__{name}__ = 'a'" for name in ("author", "copyright", "doc", "email", "license")),
        *(f"assert {name}(a)" for name in ("issubclass", "super", "type", "hasattr", "range", "iter", "next")),
        "def f():\n    'Doc.'\n    log.info(1)",
        *(["type A = Literal[1]", "def f[T: Literal[1]](): ..."] if sys.version_info >= (3, 12) else []),
    ],
)
def test_each_listed_name_is_left_alone(source):
    assert edits(source) == []


def test_a_pragma_counts_far_down_a_file():
    assert edits("\n" * 50 + "if a:  # pragma: no mutate\n" + " pass") == []


def test_a_file_of_the_largest_size_is_read():
    assert edits(b"x=1".ljust(LARGEST_FILE)) == ["1 > 2"]


def test_an_excerpt_is_compiled_with_the_files_own_future():
    source = b"from os import division\nfrom __future__ import annotations, unknown"
    assert Module.parse("app.py", source).flags == __future__.annotations.compiler_flag


def test_an_excerpt_of_a_class_under_a_condition_ends_with_its_function():
    [one] = candidates("if True:\n  class A:\n    def f(a=1): ...\n    def g(): ...", lambda place, _: place.line == 3)
    assert one.module.excerpt(one.place, [one.edit]) == "if 1:\n  class A:\n    def f(a=2): ...\n"


def test_a_statement_of_the_module_is_compiled_with_the_block_around_it():
    assert [one.place.unit.lineno for one in candidates("with a:\n  with b:\n    x = 1")] == [1]


def test_edits_leave_the_space_around_them_as_it_should_be():
    assert programs("x = not a", "negation") == ["x = a"]
    assert programs("if (ab\n\n): g()", "condition")[0] == "if (True\n\n): g()"
    assert programs("x = [a,\n\nb]", "statement") == ["x = (None\n\n)"]


@pytest.mark.parametrize(
    ("call", "after"),
    [("g(a)", ["(a)"]), ("a.g(\n*b, c\n)", ["(a\n\n)", "(c\n\n)"]), ("g(a, b := c)", [])],
)
def test_a_call_can_be_replaced_by_what_it_is_given(call, after):
    module = Module.parse("app.py", f"x = {call}  # y".encode())
    made = [
        (name, module.source.edited([edit])) for name, edit in without_call(module.tree.body[0].value, module.source)
    ]
    assert made == [("call", f"x = {text}  # y") for text in after]


def test_the_end_of_a_file_is_on_its_last_line():
    assert Module.parse("app.py", b"x\ny = 1").source.position(7) == (2, 6)
