"""The examples, as a user runs them."""

import json
import shutil

import pytest
from node_projects import BRIDGE, PACKAGES, audit, example, npm, outcomes, rules, with_bridge


def report_of(project):
    return json.loads((project.root / ".assertiva" / "audit.json").read_text(encoding="utf-8"))


def test_the_packed_bridge_gives_summary_and_report_from_npm_test(project, tmp_path, need):
    need("npm")
    files = example("jest")
    project.write({"package.json": "{}"})
    [packed] = json.loads(
        npm(project, "pack", str(BRIDGE.parent), "--json", "--pack-destination", str(tmp_path)).stdout
    )
    assert npm(project, "install", "--offline", "--no-audit", str(tmp_path / packed["filename"])).returncode == 0
    shutil.move(project.root / "node_modules" / "@assertiva", tmp_path / "installed")
    shutil.rmtree(project.root / "node_modules")
    with_bridge(project.write(files))
    shutil.rmtree(project.root / "node_modules" / "@assertiva")
    shutil.move(tmp_path / "installed", project.root / "node_modules" / "@assertiva")

    done = npm(project, "test", "--", "--coverage")
    assert done.returncode == 0, done.stderr
    assert done.stderr.index("Tests:") < done.stderr.index("test/loans.test.js:17")
    report = report_of(project)
    assert rules(report, "false-green") == {"lists overdue loans": {"assertion-never-ran"}}
    assert [file["path"] for file in report["coverage"]["files"]] == ["src/loans.js"]
    assert "lists overdue loans" in (project.root / ".assertiva" / "audit.html").read_text(encoding="utf-8")

    done = npm(project, "test", ASSERTIVA_COMMAND="no-such-program")
    assert done.returncode == 0
    assert "assertiva merge .assertiva/jest --report-dir .assertiva" in done.stderr
    assert not (project.root / ".assertiva" / "audit.html").exists()
    assert project.assertiva("merge", ".assertiva/jest", "--report-dir", ".assertiva").returncode == 0
    assert outcomes(report_of(project)) == outcomes(report)

    project.write({".assertiva.toml": 'fail-on = ["false-green"]\n'})
    assert npm(project, "test").returncode == 1


def test_vitest_reports_the_same_from_npm_test_and_from_an_audit(project):
    with_bridge(project.write(example("vitest")))
    done = npm(project, "test")
    assert done.returncode == 0, done.stderr
    assert "test/hall.test.ts:15" in done.stderr
    for report in (report_of(project), audit(project, "--execute")):
        assert list(outcomes(report).values()) == ["passed", "passed"]
        assert rules(report, "false-green") == {"booking refuses a taken seat": {"optional-exception"}}


@pytest.mark.parametrize(("runner", "target"), [("jest", "src/loans.js::fine"), ("vitest", "src/hall.ts")])
def test_stryker_runs_behind_mutate(project, runner, target):
    files = example(runner)
    path = target.partition("::")[0]
    files[path] = files[path].replace(b"return days >", "return /* 🙂 */ days >".encode())
    with_bridge(project.write(files | {"stryker.conf.json": '{"concurrency": 1, "thresholds": {"break": 100}}'}))
    assert (PACKAGES / "@stryker-mutator" / "core").is_dir()
    mutation = audit(project, f"--mutate={target}", f"--report-dir={project.home / 'out'}")["mutation"]
    assert not mutation.get("refusal"), mutation["refusal"]
    assert "StrykerJS" in " ".join(mutation["notes"])
    verdicts = {(one["original"], one["replacement"]): one for one in mutation["mutants"]}
    if runner == "jest":
        assert {one["function"] for one in mutation["mutants"]} == {"fine"}
        assert verdicts["days < 0", "days <= 0"]["status"] == "survived"
        assert (
            verdicts["days - FREE_DAYS", "days + FREE_DAYS"]["killed_by"] == "test/loans.test.js::16 days cost 40 cents"
        )
    else:
        assert verdicts["this.taken.has(seat)", "false"]["status"] == "survived"
        assert verdicts["this.seats - this.taken.size", "this.seats + this.taken.size"]["status"] == "killed"
    assert (project.root / path).read_bytes() == files[path]
    assert json.loads((project.home / "out" / "mutation.json").read_text(encoding="utf-8"))["files"].keys() == {path}


def test_one_report_covers_python_javascript_and_java(project, need):
    need("mvn")
    parts = {"web": "vitest", "service": "maven"}
    project.write({f"{folder}/{path}": data for folder, name in parts.items() for path, data in example(name).items()})
    project.write(
        {"api/pyproject.toml": "[tool.pytest.ini_options]\n", "api/test_api.py": "def test_adds():\n    assert True\n"}
    )
    report = audit(with_bridge(project, "web"), "--execute")
    assert report["incomplete"] == []
    green = {test["path"].partition("/")[0] for test in report["tests"] if test["outcome"] == "passed"}
    assert green == {"api", "web", "service"}
    accused = {finding["test"] for finding in report["findings"] if finding["level"] == "false-green"}
    assert accused >= {"api/test_api.py::test_adds", "web/test/hall.test.ts::booking refuses a taken seat"}
