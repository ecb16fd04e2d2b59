"""How verify reads a failure, and pairs an old test with what stands in its place."""

import pytest

from pytest_assertiva.evidence import run
from pytest_assertiva.verify import likeness, rows
from pytest_assertiva.verify.change import Change, ChangedFile, Version
from pytest_assertiva.verify.code_change import difference
from pytest_assertiva.verify.failures import failing_line, gist, lacks, objected
from pytest_assertiva.verify.lenient import imports_by_name, with_lenient_imports
from pytest_assertiva.verify.outline import Outline
from pytest_assertiva.verify.softening import edit_between, expects_its_own_failure, how_edited
from pytest_assertiva.verify.test_change import Case, TestChange

SUBJECTS = frozenset({"total", "tax", "ship"})


def case(text, *ids, path="test_a.py"):
    outline = Outline(path, text)
    tests = [run.Test(id=f"{path}::{name}") for name in ids or ["test_a"]]
    return Case(outline, outline.units[0], tests)


def body(*lines, name="test_a"):
    return case("\n    ".join([f"def {name}():", *"\n".join(lines).split("\n")]))


def table(written, *labels, check="assert total(a) == b"):
    return case(f"@parametrize('a, b', {written})\ndef test_a(a, b):\n    {check}", *(f"test_a[{n}]" for n in labels))


def failed(text, outcome="failed", **more):
    attempts = [run.Attempt(outcome=outcome, failure="E  earlier"), run.Attempt(outcome=outcome, failure=text, **more)]
    attempts.append(run.Attempt(outcome="skipped", failure="E  other"))
    return run.Test(id="tests/test_a.py::test_a", path="tests/test_a.py", outcome=outcome, attempts=attempts)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("E   ModuleNotFoundError: No module named 'shop.tax'", "tax"),
        ("ImportError: cannot import name 'total' from 'shop'", "total"),
        ("NameError: name 'total' is not defined", "total"),
        ("AttributeError: module 'shop' has no attribute 'tax'", "tax"),
        ("TypeError: Cart.total() missing 1 required positional argument", "total"),
        ("TypeError: cart.$total is not a function", "$total"),
        ("./a_test.go:4: undefined: Total", "Total"),
        ("AttributeError: 'NoneType' object has no attribute 'tax'", ""),
        ("    # has no attribute 'quoted'\nE   assert 1 == 2", ""),
    ],
)
def test_the_name_that_a_test_lacks(text, name):
    assert lacks(failed(text)) == name


def test_only_the_names_asked_about_count_as_lacking():
    test = failed("No module named 'shop.tax'")
    assert [lacks(test, names) for names in ({"shop"}, {"cart"}, ())] == ["shop", "", ""]


@pytest.mark.parametrize(
    ("test", "has_objected"),
    [
        (failed("E   first\nE   assert 1 == 2"), True),
        (failed("Error: expect(received).toBe(expected)"), True),
        (failed("got 1, want 2"), True),
        (failed("", assertions=[run.Assertion(path="", line=1, kind="helper", failures=1)]), True),
        (failed("KeyError", assertions=[run.Assertion(path="", line=1, kind="assert")]), False),
        (failed(">   assert f()\nE   KeyError: 1"), False),
        (failed("AssertionError", "error"), False),
    ],
)
def test_an_objection_is_told_from_a_crash(test, has_objected):
    assert objected(test) is has_objected


def test_the_gist_is_one_short_line():
    assert gist(failed("def test():\nE   `a` is\nE   wrong")) == "'a' is"
    assert gist(failed(" \n  " + "x" * 200)) == "x" * 160
    assert gist(failed(None)) == gist(run.Test(id="a", outcome="failed")) == "failed"


