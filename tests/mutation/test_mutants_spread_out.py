import json
import socket
import subprocess
import sys

import pytest
from mutation_kit import SLOW_TEST, statuses

APP = {
    "app.py": "def f(x):\n    return x + 1\n\ndef g(x):\n    return x * 2\n",
    "test_app.py": "import app\ndef test_f():\n    assert app.f(1) == 2\ndef test_g():\n    assert app.g(1)\n",
    **SLOW_TEST,
}
MUTATE = ("--assertiva-mutate=app.py", "--assertiva-no-cache")


@pytest.fixture(scope="module")
def expected(make_project):
    return statuses(make_project(APP).run(*MUTATE, "--assertiva-workers=1"))


def test_shards_merge_into_the_whole(project, expected):
    project.write(APP)
    for number in (1, 2):
        project.run(*MUTATE, f"--assertiva-shard={number}/2", f"--assertiva-dir=shard-{number}")
    merged = project.assertiva("merge", "shard-1", "shard-2", "--json", "--fail-on=survivors")
    report = json.loads(merged.stdout)
    assert {mutant["id"]: mutant["status"] for mutant in report["mutation"]["mutants"]} == expected
    assert (merged.returncode, report["complete"], len(report["tests"])) == (1, True, 3)

    half = project.assertiva("merge", "shard-1")
    assert (half.returncode, "Shard 2/2 is missing." in half.stdout) == (4, True)

    project.write({"app.py": APP["app.py"] + "\nX = 1\n"}).run("--assertiva", "--assertiva-dir=later")
    refused = project.assertiva("merge", "shard-1", "later")
    assert (refused.returncode, "app.py differs" in refused.stderr) == (2, True)


def test_shares_of_the_tests_add_up_and_a_component_gets_its_folder(project):
    project.write({f"api/{name}": text for name, text in (APP | {"pytest.ini": "[pytest]\n"}).items()})
    for name in ("f", "g"):
        project.run(f"test_app.py::test_{name}", f"--assertiva-dir=../{name}", cwd="api")
    report = json.loads(project.assertiva("merge", "f", "g", "--json").stdout)
    assert [test["id"] for test in report["tests"]] == ["api/test_app.py::test_f", "api/test_app.py::test_g"]
    assert [file["missing"] for file in report["coverage"]["files"] if file["path"] == "api/app.py"] == [[]]


@pytest.mark.parametrize("content", [None, "{", '{"schema": 1, "complete": false}'])
def test_a_folder_without_a_finished_report_is_refused(project, content):
    project.write({"out/other.txt": ""} if content is None else {"out/audit.json": content})
    refused = project.assertiva("merge", "out")
    assert (refused.returncode, "audit.json" in refused.stderr, "Traceback" in refused.stderr) == (2, True, False)


def test_xdist_workers_share_the_mutants(project, expected):
    result = project.write(APP).run(*MUTATE, "-n", "2", plugins=["xdist.plugin"])
    assert (statuses(result), result.report["mutation"]["workers"]) == (expected, 2)


def test_a_gateway_on_loopback_runs_mutants(project, expected):
    project.write(APP)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
    environment = project.environment(["xdist.plugin"])
    with subprocess.Popen(command, cwd=project.root, env=environment, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            result = project.run(*MUTATE, f"--tx=socket={address}", plugins=["xdist.plugin"])
        finally:
            server.kill()
    assert statuses(result) == expected


def test_the_mutants_of_a_lost_worker_go_to_another(project, expected):
    gateways = ("--tx=popen//python=/no/such/python", f"--tx=popen//python={sys.executable}")
    result = project.write(APP).run(*MUTATE, *gateways, plugins=["xdist.plugin"])
    assert statuses(result) == expected
    assert "A worker was lost" in result.report["mutation"]["notes"][0]
    alone = project.run(*MUTATE, gateways[0], "--assertiva-fail-on=survivors", plugins=["xdist.plugin"])
    assert (alone.status, set(statuses(alone).values())) == (1, {"not-run"})
