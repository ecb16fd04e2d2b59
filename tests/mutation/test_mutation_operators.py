import pytest

from pytest_assertiva.mutation.catalog import Module, catalog
from pytest_assertiva.settings import Settings


def mutants(source, **settings):
    module = Module.parse("app.py", source.encode())
    return [(c.mutant, module.source.edited([c.edit])) for c in catalog(module, Settings(**settings), lambda *_: True)]


@pytest.mark.parametrize(
    ("operator", "before", "after"),
    [
        ("boundary", "return a < b", "return a <= b"),
        ("negation", "return a not in b", "return a in b"),
        ("arithmetic", "return (a) + b", "return (a) - b"),
        ("boolean", "return a and b", "return a or b"),
        ("condition", "return a if b else c", "return a if True else c"),
        ("constant", "return g(41)", "return g(42)"),
        ("string", "return g(b'a')", "return g(b'XXa')"),
        ("argument", "return g(a, key=b)", "return g(a, )"),
        ("return", "g(); return a", "g(); return None"),
        ("statement", "g(); h()", "pass; h()"),
        ("body", "g(); h()", "return None"),
    ],
)
def test_each_operator(operator, before, after):
    made = {(mutant.operator, program) for mutant, program in mutants(f"def f(a, b):\n    {before}\n")}
    assert (operator, f"def f(a, b):\n    {after}\n") in made


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        ('"""A docstring."""\nx: Literal[1] | None\n', {}),
        ('logger.info("a %s", 1 + 2)\n', {}),
        ("X = 1  # pragma: no mutate\n", {}),
        ('metrics.count("a", 1)\n', {"ignore_calls": ["metrics.*"]}),
        ('Part = t.Union["Version", dict[str, int]]\n_Maybe = list["Part"] | None\n', {}),
        ("DEBUG = 1\n", {"ignore_lines": ["^DEBUG"]}),
    ],
)
def test_what_is_left_alone(source, settings):
    assert mutants(source, **settings) == []


@pytest.mark.parametrize("source", ['Mode = Optional[Literal["r"]]\n', 'Rate = RATES["a"]\n', "first = list[0]\n"])
def test_what_only_resembles_a_type_is_mutated(source):
    assert "statement" in [mutant.operator for mutant, _ in mutants(source)]


def test_logging_can_be_asked_for():
    made = mutants('logger.info("a")\n', mutate_logging=True)
    assert [program for _, program in made] == ["pass\n", 'logger.info("XXa")\n']


def test_edits_that_compile_to_the_same_code_are_one_mutant():
    assert [program for _, program in mutants("def f(a):\n    return a\n")] == ["def f(a):\n    return None\n"]


def test_an_id_survives_moved_lines():
    source = "def f(a):\n    return a + 1\n"
    assert [mutant.id for mutant, _ in mutants(source)] == [mutant.id for mutant, _ in mutants("\n\n" + source)]