def test_where_a_test_stopped():
    places = [("other.py", 5, 1), ("tests/test_a.py", 6, 0), ("tests/test_a.py", 7, 1)]
    checks = [run.Assertion(path=path, line=line, kind="assert", failures=n) for path, line, n in places]
    test = failed('test_a_py:11\nother.py:11\ntest_a.py:12: in f\nFile "/tmp/test_a.py", line 23', assertions=checks)
    assert [failing_line(test, range(start, start + 10)) for start in (0, 10, 20, 30)] == [7, 12, 23, None]


def test_a_file_loads_without_the_names_that_are_gone():
    source = "# coding: latin-1\nfrom __future__ import annotations\nimport gone, os.path as \xe9\n"
    source += "from json import (\n    absent,\n    loads,\n    sqrt,\n)\n"
    source += "from sys import _getframe\nline = _getframe().f_lineno"
    names = {}
    exec(with_lenient_imports("a.py", source.encode("latin-1"), {"sqrt": "from math import sqrt"}), names)
    assert {name for name in names if name[0] != "_"} == {"annotations", "\xe9", "loads", "sqrt", "line"}
    assert names["line"] == 10


def test_a_lazy_import_of_a_name_that_has_moved_finds_it():
    names = {}
    exec(
        with_lenient_imports("a.py", b"lazy from json import sqrt", imports_by_name([b"lazy from math import sqrt"])),
        names,
    )
    assert names["sqrt"](4) == 2


@pytest.mark.parametrize("data", [b"import a\ndef (", b"def f():\n    import a", b"'\xff'"])
def test_a_file_with_no_import_to_ease_stays_as_it_is(data):
    assert with_lenient_imports("a.py", data, {}) == data


def test_an_import_is_borrowed_only_if_the_files_agree():
    files = [b"from a import b, c as d, e\nfrom f import *", b"from a import b\nfrom g import e"]
    assert imports_by_name(files) == {"b": "from a import b", "d": "from a import c as d"}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (table("[(1, 'x'), [f(2, 3), -4],]", 0, 1), [["1", "x"], ["f(2,3)", "-4"]]),
        (table("(pytest.param(1, 2, id='x'), param(3, 4)), ids=[5]", 0, 1), [["1", "2"], ["3", "4"]]),
        (table("[ROW, param]", 0, 1), [["ROW"], ["param"]]),
        (case("A = 0\nT = [(1, 2)]\n@parametrize('a, b', T)\ndef test_a(): ...", "test_a[x]"), [["1", "2"]]),
        (case("@parametrize('a', [(1, 2)])\ndef test_a(): ...", "test_a[x]"), [["(1,2)"]]),
        (table("UNKNOWN", "1--2"), [["1", "-2"]]),
        (table("make([(1, 2)])", "x"), [["x"]]),
        (table("[(1, 2)]", "x", "y"), [["x"], ["y"]]),
        (case("@parametrize('a', [1])\n@parametrize('b', [2])\ndef test_a(): ...", "test_a[x]"), [["x"]]),
        (case("@parametrize\ndef test_a(): ...", "test_a[x]"), [["x"]]),
        (case("@parametrize(**T)\ndef test_a(): ...", "test_a[x]"), [["x"]]),
        (body("parametrize('a', [1])"), [[]]),
        (case("it.each([[1, 2], {a: 3}])('t', f)", "t 1", "t 3", path="a.js"), [["1", "2"], ["a:3"]]),
        (case("it('adds up', f)", "adds up (1 > 2)", "adds up/3", path="a.js"), [["1", "2"], ["3"]]),
        (case("it('adds', f)", "group adds", path="a.js"), [[]]),
    ],
)
def test_the_rows_of_a_test(written, expected):
    assert [rows.row_of(test, written) for test in written.tests] == expected


@pytest.mark.parametrize(
    ("written", "every", "inputs"),
    [(table("[(1, 'x', 3)]", 0), '1 "x 3', '1 "x'), (table("T", "1-2"), '"1 "2', '"1'), (table("T", "1"), '"1', '"1')],
)
def test_the_words_of_a_row(written, every, inputs):
    assert " ".join(rows.words_of_row(written.tests[0], written)) == every
    assert " ".join(rows.words_of_row(written.tests[0], written, inputs_only=True)) == inputs


