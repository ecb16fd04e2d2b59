import json
import signal
import time

import psutil
import pytest
from mutation_kit import SLOW_TEST, disagreements, statuses, verdict

SHOP = {
    "shop.py": """
        def is_bulk(count):
            return count >= 10

        def label(name):
            return "item " + name
    """,
    "test_shop.py": """
        import shop

        def test_bulk():
            assert shop.is_bulk(50) and not shop.is_bulk(1)

        def test_label():
            assert shop.label("a") == "item a"
    """,
    **SLOW_TEST,
}
MUTATE = ("--assertiva-mutate=shop.py", "--assertiva-workers=1")


def rerun(result):
    return {mutant["function"] for mutant in result.mutants if not mutant.get("cached")}


def test_an_id_that_is_new_in_each_run_does_not_make_survivors_run_again(project):
    tests = """
        import datetime, uuid, pytest

        @pytest.mark.parametrize("text", [str(datetime.datetime.now().time()), str(uuid.uuid4()), repr(object())])
        def test_text(text):
            assert text
    """
    first = project.write({**SHOP, "test_ids.py": tests}).run(*MUTATE)
    assert "survived" in statuses(first).values()
    assert rerun(project.run(*MUTATE)) == set()


def test_verdicts_are_reused_only_while_what_they_rest_on_is_unchanged(project):
    first = project.write(SHOP).run(*MUTATE, "--assertiva-fail-on=survivors")
    assert (first.status, verdict(first, ">=", ">")["status"]) == (1, "survived")
    again = project.run(*MUTATE)
    assert (again.status, rerun(again), statuses(again)) == (0, set(), statuses(first))

    project.write({"test_edge.py": "import shop\ndef test_edge():\n    assert shop.is_bulk(10)\n"})
    better = project.run(*MUTATE, "--assertiva-fail-on=survivors")
    survivors = {name for name, status in statuses(first).items() if status == "survived"}
    assert {mutant["id"] for mutant in better.mutants if not mutant.get("cached")} == survivors
    assert better.status == 0

    project.write({"test_shop.py": SHOP["test_shop.py"].replace(' == "item a"', "")})
    assert verdict(project.run(*MUTATE), '"item "', '"XXitem "')["status"] == "survived"


def test_only_changed_lines_are_mutated(project):
    project.write(SHOP).commit().write({"shop.py": SHOP["shop.py"].replace("10", "12")})
    result = project.run(*MUTATE, "--assertiva-changed-since=HEAD")
    assert {mutant["function"] for mutant in result.mutants} == {"is_bulk"}


def test_a_replay_shows_the_traceback_of_one_mutant(project):
    killed = verdict(project.write(SHOP).run("--assertiva-mutate=shop.py::label"), '"item "', '"XXitem "')
    result = project.run(*MUTATE, f"--assertiva-replay={killed['id']}")
    assert "assert 'XXitem a' == 'item a'" in result.output
    assert list(statuses(result)) == [killed["id"]]


def test_a_spent_budget_gives_a_partial_result_that_passes_no_gate(project):
    result = project.write(SHOP).run(*MUTATE, "--assertiva-budget=0.01", "--assertiva-fail-on=survivors")
    assert (result.status, set(statuses(result).values())) == (1, {"not-run"})
    assert "partial" in result.output


def test_a_red_suite_is_refused(project):
    result = project.write(SHOP | {"test_red.py": "def test_red():\n    assert 0\n"}).run(*MUTATE)
    assert "test_red.py::test_red fails" in result.report["mutation"]["refusal"]
    assert result.status == 1


@pytest.mark.parametrize(
    ("option", "advice"),
    [
        ("--assertiva-mutate=shpo.py", "Did you mean 'shop.py'?"),
        ("--assertiva-mutate=shop.py::lable", "Did you mean 'label'?"),
        ("--assertiva-shard=3/2", "K/N"),
    ],
)
def test_a_bad_request_is_refused_before_any_test_runs(project, option, advice):
    result = project.write(SHOP).run(*MUTATE, option)
    assert (result.status, advice in result.output, "passed" in result.output) == (4, True, False)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8-sig"])
def test_any_encoding_and_line_end_can_be_spliced(project, encoding):
    cookie = "# coding: latin-1\r\n" * (encoding == "latin-1")
    app = f'{cookie}def f(x):\r\n    return "é" * x\r\n'.encode(encoding)
    tests = 'import app\ndef test_f():\n    assert app.f(1).endswith("é")\n'
    result = project.write({"app.py": app, "test_app.py": tests}).run("--assertiva-mutate=app.py")
    assert set(statuses(result).values()) == {"killed", "survived"}
    assert disagreements(project, result) == []


def start_and_wait_for_a_verdict(project):
    """The last mutants wait, in their trial, for a file that is not there yet."""
    waits = """
        import os, time, shop

        def test_waits():
            while shop.label("a") != "item a" and not os.path.exists(os.environ["ASSERTIVA_HOME"] + "/go"):
                time.sleep(0.05)
            assert shop.label("a") == "item a"
    """
    only_bulk = SHOP["test_shop.py"].partition("def test_label")[0]
    scratch = project.home / "tmp"
    scratch.mkdir(parents=True)
    project.write(SHOP | {"test_shop.py": only_bulk, "test_waits.py": waits})
    process = project.start(*MUTATE, env={"TMPDIR": str(scratch)})
    while not any(b"killed" in file.read_bytes() for file in project.home.glob("projects/*/mutants/*")):
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.05)
    return process, scratch


def test_an_interrupted_run_keeps_its_verdicts_and_the_next_goes_on(project):
    process, _ = start_and_wait_for_a_verdict(project)
    process.send_signal(signal.SIGINT)
    stopped = project.finish(process)
    done = {name for name, status in statuses(stopped).items() if status != "not-run"}
    assert (stopped.status, 0 < len(done) < len(stopped.mutants)) == (2, True)
    (project.home / "go").touch()
    resumed = project.run(*MUTATE)
    assert done <= {mutant["id"] for mutant in resumed.mutants if mutant.get("cached")}
    assert "not-run" not in statuses(resumed).values()


def test_kill_9_leaves_no_process_no_copy_and_no_change(project):
    process, scratch = start_and_wait_for_a_verdict(project)
    source = (project.root / "shop.py").read_bytes()
    family = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate()
    deadline = time.monotonic() + 60
    while list(scratch.glob("assertiva-*")) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert list(scratch.glob("assertiva-*")) == []
    assert [p for p in psutil.wait_procs(family, timeout=2)[1] if p.status() != psutil.STATUS_ZOMBIE] == []
    assert (project.root / "shop.py").read_bytes() == source
    assert json.loads((project.root / ".assertiva/audit.json").read_text())["complete"] is False
