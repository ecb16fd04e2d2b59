"""What all commands have in common."""

import os
import re
import subprocess
import sys
import time

import pytest

from pytest_assertiva import extras, progress
from pytest_assertiva.cli import _COMMANDS, _parser, main
from pytest_assertiva.workspace.provision.node import _pinned

COMMAND = [sys.executable, "-P", "-m", "pytest_assertiva.cli"]
HOLLOW = {"test_cart.py": "def test_total():\n    assert (1, 2)\n"}


def said(capsys, *words):
    try:
        status = main(words)
    except SystemExit as stop:
        status = stop.code
    return status, *capsys.readouterr()


def options_of(name):
    [commands] = _parser(name)._subparsers._group_actions
    return commands.choices[name]._option_string_actions


@pytest.mark.parametrize("name", _COMMANDS)
def test_help_has_examples_and_exit_statuses(capsys, name):
    status, text, _ = said(capsys, "help", name)
    assert status == 0
    assert re.search(rf"examples:\n  assertiva {name}\b.*\nexit status", text, re.DOTALL)


def test_a_flag_takes_the_same_kind_of_value_everywhere():
    kinds = {}
    for name in _COMMANDS:
        for flag, action in options_of(name).items():
            if action.nargs != 0 and flag not in ("--coverage-report", "--mutation-report"):
                kinds.setdefault(flag, set()).add((action.metavar, action.type))
    assert {flag: found for flag, found in kinds.items() if len(found) > 1} == {}


@pytest.mark.parametrize("name", [name for name in _COMMANDS if name not in ("hook", "mcp")])
def test_commands_share_their_flags(name):
    flags = options_of(name).keys()
    assert flags >= {"--json", "--one-line", "--report-dir"}
    assert ("--mutate" in flags) == (flags >= {"--workers", "--budget"})


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "examples:"),
        (["adit"], "Did you mean audit?"),
        (["."], "Did you mean `assertiva audit .`?"),
        (["audit", "--exeucte"], "there is no option --exeucte. Did you mean --execute?\nSee `assertiva audit --help`"),
        (["audit", "a", "b"], "unexpected argument 'b'"),
        (["audit", "--budget", "5m"], "a number of seconds"),
        (["verify", "--workers", "-1"], "a whole number"),
        (["context"], "required: TARGET"),
    ],
)
def test_misuse_names_its_cause(capsys, words, message):
    status, printed, error = said(capsys, *words)
    assert (status, printed) == (2, "")
    assert message in error


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_closed_pipe_changes_no_verdict(project, form):
    project.write(HOLLOW)
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "audit", "--fail-on=false-green,inferred", *form]
    done = subprocess.run(command, cwd=project.root, env=project.environment(), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize(
    ("is_terminal", "variables", "is_coloured"),
    [
        (True, {}, True),
        (False, {}, False),
        (True, {"NO_COLOR": "1"}, False),
        (True, {"TERM": "dumb"}, False),
        (False, {"FORCE_COLOR": "1"}, True),
    ],
)
def test_colour(project, capsys, monkeypatch, is_terminal, variables, is_coloured):
    for name, value in ({"NO_COLOR": "", "FORCE_COLOR": "", "TERM": "xterm"} | variables).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("ASSERTIVA_HOME", str(project.home))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    assert ("\x1b[" in said(capsys, "audit", str(project.write(HOLLOW).root))[1]) == is_coloured


@pytest.mark.skipif(os.name == "nt", reason="It needs a pseudo-terminal")
def test_a_terminal_shows_what_a_command_waits_for(project, tmp_path):
    seen = tmp_path / "seen"
    waiting = f"while not os.path.exists({str(seen)!r}) and time.time() < end: time.sleep(0.02)"
    project.write({"test_slow.py": f"import os, time\ndef test_slow():\n    end = time.time() + 60\n    {waiting}\n"})
    screen, terminal = os.openpty()
    variables = project.environment(PYTEST_PLUGINS="", ASSERTIVA_PASS_ENV="PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    command = [*COMMAND, "audit", "--execute"]
    with subprocess.Popen(command, cwd=project.root, env=variables, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        while b"Report:" not in shown:
            shown += os.read(screen, 4096)
            if b"Running pytest in a copy: " in shown:
                seen.touch()
    os.close(screen)
    assert re.search(rb"Running pytest in a copy: \d+ s.*\r\x1b\[K[^\r]*Tests: 1 passed", shown)


def test_a_log_gets_plain_lines_and_a_count_comes_first(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_display", progress._Display())
    with progress.Stage("Mutants") as mutants, progress.Stage("Running pytest"):
        mutants.show(1, 40)
        assert capsys.readouterr().err == ""
        progress._display.shown_at = time.monotonic() - progress.SECONDS_BETWEEN_LOG_LINES
        mutants.show(3, 40)
    assert re.fullmatch(r"Mutants: 3/40, \d+ s\n", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("pip", "has_pip", "start"),
    [
        ("/tool/bin/pip", True, "pip install"),
        ("/usr/bin/pip", True, "/tool/bin/python -m pip install"),
        ("/usr/bin/pip", False, "uv pip install --python /tool/bin/python"),
    ],
)
def test_an_extra_is_installed_where_the_command_runs(monkeypatch, pip, has_pip, start):
    monkeypatch.setattr(sys, "executable", "/tool/bin/python")
    monkeypatch.setattr(extras.shutil, "which", lambda name: pip)
    monkeypatch.setattr(extras, "find_spec", lambda name: has_pip)
    assert extras.install_command("pages") == f"{start} 'pytest-assertiva[pages]'"


def test_tests_that_need_a_parser_lead_to_its_installation(project):
    project.write({"cart.test.js": "test('total', () => {});", "hidden/tree_sitter.py": "raise ImportError"})
    done = project.assertiva("audit", env={"PYTHONPATH": str(project.root / "hidden")})
    assert re.search(r"Next: Install the parsers.*\n.*'pytest-assertiva\[languages\]'\n", done.stdout)


@pytest.mark.parametrize(
    ("declared", "tool", "fetched"),
    [
        ("pnpm@10.28.0+sha512.ab", "pnpm", "pnpm@10.28.0"),
        ("pnpm@10.14.0-0+sha512.ab", "pnpm", "pnpm@10.14.0-0"),
        ("yarn@4.1.0", "yarn", "yarn"),
        ("pnpm@9.0.0", "yarn", "yarn"),
    ],
)
def test_provisioning_fetches_the_declared_package_manager(tmp_path, declared, tool, fetched):
    (tmp_path / "package.json").write_text(f'{{"packageManager": "{declared}"}}')
    assert _pinned(tool, tmp_path) == fetched