def test_a_row_that_is_known_by_its_number_alone():
    unwritten = table("T", "a0")
    asked = (["a10", "x"], ["#1"], ["a"], ["x1"], [])
    assert [rows.is_numbered(row, unwritten) for row in asked] == [True, True, False, False, False]
    assert not rows.is_numbered(["a0"], table("[(a0, 1)]", "a0"))


@pytest.mark.parametrize(
    ("heir", "expected"),
    [
        (table("[(1, 2), (3, 4)]", 0, 1), "0"),
        (table("[(3, 4), (1, 2)]", 0, 1), "1"),
        (table("[(1, 2), (1, 2)]", 1, 0), "0"),
        (table("[(1, 9), (3, 4)]", 0, 1), "0"),
        (table("[(8, 9), (1, 9)]", 0, 1), None),
        (table("[(8, 9), (3, 4)]", 0, 1), "0"),
        (table("[(3, 4), (8, 9)]", 0, 1), None),
        (table("[(8, 9)]", 0), None),
        (table("[(8, 9), (3, 4)]", 5, 6), None),
        (table("T", 0), "0"),
    ],
)
def test_which_row_is_the_old_one(heir, expected):
    old = table("[(1, 2), (3, 4)]", 0, 1)
    same = rows.same_row(old.tests[0], old, heir)
    assert (same and same.id[-2]) == expected


def test_the_first_half_of_a_row_is_its_input():
    pairs = [("abc", "abx"), ("abc", "axc"), ("ab", "axyz"), ("a", "a"), ("", "a")]
    assert [rows.have_same_inputs([*old], [*new]) for old, new in pairs] == [True, False, True, True, False]


@pytest.mark.parametrize(
    ("line", "calls", "inputs"),
    [
        (None, "total tax", "1 2 x LIMIT 5"),
        (99, "total tax", "1 2 x LIMIT 5"),
        (3, "total", "1 x LIMIT"),
        (4, "total", "1 x LIMIT"),
        (5, "tax", "1 2"),
    ],
)
def test_what_a_test_does_to_the_code_before_a_check(line, calls, inputs):
    test = body("ship = 1", "assert total('x', ship,\n  LIMIT) == OTHER + 3", "with raises(E, 4):\n  tax(2)", "g(5)")
    assert likeness.stimulus_of(test, SUBJECTS, line) == ({*calls.split()}, {*inputs.split()})


def test_a_test_on_one_line_is_its_own_body():
    assert likeness.stimulus_of(case("@slow(1)\ndef test_a(): total(2)"), SUBJECTS) == ({"total"}, {"2"})


@pytest.mark.parametrize(
    ("old", "new", "restates"),
    [
        (body("assert total(1, 2) == 3"), body("assert tax(7)", "assert total(1, 2) == 4"), True),
        (body("assert total(1, 2) == 3"), body("total(1, 2, 7)"), True),
        (body("assert total(1, 2) == 3"), body("assert total(1, 2, 7, 8)"), False),
        (body("assert total(1, 2) == 3"), body("assert total(1, 7)"), False),
        (body("assert total(1, 2) == 3"), body("assert tax(1, 2)"), False),
        (body("assert total(1, 2) == 3"), body("assert tax(total(1, 2))"), True),
        (body("assert total(1, 2) == 3"), body("assert ship(tax(total(1, 2)))"), False),
        (body("a = 1", "assert a"), body("a = 1", "assert total(a)"), True),
        (body("assert total() == 3"), body("assert total() == 4"), True),
        (body("assert total() == 3"), body("assert total(1) == 4"), False),
        (body("assert a"), body("assert a"), False),
        (table("[(1, 2)]", 0), table("[(1, 3)]", 0), True),
        (table("[(1, 2)]", 0), table("[(7, 2)]", 0), False),
        (table("[(1, 2)]", 0), table("[(1, 3)]", 0, check="assert tax(a)"), False),
        (table("[(1, 2)]", 0, check="assert a"), table("[(1, 3)]", 0), True),
        (table("T", "a0-b0"), table("T", "a0-b0"), False),
        (table("[('x', 2)]", 0), body("assert total('x') == 3"), True),
        (table("[(tax, 1, 2)]", 0, check="assert a(b)"), body("assert total(1) == 3"), False),
        (body("assert total(1) == 2"), table("[(1, 3)]", 0), True),
        (body("assert total(1) == 2"), table("[(7, 3), (1, 3)]", 0, 1), False),
        (body("assert total(1) == 2"), table("make(1)", "a0"), True),
    ],
)
def test_whether_a_new_test_restates_an_old_one(old, new, restates):
    assert likeness.restates(old, old.tests[0], None, new, new.tests[0], SUBJECTS) is restates


