"""What the bridge records under each real runner."""

import json

import pytest
from node_projects import audit, manifest, named, outcomes, rules, sites, with_packages

SUITE = """
const assert = require('node:assert');
const { double } = require('./double.js');
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let tries = 0;
describe('numbers', () => {
  test.each([1, 2])('doubles %i', (value) => {
    expect(double(value)).toBe(value + value);
  });
  test.concurrent('is slow', async () => {
    await pause(30);
    expect(double(1)).toBe(2);
  });
  test.concurrent('is quick', async () => {
    for (const value of [1, 2]) expect(double(value)).toBeEven();
    await pause(5);
    assert.equal(double(0), 0);
  });
  test('repeats', () => expect(double(3)).toMatchInlineSnapshot(`6`));
  test('repeats', () => expect(double(4)).toBe(9));
  test('settles', RETRY () => {
    expect(double(++tries)).toBe(4);
  });
  test.FAILS('is known to fail', () => expect(double(1)).toBe(3));
  test.skip('is off', () => {});
  test.todo('is planned');
  test('says "hi" $(exit 1) (a|b) \\ud83d', () => {
    expect(process.argv.join()).not.toContain('--reporter');
  });
});
"""
SHARED = {
    "double.js": "exports.double = (value) => value * 2;\nexports.half = (value) => {\n  return value / 2;\n};\n",
    "setup.js": "expect.extend({ toBeEven: (value) => ({ pass: value % 2 === 0, message: () => 'odd' }) });\n",
    "broken.test.js": "require('./missing.js');\n",
    "reporter.cjs": """
        module.exports = class {
          constructor(...given) { this.file = given.find((part) => part?.mark).mark; }
          onRunComplete() { require('node:fs').writeFileSync(this.file, 'called'); }
          onTestRunEnd() { this.onRunComplete(); }
          onFinished() { this.onRunComplete(); }
        };
    """,
}
ODD_NAME = 'numbers says "hi" $(exit 1) (a|b) \ufffd'


def files_for(runner, mark):
    reporters = ["default", ["./reporter.cjs", {"mark": str(mark)}]]
    if runner == "jest":
        suite = (
            SUITE.replace("RETRY ", "")
            .replace("FAILS", "failing")
            .replace("let tries", "jest.retryTimes(1); let tries")
        )
        config = {"setupFilesAfterEnv": ["./setup.js"], "reporters": reporters}
        return SHARED | {"package.json": manifest("eslint . && jest -i", jest=config), "double.test.js": suite}
    config = {"globals": True, "setupFiles": ["./setup.js"], "reporters": reporters, "isolate": False, "maxWorkers": 1}
    return SHARED | {
        "package.json": manifest("vitest"),
        "vitest.config.mjs": f"export default {json.dumps({'test': config})};",
        "double.test.js": SUITE.replace("RETRY", "{ retry: 1 },").replace("FAILS", "fails"),
        "another.test.js": "test('is longer, and so comes first', () => expect([]).toHaveLength(Number(0)));\n" * 40,
    }


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_a_run_is_recorded_whole(project, runner, tmp_path):
    with_packages(project.write(files_for(runner, tmp_path / "mark")))
    report = audit(project, "--execute")
    found = {name.removeprefix("double.test.js::"): outcome for name, outcome in outcomes(report).items()}
    assert {name: outcome for name, outcome in found.items() if not name.startswith("another")} == {
        **dict.fromkeys(("numbers doubles 1", "numbers doubles 2", "numbers is slow", "numbers is quick"), "passed"),
        **dict.fromkeys(("numbers repeats", "numbers settles", ODD_NAME), "passed"),
        **dict.fromkeys(("numbers is off", "numbers is planned"), "skipped"),
        "numbers repeats[2]": "failed",
        "numbers is known to fail": "xfailed",
        "broken.test.js": "error",
    }
    assert report["incomplete"] == []
    assert all(test["attempts"][-1].get("observed") for test in report["tests"] if test["outcome"] == "passed")
    assert named(report, "numbers doubles 2")["line"] == 6
    assert sites(named(report, "numbers is slow")["attempts"][0]) == [("double.test.js", 11, 1)]
    assert sites(named(report, "numbers is quick")["attempts"][0]) == [
        ("double.test.js", 14, 2),
        ("double.test.js", 16, 1),
    ]
    settles = named(report, "numbers settles")
    assert settles["flaky"]
    assert [(one["outcome"], one["assertions"][0].get("failures", 0)) for one in settles["attempts"]] == [
        ("failed", 1),
        ("passed", 0),
    ]
    failure = named(report, "numbers repeats[2]")["attempts"][-1]["failure"]
    assert "double.test.js:19" in failure
    assert "watch.cjs" not in failure
    [covered] = (
        [file for file in report["coverage"]["files"] if file["path"] == "double.js"] if runner == "jest" else [None]
    )
    assert runner != "jest" or covered["missing"] == [3]
    assert (tmp_path / "mark").read_text() == "called"
    assert not (project.root / ".assertiva-bridge").exists()

    asked = [f"double.test.js::{name}" for name in (ODD_NAME, "numbers doubles 2", "numbers has no such test")]
    subset = outcomes(audit(project, *(f"--only={test}" for test in asked)))
    assert [subset[test] for test in asked] == ["passed", "passed", "not-run"]
    assert subset.get("double.test.js::numbers doubles 1", "not-run") == "not-run"


