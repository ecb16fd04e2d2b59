"""One project holds every case. It is recorded once, and each change is then judged alone."""

import subprocess

import pytest
from selection_cases import CASES, apply, files_of

from pytest_assertiva.selection.choice import select
from pytest_assertiva.settings import Settings


def undo(project):
    for command in (["checkout", "-q", "."], ["clean", "-qfd"]):
        subprocess.run(["git", *command], cwd=project.root, check=True)


@pytest.fixture(scope="module")
def recorded(make_project):
    project = make_project({path: text for name in CASES for path, text in files_of(name).items()})
    project.write({".gitignore": "__pycache__/\n"}).commit()
    result = project.run("--assertiva")
    assert result.status == 0, result.output
    return project, list(result.outcomes)


@pytest.fixture
def changed(recorded, monkeypatch):
    project, _ = recorded
    monkeypatch.setenv("ASSERTIVA_HOME", str(project.home))
    yield project
    undo(project)


def named(tests, case, kind):
    return [test for test in tests if test.startswith(f"tests/{case}/") and f"::test_{kind}" in test]


def test_the_changes_break_exactly_the_tests_that_the_cases_say(recorded, changed):
    for name in CASES:
        apply(name, changed.root)
    outcomes = changed.run(
        "--assertiva",
        env={
            "ASSERTIVA_HISTORY": "off",
            "PYTHONPYCACHEPREFIX": str(changed.home / "other"),
            "PYTHONDONTWRITEBYTECODE": "1",
        },
    ).outcomes
    failed = [test for test, outcome in outcomes.items() if outcome in ("failed", "error")]
    assert failed == [test for test in recorded[1] if "::test_hit" in test]


@pytest.mark.parametrize("history", [True, False], ids=["recorded", "by imports"])
@pytest.mark.parametrize("name", CASES)
def test_every_broken_test_is_chosen(recorded, changed, name, history):
    apply(name, changed.root)
    selection = select(changed.root, "HEAD", Settings(history=history))
    hit = named(recorded[1], name, "hit")
    assert hit
    hit += named(recorded[1], name, "needed")
    assert [test for test in hit if not selection.verdict(test).chosen] == []
    if history:
        assert selection.everything is None
        verdicts = {test: selection.verdict(test) for test in named(recorded[1], name, "spare")}
        assert {test: verdict.reason for test, verdict in verdicts.items() if verdict.chosen} == {}
        assert len(selection.spared) > 0.75 * len(recorded[1])


def test_layout_and_comments_select_nothing(recorded, changed):
    for file in changed.root.rglob("*.py"):
        if "source_as_text" not in str(file):
            text = file.read_text().replace("\ndef ", "\n\n# A note.\ndef ").replace("'a'", '"a"')
            file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    for history in (True, False):
        selection = select(changed.root, "HEAD", Settings(history=history))
        assert len(selection.changes) > len(CASES)
        assert [test for test in recorded[1] if selection.verdict(test).chosen] == []
