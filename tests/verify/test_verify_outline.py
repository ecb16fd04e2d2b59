"""How verify reads a file of any language, and what it takes for a change in one."""

import textwrap

import pytest

from pytest_assertiva.verify.change import ChangedFile, Version
from pytest_assertiva.verify.code_change import CodeChange
from pytest_assertiva.verify.outline import Outline, is_literal, is_name, split_arguments


def outline(text, suffix="py"):
    return Outline.of(f"a.{suffix}", textwrap.dedent(text).lstrip("\n").encode())


def spelled(statements):
    return [" ".join(statement.tokens) for statement in statements]


def change(old, new, path="shop/cart.py"):
    data = (text.encode() if isinstance(text, str) else text for text in (old, new))
    return CodeChange([ChangedFile(path, *(None if one is None else Version(one) for one in data))])


@pytest.mark.parametrize(
    ("suffix", "text", "statements"),
    [
        ("py", "a = f(1,  # one\n  'x',\n)\n\nb = 1e-5 \\\n  >= 2", ['a = f ( 1 , "x )', "b = 1e-5 >= 2"]),
        ("py", '"""Doc."""\na = rb"""x"y""", """z"""\npass', ['a = "x"y , "z', "pass"]),
        ("py", "a = {\n1: [2,\n],\n}\n'x'.f()", ["a = { 1 : [ 2 ] }", '"x . f ( )']),
        ("py", "if a: {\n1}", ["if a : { 1 }"]),
        ("py", "a = b // c", ["a = b / / c"]),
        ("py", "f(\n1", ["f ( 1"]),
        *((suffix, "a = 1 # b", ["a = 1"]) for suffix in ("rb", "toml", "ini", "cfg")),
        ("js", "a = `x\ny`; /* b\n*/ // c\nf(/[(]/g)", ['a = "x\ny', 'f ( "[(] g )']),
        ("js", "f(() => {\n  g()\n})", ["f ( ( ) => {", "g ( )", "} )"]),
        ("js", "if (a) {\n  b = {\n    c,\n  }\n} else {\n}", ["if ( a ) {", "b = { c }", "} else {", "}"]),
        ("cs", "{\n  F()\n  {\n  }\n}", ["{", "F ( ) {", "}", "}"]),
        *(
            ("js", f"{word} {{\n  a\n}}", [f"{word} {{ a }}"])
            for word in ("return", "import", "const", "export", "default")
        ),
        ("java", "class A<T> {\n  int[] {\n  }\n}", ["class A < T > {", "int [ ] {", "}", "}"]),
        ("rs", "fn f<'a>(x: &'a str) { 'c' }", ["fn f < ' a > ( x : & ' a str ) { \"c }"]),
    ],
)
def test_statements_are_read_without_comments_and_layout(suffix, text, statements):
    assert spelled(outline(text, suffix).statements) == statements


def test_a_statement_knows_its_place_and_is_equal_wherever_it_is():
    first, second, third = outline('a = """\n\n"""\nif a:\n\n   a = """\n\n"""').statements
    assert [(one.line, one.end, one.indent) for one in (first, second, third)] == [(1, 3, 0), (4, 4, 0), (6, 8, 3)]
    assert {first} == {third}


@pytest.mark.parametrize(
    ("suffix", "text", "keys"),
    [
        (
            "py",
            "class A:\n  class B:\n    async def f():\n      def inner(): ...\n  def g(): ...\ndef h(): ...",
            "A/B/f A/g h",
        ),
        ("py", "test = f('x')\ncontext = 'x'\nmodule = a\ndef suite(a): ...", "suite"),
        (
            "js",
            "describe('d', () => {\n  it.each([['x']])('t', () => {\n  })\n  beforeEach(() => {})\n})",
            "d/t d/beforeEach",
        ),
        ("js", "await test('t', f('x'))\nit(f('x'))\nawait", "t"),
        (
            "js",
            "const a = () => 1\nlet b = function () {}\nvar c = async x => 1\nd = x => 1\ne = (1)\nf = g(x => 1)",
            "a b c d",
        ),
        ("js", "if (a) {\n} catch (e) {\n}\na.b() {\n}\nx = y() {\n}\nnew A() {\n}\nrun(() => {\n})", ""),
        ("java", "public final class A {\n  @Test void adds() {\n  }\n  A() {\n  }\n}", "A/adds A/A"),
        ("kt", "fun `adds`() {\n}", "adds"),
        ("go", "func (c *Cart) Total() int {\n}\nfunc Free() {\n}", "Total Free"),
        ("rs", "mod tests {\n  #[test]\n  pub async fn adds() {\n  }\n}", "tests/adds"),
        ("rb", "RSpec.describe Cart do\n  context 'c' do\n    it 't', 'u' do\n    end\n  end\nend", "Cart/c/t"),
        ("js", "xdescribe('x', () => {\n  suite('s', () => {\n    xit('t', f)\n  })\n})", "x/s/t"),
    ],
)
def test_functions_and_tests_are_found_with_their_owners(suffix, text, keys):
    assert ["/".join(key) for key in outline(text, suffix).by_key] == keys.split()


