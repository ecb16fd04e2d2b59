import json
import subprocess
import sys
import time
from pathlib import Path

import jsonschema
import pytest
from hypothesis import example, given, settings
from report_samples import (
    ANY_TEXT,
    CART_PATH,
    command_report,
    finding,
    full_report,
    mutant,
    mutated,
    recorded,
    report,
    saying_everywhere,
)

from pytest_assertiva.evidence.report import Report
from pytest_assertiva.formats.stryker import stryker_report
from pytest_assertiva.report.files import write_report
from pytest_assertiva.report.sarif import sarif_log
from pytest_assertiva.report.terminal import summary_lines

SCHEMA = Path(__file__).parents[2] / "docs" / "audit.schema.json"


@pytest.fixture(scope="module", autouse=True)
def own_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASSERTIVA_HOME", str(tmp_path_factory.mktemp("home")))
        yield


def test_the_published_schema_is_current():
    command = ["-m", "pytest_assertiva.report.schema"]
    generated = json.loads(subprocess.check_output([sys.executable, *command]))
    assert json.loads(SCHEMA.read_bytes()) == generated, f"Run: python {' '.join(command)} > docs/{SCHEMA.name}"


@pytest.mark.parametrize("sample", [full_report, command_report])
def test_the_json_follows_the_schema_and_reads_back(tmp_path, sample):
    write_report(sample(), tmp_path)
    written = json.loads((tmp_path / "audit.json").read_bytes())
    jsonschema.validate(written, json.loads(SCHEMA.read_bytes()))
    assert written["schema"] == 1
    assert Report.model_validate(written) == sample()


def test_a_command_writes_its_own_fields_under_its_own_name(tmp_path):
    class Improvement(Report):
        workspace: str

    write_report(full_report(), tmp_path)
    page = write_report(Improvement(**dict(report()), workspace="/copy"), tmp_path, "improve")
    assert json.loads(page.with_suffix(".json").read_bytes())["workspace"] == "/copy"
    names = {"audit.html", "audit.json", "mutation.json", "improve.html", "improve.json"}
    assert {path.name for path in tmp_path.iterdir()} == names


def test_the_documented_hook_writes_markdown_and_sarif(project):
    example = SCHEMA.with_name("report.md").read_text(encoding="utf-8").partition("```python")[2].partition("```")[0]
    project.write({"conftest.py": example, "test_sum.py": "def test_sum():\n    assert sum([1, 2]) == 3\n"})
    folder = project.run("--assertiva").folder
    assert "- Tests: 1 passed." in (folder / "audit.md").read_text(encoding="utf-8")
    assert json.loads((folder / "audit.sarif").read_bytes())["runs"][0]["invocations"][0]["executionSuccessful"]


def test_mutants_of_an_earlier_run_do_not_linger(tmp_path):
    write_report(full_report(), tmp_path)
    write_report(report(), tmp_path)
    assert not (tmp_path / "mutation.json").exists()


@settings(max_examples=60)
@given(ANY_TEXT)
@example("\ud800 \0 {{ name }}")
def test_any_text_embeds_without_markup_or_loss(tmp_path_factory, text):
    folder = tmp_path_factory.getbasetemp() / "embedded"
    page = write_report(saying_everywhere(text), folder).read_text(encoding="utf-8")
    embedded, _, after = page.partition('id="report">')[2].partition("<")
    assert after.startswith('/script>\n<script type="module">')
    assert json.loads(embedded)["project"] == text.encode(errors="backslashreplace").decode()
    assert json.loads(embedded) == json.loads((folder / "audit.json").read_bytes())
    assert json.loads(sarif_log(saying_everywhere(text)))["runs"][0]["results"]


def test_a_thousand_tests_cost_under_sixty_milliseconds(tmp_path):
    large = full_report()
    large.tests = [recorded(f"test_total[{n}]") for n in range(1000)]

    def cost():
        start = time.process_time()
        write_report(large, tmp_path)
        summary_lines(large, tmp_path, 100)
        return time.process_time() - start

    assert min(cost() for _ in range(3)) < 0.06


def test_mutation_json_has_what_strykers_schema_requires(tmp_path):
    write_report(full_report(), tmp_path)
    written = json.loads((tmp_path / "mutation.json").read_bytes())
    assert written["schemaVersion"] in ("1", "2")
    assert 0 <= written["thresholds"]["low"] <= written["thresholds"]["high"] <= 100
    file = written["files"][CART_PATH]
    assert file.keys() == {"language", "source", "mutants"}
    statuses = ["Survived", "Survived", "NoCoverage", "Killed", "Timeout", "RuntimeError", "Pending"]
    assert [result["status"] for result in file["mutants"]] == statuses
    defined = {test["id"] for tests in written["testFiles"].values() for test in tests["tests"] if test["name"]}
    for result in file["mutants"]:
        assert {type(result[name]) for name in ("id", "mutatorName", "replacement")} == {str}
        assert min(result["location"][end][unit] for end in ("start", "end") for unit in ("line", "column")) >= 1
        assert {*result.get("killedBy", ()), *result.get("coveredBy", ())} <= defined


def test_splicing_a_replacement_gives_the_tested_program():
    source = "x = 0\nface = '🙂é' if x >= 1 else ''\n"
    file = stryker_report(mutated(mutant(source=source), source=source))["files"][CART_PATH]
    [result] = file["mutants"]
    start, end = result["location"]["start"], result["location"]["end"]
    line = file["source"].split("\n")[start["line"] - 1]
    spliced = line[: start["column"] - 1] + result["replacement"] + line[end["column"] - 1 :]
    assert spliced == "face = '🙂é' if x > 1 else ''"


def test_sarif_holds_findings_and_missed_mutants():
    log = json.loads(sarif_log(full_report()))
    [run] = log["runs"]
    assert log["version"] == "2.1.0"
    assert [(result["ruleId"], result["level"], len(result["suppressions"])) for result in run["results"]] == [
        ("assertion-never-ran", "error", 0),
        ("assertion-never-ran", "error", 1),
        ("sleep", "warning", 0),
        ("untested", "warning", 0),
        ("retry", "note", 0),
        ("no-check", "error", 1),
        ("mutant-survived", "warning", 0),
        ("mutant-survived", "warning", 0),
        ("mutant-no-coverage", "warning", 0),
    ]
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {result["ruleId"] for result in run["results"]}
    assert run["invocations"][0]["executionSuccessful"]


def test_sarif_quotes_text_and_admits_doubt():
    odd = finding(path="a b#.py", line=0, message="{0} in f[1](x)", fix="", provenance="inferred")
    [run] = json.loads(sarif_log(report(findings=[odd], incomplete=["Interrupted."]), "api/"))["runs"]
    [result] = run["results"]
    assert result["message"]["text"] == r"{{0}} in f[1\](x)"
    assert result["level"] == "warning"
    place = {"artifactLocation": {"uri": "api/a%20b%23.py"}, "region": {"startLine": 1}}
    assert result["locations"] == [{"physicalLocation": place}]
    assert not run["invocations"][0]["executionSuccessful"]
