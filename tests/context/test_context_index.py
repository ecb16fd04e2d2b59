import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_assertiva.context.index import tree_outline
from pytest_assertiva.context.index.store import Function, Index, load_index
from pytest_assertiva.context.ranking import neighbours

# In each, checkout calls total, which calls tax, across two files.
LANGUAGES = {
    "python": {
        "py/cart.py": 'from .rates import tax\ndef total(cents: int):\n    """Adds tax."""\n    return tax(cents) + 7\n'
        "def checkout():\n    return total(1)\n",
        "py/rates.py": "def tax(cents):\n    return cents\ndef unused():\n    pass\n",
    },
    "javascript": {
        "js/cart.js": "const { tax } = require('./rates');\n/** Adds tax. */\n"
        "function total(cents) { return tax(cents) + 7; }\nconst checkout = () => total(1);\n",
        "js/rates.js": "exports.tax = function (cents) { return cents; };\n",
    },
    "typescript": {
        "ts/cart.ts": "import { tax as due } from './rates';\nexport class Cart {\n  /** Adds tax. */\n"
        "  total(cents: number) { return due(cents) + 7; }\n  checkout() { return this.total(1); }\n}\n",
        "ts/rates.ts": "export function tax(cents: number): number { return cents; }\n",
    },
    "java": {
        "j/Cart.java": "class Cart {\n  /** Adds tax. */\n  int total(int cents) { return Rates.tax(cents) + 7; }\n"
        "  int checkout() { return total(1); }\n}\n",
        "j/Rates.java": "class Rates { static int tax(int cents) { return cents; } }\n",
    },
    "go": {
        "go/cart.go": 'package cart\nimport "x/go/rates"\n// Adds tax.\n'
        "func total(cents int) int { return rates.Tax(cents) + 7 }\nfunc checkout() int { return total(1) }\n",
        "go/rates/rates.go": "package rates\nfunc Tax(cents int) int { return cents }\n",
    },
    "rust": {
        "rs/cart.rs": "struct Cart;\nimpl Cart {\n  /// Adds tax.\n"
        "  fn total(&self, cents: u32) -> u32 { rates::tax(cents) + 7 }\n"
        '  fn checkout(&self) { println!("{}", self.total(1)); }\n}\n',
        "rs/rates.rs": "pub fn tax(cents: u32) -> u32 { cents }\n",
    },
    "c": {
        "c/cart.c": "/* Adds tax. */\nint total(int cents) { return c_tax(cents) + 7; }\n"
        "int checkout(void) { return total(1); }\n",
        "c/rates.c": "int c_tax(int cents) { return cents; }\n",
    },
    "cpp": {
        "cpp/cart.cpp": "// Adds tax.\nint Cart::total(int cents) { return Rates::tax(cents) + 7; }\n"
        "int Cart::checkout() { return this->total(1); }\n",
        "cpp/rates.hpp": "class Rates { public: static int tax(int cents) { return cents; } };\n",
    },
    "csharp": {
        "cs/Cart.cs": "namespace Shop;\nclass Cart {\n  /// Adds tax.\n"
        "  int total(int cents) { return Rates.Tax(cents) + 7; }\n  int Checkout() => total(1);\n}\n",
        "cs/Rates.cs": "static class Rates { public static int Tax(int cents) { return cents; } }\n",
    },
}
TROUBLE = {"broken.py": "def (:\n", "broken.go": "package x\nfunc ( {\n", "generated.js": b"f();\n" * 1_000_000}


@pytest.fixture(scope="module")
def polyglot(make_project):
    return make_project({path: text for files in LANGUAGES.values() for path, text in files.items()} | TROUBLE).commit()


@pytest.fixture
def calls(project, monkeypatch):
    monkeypatch.setenv("ASSERTIVA_HOME", str(project.home))

    def find(files):
        index = load_index(project.write(files).root)
        names = [function.name for function in index.functions]
        return {(names[a], names[b]): sure for a, callees in index.callees.items() for b, sure in callees.items()}

    return find


@pytest.mark.parametrize("language", LANGUAGES)
def test_callers_and_callees_are_found_beside_files_that_cannot_be_read(polyglot, language):
    cart, rates = LANGUAGES[language]
    done = polyglot.assertiva("context", f"{cart}::total", "--json")
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    found = {row["relation"]: row for row in answer["neighbours"]}
    assert len(answer["neighbours"]) == 2
    assert found["caller"]["id"].startswith(cart) and found["caller"]["id"].lower().endswith("checkout")
    assert found["callee"]["id"].startswith(rates) and found["callee"]["id"].lower().endswith("tax")
    assert not found["caller"]["guessed"] and not found["callee"]["guessed"]
    [function] = answer["functions"]
    assert function["documentation"] == ["Adds tax."]
    assert function["inputs_to_try"][0].startswith("cents: 0, 1, -1")
    assert [literal.split()[0] for literal in function["unexplained_literals"]] == ["7"]
    assert {row["path"] for row in answer["unread"]} == set(TROUBLE)