@pytest.mark.parametrize(
    ("suffix", "text", "line", "lines", "loose"),
    [
        ("py", "a = 1\n@b\n@c\ndef f():\n  g(\n  )\nh()\n@i", 4, range(2, 7), ["a = 1", "h ( )", "@ i"]),
        ("js", "class A {\n  f() {\n    g()\n  }\n}", 2, range(2, 5), ["class A {", "}"]),
        ("js", "class A {\n  f = () => 1\n}", 2, range(2, 3), ["class A {", "}"]),
        ("rb", "def f\n  g\nend\nh", 1, range(1, 4), ["h"]),
    ],
)
def test_a_function_spans_its_decorators_and_its_end(suffix, text, line, lines, loose):
    read = outline(text, suffix)
    [unit] = read.units
    assert (unit.line, unit.lines, spelled(read.loose)) == (line, lines, loose)
    assert read.by_line == dict.fromkeys(lines, unit)


@pytest.mark.parametrize(
    ("text", "traits"),
    [
        *((f"{word} a", "import") for word in ("import", "from", "use", "using", "package", "require_relative")),
        *((f"{word} assert = require(a)", "import") for word in ("const", "let", "var")),
        ("const a = 1", ""),
        ("require(a)", "import"),
        ("require.Equal(a)", "check"),
        ("self.assertEqual(a)", "check"),
        ("t.Fatalf(a)", "check"),
        ("failure(a)", ""),
        ("@slow", "decorator"),
        ("#[test]", "decorator"),
        ("@Test void f() {", ""),
    ],
)
def test_the_kind_of_a_statement(text, traits):
    [statement] = outline(text, "js").statements
    assert [name for name in ("import", "check", "decorator") if getattr(statement, f"is_{name}")] == traits.split()


@pytest.mark.parametrize(
    ("text", "name"),
    [("const a = 1", "a"), ("a: list[int] = b", "a"), ("a.b = 1", ""), ("f(a=1)", ""), ("a == 1", ""), ("a: b", "")],
)
def test_what_a_statement_assigns(text, name):
    assert outline(text).statements[0].assigned == name


@pytest.mark.parametrize(
    ("text", "applies"),
    [
        ("def pytest_configure(): ...", True),
        ("def setUp(): ...", True),
        ("@fixture(autouse=True)\ndef f(): ...", True),
        ("@BeforeEach\ndef f(): ...", True),
        ("@Before\ndef f(): ...", True),
        ("afterAll(f)", True),
        ("@fixture\ndef initial(): ...", False),
    ],
)
def test_what_acts_on_tests_that_do_not_name_it(text, applies):
    assert outline(text).units[0].applies_itself is applies


def test_literals_and_names():
    tokens = ['"', '"a', "1x", "None", "nil", "a1", "_", "$", "+"]
    assert [*filter(is_literal, tokens)] == tokens[:5]
    assert [*filter(is_name, tokens)] == tokens[5:-1]


def test_what_is_fed_to_the_code_is_told_from_the_rest():
    [statement] = outline("check(total(f(1), 2), total, 3)").statements
    outside, inside = split_arguments(statement.tokens, frozenset({"total"}))
    assert ("".join(outside), "".join(inside)) == ("check(total(),total,3)", "f(1),2")


@pytest.mark.parametrize("suffix", ["py", "js"])
def test_a_byte_order_mark_and_crlf_make_no_difference(suffix):
    assert Outline.of(f"a.{suffix}", b"\xef\xbb\xbfa\r\nb").lines == ["a", "b"]


