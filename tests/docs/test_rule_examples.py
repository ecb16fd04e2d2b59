"""Runs the examples in docs/rules. A block's first line names its file, and the version that it belongs to."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest

from pytest_assertiva.cli import main

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"```\w+\n(?:#|//) (?:(Before|Flagged|Sound): )?(\S+)\n(.*?)```", re.DOTALL)


class Page:
    def __init__(self, name):
        self.head, *parts = re.split(r"\n## `(.+)`\n", (ROOT / f"docs/rules/{name}.md").read_text(encoding="utf-8"))
        self.rules = {rule: text for rule, text in zip(parts[::2], parts[1::2], strict=True) if BLOCK.search(text)}

    def files(self, versions, rules=None):
        text = self.head + "".join(self.rules[rule] for rule in (self.rules if rules is None else rules))
        return {path: code for version, path, code in BLOCK.findall(text) if version in versions}


CODE, CI, ARTIFACTS, JAVASCRIPT, VERIFY = map(Page, ("code", "ci", "artifacts", "javascript", "verify"))
FLAGGED, SOUND = ("", "Flagged"), ("", "Sound")


def rules_in(report):
    assert report["incomplete"] == []
    return {finding["rule"] for finding in report["findings"] if finding["waived"] is None}


def answer(project, *words):
    done = project.assertiva(*words, "--json", "--python", sys.executable)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def read(make_project, capsys, monkeypatch):
    def audit(files):
        project = make_project(files)
        monkeypatch.setenv("ASSERTIVA_HOME", str(project.home))
        assert main(["audit", str(project.root), "--json"]) == 0
        return rules_in(json.loads(capsys.readouterr().out))

    return audit


@pytest.mark.parametrize(
    ("page", "rule"), [pytest.param(page, rule, id=rule) for page in (CI, JAVASCRIPT) for rule in page.rules]
)
def test_a_rule_that_reads(read, page, rule):
    assert read(page.files(FLAGGED, [rule])) == {rule}
    assert read(page.files(SOUND, [rule])) == set()


def test_rules_about_code(make_project):
    flagged, sound = (make_project(CODE.files(versions)).run("--assertiva-prove") for versions in (FLAGGED, SOUND))
    assert (flagged.status, sound.status) == (0, 0)
    assert rules_in(sound.report) == set()
    found = {(finding["rule"], finding["path"]) for finding in flagged.report["findings"]}
    assert [rule for rule in CODE.rules if not found & {(rule, path) for path in CODE.files(FLAGGED, [rule])}] == []


@pytest.mark.parametrize("rules", [[], *([rule] for rule in ARTIFACTS.rules)], ids=str)
def test_a_rule_about_the_package(project, rules):
    report = answer(project.write(ARTIFACTS.files(FLAGGED, rules)), "audit", "--execute")
    [wheel] = [section for section in report["sections"] if section["title"].startswith("Wheel")]
    assert (report["status"], rules_in(report), wheel["tone"]) == ("PASS", set(rules), "bad" if rules else "good")


def changed(project, versions, rules=None):
    return project.write(VERIFY.files(["Before"], rules)).commit().write(VERIFY.files(versions, rules))


# These fail a change, which ends the run early, or are about it as a whole. The others share a run.
ALONE = ["new-code-unchecked", "input-changed", "snapshot-without-change", "evidence-unproven"]


@pytest.mark.parametrize("rules", [*([rule] for rule in ALONE), sorted(VERIFY.rules.keys() - ALONE)], ids=str)
def test_rules_about_a_change(project, rules):
    mutate = ["--mutate"] if "changed-line-survivor" in rules else []
    report = answer(changed(project, FLAGGED, rules), "verify", *mutate)
    blocking = {finding["rule"] for finding in report["findings"] if finding["fingerprint"] in report["blocking"]}
    assert rules_in(report) == set(rules)
    assert blocking == set(rules) & set(list(VERIFY.rules)[:2])


def test_the_sound_changes_pass(project):
    report = answer(changed(project, SOUND), "verify")
    assert (report["verdict"], rules_in(report)) == ("passed", set())


def test_the_page_rules_show_the_bugs_that_the_tests_plant():
    manual = runpy.run_path(str(ROOT / "tests/pages/planted_bugs.py"))["manual"]
    assert (ROOT / "docs/rules/pages.md").read_text(encoding="utf-8") == manual()
