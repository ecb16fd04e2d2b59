from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st
from mutation_kit import SLOW_TEST, disagreements

# Each defines `f{n}` of one number, in a way that tempts a shortcut to go wrong.
SHAPES = {
    "plain": "def f{n}(x):\n    return x {op} {k} if x > 2 else 0\n",
    "constant": "K{n} = {k}\ndef f{n}(x):\n    return x {op} K{n}\n",
    "default": "def f{n}(x, k={k}):\n    return x {op} k\n",
    "cached": "@functools.cache\ndef g{n}():\n    return {k}\ndef f{n}(x):\n    return x {op} g{n}()\n",
    "closure": "def g{n}(k):\n    return lambda x: x {op} k\nf{n} = g{n}({k})\n",
    "stateful": "S{n} = []\ndef f{n}(x):\n    S{n}.append(x)\n    return sum(S{n})\n",
    "tidy": "S{n} = []\ndef f{n}(x):\n    S{n}.append(x)\n    y = sum(S{n})\n    S{n}.clear()\n    return y\n",
    "generator": "def g{n}(x):\n    yield x {op} {k}\ndef f{n}(x):\n    return next(g{n}(x))\n",
}
CHECKS = {
    "exact": "def test_{i}():\n    assert app.f{n}({x}) == {y}\n",
    "loose": "def test_{i}():\n    assert app.f{n}({x}) is not None\n",
    "none": "def test_{i}():\n    app.f{n}({x})\n",
    "shared": (
        "@pytest.fixture(scope='session')\ndef made{i}():\n    return app.f{n}({x})\n"
        "def test_{i}_a(made{i}):\n    pass\ndef test_{i}_b(made{i}):\n    assert made{i} == {y}\n"
    ),
}
functions = st.tuples(st.sampled_from(sorted(SHAPES)), st.sampled_from("+-*"), st.integers(0, 4))
checks = st.tuples(st.sampled_from(sorted(CHECKS)), st.integers(0, 1), st.integers(0, 4))


@settings(max_examples=3, phases=[Phase.explicit, Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.lists(functions, min_size=2, max_size=2), st.lists(checks, min_size=3, max_size=6))
@example([("cached", "+", 3), ("tidy", "+", 0)], [("none", 0, 1), ("none", 1, 2), ("exact", 0, 2), ("shared", 1, 3)])
def test_the_engine_agrees_with_brute_force(make_project, parts, uses):
    program = "import functools\n" + "".join(SHAPES[s].format(n=n, op=op, k=k) for n, (s, op, k) in enumerate(parts))
    app = {}
    exec(program, app)
    tests = (CHECKS[kind].format(i=i, n=n, x=x, y=app[f"f{n}"](x)) for i, (kind, n, x) in enumerate(uses))
    project = make_project({"app.py": program, "test_app.py": "import app, pytest\n" + "".join(tests), **SLOW_TEST})
    result = project.run("--assertiva-mutate=app.py", "--assertiva-workers=1")
    assert result.mutants
    assert disagreements(project, result) == []
