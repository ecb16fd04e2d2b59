"""Each kind of finding in many disguises, beside sound tests that look like it. The samples are model-labelled."""

import labelled
import pytest

from pytest_assertiva.checks.static import survey
from pytest_assertiva.conclusion import assess
from pytest_assertiva.evidence.run import name_of
from pytest_assertiva.settings import Settings
from pytest_assertiva.workspace.copies import project_files

PLUGINS = ["pytest_asyncio.plugin"]
EXPECTED = {name: labels for suite in labelled.SUITES for name, labels in labelled.expected(suite).items()}


@pytest.fixture(scope="module")
def samples(make_project):
    return make_project(labelled.files())


@pytest.fixture(scope="module")
def run(samples):
    result = samples.run("--assertiva", plugins=PLUGINS)
    assert (result.status, result.report["incomplete"]) == (0, []), result.output
    return result


@pytest.fixture(scope="module")
def read(samples):
    with pytest.MonkeyPatch.context() as patches:
        patches.setenv("ASSERTIVA_HOME", str(samples.home))
        found = survey(samples.root, project_files(samples.root), Settings())
        return assess(found.suite, unrun=found.tests).model_dump()


@pytest.mark.parametrize("suite", labelled.SUITES)
def test_each_sample_gets_exactly_its_label(run, suite):
    found = {name: rules for name, rules in labelled.found(run.report).items() if f"test_{suite}.py" in name}
    assert found == {name: labels for name, labels in labelled.expected(suite).items() if labels}


def test_each_finding_can_be_acted_on(run, samples):
    assert len(run.report["findings"]) > 150
    for finding in run.report["findings"]:
        line = (samples.root / finding["path"]).read_text().split("\n")[finding["line"] - 1]
        assert finding["code"].split("\n")[finding["line"] - finding["code_line"]] == line
        assert finding["fix"] and finding["reproduce"].startswith("pytest --assertiva")


def test_workers_find_the_same(run, samples):
    expected = labelled.found(run.report)
    assert labelled.found(samples.run("--assertiva", "-n2", plugins=[*PLUGINS, "xdist.plugin"]).report) == expected


def test_the_code_alone_gives_the_tests_that_pytest_collects(run, read):
    assert {test["id"] for test in read["tests"]} == set(map(name_of, run.outcomes))


def test_the_code_alone_accuses_no_sound_test(read):
    assert read["incomplete"] == []
    assert {finding["provenance"] for finding in read["findings"]} == {"inferred"}
    accused = {finding["test"] for finding in read["findings"] if finding["level"] == "false-green"}
    assert {name for name in accused if "false-green" not in dict(EXPECTED[name])} == set()


def test_the_code_alone_finds_what_syntax_shows(read):
    assert {finding["rule"] for finding in read["findings"]} >= {
        *("no-check", "always-true", "never-evaluated", "swallowed-failure", "self-comparison", "mock-echo"),
        *("subject-patched", "optional-exception", "shadowed-test", "uncollected-test", "existence-only"),
        *("status-only", "snapshot-only", "any-exception", "duplicate-test", "sleep"),
    }
