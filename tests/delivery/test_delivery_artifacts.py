"""Real builds, with the setuptools that is installed beside these tests."""

import json
import shutil
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "wheel-without-data"


def audited(project, *more):
    done = project.assertiva("audit", "--execute", "--json", "--python", sys.executable, *more)
    report = json.loads(done.stdout)
    [section] = [one for one in report["sections"] if one["title"].startswith(("Wheel", "npm package", "Built"))]
    return section, {one["rule"]: one["message"] for one in report["findings"] if one["rule"].startswith("artifact")}


@pytest.fixture
def example(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    return project


def edit(project, path, old, new):
    project.write({path: (project.root / path).read_text().replace(old, new)})


def test_the_examples_missing_data_file_is_caught_despite_a_stale_build(example):
    example.write({"build/lib/postage/rates.json": (EXAMPLE / "src/postage/rates.json").read_text()})
    section, findings = audited(example)
    assert section["tone"] == "bad"
    assert findings == {
        "artifact-lacks-file": "Tests that pass on the source and not against the wheel: 2. "
        "It lacks `src/postage/rates.json`."
    }


def test_a_whole_wheel_passes_whatever_the_runner_needs(example):
    edit(example, "pyproject.toml", "# [tool.setuptools.package-data]\n# ", "[tool.setuptools.package-data]\n")
    example.write({"src/postage/NOTES.md": "Nothing needs this."})
    section, findings = audited(example, "--runner-args=-p yaml")
    assert (section["tone"], findings) == ("good", {})
    assert section["summary"].endswith("in a clean environment: 2.")


def test_a_build_that_is_skipped_is_no_pass(example):
    example.write({".assertiva.toml": "artifact = false"})
    assert audited(example)[0]["tone"] == "unknown"


@pytest.mark.parametrize(("files", "rules"), [(["index.js", "lib"], []), (["index.js"], ["artifact-lacks-file"])])
def test_npm_packs_what_the_entry_points_import(project, need, files, rules):
    need("npm")
    scripts = {"test": "node --test", "prepack": "echo [packing]"}
    project.write(
        {
            "package.json": json.dumps(
                {"name": "rates", "version": "1.0.0", "main": "index.js", "files": files, "scripts": scripts}
            ),
            "index.js": "module.exports = require('./lib/rates');\ntry { require('./local') } catch {}\n",
            "local.js": "",
            "lib/rates.json": '{"home": 400}',
            "test/rates.test.js": "require('node:test')('home', "
            "() => require('node:assert').equal(require('..').home, 400));",
        }
    )
    section, findings = audited(project)
    assert (section["tone"], list(findings)) == ("bad" if rules else "good", rules)
    assert all(message.endswith("need: `lib/rates.json`.") for message in findings.values())


def test_a_build_tool_that_is_missing_is_named(project, need):
    need("npm")
    scripts = {"test": "node --test", "prepack": "absent-bundler build"}
    manifest = {"name": "rates", "version": "1.0.0", "main": "index.js", "scripts": scripts}
    project.write({"package.json": json.dumps(manifest), "index.js": "", "a.test.js": "require('node:test')('a');"})
    section, findings = audited(project)
    assert (section["summary"], findings) == ("It was not built, because `absent-bundler` is not installed.", {})
