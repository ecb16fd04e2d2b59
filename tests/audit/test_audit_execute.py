import os
import shutil
import signal
import sys

import pytest
from audit_support import NO_SETTINGS, PYTEST, Audited, bare_environment, contents, is_gone, start_audit, wait_until

SECRET = "s3cr3t-0123456789-abcdefghijklmnopqrstuvwxyz-9876543210"
SHOP = {
    "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-x --strict-markers"\n',
    ".env": "SHOP_API_KEY='from-a-file-42x'\n",
    "lib/shop/__init__.py": "def total(prices):\n    return sum(prices)\n",
    "conftest.py": "def pytest_assertiva_findings(suite):\n    return []\n",
    "tests/test_shop.py": """
        import importlib.metadata, os, pathlib, subprocess, sys
        import pytest, shop

        def test_shows_a_secret():
            assert os.environ["LET_TOKEN"] == "other", pathlib.Path(".env").read_text()

        def test_total():
            assert shop.total([1, 2]) == 3

        def test_never_checks():
            for price in []:
                assert shop.total([price]) == price

        def test_writes():
            pathlib.Path("lib/shop/__init__.py").write_text("spoilt = True")
            pathlib.Path(shop.__file__).with_name("new.txt").write_text("x")
            assert pathlib.Path("lib/shop/new.txt").exists()

        def test_a_child_imports_the_copy():
            said = subprocess.check_output([sys.executable, "-c", "import shop; print(shop.__file__)"], text=True)
            assert said.strip() == shop.__file__

        def test_variables():
            assert not {"GITHUB_TOKEN", "DATABASE_URL", "PYTEST_ADDOPTS", "AWS_PROFILE"} & os.environ.keys()
            assert (os.environ["SHOP_MODE"], os.environ["CONSENTED_KEY"]) == ("test", "yes")

        def test_nothing_of_ours_is_installed():
            assert "pytest-assertiva" not in {one.name for one in importlib.metadata.distributions()}

        @pytest.mark.assertiva_waive("no-check", reason="smoke")
        @pytest.mark.parametrize("token", [os.environ["LET_TOKEN"]])
        def test_named_after_a_secret(token):
            pass
    """,
}


@pytest.fixture(scope="module")
def shop(make_project):
    project = make_project(SHOP)
    site = bare_environment(project.root / ".venv", PYTEST)
    (site / "shop.pth").write_text(f"{project.root / 'lib'}\nimport helper\n")
    (site / "helper.py").write_text("")
    project.home.mkdir()
    (project.home / "consent.toml").write_text(f'[[project]]\nroot = "{project.root}"\nenv = ["CONSENTED_*"]\n')
    project.before = contents(project.root)
    variables = {"LET_TOKEN": SECRET, "GITHUB_TOKEN": "x", "DATABASE_URL": "postgres://db.invalid/shop"}
    variables |= {"PYTEST_ADDOPTS": "-k nothing", "AWS_PROFILE": "live", "SHOP_MODE": "test", "CONSENTED_KEY": "yes"}
    return project, Audited(project, "--execute", "--pass-env", "LET_TOKEN", env=variables)


def test_a_failing_suite_runs_to_its_end_and_exits_with_0(shop):
    _, audited = shop
    failed = [test for test, outcome in audited.outcomes.items() if outcome != "passed"]
    assert failed == ["tests/test_shop.py::test_shows_a_secret"]
    assert (audited.status, audited.report["status"]) == (0, "FAIL")
    assert audited.report["headline"]["text"] == "FAIL: 1 of 8 tests fail"


def test_checks_and_reach_are_recorded_in_the_projects_own_environment(shop):
    _, audited = shop
    [attempt] = audited.test("test_total")["attempts"]
    assert [(check["path"], check["line"]) for check in attempt["assertions"]] == [("tests/test_shop.py", 8)]
    assert attempt["reach"]["lib/shop/__init__.py"] == "4"
    [finding] = [found for found in audited.report["findings"] if found["rule"] == "assertion-never-ran"]
    assert finding["provenance"] == "observed"
    assert finding["reproduce"] == "assertiva audit --pass-env=LET_TOKEN --only=tests/test_shop.py::test_never_checks"


def test_the_project_and_its_environment_are_byte_identical(shop):
    project, _ = shop
    assert contents(project.root) == project.before


def test_no_secret_is_in_any_file_that_is_kept(shop):
    project, audited = shop
    kept = b"".join(data for path, data in contents(project.home).items() if type(data) is bytes)
    for secret in (SECRET[:12], SECRET[-12:], "from-a-file-42x"):
        assert secret.encode() not in kept
    assert "[redacted]" in audited.test("test_shows_a_secret")["attempts"][0]["failure"]
    assert "GITHUB_TOKEN" in audited.report["environment"]["variables withheld"]


def test_a_changed_project_file_exits_with_3_and_is_named(project):
    test = f"""
        import os, pathlib
        def test_reaches_back():
            root = pathlib.Path({str(project.root)!r})
            (root / "data.txt").write_text("new")
            (root / "same.txt").write_text("old")
            (root / "added.txt").touch()
            (root / "gone.txt").unlink()
    """
    project.write({"test_back.py": test, "data.txt": "old", "same.txt": "old", "gone.txt": ""})
    audited = Audited(project, "--execute")
    assert (audited.status, audited.report["changed_files"]) == (3, ["added.txt", "data.txt", "gone.txt"])
    assert "added.txt, data.txt, gone.txt" in audited.errors