def test_a_call_on_an_unknown_object_is_a_guess(calls):
    source = """
        class Till:
            def ring(self): ...
        def typed(till: Till): till.ring()
        def untyped(thing): thing.ring()
    """
    assert calls({"a.py": source}) == {("typed", "Till.ring"): True, ("untyped", "Till.ring"): False}


def test_a_parameter_hides_the_function_of_its_name(calls):
    assert calls({"a.py": "def key(): ...\ndef order(key): key()\n"}) == {}


def test_an_edit_of_the_same_size_and_a_removal_reach_the_cached_index(calls, project):
    assert calls({"a.py": "from b import f, g\ndef h(): f()\n", "b.py": "def f(): ...\ndef g(): ...\n"}) == {
        ("h", "f"): True
    }
    assert calls({"a.py": "from b import f, g\ndef h(): g()\n"}) == {("h", "g"): True}
    (project.root / "b.py").unlink()
    assert calls({}) == {}


@pytest.mark.parametrize("name", ["a.py", "a.js"])
def test_a_mark_and_windows_line_ends_change_nothing(calls, name):
    text = "def f(): ...\ndef g(): f()\n" if name == "a.py" else "function f() {}\nfunction g() { f() }\n"
    assert calls({name: text.replace("\n", "\r\n").encode("utf-8-sig")}) == {("g", "f"): True}


@given(st.data())
def test_source_that_is_cut_anywhere_still_gives_an_outline(data):
    language = data.draw(st.sampled_from(sorted(set(LANGUAGES) - {"python"})))
    text = next(iter(LANGUAGES[language].values()))
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    cut = text[:start] + text[end:]
    names = [definition.name for definition in tree_outline.outline(cut, language).definitions]
    assert [details.name for details in tree_outline.details(cut, language)] == names


@given(st.sets(st.tuples(st.integers(0, 7), st.integers(0, 7))))
def test_ranks_are_shares_of_one_walk_that_reaches_every_neighbour(edges):
    callees = {a: {b: True for start, b in edges if start == a} for a, _ in edges}
    index = Index(None, [], [Function("a.py", f"f{n}", n, n) for n in range(8)], callees, {})
    scores = [neighbour.score for neighbour in neighbours(index, [0])]
    assert scores == sorted(scores, reverse=True)
    assert all(score > 0 for score in scores)
    assert sum(scores) <= 0.85 + 1e-9


def test_only_a_call_on_an_instance_may_reach_an_override(calls):
    source = """
        class Base:
            def __getitem__(self, key): ...
        class Child(Base):
            def __getitem__(self, key): ...
        def named(thing): Base.__getitem__(thing, 1)
        def typed(thing: Base): thing[1]
    """
    assert calls({"a.py": source}) == {
        ("named", "Base.__getitem__"): True,
        ("typed", "Base.__getitem__"): True,
        ("typed", "Child.__getitem__"): False,
    }


@pytest.mark.parametrize("export", ["export default function tax() {}", "function tax() {}\nmodule.exports = tax;"])
def test_a_default_export_is_followed_under_any_name(calls, export):
    files = {"rates.js": export, "cart.js": "import due from './rates.js';\nCart.prototype.total = () => due();"}
    assert calls(files) == {("Cart.total", "tax"): True}


def test_a_go_method_stays_in_its_own_package(calls):
    files = {
        "a/tree.go": "package a\nfunc (t *Tree) Grow() { t.split(); t.prune() }\n",
        "a/split.go": "package a\nfunc (t *Tree) split() {}\n",
        "b/tree.go": "package b\nfunc (t *Tree) prune() {}\n",
    }
    assert calls(files) == {("Tree.Grow", "Tree.split"): True}


def test_a_class_name_that_two_packages_have_is_a_guess(calls):
    rates = "class Rates { static void tax() {} }"
    files = {
        "a/Rates.java": rates,
        "b/Rates.java": rates,
        "c/Cart.java": "class Cart { void total() { Rates.tax(); } }",
    }
    assert calls(files) == {("Cart.total", "Rates.tax"): False}