@pytest.mark.parametrize("data", [b"'\xff'", b"\n\n'\xff'", b"a" * 5_000_001], ids=["first", "later", "large"])
def test_what_cannot_be_read_is_empty(data):
    assert Outline.of("a.py", data).text == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "def f(a):\n  return a",
            "import os\nfrom b import c\ndef f(a: int) -> int:\n  'Doc.'\n  pass\n  return (a)  # b",
        ),
        ("def f():\n  a = 1\n  b = 2\n  return a", "def f():\n  b: int = 1\n  a = 2\n  return b"),
        ("a = 1", "if TYPE_CHECKING: b = 2\nif typing.TYPE_CHECKING: b = 2\na = 1"),
        ("a = 1", "T = TypeVar('T')\nN = typing.NewType('N', int)\na = 1"),
        *((f"{name} = 1", f"{name} = 2") for name in ("__version__", "__all__", "__author__", "VERSION", "version")),
        *(("a = b", f"a = {cast}(int, b)") for cast in ("cast", "typing.cast", "t.cast")),
        ("a = u'b'", "a = 'b'"),
        ("def f(): g()", "@typing.overload\ndef f(a): ...\ndef f(): g()"),
        ("class A(B): b = 1", "class A(object, typing.Generic[T], B[int]): b = 1"),
        ("def f(): g()\ndef h(): i()", "def h(): i()\ndef f(): g()"),
        ("class A:\n  b: int", "class A:\n  b: str"),
    ],
)
def test_an_edit_that_means_nothing(old, new):
    assert change(old, new).meaningful == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f(a, b): a = 1; return a", "def f(a, b): b = 1; return b"),
        ("def f():\n  global a, b\n  a = 1", "def f():\n  global a, b\n  b = 1"),
        ("def f(): return a", "def f(): return b"),
        ("def f(): a = 1; b = 2; return a", "def f(): a = 1; b = 2; return b"),
        ("def f():\n  version = 1", "def f():\n  version = 2"),
        ("def f(): g()\ndef f(): h()", "def f(): i()\ndef f(): h()"),
        ("if a:\n  b()\n  c()", "if a:\n  b()\nc()"),
        ("if TYPE_CHECKING: ...\nelse: a = 1", "if TYPE_CHECKING: ...\nelse: a = 2"),
        ("a = g(1)", "a = g(2)"),
        ("a = column.cast(b, c)", "a = c"),
        ("a = cast(b, c, d)", "a = c"),
        ("a: int = 1", "b: int = 1"),
        ("class A:\n  b: int", "class A:\n  c: int"),
        ("class A: ...", "class B: ..."),
        ("class A(B): ...", "class A(C): ..."),
        ("class A: ...", "@frozen\nclass A: ..."),
        ("class A: ...", "class A(metaclass=B): ..."),
        ("a = 1", "a = (1"),
        (b"# coding: latin-1\na = 'caf\xe9'", b"# coding: latin-1\na = 'caf\xe8'"),
    ],
)
def test_an_edit_that_changes_the_meaning(old, new):
    assert [file.path for file in change(old, new).meaningful] == ["shop/cart.py"]


@pytest.mark.parametrize(
    ("path", "old", "new", "count"),
    [
        ("a.js", "f('a')", 'import b from "b"\nf("a"); // c', 0),
        ("a.js", "f(a)", "f(b)", 1),
        ("a.js", None, "// Nothing.", 0),
        ("a.js", "// One.", "// Two.", 0),
        ("A.java", b'f("caf\xe9")', b'f("caf\xe8")', 1),
        ("a.js", "a" * 5_000_001, "b" * 5_000_001, 1),
        ("a.txt", "f(a)", "f(b)", 0),
    ],
    ids=["layout", "argument", "new", "comment", "latin-1", "too large to read", "no program"],
)
def test_other_languages_are_compared_by_their_statements(path, old, new, count):
    assert len(change(old, new, path).meaningful) == count


@pytest.mark.filterwarnings("error")
def test_changed_functions_and_their_new_lines():
    code = change(
        "class A:\n  def f():\n    a()\n    b()\ndef renamed():\n  c = '\\d'\ndef same():\n  e()",
        "class A:\n  def f():\n    a()\n    b(1,\n      2)\ndef renamed():\n  d = '\\d'\ndef same():\n  e()\n"
        "def stub():\n  ...\ndef empty():\n  pass\n@wrap\ndef new():\n  g()",
    )
    assert [(one.path, one.name, one.line, one.body) for one in code.functions] == [
        ("shop/cart.py", "A.f", 2, range(3, 6)),
        ("shop/cart.py", "new", 15, range(16, 17)),
    ]
    assert code.new_lines == {"shop/cart.py": {4, 5, 7, *range(10, 17)}}


def test_changed_functions_of_another_language():
    source = "function f() {\n  g(%s)\n}\nfunction same() {\n  h()\n}\n"
    code = change(source % 1, source % 2 + "function empty() {\n}", "a.js")
    assert [one.name for one in code.functions] == ["f"]


def test_a_removal_has_no_new_lines():
    assert change("a()\nb()", "a()").new_lines == {}


