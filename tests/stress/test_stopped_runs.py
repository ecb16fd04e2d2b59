"""Ctrl-C and `kill -9` at each stage. STRESS=full tries every call, which takes several minutes."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from stress_kit import CALLS, IS_FULL, Shop

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they send POSIX signals")

# A call, a signal, and a word of the stages at which to send it.
SAMPLE = [("execute", "SIGKILL", "_survey"), ("record", "SIGINT", "write_report"), ("hook", "SIGKILL", "run_child")]
EVERY = [(call, name, "") for call in CALLS for name in ("SIGINT", "SIGKILL")]


@pytest.mark.parametrize(("call", "name", "word"), EVERY if IS_FULL else SAMPLE)
def test_a_stopped_call_leaves_nothing_and_claims_nothing(project, call, name, word):
    shop = Shop(project)
    stages = [number for number, stage in enumerate(shop.stages(call)) if word in stage]
    assert stages or IS_FULL
    for number in stages:
        shutil.rmtree(shop.home, ignore_errors=True)
        done = shop.run(call, stop=(number, name))
        assert done.returncode in (-9, 2, 4), done.stdout
        assert name == "SIGKILL" or "interrupt" in done.stdout.lower()
    if IS_FULL:
        assert shop.run(call).returncode == 0


def test_ctrl_c_before_the_mutants_runs_none(project):
    hook = "def pytest_assertiva_findings():\n    raise KeyboardInterrupt\n"
    shop = Shop(project)
    project.write({"conftest.py": hook})
    done = shop.run("mutate")
    assert (done.returncode, "Interrupted before the report" in done.stdout) == (2, True), done.stdout
    assert json.loads((shop.root / ".assertiva/audit.json").read_bytes())["complete"] is False


def test_a_page_check_killed_with_its_whole_group_leaves_no_profile(project, need):
    need("chromium")
    shop = Shop(project)
    with shop.left_as_it_was(), shop.start("page") as process:
        shop.wait_for(lambda: any("Default" in folders for _, folders, _ in os.walk(shop.temp)))
        os.killpg(process.pid, signal.SIGKILL)


def test_a_killed_server_takes_its_command_along(project):
    shop = Shop(project)
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"method": "initialize", "id": 1, "params": client},
        {"method": "notifications/initialized"},
        {"method": "tools/call", "id": 2, "params": {"name": "audit", "arguments": {"execute": True}}},
    ]
    shop.flag.mkdir()
    with shop.left_as_it_was(), shop.start(("pytest_assertiva.cli", "mcp"), stdin=subprocess.PIPE) as server:
        for message in messages:
            print(json.dumps(message | {"jsonrpc": "2.0"}), file=server.stdin, flush=True)
            if message.get("id") == 1:
                server.stdout.readline()
        shop.wait_for(lambda: any(shop.temp.glob("*/copy0/.run/events.jsonl")))
        server.kill()
