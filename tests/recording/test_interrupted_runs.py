"""Whatever stops a run or breaks inside the plugin, the results stand and the report says that it is incomplete."""

import signal

import pytest

from pytest_assertiva.evidence.events import build_run, read_events

THREE_TESTS = """
    import os, signal, pytest

    def test_first(): assert os.sep
    def test_second(): {second}
    def test_third(): assert os.sep
"""


def run_with(project, second, *options, **more):
    return project.write({"test_it.py": THREE_TESTS.format(second=second)}).run("--assertiva", *options, **more)


def reasons_of(result):
    assert result.report["complete"] is False, result.output
    return " ".join(result.report["incomplete"])


@pytest.mark.parametrize(
    ("second", "options", "status", "outcome", "reason"),
    [
        ("signal.signal(2, signal.default_int_handler); signal.raise_signal(2)", [], 2, "not-run", "KeyboardInterrupt"),
        ("pytest.exit('disk full')", [], 2, "not-run", "disk full"),
        ("raise OSError", ["-x"], 1, "failed", "1 of 3 tests did not run"),
    ],
    ids=["ctrl-c", "exit", "first-failure"],
)
def test_a_stopped_run(project, second, options, status, outcome, reason):
    result = run_with(project, second, *options)
    assert result.status == status
    assert list(result.outcomes.values()) == ["passed", outcome, "not-run"]
    assert reason in reasons_of(result)
    assert "1 passed" in result.output
    assert (result.folder / "audit.html").exists()


def test_a_killed_run_does_not_leave_the_last_report(project):
    assert run_with(project, "pass").report["complete"]
    result = run_with(project, "signal.raise_signal(signal.SIGKILL)")
    assert result.status == -signal.SIGKILL
    assert reasons_of(result)
    assert not (result.folder / "audit.html").exists()
    run = build_run(read_events(result.folder / "events.jsonl"))
    assert [test.outcome for test in run.tests] == ["passed", "not-run", "not-run"]
    assert run.incomplete == ["The run stopped before its end. Run it again."]


def test_a_lost_worker(project):
    result = run_with(project, "os._exit(1)", "-n1", plugins=["xdist.plugin"])
    assert list(result.outcomes.values()) == ["passed", "failed", "passed"]
    assert "gw0" in reasons_of(result)
    assert result.test("test_third")["line"] == 5


def test_a_collection_error(project):
    result = run_with(project.write({"test_broken.py": "def ("}), "pass")
    assert result.status == 2
    assert list(result.outcomes.values()).count("not-run") == 3
    assert result.outcomes["test_broken.py"] == "error"
    assert "during collection" in reasons_of(result)


@pytest.mark.parametrize(("option", "status"), [("-knothing", 5), ("test_missing.py", 4)])
def test_a_run_without_tests_is_not_a_pass(project, option, status):
    result = run_with(project, "pass", option)
    assert result.status == status
    assert "No test ran" in reasons_of(result)


@pytest.mark.parametrize(
    "step",
    [
        "probe.lines.add_line_probes",
        "probe.lines.Marks.take",
        "probe.recorder.describe_test",
        "probe.recorder.loaded_files",
        "probe.journal._text_of",
        "conclusion.measure",
        "conclusion.build_run",
    ],
)
def test_a_fault_inside_the_plugin(project, step):
    saboteur = f"import pytest\npytest.MonkeyPatch().setattr('pytest_assertiva.{step}', lambda *a, **k: 1 / 0)"
    result = run_with(project.write({"conftest.py": saboteur}), "pytest.skip()")
    assert result.status == 0, result.output
    assert "2 passed, 1 skipped" in result.output
    assert "ZeroDivisionError" in reasons_of(result) + result.output


def test_a_fault_in_a_worker(project):
    saboteur = "from pytest_assertiva.probe import recorder\nrecorder.loaded_files = lambda: 1 / 0"
    result = run_with(project.write({"conftest.py": saboteur}), "pass", "-n1", plugins=["xdist.plugin"])
    assert (result.status, list(result.outcomes.values())) == (0, ["passed"] * 3)
    assert "ZeroDivisionError" in reasons_of(result)
    assert "Worker" not in reasons_of(result)


def test_a_test_that_removes_the_report_folder(project):
    result = run_with(project, "import shutil; shutil.rmtree('.assertiva'); os.chdir('..')")
    assert (result.status, result.report["complete"]) == (0, True)
