"""Maven and Gradle, for real. Each test is one long story, as every run costs seconds."""

import json
import os
import re
from collections import Counter

import pytest
from runner_support import EXAMPLES, FIXTURES, QUICK_JVM, contents, copy_of, failure, outcomes, placed

from pytest_assertiva.workspace.components import find_components
from pytest_assertiva.workspace.lab import Request

MODERN = "modern/src/test/java/shop/CartTest.java::CartTest::"
CLASSIC = "classic/src/test/java/shop/CartTest.java::CartTest::"
STOCK = "testng/src/test/java/shop/StockTest.java::StockTest::"
SET_UP = "modern/src/test/java/shop/SetUpTest.java::SetUpTest"
PAYS = "modern/src/test/java/shop/CheckoutIT.java::CheckoutIT::pays"
PASSING = ("passes", "inherited", "launches", "odd[1]", "made[1]", "made[2]", "WhenEmpty::passes")
EITHER_TOOL = {
    **{MODERN + name: "passed" for name in PASSING},
    MODERN + "fails": "failed",
    MODERN + "odd[2]": "failed",
    MODERN + "crashes": "error",
    MODERN + "assumes": "skipped",
    MODERN + "disabled": "skipped",
    SET_UP: "error",
    f"{SET_UP}::neverStarts": "not-run",
    PAYS: "passed",
    CLASSIC + "passes": "passed",
    CLASSIC + "fails": "failed",
    CLASSIC + "ignored": "skipped",
}
SUBSET = {
    MODERN + "odd[2]": "failed",
    MODERN + "WhenEmpty::passes": "passed",
    MODERN + "absent": "not-run",
    CLASSIC + "passes": "passed",
    PAYS: "passed",
}
STALE = '<testsuite><testcase classname="shop.GoneTest" name="stale"/></testsuite>'


@pytest.fixture(autouse=True)
def quick_jvm(monkeypatch, tmp_path_factory):
    for name, value in (QUICK_JVM | {"ASSERTIVA_HOME": str(tmp_path_factory.getbasetemp() / "jvm-home")}).items():
        monkeypatch.setenv(name, value)


def test_a_maven_reactor(tmp_path, need):
    need("mvn")
    root = placed(FIXTURES / "maven", tmp_path / "reactor")
    stale = root / "classic/target/surefire-reports/TEST-shop.GoneTest.xml"
    stale.parent.mkdir(parents=True)
    stale.write_text(STALE)
    os.utime(stale, (2**32, 2**32))
    before = contents(root)
    with copy_of(root) as copy:
        assert [component.label for component in copy.components] == ["maven"]
        whole = copy.run()
        flaky = {MODERN + "flaky": "passed", CLASSIC + "flaky": "passed"}
        testng = {STOCK + "odd[1]": "passed", STOCK + "odd[2]": "failed", STOCK + "passes": "passed"}
        assert outcomes(whole) == EITHER_TOOL | flaky | testng, whole.output
        assert {test.id for test in whole.run.tests if test.flaky} == flaky.keys()
        assert 'a "quoted" \\ é \x07 message' in failure(whole, MODERN + "fails")
        assert next(test.line for test in whole.run.tests if test.id == MODERN + "WhenEmpty::passes") == 65

        totals = re.findall(
            r"Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, F.*)?$", whole.output, re.M
        )
        ours = Counter(outcomes(whole).values())
        counted = [ours.total() - ours["not-run"], ours["failed"], ours["error"], ours["skipped"]]
        assert counted == [sum(map(int, column)) for column in zip(*totals, strict=True)]

        assert outcomes(copy.run(Request(tests=list(SUBSET)))) == SUBSET
        assert outcomes(copy.list()).keys() >= {MODERN + "odd", CLASSIC + "ignored", STOCK + "passes"}

        copy.hold({"modern/src/test/java/shop/Sample.java": b"class Sample { int a = true; }"})
        broken = copy.run(Request(stop_at_failure=True))
        assert "incompatible types" in broken.run.build_failure
        assert not broken.run.tests
    assert contents(root) == before


