import json
import shutil
import subprocess
import sys

import pytest

FILES = {
    ".gitignore": "__pycache__/\n",
    "money.py": "def add(a, b):\n    return a + b\n\n\ndef neg(a):\n    return -a\n",
    "words.py": "def shout(text):\n    return text.upper()\n",
    "tests/test_money.py": """
        import pytest
        from money import add, neg

        def test_add():
            assert add(1, 2) == 3

        @pytest.mark.slow
        def test_add_more():
            assert add(2, 2) == 4

        def test_neg():
            assert neg(1) == -1
    """,
    "tests/test_words.py": "from words import shout\ndef test_shout(): assert shout('a') == 'A'\n",
    "pyproject.toml": (
        "[project]\ndependencies = ['six==1']\n[tool.pytest.ini_options]\npythonpath = ['.']\nmarkers = ['slow']\n"
    ),
}
SINCE = "--assertiva-changed-since=HEAD"


def edit(project, path, old, new):
    file = project.root / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def names(result):
    return [test.rpartition("::")[2] for test in result.outcomes]


@pytest.fixture(scope="module")
def original(make_project):
    project = make_project(FILES).commit()
    assert project.run("--assertiva").status == 0
    return project


@pytest.fixture
def shop(original, project):
    return project.restore(original)


def test_a_green_subset_is_a_claim_about_that_subset(shop):
    edit(shop, "money.py", "a + b", "b + a")
    result = shop.run(SINCE)
    assert names(result) == ["test_add", "test_add_more"]
    assert "2 of 4 tests were chosen" in result.output
    assert "Run the full suite" in result.output
    assert [test["reason"] for test in result.report["selection"]["tests"]] == [
        *["It runs `money.py:2`, which changed."] * 2,
        *["Nothing that it was recorded using has changed."] * 2,
    ]


@pytest.mark.parametrize("more", [[], ["-n2"]], ids=["alone", "xdist"])
def test_an_empty_selection_is_no_failure(shop, more):
    edit(shop, "money.py", "a + b", "a+b  # Sum.")
    result = shop.run(SINCE, "--assertiva-fail-on=false-green", *more, plugins=["xdist.plugin"] if more else [])
    assert (result.status, result.outcomes, result.report["complete"]) == (0, {}, True), result.output
    assert "None of the 4 tests is affected" in result.output


def test_it_works_with_xdist_and_filters(shop):
    edit(shop, "money.py", "a + b", "a - b")
    result = shop.run(SINCE, "-n2", "-m", "not slow", "-k", "add or shout", plugins=["xdist.plugin"])
    assert result.outcomes == {"tests/test_money.py::test_add": "failed"}
    assert result.report["next_step"]["command"] == "pytest tests/test_money.py::test_add"


def test_a_failure_runs_first_until_it_is_mended_and_history_follows_it(shop):
    edit(shop, "words.py", "upper", "lower")
    first = shop.run(SINCE).test("test_shout")["failure"]
    shop.commit()
    edit(shop, "money.py", "return -a", "return 0 - a")
    edit(shop, "tests/test_words.py", "def test", "\n\ndef test")
    result = shop.run(SINCE)
    second = result.test("test_shout")["failure"]
    assert [line.split()[0] for line in result.output.splitlines() if "%]" in line] == [
        "tests/test_words.py",
        "tests/test_money.py",
    ]
    assert (first["novelty"], first["origin"]) == ("regression", "product")
    assert (second["novelty"], second["stability"], second["fingerprint"]) == (
        "recurring",
        "failing",
        first["fingerprint"],
    )


def test_a_change_that_was_recorded_already_is_still_a_change(shop):
    edit(shop, "money.py", "return -a", "return 0 - a")
    assert [names(shop.run(SINCE)) for _ in range(2)] == [["test_neg"]] * 2


def test_a_dependency_change_says_what_changed(shop):
    edit(shop, "pyproject.toml", "six==1", "six==2")
    result = shop.run(SINCE)
    assert len(result.outcomes) == 4
    assert "six ==1 to ==2" in result.output


