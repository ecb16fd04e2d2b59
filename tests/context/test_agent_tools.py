import json
import re
import shlex
import subprocess
from pathlib import Path

import anyio
import pytest
import yaml
from context_shop import CART, SHOP, TESTS
from mcp import Client, StdioServerParameters

from pytest_assertiva.agents import OWN_COMMAND

SKILL = (Path(__file__).parents[2] / "skills" / "assertiva" / "SKILL.md").read_text(encoding="utf-8")
COMMANDS = [line.strip() for block in re.findall(r"```sh\n(.*?)\s*```", SKILL, re.S) for line in block.splitlines()]
CHANGED = {"shop/cart.py": CART.replace("499", "599")}
HONEST = CHANGED | {"tests/test_cart.py": TESTS.replace("499", "599")}


def environment(project):
    variables = project.environment(ASSERTIVA_PASS_ENV="PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    return {name: value for name, value in variables.items() if name not in ("PYTEST_PLUGINS", "CLAUDE_PROJECT_DIR")}


def stop(project, event="{}"):
    options = {"cwd": project.root, "env": environment(project), "capture_output": True, "text": True, "timeout": 300}
    return subprocess.run([*OWN_COMMAND, "hook"], input=event, **options)


@pytest.fixture(scope="module")
def changed_shop(make_project):
    return make_project(SHOP).commit().write(HONEST)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_of_the_skill_runs(changed_shop, command):
    program, *words = shlex.split(command)
    done = changed_shop.assertiva(*words)
    assert (program, done.returncode) == ("assertiva", 0), done.stdout + done.stderr
    assert done.stdout.strip()


def test_init_shows_what_it_adds_and_keeps_the_rest(project):
    theirs = {"hooks": [{"type": "command", "command": "say café"}]}
    before = json.dumps({"model": "x", "hooks": {"Stop": [theirs]}}, indent=4).replace("\n", "\r\n").encode("utf-8-sig")
    settings = project.write({".claude/settings.json": before}).root / ".claude" / "settings.json"
    skill = project.root / ".claude" / "skills" / "assertiva" / "SKILL.md"
    assert '+                        "timeout": 900' in project.assertiva("init", "--dry-run").stdout
    assert (settings.read_bytes(), skill.exists()) == (before, False)
    assert project.assertiva("init", "--yes").returncode == 0
    assert yaml.safe_load(skill.read_text().split("---")[1])["name"] == "assertiva"
    skill.write_text("mine")
    again = json.loads(project.assertiva("init", "--json").stdout)
    assert [file["state"] for file in again["files"]] == ["kept", "up to date"]
    assert skill.read_text() == "mine"
    after = json.loads(settings.read_bytes())
    kept, ours = after["hooks"]["Stop"]
    assert (after["model"], kept) == ("x", theirs)
    assert ours["hooks"][0]["command"].endswith(" hook")


@pytest.mark.parametrize("text", ["{,}", "[]", '{"hooks": {"Stop": {}}}', '{"a": 1, "a": 2}'])
def test_init_writes_nothing_beside_settings_that_it_cannot_keep(project, text):
    done = project.write({".claude/settings.json": text}).assertiva("init", "--yes")
    assert done.returncode == 2 and "settings.json" in done.stderr
    assert [file.read_text() for file in (project.root / ".claude").iterdir()] == [text]


def test_the_workflow_needs_a_source_and_holds_it_as_data(project):
    assert "--source" in project.commit().assertiva("init", "--ci").stderr
    project.write({"tools/a: b/pyproject.toml": ""}).assertiva("init", "--yes", "--source", "tools/a: b")
    steps = yaml.safe_load((project.root / ".github/workflows/assertiva.yml").read_text())["jobs"]["verify"]["steps"]
    assert steps[2]["env"] == {"SOURCE": "./tools/a: b[languages]"}
    assert not (project.root / ".claude").exists()


def test_the_hook_blocks_once_and_follows_a_failure_into_a_commit(project):
    quiet = stop(project.write(SHOP).commit())
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")
    blocked = stop(project.write(CHANGED))
    assert blocked.returncode == 2 and "test_postage_by_name" in blocked.stderr
    told = stop(project, '{"stop_hook_active": true}')
    assert told.returncode == 0 and "test_postage_by_name" in json.loads(told.stdout)["systemMessage"]
    assert stop(project.commit()).returncode == 2
    passed = stop(project.write(HONEST))
    assert passed.returncode == 0 and "Passed" in json.loads(passed.stdout)["systemMessage"]
    assert stop(project).stdout == ""


def test_the_hook_checks_a_changed_page(project, need):
    need("chromium")
    page = "<!doctype html><title>A</title><h1>Shop</h1><script>missingFunction()</script>"
    project.write(SHOP).commit().write({"site/index.html": page})
    blocked = stop(project)
    assert blocked.returncode == 2 and "missingFunction" in blocked.stderr


@pytest.mark.parametrize("event", ["{}", "not JSON"])
def test_a_hook_that_cannot_start_does_not_block(project, event):
    done = stop(project, event)
    assert done.returncode == 1 and "nothing was checked" in done.stderr


def talk(project, requests):
    """The server's tools, and its answer to each request."""
    program, *words = OWN_COMMAND
    server = StdioServerParameters(command=program, args=[*words, "mcp"], cwd=project.root, env=environment(project))

    async def session():
        async with Client(server, read_timeout_seconds=300) as client:
            return (await client.list_tools()).tools, [await client.call_tool(*request) for request in requests]

    return anyio.run(session)


def test_a_real_client_drives_the_server(changed_shop):
    requests = [
        ("context", {"target": "total", "blind": True, "spec": "docs/prices.md"}),
        ("verify", {"base": "HEAD"}),
        ("impact", {"target": "--help"}),
        ("verify", {"base": "--provision"}),
        ("context", {"target": "total", "spec": "../elsewhere.md"}),
    ]
    tools, results = talk(changed_shop, requests)
    assert {tool.name for tool in tools} == {
        *("context", "impact", "lessons", "verify", "audit", "diagnose", "improve", "page")
    }
    parameters = " ".join(name for tool in tools for name in tool.input_schema["properties"])
    assert not re.search("approve|provision|consent|check|args|env|allow", parameters)
    texts = [result.content[0].text for result in results]
    assert [result.is_error for result in results] == [False, False, True, True, True], texts
    assert json.loads(texts[0])["target"] == "shop/cart.py::total"
    assert "Passed" in texts[1]
    assert "no function --help" in texts[2]
    assert "no revision '--provision'" in texts[3]
    assert "outside the project" in texts[4]


def test_each_tool_gives_its_commands_answer(project):
    project.write(SHOP | CHANGED | {"tests/test_hollow.py": "def test_hollow():\n    assert True\n"}).commit()
    requests = {
        "impact": {"target": "shop/cart.py::total"},
        "lessons": {},
        "audit": {"execute": True},
        "diagnose": {"test": "test_postage_by_name"},
        "improve": {},
    }
    _, results = talk(project, requests.items())
    texts = {name: result.content[0].text for name, result in zip(requests, results, strict=True)}
    assert not any(result.is_error for result in results), texts
    assert [caller["id"] for caller in json.loads(texts["impact"])["callers"]] == ["shop/till.py::checkout"]
    assert json.loads(texts["lessons"])["lessons"] == []
    assert "test_hollow" in texts["audit"] and "1 failed" in texts["audit"]
    assert "599 == 499" in texts["diagnose"]
    assert "There is no candidate yet" in texts["improve"]


def test_the_page_tool_checks_only_the_projects_folders(project, need):
    need("chromium")
    project.write({"site/shop.html": "<!doctype html><title>A</title><h1>Shop</h1><script>missingFunction()</script>"})
    requests = [("page", {"folder": "site", "entry": "shop.html"}), ("page", {"folder": "../elsewhere"})]
    checked, refused = talk(project, requests)[1]
    assert "missingFunction" in checked.content[0].text
    assert checked.content[0].text.endswith("Exit status 1: a gate failed.")
    assert refused.is_error and "outside the project" in refused.content[0].text
