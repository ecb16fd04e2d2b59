import json

from mutation_kit import splice

APP = {
    "app.py": "def f(x: int | None):\n    # A comment.\n    return x is None\n\n\nLIMIT = 5\n",
    "test_app.py": "import app\ndef test_f():\n    assert app.f(None)\n",
}


def programs(project, result):
    [file] = json.loads((result.folder / "mutation.json").read_bytes())["files"].values()
    return {splice(project.root / "app.py", mutant).decode(): mutant["status"] for mutant in file["mutants"]}


def test_its_operators_give_the_same_verdicts_in_our_engine_as_in_its_own(project):
    project.write(APP | {".assertiva.toml": 'operators = "cosmic-ray"'})
    ours = programs(project, project.run("--assertiva-mutate=app.py"))
    assert not any("int | None" not in program for program in ours)

    plain = {"app.py": APP["app.py"].replace(": int | None", ""), ".assertiva.toml": 'mutate-with = "cosmic-ray"'}
    theirs = programs(project, project.write(plain).run("--assertiva-mutate=app.py"))
    assert {program.replace(": int | None", ""): status for program, status in ours.items()} == theirs
    assert set(theirs.values()) == {"Killed", "Survived"}
