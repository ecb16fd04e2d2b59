import json
from xml.etree import ElementTree

import pytest
from context_shop import CART, SHOP, TESTS


def ask(project, *words, **options):
    done = project.assertiva(*words, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def shop(make_project):
    project = make_project(SHOP).commit("Start")
    more = {"shop/cart.py": CART + "# More\n", "tests/test_cart.py": TESTS + "# More\n"}
    return project.write(more).commit("Make total() refuse nothing")


@pytest.fixture(scope="module")
def mutated(make_project):
    project = make_project(SHOP).commit()
    result = project.run("--assertiva-mutate=shop/cart.py::total", "--assertiva-mutate=shop/cart.py::postage")
    assert result.status == 0, result.output
    return project


def test_blind_gives_the_specification_and_nothing_of_the_body(shop):
    answer = ask(shop, "context", "shop/cart.py::total", "--blind")
    [function] = answer["functions"]
    assert {row["text"] for row in function["passages"]} == {
        "Prices: `total` must round down.",
        "Make total() refuse nothing",
    }
    assert "just below, at and just above 10" in function["inputs_to_try"][1]
    assert function["missing_guards"] == []
    for output in (json.dumps(answer), shop.assertiva("context", "shop/cart.py", "--blind").stdout):
        assert "def total(cents: int, quantity: int)" in output
        assert not [part for part in ("0.8", ">=", "5000", "SELECT") if part in output]


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_specification_explains_a_number(shop, tmp_path, encode):
    (spec := tmp_path / "spec.md").write_bytes(encode("# Postage\n\nIt is free from 5,000 cents.\n"))
    [function] = ask(shop, "context", "postage", "--spec", spec)["functions"]
    assert [row["text"] for row in function["passages"]] == ["Postage: It is free from 5,000 cents."]
    assert function["unexplained_literals"] == ["499 (line 14)"]


def test_a_missing_guard_and_risks_are_named(shop):
    [function] = ask(shop, "context", "cart.py::reopen", cwd="shop")["functions"]
    assert function["missing_guards"] == ["`require_owner(user, order)`, as in refund, cancel"]
    assert [risk.partition(":")[0] for risk in function["risks"]] == ["SQL", "Environment"]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["context", "totl"], "shop/cart.py::total"),
        (["context", "shop/crt.py"], "shop/cart.py"),
        (["context", "shop/cart.py:1"], "No function holds line 1"),
        (["context", " "], "empty"),
        (["context", "total", "--spec", "nowhere.md"], "nowhere.md"),
        (["context", "total", "--max-chars", "5"], "at least 1000"),
        (["context", "total", "--spec", "shop/__init__.py"], "is empty"),
        (["impact", "docs/prices.md"], "no function"),
        (["lessons", "pin", "abc"], "no lesson"),
    ],
)
def test_bad_input_is_refused_with_its_cause(shop, words, told):
    done = shop.assertiva(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert told in done.stderr


def test_an_ambiguous_name_lists_its_functions(project):
    done = project.write({"a.py": "def f(): ...\n", "b.py": "def f(): ...\n"}).assertiva("context", "f")
    assert done.returncode == 2
    assert done.stderr.split()[-2:] == ["a.py::f", "b.py::f"]


@pytest.mark.parametrize("form", [[], ["--json"]])
@pytest.mark.parametrize("target", ["long.py", "long.py::f0"])
def test_the_budget_holds_and_says_what_it_left_out(project, form, target):
    project.write({"long.py": "".join(f"def f{n}(x):\n" + "    x += 1\n" * 400 for n in range(3))})
    output = project.assertiva("context", target, "--max-chars", 1500, *form).stdout
    assert 750 < len(output) <= 1500
    assert "def f0(x)" in output
    assert json.loads(output)["left_out"]["body"] > 200 if form else "Left out for size" in output


def test_without_history_tests_are_guessed_and_the_model_is_not_imported(shop):
    done = shop.assertiva("context", "postage", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(done.stdout)["tests"] == [{"id": "tests/test_cart.py::test_never_gets_there", "guessed": True}]
    assert "argparse" in done.stderr and "pydantic" not in done.stderr


def test_a_record_replaces_the_guess_and_brings_survivors(mutated):
    answer = ask(mutated, "context", "postage")
    assert answer["tests"] == [{"id": "tests/test_cart.py::test_postage_by_name", "guessed": False}]
    assert (12, ">=", ">") in [(row["line"], row["original"], row["replacement"]) for row in answer["survivors"]]
    assert {row["line"] for row in answer["survivors"]} <= {12, 13, 14}


def test_a_lesson_is_learned_pinned_promoted_and_forgotten(mutated, project):
    def shown(where, target):
        answer = ask(where, "context", target, env={"ASSERTIVA_HOME": str(mutated.home)})
        return [row["text"].partition(".")[0] for row in answer["lessons"] if row["id"] == lesson["id"]]

    project.write({"other.py": "def adult(age):\n    return age >= 18\n"})
    [lesson] = [row for row in ask(mutated, "lessons")["lessons"] if "`>=`" in row["text"]]
    assert lesson["functions"] == ["shop/cart.py::postage", "shop/cart.py::total"]
    assert shown(mutated, "total") == ["boundary of `>=` missed in 2 functions here"]
    assert shown(mutated, "checkout") == shown(project, "adult") == []
    ask(mutated, "lessons", "pin", lesson["id"])
    assert len(shown(mutated, "checkout")) == 1
    ask(mutated, "lessons", "promote", lesson["id"])
    assert shown(project, "adult") == ["boundary of `>=` missed in 2 functions in project"]
    ask(mutated, "lessons", "forget", lesson["id"])
    assert shown(mutated, "total") == shown(project, "adult") == []


def test_lessons_of_another_version_are_refused_and_kept(project):
    project.home.mkdir()
    (file := project.home / "lessons.json").write_text('{"version": 9}')
    done = project.assertiva("lessons")
    assert (done.returncode, file.read_text()) == (2, '{"version": 9}')
    assert "version 9" in done.stderr


def test_impact_names_callers_tests_partners_and_reviewers(shop, tmp_path):
    answer = ask(shop, "impact", "total", "--report-dir", tmp_path)
    assert answer["radius"] == "MEDIUM"
    assert [row["id"] for row in answer["callers"]] == ["shop/till.py::checkout"]
    assert [row["id"] for row in answer["tests"]] == ["tests/test_cart.py::test_total"]
    assert answer["changes_with"] == [{"path": "tests/test_cart.py", "commits": 2}]
    assert answer["reviewers"] == [{"name": "Test", "commits": 2}]
    assert json.loads((tmp_path / "impact.json").read_text()) == answer
    assert shop.assertiva("impact", "postage", "--one-line").stdout.startswith("LOW: ")


def test_many_callers_are_a_high_radius_and_names_stay_text_in_the_picture(project):
    callers = "".join(f"def f{n}(): core()\n" for n in range(15))
    project.write({"core.py": "def core(): ...\n", "<b>&.py": f"from core import core\n{callers}"})
    answer = ask(project, "impact", "core.py::core")
    assert answer["radius"] == "HIGH"
    assert "<b>&.py:2" in ElementTree.parse(answer["picture"]).getroot().itertext()


def test_a_sentence_ranks_files(shop):
    assert ask(shop, "impact", "refunds are cancelled twice")["files"][0]["path"] == "shop/cart.py"
    assert ask(shop, "impact", "the checkout hangs")["files"][0]["path"] == "shop/till.py"
    assert ask(shop, "impact", "zebras gallop")["files"] == []


def test_a_condition_that_refuses_is_a_guard_and_a_rule_is_not(project):
    source = """
        function pay(order) { if (!order) return; if (order.big) return 5; if (order.closed) throw new Error(); }
        function ship(order) {}
    """
    [function] = ask(project.write({"a.js": source}), "context", "ship", "--blind")["functions"]
    assert function["missing_guards"] == ["`if !order`, as in pay", "`if order.closed`, as in pay"]
    assert "closed" not in project.assertiva("context", "a.js", "--blind").stdout


def test_references_versions_and_dates_are_no_boundaries(project):
    notes = "`wait` takes a delay up to 30s ([#6680](https://example.invalid/6680), 4eac461, 1.2.3, 2024-01-05).\n"
    project.write({"a.py": "def wait(delay): ...\n", "NOTES.md": notes})
    [function] = ask(project, "context", "wait", "--blind")["functions"]
    assert function["inputs_to_try"] == ["delay: just below, at and just above 30"]


def test_a_folder_without_functions_is_told_apart_from_a_typo(project):
    done = project.assertiva("context", "total")
    assert (done.returncode, "nor any other that can be read here" in done.stderr) == (2, True)