def test_a_run_that_imports_the_original_is_blocked(project):
    conftest = f"import sys\nsys.path.insert(0, {str(project.root)!r})\nimport cart\n"
    project.write({"cart.py": "x = 1\n", "conftest.py": conftest, "test_cart.py": "def test_x(): pass\n"})
    before = contents(project.root)
    audited = Audited(project, "--execute")
    assert (audited.status, audited.report["status"]) == (4, "BLOCKED")
    assert "still import the original `cart.py`" in audited.report["incomplete"][0]
    assert contents(project.root) == before


@pytest.mark.parametrize(
    ("files", "arguments", "words"),
    [
        ({}, ["--python", "../bare"], "has no pytest"),
        ({}, ["--python", "../nothing/python"], "There is no Python at"),
        (
            {"test_x.py": "import left_pad\ndef test_x(): ...\n", "requirements.txt": "Left-Pad>1"},
            [],
            "import left_pad.",
        ),
        ({"conftest.py": "import absent_library\n"}, [], "No module named 'absent_library'"),
    ],
)
def test_what_cannot_run_is_blocked_with_the_reason(project, files, arguments, words):
    bare_environment(project.root.parent / "bare")
    audited = Audited(project.write({"test_x.py": "def test_x(): pass\n"} | files), "--execute", *arguments)
    assert (audited.status, audited.report["status"]) == (4, "BLOCKED")
    assert words in audited.report["components"][0]["reason"]


def test_an_older_pytest_gives_outcomes_without_checks(project):
    site = bare_environment(project.root.parent / "old", PYTEST)
    # The real pytest, in a folder of its own that gives an older version number.
    package = (site / "_pytest").resolve()
    (site / "_pytest").unlink()
    shutil.copytree(package, site / "_pytest", copy_function=os.symlink, ignore=shutil.ignore_patterns("_version*"))
    (site / "_pytest" / "_version.py").write_text("version = '7.4.4'\nversion_tuple = (7, 4, 4)\n")
    tests = "import pytest\ndef test_a(): assert 1\ndef test_b(): assert 0\ndef test_c(): pytest.xfail()\n"
    audited = Audited(project.write({"test_x.py": tests}), "--execute", "--python", "../old")
    assert list(audited.outcomes.values()) == ["passed", "failed", "xfailed"]
    assert not audited.test("test_a")["attempts"][0]["observed"]


def sleeper(note):
    return f"""
        import os, pathlib, time
        def test_quick():
            assert os.getpid()
        def test_sleeps():
            pathlib.Path({f"{note}.new"!r}).write_text(str(os.getpid()))
            os.rename({f"{note}.new"!r}, {str(note)!r})
            time.sleep(600)
    """


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_nothing_is_left_however_it_is_stopped(project, tmp_path, how):
    note, temp = tmp_path / "pid", tmp_path / "temp"
    temp.mkdir()
    before = contents(project.write({"test_slow.py": sleeper(note)}).root)
    project.write({"../out/audit.json": "{}"})
    audit = start_audit(project, "--execute", "--report-dir=../out", TMPDIR=str(temp))
    try:
        wait_until(note.exists)
        audit.send_signal(how)
        assert audit.wait(60) == (4 if how == signal.SIGINT else -how)
    finally:
        audit.kill()
    wait_until(lambda: is_gone(int(note.read_text())) and not os.listdir(temp))
    assert not os.listdir(tmp_path / "out"), "The report before must not pass for this one."
    assert contents(project.root) == before


def test_mutants_meet_only_the_tests_that_were_asked_for(project):
    check = "import cart\ndef test_it():\n    assert cart.fee() {}\n"
    files = {"test_weak.py": check.format("!= 'x'"), "test_strong.py": check.format("== 5")}
    project.write(files | {"cart.py": "def fee():\n    return 5\n"})
    audited = Audited(project, "--only=test_weak.py", "--mutate=cart.py", "--workers=1")
    assert list(audited.outcomes) == ["test_weak.py::test_it"]
    assert {mutant["status"] for mutant in audited.report["mutation"]["mutants"]} == {"survived"}


def test_a_monorepo_is_audited_by_component(project):
    library = "def double(n):\n    return n * 2\n"
    project.write(
        {
            "pyproject.toml": "[tool.ruff]\n",
            "libs/maths/pyproject.toml": NO_SETTINGS["pyproject.toml"],
            "libs/maths/src/maths.py": library,
            "libs/maths/tests/test_it.py": """
                import unittest, maths
                class Maths(unittest.TestCase):
                    def test_zero(self):
                        self.assertEqual(maths.double(0), 0)
            """,
            "app/pytest.ini": "[pytest]\npythonpath = ../libs/maths/src\n",
            "app/tests/test_it.py": "import maths\ndef test_three():\n    assert maths.double(3) == 6\n",
        }
    )
    audited = Audited(project, "--mutate", "libs/maths/src", "--prove", "--workers=1", "--python", sys.executable)
    components = [(one["path"], one["runner"], one["status"]) for one in audited.report["components"]]
    assert components == [("app", "pytest", "PASS"), ("libs/maths", "unittest", "PASS")]
    assert list(audited.outcomes) == [
        "app/tests/test_it.py::test_three",
        "libs/maths/tests/test_it.py::Maths::test_zero",
    ]
    assert audited.test("test_three")["proof"]["verdict"] == "proven"
    # The library's own test lets `n * 3` live. The application's does not.
    mutants = audited.report["mutation"]["mutants"]
    assert {mutant["status"] for mutant in mutants} == {"killed"}
    assert {mutant["killed_by"] for mutant in mutants} <= audited.outcomes.keys()
