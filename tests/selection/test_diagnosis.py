import json
import shlex
import subprocess
import sys

import pytest

SHOP = {
    "shop.py": """
        RATE = 10
        STATE = {}

        def total(prices):
            found = sum(prices)
            if found > 100:
                return found - 5
            return found

        def checkout(prices):
            return {"due": total(prices)}

        def owner(order):
            return order["owner"]
    """,
    "tests/conftest.py": """
        import pytest

        @pytest.fixture
        def database():
            raise ConnectionRefusedError("no server")
    """,
    "tests/test_shop.py": """
        import pytest
        import shop

        @pytest.mark.parametrize("n", range(101, 299))
        def test_discount(n):
            assert shop.total([n]) == n - 5

        def test_checkout():
            assert shop.checkout([200])["due"] == 195

        def test_large():
            assert shop.total([60, 60]) == 115

        def test_small():
            assert shop.total([1]) == 1

        @pytest.mark.parametrize("order", [{}, {"a": 1}])
        def test_owner(order):
            assert shop.owner(order)

        def test_rate():
            assert shop.RATE == 10

        def test_stored(database):
            assert database
    """,
    "tests/test_broken.py": "import no_such_library\n",
}


def diagnose(project, *arguments):
    done = project.assertiva("diagnose", "--json", "--seed=1", "--python", sys.executable, *arguments)
    assert done.returncode == 0, done.stderr + done.stdout[:2000]
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def shop(make_project):
    project = make_project(SHOP).commit()
    source = project.root / "shop.py"
    source.write_text(source.read_text().replace("- 5", "- 6").replace("= 10", "= 11"))
    return project


@pytest.fixture(scope="module")
def groups(shop):
    return diagnose(shop, "--experiments=1", "--repeat=2")["groups"]


def test_two_hundred_failures_with_one_cause_are_one_group(groups):
    assert [len(group["tests"]) for group in groups] == [200, 2, 1, 1, 1]
    assert groups[0]["experiment"]["kind"] == "fails-alone"
    assert groups[0]["reproduce"].startswith("pytest ")


def test_each_group_has_its_stage_and_origin(groups):
    found = {
        group["test"].rpartition("::")[2].partition("[")[0]: (group["stage"], group["origin"]) for group in groups[1:]
    }
    assert found == {
        "test_owner": ("step", "product"),
        "test_rate": ("assertion", "product"),
        "test_stored": ("fixture", "environment"),
        "tests/test_broken.py": ("collection", "environment"),
    }
    assert [group["fixture"] for group in groups if group["fixture"]] == ["database"]


def test_the_changed_line_is_the_first_suspect_even_if_no_test_runs_it(groups):
    [rate] = [group for group in groups if group["test"].endswith("test_rate")]
    assert [group["suspects"][0]["code"] for group in (groups[0], rate)] == ["return found - 6", "RATE = 11"]


def test_the_output_is_short_unless_whole_traces_are_asked_for(shop):
    short, full = (
        shop.assertiva("diagnose", "--experiments=0", "--python", sys.executable, *more) for more in ([], ["--full"])
    )
    assert len(short.stdout.splitlines()) <= 42
    assert "Causes: 5" in short.stdout
    assert "def test_owner(order):" in full.stdout
    assert "def test_owner(order):" not in short.stdout


def test_a_wrong_path_is_refused(shop):
    done = shop.assertiva("diagnose", "tests/test_shoop.py::test_rate")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


def test_an_end_to_end_failure_points_to_smaller_tests(project):
    project.write(
        SHOP
        | {
            "tests/test_broken.py": "",
            "tests/test_shop.py": """
        import subprocess, sys, shop

        def test_command():
            assert subprocess.check_output([sys.executable, "-c", "import shop; print(shop.total([101]))"]) == b"96\\n"

        def test_sum():
            assert shop.total([1]) == 1
    """,
        }
    ).commit()
    source = project.root / "shop.py"
    source.write_text(source.read_text().replace("- 5", "- 6"))
    [group] = diagnose(project, "--experiments=0")["groups"]
    assert group["smaller_tests"] == {"tests/test_shop.py::test_sum": "passed"}


def test_a_polluter_among_a_thousand_tests_is_named_within_fifteen_runs(project):
    # The pollution goes through a library, so that nothing in the code hints at the polluter.
    fillers = "import pytest\n@pytest.mark.parametrize('n', range(499))\ndef test_n(n): assert n >= 0\n"
    project.write(
        {
            "test_a.py": fillers,
            "test_b.py": "import csv\ndef test_polluter(): assert csv.field_size_limit(5)\n",
            "test_c.py": fillers,
            "test_d.py": "import csv\ndef test_victim(): assert csv.field_size_limit() > 5\n",
        }
    )
    report = diagnose(project)
    [group] = report["groups"]
    assert len(report["tests"]) == 1000
    assert group["experiment"]["polluters"] == ["test_b.py::test_polluter"]
    assert report["runs"] <= 15
    again = subprocess.run(
        [sys.executable, "-m", *shlex.split(group["reproduce"])],
        cwd=project.root,
        env=project.environment(),
        capture_output=True,
        text=True,
    )
    assert "1 failed, 1 passed" in again.stdout


def test_an_enabler_is_named(project):
    project.write(
        {
            "test_a.py": (
                "SEEN = []\ndef test_add(): SEEN.append(1)\ndef test_other(): pass\ndef test_has(): assert SEEN\n"
            )
        }
    )
    [group] = diagnose(project, "test_has")["groups"]
    assert (group["experiment"]["enablers"], group["experiment"]["shared"]) == (["test_a.py::test_add"], ["SEEN"])


def test_a_file_that_pollutes_by_being_imported_is_named(project):
    project.write(
        {
            "test_a.py": "import os\nos.environ['MODE'] = 'x'\ndef test_innocent(): pass\n",
            "test_b.py": "import os\ndef test_victim(): assert 'MODE' not in os.environ\n",
        }
    )
    assert diagnose(project)["groups"][0]["experiment"]["polluters"] == ["test_a.py"]


@pytest.mark.parametrize(
    ("check", "cause"),
    [("hash('a') % 2", "hash-seed"), ("random.random() < 0.5", "random-seed")],
    ids=["hash", "random"],
)
def test_a_flaky_test_has_a_rate_and_the_seed_that_decides(project, check, cause):
    project.write({"test_a.py": f"import random\ndef test_luck(): assert {check}\n"})
    [group] = diagnose(project, "test_a.py::test_luck", "--repeat=5")["groups"]
    experiment = group["experiment"]
    assert (experiment["kind"], experiment["depends_on"]) == ("flaky", cause)
    assert 0 < experiment["failures_alone"] < experiment["runs_alone"]
    assert str(experiment["seed"]) in group["reproduce"]
    assert "assert" in group["first_failure"]
