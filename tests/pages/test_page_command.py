import base64
import json
from pathlib import Path

import pytest
from page_tools import PAGE_FIXTURE, need_chromium
from planted_bugs import SITES

EXAMPLE = Path(__file__).parents[2] / "examples" / "page"
FILES = {name: (EXAMPLE / name).read_bytes() for name in ("site/index.html", "site/list.js", "test_reading_list.py")}
FIXED = FILES["site/list.js"].replace(b"splice(position", b"splice(books.indexOf(book)")


@pytest.fixture(scope="module")
def checked(make_project, need):
    need_chromium(need)
    project = make_project(FILES)
    result = project.assertiva("page", "site", "--report-dir", "out", "--export-tests", "ui")
    return project, result, json.loads((project.root / "out" / "page.json").read_bytes())


def test_a_bug_that_needs_two_features_is_found_once_in_two_steps(checked):
    _, result, report = checked
    assert result.returncode == 1, result.stderr
    [finding], [replay] = report["findings"], report["replays"]
    assert (finding["rule"], finding["provenance"], finding["path"]) == ("row-stays", "observed", "list.js")
    assert [step.split()[0] for step in replay["steps"]] == ["Open", "Type", "Click"]
    assert f"list.js:{finding['line']}" in result.stdout
    assert '"Remove"' in finding["code"]


def test_a_finding_has_a_screenshot_before_and_after(checked):
    blocks = checked[2]["sections"][0]["blocks"]
    pictures = [base64.b64decode(block["png"]) for block in blocks if block["kind"] == "image"]
    assert [picture[1:4] for picture in pictures] == [b"PNG", b"PNG"]


def test_the_exported_test_fails_until_the_bug_is_fixed(checked, project):
    [exported] = (checked[0].root / "ui").glob("test_*.py")
    project.write(FILES | {"ui/conftest.py": PAGE_FIXTURE, "ui/test_it.py": exported.read_bytes()})
    failing = project.run("ui")
    assert failing.status == 1
    assert "AssertionError" in failing.output
    assert project.write({"site/list.js": FIXED}).run("ui").status == 0


def test_the_fixture_reports_the_same_finding_and_passes_once_it_is_fixed(checked, project):
    failing = project.write(FILES).run("test_reading_list.py")
    assert failing.status == 1
    for text in (checked[2]["findings"][0]["message"], *checked[2]["replays"][0]["steps"]):
        assert text in failing.output
    passing = project.write({"site/list.js": FIXED}).run("test_reading_list.py")
    assert passing.status == 0, passing.output


def test_a_working_page_passes_with_its_later_steps_explored(project, need):
    need_chromium(need)
    result = project.assertiva("page", SITES / "wizard.html", "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    report = json.loads(result.stdout)
    assert (report["findings"], report["complete"]) == ([], True)
    uses = {row[0]: int(row[2]) for row in report["sections"][0]["blocks"][0]["rows"]}
    assert uses['"Confirm"'] > 0
    assert uses['"I accept the terms"'] > 0


UNBUILT = '<script type="module" src="/src/main.tsx"></script>'
BUILD = '{"scripts": {"build": "vite build"}}'


@pytest.mark.parametrize(
    ("files", "arguments", "status", "advice"),
    [
        ({"index.html": UNBUILT, "package.json": BUILD}, ["."], 4, "npm run build"),
        ({"package.json": BUILD, "dist/index.html": "<p>"}, ["."], 4, "assertiva page"),
        ({"package.json": "{", "yarn.lock": ""}, ["."], 4, "development server"),
        ({"a.html": "", "b.HTML": ""}, ["."], 2, "--entry: a.html, b.HTML"),
        ({}, ["nowhere"], 2, "There is no nowhere"),
        ({"site/index.html": "", "own.html": ""}, ["site", "-e", "../own.html"], 2, "not an HTML page inside"),
        ({}, ["https://shop.invalid/"], 2, "not on this machine"),
        ({}, ["http://localhost:port/"], 2, "is not a URL"),
        ({"index.html": ""}, [".", "--ignore", "throw"], 2, "Did you mean 'throws'"),
        ({"index.html": "", "state.json": "[]"}, [".", "--login-state", "state.json"], 2, "--save-storage"),
        ({"index.html": ""}, [".", "--allow-origin", "*"], 2, "not one origin"),
        ({"index.html": ""}, [".", "--budget", "nan"], 2, "more than 0"),
    ],
)  # fmt: skip
def test_what_cannot_be_checked_says_what_to_do(project, files, arguments, status, advice):
    result = project.write(files).assertiva("page", *arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert advice in result.stderr
    assert "Traceback" not in result.stderr


def test_a_missing_browser_says_how_to_get_one(project, tmp_path):
    nothing = {"PATH": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path / "none")}
    result = project.write({"index.html": "<p>Hello"}).assertiva("page", ".", env=nothing)
    assert result.returncode == 4
    assert "playwright install chromium" in result.stderr