PLAIN = """
const assert = require('node:assert');
describe('sums', () => {
  for (const value of [1, 2]) it(`keeps ${value}`, () => assert.equal(Math.abs(value), value));
  it('fails', () => assert.equal(Math.abs(1), 2));
  it.skip('is off', () => {});
  it('adds up', () => {
    Math.abs(1) === 2;
  });
});
"""


@pytest.mark.parametrize(
    ("script", "prelude"),
    [("mocha test/*.js", ""), ("node --test test/*.js", "const { describe, it } = require('node:test');")],
    ids=["mocha", "node"],
)
def test_runners_without_assertion_events_get_outcomes_and_static_rules(project, script, prelude):
    project.write({"package.json": manifest("npm run unit", scripts={"test": "npm run unit", "unit": script})})
    report = audit(with_packages(project.write({"test/sums.js": prelude + PLAIN})), "--execute")
    assert {name.partition("::")[2]: outcome for name, outcome in outcomes(report).items()} == {
        **dict.fromkeys(("sums keeps 1", "sums keeps 2", "sums adds up"), "passed"),
        "sums fails": "failed",
        "sums is off": "skipped",
    }
    assert report["incomplete"] == []
    assert rules(report, "false-green") == {"sums adds up": {"never-evaluated"}}


def test_typescript_esm_and_workspaces(project):
    project.write(
        {
            "package.json": manifest("npm test --workspaces", workspaces=["packages/*"]),
            "packages/money/package.json": manifest("vitest run", name="money", type="module", main="index.ts"),
            "packages/money/index.ts": "export const cents = (euros: number): number => euros * 100;\n",
            "packages/money/index.test.ts": """
                import { expect, test } from 'vitest';
                import { cents } from './index';
                interface Case {
                  euros: number;
                }
                test('converts', () => {
                  const given: Case = { euros: 2 };
                  expect(cents(given.euros)).toBe(200);
                });
            """,
            "packages/old/package.json": manifest(
                "NODE_OPTIONS=--experimental-vm-modules jest", name="old", type="module", jest={"transform": {}}
            ),
            "packages/old/old.test.js": """
                import { expect, test } from '@jest/globals';
                import { strictEqual } from 'node:assert';
                test('imports', () => {
                  expect(import.meta.url).toContain('old');
                  strictEqual(typeof require, 'undefined');
                });
            """,
        }
    )
    report = audit(with_packages(project), "--execute")
    assert {test["id"]: sites(test["attempts"][0]) for test in report["tests"]} == {
        "packages/money/index.test.ts::converts": [("packages/money/index.test.ts", 8, 1)],
        "packages/old/old.test.js::imports": [("packages/old/old.test.js", 4, 1), ("packages/old/old.test.js", 5, 1)],
    }
    assert [file["path"] for file in report["coverage"]["files"]] == ["packages/money/index.ts"]


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ({"package.json": manifest("jest")}, "`npm install`"),
        ({"package.json": manifest("jest"), "pnpm-lock.yaml": ""}, "`pnpm install`"),
        ({"package.json": "{ not json", "jest.config.js": ""}, "package.json is not a JSON object"),
    ],
)
def test_a_project_that_cannot_run_is_blocked_with_the_next_step(project, files, told, need):
    need("node")
    (project.root / "pyproject.toml").unlink()
    done = project.write(files).assertiva("audit", ".", "--execute", "--json")
    assert done.returncode == 4
    assert told in " ".join(json.loads(done.stdout)["incomplete"])


@pytest.mark.parametrize("script", ["jest", "vitest run --globals"])
def test_listing_and_related_tests(project, script, monkeypatch):
    from pytest_assertiva.settings import Settings
    from pytest_assertiva.workspace.lab import Request, Setup, open_lab

    monkeypatch.setenv("ASSERTIVA_HOME", str(project.home))
    uses = "require('./near.js');" if script == "jest" else "import './near.js';"
    files = {"near.js": "", "near.test.js": uses + "test('a', () => {});", "far.test.js": "test('b', () => {});"}
    with_packages(project.write(files | {"package.json": manifest(script)}))
    with open_lab(project.root, Settings(), Setup()) as lab:
        copy, [component] = lab.copy(), lab.components
        listed = {test.id: test.outcome for test in copy.list().run.tests}
        assert listed == {"near.test.js::a": "not-run", "far.test.js::b": "not-run"}
        assert component.runner.related(copy.job(component, Request()), ["near.js"]) == ["near.test.js"]