def test_declared_tests_run_and_other_tools_settings_select_nothing(shop):
    marked = (
        "import pytest\n@pytest.mark.assertiva_depends('db/*')\n"
        "def test_schema(): assert 1\ndef test_idle(): assert 1\n"
    )
    shop.write({"tests/test_db.py": marked}).commit()
    settings = (
        "[tool.ruff]\nline-length = 9\n[tool.assertiva]\nalways-run = ['*::test_neg', 'tests/test_gone.py']\n"
        "affects = {'db/*.sql' = 'tests/test_words.py'}\n"
    )
    shop.write({"pyproject.toml": FILES["pyproject.toml"] + settings, "db/up.sql": "", "README.md": "Hello"})
    result = shop.run(SINCE)
    assert sorted(names(result)) == ["test_neg", "test_schema", "test_shout"]
    assert result.report["selection"]["notes"] == ["`tests/test_gone.py`, in the settings, matches no file."]


def test_without_a_recording_imports_decide(shop):
    shutil.rmtree(shop.home)
    edit(shop, "money.py", "return -a", "return 0 - a")
    result = shop.run(SINCE)
    assert names(result) == ["test_add", "test_add_more", "test_neg"]
    assert "no recording yet" in result.output


def test_a_test_keeps_the_earlier_test_that_it_needs(project):
    tests = (
        "from cart import size\nITEMS = []\ndef test_fill(): ITEMS.append(1)\n"
        "def test_idle(): pass\ndef test_size(): assert size(ITEMS) == 1\n"
    )
    project.write({"cart.py": "def size(items):\n    return len(items)\n", "test_cart.py": tests}).commit().run(
        "--assertiva"
    )
    edit(project, "cart.py", "len(items)", "0 + len(items)")
    result = project.run(SINCE)
    assert (result.status, names(result)) == (0, ["test_fill", "test_size"])


def test_mutants_of_a_line_whose_comment_changed_meet_its_tests(shop):
    edit(shop, "money.py", "return -a", "return -a  # Minus.")
    result = shop.run(SINCE, "--assertiva-mutate=money.py", "--assertiva-workers=1")
    assert names(result) == ["test_neg"]
    assert {(mutant["line"], mutant["status"]) for mutant in result.mutants} == {(6, "killed")}


def test_an_unknown_revision_and_a_shallow_clone_get_the_command_that_mends_them(shop):
    result = shop.run("--assertiva-changed-since=origin/trunk")
    assert (result.status, "git fetch origin trunk" in result.output) == (4, True)
    shop.commit()
    subprocess.run(["git", "clone", "-q", "--depth=1", shop.root.as_uri(), "clone"], cwd=shop.root.parent, check=True)
    assert "git fetch --unshallow" in shop.run("--assertiva-changed-since=HEAD~1", cwd="../clone").output


def test_a_sibling_package_is_followed(project):
    (project.root / "pyproject.toml").unlink()
    project.write(
        {
            ".gitignore": "__pycache__/\n",
            "core/pyproject.toml": "",
            "core/rates.py": "RATE = 1\n",
            "other/pyproject.toml": "",
            "other/unused.py": "A = 1\n",
            "app/pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['../core']\n",
            "app/test_rates.py": "import rates\ndef test_rate(): assert rates.RATE == 1\n",
            "app/test_alone.py": "def test_alone(): assert 1\n",
        }
    ).commit().run("--assertiva", cwd="app")
    project.write({"core/rates.py": "RATE = 22\n", "other/unused.py": "A = 22\n", "other/pyproject.toml": "a = 1"})
    assert "1 of 2 tests were chosen" in (output := project.run(SINCE, cwd="app").output)
    assert "1 failed in" in output


def test_audit_runs_the_same_subset(shop):
    edit(shop, "money.py", "return -a", "return a")
    done = shop.assertiva("audit", "--changed-since=HEAD", "--json", "--python", sys.executable)
    report = json.loads(done.stdout)
    assert {test["id"]: test["outcome"] for test in report["tests"]} == {"tests/test_money.py::test_neg": "failed"}
    assert len(report["selection"]["tests"]) == 4


def test_audit_with_an_empty_selection_is_done(shop):
    shop.write({"README.md": "Hello"})
    done = shop.assertiva("audit", "--changed-since=HEAD", "--fail-on=failures,false-green", "--python", sys.executable)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "None of the 4 tests is affected" in done.stdout
