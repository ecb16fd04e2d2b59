"""What a project can add from `conftest.py`, and its settings files."""

import json
import re
import textwrap
from pathlib import Path

import pytest

from pytest_assertiva.errors import Refusal
from pytest_assertiva.settings import Settings, load_settings

SUITE = {"tests/test_sum.py": "def test_sum():\n    assert sum([1, 2]) == 3\n"}
MANUAL = Path(__file__).parents[2] / "docs" / "hooks.md"


@pytest.mark.parametrize("options", [[], ["-n1"]], ids=["alone", "in-a-worker"])
def test_the_examples_in_the_manual(project, options):
    examples = "\n".join(re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL))
    project.write(SUITE | {"tests/conftest.py": examples})
    project.write({"tests/test_todo.py": "def test_todo_refunds():\n    assert max(1, 2) == 2\n"})
    result = project.run("--assertiva", *options, plugins=["xdist.plugin"])
    [finding] = [finding for finding in result.report["findings"] if finding["rule"] == "unfinished-test"]
    assert (finding["test"], finding["line"]) == ("tests/test_todo.py::test_todo_refunds", 1)
    assert "tests/test_todo.py:1: unfinished-test" in (result.folder / "findings.txt").read_text()
    assert [gate["on"] for gate in result.report["gates"]] == ["false-green"]
    assert project.run().status == 0


def test_a_conftest_found_during_collection_is_configured(project):
    hook = "def pytest_assertiva_configure(settings):\n    print('baseline is', settings.baseline)"
    project.write(SUITE | {"tests/deep/conftest.py": hook, ".assertiva.toml": 'baseline = "known.json"'})
    assert "baseline is known.json" in project.run("--assertiva", "-s").output


@pytest.mark.parametrize(
    "hook",
    [
        "def pytest_assertiva_findings(): raise OSError('my bug')",
        "def pytest_assertiva_findings(): return [{'rule': 'my bug'}]",
        "def pytest_assertiva_report(): raise SystemExit('my bug')",
    ],
    ids=["rule", "bad-finding", "reporter"],
)
def test_a_failing_hook_leaves_the_results(project, hook):
    result = project.write(SUITE | {"conftest.py": hook}).run("--assertiva")
    assert (result.status, list(result.outcomes.values())) == (0, ["passed"])
    [reason] = result.report["incomplete"]
    assert "conftest.pytest_assertiva_" in reason
    assert "my bug" in reason


def test_a_misspelt_setting_stops_the_run_with_a_suggestion(project):
    result = project.write(SUITE | {".assertiva.toml": 'helper = ["verify"]'}).run("--assertiva")
    assert result.status == pytest.ExitCode.USAGE_ERROR
    assert "Did you mean 'helpers'?" in result.output
    assert "Traceback" not in result.output


def test_the_report_folder(project):
    project.write(SUITE).run("--assertiva-dir=out/report", cwd="tests")
    folder = project.root / "tests" / "out" / "report"
    assert json.loads((folder / "audit.json").read_text())["complete"]
    assert (folder / ".gitignore").read_text() == "*\n"
    refused = project.run("--assertiva-dir=pyproject.toml/report")
    assert (refused.status, "Cannot write the report" in refused.output) == (4, True)


CLEAN = textwrap.dedent("""\
    [tool.assertiva]
    helpers = ["verify_*"]
    fail-on = ["false-green"]
""")


@pytest.mark.parametrize("name", ["pyproject.toml", ".assertiva.toml"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace('fail-on = ["false-', 'Fail_On = ["False_'),
    ],
    ids=["clean", "bom", "crlf", "spelling"],
)
def test_settings_as_users_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert load_settings(tmp_path) == Settings(helpers=["verify_*"], fail_on=["false-green"])


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("[tool.asertiva]", r"Did you mean \[tool.assertiva\]"),
        ("[tool.assertiva]\nworkers = 'two'", "must be a whole number"),
        ("[tool.assertiva]\nfail-on = 'survivor'", "Did you mean 'survivors'"),
        ("[tool.assertiva]\nhelpers = [", "Correct it and run again"),
    ],
)
def test_bad_settings_are_refused(tmp_path, text, advice):
    (tmp_path / "pyproject.toml").write_text(text)
    with pytest.raises(Refusal, match=advice):
        load_settings(tmp_path)
