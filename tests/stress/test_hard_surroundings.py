"""Odd paths, no rights, no git, no room, and company. STRESS=full tries every call."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from stress_kit import CALLS, IS_FULL, Shop

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they need Linux's file names and limits")

ONLY_TESTS = {"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\ntestpaths = ["tests"]\n'}
AUDIT = CALLS["audit"]


def calls(*sample):
    return pytest.mark.parametrize("call", CALLS if IS_FULL else sample)


@calls("verify")
def test_odd_names_and_link_loops(project, tmp_path, call):
    shop = Shop(type(project)(tmp_path / "a b" / "café 'x' $y [z] %s #;,&").write(ONLY_TESTS))
    for link, target in {".env": ".env", "a.py": "b.py", "b.py": "a.py", "up": ".", "gone.py": "nowhere"}.items():
        (shop.root / link).symlink_to(target)
    os.mkfifo(shop.root / "pipe.py")
    shop.project.write({os.fsdecode(b"caf\xe9.py"): "def price():\n    return 1\n"})
    done = shop.run(call, env={"API_TOKEN": "abc123def456"})
    assert done.returncode == 0, done.stdout


@calls("execute")
def test_a_read_only_home_and_no_git(project, need, call):
    shop = Shop(project.write(ONLY_TESTS))
    project.write({"locked/a.py": "", "secret.py": ""})
    (shop.root / "locked").chmod(0o444)
    (shop.root / "secret.py").chmod(0)
    shop.home.mkdir(mode=0o555)
    # Without its capabilities, root is held to permissions like any user.
    under = [need("setpriv"), "--bounding-set=-all"] if os.getuid() == 0 else []
    with shop.left_as_it_was():
        done = shop.finish(shop.start(call, under=under, env={"PATH": str(shop.temp)}))
        for spare in shop.temp.glob("assertiva-report-*"):
            assert str(spare) in done.stdout and any(spare.iterdir())
            shutil.rmtree(spare)
    cause = dict.fromkeys(("select", "verify", "hook"), "git is not installed") | {"improve": "ASSERTIVA_HOME"}
    assert (done.returncode != 0, cause.get(call, "") in done.stdout) == (call in cause, True), done.stdout


@calls("record", "audit")
def test_no_room_for_a_report(project, need, call):
    shop = Shop(project)
    done = shop.run(call, under=[need("prlimit"), "--fsize=30000"], env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert "File too large" in done.stdout or call in ("context", "impact", "lessons"), done.stdout
    assert not [file for file in (*shop.home.rglob("*"), *shop.root.glob(".assertiva/*")) if file.suffix == ".html"]


@pytest.mark.parametrize("call", ["mutate", "verify"])
def test_a_failure_on_a_full_disk_is_no_evidence(project, need, call):
    shop = Shop(project)
    mounting = 'mount -t tmpfs -o size=900k none "$0" && exec "$@"'
    under = [need("unshare"), "--map-root-user", "--mount", "sh", "-c", mounting, shop.temp]
    if subprocess.run([*under, "true"], capture_output=True).returncode:
        pytest.skip("this user may not mount a file system")
    output = " ".join(shop.run(call, under=under, env={"COLUMNS": "999"}).stdout.split())
    assert f"No space left on device: '{shop.temp}'" in output
    assert "killed" not in output and "Passed" not in output


def test_two_runs_at_once_each_give_their_own_answer(project):
    shop = Shop(project)
    # Each waits at its export, after its report has been written, until that is read.
    pipes = [shop.folder / name for name in ("first", "second")]
    runs = []
    with shop.left_as_it_was():
        for pipe, more in zip(pipes, ([], ["--fail-on=gap"]), strict=True):
            os.mkfifo(pipe)
            runs.append(shop.start((*AUDIT, "--json", f"--sarif={pipe}", *more), stderr=None))
            shop.wait_for(lambda more=more: [bool(gates) for gates in gates_on_disk(shop)] == [bool(more)])
        assert all(json.loads(pipe.read_bytes())["runs"] for pipe in pipes)
        assert [len(json.loads(shop.finish(run).stdout)["gates"]) for run in runs] == [0, 1]


def gates_on_disk(shop):
    return [json.loads(file.read_bytes())["gates"] for file in shop.home.glob("projects/*/reports/audit.json")]


@calls("record")
def test_the_same_call_twice_at_once(project, call):
    shop = Shop(project)
    with shop.left_as_it_was():
        for done in [*map(shop.finish, [shop.start(call), shop.start(call)])]:
            assert done.returncode == 0 or "is at work on this project" in done.stdout, done.stdout
    for file in shop.root.glob(".assertiva/events.jsonl"):
        assert [json.loads(line)["event"] for line in file.read_bytes().splitlines()].count("end") == 1