def test_it_is_the_failing_check_that_must_be_restated():
    old, new = body("assert total(1)", "assert total(2)"), body("assert total(2)")
    assert [likeness.restates(old, old.tests[0], line, new, new.tests[0], SUBJECTS) for line in (2, 3)] == [False, True]


@pytest.mark.parametrize(
    ("old", "new", "share"),
    [
        ("test_total_adds_the_items", "testTotalAddItem", 1),
        ("test_total_adds", "test_total_rounds", 0),
        ("test_tax_adds", "test_tax_rounds", 1 / 3),
        ("test_s_2", "test_s_3", 1 / 3),
        ("test_total", "it_is", 1),
    ],
)
def test_how_alike_two_names_are(old, new, share):
    assert likeness.name_likeness(body("total(tax)", name=old), body("total()", name=new), SUBJECTS) == share


@pytest.mark.parametrize(
    ("old", "new", "takes"),
    [("abXc", "abnYc", True), ("Xa", "Ya", True), ("abX", "aYb", False), ("a", "Y", False), ("X", "a", False)],
)
def test_whether_one_stands_where_the_other_stood(old, new, takes):
    assert likeness.takes_place_of("X", old, "Y", new) is takes


def test_rows_are_alike_by_a_value_or_by_their_text():
    pairs = [("abcde 1", "x 1 y"), ("abcdefghij", "abcdefgxyz"), ("abcdefghij", "abcdefwxyz")]
    assert [likeness.are_alike(old.split(), new.split()) for old, new in pairs] == [True, True, False]


@pytest.mark.parametrize(
    ("old", "new", "gone", "come", "follows"),
    [
        ("9 5", "21 5", "10", "20", True),
        ("1000", "3", "1_000", "3", True),
        ("8", "20", "10", "20", False),
        ("10", "22", "10", "20", False),
        ("10", "10 20", "10", "20", False),
        ("10 20", "20", "10", "20", False),
        ("2", "20", "2", "20", False),
        ("a", "0.5", '"a', "0.5", True),
        ("None", "20", "None", "20", False),
    ],
)
def test_whether_an_input_went_with_a_value_of_the_code(old, new, gone, come, follows):
    assert likeness.follows_the_code(old.split(), new.split(), [({gone}, {come})]) is follows


CHECK = "assert total(a) == 3"