def test_a_gradle_build_of_several_projects(tmp_path, need):
    need("gradle")
    root = placed(FIXTURES / "gradle", tmp_path / "build")
    for module in ("modern", "classic"):
        placed(FIXTURES / "maven" / module / "src", root / module / "src")
    (root / "classic/src/androidTest").mkdir()
    # The example joins in as a project, which saves starting Gradle again.
    (placed(EXAMPLES / "gradle", root / "library") / "settings.gradle").unlink()
    (root / "settings.gradle").write_text("include 'modern', 'classic', 'library'")
    fine = "library/src/test/java/library/FineTest.java::FineTest::"
    with copy_of(root) as copy:
        assert [component.label for component in copy.components] == ["gradle"]
        whole = copy.run()
        assert outcomes(whole) == EITHER_TOOL | {
            **{fine + name: "passed" for name in ("isCapped", "growsByTheDay[1]", "growsByTheDay[2]")},
            MODERN + "flaky": "failed",
            CLASSIC + "flaky": "failed",
            "modern/build.gradle::slowTest": "not-run",
            "classic/build.gradle::connectedAndroidTest": "not-run",
        }, whole.output
        assert "device" in failure(whole, "connectedAndroidTest")
        assert [(file.path, file.missing) for file in whole.run.coverage] == [
            ("library/src/main/java/library/Fine.java", [8])
        ]
        assert outcomes(copy.run(Request(tests=list(SUBSET)))) == SUBSET

        copy.hold({"library/src/main/java/library/Fine.java": b"class Fine { int a = true; }"})
        broken = copy.run(Request(tests=[fine + "isCapped"]))
        assert "incompatible types" in broken.run.build_failure
        assert outcomes(broken) == {fine + "isCapped": "not-run"}


def test_the_gradle_example_has_its_false_green(project):
    report = json.loads(project.assertiva("audit", EXAMPLES / "gradle", "--json").stdout)
    assert [(found["rule"], found["line"]) for found in report["findings"] if found["test"]] == [
        ("self-comparison", 19)
    ]


def test_one_report_covers_python_javascript_and_java_with_pit(project, tmp_path, need):
    need("mvn")
    need("node")
    (project.root / "pyproject.toml").unlink()
    placed(EXAMPLES / "maven", project.root / "service")
    project.write(
        {
            "api/pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
            "api/tax.py": "def tax(cents):\n    return cents // 10\n",
            "api/test_tax.py": "from tax import tax\n\ndef test_tax():\n    assert tax(250) == 25\n",
            "web/package.json": '{"scripts": {"test": "node --test"}}',
            "web/label.js": "exports.label = (count) => count === 1;\n",
            "web/label.test.js": """
                const assert = require("node:assert");
                require("node:test")("labels one", () => assert.equal(require("./label.js").label(1), true));
            """,
        }
    )
    before = contents(project.root)
    done = project.assertiva("audit", "--mutate", ".", "--json", "--report-dir", tmp_path / "report")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    postage = "service/src/test/java/shipping/PostageTest.java::PostageTest::"
    names = ["refusesNegativeWeight", *(f"chargesByWeight[{number}]" for number in (1, 2, 3))]
    ids = ["api/test_tax.py::test_tax", "web/label.test.js::labels one", *(postage + name for name in names)]
    assert {test["id"]: test["outcome"] for test in report["tests"]} == dict.fromkeys(ids, "passed")
    assert ("swallowed-failure", postage + names[0]) in {(found["rule"], found["test"]) for found in report["findings"]}
    source = "service/src/main/java/shipping/Postage.java"
    assert {file["path"]: file["missing"] for file in report["coverage"]["files"]}[source] == [17]

    files = json.loads((tmp_path / "report/mutation.json").read_text())["files"]
    assert {path: file["language"] for path, file in files.items()} == {
        "api/tax.py": "python",
        "web/label.js": "javascript",
        source: "java",
    }
    # PIT itself prints: Generated 10 mutations Killed 7, Mutations with no coverage 2.
    assert Counter(mutant["status"] for mutant in files[source]["mutants"]) == {
        "Killed": 7,
        "Survived": 1,
        "NoCoverage": 2,
    }
    assert {killer for mutant in files[source]["mutants"] for killer in mutant.get("killedBy", ())} <= set(ids)
    assert contents(project.root) == before


def test_builds_that_stand_alone_are_components_of_their_own(project):
    (project.root / "pyproject.toml").unlink()
    project.write(
        {
            "pom.xml": "<project><modules><module>in</module><!-- <module>out</module> --></modules></project>",
            "in/pom.xml": "<project/>",
            "in/src/it/sample/pom.xml": "<project/>",
            "out/pom.xml": "<project/>",
            "app/settings.gradle.kts": "",
            "app/core/build.gradle.kts": "",
            "app/buildSrc/settings.gradle.kts": "",
        }
    )
    assert [component.label for component in find_components(project.root)] == ["maven", "app (gradle)", "out (maven)"]
