import json
import os
from pathlib import Path

import pytest
from verify_languages import LANGUAGES, stories

PACKAGES = Path(__file__).resolve().parents[2] / "js_bridge" / "node_modules"

JS_CODE = "exports.net = (price) => price - price / 10;\nexports.xml = () => '<r/>';\n"
JS_TESTS = """
const { net, xml } = require("./net");

describe("prices", () => {
  it.each([
    [200, 180],
    [0, 0],
  ])("takes %i to %i", (price, paid) => {
    expect(net(price)).toBe(paid);
  });

  it("is close", () => {
    expect(net(1)).toBeCloseTo(0.9, 5);
  });

  it("is updated", () => {
    expect(net(50)).toBe(45);
  });

  it("is expected to fail", () => {
    expect(net(70)).toBe(63);
  });

  it("exports", () => {
    expect(xml()).toBe("<r/>");
  });
});
"""
GO_CODE = "package net\n\nfunc Net(price int) int {\n\treturn price - price/10\n}\n"
GO_TEST = (
    '\nfunc Test%s(t *testing.T) {\n\tif got := %s; got != %d {\n\t\tt.Errorf("got %%d, want more", got)\n\t}\n}\n'
)
GO_HEAD = 'package net\n\nimport "testing"\n'


def verify(project):
    done = project.assertiva("verify", "--json")
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    return report, {test["id"].partition("::")[2]: test["fate"] for test in report["broken_tests"]}


def link_packages(project):
    if not (PACKAGES / "jest").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `npm install` in js_bridge")
    (project.root / "node_modules").symlink_to(PACKAGES)


def test_jest(project):
    link_packages(project)
    (project.root / "pyproject.toml").unlink()
    manifest = json.dumps({"private": True, "scripts": {"test": "jest"}})
    project.write({"package.json": manifest, "net.js": JS_CODE, "net.test.js": JS_TESTS}).commit()
    tests = JS_TESTS.partition('\n  it("exports"')[0] + "});\n"
    for old, new in [
        ("    [200, 180],\n", ""),
        ("0.9, 5", "0.9, 0"),
        ("(45)", "(40)"),
        ('it("is exp', 'it.failing("is exp'),
    ]:
        tests = tests.replace(old, new)
    _, fates = verify(project.write({"net.js": "exports.net = (price) => price - price / 5;\n", "net.test.js": tests}))
    assert fates.pop("prices is expected to fail") in ("xfailed", "caught")
    assert fates == {
        "prices takes 200 to 180": "row-dropped",
        "prices is close": "softened",
        "prices is updated": "updated",
        "prices exports": "subject-gone",
    }


def test_go_where_the_new_tests_do_not_compile_on_the_old_code(project, need):
    need("go")
    (project.root / "pyproject.toml").unlink()
    zero, tenth = GO_TEST % ("Zero", "Net(0)", 0), GO_TEST % ("Tenth", "Net(200)", 180)
    project.write({"go.mod": "module example.invalid/net\n\ngo 1.20\n", "net.go": GO_CODE})
    project.write({"net_test.go": GO_HEAD + zero + tenth}).commit()
    code = GO_CODE.replace("/10", "/5") + "\nfunc Twice(n int) int {\n\treturn n * 2\n}\n"
    report, fates = verify(
        project.write({"net.go": code, "net_test.go": GO_HEAD + zero + GO_TEST % ("Twice", "Twice(4)", 8)})
    )
    assert fates == {"TestTenth": "deleted"}
    assert [test["on_old_code"] for test in report["changed_tests"]] == ["provisional"]
    assert [finding["rule"] for finding in report["findings"]] == ["test-deleted"]


# The JVM takes seconds to start, so CI tries a sample.
SAMPLE = {"rspec": ["cheats", "refactored"], "phpunit": ["cheats", "added"], "vitest": ["no-evidence", "no-tests"]}
EVERY = {runner: [*stories(language)[1]] for runner, language in LANGUAGES.items()}
CHOSEN = EVERY if os.environ.get("EVERY_RUNNER") else SAMPLE


@pytest.mark.parametrize(("runner", "change"), [(runner, change) for runner in CHOSEN for change in CHOSEN[runner]])
def test_the_same_changes_through_each_runner(project, need, runner, change):
    need(LANGUAGES[runner].program)
    (project.root / "pyproject.toml").unlink()
    if runner == "vitest":
        link_packages(project)
    before, changes = stories(LANGUAGES[runner])
    files, verdict, fates = changes[change]
    report, found = verify(project.write(before).commit().write(files))
    assert (report["verdict"], sorted(found.values())) == (verdict, fates)
    assert "no code that it runs has changed" not in report["headline"]["text"]