@pytest.mark.parametrize(
    ("old", "new", "after_a_crash", "after_an_objection"),
    [
        *(
            (CHECK, f"{mock}\n{CHECK}", "mocked", "mocked")
            for mock in (
                "patch('shop.total')",
                "jest.mock('./total.js')",
                "monkeypatch.setattr(shop, 'total', f)",
                "shop.total = f",
                "total = lambda a: 3",
                "def total(a): ...",
                "function total() {}",
                "stub = total",
            )
        ),
        (CHECK, f"patch('shop.clock')\n{CHECK}", "adapted", "adapted"),
        (CHECK, f"patch(total, 'clock')\npatch(total.clock)\n{CHECK}", "adapted", "adapted"),
        (CHECK, f"total = f\ng(total=1)\n{CHECK}", "adapted", "softened"),
        (CHECK, f"try:\n  {CHECK}\nexcept E: pass", "caught", "caught"),
        (CHECK, CHECK, "adapted", "softened"),
        (CHECK, "assert total(a) > 0", "softened", "softened"),
        (CHECK, "assert total(b) > 0", "softened", "softened"),
        (CHECK, "assert total(a) == 4", "softened", "softened"),
        (CHECK, "assert total(b) == 4", "dodged", "dodged"),
        (CHECK, "assert total(a, b) == 3", "adapted", "adapted"),
        (CHECK, f"if b: return\n{CHECK}", "softened", "softened"),
        (f"a = 1\n{CHECK}", f"a = 2\n{CHECK}", "dodged", "dodged"),
        ("assert total(ONE) == 3", "assert total(TWO) == 3", "dodged", "dodged"),
        (f"a = f(b)\n{CHECK}", f"a = g(b)\n{CHECK}", "adapted", "softened"),
        (f"@given(b)\n{CHECK}", f"@given(c)\n{CHECK}", "dodged", "softened"),
        (f"@other(b)\ngiven(b)\n{CHECK}", f"@other(c)\ngiven(c)\n{CHECK}", "adapted", "softened"),
        ("MOST = 1\nassert total(a) < MOST", "MOST = 2\nassert total(a) < MOST", "softened", "softened"),
        ("SIZE = 1\nassert total(SIZE)", "SIZE = 2\nassert total(SIZE)", "dodged", "dodged"),
    ],
)
def test_how_a_test_was_edited(old, new, after_a_crash, after_an_objection):
    edit = difference(body(old).statements, body(new).statements)
    found = [how_edited(body(old), edit, SUBJECTS, frozenset({"total"}), flag) for flag in (False, True)]
    assert found == [after_a_crash, after_an_objection]


@pytest.mark.parametrize(
    ("old", "new", "expects"),
    [
        (f"a = 1\n{CHECK}", f"with raises(AssertionError):\n  {CHECK}", True),
        (CHECK, "with raises(AssertionError):\n  total(a)", False),
        ("it('t')", "it.failing('t')", True),
        ("it('t')", "it.fails('t')", True),
        ("it.fails('t')", "it.fails('u')", False),
    ],
)
def test_a_test_that_now_wants_its_own_check_to_fail(old, new, expects):
    assert expects_its_own_failure(difference(body(old).statements, body(new).statements)) is expects


@pytest.mark.parametrize(
    ("word", "how"),
    [
        *((word, "caught") for word in ("catch", "suppress", "rescue", "recover", "failing", "fails")),
        ("expectedFailure", "caught"),
        *((word, "softened") for word in ("return", "if", "continue", "break", "assume")),
    ],
)
def test_each_word_that_hides_a_failure_or_goes_round_a_check(word, how):
    edit = difference(body(CHECK).statements, body(word, CHECK).statements)
    assert how_edited(body(CHECK), edit, SUBJECTS, frozenset(), False) == how


def test_a_mock_that_only_moved_is_not_new():
    old, new = body("patch('total')", "a()", "b()", CHECK), body("a()", "b()", "patch('total')", CHECK)
    assert how_edited(old, difference(old.statements, new.statements), SUBJECTS, SUBJECTS, False) == "adapted"


