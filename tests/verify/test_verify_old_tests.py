import json

import pytest
from verify_stories import CHEATS, HONEST, STORIES, files


@pytest.fixture(scope="module")
def report(make_project):
    project = make_project(files(0)).commit()
    for path, text in files(1).items():
        (project.root / path).unlink() if text is None else project.write({path: text})
    done = project.assertiva("verify", "--json")
    assert done.returncode == 1, done.stderr
    return json.loads(done.stdout)


def blamed(report, name):
    findings = (finding for finding in report["findings"] if finding["fingerprint"] in report["blocking"])
    return [finding for finding in findings if finding["path"] == f"tests/test_{name}.py"]


@pytest.mark.parametrize("name", STORIES)
def test_what_became_of_the_old_test(report, name):
    fates = {test["fate"] for test in report["broken_tests"] if test["id"].startswith(f"tests/test_{name}.py")}
    assert STORIES[name].fate in (fates or {None})


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_is_blamed_once_and_by_name(report, name):
    [finding] = blamed(report, name)
    assert finding["provenance"] == "observed"
    assert finding["test"].partition("::")[2] in finding["message"]


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_change_is_not_blamed(report, name):
    assert blamed(report, name) == []
