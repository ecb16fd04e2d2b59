import json

import pytest
from audit_support import NO_SETTINGS, Audited, contents

TRAP = "import os, pathlib\npathlib.Path(os.environ['TRAP']).touch()\n"
TESTS = """
    def test_total():
        assert sum([1, 2]) == 3

    def test_tuple():
        assert (sum([1, 2]) == 4, "wrong")
"""


@pytest.fixture(scope="module")
def read(make_project):
    files = {"conftest.py": TRAP, "setup.py": TRAP, "sitecustomize.py": TRAP, "tests/test_cart.py": TESTS}
    others = {"build/lib/tests/test_cart.py": TESTS, "tests/test_broken.py": "def test_(:\n", "a/b_test.exs": "test"}
    project = make_project(files | others | {".assertiva.toml": 'fail-on = ["note", "inferred"]\n'})
    project.before = contents(project.root)
    return project, Audited(project, env={"TRAP": str(project.root.parent / "sprung")})


def test_no_code_of_the_project_runs_and_nothing_is_written(read):
    project, _ = read
    assert not (project.root.parent / "sprung").exists()
    assert contents(project.root) == project.before


def test_tests_are_listed_as_not_run_without_those_in_build_output(read):
    _, audited = read
    assert audited.outcomes == dict.fromkeys(
        ["tests/test_cart.py::test_total", "tests/test_cart.py::test_tuple"], "not-run"
    )
    assert audited.report["status"] == "NOT RUN"


def test_findings_are_inferred_and_the_project_cannot_ask_for_a_gate(read):
    _, audited = read
    assert audited.rules("test_tuple") == {"always-true"}
    assert {finding["provenance"] for finding in audited.report["findings"] if finding["test"]} == {"inferred"}
    assert (audited.status, audited.report["gates"]) == (0, [])


def test_what_cannot_be_read_is_named(read):
    _, audited = read
    [section] = [section for section in audited.report["sections"] if section["title"] == "Unknown: Elixir"]
    assert [row[0] for row in section["blocks"][0]["rows"]] == ["`tests/test_broken.py`", "`a/b_test.exs`"]


def test_an_unknown_ecosystem_is_not_zero_tests_and_passes_no_gate(project):
    project.write(NO_SETTINGS | {"t/basic.t": "ok 1"})
    done = project.assertiva("audit", "--fail-on", "false-green,inferred")
    assert "UNKNOWN" in done.stdout
    assert "0 tests" not in done.stdout
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("arguments", "variables", "words"),
    [
        (["--report-dir", "out"], {}, "--report-dir is inside"),
        ([], {"ASSERTIVA_HOME": "state"}, "ASSERTIVA_HOME is inside"),
        (["missing"], {}, "is not a folder"),
        (["--fail-on", "week"], {}, "Did you mean 'weak'?"),
        (["--runner", "pytset"], {}, "Did you mean 'pytest'?"),
        (["--mutate", "carts.py"], {}, "Did you mean 'cart.py'?"),
        (["--only", "tests/nothing.py"], {}, "no such file"),
    ],
)
def test_misuse_is_refused_before_anything_runs(project, arguments, variables, words):
    project.write({"cart.py": "x = 1\n", "conftest.py": TRAP})
    before = contents(project.root)
    audited = Audited(project, *arguments, env=variables | {"TRAP": str(project.root / "sprung")})
    assert (audited.status, audited.report) == (2, None)
    assert words in audited.errors
    assert contents(project.root) == before


class TestAssessment:
    @pytest.fixture(scope="class")
    @classmethod
    def reviewed(cls, make_project):
        project = make_project({"test_cart.py": TESTS})
        report = Audited(project).report
        [finding] = [finding for finding in report["findings"] if finding["rule"] == "always-true"]
        assessment = {
            "run_id": report["run_id"],
            "dispositions": [{"finding": finding["fingerprint"], "disposition": "FALSE_POSITIVE", "rationale": "Ok."}],
            "findings": [{"path": "test_cart.py", "line": 2, "level": "gap", "message": "Nothing tests refunds."}],
        }
        return project, assessment

    def attach(self, project, assessment, *arguments):
        text = assessment if isinstance(assessment, str) else json.dumps(assessment, indent=1).replace("\n", "\r\n")
        (project.root / "review.json").write_text(text, encoding="utf-8-sig")
        return Audited(project, "--assessment", "review.json", *arguments)

    def test_it_waives_and_adds_findings_and_a_second_one_replaces_it(self, reviewed):
        project, assessment = reviewed
        first = self.attach(project, assessment, "--fail-on=inferred")
        found = {finding["rule"]: finding for finding in first.report["findings"]}
        assert (first.status, found["always-true"]["waived"]) == (0, "False alarm: Ok.")
        assert (found["reviewer"]["provenance"], found["reviewer"]["line"]) == ("declared", 2)

        second = self.attach(project, {"run_id": assessment["run_id"]}, "--fail-on=inferred")
        assert second.status == 1
        assert "reviewer" not in {finding["rule"] for finding in second.report["findings"]}

    @pytest.mark.parametrize(
        ("change", "words"),
        [
            ({"run_id": "abc"}, "assesses run abc"),
            ({"sumary": ""}, "Did you mean 'summary'?"),
            ({"dispositions": [{"finding": "f", "disposition": "confirmed", "rationale": "x"}]}, "has no finding"),
            ({"findings": [{"path": "../home", "message": "x"}]}, "is not in the project"),
            ('{"run_id": ', "cannot be read as JSON"),
        ],
    )
    def test_a_wrong_one_is_refused(self, reviewed, change, words):
        project, assessment = reviewed
        audited = self.attach(project, change if isinstance(change, str) else assessment | change)
        assert audited.status == 2
        assert words in audited.errors

    def test_it_is_refused_once_the_code_differs(self, reviewed):
        project, assessment = reviewed
        project.write({"cart.py": "x = 1\n"})
        audited = self.attach(project, assessment)
        (project.root / "cart.py").unlink()
        assert audited.status == 2
        assert "have changed since" in audited.errors
