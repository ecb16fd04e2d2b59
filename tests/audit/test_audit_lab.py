"""The lab, as other commands use it."""

import sys

import pytest
from audit_support import PYTEST, bare_environment

from pytest_assertiva.settings import Settings
from pytest_assertiva.workspace.lab import Request, Setup, open_lab

FILES = {
    "src/cart.py": "LIMIT = 1\n",
    "src/extra.py": "",
    "test_a.py": """
        import pytest, time, os, cart
        SEEN = []
        def test_first():
            SEEN.append(1)
            time.sleep(float(os.environ.get("NAP", 0)))
        def test_needs_to_be_alone():
            assert not SEEN
        @pytest.mark.parametrize("n", [1, 2])
        def test_limit(n):
            assert n <= cart.LIMIT
    """,
    "test_b.py": "import extra\ndef test_b(): pass\n",
}


@pytest.fixture(scope="module")
def copy(make_project):
    project = make_project(FILES)
    site = bare_environment(project.root.parent / "env", PYTEST)
    (site / "cart.pth").write_text(str(project.root / "src"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASSERTIVA_HOME", str(project.home))
        with open_lab(project.root, Settings(), Setup(python=str(project.root.parent / "env"))) as lab:
            yield lab.copy()


def outcomes(execution):
    return [(test.id, test.outcome) for test in execution.run.tests]


def test_a_subset_runs_in_the_order_given_and_an_absent_test_is_not_run(copy):
    copy.hold({})
    names = ["test_a.py::test_needs_to_be_alone", "test_b.py", "test_a.py::test_first", "test_a.py::test_gone"]
    assert outcomes(copy.run(Request(tests=names))) == [
        ("test_a.py::test_needs_to_be_alone", "passed"),
        ("test_b.py::test_b", "passed"),
        ("test_a.py::test_first", "passed"),
        ("test_a.py::test_gone", "not-run"),
    ]


def test_edits_are_seen_and_a_removed_module_is_not_found_in_the_original(copy):
    copy.hold({"src/cart.py": b"LIMIT = 2\n", "src/extra.py": None, "new/test_c.py": b"def test_c(): pass\n"})
    assert dict(outcomes(copy.run(Request(tests=["test_a.py::test_limit", "test_b.py", "new"])))) == {
        "test_a.py::test_limit[1]": "passed",
        "test_a.py::test_limit[2]": "passed",
        "test_b.py": "error",
        "new/test_c.py::test_c": "passed",
    }
    copy.hold({})
    assert outcomes(copy.run(Request(tests=["test_a.py::test_limit[2]"]))) == [("test_a.py::test_limit[2]", "failed")]
    assert not (copy.root / "new").exists()


def test_a_listing_runs_nothing(copy):
    copy.hold({})
    listed = copy.list()
    assert [outcome for _, outcome in outcomes(listed)] == ["not-run"] * 5
    assert (listed.run.incomplete, listed.blocked) == ([], None)


def test_a_run_is_stopped_at_its_time_limit(copy):
    stopped = copy.run(Request(variables={"NAP": "600"}, timeout=1))
    assert stopped.timed_out
    assert "stopped after 1 s" in stopped.run.incomplete[0]


def test_a_package_can_add_a_runner(project, tmp_path):
    plugin = """
        import pluggy
        from assertiva_shims.contract import Runner

        class Shell(Runner):
            name, ecosystem = "shell", "shell"
            def detect(self, folder):
                return "There is a check.sh." if (folder / "check.sh").exists() else None
            def run(self, job):
                finished = job.spawn([job.program("sh"), "check.sh"])
                yield {"event": "session", "version": 1}
                outcome = "failed" if finished.status else "passed"
                yield {"event": "attempt", "test": "check.sh::all", "outcome": outcome}
                yield {"event": "end", "duration": finished.seconds}

        @pluggy.HookimplMarker("pytest")
        def pytest_assertiva_runners():
            return [Shell()]
    """
    project.write(
        {
            "pyproject.toml": "",
            "check.sh": "exit 1\n",
            "../packages/shell_runner.py": plugin,
            "../packages/shell_runner-1.dist-info/METADATA": "Name: shell-runner\nVersion: 1\n",
            "../packages/shell_runner-1.dist-info/entry_points.txt": "[assertiva]\nshell = shell_runner\n",
        }
    )
    arguments = ("audit", "--execute", "--fail-on=failures", "--python", sys.executable)
    done = project.assertiva(*arguments, env={"PYTHONPATH": str(tmp_path / "packages")})
    assert done.returncode == 1
    assert "FAIL: 1 of 1 tests fail" in done.stdout
