"""`--run-check`, through the command. Each dangerous program here is a stand-in that only leaves a mark."""

import json
import os

import pytest
from delivery_projects import CI, Reviewed, workflow

from pytest_assertiva.delivery.replay import authorize
from pytest_assertiva.errors import Refusal

TESTS = {
    "test_it.py": "def test_it():\n    open('left-behind', 'w').close()\n    assert open('left-behind').read() == ''\n"
}


def steps_of(done):
    return {section["title"]: section for section in json.loads(done.stdout)["sections"]}


def test_steps_run_in_a_copy_and_report_their_own_results(project):
    scripts = "python -m pytest", "python -m pytest -k absent", "python -m pytest -k absent || true", "stylelint ."
    project.write(TESTS | {CI: workflow(*scripts)})
    done = project.assertiva("audit", "--json", *(f"--run-check=ci/test/{number}" for number in (1, 2, 3, 4)))
    sections = steps_of(done)
    assert [sections[f"Step `ci/test/{number}`"]["tone"] for number in (1, 2, 3, 4)] == [
        "good",
        "bad",
        "unknown",
        "unknown",
    ]
    assert "1 passed" in sections["Step `ci/test/1`"]["blocks"][-1]["text"]
    assert sections["Step `ci/test/4`"]["summary"].startswith("BLOCKED")
    assert done.returncode == 4
    assert not (project.root / "left-behind").exists()


def test_a_migration_needs_its_exact_text_in_the_users_consent(project, tmp_path):
    (program := tmp_path / "bin" / "alembic").parent.mkdir()
    program.write_text(f"#!/bin/sh\n: > {tmp_path / 'mark'}\n")
    program.chmod(0o755)
    path = {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    entry = f'[[project]]\nroot = "{project.root}"\nauthorize = ["alembic upgrade head"]'
    project.write({CI: workflow("alembic upgrade head"), "consent.toml": entry})
    refused = project.assertiva("audit", "--run-check", "ci/test/1", env=path)
    assert (refused.returncode, entry in refused.stderr, (tmp_path / "mark").exists()) == (2, True, False)
    project.home.mkdir(exist_ok=True)
    (project.home / "consent.toml").write_text(entry)
    assert project.assertiva("audit", "--run-check", "ci/test/1", env=path).returncode == 0
    assert (tmp_path / "mark").exists()


@pytest.mark.parametrize(
    ("script", "files"),
    [
        ("twine upload dist/*", {}),
        ("pytest && npm run done", {"package.json": '{"scripts": {"done": "true", "postdone": "npm publish"}}'}),
        ("npm ci", {"package.json": '{"scripts": {"prepare": "git push"}}'}),
        ("make", {"Makefile": b"all: ship\nship:\n\tkubectl -n shop apply -f a.yml\n"}),
        ("make", {"Makefile": b"NOW := $(shell uv publish)\nall:\n\tpytest\n"}),
        ('if [ "$CI" = false ]; then uv publish; fi', {}),
        ('echo "$(docker push shop)"', {}),
        ("docker run shop sh -c 'twine upload dist/*'", {}),
        ("cat <<END | kubectl apply -f -\na\nEND", {}),
        ("python scripts/deploy.py", {}),
        ("./mvnw -B clean deploy", {}),
    ],
)
def test_a_release_is_never_authorized(project, script, files):
    inventory = Reviewed(project, files | {CI: workflow(script)}).inventory
    everything = [script, *(gate.command.text for gate in inventory.gates)]
    with pytest.raises(Refusal, match="never run, whatever the consent"):
        authorize(inventory, "ci/test/1", everything)


@pytest.mark.parametrize(
    "script", ["./mystery", "docker build .", "pip install -e .", "sudo pytest", "pytest > ../out"]
)
def test_only_known_checks_need_no_consent(project, script):
    inventory = Reviewed(project, {CI: workflow(script, "mkdir -p out && ruff check > out/log")}).inventory
    with pytest.raises(Refusal, match="authorize = "):
        authorize(inventory, "ci/test/1", [script[:-1]])
    assert authorize(inventory, "ci/test/1", [script]).by_consent
    assert not authorize(inventory, "ci/test/2", []).by_consent


def test_without_the_shell_parser_the_gate_does_not_pass(project, tmp_path):
    (tmp_path / "tree_sitter_bash.py").write_text("raise ImportError")
    project.write(TESTS | {CI: workflow("pytest")})
    assert project.assertiva("audit", "--fail-on=gap,inferred").returncode == 0
    done = project.assertiva("audit", "--json", "--fail-on=gap,inferred", env={"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 1
    assert "pytest-assertiva[languages]" in steps_of(done)["Gates and where they run"]["summary"]


def test_go_packages_that_ci_leaves_out(project):
    project.write(
        {"go.mod": "module shop", "a/a_test.go": "", "b/c/c_test.go": "", CI: workflow("go test -race ./a/...")}
    )
    [finding] = json.loads(project.assertiva("audit", "--json").stdout)["findings"]
    assert finding["message"] == "Tests that no CI job selects: 1, namely `b/c/c_test.go`."


def test_a_mistyped_id_gets_the_nearest(project):
    with pytest.raises(Refusal, match="Did you mean 'ci/test/1'"):
        authorize(Reviewed(project, {CI: workflow("pytest")}).inventory, "ci/tests/1", [])


def test_gaps_reach_the_report_and_the_gate_and_a_broken_file_stops_nothing(project):
    project.write(TESTS | {CI: workflow("pytest || true"), ".gitlab-ci.yml": "a: [\n"})
    done = project.assertiva("audit", "--json", "--fail-on=gap")
    [finding] = [finding for finding in json.loads(done.stdout)["findings"] if finding["level"] == "gap"]
    assert (finding["path"], finding["line"], "pytest || true" in finding["code"]) == (CI, 7, True)
    assert done.returncode == 1
    plain = project.assertiva("audit")
    assert (plain.returncode, ".gitlab-ci.yml:2" in plain.stdout) == (0, True)