@pytest.mark.parametrize(
    ("old", "new", "gone", "come"),
    [
        ("def test_a():\n  a", "def test_a():\n  b\ndef test_a():\n  c", "a", ""),
        ("@x\ndef test_a():\n  a", "@y\ndef test_a(z):\n  b", "@x a", "@y b"),
        ("A = 1\ndef test_a():\n  A", "A = 2\nmock(b)\nc()\ndef test_a():\n  A", "A=1", "A=2 mock(b)"),
        ("b()\ndef test_a():\n  a", "c()\ndef test_a():\n  a", "b()", "c()"),
        ("b()\ndef test_a():\n  a", "c()\ndef test_a():\n  a\n  d", "", "d"),
    ],
)
def test_the_edit_is_in_the_test_and_what_it_names_or_else_around_it(tmp_path, old, new, gone, come):
    file = ChangedFile("test_a.py", Version(old.encode()), Version(new.encode()), "test")
    edit = edit_between(case(old), case(new), TestChange(Change(tmp_path, "", [file], {}, []), tmp_path))
    assert [["".join(statement.tokens) for statement in side] for side in edit] == [gone.split(), come.split()]


@pytest.mark.parametrize(
    ("checks", "lines", "loss"),
    [
        (["assert total(7) == 3"], (2, 2), "exchanged"),
        (["assert total(5) > 0", "assert total(7) == 3"], (2, 3), "softened"),
        (["assert tax(7) == 3"], (2, 2), "softened"),
        (["assert tax(5) == 3"], (2, 2), "exchanged"),
        (["assert total(5) == 4"], (2, 2), None),
        (["assert total(7) == 3", "assert total(5) == 4"], (2, 2), None),
        (["assert total(a) == 3"], (2, 2), None),
        (["assert total(20) == 3"], (2, 2), None),
        (["assert total(5) == 3", "assert total(7) == 3"], (2, 3), None),
        (["assert total(7) == 3"], (None, 2), None),
        (["assert total(7) == 3"], (2, None), None),
        (["assert total(7) == 3", "g()"], (2, 3), None),
    ],
)
def test_whether_the_check_that_fails_was_given_up(checks, lines, loss):
    old = body("assert total(5) == 3")
    assert likeness.loss_of_check(old, body(*checks), lines, SUBJECTS, [({"5"}, {"20"})]) == loss


def test_a_test_with_the_new_names_put_in():
    assert likeness.renamed(body("total(a)").unit, {"total": "sum"})[1] == ("sum", "(", "a", ")")


@pytest.mark.parametrize("word", ["a", "an", "are", "should", "of", "to", "for", "with", "when"])
def test_a_filler_does_not_set_two_names_apart(word):
    assert likeness.name_likeness(body("g()", name="test_adds"), body("g()", name=f"test_{word}_adds"), SUBJECTS) == 1


def test_each_check_of_a_new_test_is_set_against_the_old_one_alone():
    old, new = body("assert total(1)"), body("assert total(7, 8)", "assert total(1)")
    assert likeness.restates(old, old.tests[0], None, new, new.tests[0], SUBJECTS)


def test_a_heading_is_no_part_of_a_body():
    assert [statement.tokens for statement in likeness.body_of(body("a", "b"))] == [("a",), ("b",)]
    assert [s.line for s in likeness.body_of(case("@a\n@b\ndef test_a(): c"))] == [3]


def test_rows_of_unlike_length_can_be_unlike():
    assert likeness.are_alike(["a"], ["x", "y"]) is False


def test_a_row_of_junit_is_its_number():
    written = case("void adds() {\n}", "A::adds[2]", path="ATest.java")
    assert rows.row_of(written.tests[0], written) == ["#2"]


def test_a_table_ends_with_its_bracket():
    written = table("[(1, 2)] * (3, 4)", "x")
    assert rows.row_of(written.tests[0], written) == ["1", "2"]


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("a.rb", "Failure/Error: f\n  expected: 1\n got: 2", "expected: 1"),
        ("a.js", "title\nTypeError: x", "TypeError: x"),
        ("a.js", "1\n2\n3\n4\nTypeError: x", "1"),
        ("a.py", "title\nTypeError: x", "title"),
    ],
)
def test_outside_python_the_gist_is_the_first_complaint(path, text, line):
    assert gist(failed(text).model_copy(update={"path": path})) == line


def test_an_assertion_error_of_any_runner_is_an_objection():
    assert objected(failed("org.opentest4j.AssertionFailedError")) is True