@pytest.mark.parametrize(
    ("old", "new", "removed", "added"),
    [
        ("a = f(1, 'x')", "a = g(2)", "f", "g"),
        ("def f(): f()\ndef g(): f()", "def g(): f()", "f", ""),
        ("A = 1\ng(A)", "g(A)", "A", ""),
        ("from m import a\ng(m, a)", "g(m, a)", "from import m a", ""),
        ("class A: ...\ng(A)", "g(A)", "class A", ""),
        ("class A:\n  @d\n  def f(b): c", "class A:\n  @d\n  def f(b, c): c", "A def f b c", "A def f b c"),
        ("@d\ndef f():\n  e", "@e\ndef f():\n  d", "", ""),
        ("a = 1", None, "a shop cart py", ""),
        (None, "", "shop", "shop"),
    ],
)
def test_the_names_that_went_and_came(old, new, removed, added):
    code = change(old, new)
    found = [{name for name in names if name.isidentifier()} for names in (code.removed_names, code.added_names)]
    assert found == [set(removed.split()), set(added.split())]


def test_the_values_that_went_and_came():
    code = change("a = f(1, 'x', 3)\nb = 1", "a = g(2, 3)\nb = 1")
    assert code.literals(set()) == [({"1", '"x'}, {"2"})]
    assert code.vanished == {"f", '"x'}


@pytest.mark.parametrize(
    ("suffix", "text", "keys"),
    [
        *(("js", f"{word} f() {{ g() }}", "f") for word in ("func", "fn", "function")),
        *(("js", f"{word}('t', f)", "t") for word in ("specify", "xtest", "fit", "scenario")),
        *(("js", f"{word}(f)", word) for word in ("afterEach", "beforeAll", "before", "after")),
        *(("js", f"{word} A {{\n  fn f() {{}}\n}}", "A/f") for word in ("impl", "interface", "module")),
        *(("js", f"{word} (a) {{\n}}", "") for word in ("for", "while", "switch", "catch", "try", "match", "when")),
        *(("js", f"{word} f(a) {{\n}}", "") for word in ("else", "with", "return")),
        ("rb", "def self.build\nend", "build"),
        ("kt", "class A(b: B) {\n  fun f() {}\n}", "A/f"),
        ("js", "a = class B {\n  fn f() {}\n}", "f"),
        ("js", "module('m', () => {\n  it('t', f)\n})", "t"),
    ],
)
def test_each_word_that_opens_a_function_or_a_group(suffix, text, keys):
    assert ["/".join(key) for key in outline(text, suffix).by_key] == keys.split()


def test_each_language_has_its_words_for_true_false_and_nothing():
    words = ["True", "False", "true", "false", "null", "undefined"]
    assert [*filter(is_literal, words)] == words


@pytest.mark.parametrize(
    ("suffix", "text", "places"),
    [
        ("cs", "a\nb\nc\nF()\n{\n}", [("a", 1, 1), ("b", 2, 2), ("c", 3, 3), ("F ( ) {", 4, 5), ("}", 6, 6)]),
        ("py", "\na\nf(\n1", [("a", 1, 1), ("f ( 1", 2, 4)]),
        ("rs", 'f("a\nb")', [('f ( "a\nb )', 1, 2)]),
        ("py", "'a' 'b'", [('"a "b', 1, 1)]),
    ],
)
def test_where_an_unusual_statement_begins_and_ends(suffix, text, places):
    assert [(" ".join(one.tokens), one.line, one.end) for one in outline(text, suffix).statements] == places


def test_a_body_leaves_out_its_own_name_in_the_heading_only():
    assert outline("it('f', () => {\n  f('f')\n})", "js").units[0].body[:2] == [
        ("it", "(", ",", "(", ")", "=>", "{"),
        ("f", "(", '"f', ")"),
    ]
    assert outline("def f(): ...").units[0].body[0][:2] == ("def", "(")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a = 1", "P = ParamSpec('P')\nT = TypeVarTuple('T')\na = 1"),
        ("class A:\n  def f(): a = 1\n  def g(): ...", "class A:\n  def g(): ...\n  def f(): b = 1"),
        (None, "'Only a docstring.'"),
    ],
)
def test_more_edits_that_mean_nothing(old, new):
    assert change(old, new).meaningful == []


def test_a_method_whose_variables_were_renamed_has_not_changed():
    source = "class A:\n  def f():\n    %s = 1\n  def g():\n    h(%s)"
    assert [one.name for one in change(source % ("a", 1), source % ("b", 2)).functions] == ["A.g"]


def test_broken_python_is_compared_by_its_statements():
    assert [one.name for one in change("def f():\n  a", "def f():\n  a = = 1").functions] == ["f"]
    assert change("a = 1", "a = 1\nimport").meaningful == []


@pytest.mark.parametrize("line", ["export { a }", "module.exports = { a }"])
def test_a_name_that_is_no_longer_exported_is_gone(line):
    assert "a" in change(f"function a() {{}}\n{line}", "function a() {}", "a.js").removed_names


def test_a_value_is_no_name():
    assert change("f(1, 'x')", "f()").removed_names == set()
