"""Lazy imports, t-strings and unpacking in comprehensions get the verdicts of brute force."""

from mutation_kit import SLOW_TEST, disagreements, verdict

FILES = {
    "rates.py": "RATE = 2\n\ndef scaled(n):\n    return n * RATE\n",
    "app.py": """
        lazy from rates import scaled

        def greeting(name):
            return t'"{name}" has {scaled(1)}'

        def flat(rows):
            return [*row for row in rows if row]

        def merged(tables):
            return {**table for table in tables}
    """,
    "test_app.py": """
        lazy import app, rates

        def test_loads_everything():
            app.greeting("guest")

        def test_rate():
            assert rates.RATE == 2

        def test_greeting():
            assert app.greeting("guest").strings[0] == '"'

        def test_unpacking():
            assert app.flat([[1], [2]]) == [1, 2]
            assert all(*row for row in [app.merged([{"a": 1}]).values()])
    """,
    **SLOW_TEST,
}


def test_the_engine_agrees_with_brute_force_on_new_syntax(project):
    result = project.write(FILES).run("--assertiva-mutate=app.py", "--assertiva-mutate=rates.py")
    assert verdict(result, "2", "3")["killed_by"] == "test_app.py::test_rate"
    [text] = [mutant for mutant in result.mutants if mutant["operator"] == "string"]
    assert (text["replacement"][:5], text["status"]) == ("t'XX\"", "killed")
    assert disagreements(project, result) == []
