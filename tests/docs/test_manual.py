"""The README and the manual say what the product does."""

import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from pytest_assertiva.cli import _COMMANDS, _parser
from pytest_assertiva.pages.rules import RULES
from pytest_assertiva.plugin import _FLAGS
from pytest_assertiva.settings import Settings

ROOT = Path(__file__).parents[2]
PATTERNS = ("README.md", "docs/**/*.md", "examples/*/README.md", "js_bridge/README.md", "skills/**/*.md")
PAGES = {path: path.read_text(encoding="utf-8") for pattern in PATTERNS for path in sorted(ROOT.glob(pattern))}
EVERYTHING = "\n".join(PAGES.values())
FENCED = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)


def blocks(text, language):
    return [code for name, code in FENCED.findall(text) if name == language]


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.+)", FENCED.sub("", path.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", FENCED.sub("", text))):
            name, _, anchor = target.partition("#")
            yield page, (page.parent / name).resolve() if name else page, anchor


def test_every_link_leads_somewhere():
    broken = [link for link in links() if not link[1].exists() or (link[2] and link[2] not in anchors(link[1]))]
    assert broken == []


def test_the_readme_leads_to_every_page():
    listed = {target for page, target, _ in links() if page.name == "README.md"}
    assert set(ROOT.glob("docs/**/*.md")) - listed == set()


def help_of(name):
    return _parser(name)._subparsers._group_actions[0].choices[name].format_help()


def test_every_command_that_is_shown_is_accepted(capsys):
    scripts = "\n".join([*blocks(EVERYTHING, "sh"), *blocks(EVERYTHING, "console"), *map(help_of, _COMMANDS)])
    shown = re.findall(r"(?m)^(?:\$ |  )?(assertiva [a-z]+\b.*?)(?:  | <|$)", scripts)
    shown += re.findall(r"`(assertiva [a-z]+ [^`]+)`", FENCED.sub("", EVERYTHING))
    assert len(shown) > 60
    for command in set(shown):
        words = shlex.split(command, comments=True)[1:]
        assert words[0] in _COMMANDS, command
        try:
            _parser(words[0]).parse_args(words)
        except SystemExit as stop:
            # A sentence may name an option without its value, or without the command's subject.
            error = capsys.readouterr().err
            assert not stop.code or "expected" in error or "required" in error, f"{command}: {error}"


def test_the_plugins_flags_are_those_of_the_manual():
    flags = {f"--assertiva{suffix}" for suffix in _FLAGS}
    assert set(re.findall(r"--assertiva[a-z-]*", EVERYTHING)) <= flags
    assert set(re.findall(r"--assertiva[a-z-]*", PAGES[ROOT / "docs/commands.md"])) == flags


@pytest.mark.parametrize("name", _COMMANDS)
def test_each_command_and_option_is_in_the_manual(name):
    assert f"[`assertiva {name}`]" in PAGES[ROOT / "docs/commands.md"]
    options = set(re.findall(r"(?m)^  (--[a-z-]+)", help_of(name)))
    assert options - set(re.findall(r"--[a-z-]+", EVERYTHING)) == set()


def test_each_rule_has_an_example():
    code = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "pytest_assertiva").rglob("*.py"))
    named = re.findall(r'(?:\brule=|"rule": |RULE = |Flaw\(|\b_?gap\(|accuse\()\s*"([a-z-]+)"', code)
    shown = set(re.findall(r"(?m)^##+ `([a-z-]+)`$", EVERYTHING))
    shown |= set(re.findall(r"`([a-z-]+)` \|\n", PAGES[ROOT / "examples/verify/README.md"]))
    assert {*named, *RULES} - shown == {"unread-file", "reviewer"}


def test_the_settings_that_are_shown_are_accepted():
    tables = [tomllib.loads(code).get("tool", {}).get("assertiva", {}) for code in blocks(EVERYTHING, "toml")]
    assert any(tables)
    for key, value in (item for table in tables for item in table.items()):
        Settings().update(key, value, "the manual")


@pytest.fixture
def bookshop(project):
    ignored = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(ROOT / "examples/bookshop", project.root, ignore=ignored, dirs_exist_ok=True)
    return project


def test_the_readme_shows_real_output(bookshop):
    command, *lines = blocks(PAGES[ROOT / "README.md"], "console")[0].splitlines()
    result = bookshop.run(*shlex.split(command)[2:], env={"COLUMNS": "100"})
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in lines)
    assert re.search(pattern, result.output), result.output


def test_the_ci_jobs_gate_on_new_false_greens_and_upload_the_report(bookshop):
    github, gitlab = map(yaml.safe_load, blocks(PAGES[ROOT / "docs/ci.md"], "yaml"))
    *_, run, upload = github["jobs"]["test"]["steps"]
    assert (gitlab["test"]["script"], gitlab["test"]["artifacts"]["paths"]) == ([run["run"]], [upload["with"]["path"]])
    arguments = shlex.split(run["run"])[1:]
    assert bookshop.run(*arguments).status == 1
    assert (bookshop.root / upload["with"]["path"]).is_file()
    bookshop.run("--assertiva-write-baseline")
    assert bookshop.run(*arguments).status == 0


def test_the_workflow_is_valid(need):
    workflow = blocks(PAGES[ROOT / "docs/ci.md"], "yaml")[0]
    done = subprocess.run([need("actionlint"), "-"], input=workflow, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (0, "")
