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


def test_a_whole_wheel_passes(example):
    edit(example, "pyproject.toml", "# [tool.setuptools.package-data]\n# ", "[tool.setuptools.package-data]\n")
    example.write({"src/postage/NOTES.md": "Nothing needs this."})
    section, findings = audited(example)
    assert (section["tone"], findings) == ("good", {})
    assert section["summary"].endswith("in a clean environment: 2.")


def test_an_undeclared_dependency_is_caught_although_pytest_brings_it(example):
    edit(example, "src/postage/__init__.py", "import json", "import json, packaging")
    assert "`packaging`, which it does not declare" in audited(example)[1]["artifact-lacks-dependency"]


def test_what_only_the_runner_needs_is_not_the_wheels_dependency(example):
    edit(example, "pyproject.toml", "# [tool.setuptools.package-data]\n# ", "[tool.setuptools.package-data]\n")
    section, findings = audited(example, "--runner-args=-p yaml")
    assert (section["tone"], findings) == ("good", {})


def test_a_build_that_fails_or_is_skipped_is_no_pass(example):
    edit(example, "pyproject.toml", 'version = "1.0"', 'version = "1.0"\nreadme = "absent.md"\nscripts = 3')
    section, findings = audited(example)
    assert (section["tone"], list(findings)) == ("bad", ["artifact-build-fails"])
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
