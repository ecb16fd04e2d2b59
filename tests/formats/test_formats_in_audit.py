"""Imports and the CTRF export, through the command."""

import json
import os
from pathlib import Path

import pytest

from pytest_assertiva.formats.locator import Locator
from pytest_assertiva.formats.reading import read

CODE = "def fee(paid):\n    return 0 if paid else 5\n"
PLACE = {"start": {"line": 2, "column": 27}, "end": {"line": 2, "column": 28}}


def stryker(source):
    mutant = {"id": "1", "location": PLACE, "status": "Survived", "replacement": "6", "mutatorName": "Number"}
    return json.dumps({"schemaVersion": "2", "files": {"shop/fee.py": {"source": source, "mutants": [mutant]}}})


FILES = {
    "shop/fee.py": CODE,
    "tests/test_fee.py": "class TestFee:\n    def test_paid(self):\n        assert len([]) == 0\n",
    "out/ours.xml": '<testsuite><testcase classname="tests.test_fee.TestFee" name="test_paid"/></testsuite>',
    "out/theirs.xml": '<testsuite><testcase classname="other.Suite" name="test_it"/></testsuite>',
    "out/header.xml": '<testsuite errors="1"><testcase classname="tests.test_fee" name="test_it"/></testsuite>',
    "out/none.xml": "<testsuites/>",
    "out/ours.info": "SF:D:\\ci\\work\\shop\\fee.py\nDA:1,1\nDA:2,0\nend_of_record\n",
    "out/long.info": "SF:shop/fee.py\nDA:90,1\nend_of_record\n",
    "out/old.info": "SF:shop/fee.py\nDA:2,1\nend_of_record\n",
    "out/ours.json": stryker(CODE),
    "out/other.json": stryker(CODE.replace("5", "7")),
    "out/pact.json": '{"consumer": {}, "provider": {}, "interactions": [{}]}',
}
FLAGS = {".xml": "--test-results", ".info": "--coverage-report", ".json": "--mutation-report"}


@pytest.fixture(scope="module")
def audited(make_project):
    project = make_project(FILES)
    os.utime(project.root / "out/old.info", (0, 0))
    flags = [
        f"{'--contract' if 'pact' in path else FLAGS[Path(path).suffix]}={path}" for path in FILES if "out/" in path
    ]
    done = project.assertiva("audit", "--json", "--fail-on=survivors", "--ctrf", project.home / "ctrf.json", *flags)
    return project, done.returncode, json.loads(done.stdout)


def test_only_what_fits_the_source_is_tied_to_it(audited):
    leads = {item["path"]: item["lead"] for item in audited[2]["imports"]}
    assert [path for path, lead in leads.items() if lead is None] == [
        "out/ours.xml",
        "out/header.xml",
        "out/ours.info",
        "out/ours.json",
    ]
    assert leads["out/long.info"] == leads["out/other.json"] == "It describes another version of `shop/fee.py`."
    assert leads["out/old.info"] == "`shop/fee.py` was changed after it was written."


def test_only_a_whole_and_tied_result_confirms_anything(audited):
    good = [section["title"] for section in audited[2]["sections"] if section["tone"] == "good"]
    assert good == ["Imported from `out/ours.xml` (junit)"]


def test_tied_evidence_joins_the_report_but_no_test_counts_as_run(audited):
    _, status, report = audited
    assert [(file["path"], file["executed"], file["missing"]) for file in report["coverage"]["files"]] == [
        ("shop/fee.py", [1], [2])
    ]
    assert ([mutant["original"] for mutant in report["mutation"]["mutants"]], report["mutation"]["imported"]) == (
        ["5"],
        True,
    )
    assert [(test["id"], test["outcome"]) for test in report["tests"]] == [
        (report["imports"][0]["tests"][0]["id"], "not-run")
    ]
    assert status == 1


def test_imported_results_are_exported_when_nothing_ran(audited):
    assert read(audited[0].home / "ctrf.json", "tests").counts["passed"] == 3


def test_a_bad_import_is_refused_before_anything_runs(project, tmp_path):
    project.write({"conftest.py": f"open({str(tmp_path / 'ran')!r}, 'w')", "test_it.py": "", "cut.xml": "<testsuite>"})
    done = project.assertiva("audit", "--execute", "--test-results", "cut.xml")
    assert (done.returncode, done.stderr.startswith("assertiva: cut.xml is cut short")) == (2, True)
    assert not (tmp_path / "ran").exists()


def test_a_run_survives_the_round_trip_through_ctrf(project):
    source = "import pytest\ndef test_a(): pass\ndef test_b(): assert 1 == 2\n@pytest.mark.skip\ndef test_c(): pass\n"
    project.write({"test_it.py": source}).assertiva("audit", "--execute", "--ctrf", file := project.home / "ctrf.json")
    assert [(test.id, test.outcome) for test in read(file, "tests").tests] == [
        ("test_it.py::test_a", "passed"),
        ("test_it.py::test_b", "failed"),
        ("test_it.py::test_c", "skipped"),
    ]
    results = json.loads(file.read_bytes())["results"]
    assert (results["summary"]["tests"], results["summary"]["failed"]) == (3, 1)
    assert [found["rule"] for found in results["tests"][0]["extra"]["assertiva"]["findings"]] == ["no-check"]


def test_the_manuals_importer_works_as_an_installed_plugin(project, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "imports.md").read_text(encoding="utf-8")
    (about := tmp_path / "site" / "tap-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: tap\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[assertiva]\ntap = tap_importer\n")
    (about.parent / "tap_importer.py").write_text(manual.partition("```python\n")[2].partition("```")[0])
    project.write({"run.tap": "TAP version 14\nok 1 - adds\nnot ok 2 - divides\n"})
    done = project.assertiva("audit", "--json", "--test-results=run.tap", env={"PYTHONPATH": str(about.parent)})
    [item] = json.loads(done.stdout)["imports"]
    assert (item["format"], item["counts"]["passed"], item["counts"]["failed"]) == ("tap", 1, 1)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("./web/src/util.js", "web/src/util.js"),
        ("/home/runner/work/x/api/src/util.js", "api/src/util.js"),
        ("src/util.js", None),
        ("com/shop/Cart.java", "src/main/java/com/shop/Cart.java"),
        ("example.com/shop/pkg/tax.go", "server/pkg/tax.go"),
        ("/usr/lib/other/tax.go", None),
    ],
)
def test_a_path_from_elsewhere_finds_one_file_or_none(written, expected):
    files = ["web/src/util.js", "api/src/util.js", "src/main/java/com/shop/Cart.java", "server/pkg/tax.go"]
    assert Locator(Path("/here"), files).find(written) == expected
